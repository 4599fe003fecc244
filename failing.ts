// Lists the memories that you had to repeat, with the likely cause.
// Run: tsx failing.ts
import path from 'node:path'
import { script } from './helpers/command.ts'
import { failing } from './helpers/health.ts'
import { tilde } from './helpers/state.ts'
import { count } from './helpers/text.ts'

const about = 'Lists the memories that you had to repeat, with the likely cause.'
export const command = script(import.meta.url, { about }, (run, { project }) => {
  const all = failing(run, project)
  const lines = all.map(
    ({ text, dir, file, repeats, cause }) =>
      `${text}\n  repeated ${count(repeats.length, 'time')}; ${cause}; ${tilde(path.resolve(dir, file))}`,
  )
  run.say(lines.join('\n') || 'No memory is failing.')
  return all
})
