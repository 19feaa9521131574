// What every Pristine shim loads with: its wasm core, its warnings, and the host's plugin rows.
// docs/host-internals.md lists the host's internals that this file uses, and what happens without each.
import { readFileSync } from 'node:fs'
import { fileURLToPath, pathToFileURL } from 'node:url'

/** @typedef {any} Host An object of the host. Its shape varies by release, and a preset imports no host package. */
/** @typedef {(...hostArguments: Host[]) => Promise<Host>} Listener */
/** @typedef {Record<string, any>} Row A plugin row, with `!!js` values as `{ __jsExpr }`. */
/** @typedef {{ rows: Row[], folder?: string }} Preset */
/** @typedef {{ memory: WebAssembly.Memory, buffer(length: number): number, call(): number }} Exports */
/** @typedef {{ level: 'warning' | 'notice', plugin: string, text: string }} Finding */
/**
 * @template Union
 * @typedef {Union extends unknown ? keyof Union & string : never} Names The variant names of a Rust enum.
 */
/**
 * @template Union
 * @template {string} Name
 * @typedef {Extract<Union, Record<Name, unknown>>[Name]} Variant What one variant of a Rust enum holds.
 */
/**
 * @template Request, Answer
 * @typedef {<Name extends Names<Request>>(name: Name, input: Variant<Request, Name>) => Variant<Answer, Name>} Core
 */

/** @type {Finding[]} What every copy of this module has reported. `pristine doctor` reads it. */
const findings = /** @type {any} */ (globalThis)[Symbol.for('pristine.findings')] ??= []

/** @type {Core<import('./pristine-loader.types.js').Request, import('./pristine-loader.types.js').Answer>} */
export const loaderCore = loadCore(import.meta.url)

/**
 * Returns a function that calls the core beside a shim. It throws if the core is unreadable or traps.
 * @param {string} shim The shim's URL.
 * @returns {(name: string, input: any) => any} Give it the type `Core<Request, Answer>` of that core.
 */
export function loadCore(shim) {
  /** @type {WebAssembly.Module | undefined} */ let module
  /** @type {Exports | undefined} */ let healthy
  return (name, input) => {
    const json = Buffer.from(wellFormed(JSON.stringify({ [name]: input })))
    module ??= compile(fileURLToPath(shim).replace(/\.mjs$/, '.wasm'))
    const core = healthy ?? /** @type {Exports} */ (new WebAssembly.Instance(module).exports)
    /** @param {number} length */
    const view = length => {
      const address = core.buffer(length) // Can grow the memory, so it comes first.
      return Buffer.from(core.memory.buffer, address, length)
    }
    healthy = undefined // A trap poisons the instance.
    json.copy(view(json.length))
    const result = JSON.parse(view(core.call()).toString())
    healthy = core
    if ('Err' in result) throw new Error(result.Err)
    return result.Ok[name]
  }
}

/** @param {string} path */
function compile(path) {
  try {
    return new WebAssembly.Module(readFileSync(path))
  } catch (error) {
    const fix = 'Install the latest Pristine again in the way you first did (with the command, that is `install --upgrade`), and restart dsh'
    throw new Error(`${path} cannot be loaded (${error}). ${fix}`)
  }
}

/**
 * Replaces each lone surrogate, which a Rust string cannot hold. `JSON.stringify` escapes no other surrogate.
 * @param {string} json
 */
function wellFormed(json) {
  if (!json.includes('\\ud')) return json
  // An escaped backslash is matched too, so that the `ud800` after one is left alone.
  return json.replace(/\\\\|\\ud[89a-f]../g, escape => escape.length === 2 ? escape : '\ufffd')
}

/**
 * Tells the user that something is wrong.
 * @param {Host} ctx
 * @param {string[]} texts
 */
export function warn(ctx, ...texts) {
  for (const text of texts) report(ctx, 'warning', text)
}

/**
 * Tells the user something that is worth knowing and is no fault.
 * @param {Host} ctx
 * @param {string[]} texts
 */
export function notify(ctx, ...texts) {
  for (const text of texts) report(ctx, 'notice', text)
}

/**
 * Reports each text once: on stderr as well as in the host's log, which no host shows by default.
 * @param {Host} ctx
 * @param {Finding['level']} level
 * @param {string} text
 */
function report(ctx, level, text) {
  const plugin = ctx.fiber.name
  if (findings.some(finding => finding.plugin === plugin && finding.text === text)) return
  findings.push({ level, plugin, text })
  console.error(level === 'warning' ? `pristine: ${plugin}: ${text}` : `pristine (notice): ${text}`)
  ctx.logger?.warn('%s', text)
}

/**
 * Reads other presets of the running host.
 * @param {Host} ctx
 * @param {string[]} ids
 * @returns {Promise<Record<string, { Ok: Preset } | { Err: string }>>}
 */
