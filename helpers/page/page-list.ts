// The text of index.html, which lists the nights. The person may keep their own content in the same file.

import type { Run } from '../run.ts'
import { html, trusted } from './html.ts'
import { readAsset } from './page.ts'
import { pageNameOf } from './page-parts.ts'

const ENTRY = /<li><a href="dreams-([\d-]{10})\.html">.*?<\/li>/g
const BODY_END = /<\/body\s*>/gi

const NIGHTS = /<ul class="dreams">.*?<\/ul>\n/s

/** The file as released versions began it. */
const BARE_LIST = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Dreams</title>
<body style="font: 1.1rem/2 system-ui, sans-serif; max-width: 40rem; margin: 3rem auto">
</body>
`

/** A file that is missing, or bare and never edited, gets the look of the pages. Any other is the person's, and stays. */
export function styledList({ t, settings }: Run, list: string): string {
  if (list && list.replace(NIGHTS, '') !== BARE_LIST) return list
  const page = html`<!doctype html>
<html lang="${settings.DREAM_LANG}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${t`Dreams`}</title>
<style>${trusted(readAsset('page.css'))}</style>
<body class="nights">
<header><h1>${t`All nights`}</h1>
<nav><a href="dreams.html">${t`Today`}</a><a href="dreams.html#known">${t`All lessons`}</a></nav></header>
${trusted(list.match(NIGHTS)?.[0] ?? '')}</body>
</html>
`
  return page.markup
}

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
