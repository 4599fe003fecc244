// Lessons for all projects. Each is a lesson of its own, made from those that the person gave in one or more projects.
// It is saved in the `everywhere` file unattended only if it is about the person, and otherwise offered.
import path from 'node:path'
import { hasAgreed } from '../journal/consent.ts'
import {
  allProjectsPlace,
  fate,
  hasYetToReplace,
  isForAll,
  isForGood,
  isLive,
  isPersonal,
  isRule,
  isSaved,
  joined,
  type Lesson,
  newLesson,
  saysSame,
  sharesEvidence,
} from '../lesson.ts'
import { stands } from '../lessons/find-line.ts'
import { isPrivate, isWithheld, ledger } from '../lessons/ledger.ts'
import { has } from '../lessons/named.ts'
import { tilde } from '../locations.ts'
import { obstacle } from '../memory/rule-edits.ts'
import { many, part, phrase } from '../phrases.ts'
import { everywhereFile } from '../projects/destinations.ts'
import { firstCommit } from '../projects/identity.ts'
import { globalClaudeMd } from '../projects/instructions.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import { gist } from '../text/compare.ts'
import { clip, groupBy } from '../text/text.ts'
import { flips } from './denials.ts'

// A path, an address or a host name belongs to some one project, client or machine.
const PLACE_NAME =
  /(^|[\s`"'(])[~.]?\/\w|\w\/\w+[./]\w|:\/\/|\w@\w|\d+\.\d+\.\d+\.\d+|\w\.(com|net|org|io|dev|jp|local|internal)\b/i

/** A lesson for all projects. `old` is the lesson of that file whose place it takes. */
export function forAllProjects(lesson: Lesson, old?: string): Lesson {
  const op = { op: 'claude-md', file: everywhereFile(), to: 'everywhere', old } as const
  return newLesson(allProjectsPlace(), lesson.text, lesson.time, {
    ...carriedOver(lesson),
    evidence: lesson.evidence,
    op,
    due: true,
  })
}

/** What the model said of a lesson, and what code doubts, hold wherever it goes. */
function carriedOver({
  kind,
  scope,
  explicit,
  widens,
  relevance,
  remind,
  needsGoAhead,
  stop,
  doubt,
  isOld,
}: Lesson): Partial<Lesson> {
  return { kind, scope, explicit, widens, relevance, remind, needsGoAhead, stop, doubt, isOld }
}

/** The projects in which the person's own words support a lesson. Clones of one repository count as one. */
export function projectsBehind(run: Run, { text, evidence }: Pick<Lesson, 'text' | 'evidence'>): string[] {
  const supporting = evidence.filter((quote) => !quote.doubt && !flips(quote.quote, text) && !isWithheld(run, quote))
  const projects = [...new Set(supporting.map(({ project }) => project))]
  if (projects.length < 2) return projects
  return [...groupBy(projects, firstCommitOrPath).values()].map(([project]) => project)
}

const firstCommitOrPath = (project: string): string => firstCommit(project) ?? project

/** The lesson with the doubt that makes it an offer, unless it may be saved unattended. */
export function offeredIfNeedBe(run: Run, lesson: Lesson): Lesson {
  if (mayGoUnattended(run, lesson)) return lesson
  const file = tilde(everywhereFile())
  const old = lesson.op?.op === 'claude-md' ? lesson.op.old : undefined
  const where = old
    ? phrase`for ${file}, which still says "${clip(old, 80)}"`
    : phrase`for ${file}, since you said it in ${many(projectsBehind(run, lesson).length, 'project')}`
  return {
    ...lesson,
    doubt: lesson.doubt ? phrase`${where}; ${part(lesson.doubt)}` : where,
    status: 'waiting',
    due: undefined,
  }
}

function mayGoUnattended(run: Run, lesson: Lesson): boolean {
  const { DREAM_REMIND, DREAM_APPLY } = run.settings
  if (DREAM_REMIND !== 'auto' || DREAM_APPLY !== 'auto' || !isPersonal(lesson) || fate(lesson).status !== 'saved')
    return false
  const projects = [...new Set(lesson.evidence.map(({ project }) => project))]
  const mayWriteIn = (project: string): boolean => hasAgreed(run, memoryDir(run, project) ?? '')
  const namesProject = projects.some((project) => has(lesson.text, path.basename(project)))
  return projects.every(mayWriteIn) && !namesProject && !PLACE_NAME.test(lesson.text)
}

/** A rule is not proposed if the file cannot take it, or if the person has turned it down for good anywhere. */
export function canGoEverywhere(run: Run, rule: { text: string }, lessons: readonly Lesson[]): boolean {
  if (obstacle(run, everywhereFile(), rule.text, true)) return false
  if (stands(unlessUnreadable(run, globalClaudeMd()) ?? '', rule)) return false
  return !lessons.some((lesson) => isForGood(lesson) && saysSame(lesson, rule))
}

/**
 * The lessons for all projects that the ledger calls for. That takes no model: light gives a lesson the very text of
 * the one that it repeats from another project.
 */
export function proposals(run: Run): Lesson[] {
  const all = ledger(run)
  const known = all.filter(isForAll)
  function mayMove(lesson: Lesson): boolean {
    if (isForAll(lesson) || lesson.isPlaced || lesson.until || lesson.extends || hasYetToReplace(lesson)) return false
    return isPersonal(lesson) ? isLive(lesson) : isSaved(lesson) && isRule(lesson)
  }
  return [...groupBy(all.filter(mayMove), ({ text }) => gist(text)).values()].flatMap((same) => {
    const saidForAll = same.some(({ scope, explicit }) => scope === 'everywhere' && explicit)
    if (same.length < 2 && !saidForAll) return []
    const twins = same.filter((one) => !isPrivate(run, one) && one.evidence.length)
    if (!twins.length) return []
    const [first] = twins
    const evidence = joined(...twins.map((twin) => twin.evidence))
    if (known.some((one) => saysSame(one, first) || sharesEvidence(one.evidence, evidence))) return []
    const rule: Lesson = {
      ...first,
      evidence,
      time: run.time(),
      explicit: true,
      scope: twins.every(isPersonal) ? first.scope : undefined,
      widens: twins.some(({ widens }) => widens) || undefined,
      doubt: twins.find(({ doubt }) => doubt)?.doubt,
    }
    const isCalledFor = twins.some(({ scope }) => scope === 'everywhere') || projectsBehind(run, rule).length > 1
    return isCalledFor && canGoEverywhere(run, rule, all) ? forAllProjects(rule) : []
  })
}
