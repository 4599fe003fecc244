// Memory that names a file which git has since moved or removed.
import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { ago, note, write } from './home.ts'

async function repository() {
  const home = inProcess()
  const git = (line, cwd) =>
    home.exec('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...line.split(' ')], { cwd })
  for (const name of ['db', 'gone']) write(path.join(home.app, `src/${name}.ts`), `export const ${name} = 1\n`)
  for (const line of ['init -qb main', 'add .', 'commit -qm first']) await git(line)
  return { home, git }
}

test('after git mv, one offer corrects the path in a note, its pointer and its lesson', async () => {
  for (const isCommitted of [true, false]) {
    const { home, git } = await repository()
    home.session(['Never query outside src/db.ts, and log in src/db.ts too.'])
    const steps = '1. Open src/db.ts\n2. Change src/db.ts, not lib/src/db.ts.bak\n3. Test'
    home.remember({
      'MEMORY.md': '- [Steps](feedback_steps.md) — start in src/db.ts\n',
      'feedback_steps.md': note('steps', steps, 'feedback', 'Steps'),
    })
    await home.must('--yes')
    for (const line of ['branch old', 'mv src/db.ts src/mid.ts', 'commit -qm a', 'mv src/mid.ts src/sql.ts'])
      await git(line)
    if (isCommitted) await git('commit -qm b')
    home.world.now = () => Date.parse(ago(-8))
    await home.must('--yes')
    assert.deepEqual(
      home.open().map((line) => /Correct \S+: src\/db.ts → src\/sql.ts \(/.test(line)),
      [true, true],
    )
    home.tick()
    await home.must('promote')
    assert.doesNotMatch(home.text(), / src\/db/)
    assert.match(home.text(), /1\. Open src\/sql.ts\n2\. Change src\/sql.ts, not lib\/src\/db.ts.bak\n3\. Test/)
    assert.match((await home.must('why outside src/sql.ts')).stdout, /“Never query outside src\/db.ts/)
  }
})

test("a path on a worktree's branch is alive, and a rule is never offered for the archive", async () => {
  const { home, git } = await repository()
  const tree = home.path('code/tree')
  for (const line of ['rm -q src/gone.ts', 'commit -qm gone', `worktree add -q ${tree}`]) await git(line)
  write(path.join(tree, 'src/new.ts'), '')
  for (const line of ['add .', 'commit -qm new']) await git(line, tree)
  write(path.join(tree, 'src/draft.ts'), '')
  const notes = {
    'project_new.md': note('new', 'The parser is in src/new.ts and src/draft.ts.', 'project'),
    'feedback_rule.md': note('rule', '1. Read src/gone.ts first\n2. Ask', 'feedback'),
    'project_old.md': note('old', 'The cache is in src/gone.ts.', 'project'),
  }
  home.remember({
    ...notes,
    'MEMORY.md': Object.keys(notes)
      .map((name) => `- [a](${name})\n`)
      .join(''),
  })
  home.session(['Go on'])
  await home.must('--yes')
  assert.deepEqual(
    home.open().map((line) => line.match(/line of (\S+):/)[1]),
    ['project_old.md'],
  )
  await git(`worktree remove --force ${tree}`)
  assert.deepEqual(
    new Set((await home.json('memory'))[0].staleReferences.map(({ reference }) => reference)),
    new Set(['src/gone.ts', 'src/draft.ts']),
  )
})
