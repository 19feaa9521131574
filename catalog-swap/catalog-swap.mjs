// Reads the host's presets, and mounts the rows that the wasm derives from them.
import { existsSync } from 'node:fs'
import { loadCore, mountRows, readPresets, warn } from './pristine-loader.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Row} Row */
/** @typedef {import('./pristine-loader.mjs').Listener} Listener */
/** @typedef {{ row: Row, instead?: Row }} Part */
/** @typedef {{ parts: Part[], hiddenSections: string[], warnings: string[], baseUrl?: string }} Catalog */

export const name = 'catalog-swap'
export const inject = ['agentPresets']

const core = loadCore(import.meta.url)

/**
 * @param {Host} ctx
 * @param {unknown} config
 */
export async function apply(ctx, config = null) {
  const { parts, hiddenSections, warnings, baseUrl } = await derive(ctx, config)
  warn(ctx, ...warnings)

  const scope = baseUrl ? ctx.extend({ baseUrl }) : ctx
  // One group mounts faster. Only if that fails is each row tried by itself.
  const failed = await mountRows(scope, ...parts.map(part => part.row))
  if (failed) await Promise.all(parts.map(async ({ row, instead }) => {
    const failure = await mountRows(scope, row)
    if (!failure) return
    const restored = instead && !await mountRows(scope, instead)
    const outcome = restored ? `the base's ${instead.id} stays as it is` : 'it is left out'
    warn(ctx, `row ${row.id} did not mount, so ${outcome}: ${failure}`)
  }))

  const hidden = new Set(hiddenSections)
  ctx.on('system-prompt/assemble', /** @type {Listener} */ async (_assembly, _context, next) => {
    const assembly = await next()
    const sections = assembly.sections.filter((/** @type {Host} */ section) => !hidden.has(section.name))
    return { ...assembly, sections }
  })
}

/**
 * @param {Host} ctx
 * @param {unknown} config
 * @returns {Promise<Catalog>}
 */
async function derive(ctx, config) {
  try {
    const { settings, warnings } = core('configure', config)
    warn(ctx, ...warnings)
    const presets = await readPresets(ctx, settings.base, 'standard', 'minimal')
    const taken = Object.keys(ctx.fiber.entry.parent.tree.store)
    return core('derive', { settings, presets, taken, hasBinBash: existsSync('/bin/bash') })
  } catch (error) {
    const { standard } = await readPresets(ctx, 'standard')
    const parts = 'Ok' in standard ? standard.Ok.rows.map(row => ({ row })) : []
    return { parts, hiddenSections: [], warnings: [`mounting Standard as it is, because the core failed: ${error}`] }
  }
}
