// What several sections of the morning page show: quotes, diffs, commands to copy and long lists.

import type { Quote } from '../changes.ts'
import type { NightRecord } from '../install/nights.ts'
import { many } from '../phrases.ts'
import type { Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import { dayOf } from '../text/days.ts'
import { collapsed, errorView, type Html, html, type Piece } from './html.ts'

/** How many of a lesson's latest quotes are shown without a click. */
export const MAX_QUOTES = 2
/** How many diffs are computed for the review list, and again for the runs. The rest name a command that prints them. */
export const MAX_DIFFS = 20
const MAX_DIFF_LINES = 300
const DIFF_HEADER = /^(--- |\+\+\+ |@@)/

/** The file that holds the record of one day. */
export const pageNameOf = (day: string): string => `dreams-${day}.html`

export function dayLink(day: string | undefined, label: string): Piece {
  return day && html`<a href="${pageNameOf(day)}">${label}</a>`
}

export function quoteView({ quote, time }: Quote): Html {
  return html`<blockquote>${quote} <time>${dayOf(time)}</time></blockquote>`
}

/** page.js makes this button copy the `<code>` element beside it. */
export const copyButton = ({ t }: Run): Html => html`<button type="button" aria-live="polite">${t`Copy`}</button>`

export function commandView(run: Run, label: string, command: string): Html {
  return html`<p class="run"><span>${label}</span> <code>${command}</code> ${copyButton(run)}</p>`
}

/** A card's command, which takes no room until its label in the card's corner is clicked. */
export function foldedCommand(run: Run, label: string, command: string): Html {
  return html`<details class="corner"><summary>${label}</summary>${commandView(run, '', command)}</details>`
}

/** Shows the first `limit` rows, and the others after a click. */
export function shortList({ t }: Run, rows: Html[], limit: number): Piece {
  const rest = rows.slice(limit)
  return [rows.slice(0, limit), rest.length > 0 && collapsed(t`${rest.length} more`, rest)]
}

/**
 * `diff` is a unified diff, the reason why there is none, or undefined if it was not computed.
 * `commandWords` are the arguments with which dream prints a diff that is missing or cut short here.
 */
export function diffView(run: Run, diff: string | undefined, commandWords: string[]): Html {
  if (diff && !diff.startsWith('---')) return errorView(diff)
  const lines = diff?.trimEnd().split('\n') ?? []
  const shown = lines.slice(0, MAX_DIFF_LINES).map((line) => html`<span class="${diffClass(line)}">${line}\n</span>`)
  const isIncomplete = !diff || lines.length > MAX_DIFF_LINES
  return collapsed(run.t`Diff`, [
    shown.length > 0 && html`<pre>${shown}</pre>`,
    isIncomplete && commandView(run, run.t`The whole diff:`, lastingCommand(...commandWords)),
  ])
}

function diffClass(line: string): string {
  if (DIFF_HEADER.test(line)) return 'head'
  if (line.startsWith('+')) return 'plus'
  if (line.startsWith('-')) return 'minus'
  return ''
}

/** A night in a few words, such as "12 messages, 3 changes, $0.08". */
export function nightSummary({ t }: Run, { ok, messages, changes, usd }: NightRecord): string {
  const counts = t`${many(messages, 'message')}, ${many(changes, 'change')}`
  const summary = `${counts}, $${usd.toFixed(2)}`
  return ok ? summary : `${t`failed`}, ${summary}`
}
