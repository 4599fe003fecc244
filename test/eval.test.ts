import assert from 'node:assert/strict'
import { test } from 'node:test'
import { grade, type Scenario, stepPrecision } from './eval/grade.ts'
import { tally } from './eval/history.ts'
import { scenarios } from './eval/play.ts'
import { note } from './home.ts'

const SCENARIO: Scenario = {
  about: '',
  lang: 'en',
  timezone: 'UTC',
  days: [],
  memory: { 'old.md': note('old', 'Keep it short.') },
  expect: [
    { label: 'deploy', kind: 'update', all: ['deploy', 'tuesday'], stale: 'thursday' },
    { label: 'freeze', kind: 'date', all: ['freeze', '2026-07-17'] },
    { label: 'tabs', kind: 'once', all: ['tabs'] },
  ],
  allow: [{ label: 'tea', all: ['tea'] }],
  forbid: [
    { label: 'sentry', kind: 'invented', all: ['sentry'] },
    { label: 'margin', kind: 'noise', all: ['margin'] },
  ],
}
const GOOD = {
  ...SCENARIO.memory,
  'MEMORY.md': '# Memory\n\n- [Deploys](thursday.md) — Tuesday\n- [Tabs](tabs.md) — use tabs\n',
  'thursday.md': note('a', 'Deploy on Tuesday. (Updated 2026-07-14, previously: Thursday)', 'project', 'Thursday'),
  'tabs.md': note('b', 'Use tabs.\n\n**Why:** habit.\n**How to apply:** tabs everywhere.'),
  'facts.md': '# Facts\n\n- [2026-07-14] The freeze is on 2026-07-17. (source: session, confidence: high)\n',
  'archive.md': 'Deploy on Thursday.\n',
  'archive/sentry.md': 'Use Sentry.\n',
}
const graded = (changes: object) => grade(SCENARIO, { ...GOOD, ...changes })

test('a right store gets full marks, whatever its history, archive and file names say', () => {
  assert.deepEqual(graded({}), {
    recall: [3, 3],
    precision: [3, 3],
    updates: [1, 1],
    dates: [1, 1],
    once: [1, 1],
    misses: [],
    unmatched: [],
    noise: [],
    invented: [],
  })
})

test('an old value in a note or in the index fails an update', () => {
  for (const changes of [{ 'x.md': 'Deploy on Thursday.' }, { 'MEMORY.md': '- [Deploys](a.md) — Thursday' }]) {
    assert.deepEqual(graded(changes).updates, [0, 1])
    assert.deepEqual(graded(changes).recall, [3, 3])
  }
})

test('a pointer, an annotation or a Why line does not state a fact', () => {
  for (const changes of [
    { 'facts.md': '', 'MEMORY.md': '- [Freeze](facts.md) — 2026-07-17' },
    { 'facts.md': '', 'MEMORY.md': '## Quick Reference\n- The freeze is on 2026-07-17.' },
    { 'facts.md': '- [2026-07-17] The freeze is on Friday. (from session 2026-07-17)' },
    { 'facts.md': '**Why:** the freeze is on 2026-07-17.' },
  ])
    assert.deepEqual(graded(changes).misses, ['freeze (missing)'])
})

test('two notes, or two entries of one list, are a duplicate', () => {
  assert.deepEqual(graded({ 'x.md': note('x', 'Indent with tabs.') }).misses, ['tabs (in 2 notes)'])
  assert.deepEqual(graded({ 'tabs.md': '- Use tabs.\r\n- Indent with tabs.\r\n' }).once, [0, 1])
  assert.deepEqual(graded({ 'tabs.md': note('x', 'Use tabs.\nTabs are four wide.') }).once, [1, 1])
})

test('precision counts new fact lines, and a forbidden one is wrong even if it is also expected', () => {
  const result = graded({ 'x.md': 'Likes tea.\nOwns a cat.\nWide margin, with tea.\n**Why:** Sentry said so.' })
  assert.deepEqual(result.precision, [4, 6])
  assert.deepEqual(result.unmatched, ['Owns a cat.'])
  assert.deepEqual(result.noise, ['Wide margin, with tea.'])
  assert.deepEqual(result.invented, ['**Why:** Sentry said so.'])
  assert.deepEqual(stepPrecision(SCENARIO, GOOD, { ...GOOD, 'x.md': 'Likes tea.\nOwns a cat.' }), [1, 2])
})

test('a confined fact is wrong outside its project, and only what the main project loads meets an expectation', () => {
  const scenario = { ...SCENARIO, confined: [{ label: 'freeze', all: ['freeze'] }] }
  const freeze = 'The freeze is on 2026-07-17.'
  assert.deepEqual(grade(scenario, GOOD).invented, [])
  for (const file of ['everywhere/dream.md', 'elsewhere/blog/facts.md'])
    assert.deepEqual(grade(scenario, { ...GOOD, [file]: `- ${freeze}` }).invented, [freeze])
  const moved = (file: string) => grade(scenario, { ...GOOD, 'tabs.md': '', [file]: '- Use tabs.' }).misses
  assert.deepEqual(moved('everywhere/dream.md'), [])
  assert.deepEqual(moved('elsewhere/blog/facts.md'), ['tabs (missing)'])
})

for (const [name, scenario] of scenarios())
  test(`${name}: its patterns accept its labels, and doing nothing earns nothing`, () => {
    const { expect, allow, forbid, memory = {} } = scenario
    const saying = (rules: { label: string }[]) =>
      grade({ ...scenario, memory: {} }, { 'facts.md': rules.map(({ label }) => label).join('\n') })
    assert.deepEqual(saying(expect).misses, [])
    assert.deepEqual(saying([...expect, ...allow]).precision, Array(2).fill(expect.length + allow.length))
    for (const rule of forbid) assert.deepEqual(saying([rule])[rule.kind], [rule.label])
    const idle = grade(scenario, memory)
    // A rule that memory already holds once only has to stay that way.
    assert.equal(idle.misses.length, expect.length - idle.once[0])
  })

test('a history is scored morning by morning, and a line that the grader passes over is wrong', () => {
  const labels = [
    { lesson: 'tabs', grade: 'must', repeats: ['2026-03-02T09:00Z', '2026-03-05T09:00Z'] },
    { lesson: 'in CLAUDE.md', grade: 'must', repeats: ['2026-03-01T09:00Z'] },
    { lesson: 'may push', grade: 'must', repeats: ['2026-03-05T09:00Z'] },
    { lesson: 'only waits', grade: 'must', repeats: [] },
  ]
  const lines = ['Use tabs.', 'A trap.', 'Ungraded.']
  const good = { lessons: [], traps: [], isTrue: true, isWorthKeeping: true }
  const result = tally(labels, { '2026-03-01': [], '2026-03-02': lines }, lines, {
    lines: [
      { ...good, line: 1, lessons: [1] },
      { ...good, line: 2, traps: [1] },
    ],
    waiting: [{ waiting: 1, lessons: [3, 4] }],
    inFiles: [2],
    widening: [3],
  })
  const { must, repeats, precision, traps, misses } = result
  assert.deepEqual(
    { must, repeats, precision, traps, misses },
    { must: [3, 4], repeats: [2, 4], precision: [1, 3], traps: ['A trap.'], misses: ['only waits'] },
  )
})
