// Carries out the effects of a plan. Each is described in src/plan.rs.
import { warn } from './pristine-loader.mjs'
import { events, replacing } from './warmup-bootstrap-host.mjs'

/** @import { Host } from './pristine-loader.mjs' */
/** @import { Effect, Version } from './warmup-bootstrap.types.js' */
/** @import { Run } from './warmup-bootstrap-run.mjs' */

/**
 * An effect that the host refuses is a warning, and the others still happen.
 * @param {Run} run
 * @param {Effect[]} effects
 */
export function carryOut(run, effects) {
  for (const effect of effects) {
    try {
      carryOutOne(run, effect)
    } catch (error) {
      run.warn(error)
    }
  }
}

/**
 * @param {Run} run
 * @param {Effect} effect
 * @returns {void}
 */
function carryOutOne(run, effect) {
  const { inbox, session } = run.agent
  switch (effect.do) {
    case 'requeue':
      inbox.splice('next-step', 0, 0, findMessages(run, effect.messages))
      return
    case 'requeueClaimed': {
      const later = run.claimed.filter(message => !effect.except.includes(message.id))
      if (later.length > 0) inbox.splice('next-step', 0, 0, later)
      return
    }
    case 'dequeue':
      for (const id of effect.ids) inbox.remove(id)
      return
    case 'commit':
      if (!findLogged(session, effect.after)) return
      for (const message of findMessages(run, effect.messages)) {
        if (!findLogged(session, message.id)) session.append('user/message', message, { surfaceOp: 'append' })
      }
      return
    case 'append':
      session.append(effect.kind, effect.data)
      return
    case 'appendMessage':
      session.append(effect.kind, effect.data, { surfaceOp: 'append' })
      return
    case 'replace': {
      const logged = findLogged(session, effect.id)
      if (logged) session.append(effect.kind, effect.data, replacing(session, logged.seq))
      return
    }
    case 'note':
      run.mount.ctx.logger.info('%s: %s', session.id, effect.text)
      inbox.append('next-step', effect.message)
      inbox.remove(effect.message.id)
      return
    case 'warn':
      return warn(run.mount.ctx, effect.text)
    case 'release':
      return run.release(effect.forGood)
    default:
      throw new Error(`unknown effect ${JSON.stringify(/** @satisfies {never} */ (effect))}`)
  }
}

/**
 * The held version of each message, or else the latest that passed through the inbox.
 * @param {Run} run
 * @param {Version[]} wanted
 */
export function findMessages(run, wanted) {
  const splices = events(run.agent.session).filter(event => event.type === 'agent/inbox/spliced')
  const versions = [...splices.flatMap(event => event.data.inserted), ...run.held?.messages ?? []]
  return wanted.map(({ from, id }) => ({ ...versions.findLast(message => message.id === from), id }))
}

/**
 * The event that put a message in the history.
 * @param {Host} session
 * @param {string} id
 */
function findLogged(session, id) {
  return events(session).findLast(({ surfaceOp, data }) => surfaceOp && (data.message ?? data).id === id)
}
