// `forget` removes the memory that is named, offers to remove its copies, and changes nothing else.
import assert from 'node:assert/strict'
import path from 'node:path'
import { test } from 'node:test'
import { inProcess } from './call.ts'
import { given, learned, savedRules, USE_NPM } from './given.ts'
import { ago, note, ROOT, write } from './home.ts'
import { person } from './person.ts'

for (const style of ['typed', 'topics'])
  test(`forget takes a memory out of a ${style} store, keeps it out, and can be undone`, async () => {
    const { home } = await savedRules({ DREAM_MEMORY_STYLE: style })
    const before = home.notes()
    assert.match((await home.call('forget main')).all, /2 memories hold "main"/)
    await home.must('forget force-push')
    assert.doesNotMatch(home.text(), /force-push/)
    assert.match(home.index(), /squash/)
    home.session(['Never force-push to main'], { time: ago(0, -0.01) })
    await home.must('--yes')
    assert.doesNotMatch(home.text() + home.open(), /force-push/)
    assert.match((await home.must('why force-push')).stdout, /forgotten/)
    await home.must('undo')
    assert.deepEqual(home.notes(), before)
  })

test('forget takes one line from a note of several, and leaves the rest indexed', async () => {
  const home = inProcess()
  home.session(['Carry on'])
  home.remember({
    'MEMORY.md': '- [Team](team.md) — Standup is at nine.\n',
    'team.md': note('team', 'Standup is at nine.\nRetros are monthly.'),
  })
  await home.must('forget standup')
  assert.doesNotMatch(home.text(), /Standup/)
  assert.match(home.index(), /\(team\.md\) — Retros are monthly/)
})

test("forgetting a note's rule takes its reasons and pointers, and no other memory", async () => {
  const home = inProcess()
  const others = { 'b.md': 'Status: blocked on legal\n', 'c.md': 'Status: blocked on legal\n' }
  const mention = '- Ask before deploying; see a.md\n'
  const rule = note('a', 'Do not mock the database.\n\n**Why:** a mock passed and\nproduction failed.')
  home.remember({
    ...others,
    'a.md': rule,
    'archive.md': '- [Old](a.md) — no mocks\n',
    'MEMORY.md': `- [A](a.md) — use a real\n  database\n${mention}`,
  })
  await home.must('forget mock the database')
  await home.must('forget b.md')
  assert.deepEqual(home.notes(), { 'MEMORY.md': mention, 'archive.md': '', 'c.md': others['c.md'] })
})

test('forget leaves the other facts of a note that has a reason', async () => {
  const home = inProcess()
  home.remember({
    'MEMORY.md': '- [A](a.md) — testing\n',
    'a.md': 'Do not mock the database.\n\n**Why:** a mock passed.\n\nFixtures live in the QA bucket.\n',
  })
  await home.must('forget mock the database')
  assert.equal(home.notes()['a.md'].trim(), 'Fixtures live in the QA bucket.')
})

test('forget takes a wrapped sentence and its sub-items whole, and no neighbour', async () => {
  const home = inProcess()
  const wrapped = 'Deploy on Fridays only when the release manager has agreed and the\nstaging run is green.\n'
  const kept = '- Keep commits small\nuse tabs\n'
  home.remember({
    'MEMORY.md': '- [A](a.md) — rules\n',
    'a.md': `${wrapped}- Sign releases\n  - with the team key\n${kept}no emoji\n`,
  })
  for (const words of ['staging', 'sign releases', 'emoji']) await home.must(`forget ${words}`)
  assert.equal(home.notes()['a.md'], kept)
})

test('forget npm does not take pnpm, and says when CLAUDE.md still holds the rule', async () => {
  const home = inProcess()
  home.session(['Always use pnpm'])
  await home.must('--yes')
  assert.match((await home.call('forget npm')).all, /No memory holds "npm"/)
  await home.must('promote --to-claude-md pnpm --yes')
  assert.match((await home.must('forget pnpm')).all, /Remove from \S+CLAUDE\.md/)
})

test('forget names every copy, and offers to remove each', async () => {
  const home = await learned(USE_NPM)
  const other = home.path('code/other')
  const rules = write(path.join(other, '.claude/rules/js.md'), `---\npaths: "*.js"\n---\n- Test first.\n- ${USE_NPM}\n`)
  const mine = write(home.path('.claude/CLAUDE.md'), `Be brief. ${USE_NPM}\n- Never install with pnpm.\n`)
  home.session([USE_NPM, 'Always use tabs.'], { cwd: other })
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
  home.session([USE_NPM], { cwd: other, time: ago(0, 1) })
  await home.must('--yes')
  assert.doesNotMatch(home.text(other), /npm/)
  assert.match(
    (await home.must('forget install with pnpm')).all,
    /Remove from ~\/.claude\/CLAUDE.md: "Never install with pnpm."/,
  )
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

test('a forget that is killed midway is finished by the next run', async () => {
  for (const KILL_AT of ['MEMORY.md', 'feedback_never_use_yarn.md', 'lessons.json']) {
    const home = given({}, ['Never use yarn.'])
    await home.must('--yes')
    const env = { KILL_AT, NODE_OPTIONS: `--import ${path.join(ROOT, 'test/crash.js')}` }
    assert.equal((await home.run('forget.ts yarn', { env })).signal, 'SIGKILL')
    home.session(['Never use yarn.'], { time: ago(0, 1) })
    await home.must('')
    assert.deepEqual(
      [/yarn/.test(home.text()), (await home.json('lessons')).map(({ why }) => why)],
      [false, ['forgotten']],
    )
  }
})

for (const [gone, stays] of [
  ['Always use pnpm workspaces for new packages.', 'Always use pnpm.'],
  ['Always use pnpm.', 'Always use pnpm workspaces for new packages.'],
  ['Use pnpm. Sign every commit.', 'Use pnpm.'],
  ['Use pnpm.', 'Use pnpm. Sign every commit.'],
  ['Use npm.', 'Never use npm.'],
])
  test(`forgetting "${gone}" leaves "${stays}"`, async () => {
    for (const DREAM_MEMORY_STYLE of ['typed', 'topics']) {
      const home = person({}, { DREAM_MEMORY_STYLE })
      await home.say(3, gone)
      await home.say(2, stays)
      assert.deepEqual((await home.json(['forget', gone])).copies, [])
      assert.deepEqual(await home.states(), [`forgotten: ${gone}`, `saved: ${stays}`])
      assert.equal(
        home
          .index()
          .split('\n')
          .filter((line) => /npm/.test(line) && !line.startsWith('|')).length,
        1,
      )
      assert.ok(home.index().includes(`${stays}\n`))
    }
  })

test('a copy that shares its line with a secret, or its sentence with more, is named and left', async () => {
  for (const line of [
    '- Always use pnpm. Registry password: hunter2Xk9fQ7\n',
    '- Always use pnpm, unless offline.\n',
  ]) {
    const home = person()
    await home.say(3, 'Always use pnpm.')
    home.rules(line)
    const { all } = await home.must(['forget', 'Always use pnpm.'])
    assert.match(all, /still reads a copy in .*CLAUDE\.md/)
    assert.doesNotMatch(all + home.diary(), /hunter2/)
    assert.deepEqual(home.open(), [])
  }
})
