// Applies the person's decisions: ticked lines of DREAMS.md go to memory, and a lesson may go on to CLAUDE.md.
// Run: tsx promote.ts [--accept ID…] [--reject ID…] | --to-claude-md TEXT [--global] [--yes]
import fs from 'node:fs'
import path from 'node:path'
import { script, usageError } from './helpers/command.ts'
import { addTo, MARKS, readDiary, saveDiary } from './helpers/dreams-md.ts'
import { plan } from './helpers/edit.ts'
import { move, stands } from './helpers/follow.ts'
import { approves, locked } from './helpers/frame.ts'
import { CHECKLIST, claudeMdOf, globalClaudeMd, ruleStep, says } from './helpers/instructions.ts'
import { colored, commit, commitGuards, patch, saveEntry, write } from './helpers/journal.ts'
import { type Decision, type Item, ledger, readQueue, saveLessons } from './helpers/ledger.ts'
import { isForGood, type Lesson, moved, saysSame } from './helpers/lessons.ts'
import { scopeOf } from './helpers/morning.ts'
import { inWords, type Phrase, part, phrase, reasonOf } from './helpers/phrases.ts'
import { allProjects, isNoProject, placeOf, projectOf, rememberProjects } from './helpers/projects.ts'
import {
  allItems,
  edited,
  idOf,
  itemOf,
  lineOf,
  mark,
  openItems,
  outcomes,
  type ReviewLine,
  refresh,
  reviewLines,
  settle,
} from './helpers/queue.ts'
import { redact } from './helpers/redact.ts'
import { failing } from './helpers/repeats.ts'
import { isInteractive, type Run, type Step } from './helpers/run.ts'
import { commandLine, typedAnswer } from './helpers/shell.ts'
import { tilde } from './helpers/state.ts'
import { findOne, readStore } from './helpers/store.ts'
import { bare, clip, color, count } from './helpers/text.ts'

// Ends a line once its rejection is applied.
const REJECTED = '✗'

type Outcome = { accepted: string[]; rejected: string[]; unfit: string[]; errors: string[] }

/** The phase of a night that takes in yesterday's ticks. */
export async function promote(run: Run): Promise<void> {
  warnOfMarks(run)
  const { accepted, errors } = await applyTicks(run)
  run.changes += accepted.length
  run.errors.push(...errors)
}

function warnOfMarks(run: Run): void {
  for (const { sign, words } of reviewLines(run))
    if (!MARKS[sign])
      run.warn(`[${sign}] is not a mark that dream knows, so this stays open: ${words}. Use [x] or [-].`)
}

export async function applyTicks(run: Run, only?: string[]): Promise<Outcome> {
  const outcome: Outcome = { accepted: [], rejected: [], unfit: [], errors: [] }
  const inProject = scopeOf(run, run.project)
  const inScope = ({ item, id }: ReviewLine): boolean => (only ? only.includes(id ?? '') : !item || inProject(item))
  const lines = reviewLines(run).filter(inScope)
  // An old copy of the file may have boxes that are decided.
  if (lines.some(({ id, item, mark }) => id && !item && mark === 'open')) refresh(run)
  // A run that was killed may have marked a line and not yet taken its item out.
  settle(
    run,
    lines.flatMap(({ item, mark }) => (item && ['done', 'failed'].includes(mark) ? item.id : [])),
  )
  reject(
    run,
    lines.flatMap(({ item, mark, words }) => (item && mark === 'reject' ? { ...item, text: words } : [])),
    outcome,
  )
  // An old copy of the file has a rejected line without its sign, whatever box it has now.
  const { decided } = readQueue(run)
  const was = (how: Decision['how']) => (line: ReviewLine) =>
    decided[line.id ?? '']?.how === how && (!line.item || line.mark === 'reject')
  const unsigned = lines.filter(was('rejected')).filter(({ mark, rest }) => mark !== 'open' && !rest.endsWith(REJECTED))
  mark(run, unsigned, '-', { end: ` ${REJECTED}` })
  mark(
    run,
    lines.filter(was('accepted')).filter(({ mark }) => mark === 'reject'),
    'x✓',
  )
  for (const { words } of unsigned.filter(({ mark }) => mark === 'accept'))
    run.warn(`"${words}" was rejected, and stays so. To accept it after all, tick it again.`)
  const stale = new Set(unsigned)
  for (const entry of lines.filter((line) => !stale.has(line)).filter(({ mark, words }) => mark === 'accept' && words))
    try {
      await accept(run, entry, outcome)
    } catch (error) {
      outcome.errors.push(`"${entry.words}" stays ticked: ${(error as Error).message}`)
    }
  return outcome
}

