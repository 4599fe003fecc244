// Deep sleep: looks over seven days for themes, writes the diary, and queues the best themes for review.
// Run: tsx deep.ts [DATE] [--dry-run [--show-prompt]]
import path from 'node:path'
import { z } from 'zod'
import { ask, BATCH_BYTES, batches, jsonLine, preview, prompts } from './helpers/claude.ts'
import { SHOW_PROMPT, script } from './helpers/command.ts'
import { enqueue, openItems, paragraph, writeEntry } from './helpers/dreams-md.ts'
import {
  barredBy,
  type Fact,
  isRule,
  learned,
  newest,
  type Observation,
  observations,
  quotesOf,
  sharesEvidence,
  type Verdict,
  verdictRows,
  verdicts,
  verdictsFor,
} from './helpers/evidence.ts'
import { perform, report } from './helpers/frame.ts'
import { globalClaudeMd, obstacle } from './helpers/instructions.ts'
import { ABOUT_CLAIMS, Claim, type Source, verify } from './helpers/judge.ts'
import { type Change, findFact } from './helpers/notes.ts'
import { isExcluded, memoryDir, placeOf, projectOf, rememberProjects } from './helpers/projects.ts'
import { redact } from './helpers/redact.ts'
import type { Run } from './helpers/run.ts'
import {
  cues,
  gatherMessages,
  isEvidence,
  type Message,
  markCaughtUp,
  markRead,
  promptRow,
  unread,
  WEEK,
} from './helpers/sessions.ts'
import { claudePath, type Place, tilde } from './helpers/state.ts'
import { INDEX, load, readStore, textOf } from './helpers/store.ts'
import { addDays, count, dayOf, gist, inline, keepEnds, resembles } from './helpers/text.ts'
import { axesOf, score } from './score.ts'

const THRESHOLD = 0.6
const QUEUED_PER_NIGHT = 5
const MAX_THEMES = 10
const CONTEXT_BYTES = 40_000
const DIARY_CHARS = 2000

const ABOUT_THEMES = `"relevance" runs from 0 to 1: how much later sessions will go wrong without it. "known" is true if memory, or a line "awaiting" their review, says it already in any words; list such themes too. Never offer a rejected or deleted line again, in any words.`
const Answer = z.object({
  themes: z.array(Claim.extend({ relevance: z.number(), known: z.boolean() })),
  diary: z.string(),
})
type Theme = z.infer<typeof Answer>['themes'][number]

/** Rests on words from a project that has been excluded since. */
const isPrivate = (run: Run, { evidence }: Pick<Fact, 'evidence'>): boolean =>
  evidence.some(({ project }) => isExcluded(run, project))

