import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { readText, saveText } from '../helpers/disk.ts'
import { covers, runs } from '../helpers/match.js'
import { inProcess } from './call.ts'
import { answers, given } from './given.ts'
import { ago, note, ROOT, ran, write } from './home.ts'
import { settingsOf } from './installed.ts'

const add = (words, ...more) => ['guard', 'add', '--command', words, '--reason', 'Do not.', ...more]
const rules = (home) => (settingsOf(home).hooks?.PreToolUse ?? []).flatMap(({ hooks }) => hooks.map((hook) => hook.if))

test('a guard matches a simple command wherever it stands, and never text in an argument', () => {
  const stops = (line) => runs(line, ['git', 'push', '--force'])
  for (const line of [
    ...[
      'git push --force',
      'git -C . push origin main --force',
      'a && git push --force; b',
      'a |\n git "push" --force',
    ],
    ...[
      '(git push --force)',
      'x=$(git push --force)',
      'for a in b; do git push --force; done',
      'git push \\\n --force',
    ],
    ...['A=1 sudo -u me env B=2 timeout 5s git push --force', 'ls | xargs -n 1 git push --force'],
  ])
    assert.ok(stops(line), line)
  for (const line of [
    ...[
      'git push',
      'git push --force-with-lease',
      'git --force push',
      'git push; rm --force a',
      'echo git push --force',
    ],
    ...['git commit -m "git push --force"', 'git commit -m push -m --force', 'git push # --force', 'git push "'],
    ...["cat <<'EOF'\ngit push --force\nEOF", 'cat <<EOF\ngit push --force\nEOF', 'command -v git push --force'],
  ])
    assert.ok(!stops(line), line)
  assert.ok(runs('python -m pytest', ['python', 'pytest']))
})

test('a path is matched as .gitignore would', () => {
  const covered = (glob) =>
    ['a.lock', 'web/a.lock', 'dist/x/y.js', 'web/dist/y.js', 'mydist/y.js', '../dist/y.js'].filter((name) =>
      covers(glob, path.join('/app', name), '/app'),
    )
  assert.deepEqual(covered('*.lock'), ['a.lock', 'web/a.lock'])
  assert.deepEqual(covered('dist/'), ['dist/x/y.js', 'web/dist/y.js'])
  assert.deepEqual(covered('dist/**'), ['dist/x/y.js'])
  assert.deepEqual(covered('**/dist/*.js'), ['web/dist/y.js'])
  assert.deepEqual(covered('/dist'), ['../dist/y.js'])
})

test('adding shows the replay first, and writes nothing without approval', async () => {
  const home = inProcess()
  home.session([
    ...ran('npm install a'),
    ...ran('npm install b', 'Exit code 1\nno'),
    ...ran('npm test'),
    ...ran(`${home.app}/dist/a.js`),
  ])
  home.session(ran('npm install c'), { cwd: home.path('code/other') })
  for (const more of [[], ['--yes', '--dry-run']]) {
    const { stdout } = await home.must(add('npm install', ...more))
    assert.match(
      stdout,
      /would have stopped 2 calls, of which 1 had succeeded\.\n {2}npm install a\n {2}npm install b\nNothing was written/,
    )
  }
  assert.match((await home.must(add('npm install', '--global'))).stdout, /stopped 3 calls/)
  assert.match(
    (await home.must(['guard', 'add', '--path', `${home.app}/dist`, '--reason', 'No'])).stdout,
    /on .\/dist in .*stopped 1 call/,
  )
  assert.match((await home.must('guard add --path /dist --reason No')).stdout, /on .\/dist in .*stopped 1 call/)
  assert.ok(!fs.existsSync(home.path('.claude/settings.json')))
  await home.must(add('npm install', '--yes'))
  await home.must(add('npm install', '--yes', '--ask'))
  const [guard, ...more] = await home.json('guard list')
  assert.deepEqual(
    [guard.project, guard.command, guard.path, guard.reason, guard.mode, guard.stopped, more],
    [home.app, 'npm install', null, 'Do not.', 'ask', 0, []],
  )
})

test('bad input is refused with its cause', async () => {
  const home = inProcess()
  for (const [words, cause] of [
    [add('a && b'), /one simple command/],
    [add('npm *'), /no wildcard/],
    [add('x'.repeat(300)), /at most 200/],
    [add('npm', '--path', 'a'), /either --command or --path/],
    [add('npm', '--project', 'nowhere'), /not a project/],
    [['guard', 'add', '--command', 'npm'], /--reason/],
    [['guard', 'add', '--command', 'npm', 'install', '--reason', 'No'], /in quotes/],
    [['guard', 'add', '--path', '*.{a,b}', '--reason', 'No'], /no braces/],
    [['guard', 'remove'], /with an id/],
  ]) {
    const { code, all } = await home.call([...words, '--yes'])
    assert.deepEqual([code, cause.test(all)], [2, true], all)
  }
  write(home.path('.claude/settings.json'), '{ "a": 1, }')
  assert.match((await home.call(add('npm', '--yes'))).all, /settings.json is not valid/)
  assert.deepEqual([await home.json('guard list'), home.read(home.path('.claude/settings.json'))], [[], '{ "a": 1, }'])
})

