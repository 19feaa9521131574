// Wires the warmup into the host's events. The rules are in the wasm; warmup-bootstrap-run.mjs talks to it.
import { loadCore, warn } from './pristine-loader.mjs'
import { findMessages } from './warmup-bootstrap-effects.mjs'
import { approvedAnswer, entries, entriesIfFew, isBlank } from './warmup-bootstrap-facts.mjs'
import { chosenRoute, replaceClaimed, shapeWarmup, watchAssemblies } from './warmup-bootstrap-host.mjs'
import { onRequest, onRequestError } from './warmup-bootstrap-request.mjs'
import { Run } from './warmup-bootstrap-run.mjs'

/** @import { Core, Host } from './pristine-loader.mjs' */
/** @import { Answer, Request } from './warmup-bootstrap.types.js' */
/** @import { Mount } from './warmup-bootstrap-run.mjs' */

export const name = 'warmup-bootstrap'

/** @type {Core<Request, Answer>} */
const core = loadCore(import.meta.url)

/**
 * @param {Host} ctx
 * @param {unknown} config
 */
export function apply(ctx, config = null) {
  let resolved
  try {
    resolved = core('configure', config)
  } catch (error) {
    return warn(ctx, `sessions start without a warmup, because the core failed: ${error}. Install Pristine again.`)
  }
  warn(ctx, ...resolved.warnings)
  /** @type {Mount} */
  const mount = { ctx, core, settings: resolved.settings, runs: new Map(), recordings: new Map() }

  ctx.on('agent/created', (/** @type {Host} */ { agent }) => {
    if (isBlank(agent.session)) return
    Run.start(mount, agent)?.report('opened', () => ({ log: entriesIfFew(agent.session) }))
  })
  ctx.on('agent/inbox/claimed', (/** @type {Host} */ { agent }) => {
    const run = mount.runs.get(agent.id) ?? followTurn(mount, agent)
    if (run) listenForStep(run)
  })
  watchAssemblies(ctx, agent => mount.runs.get(agent?.id), listenForStep)
}

/**
 * @param {Mount} mount
 * @param {Host} agent
 * @returns {Run | undefined} The run, if the core wants this turn followed.
 */
function followTurn(mount, agent) {
  const run = Run.start(mount, agent)
  run?.report('claimed', () => ({ log: entriesIfFew(agent.session) }))
  if (!run || run.isReleased) return
  run.listenForTurnEnd(reason => run.report('turnEnding', () => ({ reason, log: entries(agent.session) })))
  return run
}

/**
 * Becomes the outermost listener of the coming step. The latest one to be added is, so this is called at the claim
 * and again once the prompt is assembled.
 * @param {Run} run
 */
function listenForStep(run) {
  run.listen('agent/pre-step', (step, next) => {
    run.stopListening('agent/pre-step')
    return onStep(run, step, next)
  })
}

/**
 * @param {Run} run
 * @param {Host} step
 * @param {() => Promise<Host>} next
 */
async function onStep(run, step, next) {
  run.claimed = [...step.messages]
  const followsWarmup = run.warmupStep !== undefined
  run.endWarmupStep()
  const hook = followsWarmup ? run.report('stepAfterWarmup', () => ({ log: entries(run.agent.session) })) : run.report('step')
  if (hook?.do === 'enterHeld') return { ...run.held, startsRequestSeries: true }
  if (hook?.do === 'endTurn') return { kind: 'enter', messages: [] }
  if (hook?.do === 'askPluginsAgain') replaceClaimed(run, step, findMessages(run, hook.messages))

  const answer = await next()
  if (answer.kind !== 'enter' || answer.messages.length === 0 || step.signal.aborted) return answer
  if (hook?.do === 'declareTools' || hook?.do === 'askPluginsAgain') return { ...answer, startsRequestSeries: true }
  if (hook?.do !== 'askPlugins') return answer

  const route = await chosenRoute(run, step, hook.exactRoute)
  const warmUp = run.report('approved', () => ({ ...approvedAnswer(run.claimed, answer.messages), route }))
  if (warmUp?.do !== 'warmUp') return answer
  run.held = answer
  try {
    run.agent.inbox.splice('next-step', 0, 0, [warmUp.marker, ...findMessages(run, warmUp.copies)])
  } catch (error) {
    run.warn(error)
    run.report('queueRefused', () => ({ cause: String(error) }))
    return answer
  }
  if (run.assembly) shapeWarmup(run.assembly, warmUp.system)
  run.beginWarmupStep(warmUp.message.id, step.signal, warmUp.timeoutMs)
  run.listen('agent/request-error', (failed, next) => onRequestError(run, failed, next))
  run.listen('agent/request', (_request, next) => prepareRequest(run.mount, next))
  return { kind: 'enter', messages: [warmUp.message] }
}

/**
 * The host keeps the call stack from which a listener was added. If this function were a closure over a run, that stack
 * would keep the run in memory after its session has closed.
 * @param {Mount} mount
 * @param {() => Promise<Host>} next
 */
async function prepareRequest(mount, next) {
  const prepared = await next()
  listenForRequests(mount)
  return prepared
}

/**
 * Every session's requests pass `llm/stream`, so a mount has one listener. It is made the outermost again here, once the
 * other plugins have prepared a warmup request.
 * @param {Mount} mount
 */
function listenForRequests(mount) {
  mount.stopListeningForRequests?.()
  mount.stopListeningForRequests = mount.ctx.on(
    'llm/stream',
    (/** @type {Host} */ request, /** @type {Host} */ next) => onRequest(mount, request, next),
    { prepend: true },
  )
}
