// Registers this folder as a preset on hosts that no longer look in .agent-presets (0.1.7 and later).
//
// Old sessions reopen only while their preset is registered. So this file needs no other file of ours: if the rest
// fails, it registers Standard's rows under Pristine's id.

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {(() => unknown) | undefined} Unregister */

export const name = 'register'

/** @type {Promise<unknown>} Settles when an earlier run of this plugin has given up the preset's id. */
let released = Promise.resolve()

/** @type {Promise<unknown>[]} `pristine doctor` and `pristine compare` wait for these before they open a session. */
const registrations = /** @type {any} */ (globalThis)[Symbol.for('pristine.registrations')] ??= []

/**
 * Injecting inside `apply` keeps this row silent in profiles that have no presets.
 * @param {Host} ctx
 * @param {unknown} config
 */
export function apply(ctx, config = null) {
  ctx.inject(['agentPresets'], (/** @type {Host} */ scope) => {
    const findsFolders = !scope.agentPresets.register && scope.agentPresets.read
    if (findsFolders) return
    // Never awaited: the preset's rows may wait for the loader, so the loader must not wait for them.
    const stopped = new AbortController()
    const registered = released.then(() => register(scope, config, stopped.signal))
    registrations.push(registered)
    scope.effect(() => () => {
      stopped.abort()
      released = registered.then(unregister => void unregister?.())
    })
  })
}

/**
 * @param {Host} ctx
 * @param {unknown} config
 * @param {AbortSignal} stopped
 * @returns {Promise<Unregister>}
 */
async function register(ctx, config, stopped) {
  try {
    const { registerPreset } = await import('./register-preset.mjs')
    return await registerPreset(ctx, config)
  } catch (error) {
    // A host that is quitting or reloading takes its services away, which is no fault.
    if (stopped.aborted) return
    return registerStandard(ctx, String(error))
  }
}

/**
 * @param {Host} ctx
 * @param {string} cause
 * @returns {Promise<Unregister>}
 */
async function registerStandard(ctx, cause) {
  const fix = 'Install the latest Pristine again in the way you first did (with the command, that is `install --upgrade`), and restart dsh'
  try {
    const configs = [...ctx.get('loader').entries()].map(entry => entry.options.config)
    const { plugins } = configs.find(config => config?.id === 'standard' && config.plugins)
    const description = 'Pristine did not load, so this is Standard. `pristine doctor` says why.'
    const unregister = await ctx.agentPresets.register({ id: 'pristine', name: 'Pristine', description, plugins: structuredClone(plugins) })
    warn(`Pristine sessions run as Standard, with no warmup. ${fix}. The cause: ${cause}`)
    return unregister
  } catch {
    warn(`the preset is not registered. ${fix}. The cause: ${cause}`)
  }
}

/**
 * Does what the loader's `warn` does, since the loader may be what failed.
 * @param {string} text
 */
function warn(text) {
  const findings = /** @type {any} */ (globalThis)[Symbol.for('pristine.findings')] ??= []
  findings.push({ level: 'warning', plugin: name, text })
  console.error(`pristine: ${name}: ${text}`)
}
