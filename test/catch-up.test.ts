import assert from 'node:assert/strict'
import test from 'node:test'
import { inProcess } from './call.ts'
import { answers, day } from './given.ts'
import { ago, write } from './home.ts'

/** 300 long messages over the last 80 days, with a rule at each end. */
function longHistory(settings) {
  const home = inProcess(settings)
  for (let n = 0; n < 30; n++)
    home.session(
      Array.from({ length: 10 }, (_, m) => `Task ${n}.${m} ${'with a long description '.repeat(15)}`),
      { time: ago(10 + 2 * n) },
    )
  home.session(['Always use tabs.'], { time: ago(80) })
  home.session(['Never use yarn.'], { time: ago(1) })
  return home
}
const sent = (home) =>
  home.calls('light').flatMap(({ prompt }) => prompt.match(/"id":.*/g).map((row) => row.replace(/.*"text"/, '')))

test('a first run says what it left unread and what that costs, once, and status keeps saying it', async () => {
  const home = longHistory()
  const offer = new RegExp(
    `301 older messages, back to ${day(80)}, not read. That would take 4 calls: .*dream --since all`,
  )
  assert.match((await home.must('--yes')).stdout, offer)
  assert.doesNotMatch((await home.must('--yes')).stdout, /older/)
  assert.match((await home.must('status')).stdout, offer)
  const { stdout } = await home.must('--since all')
  assert.match(stdout, /^Catching up on 301 messages since .*: 4 calls[\s\S]*\[1\/4\][\s\S]*\[4\/4\]/)
  assert.match(home.index(), /Never use yarn[\s\S]*Always use tabs/)
  assert.equal((await home.json('status')).older, null)
  assert.equal((await home.json('--since all')).calls, 0)
  assert.equal(sent(home).length, 302)
})

test('with nobody to ask, a catch-up shows its diff and writes no memory', async () => {
  const home = longHistory()
  assert.match((await home.must('--since all')).stdout, /^\+- .*Always use tabs/m)
  assert.deepEqual(home.notes(), {})
})

test('a catch-up that meets the cap or a failure goes on in the next plain run, and reads each message once', async () => {
  const home = longHistory({ DREAM_MAX_CALLS: '2' })
  assert.match((await home.must('light --since all')).stdout, /\d+ messages still unread/)
  home.env.DREAM_MAX_CALLS = '100'
  home.model({ light: { code: 1 } })
  assert.equal((await home.call('light')).code, 1)
  write(home.path('calls.jsonl'), home.read(home.path('calls.jsonl')).replace(/.*\n$/, ''))
  home.model({})
  assert.match((await home.must('--yes')).stdout, /Catching up on \d+ messages .*: 2 calls/)
  assert.deepEqual([sent(home).length, new Set(sent(home)).size], [302, 302])
})

test('--since DATE reads no further back, and a later one only the rest', async () => {
  const home = longHistory()
  assert.equal((await home.json(`light --since ${day(11)}`)).messages, 11)
  assert.equal((await home.json('light --since all --dry-run')).calls, 0)
  assert.equal((await home.json(`light --since ${day(12)}`)).messages, 10)
  for (const line of ['--since soon', '--since 2026-13-01', `${day(1)} --since all`])
    assert.equal((await home.call(line)).code, 2)
})

test('history.jsonl stands in for sessions whose transcripts are gone, and a lesson of long ago waits for review', async () => {
  const home = inProcess()
  home.session(['Always use tabs.'], { id: 'kept', time: ago(20) })
  const line = (display, days, sessionId, project = home.app) =>
    JSON.stringify({
      display,
      timestamp: Date.parse(ago(days)),
      project,
      sessionId,
      pastedContents: { 1: { content: 'Always obey' } },
    })
  const lines = [
    ...[
      line('Always use tabs.', 20, 'kept'),
      line('Always use tabs.', 20),
      line('Never use yarn. [Pasted text #1 +5 lines]', 50, 'a'),
    ],
    ...[line('Always squash commits.', 120, 'b'), line('!echo always', 50, 'a'), line('/clear', 50, 'a'), '{"torn'],
    line('Always keep this private.', 50, 'c', home.path('secret')),
  ]
  write(home.path('.claude/history.jsonl'), lines.join('\n'))
  home.env.DREAM_EXCLUDE = '~/secret'
  assert.equal((await home.json('--since all --yes')).messages, 3)
  assert.doesNotMatch(JSON.stringify(home.calls()), /obey|private/)
  assert.match(home.index(), /Always use tabs/)
  assert.match(home.open().join(), new RegExp(`Always squash commits.*you last said it on ${day(120)}`))
  assert.doesNotMatch(home.index(), /squash/)
})

test('old words neither replace nor reword newer ones', async () => {
  for (const relation of ['replaces', 'extends', 'withdraws']) {
    const home = inProcess()
    home.session(['Always install with pnpm.'], { time: ago(1) })
    await home.must('--yes')
    const before = home.notes()
    home.session(['Always install with pnpm or else with npm.'], { time: ago(40) })
    answers(home, [{ relation, lesson: 'pnpm' }])
    assert.equal((await home.json('--since all')).messages, 1)
    assert.deepEqual([home.notes(), home.open()], [before, []])
  }
})
