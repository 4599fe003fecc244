// Turns transcripts and Markdown logs into dated messages with secrets masked, and knows which the model has not read.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { findLogs, readHistory, readLog } from './logs.ts'
import { isExcluded, moves, projectOf, transcriptFolders, transcriptsIn, whyBarred } from './projects.ts'
import { redact } from './redact.ts'
import { newChunk } from './rows.ts'
import type { Run } from './run.ts'
import { commandLine } from './shell.ts'
import { claudePath } from './state.ts'
import { addDays, byTime, clip, copy, count, dayOf, groupBy, hash, keepEnds } from './text.ts'
import { ECHO_MS, readTranscript, type Typed } from './transcript.ts'

export const WEEK = 7
const TEXT_BYTES = 2000
const CONTEXT_CHARS = 300
const STOPPED_CHARS = 160
// Masking looks this far past what is kept, so that a cut cannot leave half a secret.
const MASKED_BYTES = 64_000
// Cues filter nothing. They only say what goes first when a cap bites.
const CUES =
  /\b(always|never|from now on|prefer|instead|don'?t|stop|wrong|actually|remember|decided?|again|every time|i (said|told))\b|今後|必ず|常に|禁止|ないで|やめて|違う|じゃなく|ではなく|覚えて|決め|にしよう|毎回|また|何度/gi

export type Message = Typed & { project: string }
/** Days are local and inclusive. A transcript is not opened if it is older than `changedSince` (ms), or its stamp is `known`. `history` adds the prompts of sessions whose transcripts are gone. */
export type Range = {
  from: string
  to: string
  project?: string
  changedSince?: number
  known?: Set<string>
  history?: boolean
}
/** `stamps` are those of the transcripts that hold nothing more than this. A stamp changes with its file, whatever the clock says. */
export type Gathered = {
  messages: Message[]
  stamps: string[]
  sources: string[]
  roots: Record<string, string>
  files: number
  skipped: number
}

export function gatherMessages(run: Run, { from, to, project, changedSince = 0, known, history }: Range): Gathered {
  const only = project && projectOf(run, project)
  const [start, end] = [from, addDays(to, 1)].map((day) => dayjs(day).toISOString())
  const result: Gathered = { messages: [], stamps: [], sources: [], roots: {}, files: 0, skipped: 0 }
  const projects = new Map<string, string | null>()
  const [chunk, past] = [newChunk(), moves(run)]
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
      const place = locate(cwd ?? guessCwd(folder ?? ''), folder)
      // Another project may have taken the old path of one that moved.
      const root = past.reduce(
        (now, { from, to, time }) => (now === from.project && message.time < time ? to.project : now),
        place,
      )
      if (!root || (root !== place && isExcluded(run, root)) || (only && root !== only)) continue
      const text = keepEnds(redact(keepEnds(message.text, MASKED_BYTES)), TEXT_BYTES)
      const context = redact(message.context.slice(-MASKED_BYTES)).slice(-CONTEXT_CHARS)
      const stopped = message.stopped && copy(clip(redact(message.stopped.slice(0, MASKED_BYTES)), STOPPED_CHARS))
      byId.set(message.id, {
        ...message,
        cwd,
        project: root,
        text,
        stopped,
        context: copy(context.replace(/^\p{Cs}/u, '')),
      })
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
  const file = claudePath('history.jsonl')
  if (history && fs.existsSync(file)) {
    // Older lines name no session, so only their words and time tell that a transcript has them.
    const same = groupBy([...byId.values()], ({ text }) => text)
    const isNew = ({ text, time }: Typed): boolean =>
      !same.get(redact(text))?.some((one) => Math.abs(Date.parse(one.time) - Date.parse(time)) < ECHO_MS)
    orSkip(file, () => read(file, () => readHistory(run, file).filter(isNew)))
  }
  result.messages = [...byId.values()].sort(byTime)
  return result
}

/** For rows without a `cwd`. A slug cannot be decoded, but this path has the same slug, and so the same memory. */
const guessCwd = (folder: string): string => folder.replaceAll('-', '/')

export const cues = (message: Message): number => message.text.match(CUES)?.length ?? 0

/** These messages, less those typed where nothing may be sent from. */
export function sendable(run: Run, messages: Message[]): Message[] {
  const places = groupBy(messages, ({ project, cwd = project }) => `${project}\0${cwd}`)
  const barred = new Set([...places].flatMap(([key, own]) => (isBarred(run, key.split('\0')) ? own : [])))
  return messages.filter((one) => !barred.has(one))
}

/** A session in a subfolder or a worktree has that folder's settings too, but the project's memory. */
const isBarred = (run: Run, [project, cwd]: string[]): boolean =>
  Boolean(whyBarred(run, project) ?? whyBarred(run, cwd)?.match(/memory is off|memory off/))

export const sourceList = ({ sources }: Gathered): string =>
  `Sources:\n${sources.map((file) => `  ${file}\n`).join('')}`

/** Why there are no messages, and what to do about it. */
export function nothingFound(run: Run, { files }: Gathered, { from, to, project }: Range): string {
  const where = [claudePath('projects'), run.settings.DREAM_LOG_DIR].filter(Boolean).join(' and ')
  if (!files)
    return `No transcripts found in ${where}. Work in Claude Code first, or set CLAUDE_CONFIG_DIR to its folder.`
  return `No new typed messages${project ? ` for ${project}` : ''} from ${from} to ${to} in ${where}. Give a DATE to read another day, or --since all.`
}

// A transcript that arrives late, from another machine for one, is still read if its messages are this recent.
const KEEP_DAYS = 30

type Reader = 'light' | 'deep'
/**
 * Nothing before the day `from` is unread, nor anything in a transcript with one of `stamps`. `read` maps ids to days.
 * Nothing before `first` has been looked at, but for a catch-up that is under way. `older` is what a first run found there.
 */
type Position = {
  from: string
  stamps: string[]
  read: Record<string, string>
  first?: string
  catchUp?: { since: string; project?: string }
  older?: Older
}
export type Older = { messages: number; calls: number; from: string }
type Unread = Gathered & { range: Range }

export function position(run: Run, phase: Reader): Position {
  const weekAgo = addDays(run.today(), 1 - WEEK)
  const state = run.readState<Position>(`read-${phase}.json`, { from: weekAgo, stamps: [], read: {} })
  // A later day was saved while the clock was ahead.
  return state.from > weekAgo ? { ...state, from: weekAgo, stamps: [] } : state
}

export const updatePosition = (run: Run, phase: Reader, fields: Partial<Position>): void =>
  run.saveState(`read-${phase}.json`, { ...position(run, phase), ...fields })

/** What is said to dream is no evidence of anything else. */
export const isEvidence = ({ text }: Message): boolean => !/^\/dream(\s|$)/.test(text)

const isUnread = ({ read }: Position, one: Message): boolean =>
  isEvidence(one) && !read[one.id] && !read[one.alias ?? '']

export function unread(run: Run, phase: Reader): Unread {
  const state = position(run, phase)
  const range = { from: state.from, to: run.today(), project: run.project, known: new Set(state.stamps) }
  const found = gatherMessages(run, range)
  return { ...found, messages: found.messages.filter((one) => isUnread(state, one)), range }
}

/** What light has never looked at, from `since` on. */
export function backlog(run: Run, since: string, project?: string): Gathered {
  const state = position(run, 'light')
  const found = gatherMessages(run, {
    from: since,
    to: state.first ? addDays(state.first, -1) : run.today(),
    project,
    history: true,
  })
  const isOlder = ({ id, time }: Message): boolean => dayOf(time) < state.from || id.startsWith('history-')
  return { ...found, messages: found.messages.filter((one) => isOlder(one) && isUnread(state, one)) }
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
  const { first = state.from } = state
  // The ids of a catch-up stay until it is complete.
  const read = Object.fromEntries(Object.entries(state.read).filter(([, day]) => day >= from || day < first))
  updatePosition(run, phase, { from, stamps, read, first })
}

export const olderLine = ({ messages, calls, from }: Older): string =>
  `${count(messages, 'older message')}, back to ${from}, not read. That would take ${count(calls, 'call')}: ${commandLine('--since', 'all')}`
