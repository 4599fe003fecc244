// Says how dream is doing: the last and next dream, what awaits review, failures, spending and how full each index is.
// Run: tsx status.ts [--json]
import path from 'node:path'
import { script } from './helpers/command.ts'
import { hasAgreed } from './helpers/consent.ts'
import { addDays, timeOf } from './helpers/days.ts'
import { listDir } from './helpers/disk.ts'
import { failing } from './helpers/failing-rules.ts'
import { gate } from './helpers/gate.ts'
import { readGuards } from './helpers/guards.ts'
import { gauge, load } from './helpers/load-limit.ts'
import { logPath, tilde } from './helpers/locations.ts'
import { readNights, spending } from './helpers/nights.ts'
import { allPlaces } from './helpers/places.ts'
import { nameOf } from './helpers/projects.ts'
import { openItems } from './helpers/review-lines.ts'
import { type Run, unlessUnreadable } from './helpers/run.ts'
import { olderLine, position } from './helpers/sessions.ts'
import { commandLine } from './helpers/shell.ts'
import { INDEX } from './helpers/store.ts'
import { color, count } from './helpers/text.ts'
import { MIN_MESSAGES, type Week, weeks } from './helpers/weeks.ts'

const RECENT_NIGHTS = 7
const RECENT_WEEKS = 6

function status(run: Run) {
  const nights = readNights(run)
  const spent = (days: number): { calls: number; usd: number } =>
    Object.entries(spending(run))
      .filter(([day]) => day > addDays(run.today(), -days))
      .reduce((sum, [, day]) => ({ calls: sum.calls + day.calls, usd: sum.usd + day.usd }), { calls: 0, usd: 0 })
  const stores = allPlaces(run, run.project).flatMap(({ project, dir }) => {
    const index = unlessUnreadable(run, path.join(dir, INDEX))
    const { lines, chars } = load(index ?? '')
    const hasNotes =
      index || (run.settings.DREAM_MEMORY_TYPE === 'native' && listDir(dir).some((name) => name.endsWith('.md')))
    if (index === undefined) run.warn(`Cannot read ${path.join(dir, INDEX)}. \`${commandLine('memory')}\` says why.`)
    return hasNotes ? { project, dir, lines, chars, agreed: hasAgreed(run, dir) } : []
  })
  return {
    last: nights.findLast(({ ok }) => ok)?.time ?? null,
    gate: gate(run),
    awaiting: openItems(run, run.project).length,
    failing: failing(run, run.project).length,
    failures: nights
      .slice(-RECENT_NIGHTS)
      .filter(({ ok }) => !ok)
      .map(({ time, errors }) => ({ time, errors })),
    spending: { today: spent(1), month: spent(30) },
    stores,
    weeks: weeks(run, run.project),
    older: position(run, 'light').older ?? null,
    guards: readGuards(run).length,
  }
}

function repeatRates(all: Week[]): string {
  const rates = all
    .slice(-RECENT_WEEKS)
    .flatMap(({ week, rate }) => (rate === null ? [] : `${rate} (${week.slice(5)})`))
  return rates.length
    ? `per 100 messages, by week: ${rates.join(' → ')}`
    : `too little to tell: no week has ${MIN_MESSAGES} messages yet`
}

const about = 'Shows the last and next dream, what awaits review, failures, spending and each index.'
export const command = script(import.meta.url, { about }, (run, { json }) => {
  const found = status(run)
  if (json) return found
  const { last, gate, awaiting, failing, failures, spending, stores, weeks, guards } = found
  const { DREAM_MAX_CALLS, DREAM_MAX_USD } = run.settings
  const money = ({ calls, usd }: typeof spending.today): string => `${count(calls, 'call')}, $${usd.toFixed(2)}`
  const rows = [
    ['Last dream', last ? timeOf(last) : 'none yet'],
    [
      'Next dream',
      `${gate.due ? 'due now' : gate.next ? `not before ${timeOf(gate.next)}` : 'not due'}: ${gate.reason}`,
    ],
    ['Review', awaiting ? `${count(awaiting, 'item')}; run \`${commandLine('review')}\`` : 'nothing awaits'],
    [
      'Failing',
      failing
        ? `${count(failing, 'lesson')} that you had to repeat; \`${commandLine('failing')}\` lists them`
        : 'no lesson had to be repeated',
    ],
    ...(found.older ? [['History', olderLine(found.older)]] : []),
    ['Repeats', repeatRates(weeks)],
    [
      'Guards',
      `${guards || 'none'}; ${count(
        weeks.reduce((sum, { stopped }) => sum + stopped, 0),
        'call',
      )} stopped`,
    ],
    [
      'Spending',
      `today ${money(spending.today)} (caps ${DREAM_MAX_CALLS}, $${DREAM_MAX_USD}); 30 days ${money(spending.month)}`,
    ],
    ...failures.map(({ time, errors }) => ['Failed', color.red(`${timeOf(time)} ${errors[0]}`)]),
    ['Log', tilde(logPath())],
  ]
  run.say(rows.map(([label, text]) => `${color.bold(label.padEnd(11))}${text}`).join('\n'))
  for (const store of stores)
    run.say(
      `\n${nameOf(store)}${store.agreed ? '' : color.dim(` (queue only, until you agree in \`${commandLine('consolidate')}\`)`)}\n  ${gauge(store)}`,
    )
})
