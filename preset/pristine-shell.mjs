// The row that serves Minimal's `bash` tool. It connects each agent's shell to the host's events.
import { loadCore, mountRows, warn } from './pristine-loader.mjs'
import { AgentShell } from './pristine-shell-agent.mjs'
import { outputSaver } from './pristine-shell-output.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Row} Row */
/** @typedef {import('./pristine-shell.types.js').Launch} Launch */
/** @typedef {import('./pristine-shell.types.js').Limits} Limits */
/** @typedef {import('./pristine-shell.types.js').ShellRequest} ShellRequest */
/** @typedef {import('./pristine-shell.types.js').ShellAnswer} ShellAnswer */
/** @typedef {import('./pristine-loader.mjs').Core<ShellRequest, ShellAnswer>} ShellCore */

export const name = 'shell'
export const inject = ['sandbox', 'sandboxPolicy', 'subprocess', 'systemPrompt', 'terminals', 'tools']

/** What a row names to load this module. */
export const backendModule = import.meta.url

/** Just after the host's own context on the access mode. */
const CONTEXT_ORDER = 112

/**
 * If this throws, the plugin that mounted the row keeps the base's shell.
 * @param {Host} ctx
 * @param {{ tool: Row, shim: string, launch: Launch, limits: Limits }} config
 */
export async function apply(ctx, { tool, shim, launch, limits }) {
  for (const [service, method] of [['sandbox', 'confine'], ['sandboxPolicy', 'resolve'], ['subprocess', 'spawn']]) {
    if (typeof ctx[service][method] !== 'function') throw new Error(`this dsh has no ${service}.${method}`)
  }
  const pluginCore = loadCore(shim)
  /** @type {ShellCore} */
  const core = (request, input) => pluginCore('shell', { [request]: input })[request]
  const setup = { ctx, core, launch, limits, providerPackages: () => providerPackages(ctx), saveFor: outputSaver(ctx) }

  /** @type {Map<Host, AgentShell>} By session. */
  const shells = new Map()
  /** @param {Host} agent */
  const open = agent => {
    const shell = new AgentShell(setup, agent)
    agent.ctx.effect(() => () => {
      shells.delete(agent.session)
      return shell.close()
    })
    shells.set(agent.session, shell)
    return shell
  }
  ctx.effect(() => () => Promise.all([...shells.values()].map(shell => shell.close())))

  ctx.on('session/event', (/** @type {Host} */ session, /** @type {Host} */ event) => {
    if (event.type !== 'sandbox/mode') return
    try {
      shells.get(session)?.setMode(event.data.mode)
    } catch (error) {
      warn(ctx, `the access mode changed, but programs that bash started may still run: ${error}`)
    }
  })

  // The model should know that its variables are gone before it writes a command that uses them.
  ctx.systemPrompt.context({
    name: 'pristine:shell',
    order: CONTEXT_ORDER,
    text: (/** @type {Host} */ { agent }) => {
      const change = shells.get(agent?.session)?.change
      return change ? core('notice', change) : ''
    },
  })

  await mountTool(ctx, tool, minimal => ({
    ...minimal,
    execute(/** @type {Host} */ input, /** @type {Host} */ call) {
      // Minimal's tool refuses these itself, in the host's words.
      if (typeof input?.command !== 'string' || !input.command.trim() || !call.agent) return minimal.execute(input, call)
      const shell = shells.get(call.agent.session) ?? open(call.agent)
      return shell.serve(input.command, call)
    },
    presentResult(/** @type {Host} */ _input, /** @type {Host} */ { content }) {
      const card = core('card', content.at(-1)?.text ?? '')
      return card ? { card: 'terminal', ...card } : undefined
    },
  }))
}

/**
 * Mounts the row of Minimal's tool, and registers `adapt` of the tool that it defines in that tool's place.
 * @param {Host} ctx
 * @param {Row} row
 * @param {(definition: Host) => Host} adapt
 */
async function mountTool(ctx, row, adapt) {
  let isRegistered = false
  const tools = {
    register(/** @type {Host} */ definition) {
      isRegistered = true
      return ctx.tools.register(adapt(definition))
    },
  }
  const failure = await mountRows(ctx.extend({ tools }), row)
  if (failure) throw new Error(failure)
  if (!isRegistered) throw new Error(`${row.name} did not register its tool in the way that we know`)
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
