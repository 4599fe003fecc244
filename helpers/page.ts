// The morning page as one self-contained HTML text. Its look is in page.css, and its keys in page.js.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import MarkdownIt from 'markdown-it'
import type { Quote } from './changes.ts'
import { diffOf, patch } from './diffs.ts'
import { saidSoOften } from './lessons.ts'
import { SKILL_DIR, statePath, tilde } from './locations.ts'
import { dayOfNight, type Learned, type Morning } from './morning.ts'
import type { NightRecord } from './nights.ts'
import { errorIn, many } from './phrases.ts'
import { nameOf } from './projects.ts'
import { redact } from './redact.ts'
import { type Failing, MIN_MESSAGES, STEPS, type Week } from './repeats.ts'
import type { Item } from './review-items.ts'
import type { Run } from './run.ts'
import { commandLine, quote } from './shell.ts'
import type { JournalEntry } from './steps.ts'
import { fullness, MAX_CHARS, MAX_LINES } from './store.ts'
import { clip, dayOf, timeOf } from './text.ts'

const LESSONS = 5
const QUOTES = 2
// How many diffs are computed for the review list, and again for the runs. The rest name the command that prints them.
const DIFFS = 20
const DIFF_INPUT_CHARS = 200_000
const DIFF_LINES = 300
const NOTES = 12
const INDEXES = 6
const DIARY_CHARS = 60_000

/** What the runs on one page share: the project that is shown, and how many more diffs may be computed. */
type Scope = { only?: string; diffsLeft: number }
/** Only what `html` made is markup; any other value is escaped. */
type Html = { markup: string }
type Piece = Html | string | number | false | undefined | null | Piece[]

// Links and images stay as they were written, so nothing in a diary can lead to the network.
const markdown = new MarkdownIt({ html: false }).disable(['image', 'link', 'autolink', 'reference'])

function markupOf(piece: Piece): string {
  if (Array.isArray(piece)) return piece.map(markupOf).join('')
  if (piece === false || piece === undefined || piece === null) return ''
  return typeof piece === 'object' ? piece.markup : markdown.utils.escapeHtml(redact(String(piece)))
}

const html = (strings: TemplateStringsArray, ...pieces: Piece[]): Html => ({
  markup: String.raw({ raw: strings }, ...pieces.map(markupOf)),
})
const proseView = (text: string): Html =>
  html`<div class="prose">${{ markup: markdown.render(redact(text).replace(/^<!-- dream \w+ -->$/gm, '')) }}</div>`
const foldView = (summary: Piece, body: Piece): Html => html`<details><summary>${summary}</summary>${body}</details>`
const bar = (share: number): Html => html`<span class="bar"><i style="width:${Math.round(share * 100)}%"></i></span>`
const section = (id: string, title: Piece, body: Piece): Html =>
  html`<section id="${id}"><h2>${title}</h2>${body}</section>\n`

const link = (day: string | undefined, words: string): Piece => day && html`<a href="dreams-${day}.html">${words}</a>`

/** `before` is the day of the page before this one. What is marked `now`, `run` or `choice` goes when the page is past. */
export function render(run: Run, data: Morning, before?: string): string {
  const { day, only, diary, entry, items, failing, runs, indexes, nights, weeks } = data
  const { t } = run
  const [style, keys] = ['page.css', 'page.js'].map((name) =>
    fs.readFileSync(path.join(SKILL_DIR, name), 'utf8').replaceAll('\r', ''),
  )
  const policy = `default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; script-src 'sha256-${createHash('sha256').update(keys).digest('base64')}'`
  const scope = { diffsLeft: DIFFS, only }
  const locale = run.settings.DREAM_LANG === 'ja' ? 'ja' : 'en-GB'
  const links = [
    html`<a href="#review">${t`${items.length} to review`}</a>`,
    failing.length > 0 && html`<a href="#failing">${t`${failing.length} failing`}</a>`,
    link(before, t`Previous`),
    html`<a href="index.html">${t`All nights`}</a>`,
  ]
  return html`<!doctype html>
<html lang="${locale.slice(0, 2)}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>🌙 ${t`Dream`} ${day}</title>
<style>${{ markup: style }}</style>
</head>
<body data-copied="${t`Copied`}" data-refused="${t`Selected: copy it yourself`}"><main>
<header><h1>🌙 ${dayjs(day).toDate().toLocaleDateString(locale, { dateStyle: 'full' })}</h1><nav class="now">${links}</nav>
${only && html`<p class="filter">${t`Only ${tilde(only)} is shown.`}</p>`}</header>
${nightView(run, data, scope)}
${reviewView(run, data)}
${!only && html`<section id="diary"><h2>${t`Diary`}</h2>${proseView(entry.body || t`No dream yet.`)}${entry.day !== day && html`<small>${entry.day}</small>`}</section>`}
${
  failing.length > 0 &&
  section(
    'failing',
    t`Lessons that you had to repeat`,
    failing.map((one) => failure(run, one)),
  )
}
${
  runs.length > 0 &&
  section(
    'changes',
    t`Other changes`,
    runs.map((one) => changeView(run, one, scope)),
  )
}
<div class="pair">
${indexes.length > 0 && section('indexes', t`How full each index is`, gauges(run, indexes))}
${nights.length > 0 && section('nights', t`Recent nights`, chart(run, nights))}
${section('score', t`Repeats per 100 messages, by week`, scoreView(run, weeks))}
</div>
${diary !== '' && html`<footer class="now">${foldView('DREAMS.md', proseView(clip(diary, DIARY_CHARS)))}</footer>`}
</main>
<aside id="bar" hidden><small>${t`Paste this into a terminal`}: <b id="counts" data-words="${t`${'{0}'} to accept, ${'{1}'} to reject`}"></b></small>
<code id="command" data-start="${commandLine('promote.ts')}"></code>${copyButton(run)}</aside>
<script>${{ markup: keys }}</script>
</body>
</html>
`.markup
}

