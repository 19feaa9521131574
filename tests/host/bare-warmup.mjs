// The benchmark's floor: the least that any plugin must do to put a warmup step first. It checks and guards nothing.
import { randomUUID } from 'node:crypto'

export function apply(ctx, { message: text }) {
  const isFresh = agent => agent && !agent.session.requestHeader()
  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) =>
    isFresh(agent) ? { ...await next(), contexts: [], tools: [] } : next(), { prepend: true })
  ctx.on('agent/pre-step', ({ agent, messages }, next) => {
    if (!isFresh(agent)) return next()
    agent.inbox.splice('next-step', 0, 0, messages)
    const source = agent.session.header.version < 4 ? { kind: 'plugin', plugin: 'bare' } : { kind: 'plugin:bare' }
    return { kind: 'enter', messages: [{ id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }] }
  }, { prepend: true })
}
