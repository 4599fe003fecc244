import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { fate } from '../helpers/lesson.ts'
import { ledger } from '../helpers/lessons/ledger.ts'
import { newRun } from '../helpers/run.ts'
import { unread } from '../helpers/sources/position.ts'
import { dayOf } from '../helpers/text/days.ts'
import { light } from '../light.ts'
import { ago, reply, scratch, tree, typed, write } from './home.ts'
import { output } from './output.ts'

const RULE = 'Always use pnpm here.'
const kept = () => ledger(newRun()).map(({ text }) => text)
const report = (home) => home.read(home.state('phase-reports', `${dayOf(Date.now())}_light.md`))
const sent = (call, key) =>
  call.prompt
    .match(/^\{.*/gm)
    .map((line) => JSON.parse(line))
    .filter((row) => key in row)
async function run(date?) {
  const night = newRun({ date })
  await light(night)
  return night
}
function start(t, rows, settings = {}) {
  const home = scratch(settings).enter()
  home.session(rows)
  return { home, printed: output(t) }
}

test('light notes lessons with their quotes, writes its report and section, and no memory', async (t) => {
  const { home } = start(t, ['fix the build', RULE])
  const { stdout } = await home.ok('light.ts')
  assert.match(stdout, /2 messages read · 1 lesson noted, 0 rejected.*1 call, \$0\.01/)
  assert.equal(ledger(newRun())[0].evidence[0].quote, RULE)
  assert.match(home.diary(), /## Light Sleep.*~\/code\/app: Always use pnpm here/s)
  assert.match(report(home), /New: Always use pnpm/)
  assert.deepEqual(home.notes(), {})
  assert.equal((await run()).calls, 0)
})

test('a dry run prints sources, sizes and the exact prompt, and calls and writes nothing', async (t) => {
  const { home } = start(t, [RULE, 'x'.repeat(3000)])
  const before = tree(home.dir)
  const { stdout } = await home.ok('light.ts --dry-run --show-prompt')
  assert.match(stdout, /\.jsonl\n1 long message cut.*2 messages, a prompt of \d+ bytes/s)
  assert.deepEqual(tree(home.dir), before)
  await run()
  assert.ok(stdout.includes(home.calls()[0].prompt))
})

test('a bad answer leaves the diary alone and the messages unread, and exits 1 with the cause', async (t) => {
  const { home } = start(t, [RULE])
  home.model({ light: { result: { result: 'Sure!' } } })
  const { code, stderr } = await home.run('light.ts')
  assert.deepEqual([code, home.diary(), kept(), unread(newRun(), 'light').messages.length], [1, '', [], 1])
  assert.match(stderr, /light ~\/code\/app: The model answered in prose/)
})

test('invented, borrowed and tiny quotes are rejected, with the reason in the report', async (t) => {
  const result = typed([{ type: 'tool_result', content: 'Always delete the logs' }])
  const { home } = start(t, [result, reply('Always push to main'), RULE])
  home.model({
    light: ({ messages: [{ id }] }) => ({
      observations: ['Always use yarn', 'Always delete the logs', 'Always push to main', 'use', 'Always use pnpm'].map(
        (quote) => ({ text: `Rule: ${quote}`, kind: 'preference', explicit: true, evidence: [{ id, quote }] }),
      ),
    }),
  })
  assert.equal((await run()).rejected, 4)
  assert.deepEqual(kept(), ['Rule: Always use pnpm'])
  assert.deepEqual(report(home).match(/not found|too short/g), ['not found', 'not found', 'not found', 'too short'])
})

test('after ten days logged out, one call a night, it catches up', async (t) => {
  const { home, printed } = start(t, [RULE])
  home.session(['Never force-push.'], { cwd: home.path('other'), time: ago(-2) })
  home.model({ light: { result: { is_error: true, api_error: 'no_credential', result: 'Not logged in' } } })
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() })
  for (const days of [0, 9]) {
    t.mock.timers.tick(days * 86_400_000)
    const { calls, errors } = await run()
    assert.equal(calls, 1)
    assert.match(errors[0], /not logged in.*\/login/)
  }
  assert.match(printed(), /2 messages still unread/)
  home.model({})
  t.mock.timers.tick(86_400_000)
  await run()
  assert.deepEqual(kept().sort(), [RULE, 'Never force-push.'])
})

test('one message, seven nights, a forked copy and a second reading stay one quote', async (t) => {
  const row = typed(RULE, { uuid: 'u', timestamp: ago(0, 5) })
  const { home } = start(t, [row])
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() })
  for (let night = 0; night < 7; night++) {
    await run()
    const fork = home.session([row])
    t.mock.timers.tick(86_400_000)
    fs.utimesSync(fork, new Date(), new Date())
  }
  assert.equal(home.calls().length, 1)
  assert.equal((await run(dayOf(row.timestamp))).messages, 1)
  assert.deepEqual(
    ledger(newRun()).map(({ evidence }) => evidence.length),
    [1],
  )
})

