// Reads messages that are not in a transcript: Markdown logs, and Claude Code's history of prompts.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { listDir, readText } from '../disk.ts'
import { DAILY_LOG, expand } from '../locations.ts'
import { excluded } from '../projects/exclusions.ts'
import { memoryDir } from '../projects/memory-dir.ts'
import { allProjects } from '../projects/places.ts'
import { sessionFiles } from '../projects/transcript-files.ts'
import type { Run } from '../run.ts'
import { fold } from '../text/compare.ts'
import { frontmatter } from '../text/markdown.ts'
import { anyOf, inOrder } from '../text/patterns.ts'
import { redact } from '../text/redact.ts'
import { looksLikeSecret, maskAnswers } from '../text/secret-answers.ts'
import { hash } from '../text/text.ts'
import { eachRow, newChunk, rowOf } from './rows.ts'
import type { Typed } from './transcript.ts'
import { hasWords, ownWords, PASTED, withoutDreams } from './typed.ts'

export const FROM_LOG = 'from a log, where the speaker is not certain'
const MAX_LOG_BYTES = 10_000_000
const CONVERSATION = /^(interactive|dialogue)\b/i
const HEADING = /^#+ .*/
// This names who speaks next, as in "**User (10:02):**" or "## Claude".
const SPEAKER = inOrder(
  [
    /^[^\p{L}]{0,40}/u,
    /(?<person>user|human|me|you|ユーザー|私)|assistant|claude|chatgpt|codex|gemini|ai|アシスタント/,
    /\**\s*/,
    /(?:[([][^)\]]*[)\]]\**\s*)?/, // A remark in brackets
    /(?:[:：]\**|$)\s*/,
  ],
  'iu',
)
// A tool writes its block between comments such as <!-- tool:start --> and <!-- tool:end -->, often under a heading.
const GENERATED_BLOCK = inOrder(
  [/(?:(?<=^|\n)#+ .*\s*)?/, /<!--[^>\n]*\b(?:start|begin)\b[^>\n]*-->/, /[\s\S]*?/, /<!--[^>\n]*\bend\b[^>\n]*-->|$/],
  'gi',
)
// A long paragraph is cut at the end of a line if it can be, or else after a sentence or a word, or else anywhere.
const PIECE = anyOf([/[\s\S]{1,600}(?:\n|$)/, /[\s\S]{1,600}(?:[。.] ?| )/, /[\s\S]{1,600}/], 'gu')
const PASTE_IN_HISTORY = /\[(?:Pasted text|Image) #\d+[^\]]*\]/g

/** `cwd` is the project that the log belongs to, unless its frontmatter names another. */
export type Log = { file: string; cwd: string; daily: boolean }
type Fields = ReturnType<typeof frontmatter>['fields']
type Turn = Pick<Typed, 'text' | 'context'>

export function findLogs(run: Run, onlyProject?: string): Log[] {
  return [...dailyLogs(run, onlyProject), ...logsInLogDir(run)]
}

function dailyLogs(run: Run, onlyProject?: string): Log[] {
  if (run.settings.DREAM_MEMORY_TYPE !== 'openclaw') return []
  const logs: Log[] = []
  for (const cwd of onlyProject ? [onlyProject] : allProjects(run)) {
    const dir = memoryDir(run, cwd) ?? cwd
    for (const folder of [dir, path.join(dir, 'memory')]) {
      const names = listDir(folder).filter((name) => DAILY_LOG.test(name))
      for (const name of names) logs.push({ file: path.join(folder, name), cwd, daily: true })
    }
  }
  return logs
}

function logsInLogDir(run: Run): Log[] {
  if (!run.settings.DREAM_LOG_DIR) return []
  const cwd = path.resolve(run.settings.DREAM_LOG_DIR)
  if (!fs.existsSync(cwd)) {
    run.warn(`Skipped DREAM_LOG_DIR: ${cwd} does not exist.`)
    return []
  }
  const isHidden = (name: string): boolean => /(^|\/)\./.test(name)
  return fs
    .readdirSync(cwd, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.md$/i.test(name) && !isHidden(name))
    .map((name) => ({ file: path.join(cwd, name), cwd, daily: false }))
}

/** Gives a message for each paragraph, apart from the turns that are marked as the assistant's. */
export function readLog(run: Run, log: Log): Typed[] {
  const { file } = log
  if (fs.statSync(file).size > MAX_LOG_BYTES) throw new Error(`it is over ${MAX_LOG_BYTES / 1e6} MB. Split it.`)
  const { fields, body } = frontmatter(readText(file) ?? '')
  if (!log.daily && !CONVERSATION.test(fields.record_kind ?? '')) return []
  const time = timeOfLog(file, fields)
  const cwd = projectOfLog(run, fields) ?? log.cwd
  const session = path.basename(file, '.md')
  // Secrets are masked before the text is cut, so that no piece holds half of one.
  const turns = personsTurns(redact(body))
  maskAnswers(turns)
  const messages: Typed[] = []
  for (const turn of turns) {
    for (const piece of turn.text.match(PIECE) ?? []) {
      const text = piece.trim()
      messages.push({ id: `log-${hash(file, text)}`, time, session, cwd, text, context: turn.context, doubt: FROM_LOG })
    }
  }
  return messages
}

function timeOfLog(file: string, fields: Fields): string {
  const digits = path.basename(file).match(/(\d{4})-?(\d\d)-?(\d\d)/)
  const dateInName = digits?.slice(1).join('-')
  const isDate = (text?: string): boolean => /^\d{4}\D/.test(text ?? '') && dayjs(text).isValid()
  const date = [fields.date, fields.created, fields.created_at, dateInName].find(isDate)
  if (!date) throw new Error('it has no date. Add `date: YYYY-MM-DD` to its frontmatter or its name.')
  return dayjs(date).toISOString()
}

/** The project that the frontmatter gives, as a path or as a folder's name. */
function projectOfLog(run: Run, { cwd, project }: Fields): string | undefined {
  const given = [cwd, project].map((dir) => expand(dir ?? '')).find(path.isAbsolute)
  if (given || !project) return given
  // Excluded projects come first, so that a log is not sent when two folders share its project's name.
  const known = [...excluded(run), ...allProjects(run)]
  return known.find((dir) => fold(path.basename(dir)) === fold(project))
}

/** A paragraph is the person's until the log names another speaker. */
function personsTurns(body: string): Turn[] {
  const turns: Turn[] = []
  let isPerson = true
  let context = ''
  for (const paragraph of paragraphsOf(body)) {
    const [firstLine, ...rest] = paragraph.split('\n')
    const speaker = firstLine.match(SPEAKER)
    if (speaker) isPerson = Boolean(speaker.groups?.person)
    const opening = firstLine.replace(speaker ? SPEAKER : HEADING, '')
    const text = [opening, ...rest].join('\n').trim()
    if (!text) continue
    if (isPerson) turns.push({ text, context })
    else context = text
  }
  return turns
}

/** A speaker's name or a heading starts a paragraph, even with no blank line before it. */
function paragraphsOf(body: string): string[] {
  const lines = withoutDreams(body.replace(GENERATED_BLOCK, '\n\n')).trim().split(/\r?\n/)
  const spaced = lines.map((line) => (SPEAKER.test(line) || HEADING.test(line) ? `\n${line}` : line.trimEnd()))
  return spaced
    .join('\n')
    .split(/\n{2,}/)
    .map((paragraph) => paragraph.trim())
}

/** What was submitted at the prompt in sessions whose transcripts are gone. It has no replies, and no reasons for refusals. */
export function readHistory(run: Run, file: string): Typed[] {
  const transcripts = sessionFiles(run, () => true)
  const sessionsWithTranscript = new Set(transcripts.map((one) => path.basename(one, '.jsonl')))
  const found: Typed[] = []
  eachRow(file, newChunk(), (_head, bytes) => {
    const row: Record<string, unknown> = rowOf(bytes()) ?? {}
    if (sessionsWithTranscript.has(String(row.sessionId))) return
    const message = historyMessage(row)
    if (message) found.push(message)
  })
  return found
}

function historyMessage({ display, timestamp, project, sessionId }: Record<string, unknown>): Typed | undefined {
  const when = dayjs(Number(timestamp))
  if (typeof display !== 'string' || typeof project !== 'string' || !when.isValid()) return undefined
  const isShellCommand = display.startsWith('!')
  const text = isShellCommand ? '' : ownWords(display.replace(PASTE_IN_HISTORY, PASTED))
  // The history lacks Claude's questions. A lone odd word teaches nothing, and may be a password that Claude asked for.
  if (!hasWords(text) || looksLikeSecret(text)) return undefined
  const time = when.toISOString()
  const session = String(sessionId ?? when.format('YYYY-MM-DD'))
  return { id: `history-${hash(time, text)}`, time, session, cwd: project, text, context: '' }
}
