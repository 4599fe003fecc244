import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { REAL_CLI, realCli } from '../api.ts'
import { scratch, write } from '../home.ts'
import { copyOf, launch, oddHome, tool } from '../installed.ts'

const bash = (command) => ({ name: 'Bash', input: { command } })
const COMMIT = bash('git commit -q --allow-empty -m work')
// In a list of calls, this is a reply that ends the turn.
const STOP = undefined

async function project(t, home = scratch()) {
  const api = await realCli(t, home)
  write(home.path('.gitconfig'), '[user]\nname = a\nemail = a@example.com\n')
  write(path.join(home.app, 'src/keep'), '')
  for (const line of ['init -q', 'add .', 'commit -qm first', 'worktree add -q ../tree'])
    await home.exec('git', line.split(' '))
  tool(home, 'npm', 'echo "$*" >> "$HOME/ran"; [ "$2" != failing ]')
  const state = { sessionId: '' }

  /** One prompt. Returns each reminder that the model heard, as "N reason": N replies had come before it. */
  async function session(calls, { cwd = home.app, more = [], prompt = 'go', tools = 'Bash,Write,Agent' } = {}) {
    api.calls.splice(0, Infinity, ...calls)
    api.requests.length = 0
    const args = ['-p', prompt, '--output-format', 'json', ...more, '--allowedTools', tools]
    const { code, all, stdout } = await home.exec(REAL_CLI, args, { cwd })
    assert.equal(code, 0, all)
    state.sessionId = JSON.parse(stdout).session_id
    return api.requests.flatMap((request, n) => {
      const { messages } = JSON.parse(request)
      const news = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
      return [...JSON.stringify(news).matchAll(/- (\w+)\. \(dream reminder/g)].map(([, reason]) => `${n} ${reason}`)
    })
  }
  return {
    home,
    api,
    session,
    resume: (calls, prompt = 'more') => session(calls, { prompt, more: ['--resume', state.sessionId] }),
    add: (reason, ...words) => home.ok(['guard.ts', 'add', '--yes', '--remind', '--reason', `${reason}.`, ...words]),
    create: (name, top = home.app) => ({ name: 'Write', input: { file_path: path.join(top, name), content: 'new' } }),
    ran: () => home.read(home.path('ran')).trim().split('\n').filter(Boolean),
  }
}

test('an edit runs and brings its reminders once, in one message, from a subfolder and in a worktree', async (t) => {
  const { home, session, add, create } = await project(t, oddHome())
  await add('Behaviour', '--path', '*.test.ts')
  await add('Small', '--path', 'src')
  for (const [top, cwd] of [
    [home.app, path.join(home.app, 'src')],
    [home.path('code/tree'), home.path('code/tree')],
  ]) {
    const calls = ['a.md', 'src/a.test.ts', 'src/b.test.ts'].map((name) => create(name, top))
    assert.deepEqual(await session(calls, { cwd }), ['2 Behaviour', '2 Small'])
    assert.equal(home.read(path.join(top, 'src/a.test.ts')), 'new')
  }
  const other = path.dirname(write(home.path('code/other/keep'), ''))
  assert.deepEqual(await session([create('a.test.ts', other)], { cwd: other }), [])
})

test('a command is held once, runs on the next try, and still needs permission', async (t) => {
  const { session, add, ran, api } = await project(t)
  await add('Version', '--command', 'npm publish')
  const publish = bash('npm run a && npm publish')
  assert.deepEqual(await session([publish, publish], { tools: 'Write', more: ['--permission-mode', 'default'] }), [
    '1 Version',
  ])
  assert.match(api.requests[1], /none of its line ran/)
  assert.deepEqual(ran(), [])
  assert.deepEqual(await session([bash('npm test'), publish, publish]), ['2 Version'])
  assert.deepEqual(ran(), ['test', 'run a', 'publish'])
})

for (const isInstalled of [true, false]) {
  test(`a turn with edits gets one more, unless the step ran after the last edit (installed: ${isInstalled})`, async (t) => {
    const { home, session, add, create, api } = await project(t, oddHome())
    if (isInstalled) await home.ok('install.ts --yes --no-schedule', { env: { DREAM_MIN_SESSIONS: '99' } })
    await add('Tests', '--done', '--edited', 'src', '--unless-ran', 'npm test')
    assert.deepEqual(await session([bash('npm test'), create('src/a.ts'), STOP, create('src/b.ts')]), ['3 Tests'])
    assert.equal(api.requests.length, 5)
    assert.deepEqual(await session([create('src/c.ts'), bash('npm test'), create('a.md')]), [])
    assert.deepEqual(await session([create('src/d.ts'), bash('npm test failing')]), [])
    assert.deepEqual(await session([create('b.md')]), [])
    assert.match((await home.run('doctor.ts')).stdout, /✓ remind +1 reminder, each tried/)
  })
}

test('a commit is held unless the file changed, and a commit and a new edit arm the reminder again', async (t) => {
  const { session, add, create } = await project(t)
  await add('Changelog', '--command', 'git commit', '--unless-changed', 'CHANGELOG.md')
  const committed = bash('git add . && git commit -qm work')
  const calls = [create('CHANGELOG.md'), create('a.ts'), committed, create('b.ts'), COMMIT, COMMIT, COMMIT]
  assert.deepEqual(await session(calls), ['5 Changelog'])
  assert.deepEqual(await session([bash('echo more >> CHANGELOG.md'), COMMIT]), [])
  assert.deepEqual(await session([COMMIT]), ['1 Changelog'])
})

test('a reminder stays quiet after a resume, and speaks once more after a compaction', async (t) => {
  const { session, resume, add, create } = await project(t)
  await add('Small', '--path', 'src')
  assert.deepEqual(await session([create('src/a.ts')]), ['1 Small'])
  assert.deepEqual(await resume([create('src/b.ts')]), [])
  await resume([], '/compact')
  assert.deepEqual(await resume([create('src/c.ts')]), ['1 Small'])
  await resume([], '/compact')
  assert.deepEqual(await resume([create('src/d.ts')]), [])
})

test('a subagent has its own count, and its edits bring the end-of-turn reminder to the main agent alone', async (t) => {
  const { session, add, create } = await project(t)
  await add('Small', '--path', 'src')
  await add('Tests', '--done', '--edited', 'src/b.ts')
  const input = { description: 'Edit', prompt: 'edit', subagent_type: 'general-purpose', run_in_background: false }
  const calls = [create('src/a.ts'), { name: 'Agent', input }, create('src/b.ts'), STOP, STOP]
  assert.deepEqual(await session(calls), ['1 Small', '3 Small', '5 Tests'])
})

test('a reminder that dream added by itself is silent in a scripted run', async (t) => {
  const { home, session, add, create } = await project(t)
  await add('Small', '--path', 'src')
  const file = home.state('guards.jsonl')
  write(file, home.read(file).replace('{', '{"isAuto":true,'))
  assert.deepEqual(await session([create('src/a.ts')]), [])
})

test('a reply with no edits and a call that no reminder names start no node', async (t) => {
  const { home, session, add, create } = await project(t)
  await add('Tests', '--done', '--edited', 'src', '--unless-ran', 'npm test')
  const counter = tool(home, 'counter', 'echo >> "$HOME/started"')
  const file = home.path('.claude/settings.json')
  write(file, home.read(file).replace(/\/bin\/sh /g, `${counter} `))
  write(home.state('reminders/another-session.edited'), '')
  await session([bash('git status'), bash('echo hello'), create('a.md')])
  assert.equal(home.read(home.path('started')), '')
  await session([create('src/a.ts')])
  assert.equal(home.read(home.path('started')), '\n')
})

test('a broken or missing dream holds no call and no stop, and doctor names it', async (t) => {
  const { home, session, create, ran, api } = await project(t)
  const copy = copyOf(undefined, null)
  await launch(home, copy, 'guard add --yes --command npm --remind --reason Careful.')
  await launch(home, copy, 'guard add --yes --done --reason Tests.')
  assert.match((await launch(home, copy, 'doctor')).stdout, /✓ remind +2 reminders, each tried/)
  assert.deepEqual(fs.readdirSync(home.state('reminders')), [])
  const id = '11111111-1111-4111-8111-111111111111'
  write(home.state(`reminders/${id}.edited`), '')
  write(path.join(copy, 'helpers/moments.js'), 'process.exit(2)')
  await session([create('a.ts'), bash('npm one')], { more: ['--session-id', id] })
  assert.equal(api.requests.length, 3)
  assert.match((await home.run('doctor.ts')).stdout, /✗ remind +Reminder \w+ says nothing/)
  fs.rmSync(copy, { recursive: true })
  await session([create('b.ts'), bash('npm two')], { more: ['--resume', id] })
  assert.deepEqual([ran(), api.requests.length], [['one', 'two'], 3])
})
