// Lessons that hold until a date, such as a deploy freeze.
import assert from 'node:assert/strict'
import test from 'node:test'
import { answers, day, given, learned } from './given.ts'
import { ago, note } from './home.ts'
import { hooks, person, replaces } from './person.ts'

test("a lesson retires to the archive after its date, and someone else's note is offered", async () => {
  const home = given({
    'MEMORY.md': '- [Audit](project_audit.md) — audit\n',
    'project_audit.md': note('audit', `No deploys until ${day(-1)}.`, 'project'),
  })
  home.session([
    `Never merge until ${day(-1)}.`,
    'Jamais de fusion, never, avant le 5.',
    `Never use v2 until ${day(-1)}. Then always use it.`,
  ])
  const ends = { op: 'ends', file: 'project_audit.md', old: `No deploys until ${day(-1)}.`, until: day(-1) }
  answers(home, [{ on: 1, until: day(-1) }, ends])
  await home.must('--yes')
  const night = (days) => {
    home.world.now = () => Date.parse(ago(-days))
    return home.must('')
  }
  await night(1)
  assert.deepEqual([home.index().match(/^- /gm).length, home.open()], [4, []])
  assert.match((await night(2)).stdout, /Retire to the archive, as it ended on .*Never merge/)
  assert.doesNotMatch(home.index(), /Never merge|Jamais/)
  assert.match(home.text(), /Never merge until/)
  assert.match(home.open().join('\n'), /^[^\n]*No deploys.*its date has passed\)$/)
  assert.deepEqual(
    (await home.json('lessons')).map(({ status }) => status),
    ['saved', 'superseded', 'superseded'],
  )
})

test('a deadline that has passed by the time it is read is not saved', async () => {
  const home = await learned(`Never merge until ${day(2)}.`)
  assert.deepEqual([home.notes(), home.open()], [{}, []])
})

test('a lesson that the model gave no last day stays, and an exception gives way to the rule again', async () => {
  const more = [', and always squash', ' in the old ledger', ' at the earliest'].map(
    (rest) => `Never merge until ${day(-1)}${rest}.`,
  )
  const home = await learned(['Always deploy to eu.', ...more])
  answers(home, [{ relation: 'replaces', lesson: 'eu', until: day(-1) }])
  home.session([`Always deploy to us until ${day(-1)}.`])
  await home.must('')
  assert.doesNotMatch(home.index(), /to eu/)
  home.world.now = () => Date.parse(ago(-3))
  await home.must('')
  assert.deepEqual(
    [home.index().match(/deploy to \w+/g), home.index().match(/Never merge/g).length, home.open().length],
    [['deploy to eu'], 3, 0],
  )
})

for (const relation of ['extends', 'replaces'])
  test(`a freeze whose end is moved by "${relation}" holds to the new day, and then the rule returns`, async () => {
    const home = person()
    const freeze = (days) => `Freeze deploys until ${day(-days)}.`
    await home.say(3, 'Deploy from main.')
    await home.say(2, freeze(1), { ...replaces('Deploy from main.'), until: day(-1) })
    await home.say(1, freeze(17), { relation, lesson: freeze(1), until: day(-17) })
    for (const [days, holds] of [
      [3, freeze(17)],
      [20, 'Deploy from main.'],
      [21, 'Deploy from main.'],
    ]) {
      home.world.now = () => Date.parse(ago(-days))
      await home.must('')
      assert.deepEqual(hooks(home), [holds])
    }
  })

test('words that only look like a deadline end nothing', async () => {
  const home = person({ 'MEMORY.md': '- [F](f.md) — f\n', 'f.md': note('f', '**Why:** frozen until 2025-01-10.') })
  await home.say(1, 'Hold merges until 2 separate reviewers approve.')
  home.world.now = () => Date.parse(ago(-400))
  await home.must('')
  assert.deepEqual([hooks(home).length, home.open()], [2, []])
})
