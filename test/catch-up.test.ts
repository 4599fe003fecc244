import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { inProcess } from './call.ts'
import { answers, day } from './given.ts'
import { ago, typed, write } from './home.ts'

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

const sentTexts = (home) => sent(home).map((row) => row.match(/"(.*?)"/)[1])
const turnMemoryOff = (dir) => write(`${dir}/.claude/settings.json`, '{"autoMemoryEnabled": false}')

/** Runs light as if this many days had passed. */
async function lightAfter(home, days, flags = '') {
  home.world.now = () => Date.parse(ago(-days))
  return home.json(`light ${flags}`)
}

/** Leaves the state as a version without the permanent record did. */
function dropRecord(home) {
  for (const name of ['read-ever.json', 'read-ever.json.bak']) fs.rmSync(home.state(name))
}

function writeHistory(home, lines) {
  const rows = lines.map(({ time, ...line }) =>
    JSON.stringify({ ...line, timestamp: Date.parse(time), project: home.app }),
  )
  write(home.path('.claude/history.jsonl'), `${rows.join('\n')}\n`)
}

test('a transcript that is copied in after a catch-up is read by the next, and nothing else is', async () => {
  const home = inProcess()
  const time = ago(50)
  home.session(['Always use tabs.'], { time })
  await home.must('light --since all')
  home.session(['Never use yarn.', 'Always use tabs.'], { time })
  assert.equal((await home.json('light')).messages, 0)
  assert.equal((await home.json('light --since all')).messages, 2)
  assert.match((await home.must('light --since all')).stdout, /No new typed messages.*to read a day again\./)
})

test('once an exclusion is lifted, a catch-up reads what it hid, whether old or recent', async () => {
  for (const exclusion of ['~/work', '~/work/client']) {
    const home = inProcess({ DREAM_EXCLUDE: exclusion })
    home.session(['open'], { time: ago(50) })
    home.session(['hidden and old'], { cwd: home.path('work/client'), time: ago(50) })
    home.session(['hidden and recent'], { cwd: home.path('work/client'), time: ago(2) })
    await home.must('light --since all')
    delete home.env.DREAM_EXCLUDE
    await home.must('light --since all')
    await home.must('light --since all')
    assert.deepEqual(sentTexts(home), ['open', 'hidden and old', 'hidden and recent'])
  }
})

test('what a night, a DATE or a catch-up for one project has read is not read again months later', async () => {
  const home = inProcess()
  home.session(['by a night'])
  home.session(['by date'], { time: ago(40) })
  home.session(['by project'], { cwd: home.path('other'), time: ago(60) })
  home.session(['by nobody'], { time: ago(70) })
  for (const flags of ['', day(40), '--since all --project ~/other']) await home.must(`light ${flags}`)
  await lightAfter(home, 100)
  await lightAfter(home, 101, '--since all')
  assert.deepEqual(sentTexts(home), ['by a night', 'by date', 'by project', 'by nobody'])
})

test('a message is read once, whether its transcript or its line in history.jsonl comes first', async () => {
  const home = inProcess()
  const file = home.session(['no session named', 'See this log'], { id: 'deleted', time: ago(3) })
  await home.must('light')
  fs.rmSync(file)
  writeHistory(home, [
    { display: 'no session named', time: ago(3, 0.5) },
    { display: 'See [Pasted text #1 +5 lines]', time: ago(3), sessionId: 'deleted' },
    { display: 'only in history', time: ago(2), sessionId: 'elsewhere' },
  ])
  await home.must('light --since all')
  home.session(['only in history', 'only in the copy'], { id: 'elsewhere', time: ago(2) })
  await home.must('light --since all')
  assert.deepEqual(sentTexts(home), ['no session named', 'See this log', 'only in history', 'only in the copy'])
})

test('what was passed over with memory off is never sent, even if its session goes on', async () => {
  for (const folder of ['code/app', 'code/app/private']) {
    const home = inProcess()
    const cwd = home.path(folder)
    fs.mkdirSync(home.path('code/app/.git'))
    const settings = turnMemoryOff(cwd)
    const row = typed('while off', { uuid: 'off', timestamp: ago(1) })
    home.session([row], { cwd, id: 'long' })
    home.session(['long ago'], { cwd, time: ago(50) })
    await home.must('light --since all')
    fs.rmSync(settings)
    home.session([row, 'while on'], { cwd, id: 'long' })
    await home.must('light --since all')
    assert.deepEqual(sentTexts(home), ['while on'])
  }
})

test("a catch-up reads what a subfolder's broken settings held back, once they are repaired", async () => {
  const home = inProcess()
  const cwd = home.path('code/app/web')
  fs.mkdirSync(home.path('code/app/.git'))
  const settings = write(`${cwd}/.claude/settings.json`, '{"autoMemoryEnabled":')
  home.session(['held back'], { cwd })
  assert.equal((await home.json('light --since all')).messages, 0)
  fs.rmSync(settings)
  assert.equal((await home.json('light --since all')).messages, 1)
})

test('a folder whose name says that memory is off still waits for its settings to be repaired', async () => {
  const home = inProcess()
  const cwd = home.path('memory is off')
  const settings = write(`${cwd}/.claude/settings.json`, '{"autoMemoryEnabled":')
  home.session(['waiting'], { cwd })
  await home.must('light')
  fs.rmSync(settings)
  await home.must('light')
  assert.deepEqual(sentTexts(home), ['waiting'])
})

test('in a home with no record, all that the position has passed counts as read, and the rest does not', async () => {
  const home = inProcess()
  const settings = turnMemoryOff(home.path('off'))
  home.session(['before the first day'], { time: ago(80) })
  home.session(['read long ago'], { time: ago(50) })
  const recent = home.session(['read lately'], { time: ago(5), id: 'recent' })
  home.session(['while off'], { cwd: home.path('off'), time: ago(4) })
  await home.must(`light --since ${day(60)}`)
  dropRecord(home)
  fs.rmSync(settings)
  home.session(['typed since'])
  await home.must('light')
  fs.rmSync(recent)
  writeHistory(home, [{ display: 'read lately', time: ago(5), sessionId: 'recent' }])
  home.session(['copied in'], { time: ago(3) })
  await lightAfter(home, 100)
  await lightAfter(home, 101, '--since all')
  assert.deepEqual(sentTexts(home), [
    'read long ago',
    'read lately',
    'typed since',
    'copied in',
    'before the first day',
  ])
})

test('messages stay unread if the ledger cannot be written', async () => {
  const home = inProcess()
  await home.must('light')
  home.session(['Always use tabs.'], { time: ago(50) })
  const { disk } = home.world
  function save(file, text) {
    if (file.includes('lessons.json')) throw new Error('The disk is full')
    disk.save(file, text)
  }
  home.world.disk = { ...disk, save }
  assert.equal((await home.call('light --since all')).code, 1)
  home.world.disk = disk
  assert.equal((await home.json('light')).kept, 1)
})
