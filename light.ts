// Light sleep: reads the messages not yet read, and notes in the ledger what they teach. Never writes memory.
// Run: tsx light.ts [DATE] [--dry-run] [--show-prompt]
import { z } from 'zod'
import type { Change } from './helpers/changes.ts'
import { ABOUT_CLAIMS, type Bench, Claim } from './helpers/claims.ts'
import { ask, preview, type Question } from './helpers/claude.ts'
import { SHOW_PROMPT, SINCE, script } from './helpers/command.ts'
import { grouped, latestOf, ledgerRows, memoryRows, transcript } from './helpers/context.ts'
import { addDays, byTime, dayOf, EPOCH } from './helpers/days.ts'
import { writeEntry } from './helpers/diary-entries.ts'
import { modified } from './helpers/disk.ts'
import { offerMoves } from './helpers/follow.ts'
import { instructionFiles } from './helpers/instructions.ts'
import { judge } from './helpers/judge.ts'
import { ledger } from './helpers/ledger.ts'
import { changedSince, isLive, isOpen, type Lesson, newest } from './helpers/lessons.ts'
import { expand, tilde } from './helpers/locations.ts'
import { barredLine, placeOf } from './helpers/memory-dir.ts'
import { lossLine, notice } from './helpers/other-writers.ts'
import { perform } from './helpers/phases.ts'
import { isVanished, projectOf, rememberProjects } from './helpers/projects.ts'
import { BATCH_BYTES, batches, jsonLine, prompts } from './helpers/prompt.ts'
import { enqueue, record } from './helpers/queue.ts'
import { type Sources, verify } from './helpers/quotes.ts'
import { storeIfReadable } from './helpers/read-store.ts'
import { report } from './helpers/reports.ts'
import type { Run } from './helpers/run.ts'
import {
  backlog,
  cues,
  gatherMessages,
  isEvidence,
  type Message,
  markCaughtUp,
  markRead,
  nothingFound,
  olderLine,
  position,
  sendable,
  sourceList,
  unread,
  updatePosition,
} from './helpers/sessions.ts'
import type { Store } from './helpers/store.ts'
import { bullet, count, groupBy, inline } from './helpers/text.ts'
import { forReview } from './helpers/waiting.ts'
import { countMessages } from './helpers/weeks.ts'

// Weeks of messages hold more lessons than one answer does, so a catch-up asks in smaller batches.
const CATCH_UP_BYTES = 40_000
// A lesson that was last said longer ago than this waits for review.
const OLD_DAYS = 90

const Answer = z.object({ observations: z.array(Claim) })

const shown = ({ text, context, stopped }: Message): object => ({ context: context || undefined, stopped, text })

