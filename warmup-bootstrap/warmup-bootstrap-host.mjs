// Where hosts differ, and the few places where the warmup goes beyond their documented events. Each of those may be
// missing on a later host: the check at the wire then keeps the request pure, and the prompt still runs.
import { randomUUID } from 'node:crypto'

/** @import { Host } from './pristine-loader.mjs' */
/** @import { PureRequest, Route } from './warmup-bootstrap.types.js' */
/** @import { Run } from './warmup-bootstrap-run.mjs' */

/** @type {WeakSet<Host>} The assemblies of warmup steps. */
const shaped = new WeakSet()

/** @type {(session: Host) => Host[]} */
export const events = session => session.snapshotEvents?.() ?? session.events

/** @type {(session: Host) => number | undefined} */
export const inheritedEventCount = session => session.inheritedEventCount ?? session.header.seedLength

/** @type {(config: Host) => Route} */
export const route = ({ provider, model, reasoningEffort, maxTokens }) => ({ provider, model, reasoningEffort, maxTokens })

/**
 * The options with which `session.append` puts a message in place of the one at `seq`.
 * @param {Host} session
 * @param {number} seq
 */
export function replacing(session, seq) {
  const range = session.header.version < 3 ? { start: seq, end: seq } : { startSeq: seq, endSeq: seq }
  return { surfaceOp: { op: 'replace', ...range }, sourceEventSeqs: [seq] }
}

/**
 * The route that the proposed step would take.
 * @param {Run} run
 * @param {Host} step
 * @param {boolean} exact
 */
export async function chosenRoute({ agent, assembly }, { turn, step, signal }, exact) {
  const selected = agent.model?.current?.()
  if (selected) return route(selected)

  // Before `agent.model`, a plugin may choose the model as late as `agent/request`.
  const named = route(agent.options ?? {})
  if (!exact && named.provider && named.model) return named
  try {
    return route(await agent.dispatch.waterfall('agent/request', { turn, step, signal }, async () => named))
  } catch {
    return route({ ...named, ...assembly?.variables })
  }
}

/**
 * Changes what a step has claimed. The other listeners, and the host's own answer, read this same list.
 * @param {Run} run
 * @param {Host} step
 * @param {Host[]} messages
 */
export function replaceClaimed(run, step, messages) {
  try {
    step.messages.splice(0, Infinity, ...messages)
  } catch (error) {
    run.warn(error)
  }
}

/**
 * Gives each run its step's finished prompt. No listener sees that: the host adds tools, a `complete` section and
 * required context after the last of them.
 * @param {Host} ctx
 * @param {(agent: Host) => Run | undefined} findRun
 * @param {(run: Run) => void} onAssembled
 */
export function watchAssemblies(ctx, findRun, onAssembled) {
  ctx.inject(['systemPrompt'], (/** @type {Host} */ scope) => {
    scope.effect(() => wrap(scope.systemPrompt, 'assemble', (assemble, context) => {
      // Only the agent loop passes a signal. Other callers want a preview.
      const run = context?.signal && findRun(context.agent)
      if (!run) return assemble()
      return assemble().then((/** @type {Host} */ finished) => {
        run.assembly = { ...finished }
        if (!run.isReleased) onAssembled(run)
        return run.assembly
      })
    }))
    scope.effect(() => wrap(scope.systemPrompt, 'refreshContext', (refresh, assembly) => {
      return shaped.has(assembly) ? assembly : refresh()
    }))
  })
}

/**
 * Turns the proposed step's prompt into the warmup's, so that the log shows the request that is sent.
 * @param {Host} assembly
 * @param {string} system
 */
export function shapeWarmup(assembly, system) {
  assembly.sections = [{ name: 'deployment:persona-prefix', order: 0, text: system }]
  assembly.contexts = []
  assembly.tools = []
  shaped.add(assembly)
  if (!assembly.systemUpdates) return

  // Newer hosts log what this method returns, and later only the sections that change. A message that names no sections
  // counts as a whole prompt, which request 2 then replaces as a whole.
  const content = [{ type: 'text', text: system }]
  const message = { id: randomUUID(), role: 'system', content, source: { kind: 'system-prompt' } }
  assembly.systemUpdates = (/** @type {boolean} */ isRetry) => isRetry ? [] : [{ message, intent: { surfaceOp: 'append' } }]
}

/**
 * Calls `listener` just before a turn's end is logged. No event comes at that point after a Stop or a rejection.
 * @param {Host} session
 * @param {(reason: string) => void} listener
 * @returns {() => void} What removes the listener.
 */
export function beforeTurnEnd(session, listener) {
  return wrap(session, 'append', (append, type, data) => {
    if (type === 'turn/end') listener(String(data.reason?.kind))
    return append()
  })
}

/**
 * The request to send in place of an impure one. It takes nothing from that one but its routing.
 * @param {Host} session
 * @param {Host} request
 * @param {PureRequest} pure
 */
export function pureRequest(session, request, { system, message }) {
  const routing = { ...route(request), ...session.requestHeader?.()?.config, sessionId: request.sessionId }
  const systemMessage = request.messages.find((/** @type {Host} */ { role }) => role === 'system')
  if (!systemMessage) return { ...routing, system, messages: [message] }
  return { ...routing, messages: [{ ...systemMessage, content: [{ type: 'text', text: system }] }, message] }
}

/**
 * Puts a function around a method of one object. It does nothing if the method is missing or cannot be replaced.
 * @param {Host} object
 * @param {string} name
 * @param {(proceed: () => Host, ...args: Host[]) => Host} around
 * @returns {() => void} What takes it away again.
 */
function wrap(object, name, around) {
  if (typeof object[name] !== 'function') return () => {}
  const own = Object.getOwnPropertyDescriptor(object, name)
  let isActive = true
  /** @type {(this: Host, ...args: Host[]) => Host} */
  function wrapper(...args) {
    const proceed = () => (own?.value ?? Object.getPrototypeOf(object)[name]).apply(this, args)
    return isActive ? around(proceed, ...args) : proceed()
  }
  Reflect.defineProperty(object, name, { value: wrapper, configurable: true, writable: true })
  return () => {
    isActive = false
    // Someone who has wrapped it since still calls ours.
    if (Object.getOwnPropertyDescriptor(object, name)?.value !== wrapper) return
    if (own) Reflect.defineProperty(object, name, own)
    else Reflect.deleteProperty(object, name)
  }
}
