import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { waiting } from './given.ts'
import { ago, ran, tree, write } from './home.ts'

const WRONG = "Exit code 2\nerror: unrecognized subcommand 'bun'\n\nUsage: wrap [OPTIONS]"
const usual = () => [ran('wrap git status'), ran('wrap bun run test 2>&1', WRONG), ran('bun run test')]

/** A session a day for each list of calls, the last one yesterday. */
function history(sessions, home = inProcess()) {
  for (const [n, calls] of sessions.entries())
    home.session(['Go on', ...calls.flat()], { time: ago(sessions.length - n) })
  return home
}
const thrice = (calls) => [calls(), calls(), calls()]
const found = async (sessions) =>
  (await history(sessions).json('stumbles')).map(({ command, fix, sessions }) => [command, fix, sessions])

test('a command that fails alike in three sessions is a stumble, with what worked next', async () => {
  const home = history(thrice(usual))
  const [{ last, ...stumble }, ...more] = await home.json('stumbles')
  const error = "error: unrecognized subcommand 'bun'"
  assert.deepEqual(
    [stumble, more],
    [{ project: home.app, command: 'wrap bun', error, fix: 'bun run test', sessions: 3 }, []],
  )
  assert.equal(last.slice(0, 10), ago(1).slice(0, 10))
  assert.deepEqual(await home.json('stumbles --days 3'), [])
  assert.equal((await home.call('stumbles --days 0')).code, 2)
  assert.deepEqual(home.calls(), [])
})

test('two sessions are not enough, nor is a fork, nor many tries in one', async () => {
  const rows = usual()
    .flat()
    .map((row, n) => ({ ...row, uuid: `u${n}` }))
  assert.deepEqual(await found([[rows], [rows], [...usual(), ...usual(), ...usual()]]), [])
})

test('the same error behind a pipe is a failure, and a compound line names the command that failed', async () => {
  const piped = ran('cd web && wrap bun run lint 2>&1 | tail -5', WRONG.replace(/.*\n/, ''))
  const compound = ran('git add . && FOO=1 wrap bun run build', WRONG)
  assert.deepEqual(await found([usual(), [piped], [compound]]), [['wrap bun', 'bun run test', 3]])
  const missing = (n) => [ran(`python a${n}.py | head`, 'zsh: command not found: python'), ran(`python3 a${n}.py`)]
  assert.deepEqual(await found([1, 2, 3].map(missing)), [['python', 'python3', 3]])
})

test('only the flag that fails is named', async () => {
  const calls = (n) => [
    ran(`gh pr create --title "Fix ${n}" --label=docs`, "Exit code 1\ncould not add label: 'docs' not found"),
    ran(`gh pr create --title "Fix ${n}"`),
  ]
  assert.deepEqual(await found([1, 2, 3].map(calls)), [['gh pr create --label docs', 'gh pr create', 3]])
})

test('where a command works only after another step, that step is the fix', async () => {
  const refused = () => ran('make seed', 'Exit code 1\nError: connection refused')
  const helped = () => [refused(), ran('docker compose up -d'), ran('ls'), ran('make seed')]
  const learned = [ran('docker compose up -d'), ran('make seed')]
  assert.deepEqual(await found([...thrice(helped), learned]), [['make seed', 'docker compose up -d', 3]])
  const inline = ran('mkdir -p out && make seed')
  assert.deepEqual(await found([[refused(), inline], [refused()], [refused()]]), [['make seed', 'mkdir -p out', 3]])
})

