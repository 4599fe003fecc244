// Scores a candidate memory on four axes. Only relevance comes from the model.
// Run: echo '{"relevance":0.9,"frequency":0.8,"recency":0.7,"diversity":0.5}' | tsx score.ts
import fs from 'node:fs'
import dayjs from 'dayjs'
import { script, usageError } from './helpers/command.ts'
import { dayOf } from './helpers/text/days.ts'

export const WEIGHTS = { relevance: 0.36, frequency: 0.29, recency: 0.18, diversity: 0.17 }
// Frequency is 1 for a lesson that was said in this many messages.
const FULL_FREQUENCY = 5
// Diversity is 1 for a lesson that was said in this many sessions and on this many days.
const FULL_DIVERSITY = 3
const HALF_LIFE_DAYS = 7

/** Each axis is a number from 0 to 1. */
export type Axes = Record<keyof typeof WEIGHTS, number>
type Mention = { id: string; time: string; session: string }

const AXES = Object.keys(WEIGHTS) as (keyof Axes)[]
const STDIN = 0
const STARTS_LIKE_JSON = /^\s*[[{]/

export function score(axes: Axes): number {
  const total = AXES.reduce((sum, axis) => sum + WEIGHTS[axis] * axes[axis], 0)
  return round(total)
}

/** Counts distinct messages, so reading one again never raises a score. */
export function axesOf(relevance: number, evidence: Mention[], today: string): Axes {
  const byId = new Map(evidence.map((quote) => [quote.id, quote]))
  const messages = [...byId.values()]
  const sessions = new Set(messages.map(({ session }) => session))
  const days = new Set(messages.map(({ time }) => dayOf(time)))
  const lastDay = [...days].sort().at(-1)
  const ageInDays = Math.max(0, dayjs(today).diff(lastDay, 'day'))
  const sessionShare = clamp(sessions.size / FULL_DIVERSITY)
  const dayShare = clamp(days.size / FULL_DIVERSITY)
  return {
    relevance: round(clamp(relevance)),
    frequency: round(clamp(messages.length / FULL_FREQUENCY)),
    recency: round(0.5 ** (ageInDays / HALF_LIFE_DAYS)),
    diversity: round((sessionShare + dayShare) / 2),
  }
}

const clamp = (value: number): number => Math.min(1, Math.max(0, value))

/** Rounds to three decimals. The tiny addend rounds up a half that floating point has stored as slightly less. */
const round = (value: number): number => Math.round(value * 1000 + 1e-9) / 1000

/** The argument is either the JSON itself or the name of a file. Without one, the JSON comes from stdin. */
function readInput(argument?: string): Axes | Axes[] {
  const isJson = argument !== undefined && STARTS_LIKE_JSON.test(argument)
  const text = isJson ? argument : fs.readFileSync(argument ?? STDIN, 'utf8')
  try {
    return JSON.parse(text.trim())
  } catch (error) {
    throw usageError(`The input is not JSON: ${(error as Error).message}.`)
  }
}

function withScore(item: Axes): Axes & { score: number } {
  for (const axis of AXES) {
    // The input is unchecked JSON, so the item itself may be null.
    const value = item?.[axis]
    if (typeof value !== 'number' || value < 0 || value > 1)
      throw usageError(`"${axis}" is ${JSON.stringify(value) ?? 'missing'}: give a number from 0 to 1.`)
  }
  return { ...item, score: score(item) }
}

const about = `Adds "score" to an object, or an array of them, with ${AXES.join(', ')}. Reads stdin by default.`
export const command = script(import.meta.url, { about, takes: '[input]' }, (run, { words }) => {
  const input = readInput(words[0])
  const output = Array.isArray(input) ? input.map(withScore) : withScore(input)
  run.print(JSON.stringify(output))
})
