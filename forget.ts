// Takes a lesson out, and keeps it out. The journal keeps the text, so `undo` can bring it back.
// Run: tsx forget.ts TEXT|ID [--project PATH]

import { chore } from './helpers/changes.ts'
import { script, usageError } from './helpers/command.ts'
import { commitUndoably } from './helpers/journal/commit.ts'
import { copiesInRules, copiesInStores, offerRemovals } from './helpers/journal/copies.ts'
import { colored, patch } from './helpers/journal/diffs.ts'
import { takeOutOfEverywhere } from './helpers/journal/everywhere.ts'
import { notice } from './helpers/journal/other-writers.ts'
import { writeOne } from './helpers/journal/write.ts'
import { isOpen, type Lesson, moved, quotesAlone, saysSame } from './helpers/lesson.ts'
import { allStores } from './helpers/memory/read-store.ts'
import {
  findLessonForAll,
  findMemories,
  findOne,
  findOpenLesson,
  lessonById,
  lessonsWith,
  type Match,
} from './helpers/memory/search.ts'
import { isListFile } from './helpers/memory/store.ts'
import { locked } from './helpers/night/frame.ts'
import { phrase } from './helpers/phrases.ts'
import { everywhereFile } from './helpers/projects/destinations.ts'
import { allPlaces } from './helpers/projects/places.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { redact } from './helpers/text/redact.ts'

// So many of the person's words, in this order, are taken to mean the same rule elsewhere.
const PHRASE_WORDS = 3

/** `file` and `run` are null if the words were only in instruction files. */
type Forgotten = { text: string | null; file: string | null; run: string | null }

function forget(run: Run, words: string): object {
  // The ledger must know of hand edits first, since the person may be naming a lesson by its new wording.
  for (const store of allStores(run)) notice(run, store)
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
  const forAll = findLessonForAll(run, words, inMemory)
  if (forAll) return fromEverywhere(run, forAll)
  const isExact = (one: { text: string }): boolean => saysSame(one, { text: words })
  const prefersOpen =
    !inMemory.length || (!inMemory.some(isExact) && lessonsWith(run, words).filter(isOpen).some(isExact))
  const open = prefersOpen ? findOpenLesson(run, words) : undefined
  if (open) return fromLedger(run, open)
  return inMemory.length ? fromMemory(run, findOne(run, words), words) : { text: null, file: null, run: null }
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

function fromEverywhere(run: Run, lesson: Lesson): Forgotten {
  run.say(colored(patch(takeOutOfEverywhere(run, lesson, 'forgotten'))))
  sayDone(run)
  return { text: lesson.text, file: everywhereFile(), run: run.entry.id }
}

/** A lesson that is watched, or waits in review, is in no file yet. */
function fromLedger(run: Run, before: Lesson): Forgotten {
  const { dir, project, text, status } = before
  const after = moved(before, 'rejected', run.time(), 'forgotten')
  const lessons = [
    { before: { ...before, evidence: quotesAlone(before) }, after: { ...after, evidence: quotesAlone(after) } },
  ]
  commitUndoably(run, { dir, project, outside: true, notes: [phrase`Forgot: ${text}`], edits: [], lessons })
  run.say(`${status === 'waiting' ? 'Waiting in review' : 'Watched'}, and not in memory: ${text}`)
  sayDone(run)
  return { text, file: null, run: run.entry.id }
}

function sayDone(run: Run): void {
  if (run.dry) run.say('Dry run: nothing was changed.')
  else run.say(`Forgotten, and it stays out. To take it back: ${commandLine('undo', run.entry.id)}`)
}

const about = 'Removes the lesson with this id or TEXT, or the note with that file name, and keeps it from coming back.'
export const command = script(import.meta.url, { about, takes: '[text..]' }, (run, { words }) => {
  if (!words.join('').trim()) throw usageError('Give a few words of the lesson.')
  return locked(run, 'forget', () => forget(run, words.join(' ')))
})
