// The reading positions of light and deep: which recent messages each has not read, and which transcripts it need not open.

import type { Run } from '../run.ts'
import { addDays, dayOf } from '../text/days.ts'
import { addToRecord, isInRecord } from './ever-read.ts'
import { type Gathered, gatherMessages, isEvidence, type Message, type Range, WEEK } from './sessions.ts'

// A transcript that arrives late, as from another machine, is read without `--since` if its messages are this recent.
const KEEP_DAYS = 30

type Reader = 'light' | 'deep'

export type Position = {
  /** A plain run reads nothing from before this day. */
  from: string
  /** A plain run does not open the transcripts with these stamps. */
  stamps: string[]
  /** The day of each recent message that was read, by its id. */
  read: Record<string, string>
  /** The earliest day that was read to its end. It is missing until a run has left nothing unread. */
  first?: string
  /** A `--since` that has not finished. */
  catchUp?: CatchUp
  /** What the first run found before its week. */
  older?: Older
}
export type CatchUp = { since: string; project?: string }
/** How many messages there are back to the day `from`, and how many calls would read them. */
export type Older = { messages: number; calls: number; from: string }
export type Unread = Gathered & { range: Range }

const fileOf = (reader: Reader): string => `read-${reader}.json`

export function position(run: Run, reader: Reader): Position {
  const weekAgo = addDays(run.today(), 1 - WEEK)
  const saved = run.readState<Position>(fileOf(reader), { from: weekAgo, stamps: [], read: {} })
  // Only a clock that was ahead can have saved a later day.
  if (saved.from > weekAgo) return { ...saved, from: weekAgo, stamps: [] }
  return saved
}

export function updatePosition(run: Run, reader: Reader, fields: Partial<Position>): void {
  run.saveState(fileOf(reader), { ...position(run, reader), ...fields })
}

/** What a plain run reads. */
export function unread(run: Run, reader: Reader): Unread {
  const { from, stamps } = position(run, reader)
  const range = { from, to: run.today(), project: run.project, known: new Set(stamps) }
  const found = gatherMessages(run, range)
  return { ...found, messages: notYetRead(run, reader, found.messages), range }
}

export function notYetRead(run: Run, reader: Reader, messages: Message[]): Message[] {
  const { read } = position(run, reader)
  function isRead(message: Message): boolean {
    if (read[message.id] || (message.alias && read[message.alias])) return true
    return reader === 'light' && isInRecord(run, message)
  }
  return messages.filter((message) => isEvidence(message) && !isRead(message))
}

/** Call this only when the ledger holds what the messages taught, so that a crash loses nothing. */
export function markRead(run: Run, reader: Reader, messages: Message[]): void {
  if (!messages.length) return
  if (reader === 'light') addToRecord(run, messages)
  const { read } = position(run, reader)
  for (const { id, time } of messages) read[id] = dayOf(time)
  updatePosition(run, reader, { read })
}

/** Call this when every unread message has been read. Later runs then open only the transcripts that have changed. */
export function markCaughtUp(run: Run, reader: Reader, { range, stamps }: Unread): void {
  // A run for one project has left the other projects unread.
  if (range.project) return
  const before = position(run, reader)
  const oldestKept = addDays(run.today(), -KEEP_DAYS)
  const isBehind = before.from < oldestKept
  const from = isBehind ? oldestKept : before.from
  const recent = Object.entries(before.read).filter(([, day]) => day >= from)
  updatePosition(run, reader, { from, stamps, read: Object.fromEntries(recent), first: before.first ?? before.from })
}
