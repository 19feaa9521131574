// The agent loop of later releases: the model is fixed before a step, unused input is returned, and a closing agent
// refuses more.

/** The selections that clients of 0.2.1rc2 keep for themselves, by the agent's context. */
const clientSelections = new WeakMap()
/** The selection of each agent's current step. */
const stepSelections = new WeakMap()
/** What each inbox last handed to a step, unless it was cleared since. */
const claims = new WeakMap()
const closedAgents = new WeakSet()

class AgentModel {
  #agent
  #selected

  constructor(agent) {
    this.#agent = agent
    this.#selected = agent.session.snapshotEvents().findLast(({ type }) => type === 'model/selection')?.data
  }

  select(selection) {
    this.#agent.session.append('model/selection', selection)
    this.#selected = selection
    const client = clientSelections.get(this.#agent.ctx)
    if (client) client.current = selection
  }

  current() {
    const { ctx, options, session } = this.#agent
    const header = session.requestHeader()
    const lastUsed = header?.adapterDefaults?.reasoningEffort ? { ...header.config, reasoningEffort: undefined } : header?.config
    const { provider, model, reasoningEffort } = clientSelections.get(ctx)?.current ?? this.#selected ?? lastUsed ?? options
    if (!provider || !model) return undefined
    return reasoningEffort === undefined ? { provider, model } : { provider, model, reasoningEffort }
  }
}

/** The agent as one of its old methods sees it, with some members replaced. */
const withMembers = (agent, members) => Object.assign(Object.create(agent), members)

module.exports = {
  'dsh-agent'(host) {
    const { assembleContextFor, installModelSelection } = host
    host.assembleContextFor = (agent, signal) => ({ ...assembleContextFor(agent, signal), session: agent.session })
    host.installModelSelection = (ctx, selection) => {
      clientSelections.set(ctx, selection)
      return installModelSelection(ctx, selection)
    }
  },

  'dsh-agent-loop'(host) {
    host.ReactLoopInbox = class extends host.ReactLoopInbox {
      claim(target, turn) {
        const claimed = super.claim(target, turn)
        claims.set(this, [...claimed])
        return claimed
      }

      clear() {
        claims.delete(this)
        super.clear()
      }
    }

    host.ReactLoopAgent = class extends host.ReactLoopAgent {
      model = new AgentModel(this)

      send(...input) {
        if (closedAgents.has(this)) throw Object.assign(new Error('the agent is closed'), { code: 'AGENT_CLOSED' })
        super.send(...input)
      }

      cancel(cause, options) {
        if (cause.kind === 'disposed') closedAgents.add(this)
        super.cancel(cause, options)
      }

      async preStep(target, position) {
        let modelSelection
        const assemble = context => {
          modelSelection = this.model.current()
          if (!modelSelection) throw new Error(`agent "${this.id}" has no provider/model`)
          stepSelections.set(this, modelSelection)
          return this.loopCtx.systemPrompt.assemble({ ...context, agent: this, scope: this, modelSelection })
        }
        const waterfall = (event, payload, inner) => this.dispatch.waterfall(event, { ...payload, modelSelection }, inner)
        const agent = withMembers(this, { loopCtx: { systemPrompt: { assemble } }, dispatch: { waterfall } })
        try {
          return await super.preStep.call(agent, target, position)
        } catch (error) {
          const queued = new Set([...this.inbox.nextTurn, ...this.inbox.nextStep].map(({ id }) => id))
          const unused = claims.get(this.inbox) ?? []
          this.inbox.splice('next-turn', 0, 0, unused.filter(({ id }) => !queued.has(id)))
          throw error
        }
      }

      prepareRequest(turn, step, signal) {
        const selection = stepSelections.get(this)
        const waterfall = async (event, payload, inner) => {
          const { reasoningEffort: _effort, ...controls } = await inner()
          const proposed = await this.dispatch.waterfall(event, payload, async () => ({ ...controls, ...selection }))
          const changedKey = ['provider', 'model', 'reasoningEffort'].find(key => proposed[key] !== selection[key])
          if (changedKey) throw new Error(`agent/request may not change ${changedKey}; use agent.model.select()`)
          return proposed
        }
        return super.prepareRequest.call(withMembers(this, { dispatch: { waterfall } }), turn, step, signal)
      }

      step(decision) {
        let attempts = 0
        this.systemPrompt = { project: () => decision.assembly.systemUpdates(attempts++ > 0) }
        return super.step(decision)
      }
    }
  },
}
