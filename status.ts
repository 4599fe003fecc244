// Says how dream is doing: the last and next dream, what awaits review, failures, spending and how full each index is.
// Run: tsx status.ts [--json]
import { spending } from './ask.ts'
import { hasAgreed } from './consent.ts'
import { failing } from './failing.ts'
import { addDays, color, count, dayOf, logPath, say, script, settings, tilde, timeOf } from './helpers.ts'
import { allStores, gauge } from './memory.ts'
import { readNights } from './nights.ts'
import { nameOf } from './projects.ts'
import { openItems } from './queue.ts'
import { gate } from './should-dream.ts'
import { INDEX, load, textOf } from './store.ts'

const RECENT_NIGHTS = 7

function status(project?: string) {
  const nights = readNights()
  const spent = (days: number): { calls: number; usd: number } =>
    Object.entries(spending())
      .filter(([day]) => day > addDays(dayOf(), -days))
      .reduce((sum, [, day]) => ({ calls: sum.calls + day.calls, usd: sum.usd + day.usd }), { calls: 0, usd: 0 })
  const stores = allStores(project).map((store) => {
    const { lines, chars } = load(textOf(store, INDEX))
    return { project: store.project, dir: store.dir, lines, chars, agreed: hasAgreed(store.dir) }
  })
  return {
    last: nights.findLast(({ ok }) => ok)?.time ?? null,
    gate: gate(),
    awaiting: openItems(project).length,
    failing: failing(project).length,
    failures: nights
      .slice(-RECENT_NIGHTS)
      .filter(({ ok }) => !ok)
      .map(({ time, errors }) => ({ time, errors })),
    spending: { today: spent(1), month: spent(30) },
    stores,
  }
}

export const command = script(
  import.meta.url,
  'tsx status.ts\n\nShows the last and next dream, what awaits review, failures, spending and each index.',
  {},
  ({ project, json }) => {
    const found = status(project)
    if (json) return found
    const { last, gate, awaiting, failing, failures, spending, stores } = found
    const { DREAM_MAX_CALLS, DREAM_MAX_USD } = settings()
    const money = ({ calls, usd }: typeof spending.today): string => `${count(calls, 'call')}, $${usd.toFixed(2)}`
    const rows = [
      ['Last dream', last ? timeOf(last) : 'none yet'],
      [
        'Next dream',
        `${gate.due ? 'due now' : gate.next ? `not before ${timeOf(gate.next)}` : 'not due'}: ${gate.reason}`,
      ],
      ['Review', awaiting ? `${count(awaiting, 'item')}; run \`dream.ts review\`` : 'nothing awaits'],
      [
        'Failing',
        failing
          ? `${count(failing, 'rule')} that you had to repeat; \`dream.ts failing\` lists them`
          : 'no memory had to be repeated',
      ],
      [
        'Spending',
        `today ${money(spending.today)} (caps ${DREAM_MAX_CALLS}, $${DREAM_MAX_USD}); 30 days ${money(spending.month)}`,
      ],
      ...failures.map(({ time, errors }) => ['Failed', color.red(`${timeOf(time)} ${errors[0]}`)]),
      ['Log', tilde(logPath())],
    ]
    say(rows.map(([label, text]) => `${color.bold(label.padEnd(11))}${text}`).join('\n'))
    for (const store of stores)
      say(
        `\n${nameOf(store)}${store.agreed ? '' : color.dim(' (queue only, until you agree in `dream.ts consolidate`)')}\n  ${gauge(store)}`,
      )
  },
)
