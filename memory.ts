// Reports the health of every memory store: what Claude loads, what it cuts, and what is wrong. No model, no writes.
// Run: tsx memory.ts [--project PATH] [--json] [--strict]
import { script } from './helpers/command.ts'
import { claudePath, tilde } from './helpers/locations.ts'
import { type Health, health } from './helpers/memory/health.ts'
import { dateOf } from './helpers/memory/line-dates.ts'
import { gauge } from './helpers/memory/load-limit.ts'
import { allStores } from './helpers/memory/read-store.ts'
import { notes, type Store, sharing } from './helpers/memory/store.ts'
import { barred } from './helpers/projects/places.ts'
import { isVanished } from './helpers/projects/projects.ts'
import type { Run } from './helpers/run.ts'
import { clip, color, count, oneLine } from './helpers/text/text.ts'

const EXCERPT_CHARS = 110

function main(run: Run, { strict }: { strict?: boolean }): Health[] {
  const stores = allStores(run)
  for (const warning of barred(run)) run.warn(warning)
  if (!stores.length) {
    const where = run.project ? `for ${run.project}` : `under ${claudePath('projects')}`
    run.warn(`No memory found ${where}.`)
  }
  const reports: Health[] = []
  for (const store of stores) {
    const report = health(store)
    const problems = problemsOf(store, report)
    if (strict && problems.length) process.exitCode = 1
    if (!run.json) run.say(summary(store, report, problems))
    reports.push(report)
  }
  return reports
}

/** One line for each thing that is wrong. */
function problemsOf(store: Store, report: Health): string[] {
  const lines: string[] = []
  if (isVanished(store)) lines.push('project folder not found: renamed, or on a disk that is unplugged?')
  if (store.sharers.length) lines.push(sharing(store))
  for (const line of report.unloaded) lines.push(`cut: ${excerpt(line)}`)
  for (const target of report.deadLinks) lines.push(`dead link: ${excerpt(target)}`)
  for (const file of report.orphans) lines.push(`not in the index: ${file}`)
  for (const { text, files } of report.duplicates) lines.push(`duplicate in ${files.join(' and ')}: ${excerpt(text)}`)
  for (const { file, line, phrase } of report.relativeDates) {
    const when = dateOf(store, file, line).day ?? 'on an unknown day'
    lines.push(`relative date in ${file}: "${phrase}", written ${when}`)
  }
  for (const { file, reference, movedTo } of report.staleReferences) {
    const fate = movedTo ? `moved to ${movedTo}` : 'gone from the project'
    lines.push(`${fate}: ${reference}, in ${file}`)
  }
  return lines
}

const excerpt = (text: string): string => clip(oneLine(text), EXCERPT_CHARS)

function summary(store: Store, report: Health, problems: string[]): string {
  const title = color.bold(tilde(store.project ?? '(project unknown)'))
  const cutLines = report.unloaded.length
  const loaded = cutLines ? `all but ${count(cutLines, 'line')} of the index` : 'the whole index'
  const lines = [
    color.dim(tilde(store.dir)),
    gauge(report),
    `Claude loads ${loaded}; ${count(notes(store).length, 'note')} on demand.`,
    ...problems.map((problem) => color.yellow(problem)),
  ]
  const body = lines.map((line) => `  ${line}\n`).join('')
  return `${title}\n${body}`
}

const about =
  'Reports what Claude will load from each memory store, and what is wrong there. Calls no model and writes nothing.'
const flags = { strict: { type: 'boolean', describe: 'Exit 1 on any finding' } } as const
export const command = script(import.meta.url, { about, flags }, main)
