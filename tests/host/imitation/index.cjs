// Makes dsh 0.2.1rc2 imitate the releases after it. Node preloads this file; docs/host-internals.md lists the changes.
//
// Each change names a package of the host. It runs when that package's module has loaded, and can read and replace
// the module's own variables.
const Module = require('node:module')

const changes = ['loader', 'prompt', 'loop', 'tools', 'sandbox'].map(name => require(`./${name}.cjs`))

// The commands that the agent runs are not hosts.
delete process.env.NODE_OPTIONS

globalThis.imitate = (name, evaluate) => {
  const variables = new Proxy({}, {
    get: (_target, variable) => evaluate(variable),
    set(_target, variable, value) {
      evaluate(`${variable} = value`, value)
      return true
    },
  })
  for (const change of changes) change[name]?.(variables)
}

function load(url, context, next) {
  const loaded = next(url, context)
  const name = url.match(/@deepseek-ai\/([^/]+)\/lib\/index\.js$/)?.[1]
  if (!changes.some(change => name in change)) return loaded
  return { ...loaded, source: `${loaded.source}\nimitate('${name}', (code, value) => eval(code))` }
}

// The single-file build serves its modules from a hook that calls no earlier one, so ours must be registered after it.
const { registerHooks } = Module
Module.registerHooks = hooks => {
  Module.registerHooks = registerHooks
  const registered = registerHooks(hooks)
  registerHooks({ load })
  return registered
}