/** It has its own style, since it also goes into the pages of release 0.1.0. */
export function pastLinks({ t }: Run, before?: string, after?: string): string {
  const links = [
    link(before, t`Previous`),
    link(after, t`Next`),
    html`<a href="dreams.html">${t`Today`}</a><a href="index.html">${t`All nights`}</a>`,
  ]
  return html`<nav class="past" style="display:flex;flex-wrap:wrap;gap:0 1.25rem;margin-bottom:.75rem"><b>${t`A past night`}</b>${links}</nav>`
    .markup
}

const copyButton = ({ t }: Run): Html => html`<button type="button" aria-live="polite">${t`Copy`}</button>`
const toRun = (run: Run, label: string, command: string): Html =>
  html`<p class="run"><span>${label}</span> <code>${command}</code> ${copyButton(run)}</p>`

/** What the night did: its lessons, then its other changes and the way to take it all back. */
function nightView(run: Run, { day, night, learned, dreams }: Morning, scope: Scope): Html {
  const { t } = run
  const isQuiet = night ? !night.changes : !dreams.length
  const title = learned.length
    ? t`Claude learned ${many(learned.length, 'lesson')}`
    : dreams.length
      ? t`What changed`
      : t`Nothing changed`
  const state = night && [
    html`<p class="quiet"><span class="now">${dayOfNight(night) === day ? t`Last night` : dayOfNight(night)}: </span>${outcome(run, night)}${isQuiet && dreams.length > 0 && `. ${t`Nothing changed in that run; this is from another.`}`}</p>`,
    night.errors.map((error) => html`<p class="error">${errorIn(run.language, error)}</p>`),
  ]
  const cards = learned.map((one) => lessonView(run, one))
  const rest = cards.slice(LESSONS)
  return section('learned', title, [
    state,
    cards.slice(0, LESSONS),
    rest.length > 0 && foldView(t`${rest.length} more`, rest),
    dreams.map((one, n) => changeView(run, one, scope, n === 0 && !isQuiet, learned)),
  ])
}

function lessonView(run: Run, { text, evidence, replaced, takeBack, ...place }: Learned): Html {
  const { t } = run
  return html`<div class="lesson${!takeBack && ' gone'}"><small>${nameOf(place)}${evidence.length > 0 && ` · ${run.show(saidSoOften(evidence))}`}${!takeBack && html` · <b>${t`Taken back`}</b>`}</small>
<h3>${text}</h3>${replaced && html`<p class="quiet">${t`instead of "${replaced}"`}</p>`}${evidence.slice(-1).map(said)}
${takeBack && toRun(run, t`To take it back:`, takeBack)}</div>
`
}

function reviewView(run: Run, { items, lines }: Morning): Html {
  const { t } = run
  const keys = html`<span class="keys"><kbd>j</kbd><kbd>k</kbd> ${t`move`} <kbd>a</kbd> ${t`Accept`} <kbd>r</kbd> ${t`Reject`} <kbd>c</kbd> ${t`Copy`}</span>`
  return section('review', t`Awaiting review`, [
    items.length > 0 ? keys : html`<p class="quiet">${t`Nothing to decide.`}</p>`,
    items.map((one, n) => card(run, one, n < DIFFS ? diffOf(run, one) : undefined)),
    lines.map(
      ({ id, words, state }) =>
        html`<div class="row${id && ' done'}"><p>${words}</p><small>${id && `${t`Done`}: `}${run.show(state)}</small></div>`,
    ),
  ])
}

