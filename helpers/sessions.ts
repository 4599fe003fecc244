// Turns transcripts and Markdown logs into dated messages with secrets masked, and knows which the model has not read.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { frontmatter } from './markdown.ts'
import {
  allProjects,
  excluded,
  isExcluded,
  memoryDir,
  projectOf,
  transcriptFolders,
  transcriptsIn,
} from './projects.ts'
import { redact } from './redact.ts'
import type { Run } from './run.ts'
import { claudePath, expand, listDir, readText } from './state.ts'
import { DAILY_LOG } from './store.ts'
import { addDays, clip, copy, dayOf, fold, hash, keepEnds } from './text.ts'
import { newChunk, readTranscript, type Typed } from './transcript.ts'
import { withoutDreams } from './typed.ts'

export const WEEK = 7
const TEXT_BYTES = 2000
const CONTEXT_CHARS = 300
const STOPPED_CHARS = 160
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

export function gatherMessages(run: Run, { from, to, project, changedSince = 0, known }: Range): Gathered {
  const only = project && projectOf(run, project)
  const [start, end] = [from, addDays(to, 1)].map((day) => dayjs(day).toISOString())
  const result: Gathered = { messages: [], stamps: [], sources: [], roots: {}, files: 0, skipped: 0 }
  const projects = new Map<string, string | null>()
  const chunk = newChunk()
  const byId = new Map<string, Message>()

  function locate(cwd: string, folder?: string): string | null {
    const key = `${folder}/${cwd}`
    if (!projects.has(key)) {
      const root = projectOf(run, cwd, folder)
      const allowed = !isExcluded(run, root) && !isExcluded(run, cwd)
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
      run.warn(`Skipped ${name}: ${(error as Error).message}`)
    }
  }

  function read(file: string, reader: () => Typed[], folder?: string): void {
    result.files++
    const { mtimeMs, ctimeMs, size } = fs.statSync(file)
    if (mtimeMs < Date.parse(start) || (folder && Math.max(mtimeMs, ctimeMs) < changedSince)) return
    const stamp = hash(file, size, mtimeMs, ctimeMs)
    run.isActive ||= !known?.has(stamp)
    const typed = known?.has(stamp) ? [] : reader()
    const before = byId.size
    for (const { cwd, ...message } of typed) {
      if (message.time < start || message.time >= end || byId.has(message.id)) continue
      const root = locate(cwd ?? guessCwd(folder ?? ''), folder)
      if (!root || (only && root !== only)) continue
      const text = keepEnds(redact(keepEnds(message.text, MASKED_BYTES)), TEXT_BYTES)
      const context = redact(message.context.slice(-MASKED_BYTES)).slice(-CONTEXT_CHARS)
      const stopped = message.stopped && copy(clip(redact(message.stopped.slice(0, MASKED_BYTES)), STOPPED_CHARS))
      byId.set(message.id, { ...message, project: root, text, stopped, context: copy(context.replace(/^\p{Cs}/u, '')) })
    }
    if (byId.size > before) result.sources.push(file)
    if (folder && typed.every(({ time }) => time < end)) result.stamps.push(stamp)
  }

  for (const folder of transcriptFolders(run))
    orSkip(folder, () => {
      for (const file of transcriptsIn(folder))
        orSkip(file, () => read(file, () => readTranscript(run, file, chunk), path.basename(folder)))
    })
  orSkip('the Markdown logs', () => {
    for (const log of findLogs(run, only))
      if (!isExcluded(run, log.file)) orSkip(log.file, () => read(log.file, () => readLog(run, log)))
  })
  result.messages = [...byId.values()].sort((a, b) => Number(a.time > b.time) - Number(a.time < b.time))
  return result
}

/** For rows without a `cwd`. A slug cannot be decoded, but this path has the same slug, and so the same memory. */
const guessCwd = (folder: string): string => folder.replaceAll('-', '/')

export const cues = (message: Message): number => message.text.match(CUES)?.length ?? 0

