import assert from 'node:assert/strict'
import test from 'node:test'
import { inProcess } from './call.ts'
import { ago } from './home.ts'

const reply = { type: 'assistant', message: { role: 'assistant', content: [{ type: 'text', text: 'Done.' }] } }

/** A home whose model takes every message about the docs for one habit, which nobody stated as a rule. */
function withHabit() {
  const home = inProcess()
  home.model({
    light: ({ messages, lessons: [known] }) => {
      const evidence = messages.filter(({ text }) => /docs/.test(text)).map(({ id, text }) => ({ id, quote: text }))
      const about = known && { lesson: known.lesson, relation: 'repeats' }
      return {
        observations: [
          { text: 'Update the docs with each change.', kind: 'pattern', explicit: false, evidence, ...about },
        ],
      }
    },
  })
  return Object.assign(home, { statuses: async () => (await home.json('lessons')).map(({ status }) => status) })
}

for (const [name, rows, status] of [
  ['with work between them', ['update the docs', reply, 'and the docs again'], 'saved'],
  ['in the same words', ['update the docs', reply, 'update the docs'], 'saved'],
  ['with no work between them', ['update the docs', 'the docs, I mean'], 'watching'],
])
  test(`of two requests in one session ${name}, the lesson is ${status}`, async () => {
    const home = withHabit()
    home.session(rows)
    await home.must('--yes')
    assert.deepEqual(await home.statuses(), [status])
  })

test('the check sees how often a lesson was asked for, and its best messages however early they came', async () => {
  const home = withHabit()
  home.session(['update the docs with each change'], { time: ago(3) })
  home.session(
    [...'abcdefgh'].flatMap((letter) => [reply, `docs ${letter}`]),
    { time: ago(1) },
  )
  await home.must('--yes')
  const row = JSON.parse(home.calls('check')[0].prompt.split('\n')[1])
  assert.deepEqual(row.asked, { times: 9, sessions: 2, days: 2 })
  assert.deepEqual([row.messages.length, row.messages[0].typed], [6, 'update the docs with each change'])
})

test('a thin week gets its diary without the lessons, and a week of one message gets no call', async () => {
  const home = inProcess()
  home.session(['Always use tabs.'], { time: ago(0, 0) })
  await home.must('--yes')
  assert.deepEqual(home.calls('deep'), [])
  home.session(['Carry on'], { time: ago(0, 0) })
  await home.must('')
  const [{ prompt, args }] = home.calls('deep')
  assert.doesNotMatch(prompt + args.join(), /Lessons:|themes/)
  assert.match(home.diary(), /## Dream Diary/)
})

test('deep is shown each day on which the same words were typed', async () => {
  const home = inProcess()
  for (const days of [3, 2, 1]) home.session(['run the linter'], { time: ago(days) })
  await home.must('--yes')
  const row = home
    .calls('deep')[0]
    .prompt.split('\n')
    .find((line) => line.includes('linter'))
  assert.equal(JSON.parse(row).alsoOn.length, 2)
})
