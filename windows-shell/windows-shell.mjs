// Gathers the facts that the wasm asks for, mounts the bash it chooses, and offers one shell per request.
import { execFile } from 'node:child_process'
import { readFile, stat } from 'node:fs/promises'
import { delimiter } from 'node:path'
import { loadCore, mountRows, readPresets, warn } from './pristine-loader.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Listener} Listener */
/** @typedef {{ hide: string, denial: string, atOnce: boolean, context: string, notice?: string }} Offer */
/** @typedef {{ file?: string, read?: string, run: { argv: string[], timeout: number } }} Need */

export const name = 'windows-shell'
export const inject = ['agentPresets', 'sandboxPolicy', 'systemPrompt', 'tools']

const core = loadCore(import.meta.url)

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
  const env = Object.fromEntries(Object.entries(process.env).map(([key, value = '']) => [key, value.toWellFormed()]))
  const path = process.env.PATH?.toWellFormed().split(delimiter) ?? []
  const facts = { env, path, answers: /** @type {unknown[]} */ ([]) }
  let selected
  while ('Err' in (selected = core('select', [settings, facts]))) {
    const answer = await gather(selected.Err).then(bytes => ({ Ok: [...bytes] }), error => ({ Err: error.message }))
    facts.answers.push([selected.Err, answer])
  }
  const { bash, unavailable } = selected.Ok
  if (!bash) return unavailable
  const { minimal } = await readPresets(ctx, 'minimal')
  if ('Err' in minimal) return minimal.Err
  const { Ok: plan, Err: lacking } = core('mount', [bash, minimal.Ok.rows])
  const failure = lacking ?? await mountRows(ctx, plan.row)
  if (failure) return failure
  if (bash.wslenv) process.env.WSLENV = bash.wslenv
  offerOneShell(ctx, plan)
}

/**
 * @param {Need} need
 * @returns {Promise<Iterable<number>>}
 */
async function gather({ file, read, run }) {
  if (file) return (await stat(file)).isFile() ? [] : Promise.reject(new Error('not a file'))
  if (read) return readFile(read)
  const { argv: [program, ...args], timeout } = run
  return new Promise((resolve, reject) => {
    execFile(program, args, { timeout, killSignal: 'SIGKILL', encoding: 'buffer', windowsHide: true }, (error, stdout) =>
      error ? reject(new Error(error.killed ? `no answer in ${timeout} ms` : `status ${error.code}`)) : resolve(stdout))
  })
}

/**
 * @param {Host} ctx
 * @param {{ bashMode: string, inBashMode: Offer, otherwise: Offer }} plan
 */
function offerOneShell(ctx, { bashMode, inBashMode, otherwise }) {
  /** @type {WeakMap<Host, Offer>} What each agent's latest request was offered. */
  const offered = new WeakMap()
  /** @param {Host} agent */
  const current = agent =>
    agent && ctx.sandboxPolicy.resolve({ session: agent.session }).mode === bashMode ? inBashMode : otherwise
  ctx.systemPrompt.context({ name, order: 111, text: (/** @type {Host} */ { agent }) => current(agent).context })
  ctx.on('system-prompt/assemble', /** @type {Listener} */ async (_assembly, { agent }, next) => {
    const offer = current(agent)
    if (agent) offered.set(agent, offer)
    if (agent && offer.notice) {
      console.error(`pristine (notice): ${offer.notice}`)
      delete offer.notice
    }
    const assembly = await next()
    /** @type {(list: Host[], hidden: string) => Host[]} */
    const without = (list, hidden) => list.filter(item => item.name !== hidden)
    const sections = without(assembly.sections, `tool:${offer.hide}`)
    return { ...assembly, sections, tools: without(assembly.tools, offer.hide) }
  })
  // Without a new series, newer hosts keep the old shell declared and add the new one mid-history.
  ctx.on('agent/pre-step', /** @type {Listener} */ async ({ agent }, next) => {
    const decision = await next()
    /** @type {Host[]} */
    const declared = agent.session.requestHeader()?.tools ?? []
    const switched = declared.some(tool => tool.name === offered.get(agent)?.hide)
    return switched && decision.kind === 'enter' ? { ...decision, startsRequestSeries: true } : decision
  })
  ctx.tools.guard((/** @type {Host} */ { agent, name }) => {
    const now = current(agent)
    const binding = [offered.get(agent) ?? now, ...now.atOnce ? [now] : []]
    return binding.find(offer => offer.hide === name)?.denial
  })
}
