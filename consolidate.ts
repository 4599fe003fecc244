// Saves the lessons that are due, and tidies each memory store. It calls the model to check them, and for notes that changed.
// Run: tsx consolidate.ts [DATE] [--dry-run] [--yes] [--project PATH]
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import type { Change } from './helpers/changes.ts'
import { check } from './helpers/check.ts'
import { housekeeping } from './helpers/chores.ts'
import { ask, preview } from './helpers/claude.ts'
import { SHOW_PROMPT, SINCE, script, YES } from './helpers/command.ts'
import { removeDrafts } from './helpers/commit.ts'
import { agree, hasAgreed, isInvited } from './helpers/consent.ts'
import { colored, patch } from './helpers/diffs.ts'
import { writeEntry } from './helpers/dreams-md.ts'
import { type Plan, plan } from './helpers/edit.ts'
import { endings, keepEnding } from './helpers/endings.ts'
import { attempt, perform, report } from './helpers/frame.ts'
import { learnedIn, learnedLine } from './helpers/learned.ts'
import { ledger } from './helpers/ledger.ts'
import { fate, isOpen, type Lesson, moved } from './helpers/lessons.ts'
import { type Place, tilde } from './helpers/locations.ts'
import { saveMarkers } from './helpers/nights.ts'
import { lossLine, notice } from './helpers/other-writers.ts'
import { within } from './helpers/paths.js'
import { inWords, phrase } from './helpers/phrases.ts'
import { allPlaces } from './helpers/places.ts'
import { isVanished, nameOf } from './helpers/projects.ts'
import { enqueue, record, settle, unqueued } from './helpers/queue.ts'
import { redact } from './helpers/redact.ts'
import { saidAgain } from './helpers/repeats.ts'
import { type Item, readQueue } from './helpers/review-items.ts'
import { undecided } from './helpers/review-lines.ts'
import { conflicts } from './helpers/rule-edits.ts'
import { isInteractive, type Run } from './helpers/run.ts'
import { commandLine, isYes, typedAnswer } from './helpers/shell.ts'
import { snapshotOf, updateSnapshot } from './helpers/snapshots.ts'
import {
  gauge,
  INDEX,
  indexLines,
  load,
  notes,
  readStore,
  type Store,
  sharing,
  targets,
  textOf,
} from './helpers/store.ts'
import { addDays, bullet, clip, color, count, hash, oneLine } from './helpers/text.ts'
import { endingOf, filesOf, tidying, tidyQuestion } from './helpers/tidy.ts'
import { forReview, itemOf } from './helpers/waiting.ts'
import { write } from './helpers/write.ts'
import { light } from './light.ts'

// In a night, calls that carry no new words only tidy, and must leave the day's cap for those that do.
const TIDY_CALLS = 8
const OFFERS_PER_STORE = 5
// Code and the calendar move on while memory stands still.
const TIDY_EVERY_DAYS = 7
const AUTO_DREAM_LOCK_MS = 60 * 60_000

/** One store's turn in a night: the lines of its report, and the plans that were applied. A catch-up shows its diff even with nobody to ask. */
type Visit = { place: Place; lines: string[]; plans: Plan[]; mayAsk: boolean; showsDiff: boolean }
/** What code made of one answer. `seen` are the files that the model saw as they are now. */
type Reply = { chores: Change[]; seen: string[] }
type Budget = { tidyCalls: number }

