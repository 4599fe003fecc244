// Deep sleep: finds what one day or one project cannot show, and writes the diary. Never writes memory.
// Run: tsx deep.ts [DATE] [--dry-run] [--show-prompt]
import path from 'node:path'
import { z } from 'zod'
import { ABOUT_CLAIMS, Claim, type Claimed } from './helpers/claims.ts'
import { ask, preview, type Question } from './helpers/claude.ts'
import { SHOW_PROMPT, script } from './helpers/command.ts'
import { gist } from './helpers/compare.ts'
import { grouped, indexText, latestOf, ledgerRows, transcript } from './helpers/context.ts'
import { addDays } from './helpers/days.ts'
import { writeEntry } from './helpers/diary-entries.ts'
import { paragraph } from './helpers/dreams-md.ts'
import { isExcluded } from './helpers/exclusions.ts'
import { globalClaudeMd } from './helpers/instructions.ts'
import { judge } from './helpers/judge.ts'
import { isPrivate, ledger } from './helpers/ledger.ts'
import {
  changedSince,
  fate,
  isForGood,
  isLive,
  isOpen,
  isRule,
  joined,
  type Lesson,
  newLesson,
  saidSoOften,
  saysSame,
  sharesEvidence,
} from './helpers/lessons.ts'
import { claudePath, tilde } from './helpers/locations.ts'
import { memoryDir, placeOf } from './helpers/memory-dir.ts'
import { perform } from './helpers/phases.ts'
import { many, phrase } from './helpers/phrases.ts'
import { rememberProjects } from './helpers/projects.ts'
import { batches, jsonLine, prompts } from './helpers/prompt.ts'
import { record } from './helpers/queue.ts'
import { flips, type Sources, verify } from './helpers/quotes.ts'
import { storeIfReadable } from './helpers/read-store.ts'
import { redact } from './helpers/redact.ts'
import { report } from './helpers/reports.ts'
import { readQueue } from './helpers/review-items.ts'
import { obstacle } from './helpers/rule-edits.ts'
import type { Run } from './helpers/run.ts'
import {
  cues,
  gatherMessages,
  isEvidence,
  type Message,
  markCaughtUp,
  markRead,
  sendable,
  sourceList,
  unread,
  WEEK,
} from './helpers/sessions.ts'
import { bullet, clip, count, inline, keepEnds } from './helpers/text.ts'
import { axesOf, score } from './score.ts'

// A theme that scores less is only watched.
const THRESHOLD = 0.6
const MAX_THEMES = 10
const DIGEST_BYTES = 12_000
const MESSAGE_BYTES = 240
const INDEXES_BYTES = 10_000
const REJECTED = '- Rejected, because '
const DIARY_CHARS = 2000
const ABOUT_THEMES = `Your observations are called "themes". "relevance" runs from 0 to 1: how much later sessions will go wrong without it. A message with "noted" is counted for that lesson already. Leave out what a saved, waiting or rejected lesson or an index says, unless they showed it in two or more projects: then cite it from each, and name no lesson.`

const Answer = z.object({
  themes: z.array(Claim.extend({ relevance: z.number(), known: z.boolean().optional() })),
  diary: z.string(),
})

export async function deep(run: Run): Promise<void> {
  const pending = run.date ? undefined : unread(run, 'deep')
  const from = addDays(run.day, 1 - WEEK)
  const found =
    pending?.messages.length === 0 ? undefined : gatherMessages(run, { from, to: run.day, project: run.project })
  const week = sendable(run, found?.messages.filter(isEvidence) ?? [])
  const projects = [...new Set(week.map(({ project }) => project))]
  if (!found) run.say('Nothing new since the last deep sleep. Give a DATE to dream again.')
  else if (!week.length) run.say(`Nothing was typed from ${from} to ${run.day}.`)
  else {
    rememberProjects(run, found.roots)
    const { sources, cut, ...question } = questionOn(run, week, projects)
    const what = count(week.length - cut, 'message')
    if (run.dry) {
      run.say(`${sourceList(found)}${count(cut, 'message')} cut to fit the prompt.`)
      return preview(run, question, what)
    }
    const answer = await ask(run, question)
    if (!answer) return
    run.messages ||= week.length - cut
    const lines = weigh(run, answer.themes.filter(({ known }) => !known).slice(0, MAX_THEMES), sources)
    report(run, 'deep', `${from} to ${run.day}: ${what}, ${cut} cut`, lines)
    const news = lines.filter((line) => !line.startsWith(REJECTED))
    if (news.length) writeEntry(run, 'deep', news)
    const diary = paragraph(clip(redact(answer.diary), DIARY_CHARS))
    if (diary) writeEntry(run, 'diary', [diary])
    run.say(
      lines.map((line) => `  ◐ ${line.slice(2).replace(/\\(\W)/g, '$1')}`).join('\n') || 'No new themes this week.',
    )
  }
  if (pending?.messages.length) markRead(run, 'deep', pending.messages)
  if (pending) markCaughtUp(run, 'deep', pending)
}

