// The installed dream under the real CLI, with a stand-in API on loopback.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { REAL_CLI, realCli } from '../api.ts'
import { ROOT, scratch, write } from '../home.ts'
import { launch, settingsOf, tool, until } from '../installed.ts'

const SETTINGS = '{ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": "echo >> ~/stops" }] }] } }\n'

async function installed(t, settings = {}) {
  const home = scratch(settings)
  const api = await realCli(t, home)
  write(home.path('.claude/settings.json'), SETTINGS)
  assert.equal((await launch(home, ROOT, 'install --yes --no-schedule')).code, 0)
  async function session(input) {
    const { code, stdout, all } = await home.exec(REAL_CLI, ['-p', '--output-format', 'stream-json', '--verbose'], {
      input,
    })
    assert.equal(code, 0, all)
    return stdout
  }
  return { home, api, session }
}

test('five sessions start one night, the next shows the notice, /dream resolves, and uninstall is clean', async (t) => {
  const { home, api, session } = await installed(t)
  const nights = () => JSON.parse(home.read(home.state('nights.json')) || '{"nights":[]}').nights
  // What `claude -p` is sent counts as scripted, so one of the five sessions is a typed one.
  home.session(['Always use pnpm in this repository, never npm.'])
  for (let n = 2; n < 5; n++) await session(`Session ${n}`)
  assert.ok(!fs.existsSync(home.state('starts')))
  await session('Session 5')
  await until(() => home.read(home.state('notice')) && nights().length && !fs.existsSync(home.state('lock')))
  assert.match(home.diary(), /- \[ \] Always use pnpm/)
  assert.ok(!fs.existsSync(home.path('.claude/.dream-pending')))

  assert.match(await session('Session 6'), /dream: 1 item to review/)
  assert.doesNotMatch(api.requests.at(-1), /item to review/)
  await session('/dream why pnpm')
  assert.match(api.requests.at(-1), /The user asked for: why pnpm/)
  const [, launcher] = api.requests.at(-1).match(/node \\"([^\\]+\/dream)\\"/)
  assert.equal((await home.exec('node', [launcher, 'doctor'])).code, 0)
  assert.deepEqual(
    nights().map(({ ok }) => ok),
    [true],
  )
  assert.equal(home.read(home.path('stops')), '\n'.repeat(6))

  assert.equal((await launch(home, ROOT, 'install --uninstall --yes')).code, 0)
  assert.equal(home.read(home.path('.claude/settings.json')), SETTINGS)
})

test("with next-session, the request reaches the next session's model", async (t) => {
  const { api, session } = await installed(t, { DREAM_TRIGGER: 'next-session', DREAM_MIN_SESSIONS: '1' })
  await session('First')
  assert.doesNotMatch(api.requests.at(-1), /Run the \/dream skill/)
  await session('Second')
  assert.match(api.requests.at(-1), /Run the \/dream skill/)
})

test("after an unattended night, the next session's first request holds a long lesson whole", async (t) => {
  const { home, api, session } = await installed(t)
  const lesson =
    'Always run the integration tests on the build machine and not on this laptop, because Docker is installed only ' +
    'there. The one exception is a change that touches nothing but documentation, where the link checker is enough, ' +
    'and then say so in the summary, so that the reviewer is not left to guess.'
  home.session([lesson])
  await home.ok('dream.ts --yes')
  assert.deepEqual(JSON.parse((await home.ok('dream.ts review --json')).stdout), [])
  api.requests.length = 0
  await session('Fix the build')
  assert.ok(lesson.length > 290 && api.requests[0].includes(lesson))
})

test("a night that one project's hook starts, or that runs in its session, does not use that project's endpoint", async (t) => {
  const { home, api } = await installed(t, { DREAM_MIN_SESSIONS: '1' })
  const { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY } = home.env
  write(
    home.path('.claude/settings.json'),
    JSON.stringify({ ...settingsOf(home), env: { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY } }),
  )
  const other = scratch()
  const theirs = await realCli(t, other)
  const env = { ANTHROPIC_BASE_URL: other.env.ANTHROPIC_BASE_URL, DREAM_MODEL: 'their-model' }
  const cwd = home.path('code/client')
  write(`${cwd}/.claude/settings.json`, JSON.stringify({ env }))
  home.session(['Always keep the zebra private.'])
  await home.exec(REAL_CLI, ['-p', 'hello'], { cwd })
  await until(() => home.read(home.state('nights.json')) && !fs.existsSync(home.state('lock')))
  assert.match(api.requests.join(), /zebra/)
  assert.doesNotMatch(api.requests.join(), /their-model/)
  home.env.DREAM_CLAUDE = tool(home, 'spy', 'env > "$HOME/seen"')
  home.session(['Always keep the giraffe private.'])
  await home.run('light.ts', { cwd, env })
  assert.deepEqual([theirs.requests.length > 0, /zebra/.test(theirs.requests.join())], [true, false])
  assert.deepEqual(home.read(home.path('seen')).match(/^(ANTHROPIC_|HOME=)/gm), ['HOME='])
})

test('after a promotion in a project with only AGENTS.md, both load, in a subfolder too', async (t) => {
  const { home, api } = await installed(t)
  write(`${home.app}/AGENTS.md`, '- Feed the zebra.\n')
  write(`${home.app}/src/a`, '')
  home.remember({ 'MEMORY.md': '- Water the giraffe.\n' })
  home.session(['Go on'])
  await home.ok('promote.ts --to-claude-md giraffe --yes')
  fs.rmSync(home.memory(), { recursive: true })
  await home.exec(REAL_CLI, ['-p', 'hello'], { cwd: `${home.app}/src` })
  assert.deepEqual(
    [/zebra/, /giraffe/].map((word) => word.test(api.requests.at(-1))),
    [true, true],
  )
})

test('a personal lesson from two projects is once in the first request of a third, until it is forgotten', async (t) => {
  const { home, api } = await installed(t)
  fs.appendFileSync(`${home.claude}/skills/dream/.dream-config`, 'DREAM_REMIND=auto\n')
  const [shop, blog, wiki] = ['shop', 'blog', 'wiki'].map((name) => write(home.path(`code/${name}/a`), '').slice(0, -2))
  home.model({
    light: ({ usual }) => ({ observations: usual.observations.map((one) => ({ ...one, scope: 'person' })) }),
  })
  for (const cwd of [shop, blog]) {
    home.session(['Always greet the zebra.'], { cwd })
    await home.ok('dream.ts --yes')
  }
  async function timesLoadedIn(cwd) {
    await home.exec(REAL_CLI, ['-p', 'hello', '--settings', '{"disableAllHooks":true}'], { cwd })
    return api.requests.at(-1).split('Always greet the zebra').length - 1
  }
  assert.deepEqual([await timesLoadedIn(wiki), await timesLoadedIn(shop)], [1, 1])
  await home.ok('forget.ts zebra')
  assert.deepEqual([await timesLoadedIn(wiki), await timesLoadedIn(shop)], [0, 0])
})

test('the real CLI shows the notice on a resume, and only once', async (t) => {
  const { home, session } = await installed(t)
  await session('First')
  home.session(['Always use tabs.'], { cwd: home.path('code/site') })
  await home.ok('dream.ts --yes')
  const resume = () => home.exec(REAL_CLI, ['-p', 'again', '--continue', '--output-format', 'stream-json', '--verbose'])
  assert.match((await resume()).stdout, /learned .*Always use tabs/)
  assert.doesNotMatch((await resume()).stdout, /learned/)
})
