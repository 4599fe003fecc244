// Reads the commands, the examples of output, the links and the headings out of the README, SKILL.md and docs/.
import fs from 'node:fs'
import path from 'node:path'
import MarkdownIt from 'markdown-it'
import { ROOT } from './home.ts'

/** The lines of a code block, and the lines of output that the page says they print. */
export type Block = { lines: string[]; prints: string[] }
/** What stands between one heading and the next. `samples` are its blocks of text, Markdown or source. */
export type Section = {
  page: string
  anchor: string
  blocks: Block[]
  inline: string[]
  samples: string[]
  links: string[]
}

// A block in any other language, or in none, counts as commands.
const NOT_SHELL = ['text', 'markdown', 'ts']
// Inline code is a command if a program's name has more words after it. So `status` is a name, and `git status` a command.
const VARIABLES = /(\w+=\S* )*/.source
const PROGRAM = /(~\/|\.\/)?[a-z.][\w./-]*/.source
const COMMAND = new RegExp(`^${VARIABLES}(${PROGRAM} \\S|dream$)`)
const HTML_LINK = /(?:src|href)="([^"]+)"/g

const markdown = new MarkdownIt({ html: true })
const inDocs = fs.readdirSync(path.join(ROOT, 'docs')).filter((name) => name.endsWith('.md'))
export const PAGES = ['README.md', 'SKILL.md', ...inDocs.map((name) => `docs/${name}`)]
export const SECTIONS = PAGES.flatMap((page) => sectionsOf(page, fs.readFileSync(path.join(ROOT, page), 'utf8')))

export function sectionsOf(page: string, text: string): Section[] {
  const newSection = (anchor: string): Section => ({ page, anchor, blocks: [], inline: [], samples: [], links: [] })
  const sections = [newSection('')]
  const tokens = markdown.parse(text, {})
  for (const [n, token] of tokens.entries()) {
    if (token.type === 'heading_open') sections.push(newSection(anchorOf(tokens[n + 1].content)))
    const section = sections[sections.length - 1]
    if (token.type === 'fence' || token.type === 'code_block') addBlock(section, token.info, token.content)
    if (token.type === 'html_block') section.links.push(...[...token.content.matchAll(HTML_LINK)].map(([, to]) => to))
    for (const child of token.children ?? []) {
      if (child.type === 'code_inline' && COMMAND.test(child.content)) section.inline.push(child.content)
      if (child.type === 'link_open') section.links.push(String(child.attrGet('href')))
      if (child.type === 'image') section.links.push(String(child.attrGet('src')))
    }
  }
  return sections
}

/** A block of `text` is the output of the commands above it in the same section, if there are any. */
function addBlock(section: Section, language: string, content: string): void {
  const lines = content.split('\n').filter((line) => line.trim())
  const commands = section.blocks.at(-1)
  if (!NOT_SHELL.includes(language)) section.blocks.push({ lines, prints: [] })
  else if (language === 'text' && commands) commands.prints.push(...lines)
  else section.samples.push(content)
}

/** The anchor that GitHub gives a heading. */
function anchorOf(heading: string): string {
  const plain = heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, '')
  return plain.replaceAll(' ', '-')
}
