// The text of index.html, which lists the nights. The person may keep their own content in the same file.
import { pageNameOf } from './page-parts.ts'

const ENTRY = /<li><a href="dreams-([\d-]{10})\.html">.*?<\/li>/g
const BODY_END = /<\/body\s*>/gi

export const EMPTY_LIST = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Dreams</title>
<body style="font: 1.1rem/2 system-ui, sans-serif; max-width: 40rem; margin: 3rem auto">
</body>
`

/** Adds a day among the other days, newest first, and changes no other byte. */
export function withDay(list: string, day: string): string {
  const eol = list.includes('\r\n') ? '\r\n' : '\n'
  const entry = `<li><a href="${pageNameOf(day)}">🌙 ${day}</a></li>`
  const insert = (at: number, text: string): string => list.slice(0, at) + text + list.slice(at)

  const entries = [...list.matchAll(ENTRY)]
  const firstOlder = entries.find(([, entryDay]) => entryDay < day)
  if (firstOlder) return insert(firstOlder.index, entry + eol)
  const last = entries.at(-1)
  if (last) return insert(last.index + last[0].length, eol + entry)

  const bodyEnd = [...list.matchAll(BODY_END)].at(-1)
  const firstList = ['<ul class="dreams">', entry, '</ul>', ''].join(eol)
  return insert(bodyEnd?.index ?? list.length, firstList)
}
