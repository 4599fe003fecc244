// Prints all that you typed, once, with secrets masked.
// Run: tsx gather.ts [DATE] [--days N] [--json]
import { daysFlag, script } from './helpers/command.ts'
import { tilde } from './helpers/locations.ts'
import { newRun, type Run } from './helpers/run.ts'
import { type Gathered, gatherMessages, nothingFound, type Range, WEEK } from './helpers/sources/sessions.ts'
import { addDays, timeOf } from './helpers/text/days.ts'
import { color, count, oneLine } from './helpers/text/text.ts'

type Message = Gathered['messages'][number]

/** Returns the same messages as data, for programs that import this file. */
export const gather = (range: Range): Gathered => gatherMessages(newRun(), range)

function main(run: Run, { days }: { days: number }): void {
  const firstDay = addDays(run.day, 1 - days)
  const range = { from: firstDay, to: run.day, project: run.project }
  const found = gatherMessages(run, range)
  const { messages, sources } = found
  if (!messages.length) {
    run.warn(nothingFound(run, found, range))
  } else if (run.json) {
    run.print(messages.map(jsonLine).join('\n'))
  } else {
    run.print(messages.map(textLine).join('\n'))
    run.print(color.dim(`${count(messages.length, 'message')} in ${count(sources.length, 'file')}`))
  }
}

function jsonLine({ id, time, session, project, text, context }: Message): string {
  return JSON.stringify({ id, time, session, project, text, context })
}

function textLine({ time, project, text }: Message): string {
  const label = color.dim(`${timeOf(time)} ${tilde(project)}`)
  return `${label}  ${oneLine(text)}`
}

const about = 'Prints what you typed, oldest first, in the days that end today or on DATE.'
const flags = daysFlag(WEEK)
export const command = script(import.meta.url, { about, takes: '[date]', flags }, main)
