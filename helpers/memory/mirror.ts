// dream writes a lesson twice, in a note and in the index. When the person has reworded one copy, the other follows.

import { type Change, chore } from '../changes.ts'
import { isSaved, type Lesson } from '../lesson.ts'
import { keyOf, rewrite, type Spot, spotsOf, type Taken, takenBy } from '../lessons/find-line.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { phrase } from '../phrases.ts'
import type { Run } from '../run.ts'
import { gist } from '../text/compare.ts'
import { isPointer } from '../text/links.ts'
import { frontmatter } from '../text/markdown.ts'
import { quoted } from '../text/statements.ts'
import { clip, hash, inline } from '../text/text.ts'
import { DESCRIPTION_CHARS, described, put } from './notes.ts'
import { INDEX, type Store, TOPICS } from './store.ts'
import { pointsAt } from './store-links.ts'

/** The files of the store that still have an earlier wording of the lesson, each with its text once it has the new one. */
function updatesFor(store: Store, lesson: Lesson, taken: Taken): [string, string][] {
  const { file = INDEX, text } = lesson
  const earlier = (lesson.formerly ?? []).filter((one) => !taken(keyOf(one)))
  const isOwn = ({ text: line }: Spot): boolean =>
    isPointer(line) ? pointsAt(store, line).includes(file) : TOPICS.includes(file)
  const updates: [string, string][] = []
  for (const name of new Set([file, INDEX])) {
    const content = store.files.get(name)
    if (content === undefined || store.readOnly.has(name)) continue
    const copiesOf = (words: string): Spot[] =>
      spotsOf(content, { text: words }).filter((spot) => spot.isWhole && (name === file || isOwn(spot)))
    const behind = copiesOf(text).length ? [] : earlier.flatMap(copiesOf)
    let updated = rewrite(content, behind, name === INDEX ? inline(text) : text)
    const { description = '' } = frontmatter(updated).fields
    if (earlier.some((one) => gist(clip(one, DESCRIPTION_CHARS)) === gist(description)))
      updated = described(updated, text)
    if (updated !== content) updates.push([name, updated])
  }
  return updates
}

const reworded = (lessons: Lesson[]): Lesson[] => lessons.filter((one) => isSaved(one) && one.run && one.formerly)

/** Brings every copy up to date in the working copy. Each plan starts with this, so its changes find one wording. */
export function mirror(store: Store, lessons: Lesson[]): void {
  const taken = takenBy(lessons)
  for (const lesson of reworded(lessons))
    for (const [file, text] of updatesFor(store, lesson, taken)) put(store, file, text)
}

/** A chore for each lesson that has a copy which is behind. */
export function mirrorChores(run: Run, store: Store): Change[] {
  const lessons = lessonsIn(run, store.dir)
  const taken = takenBy(lessons)
  return reworded(lessons)
    .filter((lesson) => updatesFor(store, lesson, taken).length)
    .map(({ id, text, formerly }) =>
      chore({ op: 'mirror' }, phrase`Follow your new wording: ${quoted(text)}`, undefined, hash(id, text, formerly)),
    )
}
