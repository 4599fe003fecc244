// Turns transcripts and Markdown logs into dated messages with secrets masked: all that the person typed, once.
// Run: tsx gather.ts [DATE] [--days N] [--json]
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import {
  addDays,
  claudePath,
  color,
  count,
  dateArg,
  dayOf,
  hash,
  oneLine,
  script,
  settings,
  tilde,
  timeOf,
  usageError,
  warn,
} from './helpers.ts'
import { findLogs, readLog } from './logs.ts'
import { isExcluded, projectOf, transcriptFolders, transcriptsIn } from './projects.ts'
import { redact } from './redact.ts'
import { readTranscript, type Typed } from './transcript.ts'

export const WEEK = 7
const TEXT_BYTES = 2000
const CONTEXT_CHARS = 300
// Masking looks this far past what is kept, so that a cut cannot leave half a secret.
const MASKED_BYTES = 64_000
// Cues filter nothing. They only say what goes first when a cap bites.
const CUES =
  /\b(always|never|from now on|prefer|instead|don'?t|stop|wrong|actually|remember|decided?|again|every time|i (said|told))\b|今後|必ず|常に|禁止|ないで|やめて|違う|じゃなく|ではなく|覚えて|決め|にしよう|毎回|また|何度/gi

export type Message = Omit<Typed, 'cwd'> & { project: string }
/** Days are local and inclusive. A transcript is not opened if it is older than `changedSince` (ms), or its stamp is `known`. */
export type Range = { from: string; to: string; project?: string; changedSince?: number; known?: Set<string> }
/** `stamps` are those of the transcripts that hold nothing more than this. A stamp changes with its file, whatever the clock says. */
export type Gathered = {
  messages: Message[]
  stamps: string[]
  sources: string[]
  roots: Record<string, string>
  files: number
  skipped: number
}

export function gather({ from, to, project, changedSince = 0, known }: Range): Gathered {
  const only = project && projectOf(project)
  const [start, end] = [from, addDays(to, 1)].map((day) => dayjs(day).toISOString())
  const result: Gathered = { messages: [], stamps: [], sources: [], roots: {}, files: 0, skipped: 0 }
  const projects = new Map<string, string | null>()
  const byId = new Map<string, Message>()

  function locate(cwd: string, folder?: string): string | null {
    const key = `${folder}/${cwd}`
    if (!projects.has(key)) {
      const root = projectOf(cwd, folder)
      const allowed = !isExcluded(root) && !isExcluded(cwd)
      projects.set(key, allowed ? root : null)
      // Noted even if excluded: once a worktree is removed, nothing else says whose it was.
      result.roots[cwd] = root
    }
    return projects.get(key) ?? null
  }

  function orSkip(name: string, step: () => void): void {
    try {
      step()
    } catch (error) {
      result.skipped++
      warn(`Skipped ${name}: ${(error as Error).message}`)
    }
  }

  function read(file: string, reader: () => Typed[], folder?: string): void {
    result.files++
    const { mtimeMs, ctimeMs, size } = fs.statSync(file)
    if (mtimeMs < Date.parse(start) || (folder && Math.max(mtimeMs, ctimeMs) < changedSince)) return
    const stamp = hash(file, size, mtimeMs, ctimeMs)
    const typed = known?.has(stamp) ? [] : reader()
    const before = byId.size
    for (const { cwd, ...message } of typed) {
      if (message.time < start || message.time >= end || byId.has(message.id)) continue
      const root = locate(cwd ?? guessCwd(folder ?? ''), folder)
      if (!root || (only && root !== only)) continue
      const text = keepEnds(redact(keepEnds(message.text, MASKED_BYTES)), TEXT_BYTES)
      const context = redact(message.context.slice(-MASKED_BYTES)).slice(-CONTEXT_CHARS)
      byId.set(message.id, { ...message, project: root, text, context: copy(context.replace(/^\p{Cs}/u, '')) })
    }
    if (byId.size > before) result.sources.push(file)
    if (folder && typed.every(({ time }) => time < end)) result.stamps.push(stamp)
  }

  for (const folder of transcriptFolders())
    orSkip(folder, () => {
      for (const file of transcriptsIn(folder))
        orSkip(file, () => read(file, () => readTranscript(file), path.basename(folder)))
    })
  orSkip('the Markdown logs', () => {
    for (const log of findLogs(only))
      if (!isExcluded(log.file)) orSkip(log.file, () => read(log.file, () => readLog(log)))
  })
  result.messages = [...byId.values()].sort((a, b) => Number(a.time > b.time) - Number(a.time < b.time))
  return result
}

// A slice keeps its whole source string alive; a copy lets megabytes of it go.
const copy = (text: string): string => Buffer.from(text).toString()

/** For rows without a `cwd`. A slug cannot be decoded, but this path has the same slug, and so the same memory. */
const guessCwd = (folder: string): string => folder.replaceAll('-', '/')

export function keepEnds(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text)
  if (bytes.length <= maxBytes) return bytes.toString()
  const ends = `${bytes.subarray(0, maxBytes / 2)} […] ${bytes.subarray(-maxBytes / 2)}`
  return ends.replace(/\uFFFD* \[…\] \uFFFD*/, ' […] ')
}

export const cues = (message: Message): number => message.text.match(CUES)?.length ?? 0
export const isFromLog = ({ id }: { id: string }): boolean => id.startsWith('log-')

/** Why there are no messages, and what to do about it. */
export function nothingFound({ files }: Gathered, { from, to, project }: Range): string {
  const where = [claudePath('projects'), settings().DREAM_LOG_DIR].filter(Boolean).join(' and ')
  if (!files)
    return `No transcripts found in ${where}. Work in Claude Code first, or set CLAUDE_CONFIG_DIR to its folder.`
  return `No new typed messages${project ? ` for ${project}` : ''} from ${from} to ${to} in ${where}. Give a DATE to read another day.`
}

export const command = script(
  import.meta.url,
  'tsx gather.ts [DATE]\n\nPrints what you typed, oldest first, in the days that end today or on DATE.',
  { days: { type: 'number', default: WEEK, describe: 'How many days' } },
  ({ words, days, project, json }) => {
    if (!Number.isInteger(days) || days < 1 || days > 36_500)
      throw usageError('--days takes a whole number from 1 to 36500.')
    const to = dateArg(words) ?? dayOf()
    const range = { from: addDays(to, 1 - days), to, project }
    const found = gather(range)
    const lines = found.messages.map(({ id, time, session, project, text, context }) =>
      json
        ? JSON.stringify({ id, time, session, project, text, context })
        : `${color.dim(`${timeOf(time)} ${tilde(project)}`)}  ${oneLine(text)}`,
    )
    if (!lines.length) return warn(nothingFound(found, range))
    console.log(lines.join('\n'))
    if (!json) console.log(color.dim(`${count(lines.length, 'message')} in ${count(found.sources.length, 'file')}`))
  },
)
