// Deep sleep: looks over seven days for themes, writes the diary, and queues the best themes for review.
// Run: tsx deep.ts [DATE] [--dry-run [--show-prompt]]
import path from 'node:path'
import { z } from 'zod'
import { ask, BATCH_BYTES, batches, jsonLine, preview } from './ask.ts'
import { globalClaudeMd, obstacle } from './claude-md.ts'
import { gist, resembles } from './compare.ts'
import { paragraph, writeEntry } from './diary.ts'
import type { Change } from './edit.ts'
import {
  barredBy,
  learned,
  type Observation,
  observations,
  quotesOf,
  type Verdict,
  verdictRows,
  verdicts,
  verdictsFor,
} from './evidence.ts'
import { cues, gather, keepEnds, type Message, WEEK } from './gather.ts'
import { addDays, claudePath, count, dateArg, dayOf, inline, lang, mode, say, script, tilde } from './helpers.ts'
import { SHOW_PROMPT, WHAT_TO_KEEP } from './light.ts'
import { findFact } from './notes.ts'
import { isExcluded, memoryDir, type Place, placeOf, projectOf, rememberProjects } from './projects.ts'
import { enqueue, openItems } from './queue.ts'
import { Claim, type Fact, isRule, newest, type Source, sharesEvidence, verify } from './quotes.ts'
import { redact } from './redact.ts'
import { type Night, perform, report } from './run.ts'
import { axesOf, score } from './score.ts'
import { INDEX, load, readStore, textOf } from './store.ts'
import { isEvidence, markCaughtUp, markRead, promptRow, unread } from './unread.ts'

const THRESHOLD = 0.6
const QUEUED_PER_NIGHT = 5
const MAX_THEMES = 10
const CONTEXT_BYTES = 40_000
const DIARY_CHARS = 2000

const system =
  (): string => `You look back over one person's week with a coding assistant, across their projects. You are given what memory says already, observations noted on earlier nights, and the messages themselves.

Find the themes of the week: 3 to 10, fewer or none when the week is thin. A theme is one thing worth remembering, above all one that shows only across several messages, days or projects. Cite every message that supports it, and none that it reverses. If they changed their mind, give only where they ended up. Keep a theme to one project, unless it is a preference that they showed in several.

${WHAT_TO_KEEP}

"relevance" runs from 0 to 1: how much later sessions will go wrong without it. "known" is true if memory, or a line "awaiting" their review, says it already in any words; list such themes too. Never offer a rejected or deleted line again, in any words.

Then write "diary": ${lang('80 to 180 words in English', '200 to 450 characters in Japanese')}, in the first person, as the assistant waking from a dream about the week. Calm and concrete: what they worked on, what they kept coming back to, what you will do differently. Only what the messages show, no praise, no lists. Do not say that anything was saved.`

const Answer = z.object({
  themes: z.array(Claim.extend({ relevance: z.number(), known: z.boolean() })),
  diary: z.string(),
})
type Theme = z.infer<typeof Answer>['themes'][number]

/** Rests on words from a project that has been excluded since. */
const isPrivate = ({ evidence }: Pick<Fact, 'evidence'>): boolean => evidence.some(({ project }) => isExcluded(project))

export async function deep(night: Night): Promise<void> {
  const pending = night.date ? undefined : unread('deep', night.project)
  const from = addDays(night.day, 1 - WEEK)
  const found = pending?.messages.length === 0 ? undefined : gather({ from, to: night.day, project: night.project })
  const noted = (found ? observations() : []).filter(({ project, evidence }) => {
    const day = dayOf(newest(evidence))
    return day >= from && day <= night.day && (!night.project || project === projectOf(night.project))
  })
  const said = found?.messages.filter(isEvidence) ?? []
  const projects = [...new Set([...noted, ...said].map(({ project }) => project))].filter(
    (one) => !isExcluded(one) && memoryDir(one),
  )
  if (projects.length) {
    rememberProjects(found?.roots ?? {})
    const inScope = ({ project }: { project: string }): boolean => projects.includes(project)
    const { prompt, sources, cut } = promptFor(
      night.day,
      projects.map(placeOf),
      noted.filter(inScope),
      said.filter(inScope),
    )
    const question = { label: 'deep', system: system(), prompt, schema: Answer }
    if (mode.dryRun) {
      say(
        `Sources:\n${found?.sources.map((file) => `  ${file}\n`).join('')}${count(cut, 'message')} cut to fit the prompt.`,
      )
      return preview(question, said.length - cut, night.showPrompt)
    }
    const answer = await ask(question, night)
    if (!answer) return
    night.messages ||= said.length - cut
    const lines = [...judge(night, answer.themes.slice(0, MAX_THEMES), sources), ...sharedPreferences(night, from)]
    report(night, 'deep', `${from} to ${night.day}: ${count(said.length - cut, 'message')}, ${cut} cut`, lines)
    if (lines.length) writeEntry('deep', night.day, lines)
    const diary = paragraph(redact(answer.diary).slice(0, DIARY_CHARS))
    if (diary) writeEntry('diary', night.day, [diary])
    say(
      lines.map((line) => `  ${line.replace(/^- /, '◐ ').replace(/\\(\W)/g, '$1')}`).join('\n') ||
        'No themes this week.',
    )
  } else
    say(
      found
        ? `Nothing was typed from ${from} to ${night.day}.`
        : 'Nothing new since the last deep sleep. Give a DATE to dream again.',
    )
  if (pending?.messages.length) markRead('deep', pending.messages)
  if (pending) markCaughtUp('deep', pending)
}

