// Consolidates each memory store in four phases: orient, gather, consolidate, prune and index.
// Run: tsx consolidate.ts [DATE] [--dry-run] [--yes] [--project PATH]
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { type Plan, plan, write } from './apply.ts'
import { ask } from './ask.ts'
import { overlap } from './compare.ts'
import { agree, askToAgree, hasAgreed, isInteractive } from './consent.ts'
import { type Decisions, decide } from './decide.ts'
import { type Change, isFact } from './edit.ts'
import { barredBy, learned, type Observation, observations, saveObservations, verdictsFor } from './evidence.ts'
import { saidAgain } from './failing.ts'
import {
  addDays,
  color,
  count,
  dateArg,
  dayOf,
  hash,
  inline,
  mode,
  readText,
  save,
  say,
  script,
  settings,
  tilde,
} from './helpers.ts'
import { colored, patch, removeDrafts, snapshotOf, updateSnapshot } from './journal.ts'
import { light } from './light.ts'
import { gauge, isVanished } from './memory.ts'
import { findFact } from './notes.ts'
import { allPlaces, memoryDir, nameOf, type Place } from './projects.ts'
import { inBatches, type Operation, question } from './propose.ts'
import { enqueue, type Item, openItems, settle, unseen } from './queue.ts'
import { newest } from './quotes.ts'
import { notice } from './restore.ts'
import { attempt, type Night, perform, report } from './run.ts'
import { INDEX, indexLines, load, notes, readStore, type Store, targets, textOf } from './store.ts'
import { housekeeping } from './tidy.ts'

// In a night, calls that carry no new words only tidy, and must leave the day's cap for those that do.
const TIDY_CALLS = 8
const OFFERS_PER_STORE = 5
// Code and the calendar move on while memory stands still.
const TIDY_EVERY_DAYS = 7
const AUTO_DREAM_LOCK_MS = 60 * 60_000

/** One store's turn in a night: the lines of its report, and the plans that were applied. */
type Visit = { night: Night; lines: string[]; plans: Plan[]; mayAsk: boolean }

export async function consolidate(night: Night): Promise<void> {
  const pending = observations().filter(({ settled }) => !settled)
  const dirs = new Map(
    [...new Set(pending.map(({ project }) => project))].map((project) => [project, memoryDir(project)]),
  )
  const work = allPlaces(night.project).map((place) => ({
    place,
    mine: pending.filter(({ project }) => dirs.get(project) === place.dir),
  }))
  if (night.yes && (work[0] || !night.project)) agree(night.project && work[0].place.dir)
  const budget = { tidyCalls: night.thorough ? Infinity : TIDY_CALLS }
  for (const { place, mine } of work.sort((a, b) => b.mine.length - a.mine.length))
    await attempt(night, `consolidate ${nameOf(place)}`, () => tend(night, place, mine, budget))
}

async function tend(night: Night, place: Place, pending: Observation[], budget: { tidyCalls: number }): Promise<void> {
  const name = nameOf(place)
  // 1. Orient.
  let store = readStore(place)
  if (store.inRepo && isVanished(store)) return pending.length ? say(`${name} is not there; it waits.`) : undefined
  if (isAutoDreaming(place.dir)) return say(`Claude Code is consolidating ${name} itself; it waits for the next run.`)
  removeDrafts(path.join(place.dir, '.last-dream'), 0)
  const lines = notice(store).map((loss) => `Another writer: ${loss}. \`dream.ts restore FILE\` brings it back.`)
  const visit: Visit = { night, lines, plans: [], mayAsk: isInteractive() }
  const { seen, tidied = '' } = snapshotOf(place.dir)
  const isChanged = (file: string): boolean =>
    Boolean(textOf(store, file).trim()) && seen[file] !== hash(textOf(store, file))
  const isAsLeft = tidied.endsWith(stampOf(store))
  const isNews = night.thorough || pending.length > 0 || !isAsLeft
  const changed = new Set(isNews ? [INDEX, ...notes(store)].filter(isChanged) : [])
  const isChecked = isAsLeft && tidied > addDays(night.day, 1 - TIDY_EVERY_DAYS) && tidied < addDays(dayOf(), 1)
  const isTidy = !store.files.size || (isChecked && !(visit.mayAsk && !hasAgreed(place.dir)))

  // 2. Gather.
  const { fresh, ...sifted } = sift(store, pending)
  const batches = inBatches(fresh)
  const hasChores = !isTidy || pending.length > fresh.length || waitingIn(place, visit).length > 0

  // 3. Consolidate, a call at a time. 4. Prune and index, which ends every plan.
  for (let isFirst = true; ; isFirst = false) {
    const batch = batches.shift() ?? []
    const unshown = changed.size
    const wantsCall = batch.length > 0 || (changed.size > 0 && budget.tidyCalls-- > 0)
    const reply = wantsCall ? await consult(night, store, batch, changed) : undefined
    if (wantsCall && !reply) lines.push('Skipped the steps that need a model; they wait for the next run.')
    if (!reply && !(isFirst && hasChores)) break
    store = reply?.store ?? readStore(place)
    const decisions = [...(isFirst ? [sifted] : []), ...(reply ? [reply.decisions] : [])]
    const chores = isFirst && !isTidy ? housekeeping(store, night.day) : []
    const mayWrite = await carryOut(visit, store, decisions, chores)
    store = readStore(place)
    const settled = Object.assign({}, ...decisions.map((one) => one.settled))
    if (pending.length)
      saveObservations(observations().map((one) => ({ ...one, settled: settled[one.id] ?? one.settled })))
    const hashes = Object.fromEntries(reply?.seen.map((file) => [file, hash(textOf(store, file))]) ?? [])
    updateSnapshot(place.dir, {
      seen: { ...snapshotOf(place.dir).seen, ...hashes },
      tidied: `${night.day} ${stampOf(store)}`,
    })
    if (mayWrite && store.files.size && (reply || visit.plans.length))
      save(path.join(place.dir, '.last-dream'), `${dayjs().unix()}\n`)
    if (!reply || (!batch.length && changed.size === unshown)) break
  }
  if (!lines.length) return
  lines.push(summary(store, visit.plans))
  say(`${color.bold(name)}\n${lines.map((line) => `  ${line}`).join('\n')}`)
  report(
    night,
    'consolidate',
    name,
    lines.map((line) => `- ${inline(line)}`),
  )
}

