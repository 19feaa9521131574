// Runs inside a single-file dsh and copies the presets packed in it to PRESETS_TO.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'

export function apply() {
  const scope = '/snapshot/node/node_modules/@deepseek-ai'
  const roots = [scope, new Error().stack.match(/\/snapshot\/.*?\/@deepseek-ai/)[0]]
  const packed = roots.flatMap(root => [root, `${root}/dsh/node_modules/@deepseek-ai`, `${root}/dsh-web-app/node_modules/@deepseek-ai`])
    .map(root => `${root}/dsh-agent-presets/presets`).find(folder => existsSync(`${folder}/standard/agent.cordis.yml`))
  for (const id of ['standard', 'minimal']) {
    mkdirSync(`${process.env.PRESETS_TO}/${id}`, { recursive: true })
    writeFileSync(`${process.env.PRESETS_TO}/${id}/agent.cordis.yml`, readFileSync(`${packed}/${id}/agent.cordis.yml`))
  }
  // An orderly exit in the middle of the boot can hang.
  process.kill(process.pid, 'SIGKILL')
}
