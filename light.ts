// Light sleep: reads the messages not yet read, and notes in the ledger what they teach. Never writes memory.
// Run: tsx light.ts [DATE] [--dry-run] [--show-prompt]
import { z } from 'zod'
import type { Change } from './helpers/changes.ts'
import { SHOW_PROMPT, SINCE, script } from './helpers/command.ts'
import { modified } from './helpers/disk.ts'
import { offerMoves } from './helpers/journal/follow.ts'
import { lossLine, notice } from './helpers/journal/other-writers.ts'
import { changedSince, isForAll, isLive, isOpen, isSaved, type Lesson, newest } from './helpers/lesson.ts'
import { rewrite, spotsOf } from './helpers/lessons/find-line.ts'
import { ledger, lessonsIn } from './helpers/lessons/ledger.ts'
import { countMessages } from './helpers/lessons/weeks.ts'
import { expand, type Place, tilde } from './helpers/locations.ts'
import { storeIfReadable } from './helpers/memory/read-store.ts'
import type { Store } from './helpers/memory/store.ts'
import { ABOUT_CLAIMS, Claim, type Claimed, type Situation } from './helpers/model/claims.ts'
import { ask, preview, type Question } from './helpers/model/claude.ts'
import { grouped, latestOf, ledgerRows, memoryRows, personalRows, transcript } from './helpers/model/context.ts'
import { judge } from './helpers/model/judge.ts'
import { BATCH_BYTES, batches, jsonLine, prompts } from './helpers/model/prompt.ts'
import { rejectedLine, type Sources, verify } from './helpers/model/quotes.ts'
import { borrowed } from './helpers/model/subject.ts'
import { perform } from './helpers/night/phases.ts'
import { everywhereFile } from './helpers/projects/destinations.ts'
import { knownRules } from './helpers/projects/instructions.ts'
import { barredLine, placeOf } from './helpers/projects/memory-dir.ts'
import { isVanished, rememberProjects } from './helpers/projects/projects.ts'
import { report } from './helpers/reports.ts'
import { writeEntry } from './helpers/review/diary-entries.ts'
import { enqueue, record } from './helpers/review/queue.ts'
import { forReview } from './helpers/review/waiting.ts'
import type { Run } from './helpers/run.ts'
import { backlog, catchUpOf, ensureRecord, finishCatchUp, olderLine } from './helpers/sources/catch-up.ts'
import { cues } from './helpers/sources/cues.ts'
import {
  markCaughtUp,
  markRead,
  notYetRead,
  position,
  type Unread,
  unread,
  updatePosition,
} from './helpers/sources/position.ts'
import { sendable, typedWithMemoryOff, waitsForPerson } from './helpers/sources/sendable.ts'
import {
  type Gathered,
  gatherMessages,
  isEvidence,
  type Message,
  nothingFound,
  type Range,
  sourceList,
} from './helpers/sources/sessions.ts'
import { addDays, byTime, dayOf, EPOCH } from './helpers/text/days.ts'
import { factsIn } from './helpers/text/statements.ts'
import { bullet, count, groupBy, inline } from './helpers/text/text.ts'

// Weeks of messages hold more lessons than one answer does, so a catch-up asks in smaller batches.
const CATCH_UP_BYTES = 40_000
// A lesson that was last said longer ago than this waits for review.
const OLD_DAYS = 90
// `keepEnds` puts this where it has cut the middle out of a long message.
const CUT_MARK = ' […] '

const Answer = z.object({ observations: z.array(Claim) })

/** The messages of one call. Identical messages form a group, which takes one line of the prompt. */
type Batch = { project: string; groups: Message[][] }
/** A question, with what is needed to judge its answer. */
type LightQuestion = Question<z.infer<typeof Answer>> & { place: Place; rules: Map<string, string>; sources: Sources }
/** What came of one answer. `lines` are for the report, and `kept` are the live lessons that it added or changed. */
type Outcome = { changed: Lesson[]; kept: Lesson[]; offers: Change[]; lines: string[] }

/** `forDiff` has a dry run ask the model too, since the diff of a consolidation depends on the answer. */
export async function light(run: Run, forDiff = false): Promise<void> {
  const isPreview = Boolean(forDiff ? run.showPrompt : run.dry)
  ensureRecord(run)
  if (run.date) await readDay(run, isPreview)
  else await readUnread(run, isPreview)
}

