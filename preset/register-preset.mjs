// Reads the preset's files, and registers the rows that the wasm plans from them.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { declarationOf, loaderCore, profileEntries, readPresets, warn } from './pristine-loader.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Row} Row */

const ID = 'pristine'
/** The ids of the patch rows that load register.mjs: the one of `pristine install`, and the one of the bundle. */
const HOME_ROW = 'pristine-home'
const BUNDLE_ROW = 'pristine'

/**
 * Throws if not even a part of the preset can be registered.
 * @param {Host} ctx
 * @param {unknown} config The `config` of the row that loads register.mjs.
 * @returns {Promise<(() => unknown) | undefined>} What undoes the registration.
 */
export async function registerPreset(ctx, config) {
  const own = ctx.fiber.entry?.options ?? {}
  /** @param {string} id */
  const entry = id => profileEntries(ctx).find(({ options }) => options.id === id)
  // With both rows, the home's registers its folder, and the bundle's settings still apply.
  if (own.id === BUNDLE_ROW && entry(HOME_ROW)?.disabled === false) return
  const overrides = own.id === HOME_ROW ? [entry(BUNDLE_ROW)?.options.config ?? null, config] : [config]

  // Under `install --link`, this module's own URL is in the checkout and the settings are not.
  const plan = planFolder(own.name?.startsWith('file:') ? own.name : import.meta.url, overrides)
  if (!await hasBase(ctx, plan.bases)) return
  warn(ctx, ...plan.warnings)

  let rows = plan.rows
  const importFailures = await tryImports(plan.ours)
  if (importFailures) rows = await mend(ctx, rows, importFailures)

  // Each round leaves out a row or throws.
  while (true) {
    const unregister = await ctx.agentPresets.register({ ...plan.about, id: ID, plugins: structuredClone(rows) })
    const failures = await mountFailures(ctx)
    if (!failures) return unregister
    await unregister()
    rows = await mend(ctx, rows, failures)
  }
}

/**
 * The rows of a folder's settings, or the default rows after a warning.
 * @param {Host} ctx
 * @param {string} here The URL of a file in the folder.
 */
export function presetRows(ctx, here) {
  const { rows, warnings } = planFolder(here, [])
  warn(ctx, ...warnings)
  return rows
}

/**
 * @param {string} here
 * @param {unknown[]} overrides
 */
function planFolder(here, overrides) {
  /** @param {string} file */
  const read = file => {
    const path = fileURLToPath(new URL(file, here))
    try {
      return { path, content: { Ok: [...readFileSync(path)] } }
    } catch (error) {
      return { path, content: { Err: /** @type {NodeJS.ErrnoException} */ (error).code ?? String(error) } }
    }
  }
  const folder = new URL('.', here).href
  return loaderCore('plan', { folder, settings: read('agent.cordis.yml'), about: read('preset.yml'), overrides })
}

/**
 * Whether this profile has one of these presets, or none is needed.
 * @param {Host} ctx
 * @param {string[]} bases
 */
async function hasBase(ctx, bases) {
  if (bases.length === 0 || bases.some(id => declarationOf(ctx, id))) return true
  // A plugin may register one without a row of its own.
  await ctx.get('loader').await?.()
  /** @type {Host[]} */
  const listed = await ctx.agentPresets.list()
  return listed.some(({ id }) => bases.includes(id))
}

/**
 * @param {Row[]} rows
 * @returns {Promise<string>} A line for each row whose module does not load, worded as the host would word it.
 */
async function tryImports(rows) {
  const failures = await Promise.all(rows.map(({ id, name }) => import(name).then(() => '', error => `${id} (${name}): ${error}\n`)))
  return failures.join('')
}

/**
 * @param {Host} ctx
 * @returns {Promise<string | undefined>} Why the host refuses sessions of the preset, if it does and says so.
 */
async function mountFailures(ctx) {
  try {
    return (await ctx.agentPresets.resolve(ID)).broken
  } catch {
    return undefined
  }
}

/**
 * @param {Host} ctx
 * @param {Row[]} rows
 * @param {string} report
 */
async function mend(ctx, rows, report) {
  const { standard } = await readPresets(ctx, 'standard')
  const standardRows = 'Ok' in standard ? standard.Ok.rows : declarationOf(ctx, 'standard')?.options.config.plugins ?? []
  const mended = loaderCore('mend', { rows, report, standard: standardRows })
  if (!mended) throw new Error(report)
  warn(ctx, ...mended.warnings)
  return mended.rows
}
