// Reports an agent's events to the warmup state machine, and carries out its plans. The rules are in the wasm.
import { randomUUID } from 'node:crypto'
import { loadCore, warn } from './pristine-loader.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {Record<string, any>} Data An effect or hook answer of plan.rs, or an entry of log.rs. */
/** @typedef {(options: Host, next: () => AsyncIterable<Host>) => AsyncIterable<Host>} Stream */
/**
 * @typedef {object} Mount What the sessions of one preset share.
 * @property {Host} ctx
 * @property {object} settings
 * @property {Map<string, Stream>} streams The sessions whose next request is their warmup.
 * @property {Map<string, Promise<Host[] | undefined>>} replies Recordings, finished or under way.
 */

export const name = 'warmup-bootstrap'

const core = loadCore(import.meta.url)

/** @type {WeakSet<Host>} Agents that are followed or done. Copies of this plugin share it, so that only one acts. */
const taken = /** @type {any} */ (globalThis)[Symbol.for('pristine-warmup.taken')] ??= new WeakSet()

/**
 * @param {Host} ctx
 * @param {unknown} config
 */
export function apply(ctx, config = null) {
  let settings
  try {
    const resolved = core('configure', config)
    warn(ctx, ...resolved.warnings)
    settings = resolved.settings
  } catch (error) {
    return warn(ctx, `sessions start without a warmup, because the core failed: ${error}`)
  }
  /** @type {Mount} */
  const mount = { ctx, settings, streams: new Map(), replies: new Map() }
  ctx.on('agent/created', (/** @type {Host} */ { agent }) => void new WarmupRun(mount, agent).send('opened'))
  ctx.on('agent/inbox/claimed', (/** @type {Host} */ { agent, turn }) => {
    if (!taken.has(agent)) new WarmupRun(mount, agent).follow(turn)
  })
  // This event reaches every preset, and titles and compaction carry a `purpose`.
  ctx.on('llm/stream', /** @type {Stream} */ (options, next) => {
    const stream = options.purpose ? undefined : mount.streams.get(options.sessionId)
    return stream ? stream(options, next) : next()
  }, { prepend: true })
}

/** One run of one agent. */
class WarmupRun {
  /** @type {unknown} */ state
  /** @type {Data | undefined} */ onTrap
  /** @type {(() => void)[]} */ listeners = []
  /** @type {(() => void)[]} Undoes what `mask` did. */ masks = []
  /** How many events were logged when the inbox last lost a message with no cancellation following. */ calm = 0
  /** @type {Data | undefined} The warmup message, from the assembly until its step. */ warmup
  released = false

  /**
   * @param {Mount} mount
   * @param {Host} agent
   */
  constructor(mount, agent) {
    this.mount = mount
    this.agent = agent
  }

  /**
   * Reports an event, carries out the effects, and returns the answer for the host's hook.
   * @param {string} event
   * @returns {Data | undefined}
   */
  send(event, facts = {}) {
    if (this.released) return
    const { session } = this.agent
    let plan
    try {
      // A resumed session can be long, and its latest request says all that a new run needs.
      const brief = this.state === undefined && session.requestHeader()?.tools
      const log = brief ? [{ request: { tools: true } }] : entries(session)
      const about = { format: session.header.version, child: session.header.origin === 'subagent', log }
      const { settings } = this.mount
      const output = core('handle', { settings, ...about, state: this.state, event: { [event]: facts } })
      this.state = output.state
      this.onTrap = output.onTrap
      plan = output.plan
    } catch (error) {
      warn(this.mount.ctx, `${session.id}: warmup abandoned, because the core failed: ${error}`)
      plan = this.onTrap?.[event] ?? { effects: [{ do: 'release', done: true }] }
    }
    this.carryOut(plan.effects)
    return plan.hook
  }

  /** @param {Data[]} list */
  carryOut(list) {
    for (const effect of list) effects[effect.do](this, effect)
  }

  /**
   * The latest prepended listener is the outermost, so those that must win are added just before their event.
   * @param {string} event
   * @param {(payload: Host, ...rest: Host[]) => unknown} listener
   */
  on(event, listener, prepend = true) {
    if (!this.released) this.listeners.push(this.agent.ctx.on(event, listener, { prepend }))
  }