export async function readPresets(ctx, ...ids) {
  const presets = ctx.get('agentPresets')
  // Hosts that keep presets in folders parse all of them to find one, so they are asked once.
  const listed = presets.register ? undefined : presets.list()
  /** @param {string} id */
  const read = async id => {
    try {
      return [id, { Ok: listed ? await readFolder(ctx, id, await listed) : await readRegistered(ctx, id) }]
    } catch (error) {
      return [id, { Err: String(error) }]
    }
  }
  return Object.fromEntries(await Promise.all([...new Set(ids)].map(read)))
}

/**
 * @param {Host} ctx
 * @param {string} id
 * @param {Host[]} listed
 * @returns {Promise<Preset>}
 */
async function readFolder(ctx, id, listed) {
  const { path } = listed.find(preset => preset.id === id) ?? await ctx.get('agentPresets').resolve(id)
  return { rows: parseRows(readFileSync(path, 'utf8')), folder: new URL('.', pathToFileURL(path)).href }
}

/**
 * @param {Host} ctx
 * @param {string} id
 * @returns {Promise<Preset>}
 */
async function readRegistered(ctx, id) {
  const presets = ctx.get('agentPresets')
  const document = await despiteBoot(ctx, async () => presets.readDocument?.(id))
  if (typeof document?.content === 'string') return { rows: parseRows(document.content) }
  const entry = declarationOf(ctx, id)
  if (!entry || entry.disabled) throw new Error(`Unknown agent preset: ${id}`)
  return { rows: structuredClone(entry.options.config.plugins) }
}

/** @param {string} text */
function parseRows(text) {
  const parsed = loaderCore('parse', text)
  if ('Err' in parsed) throw new Error(parsed.Err)
  return /** @type {Row[]} */ (parsed.Ok)
}

/**
 * The entry of the profile's row that declares a preset, even if it is disabled.
 * @param {Host} ctx
 * @param {string} id
 * @returns {Host}
 */
export function declarationOf(ctx, id) {
  return profileEntries(ctx).find(({ options }) => options.config?.id === id && Array.isArray(options.config.plugins))
}

/**
 * The loader's entry for each row of the profile.
 * @param {Host} ctx
 * @returns {Host[]}
 */
export function profileEntries(ctx) {
  return [...ctx.get('loader').entries?.() ?? []]
}

/**
 * Mounts rows beneath the calling plugin, all or none. It throws if this host offers no way to mount rows.
 * @param {Host} ctx
 * @param {Row[]} rows
 * @returns {Promise<string | undefined>} Why they failed, if they did.
 */
export async function mountRows(ctx, ...rows) {
  const Group = ctx.get('loader').builtins?.group
  if (!Group) throw new Error('this dsh offers no way to mount rows')
  const copies = structuredClone(rows) // The loader writes to the rows that it is given.
  const group = ctx.plugin(Group, copies)
  try {
    await group.await()
    // Where the loader keeps its entries in another way, not even our own is found, and the host's own check must do.
    const entries = ctx.fiber.entry?.parent?.tree?.store
    if (entries?.[ctx.fiber.entry.options.id]?.fiber) await despiteBoot(ctx, () => checkStarted(ctx, copies))
  } catch (error) {
    await group.dispose()
    return String(error).replace(/\s+/g, ' ')
  }
}

/**
 * Throws unless each enabled row has started. A group only logs the failures of its rows.
 * @param {Host} ctx
 * @param {Row[]} rows
 */
async function checkStarted(ctx, rows) {
  const { tree } = ctx.fiber.entry.parent
  // A service may still be on its way during the boot. Folder presets mount after it, and a detached row can wait for it.
  const presets = ctx.get('agentPresets')
  const checksServices = isDetached(ctx) || (presets && !presets.register)
  for (const { id, name, group, config } of rows) {
    const entry = tree.store[id]
    if (entry?.disabled) continue
    if (!entry?.fiber) {
      await tree.import?.(name) // Repeats the error that the host only logged.
      throw new Error(`${name} did not start`)
    }
    await entry.fiber.await()
    const missing = Object.keys(entry.fiber.inject ?? {}).filter(service => entry.fiber.ctx.get(service) === undefined)
    if (checksServices && missing.length > 0) throw new Error(`${name} needs ${missing.join(', ')}`)
    if (group) await checkStarted(ctx, config)
  }
}

/**
 * Tries again once the host has booted, since what was missing may have been on its way.
 * @template T
 * @param {Host} ctx
 * @param {() => Promise<T>} attempt
 */
async function despiteBoot(ctx, attempt) {
  if (!isDetached(ctx)) return attempt()
  return attempt().catch(async () => {
    await ctx.get('loader').await?.()
    return attempt()
  })
}

/**
 * Whether register.mjs mounted this row. The boot waits for any other row, which therefore must not wait for the boot.
 * @param {Host} ctx
 */
function isDetached(ctx) {
  return ctx.fiber.entry?.options.detached === true
}
