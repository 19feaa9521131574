# Pristine's settings. Restart dsh after a change; `pristine doctor` checks them.
# Rows of your own can follow these. `pristine install --upgrade` keeps your changes.

# Opens each fresh session with one pure Minimal request.
- id: warmup-bootstrap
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

# Mounts this host's own Standard preset, with Minimal's bash and editor.
- id: catalog-swap
  name: ./catalog-swap.mjs
  config:
    # The preset to start from.
    base: standard
    # The system prompt after the warmup: minimal or standard.
    systemPrompt: minimal
    # minimal keeps its state between calls. standard has approvals and background jobs.
    bash: minimal
    # Row ids of the base to leave out. `pristine doctor --rows` lists them.
    without: []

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