const decision = (run: Run, { dir, project, text }: Item, how: Decision['how']): Decision => ({
  dir,
  project,
  how,
  text: clip(redact(text), 200),
  time: run.time(),
})

function reject(run: Run, items: Item[], outcome: Outcome): void {
  // Turning down a project's CLAUDE.md for a rule is a chore, and says nothing against the lesson.
  const ids = new Set(items.map(({ id }) => id))
  saveLessons(
    run,
    ledger(run).flatMap((one) => (ids.has(one.id) ? moved(one, 'rejected', run.time(), 'rejected') : [])),
  )
  settle(run, [...ids], Object.fromEntries(items.map((item) => [item.id, decision(run, item, 'rejected')])))
  for (const { text } of items) {
    outcome.rejected.push(text)
    run.say(`${color.dim('✗')} Rejected: ${text}`)
  }
}

async function accept(run: Run, entry: ReviewLine, outcome: Outcome): Promise<void> {
  const { item, refusal } = entry.item
    ? { item: edited(entry.item, entry.words), refusal: undefined }
    : await ownItem(run, entry)
  const first = run.entry.steps.length
  const result = refusal ?? (item && carryOut(run, item))
  if (!result) return
  if (Array.isArray(result)) {
    // So that undoing a night can put it back in review.
    for (const step of run.entry.steps.slice(first)) step.ticked = item
    saveEntry(run, run.entry)
    mark(run, [entry], 'x✓')
    outcome.accepted.push(entry.words)
    run.say(
      `${color.green('✓')} ${result.map((note) => inWords(note)).join('\n  ') || `In memory already: ${entry.words}`}`,
    )
  } else {
    mark(run, [entry], '!', { end: ` ⚠ ${run.t`not applied: ${part(result)}`}` })
    outcome.unfit.push(entry.words)
    run.warn(`Not applied, because ${inWords(result)}: ${entry.words}`)
  }
  if (item)
    settle(run, [item.id], { [item.id]: decision(run, item, Array.isArray(result) ? 'accepted' : 'not applied') })
}

/** What was done, or the reason why it no longer fits. */
function carryOut(run: Run, item: Item): Phrase[] | Phrase {
  if (item.op.op === 'claude-md' || item.op.op === 'amend') {
    let step: Step
    try {
      step = ruleStep(run, item, item.op)
    } catch (error) {
      return reasonOf(error)
    }
    const { text, op } = item
    const file = path.join(step.dir, step.edits[0].file)
    const lessons = ledger(run).flatMap((before) => {
      if (before.id === item.id) return { before, after: savedIn(run, { ...before, text }, file) }
      const isGone = op.op === 'amend' && before.status === 'saved' && before.file === file && says(before.text, op.old)
      return isGone ? { before, after: moved(before, 'superseded', run.time()) } : []
    })
    commit(run, { ...step, lessons })
    return step.notes
  }
  if (item.op.op === 'move') return stands(item.op) ? move(run, item.op) : phrase`the folder has moved again`
  if (item.op.op === 'guard') return commitGuards(run, [{ ...item.op.guard, reason: item.text }])
  const store = readStore(run, item)
  const planned = plan(run, store, [item], true)
  if (run.dry) run.say(colored(patch(planned.edits)))
  return planned.unfit.get(item) ?? write(run, planned)
}

const savedIn = (run: Run, lesson: Lesson, file: string): Lesson => ({
  ...moved(lesson, 'saved', run.time()),
  file,
  saved: run.time(),
  op: undefined,
  doubt: undefined,
})

