// A lesson follows the edits that a person makes to its line.
import assert from 'node:assert/strict'
import test from 'node:test'
import { answers } from './given.ts'
import { ago, write } from './home.ts'
import { person } from './person.ts'

test('an edit of the index line reaches the model, the ledger and the note, and is no loss', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  const id = await home.idOf('Use npm.')
  home.edit('MEMORY.md', 'Use npm.', 'Never use npm.')
  home.session(['Always sign commits.'], { time: ago(1) })
  const { stdout: prompt } = await home.must('light --show-prompt')
  assert.match(prompt, /Never use npm\./)
  assert.doesNotMatch(prompt, /"Use npm\./)
  answers(home, [])
  assert.doesNotMatch((await home.must('')).all, /Another writer/)
  assert.equal(await home.idOf('Never use npm.'), id)
  assert.doesNotMatch(home.text(), /Use npm\./)
  assert.match((await home.must(`why ${id}`)).stdout, /From now on: Use npm\.[\s\S]*edited by hand: Use npm\./)
})

for (const DREAM_MEMORY_STYLE of ['typed', 'topics'])
  test(`an edit of a ${DREAM_MEMORY_STYLE} note reaches the index, and the lesson can still be undone`, async () => {
    const home = person({}, { DREAM_MEMORY_STYLE })
    await home.say(3, 'Always use pnpm.')
    home.edit(home.noteName(), 'Always use pnpm.', 'Use pnpm every time.')
    assert.doesNotMatch((await home.must('')).all, /Another writer/)
    assert.deepEqual(await home.states(), ['saved: Use pnpm every time.'])
    assert.match(home.index(), /Use pnpm every time\.$/m)
    assert.doesNotMatch(home.text(), /Always use pnpm\./)
    await home.must(`undo ${await home.idOf('Use pnpm every time.')}`)
    assert.doesNotMatch(home.text(), /pnpm/)
  })

test('a lesson can be forgotten by its new wording before any night has seen it', async () => {
  const home = person()
  await home.say(3, 'Always use pnpm.')
  home.edit('MEMORY.md', 'Always use pnpm.', 'Always use pnpm 9.')
  await home.must(['forget', 'Always use pnpm 9.'])
  assert.deepEqual([await home.states(), /pnpm/.test(home.text())], [['forgotten: Always use pnpm 9.'], false])
})

test('an unrelated line in the place of a deleted one is a loss, and no rewording', async () => {
  const home = person({}, { DREAM_MEMORY_STYLE: 'topics' })
  await home.say(3, 'Always use pnpm.')
  for (const name of ['preferences.md', 'MEMORY.md']) home.edit(name, /.*pnpm.*/g, '- Staging is in Frankfurt.')
  assert.match((await home.must('')).all, /Another writer: preferences.md lost 1 line/)
  assert.ok((await home.states()).includes('deleted: Always use pnpm.'))
})

test('a guard outlasts a rewording of its lesson, and gives the new words as its reason', async () => {
  const home = person()
  await home.say(3, 'Never run npm install.')
  const lesson = await home.idOf('Never run npm install.')
  const guard = { id: 'aaaa1111', project: home.app, words: ['npm', 'install'], mode: 'deny', lesson }
  write(home.state('guards.jsonl'), `${JSON.stringify({ ...guard, reason: 'Never run npm install.' })}\n`)
  home.edit(home.noteName(), 'Never run npm install.', 'Do not run npm install.')
  await home.must('')
  assert.deepEqual(JSON.parse(home.read(home.state('guards.jsonl'))), { ...guard, reason: 'Do not run npm install.' })
})

test('a lesson that lives in CLAUDE.md follows an edit there', async () => {
  const home = person()
  home.rules('- Never run npm install.\n- Sign every commit.\n')
  await home.say(3, 'Never run npm install.')
  home.rules('- Do not run npm install.\n- Sign every commit.\n')
  await home.say(2, 'Use tabs.')
  assert.deepEqual(await home.states(), ['saved: Do not run npm install.', 'saved: Use tabs.'])
})
