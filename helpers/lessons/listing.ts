// The list of lessons, for a person and as JSON.

import path from 'node:path'
import { isForAll, isSaved, type Lesson, quotesAlone, repeatsOf, saidSoOften } from '../lesson.ts'
import { tilde } from '../locations.ts'
import { inWords } from '../phrases.ts'
import { placeOfFile } from '../projects/destinations.ts'
import { limitingGlobs, wouldLoad } from '../projects/instructions.ts'
import { nameOf, projectOf } from '../projects/projects.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import { commandLine } from '../shell.ts'
import { frontmatter } from '../text/markdown.ts'
import { color, count, groupBy, oneLine } from '../text/text.ts'
import { keptSoOften, rateOfLesson } from './kept.ts'
import { holds, placeOf, recordedRuleFile } from './place.ts'

/** The statuses in the order of the list, each with its heading. */
const HEADINGS = {
  saved: 'Saved',
  waiting: 'Waiting for your review',
  watching: 'Watched, in case you say it again',
  rejected: 'Taken out',
  superseded: 'Superseded',
}
const ORDER = Object.keys(HEADINGS)
/** What --status takes: a status, or the way in which a lesson ended. */
export const STATUSES = [...ORDER, 'forgotten', 'deleted', 'undone', 'moved']
// A longer list ends with its totals, and says how to narrow it.
const LONG_LIST = 20

const stateOf = ({ status, why, movedTo }: Lesson): string =>
  status === 'superseded' && movedTo ? 'moved' : (why ?? status)

export const hasStatus = (lesson: Lesson, status: string): boolean =>
  lesson.status === status || stateOf(lesson) === status

export const byStoreAndStatus = (a: Lesson, b: Lesson): number =>
  a.dir.localeCompare(b.dir) || ORDER.indexOf(a.status) - ORDER.indexOf(b.status)

/** The current project comes last, after the lessons for all projects, so that both are still on the screen. */
export function listing(run: Run, sorted: Lesson[]): string {
  const here = projectOf(run, '.')
  function nearness([first]: Lesson[]): number {
    if (first.project === here) return 2
    return isForAll(first) ? 1 : 0
  }
  const projects = [...groupBy(sorted, ({ dir, project }) => `${dir} ${project}`).values()]
  const sections = projects.sort((a, b) => nearness(a) - nearness(b)).map((lessons) => section(run, lessons))
  if (sorted.length > LONG_LIST) sections.push(totals(sorted))
  return sections.join('\n\n')
}

function section(run: Run, lessons: Lesson[]): string {
  const lines = [color.bold(isForAll(lessons[0]) ? 'All projects' : nameOf(lessons[0]))]
  for (const group of groupBy(lessons, ({ status }) => status).values()) {
    lines.push(`  ${HEADINGS[group[0].status]} (${group.length})`)
    lines.push(...group.map((lesson) => row(run, lesson)))
  }
  return lines.join('\n')
}

/** The second column is the place of a saved lesson, and the state of any other. */
function row(run: Run, lesson: Lesson): string {
  const { id, text, evidence } = lesson
  const { place, file } = placeOf(run, lesson)
  const rate = rateOfLesson(run, lesson)
  const details = evidence.length ? [inWords(saidSoOften(evidence))] : []
  if (rate?.moments) details.push(inWords(keptSoOften(rate)))
  if (file && recordedRuleFile(lesson)) details.push(...aboutRuleFile(run, lesson, file))
  const after = details.length ? ` (${details.join('; ')})` : ''
  return `    ${color.dim(id)} ${(place ?? stateOf(lesson)).padEnd(10)} ${oneLine(text)}${color.dim(after)}`
}

/** What keeps Claude from reading a lesson in an instruction file just once, in every session. */
function aboutRuleFile(run: Run, lesson: Lesson, file: string): string[] {
  if (!holds(run, file, lesson)) return [`not in ${tilde(file)} now, or edited there`]
  const globs = limitingGlobs(frontmatter(unlessUnreadable(run, file) ?? '').head)
  if (globs.length) return [`only for ${oneLine(globs.join(', '))}`]
  if (!lesson.isPlaced || placeOfFile(file) !== 'agents') return []

  // A CLAUDE.md or an import that came later changes whether Claude loads AGENTS.md.
  const loadsFile = wouldLoad(run, path.dirname(file), file)
  const isInMemoryToo = Boolean(lesson.alsoIn)
  const remedy = `To mend that: ${commandLine('lessons', 'move', lesson.id, '--to', 'agents')}`
  if (loadsFile && isInMemoryToo) return [`Claude loads it twice now. ${remedy}`]
  if (!loadsFile && !isInMemoryToo) return [`Claude does not load it now. ${remedy}`]
  return []
}

function totals(lessons: Lesson[]): string {
  const saved = lessons.filter(isSaved).length
  const narrowed = `${commandLine('lessons')} [--find TEXT] [--status STATUS] [--project .]`
  return `${count(lessons.length, 'lesson')}, ${saved} saved. To see fewer: ${narrowed}`
}

/** `moments` and `kept` are null where Claude's tool calls do not show whether the lesson was kept. */
export function asJson(run: Run, lesson: Lesson): object {
  const { id, project, text, kind, status, why } = lesson
  const { moments, kept } = rateOfLesson(run, lesson) ?? { moments: null, kept: null }
  const { place, file } = placeOf(run, lesson)
  const evidence = quotesAlone(lesson)
  return { id, project, text, kind, status, why, evidence, repeats: repeatsOf(lesson), moments, kept, place, file }
}