/** A line that the person wrote, or one whose item has left review. With neither item nor refusal, it has to wait. */
async function ownItem(run: Run, { id, meta, words }: ReviewLine): Promise<{ item?: Item; refusal?: Phrase }> {
  // Format 1 kept a rejection under its words, and not its id.
  const all = id ? ledger(run) : []
  const lesson = all.find((one) => one.id === id) ?? all.find((one) => isForGood(one) && saysSame(one, { text: words }))
  if (lesson?.why === 'rejected') return { item: edited(itemOf(lesson, run.day), words) }
  const outcome = outcomes(run)
  const decided = lesson ? outcome(lesson.id) : readQueue(run).decided[id ?? '']?.how
  // An editor has saved an old copy of the file.
  if (decided) return { refusal: phrase`it was decided before: ${part(decided)}` }
  // The ledger has lost it, and the line is all there is.
  const named = meta.match(/project: (.*?)(?: \||\)$)/)?.[1].replace(/\\(\W)/g, '$1')
  if (id && !(named && meta.includes('| quote: ') && !/\| (for|replaces) /.test(meta)))
    return { refusal: phrase`its operation is no longer in the queue` }
  const project = id && named ? projectOf(run, named) : await projectFor(run, words)
  if (!project) return {}
  rememberProjects(run, { [project]: project })
  const change = { op: { op: 'add' as const }, text: words, kind: 'preference' as const, evidence: [], key: words }
  const place = placeOf(run, project)
  const item = { ...change, ...place, day: run.day, id: idOf(place.dir, change) }
  // A line that is written anew stands beside its old one. In an old copy of the file it does not.
  const isAnew = reviewLines(run).some((line) => line.words === words && line.mark === 'done')
  const isGone = ledger(run).some((one) => one.dir === place.dir && one.why === 'forgotten' && saysSame(one, change))
  return outcome(item.id) && isGone && !isAnew
    ? { refusal: phrase`it was decided before: ${part('forgotten')}` }
    : { item }
}

async function projectFor(run: Run, words: string): Promise<string | undefined> {
  const here = projectOf(run, run.project ?? '.')
  if (run.project || !isNoProject(here)) return here
  const all = allProjects(run).filter((one) => fs.existsSync(one) && !isNoProject(one))
  const list = all.map((one, n) => `\n  ${n + 1}. ${tilde(one)}`).join('')
  const chosen =
    isInteractive(run) && all.length
      ? all[Number(await typedAnswer(`Which project is "${words}" for?${list}\nNumber: `)) - 1]
      : undefined
  if (!chosen)
    run.warn(
      `Which project is "${words}" for? It stays ticked until you run: ${commandLine('promote', '--project')} PATH${list}`,
    )
  return chosen
}

/** Ticks lines by id, as the page's command and `review` do. */
export function tick(run: Run, ids: string[], sign: 'x' | '-', words?: string): void {
  if (!ids.length) return
  refresh(run)
  const [wanted, outcome] = [new Set(ids), outcomes(run)]
  const lines = reviewLines(run)
  // One that waits unseen, or whose rejected line has left the file, gets a line first.
  const rejected = ledger(run).filter(({ id, why }) => sign === 'x' && why === 'rejected' && wanted.has(id))
  const listed = new Set(lines.map(({ id }) => id))
  const open = [...allItems(run).filter(({ id }) => wanted.has(id)), ...rejected.map((one) => itemOf(one, run.day))]
  const unlisted = open.filter(({ id }) => !listed.has(id)).map((item) => lineOf(run, item))
  if (unlisted.length) saveDiary(run, addTo(run, readDiary(run), 'review', ...unlisted))
  const turnedDown = new Set(
    lines.flatMap(({ id = '', mark, item }) => (mark === 'reject' && !item && wanted.has(id) ? id : [])),
  )
  const live = new Set([...open.map(({ id }) => id), ...(sign === 'x' ? turnedDown : [])])
  mark(
    run,
    reviewLines(run).filter(({ id = '' }) => live.has(id)),
    sign,
    { words },
  )
  // Asked for by id, it is no old copy.
  const queue = readQueue(run)
  const decided = Object.fromEntries(Object.entries(queue.decided).filter(([id]) => !live.has(id)))
  run.saveState('queue.json', { ...queue, decided })
  for (const id of wanted)
    if (!live.has(id))
      run.say(
        `${id} is decided already: ${inWords(turnedDown.has(id) ? 'rejected' : (outcome(id) ?? 'see DREAMS.md'))}.`,
      )
}