export async function consolidate(run: Run, lessonsOnly = false): Promise<void> {
  if (lessonsOnly && (run.dry || !ledger(run).some(({ due }) => due))) return
  const places = allPlaces(run, run.project)
  if (run.yes && !run.project) agree(run)
  if (run.yes && run.project)
    for (const { dir, project } of places) for (const name of [dir, project ?? dir]) agree(run, name)
  record(
    run,
    ledger(run).flatMap((one) => (isOpen(one) && hasEnded(run, one) ? moved(one, 'superseded', run.time()) : [])),
  )
  await attempt(run, 'check', () => check(run, places))
  const due = new Set(ledger(run).flatMap(({ due, dir }) => (due ? dir : [])))
  const budget = { tidyCalls: run.thorough ? Infinity : TIDY_CALLS }
  for (const place of places.sort((a, b) => Number(due.has(b.dir)) - Number(due.has(a.dir))))
    if (!lessonsOnly || due.has(place.dir))
      await attempt(run, `consolidate ${nameOf(place)}`, () =>
        tend(run, place, due.has(place.dir), lessonsOnly ? undefined : budget),
      )
  saveMarkers(
    run,
    places.map(({ dir }) => markerOf(dir)),
  )
  const learned = learnedIn(run, [run.entry]).map((one) => learnedLine(run, one))
  if (learned.length) writeEntry(run, 'learned', learned)
}

/** A deadline that passed before its lesson was saved. */
const hasEnded = (run: Run, { until }: Lesson): boolean => until !== undefined && until < run.day

/** Without a `budget`, only lessons are tended. */
async function tend(run: Run, place: Place, hasLessons: boolean, budget?: Budget): Promise<void> {
  // 1. Orient.
  const name = nameOf(place)
  const store = storeUnlessAway(run, place)
  if (typeof store === 'string')
    return budget && (hasLessons || !isVanished(place)) ? run.say(`${store} ${name} waits.`) : undefined
  // Its memory may have gone with the folder.
  if (isVanished(place) && !fs.existsSync(place.dir) && Object.keys(snapshotOf(run, place.dir).files).length) return
  if (isAutoDreaming(run, place.dir))
    return budget && run.say(`Claude Code is consolidating ${name} itself; it waits for the next run.`)
  removeDrafts(run, markerOf(place.dir), 0)
  const lines = notice(run, store).map(lossLine)
  const visit: Visit = {
    place,
    lines,
    plans: [],
    mayAsk: Boolean(budget) && isInteractive(run),
    showsDiff: Boolean(budget && run.since) && !isInteractive(run),
  }
  const { unshown, needsChores } = dueIn(run, visit, store)

  // 2. Ask about the notes that changed, a call at a time.
  const replies = consultations(run, visit, unshown, budget ?? { tidyCalls: 0 })

  // 3. Save, tidy and fit the index. Lessons and chores join the first reply, so that the person sees one diff.
  const { value: first } = await replies.next()
  if (first || hasLessons || needsChores || agreedChores(run, visit).length)
    await round(run, visit, first, needsChores && Boolean(budget))
  for await (const reply of replies) await round(run, visit, reply, false)

  if (store.files.size && hasAgreed(run, place.dir) && !fs.existsSync(markerOf(place.dir))) stamp(run, place.dir)
  if (!lines.length) return
  if (store.sharers.length) lines.push(`${sharing(store)}.`)
  lines.push(summary(readStore(run, place), visit.plans))
  run.say(`${color.bold(name)}\n${lines.map((line) => `  ${line}`).join('\n')}`)
  report(run, 'consolidate', name, lines.map(bullet))
}

function storeUnlessAway(run: Run, place: Place): Store | string {
  try {
    return readStore(run, place)
  } catch (error) {
    if ((error as Error).cause === 'away') return (error as Error).message
    throw error
  }
}

const stampOf = (run: Run, store: Store): string =>
  hash([...store.files].sort(), isVanished(store), hasAgreed(run, store.dir), ...store.sharers)

/** The files that the model should see, and whether the checks that need no model are due. */
function dueIn(run: Run, visit: Visit, store: Store): { unshown: Set<string>; needsChores: boolean } {
  const { seen, tidied = '', until = run.day } = snapshotOf(run, store.dir)
  const isAsLeft = tidied.endsWith(stampOf(run, store))
  const isRecent = tidied > addDays(run.day, 1 - TIDY_EVERY_DAYS) && tidied < addDays(run.today(), 1)
  const files = run.thorough || !isAsLeft ? [INDEX, ...notes(store)] : []
  return {
    unshown: new Set(files.filter((file) => textOf(store, file).trim() && seen[file] !== hash(textOf(store, file)))),
    needsChores:
      store.files.size > 0 &&
      (!isAsLeft || !isRecent || until < run.day || (visit.mayAsk && !hasAgreed(run, store.dir))),
  }
}

