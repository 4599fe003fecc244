// `why`, `forget` and `promote --to-claude-md` take any line of memory, as well as a LESSON. This finds that line.
// A search may match loosely, since the person sees the result. What is then changed is found by find-line.ts.
import path from 'node:path'
import { isForAll, isOpen, isSaved, type Lesson, saysSame } from '../lesson.ts'
import { spotsOf, takenBy, wordsAt } from '../lessons/find-line.ts'
import { lessonById, lessonsIn } from '../lessons/ledger.ts'
import { has, hasAll, LISTED_RIVALS, lessonsWith, oneLesson, preferring, wordsOf } from '../lessons/named.ts'
import { isInOwnRuleFile } from '../lessons/place.ts'
import { type Place, tilde } from '../locations.ts'
import { projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { bare, fold } from '../text/compare.ts'
import { clip } from '../text/text.ts'
import { allStores, storeIfReadable } from './read-store.ts'
import { INDEX, notes, type Store, textOf } from './store.ts'
import { statements } from './store-facts.ts'

/** A line of memory. `text` is what it states: all of it, or the lesson that was asked for, if that is a part of it. */
export type Match = { store: Store; file: string; line: string; text: string }

export const where = ({ store, file }: Match): string => tilde(path.join(store.dir, file))

/** The lines of memory that hold these words, the line of the lesson with this id, or the first line of this note. */
export function findMemories(run: Run, words: string): Match[] {
  const lesson = lessonById(run, words)
  if (lesson) return lineOfLesson(run, lesson)
  const all = allStores(run).flatMap((store) => matchesIn(run, store, words))
  const inOrder = all.filter(({ text }) => has(text, words))
  if (all.length) return inOrder.length ? inOrder : all
  // The words may be the start of an id, or a new wording in the index which the note has yet to follow.
  return lessonsWith(run, words).flatMap((one) => lineOfLesson(run, one))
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
export function lineOfLesson(run: Run, lesson: Lesson): Match[] {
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

/** The whole id, if the words are only the start of one. Otherwise it is the words. Throws if several ids start so. */
export function withWholeId(run: Run, words: string): string {
  const [first] = lessonsWith(run, words)
  if (!first || hasAll(first.text, words) || first.id === words) return words
  const isInMemory = allStores(run).some((store) => matchesIn(run, store, words).length)
  return isInMemory ? words : oneLesson(run, words).id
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

/** The one lesson in an instruction file of dream's or the person's choosing that is meant, if any. Throws if the words may mean a line of memory as well. */
export function findPlacedLesson(run: Run, words: string, inMemory: Match[]): Lesson | undefined {
  const named = lessonsWith(run, words).filter(isInOwnRuleFile)
  // Words that are in a line of this project's memory do not mean another project's rule.
  const here = projectOf(run, '.')
  const isNear = (one: Place): boolean => one.project === here
  const lessons = [...named, ...inMemory.map(({ store }) => store)].some(isNear)
    ? named.filter((one) => isNear(one) || isForAll(one))
    : named
  if (!lessons.length) return undefined
  const candidates: (Candidate & { lesson?: Lesson })[] = [
    ...lessons.map((lesson) => ({ ...lesson, project: null, where: lesson.id, lesson })),
    // None gets a preference for being the current project's, as a lesson for all is this project's too.
    ...inMemory
      .filter((match) => !lessons.some(isNear) || isNear(match.store))
      .filter((match) => !lessons.some((lesson) => saysSame(lesson, match)))
      .map((match) => ({ dir: match.store.dir, project: null, text: match.text, where: where(match) })),
  ]
  return theOne(run, words, candidates)?.lesson
}

type Candidate = Place & { text: string; where: string }

/** Among several, that of the current folder's project is meant, and then one that says just these words. */
function theOne<T extends Candidate>(run: Run, words: string, all: T[]): T | undefined {
  const here = all.length > 1 ? projectOf(run, '.') : undefined
  const near = preferring(all, ({ project }) => project === here)
  const [one, ...more] = preferring(near, (one) => saysSame(one, { text: words }))
  const rivals = more.filter((other) => other.dir !== one.dir || !saysSame(other, one))
  if (!rivals.length) return one
  const list = [one, ...rivals].slice(0, LISTED_RIVALS).map(({ text, where }) => `  ${clip(text, 100)} (${where})`)
  throw new Error(`${rivals.length + 1} memories hold "${words}". Give more words, or --project:\n${list.join('\n')}`)
}
