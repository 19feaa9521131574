// The host's end of trial.rs: runs each session that it asks for, with a stand-in for the model.

/** @import { Bridge, Host } from '../../dsh/process/bridge.mjs' */
/** @import { Order, Presets, Row, Session } from './trial.types.js' */

/** For a profile whose client picks the model, as the SDK's does. */
const ANY_MODEL = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }

/**
 * @param {Host} ctx
 * @param {Bridge} bridge
 */
export async function run(ctx, bridge) {
  bridge.send(presetSource(ctx.get('agentPresets')))
  while (true) bridge.send(await runSession(ctx, bridge, await bridge.receive()))
}

/**
 * @param {Host} service
 * @returns {Presets}
 */
function presetSource(service) {
  if (!service) return 'none'
  return service.register ? 'registered' : 'folders'
}

/**
 * @param {Host} ctx
 * @param {Bridge} bridge
 * @param {Order} order
 * @returns {Promise<Session>}
 */
async function runSession(ctx, bridge, { preset, cwd }) {
  /** @type {string | null} */
  let error = null
  /** @type {string[]} */
  let hostTools = []
  // The user's plugins may call the model as a session opens.
  const removeEarlyStandIn = ctx.on('llm/stream', standIn)
  try {
    const { agent } = await bridge.createSession({ preset: preset ?? undefined, cwd, model: chosenModel(ctx, bridge) })
    // Added last, this is the innermost listener, and no request gets past it.
    ctx.on('llm/stream', standIn)
    removeEarlyStandIn()
    agent.ctx.on('agent/error', (/** @type {Host} */ event) => { error = String(event.error) })
    bridge.prompt(agent, 'A trial prompt.')
    await agent.whenIdle()
    await ctx.get('sessions').flush(agent.session)
    hostTools = orEmpty(() => toolsFromHost(ctx, agent))
  } catch (thrown) {
    error = String(thrown)
  }
  return {
    error,
    rows: orEmpty(() => mountedRows(ctx)),
    hostTools,
    findings: Reflect.get(globalThis, Symbol.for('pristine.findings')) ?? [],
  }
}

/**
 * The tools of the session's last request that the host also has outside any session.
 * @param {Host} ctx
 * @param {Host} agent
 * @returns {string[]}
 */
function toolsFromHost(ctx, agent) {
  /** @type {Host[]} */
  const offered = agent.session.requestHeader().tools ?? []
  return offered.map(tool => tool.name).filter(name => ctx.get('tools').get(name))
}

/**
 * The model on which this profile starts a session. The ACP server has one of its own.
 * @param {Host} ctx
 * @param {Bridge} bridge
 */
function chosenModel(ctx, bridge) {
  const [acp] = orEmpty(() => fibers(ctx).filter(fiber => fiber.entry?.options.id === 'acp' && fiber.config?.model))
  if (acp) return { provider: acp.config.provider, model: acp.config.model }
  return ctx.get('agentDefaultModel') ? bridge.model() : ANY_MODEL
}

async function* standIn() {
  yield { type: 'block-start', index: 0, blockType: 'text' }
  yield { type: 'text-delta', index: 0, text: 'Understood.' }
  yield { type: 'block-end', index: 0, block: { type: 'text', text: 'Understood.' } }
  yield { type: 'finish', reason: { kind: 'stop' } }
}

/**
 * The rows of the tree that holds catalog-swap, each group followed by its members.
 * @param {Host} ctx
 */
function mountedRows(ctx) {
  const { tree } = fibers(ctx).find(fiber => fiber.entry?.options.id === 'catalog-swap').entry.parent
  /** @type {Row[]} */
  const rows = []
  /**
   * @param {Host} options
   * @param {number} depth
   */
  function add({ id, name, group, config }, depth) {
    rows.push({ id, name: name.replace(/^file:.*\//, './'), disabled: Boolean(tree.store[id]?.disabled ?? true), depth })
    if (!group) return
    for (const member of config) add(member, depth + 1)
  }
  for (const entry of Object.values(tree.store)) {
    const isInGroup = entry.parent.ctx.fiber.entry?.options.group
    if (!isInGroup) add(entry.options, 0)
  }
  return rows
}

/**
 * Every running plugin.
 * @param {Host} ctx
 * @returns {Host[]}
 */
function fibers(ctx) {
  return [...ctx.registry.values()].flatMap(runtime => [...runtime.fibers])
}

/**
 * For what is read from the host's internals, which another release may lack.
 * @template T
 * @param {() => T[]} read
 */
function orEmpty(read) {
  try {
    return read()
  } catch {
    return []
  }
}