function promptFor(
  day: string,
  places: Place[],
  noted: Observation[],
  messages: Message[],
): { prompt: string; sources: Map<string, Source>; cut: number } {
  const nameOf = (project: string | null): string => path.basename(project ?? '')
  const line = (message: Message): string => jsonLine({ project: nameOf(message.project), ...promptRow(message) })
  const upTo = (lines: string[], bytes: number): string => batches(lines, String, bytes)[0]?.join('') ?? ''
  // What does not fit is what has the fewest cues, then the oldest.
  const kept = new Set(
    batches(
      messages.toReversed().sort((a, b) => cues(b) - cues(a)),
      line,
      BATCH_BYTES,
    )[0],
  )
  const dirs = [claudePath(), ...places.map(({ dir }) => dir)]
  const memory = places.map((place) => ({
    project: nameOf(place.project),
    memory: keepEnds(redact(indexOf(place)), CONTEXT_BYTES / 2 / places.length),
  }))
  const isShown = (one: Pick<Verdict, 'dir' | 'evidence'>): boolean => dirs.includes(one.dir) && !isPrivate(one)
  const awaiting = openItems().flatMap((one) =>
    isShown(one) && one.evidence.length ? { awaiting: redact(one.text) } : [],
  )
  const context = [...memory, ...verdictRows(verdicts().filter(isShown)).reverse(), ...awaiting].map(jsonLine)
  const rows = noted
    .toReversed()
    .map(({ text, project, evidence }) =>
      jsonLine({ project: nameOf(project), noted: text, evidence: evidence.map(({ id, quote }) => ({ id, quote })) }),
    )
  // An observation's quotes stand in for messages that were cut, or whose transcript is gone.
  const sources = new Map<string, Source>()
  for (const quote of noted.flatMap(({ evidence }) => evidence))
    sources.set(quote.id, { ...quote, text: `${sources.get(quote.id)?.text ?? ''}\n${quote.quote}` })
  for (const message of messages) if (kept.has(message) || sources.has(message.id)) sources.set(message.id, message)
  const week = messages
    .filter((message) => kept.has(message))
    .map(line)
    .join('')
  const prompt = `The week ends on ${day}.\nMemory:\n${upTo(context, CONTEXT_BYTES)}\nObservations:\n${upTo(rows, CONTEXT_BYTES)}\nMessages, oldest first:\n${week}`
  return { prompt, sources, cut: messages.length - kept.size }
}

function indexOf(place: Place): string {
  try {
    return load(textOf(readStore(place), INDEX)).loaded
  } catch {
    return '' // Consolidate reports a store that cannot be read; the other projects still get their dream.
  }
}

