// Says where a lesson lives: in which of the four places, and in which file.
import path from 'node:path'
import { isSaved, type Lesson } from '../lesson.ts'
import { type PlaceName, placeOfFile } from '../projects/destinations.ts'
import type { Run } from '../run.ts'

/** `file` is a full path. Both are null for a lesson that is not saved, since no file holds it. */
export type Whereabouts = { place: PlaceName | null; file: string | null }

export function placeOf(_run: Run, lesson: Lesson): Whereabouts {
  if (!isSaved(lesson)) return { place: null, file: null }
  const { dir, file = 'MEMORY.md' } = lesson
  if (!path.isAbsolute(file)) return { place: 'memory', file: path.join(dir, file) }
  return { place: placeOfFile(file), file }
}