export async function deep(run: Run): Promise<void> {
  const pending = run.date ? undefined : unread(run, 'deep')
  const from = addDays(run.day, 1 - WEEK)
  const found =
    pending?.messages.length === 0 ? undefined : gatherMessages(run, { from, to: run.day, project: run.project })
  const noted = (found ? observations(run) : []).filter(({ project, evidence }) => {
    const day = dayOf(newest(evidence))
    return day >= from && day <= run.day && (!run.project || project === projectOf(run, run.project))
  })
  const said = found?.messages.filter(isEvidence) ?? []
  const projects = [...new Set([...noted, ...said].map(({ project }) => project))].filter(
    (one) => !isExcluded(run, one) && memoryDir(run, one),
  )
  if (projects.length) {
    rememberProjects(run, found?.roots ?? {})
    const inScope = ({ project }: { project: string }): boolean => projects.includes(project)
    const { prompt, sources, cut } = promptFor(
      run,
      projects.map((project) => placeOf(run, project)),
      noted.filter(inScope),
      said.filter(inScope),
    )
    const length = run.lang('80 to 180 words in English', '200 to 450 characters in Japanese')
    const system = `${prompts('deep', 'keep')}\n\n"diary" is ${length}. ${ABOUT_THEMES}\n\n${ABOUT_CLAIMS}`
    const question = { label: 'deep', system, prompt, schema: Answer }
    if (run.dry) {
      run.say(
        `Sources:\n${found?.sources.map((file) => `  ${file}\n`).join('')}${count(cut, 'message')} cut to fit the prompt.`,
      )
      return preview(run, question, count(said.length - cut, 'message'))
    }
    const answer = await ask(run, question)
    if (!answer) return
    run.messages ||= said.length - cut
    const lines = [...judge(run, answer.themes.slice(0, MAX_THEMES), sources), ...sharedPreferences(run, from)]
    report(run, 'deep', `${from} to ${run.day}: ${count(said.length - cut, 'message')}, ${cut} cut`, lines)
    if (lines.length) writeEntry(run, 'deep', lines)
    const diary = paragraph(redact(answer.diary).slice(0, DIARY_CHARS))
    if (diary) writeEntry(run, 'diary', [diary])
    run.say(
      lines.map((line) => `  ${line.replace(/^- /, '◐ ').replace(/\\(\W)/g, '$1')}`).join('\n') ||
        'No themes this week.',
    )
  } else
    run.say(
      found
        ? `Nothing was typed from ${from} to ${run.day}.`
        : 'Nothing new since the last deep sleep. Give a DATE to dream again.',
    )
  if (pending?.messages.length) markRead(run, 'deep', pending.messages)
  if (pending) markCaughtUp(run, 'deep', pending)
}

function promptFor(
  run: Run,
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
    memory: keepEnds(redact(indexOf(run, place)), CONTEXT_BYTES / 2 / places.length),
  }))
  const isShown = (one: Pick<Verdict, 'dir' | 'evidence'>): boolean => dirs.includes(one.dir) && !isPrivate(run, one)
  const awaiting = openItems(run).flatMap((one) =>
    isShown(one) && one.evidence.length ? { awaiting: redact(one.text) } : [],
  )
  const context = [...memory, ...verdictRows(verdicts(run).filter(isShown)).reverse(), ...awaiting].map(jsonLine)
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
  const prompt = `The week ends on ${run.day}.\nMemory:\n${upTo(context, CONTEXT_BYTES)}\nObservations:\n${upTo(rows, CONTEXT_BYTES)}\nMessages, oldest first:\n${week}`
  return { prompt, sources, cut: messages.length - kept.size }
}

function indexOf(run: Run, place: Place): string {
  try {
    return load(textOf(readStore(run, place), INDEX)).loaded
  } catch {
    return '' // Consolidate reports a store that cannot be read; the other projects still get their dream.
  }
}

/** Scores the themes and queues the best. Returns a line for each, with what became of it. */
function judge(run: Run, themes: Theme[], sources: Map<string, Source>): string[] {
  const rejections: string[] = []
  const scored = themes.flatMap((theme) => {
    const fact = verify(theme, sources)
    if (typeof fact === 'string') {
      rejections.push(`- Rejected, because ${inline(fact)}.`)
      return []
    }
    const axes = axesOf(theme.relevance, fact.evidence, run.day)
    return { theme, fact, axes, score: score(axes) }
  })
  run.rejected += rejections.length
  let room = QUEUED_PER_NIGHT
  const lines = scored
    .sort((a, b) => b.score - a.score)
    .map(({ theme, fact, axes, score }) => {
      const projects = fact.evidence.map(({ project }) => project)
      const place = placeOf(
        run,
        projects.toSorted(
          (a, b) => projects.filter((one) => one === b).length - projects.filter((one) => one === a).length,
        )[0],
      )
      const isShared = new Set(projects).size > 1 && isRule(fact)
      let outcome = isShared ? sharedObstacle(run, fact) : obstacleTo(run, fact, place, theme.known)
      if (!theme.explicit && score < THRESHOLD) outcome ??= run.lang(`below ${THRESHOLD}`, `${THRESHOLD} 未満`)
      if (!theme.explicit && room <= 0) outcome ??= run.lang("not among tonight's best", '今夜の上位に入らず')
      if (!outcome) {
        const change = { ...fact, axes, score }
        const items = isShared ? offerShared(run, change) : enqueue(run, place, [{ ...change, op: { op: 'add' } }])
        room -= items.length
        run.queued += items.length
        outcome = items.length ? run.lang('queued', 'レビュー待ちへ') : run.lang('offered before', '提案済み')
      }
      return `- ${score.toFixed(3)} ${inline(fact.text)} (${isShared ? run.lang('several projects', '複数のプロジェクト') : inline(tilde(place.project ?? ''))}; ${inline(outcome)})`
    })
  return [...lines, ...rejections]
}

