// Decides whether a guard's moment has come in a session, and whether its reminder speaks. It reads and writes nothing.
// The hook, the replay before approval and the nightly count all use it. It is JavaScript because the hook has no time for tsx.
import { covers, holds, runs, simpleCommands } from './match.js'

export const COMMIT = ['git', 'commit']
// A reminder with no condition speaks once, and once more after a compaction.
const MAX_TIMES = { plain: 2, withCondition: 3 }
const MAX_IN_A_MESSAGE = 5
const MAIN_AGENT = ''

/** @typedef {import('./changes.ts').Guard} Guard */

/**
 * Something that happened in a session. A command is a `try` before it runs, and a `ran` once it has.
 * @typedef {object} Event
 * @property {'edit' | 'try' | 'ran' | 'stop' | 'compact'} kind
 * @property {string} [project]
 * @property {string} [command]
 * @property {boolean} [hasWorked] The command exited 0.
 * @property {string} [file] The edited file.
 * @property {string[]} [tops] The folders at which a relative glob may start.
 * @property {boolean} [isElsewhere] The file is outside the session's project, as a plan or a scratch file is.
 * @property {boolean} [isScripted] The session was started by `claude -p`.
 */

/**
 * What an event means to one guard. `step` is its `unlessRan` command, and `stepFirst` is that command earlier in the same line.
 * @typedef {'moment' | 'edit' | 'change' | 'step' | 'stepFirst' | 'commit' | 'stop' | 'compact'} Sign
 */

/**
 * What one guard knows of one session. All agents share the facts, and each has its own count.
 * @typedef {object} Progress
 * @property {boolean} hasEdited
 * @property {string | null} editedInTurn The turn of the last edit that counts, until that turn stops.
 * @property {boolean} hasRun
 * @property {boolean} hasChanged
 * @property {boolean} hasCommitted There was a commit, and no edit that counts since.
 * @property {boolean} hasChangedSinceCommit
 * @property {number} round How often a commit has been followed by an edit.
 * @property {Record<string, { times: number, quietThrough: number }>} spoken By agent: how often, and the last round that this covers.
 */

/** @type {() => Progress} */
export const newProgress = () => ({
  hasEdited: false,
  editedInTurn: null,
  hasRun: false,
  hasChanged: false,
  hasCommitted: false,
  hasChangedSinceCommit: false,
  round: 0,
  spoken: {},
})

/** @type {(guard: Partial<Guard>) => boolean} */
export const hasCondition = ({ edited, unlessRan, unlessChanged }) => Boolean(edited || unlessRan || unlessChanged)

/**
 * Whether a call that runs breaks the guard's lesson.
 * @type {(guard: Guard) => boolean}
 */
export const isProhibition = ({ mode, forbids }) => mode !== 'remind' || Boolean(forbids)

/**
 * Of the reminders that are due at one moment, those that fit in the message. The person's own come first, and then those
 * whose step code saw left out. The rest go unsaid, since saying them next would hold the retry.
 * @type {(due: Guard[]) => Guard[]}
 */
export function saidOf(due) {
  /** @type {(guard: Guard) => number} */
  function rank({ isAuto, unlessRan, unlessChanged }) {
    if (!isAuto) return 0
    return unlessRan || unlessChanged ? 1 : 2
  }
  return due.toSorted((a, b) => rank(a) - rank(b)).slice(0, MAX_IN_A_MESSAGE)
}

/** @type {(guard: Guard, event: Event) => Sign[]} */
export function signsOf(guard, event) {
  if (guard.isAuto && event.isScripted) return []
  // A session may have left the project by the time that it stops, so these two hold wherever they happen.
  if (event.kind === 'stop') return guard.done ? ['stop'] : []
  if (event.kind === 'compact') return ['compact']
  if (guard.project && guard.project !== event.project) return []
  if (event.kind === 'edit') return signsOfEdit(guard, event)
  return event.kind === 'try' ? signsOfTry(guard, event) : signsOfRun(guard, event)
}

/** @type {(guard: Guard, event: Event) => Sign[]} */
function signsOfEdit(guard, { file = '', tops = [], isElsewhere }) {
  /** @type {(glob?: string) => boolean} */
  const matches = (glob) => tops.some((top) => glob && covers(glob, file, top))
  /** @type {Sign[]} */
  const signs = []
  const counts = guard.edited ? matches(guard.edited) : !isElsewhere
  if (counts && (guard.done || hasCondition(guard))) signs.push('edit')
  if (tops.some((top) => showsStep(guard, file, top))) signs.push('change')
  if (matches(guard.path)) signs.push('moment')
  return signs
}

