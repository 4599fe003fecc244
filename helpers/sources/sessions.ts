// Gathers what the person typed, from transcripts and logs, as dated messages with a project and with secrets masked.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { claudePath } from '../locations.ts'
import { isExcluded } from '../projects/exclusions.ts'
import { moves } from '../projects/move-log.ts'
import { projectOf } from '../projects/projects.ts'
import { transcriptFolders, transcriptsIn } from '../projects/transcript-files.ts'
import type { Run } from '../run.ts'
import { addDays, byTime, EPOCH } from '../text/days.ts'
import { redact } from '../text/redact.ts'
import { clip, copy, groupBy, hash, keepEnds } from '../text/text.ts'
import { findLogs, readHistory, readLog } from './logs.ts'
import { newChunk } from './rows.ts'
import { ECHO_MS, readTranscript, type Typed } from './transcript.ts'

export const WEEK = 7
const TEXT_BYTES = 2000
const CONTEXT_CHARS = 300
const STOPPED_CHARS = 160
// This much is masked before a text is cut to its size, so that the cut cannot leave half a secret.
const MASKED_BYTES = 64_000
// Cutting a text can leave the second half of an emoji at its start.
const HALF_CHARACTER = /^\p{Cs}/u
const DREAM_COMMAND = /^\/dream(\s|$)/

export type Message = Typed & { project: string }

export type Range = {
  /** The first and the last day, in local time. */
  from: string
  to: string
  project?: string
  /** A transcript that has not changed since this time, in milliseconds, is not opened. */
  changedSince?: number
  /** A transcript with one of these stamps is not opened. */
  known?: Set<string>
  /** Whether to add the prompts in history.jsonl of sessions whose transcripts are gone. */
  history?: boolean
}

export type Gathered = {
  messages: Message[]
  /** A stamp for each transcript that has no message after the range. It changes whenever its file does. */
  stamps: string[]
  /** The files that the messages came from. */
  sources: string[]
  /** The project of each working directory that was met. */
  roots: Record<string, string>
  /** How many files were found, and how many could not be read. */
  files: number
  skipped: number
}

/** One gathering in progress. `start` and `end` are ISO times, and `end` is just outside the range. */
type Scan = {
  run: Run
  range: Range
  start: string
  end: string
  onlyProject?: string
  moves: ReturnType<typeof moves>
  /** What `projectAt` has answered so far. */
  projects: Map<string, string | null>
  /** A forked session repeats the messages of its parent, with the same ids. */
  byId: Map<string, Message>
  found: Omit<Gathered, 'messages'>
}

/** A file of messages. Only a transcript has a `folder`, which is the name of its folder in ~/.claude/projects. */
type Source = { file: string; read: () => Typed[]; folder?: string }

export function gatherMessages(run: Run, range: Range): Gathered {
  const scan: Scan = {
    run,
    range,
    start: dayjs(range.from).toISOString(),
    end: dayjs(addDays(range.to, 1)).toISOString(),
    onlyProject: range.project && projectOf(run, range.project),
    moves: moves(run),
    projects: new Map(),
    byId: new Map(),
    found: { stamps: [], sources: [], roots: {}, files: 0, skipped: 0 },
  }
  addTranscripts(scan)
  addLogs(scan)
  if (range.history) addHistory(scan)
  return { messages: [...scan.byId.values()].sort(byTime), ...scan.found }
}

function addTranscripts(scan: Scan): void {
  const chunk = newChunk()
  for (const dir of transcriptFolders(scan.run)) {
    const folder = path.basename(dir)
    orSkip(scan, dir, () => {
      for (const file of transcriptsIn(dir)) {
        const read = (): Typed[] => readTranscript(scan.run, file, chunk)
        orSkip(scan, file, () => addFile(scan, { file, read, folder }))
      }
    })
  }
}

function addLogs(scan: Scan): void {
  orSkip(scan, 'the Markdown logs', () => {
    for (const log of findLogs(scan.run, scan.onlyProject)) {
      if (isExcluded(scan.run, log.file)) continue
      const read = (): Typed[] => readLog(scan.run, log)
      orSkip(scan, log.file, () => addFile(scan, { file: log.file, read }))
    }
  })
}

function addHistory(scan: Scan): void {
  const file = claudePath('history.jsonl')
  if (!fs.existsSync(file)) return
  // Older lines name no session, so only their words and their time show that a transcript has them too.
  const byText = groupBy([...scan.byId.values()], ({ text }) => text)
  function isGathered(line: Typed): boolean {
    const sameWords = byText.get(redact(line.text)) ?? []
    return sameWords.some(({ time }) => Math.abs(Date.parse(time) - Date.parse(line.time)) < ECHO_MS)
  }
  const read = (): Typed[] => readHistory(scan.run, file).filter((line) => !isGathered(line))
  orSkip(scan, file, () => addFile(scan, { file, read }))
}