  /** @param {number} turn */
  follow(turn) {
    taken.add(this.agent)
    const prepare = this.send('claimed', route(this.agent.options))
    if (this.released) return
    if (prepare) this.mask('section', 'complete', this.registered('sections').filter(section => section.complete))
    let claimed = true
    let first = true
    this.on('agent/inbox/claimed', () => { claimed = true })
    /** @type {(assembly: Host, context: Host, next: Host) => Promise<Host>} */
    const assemble = async (_assembly, context, next) => {
      if (!claimed) return next()
      claimed = false
      context.signal?.addEventListener('abort', this.stopped)
      if (!first) return next()
      first = false
      const assembly = await this.assemble(await next(), context, prepare?.probe ? turn : undefined)
      this.on('agent/pre-step', (step, next) => this.step(step, next))
      return assembly
    }
    this.on('system-prompt/assemble', assemble)
    // Again as the event is dispatched, to get outside any listener that a plugin adds on this same claim.
    const once = this.agent.ctx.on('internal/dispatch', (/** @type {string} */ _mode, /** @type {string} */ event) => {
      if (event !== 'system-prompt/assemble') return
      once()
      this.on(event, assemble)
    }, { global: true })
    const calm = () => { this.calm = events(this.agent.session).length }
    calm()
    this.on('agent/inbox/discarded', () => queueMicrotask(calm))
    this.on('agent/error', () => void this.send('ending'))
    this.on('agent/turn-stopping', () => void this.send('ending'), false)
    this.on('agent/status', ({ status }) => void (status === 'idle' && this.send('idle')), false)
  }

  stopped = () => void this.send('stopped', { calm: entries(this.agent.session, this.calm).length })

  /**
   * @param {Host} assembly
   * @param {Host} context
   * @param {number | undefined} probe The turn, if the host's routing is to be asked.
   */
  async assemble(assembly, context, probe) {
    const { agent } = this
    const masked = this.unmask()
    let config = route(agent.options)
    if (probe) {
      const request = { turn: probe, step: 1, signal: context.signal }
      try {
        config = route(await agent.dispatch.waterfall('agent/request', request, async () => config))
      } catch {
        config = route(assembly.variables)
      }
    }
    const purify = this.send('assembled', config)
    if (!purify) return masked ? agent.ctx.get('systemPrompt').assemble(context) : assembly
    this.warmup = purify.message
    this.guardRequest(context)
    return { ...assembly, sections: [{ name, text: purify.system }], contexts: [], tools: [] }
  }

  /** @param {Host} context */
  guardRequest(context) {
    const { streams } = this.mount
    const { id } = this.agent.session
    streams.set(id, (options, next) => this.stream(options, next))
    this.listeners.push(() => streams.delete(id))
    this.on('agent/request', async (_request, next) => {
      const config = await next()
      const required = streams.has(id) && this.agent.ctx.get('systemPrompt').refreshContext?.({ contexts: [] }, context)
      if (required) this.mask('context', 'required', required.contexts)
      return config
    })
    this.on('agent/request-error', async ({ failure, signal }, next) => {
      const action = await next()
      if (action || signal.aborted) return action
      const retry = this.send('requestFailed', { cause: String(failure.message).toWellFormed() })
      return retry ? { kind: 'retry' } : undefined
    })
  }

  /**
   * The warmup step does not call `next`, so no other plugin spends on it what it owes to the user's turn.
   * @param {Host} step
   * @param {() => Promise<Host>} next
   */
  async step({ step, messages }, next) {
    const { warmup } = this
    this.warmup = undefined
    if (warmup) return { kind: 'enter', messages: [userMessage(warmup)] }
    this.unmask()
    this.mount.streams.delete(this.agent.session.id)
    const hook = this.send('step', { step, ids: messages.map((/** @type {Host} */ message) => message.id) })
    if (!hook) return next()
    if (hook.do === 'endTurn') return { kind: 'enter', messages: [] }
    messages.sort((/** @type {Host} */ a, /** @type {Host} */ b) => hook.order.indexOf(a.id) - hook.order.indexOf(b.id))
    const decision = await next()
    const runs = decision.kind === 'enter' && decision.messages.length > 0
    if (runs) return { ...decision, startsRequestSeries: true }
    this.send('ending')
    return decision
  }

