// Takes a lesson out, and keeps it out. The journal keeps the text, so `undo` can bring it back.
// Run: tsx forget.ts LESSON [--project PATH]

import { chore } from './helpers/changes.ts'
import { script, usageError } from './helpers/command.ts'
import { commitUndoably } from './helpers/journal/commit.ts'
import { copiesInRules, copiesInStores, offerRemovals } from './helpers/journal/copies.ts'
import { colored, patch } from './helpers/journal/diffs.ts'
import { commitTogether, diffOfSteps, takingOut } from './helpers/journal/placing.ts'
import { writeOne } from './helpers/journal/write.ts'
import { isForGood, isLive, isOpen, type Lesson, moved, quotesAlone, saysSame } from './helpers/lesson.ts'
import { lessonById } from './helpers/lessons/ledger.ts'
import { lessonNamed, lessonsWith } from './helpers/lessons/named.ts'
import { placeOf } from './helpers/lessons/place.ts'
import {
  findMemories,
  findOne,
  findOpenLesson,
  findPlacedLesson,
  type Match,
  withWholeId,
} from './helpers/memory/search.ts'
import { isListFile } from './helpers/memory/store.ts'
import { locked } from './helpers/night/frame.ts'
import { adviseOnOtherCheckouts, noticeHandEdits } from './helpers/night/own-lessons.ts'
import { phrase } from './helpers/phrases.ts'
import { allPlaces } from './helpers/projects/places.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { redact } from './helpers/text/redact.ts'
import { capital } from './helpers/text/text.ts'

// So many of the person's words, in this order, are taken to mean the same rule elsewhere.
const PHRASE_WORDS = 3
const STATES: Record<string, string> = { waiting: 'Waiting in review', watching: 'Watched' }

/** `file` and `run` are null if the words were only in instruction files. */
type Forgotten = { text: string | null; file: string | null; run: string | null }

function forget(run: Run, given: string): object {
  noticeHandEdits(run)
  const words = withWholeId(run, given)
  const forgotten = takeOut(run, words)
  const text = forgotten.text ?? lessonById(run, words)?.text ?? words
  const isPhrase = words.trim().split(/\s+/).length >= PHRASE_WORDS && !saysSame({ text }, { text: words })
  const sought = { text, phrase: isPhrase || !forgotten.text ? words : undefined }
  const copies = [...copiesInStores(run, sought), ...copiesInRules(run, sought, allPlaces(run))]
  // This throws, and says where to look.
  if (!forgotten.text && !copies.length) findOne(run, words)
  const items = offerRemovals(run, copies)
  return { ...forgotten, copies: items.map(({ id, text, project }) => ({ id, text, project })) }
}

/** A lesson that says just these words is meant before a line of memory that only holds them. */
function takeOut(run: Run, words: string): Forgotten {
  const inMemory = findMemories(run, words)
  const placed = findPlacedLesson(run, words, inMemory)
  if (placed) return fromRuleFile(run, placed)
  const isExact = (one: { text: string }): boolean => saysSame(one, { text: words })
  const prefersOpen =
    !inMemory.length || (!inMemory.some(isExact) && lessonsWith(run, words).filter(isOpen).some(isExact))
  const open = prefersOpen ? findOpenLesson(run, words) : undefined
  if (open) return fromLedger(run, open)
  if (inMemory.length) return fromMemory(run, findOne(run, words), words)
  // A lesson that was undone, deleted or superseded could be learned again.
  const over = lessonsWith(run, words).some(isLive) ? undefined : lessonNamed(run, words)
  if (over?.movedTo && lessonById(run, over.movedTo)) return takeOut(run, over.movedTo)
  return over && !isForGood(over) ? fromLedger(run, over) : { text: null, file: null, run: null }
}

function fromMemory(run: Run, { store, file, line, text }: Match, words: string): Forgotten {
  const isAllOfLine = saysSame({ text }, { text: line })
  const op = { op: 'forget', file, line: isAllOfLine ? line : text, isWhole: file === words } as const
  const planned = writeOne(run, store, chore(op, phrase`Forgot: ${redact(text)}`), 'Nothing was forgotten')
  run.say(colored(patch(planned.edits)))
  sayDone(run)
  if (!isListFile(file) && planned.store.files.has(file))
    run.say(`The rest of ${file} stays. To remove it too: ${commandLine('forget', file)}`)
  return { text, file, run: run.entry.id }
}

function fromRuleFile(run: Run, lesson: Lesson): Forgotten {
  const { file } = placeOf(run, lesson)
  const steps = takingOut(run, lesson, 'forgotten')
  commitTogether(run, steps)
  run.say(colored(diffOfSteps(steps)))
  sayDone(run)
  adviseOnOtherCheckouts(run, lesson)
  return { text: lesson.text, file, run: run.entry.id }
}

/** A lesson that is watched, waits in review or is over is in no file. */
function fromLedger(run: Run, before: Lesson): Forgotten {
  const { dir, project, text, status, why = status } = before
  const after = moved(before, 'rejected', run.time(), 'forgotten')
  const lessons = [
    { before: { ...before, evidence: quotesAlone(before) }, after: { ...after, evidence: quotesAlone(after) } },
  ]
  commitUndoably(run, { dir, project, outside: true, notes: [phrase`Forgot: ${text}`], edits: [], lessons })
  run.say(`${STATES[why] ?? capital(why)}, and not in memory: ${text}`)
  sayDone(run)
  return { text, file: null, run: run.entry.id }
}

function sayDone(run: Run): void {
  if (run.dry) run.say('Dry run: nothing was changed.')
  else run.say(`Forgotten, and it stays out. To take it back: ${commandLine('undo', run.entry.id)}`)
}

const about = 'Removes the lesson with this id or TEXT, or the note with that file name, and keeps it from coming back.'
export const command = script(import.meta.url, { about, takes: '[text..]' }, (run, { words }) => {
  if (!/[\p{L}\p{N}]/u.test(words.join(''))) throw usageError('Give a few words of the lesson.')
  return locked(run, 'forget', () => forget(run, words.join(' ')))
})
