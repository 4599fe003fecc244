// Finds the lesson that a person means by LESSON: an id, words that it holds, or the start of an id.
// A search may match loosely, since the person sees the result. What is then changed is found by find-line.ts.
import { isForAll, isLive, type Lesson, saysSame } from '../lesson.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { nameOf, projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { fold } from '../text/compare.ts'
import { clip, oneLine } from '../text/text.ts'
import { ledger, lessonById } from './ledger.ts'

export const LISTED_RIVALS = 10

/** Whether the text has these words, each from its start: "npm" is not in "pnpm", but "mock" is in "mocks". */
export function has(text: string, words: string): boolean {
  const marked = (plain: string): string => fold(plain).replace(/[a-z\d]+/g, '\0$&')
  return marked(text).includes(marked(words))
}

export const wordsOf = (words: string): string[] => fold(words).split(' ')
export const hasAll = (text: string, words: string): boolean => wordsOf(words).every((word) => has(text, word))

/** The lessons of the project that --project names, with those for all projects. Without that flag, it is all lessons. */
export function lessonsInScope(run: Run): Lesson[] {
  const only = run.project && memoryDir(run, projectOf(run, run.project))
  return ledger(run).filter((lesson) => !run.project || lesson.dir === only || isForAll(lesson))
}

/** The lesson with this id, or else those that hold these words, or else those whose id starts so. Any status counts. */
export function lessonsWith(run: Run, words: string): Lesson[] {
  const byId = lessonById(run, words)
  if (byId) return [byId]
  const inScope = lessonsInScope(run)
  // Words come before the start of an id, because a word such as "add" or "2026" could be either.
  const byWords = inScope.filter(({ text }) => hasAll(text, words))
  return byWords.length ? byWords : inScope.filter(({ id }) => id.startsWith(fold(words)))
}

/** The one lesson that is meant, or undefined if none matches. If several do, it throws and lists them. */
export function lessonNamed(run: Run, words: string): Lesson | undefined {
  let found = lessonsWith(run, words)
  // The start of an id must be unique as it is. Words may be read in the light of where the person is.
  if (found.length > 1 && hasAll(found[0].text, words)) {
    const here = projectOf(run, '.')
    const isExact = (lesson: Lesson): boolean => saysSame(lesson, { text: words })
    // A lesson that has become a part of another is known by that one.
    found = preferring(found, ({ movedTo }) => !movedTo)
    found = preferring(found, (lesson) => isLive(lesson) || isExact(lesson))
    if (found.some(({ project }) => project === here))
      found = found.filter((lesson) => lesson.project === here || isForAll(lesson))
    found = preferring(preferring(found, isExact), isLive)
  }
  if (found.length <= 1) return found[0]
  const list = found.slice(0, LISTED_RIVALS).map(rivalLine)
  throw new Error(`${found.length} lessons match "${words}". Give an id, or more words:\n${list.join('\n')}`)
}

/** Like `lessonNamed`, but it also throws if no lesson matches. */
export function oneLesson(run: Run, words: string): Lesson {
  const lesson = lessonNamed(run, words)
  if (!lesson) throw new Error(`No lesson matches "${words}". \`${commandLine('lessons')}\` lists them.`)
  return lesson
}

/** Those that pass the test, or all if none does. */
export const preferring = <T>(all: T[], test: (one: T) => boolean): T[] => (all.some(test) ? all.filter(test) : all)

function rivalLine(lesson: Lesson): string {
  const { id, text, status, why } = lesson
  const owner = isForAll(lesson) ? 'all projects' : nameOf(lesson)
  return `  ${id} ${clip(oneLine(text), 100)} (${why ?? status}, ${owner})`
}
