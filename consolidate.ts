// Saves the lessons that are due, and tidies each memory store. It calls the model to check them, and for notes that changed.
// Run: tsx consolidate.ts [DATE] [--dry-run] [--yes] [--project PATH]
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import type { Change } from './helpers/changes.ts'
import { SHOW_PROMPT, SINCE, script, YES } from './helpers/command.ts'
import { saveMarkers } from './helpers/install/nights.ts'
import { removeDrafts } from './helpers/journal/commit.ts'
import { agree, hasAgreed } from './helpers/journal/consent.ts'
import { learnedIn, learnedLine } from './helpers/journal/learned.ts'
import { lossLine, notice } from './helpers/journal/other-writers.ts'
import { isOpen, moved } from './helpers/lesson.ts'
import { ledger } from './helpers/lessons/ledger.ts'
import type { Place } from './helpers/locations.ts'
import { housekeeping } from './helpers/memory/chores.ts'
import { endings } from './helpers/memory/endings.ts'
import { readStore, StoreAwayError } from './helpers/memory/read-store.ts'
import { snapshotOf, updateSnapshot } from './helpers/memory/snapshots.ts'
import { INDEX, notes, type Store, sharing, textOf } from './helpers/memory/store.ts'
import { check } from './helpers/model/check.ts'
import { type Budget, consult, type Reply } from './helpers/night/consult.ts'
import { perform } from './helpers/night/phases.ts'
import { sift } from './helpers/night/sift.ts'
import { proposeForAll, saveForAll } from './helpers/night/spread.ts'
import { agreedChores, carryOut, offer, putInReview, summary, type Visit } from './helpers/night/visit.ts'
import { allPlaces } from './helpers/projects/places.ts'
import { isVanished, nameOf } from './helpers/projects/projects.ts'
import { attempt, report } from './helpers/reports.ts'
import { writeEntry } from './helpers/review/diary-entries.ts'
import { record, unqueued } from './helpers/review/queue.ts'
import { isInteractive, type Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { addDays } from './helpers/text/days.ts'
import { bullet, color, hash } from './helpers/text/text.ts'
import { light } from './light.ts'

// In a night, calls that carry no new words only tidy, and must leave the day's cap for those that do.
const TIDY_CALLS = 8
// A store that has not changed is still tidied this often, since the code and the calendar move on.
const TIDY_EVERY_DAYS = 7
const AUTO_DREAM_LOCK_MS = 60 * 60_000

/** With `lessonsOnly`, it saves lessons and does no tidying. A night does that for what deep has found. */
export async function consolidate(run: Run, lessonsOnly = false): Promise<void> {
  if (lessonsOnly && (run.dry || !ledger(run).some(({ due }) => due))) return
  const places = allPlaces(run, run.project)
  if (run.yes) recordConsent(run, places)
  dropEnded(run)
  await attempt(run, 'all projects', () => proposeForAll(run))
  await attempt(run, 'check', () => check(run, places))
  await attempt(run, 'all projects', () => saveForAll(run))

  // Stores with new lessons go first, in case the day's cap stops the rest.
  const due = new Set(ledger(run).flatMap(({ due, dir }) => (due ? dir : [])))
  const withLessons = places.filter(({ dir }) => due.has(dir))
  const others = lessonsOnly ? [] : places.filter(({ dir }) => !due.has(dir))
  const budget = lessonsOnly ? undefined : { tidyCalls: run.thorough ? Infinity : TIDY_CALLS }
  for (const place of [...withLessons, ...others])
    await attempt(run, `consolidate ${nameOf(place)}`, () => visitStore(run, place, due.has(place.dir), budget))

  // A rule that was just saved may be one that another project has too.
  if (withLessons.length) await attempt(run, 'all projects', () => proposeForAll(run))

  saveMarkers(
    run,
    places.map(({ dir }) => markerOf(dir)),
  )
  const learned = learnedIn(run, [run.entry]).map((one) => learnedLine(run, one))
  if (learned.length) writeEntry(run, 'learned', learned)
}

/** --yes lets dream write in every store from now on, or with --project in that project's. */
function recordConsent(run: Run, places: Place[]): void {
  if (!run.project) agree(run)
  else for (const { dir, project } of places) for (const name of [dir, project ?? dir]) agree(run, name)
}

/** Ends the lessons whose last day has passed before they were saved. */
function dropEnded(run: Run): void {
  const ended = ledger(run).filter((one) => isOpen(one) && one.until !== undefined && one.until < run.day)
  record(
    run,
    ended.map((one) => moved(one, 'superseded', run.time())),
  )
}

/** One store's turn. Without a `budget`, it only saves lessons. */
async function visitStore(run: Run, place: Place, hasLessons: boolean, budget?: Budget): Promise<void> {
  const tidies = budget !== undefined
  const name = nameOf(place)

  // 1. Read the store, and see what others have done to it.
  const store = storeToVisit(run, place, { hasLessons, isQuiet: !tidies })
  if (!store) return
  removeDrafts(run, markerOf(place.dir), 0)
  const visit: Visit = {
    place,
    lines: notice(run, store).map(lossLine),
    plans: [],
    mayAsk: tidies && isInteractive(run),
    showsDiff: tidies && Boolean(run.since) && !isInteractive(run),
  }
  const { unseen, needsChores } = workDue(run, visit, store)

  // 2. Ask the model about the notes that changed.
  const replies = consult(run, visit, unseen, budget ?? { tidyCalls: 0 })
  const { value: first } = await replies.next()

  // 3. Save, tidy and fit the index. Lessons and chores join the first reply, so that the person sees one diff.
  const hasWork = first || hasLessons || needsChores || agreedChores(run, visit).length
  if (hasWork) await round(run, visit, first, needsChores && tidies)
  for await (const reply of replies) await round(run, visit, reply, false)

  // 4. Report.
  if (store.files.size && hasAgreed(run, place.dir) && !fs.existsSync(markerOf(place.dir))) stamp(run, place.dir)
  const { lines } = visit
  if (!lines.length) return
  if (store.sharers.length) lines.push(`${sharing(store)}.`)
  lines.push(summary(run, visit))
  run.say(`${color.bold(name)}\n${lines.map((line) => `  ${line}`).join('\n')}`)
  report(run, 'consolidate', name, lines.map(bullet))
}

/** The store, or undefined if it has to wait for another run. */
function storeToVisit(
  run: Run,
  place: Place,
  { hasLessons, isQuiet }: Record<'hasLessons' | 'isQuiet', boolean>,
): Store | undefined {
  const name = nameOf(place)
  let store: Store
  try {
    store = readStore(run, place)
  } catch (error) {
    if (!(error instanceof StoreAwayError)) throw error
    if (!isQuiet && (hasLessons || !isVanished(place))) run.say(`${error.message} ${name} waits.`)
    return undefined
  }
  // If the memory has gone together with the project's folder, both may come back.
  const hadFiles = Object.keys(snapshotOf(run, place.dir).files).length > 0
  if (hadFiles && isVanished(place) && !fs.existsSync(place.dir)) return undefined
  if (!isAutoDreaming(run, place.dir)) return store
  if (!isQuiet) run.say(`Claude Code is consolidating ${name} itself; it waits for the next run.`)
  return undefined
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

/** The files that the model should see, and whether the chores that need no model are due. */
function workDue(run: Run, visit: Visit, store: Store): { unseen: string[]; needsChores: boolean } {
  const { seen, tidied = '', until: nextEnding = run.day } = snapshotOf(run, store.dir)
  const [tidiedOn, tidiedHash] = tidied.split(' ')
  const isAsLeft = tidiedHash === hashOf(run, store)
  // A day in the future comes of a wrong clock, and does not count.
  const isRecent = tidiedOn > addDays(run.day, -TIDY_EVERY_DAYS) && tidiedOn <= run.today()
  const isUnseen = (file: string): boolean =>
    textOf(store, file).trim() !== '' && seen[file] !== hash(textOf(store, file))
  const unseen = run.thorough || !isAsLeft ? [INDEX, ...notes(store)].filter(isUnseen) : []
  const canAskNow = visit.mayAsk && !hasAgreed(run, store.dir)
  return { unseen, needsChores: store.files.size > 0 && (!isAsLeft || !isRecent || nextEnding < run.day || canAskNow) }
}

/** A hash of all that decides a store's chores, except the date and the project's code. */
const hashOf = (run: Run, store: Store): string =>
  hash([...store.files].sort(), isVanished(store), hasAgreed(run, store.dir), ...store.sharers)

/** Applies what is safe, and queues the rest. */
async function round(run: Run, visit: Visit, reply: Reply | undefined, withChores: boolean): Promise<void> {
  const { place, lines } = visit
  const store = readStore(run, place)
  const { toSave, cures } = sift(run, visit, store)
  const isCured = ({ op }: Change): boolean =>
    op.op === 'index' && cures.some((cure) => 'file' in cure.op && cure.op.file === op.file)
  const found = withChores ? housekeeping(run, store).filter((one) => !isCured(one)) : []
  const chores = unqueued(run, place.dir, [...(reply?.chores ?? []), ...cures, ...found])
  const isSafe = ({ doubt }: Change): boolean => !doubt && run.settings.DREAM_APPLY === 'auto'

  const changes = [...toSave, ...agreedChores(run, visit), ...chores.filter(isSafe)]
  const mayWrite = await carryOut(run, visit, store, changes)
  if (mayWrite)
    offer(
      run,
      visit,
      chores.filter((one) => !isSafe(one)),
    )
  else {
    // All of it waits. What is safe is applied without review, once the person lets dream write here.
    const ids = new Set(toSave.map(({ id }) => id))
    putInReview(
      run,
      visit,
      ledger(run).filter(({ id }) => ids.has(id)),
    )
    offer(
      run,
      visit,
      chores.map((one) => (isSafe(one) ? { ...one, auto: true } : one)),
    )
    if (visit.hasQueued || chores.some(isSafe))
      lines.push(
        `Only queued: run \`${commandLine('consolidate')}\` in a terminal, or with --yes, to let dream write here.`,
      )
  }

  const after = readStore(run, place)
  noteProgress(run, after, reply?.seen ?? [], withChores)
  if (mayWrite && after.files.size && (reply || visit.plans.length)) stamp(run, place.dir)
}

/** Records how a round left the store, so that the next night can tell whether anything is due. */
function noteProgress(run: Run, store: Store, shown: string[], hasDoneChores: boolean): void {
  const seen = { ...snapshotOf(run, store.dir).seen }
  for (const file of shown) seen[file] = hash(textOf(store, file))
  // A day that has passed stays due until the chores have seen it.
  const days = endings(run, store).map(({ until }) => until)
  const [until] = days.filter((day) => day >= run.day || !hasDoneChores).sort()
  updateSnapshot(run, store.dir, { seen, until, tidied: `${run.day} ${hashOf(run, store)}` })
}

/** The file that holds the time of a store's last consolidation, in seconds. */
const markerOf = (dir: string): string => path.join(dir, '.last-dream')
const stamp = (run: Run, dir: string): void => run.save(markerOf(dir), `${dayjs(run.now()).unix()}\n`)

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
