// One agent's bash calls, and the shells that serve them. It has one shell for each way in which it has been confined
// since the access mode last changed, which is usually one in all.
import { randomUUID } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import { Capture } from './pristine-shell-output.mjs'
import { BashProcess } from './pristine-shell-process.mjs'
import { killEverything } from './pristine-shell-programs.mjs'

/** @typedef {import('./pristine-loader.mjs').Host} Host */
/** @typedef {import('./pristine-shell.types.js').Change} Change */
/** @typedef {import('./pristine-shell.types.js').Ending} Ending */
/**
 * @typedef {object} Setup What all agents of a preset share.
 * @property {Host} ctx
 * @property {import('./pristine-shell.mjs').ShellCore} core
 * @property {import('./pristine-shell.types.js').Launch} launch
 * @property {import('./pristine-shell.types.js').Limits} limits
 * @property {() => string[]} providerPackages
 * @property {(call: Host) => import('./pristine-shell-output.mjs').Save} saveFor
 */

const LINE_FILE = fileURLToPath(new URL('pristine-shell.bash', import.meta.url))

export class AgentShell {
  /** @type {Change | null} What the model has yet to be told. */ change = null
  /** In the arguments of this agent's shells, and in the environment of every program that they start. */
  #id = randomUUID()
  #marker = randomUUID()
  /** @type {Set<BashProcess>} */ #shells = new Set()
  /** @type {BashProcess | undefined} The one that got the latest command. */ #latest
  /** @type {Host} The latest policy under which a shell started. Its daemons may outlive that shell. */ #policy
  /** @type {import('./pristine-shell.types.js').Previous | null} */ #previous = null
  /** @type {Promise<unknown>} Settles when the latest call has its result. */ #calls = Promise.resolve()
  /** @type {Promise<unknown>} Settles when every ended shell is gone. */ #gone = Promise.resolve()
  #closing = new AbortController()
  #background
  #setup
  #agent

  /**
   * @param {Setup} setup
   * @param {Host} agent
   */
  constructor(setup, agent) {
    this.#setup = setup
    this.#agent = agent
    this.#background = new Capture(setup.limits.backgroundCharacters)
  }

  /**
   * Serves a call, after those before it.
   * @param {string} command
   * @param {Host} call
   * @returns {Promise<string>}
   */
  serve(command, call) {
    const result = this.#calls.then(() => this.#serve(command, call))
    this.#calls = Promise.allSettled([result]).then(() => {})
    return result
  }

  /** @param {string} mode */
  setMode(mode) {
    this.#killIfModeChanged({ ...this.#policy, mode })
  }

  async close() {
    this.#closing.abort()
    for (const bash of this.#shells) this.#end(bash)
    await this.#gone
  }

  /**
   * @param {string} command
   * @param {Host} call
   */
  async #serve(command, call) {
    const { core, limits, saveFor } = this.#setup
    const capture = new Capture(limits.commandCharacters, limits.savedBytes, saveFor(call))
    const ran = await this.#run(command, call, capture)
    const output = await capture.finish()
    // The host answers a stopped call itself.
    if (!ran) return ''

    const { change } = this
    const background = this.#background
    this.change = null
    this.#background = new Capture(limits.backgroundCharacters)
    const result = core('describe', { limits, change, background: await background.finish(), output, ...ran })
    if ('Err' in result) throw new Error(result.Err)
    return result.Ok
  }