/** Replies, for as long as a call shows the model files that it has not seen. */
async function* consultations(
  run: Run,
  visit: Visit,
  unshown: Set<string>,
  budget: Budget,
): AsyncGenerator<Reply, undefined> {
  for (let left = Infinity; unshown.size && unshown.size < left && budget.tidyCalls-- > 0; ) {
    left = unshown.size
    const before = readStore(run, visit.place)
    const { shown, ...question } = tidyQuestion(run, before, unshown)
    if (run.showPrompt) return void preview(run, question, count(shown.length, 'file'))
    const answer = await ask(run, question)
    if (!answer) return void visit.lines.push('Skipped the tidying that needs a model; it waits for the next run.')
    for (const file of shown) unshown.delete(file)
    // A call takes time, so its operations are judged against the store as it is afterwards.
    const store = readStore(run, visit.place)
    const isIntact = (file: string): boolean => textOf(before, file) === textOf(store, file)
    const chores = answer.operations.flatMap((operation) => {
      try {
        const isAsShown = filesOf(operation).every(isIntact)
        if (isAsShown && operation.op !== 'ends') return tidying(store, operation)
        if (isAsShown && operation.op === 'ends') keepEnding(run, store, endingOf(store, operation))
        else visit.lines.push(`${filesOf(operation).join(', ')} changed during the call; that operation waits.`)
      } catch (error) {
        visit.lines.push(`Refused ${operation.op}: ${clip(oneLine(redact((error as Error).message)), 200)}`)
      }
      return []
    })
    yield { chores, seen: shown.filter(isIntact) }
  }
}

/** Applies what is safe, queues the rest, and records how that left the store. */
async function round(run: Run, visit: Visit, reply: Reply | undefined, withChores: boolean): Promise<void> {
  const { place, lines } = visit
  const before = readStore(run, place)
  const { lessons, cures } = sift(run, visit, before)
  const isCured = ({ op }: Change): boolean =>
    op.op === 'index' && cures.some((cure) => 'file' in cure.op && cure.op.file === op.file)
  const found = withChores ? housekeeping(run, before).filter((one) => !isCured(one)) : []
  const chores = unqueued(run, place.dir, [...(reply?.chores ?? []), ...cures, ...found])
  const safe = run.settings.DREAM_APPLY === 'auto' ? chores.filter(({ doubt }) => !doubt) : []
  const mayWrite = await carryOut(run, visit, plan(run, before, [...lessons, ...agreedChores(run, visit), ...safe]))
  if (!mayWrite)
    hold(
      run,
      visit,
      lessons.map(({ id }) => [id, { due: true }]),
    )
  const offers = chores.flatMap((one) => (!safe.includes(one) ? one : mayWrite ? [] : { ...one, auto: true }))
  offer(run, visit, offers)
  if (!mayWrite && (safe.length || lines.some((line) => line.startsWith('For review'))))
    lines.push(
      `Only queued: run \`${commandLine('consolidate')}\` in a terminal, or with --yes, to let dream write here.`,
    )

  const store = readStore(run, place)
  const hashes = Object.fromEntries(reply?.seen.map((file) => [file, hash(textOf(store, file))]) ?? [])
  const seen = { ...snapshotOf(run, place.dir).seen, ...hashes }
  const [until] = endings(run, store)
    .flatMap((one) => (one.until >= run.day || !withChores ? one.until : []))
    .sort()
  updateSnapshot(run, place.dir, { seen, until, tidied: `${run.day} ${stampOf(run, store)}` })
  if (mayWrite && store.files.size && (reply || visit.plans.length)) stamp(run, place.dir)
}