function questionOn(
  run: Run,
  week: Message[],
  projects: string[],
): Question<z.infer<typeof Answer>> & { sources: Sources; cut: number } {
  const places = projects.map((project) => placeOf(run, project))
  const isSent = ({ dir, project }: Lesson): boolean =>
    places.some((place) => place.dir === dir) ||
    dir === claudePath() ||
    Boolean(!run.project && project && !isExcluded(run, project) && memoryDir(run, project) === dir)
  const lessons = ledger(run).filter(isSent)
  const isMany = new Set([...places, ...lessons].map(({ dir }) => dir)).size > 1
  const label = ({ project }: { project: string | null }): object =>
    isMany ? { project: path.basename(project ?? 'all') } : {}
  const backs = new Map(
    lessons
      .toSorted((a, b) => Number(isLive(a)) - Number(isLive(b)))
      .flatMap((one) => one.evidence.map(({ id }) => [id, one])),
  )
  // Words that were taken back or turned down count for nothing. A rule's last quote stands in for an older message.
  const said = week.filter(({ id }) => !backs.has(id) || isLive(backs.get(id) as Lesson))
  const ids = new Set(week.map(({ id }) => id))
  const older = lessons
    .flatMap((one) =>
      isMany && one.status === 'saved' && isRule(one) && !isPrivate(run, one) ? one.evidence.slice(-1) : [],
    )
    .filter(({ id }) => !ids.has(id))
    .map((quote) => ({ ...quote, text: quote.quote, context: '' }))
  const shown = ({ id, text }: Message): object => ({ text: keepEnds(text, MESSAGE_BYTES), noted: backs.get(id)?.id })
  const line = (group: Message[]): string => jsonLine({ id: 'm100', ...shown(latestOf(group)) })
  // What does not fit is what has the fewest cues, then the oldest.
  const groups = grouped([...older, ...said])
  const best = groups.toReversed().sort((a, b) => cues(latestOf(b)) - cues(latestOf(a)))
  const kept = new Set(batches(best, line, DIGEST_BYTES)[0])
  const { rows, sources } = transcript(
    groups.filter((group) => kept.has(group)),
    shown,
    label,
  )
  const indexes = places.flatMap((place) => {
    const store = storeIfReadable(run, place)
    const index = store && indexText(store, lessons)
    return index ? jsonLine({ ...label(place), index: keepEnds(redact(index), INDEXES_BYTES / places.length) }) : []
  })
  const length = run.settings.DREAM_LANG === 'ja' ? '200 to 450 characters in Japanese' : '80 to 180 words in English'
  return {
    label: 'deep',
    system: `${prompts('deep', 'keep')}\n\n${ABOUT_CLAIMS}\n\n${ABOUT_THEMES} "diary" is ${length}.`,
    prompt: `The week ends on ${run.day}.\nMemory:\n${indexes.join('')}\nLessons:\n${ledgerRows(run, lessons, label)}\nMessages, by session:\n${rows}`,
    schema: Answer,
    sources,
    cut: groups
      .filter((group) => !kept.has(group))
      .flat()
      .filter(({ id }) => ids.has(id)).length,
  }
}

