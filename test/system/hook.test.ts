import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { gate } from '../../helpers/install/gate.ts'
import { withLock } from '../../helpers/lock.ts'
import { newRun } from '../../helpers/run.ts'
import { ago, ROOT, scratch, TSX, write } from '../home.ts'
import { copyOf, fire, hookCommand, launch, nightsRun, oddHome, settingsOf, until } from '../installed.ts'

const COPY = copyOf()
const SILENT = { stdout: '', stderr: '', code: 0, signal: null, all: '' }
const backdate = (file, days) => fs.utimesSync(file, new Date(ago(days)), new Date(ago(days)))
const sessions = (home, n) => Array.from({ length: n }, () => home.session(['hello']))
const lastNight = (home, days, ok = true) =>
  write(home.state('nights.json'), JSON.stringify({ version: 1, nights: [{ time: ago(days), ok, errors: [] }] }))
const bare = (home, folder = COPY, options = {}) =>
  home.exec(process.execPath, ['--import', TSX, path.join(folder, 'should-dream.ts')], options)
const pending = (home) => fs.existsSync(home.path('.claude/.dream-pending'))

async function installed(home = scratch(), folder = COPY) {
  assert.equal((await launch(home, folder, 'install.ts --yes --no-schedule')).code, 0)
  return home
}

test('the gate and the hook recover from a night with the clock ahead', async () => {
  const home = (await installed()).enter()
  sessions(home, 5)
  lastNight(home, -9 / 24)
  assert.equal(gate(newRun()).due, true)
  write(home.state('not-before'), `${Math.floor(Date.parse(ago(-33 / 24)) / 1000)}\n`)
  await fire(home, 'Stop')
  await until(() => nightsRun(home).length)
})

test('20 hooks at once start one night', async () => {
  const home = await installed(oddHome())
  sessions(home, 5)
  // Straight to node, as if all had passed the sh test together.
  const results = await Promise.all(Array.from({ length: 20 }, () => launch(home, COPY, 'should-dream.ts')))
  for (const result of results) assert.deepEqual(result, SILENT)
  await until(() => nightsRun(home).length)
  await bare(home)
  assert.deepEqual(
    nightsRun(home).map(({ words, cwd }) => [words, cwd]),
    [[[], home.state()]],
  )
  assert.ok(pending(home))
})

test('a hook with its environment cleared starts no second night', async () => {
  const home = await installed()
  sessions(home, 5)
  const cleared = () => {
    fs.rmSync(home.state('not-before'), { force: true })
    return home.exec('env', ['-i', `HOME=${home.dir}`, '/bin/sh', '-c', hookCommand(home, 'Stop')])
  }
  home.enter()
  await withLock(newRun(), cleared) // A scheduled night holds the lock and has made no claim.
  assert.ok(!pending(home))
  await cleared()
  await until(() => nightsRun(home).length)
  assert.deepEqual(await cleared(), SILENT)
  await bare(home)
  assert.equal(nightsRun(home).length, 1)
})

test('a night that dies without a record counts as a failure, and is tried again after the back-off', async () => {
  const home = scratch().enter()
  sessions(home, 5)
  backdate(write(home.state('starts/0'), ''), 0.1)
  await bare(home)
  assert.match(home.read(home.state('notice')), /1 night failed.*did not finish/)
  assert.match(gate(newRun()).reason, /backing off/)
  lastNight(home, 0.1, false)
  await bare(home)
  await until(() => nightsRun(home).length)
  assert.equal(fs.readdirSync(home.state('starts')).length, 1)
})

test('next-session sets the flag and asks the next session, without starting a night', async () => {
  const home = await installed(scratch({ DREAM_TRIGGER: 'next-session' }))
  sessions(home, 5)
  assert.deepEqual(await fire(home, 'SessionStart'), SILENT)
  await fire(home, 'Stop')
  assert.ok(pending(home))
  assert.match(JSON.parse((await fire(home, 'SessionStart')).stdout).hookSpecificOutput.additionalContext, /\/dream/)
  assert.ok(!fs.existsSync(home.state('starts')))
})

