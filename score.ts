// Scores a candidate memory on four axes. Only relevance comes from the model.
// Run: echo '{"relevance":0.9,"frequency":0.8,"recency":0.7,"diversity":0.5}' | tsx score.ts
import fs from 'node:fs'
import dayjs from 'dayjs'
import { script, usageError } from './helpers/command.ts'
import { dayOf } from './helpers/text.ts'

export const WEIGHTS = { relevance: 0.36, frequency: 0.29, recency: 0.18, diversity: 0.17 }
const FULL_FREQUENCY = 5 // distinct messages
const FULL_DIVERSITY = 3 // distinct sessions, and distinct days
const HALF_LIFE_DAYS = 7

export type Axes = Record<keyof typeof WEIGHTS, number>

const AXES = Object.keys(WEIGHTS) as (keyof Axes)[]
const round = (value: number): number => Math.round(value * 1000 + 1e-9) / 1000

export const score = (axes: Axes): number => round(AXES.reduce((sum, axis) => sum + WEIGHTS[axis] * axes[axis], 0))

/** Counts distinct messages, so reading one again never raises a score. */
export function axesOf(
  relevance: number,
  evidence: { id: string; time: string; session: string }[],
  today: string,
): Axes {
  const messages = [...new Map(evidence.map((quote) => [quote.id, quote])).values()]
  const days = messages.map(({ time }) => dayOf(time)).sort()
  const share = (values: string[], full: number): number => Math.min(1, new Set(values).size / full)
  const sessions = messages.map(({ session }) => session)
  return {
    relevance: round(Math.min(1, Math.max(0, relevance))),
    frequency: round(Math.min(1, messages.length / FULL_FREQUENCY)),
    recency: round(0.5 ** (Math.max(0, dayjs(today).diff(days.at(-1), 'day')) / HALF_LIFE_DAYS)),
    diversity: round((share(sessions, FULL_DIVERSITY) + share(days, FULL_DIVERSITY)) / 2),
  }
}

function scored(item: Axes): Axes & { score: number } {
  for (const axis of AXES) {
    const value = item?.[axis]
    if (typeof value !== 'number' || value < 0 || value > 1)
      throw usageError(`"${axis}" is ${JSON.stringify(value) ?? 'missing'}: give a number from 0 to 1.`)
  }
  return { ...item, score: score(item) }
}

const about = `Adds "score" to an object, or an array of them, with ${AXES.join(', ')}. Reads stdin by default.`
export const command = script(import.meta.url, { about, takes: '[input]' }, (run, { words: [given] }) => {
  const text = /^\s*[[{]/.test(given ?? '') ? given : fs.readFileSync(given ?? 0, 'utf8')
  let input: Axes | Axes[]
  try {
    input = JSON.parse(text.trim())
  } catch (error) {
    throw usageError(`The input is not JSON: ${(error as Error).message}.`)
  }
  run.print(JSON.stringify(Array.isArray(input) ? input.map(scored) : scored(input)))
})
