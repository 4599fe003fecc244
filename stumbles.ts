// Finds commands that fail in the same way, session after session, and what worked instead. Code alone: nothing is sent.
// Run: tsx stumbles.ts [--days N] [--json]
import { type Call, callsOf, DAYS, replay, shown } from './helpers/calls.ts'
import { chore } from './helpers/changes.ts'
import { daysFlag, script } from './helpers/command.ts'
import { gist } from './helpers/compare.ts'
import { dayOf } from './helpers/days.ts'
import { flawOf, guardOffer, newGuard, readGuards } from './helpers/guards.ts'
import { ledger } from './helpers/ledger.ts'
import { fate, isLive, isOpen, type Lesson, moved, newest, newLesson, type Stumble } from './helpers/lessons.ts'
import { tilde } from './helpers/locations.ts'
import { holds, simpleCommands, unwrapped } from './helpers/match.js'
import { memoryDir, placeOf } from './helpers/memory-dir.ts'
import { phrase } from './helpers/phrases.ts'
import { enqueue, record } from './helpers/queue.ts'
import { readStore } from './helpers/read-store.ts'
import type { Run } from './helpers/run.ts'
import { factsIn } from './helpers/statements.ts'
import { INDEX, textOf } from './helpers/store.ts'
import { color, count, groupBy } from './helpers/text.ts'
import { forReview } from './helpers/waiting.ts'

