// Takes a lesson out, and keeps it out. The journal keeps the text, so `undo` can bring it back.
// Run: tsx forget.ts TEXT [--project PATH]
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { quoted } from './helpers/chores.ts'
import { script, usageError } from './helpers/command.ts'
import { plan } from './helpers/edit.ts'
import { locked } from './helpers/frame.ts'
import { instructionFiles, passages, sentencesOf } from './helpers/instructions.ts'
import { colored, patch, write } from './helpers/journal.ts'
import { type Item, readQueue } from './helpers/ledger.ts'
import { type Change, chore, type Op } from './helpers/lessons.ts'
import { current } from './helpers/notes.ts'
import { inWords, phrase } from './helpers/phrases.ts'
import { allPlaces } from './helpers/projects.ts'
import { enqueue } from './helpers/queue.ts'
import { redact } from './helpers/redact.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { claudePath, expand, type Place, tilde } from './helpers/state.ts'
import { findMemories, findOne, has, INDEX, statements, storeIfReadable, TOPICS } from './helpers/store.ts'
import { bare, hash } from './helpers/text.ts'

// So many words of the person's are taken to mean the same rule elsewhere.
const PHRASE_WORDS = 3

async function forget(run: Run, words: string): Promise<object> {
  const isInMemory = findMemories(run, words).length > 0
  const forgotten = isInMemory ? await locked(run, 'forget', () => takeOut(run, words)) : undefined
  const copies = copiesOf(run, forgotten?.text ?? words, words, forgotten?.dir)
  if (!forgotten && !copies.length) findOne(run, words) // Throws, with the remedy.
  const items = await (copies.length
    ? locked(run, 'forget', () => copies.flatMap(({ place, change }) => offer(run, place, change)))
    : [])
  const { text = null, file = null, run: id = null } = forgotten ?? {}
  return { text, file, run: id, copies: items.map(({ id, text, project }) => ({ id, text, project })) }
}

function takeOut(run: Run, words: string): Record<'text' | 'file' | 'dir' | 'run', string> {
  const { store, file, line } = findOne(run, words)
  const text = bare(line)
  const change = chore({ op: 'forget', file, line, isWhole: file === words }, phrase`Forgot: ${redact(text)}`)
  const planned = plan(run, store, [change])
  if (planned.unfit.size) throw new Error(`Nothing was forgotten: ${inWords(planned.unfit.get(change) ?? '')}.`)
  write(run, planned)
  run.say(colored(patch(planned.edits)))
  run.say(
    run.dry
      ? 'Dry run: nothing was changed.'
      : `Forgotten, and it stays out. To take it back: ${commandLine('undo', run.entry.id)}`,
  )
  if (file !== INDEX && !TOPICS.includes(file) && planned.store.files.has(file))
    run.say(`The rest of ${file} stays. To remove it too: ${commandLine('forget', file)}`)
  return { text, file, dir: store.dir, run: run.entry.id }
}

/** The same statement in every other store and in every instruction file, whatever --project says. */
function copiesOf(run: Run, text: string, words: string, dir?: string): { place: Place; change: Change }[] {
  const wanted = words.trim().split(/\s+/).length < PHRASE_WORDS ? [text] : [text, words]
  const isCopy = (line: string): boolean => wanted.some((one) => has(gistWords(current(line)), gistWords(one)))
  const copy = (place: Place, op: Op, file: string, line: string): { place: Place; change: Change } => ({
    place,
    change: chore(op, phrase`Remove from ${tilde(file)}: ${quoted(line)}`, phrase`a copy of what you forgot`),
  })
  const places = allPlaces(run)
  const inStores = places.flatMap((place) => {
    const store = place.dir === dir ? undefined : storeIfReadable(run, place)
    return (store ? statements(store) : [])
      .filter(({ line }) => isCopy(line.raw))
      .map(({ file, line }) =>
        copy(place, { op: 'forget', file, line: line.raw }, path.join(place.dir, file), line.raw),
      )
  })
  const files = new Map(
    [{ dir: claudePath(), project: null }, ...places]
      .reverse()
      .flatMap((place) =>
        [...instructionFiles(run, place.project ?? claudePath(), true)].map(
          ([name, content]) => [expand(name), { place, content }] as const,
        ),
      ),
  )
  const inFiles = [...files].flatMap(([file, { place, content }]) =>
    [...new Set(passages(content).map((one) => one.text))].filter(isCopy).map((line) => {
      const old = (sentencesOf(line).find(isCopy) ?? (line.includes(text) ? text : bare(line))).trim()
      return copy(place, { op: 'amend', file, old, line, remove: true }, file, old)
    }),
  )
  return [...inStores, ...inFiles]
}

/** Text without its marks and stops, for `has` to find whole words in. */
const gistWords = (text: string): string => bare(text).replace(/[*`"'\\]|[.。!]$/g, '')

function offer(run: Run, place: Place, change: Change): Item[] {
  const own = { ...change, key: hash(change.op, run.entry.id) }
  const queued = readQueue(run).items.filter(({ op }) => isDeepStrictEqual(op, change.op))
  const items = queued.length ? queued : enqueue(run, place, [own])
  const accept = run.dry ? '' : `\n  It is in review. To do it now: ${commandLine('promote', '--accept', items[0].id)}`
  run.warn(`Claude still reads a copy. ${change.text}${accept}`)
  return items
}

const about = 'Removes the lesson that holds TEXT, or the note with that file name, and keeps it from coming back.'
export const command = script(import.meta.url, { about, takes: '[text..]' }, (run, { words }) => {
  if (!words.join('').trim()) throw usageError('Give a few words of the lesson.')
  return forget(run, words.join(' '))
})
