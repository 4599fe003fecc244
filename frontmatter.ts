// Reads a Markdown file's frontmatter by line, because real notes hold invalid YAML such as `description: a: b`.
// Run: tsx frontmatter.ts < FILE
import fs from 'node:fs'
import { script } from './helpers.ts'

const BLOCK = /^\uFEFF?---[ \t]*\r?\n([\s\S]*?\n)??---[ \t]*(?:\r?\n|$)/
const FIELD = /^([ \t]*)([\w-]+)[ \t]*:[ \t]*(?:[>|][+-]?[ \t]*((?:\r?\n\1[ \t]+.*)+)|(.*))/gm

/** Nested keys are read as if they were at the top. `head` and `body` add up to the text. */
export function frontmatter(text: string): { fields: Record<string, string | undefined>; head: string; body: string } {
  const [head, block] = text.match(BLOCK) ?? ['']
  const fields = [...(block ?? '').matchAll(FIELD)].map(([, , key, folded, value]) => [
    key.toLowerCase(),
    folded?.replace(/\s+/g, ' ').trim() ?? unquote(value.trim()),
  ])
  return { fields: Object.fromEntries(fields), head, body: text.slice(head.length) }
}

const unquote = (value: string): string =>
  value.match(/^"(.*)"$/)?.[1].replace(/\\(["\\])/g, '$1') ??
  value.match(/^'(.*)'$/)?.[1].replaceAll("''", "'") ??
  value

script(import.meta.url, 'tsx frontmatter.ts < FILE\n\nPrints the frontmatter as dream reads it.', {}, () => {
  console.log(JSON.stringify(frontmatter(fs.readFileSync(0, 'utf8')).fields))
})
