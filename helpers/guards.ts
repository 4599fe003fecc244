// The list of guards, one JSON line each so that the journal can take back any one. The hooks in settings.json follow it.

import type { Change, Guard, Quote, Replay } from './changes.ts'
import { guardOn } from './guard-line.js'
import type { Lesson } from './lessons.ts'
import { statePath } from './locations.ts'
import { many, type Phrase, part, phrase } from './phrases.ts'
import { holdsSecret, redact } from './redact.ts'
import type { Run } from './run.ts'
import type { Step } from './steps.ts'
import { hash, linesOf, oneLine } from './text.ts'

const FILE = 'guards.jsonl'
const MAX_CHARS = { target: 200, reason: 600 }

export const guardsPath = (): string => statePath(FILE)

export function readGuards(run: Run): Guard[] {
  return linesOf(run.read(guardsPath()) ?? '').flatMap((line, n) => {
    const guard = guardOn(line)
    if (!guard && line.trim())
      run.warn(`Line ${n + 1} of ${guardsPath()} is not JSON, so that guard stops nothing. Fix or remove the line.`)
    return guard ?? []
  })
}

/** Why this cannot be a guard. */
export function flawOf({ words, path, reason }: Pick<Guard, 'words' | 'path' | 'reason'>): string | undefined {
  const target = targetOf({ words, path })
  if (target.length > MAX_CHARS.target || reason.length > MAX_CHARS.reason)
    return `a guard takes at most ${MAX_CHARS.target} characters, and its reason ${MAX_CHARS.reason}`
  if (holdsSecret(target) || redact(reason) !== reason) return 'it holds a secret'
  if (!path && !/^[\w./+-]+$/.test(words?.[0] ?? '')) return 'it takes one simple command, with no && or pipe'
  if (words?.some((word) => /^$|[*\s]/.test(word))) return 'a command is plain words, with no wildcard or message'
  if (path && /[\p{Cc}{}[\]\\]|^!|(^|\/)\.\.(\/|$)/u.test(path))
    return 'a path may hold the wildcards *, ** and ?, and no braces, brackets or ..'
}

export function newGuard(guard: Omit<Guard, 'id'>): Guard {
  return { id: hash(guard.project, guard.words ?? guard.path).slice(0, 8), ...guard, reason: oneLine(guard.reason) }
}

export const targetOf = ({ words, path = '' }: Pick<Guard, 'words' | 'path'>): string => words?.join(' ') ?? path

/** A guard of the same id is replaced. */
export function guardStep(run: Run, added: Guard[], removed: Guard[] = []): Step {
  const before = run.read(guardsPath())
  const ids = [...added, ...removed].map(({ id }) => id)
  const kept = linesOf(before ?? '').filter((line) => !ids.includes(guardOn(line)?.id ?? ''))
  const after = [...kept.map((line) => line.trimEnd()), ...added.map((one) => JSON.stringify(one)), ''].join('\n')
  const notes = [
    ...added.map((one) => phrase`Guarded ${targetOf(one)}: ${one.reason}`),
    ...removed.map((one) => phrase`Removed the guard on ${targetOf(one)}`),
  ]
  const [{ project }] = [...added, ...removed]
  const edits = after === before ? [] : [{ file: FILE, before, after }]
  return { dir: statePath(), project, outside: true, notes, edits }
}

/** Each time that a guard stopped a call or asked about it. The hook writes these. */
export const stops = (run: Run): Record<'time' | 'id' | 'project', string>[] =>
  [...(run.read(statePath('stopped.log')) ?? '').matchAll(/^(\S+Z) (\w+) (.*)$/gm)].map(([, time, id, project]) => ({
    time,
    id,
    project,
  }))

export function replayed({ days, calls, worked }: Replay): Phrase {
  const stopped = phrase`in the last ${days} days it would have stopped ${many(calls, 'call')}`
  return calls ? phrase`${stopped}, of which ${worked} had succeeded` : stopped
}

/** The review item for a lesson's guard. */
export function guardOffer({ id, text, kind }: Lesson, guard: Guard, replay: Replay, evidence: Quote[] = []): Change {
  const examples = replay.examples.map((one) => `"${one}"`).join(', ')
  const doubt = phrase`for a guard that stops ${targetOf(guard)}; ${part(replayed(replay))}: ${examples}`
  return { op: { op: 'guard', guard, replay }, lesson: id, text, kind, evidence, doubt, key: `guard ${guard.id} ${id}` }
}
