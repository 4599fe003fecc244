// Decides which words of a transcript row are the person's own. Row shapes that are not listed here are ignored.
import { anyOf, inOrder } from '../text/patterns.ts'

export const PASTED = '[pasted]'
/** This tag marks another tool's session, which is fed what happens in the person's. */
export const OBSERVED = '<observed_from_primary_session>'
const SUGGESTED = 'from a suggestion that Claude wrote and you accepted'
const CLICKED = 'from an option that Claude wrote and you chose'

const INTERRUPTION = /\[Request interrupted/
const REFUSAL_NOTICE = /The user doesn't want to proceed|Permission (?:for|to) /
/** Claude Code writes one of these when the person interrupts Claude or refuses a tool. */
export const STOP = inOrder([/^/, anyOf([INTERRUPTION, REFUSAL_NOTICE])])
const REFUSAL_WITH_REASON = inOrder([
  /^/,
  REFUSAL_NOTICE,
  /[\s\S]*?(?:the user said:|reason for the rejection:)/,
  /(?<reason>[\s\S]*)/,
])

// Text that begins like this was written by a machine, though its row's type is `user`.
const MACHINE_OPENINGS = anyOf([
  /<(?:task-notification|agent-notification|teammate-message|local-command-|bash-|user-prompt-submit-hook|tick>)/,
  INTERRUPTION,
  /Implement the following plan:/,
  /This session is being continued from a previous/,
  /Caveat: The messages below/,
  /Stop hook feedback:|Operation stopped by hook/,
  /\{\s*"task_id"\s*:/,
  /The user wants to clarify these questions|The user has indicated they have provided enough/,
])
const MACHINE = inOrder([/^/, MACHINE_OPENINGS])
const BARE_COMMAND = /^\/[\w:-]+$/
const WRAPPED_IN_TAGS = /^<[a-z][^>]*>[\s\S]*<\/[\w:-]+>$/i
const FORMATTING_TAG = anyOf([
  /b|strong|i|em|u|s|strike|del|ins|mark|small|big|sub|sup|span|font|center/,
  /code|kbd|samp|var|tt|pre|q|cite|abbr|blockquote/,
  /a|p|br|div|h[1-6]|ul|ol|li/,
])
const STARTS_WITH_FORMATTING = inOrder([/^</, FORMATTING_TAG, /[\s/>]/], 'i')
// Tools name their tags with a dash or an underscore, and HTML does not.
const MACHINE_TAG = /<\/[a-z]+[_-]/i
const LEADING_WRAPPER = /^<([a-z]+[_-][\w-]+)[^>]*>[\s\S]*<\/\1>/i
const INJECTED = /<(system-reminder|system[_-]instruction|ide_\w+)(?: [^>\n]*)?>[\s\S]*?(?:<\/\1>|$)/g
const PASTE = /<pasted_content( id="[^"]*")?>[\s\S]*?(?:<\/pasted_content\1>|$)/g
const CONTROL_CHARACTER = /[^\P{Cc}\n\t]/gu

// Only dream writes these lines, in DREAMS.md and in its excerpt.
const DREAMS_LINE = anyOf([
  /^\W*# (?:Dreams|夢)$/,
  /^\W*## (?:🌙|What Claude Learned|Awaiting Review|Dream Diary|(?:Deep|Light) Sleep)/,
  /^\W*## (?:Claude が学んだこと|昇格レビュー待ち|夢日記|[深浅]い眠り)/,
  /^\W*### \d{4}-\d\d-\d\d$/,
  /dream'? undo [0-9a-f]{8}`$/,
  /\(id: [0-9a-f]{8} \|/,
  /<!-- dream \w+ -->/,
  /^\d+ awaiting review\.$|^レビュー待ち \d+ 件。$/,
  /^Tick `\[x\]` to accept/,
])
const HEADING = /^\W*#/

// Older versions do not mark a paste. One from a terminal starts at a shell prompt or at Claude Code's banner,
// and ends before a paragraph of prose.
const OUTPUT_LINE_START = /[^\p{L}\n]|\w{0,30}(?:error|warn|fatal|fail|pass|traceback|npm )/u
const TERMINAL_START = /(?<=^|\n)[❯➜] .*(?=\n)|▐▛█+▜▌/
const BEFORE_PROSE = new RegExp(`(?=\\n\\n(?!${OUTPUT_LINE_START.source})\\p{L}|$)`, 'u')
const TERMINAL_PASTE = inOrder([TERMINAL_START, /[\s\S]*?/, BEFORE_PROSE], 'giu')
const OUTPUT_LINE = inOrder([/^/, OUTPUT_LINE_START], 'iu')

export type Block = {
  type?: string
  text?: string
  id?: string
  name?: string
  tool_use_id?: string
  content?: string | Block[]
  is_error?: boolean
  input?: Record<string, unknown>
}
type Question = { question?: string; options?: { label?: string }[] }
type Answers = {
  questions?: Question[]
  answers?: Record<string, unknown>
  annotations?: Record<string, { notes?: string }>
}
export type Row = {
  type?: string
  subtype?: string
  operation?: string
  uuid?: string
  sessionId?: string
  timestamp?: string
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
  permissionDecision?: { source?: unknown }
  toolUseResult?: Answers
}
/** `context` is the question that the words answer. `doubt` says that Claude wrote them, and the person only agreed. */
export type Words = { text: string; context?: string; doubt?: string }

export const blocksOf = (row?: Row): Block[] => (Array.isArray(row?.message?.content) ? row.message.content : [])

export function isMachine(row: Row): boolean {
  const { origin, isMeta } = row.attachment ?? row
  if (isMeta || row.isSidechain || row.isCompactSummary) return true
  const isTimer =
    row.promptSource === 'system' || row.turnOrigin === 'scheduled' || row.subtype === 'scheduled_task_fire'
  // Older versions name no origin.
  const author = origin?.kind ?? 'human'
  return isTimer || author !== 'human'
}

/** The person's words in a row. A message's id depends on its place in this list, so add new kinds at the end. */
export function typedIn(row: Row): Words[] {
  if (isMachine(row)) return []
  const found: Words[] = []
  for (const candidate of candidates(row)) {
    const words = { ...candidate, text: ownWords(candidate.text) }
    if (row.promptSource === 'suggestion_accepted') words.doubt = SUGGESTED
    if (hasWords(words.text)) found.push(words)
  }
  return found
}

/** Whether a text has more in it than the marks of pastes. */
export const hasWords = (text: string): boolean => text.replaceAll(PASTED, '').trim() !== ''

function candidates(row: Row): Words[] {
  const { type, attachment } = row
  if (type === 'queue-operation' && row.operation === 'enqueue') return [{ text: textIn(row.content) }]
  if (type === 'system' && row.subtype === 'local_command' && textIn(row.content).startsWith('<command-'))
    return [{ text: textIn(row.content) }]
  if (attachment?.type === 'queued_command' && (attachment.commandMode ?? 'prompt') === 'prompt')
    return [{ text: textIn(attachment.prompt) }]
  if (type !== 'user' && type !== 'human') return []
  const words = inUserRow(row)
  const remark = remarkOnDecision(row)
  if (!remark) return words
  const isNew = !words.some(({ text }) => text.trim() === remark.trim())
  return isNew ? [...words, { text: remark }] : words
}

function inUserRow(row: Row): Words[] {
  if (typeof row.userFeedback === 'string') return [{ text: row.userFeedback }]
  const answers = row.toolUseResult?.answers
  if (answers && !Array.isArray(answers)) return inAnswers(row.toolUseResult ?? {})
  const content = row.message?.content ?? (typeof row.message === 'string' ? row.message : row.content)
  const results = Array.isArray(content) ? content.filter((block) => block?.type === 'tool_result') : []
  if (!results.length) return [{ text: textIn(content) }]
  return results.map((block) => ({ text: reasonForRefusal(block) }))
}

function reasonForRefusal(result: Block): string {
  // A command that worked may have printed the words of a refusal.
  if (result.is_error === false) return ''
  return textIn(result.content).match(REFUSAL_WITH_REASON)?.groups?.reason ?? ''
}

/** What the person typed with an approval ("Yes, and..."). Text beside a result that a hook or a rule allowed is not theirs. */
function remarkOnDecision(row: Row): string {
  const source = row.permissionDecision?.source
  const isByPerson = typeof source === 'string' && source.startsWith('user_')
  return isByPerson ? textIn(blocksOf(row)) : ''
}

/** Gives each question's answer. Where the person both chose options and typed, the typed part is a message of its own. */
function inAnswers({ questions, answers = {}, annotations }: Answers): Words[] {
  const found: Words[] = []
  const remarks: Words[] = []
  for (const [question, answer] of Object.entries(answers)) {
    const given = [answer, annotations?.[question]?.notes].flat().filter((part) => typeof part === 'string')
    const labels = labelsOf(questions, question)
    const parts = [...new Set(given.flatMap((part) => splitChoices(part, labels)))]
    const chosen = parts.filter((part) => labels.includes(part)).join('\n')
    const typed = parts.filter((part) => !labels.includes(part)).join('\n')
    if (chosen) {
      found.push({ text: chosen, context: question, doubt: CLICKED })
      remarks.push({ text: typed, context: `${question}\n${chosen}` })
    } else found.push({ text: typed, context: question })
  }
  return [...found, ...remarks]
}

function labelsOf(questions: Question[] | undefined, question: string): string[] {
  const options = Array.isArray(questions) && questions.find((one) => one?.question === question)?.options
  if (!Array.isArray(options)) return []
  return options.flatMap((option) => (typeof option?.label === 'string' ? option.label.trim() : []))
}

/** Several choices come as one string, "First, Second, typed words". This gives each label, and then the rest. */
function splitChoices(answer: string, labels: string[]): string[] {
  // A label may have a comma in it, and may begin with another label.
  const longestFirst = labels.toSorted((a, b) => b.length - a.length)
  const chosen: string[] = []
  let rest = answer.trim()
  while (rest) {
    const label = longestFirst.find((one) => rest === one || rest.startsWith(`${one}, `))
    if (label === undefined) break
    chosen.push(label)
    rest = rest.slice(`${label}, `.length)
  }
  if (!chosen.length) return [answer]
  return rest ? [...chosen, rest] : chosen
}

/** The text of a string or of a list of blocks. With `ownOnly`, blocks that a machine wrote are left out. */
export function textIn(content: unknown, ownOnly = true): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : ''
  const texts = content.map((block) => (block?.type === 'text' && typeof block.text === 'string' ? block.text : ''))
  return texts.filter((text) => text && !(ownOnly && MACHINE.test(text))).join('\n')
}

/** A prompt without what was pasted or injected into it. Empty if a machine wrote all of it. */
export function ownWords(raw: string): string {
  let text = raw.replace(/\r\n?/g, '\n').replace(PASTE, PASTED).replace(INJECTED, '').trim()
  if (MACHINE.test(text)) return ''
  if (text.startsWith('<command-')) return commandWithArguments(text)
  if (BARE_COMMAND.test(text) || isMachineWrapper(text)) return ''
  text = text.replace(LEADING_WRAPPER, PASTED)
  text = withoutDreams(text)
  text = text.replace(TERMINAL_PASTE, withoutOutput)
  return text.replace(CONTROL_CHARACTER, '').trim()
}

/** A slash command with no arguments says nothing. */
function commandWithArguments(text: string): string {
  const name = text.match(/<command-name>(.*?)<\/command-name>/)?.[1] ?? ''
  const args = text.match(/<command-args>([\s\S]*?)(?:<\/command-args>|$)/)?.[1].trim()
  return args ? `${name} ${args}`.trim() : ''
}

/** A person may put a whole message in `<b>`. Any other tag around one is a tool's, and new ones appear with each release. */
function isMachineWrapper(text: string): boolean {
  if (!WRAPPED_IN_TAGS.test(text)) return false
  return !STARTS_WITH_FORMATTING.test(text) || MACHINE_TAG.test(text)
}

/** Cuts pasted terminal output, and keeps the words after its last line. */
function withoutOutput(paste: string): string {
  const lines = paste.split('\n')
  const lastOutput = lines.findLastIndex((line) => OUTPUT_LINE.test(line))
  return [PASTED, ...lines.slice(lastOutput + 1)].join('\n')
}

const isDreams = (line: string): boolean => DREAMS_LINE.test(line.trim())

/** Cuts dream's own words that were pasted back, from the first line that only dream writes to the last. */
export function withoutDreams(text: string): string {
  const lines = text.split('\n')
  // Headings alone prove nothing, because anyone may write them.
  if (lines.filter(isDreams).every((line) => HEADING.test(line))) return text
  const first = lines.findIndex(isDreams)
  const last = lines.findLastIndex(isDreams)
  // What follows dream's heading is dream's too.
  const after = HEADING.test(lines[last]) ? [] : lines.slice(last + 1)
  return [...lines.slice(0, first), PASTED, ...after].join('\n')
}
