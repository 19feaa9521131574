// How later releases log the system prompt: section by section, and after the first message only what has changed.
const { randomUUID } = require('node:crypto')

const states = new WeakMap()

/** What a session's log says about its prompt. Each event is read once. */
function stateOf(session) {
  const state = states.get(session) ?? { read: 0, sections: new Map(), complete: false, isStale: false }
  states.set(session, state)
  for (; state.read < session.seq; state.read++) {
    const { type, data } = session.eventAt(state.read)
    if (type === 'compaction/summary') state.isStale = true
    if (type === 'system/message') apply(state, data.message)
  }
  return state
}

function apply(state, { content, source }) {
  // An older release logged the whole prompt as one text.
  const isWholeText = source.sections === undefined
  if (isWholeText || source.reset) {
    state.sections.clear()
    state.complete = source.complete === true
    state.isStale = isWholeText
  }
  for (const { name, order, contentIndex } of source.sections ?? []) {
    if (contentIndex === undefined) state.sections.delete(name)
    else state.sections.set(name, { order, text: content[contentIndex].text })
  }
}

/** A system message of sections, each of which may have a `notice` that goes before its text. */
function message(sections, flags = {}, heading = undefined) {
  const content = []
  const add = text => content.push({ type: 'text', text }) - 1
  if (heading) add(heading)
  const entries = sections.map(({ name, order, text, notice, retire }) => {
    if (retire) return { name, state: 'retired', noticeIndex: [add(text)] }
    if (!Number.isFinite(order)) throw new TypeError(`section ${name} cannot be logged without an order`)
    const noticed = notice ? { noticeIndex: [add(notice)] } : {}
    return { name, order, state: 'active', ...noticed, contentIndex: add(text) }
  })
  return { id: randomUUID(), role: 'system', content, source: { kind: 'system-prompt', sections: entries, ...flags } }
}

const appended = message => ({ message, intent: { surfaceOp: 'append' } })
const replacing = (seq, message) => ({ message, intent: { surfaceOp: { op: 'replace', startSeq: seq, endSeq: seq }, sourceEventSeqs: [seq] } })

/** The sections that differ from the log. One that is left out of the assembly stays as it was logged. */
function changed(logged, sections) {
  return sections.flatMap(section => {
    const old = logged.get(section.name)
    if (!old) return section.text && !section.retire ? [section] : []
    if (section.retire) return [section]
    if (old.text === section.text) return old.order === section.order ? [] : [section]
    const notice = section.text ? `Section ${section.name} now reads:` : `Section ${section.name} is withdrawn.`
    return [{ ...section, notice: section.replacement?.trim() ?? notice }]
  })
}

/** Empties every later system message, and puts the whole prompt in the first. */
function rebuild(session, whole) {
  const [first, ...later] = session.surface.nodes.map(seq => session.eventAt(seq)).filter(({ type }) => type === 'system/message')
  const emptied = later.filter(({ data }) => data.message.content.length > 0).map(({ seq }) => replacing(seq, message([])))
  return [...emptied, first ? replacing(first.seq, whole) : appended(whole)]
}

/** The system messages to log before a request. */
function systemUpdates(session, sections, isRetry) {
  const state = stateOf(session)
  const complete = sections.some(section => section.complete)
  const reset = complete ? { reset: true, complete } : { reset: true }
  const inForce = sections.filter(section => section.text && !section.retire)
  if (state.isStale) return rebuild(session, message(inForce, reset))
  if (isRetry) return []

  const changes = changed(state.sections, sections)
  if (complete !== state.complete || (complete && changes.length > 0)) {
    const heading = state.sections.size > 0 ? 'All earlier sections are replaced.' : undefined
    return [appended(message(inForce, reset, heading))]
  }
  const isFirst = session.surface.nodes.length === 0
  return changes.length > 0 || isFirst ? [appended(message(changes))] : []
}

module.exports = { loggedSections: session => stateOf(session).sections, systemUpdates }
