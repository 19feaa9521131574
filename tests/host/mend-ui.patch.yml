# The 0.2.1 wheel packs the directory picker where its importer cannot see it, and the UI does not load without it.
- id: workspace-controller
  disabled: !!js >-
    void (globalThis.mended ??= process.getBuiltinModule('node:module').registerHooks({
      resolve(specifier, context, resolve) {
        const parentURL = 'file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai/dsh-host-directory-picker-browse/lib/index.js'
        return resolve(specifier, specifier.endsWith('/dsh-host-directory-picker') ? { ...context, parentURL } : context)
      }
    }))
