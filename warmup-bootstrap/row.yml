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