/** The projects of these messages, less those where the person has turned memory off. */
export const projectsWithMemory = (run: Run, messages: Message[]): string[] =>
  [...new Set(messages.map(({ project }) => project))].filter((project) => memoryDir(run, project))

export const sourceList = ({ sources }: Gathered): string =>
  `Sources:\n${sources.map((file) => `  ${file}\n`).join('')}`

/** Why there are no messages, and what to do about it. */
export function nothingFound(run: Run, { files }: Gathered, { from, to, project }: Range): string {
  const where = [claudePath('projects'), run.settings.DREAM_LOG_DIR].filter(Boolean).join(' and ')
  if (!files)
    return `No transcripts found in ${where}. Work in Claude Code first, or set CLAUDE_CONFIG_DIR to its folder.`
  return `No new typed messages${project ? ` for ${project}` : ''} from ${from} to ${to} in ${where}. Give a DATE to read another day.`
}

// A transcript that arrives late, from another machine for one, is still read if its messages are this recent.
const KEEP_DAYS = 30

type Reader = 'light' | 'deep'
/** Nothing before the day `from` is unread, nor anything in a transcript with one of `stamps`. `read` maps ids to days. */
type Position = { from: string; stamps: string[]; read: Record<string, string> }
export type Unread = Gathered & { range: Range }

function position(run: Run, phase: Reader): Position {
  const weekAgo = addDays(run.today(), 1 - WEEK)
  const { from, stamps, read } = run.readState<Position>(`read-${phase}.json`, { from: weekAgo, stamps: [], read: {} })
  // A later day was saved while the clock was ahead.
  return from > weekAgo ? { from: weekAgo, stamps: [], read } : { from, stamps, read }
}

/** What is said to dream is no evidence of anything else. */
export const isEvidence = ({ text }: Message): boolean => !/^\/dream(\s|$)/.test(text)

export function unread(run: Run, phase: Reader): Unread {
  const { from, stamps, read } = position(run, phase)
  const range = { from, to: run.today(), project: run.project, known: new Set(stamps) }
  const found = gatherMessages(run, range)
  const messages = found.messages.filter((one) => isEvidence(one) && !read[one.id] && !read[one.alias ?? ''])
  return { ...found, messages, range }
}

/** With no messages it still pins the first day, so that a week of failures is caught up afterwards. Returns those that are new. */
export function markRead(run: Run, phase: Reader, messages: Message[]): Message[] {
  const state = position(run, phase)
  const fresh = messages.filter(({ id }) => !state.read[id])
  for (const { id, time } of messages) state.read[id] = dayOf(time)
  run.saveState(`read-${phase}.json`, state)
  return fresh
}

/** Call when every unread message has been read: later nights then open only the files that have changed. */
export function markCaughtUp(run: Run, phase: Reader, { range, stamps }: Unread): void {
  if (range.project) return
  const state = position(run, phase)
  const from = [state.from, addDays(run.today(), -KEEP_DAYS)].sort()[1]
  const read = Object.fromEntries(Object.entries(state.read).filter(([, day]) => day >= from))
  run.saveState(`read-${phase}.json`, { from, stamps, read })
}

// Markdown logs: OpenClaw's daily logs, and the conversations in DREAM_LOG_DIR.

export const FROM_LOG = 'from a log, where the speaker is not certain'
const CONVERSATION = /^(interactive|dialogue)\b/i
const SPEAKER =
  /^[^\p{L}]{0,40}(?:(user|human|me|you|ユーザー|私)|assistant|claude|chatgpt|codex|gemini|ai|アシスタント)\**\s*(?:[([][^)\]]*[)\]]\**\s*)?(?:[:：]\**|$)\s*/iu
