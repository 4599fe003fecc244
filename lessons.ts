// Lists every lesson in the ledger: saved, waiting, watched, rejected and superseded.
// Run: tsx lessons.ts [--project PATH] [--json]
import { script } from './helpers/command.ts'
import { isForAll, type Lesson, quotesAlone, repeatsOf, saidSoOften } from './helpers/lesson.ts'
import { keptSoOften, rateOfLesson } from './helpers/lessons/kept.ts'
import { ledger } from './helpers/lessons/ledger.ts'
import { inWords } from './helpers/phrases.ts'
import { memoryDir } from './helpers/projects/memory-dir.ts'
import { nameOf, projectOf } from './helpers/projects/projects.ts'
import type { Run } from './helpers/run.ts'
import { color, oneLine } from './helpers/text/text.ts'

const STATUS_ORDER = ['saved', 'waiting', 'watching', 'rejected', 'superseded']

function lessons(run: Run): object[] {
  const onlyDir = run.project && memoryDir(run, projectOf(run, run.project))
  const inScope = ledger(run).filter((lesson) => !run.project || lesson.dir === onlyDir || isForAll(lesson))
  const sorted = inScope.sort(byStoreAndStatus)
  if (!run.json) print(run, sorted)
  return sorted.map((lesson) => asJson(run, lesson))
}

const byStoreAndStatus = (a: Lesson, b: Lesson): number =>
  a.dir.localeCompare(b.dir) || STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status)

function print(run: Run, sorted: Lesson[]): void {
  if (!sorted.length) run.say('No lessons yet.')
  for (const [n, lesson] of sorted.entries()) {
    const { id, dir, text, status, why, evidence } = lesson
    const isFirstOfStore = dir !== sorted[n - 1]?.dir
    if (isFirstOfStore) run.say(color.bold(isForAll(lesson) ? 'All projects' : nameOf(lesson)))
    const rate = rateOfLesson(run, lesson)
    const details = evidence.length ? [inWords(saidSoOften(evidence))] : []
    if (rate?.moments) details.push(inWords(keptSoOften(rate)))
    const said = details.length ? ` (${details.join('; ')})` : ''
    const state = status === 'superseded' && lesson.movedTo ? 'moved' : (why ?? status)
    run.say(`  ${color.dim(id)} ${state.padEnd(10)} ${oneLine(text)}${color.dim(said)}`)
  }
}

/** `moments` and `kept` are null where Claude's tool calls do not show whether the lesson was kept. */
function asJson(run: Run, lesson: Lesson): object {
  const { id, project, text, kind, status, why } = lesson
  const { moments, kept } = rateOfLesson(run, lesson) ?? { moments: null, kept: null }
  const evidence = quotesAlone(lesson)
  return { id, project, text, kind, status, why, evidence, repeats: repeatsOf(lesson), moments, kept }
}

const about = 'Lists what dream has learned, what waits for review, and what it is only watching.'
export const command = script(import.meta.url, { about }, lessons)