function card(run: Run, item: Item, diff?: string): Html {
  const { id, text, op, doubt, evidence } = item
  const { axes, score } = item.tag === 'lesson' ? item : { axes: undefined, score: undefined }
  const { t } = run
  const box = (flag: string, label: string): Html =>
    html`<label class="${flag}"><input type="checkbox" autocomplete="off" name="--${flag}" value="${quote(id)}" aria-describedby="t${id}">${label}</label>`
  const bars = Object.entries(axes ?? {}).map(
    ([axis, share]) =>
      html`<span role="img" aria-label="${run.show(axis)} ${share}" title="${share}">${run.show(axis)}${bar(share)}</span>`,
  )
  const earlier = evidence.slice(0, -QUOTES)
  const target = op.op === 'guard' ? t`guard` : (op.op === 'claude-md' || op.op === 'amend') && tilde(op.file)
  const about = [item.project && nameOf(item), evidence.length > 0 && run.show(saidSoOften(evidence))]
    .filter(Boolean)
    .join(' · ')
  return html`<article class="item" tabindex="-1">
<div><small>${about || nameOf(item)}${target && html` <b class="target">→ ${target}</b>`}</small>
<h3 id="t${id}">${text}</h3>${doubt && html`<p class="quiet">${run.show(doubt)}</p>`}</div>
<div class="choice">${box('accept', t`Accept`)}${box('reject', t`Reject`)}</div>
${evidence.length > 0 && html`<div class="wide">${evidence.slice(-QUOTES).map(said)}</div>`}
<div class="wide folds">${diffView(run, diff, 'review', '--diff', id)}${earlier.length > 0 && foldView(run.show(many(earlier.length, 'more quote')), earlier.map(said))}${axes && foldView(t`Score`, html`<div class="axes">${bars}<b>${score?.toFixed(2)}</b></div>`)}</div>
</article>
`
}

const said = ({ quote, time }: Quote): Html => html`<blockquote>${quote} <time>${dayOf(time)}</time></blockquote>`

/** `words` are the command that prints a diff which is missing or cut. */
function diffView(run: Run, diff: string | undefined, ...words: string[]): Html {
  if (diff && !diff.startsWith('---')) return html`<p class="error">${diff}</p>`
  const lines = diff?.trimEnd().split('\n') ?? []
  const kind = (line: string): string =>
    /^(--- |\+\+\+ |@@)/.test(line) ? 'head' : ({ '+': 'plus', '-': 'minus' }[line[0]] ?? '')
  const shown = lines.slice(0, DIFF_LINES).map((line) => html`<span class="${kind(line)}">${line}\n</span>`)
  return foldView(run.t`Diff`, [
    shown.length > 0 && html`<pre>${shown}</pre>`,
    (!diff || lines.length > DIFF_LINES) && toRun(run, run.t`The whole diff:`, commandLine(...words)),
  ])
}

function failure(run: Run, { text, cause, repeats, file, proved, next }: Failing): Html {
  const { t } = run
  const about = [t`repeated ${many(repeats.length, 'time')}`, tilde(repeats[0].project)]
  const step = run.show(STEPS[next.step])
  return html`<div class="row"><p>${text}</p><small title="${file}">${cause && html`<b>${run.show(cause)}</b> (${proved ? t`shown by the transcript` : t`probably`}) · `}${about.join(' · ')}</small>
${repeats.slice(-QUOTES).map(said)}<p class="quiet"><em>${step}</em></p>${next.command && toRun(run, '', next.command)}</div>`
}

