// Follows one Claude Code transcript from top to bottom, and finds each message that the person typed in it, once.
import path from 'node:path'
import type { Run } from '../run.ts'
import { anyOf } from '../text/patterns.ts'
import { maskAnswers } from '../text/secret-answers.ts'
import { count, hash } from '../text/text.ts'
import {
  bytesOf,
  CHUNK_BYTES,
  eachLine,
  MAX_ROW_BYTES,
  newChunk,
  type OpenFile,
  rowOf,
  type Span,
  withOpenFile,
} from './rows.ts'
import { blocksOf, isMachine, OBSERVED, ownWords, type Row, STOP, textIn, typedIn, type Words } from './typed.ts'

// A row is sorted by its first bytes, before it is decoded. Quotes inside strings are escaped, so no text can match.
const ROW_KINDS = anyOf([
  /(?:type|role)": ?"assistant","content":\[\{"type":"(tool_use)"/,
  /(?:type|role)": ?"(assistant)"/,
  /(type": ?"tool_result|tool_use_id)"/,
  /type": ?"(?:progress"|file-history-|api-request)/,
  /attachment": ?\{"type": ?"(?!queued_command)\w+"/,
])
const ROW_KIND = new RegExp(`"${ROW_KINDS.source}`)
// A tool result can hold the person's words only if it has one of the signs below.
// Searching for them takes most of the reading time, so each starts at a rare letter, which is found fast.
const FEEDBACK = Buffer.from('Feedback"') // "userFeedback"
const ANSWERS = Buffer.from('wers"') // "answers"
const REFUSAL = Buffer.from("'t want to proceed")
const REASON = Buffer.from('jection:') // reason for the rejection:
const DECISION = Buffer.from('Decision"') // "permissionDecision"
const BY_PERSON = Buffer.from('"user_')
const SEARCHED_BYTES = 256 << 10
// A refusal opens with its notice. If the head of the row shows that the result does not, two searches are saved.
const OPENS_AS_OUTPUT = /"tool_result","content":"(?!The user doesn't|Permission ).{16}/
// The decision on a tool call is among the small fields that end the row, however long the result is.
const TRAILING_BYTES = 4096
// The last reply or tool call is looked for among this many of Claude's rows.
const CONTEXT_ROWS = 12
const MAX_REMEMBERED_ROWS = 1000
const REWOUND = 'from a prompt that you rewound'
// A message typed while Claude worked shows up again within this time of leaving the queue.
export const ECHO_MS = 60_000

export type Typed = {
  id: string
  /** The id that the message had while it was only in the queue. */
  alias?: string
  time: string
  session: string
  cwd?: string
  text: string
  /** How many rows Claude had written in the session before this. */
  turn?: number
  /** What Claude last said, or the question that this answers. */
  context: string
  /** The command or path that Claude was at when the person refused or interrupted it. */
  stopped?: string
  /** Why these may not be the person's own, standing words. A lesson that rests only on such words waits for review. */
  doubt?: string
}
type RowKind = 'call' | 'reply' | 'result' | 'useless' | 'unknown'
/** A message that a later row may repeat, up to the time `until` (ms). */
type Queued = { message: Typed; until: number }

/** What is known of a transcript so far. */
type Reading = {
  file: string
  found: Set<Typed>
  queued: Queued[]
  /** Claude's recent rows. They are decoded only when a message needs its context. */
  replies: Span[]
  calls: Span[]
  turn: number
  context: string
  stopped?: string
  /** The last prompt, for as long as no tool has run since. */
  pending?: { message: Typed; isInterrupted: boolean }
  promptsByParent: Map<string | null, Typed>
  /** From the last row that named a folder. */
  cwd?: string
  isScripted: boolean
  isObserver: boolean
  damagedRows: number
}

/** Many readings can share one `chunk`. */
export function readTranscript(run: Run, file: string, chunk = newChunk()): Typed[] {
  const reading: Reading = {
    file,
    found: new Set(),
    queued: [],
    replies: [],
    calls: [],
    turn: 0,
    context: '',
    promptsByParent: new Map(),
    isScripted: false,
    isObserver: false,
    damagedRows: 0,
  }
  withOpenFile(file, chunk, (opened) => {
    eachLine(opened, (span, head) => readLine(run, reading, opened, span, head))
  })
  if (reading.damagedRows)
    run.warn(`Skipped ${count(reading.damagedRows, 'row')} in ${file}: half written, undated or not UTF-8 JSON.`)
  if (reading.isObserver) return []
  // A queue row names no folder and no entry point. At the top of a file, the rows after it do.
  const messages = [...reading.found].filter(({ cwd }) => cwd || !reading.isScripted)
  for (const message of messages) message.cwd ??= reading.cwd
  maskAnswers(messages)
  return messages
}

function readLine(run: Run, reading: Reading, opened: OpenFile, span: Span, head: string): void {
  const kind = kindOf(head)
  if (kind === 'useless') return
  if (kind === 'call' || kind === 'reply') {
    noteClaudesRow(reading, span, kind)
    return
  }
  if (kind === 'result' && !mayHoldWords(opened, span, head)) {
    reading.pending = undefined
    return
  }
  if (span.length > MAX_ROW_BYTES) {
    run.warn(`Skipped a row of over ${MAX_ROW_BYTES >> 20} MB in ${reading.file}.`)
    return
  }
  const row = rowOf(bytesOf(opened, span))
  if (row?.type === 'assistant') noteClaudesRow(reading, span, 'reply')
  else if (row) readRow(reading, opened, row)
  else if (head.trim()) reading.damagedRows++
}

function kindOf(head: string): RowKind {
  const match = ROW_KIND.exec(head)
  if (!match) return 'unknown'
  if (match[1]) return 'call'
  if (match[2]) return 'reply'
  return match[3] ? 'result' : 'useless'
}

function noteClaudesRow(reading: Reading, span: Span, kind: 'call' | 'reply'): void {
  reading.turn++
  // A reply's row may end in a call.
  remember(reading.calls, span)
  if (kind === 'reply') remember(reading.replies, span)
}

function remember(spans: Span[], span: Span): void {
  spans.push(span)
  if (spans.length > MAX_REMEMBERED_ROWS) spans.splice(0, spans.length - CONTEXT_ROWS)
}

function mayHoldWords(opened: OpenFile, { start, length }: Span, head: string): boolean {
  const first = bytesOf(opened, { start, length: Math.min(length, SEARCHED_BYTES) })
  if (first.includes(FEEDBACK) || first.includes(ANSWERS)) return true
  if (!OPENS_AS_OUTPUT.test(head) && (first.includes(REFUSAL) || first.includes(REASON))) return true
  const isWhole = length <= SEARCHED_BYTES
  const last = isWhole ? first : bytesOf(opened, { start: start + length - TRAILING_BYTES, length: TRAILING_BYTES })
  const decisionAt = last.indexOf(DECISION)
  return decisionAt >= 0 && last.includes(BY_PERSON, decisionAt)
}

function readRow(reading: Reading, opened: OpenFile, row: Row): void {
  const time = Date.parse(row.timestamp ?? '')
  const result = blocksOf(row).find((block) => block?.type === 'tool_result')
  const text = textIn(result?.content ?? row.message?.content, false)
  if (row.cwd) {
    reading.cwd = row.cwd
    reading.isScripted = row.entrypoint === 'sdk-cli'
  }
  if (!result && row.entrypoint?.startsWith('sdk') && text.includes(OBSERVED)) reading.isObserver = true
  if (row.operation === 'remove')
    for (const entry of reading.queued) entry.until = Math.min(entry.until, time + ECHO_MS)
  if (isMachine(row)) dropQueuedByMachine(reading, textIn(row.prompt ?? row.attachment?.prompt) || text)

  if (row.userFeedback || STOP.test(text)) {
    if (result) reading.stopped = targetOfCall(reading, opened, result.tool_use_id)
    else reading.stopped ??= targetOfCall(reading, opened)
    if (!result && reading.pending) reading.pending.isInterrupted = true
  } else if (result) reading.pending = undefined

  const allWords = typedIn(row)
  if (allWords.length && Number.isNaN(time)) {
    reading.damagedRows++
    return
  }
  for (const [n, words] of allWords.entries()) {
    const message = newMessage(reading, opened, row, words, time)
    if (n > 0) message.id += `#${n}`
    addMessage(reading, row, message, row.type === 'user' && !result)
  }
}

/** The queue does not say who wrote a prompt. Only the later row tells that it was a timer or another agent. */
function dropQueuedByMachine(reading: Reading, prompt: string): void {
  const text = ownWords(prompt)
  for (const { message } of reading.queued) if (message.text === text) reading.found.delete(message)
}

/** The first line of a call's command, or its path. Without an id, this is about the last call. */
function targetOfCall({ calls }: Reading, opened: OpenFile, id?: string): string | undefined {
  for (const span of calls.slice(-CONTEXT_ROWS).reverse()) {
    const blocks = blocksOf(smallRow(opened, span))
    const call = blocks.findLast((block) => block?.type === 'tool_use' && (!id || block.id === id))
    if (!call) continue
    const target = call.input?.command ?? call.input?.file_path
    return typeof target === 'string' ? target.trim().split('\n')[0] : undefined
  }
  return undefined
}

/** A row of megabytes is not worth decoding for a line of context. */
const smallRow = (opened: OpenFile, span: Span): Row | undefined =>
  span.length < CHUNK_BYTES ? rowOf(bytesOf(opened, span)) : undefined

function newMessage(reading: Reading, opened: OpenFile, row: Row, words: Words, time: number): Typed {
  const message: Typed = {
    id: row.attachment?.source_uuid ?? row.uuid ?? hash(time, words.text),
    time: new Date(time).toISOString(),
    session: row.sessionId ?? path.basename(reading.file, '.jsonl'),
    cwd: reading.cwd,
    turn: reading.turn,
    text: words.text,
    context: words.context ?? lastReply(reading, opened),
    stopped: reading.stopped,
  }
  if (words.doubt) message.doubt = words.doubt
  return message
}

/** What Claude last said. Rows that were looked at are forgotten, so that none is decoded twice. */
function lastReply(reading: Reading, opened: OpenFile): string {
  const newestFirst = reading.replies.slice(-CONTEXT_ROWS).reverse()
  reading.replies = []
  for (const span of newestFirst) {
    const content = smallRow(opened, span)?.message?.content
    const text = Array.isArray(content) ? content.map((block) => block?.text ?? '').join('') : content
    if (typeof text !== 'string' || !text.trim()) continue
    reading.context = text.trim()
    break
  }
  return reading.context
}

function addMessage(reading: Reading, row: Row, message: Typed, isPrompt: boolean): void {
  if (row.type === 'queue-operation') {
    reading.queued.push({ message, until: Infinity })
    if (!reading.isScripted) reading.found.add(message)
    return
  }
  reading.stopped = undefined
  replaceQueued(reading, row, message)
  if (row.type === 'attachment') reading.queued.push({ message, until: Date.parse(message.time) + ECHO_MS })
  const original = originalOfResent(reading, message)
  const kept = original ?? message
  kept.stopped ??= message.stopped
  if (isPrompt) noteParent(reading, row, kept)
  reading.pending = { message: kept, isInterrupted: false }
  if (!reading.isScripted) reading.found.add(kept)
}

/** One message may be written as an enqueue row, an attachment and a user row. The last form stands for all. */
function replaceQueued(reading: Reading, row: Row, message: Typed): void {
  const time = Date.parse(message.time)
  const waiting = reading.queued.filter(({ until }) => time <= until || row.promptSource === 'queued')
  const same = waiting.find((entry) => entry.message.text === message.text)
  // Several queued messages may arrive as one prompt, each on its own lines.
  const replaced = same ? [same] : waiting.filter((entry) => hasLines(message.text, entry.message.text))
  for (const entry of replaced) reading.found.delete(entry.message)
  message.alias = same?.message.alias ?? same?.message.id
  reading.queued = reading.queued.filter((entry) => !replaced.includes(entry))
}

const hasLines = (text: string, lines: string): boolean => `\n${text}\n`.includes(`\n${lines}\n`)

/**
 * A prompt that is interrupted before any tool has run, and then sent again, was said once.
 * The first copy is the one to keep, because an earlier night may have read it.
 */
function originalOfResent({ pending, found }: Reading, message: Typed): Typed | undefined {
  if (!pending?.isInterrupted || !found.has(pending.message)) return undefined
  const isSame = pending.message.text === message.text && pending.message.doubt === message.doubt
  return isSame ? pending.message : undefined
}

/** A second prompt under one parent means that the person rewound: it replaces the first, and all that followed it. */
function noteParent({ promptsByParent, found }: Reading, { parentUuid }: Row, message: Typed): void {
  if (parentUuid === undefined) return
  const first = promptsByParent.get(parentUuid)
  promptsByParent.set(parentUuid, message)
  if (!first || first.id === message.id) return
  for (const earlier of found) if (earlier !== message && earlier.time >= first.time) earlier.doubt = REWOUND
}
