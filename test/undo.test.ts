// Taking back a run or a lesson.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inProcess } from './call.ts'
import { answers, learned, USE_NPM } from './given.ts'
import { ago } from './home.ts'
import { hooks, person, replaces } from './person.ts'

test('undo for one project keeps the whole run in the history', async () => {
  const home = inProcess()
  const other = home.path('code/other')
  home.session(['Always use pnpm'])
  home.session(['Never push to main'], { cwd: other })
  const { run } = await home.json('--yes')
  await home.must(`undo --project ${home.app}`)
  assert.deepEqual([home.notes(), /main/.test(home.index(other))], [{}, true])
  assert.match((await home.must(`history ${run}`)).stdout, /app \(undone\)[\s\S]*\+Always use pnpm/)
  assert.match((await home.must(`undo ${run} --project ${home.app}`)).stdout, /nothing to undo/)
  await home.must('undo')
  assert.deepEqual(home.notes(other), {})
})

test('the printed undo command works as it stands', async () => {
  const home = inProcess()
  home.session(['Always use pnpm'])
  const [, command] = (await home.must('--yes')).all.match(/To take it back: (.*)/)
  assert.equal((await home.exec('sh', ['-c', command])).code, 0)
  assert.deepEqual(home.notes(), {})
})

test('taking back lesson after lesson steps back, and never to what was taken back', async () => {
  const home = await learned(USE_NPM)
  for (const [n, name] of ['pnpm', 'bun'].entries()) {
    answers(home, [{ relation: 'replaces', lesson: `with ${n ? 'pnpm' : 'npm'}` }])
    home.session([`Always install with ${name}.`], { time: ago(2 - n) })
    await home.must('')
  }
  for (const left of [['with pnpm'], ['with npm'], null]) {
    await home.must(`undo ${(await home.json('lessons')).find(({ status }) => status === 'saved').id}`)
    assert.deepEqual(home.index().match(/with \w+/g), left)
  }
})

test('undoing a lesson offers to remove its copy in CLAUDE.md', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  await home.say(2, 'Use pnpm.', replaces('Use npm.'))
  await home.must(['promote', '--to-claude-md', 'Use pnpm.', '--yes'])
  assert.match((await home.must(`undo ${await home.idOf('Use pnpm.')}`)).all, /still reads a copy.*CLAUDE\.md/)
  await home.acceptAll()
  assert.doesNotMatch(home.read(`${home.app}/CLAUDE.md`), /pnpm/)
})

test('undoing a lesson and then its run leaves one rule on one line, and undoing all leaves none', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  await home.say(2, 'Use pnpm.', replaces('Use npm.'))
  await home.must(`undo ${await home.idOf('Use pnpm.')}`)
  await home.must('undo')
  assert.deepEqual([hooks(home), home.notes()[home.noteName()].match(/^Use \w+/gm)], [['Use npm.'], ['Use npm']])
  await home.must('undo')
  assert.doesNotMatch(home.text(), /npm/)
})

for (const DREAM_MEMORY_STYLE of ['typed', 'topics'])
  test(`undoing the middle of three replacements in a ${DREAM_MEMORY_STYLE} store leaves the last`, async () => {
    const home = person({}, { DREAM_MEMORY_STYLE })
    await home.say(3, 'Use npm.')
    await home.say(2, 'Use pnpm.', replaces('Use npm.'))
    await home.say(1, 'Use bun.', replaces('Use pnpm.'))
    const before = home.notes()
    await home.must(`undo ${(await home.json('history'))[1].id}`)
    assert.deepEqual(home.notes(), before)
    assert.deepEqual(await home.states(), ['saved: Use bun.', 'superseded: Use npm.', 'superseded: Use pnpm.'])
  })
