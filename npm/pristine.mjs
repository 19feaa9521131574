#!/usr/bin/env node
// The npm package's command. It runs the `pristine` binary, which npm installed from this system's own package.
import { spawn } from 'node:child_process'
import { createRequire } from 'node:module'
import { constants } from 'node:os'

const isWindows = process.platform === 'win32'
const binaryPackage = `dsh-pristine-${process.platform}-${process.arch}`

// The binary must get to clean up. On Windows it hears the console itself, and `kill` would end it at once.
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
  process.on(signal, () => {
    if (!isWindows) child.kill(signal)
  })
}

// The binary names this command in its advice. Package runners such as npx set the variable; a global install does not.
const command = process.env.npm_config_user_agent ? 'npx dsh-pristine' : 'pristine'
const child = spawn(findBinary(), process.argv.slice(2), {
  stdio: 'inherit',
  env: { ...process.env, PRISTINE_COMMAND: command },
})
child.on('error', error => fail(`cannot run the binary of ${binaryPackage}: ${error.message}`))
child.on('exit', (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status))

/** @returns {string} */
function findBinary() {
  const require = createRequire(import.meta.url)
  try {
    return require.resolve(`${binaryPackage}/${isWindows ? 'pristine.exe' : 'pristine'}`)
  } catch {
    if (!(binaryPackage in require('../package.json').optionalDependencies)) {
      fail(`there is no binary for ${process.platform} on ${process.arch}; build pristine with cargo`)
    }
    fail(`${binaryPackage} is missing; install dsh-pristine again with its optional dependencies (Linux needs glibc)`)
  }
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`)
  process.exit(2)
}
