// Says where a lesson lives: in which place, in which file, and where its line stands in that file.

import path from 'node:path'
import { realPath } from '../disk.ts'
import { isSaved, type Lesson } from '../lesson.ts'
import { expand } from '../locations.ts'
import { topOf } from '../paths.js'
import { everywhereFile, type PlaceName, placeOfFile } from '../projects/destinations.ts'
import { worktreesOf } from '../projects/projects.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import { isInCode } from '../text/statements.ts'
import { hasStatement, keyOf, type Spot, spotsOf, takenBy } from './find-line.ts'
import { lessonsIn } from './ledger.ts'

// This is the part of a shared file's path that is the same in every checkout.
const PATH_IN_CHECKOUT = /\/(\.claude\/rules\/[^/]+|AGENTS\.md)$/

/** `file` is a full path. Both are null for a lesson that is not saved, since no file holds it. */
export type Whereabouts = { place: PlaceName | null; file: string | null }

export function placeOf(run: Run, lesson: Lesson): Whereabouts {
  if (!isSaved(lesson)) return { place: null, file: null }
  const file = ruleFileOf(run, lesson)
  if (file) return { place: placeOfFile(file), file }
  // Claude loads the index. A lesson that is not written out there is only in its note.
  const index = path.join(lesson.dir, 'MEMORY.md')
  const isInIndex = hasStatement(unlessUnreadable(run, index) ?? '', lesson.text)
  return { place: 'memory', file: isInIndex ? index : path.resolve(lesson.dir, lesson.file ?? index) }
}

/** The instruction file that the ledger has for a lesson. Undefined for one that is only in memory. */
export const recordedRuleFile = ({ file = '', alsoIn }: Lesson): string | undefined =>
  path.isAbsolute(file) ? file : alsoIn

export const pathInCheckout = (file: string): string | undefined => file.match(PATH_IN_CHECKOUT)?.[1]

/** The top folder of the project's checkout in which the person is. From outside the project, it is the main one. */
export function checkoutHere(run: Run, project: string): string {
  return topOf(project, realPath(expand(run.project ?? '.'))) ?? project
}

/**
 * The instruction file that holds a lesson. Git copies a shared file to other checkouts, and a worktree may be removed.
 * So the copy where the person is comes first, then the recorded one, and then any other.
 */
export function ruleFileOf(run: Run, lesson: Lesson): string | undefined {
  const recorded = recordedRuleFile(lesson)
  const relative = recorded && pathInCheckout(recorded)
  const { project } = lesson
  if (!recorded || !relative || !project) return recorded
  const here = path.join(checkoutHere(run, project), relative)
  const others = [project, ...worktreesOf(project)].map((top) => path.join(top, relative))
  return [here, recorded, ...others].find((file) => holds(run, file, lesson)) ?? recorded
}

/** A file that cannot be read is taken to hold the lesson still. */
export function holds(run: Run, file: string, lesson: Lesson): boolean {
  const content = unlessUnreadable(run, file)
  return content === undefined || spotsOfLesson(run, content, lesson).length > 0
}

/** Where a lesson stands in a text. A second copy, or another checkout's, may still have an earlier wording. */
export function spotsOfLesson(run: Run, content: string, lesson: Lesson): Spot[] {
  const spots = spotsOfWordings(run, content, lesson)
  // dream puts no lesson in a code block, so the same words there are someone's example.
  return lesson.isPlaced ? spots.filter((spot) => !isInCode(content, spot)) : spots
}

function spotsOfWordings(run: Run, content: string, lesson: Lesson): Spot[] {
  const whole = spotsOf(content, lesson).filter(({ isWhole }) => isWhole)
  if (whole.length) return whole
  const taken = takenBy(lessonsIn(run, lesson.dir))
  const current = spotsOf(content, lesson, taken)
  if (current.length) return current
  const earlier = (lesson.formerly ?? []).filter((text) => !taken(keyOf(text)))
  return earlier.flatMap((text) => spotsOf(content, { text }, taken)).filter(({ isWhole }) => isWhole)
}

/** Whether commands may change the lesson's line in an instruction file. Any other line there waits for review. */
export function isInOwnRuleFile(lesson: Lesson): boolean {
  if (!isSaved(lesson) || !recordedRuleFile(lesson)) return false
  return Boolean(lesson.isPlaced) || lesson.file === everywhereFile()
}
