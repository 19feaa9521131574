// Has the model run a command, picks Read Only from the access menu, and has it run another.
// Usage: node ui-access.mjs URL PROJECT SCREENSHOT
import { chromium } from 'playwright-core'

const [url, project, screenshot] = process.argv.slice(2)
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-background-networking'] })
const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1100, height: 720 } })
const button = name => page.getByRole('button', { name }).first()
async function write(file) {
  await page.getByRole('textbox').last().click()
  await page.keyboard.type(`Write ${file}\n`)
  await page.getByText(`Tried ${file}.`).first().waitFor()
}
try {
  await page.goto(url)
  await button('Continue').click()
  await button('Choose workspace').click()
  await button('Edit path').click()
  await page.keyboard.press('ControlOrMeta+a')
  await page.keyboard.type(`${project}\n`)
  await button(/^Open$/).click()
  await button(/Workspace Write/).waitFor()
  await button('Standard mode').click()
  await page.getByRole('menuitem', { name: /^Pristine/ }).click()
  await button('Pristine').waitFor()

  await write('before')
  await button(/Workspace Write/).click()
  await page.getByRole('menuitem', { name: /Read Only/ }).click()
  await button(/Read Only/).waitFor()
  await write('after')
} finally {
  await page.screenshot({ path: screenshot })
  await browser.close()
}
