// Consolidates each memory store in four phases: orient, gather, consolidate, prune and index.
// Run: tsx consolidate.ts [DATE] [--dry-run] [--yes] [--project PATH]
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { housekeeping } from './helpers/chores.ts'
import { ask, preview } from './helpers/claude.ts'
import { SHOW_PROMPT, script, YES } from './helpers/command.ts'
import { inBatches, type Operation, tidyQuestion } from './helpers/context.ts'
import { enqueue, type Item, openItems, settle, unqueued } from './helpers/dreams-md.ts'
import { isFact, type Plan, plan } from './helpers/edit.ts'
import {
  barredBy,
  learned,
  newest,
  type Observation,
  observations,
  saveObservations,
  verdictsFor,
} from './helpers/evidence.ts'
import { attempt, perform, report } from './helpers/frame.ts'
import { saidAgain } from './helpers/health.ts'
import {
  agree,
  colored,
  hasAgreed,
  notice,
  patch,
  removeDrafts,
  snapshotOf,
  updateSnapshot,
  write,
} from './helpers/journal.ts'
import { type Decisions, decide } from './helpers/judge.ts'
import { type Change, findFact } from './helpers/notes.ts'
import { allPlaces, isVanished, memoryDir, nameOf } from './helpers/projects.ts'
import { isInteractive, type Run } from './helpers/run.ts'
import { isYes, typedAnswer } from './helpers/shell.ts'
import { type Place, tilde } from './helpers/state.ts'
import { gauge, INDEX, indexLines, load, notes, readStore, type Store, targets, textOf } from './helpers/store.ts'
import { addDays, color, count, hash, inline, overlap } from './helpers/text.ts'
import { light } from './light.ts'

// In a night, calls that carry no new words only tidy, and must leave the day's cap for those that do.
const TIDY_CALLS = 8
const OFFERS_PER_STORE = 5
// Code and the calendar move on while memory stands still.
const TIDY_EVERY_DAYS = 7
const AUTO_DREAM_LOCK_MS = 60 * 60_000

/** One store's turn in a night: the lines of its report, and the plans that were applied. */
type Visit = { place: Place; lines: string[]; plans: Plan[]; mayAsk: boolean }
/** What code made of one answer. `seen` are the files that the model saw as they are now. */
type Reply = { store: Store; decisions: Decisions; seen: string[] }
type Budget = { tidyCalls: number }

export async function consolidate(run: Run): Promise<void> {
  const pending = observations(run).filter(({ settled }) => !settled)
  const dirs = new Map(
    [...new Set(pending.map(({ project }) => project))].map((project) => [project, memoryDir(run, project)]),
  )
  const work = allPlaces(run, run.project).map((place) => ({
    place,
    mine: pending.filter(({ project }) => dirs.get(project) === place.dir),
  }))
  if (run.yes && (work[0] || !run.project)) agree(run, run.project && work[0].place.dir)
  const budget = { tidyCalls: run.thorough ? Infinity : TIDY_CALLS }
  for (const { place, mine } of work.sort((a, b) => b.mine.length - a.mine.length))
    await attempt(run, `consolidate ${nameOf(place)}`, () => tend(run, place, mine, budget))
}

async function tend(run: Run, place: Place, pending: Observation[], budget: Budget): Promise<void> {
  // 1. Orient.
  const name = nameOf(place)
  const store = readStore(run, place)
  if (store.inRepo && isVanished(store)) return pending.length ? run.say(`${name} is not there; it waits.`) : undefined
  if (isAutoDreaming(run, place.dir))
    return run.say(`Claude Code is consolidating ${name} itself; it waits for the next run.`)
  removeDrafts(run, path.join(place.dir, '.last-dream'), 0)
  const lines = notice(run, store).map((loss) => `Another writer: ${loss}. \`dream.ts restore FILE\` brings it back.`)
  const visit: Visit = { place, lines, plans: [], mayAsk: isInteractive(run) }
  const { unshown, needsChores } = dueIn(run, visit, store, pending)

  // 2. Gather: code settles what it can, and the rest is for the model.
  const { fresh, ...sifted } = sift(run, store, pending)
  const replies = consultations(run, visit, inBatches(fresh), unshown, budget)

  // 3. Consolidate, a call at a time. 4. Prune and index, which ends every plan.
  // What needs no model joins the first reply, so that the person sees one diff.
  const { value: first } = await replies.next()
  if (first || needsChores || pending.length > fresh.length || waitingIn(run, visit).length)
    await conclude(run, visit, first, [sifted], needsChores)
  for await (const reply of replies) await conclude(run, visit, reply, [], false)

  if (!lines.length) return
  lines.push(summary(readStore(run, place), visit.plans))
  run.say(`${color.bold(name)}\n${lines.map((line) => `  ${line}`).join('\n')}`)
  report(
    run,
    'consolidate',
    name,
    lines.map((line) => `- ${inline(line)}`),
  )
}

