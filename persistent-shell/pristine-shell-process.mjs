// One running bash: writing scripts to it, reading its output and its reports, and ending it.
import { setImmediate, setTimeout } from 'node:timers/promises'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-shell.types.js').Piece} Piece */
/** @typedef {import('./pristine-shell.types.js').Wait} Wait */
/** @typedef {import('./pristine-shell-output.mjs').Capture} Capture */
/** @typedef {{ kind: 'exited', status: number } | { kind: 'killed', signal: string }} Exit */
/** @typedef {Exit | { kind: 'finished', status: number } | { kind: 'interrupted' }} Outcome */
/** @typedef {{ output: Capture, hasBegun: boolean, finish(outcome: Outcome, wait?: Wait): void }} Script */

/** What every report starts with, as `src/report.rs` has it. Text without it need not go to the core. */
const REPORT_LEAD = '\ufdd0'
/** How long the supervisor has to end the shell's programs, before the host ends the supervisor. */
const GRACE_MS = 4000

export class BashProcess {
  /** @type {string[]} The names of the host's variables that the last command got. */ exported = []
  /** Where the last script left the shell. */ directory = ''
  /** @type {Exit | undefined} */ exit
  /** @type {Script | undefined} */ #script
  /** What may be the start of a report. */ #unsplit = ''
  #hasNewOutput = false
  #isEnded = false
  #core
  #marker
  #onBackgroundOutput
  #handle

  /**
   * @param {Host} subprocess The host's service of that name.
   * @param {object} launch
   * @param {import('./pristine-shell.mjs').ShellCore} launch.core
   * @param {string[]} launch.argv
   * @param {string} launch.directory
   * @param {Record<string, string>} launch.env
   * @param {string} launch.marker
   * @param {Host} launch.policy The sandbox policy by which `argv` is confined.
   * @param {(text: string) => void} launch.onBackgroundOutput Gets what is printed while no command runs.
   */
  constructor(subprocess, { core, argv, directory, env, marker, policy, onBackgroundOutput }) {
    this.policy = policy
    this.#core = core
    this.#marker = marker
    this.#onBackgroundOutput = onBackgroundOutput
    const stdio = { stdin: 'pipe', stdout: 'pipe', stderr: 'pipe' }
    this.#handle = subprocess.spawn({ argv, cwd: directory, env, stdio, graceMs: GRACE_MS })
    const { stdin, stdout, stderr, done } = this.#handle
    stdout.setEncoding('utf8').on('data', (/** @type {string} */ text) => this.#receive(text))
    // Only the sandbox and the launcher print here.
    stderr.setEncoding('utf8').on('data', (/** @type {string} */ text) => this.#addOutput(text))
    // A broken pipe means that bash is gone, which `done` reports.
    for (const stream of [stdin, stdout, stderr]) stream.on('error', () => {})
    done.then(
      (/** @type {Host} */ { exitCode, signal }) => {
        this.#exited(signal ? { kind: 'killed', signal } : { kind: 'exited', status: exitCode ?? 1 })
      },
      (/** @type {unknown} */ error) => this.#failed(error),
    )
  }

  /**
   * Writes a script, and waits for its report, for `signal`, or for the end of bash.
   * @param {string} text
   * @param {AbortSignal} signal
   * @param {Capture} output Gets what is printed once the script has reported that its command began.
   * @returns {Promise<{ outcome: Outcome, hasBegun: boolean }>}
   */
  async run(text, signal, output) {
    if (this.#isEnded || signal.aborted) return { outcome: { kind: 'interrupted' }, hasBegun: false }
    if (this.exit) return { outcome: this.exit, hasBegun: false }
    /** @type {PromiseWithResolvers<[Outcome, Wait?]>} */
    const { promise, resolve } = Promise.withResolvers()
    /** @type {Script} */
    const script = { output, hasBegun: false, finish: (outcome, wait) => resolve([outcome, wait]) }
    const interrupt = () => script.finish({ kind: 'interrupted' })
    signal.addEventListener('abort', interrupt)
    this.#script = script
    this.#handle.stdin.write(text)

    const [outcome, wait] = await promise
    if (wait && script.hasBegun) await this.#waitForQuiet(wait)
    signal.removeEventListener('abort', interrupt)
    this.#script = undefined
    return { outcome, hasBegun: script.hasBegun }
  }

  /** Closes the supervisor's input, so that it ends the shell and its programs. Resolves when they are gone. */
  async end() {
    this.#stopReading()
    // A program that runs as another user cannot be ended, and must not hold up the next command.
    await this.#handle.waitForExit(AbortSignal.timeout(GRACE_MS))
    this.#handle.terminate()
  }

  /**
   * Closes the supervisor's input and asks the host to end the process, without waiting for either. On Windows the host
   * also ends every program that the shell started.
   */
  terminate() {
    this.#stopReading()
    this.#handle.terminate()
  }

  #stopReading() {
    this.#isEnded = true
    this.#script?.finish({ kind: 'interrupted' })
    this.#handle.stdin.destroy()
  }

  /** @param {Wait} wait */
  async #waitForQuiet({ quietMs, longestMs }) {
    const deadline = performance.now() + longestMs
    do {
      this.#hasNewOutput = false
      await setTimeout(quietMs)
      // Timers run before waiting output is read, so a busy host reads once more.
      await setImmediate()
    } while (this.#hasNewOutput && performance.now() < deadline)
  }

  /** @param {string} read */
  #receive(read) {
    const text = this.#unsplit + read
    if (!text.includes(REPORT_LEAD)) return this.#addOutput(text)
    try {
      const { pieces, rest } = this.#core('split', { text, marker: this.#marker })
      this.#unsplit = rest
      for (const piece of pieces) this.#take(piece)
    } catch (error) {
      this.#failed(error) // Thrown from a stream's listener, it would end the host.
    }
  }

  /** @param {Piece} piece */
  #take(piece) {
    switch (piece.kind) {
      case 'output':
        return this.#addOutput(piece.text)
      case 'began':
        if (this.#script) this.#script.hasBegun = true
        return
      case 'finished':
        this.directory = piece.directory
        return this.#script?.finish({ kind: 'finished', status: piece.status }, piece.wait)
      case 'exited':
        return this.#exited({ kind: 'exited', status: piece.status }, piece.wait)
    }
  }

  /** @param {string} text */
  #addOutput(text) {
    if (this.#isEnded) return
    this.#hasNewOutput = true
    if (this.#script?.hasBegun) this.#script.output.add(text)
    else this.#onBackgroundOutput(text)
  }

  /** @param {unknown} error */
  #failed(error) {
    this.#addOutput(String(error))
    this.#exited({ kind: 'exited', status: 1 })
  }

  /**
   * @param {Exit} exit
   * @param {Wait} [wait]
   */
  #exited(exit, wait) {
    this.exit ??= exit
    this.#script?.finish(this.exit, wait)
  }
}
