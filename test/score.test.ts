import assert from 'node:assert/strict'
import test from 'node:test'
import { axesOf } from '../score.ts'
import { scratch } from './home.ts'

const AXES = { relevance: 0.9, frequency: 0.8, recency: 0.7, diversity: 0.5 }
const said = (id, day, session = id) => ({ id, session, time: `2020-03-${day}T12:00:00.000Z` })

test('the command adds a score to an object or an array, and refuses anything else', async () => {
  const inputs = [AXES, [{ ...AXES, name: 'a' }], { ...AXES, recency: 7 }].map((input) => JSON.stringify(input))
  const [one, many, range, prose] = await Promise.all(
    [...inputs, 'no'].map((input) => scratch().run('score.ts', { input })),
  )
  assert.deepEqual(JSON.parse(one.stdout), { ...AXES, score: 0.767 })
  assert.deepEqual(JSON.parse(many.stdout), [{ ...AXES, name: 'a', score: 0.767 }])
  assert.deepEqual([range.code, prose.code], [2, 2])
  assert.match(range.stderr + prose.stderr, /"recency" is 7.*not JSON/s)
})

test('the axes come from distinct messages, the newest one, and distinct sessions and days', () => {
  const evidence = [said('a', '08'), said('b', '01'), said('c', '01')]
  assert.deepEqual(axesOf(4, evidence, '2020-03-15'), { relevance: 1, frequency: 0.6, recency: 0.5, diversity: 0.833 })
})

test('a message cited again, or from a fork, raises no axis', () => {
  const again = [...Array(7).fill(said('a', '01')), said('a', '01', 'fork')]
  assert.deepEqual(axesOf(1, again, '2020-03-01'), axesOf(1, [said('a', '01')], '2020-03-01'))
})
