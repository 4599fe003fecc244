// Finds commands that fail in the same way, session after session, and what worked instead. Code alone: nothing is sent.
// Run: tsx stumbles.ts [--days N] [--json]

import { chore } from './helpers/changes.ts'
import { daysFlag, script } from './helpers/command.ts'
import { fate, isLive, isOpen, type Lesson, moved, newLesson, type Stumble } from './helpers/lesson.ts'
import { flawOf, guardOffer, newGuard, readGuards } from './helpers/lessons/guards.ts'
import { ledger } from './helpers/lessons/ledger.ts'
import { tilde } from './helpers/locations.ts'
import { runs } from './helpers/match.js'
import { readStore } from './helpers/memory/read-store.ts'
import { INDEX, textOf } from './helpers/memory/store.ts'
import { phrase } from './helpers/phrases.ts'
import { memoryDir, placeOf } from './helpers/projects/memory-dir.ts'
import { enqueue, record } from './helpers/review/queue.ts'
import { forReview } from './helpers/review/waiting.ts'
import type { Run } from './helpers/run.ts'
import { type Call, callsOf, DAYS, replay } from './helpers/sources/calls.ts'
import {
  type Found,
  findStumbles,
  isMissingWrapper,
  isSameCommand,
  type Words,
  worksNow,
} from './helpers/sources/failures.ts'
import { gist } from './helpers/text/compare.ts'
import { dayOf } from './helpers/text/days.ts'
import { factsIn } from './helpers/text/statements.ts'
import { color, count } from './helpers/text/text.ts'

type Offer = { lesson: Lesson; words: Words }

/** The phase of a night that puts each stumble in review, and takes back one whose command has begun to work. */
export function offerStumbles(run: Run): void {
  const calls = callsOf(run)
  const found = findStumbles(calls).filter(({ stumble }) => memoryDir(run, stumble.project))
  const known = ledger(run).filter(({ stumble }) => stumble)

  const offers: Offer[] = []
  for (const { stumble, words } of found) {
    const earlier = known.findLast((lesson) => isAbout(lesson, stumble) && lesson.status !== 'superseded')
    // The person has already accepted or rejected this one.
    if (earlier && earlier.status !== 'waiting') continue
    const lesson = lessonOf(run, stumble, words, earlier)
    if (!earlier) run.say(forReview({ text: lesson.text, doubt: fate(lesson).doubt }))
    offers.push({ lesson, words })
  }

  const mended = known.filter((lesson) => isMended(lesson, found, calls))
  const withdrawn = mended.filter(isOpen).map((lesson) => moved(lesson, 'superseded', run.time()))
  record(run, [...offers.map(({ lesson }) => lesson), ...withdrawn])
  for (const lesson of mended) if (lesson.status === 'saved') offerRetirement(run, lesson)
  for (const offer of offers) offerGuard(run, offer, calls)
}

const isAbout = (lesson: Lesson, stumble: Stumble): boolean =>
  lesson.stumble !== undefined && isSameCommand(lesson.stumble, stumble)

/** A new lesson for review, or the one that already waits there, brought up to date. */
function lessonOf(run: Run, stumble: Stumble, [program]: Words, earlier?: Lesson): Lesson {
  const text = lessonText(run, stumble)
  if (earlier) return { ...earlier, text, stumble }
  return newLesson(placeOf(run, stumble.project), text, run.time(), {
    status: 'waiting',
    kind: 'correction',
    op: { op: 'add', title: program },
    stumble,
  })
}

/** The error stays out of the text, because memory is sent to the model and a tool's output never is. */
function lessonText(run: Run, stumble: Stumble): string {
  const { command, fix, isStep } = stumble
  const failing = `\`${command}\``
  if (!fix && isMissingWrapper(stumble)) return run.t`${failing} is not installed here. Leave it off.`
  if (!fix) return run.t`${failing} keeps failing here.`
  const working = `\`${fix}\``
  if (isStep) return run.t`${failing} fails here until you run ${working}.`
  return run.t`${failing} fails here. Run ${working} instead.`
}

function isMended(lesson: Lesson, found: Found[], calls: Call[]): boolean {
  if (!lesson.stumble || !isLive(lesson)) return false
  const stillFails = found.some(({ stumble }) => isAbout(lesson, stumble))
  return !stillFails && worksNow(lesson.stumble, calls)
}

function offerRetirement(run: Run, lesson: Lesson): void {
  const { id, text, file = INDEX, stumble } = lesson
  const facts = factsIn(textOf(readStore(run, lesson), file))
  const line = facts.find(({ raw }) => gist(raw).includes(gist(text)))?.raw
  if (!line) return
  const doubt = phrase`${String(stumble?.command)} works now`
  enqueue(run, lesson, [chore({ op: 'retire', file, line }, phrase`Archive: ${text}`, doubt, `retire ${id}`)])
}

/** A guard is offered only where Claude has something else to run, and most of what it would have stopped did fail. */
function offerGuard(run: Run, { lesson, words }: Offer, calls: Call[]): void {
  const { id, project, text, stumble } = lesson
  if (!stumble || stumble.isStep) return
  if (!stumble.fix && !isMissingWrapper(stumble)) return
  // A guard knows every spelling of its command, so one on `rm --recursive` would stop the fix `rm -r` too.
  if (stumble.fix && runs(stumble.fix, words, text)) return
  // The person must see exactly what the guard would stop, so a command that was cut short gets none.
  const isShownWhole = stumble.command === words.join(' ')
  if (!isShownWhole || flawOf({ words, reason: text })) return
  const guard = newGuard({ project, words, reason: text, mode: 'deny', lesson: id })
  const past = replay(guard, calls)
  const mostlyFailed = past.worked < past.calls / 2
  if (!mostlyFailed || readGuards(run).some((one) => one.id === guard.id)) return
  enqueue(run, lesson, [guardOffer(lesson, guard, past)])
}

function describe(stumble: Stumble): string {
  const { project, command, error, sessions, last } = stumble
  const where = color.dim(`(${tilde(project)}, last on ${dayOf(last)})`)
  const heading = `${color.bold(command)} failed in ${count(sessions, 'session')} ${where}`
  return `${heading}\n  ${error}\n  → ${describeFix(stumble)}`
}

function describeFix(stumble: Stumble): string {
  const { fix, isStep } = stumble
  if (!fix && isMissingWrapper(stumble)) return 'It is not installed. Leave it off.'
  if (!fix) return 'Nothing that Claude ran next did its job.'
  return isStep ? `Works after: ${fix}` : `What worked: ${fix}`
}

/** Other programs read these fields from `--json`. */
function publicFields({ project, command, error, fix, sessions, last }: Stumble): Omit<Stumble, 'isStep'> {
  return { project, command, error, fix, sessions, last }
}

const about = 'Lists commands that failed in the same way in three or more sessions, and what worked. Nothing is sent.'
export const command = script(import.meta.url, { about, flags: daysFlag(DAYS) }, (run, { days }) => {
  const stumbles = findStumbles(callsOf(run, days)).map(({ stumble }) => stumble)
  run.say(stumbles.map(describe).join('\n\n') || `No command kept failing in the last ${count(days, 'day')}.`)
  return stumbles.map(publicFields)
})
