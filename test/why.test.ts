// why, forget and status: what a person does with a memory once it exists.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { inProcess } from './call.ts'
import { ago, note } from './home.ts'

async function saved(settings = {}) {
  const home = inProcess(settings)
  const transcript = home.session(['Never force-push to main', 'Always squash into main'], { id: 'session-one' })
  await home.must('--yes')
  return { home, transcript }
}

test('why gives the quote, date, session and change after the transcript is deleted', async () => {
  const { home, transcript } = await saved()
  fs.rmSync(transcript)
  const { stdout } = await home.must('why FORCE-push')
  assert.match(
    stdout,
    /Said [\d-]+ [\d:]+, session session-one\n {4}“Never force-push to main”\n {2}Changed .* by night, run [\d-]+/,
  )
  assert.deepEqual(await home.json('why nonsense'), [])
})

for (const style of ['typed', 'topics'])
  test(`forget takes a memory out of a ${style} store, keeps it out, and can be undone`, async () => {
    const { home } = await saved({ DREAM_MEMORY_STYLE: style })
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

test('status has the last dream, the gate, the review count, spending and each index', async () => {
  const { home } = await saved()
  const { last, gate, awaiting, failures, spending, stores } = await home.json('status')
  assert.ok(Date.parse(last) > Date.parse(ago(0, 5)))
  assert.deepEqual([gate.due, awaiting, failures, spending.today.calls, stores[0].lines], [false, 0, [], 3, 2])
  assert.match((await home.must('status')).stdout, /Next dream not before .*24 hours/)
})

/** Runs dream.ts in a pseudo-terminal, and types each answer when its prompt shows. */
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

test('the printed undo command works as it stands', async () => {
  const home = inProcess()
  home.session(['Always use pnpm'])
  const [, command] = (await home.must('--yes')).all.match(/To take it back: (.*)/)
  assert.equal((await home.exec('sh', ['-c', command])).code, 0)
  assert.deepEqual(home.notes(), {})
})
