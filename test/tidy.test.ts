// Housekeeping must not change what memory means, or what loads.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inProcess, manyNotes } from './call.ts'
import { given, NPM } from './given.ts'
import { write } from './home.ts'

async function tidied(files, said = [], operations = undefined) {
  const home = given(files, said, operations)
  await home.must('consolidate --yes')
  return home
}

test('text that moves out of the index takes its subheadings along', async () => {
  const parts = '### Staging\n- Safe to wipe\n- Host db1\n### Production\n- Read only\n- Host db2\n'
  const files = manyNotes(192)
  const home = await tidied({
    ...files,
    'MEMORY.md': `## Hosts\n- [Runbook](feedback_n0.md)\n${parts}## Notes\n${files['MEMORY.md']}`,
  })
  assert.ok(home.notes()['notes_hosts.md'].endsWith(parts))
  assert.match(home.index(), /\(notes_hosts\.md\) — Staging; Production\n/)
})

test('orphans take only the room that is free, and the rest are listed in the archive', async () => {
  const index = manyNotes(150)['MEMORY.md']
  const home = await tidied({ ...manyNotes(400), 'MEMORY.md': index })
  const [{ orphans, unloaded }] = await home.json('memory')
  assert.deepEqual([home.index().startsWith(index), orphans, unloaded], [true, [], []])
})

test('a pointer that is taken out a second time is offered, not put back', async () => {
  const home = await tidied({ ...NPM, 'stray.md': 'A note.\n' })
  write(`${home.memory()}/MEMORY.md`, NPM['MEMORY.md'])
  await home.must('consolidate')
  assert.deepEqual([home.index(), home.open().length], [NPM['MEMORY.md'], 1])
})

test('hundreds of dead pointers are one review line before anyone agrees, and one change after', async () => {
  const home = given({ 'MEMORY.md': manyNotes(150)['MEMORY.md'] })
  await home.must('')
  assert.equal(home.open().length, 1)
  assert.equal((await home.json('--yes')).changes, 1)
  assert.deepEqual((await home.json('memory'))[0].deadLinks, [])
})

test('double brackets in code, and names in quotes or with accents, are left as they are', async () => {
  const index =
    '- [[ -f x ]] is the test to use\n- Each binary needs a [[bin]] table\n- Read "a.md". Also [b](caf\u00e9.md)\n'
  const files = { 'MEMORY.md': index, 'a.md': 'A.\n', 'cafe\u0301.md': 'B.\n' }
  assert.deepEqual((await tidied(files)).notes(), files)
})

test('wrapped hooks are not inline text', async () => {
  const files = manyNotes(20)
  const home = await tidied({ ...files, 'MEMORY.md': files['MEMORY.md'].replaceAll('a hook', 'a long\n  hook') })
  assert.deepEqual(home.open(), [])
})

test('a link into a project that is away is not archived unattended', async () => {
  const home = inProcess()
  const [project, files] = [home.path('disk/app'), { 'MEMORY.md': '- [Design](docs/design.md) — read first\n' }]
  home.session(['Carry on'], { cwd: project })
  home.remember(files, { project })
  await home.must('--yes')
  assert.deepEqual(home.notes(project), files)
})

test("a dated heading comes before a note's creation date, and is only a guess", async () => {
  const files = {
    'MEMORY.md': '- [A](a.md)\n',
    'a.md': '---\ncreated: 2025-03-01\n---\n## 2025-12-20\nWe shipped yesterday.\n',
  }
  const home = await tidied(files)
  assert.deepEqual(home.notes(), files)
  assert.match(home.open().join(), /We shipped 2025-12-19/)
})

test('a new entry is not filed under whatever heading comes last', async () => {
  const home = await tidied({ 'preferences.md': '## No longer true\n- Use tabs\n' }, ['Always sign commits'])
  assert.match(home.notes()['preferences.md'], /Use tabs\n\n## From sessions\n- .*Always sign commits/)
})

test('a merge keeps a line that repeats under another label', async () => {
  const files = { 'a.md': '- Staging\n  - Needs VPN\n', 'b.md': '- Production\n  - Needs VPN\n' }
  const home = await tidied(files, [], [{ op: 'merge', files: ['a.md', 'b.md'], drop: [] }])
  home.tick()
  await home.must('promote')
  assert.equal(home.notes()['a.md'], `${files['a.md']}\n${files['b.md']}`)
})

test("a weekday is dated only on the model's word and the person's approval", async () => {
  const files = { 'MEMORY.md': '- [A](a.md)\n', 'a.md': '---\nmodified: 2026-03-04\n---\nThe audit is due Thursday.\n' }
  const home = await tidied(
    files,
    [],
    [{ op: 'date', file: 'a.md', old: 'The audit is due Thursday.', date: '2026-03-05' }],
  )
  assert.match(home.calls('consolidate')[0].prompt, /"options":\["2026-02-26","2026-03-05"\]/)
  assert.deepEqual(home.notes(), files)
  home.tick()
  await home.must('promote')
  assert.match(home.notes()['a.md'], /due 2026-03-05/)
})
