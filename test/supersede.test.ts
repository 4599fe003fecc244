// Changes of mind: which of two facts stands, and what else must change with it.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { newRun } from '../helpers/run.ts'
import { tick } from '../promote.ts'
import { day, given, NPM, SUPERSEDE } from './given.ts'
import { ago, note } from './home.ts'

test('a rule that the person went back to stands against what they said in between', async () => {
  const files = { ...NPM, 'feedback_npm.md': 'Always install with npm\n' }
  const home = given(
    files,
    ['Always install with pnpm', 'Always install with npm'],
    [{ ...SUPERSEDE, old: 'Always install with npm' }],
  )
  await home.must('consolidate --yes')
  assert.deepEqual(home.notes(), files)
})

test('of two changes of mind in one batch the later is saved', async () => {
  const home = given(
    NPM,
    ['Always install with yarn', 'Always install with pnpm'],
    [SUPERSEDE, { ...SUPERSEDE, observations: ['$2'] }],
  )
  await home.must('consolidate --yes')
  assert.deepEqual([/pnpm/.test(home.index()), /yarn/.test(home.text())], [true, false])
})

test('of two rules queued before anyone agreed, the one overtaken stays for review', async () => {
  const home = given({}, ['Always use npm to install packages'])
  await home.must('')
  home.session(['From now on use pnpm to install packages'])
  for (const line of ['', 'consolidate --yes', '']) await home.must(line)
  assert.deepEqual([/pnpm/.test(home.index()), / npm/.test(home.text()), home.open().length], [true, false, 1])
})

test('forgetting an outdated rule does not bar its correction', async () => {
  const home = given({ 'a.md': 'Always use npm to install packages\n' }, ['Always use pnpm to install packages'])
  await home.must('forget npm')
  await home.must('--yes')
  assert.match(home.open().join(), /use pnpm/)
})

test('an instruction is not dropped as known or rejected on the strength of "always"', async () => {
  for (const op of [
    { op: 'known', file: 'a.md', old: 'Always use npm' },
    { op: 'skip', reason: 'rejected' },
  ]) {
    const home = given(
      { 'a.md': 'Always use npm\n', 'b.md': 'Always pick dark themes\n' },
      ['Always sign commits'],
      [{ ...op, observations: ['$1'] }],
    )
    await home.must('forget dark')
    await home.must('consolidate --yes')
    assert.match(home.open().join(), /^- \[ \] Always sign commits/)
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
      [SUPERSEDE],
    )
    await home.must('consolidate --yes')
    assert.equal(home.index(), `${after}\n`)
  })

test('the pointer of a note with several facts stays when one of them changes', async () => {
  const hook = 'install steps, rollback and the on-call rota'
  const files = {
    'MEMORY.md': `- [Ops](feedback_npm.md) — ${hook}\n`,
    'feedback_npm.md': note('ops', `${SUPERSEDE.old}\n\nRoll back with make.`, 'feedback', hook),
  }
  const home = given(files, ['Always install with pnpm'], [SUPERSEDE])
  await home.must('consolidate --yes')
  assert.equal(home.index(), files['MEMORY.md'])
  assert.match(home.text(), /description: install steps[\s\S]*pnpm/)
})

test("in a topic file, a neighbour's pointer is left alone however alike it is", async () => {
  const rules = ['Run the tests before each commit', 'Run the linter before each commit']
  const files = {
    'MEMORY.md': rules.map((rule) => `- [Rule](preferences.md) — ${rule}\n`).join(''),
    'preferences.md': rules.map((rule) => `- [${day(9)}] ${rule}\n`).join(''),
  }
  const home = given(files, ['Always run the tests in CI'], [{ ...SUPERSEDE, file: 'preferences.md', old: rules[0] }])
  await home.must('consolidate --yes')
  assert.deepEqual(home.index().match(/(?<=— ).*/g), ['Always run the tests in CI', rules[1]])
})

test('half of a wrapped sentence is not replaced unattended', async () => {
  const files = { ...NPM, 'feedback_npm.md': 'Install packages with npm and\nthen commit package-lock.json.\n' }
  const home = given(files, ['Always install with pnpm'], [{ ...SUPERSEDE, old: 'Install packages with npm and' }])
  await home.must('consolidate --yes')
  assert.deepEqual([home.notes(), home.open().length], [files, 1])
})

test("the wording that the person chose is not replaced by the model's for the same words", async () => {
  const home = given({}, [], [])
  home.session(['Always keep commit subjects short'], { time: ago(1) })
  for (const line of ['light', 'deep']) await home.must(line)
  const [{ id }] = await home.json('review')
  tick(newRun(), [id], 'x', 'Commit subjects stay under 50 characters')
  home.model({
    consolidate: ({ observations, notes }) => ({
      operations: [
        {
          op: 'supersede',
          observations: [observations[0].observation],
          file: notes.at(-1).file,
          old: 'Commit subjects stay under 50 characters',
        },
      ],
    }),
  })
  assert.match((await home.must('--yes')).all, /is newer than/)
  assert.doesNotMatch(home.text(), /subjects short/)
})
