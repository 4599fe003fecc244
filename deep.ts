// Deep sleep: finds what one day or one project cannot show, and writes the diary. Never writes memory.
// Run: tsx deep.ts [DATE] [--dry-run] [--show-prompt]
import path from 'node:path'
import { z } from 'zod'
import { SHOW_PROMPT, script } from './helpers/command.ts'
import {
  allProjectsPlace,
  changedSince,
  fate,
  isForAll,
  isLive,
  isOpen,
  isRule,
  isSaved,
  type Lesson,
  saidSoOften,
  saysSame,
  sharesEvidence,
} from './helpers/lesson.ts'
import { isPrivate, ledger } from './helpers/lessons/ledger.ts'
import { type Place, tilde } from './helpers/locations.ts'
import { storeIfReadable } from './helpers/memory/read-store.ts'
import { ABOUT_THEMES, type Claimed, Theme } from './helpers/model/claims.ts'
import { ask, preview, type Question } from './helpers/model/claude.ts'
import { grouped, indexText, latestOf, ledgerRows, transcript } from './helpers/model/context.ts'
import { judge } from './helpers/model/judge.ts'
import { batches, IS_DATA, jsonLine, prompts } from './helpers/model/prompt.ts'
import { type Checked, rejectedLine, type Sources, verify } from './helpers/model/quotes.ts'
import { canGoEverywhere, forAllProjects, offeredIfNeedBe, projectsBehind } from './helpers/model/shared-rules.ts'
import { perform } from './helpers/night/phases.ts'
import { isExcluded } from './helpers/projects/exclusions.ts'
import { memoryDir, placeOf } from './helpers/projects/memory-dir.ts'
import { rememberProjects } from './helpers/projects/projects.ts'
import { report } from './helpers/reports.ts'
import { writeEntry } from './helpers/review/diary-entries.ts'
import { paragraph } from './helpers/review/dreams-md.ts'
import { record } from './helpers/review/queue.ts'
import { readQueue } from './helpers/review/review-items.ts'
import type { Run } from './helpers/run.ts'
import { cues } from './helpers/sources/cues.ts'
import { markCaughtUp, markRead, notYetRead, unread } from './helpers/sources/position.ts'
import { sendable } from './helpers/sources/sendable.ts'
import { gatherMessages, isEvidence, type Message, sourceList, WEEK } from './helpers/sources/sessions.ts'
import { addDays, dayOf } from './helpers/text/days.ts'
import { redact } from './helpers/text/redact.ts'
import { bullet, clip, count, keepEnds } from './helpers/text/text.ts'
import { axesOf, score } from './score.ts'

// A theme that scores less is only watched.
const THRESHOLD = 0.6
const MAX_THEMES = 10
const DIGEST_BYTES = 12_000
const MESSAGE_BYTES = 240
const INDEXES_BYTES = 10_000
const DIARY_CHARS = 2000
// A thin week of fewer messages gets no diary.
const MIN_MESSAGES = 2

const DiaryAlone = z.object({ diary: z.string() })
const Answer = z.object({ themes: z.array(Theme), diary: z.string() })

type DeepQuestion = Question<{ themes?: Claimed[]; diary: string }> & { sources: Sources; cut: number }
/** A line of the report. One that is news goes into DREAMS.md too. */
type Finding = { line: string; isNews: boolean }

export async function deep(run: Run): Promise<void> {
  if (run.date) {
    await dreamOfWeek(run)
    return
  }
  // Deep always reads a whole week. Its position only says whether anything is new.
  const pending = unread(run, 'deep')
  if (pending.messages.length) {
    const isDone = await dreamOfWeek(run)
    if (!isDone) return
    markRead(run, 'deep', pending.messages)
  } else {
    run.say('Nothing new since the last deep sleep. Give a DATE to dream again.')
  }
  markCaughtUp(run, 'deep', pending)
}

