// Applies the person's decisions: ticked lines of DREAMS.md go to memory, and a memory may go on to CLAUDE.md.
// Run: tsx promote.ts [--accept ID…] [--reject ID…] | --to-claude-md TEXT [--global] [--yes]
import path from 'node:path'
import { script, usageError } from './helpers/command.ts'
import { MARKS } from './helpers/dreams-md.ts'
import { plan } from './helpers/edit.ts'
import { move } from './helpers/follow.ts'
import { approves, locked } from './helpers/frame.ts'
import { CHECKLIST, claudeMdOf, globalClaudeMd, ruleStep, says } from './helpers/instructions.ts'
import { colored, commit, commitGuards, patch, write } from './helpers/journal.ts'
import { type Item, ledger, saveLessons } from './helpers/ledger.ts'
import { type Lesson, moved } from './helpers/lessons.ts'
import { within } from './helpers/paths.js'
import { memoryDir, placeOf, projectOf, rememberProjects } from './helpers/projects.ts'
import { edited, idOf, mark, openItems, type ReviewLine, refresh, reviewLines, settle } from './helpers/queue.ts'
import { failing } from './helpers/repeats.ts'
import type { Run, Step } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { claudePath, expand, tilde } from './helpers/state.ts'
import { findOne, readStore } from './helpers/store.ts'
import { bare, color, count } from './helpers/text.ts'

type Outcome = { accepted: string[]; rejected: string[]; unfit: string[]; errors: string[] }

/** The phase of a night that takes in yesterday's ticks. */
export function promote(run: Run): void {
  warnOfMarks(run)
  const { accepted, errors } = applyTicks(run)
  run.changes += accepted.length
  run.errors.push(...errors)
}

function warnOfMarks(run: Run): void {
  for (const { sign, words } of reviewLines(run))
    if (!MARKS[sign])
      run.warn(`[${sign}] is not a mark that dream knows, so this stays open: ${words}. Use [x] or [-].`)
}

export function applyTicks(run: Run, only?: string[]): Outcome {
  const outcome: Outcome = { accepted: [], rejected: [], unfit: [], errors: [] }
  const inScope = ({ item, id }: ReviewLine): boolean =>
    only ? only.includes(id ?? '') : !run.project || !item || item.dir === memoryDir(run, projectOf(run, run.project))
  const lines = reviewLines(run).filter(inScope)
  // A run that was killed may have marked a line and not yet taken its item out.
  settle(
    run,
    lines.flatMap(({ item, mark }) => (item && ['done', 'failed'].includes(mark) ? item.id : [])),
  )
  for (const entry of lines) {
    try {
      if (entry.mark === 'reject' && entry.item) reject(run, entry.item, entry.words, outcome)
      else if (entry.mark === 'accept' && entry.words) accept(run, entry, outcome)
    } catch (error) {
      outcome.errors.push(`"${entry.words}" stays ticked: ${(error as Error).message}`)
    }
  }
  if (outcome.accepted.length + outcome.rejected.length + outcome.unfit.length) refresh(run)
  return outcome
}

function reject(run: Run, item: Item, words: string, outcome: Outcome): void {
  // Turning down a project's CLAUDE.md for a rule is a chore, and says nothing against the lesson.
  const own = ledger(run).filter(({ id }) => id === item.id)
  saveLessons(
    run,
    own.map((lesson) => moved(lesson, 'rejected', run.time(), 'rejected')),
  )
  settle(run, [item.id])
  outcome.rejected.push(words)
  run.say(`${color.dim('✗')} Rejected: ${words}`)
}

function accept(run: Run, entry: ReviewLine, outcome: Outcome): void {
  const item = entry.item ? edited(entry.item, entry.words) : ownItem(run, entry)
  if (item === undefined) return
  const result = typeof item === 'string' ? item : carryOut(run, item)
  if (typeof result === 'string') {
    mark(run, entry, '!', { note: `not applied: ${result}` })
    outcome.unfit.push(entry.words)
    run.warn(`Not applied, because ${result}: ${entry.words}`)
  } else {
    mark(run, entry, 'x✓')
    outcome.accepted.push(entry.words)
    run.say(`${color.green('✓')} ${result.join('\n  ') || `In memory already: ${entry.words}`}`)
  }
  if (entry.item) settle(run, [entry.item.id])
}

