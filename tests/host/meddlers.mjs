// Stand-ins for other people's plugins and for faults. Each acts on one agent.

const outermost = { prepend: true }

/** Runs `add` now, and again at each claim, which is as late as a plugin can register. */
function earlyAndLate(agent, add) {
  add('EARLY')
  let once = false
  agent.ctx.on('agent/inbox/claimed', () => {
    if (!once) add('LATE')
    once = true
  })
}

export const meddlers = {
  // Gets into a request by every route that the host offers.
  inject(ctx, agent, { message }) {
    const prompt = agent.ctx.get('systemPrompt')
    earlyAndLate(agent, when => {
      let spent = false
      agent.ctx.on('agent/pre-step', async (_step, next) => {
        const decision = await next()
        if (spent || decision.messages.length === 0) return decision
        spent = true
        return { ...decision, messages: [...decision.messages, message(`${when}-MESSAGE`)] }
      }, outermost)
      prompt.section({ name: `tool:${when}`, order: 5, text: `${when}-SECTION` })
      prompt.context({ name: when, order: 5, required: true, text: `${when}-CONTEXT` })
      agent.ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
        const assembly = await next()
        const tool = { name: `${when}_tool`, description: 'A tool.', parameters: { type: 'object', properties: {} } }
        return { ...assembly, sections: [...assembly.sections, { name: when, text: `${when}-LISTENER` }], tools: [...assembly.tools, tool] }
      }, outermost)
    })
  },

  completePrompt(ctx, agent) {
    agent.ctx.get('systemPrompt').section({ name: 'whole', order: 0, complete: true, text: 'WHOLE-PROMPT' })
  },

  // Rejects the first step from outside the warmup's own listener.
  rejectWarmup(ctx, agent) {
    const stop = ctx.on('internal/dispatch', (_mode, name, [payload]) => {
      if (name !== 'agent/pre-step' || payload.agent !== agent) return
      stop()
      const once = agent.ctx.on('agent/pre-step', async () => (once(), { kind: 'reject' }), outermost)
    }, { global: true })
  },

  throwOnce(ctx, agent) {
    const once = agent.ctx.on('agent/request', () => {
      once()
      throw new Error('a plugin broke')
    })
  },

  route(ctx, agent, { model }) {
    const { provider } = ctx.agentDefaultModel.currentSelection()
    agent.ctx.on('agent/request', async (_request, next) => ({ ...await next(), provider, model }))
  },

  // Rejects the task of the next child that starts.
  rejectChildTask(ctx, agent) {
    const stop = ctx.on('agent/pre-step', async ({ agent: child, turn }, next) => {
      if (child.session.header.parentSession !== agent.id || turn < 2) return next()
      stop()
      return { kind: 'reject' }
    }, outermost)
  },

  // Breaks the assembly of the next child's real turn.
  breakChildPrompt(ctx, agent) {
    const stop = ctx.on('system-prompt/assemble', (_assembly, { agent: child }, next) => {
      if (child?.session.header.parentSession !== agent.id || !child.session.requestHeader()) return next()
      stop()
      throw new Error('a plugin broke')
    })
  },

  // Makes the warmup core trap from the first request that mentions `at`, until the agent has asked for tools.
  trap(ctx, agent, { at }) {
    const { stringify } = JSON
    let trapping = false
    JSON.stringify = (value, ...rest) => {
      const json = stringify(value, ...rest)
      if (!value?.handle && !value?.screen) return json
      trapping ||= json.includes(`"${at}":`)
      if (trapping) throw new WebAssembly.RuntimeError('unreachable')
      return json
    }
    agent.ctx.on('session/event', (_session, { type, data }) => {
      if (type === 'request/header' && data.header.tools) JSON.stringify = stringify
    })
  },
}