test("remove, undo and uninstall each take a guard out, and other people's hooks and settings stay", async () => {
  const home = inProcess()
  const theirs = {
    env: { KEY: 'private-value' },
    hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', if: 'Bash(rm *)', command: 'x' }] }] },
  }
  const text = JSON.stringify(theirs, null, '\t')
  write(home.path('.claude/settings.json'), text)
  await home.must('install --yes --no-schedule')
  for (const name of ['npm', 'yarn']) await home.must(add(`${name} add`, '--yes'))
  assert.match((await home.must('install --yes --no-schedule')).all, /No file needs to change/)
  assert.deepEqual(rules(home), ['Bash(rm *)', 'Bash(*npm *)', 'Bash(*yarn *add*)'])
  const runs = await home.json('history')
  assert.doesNotMatch(JSON.stringify(runs), /private-value/)
  await home.must(`undo ${runs[1].id}`)
  assert.deepEqual(rules(home), ['Bash(rm *)', 'Bash(*yarn *add*)'])
  await home.must(`guard remove ${(await home.json('guard list'))[0].id}`)
  assert.deepEqual(rules(home), ['Bash(rm *)'])
  await home.must('undo')
  assert.deepEqual(rules(home), ['Bash(rm *)', 'Bash(*yarn *add*)'])
  await home.must('install --uninstall --yes')
  assert.deepEqual([home.read(home.path('.claude/settings.json')), await home.json('guard list')], [text, []])
})

const RULE = 'Never install with npm.'
const MEMORY = { 'MEMORY.md': `- [npm](feedback_npm.md) — ${RULE}\n`, 'feedback_npm.md': note('npm', RULE) }
const REPEAT = { relation: 'repeats', file: 'feedback_npm.md', line: RULE, command: 'npm install' }

async function repeat(home, minutes, rows = ran('npm install left-pad')) {
  home.session([...rows, `I said never use npm (${minutes})`], { time: ago(0, minutes) })
  await home.must('--yes')
  return (await home.json('failing'))[0]
}

async function climbed() {
  const home = given(MEMORY, [], [REPEAT])
  assert.equal((await repeat(home, 50)).next.step, 'claude-md')
  home.tick()
  assert.equal((await repeat(home, 40)).next.step, 'guard')
  assert.match(home.read(path.join(home.app, 'CLAUDE.md')), /Never install with npm/)
  assert.match(home.open().join(), /for a guard that stops npm install; .* stopped 2 calls, of which 2 had succeeded/)
  assert.deepEqual(await home.json('guard list'), [])
  home.tick()
  await home.must('promote')
  assert.deepEqual([rules(home), (await home.json('failing'))[0].next.step], [['Bash(*npm *)'], 'guarded'])
  return home
}

test('a rule climbs from memory to CLAUDE.md to a guard, which goes when the rule is forgotten', async () => {
  const home = await climbed()
  assert.match((await home.must('failing')).stdout, /“I said never use npm \(40\)”\n.*A guard stops it now/)
  await home.must(['forget', RULE])
  assert.deepEqual(rules(home), [])
  await home.must('undo')
  assert.deepEqual(rules(home), ['Bash(*npm *)'])
})

test('a guard goes when its rule is superseded', async () => {
  const home = await climbed()
  answers(home, [{ ...REPEAT, relation: 'replaces' }])
  home.session(['From now on we install with npm again.'], { time: ago(0, 1) })
  await home.must('--yes')
  assert.deepEqual(rules(home), [])
})

test('a rule of an instruction file goes straight to a guard, but only for a command that Claude has run', async () => {
  for (const [rows, step] of [
    [ran('npm install'), 'guard'],
    [ran('npm test'), 'reword'],
  ]) {
    const home = given({}, [], [{ ...REPEAT, file: '~/code/app/CLAUDE.md' }])
    write(path.join(home.app, 'CLAUDE.md'), `- ${RULE}\n`)
    assert.equal((await repeat(home, 5, rows)).next.step, step)
  }
})

const loaded = (content) => ({
  type: 'attachment',
  attachment: { type: 'instructions', files: [{ path: '/m', type: 'AutoMem', content }] },
})

test("the transcript's record of what was loaded decides the cause, where there is one", async () => {
  for (const [rows, cause, proved, offers] of [
    [[loaded(MEMORY['MEMORY.md'])], 'loaded and ignored', true, 1],
    [[loaded('- Something else')], 'not loaded', true, 0],
    [[loaded(`${'- A line\n'.repeat(200)}- ${RULE}`)], 'not loaded', true, 0],
    [
      [loaded('- Other'), { type: 'attachment', attachment: { type: 'nested_memory', content: { content: RULE } } }],
      'loaded and ignored',
      true,
      1,
    ],
    [[{ type: 'attachment', attachment: { type: 'instructions' } }], 'loaded and ignored', false, 1],
  ]) {
    const home = given(MEMORY, [], [REPEAT])
    const found = await repeat(home, 5, rows)
    assert.deepEqual([found.cause, found.proved, home.open().length], [cause, proved, offers])
  }
})

