// Opens the page of a scratch home in a real browser, which is kept off the network.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { after } from 'node:test'
import { pathToFileURL } from 'node:url'
import { type Browser, chromium, firefox } from 'playwright-core'
import { inProcess } from './call.ts'
import { OUTER_ENV, scratch } from './home.ts'

export const PHONE = { viewport: { width: 390, height: 664 } }
export const DESKTOP = { viewport: { width: 1280, height: 800 } }

// A slow machine may take this long to start a browser, or to do one step in it.
const TIMEOUT_MS = 120_000
const CHROMIUM_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
]
// Playwright's own profile already turns off updates and telemetry.
const FIREFOX_PREFERENCES = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'toolkit.telemetry.enabled': false,
  'app.update.auto': false,
}

function onPath(...names: string[]): string | undefined {
  const files = OUTER_ENV.PATH.split(':').flatMap((dir) => names.map((name) => path.join(dir, name)))
  return files.find((file) => fs.existsSync(file))
}

/** `options` go to a test, and skip it where the browser is not installed. The browser starts on first use. */
function engine(name: string, executablePath: string | undefined, launch: (common: object) => Promise<Browser>) {
  let started: Promise<Browser> | undefined
  after(async () => (await started)?.close())

  /** Opens a page. Each request that leaves the pages' folder, and each error, is noted in `trouble`. */
  async function visit(home, pageOptions = {}, file = 'dreams.html') {
    started ??= launch({ executablePath, timeout: TIMEOUT_MS, env: { HOME: scratch().dir, PATH: '/usr/bin:/bin' } })
    const page = await (await started).newPage(pageOptions)
    page.setDefaultTimeout(TIMEOUT_MS)
    const { file: latest } = await home.json('page --dry-run')
    const folder = pathToFileURL(path.dirname(latest)).href
    const trouble: string[] = []
    await page.route(
      (asked) => !asked.href.startsWith(folder),
      (route) => trouble.push(route.request().url()) && route.abort(),
    )
    page.on('console', (message) => trouble.push(message.text()))
    page.on('pageerror', (error) => trouble.push(error.message))
    await page.goto(`${folder}/${file}`)
    return { page, trouble, text: (selector: string) => page.locator(selector).allTextContents() }
  }
  return { name, visit, options: { skip: !executablePath && `${name} is not on the PATH` } }
}

export const CHROMIUM = engine('Chromium', onPath('chromium', 'chromium-browser', 'google-chrome'), (common) =>
  chromium.launch({ ...common, args: CHROMIUM_FLAGS }),
)
export const FIREFOX = engine('Firefox', onPath('firefox-esr'), launchFirefox)

/** This channel drives an ordinary Firefox, through WebDriver BiDi. */
async function launchFirefox(common: object): Promise<Browser> {
  const browser = await firefox.launch({ ...common, channel: 'moz-firefox', firefoxUserPrefs: FIREFOX_PREFERENCES })
  // Playwright sets the colour scheme of every page with a command that Firefox ESR lacks, and has no option to skip it.
  const session = browser._connection.toImpl(browser)._browserSession
  const send = session.send.bind(session)
  session.send = async (method, params) => (method === 'emulation.setMediaFeaturesOverride' ? {} : send(method, params))
  return browser
}

/** A home in a time zone where it is about noon, so that no test meets a change of day. */
export function middayHome(settings = {}) {
  const hoursPastNoon = new Date().getUTCHours() - 12
  const sign = hoursPastNoon < 0 ? '' : '+'
  return inProcess({ TZ: `Etc/GMT${sign}${hoursPastNoon}`, ...settings })
}

/** Runs a command from the page in a shell, in a folder that is no project. */
export async function paste(home, command: string): Promise<void> {
  const { code, all } = await home.exec('sh', ['-c', command], { cwd: '/' })
  assert.equal(code, 0, `${command}\n${all}`)
}