/** `forDiff` has a dry run ask the model too, since the diff of a consolidation depends on the answer. */
export async function light(run: Run, forDiff = false): Promise<void> {
  const dry = forDiff ? run.showPrompt : run.dry
  const pending = run.date ? undefined : unread(run, 'light')
  const range = pending?.range ?? { from: run.day, to: run.day, project: run.project }
  const found = pending ?? gatherMessages(run, range)
  const state = position(run, 'light')
  const wanted = run.since ? { since: run.since, project: run.project && projectOf(run, run.project) } : state.catchUp
  // A catch-up that was cut short goes on, unless this run is for something narrower.
  const catchUp = pending && (run.since || !run.project) ? wanted : undefined
  const older = catchUp && backlog(run, catchUp.since, catchUp.project)
  const messages = [...(older?.messages ?? []), ...found.messages.filter(isEvidence)].sort(byTime)
  rememberProjects(run, { ...older?.roots, ...found.roots })
  offerMoves(run)
  updatePosition(run, 'light', { catchUp: catchUp ?? state.catchUp })
  if (!messages.length) run.say(nothingFound(run, older ?? found, { ...range, from: catchUp?.since ?? range.from }))
  if (dry && messages.length) {
    const cut = messages.filter(({ text }) => text.includes(' […] ')).length
    run.say(`${sourceList(found)}${count(cut, 'long message')} cut to both ends.`)
  }
  const projects = callsFor(run, messages, Boolean(older?.messages.length))
  const calls = projects.flat()
  if (catchUp && calls.length) run.say(announcement(run, calls))
  let left = 0
  for (const todo of projects) {
    // A later batch may take back an earlier one, so they are read in order.
    if (dry) lossesIn(run, storeIfReadable(run, placeOf(run, todo[0][0][0].project)))
    if (dry) for (const batch of todo) preview(run, questionOn(run, batch), count(batch.flat().length, 'message'))
    else
      while (todo.length && (await read(run, todo[0], catchUp && `[${calls.indexOf(todo[0]) + 1}/${calls.length}]`)))
        todo.shift()
    left += todo.flat(2).length
  }
  if (left && !dry) run.say(`${count(left, 'message')} still unread. The next run goes on from there.`)
  if (pending && !catchUp && !run.project && !state.first) offerCatchUp(run)
  const reasons = [...new Set(messages.map(({ project }) => project))].flatMap((project) => barredLine(run, project))
  reasons.forEach(run.say)
  // What was typed with memory off is passed over. What waits for a repair or an answer stays unread.
  if (!pending || left || reasons.some((line) => !line.includes('memory is off'))) return
  if (catchUp) {
    const first = catchUp.project ? state.first : [catchUp.since, state.first ?? state.from].sort()[0]
    const isAll = !catchUp.project && catchUp.since <= (state.older?.from ?? '')
    updatePosition(run, 'light', { first, catchUp: undefined, older: isAll ? undefined : state.older })
  }
  markCaughtUp(run, 'light', pending)
}

/** The batches of each project. Those richest in cues go first, in case the day's cap stops the rest. */
function callsFor(run: Run, messages: Message[], isCatchUp: boolean): Message[][][][] {
  const weight = (own: Message[]): number => own.reduce((sum, message) => sum + cues(message), 0)
  const size = (group: Message[]): string =>
    jsonLine({ id: 'm1000', session: 100, date: run.day, ...shown(latestOf(group)) })
  return [...groupBy(sendable(run, messages), ({ project }) => project).values()]
    .sort((a, b) => weight(b) - weight(a))
    .map((own) => batches(grouped(own), size, isCatchUp ? CATCH_UP_BYTES : BATCH_BYTES))
}

function announcement(run: Run, calls: Message[][][]): string {
  const messages = calls.flat(2).sort(byTime)
  const { DREAM_MAX_CALLS, DREAM_MAX_USD } = run.settings
  const what = `${count(messages.length, 'message')} since ${dayOf(messages[0].time)}`
  return `Catching up on ${what}: ${count(calls.length, 'call')} to read them, and a few to check and tidy. At ${DREAM_MAX_CALLS} calls or $${DREAM_MAX_USD} in a day it stops, and the next run goes on.`
}

/** A first run reads a week. It says what else there is, and so does `status`. */
function offerCatchUp(run: Run): void {
  const calls = callsFor(run, backlog(run, EPOCH).messages, true).flat()
  const messages = calls.flat(2).sort(byTime)
  if (!messages.length) return
  const older = { messages: messages.length, calls: calls.length, from: dayOf(messages[0].time) }
  updatePosition(run, 'light', { older })
  run.say(olderLine(older))
}

function questionOn(
  run: Run,
  batch: Message[][],
): Question<z.infer<typeof Answer>> & Pick<Bench, 'place' | 'rules'> & { sources: Sources } {
  const [[{ project }]] = batch
  const place = placeOf(run, project)
  const rules = instructionFiles(run, project)
  const lessons = ledger(run).filter(({ dir }) => dir === place.dir)
  const { rows, sources } = transcript(batch, shown)
  // A line that someone else wrote is shown in its file.
  const listed = lessons.filter((one) => one.status !== 'saved' || one.run)
  const files = memoryRows(storeIfReadable(run, place), rules, lessons, batch.map(latestOf))
  const prompt = `Files:\n${files}\nLessons:\n${ledgerRows(run, listed)}\nMessages, by session:\n${rows}`
  const system = `${prompts('light', 'keep')}\n\n${ABOUT_CLAIMS}`
  return { label: `light ${tilde(project)}`, system, prompt, schema: Answer, place, rules, sources }
}