const stampOf = (run: Run, store: Store): string =>
  hash([...store.files].sort(), isVanished(store), hasAgreed(run, store.dir))

/** The files that the model should see, and whether the checks that need no model are due. */
function dueIn(
  run: Run,
  { mayAsk }: Visit,
  store: Store,
  pending: Observation[],
): { unshown: Set<string>; needsChores: boolean } {
  const { seen, tidied = '' } = snapshotOf(run, store.dir)
  const isAsLeft = tidied.endsWith(stampOf(run, store))
  const isRecent = tidied > addDays(run.day, 1 - TIDY_EVERY_DAYS) && tidied < addDays(run.today(), 1)
  const files = run.thorough || pending.length || !isAsLeft ? [INDEX, ...notes(store)] : []
  return {
    unshown: new Set(files.filter((file) => textOf(store, file).trim() && seen[file] !== hash(textOf(store, file)))),
    needsChores: store.files.size > 0 && (!isAsLeft || !isRecent || (mayAsk && !hasAgreed(run, store.dir))),
  }
}

/** A reply for each batch, then for as long as a call shows the model files that it has not seen. */
async function* consultations(
  run: Run,
  visit: Visit,
  batches: Observation[][],
  unshown: Set<string>,
  budget: Budget,
): AsyncGenerator<Reply, undefined> {
  while (batches.length || (unshown.size && budget.tidyCalls-- > 0)) {
    const [batch, left] = [batches.shift() ?? [], unshown.size]
    const reply = await consult(run, readStore(run, visit.place), batch, unshown)
    if (!reply) return void visit.lines.push('Skipped the steps that need a model; they wait for the next run.')
    yield reply
    if (!batch.length && unshown.size === left) return
  }
}

/** Carries out one round of decisions, and records how it left the store. */
async function conclude(
  run: Run,
  visit: Visit,
  reply: Reply | undefined,
  sifted: Decisions[],
  withChores: boolean,
): Promise<void> {
  const { dir } = visit.place
  const before = reply?.store ?? readStore(run, visit.place)
  const decisions = [...sifted, ...(reply ? [reply.decisions] : [])]
  const mayWrite = await carryOut(run, visit, before, decisions, withChores ? housekeeping(run, before) : [])
  const store = readStore(run, visit.place)
  const settled = Object.assign({}, ...decisions.map((one) => one.settled))
  if (Object.keys(settled).length)
    saveObservations(
      run,
      observations(run).map((one) => ({ ...one, settled: settled[one.id] ?? one.settled })),
    )
  const hashes = Object.fromEntries(reply?.seen.map((file) => [file, hash(textOf(store, file))]) ?? [])
  updateSnapshot(run, dir, {
    seen: { ...snapshotOf(run, dir).seen, ...hashes },
    tidied: `${run.day} ${stampOf(run, store)}`,
  })
  if (mayWrite && store.files.size && (reply || visit.plans.length))
    run.save(path.join(dir, '.last-dream'), `${dayjs(run.now()).unix()}\n`)
}

/** One call. It takes time, so its operations are judged against the store as it is afterwards. */
async function consult(
  run: Run,
  before: Store,
  batch: Observation[],
  changed: Set<string>,
): Promise<Reply | undefined> {
  const asked = tidyQuestion(run, before, batch, changed)
  const answer = run.showPrompt ? void preview(run, asked, count(batch.length, 'observation')) : await ask(run, asked)
  if (!answer) return
  for (const file of asked.shown) changed.delete(file)
  const store = readStore(run, before)
  const isIntact = (file: string): boolean => textOf(before, file) === textOf(store, file)
  const late = answer.operations.filter((op) => !filesOf(op).every(isIntact))
  const answered = batch.filter(({ id }) => !late.some((op) => 'observations' in op && op.observations.includes(id)))
  const decisions = decide(
    run,
    store,
    answered,
    answer.operations.filter((op) => !late.includes(op)),
  )
  decisions.lines.push(...late.map((op) => `${filesOf(op).join(', ')} changed during the call; that operation waits.`))
  return { store, decisions, seen: asked.shown.filter(isIntact) }
}

