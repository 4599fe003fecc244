// Lays out the morning page as one self-contained HTML text. Its look is in page*.css, and its controls are in page.js.
// When a page becomes the record of a past night, page-past.ts finds its controls by their tags and classes.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { SKILL_DIR, tilde } from '../locations.ts'
import type { Run } from '../run.ts'
import { clip } from '../text/text.ts'
import { collapsed, type Html, html, markdownView, type Piece, trusted } from './html.ts'
import type { Morning } from './morning.ts'
import { changeSections } from './page-changes.ts'
import { indexesSection, nightsSection, repeatsSection } from './page-charts.ts'
import { knownSection } from './page-known.ts'
import { dayLink } from './page-parts.ts'
import { remindersSection } from './page-reminders.ts'
import { repeatedSection } from './page-repeated.ts'
import { commandBar, reviewSection, waitingList } from './page-review.ts'

const MAX_DIARY_CHARS = 60_000
const STYLE_SHEETS = ['page.css', 'page.night.css', 'page.known.css', 'page.charts.css']

/** `previousDay` is the day of the page before this one, if there is one. */
export function render(run: Run, data: Morning, previousDay?: string): string {
  const { t } = run
  const style = STYLE_SHEETS.map(readAsset).join('')
  const script = readAsset('page.js')
  const changes = changeSections(run, data)
  const page = html`<!doctype html>
<html lang="${run.settings.DREAM_LANG}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${securityPolicy(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>🌙 ${t`Dream`} ${data.day}</title>
<style>${trusted(style)}</style>
</head>
<body data-copied="${t`Copied`}" data-refused="${t`Selected: copy it yourself`}"><main>
${header(run, data, previousDay)}
${waitingList(run, data.items)}
${changes.night}
${reviewSection(run, data)}
${diarySection(run, data)}
${repeatedSection(run, data.repeated)}
${remindersSection(run, data.reminders)}
${knownSection(run, data.known)}
${changes.otherRuns}
<div class="pair">
${indexesSection(run, data.indexes)}
${nightsSection(run, data.nights)}
${repeatsSection(run, data.weeks)}
</div>
${footer(data.diary)}
</main>
${commandBar(run)}
<script>${trusted(script)}</script>
</body>
</html>
`
  return page.markup
}

/** A browser drops carriage returns before it hashes a script, so a checkout with CRLF must lose them here too. */
export function readAsset(name: string): string {
  return fs.readFileSync(path.join(SKILL_DIR, name), 'utf8').replaceAll('\r', '')
}

/** The page may load nothing and send nothing, and may run only this script. */
function securityPolicy(script: string): string {
  const digest = createHash('sha256').update(script).digest('base64')
  const rules = [
    "default-src 'none'",
    "style-src 'unsafe-inline'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'sha256-${digest}'`,
  ]
  return rules.join('; ')
}

function header(run: Run, { day, only, repeated }: Morning, previousDay?: string): Html {
  const { t } = run
  const locale = run.settings.DREAM_LANG === 'ja' ? 'ja' : 'en-GB'
  const date = dayjs(day).toDate().toLocaleDateString(locale, { dateStyle: 'full' })
  const failing = repeated.filter(({ isOpen }) => isOpen).length
  const links = [
    html`<a href="#known">${t`All lessons`}</a>`,
    failing > 0 && html`<a href="#failing">${t`${failing} failing`}</a>`,
    dayLink(previousDay, t`Previous`),
    html`<a href="index.html">${t`All nights`}</a>`,
  ]
  const filter = only && html`<p class="filter">${t`Only ${tilde(only)} is shown.`}</p>`
  return html`<header><h1>🌙 ${date}</h1><nav class="now">${links}</nav>
${filter}</header>`
}

/** The diary speaks of every project, so the page of one project leaves it out. */
function diarySection({ t }: Run, { day, only, entry }: Morning): Piece {
  if (only) return undefined
  const body = markdownView(entry.body || t`No dream yet.`)
  const date = entry.day !== day && html`<small>${entry.day}</small>`
  return html`<section id="diary"><h2>${t`Diary`}</h2>${body}${date}</section>`
}

function footer(diary: string): Piece {
  if (!diary) return undefined
  const body = markdownView(clip(diary, MAX_DIARY_CHARS))
  return html`<footer class="now">${collapsed('DREAMS.md', body)}</footer>`
}
