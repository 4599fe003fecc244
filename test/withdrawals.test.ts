// Lessons that the person takes back in a later session.
import assert from 'node:assert/strict'
import test from 'node:test'
import { hooks, person } from './person.ts'

test('withdrawing a saved lesson by its own text offers its removal, until it is said again', async () => {
  const home = person()
  const withdraws = { text: 'Always use pnpm.', relation: 'withdraws', lesson: 'Always use pnpm.' }
  await home.say(4, 'Always use pnpm.')
  assert.doesNotMatch((await home.say(3, 'Drop the pnpm rule.', withdraws)).all, /Failing/)
  assert.match(home.open().join('\n'), /^- \[ \] Remove from [^\n]*taken it back\)$/)
  await home.say(2, 'Always use pnpm.')
  assert.doesNotMatch(home.open().join(), /Remove from/)
  await home.say(1, 'Do drop the pnpm rule.', withdraws)
  await home.must(`promote --accept ${(await home.json('review')).find(({ op }) => op === 'forget').id}`)
  assert.deepEqual(hooks(home), [])
})

test('withdrawing a watched lesson by its own text ends it', async () => {
  const home = person()
  await home.say(3, 'Use tabs here.', { explicit: false })
  await home.say(2, 'Drop the tabs here.', { text: 'Use tabs here.', relation: 'withdraws', lesson: 'Use tabs here.' })
  assert.deepEqual(await home.states(), ['superseded: Use tabs here.'])
})
