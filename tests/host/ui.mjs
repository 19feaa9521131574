// Goes through the real UI as a user would: picks Pristine, sends a prompt, sees both turns, and exports the session.
// Usage: node ui.mjs URL PROJECT SCREENSHOT EXPORT
import { writeFileSync } from 'node:fs'
import { chromium } from 'playwright-core'

const [url, project, screenshot, zip] = process.argv.slice(2)
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-background-networking'] })
const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1100, height: 720 } })
const click = name => page.getByRole('button', { name }).first().click()
let sessionId
page.on('request', request => { sessionId = request.postData()?.match(/session-[0-9a-f-]{36}/)?.[0] ?? sessionId })
try {
  await page.goto(url)
  await click('Continue')
  await click('Choose workspace')
  await click('Edit path')
  await page.keyboard.press('ControlOrMeta+a')
  await page.keyboard.type(`${project}\n`)
  await click(/^Open$/)
  await page.getByRole('button', { name: /Workspace Write/ }).waitFor()
  await click('Standard mode')
  await page.getByRole('menuitem', { name: /^Pristine/ }).click()
  await page.getByRole('button', { name: 'Pristine' }).waitFor()
  await page.getByRole('textbox').last().click()
  await page.keyboard.type('Why does the parser reject empty files?\n')
  await page.getByText('Understood.').first().waitFor()
  await page.getByText('reads the first line').first().waitFor()
  await page.getByText('Fix the parser').first().waitFor()
  const exported = await page.request.get(new URL(`/api/session.export?sessionId=${sessionId}&includeDescendants=true`, url).href)
  writeFileSync(zip, await exported.body())
  console.log(await page.locator('body').innerText())
} finally {
  await page.screenshot({ path: screenshot })
  await browser.close()
}