/** Puts the themes to the judge. Returns a line for each that is news. */
function weigh(run: Run, themes: Claimed[], sources: Sources): string[] {
  const earlier = ledger(run)
  const lessons = new Map(earlier.map((one) => [one.id, one]))
  const lines = themes.flatMap((theme) => {
    const checked = verify(theme, sources)
    if (typeof checked === 'string') {
      run.rejected++
      return `${REJECTED}${inline(checked)}.`
    }
    const all = [...lessons.values()]
    const projects = new Set(
      checked.evidence.filter((one) => !one.doubt && !flips(one.quote, checked.text)).map(({ project }) => project),
    )
    const isShared = isRule(theme) && new Set([...projects].map((project) => memoryDir(run, project))).size > 1
    const place = isShared
      ? { dir: claudePath(), project: null }
      : placeOf(run, checked.evidence[checked.evidence.length - 1].project)
    // Words that took a lesson back are in review already.
    if (readQueue(run).items.some((item) => item.withdraws && sharesEvidence(item.evidence, checked.evidence)))
      return []
    // A theme that rests on a lesson's words is that lesson.
    const kin = all.find((one) => one.dir === place.dir && sharesEvidence(one.evidence, checked.evidence))
    const claim = kin && !theme.lesson ? { ...theme, lesson: kin.id, relation: 'repeats' as const } : theme
    const store = isShared ? undefined : storeIfReadable(run, place)
    // Deep sees messages cut short and without their replies, so only a count saves a theme.
    const { changed } = judge(
      { ...claim, explicit: false },
      checked,
      { lessons: all, time: run.time(), place, store },
      earlier,
    )
    const isBarred =
      isShared &&
      (obstacle(run, globalClaudeMd(), checked.text) || all.some((one) => isForGood(one) && saysSame(one, checked)))
    if (!changed[0] || !isOpen(changed[0]) || changed[0].extends || kin?.status === 'superseded' || isBarred) return []
    const [lesson] = changed
    const points = score(axesOf(theme.relevance ?? 0, lesson.evidence, run.day))
    if (isShared) Object.assign(lesson, offerForAll(projects.size))
    if (isShared || theme.explicit || points >= THRESHOLD || fate(lesson).status !== 'watching')
      lesson.status = 'waiting'
    for (const one of changed) lessons.set(one.id, one)
    const where = lesson.project ? tilde(lesson.project) : run.t`several projects`
    const outcome = outcomeOf(run, lesson)
    return bullet(`${lesson.text} (${where}; ${run.show(saidSoOften(lesson.evidence))}; ${outcome})`)
  })
  record(run, [...changedSince(earlier, lessons.values()), ...savedTwice(run, [...lessons.values()])])
  return lines
}

function outcomeOf(run: Run, lesson: Lesson): string {
  if (fate(lesson).status === 'saved') return run.t`said on several days`
  return lesson.status === 'waiting' ? run.t`for review` : run.t`watching`
}

const offerForAll = (projects: number): Partial<Lesson> => ({
  op: { op: 'claude-md', file: globalClaudeMd() },
  doubt: phrase`for ${tilde(globalClaudeMd())}, since you said it in ${many(projects, 'project')}`,
  status: 'waiting',
  due: undefined,
})

/** A rule that several projects have word for word needs no model. */
function savedTwice(run: Run, lessons: Lesson[]): Lesson[] {
  const byText = new Map<string, Lesson[]>()
  for (const one of lessons.filter((one) => one.dir === claudePath() || (one.status === 'saved' && isRule(one))))
    byText.set(gist(one.text), [...(byText.get(gist(one.text)) ?? []), one])
  return [...byText.values()].flatMap((twins) => {
    const [{ text, kind }] = twins
    const evidence = joined(...twins.map((one) => one.evidence)).filter(({ project }) => !isExcluded(run, project))
    const projects = new Set(evidence.map(({ project }) => project)).size
    const isOffered = lessons.some(
      (one) => one.dir === claudePath() && (saysSame(one, twins[0]) || sharesEvidence(one.evidence, evidence)),
    )
    if (twins.length < 2 || projects < 2 || isOffered || obstacle(run, globalClaudeMd(), text)) return []
    return newLesson({ dir: claudePath(), project: null }, text, run.time(), {
      kind,
      evidence,
      ...offerForAll(projects),
    })
  })
}

const about = 'Finds the themes of the seven days that end today or on DATE, and writes the diary. Never writes memory.'
export const command = script(import.meta.url, { about, takes: '[date]', flags: SHOW_PROMPT }, (run) =>
  perform(run, 'deep', { deep: () => deep(run) }),
)
