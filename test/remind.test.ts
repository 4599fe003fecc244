import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { newGuard } from '../helpers/lessons/guards.ts'
import { momentsOf } from '../helpers/lessons/replay.ts'
import { saidOf } from '../helpers/moments.js'
import { newRun } from '../helpers/run.ts'
import { activityOf } from '../helpers/sources/calls.ts'
import { inProcess } from './call.ts'
import { ago, ROOT, ran, typed, write } from './home.ts'
import { hookCommand, settingsOf } from './installed.ts'

const add = (reason, ...words) => ['guard', 'add', '--yes', '--reason', reason, ...words]
const COMPACTION = typed('The summary', { isCompactSummary: true })
const TESTS_FIRST = { words: ['git', 'commit'], unlessRan: ['npm', 'test'] }

/** Plays a story to a reminder, and gives each moment as "spoke kept". A step that starts with a slash is an edit. */
function played(fields, story) {
  const home = inProcess()
  const rows = story.flatMap((step) => {
    if (typeof step !== 'string') return step
    return ran(step.startsWith('/') ? home.app + step : step)
  })
  home.session(['Start', ...rows])
  const guard = newGuard({ project: home.app, mode: 'remind', reason: 'Do it.', ...fields })
  return momentsOf(guard, activityOf(newRun())).map(({ spoke, kept }) => `${spoke ? 'spoke' : 'quiet'} ${kept}`)
}

const held = (command) => ran(command, 'PreToolUse:Bash hook error: held', true)

/** Gives the hook of a command one call, and returns the reason for which it is held. */
async function tried(home, command, more = {}) {
  const call = { session_id: 'one', tool_use_id: randomUUID(), tool_input: { command }, ...more }
  const input = JSON.stringify({ hook_event_name: 'PreToolUse', cwd: home.app, ...call })
  const { stdout } = await home.exec('/bin/sh', ['-c', hookCommand(home, 'PreToolUse')], { input })
  return stdout && JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason
}

test('a reminder speaks once, and once more after a compaction', () => {
  const story = ['git push', 'git push', COMPACTION, 'git push', COMPACTION, 'git push']
  assert.deepEqual(played({ words: ['git', 'push'] }, story), ['spoke null', 'quiet null', 'spoke null', 'quiet null'])
})

test('a commit and a new edit arm a reminder with a condition again, up to three times', () => {
  const round = ['/a.ts', 'git commit']
  const moments = played(TESTS_FIRST, [...round, 'git commit', ...round, ...round, ...round])
  assert.deepEqual(moments, ['spoke false', 'quiet false', 'spoke false', 'spoke false', 'quiet false'])
  const failed = ran('git commit', 'Exit code 1\nno')
  assert.deepEqual(played(TESTS_FIRST, ['/a.ts', failed, ...round]), ['spoke false', 'quiet false'])
})

test('a step counts after the last edit, or earlier in the same line', () => {
  assert.deepEqual(played(TESTS_FIRST, ['/a.ts', 'npm test && git commit']), ['quiet true'])
  assert.deepEqual(played(TESTS_FIRST, ['/a.ts', 'git commit && npm test']), ['spoke false'])
  assert.deepEqual(played(TESTS_FIRST, ['npm test', '/a.ts', 'git commit']), ['spoke false'])
  assert.deepEqual(played(TESTS_FIRST, ['/a.ts', 'npm test', ran('/tmp/plan.md'), 'git commit']), ['quiet true'])
})

test('a hold and its retry are one moment, which is judged by the retry', () => {
  assert.deepEqual(played(TESTS_FIRST, ['/a.ts', held('git commit'), 'npm test', 'git commit']), ['spoke true'])
  const amend = { words: ['git', 'commit', '--amend'], forbids: true }
  assert.deepEqual(played(amend, [held('git commit --amend'), 'git commit']), ['spoke true'])
  assert.deepEqual(played(amend, [held('git commit --amend'), 'git commit --amend']), ['spoke false'])
})

test('a file that changed since the last commit counts, even before the edit that arms the reminder again', () => {
  const changelog = { words: ['git', 'commit'], edited: 'src', unlessChanged: 'CHANGELOG.md' }
  const story = ['git commit', '/src/a.ts', 'git commit', '/CHANGELOG.md', '/src/a.ts', 'git commit']
  assert.deepEqual(played(changelog, story), ['spoke false', 'quiet true'])
})

test('the file that shows a step counts however the person capitalised its name', () => {
  assert.deepEqual(played({ done: true, unlessChanged: 'changelog.md' }, ['/a.ts', '/CHANGELOG.md']), ['quiet true'])
})

test('only a turn with edits that is not interrupted has an end', () => {
  const [next, interrupted] = [typed('Next'), typed('[Request interrupted by user]')]
  const story = ['/a.ts', interrupted, next, 'ls', next, '/a.ts', next, '/a.ts', 'npm test']
  assert.deepEqual(played({ done: true, unlessRan: ['npm', 'test'] }, story), ['spoke false', 'quiet true'])
})

test("a turn's edits of a path are one moment, which is kept if the step follows in that turn", () => {
  const story = ['/schema.sql', '/schema.sql', 'make types', typed('Next'), '/schema.sql']
  assert.deepEqual(played({ path: '*.sql', unlessRan: ['make', 'types'] }, story), ['spoke true', 'quiet false'])
})

