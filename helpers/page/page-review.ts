// The parts of the morning page that are about review: what waits, its checkboxes, and what has been decided.

import type { Op } from '../changes.ts'
import { diffOf } from '../journal/diffs.ts'
import { saidSoOften } from '../lesson.ts'
import { isReminder } from '../lessons/guards.ts'
import { tilde } from '../locations.ts'
import { many } from '../phrases.ts'
import { nameOf } from '../projects/projects.ts'
import type { Item } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import { lastingCommand, quote } from '../shell.ts'
import type { Decided } from './decided.ts'
import { bar, collapsed, type Html, html, type Piece, quiet, section } from './html.ts'
import type { Morning, StatusLine } from './morning.ts'
import { copyButton, diffView, MAX_DIFFS, MAX_QUOTES, quoteView } from './page-parts.ts'

const MAX_WAITING_LINES = 8

/** A line for each item, above the night's lessons, so that what changed and what waits are on one screen. */
export function waitingList({ t }: Run, items: Item[]): Piece {
  if (!items.length) return undefined
  const lines = items.slice(0, MAX_WAITING_LINES).map(({ text }) => html`<li>${text}</li>`)
  const rest = items.length - lines.length
  const more = rest > 0 && html`<li class="quiet">${t`${rest} more`}</li>`
  return html`<a id="waiting" href="#review"><b>${t`${items.length} to review`} ↓</b><ul>${lines}${more}</ul></a>`
}

export function reviewSection(run: Run, { items, lines, decided }: Morning): Html {
  const { t } = run
  const intro = items.length > 0 ? keyboardHelp(run) : quiet(t`Nothing to decide.`)
  const cards = items.map((item, index) => {
    const diff = index < MAX_DIFFS ? diffOf(run, item) : undefined
    return itemCard(run, item, diff)
  })
  const rows = lines.map((line) => statusRow(run, line))
  const decidedRows = decided.map((one) => decidedRow(run, one))
  return section('review', t`Awaiting review`, [intro, cards, rows, decidedRows])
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
<div><small>${itemCaption(run, item)}${targetView(run, item.op)}</small>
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
function targetView({ t }: Run, op: Op): Piece {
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
  return collapsed(run.t`Score`, html`<div class="axes">${bars}<strong>${score?.toFixed(2)}</strong></div>`)
}

function statusRow(run: Run, { words, state }: StatusLine): Html {
  return html`<div class="row"><p>${words}</p><small>${run.show(state)}</small></div>`
}

function decidedRow(run: Run, decided: Decided): Html {
  const { text, outcome, now, holds, op } = decided
  const caption = html`<b>${run.show(outcome)}</b>${op && targetView(run, op)} · ${run.show(now)} · ${nameOf(decided)}`
  return html`<div class="row done ${holds ? 'holds' : 'void'}"><p>${text}</p><small>${caption}</small></div>`
}

/** Stays hidden until a box is ticked. page.js then fills in the command, and the counts for {0} and {1}. */
export function commandBar(run: Run): Html {
  const { t } = run
  const counts = html`<b id="counts" data-words="${t`${'{0}'} to accept, ${'{1}'} to reject`}"></b>`
  return html`<aside id="bar" hidden><small>${t`Paste this into a terminal`}: ${counts}</small>
<code id="command" data-start="${lastingCommand('promote.ts')}"></code>${copyButton(run)}</aside>`
}
