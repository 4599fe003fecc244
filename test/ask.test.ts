import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { z } from 'zod'
import { ask, ClaudeFailure, findClaude } from '../helpers/model/claude.ts'
import { batches, jsonLine } from '../helpers/model/prompt.ts'
import { spending } from '../helpers/model/spending.ts'
import { newRun } from '../helpers/run.ts'
import { inProcess } from './call.ts'
import { given } from './given.ts'
import { ago, scratch, write } from './home.ts'
import { output } from './output.ts'

const QUESTION = {
  label: 'test',
  system: 'Be brief.',
  prompt: 'Hello',
  schema: z.object({ observations: z.array(z.string()) }),
}
const failure = (result, more = {}) => ({ result: { is_error: true, subtype: 'success', result, ...more } })
const status = (api_error_status, api_error_type, more = {}) => ({ api_error_status, api_error_type, ...more })

test('an answer is validated and its cost is kept, in a home with no state folder', async () => {
  scratch().enter()
  const run = newRun()
  assert.deepEqual(await ask(run, QUESTION), { observations: [] })
  assert.deepEqual([run.calls, run.usd, run.errors], [1, 0.01, []])
  assert.deepEqual(spending(newRun()), { [run.today()]: { calls: 1, usd: 0.01 } })
})

test('a dry run can ask, and its call counts against the caps', async () => {
  const home = scratch().enter()
  const run = newRun({ dry: true })
  assert.ok(await ask(run, QUESTION))
  assert.match(home.read(home.state('spend.json')), /"calls": 1/)
  assert.equal(run.dry, true)
})

test('the child is not told that it runs inside Claude Code', async () => {
  const home = scratch({ CLAUDECODE: '1', CLAUDE_CODE_ENTRYPOINT: 'cli' }).enter()
  home.model({ all: () => ({ observations: Object.keys(process.env).filter((key) => /^CLAUDE/.test(key)) }) })
  assert.deepEqual((await ask(newRun(), QUESTION)).observations.sort(), [
    'CLAUDE_CODE_DISABLE_ATTACHMENTS',
    'CLAUDE_CODE_MAX_OUTPUT_TOKENS',
    'CLAUDE_CODE_MAX_RETRIES',
  ])
})

test('a bad answer is named, and the next question is still asked', async () => {
  const cases = [
    [{ result: { result: 'Sure! Here you go.' } }, /answered in prose/],
    [{ stdout: '{"type":"result","structured_ou' }, /not complete JSON/],
    [{ observations: [1] }, /does not fit the schema/],
    [failure('API Error: flagged', { stop_reason: 'refusal' }), /model refused/],
    [failure('Prompt is too long', status(400, 'invalid_request_error')), /Prompt is too long/],
    [failure(undefined, { errors: ['Failed to provide valid structured output'] }), /valid structured output/],
    [
      { stdout: '', stderr: `crashed with ghp_${'madeUp1'.repeat(4)}`, code: 3 },
      /exit code 3.*crashed with \[secret\]/,
    ],
  ]
  const home = scratch().enter()
  const run = newRun()
  for (const [all, cause] of cases) {
    home.model({ all })
    assert.equal(await ask(run, QUESTION), undefined)
    assert.match(run.errors.pop(), cause)
  }
})

test('a child that hangs and ignores SIGTERM is ended', async () => {
  const home = scratch({ DREAM_TIMEOUT: '0.2' }).enter()
  process.env.DREAM_CLAUDE = write(home.path('hang'), "#!/bin/sh\ntrap '' TERM\nsleep 600 &\nsleep 600\n")
  fs.chmodSync(process.env.DREAM_CLAUDE, 0o755)
  const run = newRun()
  // This returns only when every process that holds the child's output has ended.
  await ask(run, { ...QUESTION, prompt: 'x'.repeat(1e6) })
  assert.match(run.stopped, /timed out after 0.2 s.*DREAM_TIMEOUT/)
})

test('an outage is named with its remedy, and ends the calls of the run', async () => {
  const cases = [
    [failure('Not logged in', { api_error: 'no_credential', api_error_status: null }), /not logged in.*\/login/],
    [failure('Invalid API key', status(401, 'authentication_error')), /refused the credentials/],
    [
      failure('Resets at 7pm', status(429, 'rate_limit_error', { api_error: 'usage_limit_reached' })),
      /usage limit.*7pm/,
    ],
    [failure('Rejected', status(429, 'rate_limit_error')), /rate limited/],
    [failure('Overloaded', status(529, 'overloaded_error')), /API is not available/],
    [{ stdout: '', stderr: "error: unknown option '--safe-mode'", code: 1 }, /too old.*claude update/],
  ]
  for (const [all, remedy] of cases) {
    scratch().enter().model({ all })
    const run = newRun()
    for (const _ of [1, 2]) await ask(run, QUESTION)
    assert.match(run.stopped, remedy)
    assert.deepEqual([run.calls, run.errors.length], [1, 1])
  }
})

test('a claude that is missing or cannot start is named', async () => {
  const home = scratch().enter()
  fs.chmodSync(write(home.path('stale'), '#!/gone/node\n'), 0o755)
  for (const name of ['claude', '~/stale']) {
    process.env.DREAM_CLAUDE = name
    const run = newRun()
    await ask(run, QUESTION)
    assert.match(run.stopped, /^Cannot (find the executable "claude"|start .*stale).*DREAM_CLAUDE/)
  }
})