/** One call. Returns whether it was answered. */
async function read(run: Run, batch: Message[][], progress?: string): Promise<boolean> {
  const messages = batch.flat()
  const name = tilde(messages[0].project)
  const days = messages.map(({ time }) => dayOf(time)).sort()
  const title = `${name}: ${count(messages.length, 'message')}, ${[...new Set([days[0], days.at(-1)])].join(' to ')}`
  const losses = lossesIn(run, storeIfReadable(run, placeOf(run, messages[0].project)))
  const question = questionOn(run, batch)
  const answer = await ask(run, question)
  if (!answer) return false
  if (progress) run.say(`${progress} ${title}`)
  const { place, rules, sources } = question
  // The call took time, so the answer is judged against memory as it is now.
  const store = storeIfReadable(run, place)
  losses.push(...lossesIn(run, store))
  const written = new Map([...(rules?.keys() ?? [])].map((name) => [name, modified(expand(name))]))
  const earlier = ledger(run)
  const lessons = new Map(earlier.map((one) => [one.id, one]))
  const lines = losses.map(bullet)
  const kept = new Map<string, Lesson>()
  const offers: Change[] = []
  for (const claim of answer.observations) {
    const checked = verify(claim, sources)
    if (typeof checked === 'string') {
      run.rejected++
      lines.push(`- Rejected, because ${inline(checked)}.`)
      continue
    }
    const { note, changed, offer } = judge(
      claim,
      checked,
      { lessons: [...lessons.values()], time: run.time(), place, store, rules, written },
      earlier,
    )
    for (const lesson of changed) lessons.set(lesson.id, lesson)
    if (offer) offers.push(offer)
    const { text } = changed[0] ?? checked
    if (changed[0] && isLive(changed[0])) kept.set(text, changed[0])
    lines.push(
      bullet(`${note}: ${text}`),
      ...checked.evidence.map(({ quote, time }) => `  - ${dayOf(time)} “${inline(quote)}”`),
    )
  }
  const isOld = (one: Lesson): true | undefined =>
    (isOpen(one) && newest(one.evidence) < addDays(run.day, -OLD_DAYS)) || undefined
  record(
    run,
    changedSince(earlier, lessons.values()).map((one) => ({ ...one, isOld: isOld(one) })),
  )
  if (offers.length) enqueue(run, place, offers).map(forReview).forEach(run.say)
  // Nothing could be repeated in the weeks before dream came, so they have no score.
  const { from } = position(run, 'light')
  countMessages(
    run,
    place.dir,
    markRead(run, 'light', messages).filter(({ time }) => run.date || dayOf(time) >= from),
  )
  run.messages += messages.length
  run.kept += kept.size
  report(run, 'light', title, lines)
  const news = [...kept.values()].filter(isOpen).map(({ text }) => text)
  for (const text of news) run.say(`  ○ ${text}`)
  if (news.length)
    writeEntry(
      run,
      'light',
      news.map((text) => bullet(`${name}: ${text}`)),
    )
  return true
}

/** Brings the ledger up to date with hand edits, and says what other writers have removed. */
function lossesIn(run: Run, store?: Store): string[] {
  const losses = store && !isVanished(store) ? notice(run, store).map(lossLine) : []
  losses.forEach(run.say)
  return losses
}

const about = 'Notes what is worth keeping in your unread messages, or in those of DATE. Never writes memory.'
export const command = script(import.meta.url, { about, takes: '[date]', flags: { ...SHOW_PROMPT, ...SINCE } }, (run) =>
  perform(run, 'light', { light: () => light(run) }),
)
