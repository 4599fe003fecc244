// The section of the morning page on rules that the person had to repeat: what is left to do, and what was done.
import { tilde } from '../locations.ts'
import { STEPS } from '../memory/failing-rules.ts'
import { many } from '../phrases.ts'
import type { Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { type Html, html, type Piece, quiet, section } from './html.ts'
import { commandView, MAX_QUOTES, quoteView, shortList } from './page-parts.ts'
import type { Remedy, Repeated } from './remedies.ts'

const MAX_RULES = 6

export function repeatedSection(run: Run, rules: Repeated[]): Piece {
  const rows = rules.map((rule) => (rule.isOpen ? openRow(run, rule) : settledRow(run, rule)))
  return rows.length > 0 && section('failing', run.t`Lessons that you had to repeat`, shortList(run, rows, MAX_RULES))
}

function openRow(run: Run, rule: Repeated): Html {
  const { t } = run
  const { text, cause, repeats, file, proved, next, remedies } = rule
  const certainty = proved ? t`shown by the transcript` : t`probably`
  const why = cause && html`<b>${run.show(cause)}</b> (${certainty}) · `
  const quotes = repeats.slice(-MAX_QUOTES).map(quoteView)
  // A rule that is open although it has a guard was repeated after that, so the guard is no answer.
  const step = next.step === 'guarded' ? STEPS.reword : STEPS[next.step]
  const advice = html`<p class="todo"><b>${t`To do:`}</b> ${run.show(step)}</p>`
  const command = next.command && commandView(run, '', next.command)
  return html`<div class="row open"><p>${text}</p><small title="${file}">${why}${caption(run, rule)}</small>
${quotes}${remedies.map((remedy) => remedyView(run, remedy))}${advice}${command}</div>`
}

function settledRow(run: Run, rule: Repeated): Html {
  const { text, file, next, remedies } = rule
  const done = remedies.map((remedy) => remedyView(run, remedy))
  const needsNothing = next.step === 'repaired' || !done.length
  const state = needsNothing && quiet(html`<em>${run.show(STEPS[next.step])}</em>`)
  return html`<div class="row done holds"><p>${text}</p><small title="${file}">${caption(run, rule)}</small>
${done}${state}</div>`
}

function caption({ t }: Run, { repeats }: Repeated): string {
  const howOften = t`repeated ${many(repeats.length, 'time')}`
  return `${howOften} · ${tilde(repeats[0].project)}`
}

function remedyView(run: Run, { what, time, repeatsSince }: Remedy): Html {
  const { t } = run
  if (!time) return quiet(run.show(what))
  const failed = html`<b>${t`repeated ${many(repeatsSince, 'time')} since`}</b>`
  const result = repeatsSince ? failed : html`<em>${t`not repeated since`}</em>`
  return quiet(html`${dayOf(time)} · ${run.show(what)} · ${result}`)
}
