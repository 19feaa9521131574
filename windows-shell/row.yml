# On Windows: bash in Full access, pwsh in the sandboxed modes.
- id: windows-shell-bootstrap
  name: ./windows-shell.mjs
  disabled: !!js process.platform !== 'win32'
  config:
    # git-bash, wsl or pwsh.
    windowsShell: git-bash
    # Where bash.exe is, in single quotes: 'D:\Git\bin\bash.exe'. With null, Pristine finds it.
    gitBashPath: null
    # An installed WSL distribution. With null, the default one.
    wslDistro: null
