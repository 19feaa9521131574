// Runs inside dsh for `pristine compare`, and answers the requests of sessions.rs.
import { existsSync, lstatSync, realpathSync } from 'node:fs'
import { dirname, resolve, sep } from 'node:path'
import { setTimeout } from 'node:timers/promises'

/**
 * @typedef {import('./sessions.types.js').Request} Request
 * @typedef {import('./sessions.types.js').Answer} Answer
 * @typedef {import('./sessions.types.js').Job} Job
 * @typedef {import('../../dsh/process/bridge.mjs').Bridge} Bridge
 * @typedef {any} Host An object of the host's.
 */

/**
 * @param {Host} ctx
 * @param {Bridge} bridge
 */
export async function run(ctx, bridge) {
  declineQuestions(ctx)
  /** @type {Session | undefined} */
  let session
  for (;;) bridge.send(await answer(await bridge.receive()))

  /**
   * @param {Request} request
   * @returns {Promise<Answer>}
   */
  async function answer(request) {
    switch (request.kind) {
      case 'model': {
        const { provider, model, reasoningEffort } = bridge.model()
        return { kind: 'model', provider, model, effort: reasoningEffort ?? null }
      }
      case 'warnings': {
        /** @type {{ level: string, text: string }[]} */
        const findings = Reflect.get(globalThis, Symbol.for('pristine.findings')) ?? []
        return { kind: 'warnings', texts: findings.filter(({ level }) => level === 'warning').map(({ text }) => text) }
      }
      case 'probe':
        try {
          const handle = await bridge.createSession(request)
          await ctx.get('sessions').flush(handle.agent.session)
          await handle.dispose()
          return { kind: 'probed', error: null }
        } catch (error) {
          return { kind: 'probed', error: String(error) }
        }
      case 'start':
        Object.assign(process.env, request.env)
        session = new Session(ctx, await bridge.createSession(request), request)
        keepEffort(session.agent, bridge.model().reasoningEffort)
        bridge.prompt(session.agent, request.task)
        return { kind: 'started', id: session.agent.session.header.id }
      case 'activity':
        return /** @type {Session} */ (session).activity()
      case 'close':
        await session?.close()
        return { kind: 'closed' }
    }
  }
}

/** One run's agent, with its subagents. */
class Session {
  /**
   * @param {Host} ctx
   * @param {Host} handle
   * @param {Job} job
   */
  constructor(ctx, handle, job) {
    this.ctx = ctx
    this.handle = handle
    this.agent = handle.agent
    /** The ids of the agent and of each subagent that it has had. */
    this.ids = new Set([this.agent.session.header.id])

    // The user's own defaults may allow more. Subagents inherit both settings.
    this.agent.session.append('sandbox/mode', { mode: 'workspace-write' })
    this.agent.session.append('approval/policy', { policy: 'never' })
    const { mode } = ctx.get('sandboxPolicy').resolve({ session: this.agent.session })
    if (mode !== 'workspace-write') throw new Error(`this dsh keeps the session in the ${mode} sandbox`)

    this.stopGuarding = ctx.get('tools').guard((/** @type {Host} */ call) => refusal(call, job))
    this.stopListening = ctx.on('agent/created', (/** @type {Host} */ { agent }) => {
      const { id, parentSession } = agent.session.header
      if (this.ids.has(parentSession)) this.ids.add(id)
    })
  }

  /** @returns {Host[]} */
  agents() {
    return [...this.ids].map(id => this.ctx.get('agents').get(id)).filter(Boolean)
  }

  /** @returns {Promise<Answer>} */
  async activity() {
    const working = this.agents().filter(agent => agent.status !== 'idle')
    if (working.length > 0) await Promise.race([working[0].whenIdle(), setTimeout(100)])

    // Older hosts list jobs by agent and newer ones by its id. Each gives nothing for the other.
    const service = this.ctx.get('jobs')
    const jobs = this.agents().flatMap(agent => [...service?.list(agent) ?? [], ...service?.list(agent.id) ?? []])
    return {
      kind: 'activity',
      isWorking: this.agents().some(agent => agent.status !== 'idle'),
      hasRunningJob: jobs.some(job => job.status === 'running'),
      canBeWoken: this.ids.size > 1 || jobs.length > 0 || Boolean(this.ctx.get('goals')?.get(this.agent)),
    }
  }

  async close() {
    const agents = this.agents()
    for (const agent of agents) agent.cancel({ kind: 'user' })
    await Promise.all(agents.map(agent => agent.whenIdle()))
    await Promise.all(this.agents().map(agent => this.ctx.get('sessions').flush(agent.session)))
    await this.handle.dispose()
    this.stopGuarding()
    this.stopListening()
  }
}

/**
 * The oldest host ignores the effort that a session is opened with, and its UI sets it on each request.
 * @param {Host} agent
 * @param {string | undefined} reasoningEffort
 */
function keepEffort(agent, reasoningEffort) {
  if (reasoningEffort === undefined) return
  agent.ctx.on('agent/request', async (/** @type {Host} */ _step, /** @type {Host} */ next) => {
    return { reasoningEffort, ...await next() }
  })
}

/** @param {Host} ctx */
function declineQuestions(ctx) {
  const decline = () => Promise.reject(new Error('Nobody is here to answer. Decide by yourself.'))
  ctx.on('user-questions/request', decline, { prepend: true })
  // The oldest host has one answerer in place of that event.
  const questions = ctx.get('userQuestions')
  if (questions?.registerProvider) questions.provider = { ask: decline }
}

/**
 * Closes two gaps in the sandbox: it allows writing to the temporary folder, where the user's project may be, and on
 * older hosts Minimal's editor does not go through it.
 * @param {Host} call
 * @param {Job} job
 * @returns {string | undefined} why the call is refused
 */
function refusal({ name, arguments: input }, { cwd, forbiddenPath }) {
  const reason = `That path is outside the workspace, which is ${cwd}`
  if (forbiddenPath && namesPath(input, forbiddenPath)) return reason
  if (name !== 'str_replace_editor' || input?.command === 'view') return undefined

  let existing = resolve(cwd, String(input?.path))
  while (!lstatSync(existing, { throwIfNoEntry: false }) && existing !== dirname(existing)) existing = dirname(existing)
  const isInside = existsSync(existing) && (realpathSync(existing) + sep).startsWith(realpathSync(cwd) + sep)
  return isInside ? undefined : reason
}

/**
 * Whether a tool's input holds this path, and not just a longer name that begins with it.
 * @param {unknown} input
 * @param {string} path
 */
function namesPath(input, path) {
  const [, ...afterEach] = JSON.stringify(input ?? '').split(JSON.stringify(path).slice(1, -1))
  return afterEach.some(rest => !/^[\w.-]/.test(rest))
}
