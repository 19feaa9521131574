# The warmup for profiles without presets, such as headless and the SDK: dsh --profile headless --patch <this file>
- insert:
    # Before 0.1.2, dsh looks for ./ in the profile. The condition points it at this file's folder, and is false.
    - disabled: !!js >-
        (({ options }) => { if (options.name.startsWith('./')) options.name = new URL(options.name,
        process.getBuiltinModule('node:url').pathToFileURL(process.argv.find(argument =>
        argument.endsWith('warmup.patch.yml')).replace(/^--patch=/, ''))).href })(ctx[Symbol.for('cordis.entry')])
