// Writes a person's words so that Claude Code, and any other reader of Markdown or YAML, takes them as text.
import { anyOf, oneLine } from './text.ts'

// A code span is text already. It opens and closes with the same number of backticks.
const CODE_SPAN = /(?<!`)(?<ticks>`+)[^`]+\k<ticks>(?!`)/
const STRAY_BACKTICK = /`/
const BACKSLASH_BEFORE_PUNCTUATION = /\\(?=[!-/:-@[-`{-~])/
// Claude Code imports the file that `@name` names, unless the `@` is inside a word, as in an address.
const IMPORT_MARK = /(?<![a-z\d])@/
const TAG_OR_LINK = /[<[\]]/
const SPECIAL = anyOf([CODE_SPAN, STRAY_BACKTICK, BACKSLASH_BEFORE_PUNCTUATION, IMPORT_MARK, TAG_OR_LINK], 'gi')
// A line that starts like this would be a heading, a quotation, a table row, a code block, a comment or a list item.
const OPENS_MARKUP = /^(#|>|\||```|~~~|<!--|\d+\) )/
// A line that starts with a link would be read as a pointer to a note.
const OPENS_POINTER = /^((?:[-*+] |\d+\. )?[*_]*)\[(?=\[|[^\]]*\]\()/

/** The words as they can start a line. */
export function withPlainStart(text: string): string {
  return text.replace(OPENS_MARKUP, '\\$1').replace(OPENS_POINTER, '$1\\[')
}

/** One line for an instruction file, with a backslash before each character that would be more than text. */
export function literal(text: string): string {
  const escaped = oneLine(text).replace(SPECIAL, (found, ticks) => (ticks ? found : `\\${found}`))
  return withPlainStart(escaped)
}

/** A YAML string. Claude Code ends frontmatter at the first `---`, even inside a line, so that is spelt with an escape. */
export const yamlString = (text: string): string => JSON.stringify(text).replace(/(?<=-)-(?=-)/g, '\\u002d')
