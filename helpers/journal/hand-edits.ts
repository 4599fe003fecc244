// A hand edit is the person's newest word. The ledger takes the new wording, and keeps the lesson's id, quotes and guard.
// This changes no memory file: mirror.ts later gives the lesson's other copy the same wording.
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { modified } from '../disk.ts'
import { isSaved, type Lesson, moved, withWording } from '../lesson.ts'
import { findLine, keyOf, type Spot, spotsOf, stands, type Taken, takenBy, wordsAt } from '../lessons/find-line.ts'
import { ledger, lessonsIn } from '../lessons/ledger.ts'
import { recordedRuleFile } from '../lessons/place.ts'
import { DESCRIPTION } from '../memory/notes.ts'
import { INDEX } from '../memory/store.ts'
import { everywhereFile } from '../projects/destinations.ts'
import { record } from '../review/queue.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import type { Edit } from '../steps.ts'
import { splice } from '../text/line-edits.ts'
import { frontmatter } from '../text/markdown.ts'
import { redact } from '../text/redact.ts'
import { oneLine } from '../text/text.ts'
import { followPlacedLessons } from './placed-files.ts'

// The instruction files that hold lessons, as dream last saw them.
const RULE_FILES = 'journal/stores/instructions.json'

type Rewording = { file: string; old: Spot; spot: Spot }

/** Records the lessons that these edits reworded. Returns what is left of the edits, which may be losses. */
export function followRewordings(run: Run, dir: string, edits: Edit[]): Edit[] {
  const rest = new Map(edits.map((edit) => [edit.file, edit]))
  const saved = edits.length ? lessonsIn(run, dir).filter(isSaved) : []
  const taken = takenBy(saved)
  const lessons: Lesson[] = []
  for (const lesson of saved) {
    const { file = INDEX } = lesson
    // dream writes a lesson in its note and in the index. If both were edited, the note counts.
    const copies = new Set(lesson.run && !path.isAbsolute(file) ? [file, INDEX] : [file])
    if (lesson.alsoIn) copies.add(lesson.alsoIn)
    const rewordings = [...copies].flatMap((name) => rewordingIn(rest.get(name), lesson, taken) ?? [])
    if (!rewordings.length) continue
    for (const rewording of rewordings) rest.set(rewording.file, without(rest.get(rewording.file) as Edit, rewording))
    const text = wordingOf(rewordings[0])
    if (keyOf(text) === keyOf(lesson.text)) continue
    const edited = new Date(modified(path.resolve(dir, rewordings[0].file))).toISOString()
    lessons.push(withWording(lesson, text, edited))
  }
  record(run, lessons)
  return [...rest.values()]
}

function rewordingIn(edit: Edit | undefined, lesson: Lesson, takenByAny: Taken): Rewording | undefined {
  if (!edit?.before || !edit.after) return undefined
  const { file, before, after } = edit
  const taken = (key: string): boolean => key !== keyOf(lesson.text) && takenByAny(key)
  // This copy may still have had an earlier wording.
  for (const wanted of [lesson, ...(lesson.formerly ?? []).map((text) => ({ text }))]) {
    const [old] = spotsOf(before, wanted, taken)
    if (!old) continue
    const answer = findLine(after, wanted, { before, taken })
    // A summary that is cut short is not a new wording.
    const isReworded = answer.is === 'reworded' && !wordsAt(answer.spot).endsWith('…')
    return isReworded ? { file, old, spot: answer.spot } : undefined
  }
}

/** The new wording as the ledger holds it: masked, and without the backslashes that keep a line plain text. */
const wordingOf = ({ spot }: Rewording): string => oneLine(redact(wordsAt(spot))).replace(/\\([<>|[\]@`#])/g, '$1')

/** The edit as if the rewording had been there before it. A note's description is a part of the rewording. */
function without(edit: Edit, { old, spot }: Rewording): Edit {
  const after = edit.after ?? ''
  const lines = after.split(/\r?\n/).slice(spot.n, spot.n + spot.length)
  const before = splice(edit.before ?? '', old.n, old.length, ...lines)
  const description = frontmatter(after).head.match(DESCRIPTION)?.[0]
  return { ...edit, before: description ? before.replace(DESCRIPTION, () => description) : before }
}

/** Follows the lessons that are saved in instruction files. Call with the lock held, before and after a run's work. */
export function followRuleFiles(run: Run): void {
  followEditsOfRuleFiles(run)
  followPlacedLessons(run)
}

function followEditsOfRuleFiles(run: Run): void {
  const lessons = ledger(run).filter((one) => isSaved(one) && recordedRuleFile(one))
  const known = run.readState(RULE_FILES, { files: {} as Record<string, string> }).files
  const files: Record<string, string> = {}
  for (const file of lessons.flatMap((one) => recordedRuleFile(one) ?? []))
    files[file] ??= unlessUnreadable(run, file) ?? known[file] ?? ''
  if (isDeepStrictEqual(files, known)) return
  const changed = Object.keys(files).filter((file) => file in known && known[file] !== files[file])
  const edits = changed.map((file) => ({ file, before: known[file], after: files[file] }))
  for (const dir of new Set(lessons.map(({ dir }) => dir))) followRewordings(run, dir, edits)
  // dream keeps this one file, so a line that has left it was deleted on purpose.
  const kept = files[everywhereFile()]
  const deleted = ledger(run).filter((one) => isSaved(one) && one.file === everywhereFile() && !stands(kept, one))
  record(
    run,
    deleted.map((one) => moved(one, 'rejected', run.time(), 'deleted')),
  )
  run.saveState(RULE_FILES, { files })
}
