// Lists every lesson in the ledger: saved, waiting, watched, rejected and superseded.
// Run: tsx lessons.ts [--project PATH] [--json]
import { script } from './helpers/command.ts'
import { ledger } from './helpers/ledger.ts'
import { quotesAlone, repeatsOf, saidSoOften } from './helpers/lessons.ts'
import { claudePath } from './helpers/locations.ts'
import { memoryDir } from './helpers/memory-dir.ts'
import { inWords } from './helpers/phrases.ts'
import { nameOf, projectOf } from './helpers/projects.ts'
import type { Run } from './helpers/run.ts'
import { color, oneLine } from './helpers/text.ts'

const ORDER = ['saved', 'waiting', 'watching', 'rejected', 'superseded']

function lessons(run: Run): object[] {
  const only = run.project && memoryDir(run, projectOf(run, run.project))
  const all = ledger(run)
    .filter(({ dir }) => !run.project || dir === only || dir === claudePath())
    .sort((a, b) => a.dir.localeCompare(b.dir) || ORDER.indexOf(a.status) - ORDER.indexOf(b.status))
  if (!all.length && !run.json) run.say('No lessons yet.')
  for (const [n, lesson] of run.json ? [] : all.entries()) {
    const { id, dir, text, status, why, evidence } = lesson
    if (dir !== all[n - 1]?.dir) run.say(color.bold(dir === claudePath() ? 'All projects' : nameOf(lesson)))
    const said = evidence.length ? ` (${inWords(saidSoOften(evidence))})` : ''
    run.say(`  ${color.dim(id)} ${(why ?? status).padEnd(10)} ${oneLine(text)}${color.dim(said)}`)
  }
  return all.map((lesson) => {
    const { id, project, text, kind, status, why } = lesson
    return { id, project, text, kind, status, why, evidence: quotesAlone(lesson), repeats: repeatsOf(lesson) }
  })
}

const about = 'Lists what dream has learned, what waits for review, and what it is only watching.'
export const command = script(import.meta.url, { about }, lessons)
