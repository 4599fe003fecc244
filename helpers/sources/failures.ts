// Works out from Claude's calls which commands keep failing, and what fixed them. It reads and writes nothing.

import { newest, type Stumble } from '../lesson.ts'
import { holdsInOrder, simpleCommands, unwrapped } from '../match.js'
import { WRAPPERS } from '../programs.js'
import { anyOf } from '../text/patterns.ts'
import { redact } from '../text/redact.ts'
import { groupBy } from '../text/text.ts'
import { type Call, shown } from './calls.ts'

const MIN_SESSIONS = 3
// A failure's fix is looked for among this many calls after it.
const NEXT_CALLS = 3
const COMMAND_CHARS = 100
const MAJORITY = 0.51
// These only move about or shape output, so they are never the command that failed, nor its fix.
const GLUE = /^(cd|pushd|popd|echo|printf|true|tail|head|tee|sleep|export|set|\[|test)( |$)/
// These change nothing, so they cannot be the step that made another command work.
const ONLY_LOOKS = anyOf([
  /^(?:ls|cat|grep|rg|find|which|pwd|wc|sed -n|command -v)(?: |$)/,
  /^git (?:status|log|diff|show)(?: |$)/,
  / (?:--help|--version|-h|--get)(?: |$)/,
])
// Two errors that differ only in these are the same error.
const PATH_OR_NUMBER = /(?<!\S)\S*\/\S*|\d+/g

/** The words of one simple command, such as `['git', 'push']`. */
export type Words = string[]
export type Found = { stumble: Stumble; words: Words }
/** A call, and the simple command in it that is in question. */
type Use = { call: Call; words: Words }
/** One project's calls, oldest first. `commandsIn` gives the same arrays each time that it is asked about a line. */
type History = { calls: Call[]; bySession: Map<string, Call[]>; commandsIn: (call: Call) => Words[] }
/** A command that may have caused an error, and the failed calls that ran it. */
type Suspect = { words: Words; uses: Use[] }

/** The commands that keep failing, with those that cost the most sessions first. */
export function findStumbles(calls: Call[]): Found[] {
  const byProject = groupBy(calls, ({ project }) => project)
  const all = [...byProject.values()].flatMap(stumblesInProject)
  all.sort((a, b) => b.stumble.sessions - a.stumble.sessions || b.stumble.last.localeCompare(a.stumble.last))
  // One command may fail with several errors. It is listed once.
  const byCommand = groupBy(all, ({ stumble }) => `${stumble.project} ${stumble.command}`)
  return [...byCommand.values()].map(([costliest]) => costliest)
}

/** Whether a stumble's command has worked, with no step before it, since it last failed. */
export function worksNow(stumble: Stumble, calls: Call[]): boolean {
  const history = historyOf(calls.filter(({ project }) => project === stumble.project))
  const knownStep = stumble.isStep ? subcommand(String(stumble.fix).split(' ')) : undefined
  return lastWorked(history, wordsOf(stumble), knownStep).time > stumble.last
}

/** Whether two stumbles are about one command, though one may name more of its words. */
export function isSameCommand(a: Stumble, b: Stumble): boolean {
  if (a.project !== b.project) return false
  return holds(wordsOf(a), wordsOf(b)) || holds(wordsOf(b), wordsOf(a))
}

/** Whether the command is a program such as `timeout`, which only runs another command, and is not installed. */
export function isMissingWrapper({ command, error }: Pick<Stumble, 'command' | 'error'>): boolean {
  const isWrapper = WRAPPERS.includes(command) || command === 'rtk'
  return isWrapper && /not found/.test(error) && error.split(/[^\w.-]+/).includes(command)
}

/** Unlike a guard, a stumble is about one spelling: `rm --recursive` may fail where `rm -r` works. */
const holds = (words: Words, wanted: Words): boolean =>
  holdsInOrder(words, wanted) || holdsInOrder(unwrapped(words), wanted)

/** A stumble that an earlier version stored may hold a secret that is masked today. */
const wordsOf = ({ command }: Stumble): Words => redact(command).split(' ')

/** This also marks as failed each call whose pipe hid its exit code. */
function stumblesInProject(calls: Call[]): Found[] {
  const withError = calls.filter(({ error }) => error)
  const byError = groupBy(withError, ({ error = '' }) => error.replace(PATH_OR_NUMBER, '#'))
  // An error behind `| tail` is a failure if the same one has ever come with an exit code.
  const groups = [...byError.values()].filter((group) => group.some(({ outcome }) => outcome === 'failed'))
  for (const call of groups.flat()) call.outcome = 'failed'
  const history = historyOf(calls)
  const recurring = groups.filter((group) => countSessions(group) >= MIN_SESSIONS)
  return recurring.flatMap((group) => stumbleBehind(history, group) ?? [])
}

function historyOf(calls: Call[]): History {
  const parsed = new Map<string, Words[]>()
  function commandsIn({ command = '' }: Call): Words[] {
    const commands = parsed.get(command) ?? parseLine(command)
    parsed.set(command, commands)
    return commands
  }
  return { calls, bySession: groupBy(calls, ({ session }) => session), commandsIn }
}

function parseLine(line: string): Words[] {
  // The line is masked first, because splitting drops the quotes and the `=` that show a word to be a secret.
  const commands = simpleCommands(redact(line), false)
  // In `timeout 5 make`, either `make` or `timeout` may be what fails.
  const withInner = commands.flatMap((words) => [...new Set([unwrapped(words), words])])
  return withInner.filter((words) => !GLUE.test(words.join(' ')))
}

const usesIn = (history: History, call: Call): Use[] => history.commandsIn(call).map((words) => ({ call, words }))
const countSessions = (calls: Call[]): number => new Set(calls.map(({ session }) => session)).size
const sessionsUsing = (uses: Use[]): number => countSessions(uses.map(({ call }) => call))
const onlyLooks = (words: Words): boolean => ONLY_LOOKS.test(words.join(' '))
const commandText = (words: Words): string => shown(words.join(' ').replaceAll('`', "'"), COMMAND_CHARS)

/** The program's name, with the next word if that is a plain one: `git push`, but only `ls` for `ls -l`. */
const subcommand = ([name, next = '']: Words): string => (/^[a-z][\w:-]*$/.test(next) ? `${name} ${next}` : name)

/** The subcommand must be the same too: `rtk test bun` is no use of `rtk bun`. */
function isUseOf(words: Words, wanted: Words): boolean {
  if (!holds(words, wanted)) return false
  const hasSubcommand = subcommand(wanted) !== wanted[0]
  return !hasSubcommand || subcommand(words) === subcommand(wanted)
}

/** The command that gave these calls their error, if enough sessions have met the error since it last worked. */
function stumbleBehind(history: History, group: Call[]): Found | undefined {
  const { project, error = '' } = group[group.length - 1]
  for (const { words, uses } of suspectsOf(history, group, error)) {
    const worked = lastWorked(history, words)
    const calls = new Set(uses.map(({ call }) => call))
    const failures = [...calls].filter(({ time }) => time > worked.time)
    const sessions = countSessions(failures)
    if (sessions < MIN_SESSIONS) continue
    const isStep = worked.steps.length > 0
    const command = commandText(words)
    const findReplacement = isMissingWrapper({ command, error }) ? otherWrapper : replacementOf
    const fix = isStep ? worked.steps[0].words : findReplacement(history, failures, words)
    const last = failures[failures.length - 1].time
    return { words, stumble: { project, command, error, fix: fix ? commandText(fix) : null, sessions, last, isStep } }
  }
  return undefined
}

/** The commands that these calls have in common, each once. Those that the error names come first. */
function suspectsOf(history: History, group: Call[], error: string): Suspect[] {
  const errorWords = error.split(/[^\w.-]+/)
  const isNamed = (word: string): boolean => errorWords.includes(word)
  const allUses = group.flatMap((call) => usesIn(history, call))
  const byProgram = groupBy(allUses, ({ words }) => words[0])
  const bySubcommand = groupBy(allUses, ({ words }) => subcommand(words))
  const shared = [...byProgram.values(), ...bySubcommand.values()]
    .filter((uses) => sessionsUsing(uses) >= MIN_SESSIONS)
    .map((uses) => ({ uses, words: commonWords(uses, 1) }))
    .sort((a, b) => Number(b.words.some(isNamed)) - Number(a.words.some(isNamed)))

  const suspects = new Map<string, Suspect>()
  for (const { uses, words: whole } of shared) {
    // "unrecognized subcommand 'bun'" is about `rtk bun`, whatever follows.
    // An error often starts with the program's name, so that name is blamed only if the program was not found.
    const blamed = whole.findLastIndex((word, n) => isNamed(word) && (n > 0 || error.includes('not found')))
    const forms = blamed < 0 ? [whole] : [whole.slice(0, blamed + 1), whole]
    for (const words of forms) if (!suspects.has(words.join())) suspects.set(words.join(), { words, uses })
  }
  return [...suspects.values()]
}

/** The words that at least this share of the uses have, without any flag whose value differs each time. */
function commonWords(uses: Use[], share: number): Words {
  const counts = new Map<string, number>()
  for (const { words } of uses) for (const word of new Set(words)) counts.set(word, (counts.get(word) ?? 0) + 1)
  const isCommon = (word: string): boolean => (counts.get(word) ?? 0) >= uses.length * share && /^\S{1,80}$/.test(word)
  const countCommon = (words: Words): number => words.filter(isCommon).length

  let typical = uses[0].words
  for (const { words } of uses) if (countCommon(words) > countCommon(typical)) typical = words

  return typical.filter((word, n) => {
    if (n === 0) return true
    const next = typical.at(n + 1)
    const takesValue = /^(--|-m$)/.test(word) && next !== undefined && !next.startsWith('-')
    return isCommon(word) && (!takesValue || isCommon(next))
  })
}

/** When a command last worked by itself, and the steps that it has needed since. `knownStep` was found on an earlier night. */
function lastWorked(history: History, wanted: Words, knownStep?: string): { time: string; steps: Use[] } {
  const isAttempt = (call: Call): boolean =>
    Boolean(call.outcome && call.command?.includes(wanted[0])) &&
    history.commandsIn(call).some((words) => isUseOf(words, wanted))
  const attempts = new Set(history.calls.filter(isAttempt))
  const sessionIds = new Set([...attempts].map(({ session }) => session))
  const sessions = [...sessionIds].map((id) => history.bySession.get(id) ?? [])
  const steps = helpingSteps(history, sessions, attempts, wanted)
  const step = steps.length ? subcommand(steps[0].words) : knownStep
  const unaided = sessions.flatMap((session) => beforeStep(history, session, step))
  const time = newest(unaided.filter((call) => attempts.has(call) && call.outcome === 'worked'))
  return { time, steps: steps.filter(({ call }) => call.time > time) }
}

/** Once a step has run, the rest of its session has its help. This gives the calls before that. */
function beforeStep(history: History, session: Call[], step?: string): Call[] {
  if (!step) return session
  // Looking for the text first saves parsing most lines.
  const runsStep = (call: Call): boolean =>
    Boolean(call.command?.includes(step)) && history.commandsIn(call).map(subcommand).includes(step)
  const at = session.findIndex(runsStep)
  return at < 0 ? session : session.slice(0, at)
}

/** The uses of the one command that turned most failed attempts into working ones, if there is such a command. */
function helpingSteps(history: History, sessions: Call[][], attempts: Set<Call>, wanted: Words): Use[] {
  function earlierOnLine(call: Call): Words[] {
    const commands = history.commandsIn(call)
    const at = commands.findIndex((words) => isUseOf(words, wanted))
    return commands.slice(0, at)
  }
  // What came before the command when it failed is no help.
  const failures = [...attempts].filter(({ outcome }) => outcome === 'failed')
  const useless = new Set(failures.flatMap(earlierOnLine).map(subcommand))
  const mayHelp = (words: Words): boolean => !onlyLooks(words) && !useless.has(subcommand(words))

  const recoveries = sessions.flatMap((session) => recoveriesIn(session, attempts))
  const candidates: Use[] = []
  for (const { call, between } of recoveries) {
    // To fail, edit a file and pass is ordinary work.
    if (between.some(({ file }) => file)) continue
    const words = [...between.flatMap(history.commandsIn), ...earlierOnLine(call)].findLast(mayHelp)
    if (words) candidates.push({ call, words })
  }
  const best = mostWidespread(candidates)
  if (best.length <= recoveries.length / 2) return []
  // Anything may come between two attempts, so a step must be on the same line or be seen in two sessions.
  const isOnSameLine = history.commandsIn(best[0].call).includes(best[0].words)
  return isOnSameLine || sessionsUsing(best) > 1 ? best : []
}

/** Each attempt that worked after one that failed, with the other calls that worked between the two. */
function recoveriesIn(session: Call[], attempts: Set<Call>): { call: Call; between: Call[] }[] {
  const recoveries = []
  let sinceFailure: Call[] | undefined
  for (const call of session) {
    if (attempts.has(call)) {
      if (call.outcome === 'worked' && sinceFailure) recoveries.push({ call, between: sinceFailure })
      sinceFailure = call.outcome === 'failed' ? [] : undefined
    } else if (call.outcome === 'worked') sinceFailure?.push(call)
  }
  return recoveries
}

/** The uses of the command that the most sessions ran. */
function mostWidespread(uses: Use[]): Use[] {
  const groups = [...groupBy(uses, ({ words }) => subcommand(words)).values()]
  groups.sort((a, b) => sessionsUsing(b) - sessionsUsing(a))
  return groups[0] ?? []
}

/** What Claude usually ran in place of the command that failed. */
function replacementOf(history: History, failures: Call[], failed: Words): Words | undefined {
  const best = mostWidespread(failures.flatMap((call) => ranInstead(history, call, failed) ?? []))
  if (!best.length) return undefined
  const words = commonWords(best, MAJORITY)
  // A command with no word of the one that failed may be chance, so it must be seen in two sessions.
  const sharesWord = failed.some((word) => words.includes(word))
  return sharesWord || sessionsUsing(best) > 1 ? words : undefined
}

/** The wrapper that Claude used in place of a missing one, such as `gtimeout`. The wrapped command is no replacement. */
function otherWrapper(history: History, failures: Call[], missing: Words): Words | undefined {
  function swapped(failure: Call): Use[] {
    const failedArgs = history
      .commandsIn(failure)
      .find(([program]) => program === missing[0])
      ?.slice(1)
    const next = workedAfter(history, failure)
    return next.filter(({ words }) => words[0] !== missing[0] && words.slice(1).join() === failedArgs?.join())
  }
  return mostWidespread(failures.flatMap(swapped))[0]?.words.slice(0, 1)
}

/** The commands that worked soon after a failure. */
function workedAfter(history: History, failure: Call): Use[] {
  const session = history.bySession.get(failure.session) ?? []
  const next = session.indexOf(failure) + 1
  return session
    .slice(next, next + NEXT_CALLS)
    .filter(({ outcome }) => outcome === 'worked')
    .flatMap((call) => usesIn(history, call))
}

/** The first other command that worked soon after a failure. One with much the same arguments is preferred. */
function ranInstead(history: History, failure: Call, wanted: Words): Use | undefined {
  const others = workedAfter(history, failure).filter(({ words }) => !isUseOf(words, wanted))
  const failed = history.commandsIn(failure).find((words) => isUseOf(words, wanted)) ?? wanted
  const isAlike = ({ words }: Use): boolean => failed.filter((word) => words.includes(word)).length >= failed.length / 2
  return others.find(isAlike) ?? others.find(({ words }) => !onlyLooks(words))
}