/** Reads all the messages of DATE, even those that were read before. */
async function readDay(run: Run, isPreview: boolean): Promise<void> {
  const range = { from: run.day, to: run.day, project: run.project }
  const found = gatherMessages(run, range)
  const messages = found.messages.filter(isEvidence)
  rememberProjects(run, found.roots)
  offerMoves(run)
  // This saves the first day of a new position.
  updatePosition(run, 'light', {})
  introduce(run, messages, found, range, isPreview)

  const calls = batchesOf(run, messages, BATCH_BYTES)
  if (isPreview) previewAll(run, calls)
  else await readAll(run, calls, false)
  sayWhatIsBarred(run, messages)
}

async function readUnread(run: Run, isPreview: boolean): Promise<void> {
  const pending = unread(run, 'light')
  const catchUp = catchUpOf(run)
  const older = catchUp && backlog(run, catchUp, pending)
  const messages = [...(older?.messages ?? []), ...pending.messages].sort(byTime)
  rememberProjects(run, { ...older?.roots, ...pending.roots })
  offerMoves(run)
  // Saving the position now fixes its first day, so that nothing is missed even if every call fails for a week.
  updatePosition(run, 'light', catchUp ? { catchUp } : {})
  // What was typed with memory off counts as read, so that it is not sent when memory is turned on again.
  markRead(run, 'light', typedWithMemoryOff(run, messages))
  introduce(run, messages, pending, { ...pending.range, from: catchUp?.since ?? pending.range.from }, isPreview)

  const calls = batchesOf(run, messages, older?.messages.length ? CATCH_UP_BYTES : BATCH_BYTES)
  if (catchUp && calls.length) run.say(announcement(run, calls))
  if (isPreview) previewAll(run, calls)
  const unanswered = isPreview ? calls : await readAll(run, calls, Boolean(catchUp))

  const isFirstRun = !position(run, 'light').first
  if (isFirstRun && !catchUp && !run.project) offerCatchUp(run, pending)
  sayWhatIsBarred(run, messages)

  const isAnyWaiting = projectsOf(messages).some((project) => waitsForPerson(run, project))
  if (unanswered.length || isAnyWaiting) return
  if (catchUp) finishCatchUp(run, catchUp)
  markCaughtUp(run, 'light', pending)
}

const projectsOf = (messages: Message[]): string[] => [...new Set(messages.map(({ project }) => project))]
const messagesIn = (calls: Batch[]): Message[] => calls.flatMap(({ groups }) => groups.flat()).sort(byTime)

/** Says why there is nothing to read, or in a preview where the messages came from. */
function introduce(run: Run, messages: Message[], found: Gathered, range: Range, isPreview: boolean): void {
  if (!messages.length) {
    run.say(nothingFound(run, found, range))
  } else if (isPreview) {
    const cut = messages.filter(({ text }) => text.includes(CUT_MARK))
    run.say(`${sourceList(found)}${count(cut.length, 'long message')} cut to both ends.`)
  }
}

/** The projects with the most cues go first, in case the day's cap stops the rest. A project's batches go oldest first. */
function batchesOf(run: Run, messages: Message[], maxBytes: number): Batch[] {
  const byProject = groupBy(sendable(run, messages), ({ project }) => project)
  const ranked = [...byProject].sort(([, a], [, b]) => cues(b) - cues(a))
  // The real id and heading are not known yet, so long ones stand in for them.
  const line = (group: Message[]): string =>
    jsonLine({ id: 'm1000', session: 100, date: run.day, ...shown(latestOf(group)) })
  return ranked.flatMap(([project, own]) =>
    batches(grouped(own), line, maxBytes).map((groups) => ({ project, groups })),
  )
}

/** What the model sees of a message. */
const shown = ({ text, context, stopped }: Message): object => ({ context: context || undefined, stopped, text })

function announcement(run: Run, calls: Batch[]): string {
  const messages = messagesIn(calls)
  const { DREAM_MAX_CALLS, DREAM_MAX_USD } = run.settings
  const what = `${count(messages.length, 'message')} since ${dayOf(messages[0].time)}`
  const cost = `${count(calls.length, 'call')} to read them, and a few to check and tidy`
  const cap = `At ${DREAM_MAX_CALLS} calls or $${DREAM_MAX_USD} in a day it stops, and the next run goes on.`
  return `Catching up on ${what}: ${cost}. ${cap}`
}

