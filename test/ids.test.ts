// Naming a lesson by its id or by its words.
import assert from 'node:assert/strict'
import test from 'node:test'
import { hooks, person } from './person.ts'

test('a watched or waiting lesson can be asked about and forgotten, by its words or its id, and that can be undone', async () => {
  for (const byId of [false, true]) {
    const home = person()
    await home.say(3, 'Use tabs here.', { explicit: false })
    await home.say(2, 'Deploy without asking.', { widens: true })
    for (const text of ['Use tabs here.', 'Deploy without asking.']) {
      const name = byId ? await home.idOf(text) : text
      assert.ok((await home.must(['why', name])).stdout.includes(`“From now on: ${text}”`))
      await home.must(['forget', name])
    }
    assert.deepEqual(
      [await home.states(), home.open()],
      [['forgotten: Deploy without asking.', 'forgotten: Use tabs here.'], []],
    )
    await home.must('undo')
    assert.match(home.open().join(), /Deploy without asking/)
  }
})

test('each command takes the id that `lessons` shows', async () => {
  const home = person()
  await home.say(3, 'Use tabs here.', { explicit: false })
  const id = await home.idOf('Use tabs here.')
  await home.must(`promote --accept ${id}`)
  assert.deepEqual(hooks(home), ['Use tabs here.'])
  assert.equal((await home.json(`why ${id}`))[0].text, 'Use tabs here.')
  await home.must(`promote --to-claude-md ${id} --yes`)
  assert.match(home.read(`${home.app}/CLAUDE.md`), /^- Use tabs here\.$/m)
  await home.must(`forget ${id}`)
  assert.deepEqual(hooks(home), [])
})
