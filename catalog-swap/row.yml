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
