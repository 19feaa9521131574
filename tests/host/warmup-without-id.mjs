// Puts a turn first whose message has no id. That is the fault which `pristine repair` mends.
export function apply(ctx) {
  const isFresh = agent => agent && !agent.session.requestHeader()
  ctx.on('agent/pre-step', ({ agent, messages }, next) => {
    if (!isFresh(agent)) return next()
    agent.inbox.splice('next-turn', 0, 0, messages)
    const source = agent.session.header.version < 4 ? { kind: 'plugin', plugin: 'no-id' } : { kind: 'plugin:no-id' }
    return { kind: 'enter', messages: [{ role: 'user', content: [{ type: 'text', text: 'NO-ID' }], source }] }
  }, { prepend: true })
}
