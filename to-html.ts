// Writes the morning page into DREAM_VIEWER_DIR: dreams-DATE.html, dreams.html, and an entry in index.html.
// Run: tsx to-html.ts [DATE] [--open]
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import os from 'node:os'
import path from 'node:path'
import { script } from './helpers/command.ts'
import { type NightRecord, recordOf } from './helpers/nights.ts'
import { morning, render } from './helpers/page.ts'
import type { Run } from './helpers/run.ts'
import { listDir, tilde } from './helpers/state.ts'

const OPENER = process.platform === 'darwin' ? 'open' : 'xdg-open'
const ENTRY = /<li><a href="dreams-([\d-]{10})\.html">.*?<\/li>/g
const NEW_INDEX = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Dreams</title>
<body style="font: 1.1rem/2 system-ui, sans-serif; max-width: 40rem; margin: 3rem auto">
</body>
`

/** A night's page, written before the night is on record. A night for one project leaves the others on it. */
export function page(run: Run): void {
  writePage(run, undefined, run.project ? [] : [recordOf(run)])
}

function writePage(
  run: Run,
  project?: string,
  tonight?: NightRecord[],
): { day: string; file: string; files: string[]; awaiting: number } {
  // An unattended night runs in whatever folder it was started from.
  const dir = path.resolve(os.homedir(), run.settings.DREAM_VIEWER_DIR)
  const data = morning(run, project, tonight)
  const html = render(run, data)
  const name = `dreams-${run.day}.html`
  const texts = new Map([[name, html]])
  const isNewer = (other: string): boolean => /^dreams-[\d-]{10}\.html$/.test(other) && other > name
  if (run.day >= run.today() || !listDir(dir).some(isNewer)) texts.set('dreams.html', html)
  try {
    const index = run.read(path.join(dir, 'index.html')) || NEW_INDEX
    if (!index.includes(name)) texts.set('index.html', withEntry(index, run.day))
  } catch (error) {
    run.warn(`The page is not listed. ${(error as Error).message}`)
  }
  try {
    // Private, since the page quotes the person.
    for (const [name, text] of texts) run.save(path.join(dir, name), text, 0o600)
  } catch (error) {
    throw new Error(`${(error as Error).message} Or set DREAM_VIEWER_DIR to a writable folder.`)
  }
  const file = path.join(dir, name)
  run.say(`${run.dry ? 'Would write' : 'Page:'} ${tilde(file)}`)
  return {
    day: run.day,
    file,
    files: [...texts.keys()].map((name) => path.join(dir, name)),
    awaiting: data.items.length,
  }
}

/** Adds a day among the other days, newest first, and changes no other byte. */
function withEntry(index: string, day: string): string {
  const eol = index.includes('\r\n') ? '\r\n' : '\n'
  const entry = `<li><a href="dreams-${day}.html">🌙 ${day}</a></li>`
  const insert = (at: number, text: string): string => index.slice(0, at) + text + index.slice(at)
  const days = [...index.matchAll(ENTRY)]
  const [older, last] = [days.find(([, other]) => other < day), days.at(-1)]
  if (older) return insert(older.index, entry + eol)
  if (last) return insert(last.index + last[0].length, eol + entry)
  const end = [...index.matchAll(/<\/body\s*>/gi)].at(-1)?.index ?? index.length
  return insert(end, ['<ul class="dreams">', entry, '</ul>', ''].join(eol))
}

async function open(file: string): Promise<void> {
  // xdg-open may last as long as the browser does.
  const child = spawn(OPENER, [file], { detached: true, stdio: 'ignore' })
  await once(child, 'spawn').catch((error) => {
    throw new Error(`Cannot run ${OPENER}: ${error.message}. Open ${file} in a browser.`)
  })
  child.unref()
}

const about = 'Writes the morning page: the diary of today or of DATE, with review and memory as they are now.'
const flags = { open: { type: 'boolean', describe: 'Open the page in a browser' } } as const
export const command = script(import.meta.url, { about, takes: '[date]', flags }, async (run, args) => {
  const written = writePage(run, args.project)
  if (args.open && !run.dry) await open(written.file)
  return written
})
