// Reads one Claude Code transcript as a byte stream and finds what the person typed in it.
import fs from 'node:fs'
import path from 'node:path'
import type { Run } from './run.ts'
import { count, hash } from './text.ts'
import { blocksOf, isMachine, OBSERVED, ownWords, type Row, STOP, textIn, typedIn } from './typed.ts'

const CHUNK_BYTES = 1 << 20
const HEAD_BYTES = 512
const MAX_ROW_BYTES = 64 << 20
// Rows are sorted by their first bytes, before anything is decoded. Quotes inside strings are escaped, so text cannot match.
const ROW_KINDS = [
  '(?:type|role)": ?"assistant","content":\\[\\{"type":"(tool_use)"',
  '(?:type|role)": ?"(assistant)"',
  '(type": ?"tool_result|tool_use_id)"',
  'type": ?"(?:progress"|file-history-|api-request)',
  'attachment": ?\\{"type": ?"(?!queued_command)\\w+"',
]
// Group 1 is a tool call, group 2 a reply, group 3 a tool result; any other match is of no use.
const ROW_KIND = new RegExp(`"(?:${ROW_KINDS.join('|')})`)
// A tool result can hold the person's words only if its first bytes have one of these. A rare first letter is found fast.
const TYPED_RESULT = ['Feedback"', 'wers"', "'t want to proceed", 'jection:'].map((text) => Buffer.from(text))
const TYPED_RESULT_BYTES = 256 << 10
const BASE64 = Buffer.from('base64"')
const CONTEXT_ROWS = 12
// A message typed while Claude worked shows up again within this time of leaving the queue.
export const ECHO_MS = 60_000

/**
 * `alias` is the id that the message had while it was only in the queue. `stopped` is the command or path that Claude
 * was at when the person refused or interrupted it. `doubt` says why the words may not stand.
 */
export type Typed = {
  id: string
  alias?: string
  time: string
  session: string
  cwd?: string
  text: string
  context: string
  stopped?: string
  doubt?: string
}
type Span = { start: number; length: number }
type Queued = { message: Typed; until: number }

/** An open file, a read buffer, and the part of the file that the buffer holds. */
type Opened = { fd: number; chunk: Buffer; held: Span }

export const newChunk = (): Buffer => Buffer.allocUnsafe(CHUNK_BYTES)

/** Many readings can share one `chunk`. */
export function readTranscript(run: Run, file: string, chunk = newChunk()): Typed[] {
  const found = new Set<Typed>()
  const opened: Opened = { fd: fs.openSync(file, 'r'), chunk, held: { start: 0, length: 0 } }
  let queued: Queued[] = []
  let replies: Span[] = []
  let calls: Span[] = []
  let stopped: string | undefined
  const children = new Map<string | null, Typed>()
  let isObserver = false
  let context = ''
  let last: Row = {}
  let damaged = 0

  const parse = (span: Span): Row | undefined => rowOf(bytesOf(opened, span))

  function lastReply(): string {
    for (const span of replies.splice(0).reverse().slice(0, CONTEXT_ROWS)) {
      const content = span.length < CHUNK_BYTES ? parse(span)?.message?.content : ''
      const text = Array.isArray(content) ? content.map((block) => block?.text ?? '').join('') : content
      if (typeof text !== 'string' || !text.trim()) continue
      context = text.trim()
      break
    }
    return context
  }

  /** The first line of a call's command, or its path. Without an id, the last call's. */
  function callAt(id?: string): string | undefined {
    for (const span of calls.slice(-CONTEXT_ROWS).reverse()) {
      const blocks = blocksOf(span.length < CHUNK_BYTES ? parse(span) : undefined)
      const call = blocks.findLast((block) => block?.type === 'tool_use' && (!id || block.id === id))
      const what = call?.input?.command ?? call?.input?.file_path
      if (call) return typeof what === 'string' ? what.trim().split('\n')[0] : undefined
    }
  }

  /** A second prompt under one parent replaces the first, and all that followed it. */
  function rewind({ parentUuid }: Row, message: Typed): void {
    if (parentUuid === undefined) return
    const first = children.get(parentUuid)
    if (first && first.id !== message.id)
      for (const one of found) if (one.time >= first.time) one.doubt = 'from a prompt that you rewound'
    children.set(parentUuid, message)
  }

  function take(row: Row): void {
    const time = Date.parse(row.timestamp ?? '')
    if (row.cwd) last = row
    if (row.operation === 'remove') for (const entry of queued) entry.until = Math.min(entry.until, time + ECHO_MS)
    const result = blocksOf(row).find((block) => block?.type === 'tool_result')
    const text = textIn(result?.content ?? row.message?.content, false)
    if (row.userFeedback || STOP.test(text)) stopped = result ? callAt(result.tool_use_id) : (stopped ?? callAt())
    isObserver ||= !result && Boolean(row.entrypoint?.startsWith('sdk')) && text.includes(OBSERVED)
    // The queue does not say who wrote a prompt. Only the later row tells that it was a timer or another agent.
    const fired = isMachine(row) ? ownWords(textIn(row.prompt ?? row.attachment?.prompt) || text) : ''
    for (const { message } of queued) if (message.text === fired) found.delete(message)
    for (const [n, words] of typedIn(row).entries()) {
      if (Number.isNaN(time)) return void damaged++
      const uuid = row.attachment?.source_uuid ?? row.uuid ?? hash(time, words.text)
      const message: Typed = {
        id: n ? `${uuid}#${n}` : uuid,
        time: new Date(time).toISOString(),
        session: row.sessionId ?? path.basename(file, '.jsonl'),
        cwd: last.cwd,
        text: words.text,
        context: words.context ?? lastReply(),
        stopped,
      }
      if (row.type !== 'queue-operation') stopped = undefined
      if (row.type === 'user' && !result) rewind(row, message)
      // One message may be written as an enqueue row, an attachment and a user row. The last form stands for all.
      if (row.type !== 'queue-operation') {
        const waits = ({ until }: Queued): boolean => time <= until || row.promptSource === 'queued'
        const same = queued.find((entry) => waits(entry) && entry.message.text === words.text)
        const parts = queued.filter(
          (entry) => waits(entry) && `\n${words.text}\n`.includes(`\n${entry.message.text}\n`),
        )
        const echoes = same ? [same] : parts
        for (const echo of echoes) found.delete(echo.message)
        message.alias = same && (same.message.alias ?? same.message.id)
        queued = queued.filter((entry) => !echoes.includes(entry))
      }
      if (row.type === 'queue-operation') queued.push({ message, until: Infinity })
      if (row.type === 'attachment') queued.push({ message, until: time + ECHO_MS })
      if (last.entrypoint !== 'sdk-cli') found.add(message)
    }
  }

  try {
    eachLine(opened, (span, head) => {
      const kind = ROW_KIND.exec(head)
      if (kind?.[1] || kind?.[2]) {
        // A reply's row may end in a call.
        if (calls.push(span) > 1000) calls = calls.slice(-CONTEXT_ROWS)
        if (kind[2] && replies.push(span) > 1000) replies = replies.slice(-CONTEXT_ROWS)
        return
      }
      if (kind) {
        if (!kind[3]) return
        const bytes = bytesOf(opened, { start: span.start, length: Math.min(span.length, TYPED_RESULT_BYTES) })
        if (!TYPED_RESULT.some((needle) => bytes.includes(needle))) return
      }
      if (span.length > MAX_ROW_BYTES) return run.warn(`Skipped a row of over ${MAX_ROW_BYTES >> 20} MB in ${file}.`)
      const row = parse(span)
      if (row?.type === 'assistant') for (const list of [replies, calls]) list.push(span)
      else if (row) take(row)
      else if (head.trim()) damaged++
    })
  } finally {
    fs.closeSync(opened.fd)
  }
  if (damaged) run.warn(`Skipped ${count(damaged, 'row')} in ${file}: half written, undated or not UTF-8 JSON.`)
  if (isObserver) return []
  // A queue row names no folder and no entry point; at the top of a file the rows after it do.
  return [...found]
    .filter(({ cwd }) => cwd || last.entrypoint !== 'sdk-cli')
    .map((one) => ({ ...one, cwd: one.cwd ?? last.cwd }))
}

