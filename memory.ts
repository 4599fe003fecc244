// Reports the health of every memory store: what Claude loads, what it cuts, and what is wrong. No model, no writes.
// Run: tsx memory.ts [--project PATH] [--json] [--strict]
import { script } from './helpers/command.ts'
import { type Health, health } from './helpers/health.ts'
import { claudePath, tilde } from './helpers/locations.ts'
import { barred, isVanished } from './helpers/projects.ts'
import { allStores, dateOf, gauge, notes, type Store, sharing } from './helpers/store.ts'
import { clip, color, count, oneLine } from './helpers/text.ts'

function findings(store: Store, found: Health): string[] {
  const short = (text: string): string => clip(oneLine(text), 110)
  const written = (file: string, line: string): string => dateOf(store, file, line).day ?? 'on an unknown day'
  return [
    ...(isVanished(store) ? ['project folder not found: renamed, or on a disk that is unplugged?'] : []),
    ...(store.sharers.length ? [sharing(store)] : []),
    ...found.unloaded.map((line) => `cut: ${short(line)}`),
    ...found.deadLinks.map((target) => `dead link: ${short(target)}`),
    ...found.orphans.map((file) => `not in the index: ${file}`),
    ...found.duplicates.map(({ text, files }) => `duplicate in ${files.join(' and ')}: ${short(text)}`),
    ...found.relativeDates.map(
      ({ file, line, phrase }) => `relative date in ${file}: "${phrase}", written ${written(file, line)}`,
    ),
    ...found.staleReferences.map(
      ({ file, reference, movedTo }) =>
        `${movedTo ? `moved to ${movedTo}` : 'gone from the project'}: ${reference}, in ${file}`,
    ),
  ]
}

const about =
  'Reports what Claude will load from each memory store, and what is wrong there. Calls no model and writes nothing.'
const flags = { strict: { type: 'boolean', describe: 'Exit 1 on any finding' } } as const
export const command = script(import.meta.url, { about, flags }, (run, { project, strict, json }) => {
  const stores = allStores(run)
  barred(run).forEach(run.warn)
  if (!stores.length) run.warn(`No memory found${project ? ` for ${project}` : ` under ${claudePath('projects')}`}.`)
  return stores.map((store) => {
    const found = health(store)
    const problems = findings(store, found)
    if (strict && problems.length) process.exitCode = 1
    const loads = `Claude loads ${found.unloaded.length ? `all but ${count(found.unloaded.length, 'line')} of the` : 'the whole'} index; ${count(notes(store).length, 'note')} on demand.`
    const lines = [color.dim(tilde(store.dir)), gauge(found), loads, ...problems.map((line) => color.yellow(line))]
    if (!json)
      run.say(
        `${color.bold(tilde(store.project ?? '(project unknown)'))}\n${lines.map((line) => `  ${line}\n`).join('')}`,
      )
    return found
  })
})