function previewAll(run: Run, calls: Batch[]): void {
  for (const [project, own] of groupBy(calls, (batch) => batch.project)) {
    noticeLosses(run, storeIfReadable(run, placeOf(run, project)))
    for (const batch of own) preview(run, questionOn(run, batch), count(batch.groups.flat().length, 'message'))
  }
}

/** Makes a call for each batch, and returns the batches that are still unread. */
async function readAll(run: Run, calls: Batch[], showsProgress: boolean): Promise<Batch[]> {
  const unanswered: Batch[] = []
  for (const [n, batch] of calls.entries()) {
    // A later message may take back an earlier one, so a project stops at its first unanswered batch.
    const isHeldUp = unanswered.some(({ project }) => project === batch.project)
    const progress = showsProgress ? `[${n + 1}/${calls.length}]` : undefined
    const isAnswered = !isHeldUp && (await readBatch(run, batch, progress))
    if (!isAnswered) unanswered.push(batch)
  }
  const left = messagesIn(unanswered).length
  if (left) run.say(`${count(left, 'message')} still unread. The next run goes on from there.`)
  return unanswered
}

/** Makes one call, and returns whether it was answered. */
async function readBatch(run: Run, batch: Batch, progress?: string): Promise<boolean> {
  const lossesBefore = noticeLosses(run, storeIfReadable(run, placeOf(run, batch.project)))
  const question = questionOn(run, batch)
  const answer = await ask(run, question)
  if (!answer) return false
  const title = titleOf(batch)
  if (progress) run.say(`${progress} ${title}`)

  // The call took time, so the answer is judged against memory as it is now.
  const store = storeIfReadable(run, question.place)
  const losses = [...lossesBefore, ...noticeLosses(run, store)]
  const outcome = judgeAll(run, answer.observations, question, store)

  // The ledger is written before the messages are marked as read, so that a crash between the two loses nothing.
  saveOutcome(run, question.place, outcome)
  countAsRead(run, question.place, batch.groups.flat())
  report(run, 'light', title, [...losses.map(bullet), ...outcome.lines])
  tellNews(run, batch.project, outcome.kept)
  return true
}

/** Brings the ledger up to date with hand edits, and says what other writers have removed. */
function noticeLosses(run: Run, store?: Store): string[] {
  if (!store || isVanished(store)) return []
  const losses = notice(run, store).map(lossLine)
  for (const line of losses) run.say(line)
  return losses
}

function questionOn(run: Run, { project, groups }: Batch): LightQuestion {
  const place = placeOf(run, project)
  const forAll = ledger(run).filter((lesson) => isForAll(lesson) && lesson.saved)
  const rules = withoutLessons(knownRules(run, project), forAll)
  const lessons = lessonsIn(run, place.dir)
  const { rows, sources } = transcript(groups, shown)
  // A saved lesson that no run of dream wrote is somebody else's line, which the model sees in its file.
  const listed = [...lessons, ...forAll].filter((lesson) => lesson.status !== 'saved' || lesson.run)
  const lessonRows = ledgerRows(run, listed) + personalRows(run, place, listed)
  const files = memoryRows(storeIfReadable(run, place), rules, lessons, groups.map(latestOf))
  const prompt = `Files:\n${files}\nLessons:\n${lessonRows}\nMessages, by session:\n${rows}`
  const system = `${prompts('light', 'keep')}\n\n${ABOUT_CLAIMS}`
  return { label: `light ${tilde(project)}`, system, prompt, schema: Answer, place, rules, sources }
}

/** The instruction files, less the lines of the `everywhere` file that the list of lessons shows or withholds. */
function withoutLessons(rules: Map<string, string>, lessons: Lesson[]): Map<string, string> {
  const name = tilde(everywhereFile())
  const content = rules.get(name) ?? ''
  const spots = lessons.filter(isSaved).flatMap((lesson) => spotsOf(content, lesson))
  const rest = rewrite(content, spots, null)
  const others = [...rules].filter(([file]) => file !== name)
  return new Map(factsIn(rest).length ? [...others, [name, rest]] : others)
}

