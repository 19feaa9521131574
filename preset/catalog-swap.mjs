// Reads the host's presets, and mounts the rows that the wasm derives from them.
import { loadCore, mountRows, notify, readPresets, warn } from './pristine-loader.mjs'
import { backendModule, hostPackages, providerPackages } from './pristine-shell.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-loader.mjs').Row} Row */
/** @typedef {import('./pristine-loader.mjs').Listener} Listener */
/** @typedef {import('./catalog-swap.types.js').Request} Request */
/** @typedef {import('./catalog-swap.types.js').Answer} Answer */
/** @typedef {import('./catalog-swap.types.js').Catalog} Catalog */
/** @typedef {import('./catalog-swap.types.js').Part} Part */

export const name = 'catalog-swap'
export const inject = ['agentPresets']

/** @type {import('./pristine-loader.mjs').Core<Request, Answer>} */
const core = loadCore(import.meta.url)

/** Where later hosts put their own context on the working directory. */
const DIRECTORY_CONTEXT_ORDER = 100

/**
 * Throws only if not even Standard's rows can be mounted.
 * @param {Host} ctx
 * @param {unknown} config
 */
export async function apply(ctx, config = null) {
  const catalog = await derive(ctx, config).catch(error => standardAsItIs(ctx, error))
  warn(ctx, ...catalog.warnings)
  notify(ctx, ...catalog.notices)

  const scope = catalog.baseUrl ? ctx.extend({ baseUrl: catalog.baseUrl }) : ctx
  // One group mounts faster. Only if that fails is each row tried by itself.
  const failure = await mountRows(scope, ...catalog.parts.map(part => part.row))
  if (failure) await Promise.all(catalog.parts.map(part => mountAlone(scope, part)))

  hideSections(ctx, catalog.hiddenSections)
  if (catalog.directoryContext) addDirectoryContext(ctx, catalog.directoryContext)
}

/**
 * @param {Host} ctx
 * @param {unknown} config
 * @returns {Promise<Catalog>}
 */
async function derive(ctx, config) {
  const { settings, warnings } = core('configure', config)
  warn(ctx, ...warnings)
  const presets = await readPresets(ctx, settings.base, 'standard', 'minimal')
  /** @type {Host[]} */
  const ownEntries = Object.values(ctx.fiber.entry?.parent?.tree?.store ?? {})
  const derived = core('derive', {
    settings,
    presets,
    ownRows: ownEntries.map(entry => entry.options),
    hostPackages: hostPackages(ctx),
    providerPackages: providerPackages(ctx),
    hostHasApplyPatch: ctx.get('systemPrompt')?.getSectionOrder?.('TOOL_APPLY_PATCH') !== undefined,
    backend: { module: backendModule, shim: import.meta.url },
  })
  if ('Err' in derived) throw new Error(derived.Err)
  return derived.Ok
}

/**
 * The catalog that needs no core.
 * @param {Host} ctx
 * @param {unknown} error
 * @returns {Promise<Catalog>}
 */
async function standardAsItIs(ctx, error) {
  const { standard } = await readPresets(ctx, 'standard')
  if ('Err' in standard) throw new Error(`this host's Standard cannot be read: ${standard.Err}`)
  return {
    parts: standard.Ok.rows.map(row => ({ row, instead: null })),
    baseUrl: null,
    hiddenSections: [],
    directoryContext: null,
    warnings: [`mounting Standard as it is, because the core failed: ${error}`],
    notices: [],
  }
}

/**
 * @param {Host} ctx
 * @param {Part} part
 */
async function mountAlone(ctx, { row, instead }) {
  const failure = await mountRows(ctx, row)
  if (!failure) return
  if (instead && !await mountRows(ctx, instead)) {
    warn(ctx, `row ${row.id} did not mount, so the base's ${instead.id} stays as it is: ${failure}`)
  } else {
    warn(ctx, `row ${row.id} did not mount, so it is left out: ${failure}`)
  }
}

/**
 * @param {Host} ctx
 * @param {Catalog['hiddenSections']} hiddenSections
 */
function hideSections(ctx, hiddenSections) {
  const hiddenIn = new Map(hiddenSections.map(section => [section.name, section.scopes]))
  /** @type {Listener} */
  const hide = async (registered, { scope }, next) => {
    if (!Array.isArray(registered.sections)) {
      warn(ctx, 'this dsh does not list its prompt sections, so its own guidance stays in the system prompt')
      return next()
    }
    const registeredText = new Map(registered.sections.map((/** @type {Host} */ { name, text }) => [name, text]))
    const assembly = await next()
    const layers = ctx.get('systemPrompt').layers?.chainLayers?.(scope)
    /** @param {Host} section */
    const isHidden = ({ name, text }) => {
      const scopes = hiddenIn.get(name)
      // Text that a plugin has added or rewritten is that plugin's.
      if (!scopes || text !== registeredText.get(name)) return false
      // On a host that does not show where sections were registered, the name has to do.
      if (!Array.isArray(layers) || !layers[0]?.sections?.get) return true
      return scopes.includes(scopeOf(name, layers))
    }
    return { ...assembly, sections: assembly.sections.filter((/** @type {Host} */ section) => !isHidden(section)) }
  }
  ctx.on('system-prompt/assemble', hide, { prepend: true })
}

/**
 * Where the section in force under this name was registered.
 * @param {string} name
 * @param {Host[]} layers The preset's layer of the prompt, and then the agent's.
 * @returns {import('./catalog-swap.types.js').Scope}
 */
function scopeOf(name, [preset, ...agent]) {
  if (agent.some(layer => layer.sections.get(name))) return 'agent'
  const registered = preset.sections.get(name)
  if (!registered) return 'host'
  // Later hosts keep a list for each name, whose second entry overrides the first as an agent's section would.
  return registered.length > 1 ? 'agent' : 'preset'
}

/**
 * @param {Host} ctx
 * @param {string} text
 */
function addDirectoryContext(ctx, text) {
  /** @param {Host} context */
  const isNeeded = ({ agent }) => agent?.session.header.cwd && !ctx.get('workingDirectory')
  ctx.get('systemPrompt')?.context?.({
    name: 'pristine:working-directory',
    order: DIRECTORY_CONTEXT_ORDER,
    text: (/** @type {Host} */ context) => isNeeded(context) ? text : '',
  })
}