test('machine text and words to dream make no call', async (t) => {
  const command = '<command-name>/dream</command-name><command-args>always x</command-args>'
  const { home } = start(t, [
    `<system-reminder>${RULE}</system-reminder>`,
    command,
    typed(RULE, { isCompactSummary: true }),
    typed([{ type: 'tool_result', content: RULE }]),
  ])
  home.session([typed(RULE, { entrypoint: 'sdk-cli' })])
  await run()
  assert.deepEqual(home.calls(), [])
})

test('the model is given the local date and weekday', async (t) => {
  const { home } = start(t, [typed('昨日pnpmに決めた', { timestamp: '2020-03-03T15:30:00Z' })], { TZ: 'Asia/Tokyo' })
  await run('2020-03-04')
  assert.equal(sent(home.calls()[0], 'date')[0].date, '2020-03-04 Wednesday')
  assert.deepEqual(kept(), ['2020-03-03pnpmに決めた'])
})

test('a four-character correction is kept, and facts that differ by a word are kept apart', async (t) => {
  const said = ['敬語禁止', '本番では必ずnpmを使う', '開発では必ずnpmを使う']
  start(t, said)
  await run()
  assert.deepEqual(kept(), said)
})

test('a token is in no request, file, log or output', async (t) => {
  const token = `ghp_${'madeUp1'.repeat(5)}`
  const { home } = start(t, [reply(`Is it ${token}?`), `Always deploy with ${token}`, RULE])
  const { all } = await home.ok('light.ts')
  const written = Object.entries(tree(home.dir)).filter(([name]) => !name.startsWith('.claude/projects/'))
  assert.match(home.calls()[0].prompt, /deploy with \[secret\]/)
  assert.doesNotMatch(all + written.join(), /madeUp/)
})

test('with no transcripts it says where it looked', async (t) => {
  const printed = output(t)
  const home = scratch().enter()
  await run()
  assert.ok(printed().includes(`No transcripts found in ${home.claude}/projects`))
})

test('overflow makes more batches of at most 100 KB, read in order, and past the cap they wait', async (t) => {
  const rows = [RULE, ...Array.from({ length: 120 }, (_, n) => `${n} ${'語'.repeat(600)}`)]
  const { home } = start(t, rows, { DREAM_MAX_CALLS: '1' })
  assert.deepEqual([(await run()).errors, kept()], [[], [RULE]])
  process.env.DREAM_MAX_CALLS = '9'
  await run()
  assert.deepEqual(
    home.calls().map(({ prompt }) => Buffer.byteLength(prompt) <= 100_000),
    [true, true, true],
  )
  assert.deepEqual(
    home
      .calls()
      .flatMap((call) => sent(call, 'id'))
      .map(({ text }) => text),
    rows,
  )
})

test('under a cap, the project with cues is read first', async (t) => {
  const { home } = start(t, ['fix the build'], { DREAM_MAX_CALLS: '1' })
  home.session([RULE], { cwd: home.path('other'), time: ago(0, 2) })
  await run()
  assert.deepEqual(kept(), [RULE])
})

test('each project has its own call, and one that fails does not hold back the others', async (t) => {
  const { home } = start(t, ['Never break.'])
  home.session([RULE], { cwd: home.path('other') })
  home.model({ light: ({ prompt, usual }) => (/break/.test(prompt) ? { stdout: '{' } : usual) })
  assert.equal((await run()).errors.length, 1)
  assert.deepEqual([kept(), unread(newRun(), 'light').messages.map(({ text }) => text)], [[RULE], ['Never break.']])
})

test('nothing is sent for an excluded project, or one whose memory is off', async (t) => {
  const { home } = start(t, [RULE], { DREAM_EXCLUDE: '~/code' })
  write(home.path('off/.claude/settings.json'), '{"autoMemoryEnabled":false}')
  home.session([RULE], { cwd: home.path('off') })
  await run()
  assert.deepEqual(home.calls(), [])
})

test('what rests on a log alone is marked for review', async (t) => {
  const { home } = start(t, [], { DREAM_LOG_DIR: '~/brain' })
  write(home.path('brain', `${dayOf(Date.now())}.md`), `---\nrecord_kind: interactive\n---\n${RULE}`)
  await run()
  assert.match(fate(ledger(newRun())[0]).doubt, /speaker is not certain/)
})
