// What every Pristine shim loads with: its wasm core, and the host's plugin rows.
import { readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'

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

/**
 * Returns a function that calls the core beside a shim. It throws if the core is unreadable or traps.
 * @param {string} shim The shim's URL.
 * @returns {(name: string, input: any) => any} Give it the type `Core<Request, Answer>` of that core.
 */
export function loadCore(shim) {
  /** @type {WebAssembly.Module | undefined} */ let module
  /** @type {Exports | undefined} */ let healthy
  return (name, input) => {
    const json = Buffer.from(JSON.stringify({ [name]: input }))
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
    return result.Ok[name]
  }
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
  ctx.logger.warn('%s', text)
  console.error(level === 'warning' ? `pristine: ${plugin}: ${text}` : `pristine (notice): ${text}`)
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
 * Reads other presets of the running host.
 * @param {Host} ctx
 * @param {string[]} ids
 * @returns {Promise<Record<string, { Ok: Preset } | { Err: string }>>}
 */
export async function readPresets(ctx, ...ids) {
  const presets = ctx.get('agentPresets')
  /** @type {Promise<Host[]> | undefined} */ let listed
  /** @param {string} id */
  const open = async id => {
    if (presets.register) return { text: (await presets.readDocument(id)).content }
    // Hosts that keep presets in folders parse all of them to find one, so they are asked once.
    listed ??= presets.list()
    const { path } = (await listed)?.find(preset => preset.id === id) ?? await presets.resolve(id)
    return { text: readFileSync(path, 'utf8'), folder: new URL('.', pathToFileURL(path)).href }
  }
  /** @param {string} id */
  const read = async id => {
    const { text, folder } = await despiteBoot(ctx, () => open(id))
    return { Ok: { rows: [...await parseYaml(ctx, text)], folder } }
  }
  const unique = [...new Set(ids)]
  const results = await Promise.all(unique.map(id => read(id).catch(error => ({ Err: String(error) }))))
  return Object.fromEntries(unique.map((id, at) => [id, results[at]]))
}

/**
 * Mounts rows beneath the calling plugin, all or none.
 * @param {Host} ctx
 * @param {Row[]} rows
 * @returns {Promise<string | undefined>} Why they failed, if they did.
 */
export async function mountRows(ctx, ...rows) {
  const loader = ctx.get('loader')
  const { options: { detached }, parent: { tree } } = ctx.fiber.entry
  // A row that the loader waits for cannot wait for a service, so it leaves that check to the host.
  const tooEarly = () => !detached && ctx.get('agentPresets').register && loader.getTasks().length > 0
  /** @param {Row[]} list */
  const audit = async list => {
    for (const { id, name, group, config } of list) {
      const { disabled, fiber } = tree.store[id] ?? {}
      if (disabled) continue
      if (!fiber) {
        await tree.import(name) // Repeats the error that the host only logged.
        throw new Error(`${name} did not start`)
      }
      await fiber.await()
      const missing = Object.keys(fiber.inject).filter(service => fiber.ctx.get(service) === undefined)
      if (missing.length > 0 && !tooEarly()) throw new Error(`${name} needs ${missing.join(', ')}`)
      if (group) await audit(config)
    }
  }
  const copies = structuredClone(rows) // The loader writes to the rows that it is given.
  const group = ctx.plugin(loader.builtins.group, copies)
  try {
    await group.await()
    await despiteBoot(ctx, () => audit(copies))
  } catch (error) {
    await group.dispose()
    return String(error).replace(/\s+/g, ' ')
  }
}

/**
 * Tries again once the host has booted, since what was missing may have been on its way. Only the rows that
 * register.mjs marks `detached` can: the loader waits for any other row, and each would wait for the other.
 * @template T
 * @param {Host} ctx
 * @param {() => Promise<T>} attempt
 */
async function despiteBoot(ctx, attempt) {
  if (!ctx.fiber.entry.options.detached) return attempt()
  return attempt().catch(async () => {
    await ctx.get('loader').await()
    return attempt()
  })
}
