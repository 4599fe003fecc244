// Catching up with `--since`: finds the messages that light has never read and that a plain run would not read.

import { projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { count } from '../text/text.ts'
import { beginRecord, hasRecord, isAssumedRead } from './ever-read.ts'
import { type CatchUp, notYetRead, type Older, position, type Unread, updatePosition } from './position.ts'
import { type Gathered, gatherMessages, type Message } from './sessions.ts'

/**
 * Begins the permanent record of what light has read, if there is none. Call it before light's position moves.
 * Versions without the record kept only the position, so all that the position has passed is taken as read.
 */
export function ensureRecord(run: Run): void {
  if (hasRecord(run)) return
  const { first, from, read } = position(run, 'light')
  const ids = Object.keys(read)
  const isNewHome = !first && !ids.length
  const messages = isNewHome ? [] : recentlyPassed(run)
  const assumed = first && first < from ? { from: first, before: from } : undefined
  beginRecord(run, { messages, ids, assumed })
}

/** The recent messages that light's position has passed. Those typed with memory off are among them, with no id saved. */
function recentlyPassed(run: Run): Message[] {
  const { first, from, stamps, read } = position(run, 'light')
  const days = { from, to: run.today() }
  const all = gatherMessages(run, { ...days, history: Boolean(first) })
  const changed = gatherMessages(run, { ...days, known: new Set(stamps) })
  const changedIds = new Set(changed.messages.map(({ id }) => id))
  return all.messages.filter(({ id }) => read[id] || !changedIds.has(id))
}

/** The catch-up that this run works on: the one that it was given, or else one that was cut short. */
export function catchUpOf(run: Run): CatchUp | undefined {
  if (run.since) return { since: run.since, project: run.project && projectOf(run, run.project) }
  const isNarrower = run.date || run.project
  return isNarrower ? undefined : position(run, 'light').catchUp
}

/** What light has never read, less the `pending` messages that it reads anyway. */
export function backlog(run: Run, { since, project }: CatchUp, pending: Unread): Gathered {
  // Every transcript is opened, because one that a plain run skips may hold messages that were excluded at the time.
  const found = gatherMessages(run, { from: since, to: run.today(), project, history: true })
  const pendingIds = new Set(pending.messages.map(({ id }) => id))
  const neverRead = notYetRead(run, 'light', found.messages).filter((message) => !isAssumedRead(run, message))
  return { ...found, messages: neverRead.filter(({ id }) => !pendingIds.has(id)) }
}

export function finishCatchUp(run: Run, { since, project }: CatchUp): void {
  if (project) {
    updatePosition(run, 'light', { catchUp: undefined })
    return
  }
  const { from, first = from, older } = position(run, 'light')
  const isOlderLeft = older && older.from < since
  updatePosition(run, 'light', {
    catchUp: undefined,
    first: since < first ? since : first,
    older: isOlderLeft ? older : undefined,
  })
}

export function olderLine({ messages, calls, from }: Older): string {
  const cost = `That would take ${count(calls, 'call')}: ${commandLine('--since', 'all')}`
  return `${count(messages, 'older message')}, back to ${from}, not read. ${cost}`
}
