// Says how dream is doing: the last and next dream, what awaits review, failures, spending and how full each index is.
// Run: tsx status.ts [--json]
import path from 'node:path'
import { script } from './helpers/command.ts'
import { listDir } from './helpers/disk.ts'
import { gate } from './helpers/install/gate.ts'
import { hooksOff, isUninstalled, trouble } from './helpers/install/hook-health.ts'
import { readNights } from './helpers/install/nights.ts'
import { readSetup } from './helpers/install/setup.ts'
import { hasAgreed } from './helpers/journal/consent.ts'
import { readGuards } from './helpers/lessons/guards.ts'
import { beforeAndAfter, type ReminderRates, reminderRates } from './helpers/lessons/kept.ts'
import { MIN_MESSAGES, weeks } from './helpers/lessons/weeks.ts'
import { logPath, type Place, tilde } from './helpers/locations.ts'
import { failing } from './helpers/memory/failing-rules.ts'
import { gauge, load } from './helpers/memory/load-limit.ts'
import { INDEX } from './helpers/memory/store.ts'
import { spending } from './helpers/model/spending.ts'
import { inWords } from './helpers/phrases.ts'
import { allPlaces } from './helpers/projects/places.ts'
import { nameOf } from './helpers/projects/projects.ts'
import { openItems } from './helpers/review/review-lines.ts'
import { type Run, unlessUnreadable } from './helpers/run.ts'
import { commandLine } from './helpers/shell.ts'
import { olderLine } from './helpers/sources/catch-up.ts'
import { position } from './helpers/sources/position.ts'
import { addDays, timeOf } from './helpers/text/days.ts'
import { clip, color, count } from './helpers/text/text.ts'

const RECENT_NIGHTS = 7
const RECENT_WEEKS = 6
const MONTH_DAYS = 30
const LABEL_WIDTH = 11
const REASON_CHARS = 80

type Spent = { calls: number; usd: number }
/** `agreed` says that the person lets dream write in this store. */
type StoreStatus = Place & { lines: number; chars: number; agreed: boolean }
type Status = ReturnType<typeof status>

/** All that is shown, in the form that --json prints. */
function status(run: Run) {
  const nights = readNights(run)
  const failedNights = nights.slice(-RECENT_NIGHTS).filter(({ ok }) => !ok)
  const stores = allPlaces(run, run.project).flatMap((place) => storeStatus(run, place) ?? [])
  return {
    last: nights.findLast(({ ok }) => ok)?.time ?? null,
    gate: gate(run),
    awaiting: openItems(run, run.project).length,
    failing: failing(run, run.project).length,
    failures: failedNights.map(({ time, errors }) => ({ time, errors })),
    spending: { today: spentInLast(run, 1), month: spentInLast(run, MONTH_DAYS) },
    stores,
    weeks: weeks(run, run.project),
    older: position(run, 'light').older ?? null,
    trouble: trouble(run) ?? hooksOff(null) ?? null,
    guards: readGuards(run).length,
    reminders: reminderRates(run, run.project).map(reminderStatus),
  }
}

function reminderStatus({ guard, before, after }: ReminderRates) {
  const { id, project, lesson = null, reason, since = null } = guard
  return { id, project, lesson, reason, since, before, after }
}

/** A store with neither an index nor notes has no status. */
function storeStatus(run: Run, { project, dir }: Place): StoreStatus | undefined {
  const file = path.join(dir, INDEX)
  const index = unlessUnreadable(run, file)
  if (index === undefined) run.warn(`Cannot read ${file}. \`${commandLine('memory')}\` says why.`)
  // With any other type of memory, the Markdown files in the folder may be the project's own.
  const isNative = run.settings.DREAM_MEMORY_TYPE === 'native'
  const hasMemory = index || (isNative && listDir(dir).some((name) => name.endsWith('.md')))
  if (!hasMemory) return undefined
  const { lines, chars } = load(index ?? '')
  return { project, dir, lines, chars, agreed: hasAgreed(run, dir) }
}

