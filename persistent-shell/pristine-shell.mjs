// The row that gives Minimal's `bash` tool its shell. It connects each agent's shell to the host's events.
import { loadCore, warn } from './pristine-loader.mjs'
import { AgentShell } from './pristine-shell-agent.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Listener} Listener */
/** @typedef {import('./pristine-shell-agent.mjs').ShellCore} ShellCore */

export const name = 'shell'
export const inject = ['sandbox', 'sandboxPolicy', 'subprocess', 'systemPrompt', 'terminals']

/** What a row names to load this module. */
export const backendModule = import.meta.url

/** Just after the host's own context on the access mode. */
const CONTEXT_ORDER = 112

/**
 * If this throws, the plugin that mounted the row keeps the base's shell.
 * @param {Host} ctx
 * @param {{ backendType: string, shim: string, launch: import('./pristine-shell.types.js').Launch }} config
 */
export function apply(ctx, { backendType, shim, launch }) {
  for (const [service, method] of [['sandbox', 'confine'], ['sandboxPolicy', 'resolve'], ['subprocess', 'spawn']]) {
    if (typeof ctx[service][method] !== 'function') throw new Error(`this dsh has no ${service}.${method}`)
  }
  const pluginCore = loadCore(shim)
  /** @type {ShellCore} */
  const core = (request, input) => pluginCore('shell', { [request]: input })[request]

  /** @type {WeakMap<Host, AgentShell>} By session. */
  const shells = new WeakMap()
  /** @param {Host} agent */
  const shellOf = agent => {
    const shell = shells.get(agent.session) ?? new AgentShell(ctx, agent, core, launch, () => providerPackages(ctx))
    shells.set(agent.session, shell)
    return shell
  }

  ctx.terminals.registerBackend({
    type: backendType,
    spawn: async (/** @type {Host} */ { owner }) => shellOf(owner).open(),
  })

  ctx.on('session/event', (/** @type {Host} */ session, /** @type {Host} */ event) => {
    if (event.type !== 'sandbox/mode') return
    try {
      shells.get(session)?.setMode(event.data.mode)
    } catch (error) {
      warn(ctx, `the access mode changed, but programs that bash started may still run: ${error}`)
    }
  })

  ctx.on('tools/execute', /** @type {Listener} */ async (call, next) => {
    if (call.name !== 'bash' || !call.agent) return next()
    const shell = shellOf(call.agent)
    shell.beginCall(call)
    const result = await next()
    shell.endCall(call)
    if (typeof result.value !== 'string' || !shell.notice) return result
    return { ...result, value: `${shell.takeNotice()}\n${result.value}` }
  })

  // The model should know that its variables are gone before it writes a command that uses them.
  ctx.systemPrompt.context({
    name: 'pristine:shell',
    order: CONTEXT_ORDER,
    text: (/** @type {Host} */ { agent }) => shells.get(agent?.session)?.notice ?? '',
  })
}

/**
 * The package that provides the host's `shell` service or, until one does, every package that may.
 * @param {Host} ctx
 * @returns {string[]}
 */
export function providerPackages(ctx) {
  const provider = ctx.get('shell')
  if (!provider) return hostPackages(ctx)
  const packageName = provider[Symbol.for('cordis.original')]?.ctx?.fiber?.entry?.options?.name
  return packageName ? [packageName] : []
}

/**
 * The packages of the host's enabled rows.
 * @param {Host} ctx
 * @returns {string[]}
 */
export function hostPackages(ctx) {
  /** @type {Host[]} */
  const entries = [...ctx.get('loader').entries?.() ?? []]
  return entries.filter(isEnabled).map(entry => String(entry.options.name))
}

/** @param {Host} entry */
function isEnabled(entry) {
  try {
    return entry.fiber !== undefined || !entry.disabled
  } catch {
    return false // The row's `!!js` condition throws, so the host cannot start it either.
  }
}