/** What was done, or the reason why it no longer fits. */
function carryOut(run: Run, item: Item): string[] | string {
  if (item.op.op === 'claude-md' || item.op.op === 'amend') {
    let step: Step
    try {
      step = ruleStep(run, item, item.op)
    } catch (error) {
      return (error as Error).message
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
  if (item.op.op === 'move') return move(run, item.op)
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

/** A line that the person wrote, or one whose item has left the queue. Undefined if it has to wait. */
function ownItem(run: Run, { id, meta, words }: ReviewLine): Item | string | undefined {
  const named = meta.match(/project: (.*?)(?: \||\)$)/)?.[1].replace(/\\(\W)/g, '$1')
  if (id && !(named && meta.includes('| quote: ') && !/\| (for|replaces) /.test(meta)))
    return 'its operation is no longer in the queue'
  const project = projectOf(run, id && named ? expand(named) : (run.project ?? '.'))
  if (!id && !run.project && (project === '/' || within(claudePath(), project)))
    return void run.warn(`"${words}" names no project. Run promote.ts in that project's folder, or with --project.`)
  rememberProjects(run, { [project]: project })
  const change = { op: { op: 'add' as const }, text: words, kind: 'preference' as const, evidence: [], key: words }
  const place = placeOf(run, project)
  return { ...change, ...place, day: run.day, id: idOf(place.dir, change) }
}

/** Ticks lines by id, as the page's command and `review` do. */
export function tick(run: Run, ids: string[], sign: 'x' | '-', words?: string): void {
  refresh(run)
  for (const id of ids) {
    const entry = reviewLines(run).find((one) => one.id === id && (one.item || (one.mark === 'reject' && sign === 'x')))
    if (entry) mark(run, entry, sign, { words })
    else run.say(`${id} is decided already.`)
  }
}

async function toClaudeMd(run: Run, words: string, global?: boolean): Promise<object> {
  if (!words) {
    const candidates = failing(run)
      .filter(({ cause }) => cause === 'loaded and ignored')
      .map(({ text }) => `  ${text}\n`)
    throw usageError(
      `Give a few words of the memory to promote.${candidates.length ? ` You had to repeat these:\n${candidates.join('')}` : ''}`,
    )
  }
  const queued = openItems(run).find(({ id, evidence }) => id === words && evidence.length)
  const found = queued ? undefined : findOne(run, words)
  const { project } = queued ?? found?.store ?? { project: null }
  if (!project && !global) throw new Error('That memory belongs to no one project. Give --project, or --global.')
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
    describe: 'Copy the memory with these words, or this review item, to CLAUDE.md',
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
  const known = new Set([...lines, ...openItems(run)].map(({ id }) => id))
  const unknown = [...yes, ...no].find((id) => !known.has(id))
  if (unknown) throw new Error(`No item ${unknown} awaits review. \`dream.ts review --json\` lists the ids.`)
  warnOfMarks(run)
  const isTicked = lines.some(({ mark, item, words }) => (mark === 'accept' && words) || (mark === 'reject' && item))
  if (!isTicked && !yes.length && !no.length) {
    run.say('no [x] approve lines found')
    return { accepted: [], rejected: [], unfit: [], errors: [] }
  }
  return locked(run, 'promote', () => {
    tick(run, yes, 'x')
    tick(run, no, '-')
    return conclusion(run, applyTicks(run))
  })
})

export function conclusion(run: Run, outcome: Outcome): Outcome {
  for (const error of outcome.errors) run.warn(`dream: ${error}`)
  if (outcome.errors.length) process.exitCode = 1
  const undo = run.entry.steps.length && !run.dry ? ` To take it back: ${commandLine('undo', run.entry.id)}` : ''
  run.say(
    `${count(outcome.accepted.length, 'line')} accepted, ${outcome.rejected.length} rejected.${run.dry ? ' (dry run: nothing saved)' : undo}`,
  )
  return outcome
}
