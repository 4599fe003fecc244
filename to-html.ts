// Writes the morning page into DREAM_VIEWER_DIR: dreams-DATE.html, dreams.html, and an entry in index.html.
// Run: tsx to-html.ts [DATE] [--open]
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { script } from './helpers/command.ts'
import { tilde } from './helpers/locations.ts'
import { recordOf } from './helpers/nights.ts'
import { type Written, writePages } from './helpers/pages.ts'
import type { Run } from './helpers/run.ts'

const OPENER = process.platform === 'darwin' ? 'open' : 'xdg-open'

/** A night's page, written before the night is on record. One in which nothing happened gets no record of its own. */
export function page(run: Run): void {
  const { messages, changes, queued, errors, others } = run
  const day = messages || changes || queued || errors.length || others ? run.day : undefined
  tell(run, writePages(run, { day, tonight: run.project ? [] : [recordOf(run)] }))
}

const tell = (run: Run, { file }: Written): void => run.say(`${run.dry ? 'Would write' : 'Page:'} ${tilde(file)}`)

async function open(file: string): Promise<void> {
  // xdg-open may last as long as the browser does.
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
  tell(run, written)
  if (args.open && !run.dry) await open(written.file)
  return written
})
