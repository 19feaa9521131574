// One agent's shell, shown to the host as a terminal session. A change of access mode replaces the bash behind the
// session, which stays open: the tool would answer the next call with a reset message and not run it.
import { randomUUID } from 'node:crypto'
import { BashProcess, killEverything } from './pristine-shell-process.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-shell.types.js').Launch} Launch */
/** @typedef {import('./pristine-shell.types.js').ShellRequest} ShellRequest */
/** @typedef {import('./pristine-shell.types.js').ShellAnswer} ShellAnswer */
/** @typedef {import('./pristine-loader.mjs').Core<ShellRequest, ShellAnswer>} ShellCore */
/** @typedef {import('./pristine-shell-process.mjs').Outcome} Outcome */

export class AgentShell {
  /** @type {string | undefined} What the model has yet to be told of a shell's end. */
  notice
  /** In the environment of every program that this agent's shells start. */
  #id = randomUUID()
  #marker = randomUUID()
  /** @type {BashProcess | undefined} */ #bash
  /** @type {Host} The sandbox policy under which the latest bash started. */ #policy
  /** @type {Host} The tool call that is being served. */ #call
  /** @type {import('./pristine-shell.types.js').Previous | null} */ #previous = null
  /** @type {string | null} */ #directory = null
  /** @type {Promise<unknown>} Settles when every earlier bash is gone. */ #gone = Promise.resolve()
  #isOpen = false
  #ctx
  #agent
  #core
  #launch
  #providerPackages

  /**
   * @param {Host} ctx
   * @param {Host} agent
   * @param {ShellCore} core
   * @param {Launch} launch
   * @param {() => string[]} providerPackages
   */
  constructor(ctx, agent, core, launch, providerPackages) {
    this.#ctx = ctx
    this.#agent = agent
    this.#core = core
    this.#launch = launch
    this.#providerPackages = providerPackages
  }

  /** Returns a session for the host's `terminals` service. It holds the output of the latest line that was sent. */
  open() {
    this.#isOpen = true
    /** @type {string[]} */ let lines = []
    /** @type {Host} */ let status = { kind: 'running' }
    return {
      motd: '',
      status: () => status,
      close: () => this.#close(),
      startSend: (/** @type {Host} */ { text, signal }) => ({
        readOutput: () => ({ delta: '', truncated: false }),
        done: this.#send(text, signal).then(({ output, exit }) => {
          lines = output.split('\n')
          if (exit) status = { kind: 'exited', ...exit }
          const waitReason = exit ? 'session_exit' : 'stdin_read'
          return { viewport: output, waitReason, sessionStatus: status, truncated: false }
        }),
      }),
      // Pages count back from the last line.
      read: ({ offset = 0, count = lines.length }) => {
        const end = Math.max(0, lines.length - offset)
        const page = lines.slice(Math.max(0, end - count), end)
        const lineEnd = offset + page.length
        return { text: page.join('\n'), totalLines: lines.length, lineBegin: offset, lineEnd, truncated: false }
      },
    }
  }

  /** @param {Host} call */
  beginCall(call) {
    this.#call = call
  }

  /** @param {Host} call */
  endCall(call) {
    this.#call = undefined
    if (call.signal?.aborted && this.#policy && !this.#isOpen) this.notice = this.#core('notice', 'stopped')
  }

  takeNotice() {
    const { notice } = this
    this.notice = undefined
    return notice
  }

  /** @param {string} mode */
  setMode(mode) {
    if (this.#policy && this.#policy.mode !== mode) this.#endForPolicy()
  }

  /** Ends all that was started under the old policy. The core is asked last, so that a fault in it spares nothing. */
  #endForPolicy() {
    const bash = this.#bash
    const ending = bash?.isBusy ? 'modeChangedDuringCommand' : 'modeChanged'
    this.#policy = undefined
    try {
      killEverything(this.#id)
    } finally {
      this.#endBash()
    }
    if (bash) this.notice = this.#core('notice', ending)
  }

  /** For a policy that changed with no event, or while bash was starting. */
  #checkPolicy() {
    const policy = this.#ctx.sandboxPolicy.resolve({ session: this.#agent.session })
    if (this.#policy && JSON.stringify(this.#policy) !== JSON.stringify(policy)) this.#endForPolicy()
    return policy
  }

  #endBash() {
    this.#gone = Promise.allSettled([this.#gone, this.#bash?.end()]).then(() => {})
    this.#bash = undefined
  }

  async #close() {
    this.#isOpen = false
    this.#previous = null
    this.#directory = null
    this.notice = undefined
    this.#endBash()
    await this.#gone
  }

  /**
   * @param {string} line
   * @param {AbortSignal | undefined} signal
   * @returns {Promise<Outcome>}
   */
  async #send(line, signal) {
    const ctx = this.#ctx
    const agent = this.#agent
    await this.#gone
    const currentDirectory = await ctx.get('workingDirectory')?.ensure?.(agent, signal)
    const policy = this.#checkPolicy()
    if (this.#bash?.hasExited) {
      this.#endBash()
      this.notice = this.#core('notice', 'exited')
    }
    const workingDirectory = currentDirectory ?? agent.session.header.cwd ?? policy.workspaceRoot
    const planned = this.#core('plan', {
      line: line.toWellFormed(),
      launch: this.#launch,
      marker: this.#marker,
      providerPackages: this.#providerPackages(),
      workingDirectory,
      variables: ctx.get('shellEnv')?.collect?.(this.#call ?? { agent }) ?? {},
      shellIsRunning: this.#bash !== undefined,
      previous: this.#previous,
      shellDirectory: this.#directory,
    })
    if ('Err' in planned) throw new Error(planned.Err)
    const { prepare, failure, command, remember } = planned.Ok

    const bash = this.#bash ?? await this.#start(policy, workingDirectory, signal)
    if (prepare) {
      const prepared = await bash.run(prepare, signal)
      if (prepared.exit) throw new Error(`${failure}\n${bash.errors}${prepared.output}`)
      // The mode changed before the command began, so it can run under the new one.
      if (bash !== this.#bash && this.#isOpen) return this.#send(line, signal)
      this.#directory = prepared.directory ?? this.#directory
    }
    this.#previous = remember
    const outcome = await bash.run(command, signal, { isCommand: true })
    this.#directory = outcome.directory ?? this.#directory
    return outcome
  }

  /**
   * Starts bash as Standard starts a command: through the host's sandbox, in every mode but Full access.
   * @param {Host} policy
   * @param {string} directory
   * @param {AbortSignal | undefined} signal
   */
  async #start(policy, directory, signal) {
    let { argv } = this.#launch
    if (policy.mode !== 'danger-full-access') argv = (await this.#ctx.sandbox.confine(argv, policy, signal)).argv
    if (!this.#isOpen) throw new Error('the shell was closed while it started')
    const bash = new BashProcess(this.#ctx.subprocess, { argv, directory, id: this.#id, marker: this.#marker })
    this.#bash = bash
    this.#policy = policy
    this.#checkPolicy()
    return bash
  }
}
