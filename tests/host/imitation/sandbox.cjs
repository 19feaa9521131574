// In later releases the sandbox's writable root follows the working directory. And macOS, on any release, hides the
// environment of system programs.
const fs = require('node:fs')
const { syncBuiltinESMExports } = require('node:module')

function hideSystemEnvironments() {
  const { readFileSync } = fs
  fs.readFileSync = (path, ...options) => {
    const folder = /^(\/proc\/\d+)\/environ$/.exec(path)?.[1]
    const isSystemProgram = folder && /^(\/usr)?\/s?bin\//.test(fs.readlinkSync(`${folder}/exe`))
    return isSystemProgram ? '' : readFileSync(path, ...options)
  }
  syncBuiltinESMExports()
}

module.exports = {
  'dsh-sandbox-policy'({ SandboxPolicyService: { prototype } }) {
    const { resolve } = prototype
    prototype.resolve = function (request) {
      const policy = resolve.call(this, request)
      const directory = request?.session && this.ctx.get('workingDirectory')?.get(request.session)
      return { ...policy, workspaceRoot: directory ?? policy.workspaceRoot }
    }
    hideSystemEnvironments()
  },
}
