// Reads one Claude Code transcript as a byte stream and finds what the person typed in it.
import fs from 'node:fs'
import path from 'node:path'
import type { Run } from './run.ts'
import { count, hash } from './text.ts'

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

/** An open file, a read buffer, and the part of the file that the buffer holds. */
type Opened = { fd: number; chunk: Buffer; held: Span }

export const newChunk = (): Buffer => Buffer.allocUnsafe(CHUNK_BYTES)

/** Many readings can share one `chunk`. */
export function readTranscript(run: Run, file: string, chunk = newChunk()): Typed[] {
  const found = new Set<Typed>()
  const opened: Opened = { fd: fs.openSync(file, 'r'), chunk, held: { start: 0, length: 0 } }
  let queued: Queued[] = []
  let replies: Span[] = []
  let context = ''
  let last: Row = {}
  let damaged = 0

  function parse(span: Span): Row | undefined {
    const bytes = bytesOf(opened, span)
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
    eachLine(opened, (span, head) => {
      const kind = ROW_KIND.exec(head)
      if (kind?.[1]) {
        if (replies.push(span) > 1000) replies = replies.slice(-CONTEXT_ROWS)
        return
      }
      if (kind) {
        if (!kind[2]) return
        const bytes = bytesOf(opened, { start: span.start, length: Math.min(span.length, TYPED_RESULT_BYTES) })
        if (!TYPED_RESULT.some((needle) => bytes.includes(needle))) return
      }
      if (span.length > MAX_ROW_BYTES) return run.warn(`Skipped a row of over ${MAX_ROW_BYTES >> 20} MB in ${file}.`)
      const row = parse(span)
      if (row?.type === 'assistant') replies.push(span)
      else if (row) take(row)
      else if (head.trim()) damaged++
    })
  } finally {
    fs.closeSync(opened.fd)
  }
  if (damaged) run.warn(`Skipped ${count(damaged, 'row')} in ${file}: half written, undated or not UTF-8 JSON.`)
  // A queue row names no folder and no entry point; at the top of a file the rows after it do.
  return [...found]
    .filter(({ cwd }) => cwd || last.entrypoint !== 'sdk-cli')
    .map((one) => ({ ...one, cwd: one.cwd ?? last.cwd }))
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
  for (let at = bytes.indexOf('"base64"'); at >= 0; at = bytes.indexOf('"base64"', Math.max(from, at + 1))) {
    const key = bytes.toString('latin1', at, at + 80).match(/^[^}]*?"data": ?"(?=[\w+/]{16})/)
    const end = key ? bytes.indexOf('"', at + key[0].length) : -1
    if (!key || end < 0) continue
    text += bytes.toString('utf8', from, at + key[0].length)
    from = end
  }
  return text + bytes.toString('utf8', from)
}

// Which words of a row are the person's own. Row shapes that are not listed here are ignored.