/** Returns false if the week is still to be read, after a dry run or a call with no answer. */
async function dreamOfWeek(run: Run): Promise<boolean> {
  const from = addDays(run.day, 1 - WEEK)
  const found = gatherMessages(run, { from, to: run.day, project: run.project })
  const week = sendable(run, found.messages.filter(isEvidence))
  if (!week.length) {
    run.say(`Nothing was typed from ${from} to ${run.day}.`)
    return true
  }
  rememberProjects(run, found.roots)

  const isThin = !hasMuchToCompare(run, week)
  if (isThin && week.length < MIN_MESSAGES) {
    run.say('The week has one message, which is too little to dream of.')
    return !run.dry
  }
  const { sources, cut, ...question } = isThin ? diaryQuestion(run, week) : questionOn(run, week)
  const sent = week.length - cut
  if (run.dry) {
    run.say(`${sourceList(found)}${count(cut, 'message')} cut to fit the prompt.`)
    preview(run, question, count(sent, 'message'))
    return false
  }
  const answer = await ask(run, question)
  if (!answer) return false
  // In a night, light has counted the new messages already.
  if (!run.messages) run.messages = sent

  const themes = answer.themes?.slice(0, MAX_THEMES) ?? []
  const findings = recordThemes(run, themes, sources)
  tell(run, `${from} to ${run.day}: ${count(sent, 'message')}, ${cut} cut`, findings, answer.diary)
  return true
}

/** Once light has read one day of one project, there is nothing more in it, unless other projects have saved rules. */
function hasMuchToCompare(run: Run, week: Message[]): boolean {
  if (new Set(week.map(({ time, project }) => `${dayOf(time)} ${project}`)).size > 1) return true
  // A night that only shows its prompts marks nothing as read, but must show what a real one would send.
  const isPreviewOfNight = run.showPrompt && run.entry.label === 'night'
  if (!isPreviewOfNight && notYetRead(run, 'light', week).length) return true
  const { dir } = placeOf(run, week[0].project)
  return ledger(run).some(
    (one) => one.dir !== dir && !isForAll(one) && isSaved(one) && isRule(one) && isShown(run, one, []),
  )
}

function aboutDiary(run: Run): string {
  const length = run.settings.DREAM_LANG === 'ja' ? '200 to 450 characters in Japanese' : '80 to 180 words in English'
  return `${prompts('diary')} "diary" is ${length}.`
}

/** A thin week gets its diary from the messages alone. */
function diaryQuestion(run: Run, week: Message[]): DeepQuestion {
  const shown = ({ text }: Message): object => ({ text: keepEnds(text, MESSAGE_BYTES) })
  const lessonOf = lessonsByMessage([...ledger(run)])
  const { kept, left } = digest(grouped(week.filter(({ id }) => stillCounts(lessonOf.get(id)))), shown)
  const { rows, sources } = transcript(kept, shown)
  const prompt = `The week ends on ${run.day}.\nMessages, by session:\n${rows}`
  const system = `${aboutDiary(run)} ${IS_DATA}`
  return { label: 'deep', system, prompt, schema: DiaryAlone, sources, cut: left.flat().length }
}

/** Words that were taken back or turned down count for nothing. */
const stillCounts = (lesson?: Lesson): boolean => !lesson || isLive(lesson) || Boolean(lesson.movedTo)

function questionOn(run: Run, week: Message[]): DeepQuestion {
  const projects = new Set(week.map(({ project }) => project))
  const places = [...projects].map((project) => placeOf(run, project))
  const lessons = ledger(run).filter((lesson) => isShown(run, lesson, places))
  const stores = new Set([...places, ...lessons].map(({ dir }) => dir))
  const hasManyStores = stores.size > 1
  const label = ({ project }: { project: string | null }): object =>
    hasManyStores ? { project: path.basename(project ?? 'all') } : {}

  const lessonOf = lessonsByMessage(lessons)
  const shown = ({ id, text }: Message): object => ({
    text: keepEnds(text, MESSAGE_BYTES),
    noted: lessonOf.get(id)?.id,
  })
  const said = week.filter(({ id }) => stillCounts(lessonOf.get(id)))
  const weekIds = new Set(week.map(({ id }) => id))
  const older = hasManyStores ? lastWordsOfRules(run, lessons).filter(({ id }) => !weekIds.has(id)) : []
  const { kept, left } = digest(grouped([...older, ...said]), shown)
  const { rows, sources } = transcript(kept, shown, label)

  const sections = [
    `The week ends on ${run.day}.`,
    `Memory:\n${indexRows(run, places, lessons, label)}`,
    `Lessons:\n${ledgerRows(run, lessons, label)}`,
    `Messages, by session:\n${rows}`,
  ]
  return {
    label: 'deep',
    system: `${prompts('deep', 'keep')}\n\n${ABOUT_THEMES}\n\n${aboutDiary(run)}`,
    prompt: sections.join('\n'),
    schema: Answer,
    sources,
    cut: left.flat().filter(({ id }) => weekIds.has(id)).length,
  }
}

