// Reads one Claude Code transcript as a byte stream and finds what the person typed in it.
// Run: tsx transcript.ts FILE
import fs from 'node:fs'
import path from 'node:path'
import { count, hash, script, usageError, warn } from './helpers.ts'
import { redact } from './redact.ts'
import { type Row, typedIn } from './typed.ts'

const CHUNK_BYTES = 1 << 20
const HEAD_BYTES = 512
const MAX_ROW_BYTES = 64 << 20
// Rows are sorted by their first bytes, before anything is decoded. Quotes inside strings are escaped, so text cannot match.
const ROW_KINDS = [
  '(?:type|role)": ?"assistant","content":\\[\\{"type":"tool_use"',
  '(?:type|role)": ?"(assistant)"',
  '(type": ?"tool_result|tool_use_id)"',
  'type": ?"(?:progress"|file-history-|api-request)',
  'attachment": ?\\{"type": ?"(?!queued_command)\\w+"',
]
// Group 1 is a reply, group 2 a tool result; any other match is of no use.
const ROW_KIND = new RegExp(`"(?:${ROW_KINDS.join('|')})`)
// A tool result can hold the person's words only if its first bytes have one of these. A rare first letter is found fast.
const TYPED_RESULT = ['Feedback"', 'wers"', "'t want to proceed", 'jection:'].map((text) => Buffer.from(text))
const TYPED_RESULT_BYTES = 256 << 10
const CONTEXT_ROWS = 12
// A message typed while Claude worked shows up again within this time of leaving the queue.
const ECHO_MS = 60_000

/** `alias` is the id that the message had while it was only in the queue. */
export type Typed = {
  id: string
  alias?: string
  time: string
  session: string
  cwd?: string
  text: string
  context: string
}
type Span = { start: number; length: number }
type Queued = { message: Typed; until: number }

// The one read buffer, and the part of the file that it holds.
const chunk = Buffer.allocUnsafe(CHUNK_BYTES)
let held: Span = { start: 0, length: 0 }

export function readTranscript(file: string): Typed[] {
  const found = new Set<Typed>()
  const fd = fs.openSync(file, 'r')
  let queued: Queued[] = []
  let replies: Span[] = []
  let context = ''
  let last: Row = {}
  let damaged = 0

  function parse(span: Span): Row | undefined {
    const bytes = bytesOf(fd, span)
    try {
      return JSON.parse(withoutImages(bytes).trim())
    } catch {
      return undefined // The caller counts it.
    }
  }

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

  function take(row: Row): void {
    const time = Date.parse(row.timestamp ?? '')
    if (row.cwd) last = row
    if (row.operation === 'remove') for (const entry of queued) entry.until = Math.min(entry.until, time + ECHO_MS)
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
      }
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
    eachLine(fd, (span, head) => {
      const kind = ROW_KIND.exec(head)
      if (kind?.[1]) {
        if (replies.push(span) > 1000) replies = replies.slice(-CONTEXT_ROWS)
        return
      }
      if (kind) {
        if (!kind[2]) return
        const bytes = bytesOf(fd, { start: span.start, length: Math.min(span.length, TYPED_RESULT_BYTES) })
        if (!TYPED_RESULT.some((needle) => bytes.includes(needle))) return
      }
      if (span.length > MAX_ROW_BYTES) return warn(`Skipped a row of over ${MAX_ROW_BYTES >> 20} MB in ${file}.`)
      const row = parse(span)
      if (row?.type === 'assistant') replies.push(span)
      else if (row) take(row)
      else if (head.trim()) damaged++
    })
  } finally {
    fs.closeSync(fd)
  }
  if (damaged) warn(`Skipped ${count(damaged, 'row')} in ${file}: half written, undated or not UTF-8 JSON.`)
  // A queue row names no folder and no entry point; at the top of a file the rows after it do.
  return [...found]
    .filter(({ cwd }) => cwd || last.entrypoint !== 'sdk-cli')
    .map((one) => ({ ...one, cwd: one.cwd ?? last.cwd }))
}

/** Visits each line with its first bytes. A line longer than `chunk` is measured, never held. */
function eachLine(fd: number, visit: (span: Span, head: string) => void): void {
  function read(start: number): Buffer {
    held = { start, length: fs.readSync(fd, chunk, 0, CHUNK_BYTES, start) }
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

function bytesOf(fd: number, { start, length }: Span): Buffer {
  const offset = start - held.start
  if (offset >= 0 && offset + length <= held.length) return chunk.subarray(offset, offset + length)
  const bytes = Buffer.allocUnsafe(length)
  return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start))
}

/** A row's text without the base64 of attached images, which can be megabytes beside a one-line prompt. */
function withoutImages(bytes: Buffer): string {
  let text = ''
  let from = 0
  for (let at = bytes.indexOf('"base64"'); at >= 0; at = bytes.indexOf('"base64"', Math.max(from, at + 1))) {
    const key = bytes.toString('latin1', at, at + 80).match(/^[^}]*?"data": ?"(?=[\w+/]{16})/)
    const end = key ? bytes.indexOf('"', at + key[0].length) : -1
    if (!key || end < 0) continue
    text += bytes.toString('utf8', from, at + key[0].length)
    from = end
  }
  return text + bytes.toString('utf8', from)
}

script(
  import.meta.url,
  'tsx transcript.ts FILE\n\nPrints what was typed in one transcript, a JSON line each.',
  {},
  ({ words }) => {
    if (words.length !== 1) throw usageError('Give one transcript file.')
    for (const { id, time, text } of readTranscript(words[0]))
      console.log(JSON.stringify({ id, time, text: redact(text) }))
  },
)