test('the installed hook starts node only for a new session, a passed time or changed settings', async () => {
  const home = await installed(oddHome())
  home.session(['hello'], { id: 'counted' })
  await fire(home, 'Stop', 'counted')
  const script = home.state('hook.sh')
  write(home.state('spy.sh'), 'echo >> "$HOME/started"')
  write(`${script}.spy`, home.read(script).replace('"$state/run.sh" gate', '"$state/spy.sh"'))
  const command = hookCommand(home, 'Stop').replace('hook.sh', 'hook.sh.spy')
  async function startsNode(session, shell = '/bin/sh') {
    fs.rmSync(home.path('started'), { force: true })
    assert.deepEqual(await home.exec(shell, ['-c', command], { input: `{"session_id":"${session}"}` }), SILENT)
    return fs.existsSync(home.path('started'))
  }
  for (const shell of ['/bin/sh', 'bash'])
    assert.deepEqual([await startsNode('counted', shell), await startsNode('counted-not', shell)], [false, true])
  lastNight(home, 0.5)
  await fire(home, 'Stop')
  assert.equal(await startsNode('any'), false)
  backdate(home.state('not-before'), 1)
  assert.equal(await startsNode('any'), true)
  for (const text of ['1\n', '', 'rubbish\n']) {
    write(home.state('not-before'), text)
    assert.equal(await startsNode('any'), true)
  }
})

test('broken settings leave the hook silent, and doctor names them', async () => {
  const home = await installed()
  sessions(home, 5)
  write(home.path('.claude/skills/dream/.dream-config'), 'DREAM_MIN_HOURS=soon\n')
  assert.deepEqual(await bare(home), SILENT)
  assert.ok(!pending(home))
  assert.match(home.read(home.path('.claude/logs/dream-compile.log')), /DREAM_MIN_HOURS/)
  assert.match((await home.run('doctor.ts')).stdout, /✗ settings DREAM_MIN_HOURS is "soon"/)
})

test('missing or damaged packages leave the hook silent, and doctor names them', async () => {
  const folder = copyOf()
  const home = await installed(scratch(), folder)
  fs.rmSync(path.join(folder, 'node_modules'))
  assert.deepEqual(await fire(home, 'Stop'), SILENT)
  assert.deepEqual(await bare(home, folder), SILENT)
  assert.match((await launch(home, folder, 'doctor')).stderr, /node_modules is missing.*npm ci/)
  assert.match((await launch(home, ROOT, 'doctor.ts')).stdout, /✗ node .*npm ci/)
  for (const name of ['dayjs', 'picocolors', 'write-file-atomic'])
    write(path.join(folder, 'node_modules', name, 'index.js'), '(((')
  assert.deepEqual(await bare(home, folder), SILENT)
  assert.equal(settingsOf(home).hooks.Stop.length, 1)
})

test('the hook is a short call, and stays silent with its file missing or mistyped', async () => {
  const home = await installed()
  const script = home.state('hook.sh')
  assert.ok(hookCommand(home, 'Stop').length < script.length + 90)
  for (const spoil of [() => write(script, 'if then (\n'), () => fs.rmSync(script)]) {
    spoil()
    for (const shell of ['/bin/sh', 'bash'])
      assert.deepEqual(await home.exec(shell, ['-c', hookCommand(home, 'Stop')]), SILENT)
    assert.match((await launch(home, COPY, 'doctor.ts')).stdout, /✗ hooks .*missing or out of date/)
  }
})

test('touching .dream-pending forces a dream, and deleting .last-dream reopens the gate', async () => {
  for (const [event, habit] of [
    ['Stop', (home) => write(home.path('.claude/.dream-pending'), '')],
    ['SessionStart', (home) => write(home.path('.claude/.dream-pending'), '')],
    ['Stop', (home) => fs.rmSync(path.join(home.memory(), '.last-dream'))],
  ]) {
    const home = await installed(oddHome())
    home.session(['Always use tabs.'])
    await home.ok('dream.ts --yes')
    await fire(home, 'Stop')
    assert.equal((await home.run('should-dream.ts --check')).code, 1)
    habit(home)
    assert.equal((await home.run('should-dream.ts --check')).code, 0)
    await fire(home, event)
    await until(() => nightsRun(home).length)
    await home.ok('dream.ts')
    assert.equal((await home.run('should-dream.ts --check')).code, 1)
    assert.ok(fs.existsSync(path.join(home.memory(), '.last-dream')))
  }
})

