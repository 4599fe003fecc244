// Reads Markdown logs: OpenClaw's daily logs, and the conversations in a Second Brain folder (DREAM_LOG_DIR).
// Run: tsx logs.ts FILE
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { fold } from './compare.ts'
import { frontmatter } from './frontmatter.ts'
import { expand, hash, listDir, readText, script, settings, usageError, warn } from './helpers.ts'
import { allProjects, excluded, memoryDir } from './projects.ts'
import { redact } from './redact.ts'
import type { Typed } from './transcript.ts'

export const DAILY_LOG = /^\d{4}-\d\d-\d\d.*\.md$/
const CONVERSATION = /^(interactive|dialogue)\b/i
const SPEAKER =
  /^[^\p{L}]{0,40}(?:(user|human|me|you|ユーザー|私)|assistant|claude|chatgpt|codex|gemini|ai|アシスタント)\**\s*(?:[([][^)\]]*[)\]]\**\s*)?(?:[:：]\**|$)\s*/iu
const MAX_LOG_BYTES = 10_000_000
const PIECE = /[\s\S]{1,600}(?:\n|$)|[\s\S]{1,600}(?:[。.] ?| )|[\s\S]{1,600}/gu

/** `cwd` is the project that the log belongs to, unless its frontmatter names another. */
export type Log = { file: string; cwd: string; daily: boolean }

export function findLogs(only?: string): Log[] {
  const { DREAM_MEMORY_TYPE, DREAM_LOG_DIR } = settings()
  const logs: Log[] = []
  for (const cwd of DREAM_MEMORY_TYPE !== 'openclaw' ? [] : only ? [only] : allProjects()) {
    const dir = memoryDir(cwd) ?? cwd
    for (const folder of [dir, path.join(dir, 'memory')])
      for (const name of listDir(folder))
        if (DAILY_LOG.test(name)) logs.push({ file: path.join(folder, name), cwd, daily: true })
  }
  if (!DREAM_LOG_DIR) return logs
  const cwd = path.resolve(DREAM_LOG_DIR)
  if (!fs.existsSync(cwd)) warn(`Skipped DREAM_LOG_DIR: ${cwd} does not exist.`)
  else
    for (const name of fs.readdirSync(cwd, { recursive: true, encoding: 'utf8' }))
      if (/\.md$/i.test(name) && !/(^|\/)\./.test(name)) logs.push({ file: path.join(cwd, name), cwd, daily: false })
  return logs
}

/** An excluded project goes first, so that a name which two folders share is not sent. */
const projectNamed = (name?: string): string | undefined =>
  name ? [...excluded(), ...allProjects()].find((dir) => fold(path.basename(dir)) === fold(name)) : undefined

/** A message for each paragraph, less the turns that are marked as the assistant's. */
export function readLog({ file, cwd, daily }: Log): Typed[] {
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
  const home = given ?? projectNamed(fields.project) ?? cwd
  const session = path.basename(file, '.md')
  const messages: Typed[] = []
  let mine = true
  let context = ''
  // Masked before it is split, so that no piece holds half a secret.
  const lines = redact(body).trim().split(/\r?\n/)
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
        })
  }
  return messages
}

script(
  import.meta.url,
  'tsx logs.ts FILE\n\nPrints the messages of one Markdown log, a JSON line each.',
  {},
  ({ words }) => {
    if (words.length !== 1) throw usageError('Give one Markdown file.')
    for (const message of readLog({ file: words[0], cwd: process.cwd(), daily: true }))
      console.log(JSON.stringify(message))
  },
)
