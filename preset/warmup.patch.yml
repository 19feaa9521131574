# The warmup for one run of a profile without presets: dsh --profile headless --patch <this file>
- insert:
    # Before 0.1.2, dsh looks for ./ in the profile. The condition points it at this file's folder, and is false.
    - disabled: !!js >-
        (row => { if (row?.name?.startsWith('./')) row.name = new URL(row.name,
        process.getBuiltinModule('node:url').pathToFileURL(process.argv.find(argument =>
        argument.endsWith('warmup.patch.yml')).replace(/^--patch=/, ''))).href
        })(ctx[Symbol.for('cordis.entry')]?.options)
      id: warmup-bootstrap
      name: ./warmup-bootstrap.mjs
      config:
        # Whether delegated children warm up too.
        subagents: true
        # The only message of the first request.
        message: "This round is a test. Tools are not open yet; all tools will open next round."
        # Warm up only for model ids that match one of these globs.
        models: ["*"]
        # Whether to serve one recorded warmup reply to later sessions.
        reuse: false
        # How long your prompt waits for the warmup, retries included.
        timeoutMs: 60000
