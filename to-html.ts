// Writes the morning page into DREAM_VIEWER_DIR: dreams-DATE.html, dreams.html, and an entry in index.html.
// Run: tsx to-html.ts [DATE] [--open]
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { script } from './helpers/command.ts'
import { recordOf } from './helpers/install/nights.ts'
import { tilde } from './helpers/locations.ts'
import { type Written, writePages } from './helpers/page/pages.ts'
import type { Run } from './helpers/run.ts'

const OPENER = process.platform === 'darwin' ? 'open' : 'xdg-open'

/** Writes a night's page before the night is on record. A night in which nothing happened gets no dated page. */
export function page(run: Run): void {
  const isEventful = run.messages || run.changes || run.queued || run.errors.length || run.others
  const day = isEventful ? run.day : undefined
  // A run for one project is not recorded as a night.
  const tonight = run.project ? [] : [recordOf(run)]
  announce(run, writePages(run, { day, tonight }))
}

function announce(run: Run, { file }: Written): void {
  const label = run.dry ? 'Would write' : 'Page:'
  run.say(`${label} ${tilde(file)}`)
}

async function openInBrowser(file: string): Promise<void> {
  // xdg-open may last as long as the browser does, so dream waits only until it has started.
  const child = spawn(OPENER, [file], { detached: true, stdio: 'ignore' })
  await once(child, 'spawn').catch((error) => {
    throw new Error(`Cannot run ${OPENER}: ${error.message}. Open ${file} in a browser.`)
  })
  child.unref()
}

const about = 'Writes the morning page: what was learned, what waits, and the diary. A past DATE keeps its record.'
const flags = { open: { type: 'boolean', describe: 'Open the page in a browser' } } as const
export const command = script(import.meta.url, { about, takes: '[date]', flags }, async (run, args) => {
  if (run.day > run.today()) run.warn(`${run.day} has not come yet, so this is today's page.`)
  const written = writePages(run, { day: run.day, project: args.project })
  announce(run, written)
  if (args.open && !run.dry) await openInBrowser(written.file)
  return written
})
