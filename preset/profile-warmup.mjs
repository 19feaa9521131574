// Gives a profile without presets the warmup row of agent.cordis.yml. `pristine install --profile` loads it.
//
// Some hosts do not boot if a row fails to load, so the other files of ours are imported where that can be caught.

/** @typedef {import('./pristine-loader.mjs').Host} Host */

export const name = 'profile-warmup'

const WARMUP_ROW = 'warmup-bootstrap'

/** @param {Host} ctx */
export async function apply(ctx) {
  const failure = await mountWarmup(ctx).catch(String)
  if (!failure) return
  const text = `sessions start without the warmup. Install Pristine again with \`--upgrade\`. The cause: ${failure}`
  try {
    const { warn } = await import('./pristine-loader.mjs')
    warn(ctx, text)
  } catch {
    console.error(`pristine: ${name}: ${text}`)
  }
}

/**
 * @param {Host} ctx
 * @returns {Promise<string | undefined>} Why the row did not mount, if it did not.
 */
async function mountWarmup(ctx) {
  const { mountRows, profileEntries, warn } = await import('./pristine-loader.mjs')
  const { presetRows } = await import('./register-preset.mjs')
  // A run with `--patch warmup.patch.yml` has the row already, with that file's settings.
  if (profileEntries(ctx).some(entry => entry.options.id === WARMUP_ROW)) return

  // Under `install --link`, this module's own URL is in the checkout and the settings are not.
  const here = new URL(ctx.fiber.entry?.options.name ?? import.meta.url, ctx.baseUrl).href
  const row = presetRows(ctx, here).find(({ id }) => id === WARMUP_ROW)
  // The boot waits for this plugin, so its row must not wait for the boot.
  if (row) return mountRows(ctx, { ...row, detached: false })
  warn(ctx, `sessions start without the warmup, because agent.cordis.yml has no row ${WARMUP_ROW} at its top level`)
}
