// Tells what has become of a lesson that was once saved, for the page and the diary, which report on earlier days.
import { isSaved, type Lesson } from '../lesson.ts'
import { lessonById } from '../lessons/ledger.ts'
import { type Phrase, phrase } from '../phrases.ts'
import type { Run } from '../run.ts'

export type Standing = {
  /** The saved lesson that carries it on, if Claude still has it. */
  current?: Lesson
  /** What has happened to it, if anything. */
  change?: Phrase
  /** Claude still has the rule that was reported, though perhaps in another place. */
  holds: boolean
}

/** `isSameText` tells whether a text is the one that was reported. A lesson that the ledger does not know has no standing. */
export function standingOf(run: Run, id: string, isSameText: (text: string) => boolean): Standing | undefined {
  const lesson = lessonById(run, id)
  if (!lesson) return undefined
  const heir = heirOf(run, lesson)
  if (heir.status === 'superseded') return { change: phrase`Replaced`, holds: false }
  if (!isSaved(heir)) return { change: phrase`Taken back`, holds: false }
  if (heir === lesson && !isSameText(heir.text)) return { current: heir, change: phrase`Reworded`, holds: false }
  const hasMoved = heir !== lesson || heir.isPlaced
  return { current: heir, change: hasMoved ? phrase`Moved` : undefined, holds: true }
}

/** The lesson that this one has moved into, or itself. `seen` keeps a lesson that moved there and back from looping. */
function heirOf(run: Run, lesson: Lesson, seen: Lesson[] = []): Lesson {
  const next = lesson.status === 'superseded' && lessonById(run, lesson.movedTo)
  return next && !seen.includes(next) ? heirOf(run, next, [...seen, lesson]) : lesson
}
