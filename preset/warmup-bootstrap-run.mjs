// One run of the state machine: carries its state between calls, and keeps the host's objects that its plans refer to.
import { randomUUID } from 'node:crypto'
import { addAbortListener } from 'node:events'
import { warn } from './pristine-loader.mjs'
import { carryOut } from './warmup-bootstrap-effects.mjs'
import { beforeTurnEnd } from './warmup-bootstrap-host.mjs'

/** @import { Core, Host } from './pristine-loader.mjs' */
/** @import { Answer, Event, Hook, Output, Plan, Request, Settings, State } from './warmup-bootstrap.types.js' */
/**
 * @typedef {object} Mount What the sessions of one preset share.
 * @property {Host} ctx
 * @property {Core<Request, Answer>} core
 * @property {Settings} settings
 * @property {Map<string, Run>} runs By session id.
 * @property {Map<string, Promise<Host[] | undefined>>} recordings Replies that are finished or on their way.
 * @property {() => void} [stopListeningForRequests]
 */
/**
 * @template {Event['is']} Name
 * @typedef {() => Omit<Extract<Event, { is: Name }>, 'is'>} Facts Reads an event's facts from the host, which may throw.
 */
/**
 * @typedef {object} WarmupStep
 * @property {string} messageId
 * @property {AbortSignal} stop The turn's own signal.
 * @property {AbortSignal} stopOrTimeout
 * @property {() => void} stopTiming
 * @property {Host} [sent] Our request, while it is on its way.
 */

/** @type {WeakSet<Host>} Agents that have a run or need none. Copies of this plugin share it, so only one acts. */
const handled = /** @type {any} */ (globalThis)[Symbol.for('pristine-warmup.handled')] ??= new WeakSet()

export class Run {
  /** @type {Host} The proposed step's prompt and tools. */ assembly
  /** @type {Host[]} The messages that the proposed step claimed. */ claimed = []
  /** @type {Host} The other plugins' answer to the first step. */ held
  /** @type {WarmupStep | undefined} */ warmupStep

  #id = randomUUID()
  /** @type {State} Only the core reads this. */ #state = 'resting'
  /** @type {Output['onTrap']} */ #onTrap = null
  #hasTrapped = false
  /** @type {Map<string, () => void>} What to undo on release, by what it listens to. */
  #cleanups = new Map()

  /**
   * @param {Mount} mount
   * @param {Host} agent
   */
  static start(mount, agent) {
    if (handled.has(agent)) return undefined
    handled.add(agent)
    const run = new Run(mount, agent)
    mount.runs.set(agent.id, run)
    return run
  }

  /**
   * @param {Mount} mount
   * @param {Host} agent
   */
  constructor(mount, agent) {
    this.mount = mount
    this.agent = agent
  }

  get isReleased() {
    return this.mount.runs.get(this.agent.id) !== this
  }

  /**
   * Reports an event, carries out the effects, and returns the answer for the host's hook. It never throws.
   * @template {Event['is']} Name
   * @param {Name} name
   * @param {Facts<Name>} [facts]
   * @returns {Hook | null}
   */
  report(name, facts) {
    if (this.isReleased) return null
    const plan = this.#plan(name, facts)
    carryOut(this, plan.effects)
    return plan.hook
  }

  /**
   * @param {Event['is']} name
   * @param {() => object} [facts]
   * @returns {Plan}
   */
  #plan(name, facts) {
    const { core, settings } = this.mount
    if (!this.#hasTrapped) {
      try {
        const { version: format, origin } = this.agent.session.header
        const session = { format, isChild: origin === 'subagent', runId: this.#id }
        const event = /** @type {Event} */ ({ is: name, ...facts?.() })
        const output = core('handle', { settings, session, state: this.#state, event })
        this.#state = output.state
        this.#onTrap = output.onTrap
        return output.plan
      } catch (error) {
        this.#hasTrapped = true
        this.warn(error)
      }
    }
    if (!this.#onTrap) return { effects: [{ do: 'release', forGood: true }], hook: null }
    const prepared = this.#onTrap[name]
    if (!prepared) return { effects: [], hook: null }
    this.#onTrap = prepared.afterwards
    return prepared.plan
  }

  /** @param {unknown} error */
  warn(error) {
    warn(this.mount.ctx, `a warmup went wrong, and its session carries on: ${error}. Look for a newer Pristine.`)
  }

  /**
   * @param {string} messageId
   * @param {AbortSignal} stop
   * @param {number} timeoutMs
   */
  beginWarmupStep(messageId, stop, timeoutMs) {
    // The Stop's own reason is not passed on: `fetch` would add to it, and hosts before 0.2 could then not log it.
    const cancel = new AbortController()
    const stopListener = addAbortListener(stop, () => cancel.abort())
    const timer = setTimeout(() => cancel.abort(), timeoutMs)
    const stopTiming = () => {
      stopListener[Symbol.dispose]()
      clearTimeout(timer)
    }
    this.warmupStep = { messageId, stop, stopOrTimeout: cancel.signal, stopTiming }
  }

  endWarmupStep() {
    this.warmupStep?.stopTiming()
    this.warmupStep = undefined
    this.stopListening('agent/request')
    this.stopListening('agent/request-error')
  }

  /**
   * Adds the outermost listener of one of this agent's events, in place of any earlier one of ours.
   * @param {string} event
   * @param {(payload: Host, next: Host) => unknown} listener
   */
  listen(event, listener) {
    this.stopListening(event)
    this.#cleanups.set(event, this.agent.ctx.on(event, listener, { prepend: true }))
  }

  /** @param {string} event */
  stopListening(event) {
    this.#cleanups.get(event)?.()
    this.#cleanups.delete(event)
  }

  /** @param {(reason: string) => void} listener */
  listenForTurnEnd(listener) {
    this.#cleanups.set('turn/end', beforeTurnEnd(this.agent.session, listener))
    // For a host on which the end of a turn cannot be seen in advance.
    this.listen('agent/status', ({ status }) => {
      if (status === 'idle') listener('aborted')
    })
  }

  /** @param {boolean} forGood */
  release(forGood) {
    this.mount.runs.delete(this.agent.id)
    this.endWarmupStep()
    for (const cleanup of this.#cleanups.values()) cleanup()
    if (!forGood) handled.delete(this.agent)
  }
}
