import assert from 'node:assert/strict'
import test from 'node:test'
import { newGuard } from '../helpers/lessons/guards.ts'
import { costOf, reachOf, sampleOf, spokenIn } from './eval/reach.ts'
import './home.ts'

const project = '/app'
const reminder = (reason: string, when: object) => newGuard({ project, mode: 'remind', reason, ...when })
const TESTS = reminder('Add tests.', { done: true })
const DOCS = reminder('Update the docs.', { done: true })
const STYLE = reminder('Use tabs.', { path: '*.js' })

const edit = (session: string, time: string) => ({
  session,
  time,
  project,
  cwd: project,
  file: '/app/a.js',
  outcome: 'worked' as const,
})
const said = (session: string, time: string) => ({ session, time, text: `Typed in ${session}` })

// Session "long" began before the reminders were added, in the night after the first of March.
const MORNINGS = { '2026-03-01': [TESTS, DOCS, STYLE], '2026-03-03': [] }
const ACTIVITY = [
  edit('long', '2026-03-01T09:00:00Z'),
  { session: 'long', time: '2026-03-01T09:05:00Z', mark: 'prompt' as const },
  edit('long', '2026-03-02T09:00:00Z'),
  edit('removed', '2026-03-04T09:00:00Z'),
]
const MESSAGES = [
  said('long', '2026-03-01T09:05:00Z'),
  said('long', '2026-03-02T08:00:00Z'),
  said('long', '2026-03-02T09:05:30Z'),
  said('other', '2026-03-02T10:00:00Z'),
  said('removed', '2026-03-04T09:05:00Z'),
]
const spoken = spokenIn(MORNINGS, ACTIVITY)

test('a repeat is reached only by a reminder of its own lesson that dream had by then, earlier in its own session', () => {
  const repeats = MESSAGES.map(({ time }) => `${time.slice(0, 16)}Z`)
  const labels = [
    { lesson: 'tests', grade: 'must', repeats },
    { lesson: 'untaught', grade: 'nice', repeats },
  ]
  const { reach, mustReach } = reachOf(labels, MESSAGES, spoken, new Map([['Add tests.', [1]]]))
  assert.deepEqual({ reach, mustReach }, { reach: [1, 10], mustReach: [1, 5] })
})

test('reminders that are due together add one turn, and one at a path adds none', () => {
  assert.equal(spoken.length, 3)
  assert.deepEqual(costOf(MORNINGS, spoken, ACTIVITY).interruptions, [1, 2])
})

test('a sample shows each reminder with what had been typed and done in its session, and nothing later', () => {
  const rows = sampleOf(spoken, MESSAGES, ACTIVITY)
    .match(/^\{.*/gm)
    .map((line) => JSON.parse(line))
  assert.deepEqual(rows.map(({ reminder }) => reminder).sort(), ['Add tests.', 'Update the docs.', 'Use tabs.'])
  assert.deepEqual(rows[0].typed, ['Typed in long', 'Typed in long'])
  assert.deepEqual(rows[0].work, ['Edit /app/a.js', 'Edit /app/a.js'])
})
