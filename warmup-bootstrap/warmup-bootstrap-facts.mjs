// Translates the host's objects into the facts that the core reads.
import { isDeepStrictEqual } from 'node:util'
import { events, inheritedEventCount } from './warmup-bootstrap-host.mjs'

/** @import { Host } from './pristine-loader.mjs' */
/** @import { Approved, Chunk, Entry, Outgoing, OutgoingMessage, Sent } from './warmup-bootstrap.types.js' */

/** A session with more entries than this has begun long ago, and is spared the cost of replaying them. */
const FEW_ENTRIES = 400

/** @type {Record<string, (data: Host, event: Host) => Entry>} */
const translations = {
  'agent/inbox/spliced': ({ target, start, removedCount = 0, outcome, inserted }) => ({
    is: 'splice',
    queue: target,
    start,
    removed: removedCount,
    canceled: outcome === 'canceled',
    inserted: inserted.map(sent),
  }),
  'turn/start': ({ turn }) => ({ is: 'turnStart', turn }),
  'turn/end': ({ reason }) => ({ is: 'turnEnd', reason: reason.kind, errorCode: reason.error?.code ?? null }),
  'step/start': ({ step }) => ({ is: 'stepStart', step }),
  'step/end': () => ({ is: 'stepEnd' }),
  'user/message': (message, event) => ({ is: 'message', message: sent(message), replaces: event.surfaceOp !== 'append' }),
  'request/header': () => ({ is: 'request' }),
  'assistant/message': ({ message }) => ({
    is: 'reply',
    provider: String(message.source.provider),
    // The core only asks whether there is text, so the start of it is enough.
    texts: blockTexts(message).flatMap(text => text?.trimStart().slice(0, 16) ?? []),
  }),
  'goal/change': () => ({ is: 'goalChanged' }),
}

/**
 * @param {Host} session
 * @returns {Entry[]}
 */
export function entries(session, most = Infinity) {
  const inherited = inheritedEventCount(session)
  /** @type {Entry[]} */
  const translated = []
  for (const event of events(session)) {
    if (Object.hasOwn(translations, event.type)) translated.push(translations[event.type](event.data, event))
    if (event.seq + 1 === inherited) translated.push({ is: 'forked' })
    if (translated.length > most) break
  }
  return translated
}

/** @param {Host} session */
export function entriesIfFew(session) {
  const first = entries(session, FEW_ENTRIES)
  return first.length > FEW_ENTRIES ? null : first
}

/**
 * Whether a session has nothing that the core would read.
 * @param {Host} session
 */
export function isBlank(session) {
  return events(session)?.every(event => !Object.hasOwn(translations, event.type))
}

/**
 * @param {Host[]} claimed
 * @param {Host[]} messages
 * @returns {{ claimed: string[], answer: Approved[] }}
 */
export function approvedAnswer(claimed, messages) {
  const answer = messages.map(message => ({
    id: String(message.id),
    kind: String(message.source?.kind),
    asClaimed: claimed.some(original => isDeepStrictEqual(original, message)),
  }))
  return { claimed: claimed.map(message => String(message.id)), answer }
}

/**
 * @param {Host} request
 * @returns {Outgoing}
 */
export function outgoing({ system, messages, tools = [] }) {
  /** @type {OutgoingMessage[]} */
  const read = messages.map((/** @type {Host} */ message) => ({
    role: String(message.role),
    from: String(message.source?.plugin ?? message.source?.kind),
    blocks: blockTexts(message),
  }))
  if (system) read.unshift({ role: 'system', from: 'system', blocks: [typeof system === 'string' ? system : null] })
  return { messages: read, tools: Object.values(tools).map(tool => String(tool.name)) }
}

/**
 * @param {Host} chunk
 * @returns {Chunk}
 */
export function chunkFacts({ type, index, blockType, block, text, reason }) {
  return { kind: type, index, blockType: blockType ?? block?.type, text: text ?? block?.text, finish: reason?.kind }
}

/**
 * @param {Host} message
 * @returns {Sent}
 */
function sent({ id, source }) {
  const { kind, plugin, summary } = source ?? {}
  return { id: String(id), kind: String(kind), plugin: plugin && String(plugin), summary: summary && String(summary) }
}

/**
 * @param {Host} message
 * @returns {(string | null)[]}
 */
function blockTexts({ content }) {
  return [content].flat().map(block => block?.type === 'text' ? String(block.text) : null)
}
