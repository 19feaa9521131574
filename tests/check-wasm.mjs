// Fails unless each module named imports nothing and is under 400 kB.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'

for (const file of process.argv.slice(2)) {
  const bytes = readFileSync(file)
  assert.deepEqual(WebAssembly.Module.imports(new WebAssembly.Module(bytes)), [], `${file} has imports`)
  assert.ok(bytes.length < 400_000, `${file} has ${bytes.length} bytes`)
}
