// Lists the machine's processes, and kills those that the core finds to be an agent's.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'

/** @typedef {import('./pristine-shell.types.js').Process} Process */

/**
 * Kills every program that an agent's shells have started, at once, daemons included.
 * @param {import('./pristine-shell.mjs').ShellCore} core
 * @param {string} id What those shells have in their arguments and their environment.
 */
export function killEverything(core, id) {
  // On Windows the host ends the whole tree of a process.
  if (process.platform === 'win32') return
  /** @type {number[]} */ let knownSessions = []
  // A program may start another between the listing and the signal.
  for (let round = 0; round < 10; round++) {
    const processes = process.platform === 'linux' ? listOnLinux(id) : listOnMacOS(id)
    const { pids, sessions } = core('find', { processes, knownSessions })
    if (pids.length === 0) return
    knownSessions = sessions
    for (const pid of pids) {
      try {
        process.kill(pid, 'SIGKILL')
      } catch {
        // It has ended since the listing, or runs as another user.
      }
    }
  }
}

/**
 * @param {string} id
 * @returns {Process[]}
 */
function listOnLinux(id) {
  return readdirSync('/proc').filter(name => /^\d+$/.test(name)).flatMap(pid => {
    const [, state, parent, session] = readProcessFile(pid, 'stat').match(/.*\) (\S) (\d+) \d+ (\d+)/s) ?? []
    if (!state || state === 'Z') return []
    const hasId = readProcessFile(pid, 'cmdline').includes(id) || readProcessFile(pid, 'environ').includes(id)
    return { pid: Number(pid), parent: Number(parent), session: Number(session), hasId }
  })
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

/**
 * @param {string} id
 * @returns {Process[]}
 */
function listOnMacOS(id) {
  const table = outputOf('/bin/ps', ['axeww', '-o', 'pid=', '-o', 'ppid=', '-o', 'state=', '-o', 'command='])
  const rows = [...table.matchAll(/^ *(\d+) +(\d+) +([^Z ].*)/gm)]
  const sessions = sessionsOnMacOS(rows.map(([, pid]) => pid))
  return rows.map(([, pid, parent, commandAndEnvironment], at) => ({
    pid: Number(pid),
    parent: Number(parent),
    session: sessions[at] > 0 ? sessions[at] : 0,
    hasId: commandAndEnvironment.includes(id),
  }))
}

/**
 * Neither `ps` nor Node shows a process's session there. System call 310 is getsid.
 * @param {string[]} pids
 */
function sessionsOnMacOS(pids) {
  try {
    return outputOf('/usr/bin/perl', ['-e', 'print syscall(310, 0 + $_), " " for @ARGV', ...pids]).split(' ').map(Number)
  } catch {
    return [] // Programs are still found by their parents and their environment.
  }
}

/**
 * @param {string} program
 * @param {string[]} args
 */
function outputOf(program, args) {
  return execFileSync(program, args, { encoding: 'utf8', maxBuffer: Infinity })
}