// Text that begins like this was written by a machine, though its row's type is `user`.
const MACHINE =
  /^(<(task-notification|teammate-message|local-command-|bash-|user-prompt-submit-hook|tick>)|\[Request interrupted|Implement the following plan:|This session is being continued from a previous|Caveat: The messages below|Stop hook feedback:|The user wants to clarify these questions|The user has indicated they have provided enough)/
const INJECTED = /<(system-reminder|system[_-]instruction|ide_\w+)(?: [^>\n]*)?>[\s\S]*?(?:<\/\1>|$)/g
const PASTE = /<pasted_content( id="[^"]*")?>[\s\S]*?(?:<\/pasted_content\1>|$)/g
const REFUSAL =
  /^(?:The user doesn't want to proceed|Permission (?:for|to) )[\s\S]*?(?:the user said:|reason for the rejection:)([\s\S]*)/
// Older versions do not mark a paste. One from a terminal starts at a shell prompt or Claude Code's banner.
// It ends at a paragraph of prose.
const OUTPUT = '[^\\p{L}\\n]|\\w{0,30}(?:error|warn|fatal|fail|pass|traceback|npm )'
const TERMINAL = new RegExp(`(?:(?<=^|\\n)[❯➜] .*(?=\\n)|▐▛█+▜▌)[^]*?(?=\\n\\n(?!${OUTPUT})\\p{L}|$)`, 'giu')
const TERMINAL_LINE = new RegExp(`^(?:${OUTPUT})`, 'iu')
const PASTED = '[pasted]'

type Block = { type?: string; text?: string; content?: string | Block[]; is_error?: boolean }
export type Row = {
  type?: string
  subtype?: string
  operation?: string
  uuid?: string
  sessionId?: string
  timestamp?: string
  cwd?: string
  entrypoint?: string
  promptSource?: string
  isMeta?: boolean
  isSidechain?: boolean
  isCompactSummary?: boolean
  origin?: { kind?: string }
  content?: string | Block[]
  message?: { content?: string | Block[] }
  attachment?: Pick<Row, 'type' | 'origin' | 'isMeta'> & {
    prompt?: string | Block[]
    commandMode?: string
    source_uuid?: string
  }
  userFeedback?: string
  toolUseResult?: {
    questions?: unknown
    answers?: Record<string, unknown>
    annotations?: Record<string, { notes?: string }>
  }
}
type Words = { text: string; context?: string }

export function typedIn(row: Row): Words[] {
  const { origin, isMeta } = row.attachment ?? row
  if (isMeta || row.isSidechain || row.isCompactSummary || (origin?.kind ?? 'human') !== 'human') return []
  return candidates(row)
    .map((words) => ({ ...words, text: ownWords(words.text) }))
    .filter(({ text }) => text.replaceAll(PASTED, '').trim())
}

function candidates(row: Row): Words[] {
  const { type, attachment, toolUseResult: result } = row
  if (type === 'queue-operation' && row.operation === 'enqueue') return [{ text: textIn(row.content) }]
  if (type === 'system' && row.subtype === 'local_command' && /^<command-/.test(textIn(row.content)))
    return [{ text: textIn(row.content) }]
  if (attachment?.type === 'queued_command' && (attachment.commandMode ?? 'prompt') === 'prompt')
    return [{ text: textIn(attachment.prompt) }]
  if (type !== 'user' && type !== 'human') return []
  if (typeof row.userFeedback === 'string') return [{ text: row.userFeedback }]
  if (result?.answers && !Array.isArray(result.answers))
    return Object.entries(result.answers).map(([question, answer]) => ({
      text: [...new Set([answer, result.annotations?.[question]?.notes].flat())]
        .filter((part) => typeof part === 'string')
        .join('\n'),
      context: question,
    }))
  const content = row.message?.content ?? (typeof row.message === 'string' ? row.message : row.content)
  const results = Array.isArray(content) ? content.filter((block) => block?.type === 'tool_result') : []
  if (!results.length) return [{ text: textIn(content) }]
  return results.map((block) => ({
    text: (block.is_error !== false && textIn(block.content).match(REFUSAL)?.[1]) || '',
  }))
}

function textIn(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : ''
  const texts = content.map((block) => (block?.type === 'text' && typeof block.text === 'string' ? block.text : ''))
  return texts.filter((text) => text && !MACHINE.test(text)).join('\n')
}

function ownWords(raw: string): string {
  const text = raw.replace(/\r\n?/g, '\n').replace(PASTE, PASTED).replace(INJECTED, '').trim()
  if (MACHINE.test(text)) return ''
  if (!text.startsWith('<command-'))
    return text
      .replace(TERMINAL, withoutOutput)
      .replace(/[^\P{Cc}\n\t]/gu, '')
      .trim()
  const args = text.match(/<command-args>([\s\S]*?)(?:<\/command-args>|$)/)?.[1].trim()
  return args ? `${text.match(/<command-name>(.*?)<\/command-name>/)?.[1] ?? ''} ${args}`.trim() : ''
}

/** Cuts pasted terminal output, and keeps the words after its last line. */
function withoutOutput(paste: string): string {
  const lines = paste.split('\n')
  return [PASTED, ...lines.slice(lines.findLastIndex((line) => TERMINAL_LINE.test(line)) + 1)].join('\n')
}
