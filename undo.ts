// Takes back one run, in every store that it changed, or one lesson. Later edits by others stay.
// Run: tsx undo.ts [RUN | LESSON]
import path from 'node:path'
import { reverted } from './helpers/chores.ts'
import { script } from './helpers/command.ts'
import { plan } from './helpers/edit.ts'
import { locked } from './helpers/frame.ts'
import { says } from './helpers/instructions.ts'
import {
  colored,
  commit,
  findEntry,
  history,
  notice,
  OTHERS,
  patch,
  saveEntry,
  transitionsOf,
  write,
} from './helpers/journal.ts'
import { ledger } from './helpers/ledger.ts'
import { chore, isOpen, type Lesson, moved, type Transition } from './helpers/lessons.ts'
import { current } from './helpers/notes.ts'
import { inWords, phrase } from './helpers/phrases.ts'
import { nameOf, projectOf } from './helpers/projects.ts'
import { reopen } from './helpers/queue.ts'
import { rebase } from './helpers/rebase.ts'
import type { JournalEntry, Run, Step } from './helpers/run.ts'
import { tilde } from './helpers/state.ts'
import { factsIn, INDEX, readStore, TOPICS, textOf } from './helpers/store.ts'
import { linesOf } from './helpers/text.ts'

function undo(run: Run, id?: string): { run: string | null; collisions: string[] } {
  const inScope = (step: Step): boolean =>
    !step.undone && (!run.project || step.project === projectOf(run, run.project))
  const isOurs = (entry: JournalEntry): boolean =>
    entry.label !== OTHERS && entry.label !== 'undo' && entry.steps.some(inScope)
  const lesson = id && ledger(run).find((one) => one.id === id)
  if (lesson) return undoLesson(run, lesson)
  const entry = id ? findEntry(run, id) : history(run).find(isOurs)
  const collisions: string[] = []
  if (!entry?.steps.some(inScope)) {
    run.say(entry?.undone ? `Run ${entry.id} is undone already, by run ${entry.undone}.` : 'There is nothing to undo.')
    return { run: null, collisions }
  }
  for (const step of entry.steps.filter(inScope).reverse()) {
    if (!step.outside) notice(run, readStore(run, step))
    const reverse = step.edits.map(({ file, before, after }) => {
      const now = run.read(path.join(step.dir, file))
      const { text, collided } = rebase(after, now === after ? before : (before ?? frameOf(run, step, file)), now)
      if (collided) collisions.push(path.join(step.dir, file))
      return { file, before: now, after: text }
    })
    const edits = reverse.filter(({ before, after }) => before !== after)
    commit(run, {
      ...step,
      done: false,
      ticked: undefined,
      notes: [phrase`Took back run ${entry.id}`],
      edits,
      lessons: reversed(run, entry, step),
    })
    run.say(`${nameOf(step)}\n${colored(patch(edits))}`)
  }
  const ticked = new Map(
    entry.steps
      .filter(inScope)
      .flatMap((step) => (isNightsTick(entry, step) && step.ticked ? [[step.ticked.id, step.ticked]] : [])),
  )
  if (ticked.size) reopen(run, [...ticked.values()])
  for (const { text } of ticked.values()) run.say(`Back in review, as you had ticked it: ${text}`)
  for (const step of entry.steps.filter(inScope)) step.undone = run.entry.id
  saveEntry(run, entry.steps.every(({ undone }) => undone) ? { ...entry, undone: run.entry.id } : entry)
  for (const file of collisions)
    run.warn(`${file} was edited later in the same place. That edit is kept; look it over.`)
  run.say(`${run.dry ? 'Would undo' : 'Undid'} run ${entry.id} (${entry.label}).`)
  return { run: entry.id, collisions }
}

/** Undoing a night is no verdict on what the person had ticked before it. */
const isNightsTick = ({ label }: JournalEntry, { ticked }: Step): boolean => label === 'night' && Boolean(ticked)

/** Takes back one lesson. The wording that it replaced holds again. */
function undoLesson(run: Run, lesson: Lesson): { run: string | null; collisions: string[] } {
  const { text, file = INDEX, status } = lesson
  const store = readStore(run, lesson)
  const line = status === 'saved' && factsIn(textOf(store, file)).find(({ raw }) => says(current(raw), text))?.raw
  if (!line) {
    run.say(
      `Memory does not have that lesson: ${status === 'saved' ? `${tilde(file)} was edited, or is no note` : (lesson.why ?? status)}.`,
    )
    return { run: null, collisions: [] }
  }
  const change = reverted(run, lesson) ?? chore({ op: 'forget', file, line, why: 'undone' }, phrase`Took back: ${text}`)
  const planned = plan(run, store, [change])
  if (planned.unfit.size) throw new Error(`Nothing was taken back: ${inWords(planned.unfit.get(change) ?? '')}.`)
  write(run, planned)
  run.say(`${colored(patch(planned.edits))}\n${run.dry ? 'Would take back' : 'Took back'}: ${text}`)
  return { run: run.entry.id, collisions: [] }
}

/** A lesson goes back to what it was. One that the run saved stays out until the person says it again. */
function reversed(run: Run, entry: JournalEntry, step: Step): Transition[] {
  const all = ledger(run)
  return transitionsOf(run, entry.id, step).flatMap(({ before, after }) => {
    const now = all.find((one) => one.id === after.id && one.status === after.status && one.text === after.text)
    if (!now) return []
    if (before && (!isOpen(before) || before.dir !== after.dir || isNightsTick(entry, step)))
      return { before: now, after: { ...before, evidence: now.evidence, due: undefined } }
    if (now.status === 'saved') return { before: now, after: moved(now, 'rejected', run.time(), 'undone') }
    return before ? [] : { before: now, after: moved(now, 'saved', run.time()) }
  })
}

/** A list that the run made and others have added to cannot go whole: its headings stay, and the run's entries go. */
function frameOf(run: Run, { dir, edits }: Step, file: string): string | null {
  const text = edits.find((edit) => edit.file === file)?.after
  if (!text || ![INDEX, 'archive.md', ...TOPICS].includes(file)) return null
  const gone = edits.filter((edit) => edit.before === null && run.read(path.join(dir, edit.file)) === edit.after)
  return linesOf(text)
    .filter((line) => !line.startsWith('- ') && !gone.some((edit) => line.includes(`](${edit.file})`)))
    .join('')
}

const about = 'Takes back the last run that changed memory, or the run or lesson with this id.'
export const command = script(import.meta.url, { about, takes: '[id]' }, (run, { words }) =>
  locked(run, 'undo', () => undo(run, words[0])),
)
