// Takes a memory out, and keeps it out. The journal keeps the text, so `undo` can bring it back.
// Run: tsx forget.ts TEXT [--project PATH]
import { script, usageError } from './helpers/command.ts'
import { conclude } from './helpers/edit.ts'
import { locked } from './helpers/frame.ts'
import { instructionFiles } from './helpers/instructions.ts'
import { backUp, colored, commit, notice, patch } from './helpers/journal.ts'
import { ledger } from './helpers/ledger.ts'
import { isLive, type Lesson, moved, newLesson } from './helpers/lessons.ts'
import { frontmatter, isPointer, type Line, passage, prose, unlinked, without, wrapped } from './helpers/markdown.ts'
import { index, put, REASON } from './helpers/notes.ts'
import { allItems, settle } from './helpers/queue.ts'
import { redact } from './helpers/redact.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { claudePath } from './helpers/state.ts'
import {
  factsIn,
  findOne,
  INDEX,
  indexLines,
  isArchive,
  notes,
  pointsAt,
  type Store,
  TOPICS,
  targets,
  textOf,
} from './helpers/store.ts'
import { bare, gist } from './helpers/text.ts'

// Short lines without a full stop are separate notes, not one wrapped sentence.
const WRAP_WIDTH = 60

function forget(run: Run, words: string): { text: string; file: string; run: string } {
  const { store, file, line } = findOne(run, words)
  const { dir, project } = store
  const text = bare(line)
  const isIt = (other: string): boolean => gist(other) === gist(text)
  notice(run, store)
  const stood = new Set(factsIn(textOf(store, file)).map((one) => one.text))
  for (const name of file === words ? [file] : notes(store)) {
    const facts = factsIn(textOf(store, name))
    if (!facts.some((one) => isIt(one.text))) continue
    const gone = linesToForget(facts, isIt)
    if (name === words || (facts.every(({ n }) => gone.has(n)) && !TOPICS.includes(name))) remove(store, name)
    else put(store, name, without(textOf(store, name), gone))
  }
  // The index and a description may hold the same words, cut short.
  const echoes = (summary: string): boolean =>
    (gist(summary).length > 3 && gist(text).startsWith(gist(summary.replace(/…$/, '')))) ||
    (!TOPICS.includes(file) && gist(summary).includes(gist(text)))
  const copies = indexLines(store).filter(
    (one) =>
      isIt(one.text) ||
      (isPointer(one.text) && pointsAt(store, one.text).includes(file) && echoes(one.text.replace(/^.*?\) — /, ''))),
  )
  if (copies.length) put(store, INDEX, without(textOf(store, INDEX), copies))
  if (file !== INDEX && store.files.has(file)) {
    if (echoes(frontmatter(textOf(store, file)).fields.description ?? ''))
      put(store, file, textOf(store, file).replace(/^description:.*\r?\n/m, ''))
    index(store, file)
  }
  const { edits, moved: fitted } = conclude(store)
  backUp(run, store)
  const gone = file === words ? [...stood].map(bare) : [text]
  const own = ledger(run).filter(
    (one) => one.dir === dir && isLive(one) && gone.some((said) => gist(redact(said)).includes(gist(one.text))),
  )
  const forgotten = (lesson: Lesson): Lesson => moved(lesson, 'rejected', run.time(), 'forgotten')
  const lessons = own.length
    ? own.map((before) => ({ before, after: forgotten(before) }))
    : [{ after: forgotten(newLesson(store, redact(text), run.time(), { file })) }]
  commit(run, { dir, project, notes: [`Forgot: ${text}`, ...fitted], edits, lessons })
  settle(
    run,
    allItems(run).flatMap((item) =>
      item.dir === dir && (isIt(item.text) || own.some(({ id }) => id === item.extends)) ? item.id : [],
    ),
  )
  run.say(
    `${colored(patch(edits))}\n${run.dry ? 'Dry run: nothing was changed.' : `Forgotten, and it stays out. To take it back: ${commandLine('undo', run.entry.id)}`}`,
  )
  if (file !== INDEX && !TOPICS.includes(file) && store.files.has(file))
    run.say(`The rest of ${file} stays. To remove it too: ${commandLine('forget', file)}`)
  for (const [rules, content] of instructionFiles(run, project ?? claudePath()))
    if (gist(content).includes(gist(text)))
      run.warn(`${rules} still says this, and Claude reads it. Remove the line there by hand.`)
  return { text, file, run: run.entry.id }
}

/** A statement goes with its wrapped lines, its sub-items and the reasons that follow it. */
function linesToForget(facts: Line[], isIt: (text: string) => boolean): Set<number> {
  const gone = new Set<number>()
  for (const [at, { text }] of facts.entries()) {
    const isReason = REASON.test(text) && gone.has(facts[at - 1]?.n)
    if (isReason || isIt(text)) for (const { n } of passage(facts, at, isReason ? 0 : WRAP_WIDTH)) gone.add(n)
  }
  return gone
}

/** Removes a note with its pointers. A sentence that only mentions it stays. */
function remove(store: Store, file: string): void {
  for (const list of [...store.files.keys()].filter(
    (name) => name === INDEX || (isArchive(name) && !name.includes('/')),
  )) {
    const lines = textOf(store, list).split('\n')
    const pointers = new Set<number>()
    const said = prose(textOf(store, list))
    for (const [at, { n, raw }] of said.entries()) {
      const leads = isPointer(raw) || raw.replace(/^[\s|`*+-]+/, '').startsWith(file)
      if (leads && pointsAt(store, raw).join() === file)
        for (const line of [{ n }, ...wrapped(said, at)]) pointers.add(line.n)
      else
        lines[n] = unlinked(
          lines[n],
          targets(store, raw).filter((link) => link.file === file),
        )
    }
    if (!store.readOnly.has(list)) put(store, list, without(lines.join('\n'), pointers))
  }
  put(store, file, null)
}

const about = 'Removes the memory that holds TEXT, or the note with that file name, and keeps it from coming back.'
export const command = script(import.meta.url, { about, takes: '[text..]' }, (run, { words }) => {
  if (!words.join('').trim()) throw usageError('Give a few words of the memory.')
  return locked(run, 'forget', () => forget(run, words.join(' ')))
})
