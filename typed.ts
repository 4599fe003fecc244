// Decides which words of a transcript row are the person's own. Row shapes that are not listed here are ignored.
// Run: tsx typed.ts < ROW.json
import fs from 'node:fs'
import { script } from './helpers.ts'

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
  if (type === 'queue-operation' && row.operation === 'enqueue') return [{ text: textOf(row.content) }]
  if (type === 'system' && row.subtype === 'local_command' && /^<command-/.test(textOf(row.content)))
    return [{ text: textOf(row.content) }]
  if (attachment?.type === 'queued_command' && (attachment.commandMode ?? 'prompt') === 'prompt')
    return [{ text: textOf(attachment.prompt) }]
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
  if (!results.length) return [{ text: textOf(content) }]
  return results.map((block) => ({
    text: (block.is_error !== false && textOf(block.content).match(REFUSAL)?.[1]) || '',
  }))
}

function textOf(content: unknown): string {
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

script(
  import.meta.url,
  "tsx typed.ts < ROW.json\n\nPrints the person's words in one transcript row, unmasked.",
  {},
  () => {
    console.log(JSON.stringify(typedIn(JSON.parse(fs.readFileSync(0, 'utf8')))))
  },
)
