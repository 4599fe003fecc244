import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { answers, day, given, waiting } from './given.ts'
import { ago, note, write } from './home.ts'

const NPM = 'Always install with npm.'
const PNPM = 'Always install with pnpm.'

async function learned(said, project?) {
  const home = inProcess()
  home.session([said].flat(), { time: ago(3), cwd: project })
  await home.must('--yes')
  return home
}

test('a changed mind about a promoted rule puts the edit of CLAUDE.md first in review', async () => {
  const home = await learned(NPM)
  await home.must('promote --to-claude-md npm --yes')
  const file = path.join(home.app, 'CLAUDE.md')
  waiting(home, ['One', 'Two', 'Three', 'Four', 'Five'])
  answers(home, [{ relation: 'replaces', lesson: 'npm' }])
  home.session([PNPM])
  await home.must('--yes')
  assert.match(home.index(), /with pnpm/)
  assert.match(home.read(file), /with npm/)
  const [first] = await home.json('review')
  assert.match(first.diff, /^-- Always install with npm.\n\+- Always install with pnpm.$/m)
  assert.match(home.open()[0], /pnpm.*for ~\/code\/app\/CLAUDE.md, which still says "Always install with npm."/)
  await home.must(`promote --accept ${first.id}`)
  assert.equal(home.read(file), `## Standing rules\n- ${PNPM}\n`)
  await home.must('undo')
  assert.match(home.read(file), /with npm/)
})

test('the same holds for user and project rules, imports and AGENTS.md, and only the one sentence changes', async () => {
  for (const name of [
    '.claude/CLAUDE.md',
    '.claude/rules/js.md',
    'code/app/.claude/rules/js.md',
    'code/app/AGENTS.md',
    'code/app/docs/js.md',
  ]) {
    const home = given({}, [PNPM], [{ relation: 'replaces', file: `~/${name}`, line: 'Use **npm** to install.' }])
    write(home.path(name), '# Rules\r\n\r\n2. Test first. Use **npm** to install. Lint last.\r\n')
    if (name.includes('docs')) write(path.join(home.app, 'CLAUDE.md'), '@docs/js.md\n')
    await home.must('--yes')
    assert.match(home.index(), /with pnpm/)
    home.tick(/which still says/)
    await home.must('promote')
    assert.equal(home.read(home.path(name)), `# Rules\r\n\r\n2. Test first. ${PNPM} Lint last.\r\n`, name)
  }
})

test('forget names every copy, and offers to remove each', async () => {
  const home = await learned(NPM)
  const other = home.path('code/other')
  const rules = write(path.join(other, '.claude/rules/js.md'), `---\npaths: "*.js"\n---\n- Test first.\n- ${NPM}\n`)
  const mine = write(home.path('.claude/CLAUDE.md'), `Be brief. ${NPM}\n- Never install with pnpm.\n`)
  home.session([NPM, 'Always use tabs.'], { cwd: other })
  await home.must('--yes')
  const { all } = await home.must('forget npm')
  for (const name of ['other/memory/feedback_', 'other/.claude/rules/js.md', '~/.claude/CLAUDE.md'])
    assert.ok(all.includes(name), all)
  const ids = [...all.matchAll(/promote --accept (\w+)/g)].map(([, id]) => id)
  assert.match(home.index(other), /npm/)
  await home.must(['promote', '--accept', ...ids])
  assert.deepEqual(
    [ids.length, /npm/.test(home.text(other)), home.read(rules).endsWith('---\n- Test first.\n'), home.read(mine)],
    [3, false, true, 'Be brief.\n- Never install with pnpm.\n'],
  )
  home.session([NPM], { cwd: other, time: ago(0, 1) })
  await home.must('--yes')
  assert.doesNotMatch(home.text(other), /npm/)
  assert.match(
    (await home.must('forget install with pnpm')).all,
    /Remove from ~\/.claude\/CLAUDE.md: "Never install with pnpm."/,
  )
})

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

test('a promotion does not switch AGENTS.md off', async () => {
  const home = await learned(NPM)
  write(path.join(home.app, 'AGENTS.md'), '- Test first.\n')
  await home.must('promote --to-claude-md npm --yes')
  home.session(['Go on'])
  const { stdout } = await home.must('light --show-prompt')
  assert.match(stdout, /standing-rules.md.*with npm.*\n.*AGENTS.md.*Test first/)
})

test('replacing one sentence of a line leaves the other loaded', async () => {
  const both = 'Use npm. Never push to main.'
  const claim = { relation: 'replaces', file: 'feedback_p.md', line: 'Use npm.' }
  const home = given(
    { 'MEMORY.md': `- [P](feedback_p.md) — ${both}\n`, 'feedback_p.md': note('p', both) },
    [PNPM],
    [claim],
  )
  await home.must('--yes')
  assert.deepEqual(home.index().match(/— .*/g), [`— ${PNPM} Never push to main.`])
})

test('an edit of an instruction file keeps the clauses and cells around it, and follows a wrapped sentence', async () => {
  for (const [before, line, after] of [
    ['- Use npm, and never push to main.', 'Use npm', '- Always install with pnpm, and never push to main.'],
    ['| Install | Use npm to install |', 'Use npm to install', '| Install | Always install with pnpm |'],
    ['- Use npm to install,\n  never pnpm.\n- Test.', 'Use npm to install,', `- ${PNPM}\n- Test.`],
    ['- Use npm to install,\n  never pnpm.\n- Test.', 'Use npm to install, never pnpm.', `- ${PNPM}\n- Test.`],
    ['```\nnpm install\n```', 'npm install', `\`\`\`\n${PNPM}\n\`\`\``],
  ]) {
    const home = given({}, [PNPM], [{ relation: 'replaces', file: '~/code/app/CLAUDE.md', line }])
    const file = write(path.join(home.app, 'CLAUDE.md'), `${before}\n`)
    await home.must('--yes')
    home.tick(/which still says/)
    await home.must('promote')
    assert.equal(home.read(file), `${after}\n`)
  }
})

test("each of forget's offers removes its own sentence and no other", async () => {
  const home = await learned('Always run the tests.')
  const rules = [
    '- In docs, do not always run the tests.',
    '- Be brief. Always run the tests. Ask.',
    '- Always run the tests.',
    '- Always run the tests.',
  ]
  const file = write(path.join(home.app, 'CLAUDE.md'), `${rules.join('\n')}\n`)
  const [, ...ids] = (await home.json('forget run the tests')).copies.map(({ id }) => id)
  await home.must(`promote --accept ${ids.join(' ')}`)
  assert.equal(home.read(file), `${rules[0]}\n- Be brief. Ask.\n`)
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

test('taking back lesson after lesson steps back, and never to what was taken back', async () => {
  const home = await learned(NPM)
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
