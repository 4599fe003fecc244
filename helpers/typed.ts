// Decides which words of a transcript row are the person's own. Row shapes that are not listed here are ignored.

// Text that begins like this was written by a machine, though its row's type is `user`.
const MACHINE =
  /^(<((task|agent)-notification|teammate-message|local-command-|bash-|user-prompt-submit-hook|tick>)|\[Request interrupted|Implement the following plan:|This session is being continued from a previous|Caveat: The messages below|Stop hook feedback:|Operation stopped by hook|\{\s*"task_id"\s*:|The user wants to clarify these questions|The user has indicated they have provided enough)/
// No person types a tag around a whole message, and a command with no arguments says nothing.
const WORDLESS = /^<[a-z][^>]*>[\s\S]*<\/[\w:-]+>$|^\/[\w:-]+$/i
const LEADING_WRAPPER = /^<([a-z]+[_-][\w-]+)[^>]*>[\s\S]*<\/\1>/i
/** Another tool's session, which is fed what happens in the person's. */
export const OBSERVED = '<observed_from_primary_session>'
export const STOP = /^(\[Request interrupted|The user doesn't want to proceed|Permission (?:for|to) )/
// Lines that only dream writes: in DREAMS.md, and in its excerpt.
const DREAMS =
  /^\W*# (Dreams|夢)$|dream'? undo [0-9a-f]{8}`$|^\W*## (🌙|What Claude Learned|Claude が学んだこと|Awaiting Review|Dream Diary|(Deep|Light) Sleep|昇格レビュー待ち|夢日記|[深浅]い眠り)|\(id: [0-9a-f]{8} \||<!-- dream \w+ -->|^\d+ awaiting review\.$|^レビュー待ち \d+ 件。$|^Tick `\[x\]` to accept|^\W*### \d{4}-\d\d-\d\d$/
const INJECTED = /<(system-reminder|system[_-]instruction|ide_\w+)(?: [^>\n]*)?>[\s\S]*?(?:<\/\1>|$)/g
const PASTE = /<pasted_content( id="[^"]*")?>[\s\S]*?(?:<\/pasted_content\1>|$)/g
const REFUSAL =
  /^(?:The user doesn't want to proceed|Permission (?:for|to) )[\s\S]*?(?:the user said:|reason for the rejection:)([\s\S]*)/
// Older versions do not mark a paste. One from a terminal starts at a shell prompt or Claude Code's banner.
// It ends at a paragraph of prose.
const OUTPUT = '[^\\p{L}\\n]|\\w{0,30}(?:error|warn|fatal|fail|pass|traceback|npm )'
const TERMINAL = new RegExp(`(?:(?<=^|\\n)[❯➜] .*(?=\\n)|▐▛█+▜▌)[^]*?(?=\\n\\n(?!${OUTPUT})\\p{L}|$)`, 'giu')
const TERMINAL_LINE = new RegExp(`^(?:${OUTPUT})`, 'iu')
export const PASTED = '[pasted]'

type Block = Partial<Record<'type' | 'text' | 'id' | 'name' | 'tool_use_id', string>> & {
  content?: string | Block[]
  is_error?: boolean
  input?: Record<string, unknown>
}
export type Row = Partial<Record<'type' | 'subtype' | 'operation' | 'uuid' | 'sessionId' | 'timestamp', string>> & {
  parentUuid?: string | null
  cwd?: string
  entrypoint?: string
  promptSource?: string
  turnOrigin?: string
  prompt?: string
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
    files?: { type?: string; content?: unknown }[]
    content?: unknown
  }
  userFeedback?: string
  toolUseResult?: {
    questions?: unknown
    answers?: Record<string, unknown>
    annotations?: Record<string, { notes?: string }>
  }
}
type Words = { text: string; context?: string }

export const blocksOf = (row?: Row): Block[] => (Array.isArray(row?.message?.content) ? row.message.content : [])

export function isMachine(row: Row): boolean {
  const { origin, isMeta } = row.attachment ?? row
  const isTimer =
    row.promptSource === 'system' || row.turnOrigin === 'scheduled' || row.subtype === 'scheduled_task_fire'
  return Boolean(isMeta || isTimer || row.isSidechain || row.isCompactSummary) || (origin?.kind ?? 'human') !== 'human'
}

export function typedIn(row: Row): Words[] {
  if (isMachine(row)) return []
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

export function textIn(content: unknown, ownOnly = true): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : ''
  const texts = content.map((block) => (block?.type === 'text' && typeof block.text === 'string' ? block.text : ''))
  return texts.filter((text) => text && !(ownOnly && MACHINE.test(text))).join('\n')
}

export function ownWords(raw: string): string {
  const text = raw.replace(/\r\n?/g, '\n').replace(PASTE, PASTED).replace(INJECTED, '').trim()
  if (MACHINE.test(text)) return ''
  if (!text.startsWith('<command-')) {
    const own = WORDLESS.test(text)
      ? ''
      : withoutDreams(text.replace(LEADING_WRAPPER, PASTED)).replace(TERMINAL, withoutOutput)
    return own.replace(/[^\P{Cc}\n\t]/gu, '').trim()
  }
  const args = text.match(/<command-args>([\s\S]*?)(?:<\/command-args>|$)/)?.[1].trim()
  return args ? `${text.match(/<command-name>(.*?)<\/command-name>/)?.[1] ?? ''} ${args}`.trim() : ''
}

/** Cuts pasted terminal output, and keeps the words after its last line. */
function withoutOutput(paste: string): string {
  const lines = paste.split('\n')
  return [PASTED, ...lines.slice(lines.findLastIndex((line) => TERMINAL_LINE.test(line)) + 1)].join('\n')
}

/** Cuts dream's own words, pasted back: from the first line that only dream writes to the last, or to the end after a heading. */
export function withoutDreams(text: string): string {
  const lines = text.split('\n')
  const ours = lines.flatMap((line, n) => (DREAMS.test(line.trim()) ? n : []))
  // Anyone may write such a heading.
  if (ours.every((n) => /^\W*#/.test(lines[n]))) return text
  const last = ours[ours.length - 1]
  return [...lines.slice(0, ours[0]), PASTED, ...(/^\W*#/.test(lines[last]) ? [] : lines.slice(last + 1))].join('\n')
}
