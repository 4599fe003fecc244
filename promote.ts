// Applies the person's decisions: ticked lines of DREAMS.md go to memory, and a memory may go on to CLAUDE.md.
// Run: tsx promote.ts [--accept ID…] [--reject ID…] | --to-claude-md TEXT [--global] [--yes]
import { question } from 'zx'
import { plan, write } from './apply.ts'
import { CHECKLIST, claudeMdOf, claudeMdStep, globalClaudeMd } from './claude-md.ts'
import { bare, gist } from './compare.ts'
import { isInteractive } from './consent.ts'
import { MARKS } from './diary.ts'
import { isFact } from './edit.ts'
import { keepOut, learn } from './evidence.ts'
import { failing } from './failing.ts'
import {
  claudePath,
  color,
  count,
  dayOf,
  expand,
  mode,
  say,
  script,
  tilde,
  usageError,
  warn,
  within,
} from './helpers.ts'
import { colored, commit, patch, thisRun } from './journal.ts'
import { isVanished } from './memory.ts'
import { memoryDir, placeOf, projectOf, rememberProjects } from './projects.ts'
import { type Entry, edited, entries, type Item, idOf, mark, openItems, refresh, settle } from './queue.ts'
import { locked, type Night } from './run.ts'
import { commandLine } from './setup.ts'
import { readStore } from './store.ts'
import { findOne } from './why.ts'

type Outcome = { accepted: string[]; rejected: string[]; unfit: string[]; errors: string[] }

/** The phase of a night that takes in yesterday's ticks. */
export function promote(night: Night): void {
  warnOfMarks()
  const { accepted, errors } = applyTicks(night.project, night.day)
  night.changes += accepted.length
  night.errors.push(...errors)
}

function warnOfMarks(): void {
  for (const { sign, words } of entries())
    if (!MARKS[sign]) warn(`[${sign}] is not a mark that dream knows, so this stays open: ${words}. Use [x] or [-].`)
}

export function applyTicks(project?: string, day = dayOf(), only?: string[]): Outcome {
  const outcome: Outcome = { accepted: [], rejected: [], unfit: [], errors: [] }
  const inScope = ({ item, id }: Entry): boolean =>
    only ? only.includes(id ?? '') : !project || !item || item.dir === memoryDir(projectOf(project))
  const lines = entries().filter(inScope)
  // A run that was killed may have marked a line and not yet taken its item out.
  settle(lines.flatMap(({ item, mark }) => (item && ['done', 'failed'].includes(mark) ? item.id : [])))
  for (const entry of lines) {
    try {
      if (entry.mark === 'reject' && entry.item) reject(entry.item, entry.words, outcome)
      else if (entry.mark === 'accept' && entry.words) accept(entry, project, day, outcome)
    } catch (error) {
      outcome.errors.push(`"${entry.words}" stays ticked: ${(error as Error).message}`)
    }
  }
  if (outcome.accepted.length + outcome.rejected.length + outcome.unfit.length) refresh()
  return outcome
}

function reject(item: Item, words: string, outcome: Outcome): void {
  const { dir, text, evidence, id } = item
  // Turning down CLAUDE.md for a rule says nothing against the project's memory of it.
  if (evidence.length && (isFact(item) || dir === claudePath())) keepOut([{ why: 'rejected', dir, text, evidence }])
  settle([id])
  outcome.rejected.push(words)
  say(`${color.dim('✗')} Rejected: ${words}`)
}

function accept(entry: Entry, project: string | undefined, day: string, outcome: Outcome): void {
  const item = entry.item ? edited(entry.item, entry.words) : ownItem(entry, project, day)
  if (item === undefined) return
  const result = typeof item === 'string' ? item : carryOut(item, day)
  if (typeof result === 'string') {
    mark(entry, '!', { note: `not applied: ${result}` })
    outcome.unfit.push(entry.words)
    warn(`Not applied, because ${result}: ${entry.words}`)
  } else {
    mark(entry, 'x✓')
    outcome.accepted.push(entry.words)
    say(`${color.green('✓')} ${result.join('\n  ') || `In memory already: ${entry.words}`}`)
  }
  if (entry.item) settle([entry.item.id])
  else if (typeof item !== 'string' && typeof result !== 'string')
    keepOut([], ({ why, dir, text }) => why === 'rejected' && dir === item.dir && gist(text) === gist(item.text))
}

/** What was done, or the reason why it no longer fits. */
function carryOut(item: Item, day: string): string[] | string {
  if (item.op.op === 'claude-md') {
    let step: ReturnType<typeof claudeMdStep>
    try {
      step = claudeMdStep(item, item.op.file)
    } catch (error) {
      return (error as Error).message
    }
    commit(step)
    const { text, kind = 'preference', evidence } = item
    learn([{ text, kind, evidence, dir: step.dir, file: step.edits[0].file, saved: thisRun().time, run: thisRun().id }])
    return step.notes
  }
  const store = readStore(item)
  if (store.inRepo && isVanished(store)) throw new Error(`${store.project} is not there. Is its disk plugged in?`)
  const planned = plan(store, [item], true)
  if (mode.dryRun) say(colored(patch(planned.edits)))
  return planned.unfit.get(item) ?? write(planned, day)
}

