// The reading position of each phase: which messages the model has not yet been shown.
// Run: tsx unread.ts
import dayjs from 'dayjs'
import { type Gathered, gather, type Message, type Range, WEEK } from './gather.ts'
import { addDays, count, dayOf, readState, saveState, say, script } from './helpers.ts'

// A transcript that arrives late, from another machine for one, is still read if its messages are this recent.
const KEEP_DAYS = 30

type Phase = 'light' | 'deep'
/** Nothing before the day `from` is unread, nor anything in a transcript with one of `stamps`. `read` maps ids to days. */
type Position = { from: string; stamps: string[]; read: Record<string, string> }
export type Unread = Gathered & { range: Range }

function position(phase: Phase): Position {
  const weekAgo = addDays(dayOf(), 1 - WEEK)
  const { from, stamps, read } = readState<Position>(`read-${phase}.json`, { from: weekAgo, stamps: [], read: {} })
  // A later day was saved while the clock was ahead.
  return from > weekAgo ? { from: weekAgo, stamps: [], read } : { from, stamps, read }
}

/** What is said to dream is no evidence of anything else. */
export const isEvidence = ({ text }: Message): boolean => !/^\/dream(\s|$)/.test(text)

export function unread(phase: Phase, project?: string): Unread {
  const { from, stamps, read } = position(phase)
  const range = { from, to: dayOf(), project, known: new Set(stamps) }
  const found = gather(range)
  const messages = found.messages.filter((one) => isEvidence(one) && !read[one.id] && !read[one.alias ?? ''])
  return { ...found, messages, range }
}

/** With no messages it still pins the first day, so that a week of failures is caught up afterwards. */
export function markRead(phase: Phase, messages: Message[]): void {
  const state = position(phase)
  for (const { id, time } of messages) state.read[id] = dayOf(time)
  saveState(`read-${phase}.json`, state)
}

/** Call when every unread message has been read: later nights then open only the files that have changed. */
export function markCaughtUp(phase: Phase, { range, stamps }: Unread): void {
  if (range.project) return
  const state = position(phase)
  const from = [state.from, addDays(dayOf(), -KEEP_DAYS)].sort()[1]
  const read = Object.fromEntries(Object.entries(state.read).filter(([, day]) => day >= from))
  saveState(`read-${phase}.json`, { from, stamps, read })
}

/** A message as the model sees it. */
export const promptRow = ({ id, time, text, context }: Message): object => ({
  id,
  date: dayjs(time).format('YYYY-MM-DD dddd'),
  text,
  context,
})

script(
  import.meta.url,
  'tsx unread.ts\n\nCounts the messages that light and deep have not read.',
  {},
  ({ project }) => {
    const [light, deep] = [unread('light', project), unread('deep', project)].map(({ messages }) => messages.length)
    say(`${count(light, 'message')} unread by light, ${deep} by deep.`)
    return { light, deep }
  },
)
