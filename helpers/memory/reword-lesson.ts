// Gives a lesson the person's new words in a store's working copy: in its note, its description and the index.
import type { Lesson } from '../lesson.ts'
import { reworded, rewrite, type Spot, spotsOf, type Taken } from '../lessons/find-line.ts'
import { gist, terms } from '../text/compare.ts'
import { splice } from '../text/line-edits.ts'
import { isPointer } from '../text/links.ts'
import { withPlainStart } from '../text/literal.ts'
import { frontmatter } from '../text/markdown.ts'
import { clip, inline } from '../text/text.ts'
import { DESCRIPTION_CHARS, described, put } from './notes.ts'
import { lessonLine } from './pointers.ts'
import { INDEX, type Store, TOPICS, textOf } from './store.ts'
import { pointsAt } from './store-links.ts'

/** `file` is the note that has the lesson now. Its reasons, and its position in the index, stay. */
export function rewordLesson(store: Store, lesson: Lesson, file: string, text: string, taken: Taken): void {
  const isOwnLine = ({ text: line, isWhole }: Spot): boolean =>
    isWhole && (isPointer(line) ? pointsAt(store, line).includes(file) : TOPICS.includes(file))
  const inIndex = spotsOf(textOf(store, INDEX), lesson, taken).filter((spot) => file === INDEX || isOwnLine(spot))
  for (const spot of inIndex.reverse()) {
    const isRetitled = file !== INDEX && isPointer(spot.text) && namesOldWords(spot.text, lesson.text, text)
    const change = { op: { op: 'add' as const }, text, kind: lesson.kind, evidence: [] }
    const line = isRetitled ? lessonLine(file, change) : reworded(spot, inline(text))
    put(store, INDEX, splice(textOf(store, INDEX), spot.n, spot.length, line))
    store.pinned.add(line)
  }
  if (file === INDEX) return

  const note = textOf(store, file)
  const { description = '' } = frontmatter(note).fields
  const isDescribed = gist(description) === gist(clip(lesson.text, DESCRIPTION_CHARS))
  const updated = rewrite(note, spotsOf(note, lesson, taken), withPlainStart(text))
  put(store, file, isDescribed ? described(updated, text) : updated)
}

/** Claude loads a pointer's title too, so the title must not keep a word that the lesson has dropped. */
function namesOldWords(pointer: string, old: string, text: string): boolean {
  const title = pointer.slice(0, pointer.indexOf(']('))
  return [...terms(title)].some((word) => terms(old).has(word) && !terms(text).has(word))
}
