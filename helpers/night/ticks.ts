// Takes in the marks that the person has put in DREAMS.md: [x] accepts a line, and [-] rejects it for good.
// An editor may save an old copy of the file over a newer one, so a mark is checked against the decisions on record.
import fs from 'node:fs'
import type { Change } from '../changes.ts'
import { accept, inLots } from '../journal/accept.ts'
import { isForGood, isOpen, type Lesson, moved, saysSame } from '../lesson.ts'
import { ledger, lessonById, lessonsIn, saveLessons } from '../lessons/ledger.ts'
import { tilde } from '../locations.ts'
import { inWords, type Phrase, part, phrase } from '../phrases.ts'
import { placeOf } from '../projects/memory-dir.ts'
import { allProjects, scopeOf } from '../projects/places.ts'
import { isNoProject, projectOf, rememberProjects } from '../projects/projects.ts'
import { MARKS } from '../review/boxes.ts'
import { addTo, readDiary, saveDiary } from '../review/dreams-md.ts'
import { idOf, outcomes, settle } from '../review/queue.ts'
import { refresh } from '../review/refresh.ts'
import { type Decision, type Item, readQueue, saveQueue } from '../review/review-items.ts'
import { lineOf, mark, projectOfPlainLesson, type ReviewLine, reviewLines } from '../review/review-lines.ts'
import { allItems, edited, itemOf } from '../review/waiting.ts'
import { isInteractive, type Run } from '../run.ts'
import { commandLine, typedAnswer } from '../shell.ts'
import { redact } from '../text/redact.ts'
import { clip, color, count } from '../text/text.ts'

// Ends a line once its rejection is applied.
const REJECTED = '✗'

/** The texts of the lines, by what became of them. */
export type Outcome = { accepted: string[]; rejected: string[]; unfit: string[]; errors: string[] }
export const noOutcome = (): Outcome => ({ accepted: [], rejected: [], unfit: [], errors: [] })

type Ticked = { line: ReviewLine; item: Item }

export function warnOfMarks(run: Run): void {
  for (const { sign, words } of reviewLines(run))
    if (!MARKS[sign])
      run.warn(`[${sign}] is not a mark that dream knows, so this stays open: ${words}. Use [x] or [-].`)
}

/** Applies the marks of the run's project, or `only` those of these ids. Call with the lock held. */
export async function applyTicks(run: Run, only?: string[]): Promise<Outcome> {
  const outcome = noOutcome()
  const inProject = scopeOf(run, run.project)
  const inScope = ({ item, id }: ReviewLine): boolean => (only ? only.includes(id ?? '') : !item || inProject(item))
  const lines = reviewLines(run).filter(inScope)
  // An old copy of the file may have open boxes that are decided.
  if (lines.some(({ id, item, mark }) => id && !item && mark === 'open')) refresh(run)
  // A run that was killed may have marked a line and not yet taken its item out.
  const halfDone = lines.flatMap(({ item, mark }) => (item && (mark === 'done' || mark === 'failed') ? item.id : []))
  settle(run, halfDone)
  const rejected = lines.flatMap(({ item, mark, words }) => (item && mark === 'reject' ? { ...item, text: words } : []))
  reject(run, rejected, outcome)
  const overruled = restoreMarks(run, lines)

  const ticked: Ticked[] = []
  for (const line of lines.filter((line) => line.mark === 'accept' && line.words && !overruled.has(line)))
    await orStayTicked([line], outcome, async () => {
      const found = line.item ? edited(line.item, line.words) : await itemOfLine(run, line)
      if (found && 'refusal' in found) notApplied(run, line, found.refusal, outcome)
      else if (found) ticked.push({ line, item: found })
    })
  for (const lot of inLots(ticked))
    await orStayTicked(
      lot.map(({ line }) => line),
      outcome,
      () => acceptLot(run, lot, outcome),
    )
  return outcome
}

async function orStayTicked(lines: ReviewLine[], outcome: Outcome, work: () => unknown): Promise<void> {
  try {
    await work()
  } catch (error) {
    for (const { words } of lines) outcome.errors.push(`"${words}" stays ticked: ${(error as Error).message}`)
  }
}

function decision(run: Run, { dir, project, text }: Item, how: Decision['how']): Decision {
  return { dir, project, how, text: clip(redact(text), 200), time: run.time() }
}

