// One running bash: writing scripts to it, reading its reports, and ending it with the programs that it started.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {{ exitCode: number | null, signal: string | null }} Exit */
/** @typedef {{ output: string, directory?: string, exit?: Exit }} Outcome An interrupted script has only its output. */
/** @typedef {{ pid: number, parent: number, environment: () => string }} Process */

/** The variable by which a program is found once it has left its parent and its process group. */
const ID_VARIABLE = 'PRISTINE_SHELL_ID'
/** How long programs have between SIGTERM and SIGKILL, as under Standard. */
const GRACE_MS = 3000
/** How many characters are kept from the start and the end of an output. The tool shows the first 16,000. */
const KEPT_START = 256_000
const KEPT_END = 16_000

export class BashProcess {
  /** What the sandbox or the launcher printed. bash itself prints to its output. */
  errors = ''
  /** Whether a command is running. */
  isBusy = false
  /** @type {Exit | undefined} */ #exit
  /** @type {((outcome: Omit<Outcome, 'output'>) => void) | undefined} Finishes the running script. */ #finish
  #isEnded = false
  #start = ''
  #end = ''
  #omitted = 0
  #id
  #reportPrefix
  #handle

  /**
   * @param {Host} subprocess The host's service of that name.
   * @param {{ argv: string[], directory: string, id: string, marker: string }} launch
   */
  constructor(subprocess, { argv, directory, id, marker }) {
    this.#id = id
    this.#reportPrefix = `\0${marker}\0`
    const stdio = { stdin: 'pipe', stdout: 'pipe', stderr: 'pipe' }
    this.#handle = subprocess.spawn({ argv, cwd: directory, env: { [ID_VARIABLE]: id }, stdio, graceMs: GRACE_MS })
    const { stdin, stdout, stderr, done } = this.#handle
    stdout.setEncoding('utf8').on('data', (/** @type {string} */ text) => this.#receive(text))
    stderr.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
      this.errors = (this.errors + text).slice(-KEPT_END)
    })
    // A broken pipe means that bash is gone, which `done` reports.
    for (const stream of [stdin, stdout, stderr]) stream.on('error', () => {})
    done.then(
      (/** @type {Exit} */ { exitCode, signal }) => this.#exited({ exitCode, signal }),
      (/** @type {unknown} */ error) => {
        this.errors += String(error)
        this.#exited({ exitCode: null, signal: null })
      },
    )
  }

  get hasExited() {
    return this.#exit !== undefined
  }

  /**
   * Writes a script, and waits for its report, for `signal`, or for the end of bash.
   * @param {string} script
   * @param {AbortSignal | undefined} signal
   * @returns {Promise<Outcome>}
   */
  async run(script, signal, { isCommand = false } = {}) {
    if (this.#isEnded || signal?.aborted) return { output: '' }
    if (this.#exit) return { output: '', exit: this.#exit }
    const finished = Promise.withResolvers()
    const interrupt = () => finished.resolve({})
    signal?.addEventListener('abort', interrupt)
    this.#start = ''
    this.#end = ''
    this.#omitted = 0
    this.#finish = finished.resolve
    this.isBusy = isCommand
    this.#handle.stdin.write(script)

    const outcome = await finished.promise
    signal?.removeEventListener('abort', interrupt)
    this.#finish = undefined
    this.isBusy = false
    const gap = this.#omitted > 0 ? `\n[${this.#omitted} characters are left out]\n` : ''
    return { ...outcome, output: this.#start + gap + this.#end }
  }

  /** Asks bash and its programs to end, as Stop does under Standard, and resolves when the host has seen them go. */
  async end() {
    this.#isEnded = true
    this.#finish?.({})
    try {
      // The host signals one process group. A program such as `timeout` makes a group of its own.
      signalFamilies(candidate => candidate.parent === process.pid && carries(candidate, this.#id), 'SIGTERM')
    } finally {
      this.#handle.stdin.destroy()
      this.#handle.terminate()
    }
    // A program that runs as another user cannot be ended, and must not hold up the next command.
    await this.#handle.waitForExit(AbortSignal.timeout(2 * GRACE_MS))
  }

  /** @param {string} text */
  #receive(text) {
    this.#end += text
    const reportAt = this.#end.indexOf(this.#reportPrefix)
    if (reportAt < 0) {
      this.#limitOutput()
      return
    }
    const [kind, value, ...rest] = this.#end.slice(reportAt + this.#reportPrefix.length).split('\0')
    if (rest.length === 0) return // The report is not whole yet.
    this.#end = this.#end.slice(0, reportAt)
    if (kind === 'ready') this.#finish?.({ directory: value })
    else this.#exited({ exitCode: Number(value), signal: null })
  }

  #limitOutput() {
    if (this.#end.length <= KEPT_END) return
    const older = this.#end.slice(0, -KEPT_END)
    this.#end = this.#end.slice(-KEPT_END)
    if (this.#start.length < KEPT_START) this.#start += older
    else this.#omitted += older.length
  }

  /** @param {Exit} exit */
  #exited(exit) {
    this.#exit ??= exit
    this.#finish?.({ exit: this.#exit })
  }
}

/**
 * Kills every program that an agent's shells have started, at once, daemons included.
 * @param {string} id
 */
export function killEverything(id) {
  // A program may start another between the listing and the signal.
  for (let round = 0; round < 10; round++) {
    if (signalFamilies(candidate => carries(candidate, id), 'SIGKILL') === 0) return
  }
}

/**
 * @param {Process} candidate
 * @param {string} id
 */
function carries(candidate, id) {
  return candidate.environment().includes(`${ID_VARIABLE}=${id}`)
}

/**
 * Signals the chosen processes and their descendants. Parents come first, so that none sees a child end and goes on.
 * @param {(candidate: Process) => boolean} isChosen
 * @param {NodeJS.Signals} signal
 * @returns {number} How many there were.
 */
function signalFamilies(isChosen, signal) {
  const processes = listProcesses()
  const chosen = processes.filter(isChosen)
  const family = new Set(chosen.filter(child => !chosen.some(({ pid }) => pid === child.parent)))
  for (const { pid } of family) {
    for (const child of processes.filter(({ parent }) => parent === pid)) family.add(child)
  }
  for (const { pid } of family) {
    try {
      process.kill(pid, signal)
    } catch {
      // It has ended since the listing, or runs as another user.
    }
  }
  return family.size
}

/** @returns {Process[]} None on Windows, where the host ends the whole tree of a process. */
function listProcesses() {
  if (process.platform === 'win32') return []
  if (process.platform === 'linux') {
    return readdirSync('/proc').filter(name => /^\d+$/.test(name)).map(pid => ({
      pid: Number(pid),
      parent: Number(readProcessFile(pid, 'stat').match(/.*\) \S (\d+)/s)?.[1]),
      environment: () => readProcessFile(pid, 'environ'),
    }))
  }
  const columns = ['-o', 'pid=', '-o', 'ppid=', '-o', 'command=']
  const table = execFileSync('/bin/ps', ['axeww', ...columns], { encoding: 'utf8', maxBuffer: Infinity })
  return [...table.matchAll(/^ *(\d+) +(\d+) (.*)/gm)].map(([, pid, parent, commandAndEnvironment]) => ({
    pid: Number(pid),
    parent: Number(parent),
    environment: () => commandAndEnvironment,
  }))
}

/**
 * @param {string} pid
 * @param {string} file
 */
function readProcessFile(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8')
  } catch {
    return '' // It has ended, or belongs to another user.
  }
}
