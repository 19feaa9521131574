# The warmup for one run of a profile without presets: dsh --profile headless --patch <this file>
- insert:
    # Before 0.1.2, dsh looks for ./ in the profile. The condition points it at this file's folder, and is false.
    - disabled: !!js >-
        (row => { if (row?.name?.startsWith('./')) row.name = new URL(row.name,
        process.getBuiltinModule('node:url').pathToFileURL(process.argv.find(argument =>
        argument.endsWith('warmup.patch.yml')).replace(/^--patch=/, ''))).href
        })(ctx[Symbol.for('cordis.entry')]?.options)