function spentInLast(run: Run, days: number): Spent {
  const dayBefore = addDays(run.today(), -days)
  const total = { calls: 0, usd: 0 }
  for (const [day, { calls, usd }] of Object.entries(spending(run))) {
    if (day <= dayBefore) continue
    total.calls += calls
    total.usd += usd
  }
  return total
}

function print(run: Run, found: Status): void {
  const rows = [
    row('Last dream', found.last ? timeOf(found.last) : 'none yet'),
    row('Next dream', nextDreamText(run, found)),
    row('Review', reviewText(found)),
    row('Failing', failingText(found)),
  ]
  if (found.older) rows.push(row('History', olderLine(found.older)))
  rows.push(row('Repeats', repeatsText(found)))
  rows.push(row('Guards', guardsText(found)))
  for (const reminder of found.reminders) {
    rows.push(row('Reminder', `${color.dim(reminder.id)} ${clip(reminder.reason, REASON_CHARS)}`))
    rows.push(row('', inWords(beforeAndAfter(reminder))))
  }
  if (found.trouble) rows.push(row('Broken', color.red(found.trouble.trimEnd())))
  rows.push(row('Spending', spendingText(run, found)))
  for (const { time, errors } of found.failures) rows.push(row('Failed', color.red(`${timeOf(time)} ${errors[0]}`)))
  rows.push(row('Log', tilde(logPath())))
  run.say(rows.join('\n'))

  for (const store of found.stores) {
    const note = store.agreed ? '' : color.dim(` (queue only, until you agree in \`${commandLine('consolidate')}\`)`)
    run.say(`\n${nameOf(store)}${note}\n  ${gauge(store)}`)
  }
}

const row = (label: string, text: string): string => color.bold(label.padEnd(LABEL_WIDTH)) + text

function nextDreamText(run: Run, found: Status): string {
  if (isUninstalled(run)) return `none by itself, until you run \`${commandLine('install')}\``
  const { due, next, reason } = found.gate
  if (due && found.trouble) return `due, but see what is broken below: ${reason}`
  if (due) return `due now: ${reason}`
  // The gate decides only for the nights that a hook starts. Under cron, dream does not know whether a job was added.
  const hasJobs = Boolean(readSetup(run)?.jobFiles?.length) && !found.trouble
  const anyway = hasJobs ? '. The nightly job runs anyway' : ''
  if (next) return `not before ${timeOf(next)}: ${reason}${anyway}`
  return `not due: ${reason}${anyway}`
}

function reviewText({ awaiting }: Status): string {
  if (!awaiting) return 'nothing awaits'
  return `${count(awaiting, 'item')}; run \`${commandLine('review')}\``
}

function failingText(found: Status): string {
  if (!found.failing) return 'no lesson had to be repeated'
  return `${count(found.failing, 'lesson')} that you had to repeat; \`${commandLine('failing')}\` lists them`
}

function repeatsText(found: Status): string {
  const rated = found.weeks.slice(-RECENT_WEEKS).filter(({ rate }) => rate !== null)
  if (!rated.length) return `too little to tell: no week has ${MIN_MESSAGES} messages yet`
  const rates = rated.map(({ week, rate }) => `${rate} (${week.slice('YYYY-'.length)})`)
  return `per 100 messages, by week: ${rates.join(' → ')}`
}

function guardsText(found: Status): string {
  const stopped = found.weeks.reduce((sum, week) => sum + week.stopped, 0)
  return `${found.guards || 'none'}; ${count(stopped, 'call')} stopped`
}

function spendingText(run: Run, found: Status): string {
  const { today, month } = found.spending
  const caps = `caps ${run.settings.DREAM_MAX_CALLS}, $${run.settings.DREAM_MAX_USD}`
  return `today ${money(today)} (${caps}); ${MONTH_DAYS} days ${money(month)}`
}

const money = ({ calls, usd }: Spent): string => `${count(calls, 'call')}, $${usd.toFixed(2)}`

const about = 'Shows the last and next dream, what awaits review, failures, spending and each index.'
export const command = script(import.meta.url, { about }, (run, { json }) => {
  const found = status(run)
  if (!json) print(run, found)
  return found
})
