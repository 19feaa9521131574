builtin eval -- "$__pristine_script" </dev/null 2>/dev/null
