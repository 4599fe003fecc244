// The permanent record of the messages that light has read, in read-ever.json. It holds short hashes and no words.
// A reading position forgets a message after a month. This record lets `--since` tell, at any age, what was never read.

import { cached, type Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { hash } from '../text/text.ts'
import { isFromHistory, type Message } from './sessions.ts'
import { ECHO_MS } from './transcript.ts'

const FILE = 'read-ever.json'
// With a million keys of this length, an unread message is taken for a read one about once in 300,000 times.
const KEY_CHARS = 10

/** The days from `from` up to the day before `before`. */
export type Days = { from: string; before: string }
/** `assumed` are the days that were read before this record began. All their messages count as read. */
type EverRead = { keys: Set<string>; assumed?: Days }
/** In the file, the keys are one string with a space between them. */
type Stored = { keys: string; assumed?: Days; version?: number }

const stored = (run: Run): Stored => run.readState<Stored>(FILE, { keys: '' })

export const hasRecord = (run: Run): boolean => stored(run).version !== undefined

function load(run: Run): EverRead {
  return cached(run, FILE, () => {
    const { keys, assumed } = stored(run)
    return { keys: new Set(keys.split(' ').filter(Boolean)), assumed }
  })
}

function save(run: Run, record: EverRead): void {
  run.saveState(FILE, { keys: [...record.keys].join(' '), assumed: record.assumed })
  run.cache.set(FILE, record)
}

/** Begins the record with what was read before. `ids` may name messages whose transcripts are gone. */
export function beginRecord(run: Run, earlier: { messages: Message[]; ids: string[]; assumed?: Days }): void {
  const keys = new Set([...earlier.ids.map(idKey), ...earlier.messages.flatMap(keysToSave)])
  save(run, { keys, assumed: earlier.assumed })
}

export function addToRecord(run: Run, messages: Message[]): void {
  const { keys, assumed } = load(run)
  save(run, { keys: new Set([...keys, ...messages.flatMap(keysToSave)]), assumed })
}

export function isInRecord(run: Run, message: Message): boolean {
  const { keys } = load(run)
  return keysToLookFor(message).some((key) => keys.has(key))
}

export function isAssumedRead(run: Run, { time }: Message): boolean {
  const { assumed } = load(run)
  return assumed !== undefined && dayOf(time) >= assumed.from && dayOf(time) < assumed.before
}

// Claude Code deletes old transcripts but keeps history.jsonl, where the same message has no id. So a message is also
// saved by its words and time, and by its session and day, since history.jsonl leaves pasted text out of the words.
function keysToSave(message: Message): string[] {
  if (isFromHistory(message)) return [idKey(message.id), wordsKey('history', message)]
  return [idKey(message.id), wordsKey('transcript', message), sessionKey(message)]
}

function keysToLookFor(message: Message): string[] {
  const keys = [idKey(message.id)]
  if (message.alias) keys.push(idKey(message.alias))
  if (isFromHistory(message)) keys.push(sessionKey(message))
  // Words are compared only with the other source, because the same words in two transcripts are two messages.
  const otherSource = isFromHistory(message) ? 'transcript' : 'history'
  // The two sources note slightly different times, which may fall in neighbouring minutes.
  for (const shift of [-1, 0, 1]) keys.push(wordsKey(otherSource, message, shift))
  return keys
}

const keyOf = (...parts: unknown[]): string => hash(...parts).slice(0, KEY_CHARS)
const idKey = (id: string): string => keyOf(id)
/** The day is in UTC, so that a change of time zone changes no key. */
const sessionKey = ({ session, time }: Message): string => keyOf(session, time.slice(0, 10))

function wordsKey(source: 'transcript' | 'history', { text, time }: Message, shift = 0): string {
  const minute = Math.floor(Date.parse(time) / ECHO_MS)
  return keyOf(source, text, minute + shift)
}
