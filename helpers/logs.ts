// Messages that are not in a transcript: Markdown logs, and Claude Code's history of prompts.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { fold } from './compare.ts'
import { listDir, readText } from './disk.ts'
import { excluded } from './exclusions.ts'
import { DAILY_LOG, expand } from './locations.ts'
import { frontmatter } from './markdown.ts'
import { memoryDir } from './memory-dir.ts'
import { allProjects } from './places.ts'
import { redact } from './redact.ts'
import type { Run } from './run.ts'
import { hash } from './text.ts'
import { eachRow, newChunk, rowOf, type Typed } from './transcript.ts'
import { sessionFiles } from './transcript-files.ts'
import { ownWords, PASTED, withoutDreams } from './typed.ts'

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

/** What was submitted at the prompt in sessions whose transcripts are gone. It has no replies, and no reasons for refusals. */
export function readHistory(run: Run, file: string): Typed[] {
  const kept = new Set(sessionFiles(run, () => true).map((one) => path.basename(one, '.jsonl')))
  const found: Typed[] = []
  eachRow(file, newChunk(), (_, bytes) => {
    const row: Record<string, unknown> = { ...rowOf(bytes()) }
    const { display, timestamp, project: cwd, sessionId } = row
    const when = dayjs(Number(timestamp))
    if (typeof display !== 'string' || typeof cwd !== 'string' || !when.isValid() || kept.has(String(sessionId))) return
    const text = ownWords(display.replace(/^!.*/s, '').replace(/\[(Pasted text|Image) #\d+[^\]]*\]/g, PASTED))
    const [time, session] = [when.toISOString(), String(sessionId ?? when.format('YYYY-MM-DD'))]
    if (text.replaceAll(PASTED, '').trim())
      found.push({ id: `history-${hash(time, text)}`, time, session, cwd, text, context: '' })
  })
  return found
}
