// The changes that put back what a lesson replaced: when the person undoes the lesson, and when its last day has passed.

import { type Change, chore } from '../changes.ts'
import type { Lesson } from '../lesson.ts'
import { stands } from '../lessons/find-line.ts'
import { ledger } from '../lessons/ledger.ts'
import { phrase } from '../phrases.ts'
import type { Run } from '../run.ts'
import { INDEX } from './store.ts'

/** Whether the words that a lesson replaced were another lesson's, and not an earlier wording of its own. */
function replacedAnother(all: readonly Lesson[], { id, dir, replaced: text }: Lesson): boolean {
  if (!text) return false
  return all.some((one) => one.dir === dir && one.id !== id && stands(one.text, { text, isCited: true }))
}

/** The rule that holds again when this lesson ends, or '' for none. Released versions did not store it. */
export const suspendedBy = (all: readonly Lesson[], lesson: Lesson): string =>
  lesson.suspends ?? (replacedAnother(all, lesson) ? (lesson.replaced ?? '') : '')

/** The change that writes `words` in the place of a saved lesson. */
export function putBack(run: Run, { text, file = INDEX }: Lesson, words: string): Change {
  return { op: { op: 'supersede', file, old: text, day: run.day }, text: words, evidence: [] }
}

/** The change that takes a saved lesson back. What it replaced holds again. */
export function takingBack(run: Run, lesson: Lesson): Change {
  const { id, text, file = INDEX, replaced: old } = lesson
  if (!old) return chore({ op: 'forget', file, line: text, why: 'undone' }, phrase`Took back: ${text}`)
  return { ...putBack(run, lesson, old), extends: replacedAnother(ledger(run), lesson) ? undefined : id }
}
