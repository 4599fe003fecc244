// Applies the person's decisions: ticked lines of DREAMS.md go to memory, and a lesson may go on to CLAUDE.md.
// Run: tsx promote.ts [--accept ID…] [--reject ID…] | --to-claude-md TEXT|ID [--global] [--yes]

import { approves } from './helpers/approval.ts'
import { script, usageError } from './helpers/command.ts'
import { savedIn } from './helpers/journal/accept.ts'
import { commit } from './helpers/journal/commit.ts'
import { colored, patch } from './helpers/journal/diffs.ts'
import { commitTogether, diffOfSteps } from './helpers/journal/placing.ts'
import { isLive, isOpen, isSaved, type Lesson, newLesson, saysSame } from './helpers/lesson.ts'
import { ledger, lessonById } from './helpers/lessons/ledger.ts'
import { lessonNamed } from './helpers/lessons/named.ts'
import { tilde } from './helpers/locations.ts'
import { failing } from './helpers/memory/failing-rules.ts'
import { obstacle, ruleStep } from './helpers/memory/rule-edits.ts'
import { findMemories, findOne, withWholeId } from './helpers/memory/search.ts'
import { targetFor } from './helpers/memory/target.ts'
import { locked } from './helpers/night/frame.ts'
import { asOnlyCopy, noticeHandEdits, rehearsal } from './helpers/night/own-lessons.ts'
import { applyTicks, conclusion, noOutcome, type Outcome, tick, warnOfMarks } from './helpers/night/ticks.ts'
import { inWords } from './helpers/phrases.ts'
import { checklistFor } from './helpers/projects/claude-md.ts'
import { DESTINATIONS, type Destination, type DestinationName } from './helpers/projects/destinations.ts'
import { globalClaudeMd } from './helpers/projects/instructions.ts'
import { outcomes, settle } from './helpers/review/queue.ts'
import { reviewLines, undecided } from './helpers/review/review-lines.ts'
import { allItems } from './helpers/review/waiting.ts'
import type { Run } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import type { Step } from './helpers/steps.ts'

/** The phase of a night that takes in yesterday's ticks. */
export async function promote(run: Run): Promise<void> {
  warnOfMarks(run)
  const { accepted, errors } = await applyTicks(run)
  run.changes += accepted.length
  run.errors.push(...errors)
}

/** The command: marks these ids, and then applies every mark. */
async function decide(run: Run, toAccept: string[], toReject: string[]): Promise<Outcome> {
  checkApart(toAccept, toReject)
  const lines = reviewLines(run)
  const open = new Set([...lines, ...allItems(run)].map(({ id }) => id))
  const outcomeOf = outcomes(run)
  const idOf = (words: string): string => (open.has(words) || outcomeOf(words) ? words : lessonId(run, words))
  const accepted = toAccept.map(idOf)
  const rejected = toReject.map(idOf)
  checkApart(accepted, rejected)
  const ids = [...accepted, ...rejected]
  warnOfMarks(run)
  const isTicked = lines.some(({ mark, item, words }) => (mark === 'accept' && words) || (mark === 'reject' && item))
  if (!isTicked && !ids.length) {
    run.say('no [x] approve lines found')
    return noOutcome()
  }
  return locked(run, 'promote', async () => {
    tick(run, accepted, 'x')
    tick(run, rejected, '-')
    return conclusion(run, await applyTicks(run))
  })
}

function checkApart(accepted: string[], rejected: string[]): void {
  const both = accepted.find((id) => rejected.includes(id))
  if (both) throw usageError(`${both} is both accepted and rejected.`)
}

/** A review item that is a lesson may be named in any way that names a lesson. */
function lessonId(run: Run, words: string): string {
  const id = lessonNamed(run, words)?.id
  if (!id) throw new Error(`No item ${words} awaits review. \`${commandLine('review', '--json')}\` lists the ids.`)
  return id
}

/** Moves a lesson to the person's own CLAUDE.md. That loads in every project, so memory needs no copy. */
async function moveToGlobal(run: Run, words: string): Promise<object> {
  function planned(within: Run): Step[] {
    const { text, project, open } = ruleNamed(within, words)
    const lesson = lessonById(within, open ?? '') ?? savedLessonOf(within, text, project)
    const problem = obstacle(within, file, text)
    if (problem) throw new Error(inWords(problem))
    return asOnlyCopy(within, { ...lesson, text }, targetFor(within, lesson, 'global')).steps
  }
  const file = globalClaudeMd()
  const written = await approvesDiff(run, diffOfSteps(planned(rehearsal(run))), file, false)
  if (written)
    await locked(run, 'promote', () => {
      noticeHandEdits(run)
      const { open } = ruleNamed(run, words)
      commitTogether(run, planned(run))
      if (open) settle(run, [open])
      run.say(`Added to ${tilde(file)}. To take it back: ${commandLine('undo', run.entry.id)}`)
    })
  return { file, written }
}