const stampOf = (store: Store): string => hash([...store.files].sort(), isVanished(store), hasAgreed(store.dir))

/** One call. It takes time, so its operations are judged against the store as it is afterwards. */
async function consult(
  night: Night,
  before: Store,
  batch: Observation[],
  changed: Set<string>,
): Promise<{ store: Store; decisions: Decisions; seen: string[] } | undefined> {
  const asked = question(before, batch, changed, night.day)
  const answer = await ask(asked, night)
  if (!answer) return
  for (const file of asked.shown) changed.delete(file)
  const store = readStore(before)
  const isIntact = (file: string): boolean => textOf(before, file) === textOf(store, file)
  const late = answer.operations.filter((op) => !filesOf(op).every(isIntact))
  const answered = batch.filter(({ id }) => !late.some((op) => 'observations' in op && op.observations.includes(id)))
  const decisions = decide(
    store,
    answered,
    answer.operations.filter((op) => !late.includes(op)),
    night.day,
  )
  decisions.lines.push(...late.map((op) => `${filesOf(op).join(', ')} changed during the call; that operation waits.`))
  return { store, decisions, seen: asked.shown.filter(isIntact) }
}

/** Changes that were queued only because nobody had agreed yet, once they can be applied or asked about. */
function waitingIn({ dir }: Place, { mayAsk }: Visit): Item[] {
  const mayWrite = settings().DREAM_APPLY === 'auto' && (hasAgreed(dir) || mayAsk || mode.dryRun)
  const items = mayWrite ? openItems().filter((item) => item.dir === dir) : []
  const said = items.some(({ auto }) => auto) ? [...items, ...learned().filter((one) => one.dir === dir)] : []
  // They were placed without sight of each other, so one that later words may have reversed stays for review.
  const isOvertaken = ({ text, evidence }: Item): boolean =>
    evidence.length > 0 &&
    said.some((other) => newest(other.evidence) > newest(evidence) && overlap(other.text, text) > 0.5)
  return items.filter((item) => item.auto && !isOvertaken(item)).reverse()
}

/** Applies what is safe and queues the rest. Returns whether dream may write here. */
async function carryOut(visit: Visit, store: Store, decisions: Decisions[], chores: Change[]): Promise<boolean> {
  const { night, lines } = visit
  const repeats = decisions
    .flatMap(({ known }) => known)
    .flatMap(({ fact, file, line }) => saidAgain(store, fact, file, line) ?? [])
  lines.push(...decisions.flatMap((one) => one.lines), ...repeats.map(({ note }) => note))
  const cures = repeats.flatMap(({ cure }) => cure ?? [])
  const isCured = ({ op }: Change): boolean =>
    op.op === 'index' && cures.some((cure) => 'file' in cure.op && cure.op.file === op.file)
  const all = unseen(store.dir, [
    ...decisions.flatMap(({ changes }) => changes),
    ...cures,
    ...chores.filter((one) => !isCured(one)),
  ])
  const safe = settings().DREAM_APPLY === 'auto' ? all.filter(({ doubt }) => !doubt) : []
  const doubtful = all.filter((change) => !safe.includes(change))
  const waiting = waitingIn(store, visit)
  const planned = plan(store, [...waiting, ...safe])
  let mayWrite = hasAgreed(store.dir) || mode.dryRun
  if (!mayWrite && visit.mayAsk && planned.edits.length) {
    visit.mayAsk = false
    mayWrite = await askToAgree(store.dir, colored(patch(planned.edits)))
  }
  if (mayWrite) {
    if (mode.dryRun && planned.edits.length) say(`${color.bold(tilde(store.dir))}\n${colored(patch(planned.edits))}`)
    const done = write(planned, night.day)
    settle(waiting.map(({ id }) => id))
    if (done.length) visit.plans.push(planned)
    night.changes += done.length
    lines.push(...done)
    for (const [change, doubt] of planned.unfit) {
      if (isFact(change)) doubtful.push({ ...change, op: { op: 'add' }, doubt })
      else lines.push(`Not applied, because ${doubt}: ${change.text}`)
    }
  }
  lines.push(...offer(night, store, doubtful, mayWrite ? [] : safe))
  return mayWrite
}

