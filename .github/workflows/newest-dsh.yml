name: Newest dsh

# Users run a newer dsh than the releases that CI tests. This finds out early when one breaks Pristine.
on:
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:
    inputs:
      release:
        description: A version or tag of @deepseek-ai/dsh
        default: latest

permissions:
  contents: read

jobs:
  host-tests:
    strategy:
      fail-fast: false
      matrix:
        release: ${{ fromJSON(inputs.release && format('[{0}]', toJSON(inputs.release)) || '["latest", "next"]') }}
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95-bookworm
      # The hosts' sandbox needs user namespaces.
      options: --privileged
    timeout-minutes: 60
    env:
      RELEASE: ${{ matrix.release }}
      PRISTINE_NEWEST_DSH: /opt/dsh/node_modules/.bin
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: apt-get update -qq && apt-get install -y -qq bubblewrap python3-pip
      - run: git config --global --add safe.directory "$PWD"
      - name: Install dsh
        run: |
          mkdir /opt/dsh
          cd /opt/dsh
          echo '{"private": true}' >package.json
          npx --yes pnpm@10 add --node-linker=hoisted --config.dangerouslyAllowAllBuilds=true "@deepseek-ai/dsh@$RELEASE"
          DSH_HOME=/opt/dsh/home DSH_TELEMETRY_DISABLED=1 "$PRISTINE_NEWEST_DSH/dsh" --version
      - name: Run the imitation's tests on it
        run: |
          cargo test --locked --workspace --test hosts -- --include-ignored ::imitation drift:: --skip drift::the_imitation