/** A note that only says what a lesson's card does is left out. */
function changeView(run: Run, entry: JournalEntry, scope: Scope, isOpen = false, learned: Learned[] = []): Html {
  const { id, time, label, steps, undone } = entry
  const { t } = run
  const all = steps.flatMap(({ notes }) => notes.map(run.show)).map(redact)
  const isCarded = (note: string): boolean => learned.some(({ text }) => note.endsWith(`: ${text}`))
  const rows = steps.map(({ notes, edits, ...place }) => {
    const own = notes.map(run.show).filter((note) => !isCarded(note))
    const size = edits.reduce((sum, { before, after }) => sum + (before?.length ?? 0) + (after?.length ?? 0), 0)
    const diff =
      place.dir !== statePath() &&
      diffView(run, size < DIFF_INPUT_CHARS && scope.diffsLeft-- > 0 ? patch(edits) : undefined, 'history', id)
    const more = own.length > NOTES && html`<li>… +${own.length - NOTES}</li>`
    return html`<div class="row"><small>${nameOf(place)}</small><ul>${own.slice(0, NOTES).map((note) => html`<li>${note}</li>`)}${more}</ul>${diff}</div>`
  })
  const what =
    all.length === 1 ? t`To take back "${clip(all[0], 80)}":` : t`To take back these ${many(all.length, 'change')}:`
  const title = `${timeOf(time)} · ${run.show(label)}${undone ? ` · ${t`undone`}` : ''}`
  const isShown = isOpen && (!learned.length || !all.every(isCarded))
  return html`<details class="change"${isShown && html` open`}><summary>${title} <small>${clip(all[0] ?? '', 55)}</small></summary>${rows}${!undone && toRun(run, what, commandLine('undo', id, ...(scope.only ? ['--project', tilde(scope.only)] : [])))}</details>`
}

function gauges(run: Run, indexes: Morning['indexes']): Piece {
  const { t } = run
  const rows = indexes.map((index) => {
    const { lines, chars, cut } = index
    const share = fullness(index)
    const size =
      t`${lines}/${MAX_LINES} lines, ${chars}/${MAX_CHARS} characters` +
      (cut ? t`; ${many(cut, 'line')} not loaded` : '')
    return html`<div class="gauge ${share > 1 ? 'over' : share > 0.8 && 'near'}"><span>${nameOf(index)}</span><b>${Math.round(share * 100)}%</b>${bar(share)}<small>${size}</small></div>`
  })
  const rest = rows.slice(INDEXES)
  return [rows.slice(0, INDEXES), rest.length > 0 && foldView(t`${rest.length} more`, rest)]
}

const outcome = ({ t }: Run, { ok, messages, changes, usd }: NightRecord): string =>
  `${ok ? '' : `${t`failed`}, `}${t`${many(messages, 'message')}, ${many(changes, 'change')}`}, $${usd.toFixed(2)}`

/** `parts` are each class's share of the height. With many columns every second one has its date, and the last always. */
function columns(all: { day: string; title: string; value: Piece; parts: Record<string, number> }[]): Html {
  const cells = all.map(({ day, title, value, parts }, n) => {
    const bars = Object.entries(parts).map(
      ([kind, share]) => html`<i class="${kind}" style="height:${Math.round(share * 75)}%"></i>`,
    )
    const isDated = all.length <= 7 || (all.length - n) % 2 === 1
    return html`<div role="img" aria-label="${title}" title="${title}">${value}${bars}${isDated && html`<time>${dayjs(day).format('M/D')}</time>`}</div>`
  })
  return html`<div class="chart">${cells}</div>`
}

/** One column a night, in order: a day may have several nights, or none. */
function chart(run: Run, nights: NightRecord[]): Html {
  const { t } = run
  const top = Math.max(1, ...nights.map(({ changes, queued }) => changes + queued))
  const all = nights.map((night) => ({
    day: dayOfNight(night),
    title: `${timeOf(night.time)}: ${outcome(run, night)}`,
    value: night.ok ? night.changes + night.queued : html`<b>×</b>`,
    parts: { queued: night.queued / top, changes: night.changes / top },
  }))
  return html`${columns(all)}<small class="legend"><i class="changes"></i>${t`changes`}<i class="queued"></i>${t`for review`}${nights.some(({ ok }) => !ok) && html`<b>×</b>${t`failed`}`}</small>`
}

function scoreView({ t }: Run, weeks: Week[]): Html {
  const rates = weeks.flatMap(({ rate }) => rate ?? [])
  const stopped = weeks.reduce((sum, week) => sum + week.stopped, 0)
  const all = weeks.map(({ week, rate, repeats, messages }) => ({
    ...{ day: week, title: `${week}: ${repeats}/${messages}`, value: rate ?? '–' },
    parts: { changes: (rate ?? 0) / Math.max(1, ...rates) },
  }))
  const plot =
    rates.length < 2
      ? html`<p class="quiet">${t`Too little to plot: it takes two weeks of ${MIN_MESSAGES} messages.`}</p>`
      : columns(all)
  return html`${plot}<small class="legend">${t`${many(stopped, 'call')} stopped by guards`}</small>`
}
