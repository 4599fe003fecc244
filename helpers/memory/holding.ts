// Tells whether a store still holds a saved lesson.
import path from 'node:path'
import type { Lesson } from '../lesson.ts'
import { stands, takenBy } from '../lessons/find-line.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import { INDEX, isArchive, type Store } from './store.ts'

/** A test of lessons against these files of the store. A pointer in the index does not count: it only repeats its note. */
export function holding(run: Run, store: Store, files = store.files): (lesson: Lesson) => boolean {
  const taken = takenBy(lessonsIn(run, store.dir))
  const allNotes = [...files].filter(([name]) => name !== INDEX && !isArchive(name))

  /** Undefined for a file that cannot be read. */
  function contentOf(file: string): string | undefined {
    if (path.isAbsolute(file)) return unlessUnreadable(run, file)
    return store.readOnly.has(file) ? files.get(file) : (files.get(file) ?? '')
  }

  return (lesson) => {
    const content = contentOf(lesson.file ?? INDEX)
    // A file that cannot be read has lost nothing.
    if (content === undefined || stands(content, lesson, taken)) return true
    // The person reworded it in the index, and its note has yet to follow.
    const isBehind = lesson.formerly?.some((text) => stands(content, { text }, taken))
    if (isBehind && stands(files.get(INDEX) ?? '', lesson, taken)) return true
    // Tidying may have moved it to another note.
    return allNotes.some(([, text]) => stands(text, lesson, taken))
  }
}
