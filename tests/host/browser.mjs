// Uses the real UI as a user would. Each line on stdin is one action, [name, ...arguments], and gets one line back.
// Usage: node browser.mjs URL SCREENSHOT
import { writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { chromium } from 'playwright-core'

const [url, screenshot] = process.argv.slice(2)
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--disable-background-networking'] })
const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1100, height: 720 } })
page.setDefaultTimeout(90_000)
const click = name => page.getByRole('button', { name }).first().click()
const composer = () => page.getByRole('textbox').last()

const actions = {
  async open(project) {
    await page.goto(url)
    await click('Continue')
    await click('Choose workspace')
    await click('Edit path')
    await page.keyboard.press('ControlOrMeta+a')
    await page.keyboard.type(`${project}\n`)
    await click(/^Open$/)
    await actions.waitForButton('Workspace Write')
    await click('Standard mode')
    await actions.choose('Pristine')
    await actions.waitForButton('Pristine')
  },
  click,
  choose: item => page.getByRole('menuitem', { name: new RegExp(`^${item}`) }).click(),
  async send(text) {
    await composer().click()
    await page.keyboard.type(`${text}\n`)
  },
  async pasteImage(png) {
    await composer().evaluate((element, base64) => {
      const clipboardData = new DataTransfer()
      clipboardData.items.add(new File([Uint8Array.from(atob(base64), c => c.charCodeAt(0))], 'pixel.png', { type: 'image/png' }))
      element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }))
    }, png)
    await page.getByRole('button', { name: /^Remove image/ }).waitFor({ state: 'attached' })
  },
  waitFor: text => page.getByText(text).first().waitFor(),
  waitForButton: name => page.getByRole('button', { name }).first().waitFor(),
  waitForIdle: () => page.getByRole('button', { name: 'Stop generating' }).waitFor({ state: 'detached' }),
  // What the page shows once it has had time to react. Nothing signals that it will not change again.
  async look() {
    await page.waitForTimeout(1000)
    await page.screenshot({ path: screenshot })
    return {
      text: await page.locator('body').innerText(),
      rowKinds: await page.locator('[data-chat-flow-kind]').evaluateAll(rows => rows.map(row => row.dataset.chatFlowKind)),
      draft: await composer().evaluate(element => element.value ?? element.innerText.trim()),
      draftImages: await page.getByRole('button', { name: /^Remove image/ }).count(),
    }
  },
  // The text of each row of the Trajectory.
  async trajectory() {
    await page.getByText('Trajectory', { exact: true }).click()
    await actions.look()
    return page.locator('[data-trajectory-row-key]').allInnerTexts()
  },
  async export(sessionId, file) {
    const exported = await page.request.get(new URL(`/api/session.export?sessionId=${sessionId}&includeDescendants=true`, url).href)
    writeFileSync(file, await exported.body())
  },
}

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...input] = JSON.parse(line)
  try {
    console.log(JSON.stringify({ Ok: await actions[name](...input) ?? null }))
  } catch (error) {
    await page.screenshot({ path: screenshot })
    console.log(JSON.stringify({ Err: `${error}\n${await page.locator('body').innerText()}` }))
  }
}
await browser.close()
