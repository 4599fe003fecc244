import assert from 'node:assert/strict'
import { test } from 'node:test'
import { tick } from '../helpers/night/ticks.ts'
import { newRun } from '../helpers/run.ts'
import { answers, day, given, NPM, REPLACES, USE_PNPM } from './given.ts'
import { ago, note } from './home.ts'
import { hooks, person, replaces } from './person.ts'

test('a rule that the person went back to stands against what they said in between', async () => {
  const files = { ...NPM, 'feedback_npm.md': 'Always install with npm\n' }
  const home = given(
    files,
    ['Always install with pnpm', 'Always install with npm'],
    [{ ...REPLACES, line: 'Always install with npm' }],
  )
  await home.must('consolidate --yes')
  assert.deepEqual(home.notes(), files)
})

test('of two changes of mind in one batch the later is saved', async () => {
  const home = given(NPM, ['Always install with yarn', 'Always install with pnpm'], [REPLACES, { ...REPLACES, on: 1 }])
  await home.must('consolidate --yes')
  assert.deepEqual([/pnpm/.test(home.index()), /yarn/.test(home.text())], [true, false])
})

test('of two rules queued before anyone agreed, the one overtaken is withdrawn', async () => {
  const home = given({}, ['Always use npm to install packages'])
  await home.must('')
  home.session(['From now on use pnpm to install packages'])
  answers(home, [{ relation: 'replaces', lesson: 'use npm' }])
  for (const line of ['', 'consolidate --yes', '']) await home.must(line)
  assert.deepEqual([/pnpm/.test(home.index()), / npm/.test(home.text()), home.open()], [true, false, []])
})

test('forgetting an outdated rule does not bar its correction', async () => {
  const files = { 'a.md': 'Always use npm to install packages\n' }
  const home = given(files, ['Always use pnpm to install packages'], [{ relation: 'replaces', lesson: 'use npm' }])
  await home.must('forget npm')
  await home.must('--yes')
  assert.match(home.open().join(), /use pnpm/)
})

test('an instruction is not dropped as the repeat of a line or lesson that does not exist', async () => {
  for (const named of [
    { file: 'a.md', line: 'Always sign things' },
    { file: 'b.md', line: 'Always use npm' },
    { lesson: '00000000' },
    {},
  ]) {
    const home = given({ 'a.md': 'Always use npm\n' }, ['Always sign commits'], [{ relation: 'repeats', ...named }])
    await home.must('consolidate --yes')
    assert.match(home.index(), /— Always sign commits$/m)
  }
})

for (const [before, after] of [
  [
    '| [Tools](feedback_npm.md) | Install packages with npm | 2026 |',
    '| [Tools](feedback_npm.md) | Always install with pnpm | 2026 |',
  ],
  ['| feedback_npm.md | Install packages with npm |', '| feedback_npm.md | Always install with pnpm |'],
  [
    '  1. **[Tools](feedback_npm.md)**: install with npm',
    '  1. **[Tools](feedback_npm.md)**: Always install with pnpm',
  ],
  ['- [[npm]] — install with npm', '- [[npm]] — Always install with pnpm'],
])
  test(`the hook changes in place in: ${before.trim()}`, async () => {
    const home = given(
      { 'feedback_npm.md': NPM['feedback_npm.md'], 'MEMORY.md': `${before}\n` },
      ['Always install with pnpm'],
      [REPLACES],
    )
    await home.must('consolidate --yes')
    assert.equal(home.index(), `${after}\n`)
  })

test('the pointer of a note with several facts stays when one of them changes, and the new rule gets its own', async () => {
  const hook = 'install steps, rollback and the on-call rota'
  const files = {
    'MEMORY.md': `- [Ops](feedback_npm.md) — ${hook}\n`,
    'feedback_npm.md': note('ops', `${REPLACES.line}\n\nRoll back with make.`, 'feedback', hook),
  }
  const home = given(files, ['Always install with pnpm'], [REPLACES])
  await home.must('consolidate --yes')
  assert.equal(home.index(), `${files['MEMORY.md']}- [install, pnpm](feedback_npm.md) — Always install with pnpm\n`)
  assert.match(home.text(), /description: install steps[\s\S]*pnpm/)
})

