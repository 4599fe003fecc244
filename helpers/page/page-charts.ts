// The charts of the morning page: how full each index is, what recent nights changed, and repeats by week.
import dayjs from 'dayjs'
import type { NightRecord } from '../install/nights.ts'
import { MIN_MESSAGES, type Week } from '../lessons/weeks.ts'
import { fullness, MAX_CHARS, MAX_LINES } from '../memory/load-limit.ts'
import { many } from '../phrases.ts'
import { nameOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { timeOf } from '../text/days.ts'
import { bar, type Html, html, type Piece, quiet, section } from './html.ts'
import { dayOfNight, type IndexSize } from './morning.ts'
import { nightSummary, shortList } from './page-parts.ts'

const MAX_GAUGES = 6
const NEARLY_FULL = 0.8
// The rest of a chart's height is for the number above each column.
const TALLEST_COLUMN_PERCENT = 75
// With more columns than this, their dates would overlap.
const MAX_DATED_COLUMNS = 7

/** `value` is written above the column. `parts` maps a class in page.charts.css to its share of the full height. */
type Column = { day: string; title: string; value: Piece; parts: Record<string, number> }

export function indexesSection(run: Run, indexes: IndexSize[]): Piece {
  const gauges = indexes.map((index) => gauge(run, index))
  return gauges.length > 0 && section('indexes', run.t`How full each index is`, shortList(run, gauges, MAX_GAUGES))
}

function gauge({ t }: Run, index: IndexSize): Html {
  const share = fullness(index)
  let size = t`${index.lines}/${MAX_LINES} lines, ${index.chars}/${MAX_CHARS} characters`
  if (index.cut) size += t`; ${many(index.cut, 'line')} not loaded`
  const heading = html`<span>${nameOf(index)}</span><b>${Math.round(share * 100)}%</b>`
  return html`<div class="gauge ${gaugeClass(share)}">${heading}${bar(share)}<small>${size}</small></div>`
}

function gaugeClass(share: number): string {
  if (share > 1) return 'over'
  if (share > NEARLY_FULL) return 'near'
  return ''
}

/** There is a column for each night and not for each day, because a day may have several nights, or none. */
export function nightsSection(run: Run, nights: NightRecord[]): Piece {
  if (!nights.length) return undefined
  const { t } = run
  const highest = Math.max(1, ...nights.map(({ changes, queued }) => changes + queued))
  const columns = nights.map((night) => ({
    day: dayOfNight(night),
    title: `${timeOf(night.time)}: ${nightSummary(run, night)}`,
    value: night.ok ? night.changes + night.queued : html`<b>×</b>`,
    parts: { queued: night.queued / highest, changes: night.changes / highest },
  }))
  const hasFailure = nights.some(({ ok }) => !ok)
  const key = [
    html`<i class="changes"></i>${t`changes`}`,
    html`<i class="queued"></i>${t`for review`}`,
    hasFailure && html`<b>×</b>${t`failed`}`,
  ]
  return section('nights', t`Recent nights`, [columnChart(columns), legend(key)])
}

export function repeatsSection({ t }: Run, weeks: Week[]): Html {
  // A week with too few messages has no rate.
  const rates = weeks.flatMap(({ rate }) => rate ?? [])
  const highest = Math.max(1, ...rates)
  const columns = weeks.map(({ week, rate, repeats, messages }) => ({
    day: week,
    title: `${week}: ${repeats}/${messages}`,
    value: rate ?? '–',
    parts: { changes: (rate ?? 0) / highest },
  }))
  const tooLittle = quiet(t`Too little to plot: it takes two weeks of ${MIN_MESSAGES} messages.`)
  const plot = rates.length < 2 ? tooLittle : columnChart(columns)
  const stopped = weeks.reduce((sum, week) => sum + week.stopped, 0)
  const guards = legend(t`${many(stopped, 'call')} stopped by guards`)
  return section('score', t`Repeats per 100 messages, by week`, [plot, guards])
}

const legend = (content: Piece): Html => html`<small class="legend">${content}</small>`

/** A crowded chart dates every second column, counting back from the last so that it always has its date. */
function columnChart(columns: Column[]): Html {
  const isCrowded = columns.length > MAX_DATED_COLUMNS
  const views = columns.map((column, index) => {
    const fromLast = columns.length - 1 - index
    return columnView(column, !isCrowded || fromLast % 2 === 0)
  })
  return html`<div class="chart">${views}</div>`
}

function columnView({ day, title, value, parts }: Column, isDated: boolean): Html {
  const bars = Object.entries(parts).map(([className, share]) => {
    const percent = Math.round(share * TALLEST_COLUMN_PERCENT)
    return html`<i class="${className}" style="height:${percent}%"></i>`
  })
  const date = isDated && html`<time>${dayjs(day).format('M/D')}</time>`
  return html`<div role="img" aria-label="${title}" title="${title}">${value}${bars}${date}</div>`
}
