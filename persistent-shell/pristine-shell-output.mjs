// Holds a shell's output in bounded memory, and saves a long one to a file.
import { createWriteStream } from 'node:fs'
import { PassThrough } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { mountRows, warn } from './pristine-loader.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-shell.types.js').Output} Output */
/** @typedef {(content: PassThrough) => Promise<Output['file']>} Save */

export class Capture {
  #start = ''
  #end = ''
  #length = 0
  #bytes = 0
  #forFile = new PassThrough()
  /** @type {Promise<Output['file']> | null} */ #saving = null
  #characters
  #savedBytes
  #save

  /**
   * @param {number} characters How many to hold from each end.
   * @param {number} savedBytes How much of a longer output to save. The read that passes this is saved whole.
   * @param {Save} [save]
   */
  constructor(characters, savedBytes = 0, save) {
    this.#characters = characters
    this.#savedBytes = savedBytes
    this.#save = save
  }

  /** @param {string} text */
  add(text) {
    const bytes = Buffer.from(text)
    if (this.#bytes < this.#savedBytes) this.#forFile.write(bytes)
    this.#bytes += bytes.length
    this.#length += text.length
    this.#start += text.slice(0, this.#characters - this.#start.length)
    this.#end = (text.length < this.#characters ? this.#end + text : text).slice(-this.#characters)
    if (this.#save && this.#length > this.#characters) this.#saving ??= this.#save(this.#forFile)
  }

  /** @returns {Promise<Output>} */
  async finish() {
    this.#forFile.end()
    return { start: this.#start, end: this.#end, bytes: this.#bytes, file: await this.#saving }
  }
}

/**
 * Saves in files of the host's own store for long results, which keeps them private and deletes old ones. The store
 * gets a folder in dsh's home, because the sandbox hides the temporary folder that it uses by default.
 * @param {Host} ctx
 * @returns {(call: Host) => Save}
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
  return ({ agent, name, callId }) => async content => {
    try {
      store ??= mountStore()
      const { locator: path } = await (await store).saveText({
        owner: { sessionId: agent.session.id },
        source: { kind: 'tool', toolName: name, callId, label: 'output' },
        suggestedName: `${name}.txt`,
        content: '',
      })
      const file = createWriteStream(path, { flags: 'a', highWaterMark: 1 << 20 })
      await pipeline(content, file)
      return { path, bytes: file.bytesWritten }
    } catch (error) {
      warn(ctx, `a long output was not saved: ${error}`)
      return null
    }
  }
}