test('adding a reminder shows its replay, and it is listed beside a guard on the same command', async () => {
  const home = inProcess()
  home.session([...ran(`${home.app}/src/a.ts`), ...ran('git commit -m one'), ...ran('git commit -m two')])
  const conditions = ['--edited', `${home.app}/src/**`, '--unless-ran', 'npm test', '--unless-changed', 'CHANGELOG.md']
  const { stdout } = await home.must(add('Log it.', '--command', 'git commit', '--remind', ...conditions))
  assert.match(stdout, /would have spoken 1 time, in 1 session\.\n {2}git commit -m one\nAdded reminder/)
  await home.must(add('Sign it.', '--command', 'git commit', '--remind'))
  await home.must(add('Not you.', '--command', 'git commit'))
  const [{ id, ...first }, ...others] = await home.json('guard list')
  assert.deepEqual(first, {
    project: home.app,
    command: 'git commit',
    path: null,
    done: false,
    edited: 'src/**',
    unlessRan: 'npm test',
    unlessChanged: 'CHANGELOG.md',
    reason: 'Log it.',
    mode: 'remind',
    lesson: null,
    stopped: 0,
  })
  assert.deepEqual(
    others.map(({ mode }) => mode),
    ['remind', 'deny'],
  )
  assert.equal(await tried(home, 'git commit'), '', 'the denial wins')
})

test('flags that make no reminder are refused', async () => {
  const home = inProcess()
  for (const [words, cause] of [
    [['--done', '--command', 'npm'], /either/],
    [['--done', '--ask'], /asks nobody/],
    [['--command', 'npm', '--edited', 'src'], /Add --remind/],
    [['--done', '--unless-ran', 'a && b'], /one simple command/],
    [['--done', '--unless-changed', '../a'], /no braces/],
    [['--done', '--edited', ' '], /cannot be empty/],
  ]) {
    const { code, all } = await home.call(add('No.', ...words))
    assert.deepEqual([code, cause.test(all)], [2, true], all)
  }
})

test('hooks that run side by side speak once for each session, with five lessons at most', async () => {
  const home = inProcess()
  for (const n of [1, 2, 3, 4, 5, 6]) await home.must(add(`Rule ${n}.`, '--command', 'git push', '--remind'))
  const calls = ['one', 'one', 'one', 'two'].map((id) => tried(home, 'git push', { session_id: id, tool_use_id: 'a' }))
  const answers = (await Promise.all(calls)).filter(Boolean)
  assert.deepEqual(
    answers.map((words) => words.match(/Rule/g).length),
    [5, 5],
  )
  assert.equal(await tried(home, 'git push'), '')
})

test('what is kept of a session holds no command, and is cleared away after a week', async () => {
  const home = inProcess()
  await home.must(add('Careful.', '--command', 'git push', '--remind'))
  await tried(home, 'git push private-remote')
  const log = home.state('reminders/one.log')
  assert.doesNotMatch(home.read(log), /private/)
  fs.utimesSync(log, new Date(ago(8)), new Date(ago(8)))
  await tried(home, 'git push', { session_id: 'two' })
  assert.deepEqual(fs.readdirSync(home.state('reminders')), ['two.log'])
})

test('the hook that an earlier dream gives every guard does not deny for a reminder', async () => {
  const home = inProcess()
  const { id } = await home.json(add('Careful.', '--command', 'git push', '--remind'))
  const input = JSON.stringify({ cwd: home.app, tool_input: { command: 'git push' } })
  const args = [path.join(ROOT, 'guard-hook.js'), home.state('guards.jsonl'), id]
  assert.equal((await home.exec(process.execPath, args, { input })).all, '')
})

test('DREAM_REMIND=off silences reminders at once, and it and uninstall leave no hook of theirs', async () => {
  const home = inProcess()
  await home.must('install --yes --no-schedule')
  const installed = settingsOf(home)
  await home.must(add('Test.', '--done', '--unless-ran', 'npm test'))
  await home.must(add('Careful.', '--command', 'git push', '--remind'))
  assert.match((await home.must('install --yes --no-schedule')).all, /No file needs to change/)
  const reminding = settingsOf(home)

  const config = write(home.path('.claude/skills/dream/.dream-config'), 'DREAM_REMIND="off" # for now\n')
  assert.equal(await tried(home, 'git push'), '')
  await home.must('--yes')
  assert.deepEqual([settingsOf(home), (await home.json('guard list')).length], [installed, 2])
  write(config, '')
  await home.must('--yes')
  assert.deepEqual(settingsOf(home), reminding)

  assert.match(await tried(home, 'git push'), /Careful/)
  await home.must('install --uninstall --yes')
  assert.deepEqual([home.path('.claude/settings.json'), home.state('reminders')].filter(fs.existsSync), [])
})

test('beside the Stop hook of an earlier dream, the end of a turn gets a hook of its own', async () => {
  const home = inProcess()
  await home.must('install --yes --no-schedule')
  // The first release had no hook.sh. That of the second is renewed by any command that writes.
  fs.rmSync(home.state('hook.sh'))
  await home.must(add('Test.', '--done'))
  assert.equal(settingsOf(home).hooks.Stop.length, 2)
  await home.must('install --yes --no-schedule')
  assert.equal(settingsOf(home).hooks.Stop.length, 1)
})

test("when more than five are due, the person's own and those whose step was left out are said", () => {
  const plain = [...'abcde'].map((id) => ({ id, isAuto: true }))
  const due = [...plain, { id: 'step', isAuto: true, unlessRan: ['make'] }, { id: 'own' }]
  assert.deepEqual(
    saidOf(due).map(({ id }) => id),
    ['own', 'step', 'a', 'b', 'c'],
  )
})