/** The model sees the lessons of this week's projects and those for all projects. Without --project, it sees the others too. */
function isShown(run: Run, lesson: Lesson, places: Place[]): boolean {
  const { dir, project } = lesson
  if (isForAll(lesson) || places.some((place) => place.dir === dir)) return true
  if (run.project || !project) return false
  return !isExcluded(run, project) && memoryDir(run, project) === dir
}

/** The lesson that quotes each message, by the message's id. A live lesson wins over one that is over. */
function lessonsByMessage(lessons: Lesson[]): Map<string, Lesson> {
  const over = lessons.filter((lesson) => !isLive(lesson))
  const byMessage = new Map<string, Lesson>()
  for (const lesson of [...over, ...lessons.filter(isLive)]) {
    for (const { id } of lesson.evidence) byMessage.set(id, lesson)
  }
  return byMessage
}

/** The last quote of each saved rule, as a message. The model can cite it when the rule comes up in another project. */
function lastWordsOfRules(run: Run, lessons: Lesson[]): Message[] {
  const rules = lessons.filter((lesson) => lesson.status === 'saved' && isRule(lesson) && !isPrivate(run, lesson))
  const quotes = rules.flatMap(({ evidence }) => evidence.slice(-1))
  return quotes.map((quote) => ({ ...quote, text: quote.quote, context: '' }))
}

/** Chooses the groups that fit in the prompt: those with the most cues, and among equals the newest. */
function digest(groups: Message[][], shown: (message: Message) => object): { kept: Message[][]; left: Message[][] } {
  const cuesOf = (group: Message[]): number => cues([latestOf(group)])
  const bestFirst = groups.toReversed().sort((a, b) => cuesOf(b) - cuesOf(a))
  const line = (group: Message[]): string => jsonLine({ id: 'm100', ...shown(latestOf(group)) })
  const fitting = new Set(batches(bestFirst, line, DIGEST_BYTES)[0])
  return { kept: groups.filter((group) => fitting.has(group)), left: groups.filter((group) => !fitting.has(group)) }
}

/** A line for each project's MEMORY.md. They share the room equally. */
function indexRows(run: Run, places: Place[], lessons: Lesson[], label: (place: Place) => object): string {
  const rows: string[] = []
  for (const place of places) {
    const store = storeIfReadable(run, place)
    const index = store && indexText(store, lessons)
    if (index) rows.push(jsonLine({ ...label(place), index: keepEnds(redact(index), INDEXES_BYTES / places.length) }))
  }
  return rows.join('')
}

/** Judges the themes in order, so that each sees what those before it changed, and saves the result in the ledger. */
function recordThemes(run: Run, themes: Claimed[], sources: Sources): Finding[] {
  const earlier = ledger(run)
  const lessons = new Map(earlier.map((lesson) => [lesson.id, lesson]))
  const findings: Finding[] = []
  for (const theme of themes) {
    const verdict = verify(theme, sources)
    if (!verdict.ok) {
      run.rejected++
      findings.push({ line: rejectedLine(verdict.rejection), isNews: false })
      continue
    }
    const changed = judgeTheme(run, theme, verdict.checked, [...lessons.values()], earlier)
    for (const lesson of changed) lessons.set(lesson.id, lesson)
    if (changed.length) findings.push({ line: themeLine(run, changed[0]), isNews: true })
  }
  record(run, changedSince(earlier, lessons.values()))
  return findings
}

