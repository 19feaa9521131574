// For `pristine doctor`: runs one session with a stand-in for the model, and reports how it went.

/** @typedef {import('../../dsh/process/bridge.mjs').Host} Host */

/**
 * @param {Host} ctx
 * @param {import('../../dsh/process/bridge.mjs').Bridge} bridge
 */
export async function run(ctx, bridge) {
  const { preset, cwd } = await bridge.receive()
  let error
  /** @type {object[]} */
  let rows = []
  try {
    const { agent } = await bridge.createSession({ preset, cwd })
    rows = mountedRows(ctx)
    // Added last, this is the innermost listener, and no request gets past it.
    ctx.on('llm/stream', standIn)
    agent.ctx.on('agent/error', (/** @type {Host} */ event) => { error = String(event.error) })
    bridge.prompt(agent, 'A trial prompt.')
    await agent.whenIdle()
    await ctx.get('sessions').flush(agent.session)
  } catch (thrown) {
    error = String(thrown)
  }
  bridge.send({ error, rows, findings: Reflect.get(globalThis, Symbol.for('pristine.findings')) ?? [] })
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
  const fibers = [...ctx.registry.values()].flatMap(runtime => [...runtime.fibers])
  const tree = fibers.find(fiber => fiber.entry?.options.id === 'catalog-swap')?.entry.parent.tree
  /** @type {(options: Host, depth: number) => object[]} */
  const list = ({ id, name, group, config }, depth) => [
    { id, name: name.replace(/^file:.*\//, './'), disabled: tree.store[id]?.disabled ?? true, depth },
    ...group ? config.flatMap((/** @type {Host} */ member) => list(member, depth + 1)) : [],
  ]
  /** @type {Host[]} */
  const entries = Object.values(tree?.store ?? {})
  return entries.filter(entry => !entry.parent.ctx.fiber.entry?.options.group).flatMap(entry => list(entry.options, 0))
}