function titleOf(batch: Batch): string {
  const days = messagesIn([batch]).map(({ time }) => dayOf(time))
  const firstDay = days[0]
  const lastDay = days[days.length - 1]
  const span = firstDay === lastDay ? firstDay : `${firstDay} to ${lastDay}`
  return `${tilde(batch.project)}: ${count(days.length, 'message')}, ${span}`
}

/** Judges the claims in order, so that each sees what those before it changed. */
function judgeAll(run: Run, claims: Claimed[], { place, rules, sources }: LightQuestion, store?: Store): Outcome {
  const written = new Map([...rules.keys()].map((file) => [file, modified(expand(file))]))
  const earlier = ledger(run)
  const lessons = new Map(earlier.map((lesson) => [lesson.id, lesson]))
  const keptByText = new Map<string, Lesson>()
  const offers: Change[] = []
  const lines: string[] = []
  for (const claim of claims) {
    const verdict = verify(claim, sources)
    if (!verdict.ok) {
      run.rejected++
      lines.push(rejectedLine(verdict.rejection))
      continue
    }
    const { checked } = verdict
    const situation: Situation = { lessons: [...lessons.values()], time: run.time(), place, store, rules, written }
    const { note, changed, offer } = judge(...borrowed(claim, checked, situation), situation, earlier)
    for (const lesson of changed) lessons.set(lesson.id, lesson)
    if (offer) offers.push(offer)

    const subject = changed.at(0)
    if (subject && isLive(subject)) keptByText.set(subject.text, subject)
    lines.push(bullet(`${note}: ${subject?.text ?? checked.text}`))
    for (const { quote, time } of checked.evidence) lines.push(`  - ${dayOf(time)} “${inline(quote)}”`)
  }
  return { changed: changedSince(earlier, lessons.values()), kept: [...keptByText.values()], offers, lines }
}

function saveOutcome(run: Run, place: Place, { changed, kept, offers }: Outcome): void {
  const oldestRecentDay = addDays(run.day, -OLD_DAYS)
  function withAge(lesson: Lesson): Lesson {
    const isOld = isOpen(lesson) && newest(lesson.evidence) < oldestRecentDay
    return { ...lesson, isOld: isOld ? true : undefined }
  }
  record(run, changed.map(withAge))
  run.kept += kept.length
  if (!offers.length) return
  for (const item of enqueue(run, place, offers)) run.say(forReview(item))
}

/** Marks messages as read, and adds those that are new to the weekly counts that the score divides by. */
function countAsRead(run: Run, place: Place, messages: Message[]): void {
  const fresh = notYetRead(run, 'light', messages)
  markRead(run, 'light', messages)
  // No lesson could be repeated in the weeks before dream was installed, so a catch-up gives those weeks no score.
  const { from } = position(run, 'light')
  const scored = run.date ? fresh : fresh.filter(({ time }) => dayOf(time) >= from)
  countMessages(run, place.dir, scored)
  run.messages += messages.length
}

/** Shows the lessons that are not decided yet, in the terminal and in DREAMS.md. */
function tellNews(run: Run, project: string, kept: Lesson[]): void {
  const news = kept.filter(isOpen)
  for (const { text } of news) run.say(`  ○ ${text}`)
  const lines = news.map(({ text }) => bullet(`${tilde(project)}: ${text}`))
  if (lines.length) writeEntry(run, 'light', lines)
}

/** A first run reads one week. This says what else there is, and saves it for `status` to say again. */
function offerCatchUp(run: Run, pending: Unread): void {
  const found = backlog(run, { since: EPOCH }, pending)
  const calls = batchesOf(run, found.messages, CATCH_UP_BYTES)
  const messages = messagesIn(calls)
  if (!messages.length) return
  const older = { messages: messages.length, calls: calls.length, from: dayOf(messages[0].time) }
  updatePosition(run, 'light', { older })
  run.say(olderLine(older))
}

function sayWhatIsBarred(run: Run, messages: Message[]): void {
  const lines = projectsOf(messages).flatMap((project) => barredLine(run, project))
  for (const line of lines) run.say(line)
}

const about = 'Notes what is worth keeping in your unread messages, or in those of DATE. Never writes memory.'
export const command = script(import.meta.url, { about, takes: '[date]', flags: { ...SHOW_PROMPT, ...SINCE } }, (run) =>
  perform(run, 'light', { light: () => light(run) }),
)