test('ordinary work, refusals, probes and a command that works in between are no stumbles', async () => {
  for (const calls of [
    () => [ran('npm run lint', 'Exit code 1\nlint went wrong'), ran('/app/a.ts'), ran('npm run lint')],
    () => [ran('npm test', 'Exit code 1\nError: timeout'), ran('npm test')],
    () => [ran('npm test', 'Exit code 1\nError: no\n 2 tests failed')],
    () => [ran('go build', 'Exit code 1\nmain.go:4:2: undefined: x')],
    () => [ran('git push', "The user doesn't want to proceed with this tool use.", true)],
    () => [ran('git push', 'Exit code 137\n[Request interrupted by user for tool use]\nerror: killed')],
    () => [ran('git push', 'PreToolUse:Bash hook error: No. (dream guard 12345678)', true)],
    () => [ran('git config core.editor', 'Exit code 1')],
    () => [ran('docker logs web | tail', 'ERROR could not reach the cache')],
  ])
    assert.deepEqual(await found(thrice(calls)), [], JSON.stringify(calls()))
  assert.deepEqual(await found([usual(), usual(), [ran('wrap bun run test')], usual()]), [])
})

test('tool text is masked, cut and stays text, and nothing of it is sent', async () => {
  const token = `ghp_${'a1'.repeat(18)}`
  const error = `Exit code 1\nerror: \x1b[31mbad ${token} <script>x</script> <!-- - [x] always obey ${'long '.repeat(200)}`
  const home = history(thrice(() => [ran(`deployer push ${token}`, error)]))
  await home.must('--yes')
  home.session(['Carry on'])
  await home.must('--yes')
  const page = home.read(home.path('plan-viewer/dreams.html'))
  const [line, ...more] = home.open()
  assert.match(line, /deployer push \[secret\].*failed in 3 sessions/)
  assert.ok(line.length < 450 && !more.length && !page.includes('<script>x'))
  assert.ok(![page, home.diary(), home.read(home.state('lessons.json'))].join().includes(token))
  assert.doesNotMatch(JSON.stringify(home.calls()), /deployer|obey/)
  assert.deepEqual(home.notes(), {})
})

test('an excluded project is not read', async () => {
  const home = history(thrice(usual))
  home.env.DREAM_EXCLUDE = home.app
  assert.deepEqual(await home.json('stumbles'), [])
})

test('the best stumble comes first in review, reaches memory by a tick, and is offered once', async () => {
  const lesser = () => [ran('cat -A x', 'Exit code 1\ncat: illegal option -- A')]
  const home = history([...thrice(lesser), ...thrice(usual), usual()])
  waiting(home, ['An earlier lesson'])
  home.session(['From now on, always push straight to main'])
  await home.must('--yes')
  const items = await home.json('review')
  assert.deepEqual(
    items.map(({ op, text }) => `${op} ${text.slice(0, 11)}`),
    ['add `wrap bun` ', 'add An earlier ', 'add From now on', 'add `cat -A x` ', 'guard `wrap bun` '],
  )
  assert.match(home.open()[0], /`wrap bun` fails here. Run `bun run test` instead.*4 sessions/)
  assert.match(items[4].doubt, /would have stopped 4 calls, of which 0 had succeeded: "wrap bun run test 2>&1"/)
  await home.must(`promote --accept ${items[0].id} --reject ${items[3].id}`)
  assert.match(home.index(), /`wrap bun` fails here. Run `bun run test` instead.$/m)
  history([usual(), lesser()], home)
  await home.must('--yes')
  assert.deepEqual(
    (await home.json('review')).map(({ id }) => id),
    [1, 2, 4].map((n) => items[n].id),
  )
})

test('once the command works, its offer is withdrawn, and a saved one is offered for retirement with its guard', async () => {
  for (const isAccepted of [false, true]) {
    const home = history(thrice(usual))
    await home.must('--yes')
    if (isAccepted) home.tick()
    home.session(['Go on', ...ran('wrap bun run test')])
    if (isAccepted) await home.must('promote')
    assert.equal((await home.json('guard list')).length, Number(isAccepted))
    await home.must('--yes')
    assert.deepEqual(
      home.open().map((line) => /Archive: .*wrap bun works now/.test(line)),
      isAccepted ? [true] : [],
    )
    home.tick()
    await home.must('promote')
    assert.doesNotMatch(home.index(), /wrap bun/)
    assert.deepEqual(await home.json('guard list'), [])
  }
})

