// Prints all that you typed, once, with secrets masked.
// Run: tsx gather.ts [DATE] [--days N] [--json]
import { daysFlag, script } from './helpers/command.ts'
import { tilde } from './helpers/locations.ts'
import { newRun } from './helpers/run.ts'
import { type Gathered, gatherMessages, nothingFound, type Range, WEEK } from './helpers/sessions.ts'
import { addDays, color, count, oneLine, timeOf } from './helpers/text.ts'

/** For other programs. */
export const gather = (range: Range): Gathered => gatherMessages(newRun(), range)

const about = 'Prints what you typed, oldest first, in the days that end today or on DATE.'
const flags = daysFlag(WEEK)
export const command = script(import.meta.url, { about, takes: '[date]', flags }, (run, { days, project, json }) => {
  const range = { from: addDays(run.day, 1 - days), to: run.day, project }
  const found = gatherMessages(run, range)
  const lines = found.messages.map(({ id, time, session, project, text, context }) =>
    json
      ? JSON.stringify({ id, time, session, project, text, context })
      : `${color.dim(`${timeOf(time)} ${tilde(project)}`)}  ${oneLine(text)}`,
  )
  if (!lines.length) return run.warn(nothingFound(run, found, range))
  run.print(lines.join('\n'))
  if (!json) run.print(color.dim(`${count(lines.length, 'message')} in ${count(found.sources.length, 'file')}`))
})