/** Settles without the model what code can: facts that are kept out, and facts that memory has word for word. */
function sift(store: Store, pending: Observation[]): Decisions & { fresh: Observation[] } {
  const result: ReturnType<typeof sift> = { changes: [], known: [], lines: [], settled: {}, fresh: [] }
  if (!pending.length) return result
  const past = verdictsFor(store.dir)
  for (const fact of pending) {
    const [verdict, found] = [barredBy(fact, past), findFact(store, fact.text)]
    if (found) result.known.push({ fact, file: found.file, line: found.line.raw })
    else if (verdict) result.lines.push(`Kept out, as it was ${verdict.why}: ${fact.text}`)
    else result.fresh.push(fact)
    if (!result.fresh.includes(fact)) result.settled[fact.id] = true
  }
  return result
}

function filesOf(op: Operation): string[] {
  if (op.op === 'merge') return op.files
  if (op.op === 'reconcile') return [op.file, op.otherFile]
  return 'file' in op && op.op !== 'known' ? [op.file] : []
}

/** Queues every fact, and a few pieces of housekeeping: the rest comes up again on a later night. */
function offer(night: Night, place: Place, doubtful: Change[], unagreed: Change[]): string[] {
  const isQueued = ({ op }: Change): boolean =>
    op.op === 'fit' && openItems().some((item) => item.dir === place.dir && item.op.op === 'fit')
  const all = [...unagreed.map((change) => ({ ...change, auto: true })), ...doubtful].filter(
    (change) => !isQueued(change),
  )
  const chores = all.filter(({ evidence }) => !evidence.length).slice(0, OFFERS_PER_STORE)
  const items = all.length
    ? enqueue(place, [...all.filter(({ evidence }) => evidence.length), ...chores], night.day)
    : []
  night.queued += items.length
  const lines = items.map(({ text, doubt }) => `For review: ${text}${doubt ? ` (${doubt})` : ''}`)
  return unagreed.length
    ? [...lines, 'Only queued: run `dream.ts consolidate` in a terminal, or with --yes, to let dream write here.']
    : lines
}

/** Counts what was applied, and checks the store as it now is on disk. */
function summary(store: Store, plans: Plan[]): string {
  const ops = plans.flatMap(({ applied }) => applied.filter(({ note }) => note).map(({ op }) => op))
  const of = (...names: string[]): number => ops.filter((op) => names.includes(op)).length
  const archived =
    of('archive', 'retire', 'shelve') +
    plans.flatMap(({ moved }) => moved.filter((line) => line.startsWith('Moved to the archive'))).length
  const dead = indexLines(store)
    .flatMap(({ text }) => targets(store, text))
    .filter(({ alive }) => !alive)
  const counts = `${of('add')} added, ${of('update', 'reword', 'index', 'extract')} updated, ${archived} archived, ${count(of('supersede'), 'conflict')} resolved`
  return `${counts}. Index ${gauge(load(textOf(store, INDEX)))}, ${count(dead.length, 'dead link')}.`
}

/** Claude Code's own Auto Dream holds this lock while it works. */
function isAutoDreaming(dir: string): boolean {
  const file = path.join(dir, '.consolidate-lock')
  const pid = Number.parseInt(readText(file) ?? '', 10)
  try {
    return pid > 0 && Date.now() - fs.statSync(file).mtimeMs < AUTO_DREAM_LOCK_MS && process.kill(pid, 0)
  } catch {
    return false // That process is gone.
  }
}

export const YES = {
  yes: { type: 'boolean', alias: 'y', describe: 'Agree to unattended changes: for --project, else for all projects' },
} as const
/** In a dry run too it asks the model, since the diff depends on the answer. */
export const gatherPhase = Object.defineProperty((night: Night) => light(night, false), 'name', { value: 'light' })

export const command = script(
  import.meta.url,
  'tsx consolidate.ts [DATE]\n\nReads what is unread, then updates and tidies memory. --dry-run asks the model and prints the diff.',
  YES,
  ({ words, project, yes }) =>
    perform({ date: dateArg(words), project, yes, thorough: true }, [gatherPhase, consolidate]),
)