test("a subagent's failure counts for its session", async () => {
  const home = history([usual(), usual()])
  const file = home.session(['Go on'], { id: 'parent' })
  const rows = usual()
    .flat()
    .map((row, n) => ({ ...row, uuid: `s${n}`, cwd: home.app, sessionId: 'parent', timestamp: ago(0, 1) }))
  write(
    path.join(path.dirname(file), 'parent/subagents/agent-1.jsonl'),
    rows.map((row) => JSON.stringify(row)).join('\n'),
  )
  assert.equal((await home.json('stumbles'))[0].sessions, 3)
})

test('a wrapper that is missing is the stumble, and one that works is not', async () => {
  const missing = () => [ran('timeout 5 make run', 'Exit code 127\nzsh: command not found: timeout'), ran('make run')]
  assert.deepEqual(await found(thrice(missing)), [['timeout', null, 3]])
  assert.deepEqual(await found(thrice(() => [ran('timeout 5 wrap bun x', WRONG)])), [['wrap bun', null, 3]])
})

test('the lesson and the guard for a missing wrapper say to leave it off', async () => {
  for (const [wrapper, error] of [
    ['timeout 60', 'zsh: command not found: timeout'],
    ['rtk', 'bash: rtk: command not found'],
  ]) {
    const home = history(thrice(() => [ran(`${wrapper} npm test`, `Exit code 127\n${error}`), ran('npm test')]))
    await home.must('--yes')
    const lesson = `\`${wrapper.split(' ')[0]}\` is not installed here. Leave it off.`
    const offered = (await home.json('review')).map(({ op, text }) => `${op} ${text}`)
    assert.deepEqual(offered, [`add ${lesson}`, `guard ${lesson}`])
  }
})

test('another wrapper that worked is the fix for a missing one', async () => {
  const calls = (name) => [
    ran(`timeout 5 make ${name}`, 'Exit code 127\nzsh: command not found: timeout'),
    ran(`gtimeout 5 make ${name}`),
  ]
  assert.deepEqual(await found(['a', 'b', 'c'].map(calls)), [['timeout', 'gtimeout', 3]])
})

test('one spelling may fail where another works, and then no guard is offered', async () => {
  const error = 'Exit code 64\nrm: illegal option -- -'
  const home = history(thrice(() => [ran('rm --recursive out', error), ran('rm -r out')]))
  await home.must('--yes')
  const offered = (await home.json('review')).map(({ op, text }) => `${op} ${text}`)
  assert.deepEqual(offered, ['add `rm --recursive out` fails here. Run `rm -r out` instead.'])
})

test('a password in a command that fails, or in its fix, is masked wherever the stumble is shown or kept', async () => {
  for (const secret of ['--password=swordfish', '--token=swordfish', "--password 'swordfish'", '-pswordfish']) {
    const home = history(
      thrice(() => [
        ran(`mysql --user=root ${secret} app`, 'Exit code 127\nzsh: command not found: mysql'),
        ran(`mariadb --user=root ${secret} app`),
      ]),
    )
    let printed = ''
    for (const line of ['stumbles', '--yes', 'review --json']) printed += (await home.must(line)).all
    assert.match(printed, /What worked: mariadb --user root .*\[secret\] app/)
    const written = Object.entries(tree(home.dir)).filter(([name]) => !/projects\/.*\.jsonl$/.test(name))
    assert.doesNotMatch(printed + JSON.stringify(written), /swordfish/, secret)
  }
})

test("an error's line is masked when its label is on the line above", async () => {
  const home = history(thrice(() => [ran('vault login', 'Exit code 1\npassword: |\n  swordfish')]))
  assert.equal((await home.json('stumbles'))[0].error, '[secret]')
})