/** Changes that were queued only because nobody had agreed yet, once they can be applied or asked about. */
function waitingIn(run: Run, { place: { dir }, mayAsk }: Visit): Item[] {
  const mayWrite = run.settings.DREAM_APPLY === 'auto' && (hasAgreed(run, dir) || mayAsk || run.dry)
  const items = mayWrite ? openItems(run).filter((item) => item.dir === dir) : []
  const said = items.some(({ auto }) => auto) ? [...items, ...learned(run).filter((one) => one.dir === dir)] : []
  // They were placed without sight of each other, so one that later words may have reversed stays for review.
  const isOvertaken = ({ text, evidence }: Item): boolean =>
    evidence.length > 0 &&
    said.some((other) => newest(other.evidence) > newest(evidence) && overlap(other.text, text) > 0.5)
  return items.filter((item) => item.auto && !isOvertaken(item)).reverse()
}

/** Applies what is safe and queues the rest. Returns whether dream may write here. */
async function carryOut(
  run: Run,
  visit: Visit,
  store: Store,
  decisions: Decisions[],
  chores: Change[],
): Promise<boolean> {
  const { lines } = visit
  const repeats = decisions
    .flatMap(({ known }) => known)
    .flatMap(({ fact, file, line }) => saidAgain(run, store, fact, file, line) ?? [])
  lines.push(...decisions.flatMap((one) => one.lines), ...repeats.map(({ note }) => note))
  const cures = repeats.flatMap(({ cure }) => cure ?? [])
  const isCured = ({ op }: Change): boolean =>
    op.op === 'index' && cures.some((cure) => 'file' in cure.op && cure.op.file === op.file)
  const all = unqueued(run, store.dir, [
    ...decisions.flatMap(({ changes }) => changes),
    ...cures,
    ...chores.filter((one) => !isCured(one)),
  ])
  const safe = run.settings.DREAM_APPLY === 'auto' ? all.filter(({ doubt }) => !doubt) : []
  const doubtful = all.filter((change) => !safe.includes(change))
  const waiting = waitingIn(run, visit)
  const planned = plan(run, store, [...waiting, ...safe])
  let mayWrite = hasAgreed(run, store.dir) || Boolean(run.dry)
  if (!mayWrite && visit.mayAsk && planned.edits.length) {
    visit.mayAsk = false
    mayWrite = await askToAgree(run, store.dir, colored(patch(planned.edits)))
  }
  if (mayWrite) {
    if (run.dry && planned.edits.length) run.say(`${color.bold(tilde(store.dir))}\n${colored(patch(planned.edits))}`)
    const done = write(run, planned)
    settle(
      run,
      waiting.map(({ id }) => id),
    )
    if (done.length) visit.plans.push(planned)
    run.changes += done.length
    lines.push(...done)
    for (const [change, doubt] of planned.unfit) {
      if (isFact(change)) doubtful.push({ ...change, op: { op: 'add' }, doubt })
      else lines.push(`Not applied, because ${doubt}: ${change.text}`)
    }
  }
  lines.push(...offer(run, store, doubtful, mayWrite ? [] : safe))
  return mayWrite
}

/** Settles without the model what code can: facts that are kept out, and facts that memory has word for word. */
function sift(run: Run, store: Store, pending: Observation[]): Decisions & { fresh: Observation[] } {
  const result: ReturnType<typeof sift> = { changes: [], known: [], lines: [], settled: {}, fresh: [] }
  if (!pending.length) return result
  const past = verdictsFor(run, store.dir)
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
function offer(run: Run, place: Place, doubtful: Change[], unagreed: Change[]): string[] {
  const isQueued = ({ op }: Change): boolean =>
    op.op === 'fit' && openItems(run).some((item) => item.dir === place.dir && item.op.op === 'fit')
  const all = [...unagreed.map((change) => ({ ...change, auto: true })), ...doubtful].filter(
    (change) => !isQueued(change),
  )
  const chores = all.filter(({ evidence }) => !evidence.length).slice(0, OFFERS_PER_STORE)
  const items = all.length ? enqueue(run, place, [...all.filter(({ evidence }) => evidence.length), ...chores]) : []
  run.queued += items.length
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
export const command = script(import.meta.url, { about, takes: '[date]', flags: { ...YES, ...SHOW_PROMPT } }, (run) =>
  perform(Object.assign(run, { thorough: true }), 'consolidate', {
    light: () => light(run, true),
    consolidate: () => consolidate(run),
  }),
)