test('doctor names a hook that chains on should-dream.ts without --check', async () => {
  const home = scratch()
  for (const [flag, said] of [
    ['', /✗ hooks .*--check &&/],
    [' --check', /! hooks .*added by hand/],
  ]) {
    const command = `tsx ~/.claude/skills/dream/should-dream.ts${flag} && touch ~/.claude/.dream-pending`
    write(
      home.path('.claude/settings.json'),
      JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: 'command', command }] }] } }),
    )
    assert.match((await home.run('doctor.ts')).stdout, said)
  }
})

test('the session notice names what was learned, once, also after /clear or a resume', async () => {
  const home = await installed()
  home.session(['Always use tabs.', 'Never use yarn.', 'Always squash.', 'Always push straight to main.'])
  await home.ok('dream.ts --yes')
  await home.ok('dream.ts')
  const told = async () => JSON.parse((await fire(home, 'SessionStart')).stdout).systemMessage
  assert.match(await told(), /^🌙 dream: learned “Always use tabs.” “Never use yarn.” \+1 .* · 1 item to review/)
  for (const _ of [1, 2]) {
    assert.equal(await told(), '🌙 dream: 1 item to review: /dream review')
    await home.ok('dream.ts')
  }
  for (const source of ['startup', 'resume', 'clear'])
    assert.match(source, new RegExp(settingsOf(home).hooks.SessionStart[0].matcher))
})

test("a night that the hook starts has install's environment, whatever the session's was", async () => {
  const home = await installed(scratch({ HTTPS_PROXY: 'http://127.0.0.1:9', ANTHROPIC_API_KEY: 'made-up-key' }))
  sessions(home, 5)
  Object.assign(home.env, { ANTHROPIC_MODEL: 'opus', OTHER: 'x', PATH: `/theirs:${home.env.PATH}` })
  await fire(home, 'Stop')
  await until(() => nightsRun(home).length)
  const [{ env }] = nightsRun(home)
  assert.deepEqual(Object.keys(env).sort(), [
    'ANTHROPIC_API_KEY',
    'DREAM_CLAUDE',
    'HOME',
    'HTTPS_PROXY',
    'PATH',
    'TMPDIR',
    'TZ',
    'USER',
  ])
  assert.doesNotMatch(env.PATH + home.read(home.state('install.json')), /theirs|made-up-key/)
})

test('no night starts with another provider or key than the session has, until the command that it is told has run', async () => {
  for (const name of ['CLAUDE_CODE_USE_BEDROCK', 'ANTHROPIC_BASE_URL', 'ANTHROPIC_API_KEY']) {
    const folder = copyOf()
    const home = await installed(scratch({ ANTHROPIC_API_KEY: 'made-up-key' }), folder)
    assert.deepEqual(await fire(home, 'SessionStart'), SILENT)
    sessions(home, 5)
    home.env[name] = 'made-up-value'
    assert.deepEqual(await fire(home, 'Stop'), SILENT)
    assert.ok(!fs.existsSync(home.state('starts')))
    const told = JSON.parse((await fire(home, 'SessionStart')).stdout).systemMessage
    assert.match(told, new RegExp(`${name}.*another provider or account.*Run \`~/.claude/skills/dream/dream install\``))
    assert.match((await launch(home, folder, 'doctor.ts')).stdout, /✗ billing/)

    assert.equal((await launch(home, folder, 'install.ts')).code, 0)
    assert.deepEqual(await fire(home, 'SessionStart'), SILENT)
    fs.rmSync(home.state('not-before'))
    await fire(home, 'Stop')
    await until(() => nightsRun(home).length)
    assert.equal(nightsRun(home)[0].env[name], 'made-up-value')
  }
})

test('a provider in settings.json holds no night back, and leaves it the profile that install saw', async () => {
  const home = await installed(scratch({ AWS_PROFILE: 'work' }))
  const env = { CLAUDE_CODE_USE_BEDROCK: '1' }
  write(home.path('.claude/settings.json'), JSON.stringify({ ...settingsOf(home), env }))
  Object.assign(home.env, env)
  sessions(home, 5)
  await fire(home, 'Stop')
  await until(() => nightsRun(home).length)
  assert.equal(nightsRun(home)[0].env.AWS_PROFILE, 'work')
})
