// Lists the lessons that you had to repeat: your words, the cause, and one next step.
// Run: tsx failing.ts
import path from 'node:path'
import { script } from './helpers/command.ts'
import { tilde } from './helpers/locations.ts'
import { type Failing, failing, STEPS } from './helpers/memory/failing-rules.ts'
import { inWords } from './helpers/phrases.ts'
import { dayOf } from './helpers/text/days.ts'
import { color, count, oneLine } from './helpers/text/text.ts'

const QUOTES = 3

function show(rule: Failing): string {
  const { text, dir, file, repeats, next } = rule
  const quotes = repeats.slice(-QUOTES).map(({ time, quote }) => `  ${dayOf(time)} “${quote}”`)
  const step = inWords(STEPS[next.step])
  return [
    color.bold(oneLine(text)),
    `  repeated ${count(repeats.length, 'time')}; ${causeOf(rule)}${tilde(path.resolve(dir, file))}`,
    ...quotes,
    next.command ? `  → ${step}: ${next.command}` : `  → ${step}.`,
  ].join('\n')
}

function causeOf({ cause, proved }: Failing): string {
  if (!cause) return ''
  return proved ? `the transcript shows that it was ${cause}; ` : `probably ${cause}; `
}

const about = 'Lists the lessons that you had to repeat, with the cause and one next step.'
export const command = script(import.meta.url, { about }, (run, { project }) => {
  const all = failing(run, project)
  run.say(all.map(show).join('\n\n') || 'No lesson is failing.')
  return all
})