/** Scores the themes and queues the best. Returns a line for each, with what became of it. */
function judge(night: Night, themes: Theme[], sources: Map<string, Source>): string[] {
  const rejections: string[] = []
  const scored = themes.flatMap((theme) => {
    const fact = verify(theme, sources)
    if (typeof fact === 'string') {
      rejections.push(`- Rejected, because ${inline(fact)}.`)
      return []
    }
    const axes = axesOf(theme.relevance, fact.evidence, night.day)
    return { theme, fact, axes, score: score(axes) }
  })
  night.rejected += rejections.length
  let room = QUEUED_PER_NIGHT
  const lines = scored
    .sort((a, b) => b.score - a.score)
    .map(({ theme, fact, axes, score }) => {
      const projects = fact.evidence.map(({ project }) => project)
      const place = placeOf(
        projects.toSorted(
          (a, b) => projects.filter((one) => one === b).length - projects.filter((one) => one === a).length,
        )[0],
      )
      const isShared = new Set(projects).size > 1 && isRule(fact)
      let outcome = isShared ? sharedObstacle(fact) : obstacleTo(fact, place, theme.known)
      if (!theme.explicit && score < THRESHOLD) outcome ??= lang(`below ${THRESHOLD}`, `${THRESHOLD} 未満`)
      if (!theme.explicit && room <= 0) outcome ??= lang("not among tonight's best", '今夜の上位に入らず')
      if (!outcome) {
        const change = { ...fact, axes, score }
        const items = isShared
          ? offerShared(change, night.day)
          : enqueue(place, [{ ...change, op: { op: 'add' } }], night.day)
        room -= items.length
        night.queued += items.length
        outcome = items.length ? lang('queued', 'レビュー待ちへ') : lang('offered before', '提案済み')
      }
      return `- ${score.toFixed(3)} ${inline(fact.text)} (${isShared ? lang('several projects', '複数のプロジェクト') : inline(tilde(place.project ?? ''))}; ${inline(outcome)})`
    })
  return [...lines, ...rejections]
}

function obstacleTo(fact: Fact, place: Place, isKnown: boolean): string | undefined {
  const restsOnIt = ({ dir, evidence }: { dir: string; evidence: Fact['evidence'] }): boolean =>
    dir === place.dir && sharesEvidence(evidence, fact.evidence)
  const verdict = barredBy(fact, verdictsFor(place.dir))
  if (verdict) return lang(`${verdict.why} before`, '却下・削除済み')
  const leftOut = observations().find(
    ({ settled, evidence }) =>
      (settled === 'rejected' || settled === 'outdated') &&
      sharesEvidence(evidence, fact.evidence.toSorted((a, b) => a.time.localeCompare(b.time)).slice(-1)),
  )
  if (leftOut) return lang(`left out as ${leftOut.settled}`, '却下・変更済み')
  if (openItems().some(restsOnIt)) return lang('awaits review already', 'レビュー待ちに登録済み')
  const isSaved = learned().some((one) => restsOnIt({ ...one, evidence: quotesOf(one) }))
  if (isKnown || isSaved || (indexOf(place) && findFact(readStore(place), fact.text)))
    return lang('in memory already', '記憶済み')
}

function sharedObstacle(fact: Fact): string | undefined {
  const offered = [...openItems(), ...learned(), ...verdicts()].filter(({ dir }) => dir === claudePath())
  const isOffered = offered.some(
    ({ text, evidence }) => sharesEvidence(evidence, fact.evidence) || resembles(text, fact.text),
  )
  if (isOffered || barredBy(fact, verdicts())) return lang('offered before', '提案済み')
  return obstacle(globalClaudeMd(), fact.text)
}

function offerShared(fact: Omit<Change, 'op'>, day: string): Change[] {
  const doubt = `for ${tilde(globalClaudeMd())}, since you said it in ${count(new Set(fact.evidence.map(({ project }) => project)).size, 'project')}`
  return enqueue(
    { dir: claudePath(), project: null },
    [{ ...fact, op: { op: 'claude-md', file: globalClaudeMd() }, doubt, key: gist(fact.text) }],
    day,
  )
}

/** Preferences saved this week that another project's memory has too, perhaps from months ago. */
function sharedPreferences(night: Night, from: string): string[] {
  const all = learned().filter(
    (one) => ['preference', 'correction'].includes(one.kind) && one.evidence.length && !isPrivate(one),
  )
  return all
    .filter(({ evidence }) => dayOf(newest(evidence)) >= from)
    .flatMap(({ text, kind, dir, evidence }) => {
      const twins = all.filter((other) => other.dir !== dir && resembles(other.text, text))
      const fact = { text, kind, evidence: [...twins.flatMap((twin) => twin.evidence), ...evidence] }
      if (!twins.length || sharedObstacle(fact) || !offerShared(fact, night.day).length) return []
      night.queued++
      return `- ${inline(text)} (${lang('several projects; queued', '複数のプロジェクト; レビュー待ちへ')})`
    })
}

export const command = script(
  import.meta.url,
  'tsx deep.ts [DATE]\n\nFinds the themes of the seven days that end today or on DATE, writes the diary and fills the review queue. Never writes memory.',
  SHOW_PROMPT,
  (args) => perform({ date: dateArg(args.words), project: args.project, showPrompt: args['show-prompt'] }, [deep]),
)