test("in a topic file, a neighbour's pointer is left alone however alike it is", async () => {
  const rules = ['Run the tests before each commit', 'Run the linter before each commit']
  const files = {
    'MEMORY.md': rules.map((rule) => `- [Rule](preferences.md) — ${rule}\n`).join(''),
    'preferences.md': rules.map((rule) => `- [${day(9)}] ${rule}\n`).join(''),
  }
  const home = given(files, ['Always run the tests in CI'], [{ ...REPLACES, file: 'preferences.md', line: rules[0] }])
  await home.must('consolidate --yes')
  assert.deepEqual(home.index().match(/(?<=— ).*/g), ['Always run the tests in CI', rules[1]])
})

test('half of a wrapped sentence is not replaced unattended', async () => {
  const files = { ...NPM, 'feedback_npm.md': 'Install packages with npm and\nthen commit package-lock.json.\n' }
  const home = given(files, ['Always install with pnpm'], [{ ...REPLACES, line: 'Install packages with npm and' }])
  await home.must('consolidate --yes')
  assert.deepEqual([home.notes(), home.open().length], [files, 1])
})

test("the wording that the person chose is not replaced by the model's for the same words", async () => {
  const home = given({}, [], [])
  home.session(['Always keep commit subjects short'], { time: ago(1) })
  await home.must('deep')
  const [{ id }] = await home.json('review')
  tick(newRun(), [id], 'x', 'Commit subjects stay under 50 characters')
  answers(home, [{ relation: 'replaces', lesson: 'under 50 characters' }])
  await home.must('--yes')
  assert.match(home.index(), /under 50 characters/)
  assert.doesNotMatch(home.text(), /subjects short/)
})

test('of two replacements for one line, the later takes the place of the first in review', async () => {
  const home = given(NPM, ['Always install packages with pnpm'], [REPLACES], { DREAM_APPLY: 'review' })
  await home.must('consolidate')
  home.session(['Always install packages with bun'])
  await home.must('consolidate')
  assert.match(home.open().join('\n'), /^- \[ \] Always install packages with bun .*$/)
  home.tick()
  await home.must('promote')
  assert.match(home.notes()['feedback_npm.md'], /^Always install packages with bun \(Updated .*with npm\./m)
  assert.doesNotMatch(home.text(), /pnpm/)
})

test('a replacement that was accepted first gives way to a later one', async () => {
  const home = given(NPM, ['Always install packages with pnpm'], [REPLACES], { DREAM_APPLY: 'review' })
  await home.must('consolidate')
  home.session(['Always install packages with bun'])
  home.tick()
  await home.must('promote')
  answers(home, [{ relation: 'replaces', lesson: 'with pnpm' }])
  await home.must('consolidate')
  home.tick()
  await home.must('promote')
  assert.match(home.notes()['feedback_npm.md'], /^Always install packages with bun \(Updated .*pnpm.*with npm\./m)
})

test('replacing one sentence of a line leaves the other loaded', async () => {
  const both = 'Use npm. Never push to main.'
  const claim = { relation: 'replaces', file: 'feedback_p.md', line: 'Use npm.' }
  const home = given(
    { 'MEMORY.md': `- [P](feedback_p.md) — ${both}\n`, 'feedback_p.md': note('p', both) },
    [USE_PNPM],
    [claim],
  )
  await home.must('--yes')
  assert.deepEqual(home.index().match(/— .*/g), [`— ${USE_PNPM} Never push to main.`])
})

test('a superseded line takes the new date as its source', async () => {
  const old = note('npm', 'Install packages with npm. (from session 2020-01-02)')
  const home = given({ ...NPM, 'feedback_npm.md': old }, ['Always install packages with pnpm.'], [REPLACES])
  await home.must('--yes')
  assert.match(home.notes()['feedback_npm.md'], new RegExp(`with pnpm.*\\(from session ${day(1)}\\)`))
})

test('older words for a lesson that was replaced since are not saved again', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  await home.say(2, 'Use pnpm.', replaces('Use npm.'))
  await home.say(40, 'Use npm.')
  assert.deepEqual([hooks(home), home.open()], [['Use pnpm.'], []])
})