const stamp = (run: Run, dir: string): void => run.save(markerOf(dir), `${dayjs(run.now()).unix()}\n`)
const markerOf = (dir: string): string => path.join(dir, '.last-dream')

/** Sends each lesson with new words where its fate says. Returns those to save, and the cures for rules that failed. */
function sift(run: Run, visit: Visit, store: Store): { lessons: Item[]; cures: Change[] } {
  const due = ledger(run).filter((one) => one.due && one.dir === store.dir)
  const isGuest = guestsOf(run, store)
  const guest = phrase`${tilde(store.dir)} is another project's memory, by DREAM_MEMORY_PATH`
  const repeated = due.filter(({ status }) => status === 'saved').map((one) => saidAgain(run, store, one))
  visit.lines.push(...repeated.flatMap(({ note }) => note ?? []))
  const goes = (status: string): Lesson[] =>
    due.filter((one) => isOpen(one) && fate(isGuest(one) ? { ...one, doubt: guest } : one).status === status)
  record(run, [...repeated.map(({ lesson }) => lesson), ...goes('watching').map((one) => ({ ...one, due: undefined }))])
  const isAuto = run.settings.DREAM_APPLY === 'auto'
  const ready = goes('saved').filter(({ checked }) => isAuto && checked)
  const held = [...goes('waiting'), ...(isAuto ? [] : goes('saved'))]
  hold(
    run,
    visit,
    held.map((one) => [one.id, { due: undefined, ...(isGuest(one) && { doubt: one.doubt ?? guest }) }]),
  )
  // One that has a box is saved as the person left it, unless they have marked it.
  const open = ready.length ? undecided(run) : []
  const lessons = ready.flatMap((one) =>
    one.status === 'waiting' ? (open.find(({ id }) => id === one.id) ?? []) : itemOf(one, run.day),
  )
  const edits = [...ready, ...held].flatMap((one) => conflicts(run, one))
  return { lessons, cures: [...edits, ...repeated.flatMap(({ cure }) => cure ?? [])] }
}

/** An absolute DREAM_MEMORY_PATH is one project's: the one that holds it, else the first to save there. Others ask. */
function guestsOf(run: Run, { dir, sharers }: Store): (lesson: Lesson) => boolean {
  if (run.settings.DREAM_MEMORY_TYPE === 'native' || !sharers.length) return () => false
  const owner =
    sharers.findLast((root) => within(root, dir)) ?? ledger(run).find((one) => one.dir === dir && one.saved)?.project
  return ({ project }) => project !== owner && !isInvited(run, project ?? '')
}

/** Puts lessons in review. One that stays due is saved as soon as dream may write. */
function hold(run: Run, { lines }: Visit, held: [string, Partial<Lesson>][]): void {
  const fields = new Map(held)
  const lessons = (held.length ? ledger(run) : []).filter(({ id }) => fields.has(id))
  const waiting = lessons.map((one) => ({ ...one, status: 'waiting' as const, ...fields.get(one.id) }))
  record(run, waiting)
  for (const [n, one] of waiting.entries())
    if (lessons[n].status !== 'waiting') lines.push(forReview({ ...one, ...fate(one) }))
}

/** Chores that were queued only because nobody had agreed yet, once they can be applied or asked about. */
function agreedChores(run: Run, { place: { dir }, mayAsk }: Visit): Item[] {
  const mayWrite = run.settings.DREAM_APPLY === 'auto' && (hasAgreed(run, dir) || mayAsk || run.dry)
  const isWaiting = (item: Item): boolean => item.dir === dir && item.tag === 'chore' && Boolean(item.auto)
  return mayWrite && readQueue(run).items.some(isWaiting) ? undecided(run).filter(isWaiting) : []
}

