// Lets the tests drive a host. Each line on a loopback connection is one call: [operation, arguments].
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import { getHeapSnapshot } from 'node:v8'
import { meddlers } from './meddlers.mjs'

export const inject = ['agentDefaultModel', 'agentPresets', 'agents', 'sessions']

export function apply(ctx) {
  const handles = new Map()
  const load = name => ctx.fiber.entry.parent.tree.import(name)
  const events = ({ session }) => session.snapshotEvents?.() ?? session.events
  const message = (text, more = []) => ({ id: randomUUID(), role: 'user', content: [{ type: 'text', text }, ...more], source: { kind: 'user' } })
  const pending = ({ inbox }) => [...inbox.nextStep, ...inbox.nextTurn]
  const lastSwap = () => [...ctx.registry.values()].flatMap(runtime => [...runtime.fibers]).findLast(fiber => fiber.entry?.options.id === 'catalog-swap').entry
  const composed = (preset, route) => {
    const { provider, model } = ctx.agentDefaultModel.currentSelection()
    return { agentOptions: { provider, model, ...route }, setup: async scope => void await ctx.agentPresets.mount(scope, preset) }
  }
  async function parseRows(text) {
    const { parseEntryYaml, entryListSchema: schema } = await load('@deepseek-ai/cordis-plugin-include')
    return parseEntryYaml ? parseEntryYaml(text) : (await load('js-yaml')).load(text, { schema })
  }
  async function create({ preset, cwd, route, seed, meta }) {
    const sessionId = `session-${randomUUID()}`
    const agentPreset = preset ?? ctx.agentPresets.defaultId
    handles.set(sessionId, await ctx.agents.create({ sessionId, ...seed, meta: { cwd, agentPreset, ...meta }, ...composed(agentPreset, route) }))
    return sessionId
  }

  const operations = {
    create,
    presets: () => ctx.agentPresets.list(),
    // Newer hosts do not find folders by themselves.
    async define({ preset, folder }) {
      if (!ctx.agentPresets.register) return
      const url = pathToFileURL(`${folder}/agent.cordis.yml`)
      const rows = await parseRows(readFileSync(url, 'utf8'))
      await ctx.agentPresets.register({ id: preset, plugins: rows.map(row => ({ ...row, name: row.name.replace(/^\..*/, name => new URL(name, url)) })) })
    },
    composition: async ({ preset }) => (await ctx.agentPresets.readDocument?.(preset))?.content ?? ctx.agentPresets.read(preset),
    async pick({ agent, preset }) {
      await ctx.agentPresets.recompose(agent.ctx, preset)
      agent.session.append('agent-preset/selected', { agentPreset: preset })
    },
    async resume({ id, preset }) {
      handles.set(id, await ctx.agents.resume({ resumeSessionId: id, ...composed(preset) }))
    },
    async close({ id }) {
      await handles.get(id).dispose()
      handles.delete(id)
    },
    // What the UI's Branch does at the end of the first turn.
    branch({ agent, preset = agent.session.header.agentPreset }) {
      const seed = events(agent).slice(0, events(agent).findIndex(event => event.type === 'turn/end') + 1)
      const { cwd, id: parentSession } = agent.session.header
      return 'isSeeded' in agent.session.header
        ? create({ preset, cwd, seed: { seed, inheritedEventCount: seed.length }, meta: { parentSession, isSeeded: true } })
        : create({ preset, cwd, seed: { seed }, meta: { parentSession, seedLength: seed.length } })
    },
    send: ({ agent, how, text }) => agent[how](message(text)),
    async sendImage({ agent, text, png }) {
      const [attachment] = await ctx.get('attachments').saveImages([{ data: Buffer.from(png, 'base64'), mediaType: 'image/png' }])
      agent.followup(message(text, [{ type: 'image', attachment }]))
    },
    async sendAndStop({ agent, text }) {
      agent.followup(message(text))
      operations.stop({ agent })
    },
    // Steers only while the warmup step is running, and says whether it did.
    steerWarmup: ({ agent, text }) => agent.status === 'running' && !events(agent).some(event => event.type === 'step/end') && (agent.steer(message(text)), true),
    command: ({ agent, line }) => ctx.get('commands').execute(agent, line, [], new AbortController().signal),
    stop: ({ agent, keepInbox = true }) => agent.cancel({ kind: 'user' }, { keepInbox }),
    queued: ({ agent }) => pending(agent).map(({ content }) => content[0].text),
    mode: ({ agent, mode }) => void agent.session.append('sandbox/mode', { mode }),
    compact: async ({ agent }) => void await operations.command({ agent, line: '/compact' }),
    idle: ({ agent }) => agent.whenIdle(),
    children: ({ id }) => ctx.get('subagents').listChildren(id),
    // What a client is told to draw for a result of bash.
    presentBash: ({ agent, text }) => ctx.get('tools').get('bash', agent).presentResult({ command: 'x', description: 'x' }, { content: [{ type: 'text', text }], isError: false }),
    flush: async ({ agent }) => void await ctx.sessions.flush(agent.session),
    events: ({ agent }) => events(agent),
    meddle: async ({ agent, how, ...rest }) => void await meddlers[how](ctx, agent, { ...rest, message }),
    // Runs a stored log through this host's migrations and its strictest checks, and returns the user messages.
    async migrate({ lines: [header, ...rows] }) {
      const { createSessionFormatCatalogWithChildren } = await load('@deepseek-ai/dsh-session-format-catalog')
      const restore = createSessionFormatCatalogWithChildren([]).createRestore(header, { recovery: 'strict', validation: 'current' })
      for (const row of rows) restore.decodeRow(row)
      return restore.finish().events.filter(event => event.type === 'user/message').map(event => event.data.content[0].text)
    },
    // Milliseconds from a prompt to idle, measured inside the host.
    async time({ agent, text }) {
      const start = performance.now()
      agent.followup(message(text))
      await agent.whenIdle()
      return performance.now() - start
    },
    // Ends the host with no time for its plugins, as `pristine compare` does.
    exit: () => void setImmediate(() => process.exit()),
    listeners: () => Object.values(ctx.events._hooks).flat().length,
    // How many of the warmup's per-agent objects the heap still holds.
    async runs() {
      const snapshot = await json(getHeapSnapshot())
      const [fields, name] = [snapshot.snapshot.meta.node_fields.length, snapshot.strings.indexOf('Run')]
      const object = snapshot.snapshot.meta.node_types[0].indexOf('object')
      return name < 0 ? null : snapshot.nodes.filter((type, at) => at % fields === 0 && type === object && snapshot.nodes[at + 1] === name).length
    },
    // The ids of the rows of the preset that was mounted last.
    rows: () => Object.keys(lastSwap().parent.tree.store),
    // The rows that catalog-swap derived for it.
    catalog: () => lastSwap().subgroup.data,
  }

  const server = createServer({ noDelay: true }, async socket => {
    socket.on('error', () => {})
    for await (const line of createInterface({ input: socket }).on('error', () => {})) {
      const [operation, input] = JSON.parse(line)
      const answer = await (async () => ({ Ok: await operations[operation]({ agent: ctx.agents.get(input.id), ...input }) ?? null }))()
        .catch(error => ({ Err: String(error?.stack ?? error) }))
      socket.write(`${JSON.stringify(answer)}\n`)
    }
  })
  ctx.effect(() => () => server.close())
  ctx.get('loader').await().then(() => server.listen({ port: 0, host: '127.0.0.1', backlog: 1024 }, () => console.log(`remote port ${server.address().port}.`)))
  // The tests hold the other end of stdin, so no host outlives them.
  if (process.platform !== 'win32') process.stdin.on('end', () => process.kill(process.pid, 'SIGKILL')).resume()
}
