// Gathers the facts that the wasm asks for, mounts the bash it chooses, and offers one shell per step.
import { execFile } from 'node:child_process'
import { readFile, stat } from 'node:fs/promises'
import { delimiter } from 'node:path'
import { loadCore, mountRows, notify, readPresets, warn } from './pristine-loader.mjs'
import { backendModule, providerPackages } from './pristine-shell.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Listener} Listener */
/** @typedef {import('./windows-shell.types.js').Request} Request */
/** @typedef {import('./windows-shell.types.js').Answer} Answer */
/** @typedef {import('./windows-shell.types.js').Offer} Offer */

export const name = 'windows-shell'
export const inject = ['agentPresets']

/** @type {import('./pristine-loader.mjs').Core<Request, Answer>} */
const core = loadCore(import.meta.url)

/** Just after the host's own context on the access mode. */
const CONTEXT_ORDER = 111

/**
 * @param {Host} ctx
 * @param {unknown} config
 */
export async function apply(ctx, config = null) {
  const failure = await mountBash(ctx, config).catch(String)
  if (failure) warn(ctx, `using pwsh: ${failure}`)
}

/**
 * @param {Host} ctx
 * @param {unknown} config
 * @returns {Promise<string | undefined>} Why the configured bash is not mounted.
 */
async function mountBash(ctx, config) {
  const { settings, warnings } = core('configure', config)
  warn(ctx, ...warnings)
  const choice = await select(settings)
  if ('pwsh' in choice) return
  if ('unavailable' in choice) return choice.unavailable
  const { minimal } = await readPresets(ctx, 'minimal')
  if ('Err' in minimal) return minimal.Err
  const mount = core('mount', {
    bash: choice.bash,
    minimal: minimal.Ok.rows,
    providerPackages: providerPackages(ctx),
    backend: { module: backendModule, shim: import.meta.url },
  })
  if ('failure' in mount) return mount.failure
  if ('notice' in mount) {
    notify(ctx, mount.notice)
    return
  }
  const failure = await mountRows(ctx, mount.row)
  if (failure) return failure
  const inWsl = choice.bash.launch.system === 'wsl'
  ctx.inject(['agents', 'sandboxPolicy', 'systemPrompt', 'tools'], (/** @type {Host} */ scope) => {
    offerOneShell(scope, inWsl)
  })
}

/** @param {import('./windows-shell.types.js').Settings} settings */
async function select(settings) {
  /** @type {import('./windows-shell.types.js').Facts} */
  const facts = {
    env: Object.fromEntries(Object.entries(process.env).map(([key, value = '']) => [key, value.toWellFormed()])),
    path: process.env.PATH?.toWellFormed().split(delimiter) ?? [],
    answers: [],
  }
  while (true) {
    const selected = core('select', [settings, facts])
    if ('Ok' in selected) return selected.Ok
    const answer = await gather(selected.Err).then(bytes => ({ Ok: [...bytes] }), error => ({ Err: error.message }))
    facts.answers.push([selected.Err, answer])
  }
}

/**
 * @param {import('./windows-shell.types.js').Need} need
 * @returns {Promise<Iterable<number>>}
 */
async function gather(need) {
  if ('read' in need) return readFile(need.read)
  if ('file' in need) {
    if (!(await stat(need.file)).isFile()) throw new Error('not a file')
    return []
  }
  const { argv: [program, ...args], timeout } = need.run
  return new Promise((resolve, reject) => {
    const options = /** @type {const} */ ({ timeout, killSignal: 'SIGKILL', encoding: 'buffer', windowsHide: true })
    execFile(program, args, options, (error, stdout) => {
      if (error) reject(new Error(error.killed ? `no answer in ${timeout} ms` : `status ${error.code}`))
      else resolve(stdout)
    })
  })
}

/**
 * @param {Host} ctx
 * @param {boolean} inWsl
 */
function offerOneShell(ctx, inWsl) {
  /** @type {WeakMap<Host, { mode: string, offer: Offer, showTool?: () => void }>} Each agent's current step. */
  const steps = new WeakMap()
  /** @param {Host} agent */
  const modeOf = agent => ctx.sandboxPolicy.resolve({ session: agent?.session }).mode

  /** @param {Host} agent */
  const prepareStep = agent => {
    const mode = modeOf(agent)
    const declaredTools = (agent.session.requestHeader()?.tools ?? []).map((/** @type {Host} */ tool) => tool.name)
    const offer = core('offer', { mode, inWsl, declaredTools })
    if (offer.notice) notify(ctx, offer.notice)
    const previous = steps.get(agent)
    const step = { mode, offer, showTool: previous?.showTool }
    steps.set(agent, step)
    if (previous?.offer.hiddenTool === offer.hiddenTool) return
    previous?.showTool?.()
    step.showTool = undefined
    try {
      step.showTool = agent.ctx.get('tools').restrict({ deny: [offer.hiddenTool] })
    } catch (error) {
      // A preset need not have both shells. It is not asked first, because under `base: ptc` later hosts show neither.
      if (ctx.tools.get(offer.hiddenTool, agent)) throw error
    }
  }
  // Newer hosts fix a step's tools before any listener of that step runs, so they are chosen at the event before it.
  ctx.on('session/event', (/** @type {Host} */ session, /** @type {Host} */ event) => {
    if (event.type !== 'turn/start' && event.type !== 'step/end') return
    try {
      prepareStep(ctx.agents.get(session.id))
    } catch (error) {
      warn(ctx, `the model is offered both shells: ${error}`)
    }
  })

  ctx.tools.guard((/** @type {Host} */ { agent, name }) => {
    try {
      const modeNow = modeOf(agent)
      return core('refusal', { tool: name, modeOfStep: steps.get(agent)?.mode ?? modeNow, modeNow }) ?? undefined
    } catch (error) {
      // The sandbox confines both shells, so a fault here need not stop every tool.
      warn(ctx, `calls to the other shell are not refused: ${error}`)
    }
  })
  ctx.on('system-prompt/assemble', /** @type {Listener} */ async (_assembly, { agent }, next) => {
    const assembly = await next()
    const hidden = steps.get(agent)?.offer.hiddenSection
    // Newer hosts keep a section that is merely left out in force, and withdraw an empty one.
    const emptied = (/** @type {Host} */ section) => section.name === hidden ? { ...section, text: '' } : section
    return { ...assembly, sections: assembly.sections?.map(emptied) }
  })
  ctx.on('agent/pre-step', /** @type {Listener} */ async ({ agent }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter' || !steps.get(agent)?.offer.startsSeries) return decision
    return { ...decision, startsRequestSeries: true }
  })
  ctx.systemPrompt.context({
    name,
    order: CONTEXT_ORDER,
    text: (/** @type {Host} */ { agent }) => steps.get(agent)?.offer.context ?? '',
  })
}
