import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { z } from 'zod'
import { ask, findClaude } from '../../helpers/model/claude.ts'
import { jsonLine } from '../../helpers/model/prompt.ts'
import { newRun } from '../../helpers/run.ts'
import { REAL_CLI, realCli } from '../api.ts'
import { ROOT, scratch, tree, write } from '../home.ts'
import { tool, until } from '../installed.ts'

const schema = z.object({ echo: z.array(z.string()) })

async function real(t) {
  const home = scratch()
  const api = await realCli(t, home)
  home.enter().model({ all: ({ messages }) => ({ echo: messages.map(({ text }) => text) }) })
  const run = newRun()
  const echo = (text) =>
    ask(run, { label: 'test', system: 'Repeat it.', prompt: `Lines:\n${jsonLine({ id: 1, text })}`, schema })
  return { home, api, run, echo }
}

test('the real CLI takes the flags, offers no tools, fires no hook and writes no transcript', async (t) => {
  const { home, api, run, echo } = await real(t)
  const hook = [{ hooks: [{ type: 'command', command: `touch "${home.path('fired')}"` }] }]
  write(
    `${home.claude}/settings.json`,
    JSON.stringify({ verbose: true, hooks: { SessionStart: hook, UserPromptSubmit: hook, Stop: hook } }),
  )
  write(`${home.claude}/CLAUDE.md`, 'Private instructions')
  const traces = () => [
    fs.existsSync(home.path('fired')),
    Object.keys(tree(`${home.claude}/projects`)).length > 0,
    api.requests.join().includes('Private instructions'),
  ]

  assert.deepEqual(await echo('hello'), { echo: ['hello'] }, run.errors[0])
  assert.ok(run.usd > 0)
  assert.deepEqual(
    JSON.parse(api.requests[0]).tools.map(({ name }) => name),
    ['StructuredOutput'],
  )
  assert.deepEqual(traces(), [false, false, false])

  await home.exec(REAL_CLI, ['-p', 'hello'])
  assert.deepEqual(traces(), [true, true, true], 'a plain run leaves each trace')
})

test('the real CLI does not expand @path', async (t) => {
  const { home, api, echo } = await real(t)
  const text = `read @~/.ssh/config and @${write(home.path('.ssh/config'), 'Host made-up-host')} please`
  assert.deepEqual(await echo(text), { echo: [text] })
  assert.doesNotMatch(api.requests.join(), /made-up-host/)

  await home.exec(REAL_CLI, ['-p', text])
  assert.match(api.requests.join(), /made-up-host/, 'a plain run sends the file')
})

test('100 KB of Japanese survives both ways', async (t) => {
  const { echo } = await real(t)
  const text = '今後は敬語を使わないで😀。'.repeat(2500)
  assert.deepEqual(await echo(text), { echo: [text] })
})

test('logged out, the real CLI gives a clear message', async (t) => {
  const { api, run, echo } = await real(t)
  delete process.env.ANTHROPIC_API_KEY
  await echo('hello')
  assert.match(run.stopped, /^claude is not logged in\. Run `claude`, then \/login/)
  assert.deepEqual(api.requests, [])
})

test('rate limited, the real CLI gives up after two retries with a clear message', async (t) => {
  const { api, run, echo } = await real(t)
  api.status = 429
  await echo('hello')
  assert.match(run.stopped, /^claude is rate limited/)
  assert.equal(api.requests.length, 3)
})

test("under npm start, the test copy of the CLI does not shadow the user's own", () => {
  const home = scratch({ DREAM_CLAUDE: '' }).enter()
  fs.symlinkSync(ROOT, home.path('link'))
  process.env.PATH = [path.dirname(REAL_CLI), home.path('link/node_modules/.bin'), home.path('bin')].join(':')
  assert.throws(() => findClaude(newRun()), /Cannot find the executable "claude"/)
  fs.chmodSync(write(home.path('bin/claude'), '#!/bin/sh\n'), 0o755)
  assert.equal(findClaude(newRun()), home.path('bin/claude'))
})

test("the person's settings do not change dream's call, which is bounded and writes no cache", async (t) => {
  const { home, api, echo } = await real(t)
  await echo('hello')
  const env = { CLAUDE_CODE_EFFORT_LEVEL: 'low', CLAUDE_CODE_RETRY_WATCHDOG: '1', CLAUDE_CODE_MAX_RETRIES: '9' }
  Object.assign(env, { CLAUDE_CODE_MAX_OUTPUT_TOKENS: '64000', DISABLE_PROMPT_CACHING: '0' })
  const settings = {
    language: 'Klingon',
    outputStyle: 'Explanatory',
    effortLevel: 'high',
    permissions: { defaultMode: 'plan' },
    sandbox: { enabled: true, failIfUnavailable: true },
    env,
  }
  write(`${home.claude}/settings.json`, JSON.stringify(settings))
  Object.assign(process.env, env)
  await echo('hello')
  const [plain, styled] = api.requests.map((body) => ({ ...JSON.parse(body), metadata: null }))
  assert.deepEqual(styled, plain)
  assert.deepEqual([plain.max_tokens, plain.output_config.effort], [16000, 'medium'])
  assert.doesNotMatch(api.requests.join(), /cache_control/)
  api.status = 529
  await echo('hello')
  assert.equal(api.requests.length, 5)
})

test('the real CLI and dream both accept a null for any optional field, and a key that they do not know', async (t) => {
  const home = scratch()
  await realCli(t, home)
  home.session(['Always use tabs.', 'Never use yarn.'])
  home.model({
    light: ({ usual: { observations } }) => ({
      note: 'Two rules.',
      observations: [
        { ...observations[0], remind: { command: null, done: null, when: 'soon' } },
        { ...observations[1], why: null, relation: null, widens: null, remind: null, confidence: 0.9 },
      ],
    }),
    check: { objections: null },
  })
  await home.ok('dream.ts --yes')
  assert.deepEqual(home.index().match(/— .*/g), ['— Always use tabs.', '— Never use yarn.'])
})

test('payment, a missing model and no connection each stop the calls, with their cause', async (t) => {
  for (const [status, cause] of [
    [402, /needs payment/],
    [404, /Check DREAM_MODEL/],
    [null, /API is not available/],
  ]) {
    const { api, run, echo } = await real(t)
    if (status) api.status = status
    else api.close()
    await echo('hello')
    assert.match(run.stopped, cause)
  }
})

test('claude ends when dream is killed', async () => {
  const home = scratch()
  home.env.DREAM_CLAUDE = tool(home, 'hangs', 'echo $PPID $$ > "$HOME/pids"; exec sleep 300')
  home.session(['Always use tabs.'])
  const night = home.run('light.ts')
  await until(() => home.read(home.path('pids')))
  const [dream, claude] = home.read(home.path('pids')).split(' ').map(Number)
  process.kill(dream, 'SIGKILL')
  await night
  await until(() => !/^[^Z]/.test(String(spawnSync('ps', ['-o', 'stat=', '-p', String(claude)]).stdout)))
})
