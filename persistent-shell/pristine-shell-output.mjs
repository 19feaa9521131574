// Holds a shell's output in bounded memory, and saves a long one to a file.
import { mountRows, warn } from './pristine-loader.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-shell.types.js').Output} Output */
/** @typedef {(call: Host, content: string) => Promise<Output['file']>} Save */

export class Capture {
  #start = ''
  #end = ''
  #length = 0
  #bytes = 0
  /** @type {string[]} */ #toSave = []
  #characters
  #savedBytes

  /**
   * @param {number} characters How many to hold from each end.
   * @param {number} savedBytes How much to hold for the file. The last read is held whole.
   */
  constructor(characters, savedBytes = 0) {
    this.#characters = characters
    this.#savedBytes = savedBytes
  }

  /** @param {string} text */
  add(text) {
    if (this.#bytes < this.#savedBytes) this.#toSave.push(text)
    this.#start += text.slice(0, this.#characters - this.#start.length)
    this.#end = (this.#end + text).slice(-this.#characters)
    this.#length += text.length
    this.#bytes += Buffer.byteLength(text)
  }

  /** @returns {Output} */
  get ends() {
    return { start: this.#start, end: this.#end, bytes: this.#bytes, file: null }
  }

  /** The text for the file, if the model cannot read it all in the result. */
  get overflow() {
    return this.#length > this.#characters ? this.#toSave.join('') : undefined
  }
}

/**
 * Returns a function that saves through the host's own store for long results, which keeps files private and deletes
 * old ones. It gets a folder in dsh's home, because the sandbox hides the temporary folder that it uses by default.
 * @param {Host} ctx
 * @returns {Save}
 */
export function outputSaver(ctx) {
  /** @type {Promise<Host> | undefined} */ let store
  const mountStore = async () => {
    const scope = ctx.isolate('spillStore')
    const root = ctx.get('dshHomePath')('pristine-output')
    const failure = await mountRows(scope, { name: '@deepseek-ai/dsh-spill-local', config: { root } })
    if (failure) throw new Error(failure)
    return scope.get('spillStore')
  }
  return async ({ agent, name, callId }, content) => {
    try {
      store ??= mountStore()
      const { locator, bytes } = await (await store).saveText({
        owner: { sessionId: agent.session.id },
        source: { kind: 'tool', toolName: name, callId, label: 'output' },
        suggestedName: `${name}.txt`,
        content,
      })
      return { path: locator, bytes }
    } catch (error) {
      warn(ctx, `a long output was not saved: ${error}`)
      return null
    }
  }
}