/** Rejects items for good. */
export function reject(run: Run, items: Item[], outcome = noOutcome()): void {
  const ids = new Set(items.map(({ id }) => id))
  const lessons = ledger(run).filter(({ id }) => ids.has(id))
  saveLessons(
    run,
    lessons.map((one) => moved(one, 'rejected', run.time(), 'rejected')),
  )
  settle(run, [...ids], Object.fromEntries(items.map((item) => [item.id, decision(run, item, 'rejected')])))
  for (const { text } of items) {
    outcome.rejected.push(text)
    run.say(`${color.dim('✗')} Rejected: ${text}`)
  }
}

/**
 * Makes each decided line show its decision, and returns those that were rejected and did not show it.
 * A rejected line that is ticked and lacks the ✗ is from an old copy of the file. With the ✗, it is a change of mind.
 */
function restoreMarks(run: Run, lines: ReviewLine[]): Set<ReviewLine> {
  const { decided } = readQueue(run)
  const was = (line: ReviewLine, how: Decision['how']): boolean =>
    decided[line.id ?? '']?.how === how && (!line.item || line.mark === 'reject')
  const unsigned = lines.filter(
    (line) => was(line, 'rejected') && line.mark !== 'open' && !line.rest.endsWith(REJECTED),
  )
  mark(run, unsigned, '-', { end: ` ${REJECTED}` })
  const tooLate = lines.filter((line) => was(line, 'accepted') && line.mark === 'reject')
  mark(run, tooLate, 'x✓')
  for (const { words } of unsigned.filter(({ mark }) => mark === 'accept'))
    run.warn(`"${words}" was rejected, and stays so. To accept it after all, tick it again.`)
  return new Set(unsigned)
}

function acceptLot(run: Run, lot: Ticked[], outcome: Outcome): void {
  const results = accept(
    run,
    lot.map(({ item }) => item),
  )
  const done = lot.filter((_, n) => results[n].isApplied).map(({ line }) => line)
  mark(run, done, 'x✓')
  const decisions: Record<string, Decision> = {}
  for (const [n, { line, item }] of lot.entries()) {
    const result = results[n]
    decisions[item.id] = decision(run, item, result.isApplied ? 'accepted' : 'not applied')
    if (!result.isApplied) {
      notApplied(run, line, result.reason, outcome)
      continue
    }
    outcome.accepted.push(line.words)
    const notes = result.notes.map((note) => inWords(note)).join('\n  ')
    run.say(`${color.green('✓')} ${notes || `In memory already: ${line.words}`}`)
  }
  settle(run, Object.keys(decisions), decisions)
}

function notApplied(run: Run, line: ReviewLine, reason: Phrase, outcome: Outcome): void {
  mark(run, [line], '!', { end: ` ⚠ ${run.t`not applied: ${part(reason)}`}` })
  outcome.unfit.push(line.words)
  run.warn(`Not applied, because ${inWords(reason)}: ${line.words}`)
}

/** The item for a line that the person wrote, or whose item has left review. Undefined if it has to wait. */
async function itemOfLine(run: Run, line: ReviewLine): Promise<Item | { refusal: Phrase } | undefined> {
  const { id, words } = line
  if (id) {
    const isRejectedWords = (one: Lesson): boolean => isForGood(one) && saysSame(one, { text: words })
    // Format 1 kept a rejection under its words, and not its id.
    const lesson = lessonById(run, id) ?? ledger(run).find(isRejectedWords)
    if (lesson?.why === 'rejected') return edited(itemOf(lesson, run.day), words)
    const decided = lesson ? outcomes(run)(lesson.id) : readQueue(run).decided[id]?.how
    if (decided) return { refusal: phrase`it was decided before: ${part(decided)}` }
  }
  // Here the line is all that there is: the person wrote it, or the ledger has lost it.
  const named = id && projectOfPlainLesson(line)
  if (id && !named) return { refusal: phrase`its operation is no longer in the queue` }
  const project = named ? projectOf(run, named) : await projectFor(run, words)
  if (!project) return undefined
  rememberProjects(run, { [project]: project })
  const change: Change = { op: { op: 'add' }, text: words, kind: 'preference', evidence: [], key: words }
  const place = placeOf(run, project)
  const item: Item = { ...change, ...place, tag: 'written', day: run.day, id: idOf(place.dir, change) }
  const wasForgotten = lessonsIn(run, place.dir).some((one) => one.why === 'forgotten' && saysSame(one, change))
  if (!wasForgotten || !outcomes(run)(item.id)) return item
  // A line that is written anew stands beside its old one. In an old copy of the file it does not.
  const isAnew = reviewLines(run).some((other) => other.words === words && other.mark === 'done')
  return isAnew ? item : { refusal: phrase`it was decided before: ${part('forgotten')}` }
}