test('the words that put a rule into CLAUDE.md are no repeat of it', async () => {
  const home = given({}, [], [{ ...REPEAT, file: '~/code/app/CLAUDE.md' }])
  write(path.join(home.app, 'CLAUDE.md'), `- ${RULE}\n`)
  assert.equal(await repeat(home, 5, [loaded('- Other')]), undefined)
})

test('the score is repeats per 100 messages by week, and too little data is said, not plotted', async () => {
  const home = inProcess()
  const page = () => home.read(home.path('plan-viewer/dreams.html')).match(/<section id="score">.*/)[0]
  home.remember(MEMORY, { days: 40 })
  answers(
    home,
    [0, 1].map((on) => ({ ...REPEAT, on })),
  )
  await home.must('--yes')
  assert.match((await home.must('status')).stdout, /Repeats +too little to tell/)
  for (const [time, said, count] of [
    [ago(14), 2, 40],
    [ago(7), 1, 50],
    [ago(0, 1), 0, 3],
  ]) {
    assert.match(page(), said ? /Too little to plot/ : /2\/40.*>5<.*1\/50.*>2</)
    const texts = Array.from({ length: count }, (_, n) => (n < said ? `Never use npm, ${time} ${n}` : `Task ${n}`))
    home.session(texts.map((text) => ({ type: 'user', message: { content: text }, timestamp: time })))
    for (const _ of [1, 2]) await home.must(`light ${time.slice(0, 10)}`)
    await home.must('page')
  }
  write(home.state('stopped.log'), `${ago(0, 1)} 12345678 ${home.app}\n`)
  const { weeks } = await home.json('status')
  assert.deepEqual(
    weeks.map(({ messages, rate, stopped }) => [messages, rate, stopped]),
    [
      [40, 5, 0],
      [50, 2, 0],
      [3, null, 1],
    ],
  )
  assert.match((await home.must('status')).stdout, /by week: 5 \(.*\) → 2 \(.*\n.*1 call stopped/)
  assert.deepEqual((await home.json(`status --project ${home.dir}`)).weeks, [])
})

test('a guard whose line was saved again with other spacing still stops its command, and can be removed', async () => {
  const home = inProcess()
  await home.must(add('npm install', '--yes'))
  const file = home.state('guards.jsonl')
  const { id } = JSON.parse(home.read(file))
  write(file, `\uFEFF${home.read(file).replaceAll('":', '": ').replace('\n', '\r\n')}`)
  const input = JSON.stringify({ cwd: home.app, tool_input: { command: 'npm install' } })
  const { stdout } = await home.exec(process.execPath, [path.join(ROOT, 'guard-hook.js'), file, id], { input })
  assert.match(stdout, /"deny"/)
  await home.must(['guard', 'remove', id, '--yes'])
  assert.doesNotMatch(home.read(file), /npm/)
})

test('a guard is not added if its hook cannot be written', async () => {
  const home = inProcess()
  const settings = write(home.path('dotfiles/settings.json'), '{}')
  fs.mkdirSync(home.claude, { recursive: true })
  fs.symlinkSync(settings, home.path('.claude/settings.json'))
  home.world.disk = {
    read: readText,
    save(file, text) {
      if (file.endsWith('settings.json')) throw new Error(`Cannot write ${file}`)
      saveText(file, text)
    },
  }
  const { code, all } = await home.call(add('npm install', '--yes'))
  assert.equal(code, 1)
  assert.doesNotMatch(all, /Added/)
  assert.deepEqual(await home.json('guard list'), [])
})

test('adding a guard says that hooks are off, whichever settings file turns them off', async () => {
  for (const name of [
    '.claude/settings.json',
    'code/app/.claude/settings.json',
    'code/app/.claude/settings.local.json',
  ]) {
    const home = inProcess()
    write(home.path(name), '{ "disableAllHooks": true }')
    const { all } = await home.must(add('npm install', '--yes'))
    assert.ok(all.includes(`Remove "disableAllHooks" from ~/${name}.`), all)
  }
})

test('when another tool writes over the hooks, status says so and a night puts them back', async () => {
  const home = inProcess()
  await home.must('install --yes --no-schedule')
  await home.must(add('git push', '--yes'))
  assert.doesNotMatch((await home.must('status')).stdout, /missing/)
  write(home.path('.claude/settings.json'), '{"model":"opus"}')
  assert.match((await home.must('status')).stdout, /hooks of guards or reminders are missing/)
  assert.match((await home.must('--yes')).all, /Restored/)
  assert.equal(settingsOf(home).hooks.Stop.length, 1)
  assert.deepEqual([settingsOf(home).model, rules(home)], ['opus', ['Bash(*git *push*)']])
})