/** The lessons that a theme changes, with its own first. There are none if the theme is no news. */
function judgeTheme(
  run: Run,
  theme: Claimed,
  checked: Checked,
  lessons: Lesson[],
  earlier: readonly Lesson[],
): Lesson[] {
  const { evidence } = checked
  const stores = new Set(projectsBehind(run, checked).map((project) => memoryDir(run, project)))
  const isShared = isRule(theme) && stores.size > 1
  const place = isShared ? allProjectsPlace() : placeOf(run, evidence[evidence.length - 1].project)
  // Words that took a lesson back are in review already.
  if (readQueue(run).items.some((item) => item.withdraws && sharesEvidence(item.evidence, evidence))) return []
  if (isShared && !canGoEverywhere(run, checked, lessons)) return []

  // Deep sees messages cut short and without their replies, so a theme is saved only by being said often enough.
  const claim: Claimed = { ...theme, explicit: false, relation: theme.lesson ? 'repeats' : undefined }
  // A theme that rests on a lesson's words is that lesson.
  const sameLesson = lessons.find((lesson) => lesson.dir === place.dir && sharesEvidence(lesson.evidence, evidence))
  if (sameLesson?.status === 'superseded') return []
  if (sameLesson && !theme.lesson) {
    claim.lesson = sameLesson.id
    claim.relation = 'repeats'
  }
  const store = isShared ? undefined : storeIfReadable(run, place)
  const [lesson, ...others] = judge(claim, checked, { lessons, time: run.time(), place, store }, earlier).changed
  if (!lesson || !isOpen(lesson) || lesson.extends) return []

  if (isShared) return [sharedTheme(run, lesson, lessons), ...others]
  const points = score(axesOf(theme.relevance ?? 0, lesson.evidence, run.day))
  const isWorthDeciding = theme.explicit || points >= THRESHOLD || fate(lesson).status !== 'watching'
  return [isWorthDeciding ? { ...lesson, status: 'waiting' } : lesson, ...others]
}

/** A theme of several projects is for all of them. If one has it saved in other words, the person decides. */
function sharedTheme(run: Run, theme: Lesson, lessons: Lesson[]): Lesson {
  if (theme.status === 'waiting') return { ...theme, due: undefined }
  const isSavedOtherwise = lessons.some(
    (one) => isSaved(one) && sharesEvidence(one.evidence, theme.evidence) && !saysSame(one, theme),
  )
  const scope = isSavedOtherwise ? undefined : theme.scope
  return offeredIfNeedBe(run, { ...forAllProjects(theme), id: theme.id, scope })
}

function themeLine(run: Run, lesson: Lesson): string {
  const where = lesson.project ? tilde(lesson.project) : run.t`several projects`
  const howOften = run.show(saidSoOften(lesson.evidence))
  return bullet(`${lesson.text} (${where}; ${howOften}; ${outcomeOf(run, lesson)})`)
}

function outcomeOf(run: Run, lesson: Lesson): string {
  if (fate(lesson).status === 'saved') return run.t`said more than once`
  return lesson.status === 'waiting' ? run.t`for review` : run.t`watching`
}

/** Writes the report and the sections of DREAMS.md, and shows the findings in the terminal. */
function tell(run: Run, title: string, findings: Finding[], diaryText: string): void {
  const lines = findings.map(({ line }) => line)
  report(run, 'deep', title, lines)
  const news = findings.filter(({ isNews }) => isNews).map(({ line }) => line)
  if (news.length) writeEntry(run, 'deep', news)
  const diary = paragraph(clip(redact(diaryText), DIARY_CHARS))
  if (diary) writeEntry(run, 'diary', [diary])
  run.say(lines.map(forTerminal).join('\n') || 'No new themes this week.')
}

/** A Markdown list item without its dash and its backslash escapes. */
function forTerminal(line: string): string {
  const text = line.slice('- '.length).replace(/\\(\W)/g, '$1')
  return `  ◐ ${text}`
}

const about = 'Finds the themes of the seven days that end today or on DATE, and writes the diary. Never writes memory.'
export const command = script(import.meta.url, { about, takes: '[date]', flags: SHOW_PROMPT }, (run) =>
  perform(run, 'deep', { deep: () => deep(run) }),
)