const MIN_SESSIONS = 3
// How many calls after a failure may be its fix.
const NEXT_CALLS = 3
const COMMAND_CHARS = 100
// These only move about or shape output, so they are never the command that failed, nor its fix.
const GLUE = /^(cd|pushd|popd|echo|printf|true|tail|head|tee|sleep|export|set|\[|test)( |$)/
const LOOKS =
  /^(ls|cat|grep|rg|find|which|pwd|wc|sed -n|command -v|git (status|log|diff|show))( |$)| (--help|--version|-h|--get)( |$)/

type Words = string[]
/** A call, and the simple command in it that is in question. */
type Use = { call: Call; words: Words }
/** One project's calls, oldest first, with each line split once. */
type History = { calls: Call[]; bySession: Map<string, Call[]>; split: (call: Call) => Words[] }
type Found = Stumble & { words: Words }

function historyOf(calls: Call[]): History {
  const cache = new Map<string, Words[]>()
  function split({ command = '' }: Call): Words[] {
    // In `timeout 5 make`, either may be what fails.
    const all =
      cache.get(command) ??
      simpleCommands(command, false)
        .flatMap((words) => [...new Set([unwrapped(words), words])])
        .filter((one) => !GLUE.test(one.join(' ')))
    cache.set(command, all)
    return all
  }
  return { calls, bySession: groupBy(calls, ({ session }) => session), split }
}

/** Costliest first. */
function stumbles(calls: Call[]): Found[] {
  const all = [...groupBy(calls, ({ project }) => project).values()].flatMap((own) => {
    const history = historyOf(own)
    const alike = groupBy(
      own.filter(({ error }) => error),
      ({ error = '' }) => error.replace(/(?<!\S)\S*\/\S*|\d+/g, '#'),
    )
    // An error behind `| tail` is a failure if the same one has ever come with an exit code.
    const groups = [...alike.values()].filter((group) => group.some(({ outcome }) => outcome === 'failed'))
    for (const call of groups.flat()) call.outcome = 'failed'
    return groups.flatMap((group) => (sessionsOf(group) < MIN_SESSIONS ? [] : (stumbleIn(history, group) ?? [])))
  })
  const ranked = all.sort((a, b) => b.sessions - a.sessions || b.last.localeCompare(a.last))
  return [...groupBy(ranked, ({ project, command }) => `${project} ${command}`).values()].map(([best]) => best)
}

const sessionsOf = (calls: Call[]): number => new Set(calls.map(({ session }) => session)).size
const votes = (uses: Use[]): number => sessionsOf(uses.map(({ call }) => call))
const subcommand = ([name, next = '']: Words): string => (/^[a-z][\w:-]*$/.test(next) ? `${name} ${next}` : name)

/** Stricter than a guard: `rtk test bun` is not `rtk bun`. */
const isUse = (words: Words, wanted: Words): boolean =>
  holds(words, wanted) && (subcommand(wanted) === wanted[0] || subcommand(words) === subcommand(wanted))

/** Which command of these lines gave their error, if it has not worked since three sessions met it. */
function stumbleIn(history: History, group: Call[]): Found | undefined {
  const { project, error = '' } = group[group.length - 1]
  const isNamed = (word: string): boolean => error.split(/[^\w.-]+/).includes(word)
  const uses = group.flatMap((call) => history.split(call).map((words) => ({ call, words })))
  const suspects = [(words: Words) => words[0], subcommand]
    .flatMap((key) => [...groupBy(uses, ({ words }) => key(words)).values()])
    .filter((own) => votes(own) >= MIN_SESSIONS)
    .map((own) => ({ own, words: commonWords(own, 1) }))
    .sort((a, b) => Number(b.words.some(isNamed)) - Number(a.words.some(isNamed)))
  const tried = new Set<string>()
  for (const { own, words: whole } of suspects) {
    // "unrecognized subcommand 'bun'" is about `rtk bun`, whatever follows.
    const end = whole.findLastIndex((word, n) => isNamed(word) && (n > 0 || /not found/.test(error)))
    for (const words of end < 0 ? [whole] : [whole.slice(0, end + 1), whole]) {
      if (tried.size === tried.add(String(words)).size) continue
      const { since, steps } = lastWorked(history, words)
      const failures = [...new Set(own.map(({ call }) => call))].filter(({ time }) => time > since)
      if (sessionsOf(failures) < MIN_SESSIONS) continue
      const fix =
        likeliest(steps)[0]?.words ??
        replacement(
          failures.flatMap((call) => insteadOf(history, call, words)),
          words,
        )
      return {
        ...{ project, command: commandText(words), error, fix: fix ? commandText(fix) : null },
        ...{
          sessions: sessionsOf(failures),
          last: failures[failures.length - 1].time,
          isStep: steps.length > 0,
          words,
        },
      }
    }
  }
}

/** The words that at least this share of the uses have, less a flag whose value differs each time. */
function commonWords(uses: Use[], share: number): Words {
  const having = new Map<string, number>()
  for (const { words } of uses) for (const word of new Set(words)) having.set(word, (having.get(word) ?? 0) + 1)
  const isCommon = (word: string): boolean => (having.get(word) ?? 0) >= uses.length * share && /^\S{1,80}$/.test(word)
  const size = (words: Words): number => words.filter(isCommon).length
  const words = uses.map((use) => use.words).reduce((best, one) => (size(one) > size(best) ? one : best))
  const isLoose = (n: number): boolean =>
    /^(--|-m$)/.test(words[n]) && n + 1 < words.length && !words[n + 1].startsWith('-') && !isCommon(words[n + 1])
  return words.filter((word, n) => n === 0 || (isCommon(word) && !isLoose(n)))
}

/** When a command last worked by itself, and the steps that it has needed since. */
function lastWorked(history: History, wanted: Words, known?: Stumble): { since: string; steps: Use[] } {
  const { calls, bySession, split } = history
  const isIt = (words: Words): boolean => isUse(words, wanted)
  const lead = (call: Call): Words[] => split(call).slice(0, split(call).findIndex(isIt))
  const own = new Set(
    calls.filter((call) => call.outcome && call.command?.includes(wanted[0]) && split(call).some(isIt)),
  )
  // What came before it when it failed is no help.
  const useless = new Set([...own].flatMap((call) => (call.outcome === 'failed' ? lead(call).map(subcommand) : [])))
  const mayHelp = (words: Words): boolean => !isLook(words) && !useless.has(subcommand(words))
  const tried: Use[] = []
  let retries = 0
  const sessions = [...new Set([...own].map(({ session }) => session))].map((id) => bySession.get(id) ?? [])
  for (const session of sessions) {
    // What has worked since it failed.
    let between: Call[] | undefined
    for (const call of session) {
      if (call.outcome === 'worked' && between && own.has(call)) {
        // Fail, edit, pass is ordinary work.
        const words = [...between.flatMap(split), ...lead(call)].findLast(mayHelp)
        if (words && !between.some(({ file }) => file)) tried.push({ call, words })
        retries++
      }
      if (own.has(call)) between = call.outcome === 'failed' ? [] : undefined
      else if (call.outcome === 'worked') between?.push(call)
    }
  }
  // Anything may come between two tries. A step helped most of them, on the same line or in two sessions.
  const best = likeliest(tried)
  const isStep = best.length > retries / 2 && (votes(best) > 1 || split(best[0].call).includes(best[0].words))
  const step = isStep ? subcommand(best[0].words) : known?.isStep && subcommand(String(known.fix).split(' '))
  const plain = sessions.flatMap((session) => {
    // Once the step has run, the rest of the session has its help.
    const at = session.findIndex(
      (call) => step && call.command?.includes(step) && split(call).map(subcommand).includes(step),
    )
    return session.slice(0, at < 0 ? undefined : at).filter((call) => own.has(call) && call.outcome === 'worked')
  })
  const since = newest(plain)
  return { since, steps: isStep ? best.filter(({ call }) => call.time > since) : [] }
}

const isLook = (words: Words): boolean => LOOKS.test(words.join(' '))

/** The first thing that worked after a failure: one with the same arguments if there is one. */
function insteadOf({ bySession, split }: History, failure: Call, wanted: Words): Use[] {
  const session = bySession.get(failure.session) ?? []
  const at = session.indexOf(failure) + 1
  const next = session.slice(at, at + NEXT_CALLS)
  const uses = next.flatMap((call) => (call.outcome === 'worked' ? split(call).map((words) => ({ call, words })) : []))
  const failed = split(failure).find((words) => isUse(words, wanted)) ?? wanted
  const others = uses.filter(({ words }) => !isUse(words, wanted))
  const like = others.find(({ words }) => failed.filter((word) => words.includes(word)).length >= failed.length / 2)
  return like ? [like] : others.filter(({ words }) => !isLook(words)).slice(0, 1)
}

/** The uses of the command that most sessions ran. */
const likeliest = (uses: Use[]): Use[] =>
  [...groupBy(uses, ({ words }) => subcommand(words)).values()].sort((a, b) => votes(b) - votes(a))[0] ?? []

/** One with no word of the command that failed may be chance, so it takes two sessions. */
function replacement(uses: Use[], failed: Words): Words | undefined {
  const best = likeliest(uses)
  const words = best.length ? commonWords(best, 0.51) : []
  return votes(best) > 1 || failed.some((word) => words.includes(word)) ? words : undefined
}

const commandText = (words: Words): string => shown(words.join(' ').replaceAll('`', "'"), COMMAND_CHARS)

/** The error stays out of it: memory is sent to the model, and tool output never is. */
function lessonText(run: Run, { command, fix, isStep }: Stumble): string {
  const [one, other] = [command, fix].map((words) => `\`${words}\``)
  if (!fix) return run.t`${one} keeps failing here.`
  return isStep ? run.t`${one} fails here until you run ${other}.` : run.t`${one} fails here. Run ${other} instead.`
}

/** The phase of a night that puts each stumble in review, and takes back one whose command has begun to work. */
export function offerStumbles(run: Run): void {
  const calls = callsOf(run)
  const found = stumbles(calls).filter(({ project }) => memoryDir(run, project))
  const known = ledger(run).filter(({ stumble }) => stumble)
  const isAbout = ({ stumble: one }: Lesson, two: Stumble): boolean =>
    one?.project === two.project &&
    (holds(two.command.split(' '), one.command.split(' ')) || holds(one.command.split(' '), two.command.split(' ')))
  const offered = found.flatMap(({ words, ...stumble }) => {
    const old = known.findLast((one) => isAbout(one, stumble) && one.status !== 'superseded')
    const text = lessonText(run, stumble)
    if (old && old.status !== 'waiting') return []
    const more = { status: 'waiting', kind: 'correction', op: { op: 'add', title: words[0] } } as const
    const lesson = { ...(old ?? newLesson(placeOf(run, stumble.project), text, run.time(), more)), text, stumble }
    if (!old) run.say(forReview({ text, ...fate(lesson) }))
    return { lesson, words }
  })
  const mended = known.filter((lesson) => {
    const { project, command = '', last = '' } = lesson.stumble ?? {}
    const own =
      isLive(lesson) && !found.some((one) => isAbout(lesson, one))
        ? calls.filter((call) => call.project === project)
        : []
    return own.length && lastWorked(historyOf(own), command.split(' '), lesson.stumble).since > last
  })
  record(run, [
    ...offered.map(({ lesson }) => lesson),
    ...mended.filter(isOpen).map((lesson) => moved(lesson, 'superseded', run.time())),
  ])
  for (const lesson of mended.filter(({ status }) => status === 'saved')) offerRetirement(run, lesson)
  for (const { lesson, words } of offered) offerGuard(run, lesson, words, calls)
}

function offerRetirement(run: Run, lesson: Lesson): void {
  const { id, text, file = INDEX, stumble } = lesson
  const line = factsIn(textOf(readStore(run, lesson), file)).find(({ raw }) => gist(raw).includes(gist(text)))?.raw
  const doubt = phrase`${String(stumble?.command)} works now`
  if (line) enqueue(run, lesson, [chore({ op: 'retire', file, line }, phrase`Archive: ${text}`, doubt, `retire ${id}`)])
}

/** Only where Claude has something else to run, and most of what it would have stopped did fail. */
function offerGuard(run: Run, lesson: Lesson, words: Words, calls: Call[]): void {
  const { id, project, text, stumble } = lesson
  if (!stumble?.fix || stumble.isStep || stumble.command !== words.join(' ') || flawOf({ words, reason: text })) return
  const guard = newGuard({ project, words, reason: text, mode: 'deny', lesson: id })
  const past = replay(guard, calls)
  if (past.worked < past.calls / 2 && !readGuards(run).some((one) => one.id === guard.id))
    enqueue(run, lesson, [guardOffer(lesson, guard, past)])
}

const about = 'Lists commands that failed in the same way in three or more sessions, and what worked. Nothing is sent.'
export const command = script(import.meta.url, { about, flags: daysFlag(DAYS) }, (run, { days }) => {
  const found = stumbles(callsOf(run, days))
  const lines = found.map(({ project, command, error, fix, isStep, sessions, last }) =>
    [
      `${color.bold(command)} failed in ${count(sessions, 'session')} ${color.dim(`(${tilde(project)}, last on ${dayOf(last)})`)}`,
      `  ${error}`,
      `  → ${fix ? `${isStep ? 'Works after' : 'What worked'}: ${fix}` : 'Nothing that Claude ran next did its job.'}`,
    ].join('\n'),
  )
  run.say(lines.join('\n\n') || `No command kept failing in the last ${count(days, 'day')}.`)
  return found.map(({ project, command, error, fix, sessions, last }) => ({
    project,
    command,
    error,
    fix,
    sessions,
    last,
  }))
})
