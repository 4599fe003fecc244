import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { gather } from '../gather.ts'
import { addDays, dayOf } from '../helpers/text/days.ts'
import { keepEnds } from '../helpers/text/text.ts'
import { ago, reply, scratch, slug, typed, write } from './home.ts'
import { output } from './output.ts'

const week = (more = {}) => gather({ from: addDays(dayOf(Date.now()), -6), to: dayOf(Date.now()), ...more }).messages
const texts = (messages) => messages.map(({ text }) => text)
const on = (day) => texts(gather({ from: day, to: day }).messages)

test('the command prints seven days, oldest first, a JSON line each', async () => {
  const home = scratch()
  const time = ago(0, 5)
  home.session([typed('newer', { uuid: 'u', timestamp: time })], { id: 'a' })
  home.session([reply('A or B?'), 'older'], { id: 'b', time: ago(5) })
  home.session(['too old'], { time: ago(8) })
  const lines = (await home.ok('gather.ts --json')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  assert.deepEqual([lines[0].text, lines[0].context], ['older', 'A or B?'])
  assert.deepEqual(lines.slice(1), [{ id: 'u', time, session: 'a', project: home.app, text: 'newer', context: '' }])
  assert.equal((await home.run('gather.ts --days 0')).code, 2)
})

test('a forked copy of a message counts once', () => {
  const home = scratch().enter()
  for (const id of ['first', 'fork']) home.session([typed('use tabs', { uuid: 'u' })], { id })
  assert.deepEqual(texts(week()), ['use tabs'])
})

test('a session across midnight or a clock change falls on the right local days', () => {
  const days = [
    ['Asia/Tokyo', '2020-03-04', '2020-03-03T15:00Z', 24],
    ['America/New_York', '2020-03-08', '2020-03-08T05:00Z', 23],
    ['America/New_York', '2020-11-01', '2020-11-01T04:00Z', 25],
    ['America/Santiago', '2020-09-06', '2020-09-06T04:00Z', 23],
  ]
  for (const [TZ, day, midnight, hours] of days) {
    const times = { before: -1, first: 0, last: hours * 3600_000 - 1, after: hours * 3600_000 }
    const rows = Object.entries(times).map(([text, ms]) =>
      typed(text, { timestamp: new Date(Date.parse(midnight) + ms).toISOString() }),
    )
    scratch({ TZ }).enter().session(rows)
    assert.deepEqual(
      [-1, 0, 1].map((step) => on(addDays(day, step))),
      [['before'], ['first', 'last'], ['after']],
      TZ,
    )
  }
})

test('a long message keeps both ends in about 2 KB, and context keeps its last 300 characters', () => {
  scratch()
    .enter()
    .session([reply(`${'😀'.repeat(400)}?`), `start ${'語'.repeat(5000)} end`])
  const [{ text, context }] = week()
  assert.match(text, /^start 語+ \[…\] 語+ end$/)
  assert.ok(Buffer.byteLength(text) <= 2010)
  assert.equal(context, `${'😀'.repeat(149)}?`)
  assert.equal(keepEnds('x'.repeat(2000), 2000).length, 2000)
})

test('a secret is masked before a cut can split it, in context too', () => {
  const key = `ghp_${'madeUp1'.repeat(8)}`
  scratch()
    .enter()
    .session([reply(`${key} ${'x'.repeat(270)}`), `${'x'.repeat(3000)} ${key} ${'y'.repeat(970)}`])
  assert.match(week()[0].text, /\[secret\]/)
  assert.doesNotMatch(JSON.stringify(week()), /madeUp/)
})

test('the sessions folder is read, and subagents are not', () => {
  const home = scratch().enter()
  const folder = `${home.claude}/projects/${slug('/gone/app')}`
  const row = (content) => JSON.stringify({ type: 'human', content, timestamp: ago(1) })
  write(`${folder}/sessions/a.jsonl`, row('mine'))
  write(`${folder}/a/subagents/b.jsonl`, row('an agent'))
  assert.deepEqual(
    week().map(({ text, project }) => [text, slug(project)]),
    [['mine', '-gone-app']],
  )
})

test('a project narrows the messages, and DREAM_EXCLUDE removes a folder with all below it', () => {
  const home = scratch().enter()
  for (const name of ['app', 'client', 'client/api', 'client-2']) home.session([name], { cwd: home.path('code', name) })
  assert.deepEqual(texts(week({ project: '.' })), ['app'])
  process.env.DREAM_EXCLUDE = '~/code/client'
  assert.deepEqual(texts(week()).sort(), ['app', 'client-2'])
  assert.deepEqual(week({ project: '../client' }), [])
})

test('a file or folder that cannot be read is named, and the rest is read', (t) => {
  const printed = output(t)
  const home = scratch().enter()
  fs.mkdirSync(home.session(['fine'], { id: 'b' }).replace(/b\.jsonl$/, 'a.jsonl'))
  fs.symlinkSync('loop', `${home.claude}/projects/loop`)
  write(`${home.claude}/projects/unlistable/sessions`, '')
  write(`${home.claude}/projects/.DS_Store`, '')
  assert.deepEqual(texts(week()), ['fine'])
  assert.match(printed(), /^Skipped .*a\.jsonl: EISDIR.*\nSkipped .*unlistable: ENOTDIR[^\n]*$/)
})

test('with no transcripts it says where it looked', async () => {
  const home = scratch({ CLAUDE_CONFIG_DIR: '~/elsewhere' })
  const { stdout, stderr } = await home.ok('gather.ts --json')
  assert.equal(stdout, '')
  assert.ok(stderr.startsWith(`No transcripts found in ${home.path('elsewhere/projects')}.`), stderr)
})