// A block that a tool wrote, with its heading, between comments such as <!-- tool:start --> and <!-- tool:end -->.
const GENERATED =
  /(?:(?<=^|\n)#+ .*\s*)?<!--[^>\n]*\b(?:start|begin)\b[^>\n]*-->[\s\S]*?(?:<!--[^>\n]*\bend\b[^>\n]*-->|$)/gi
const MAX_LOG_BYTES = 10_000_000
const PIECE = /[\s\S]{1,600}(?:\n|$)|[\s\S]{1,600}(?:[。.] ?| )|[\s\S]{1,600}/gu

/** `cwd` is the project that the log belongs to, unless its frontmatter names another. */
export type Log = { file: string; cwd: string; daily: boolean }

export function findLogs(run: Run, only?: string): Log[] {
  const { DREAM_MEMORY_TYPE, DREAM_LOG_DIR } = run.settings
  const logs: Log[] = []
  for (const cwd of DREAM_MEMORY_TYPE !== 'openclaw' ? [] : only ? [only] : allProjects(run)) {
    const dir = memoryDir(run, cwd) ?? cwd
    for (const folder of [dir, path.join(dir, 'memory')])
      for (const name of listDir(folder))
        if (DAILY_LOG.test(name)) logs.push({ file: path.join(folder, name), cwd, daily: true })
  }
  if (!DREAM_LOG_DIR) return logs
  const cwd = path.resolve(DREAM_LOG_DIR)
  if (!fs.existsSync(cwd)) run.warn(`Skipped DREAM_LOG_DIR: ${cwd} does not exist.`)
  else
    for (const name of fs.readdirSync(cwd, { recursive: true, encoding: 'utf8' }))
      if (/\.md$/i.test(name) && !/(^|\/)\./.test(name)) logs.push({ file: path.join(cwd, name), cwd, daily: false })
  return logs
}

/** An excluded project goes first, so that a name which two folders share is not sent. */
const projectNamed = (run: Run, name?: string): string | undefined =>
  name ? [...excluded(run), ...allProjects(run)].find((dir) => fold(path.basename(dir)) === fold(name)) : undefined

/** A message for each paragraph, less the turns that are marked as the assistant's. */
export function readLog(run: Run, { file, cwd, daily }: Log): Typed[] {
  if (fs.statSync(file).size > MAX_LOG_BYTES) throw new Error(`it is over ${MAX_LOG_BYTES / 1e6} MB. Split it.`)
  const { fields, body } = frontmatter(readText(file) ?? '')
  if (!daily && !CONVERSATION.test(fields.record_kind ?? '')) return []
  const named = path
    .basename(file)
    .match(/(\d{4})-?(\d\d)-?(\d\d)/)
    ?.slice(1)
    .join('-')
  const date = [fields.date, fields.created, fields.created_at, named].find(
    (text) => /^\d{4}\D/.test(text ?? '') && dayjs(text).isValid(),
  )
  if (!date) throw new Error('it has no date. Add `date: YYYY-MM-DD` to its frontmatter or its name.')
  const given = [fields.cwd, fields.project].map((dir) => expand(dir ?? '')).find(path.isAbsolute)
  const home = given ?? projectNamed(run, fields.project) ?? cwd
  const session = path.basename(file, '.md')
  const messages: Typed[] = []
  let mine = true
  let context = ''
  // Masked before it is split, so that no piece holds half a secret.
  const lines = withoutDreams(redact(body).replace(GENERATED, '\n\n')).trim().split(/\r?\n/)
  const paragraphs = lines
    .map((line) => (SPEAKER.test(line) || /^#+ /.test(line) ? `\n${line}` : line.trimEnd()))
    .join('\n')
  for (const paragraph of paragraphs.split(/\n{2,}/).map((text) => text.trim())) {
    const [first, ...rest] = paragraph.split('\n')
    const speaker = first.match(SPEAKER)
    if (speaker) mine = Boolean(speaker[1])
    const words = [speaker ? first.slice(speaker[0].length) : first.replace(/^#+ .*/, ''), ...rest].join('\n').trim()
    if (!mine) context = words || context
    else
      for (const text of words.match(PIECE)?.map((piece) => piece.trim()) ?? [])
        messages.push({
          id: `log-${hash(file, text)}`,
          time: dayjs(date).toISOString(),
          session,
          cwd: home,
          text,
          context,
          doubt: FROM_LOG,
        })
  }
  return messages
}
