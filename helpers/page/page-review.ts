// The sections of the morning page that ask the person to act: items to review, and lessons that are not working.

import { diffOf } from '../journal/diffs.ts'
import { saidSoOften } from '../lesson.ts'
import { isReminder } from '../lessons/guards.ts'
import { tilde } from '../locations.ts'
import { type Failing, STEPS } from '../memory/failing-rules.ts'
import { many } from '../phrases.ts'
import { nameOf } from '../projects/projects.ts'
import type { Item } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import { commandLine, quote } from '../shell.ts'
import { bar, collapsed, type Html, html, type Piece, quiet, section } from './html.ts'
import type { Morning, StatusLine } from './morning.ts'
import { commandView, copyButton, diffView, MAX_DIFFS, MAX_QUOTES, quoteView } from './page-parts.ts'

export function reviewSection(run: Run, { items, lines }: Morning): Html {
  const { t } = run
  const intro = items.length > 0 ? keyboardHelp(run) : quiet(t`Nothing to decide.`)
  const cards = items.map((item, index) => {
    const diff = index < MAX_DIFFS ? diffOf(run, item) : undefined
    return itemCard(run, item, diff)
  })
  const rows = lines.map((line) => statusRow(run, line))
  return section('review', t`Awaiting review`, [intro, cards, rows])
}

function keyboardHelp({ t }: Run): Html {
  const move = html`<kbd>j</kbd><kbd>k</kbd> ${t`move`}`
  const accept = html`<kbd>a</kbd> ${t`Accept`}`
  const reject = html`<kbd>r</kbd> ${t`Reject`}`
  const copy = html`<kbd>c</kbd> ${t`Copy`}`
  return html`<span class="keys">${move} ${accept} ${reject} ${copy}</span>`
}

function itemCard(run: Run, item: Item, diff?: string): Html {
  const { t } = run
  const { id, text, doubt, evidence } = item
  const reason = doubt && quiet(run.show(doubt))
  const latest = evidence.slice(-MAX_QUOTES)
  const earlier = evidence.slice(0, -MAX_QUOTES)
  const quotes = latest.length > 0 && html`<div class="wide">${latest.map(quoteView)}</div>`
  const details = [
    diffView(run, diff, ['review', '--diff', id]),
    earlier.length > 0 && collapsed(run.show(many(earlier.length, 'more quote')), earlier.map(quoteView)),
    scoreView(run, item),
  ]
  return html`<article class="item" tabindex="-1">
<div><small>${itemCaption(run, item)}${targetView(run, item)}</small>
<h3 id="t${id}">${text}</h3>${reason}</div>
<div class="choice">${checkbox(id, 'accept', t`Accept`)}${checkbox(id, 'reject', t`Reject`)}</div>
${quotes}
<div class="wide folds">${details}</div>
</article>
`
}

/** The item's project and how often it was said. An item with neither is named by its folder. */
function itemCaption(run: Run, item: Item): string {
  const parts: string[] = []
  if (item.project) parts.push(nameOf(item))
  if (item.evidence.length > 0) parts.push(run.show(saidSoOften(item.evidence)))
  return parts.join(' · ') || nameOf(item)
}

/** Says where an item would be written, when that is not the project's memory. */
function targetView({ t }: Run, { op }: Item): Piece {
  let target = ''
  if (op.op === 'guard') target = isReminder(op.guard) ? t`reminder` : t`guard`
  if (op.op === 'claude-md' || op.op === 'amend') target = tilde(op.file)
  return target && html` <b class="target">→ ${target}</b>`
}

/** page.js builds the command from the names and values of the ticked boxes, so the value is quoted for a shell. */
function checkbox(id: string, flag: 'accept' | 'reject', label: string): Html {
  const input = html`<input type="checkbox" autocomplete="off" name="--${flag}" value="${quote(id)}" aria-describedby="t${id}">`
  return html`<label class="${flag}">${input}${label}</label>`
}

function scoreView(run: Run, item: Item): Piece {
  if (item.tag !== 'lesson') return undefined
  const { axes, score } = item
  if (!axes) return undefined
  const bars = Object.entries(axes).map(([axis, share]) => {
    const name = run.show(axis)
    return html`<span role="img" aria-label="${name} ${share}" title="${share}">${name}${bar(share)}</span>`
  })
  return collapsed(run.t`Score`, html`<div class="axes">${bars}<b>${score?.toFixed(2)}</b></div>`)
}

function statusRow(run: Run, { id, words, state }: StatusLine): Html {
  const classes = id ? 'row done' : 'row'
  const done = id && `${run.t`Done`}: `
  return html`<div class="${classes}"><p>${words}</p><small>${done}${run.show(state)}</small></div>`
}

/** Stays hidden until a box is ticked. page.js then fills in the command, and the counts for {0} and {1}. */
export function commandBar(run: Run): Html {
  const { t } = run
  const counts = html`<b id="counts" data-words="${t`${'{0}'} to accept, ${'{1}'} to reject`}"></b>`
  return html`<aside id="bar" hidden><small>${t`Paste this into a terminal`}: ${counts}</small>
<code id="command" data-start="${commandLine('promote.ts')}"></code>${copyButton(run)}</aside>`
}

export function failingSection(run: Run, lessons: Failing[]): Piece {
  const rows = lessons.map((lesson) => failingRow(run, lesson))
  return rows.length > 0 && section('failing', run.t`Lessons that you had to repeat`, rows)
}

function failingRow(run: Run, { text, cause, repeats, file, proved, next }: Failing): Html {
  const { t } = run
  const certainty = proved ? t`shown by the transcript` : t`probably`
  const why = cause && html`<b>${run.show(cause)}</b> (${certainty}) · `
  const howOften = t`repeated ${many(repeats.length, 'time')}`
  const caption = `${howOften} · ${tilde(repeats[0].project)}`
  const quotes = repeats.slice(-MAX_QUOTES).map(quoteView)
  const advice = quiet(html`<em>${run.show(STEPS[next.step])}</em>`)
  const command = next.command && commandView(run, '', next.command)
  return html`<div class="row"><p>${text}</p><small title="${file}">${why}${caption}</small>
${quotes}${advice}${command}</div>`
}