function obstacleTo(run: Run, fact: Fact, place: Place, isKnown: boolean): string | undefined {
  const restsOnIt = ({ dir, evidence }: { dir: string; evidence: Fact['evidence'] }): boolean =>
    dir === place.dir && sharesEvidence(evidence, fact.evidence)
  const verdict = barredBy(fact, verdictsFor(run, place.dir))
  if (verdict) return run.lang(`${verdict.why} before`, '却下・削除済み')
  const leftOut = observations(run).find(
    ({ settled, evidence }) =>
      (settled === 'rejected' || settled === 'outdated') &&
      sharesEvidence(evidence, fact.evidence.toSorted((a, b) => a.time.localeCompare(b.time)).slice(-1)),
  )
  if (leftOut) return run.lang(`left out as ${leftOut.settled}`, '却下・変更済み')
  if (openItems(run).some(restsOnIt)) return run.lang('awaits review already', 'レビュー待ちに登録済み')
  const isSaved = learned(run).some((one) => restsOnIt({ ...one, evidence: quotesOf(one) }))
  if (isKnown || isSaved || (indexOf(run, place) && findFact(readStore(run, place), fact.text)))
    return run.lang('in memory already', '記憶済み')
}

function sharedObstacle(run: Run, fact: Fact): string | undefined {
  const offered = [...openItems(run), ...learned(run), ...verdicts(run)].filter(({ dir }) => dir === claudePath())
  const isOffered = offered.some(
    ({ text, evidence }) => sharesEvidence(evidence, fact.evidence) || resembles(text, fact.text),
  )
  if (isOffered || barredBy(fact, verdicts(run))) return run.lang('offered before', '提案済み')
  return obstacle(run, globalClaudeMd(), fact.text)
}

function offerShared(run: Run, fact: Omit<Change, 'op'>): Change[] {
  const doubt = `for ${tilde(globalClaudeMd())}, since you said it in ${count(new Set(fact.evidence.map(({ project }) => project)).size, 'project')}`
  return enqueue(run, { dir: claudePath(), project: null }, [
    { ...fact, op: { op: 'claude-md', file: globalClaudeMd() }, doubt, key: gist(fact.text) },
  ])
}

/** Preferences saved this week that another project's memory has too, perhaps from months ago. */
function sharedPreferences(run: Run, from: string): string[] {
  const all = learned(run).filter(
    (one) => ['preference', 'correction'].includes(one.kind) && one.evidence.length && !isPrivate(run, one),
  )
  return all
    .filter(({ evidence }) => dayOf(newest(evidence)) >= from)
    .flatMap(({ text, kind, dir, evidence }) => {
      const twins = all.filter((other) => other.dir !== dir && resembles(other.text, text))
      const fact = { text, kind, evidence: [...twins.flatMap((twin) => twin.evidence), ...evidence] }
      if (!twins.length || sharedObstacle(run, fact) || !offerShared(run, fact).length) return []
      run.queued++
      return `- ${inline(text)} (${run.lang('several projects; queued', '複数のプロジェクト; レビュー待ちへ')})`
    })
}

const about =
  'Finds the themes of the seven days that end today or on DATE, writes the diary and fills the review queue. Never writes memory.'
export const command = script(import.meta.url, { about, takes: '[date]', flags: SHOW_PROMPT }, (run) =>
  perform(run, 'deep', { deep: () => deep(run) }),
)
