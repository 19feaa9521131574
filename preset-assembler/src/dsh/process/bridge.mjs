// The host's end of the runner in mod.rs. Once dsh has booted, it calls `run(ctx, bridge)` of plugin.mjs.
import { randomUUID } from 'node:crypto'
import { rmSync } from 'node:fs'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { setImmediate } from 'node:timers/promises'

/** @typedef {any} Host An object of the host. Its shape varies by release. */

export const name = 'pristine-bridge'

/**
 * @param {Host} ctx
 * @param {{ port: number, token: string }} address
 */
export function apply(ctx, { port, token }) {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true })
  socket.write(token)
  // The connection closes when pristine is done with this host, or is killed. An error closes it too.
  socket.on('error', () => {}).on('close', endHost)
  const bridge = new Bridge(ctx, socket)

  // A host that fails to boot unloads every plugin and exits. Its own words then explain more than ours could.
  let isUnloaded = false
  ctx.effect(() => () => {
    isUnloaded = true
    socket.unref()
  })

  // Not awaited: the loader waits for `apply`, and this waits for the loader.
  booted(ctx).then(async () => {
    // register.mjs may still be at work, since the boot does not wait for it.
    await Promise.allSettled(Reflect.get(globalThis, Symbol.for('pristine.registrations')) ?? [])
    if (isUnloaded) return
    const plugin = await import(new URL('plugin.mjs', import.meta.url).href)
    write(socket, 'booted')
    await plugin.run(ctx, bridge)
  }).catch(async error => {
    await setImmediate()
    if (!isUnloaded) write(socket, { threw: String(error) })
  })
}

/** What the caller's plugin uses to talk to Rust and to open sessions. */
export class Bridge {
  #ctx
  #socket
  #lines

  /**
   * @param {Host} ctx
   * @param {import('node:net').Socket} socket
   */
  constructor(ctx, socket) {
    this.#ctx = ctx
    this.#socket = socket
    this.#lines = createInterface({ input: socket }).on('error', () => {})[Symbol.asyncIterator]()
  }

  /** @param {unknown} message */
  send(message) {
    write(this.#socket, { message })
  }

  /** @returns {Promise<any>} The next message from Rust. */
  async receive() {
    const { value } = await this.#lines.next()
    return JSON.parse(value)
  }

  /** @returns {{ provider: string, model: string, reasoningEffort?: string }} The user's default model. */
  model() {
    const selection = this.#ctx.get('agentDefaultModel')?.currentSelection()
    if (!selection) throw new Error('this profile has no default model')
    return selection
  }

  /**
   * @param {{ preset?: string, cwd: string, model?: object }} options Leave `preset` out in a profile that has none.
   * @returns {Promise<{ agent: Host, dispose(): Promise<void> }>}
   */
  async createSession({ preset, cwd, model = this.model() }) {
    const options = { sessionId: `session-${randomUUID()}`, meta: { cwd }, agentOptions: { ...model } }
    if (preset === undefined) return this.#ctx.get('agents').create(options)

    const presets = this.#ctx.get('agentPresets')
    if (!presets) throw new Error('this profile serves no presets')
    return this.#ctx.get('agents').create({
      ...options,
      meta: { cwd, agentPreset: preset },
      setup: async (/** @type {Host} */ scope) => void await presets.mount(scope, preset),
    })
  }

  /**
   * Sends a message as the user would.
   * @param {Host} agent
   * @param {string} text
   */
  prompt(agent, text) {
    agent.followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } })
  }
}

/** @param {Host} ctx */
async function booted(ctx) {
  const appReady = ctx.get('appReady')
  if (appReady) return new Promise(resolve => appReady.onReady(resolve))
  await ctx.get('loader').await()
  // Hosts without that signal check their rows as soon as the loader is done.
  await setImmediate()
}

/**
 * @param {import('node:net').Socket} socket
 * @param {unknown} envelope
 */
function write(socket, envelope) {
  // Half of a surrogate pair is no text to Rust.
  const json = JSON.stringify(envelope, (_key, value) => typeof value === 'string' ? value.toWellFormed() : value)
  socket.write(`${json}\n`)
}

/** dsh ends its shells in an `exit` listener. Ours comes after it, and clears up what pristine may not be there for. */
function endHost() {
  process.on('exit', () => {
    try {
      rmSync(new URL('.', import.meta.url), { recursive: true, maxRetries: 3 })
    } finally {
      // On Windows, Node ends its own children.
      if (process.platform !== 'win32') process.kill(0, 'SIGKILL')
    }
  })
  process.exit()
}
