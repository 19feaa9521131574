// The warmup's request where it leaves the host: sends it, or waits for a recording, and hands back the reply.
import { addAbortListener } from 'node:events'
import { chunkFacts, outgoing } from './warmup-bootstrap-facts.mjs'
import { pureRequest, route } from './warmup-bootstrap-host.mjs'

/** @import { Host } from './pristine-loader.mjs' */
/** @import { Hook } from './warmup-bootstrap.types.js' */
/** @import { Mount, Run, WarmupStep } from './warmup-bootstrap-run.mjs' */

const STOP = { type: 'finish', reason: { kind: 'stop' } }

/**
 * @param {Mount} mount
 * @param {Host} request
 * @param {() => AsyncIterable<Host>} next
 * @returns {AsyncIterable<Host>}
 */
export function onRequest(mount, request, next) {
  const run = mount.runs.get(request.sessionId)
  const step = run?.warmupStep
  // Titles and compaction carry a `purpose`.
  if (!run || !step || request.purpose || request === step.sent) return next()
  if (step.sent) {
    if (run.report('forwarded', () => ({ request: outgoing(request) }))) return next()
    throw new Error('a plugin added to the warmup request on its way out')
  }
  const holdsWarmup = request.messages?.some((/** @type {Host} */ message) => message.id === step.messageId)
  return holdsWarmup || request.signal === step.stop ? streamReply(run, step, request) : next()
}

/**
 * @param {Run} run
 * @param {Host} failed
 * @param {() => Promise<Host>} next
 */
export async function onRequestError(run, failed, next) {
  const step = run.warmupStep
  if (!step) return next()
  const { message, code, status } = failed.failure ?? {}
  const cause = String(message)
  let hook = run.report('requestFailed', () => ({ failure: { message: cause, code, status } }))
  if (hook?.do === 'askForRetry') {
    // The other listeners get this same object, so the timeout also ends their waiting.
    Reflect.set(failed, 'signal', step.stopOrTimeout)
    if (!hook.withPolicy) Reflect.set(failed, 'retryPolicy', undefined)
    const action = await unlessAborted(next, step.stopOrTimeout).catch(() => undefined)
    step.stop.throwIfAborted()
    hook = run.report('retryAnswered', () => ({ retry: action?.kind === 'retry', timedOut: step.stopOrTimeout.aborted, cause }))
  }
  return hook?.do === 'retry' ? { kind: 'retry' } : undefined
}

/**
 * The host gets the reply only once it is whole, so no part of one is ever logged.
 * @param {Run} run
 * @param {WarmupStep} step
 * @param {Host} request
 */
async function* streamReply(run, step, request) {
  let chunks
  try {
    chunks = await obtainReply(run, step, request)
  } catch (error) {
    // A Stop ends the turn, and is no failure of the warmup.
    step.stop.throwIfAborted()
    if (step.stopOrTimeout.aborted) run.report('timedOut')
    else run.report('failed', () => ({ cause: String(error) }))
  }
  yield* chunks ?? [STOP]
}

/**
 * @param {Run} run
 * @param {WarmupStep} step
 * @param {Host} request
 * @returns {Promise<Host[] | undefined>}
 */
async function obtainReply(run, step, request, waits = 0) {
  const { recordings } = run.mount
  const hook = run.report('request', () => ({
    request: outgoing(request),
    route: route(request),
    recordings: [...recordings.keys()],
    waits,
  }))
  if (hook?.do === 'replay') {
    const recorded = await unlessAborted(async () => recordings.get(hook.key), step.stopOrTimeout)
    if (!recorded) return obtainReply(run, step, request, waits + 1)
    return forHost(recorded, judge(run, recorded, true))
  }
  if (hook?.do !== 'send') return undefined

  const recording = Promise.withResolvers()
  if (hook.record) recordings.set(hook.record, recording.promise)
  let reusable
  try {
    const chunks = await send(run, step, hook.instead ? pureRequest(run.agent.session, request, hook.instead) : request)
    const verdict = judge(run, chunks, false)
    if (verdict?.do === 'deliver' && verdict.reusable) reusable = chunks
    return forHost(chunks, verdict)
  } finally {
    if (hook.record && !reusable) recordings.delete(hook.record)
    recording.resolve(reusable)
  }
}

/**
 * Sends a request of our own, since the host's can be cancelled only by ending the turn.
 * @param {Run} run
 * @param {WarmupStep} step
 * @param {Host} request
 * @returns {Promise<Host[]>}
 */
async function send(run, step, request) {
  const signal = step.stopOrTimeout
  step.sent = Object.freeze({ ...request, messages: Object.freeze([...request.messages]), signal })
  const read = async () => {
    const chunks = []
    for await (const chunk of run.mount.ctx.get('llm').stream(step.sent)) {
      signal.throwIfAborted()
      chunks.push(chunk)
    }
    return chunks
  }
  try {
    return await unlessAborted(read, signal)
  } finally {
    step.sent = undefined
  }
}

/** @type {(run: Run, chunks: Host[], fromRecording: boolean) => Hook | null} */
const judge = (run, chunks, fromRecording) => run.report('replied', () => ({ chunks: chunks.map(chunkFacts), fromRecording }))

/**
 * @param {Host[]} chunks
 * @param {Hook | null} verdict
 */
function forHost(chunks, verdict) {
  const finish = chunks.findLast(chunk => chunk.type === 'finish')
  if (verdict?.do === 'reportFailure') return [finish]
  if (verdict?.do !== 'deliver') return undefined

  const { selection } = verdict
  const kept = selection.chunks.map(position => chunks[position])
  const replay = finish?.replayState
  if (!replay || selection.blocks.length === 0) return [...kept, STOP]
  const perBlock = replay.blocks && { blocks: selection.blocks.map(position => replay.blocks[position]) }
  return [...kept, { ...STOP, replayState: { ...replay, ...perBlock } }]
}

/**
 * @template T
 * @param {() => Promise<T>} work
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
async function unlessAborted(work, signal) {
  signal.throwIfAborted()
  const aborted = Promise.withResolvers()
  const listener = addAbortListener(signal, () => aborted.reject(signal.reason))
  try {
    return await Promise.race([work(), aborted.promise])
  } finally {
    listener[Symbol.dispose]()
  }
}
