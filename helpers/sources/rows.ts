// Reads a JSON Lines file of any size row by row, in one buffer, and decodes only the rows that the caller asks for.
import fs from 'node:fs'
import type { Row } from './typed.ts'

export const CHUNK_BYTES = 1 << 20
export const MAX_ROW_BYTES = 64 << 20
const HEAD_BYTES = 512
const NEWLINE = 10
const BASE64 = Buffer.from('base64"')
const IMAGE_DATA_KEY = /^[^}]*?"data": ?"(?=[\w+/]{16})/
const IMAGE_KEY_BYTES = 80

/** A stretch of a file, in bytes. */
export type Span = { start: number; length: number }
/** An open file, a read buffer, and the part of the file that the buffer holds. */
export type OpenFile = { fd: number; chunk: Buffer; held: Span }

/** A read buffer. Many files can share one, if they are read one after another. */
export const newChunk = (): Buffer => Buffer.allocUnsafe(CHUNK_BYTES)

export function withOpenFile(file: string, chunk: Buffer, use: (opened: OpenFile) => void): void {
  const fd = fs.openSync(file, 'r')
  try {
    use({ fd, chunk, held: { start: 0, length: 0 } })
  } finally {
    fs.closeSync(fd)
  }
}

/** Visits each row with its first bytes as text, and a function that gives the whole row, or `max` bytes of it. */
export function eachRow(
  file: string,
  chunk: Buffer,
  visit: (head: string, bytes: (max?: number) => Buffer) => void,
): void {
  withOpenFile(file, chunk, (opened) => {
    eachLine(opened, ({ start, length }, head) => {
      visit(head, (max = MAX_ROW_BYTES) => bytesOf(opened, { start, length: Math.min(length, max) }))
    })
  })
}

/** Visits each line with its place and its first bytes. A line longer than the buffer is measured, and never held. */
export function eachLine(opened: OpenFile, visit: (span: Span, head: string) => void): void {
  let position = 0
  while (true) {
    const bytes = fill(opened, position)
    let from = 0
    let end = bytes.indexOf(NEWLINE)
    while (end >= 0) {
      visit({ start: position + from, length: end - from }, headOf(bytes, from, end))
      from = end + 1
      end = bytes.indexOf(NEWLINE, from)
    }
    const isLastChunk = bytes.length < CHUNK_BYTES
    if (isLastChunk) {
      const length = bytes.length - from
      if (length > 0) visit({ start: position + from, length }, headOf(bytes, from, bytes.length))
      return
    }
    if (from > 0) {
      position += from
      continue
    }
    // The head is taken first, because measuring the line overwrites the buffer.
    const head = headOf(bytes, 0, CHUNK_BYTES)
    const nextLine = afterNextNewline(opened, position + CHUNK_BYTES)
    visit({ start: position, length: nextLine - position }, head)
    position = nextLine
  }
}

function fill(opened: OpenFile, start: number): Buffer {
  const length = fs.readSync(opened.fd, opened.chunk, 0, CHUNK_BYTES, start)
  opened.held = { start, length }
  return opened.chunk.subarray(0, length)
}

/** Latin-1 is the fastest to decode, and the keys that callers look for are ASCII. */
const headOf = (bytes: Buffer, from: number, end: number): string =>
  bytes.toString('latin1', from, Math.min(end, from + HEAD_BYTES))

/** The position after the next newline, or the end of the file. */
function afterNextNewline(opened: OpenFile, start: number): number {
  let position = start
  while (true) {
    const bytes = fill(opened, position)
    if (!bytes.length) return position
    const newline = bytes.indexOf(NEWLINE)
    if (newline >= 0) return position + newline + 1
    position += bytes.length
  }
}

/** The result may be a view of the read buffer, so use it before the next row is visited. */
export function bytesOf({ fd, chunk, held }: OpenFile, { start, length }: Span): Buffer {
  const offset = start - held.start
  if (offset >= 0 && offset + length <= held.length) return chunk.subarray(offset, offset + length)
  const bytes = Buffer.allocUnsafe(length)
  const bytesRead = fs.readSync(fd, bytes, 0, length, start)
  return bytes.subarray(0, bytesRead)
}

/** A row, or undefined for one that is damaged. */
export function rowOf(bytes: Buffer): Row | undefined {
  try {
    return JSON.parse(withoutImages(bytes).trim())
  } catch {
    // A half-written row is normal while Claude Code runs. The transcript reader counts and reports these.
    return undefined
  }
}

/** A row's text without the base64 of attached images, which can be megabytes beside a one-line prompt. */
function withoutImages(bytes: Buffer): string {
  let text = ''
  let copiedTo = 0
  let at = bytes.indexOf(BASE64)
  while (at >= 0) {
    const key = bytes.toString('latin1', at, at + IMAGE_KEY_BYTES).match(IMAGE_DATA_KEY)?.[0]
    const dataEnd = key ? bytes.indexOf('"', at + key.length) : -1
    if (key && dataEnd >= 0) {
      text += bytes.toString('utf8', copiedTo, at + key.length)
      copiedTo = dataEnd
    }
    at = bytes.indexOf(BASE64, Math.max(copiedTo, at + 1))
  }
  return text + bytes.toString('utf8', copiedTo)
}
