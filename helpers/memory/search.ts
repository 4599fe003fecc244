// Finds what the person means by the words or the id that they give to `why`, `forget` and `promote --to-claude-md`.
// A search may match loosely, since the person sees the result. What is then changed is found by find-line.ts.
import path from 'node:path'
import { isForAll, isOpen, isSaved, type Lesson, saysSame } from '../lesson.ts'
import { spotsOf, takenBy, wordsAt } from '../lessons/find-line.ts'
import { ledger, lessonsIn } from '../lessons/ledger.ts'
import { type Place, tilde } from '../locations.ts'
import { everywhereFile } from '../projects/destinations.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { bare, fold } from '../text/compare.ts'
import { clip } from '../text/text.ts'
import { allStores, storeIfReadable } from './read-store.ts'
import { INDEX, notes, type Store, textOf } from './store.ts'
import { statements } from './store-facts.ts'

const LISTED_RIVALS = 10

/** A line of memory. `text` is what it states: all of it, or the lesson that was asked for, if that is a part of it. */
export type Match = { store: Store; file: string; line: string; text: string }

/** Whether the text has these words, each from its start: "npm" is not in "pnpm", but "mock" is in "mocks". */
export function has(text: string, words: string): boolean {
  const marked = (plain: string): string => fold(plain).replace(/[a-z\d]+/g, '\0$&')
  return marked(text).includes(marked(words))
}

const wordsOf = (words: string): string[] => fold(words).split(' ')
const hasAll = (text: string, words: string): boolean => wordsOf(words).every((word) => has(text, word))

export const where = ({ store, file }: Match): string => tilde(path.join(store.dir, file))

export const lessonById = (run: Run, id: string): Lesson | undefined =>
  ledger(run).find((one) => one.id === id.trim().toLowerCase())

/** The lines of memory that hold these words, the line of the lesson with this id, or the first line of this note. */
export function findMemories(run: Run, words: string): Match[] {
  const lesson = lessonById(run, words)
  if (lesson) return lineOfLesson(run, lesson)
  const all = allStores(run).flatMap((store) => matchesIn(run, store, words))
  const inOrder = all.filter(({ text }) => has(text, words))
  if (all.length) return inOrder.length ? inOrder : all
  // The person may have reworded a lesson in the index, and its note has yet to follow.
  const reworded = lessonsWith(run, words).filter(({ formerly }) => formerly)
  return reworded.flatMap((one) => lineOfLesson(run, one))
}

function matchesIn(run: Run, store: Store, words: string): Match[] {
  // Most notes lack the words altogether, and need not be taken apart.
  const mayHold = (file: string): boolean =>
    file === words || wordsOf(words).every((word) => fold(textOf(store, file)).includes(word))
  const lines = statements(store, mayHold)
  const named = lines.find(({ file }) => file === words)
  const found = lines.filter((one) => (one.file === words ? one === named : hasAll(bare(one.line.text), words)))
  const taken = takenBy(found.length ? lessonsIn(run, store.dir) : [])
  return found.map(({ file, line: { raw } }) => {
    // Words that are whole sentences of a line mean those sentences, unless the line is one lesson.
    const [spot] = spotsOf(raw, { text: words }, taken)
    return { store, file, line: raw, text: spot && !spot.isWhole ? wordsAt(spot) : bare(raw) }
  })
}

/** Where a saved lesson stands in its store. Tidying may have moved it to another note. */
function lineOfLesson(run: Run, lesson: Lesson): Match[] {
  const store = isSaved(lesson) && !path.isAbsolute(lesson.file ?? '') ? storeIfReadable(run, lesson) : undefined
  if (!store) return []
  const taken = takenBy(lessonsIn(run, store.dir))
  const wordings = [lesson, ...(lesson.formerly ?? []).map((text) => ({ text }))]
  for (const file of [lesson.file ?? INDEX, ...notes(store)]) {
    const [spot] = wordings.flatMap((wanted) => spotsOf(textOf(store, file), wanted, taken))
    if (spot) return [{ store, file, line: spot.text, text: lesson.text }]
  }
  return []
}

/** The lesson with this id, or else those of the run's project that hold these words, whatever their status. */
export function lessonsWith(run: Run, words: string): Lesson[] {
  const byId = lessonById(run, words)
  if (byId) return [byId]
  const only = run.project && memoryDir(run, projectOf(run, run.project))
  const isInScope = (lesson: Lesson): boolean => !run.project || lesson.dir === only || isForAll(lesson)
  return ledger(run).filter((one) => isInScope(one) && hasAll(one.text, words))
}

/** The one memory that is meant. Throws, with the remedy, if there is none or more than one. */
export function findOne(run: Run, words: string): Match {
  const candidates = findMemories(run, words).map((match) => ({
    ...match.store,
    text: match.text,
    where: where(match),
    match,
  }))
  const one = theOne(run, words, candidates)
  if (!one) throw new Error(`No memory holds "${words}". \`${commandLine('memory')}\` lists the stores.`)
  return one.match
}

/** The one watched or waiting lesson that is meant, if any. Throws if there are several. */
export function findOpenLesson(run: Run, words: string): Lesson | undefined {
  const open = lessonsWith(run, words).filter(isOpen)
  return theOne(
    run,
    words,
    open.map((lesson) => ({ ...lesson, where: lesson.id, lesson })),
  )?.lesson
}

/** The one saved lesson for all projects that is meant, if any. Throws if the words may mean a line of memory as well. */
export function findLessonForAll(run: Run, words: string, inMemory: Match[]): Lesson | undefined {
  const lessons = lessonsWith(run, words).filter((one) => isSaved(one) && one.file === everywhereFile())
  if (!lessons.length) return undefined
  const candidates: (Candidate & { lesson?: Lesson })[] = [
    ...lessons.map((lesson) => ({ ...lesson, where: tilde(everywhereFile()), lesson })),
    // These get no preference for being the current project's, as a lesson for all is this project's too.
    ...inMemory
      .filter((match) => !lessons.some((lesson) => saysSame(lesson, match)))
      .map((match) => ({ dir: match.store.dir, project: null, text: match.text, where: where(match) })),
  ]
  return theOne(run, words, candidates)?.lesson
}

type Candidate = Place & { text: string; where: string }

/** Among several, that of the current folder's project is meant, and then one that says just these words. */
function theOne<T extends Candidate>(run: Run, words: string, all: T[]): T | undefined {
  const preferring = (some: T[], test: (one: T) => boolean): T[] => (some.some(test) ? some.filter(test) : some)
  const here = all.length > 1 ? projectOf(run, '.') : undefined
  const near = preferring(all, ({ project }) => project === here)
  const [one, ...more] = preferring(near, (one) => saysSame(one, { text: words }))
  const rivals = more.filter((other) => other.dir !== one.dir || !saysSame(other, one))
  if (!rivals.length) return one
  const list = [one, ...rivals].slice(0, LISTED_RIVALS).map(({ text, where }) => `  ${clip(text, 100)} (${where})`)
  throw new Error(`${rivals.length + 1} memories hold "${words}". Give more words, or --project:\n${list.join('\n')}`)
}