  /**
   * @param {string} command
   * @param {Host} call
   * @param {Capture} output
   * @returns {Promise<{ ending: Ending, ranInSubshell: boolean } | undefined>} Nothing if the call was stopped.
   */
  async #run(command, call, output) {
    const stopped = AbortSignal.any([call.signal, this.#closing.signal])
    const prepared = await this.#prepare(command, call, stopped)
    if (!prepared) return undefined
    const { bash } = prepared

    // Node can collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to, which then never fires.
    const timeout = new AbortController()
    const timer = setTimeout(() => timeout.abort(), this.#setup.limits.timeoutMs)
    const { outcome, wasSent, ranInSubshell } = await this.#send(prepared, AbortSignal.any([stopped, timeout.signal]), output)
    clearTimeout(timer)
    if (outcome.kind === 'finished') return { ending: outcome, ranInSubshell }

    const modeHasChanged = !this.#shells.has(bash) && !stopped.aborted
    if (modeHasChanged) {
      if (!wasSent) return this.#run(command, call, output)
      this.change = null
      return { ending: { kind: 'modeChanged' }, ranInSubshell }
    }
    this.#previous = null
    await this.#end(bash)
    if (stopped.aborted) {
      this.change = 'stopped'
      return undefined
    }
    if (outcome.kind === 'interrupted') return { ending: { kind: 'timedOut' }, ranInSubshell }
    return { ending: wasSent ? outcome : { kind: 'notRun' }, ranInSubshell }
  }

  /**
   * Writes the plan's scripts to the shell, for as long as each one finishes.
   * @param {{ bash: BashProcess, plan: import('./pristine-shell.types.js').Plan, workingDirectory: string }} prepared
   * @param {AbortSignal} signal
   * @param {Capture} output
   */
  async #send({ bash, plan, workingDirectory }, signal, output) {
    /** @param {string} script */
    const run = async script => {
      const ran = await bash.run(script, signal, output)
      if (ran.outcome.kind === 'finished') this.#previous = { workingDirectory, shellDirectory: bash.directory }
      return ran
    }
    const ready = await run(plan.prepare)
    if (ready.outcome.kind !== 'finished') return { outcome: ready.outcome, wasSent: false, ranInSubshell: false }
    const whole = await run(plan.run)
    const ranInSubshell = whole.outcome.kind === 'finished' && !whole.hasBegun
    const { outcome } = ranInSubshell ? await run(plan.runInSubshell) : whole
    return { outcome, wasSent: true, ranInSubshell }
  }

  /**
   * Plans a command, and finds or starts the shell for it.
   * @param {string} command
   * @param {Host} call
   * @param {AbortSignal} stopped
   */
  async #prepare(command, call, stopped) {
    const { ctx, core, launch, providerPackages } = this.#setup
    const currentDirectory = await ctx.get('workingDirectory')?.ensure?.(this.#agent, stopped)
    const policy = this.#currentPolicy()
    // The mode can also change with no event.
    this.#killIfModeChanged(policy)
    this.#endExitedShells()
    await this.#gone
    if (stopped.aborted) return undefined

    const workingDirectory = currentDirectory ?? this.#agent.session.header.cwd ?? policy.workspaceRoot
    const variables = ctx.get('shellEnv')?.collect?.(call) ?? {}
    const running = [...this.#shells].find(bash => core('compare', { old: bash.policy, new: policy }) === 'keepShell')
    const planned = core('plan', {
      text: command,
      launch,
      marker: this.#marker,
      lineFile: LINE_FILE,
      providerPackages: providerPackages(),
      workingDirectory,
      variables,
      shell: running ? { exported: running.exported, ranPreviousCommand: running === this.#latest } : null,
      previous: this.#previous,
    })
    if ('Err' in planned) throw new Error(planned.Err)

    const bash = running ?? await this.#start(policy, workingDirectory, stopped)
    if (this.#latest && this.#latest !== bash) this.change ??= 'otherShell'
    bash.exported = Object.keys(variables)
    this.#latest = bash
    // The mode may have changed during the waits above.
    this.#killIfModeChanged(this.#currentPolicy())
    return { bash, plan: planned.Ok, workingDirectory }
  }

  /**
   * Starts bash as Standard starts a command: through the host's sandbox, in every mode but Full access.
   * @param {Host} policy
   * @param {string} directory
   * @param {AbortSignal} stopped
   */
  async #start(policy, directory, stopped) {
    const { ctx, core, launch } = this.#setup
    let argv = [...launch.argv, '-s', this.#id]
    if (policy.mode !== 'danger-full-access') argv = (await ctx.sandbox.confine(argv, policy, stopped)).argv
    const bash = new BashProcess(ctx.subprocess, {
      core,
      argv,
      directory,
      // Without the second, wsl.exe prints its own errors in UTF-16.
      env: { PRISTINE_SHELL_ID: this.#id, ...launch.system === 'wsl' && { WSL_UTF8: '1' } },
      marker: this.#marker,
      policy,
      onBackgroundOutput: text => this.#background.add(text),
    })
    this.#shells.add(bash)
    this.#policy = policy
    return bash
  }

  #currentPolicy() {
    return this.#setup.ctx.sandboxPolicy.resolve({ session: this.#agent.session })
  }

  /** @param {Host} policy */
  #killIfModeChanged(policy) {
    const { core } = this.#setup
    if (!this.#policy || core('compare', { old: this.#policy, new: policy }) !== 'killEverything') return
    this.#policy = undefined
    if (this.#shells.size > 0) this.change = 'modeChanged'
    try {
      killEverything(core, this.#id)
    } finally {
      for (const bash of this.#shells) {
        bash.terminate()
        this.#end(bash)
      }
    }
  }

  #endExitedShells() {
    if (this.#latest?.exit) this.change = 'exited'
    for (const bash of this.#shells) {
      if (bash.exit) this.#end(bash)
    }
  }

  /** @param {BashProcess} bash */
  #end(bash) {
    this.#shells.delete(bash)
    if (this.#latest === bash) this.#latest = undefined
    this.#gone = Promise.allSettled([this.#gone, bash.end()]).then(() => {})
    return this.#gone
  }
}