/**
 * Whether a change to this file is the step that a guard asks for. People write "changelog.md" for CHANGELOG.md, so case is ignored.
 * @type {(guard: Guard, file: string, top: string) => boolean}
 */
export function showsStep({ unlessChanged }, file, top) {
  return unlessChanged ? covers(unlessChanged.toLowerCase(), file.toLowerCase(), top.toLowerCase()) : false
}

/** @type {(guard: Guard, event: Event) => Sign[]} */
function signsOfTry(guard, { command = '' }) {
  const { words, unlessRan, reason } = guard
  // A prohibition may name the runner to use instead, as in "Use uv run pytest", and then lets that runner through.
  if (!words || !runs(command, words, hasCondition(guard) ? '' : reason)) return []
  if (!unlessRan) return ['moment']
  // In `npm test && git commit`, the tests will have run by the time of the commit.
  const commands = simpleCommands(command)
  const momentAt = commands.findIndex((one) => holds(one, words))
  const isStepFirst = commands.slice(0, momentAt + 1).some((one) => holds(one, unlessRan))
  return isStepFirst ? ['moment', 'stepFirst'] : ['moment']
}

/** @type {(guard: Guard, event: Event) => Sign[]} */
function signsOfRun(guard, { command = '', hasWorked }) {
  /** @type {Sign[]} */
  const signs = []
  if (guard.unlessRan && runs(command, guard.unlessRan)) signs.push('step')
  if (hasWorked && hasCondition(guard) && runs(command, COMMIT)) signs.push('commit')
  return signs
}

/**
 * Takes `progress` past one event. If the guard's moment has come, it says whether the guard speaks and the lesson is kept.
 * @type {(guard: Guard, progress: Progress, signs: Sign[], by: { agent?: string, turn?: string }) =>
 *   { speaks: boolean, kept: boolean | null } | undefined}
 */
export function advance(guard, progress, signs, { agent = MAIN_AGENT, turn = '' }) {
  // The edit that is a path's moment does not undo the step that came before it.
  const hasRun = progress.hasRun || signs.includes('stepFirst')
  const endsTurnWithEdits = signs.includes('stop') && agent === MAIN_AGENT && progress.editedInTurn === turn
  noteFacts(progress, signs, agent, turn)

  if (!signs.includes('moment') && !endsTurnWithEdits) return undefined
  if (guard.edited && !progress.hasEdited) return undefined
  const kept = isKept(guard, { ...progress, hasRun })
  if (guard.mode !== 'remind') return { speaks: true, kept }
  const speaks = !kept && isArmed(guard, progress, agent)
  if (speaks) noteSpoken(progress, agent)
  return { speaks, kept }
}

/**
 * Whether the step that a guard asks for has been done, or null if it names none. Either of two conditions is enough.
 * @type {(guard: Guard, progress: Progress) => boolean | null}
 */
export function isKept({ unlessRan, unlessChanged }, { hasRun, hasChanged }) {
  return unlessRan || unlessChanged ? hasRun || hasChanged : null
}

/** @type {(progress: Progress, signs: Sign[], agent: string, turn: string) => void} */
function noteFacts(progress, signs, agent, turn) {
  if (signs.includes('edit')) {
    if (progress.hasCommitted) {
      progress.round++
      progress.hasChanged = progress.hasChangedSinceCommit
    }
    progress.hasCommitted = false
    progress.hasEdited = true
    progress.editedInTurn = turn
    progress.hasRun = false
  }
  if (signs.includes('change')) {
    progress.hasChanged = true
    progress.hasChangedSinceCommit = true
  }
  if (signs.includes('step')) progress.hasRun = true
  if (signs.includes('commit')) {
    progress.hasCommitted = true
    progress.hasChangedSinceCommit = false
  }
  if (signs.includes('stop') && agent === MAIN_AGENT) progress.editedInTurn = null
  // A compaction drops what the reminder said.
  if (signs.includes('compact') && progress.spoken[agent]) progress.spoken[agent].quietThrough = -1
}

/** @type {(guard: Guard, progress: Progress, agent: string) => boolean} */
function isArmed(guard, { spoken, round }, agent) {
  if (!spoken[agent]) return true
  const maxTimes = hasCondition(guard) ? MAX_TIMES.withCondition : MAX_TIMES.plain
  return spoken[agent].times < maxTimes && round > spoken[agent].quietThrough
}

/** @type {(progress: Progress, agent: string) => void} */
function noteSpoken(progress, agent) {
  const times = (progress.spoken[agent]?.times ?? 0) + 1
  // If it speaks just after a commit, the edit that it asks for starts a round, and must not get the retry held.
  const quietThrough = progress.hasCommitted ? progress.round + 1 : progress.round
  progress.spoken[agent] = { times, quietThrough }
}
