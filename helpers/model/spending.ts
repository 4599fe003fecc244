// Counts the calls and the dollars of each day, for the daily cap.

import type { Run, Tally } from '../run.ts'
import { addDays } from '../text/days.ts'

const SPEND_DAYS = 60

type Spent = Pick<Tally, 'calls' | 'usd'>

/** The calls made and the dollars spent, for each recent day. */
export function spending(run: Run): Record<string, Spent> {
  return run.readState('spend.json', { days: {} }).days
}

export function spend(run: Run, { calls, usd }: Spent): void {
  run.calls += calls
  run.usd += usd
  const today = run.today()
  const cutoff = addDays(today, -SPEND_DAYS)
  const days = Object.fromEntries(Object.entries(spending(run)).filter(([day]) => day > cutoff))
  const soFar = days[today] ?? { calls: 0, usd: 0 }
  days[today] = { calls: soFar.calls + calls, usd: soFar.usd + usd }
  // This goes to the real disk even in a dry run, whose calls cost real money.
  run.lasting.saveState('spend.json', { days })
}