/** A line that the person wrote, or one whose item has left the queue. Undefined if it has to wait. */
function ownItem({ id, meta, words }: Entry, given: string | undefined, day: string): Item | string | undefined {
  const named = meta.match(/project: (.*?)(?: \||\)$)/)?.[1].replace(/\\(\W)/g, '$1')
  if (id && !(named && meta.includes('| quote: ') && !/\| for .*CLAUDE\.md|\| replaces /.test(meta)))
    return 'its operation is no longer in the queue'
  const project = projectOf(id && named ? expand(named) : (given ?? '.'))
  if (!id && !given && (project === '/' || within(claudePath(), project)))
    return void warn(`"${words}" names no project. Run promote.ts in that project's folder, or with --project.`)
  rememberProjects({ [project]: project })
  const change = { op: { op: 'add' as const }, text: words, kind: 'preference' as const, evidence: [], key: words }
  const place = placeOf(project)
  return { ...change, ...place, day, id: idOf(place.dir, change) }
}

/** Ticks lines by id, as the page's command and `review` do. */
export function tick(ids: string[], sign: 'x' | '-', words?: string): void {
  refresh()
  for (const id of ids) {
    const entry = entries().find((one) => one.id === id && (one.item || (one.mark === 'reject' && sign === 'x')))
    if (entry) mark(entry, sign, { words })
    else say(`${id} is decided already.`)
  }
}

async function toClaudeMd(
  words: string,
  options: { project?: string; global?: boolean; yes?: boolean },
): Promise<object> {
  if (!words) {
    const candidates = failing()
      .filter(({ cause }) => cause === 'loaded and ignored')
      .map(({ text }) => `  ${text}\n`)
    throw usageError(
      `Give a few words of the memory to promote.${candidates.length ? ` You had to repeat these:\n${candidates.join('')}` : ''}`,
    )
  }
  const queued = openItems().find(({ id, evidence }) => id === words && evidence.length)
  const found = queued ? undefined : findOne(words, options.project)
  const { project } = queued ?? found?.store ?? { project: null }
  if (!project && !options.global)
    throw new Error('That memory belongs to no one project. Give --project, or --global.')
  const file = options.global || !project ? globalClaudeMd() : claudeMdOf(project)
  const step = (): ReturnType<typeof claudeMdStep> =>
    claudeMdStep({ text: queued?.text ?? bare(found?.line ?? ''), project }, file)
  const checklist = CHECKLIST.slice(options.global ? 1 : 0)
    .map((point) => `  □ ${point}`)
    .join('\n')
  say(`${colored(patch(step().edits))}\n\nIt belongs in ${tilde(file)} if it is:\n${checklist}`)
  const isApproved =
    options.yes || (isInteractive() && !mode.dryRun && /^y(es)?$/i.test((await question('All true? [y/N] ')).trim()))
  if (!isApproved || mode.dryRun)
    say(`Nothing was written.${isInteractive() || options.yes ? '' : ' Add --yes to approve.'}`)
  else
    await locked('promote', () => {
      commit(step())
      if (queued) settle([queued.id])
      say(`Added to ${tilde(file)}. To take it back: ${commandLine('undo', thisRun().id)}`)
    })
  return { file, written: Boolean(isApproved) && !mode.dryRun }
}

export const command = script(
  import.meta.url,
  'tsx promote.ts [--accept ID…] [--reject ID…] | --to-claude-md TEXT\n\nSaves the lines ticked [x] in DREAMS.md, and keeps out for good those marked [-].',
  {
    accept: { type: 'string', array: true, describe: 'Accept these review items, by id' },
    reject: { type: 'string', array: true, describe: 'Reject these review items, by id' },
    'to-claude-md': { type: 'string', describe: 'Copy the memory with these words, or this review item, to CLAUDE.md' },
    global: { type: 'boolean', describe: 'With --to-claude-md: your own CLAUDE.md, for all projects' },
    yes: { type: 'boolean', alias: 'y', describe: 'With --to-claude-md: the checklist is met' },
  },
  async (args) => {
    if (args['to-claude-md'] !== undefined)
      return toClaudeMd([args['to-claude-md'], ...args.words].join(' ').trim(), args)
    if (args.words.length) throw usageError(`Unexpected "${args.words[0]}".`)
    const [yes, no] = [args.accept, args.reject].map(
      (ids) => ids?.flatMap((id) => id.toLowerCase().split(',')).filter(Boolean) ?? [],
    )
    const both = yes.find((id) => no.includes(id))
    if (both) throw usageError(`${both} is both accepted and rejected.`)
    const lines = entries()
    const known = new Set([...lines, ...openItems()].map(({ id }) => id))
    const unknown = [...yes, ...no].find((id) => !known.has(id))
    if (unknown) throw new Error(`No item ${unknown} awaits review. \`dream.ts review --json\` lists the ids.`)
    warnOfMarks()
    const isTicked = lines.some(({ mark, item, words }) => (mark === 'accept' && words) || (mark === 'reject' && item))
    if (!isTicked && !yes.length && !no.length) {
      say('no [x] approve lines found')
      return { accepted: [], rejected: [], unfit: [], errors: [] }
    }
    return locked('promote', () => {
      tick(yes, 'x')
      tick(no, '-')
      return conclusion(applyTicks(args.project))
    })
  },
)

export function conclusion(outcome: Outcome): Outcome {
  for (const error of outcome.errors) warn(`dream: ${error}`)
  if (outcome.errors.length) process.exitCode = 1
  const undo = thisRun().steps.length && !mode.dryRun ? ` To take it back: ${commandLine('undo', thisRun().id)}` : ''
  say(
    `${count(outcome.accepted.length, 'line')} accepted, ${outcome.rejected.length} rejected.${mode.dryRun ? ' (dry run: nothing saved)' : undo}`,
  )
  return outcome
}