/** The project of a line that the person wrote: the current folder's, or else the one that they choose. */
async function projectFor(run: Run, words: string): Promise<string | undefined> {
  const here = projectOf(run, run.project ?? '.')
  if (run.project || !isNoProject(here)) return here
  const all = allProjects(run).filter((one) => fs.existsSync(one) && !isNoProject(one))
  const list = all.map((one, n) => `\n  ${n + 1}. ${tilde(one)}`).join('')
  const question = `Which project is "${words}" for?`
  const answer = isInteractive(run) && all.length ? await typedAnswer(`${question}${list}\nNumber: `) : ''
  const chosen = all[Number(answer) - 1]
  if (!chosen) {
    const commands = all.map((one) => `\n  ${commandLine('promote', '--project', tilde(one))}`).join('')
    const orElse = commands ? `, or run one of these:${commands}` : '.'
    run.warn(`${question} It stays ticked until you run \`${commandLine('promote')}\` in that project${orElse}`)
  }
  return chosen
}

/** Marks lines by id, as `promote --accept` and `review` do. `words` replaces their text. */
export function tick(run: Run, ids: string[], sign: 'x' | '-', words?: string): void {
  if (!ids.length) return
  refresh(run)
  const wanted = new Set(ids)
  const outcomeOf = outcomes(run)
  const lines = reviewLines(run).filter(({ id = '' }) => wanted.has(id))
  // A lesson that is only watched can be decided by its id too, and one that was rejected can be accepted after all.
  const canBeDecided = ({ status, why }: Lesson): boolean =>
    status === 'watching' || (sign === 'x' && why === 'rejected')
  const lessons = ledger(run).filter((one) => wanted.has(one.id) && canBeDecided(one))
  const watched = lessons.filter(isOpen)
  saveLessons(
    run,
    watched.map((one) => ({ ...one, status: 'waiting' })),
  )
  const rejected = lessons.filter(isForGood).map((one) => itemOf(one, run.day))
  const open = [...allItems(run).filter(({ id }) => wanted.has(id)), ...rejected]

  // An item that waits unseen gets a line first.
  const listed = new Set(lines.map(({ id }) => id))
  const unlisted = open.filter(({ id }) => !listed.has(id)).map((item) => lineOf(run, item))
  if (unlisted.length) saveDiary(run, addTo(run, readDiary(run), 'review', ...unlisted))
  const turnedDown = new Set(lines.flatMap(({ id = '', mark, item }) => (mark === 'reject' && !item ? id : [])))
  const marked = new Set([...open.map(({ id }) => id), ...(sign === 'x' ? turnedDown : [])])
  mark(
    run,
    reviewLines(run).filter(({ id = '' }) => marked.has(id)),
    sign,
    { words },
  )

  // A mark that was asked for by id is not from an old copy of the file, so no earlier decision overrules it.
  const queue = readQueue(run)
  const decided = Object.fromEntries(Object.entries(queue.decided).filter(([id]) => !marked.has(id)))
  saveQueue(run, { ...queue, decided })
  for (const id of [...wanted].filter((id) => !marked.has(id))) {
    const how = turnedDown.has(id) ? 'rejected' : (outcomeOf(id) ?? 'see DREAMS.md')
    run.say(`${id} is decided already: ${inWords(how)}.`)
  }
}

/** Says how the marks went, and sets the exit code. */
export function conclusion(run: Run, outcome: Outcome): Outcome {
  const { accepted, rejected, unfit, errors } = outcome
  for (const error of errors) run.warn(`dream: ${error}`)
  if (errors.length) process.exitCode = 1
  const failed = unfit.length ? `, ${unfit.length} could not be applied` : ''
  const undo = run.entry.steps.length ? ` To take it back: ${commandLine('undo', run.entry.id)}` : ''
  const counts = `${count(accepted.length, 'line')} accepted, ${rejected.length} rejected${failed}`
  run.say(`${counts}.${run.dry ? ' (dry run: nothing saved)' : undo}`)
  return outcome
}