test("either of the day's caps holds across runs, is no failure, and lifts tomorrow", async (t) => {
  const printed = output(t)
  for (const cap of [{ DREAM_MAX_CALLS: '1' }, { DREAM_MAX_USD: '0.01' }]) {
    scratch(cap).enter()
    await ask(newRun(), QUESTION)
    const run = newRun()
    assert.equal(await ask(run, QUESTION), undefined)
    assert.deepEqual([run.calls, run.errors], [0, []])
    assert.match(printed(), /cap is reached.*tomorrow/)
    assert.ok(await ask(newRun({}, { now: () => Date.parse(ago(-1)) }), QUESTION))
  }
})

test('batches count bytes, keep order and drop nothing', () => {
  assert.deepEqual(batches(['語', '語', 'a', 'far too long', 'b'], String, 6), [
    ['語', '語'],
    ['a'],
    ['far too long'],
    ['b'],
  ])
})

test('a line of a prompt has no @ and reads back the same', () => {
  const row = { text: 'see @~/.ssh/config\n\\@a\u2028b' }
  assert.match(jsonLine(row), /^[^@\n\u2028]+\n$/)
  assert.deepEqual(JSON.parse(jsonLine(row)), row)
})

test('a claude that is missing is a failure of the kind outage', () => {
  scratch({ DREAM_CLAUDE: 'no-such-claude' }).enter()
  assert.throws(
    () => findClaude(newRun()),
    (error) => error instanceof ClaudeFailure && error.cause === 'outage',
  )
})

test('an outage costs one call for all projects, and names its cause', async () => {
  for (const [result, cause] of [
    [{ api_error: 'connection_failed', result: 'API Error: Connection refused' }, /API is not available/],
    [{ api_error_status: 402, result: 'Payment required' }, /spend limit, or needs payment/],
    [{ api_error_status: 400, result: 'You have reached your specified API usage limits.' }, /spend limit/],
    [{ api_error_status: 404, result: 'There is an issue with the selected model' }, /Check DREAM_MODEL/],
    [{ result: 'Failed to authenticate: OAuth session expired and could not be refreshed' }, /then \/login/],
    [{ result: 'Your token has been revoked' }, /then \/login/],
    [{ result: 'Invalid API key · Fix external API key' }, /then \/login/],
    [{ api_error_status: 400, result: 'This organization has been disabled.' }, /account is disabled/],
    [{ result: 'Your account does not have access to Claude Code' }, /account is disabled/],
  ]) {
    const home = inProcess({ DREAM_NETWORK_WAIT: '0' })
    for (const name of ['one', 'two']) home.session(['Always use tabs.'], { cwd: home.path(name) })
    home.model({ all: { result: { is_error: true, ...result } } })
    const { code, all } = await home.call('--yes')
    assert.deepEqual([code, home.calls().length, cause.test(all)], [1, 1, true], all)
    home.model({})
    assert.equal((await home.json('')).changes, 2)
  }
})

test('a prompt that is too long stops only its own project', async () => {
  const home = inProcess()
  home.session(['Always use tabs.'], { cwd: home.path('one') })
  home.session(['Never use yarn.'], { cwd: home.path('two') })
  home.model({
    light: ({ prompt, usual }) =>
      /tabs/.test(prompt) ? { result: { is_error: true, api_error_status: 400, result: 'Prompt is too long' } } : usual,
  })
  assert.equal((await home.call('--yes')).code, 1)
  assert.match(home.index(home.path('two')), /yarn/)
})

test('a night waits for the network, and counts one call for all the tries', async () => {
  const home = inProcess({ DREAM_NETWORK_WAIT: '0.05' })
  home.session(['Always use tabs.'])
  home.model({
    light: ({ fs, home, usual }) => {
      if (fs.existsSync(`${home}/online`)) return usual
      fs.writeFileSync(`${home}/online`, '')
      return { result: { is_error: true, api_error: 'connection_failed', result: 'API Error: Connection refused' } }
    },
  })
  const { code, stdout } = await home.call('--yes --json')
  assert.deepEqual([code, JSON.parse(stdout).calls], [0, home.calls().length - 1])
  assert.match(home.index(), /tabs/)
})

test('a night that stays offline gives up when its wait is over, and a single phase does not wait', async () => {
  const home = inProcess({ DREAM_NETWORK_WAIT: '0.05' })
  home.session(['Always use tabs.'])
  home.model({ all: failure('API Error: Connection refused', { api_error: 'connection_failed' }) })
  assert.deepEqual([(await home.call('light')).code, home.calls().length], [1, 1])
  assert.deepEqual([(await home.call('--yes')).code, home.calls().length], [1, 3])
})

test('a result is found at the end of a list, and between the lines of a wrapper', async () => {
  const result = { type: 'result', is_error: false, structured_output: { observations: [] } }
  const [list, line] = [JSON.stringify([{ type: 'system' }, result], null, 1), JSON.stringify(result)]
  for (const stdout of [list, `[wrapper] ready\n${line}\nbye`, `{"level":"info"}\n${list}`]) {
    const home = given({})
    home.model({ light: { stdout } })
    assert.equal((await home.json('light')).messages, 1)
  }
})