  /**
   * @param {Host} options
   * @param {() => AsyncIterable<Host>} next
   * @returns {AsyncGenerator<Host, unknown, undefined>}
   */
  async *stream(options, next, waits = 0) {
    const { replies } = this.mount
    const hook = this.send('stream', { route: route(options), recordings: [...replies.keys()], waits })
    if (hook?.do === 'replay') {
      const chunks = await unlessAborted(replies.get(hook.key), options.signal)
      if (chunks) this.carryOut(hook.effects)
      return yield* chunks ?? this.stream(options, next, waits + 1)
    }
    if (hook?.do !== 'ask') return yield { type: 'finish', reason: { kind: 'stop' } }
    if (!hook.record) return yield* screen(next(), hook.hold)
    const { promise, resolve } = Promise.withResolvers()
    replies.set(hook.record, promise)
    let chunks
    try {
      chunks = yield* screen(next(), hook.hold)
    } finally {
      if (!chunks) replies.delete(hook.record)
      resolve(chunks)
    }
  }

  /**
   * Hides prompt entries that the host puts back after every listener has run.
   * @param {'section' | 'context'} kind
   * @param {'complete' | 'required'} flag
   * @param {Host[]} pinned
   */
  mask(kind, flag, pinned) {
    for (const { name } of pinned) {
      try {
        this.masks.push(this.agent.ctx.get('systemPrompt')[kind]({ name, order: 0, text: '' }))
      } catch {
        // An entry of this very agent cannot be shadowed, and no other agent shares it.
        const own = this.registered(`${kind}s`).find(entry => entry.name === name)
        if (own && Reflect.set(own, flag, false)) this.masks.push(() => { own[flag] = true })
      }
    }
  }

  /** Returns whether anything was masked. */
  unmask() {
    return this.masks.splice(0).map(undo => undo()).length > 0
  }

  /**
   * @param {string} table
   * @returns {Host[]}
   */
  registered(table) {
    const { layers } = this.agent.ctx.get('systemPrompt')
    return [...layers?.merge?.(this.agent, (/** @type {Host} */ layer) => layer[table]).values() ?? []]
  }
}

/** @type {Record<string, (run: WarmupRun, effect: Data) => void>} */
const effects = {
  requeue: ({ agent }, { queue, ids }) => agent.inbox.splice(queue, 0, 0, queued(agent.session, ids)),
  dequeue({ agent }, { ids }) {
    for (const id of ids) agent.inbox.remove(id)
  },
  commit({ agent: { session } }, { ids }) {
    for (const message of queued(session, ids)) session.append('user/message', message, { surfaceOp: 'append' })
  },
  retract({ agent: { session } }, { message }) {
    const { seq, data } = events(session).find(event => event.type === 'user/message') ?? {}
    if (data?.source.kind !== message.source.kind || !session.surface.nodes.includes(seq)) return
    const range = session.header.version < 3 ? { start: seq, end: seq } : { startSeq: seq, endSeq: seq }
    const replacing = { surfaceOp: { op: 'replace', ...range }, sourceEventSeqs: [seq] }
    session.append('user/message', userMessage(message), replacing)
  },
  disown({ agent: { session } }, { at: { turn, step, open } }) {
    const { message: last, stream } = events(session).findLast(event => event.type === 'assistant/message').data
    const source = { kind: last.source.kind, provider: last.source.provider, model: last.source.model }
    const message = { id: randomUUID(), role: 'assistant', content: [{ type: 'text', text: '' }], source }
    if (!open) session.append('step/start', { turn, step })
    session.append('assistant/message', { turn, step, message, ...stream && { stream: [] } }, { surfaceOp: 'append' })
    if (!open) session.append('step/end', { turn, step })
  },
  note({ agent }, { message }) {
    const note = userMessage(message)
    agent.inbox.append('next-step', note)
    agent.inbox.remove(note.id)
  },
  log: ({ mount, agent }, { text }) => mount.ctx.logger.info('%s: %s', agent.session.id, text),
  wake({ agent }) {
    // Only sending wakes the driver, so the last queued message is sent again.
    const { nextTurn, nextStep } = agent.inbox
    const [how, last] = nextTurn.length > 0 ? ['followup', nextTurn.at(-1)] : ['steer', nextStep.at(-1)]
    if (last && agent.inbox.remove(last.id)) agent[how](last)
  },
  release(run, { done }) {
    run.released = true
    run.unmask()
    for (const remove of run.listeners) remove()
    if (!done) taken.delete(run.agent)
  },
}