/** A line of memory that someone else wrote becomes a lesson, so that it can move. */
function savedLessonOf(run: Run, text: string, project: string | null): Lesson {
  const known = ledger(run).find((one) => isSaved(one) && one.project === project && saysSame(one, { text }))
  if (known) return known
  const { store, file } = findOne(run, text)
  return newLesson(store, text, run.time(), { status: 'saved', file, saved: run.time() })
}

function approvesDiff(run: Run, diff: string, file: string, isShared: boolean): Promise<boolean> {
  const checklist = checklistFor(isShared).map((point) => `  □ ${point}`)
  run.say(`${colored(diff)}\n\nIt belongs in ${tilde(file)} if it is:\n${checklist.join('\n')}`)
  return approves(run, 'All true? [y/N] ')
}

/** Copies a lesson to a destination, once the person has seen the diff and approved. */
async function copyTo(run: Run, words: string, to: DestinationName): Promise<object> {
  const { text, project, open } = ruleNamed(run, words)
  const { fileOf, isShared }: Destination = DESTINATIONS[to]
  const file = fileOf(project)
  if (!file) throw new Error('That lesson belongs to no one project. Give --project, or --global.')
  const step = (): Step => ruleStep(run, { text, project }, { op: 'claude-md', file, to })
  const written = await approvesDiff(run, patch(step().edits), file, isShared)
  if (written)
    await locked(run, 'promote', () => {
      const before = open ? lessonById(run, open) : undefined
      const lessons = before ? [{ before, after: savedIn(run, { ...before, text }, file) }] : []
      commit(run, { ...step(), lessons })
      if (open) settle(run, [open])
      run.say(`Added to ${tilde(file)}. To take it back: ${commandLine('undo', run.entry.id)}`)
    })
  return { file, written }
}

/** `open` is the id of a review item or watched lesson, which promoting it decides. */
function ruleNamed(run: Run, given: string): { text: string; project: string | null; open?: string } {
  const words = withWholeId(run, given)
  const item = undecided(run).find(({ id, lesson, evidence }) => id === words && lesson && evidence.length)
  if (item) return { text: item.text, project: item.project, open: item.id }
  const lesson = lessonById(run, words) ?? (findMemories(run, words).length ? undefined : lessonNamed(run, words))
  if (lesson && isLive(lesson))
    return { text: lesson.text, project: lesson.project, open: isOpen(lesson) ? lesson.id : undefined }
  const { text, store } = findOne(run, words)
  return { text, project: store.project }
}

function candidates(run: Run): string {
  const ignored = failing(run).filter(({ cause }) => cause === 'loaded and ignored')
  return ignored.length ? ` You had to repeat these:\n${ignored.map(({ text }) => `  ${text}\n`).join('')}` : ''
}

const idsIn = (given: string[] = []): string[] => given.flatMap((ids) => ids.toLowerCase().split(',')).filter(Boolean)

const about = 'Saves the lines ticked [x] in DREAMS.md, and keeps out for good those marked [-].'
const flags = {
  accept: { type: 'string', array: true, describe: 'Accept these review items, by id' },
  reject: { type: 'string', array: true, describe: 'Reject these review items, by id' },
  'to-claude-md': {
    type: 'string',
    describe: 'Copy the lesson with these words, or this id, to CLAUDE.md',
  },
  global: { type: 'boolean', describe: 'With --to-claude-md: move it to your own CLAUDE.md, for all projects' },
  yes: { type: 'boolean', alias: 'y', describe: 'With --to-claude-md: the checklist is met' },
} as const
export const command = script(import.meta.url, { about, takes: '[text..]', flags }, async (run, args) => {
  if (args['to-claude-md'] !== undefined) {
    const words = [args['to-claude-md'], ...args.words].join(' ').trim()
    if (!words) throw usageError(`Give a few words of the lesson to promote.${candidates(run)}`)
    return args.global ? moveToGlobal(run, words) : copyTo(run, words, 'claude-md')
  }
  if (args.words.length) throw usageError(`Unexpected "${args.words[0]}".`)
  return decide(run, idsIn(args.accept), idsIn(args.reject))
})