/** A file or folder that cannot be read is reported, and does not stop the others. */
function orSkip(scan: Scan, name: string, step: () => void): void {
  try {
    step()
  } catch (error) {
    scan.found.skipped++
    scan.run.warn(`Skipped ${name}: ${(error as Error).message}`)
  }
}

function addFile(scan: Scan, { file, read, folder }: Source): void {
  const { run, range, found } = scan
  const isTranscript = folder !== undefined
  found.files++
  const { mtimeMs, ctimeMs, size } = fs.statSync(file)
  if (mtimeMs < Date.parse(scan.start)) return
  if (isTranscript && Math.max(mtimeMs, ctimeMs) < (range.changedSince ?? 0)) return

  const stamp = hash(file, size, mtimeMs, ctimeMs)
  const isKnown = range.known?.has(stamp)
  if (!isKnown) run.isActive = true
  const messages = isKnown ? [] : read()
  const countBefore = scan.byId.size
  for (const message of messages) addMessage(scan, message, folder)
  if (scan.byId.size > countBefore) found.sources.push(file)
  if (isTranscript && messages.every(({ time }) => time < scan.end)) found.stamps.push(stamp)
}

function addMessage(scan: Scan, message: Typed, folder?: string): void {
  const isInRange = message.time >= scan.start && message.time < scan.end
  if (!isInRange || scan.byId.has(message.id)) return
  const project = projectOfMessage(scan, message, folder)
  if (!project) return
  if (scan.onlyProject && project !== scan.onlyProject) return
  scan.byId.set(message.id, masked(message, project))
}

/** Null if the message was typed in an excluded folder or project. */
function projectOfMessage(scan: Scan, message: Typed, folder?: string): string | null {
  const atPath = projectAt(scan, message.cwd ?? guessCwd(folder ?? ''), folder)
  if (!atPath) return null
  // Another project may have taken the path of one that moved. What was typed there before the move follows the move.
  let project = atPath
  for (const move of scan.moves) {
    if (project === move.from.project && message.time < move.time) project = move.to.project
  }
  const isMovedToExcluded = project !== atPath && isExcluded(scan.run, project)
  return isMovedToExcluded ? null : project
}

/** For a row without a `cwd`. A folder's name cannot be decoded, but this path gives the same name, and so the same memory. */
const guessCwd = (folder: string): string => folder.replaceAll('-', '/')

/** The project of a working directory, or null if either is excluded. */
function projectAt(scan: Scan, cwd: string, folder?: string): string | null {
  const key = `${folder}/${cwd}`
  if (!scan.projects.has(key)) {
    const project = projectOf(scan.run, cwd, folder)
    const isAllowed = !isExcluded(scan.run, project) && !isExcluded(scan.run, cwd)
    scan.projects.set(key, isAllowed ? project : null)
    // An excluded project is noted too, because nothing else says whose a worktree was once it is removed.
    scan.found.roots[cwd] = project
  }
  return scan.projects.get(key) ?? null
}

/** The message with its secrets masked and each of its texts cut to size. */
function masked({ cwd, ...message }: Typed, project: string): Message {
  const text = redact(keepEnds(message.text, MASKED_BYTES))
  const context = redact(message.context.slice(-MASKED_BYTES))
  const stopped = message.stopped && redact(message.stopped.slice(0, MASKED_BYTES))
  return {
    ...message,
    cwd,
    project,
    text: keepEnds(text, TEXT_BYTES),
    stopped: stopped && copy(clip(stopped, STOPPED_CHARS)),
    context: copy(context.slice(-CONTEXT_CHARS).replace(HALF_CHARACTER, '')),
  }
}

/** What the person says to dream itself, as in `/dream forget tabs`, is no evidence of a lesson. */
export const isEvidence = ({ text }: Message): boolean => !DREAM_COMMAND.test(text)

export const isFromHistory = ({ id }: Message): boolean => id.startsWith('history-')

export function sourceList({ sources }: Gathered): string {
  const lines = sources.map((file) => `  ${file}\n`)
  return `Sources:\n${lines.join('')}`
}

/** Why there are no messages, and what to do about it. */
export function nothingFound(run: Run, { files }: Gathered, { from, to, project }: Range): string {
  const where = [claudePath('projects'), run.settings.DREAM_LOG_DIR].filter(Boolean).join(' and ')
  if (!files)
    return `No transcripts found in ${where}. Work in Claude Code first, or set CLAUDE_CONFIG_DIR to its folder.`
  const forProject = project ? ` for ${project}` : ''
  const remedy =
    from === EPOCH ? 'Give a DATE to read a day again.' : 'Give a DATE to read another day, or --since all.'
  return `No new typed messages${forProject} from ${from} to ${to} in ${where}. ${remedy}`
}