async function toClaudeMd(run: Run, words: string, global?: boolean): Promise<object> {
  if (!words) {
    const candidates = failing(run)
      .filter(({ cause }) => cause === 'loaded and ignored')
      .map(({ text }) => `  ${text}\n`)
    throw usageError(
      `Give a few words of the lesson to promote.${candidates.length ? ` You had to repeat these:\n${candidates.join('')}` : ''}`,
    )
  }
  const queued = openItems(run).find(({ id, evidence }) => id === words && evidence.length)
  const found = queued ? undefined : findOne(run, words)
  const { project } = queued ?? found?.store ?? { project: null }
  if (!project && !global) throw new Error('That lesson belongs to no one project. Give --project, or --global.')
  const file = global || !project ? globalClaudeMd() : claudeMdOf(project)
  const step = (): Step =>
    ruleStep(run, { text: queued?.text ?? bare(found?.line ?? ''), project }, { op: 'claude-md', file })
  const checklist = CHECKLIST.slice(global ? 1 : 0)
    .map((point) => `  □ ${point}`)
    .join('\n')
  run.say(`${colored(patch(step().edits))}\n\nIt belongs in ${tilde(file)} if it is:\n${checklist}`)
  const written = await approves(run, 'All true? [y/N] ')
  if (written)
    await locked(run, 'promote', () => {
      const own = ledger(run).filter(({ id }) => id === queued?.id)
      commit(run, { ...step(), lessons: own.map((before) => ({ before, after: savedIn(run, before, file) })) })
      if (queued) settle(run, [queued.id])
      run.say(`Added to ${tilde(file)}. To take it back: ${commandLine('undo', run.entry.id)}`)
    })
  return { file, written }
}

const about = 'Saves the lines ticked [x] in DREAMS.md, and keeps out for good those marked [-].'
const flags = {
  accept: { type: 'string', array: true, describe: 'Accept these review items, by id' },
  reject: { type: 'string', array: true, describe: 'Reject these review items, by id' },
  'to-claude-md': {
    type: 'string',
    describe: 'Copy the lesson with these words, or this review item, to CLAUDE.md',
  },
  global: { type: 'boolean', describe: 'With --to-claude-md: your own CLAUDE.md, for all projects' },
  yes: { type: 'boolean', alias: 'y', describe: 'With --to-claude-md: the checklist is met' },
} as const
export const command = script(import.meta.url, { about, takes: '[text..]', flags }, async (run, args) => {
  if (args['to-claude-md'] !== undefined)
    return toClaudeMd(run, [args['to-claude-md'], ...args.words].join(' ').trim(), args.global)
  if (args.words.length) throw usageError(`Unexpected "${args.words[0]}".`)
  const [yes, no] = [args.accept, args.reject].map(
    (ids) => ids?.flatMap((id) => id.toLowerCase().split(',')).filter(Boolean) ?? [],
  )
  const both = yes.find((id) => no.includes(id))
  if (both) throw usageError(`${both} is both accepted and rejected.`)
  const lines = reviewLines(run)
  const [known, outcome] = [new Set([...lines, ...allItems(run)].map(({ id }) => id)), outcomes(run)]
  const unknown = [...yes, ...no].find((id) => !known.has(id) && !outcome(id))
  if (unknown)
    throw new Error(`No item ${unknown} awaits review. \`${commandLine('review', '--json')}\` lists the ids.`)
  warnOfMarks(run)
  const isTicked = lines.some(({ mark, item, words }) => (mark === 'accept' && words) || (mark === 'reject' && item))
  if (!isTicked && !yes.length && !no.length) {
    run.say('no [x] approve lines found')
    return { accepted: [], rejected: [], unfit: [], errors: [] }
  }
  return locked(run, 'promote', async () => {
    tick(run, yes, 'x')
    tick(run, no, '-')
    return conclusion(run, await applyTicks(run))
  })
})

export function conclusion(run: Run, outcome: Outcome): Outcome {
  for (const error of outcome.errors) run.warn(`dream: ${error}`)
  if (outcome.errors.length) process.exitCode = 1
  const undo = run.entry.steps.length && !run.dry ? ` To take it back: ${commandLine('undo', run.entry.id)}` : ''
  run.say(
    `${count(outcome.accepted.length, 'line')} accepted, ${outcome.rejected.length} rejected${outcome.unfit.length ? `, ${outcome.unfit.length} could not be applied` : ''}.${run.dry ? ' (dry run: nothing saved)' : undo}`,
  )
  return outcome
}
