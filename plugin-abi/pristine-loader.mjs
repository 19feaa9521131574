// What every Pristine shim loads with: its wasm core, and the host's plugin rows.
import { readFileSync } from 'node:fs'

/** @typedef {any} Host An object of the host. Its shape varies by release, and a preset imports no host package. */
/** @typedef {(...hostArguments: Host[]) => Promise<Host>} Listener */
/** @typedef {Record<string, any>} Row A plugin row, with `!!js` values as `{ __jsExpr }`. */
/** @typedef {{ memory: WebAssembly.Memory, buffer(length: number): number, call(): number }} Exports */

/**
 * Returns a function that calls the core beside a shim. It throws if the core is unreadable or traps.
 * @param {string} shim The shim's URL.
 * @returns {(request: object) => any}
 */
export function loadCore(shim) {
  /** @type {WebAssembly.Module | undefined} */ let module
  /** @type {Exports | undefined} */ let healthy
  return request => {
    const json = Buffer.from(JSON.stringify(request))
    module ??= new WebAssembly.Module(readFileSync(new URL(shim.replace(/\.mjs\b(?!.*\/).*/, '.wasm'))))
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
    return result.Ok
  }
}

/**
 * Warns on stderr as well as in the host's log, which no host shows by default.
 * @param {Host} ctx
 * @param {string[]} warnings
 */
export function warn(ctx, ...warnings) {
  for (const warning of warnings) {
    ctx.logger.warn('%s', warning)
    console.error(`pristine: ${ctx.fiber.name}: ${warning}`)
  }
}

/**
 * Parses YAML with the host's own parser and `!!js` tag.
 * @param {Host} ctx
 * @param {string} text
 * @returns {Promise<any>}
 */
export async function parseYaml(ctx, text) {
  const { tree } = ctx.fiber.entry.parent
  const [yaml, include] = await Promise.all([tree.import('js-yaml'), tree.import('@deepseek-ai/cordis-plugin-include')])
  return yaml.load(text, { schema: include.entryListSchema })
}

/**
 * Reads another preset of the running host.
 * @param {Host} ctx
 * @param {string} id
 * @returns {Promise<{ Ok: Row[] } | { Err: string }>}
 */
export async function readPreset(ctx, id) {
  // Only register.mjs sets this. The loader does not wait for its rows, so they can wait for the loader.
  if (ctx.fiber.entry.options.afterBoot) await ctx.get('loader').await()
  try {
    const presets = ctx.get('agentPresets')
    const text = presets.readDocument ? (await presets.readDocument(id)).content : await presets.read(id)
    return { Ok: [...await parseYaml(ctx, text)] }
  } catch (error) {
    return { Err: String(error) }
  }
}

/**
 * Mounts rows beneath the calling plugin, all or none.
 * @param {Host} ctx
 * @param {Row[]} rows
 * @returns {Promise<string | undefined>} Why they failed, if they did.
 */
export async function mountRows(ctx, ...rows) {
  const loader = ctx.get('loader')
  const { tree } = ctx.fiber.entry.parent
  /** @param {Row} options */
  const audit = async options => {
    const { disabled, fiber } = tree.store[options.id] ?? {}
    if (disabled) return
    if (!fiber) {
      await tree.import(options.name) // Repeats the error that the host only logged.
      throw new Error(`${options.name} did not start`)
    }
    await fiber.await()
    const missing = Object.keys(fiber.inject).filter(service => fiber.ctx.get(service) === undefined)
    // Hosts that mount presets while they boot may not have started every service yet.
    const booting = ctx.get('agentPresets').register && loader.getTasks().length > 0
    if (missing.length > 0 && !booting) throw new Error(`${options.name} needs ${missing.join(', ')}`)
    if (options.group) for (const member of options.config) await audit(member)
  }
  const copies = structuredClone(rows) // The loader writes to the rows that it is given.
  const group = ctx.plugin(loader.builtins.group, copies)
  try {
    await group.await()
    for (const row of copies) await audit(row)
  } catch (error) {
    await group.dispose()
    return String(error).replace(/\s+/g, ' ')
  }
}
