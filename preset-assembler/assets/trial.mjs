// For `pristine doctor`: runs one session with a stand-in for the model, and writes down how the mount went.
import { randomUUID } from 'node:crypto'
import { renameSync, rmSync, writeFileSync } from 'node:fs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */

export const inject = ['agentDefaultModel', 'agentPresets', 'agents', 'sessions']

const scratch = /** @type {string} */ (process.env.PRISTINE_SCRATCH)

// doctor holds the other end of stdin. If it is killed, the clearing up falls to this host.
if (process.platform !== 'win32') {
  process.stdin.resume().on('end', () => {
    try {
      rmSync(scratch, { recursive: true, maxRetries: 3 })
    } finally {
      process.kill(0, 'SIGKILL')
    }
  })
}

/**
 * @param {Host} ctx
 * @param {{ preset: string }} config
 */
export function apply(ctx, { preset }) {
  /** @type {object[]} */
  let rows = []
  ctx.get('loader').await().then(run).then(() => null, String).then((/** @type {string | null} */ error) => {
    writeFileSync(`${scratch}/partial`, JSON.stringify({ error: error?.toWellFormed(), rows }))
    renameSync(`${scratch}/partial`, `${scratch}/result`)
  })

  async function run() {
    const { provider, model } = ctx.agentDefaultModel.currentSelection()
    const { agent } = await ctx.agents.create({
      sessionId: `session-${randomUUID()}`,
      meta: { cwd: process.cwd(), agentPreset: preset },
      agentOptions: { provider, model },
      setup: async (/** @type {Host} */ scope) => void await ctx.agentPresets.mount(scope, preset),
    })
    rows = mountedRows(ctx)
    // Added last, this is the innermost listener, and no request gets past it.
    ctx.on('llm/stream', async function* () {
      yield { type: 'block-start', index: 0, blockType: 'text' }
      yield { type: 'text-delta', index: 0, text: 'Understood.' }
      yield { type: 'block-end', index: 0, block: { type: 'text', text: 'Understood.' } }
      yield { type: 'finish', reason: { kind: 'stop' } }
    })
    /** @type {unknown} */ let failure
    agent.ctx.on('agent/error', (/** @type {Host} */ { error }) => { failure = error })
    const content = [{ type: 'text', text: 'A trial prompt.' }]
    agent.followup({ id: randomUUID(), role: 'user', content, source: { kind: 'user' } })
    await agent.whenIdle()
    await ctx.sessions.flush(agent.session)
    if (failure) throw failure
  }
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
