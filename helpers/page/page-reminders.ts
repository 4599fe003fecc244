// The morning page's reminders: a card for each new one, and how often each lesson was kept before and since its reminder.
import type { Guard } from '../changes.ts'
import { removalOf } from '../journal/learned.ts'
import { beforeAndAfter, keptSoOften, type Rate, type ReminderRates } from '../lessons/kept.ts'
import { whenItSpeaks } from '../lessons/targets.ts'
import { tilde } from '../locations.ts'
import type { Run } from '../run.ts'
import { dayOf } from '../text/days.ts'
import { bar, type Html, html, type Piece, quiet, section } from './html.ts'
import { foldedCommand, shortList } from './page-parts.ts'

const MAX_REMINDERS = 6

export function reminderCard(run: Run, guard: Guard): Html {
  const removal = foldedCommand(run, run.t`Take back`, removalOf(guard))
  return html`<div class="lesson"><small>${caption(run, guard)}</small>
<h3>${run.t`New reminder: ${guard.reason}`}</h3>
${removal}</div>
`
}

function caption(run: Run, guard: Guard): string {
  const where = guard.project ? tilde(guard.project) : run.t`All projects`
  return `${where} · ${run.show(whenItSpeaks(guard))}`
}

export function remindersSection(run: Run, reminders: ReminderRates[]): Piece {
  const rows = reminders.map((rates) => reminderRow(run, rates))
  return rows.length > 0 && section('reminders', run.t`Do the reminders work?`, shortList(run, rows, MAX_REMINDERS))
}

function reminderRow(run: Run, rates: ReminderRates): Html {
  const { t } = run
  const { guard, before, after } = rates
  const afterLabel = guard.since ? t`Since ${dayOf(guard.since)}` : t`With the reminder`
  const result =
    before && after
      ? html`<div class="pair">${gauge(run, t`Before the reminder`, before)}${gauge(run, afterLabel, after)}</div>`
      : quiet(run.show(beforeAndAfter(rates)))
  return html`<div class="row"><p>${guard.reason}</p><small>${caption(run, guard)}</small>
${result}</div>`
}

function gauge(run: Run, label: string, rate: Rate): Html {
  const share = rate.moments ? rate.kept / rate.moments : 0
  return html`<div class="gauge"><span>${label}</span><strong>${run.show(keptSoOften(rate))}</strong>${bar(share)}</div>`
}
