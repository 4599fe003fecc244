// Tells what has become of a lesson that was once saved, for the page and the diary, which report on earlier days.
import { isSaved, type Lesson } from '../lesson.ts'
import { ledger } from '../lessons/ledger.ts'
import { type Phrase, phrase } from '../phrases.ts'
import type { Run } from '../run.ts'

/** `current` is the saved lesson that carries it on, if Claude still has it. `change` says what happened to it, if anything. */
export type Standing = { current?: Lesson; change?: Phrase }

/** `isSameText` tells whether a text is the one that was reported. A lesson that the ledger does not know has no standing. */
export function standingOf(run: Run, id: string, isSameText: (text: string) => boolean): Standing | undefined {
  const lesson = byId(run, id)
  if (!lesson) return undefined
  const heir = heirOf(run, lesson)
  if (heir.status === 'superseded') return { change: phrase`Replaced` }
  if (!isSaved(heir)) return { change: phrase`Taken back` }
  if (heir !== lesson) return { current: heir, change: phrase`Moved` }
  return { current: heir, change: isSameText(heir.text) ? undefined : phrase`Reworded` }
}

const byId = (run: Run, id?: string): Lesson | undefined => ledger(run).find((lesson) => lesson.id === id)

/** The lesson that this one has moved into, or itself. `seen` keeps a lesson that moved there and back from looping. */
function heirOf(run: Run, lesson: Lesson, seen: Lesson[] = []): Lesson {
  const next = lesson.status === 'superseded' && byId(run, lesson.movedTo)
  return next && !seen.includes(next) ? heirOf(run, next, [...seen, lesson]) : lesson
}
