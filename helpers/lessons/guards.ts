// The list of guards, one JSON line each so that the journal can take back any one. The hooks in settings.json follow it.

import type { Change, Guard, Quote, Replay } from '../changes.ts'
import type { Lesson } from '../lesson.ts'
import { statePath } from '../locations.ts'
import { many, type Phrase, part, phrase } from '../phrases.ts'
import type { Run } from '../run.ts'
import type { Step } from '../steps.ts'
import { holdsSecret, redact } from '../text/redact.ts'
import { anyOf, hash, linesOf, oneLine } from '../text/text.ts'
import { guardOn } from './guard-line.js'
import { whenItSpeaks } from './targets.ts'

const FILE = 'guards.jsonl'
const MAX_CHARS = { target: 200, reason: 600 }
const PROGRAM_NAME = /^[\w./+-]+$/
const NOT_A_PLAIN_WORD = /^$|[*\s]/
const UNSUPPORTED_IN_GLOB = /[\p{Cc}{}[\]\\]/u
const NEGATED_GLOB = /^!/
const PARENT_FOLDER = /(^|\/)\.\.(\/|$)/
const BAD_GLOB = anyOf([UNSUPPORTED_IN_GLOB, NEGATED_GLOB, PARENT_FOLDER], 'u')
// A line of stopped.log has the time, the guard's id and the project.
const STOP_LINE = /^(\S+Z) (\w+) (.*)$/gm

export type Stop = { time: string; id: string; project: string }

export const guardsPath = (): string => statePath(FILE)

export function readGuards(run: Run): Guard[] {
  return linesOf(run.read(guardsPath()) ?? '').flatMap((line, n) => {
    const guard = guardOn(line)
    if (!guard && line.trim())
      run.warn(`Line ${n + 1} of ${guardsPath()} is not JSON, so that guard stops nothing. Fix or remove the line.`)
    return guard ?? []
  })
}

/** When a guard applies: its moment and its conditions. */
type When = Pick<Guard, 'words' | 'path' | 'done' | 'edited' | 'unlessRan' | 'unlessChanged'>

/** Why this cannot be a guard, or undefined if it can. */
export function flawOf(guard: When & Pick<Guard, 'reason'>): string | undefined {
  const { words, path, done, edited, unlessRan, unlessChanged, reason } = guard
  const commands = [path || done ? words : (words ?? []), unlessRan].filter((command) => command !== undefined)
  const globs = [path, edited, unlessChanged].filter((glob) => glob !== undefined)
  const targets = [...commands.map((command) => command.join(' ')), ...globs]
  if (targets.some((target) => target.length > MAX_CHARS.target) || reason.length > MAX_CHARS.reason)
    return `a guard takes at most ${MAX_CHARS.target} characters, and its reason ${MAX_CHARS.reason}`
  if (targets.some((target) => holdsSecret(target)) || redact(reason) !== reason) return 'it holds a secret'
  if (commands.some(([program = '']) => !PROGRAM_NAME.test(program)))
    return 'it takes one simple command, with no && or pipe'
  if (commands.flat().some((word) => NOT_A_PLAIN_WORD.test(word)))
    return 'a command is plain words, with no wildcard or message'
  if (globs.some((glob) => BAD_GLOB.test(glob)))
    return 'a path may hold the wildcards *, ** and ?, and no braces, brackets or ..'
}

export function newGuard(guard: Omit<Guard, 'id'>): Guard {
  return { id: idOf(guard).slice(0, 8), ...guard, reason: oneLine(guard.reason) }
}

/**
 * A second `deny` or `ask` on the same target replaces the first. A reminder replaces only that of its own lesson and moment.
 * One that was added by hand has no lesson, so its reason stands for that.
 */
function idOf({ project, words, path, mode, lesson, reason }: Omit<Guard, 'id'>): string {
  if (mode !== 'remind') return hash(project, words ?? path)
  return hash(project, mode, lesson ?? oneLine(reason), { words, path })
}

export const isReminder = ({ mode }: Guard): boolean => mode === 'remind'

/** The command or the path that a guard is for, or "done". */
export const targetOf = ({ words, path, done }: When): string => words?.join(' ') ?? path ?? (done ? 'done' : '')

/** The journal step that adds and removes guards. A guard of the same id is replaced. */
export function guardStep(run: Run, added: Guard[], removed: Guard[] = []): Step {
  const changed = [...added, ...removed]
  const changedIds = changed.map(({ id }) => id)
  const before = run.read(guardsPath())
  const keptLines = linesOf(before ?? '').filter((line) => !changedIds.includes(guardOn(line)?.id ?? ''))
  const newLines = added.map((guard) => JSON.stringify(guard))
  const after = [...keptLines, ...newLines].map((line) => `${line.trimEnd()}\n`).join('')
  const edits = after === before ? [] : [{ file: FILE, before, after }]
  const notes = [...added.map(addedNote), ...removed.map(removedNote)]
  return { dir: statePath(), project: changed[0].project, outside: true, notes, edits }
}

function addedNote(guard: Guard): Phrase {
  if (isReminder(guard)) return phrase`Reminder ${part(whenItSpeaks(guard))}: ${guard.reason}`
  return phrase`Guarded ${targetOf(guard)}: ${guard.reason}`
}

function removedNote(guard: Guard): Phrase {
  if (isReminder(guard)) return phrase`Removed the reminder "${guard.reason}"`
  return phrase`Removed the guard on ${targetOf(guard)}`
}

/** Each time that a guard stopped a call or asked about it. The hook writes these. */
export function stops(run: Run): Stop[] {
  const log = run.read(statePath('stopped.log')) ?? ''
  return [...log.matchAll(STOP_LINE)].map(([, time, id, project]) => ({ time, id, project }))
}

/** Tells the person what a guard would have done to Claude's past calls. */
export function replayed({ days, calls, worked, sessions }: Replay): Phrase {
  if (sessions !== undefined)
    return phrase`in the last ${days} days it would have spoken ${many(calls, 'time')}, in ${many(sessions, 'session')}`
  const stopped = phrase`in the last ${days} days it would have stopped ${many(calls, 'call')}`
  return calls ? phrase`${stopped}, of which ${worked} had succeeded` : stopped
}

/** The review item for a lesson's guard. */
export function guardOffer({ id, text, kind }: Lesson, guard: Guard, replay: Replay, evidence: Quote[] = []): Change {
  const examples = replay.examples.map((example) => `"${example}"`).join(', ')
  const doubt = phrase`for a guard that stops ${targetOf(guard)}; ${part(replayed(replay))}: ${examples}`
  return { op: { op: 'guard', guard, replay }, lesson: id, text, kind, evidence, doubt, key: `guard ${guard.id} ${id}` }
}
