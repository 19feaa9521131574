// Runs inside dsh for `pristine compare`, and answers the requests of sessions.rs.
import { existsSync, lstatSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { dirname, resolve, sep } from 'node:path'
import { setTimeout } from 'node:timers/promises'

/**
 * @typedef {import('./sessions.types.js').Request} Request
 * @typedef {import('./sessions.types.js').Answer} Answer
 * @typedef {import('./sessions.types.js').Job} Job
 * @typedef {import('./sessions.types.js').Command} Command
 * @typedef {import('./sessions.types.js').Model} Model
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
  for (;;) {
    const request = await bridge.receive()
    bridge.send(await answer(request).catch(error => ({ kind: 'failed', error: String(error) })))
  }

  /**
   * @param {Request} request
   * @returns {Promise<Answer>}
   */
  async function answer(request) {
    switch (request.kind) {
      case 'defaultModel': {
        const { provider, model, reasoningEffort } = bridge.model()
        return { kind: 'defaultModel', model: { provider, id: model, effort: reasoningEffort ?? null } }
      }
      case 'models':
        return listModels(ctx.get('llm'))
      case 'warnings': {
        /** @type {{ level: string, text: string }[]} */
        const findings = Reflect.get(globalThis, Symbol.for('pristine.findings')) ?? []
        return { kind: 'warnings', texts: findings.filter(({ level }) => level === 'warning').map(({ text }) => text) }
      }
      case 'readPreset':
        return readPreset(ctx.get('agentPresets'), request.id)
      case 'registerPreset':
        await ctx.get('agentPresets').register({ id: request.id, plugins: request.rows })
        return { kind: 'done' }
      case 'probe':
        await probe(ctx, bridge, request)
        return { kind: 'done' }
      case 'start':
        Object.assign(process.env, request.env)
        session = new Session(ctx, await open(bridge, request), request)
        bridge.prompt(session.agent, request.task)
        return { kind: 'started', id: session.agent.session.header.id }
      case 'activity':
        return /** @type {Session} */ (session).activity()
      case 'close':
        await session?.close()
        return { kind: 'done' }
      case 'run':
        return runCommand(ctx, request)
    }
  }
}

/**
 * @param {Host} llm
 * @returns {Promise<Answer>}
 */
async function listModels(llm) {
  const models = []
  for (const { id: provider } of llm.listProviders()) {
    // A provider that is not set up may fail to list its models.
    for (const { id } of await llm.listModels(provider).catch(() => [])) {
      const info = await llm.resolveModelInfo(provider, id).catch(() => undefined)
      const efforts = info?.reasoning?.efforts.map((/** @type {Host} */ effort) => effort.id) ?? []
      models.push({ provider, id, efforts })
    }
  }
  return { kind: 'models', models }
}

/**
 * @param {Host} presets
 * @param {string} id
 * @returns {Promise<Answer>}
 */
async function readPreset(presets, id) {
  if (presets.register) return { kind: 'preset', text: (await presets.readDocument(id)).content, file: null }
  const { path } = await presets.resolve(id)
  return { kind: 'preset', text: readFileSync(path, 'utf8'), file: path }
}

/**
 * @param {Bridge} bridge
 * @param {{ preset: string, cwd: string, model: Model }} options
 */
async function open(bridge, { preset, cwd, model: { provider, id, effort } }) {
  const model = { provider, model: id, ...effort && { reasoningEffort: effort } }
  const handle = await bridge.createSession({ preset, cwd, model })
  if (effort) keepEffort(handle.agent, effort)
  return handle
}

/**
 * No reply is made up for the session, since `reuse` would serve it to the real runs.
 * @param {Host} ctx
 * @param {Bridge} bridge
 * @param {{ preset: string, cwd: string, model: Model }} options
 */
async function probe(ctx, bridge, options) {
  const handle = await open(bridge, options)
  const stopListening = ctx.on('llm/stream', async function* () {
    handle.agent.cancel({ kind: 'user' })
    yield { type: 'finish', reason: { kind: 'aborted', failure: { code: 'ABORTED', message: 'This was a trial.' } } }
  })
  bridge.prompt(handle.agent, 'A trial prompt.')
  await handle.agent.whenIdle()
  await ctx.get('sessions').flush(handle.agent.session)
  await handle.dispose()
  stopListening()
}

/**
 * @param {Host} ctx
 * @param {Command} command
 * @returns {Promise<Answer>}
 */
async function runCommand(ctx, { line, cwd, env, mode, workspace, timeoutMs, stdoutLimit }) {
  const shell = ctx.get('shell')
  if (!shell) throw new Error('this profile has no shell')
  if (!shell.sandboxMode && mode !== 'danger-full-access') throw new Error("this profile's shell has no sandbox")
  const sandboxPolicy = { mode, workspaceRoot: realpathSync(workspace) }
  const request = { command: line, workdir: cwd, env, sandboxPolicy, stdoutMaxBytes: stdoutLimit }
  // `resolve` would lower the time limit to that of a tool call.
  const spec = { ...shell.resolve(request), timeoutMs }
  const earlier = new Set(processGroups(ctx))
  const { exitCode, timedOut, sandbox, stdout, stderr } = shell.execute
    ? await (await shell.execute(spec)).result()
    : await shell.run(spec)
  // A server that the command left running would answer the next run's check.
  for (const group of processGroups(ctx).filter(started => !earlier.has(started))) {
    group.terminate()
    await group.waitForExit()
  }
  // The host saves a long output to a file, which a later run could read.
  for (const { spillPath } of [stdout, stderr]) if (spillPath) rmSync(spillPath, { force: true })
  return { kind: 'ran', status: exitCode, timedOut, denied: Boolean(sandbox?.denied), stdout: stdout.text, stderr: stderr.text }
}

/**
 * The process groups that the host has started and that still run. A host that does not list them ends them as it exits.
 * @param {Host} ctx
 * @returns {Host[]}
 */
function processGroups(ctx) {
  return [...ctx.get('subprocess')?.live ?? []]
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
 * @param {string} reasoningEffort
 */
function keepEffort(agent, reasoningEffort) {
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