/** Returns whether dream may write here. */
async function carryOut(run: Run, visit: Visit, planned: Plan): Promise<boolean> {
  const { store, edits, unfit } = planned
  let mayWrite = hasAgreed(run, store.dir) || Boolean(run.dry)
  if (!mayWrite && visit.mayAsk && edits.length) {
    visit.mayAsk = false
    mayWrite = await askToAgree(run, store.dir, colored(patch(edits)))
  }
  if (!mayWrite && visit.showsDiff && edits.length) run.say(`${color.bold(tilde(store.dir))}\n${colored(patch(edits))}`)
  if (!mayWrite) return false
  if (run.dry && edits.length) run.say(`${color.bold(tilde(store.dir))}\n${colored(patch(edits))}`)
  const done = write(run, planned)
  if (done.length) visit.plans.push(planned)
  run.changes += done.length
  visit.lines.push(...done.map((note) => inWords(note)))
  for (const [change, doubt] of unfit) {
    if (change.lesson)
      hold(run, visit, [[change.lesson, { doubt, due: undefined, extends: undefined, op: { op: 'add' } }]])
    else visit.lines.push(`Not applied, because ${inWords(doubt)}: ${change.text}`)
  }
  settle(
    run,
    [...unfit.keys()].flatMap((change) => ('auto' in change && 'id' in change ? String(change.id) : [])),
  )
  return true
}

/** Queues a few chores: the rest come up again on a later night. */
function offer(run: Run, { place, lines }: Visit, chores: Change[]): void {
  const isQueued = ({ op }: Change): boolean =>
    op.op === 'fit' && readQueue(run).items.some((item) => item.dir === place.dir && item.op.op === 'fit')
  const fresh = chores.filter((one, n) => !isQueued(one) && (one.lesson || n < OFFERS_PER_STORE))
  if (fresh.length) lines.push(...enqueue(run, place, fresh).map(forReview))
}

/** Counts what was applied, and checks the store as it now is on disk. */
function summary(store: Store, plans: Plan[]): string {
  const ops = plans.flatMap(({ applied }) => applied.filter(({ note }) => note).map(({ op }) => op))
  const of = (...names: string[]): number => ops.filter((op) => names.includes(op)).length
  const archived =
    of('archive', 'retire', 'shelve') +
    plans.flatMap(({ moved }) => moved.filter((line) => inWords(line).startsWith('Moved to the archive'))).length
  const dead = indexLines(store)
    .flatMap(({ text }) => targets(store, text))
    .filter(({ alive }) => !alive)
  const counts = `${of('add')} added, ${of('reword', 'replace', 'index', 'extract')} updated, ${archived} archived, ${count(of('supersede'), 'conflict')} resolved`
  return `${counts}. Index ${gauge(load(textOf(store, INDEX)))}, ${count(dead.length, 'dead link')}.`
}

/** Claude Code's own Auto Dream holds this lock while it works. */
function isAutoDreaming(run: Run, dir: string): boolean {
  const file = path.join(dir, '.consolidate-lock')
  const pid = Number.parseInt(run.read(file) ?? '', 10)
  try {
    return pid > 0 && run.now() - fs.statSync(file).mtimeMs < AUTO_DREAM_LOCK_MS && process.kill(pid, 0)
  } catch {
    return false // That process is gone.
  }
}

async function askToAgree(run: Run, dir: string, diff: string): Promise<boolean> {
  run.say(
    `This is dream's first change to ${tilde(dir)}. It makes a backup first, and every run can be undone.\n${diff}`,
  )
  const choices = '[y] this project  [a] all projects, future ones too  [N] only queue'
  const answer = await typedAnswer(`Apply, now and on later nights? ${choices}: `)
  if (isYes(answer)) agree(run, dir)
  if (/^(a|all)$/i.test(answer)) agree(run)
  return hasAgreed(run, dir)
}

const about = 'Reads what is unread, then updates and tidies memory. --dry-run asks the model and prints the diff.'
export const command = script(
  import.meta.url,
  { about, takes: '[date]', flags: { ...YES, ...SHOW_PROMPT, ...SINCE } },
  (run) =>
    perform(Object.assign(run, { thorough: true }), 'consolidate', {
      light: () => light(run, true),
      consolidate: () => consolidate(run),
    }),
)