/**
 * Passes the model's chunks on as the core rules, and returns them if they may be reused.
 * @param {AsyncIterable<Host>} chunks
 * @param {boolean} hold
 * @returns {AsyncGenerator<Host, Host[] | undefined>}
 */
async function* screen(chunks, hold) {
  const held = [], recorded = []
  let soFar
  for await (const chunk of chunks) {
    const facts = { type: chunk.type, block: chunk.blockType ?? chunk.block?.type, finish: chunk.reason?.kind }
    const { host, record, recording } = core('screen', { ...facts, soFar })
    soFar = recording
    if (record) recorded.push(chunk)
    if (host === 'fail') held.length = 0
    if (host !== 'drop') held.push(host === 'stop' ? { ...chunk, reason: { kind: 'stop' } } : chunk)
    if (!hold) yield* held.splice(0)
  }
  yield* held
  return soFar === 'whole' ? recorded : undefined
}

/**
 * @template T
 * @param {T} promise
 * @param {AbortSignal} signal
 * @returns {Promise<Awaited<T>>}
 */
function unlessAborted(promise, signal) {
  signal.throwIfAborted()
  const aborted = new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
  return Promise.race([promise, aborted])
}

/** @type {(message: Data) => Host} */
const userMessage = ({ text, source }) => ({ id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source })

/** @type {(config: Host) => Data} */
const route = ({ provider, model, reasoningEffort, maxTokens }) => ({ provider, model, reasoningEffort, maxTokens })

/** @type {(session: Host) => Host[]} */
const events = session => session.snapshotEvents?.() ?? session.events

/** @type {(session: Host, ids: string[]) => Host[]} The latest version of each message that passed through the inbox. */
function queued(session, ids) {
  const all = events(session).flatMap(({ type, data }) => type === 'agent/inbox/spliced' ? data.inserted : [])
  const latest = new Map(all.map(message => [message.id, message]))
  return ids.map(id => latest.get(id))
}

/** @type {(message: Host) => Data} */
const sent = ({ id, source }) => ({ id, kind: source.kind, plugin: source.plugin })

/** @type {Record<string, (data: Host) => Data | string>} */
const translations = {
  'agent/inbox/spliced': ({ target: queue, start, removedCount: removed = 0, outcome, inserted }) =>
    ({ splice: { queue, start, removed, canceled: outcome === 'canceled', inserted: inserted.map(sent) } }),
  'turn/start': ({ turn }) => ({ turnStart: turn }),
  'turn/end': ({ reason }) => ({ turnEnd: reason.kind }),
  'step/start': ({ step }) => ({ stepStart: step }),
  'step/end': () => 'stepEnd',
  'user/message': message => ({ message: sent(message) }),
  'request/header': ({ header }) => ({ request: { tools: 'tools' in header } }),
  'assistant/message': (/** @type {{ message: { content: Host[] } }} */ { message: { content } }) =>
    ({ reply: { empty: content.length === 0, blank: content.every(block => block.text?.trim() === '') } }),
}

/** @type {(session: Host, end?: number) => (Data | string)[]} */
function entries(session, end) {
  const inherited = session.inheritedEventCount ?? session.header.seedLength
  return events(session).slice(0, end).flatMap(({ type, seq, data }) =>
    [translations[type]?.(data) ?? [], seq + 1 === inherited ? 'forked' : []].flat())
}
