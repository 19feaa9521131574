// Registers this folder as a preset on hosts that no longer look in .agent-presets (0.1.7 and later).
import { readFileSync } from 'node:fs'
import { parseYaml, warn } from './pristine-loader.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Row} Row */

export const name = 'register'

/**
 * Injecting inside `apply` keeps this row silent in profiles that have no presets.
 * @param {Host} ctx
 */
export function apply(ctx) {
  ctx.inject(['agentPresets'], (/** @type {Host} */ scope) => {
    if (!scope.agentPresets.register) return
    // Never awaited: the preset's rows may wait for the loader, so the loader must not wait for them.
    const registered = register(scope).catch(error => warn(ctx, `the preset is not registered: ${error}`))
    scope.effect(() => () => void registered.then(unregister => unregister?.()))
  })
}

/**
 * @param {Host} ctx
 * @returns {Promise<(() => void) | undefined>} What undoes the registration.
 */
async function register(ctx) {
  const { options, parent } = ctx.fiber.entry
  const { 'pristine-home': installed, pristine: bundled } = parent.tree.store
  if (options.id === 'pristine' && installed && !installed.disabled) return
  // Under `install --link`, this module's own URL is in the checkout and the settings are not.
  const here = options.name.startsWith('file:') ? options.name : import.meta.url
  /** @param {string} file */
  const read = file => parseYaml(ctx, readFileSync(new URL(file, here), 'utf8'))
  const overrides = { ...bundled?.options.config, ...options.config }
  /** @type {(row: Row) => Row} */
  const anchor = row => ({
    ...row,
    name: row.name?.startsWith('.') ? new URL(row.name, here).href : row.name,
    ...row.group ? { config: row.config.map(anchor) } : { detached: true },
    ...overrides[row.id] && { config: { ...row.config, ...overrides[row.id] } },
  })
  const [about, rows] = await Promise.all([read('preset.yml').catch(() => ({})), read('agent.cordis.yml')])
  const ids = rows.map((/** @type {Row} */ row) => row.id)
  const unknown = Object.keys(overrides).filter(id => !ids.includes(id))
  warn(ctx, ...unknown.map(id => `unknown key \`${id}\` is ignored; the keys are ${ids.join(', ')}`))
  return ctx.agentPresets.register({ ...about, id: 'pristine', plugins: rows.map(anchor) })
}