/** Visits each row with its first bytes, and a way to the rest, or to so many of them. */
export function eachRow(
  file: string,
  chunk: Buffer,
  visit: (head: string, bytes: (max?: number) => Buffer) => void,
): void {
  const opened: Opened = { fd: fs.openSync(file, 'r'), chunk, held: { start: 0, length: 0 } }
  try {
    eachLine(opened, ({ start, length }, head) =>
      visit(head, (max = MAX_ROW_BYTES) => bytesOf(opened, { start, length: Math.min(length, max) })),
    )
  } finally {
    fs.closeSync(opened.fd)
  }
}

/** A row, or undefined for one that is damaged. */
export function rowOf(bytes: Buffer): Row | undefined {
  try {
    return JSON.parse(withoutImages(bytes).trim())
  } catch {
    return undefined // readTranscript counts it.
  }
}

/** Visits each line with its first bytes. A line longer than `chunk` is measured, never held. */
function eachLine({ fd, chunk, held }: Opened, visit: (span: Span, head: string) => void): void {
  function read(start: number): Buffer {
    Object.assign(held, { start, length: fs.readSync(fd, chunk, 0, CHUNK_BYTES, start) })
    return chunk.subarray(0, held.length)
  }
  const headAt = (from: number, end: number): string => chunk.toString('latin1', from, Math.min(end, from + HEAD_BYTES))
  for (let position = 0; ; ) {
    let bytes = read(position)
    let from = 0
    for (let end = bytes.indexOf(10); end >= 0; from = end + 1, end = bytes.indexOf(10, from))
      visit({ start: position + from, length: end - from }, headAt(from, end))
    if (bytes.length < CHUNK_BYTES) {
      if (from < bytes.length)
        visit({ start: position + from, length: bytes.length - from }, headAt(from, bytes.length))
      return
    }
    if (from === 0) {
      const head = headAt(0, CHUNK_BYTES)
      for (; bytes.length && !bytes.includes(10); bytes = read(position + from)) from += bytes.length
      from += bytes.indexOf(10) + 1
      visit({ start: position, length: from }, head)
    }
    position += from
  }
}

function bytesOf({ fd, chunk, held }: Opened, { start, length }: Span): Buffer {
  const offset = start - held.start
  if (offset >= 0 && offset + length <= held.length) return chunk.subarray(offset, offset + length)
  const bytes = Buffer.allocUnsafe(length)
  return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start))
}

/** A row's text without the base64 of attached images, which can be megabytes beside a one-line prompt. */
function withoutImages(bytes: Buffer): string {
  let text = ''
  let from = 0
  for (let at = bytes.indexOf(BASE64); at >= 0; at = bytes.indexOf(BASE64, Math.max(from, at + 1))) {
    const key = bytes.toString('latin1', at, at + 80).match(/^[^}]*?"data": ?"(?=[\w+/]{16})/)
    const end = key ? bytes.indexOf('"', at + key[0].length) : -1
    if (!key || end < 0) continue
    text += bytes.toString('utf8', from, at + key[0].length)
    from = end
  }
  return text + bytes.toString('utf8', from)
}
