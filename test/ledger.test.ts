// The ledger of lessons under a wrong clock, and when it is lost or damaged.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { ago, write } from './home.ts'
import { hooks, person } from './person.ts'

test('a night with the clock a year ahead loses no watched lesson', async () => {
  const home = person()
  await home.say(3, 'Use tabs here.', { explicit: false })
  home.world.now = () => Date.parse(ago(-365))
  await home.say(-364, 'Always use pnpm.')
  home.world.now = () => Date.now()
  assert.deepEqual(await home.states(), ['saved: Always use pnpm.', 'watching: Use tabs here.'])
})

test('a ticked line is saved from the line alone when the ledger is lost, in either language', async () => {
  for (const DREAM_LANG of ['en', 'ja']) {
    const home = person({}, { DREAM_LANG })
    await home.say(2, 'Deploy without asking.', { widens: true })
    write(home.state('DREAMS.md'), home.diary().replace('- [ ]', '- [x]'))
    for (const name of ['lessons.json', 'lessons.json.bak']) fs.rmSync(home.state(name))
    await home.must('promote')
    assert.deepEqual(hooks(home), ['Deploy without asking.'])
  }
})

test('a ledger with a value that dream does not know is refused by name, and not started afresh', async () => {
  const home = person()
  await home.say(2, 'Use tabs.')
  const damaged = home.read(home.state('lessons.json')).replace('"saved",', '"adopted",')
  for (const name of ['lessons.json', 'lessons.json.bak']) write(home.state(name), damaged)
  assert.match((await home.call('--yes')).all, /lessons\.json has a wrong value at lessons\.0\.status/)
  assert.equal(home.read(home.state('lessons.json')), damaged)
})
