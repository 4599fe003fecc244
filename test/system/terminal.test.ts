import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import path from 'node:path'
import { test } from 'node:test'
import { inProcess } from '../call.ts'
import { ROOT, TSX, write } from '../home.ts'

function inTerminal(home, words, answers) {
  const command = [process.execPath, '--import', TSX, path.join(ROOT, 'dream.ts'), ...words]
  const child = spawn('/usr/bin/script', ['-qec', command.map((word) => `'${word}'`).join(' '), '/dev/null'], {
    env: home.env,
    cwd: home.app,
  })
  let [screen, from] = ['', 0]
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text
    if (!answers[0]?.[0].test(screen.slice(from))) return
    from = screen.length
    child.stdin.write(answers.shift()[1])
  })
  return new Promise((resolve) => child.on('close', () => resolve(screen)))
}
const terminal = { skip: process.platform !== 'linux' && "needs util-linux's script", timeout: 120_000 }

test('review accepts, rejects, edits and skips with one key each', terminal, async () => {
  const home = inProcess()
  home.session(['I prefer aa', 'I prefer bb', 'I prefer cc', 'I prefer dd'])
  await home.must('deep')
  const [accepted, rejected, changed, skipped] = (await home.json('review')).map(({ text }) => text)
  await inTerminal(
    home,
    ['review'],
    [
      [/uit/, 'a'],
      [/uit/, 'r'],
      [/uit/, 'e'],
      [/> [\s\S]*prefer/, ' on Fridays\r'],
      [/uit/, 's'],
    ],
  )
  assert.deepEqual(
    home
      .index()
      .match(/(?<=— ).*/g)
      .sort(),
    [accepted, `${changed} on Fridays`].sort(),
  )
  assert.ok(home.diary().includes(`- [-] ${rejected}`))
  assert.deepEqual(
    (await home.json('review')).map(({ text }) => text),
    [skipped],
  )
})

test('the first run in a terminal shows the diff and asks; no only queues, yes applies', terminal, async () => {
  const home = inProcess()
  home.session(['Never force-push to main'])
  assert.match(await inTerminal(home, ['consolidate'], [[/only queue/, '\r']]), /\+Never force-push to main/)
  assert.deepEqual([home.notes(), home.open().length], [{}, 1])
  await inTerminal(home, ['consolidate'], [[/only queue/, 'y\r']])
  assert.deepEqual([/force-push/.test(home.index()), home.open()], [true, []])
})

test('Ctrl-D at a question is a no, and says so', terminal, async () => {
  const home = inProcess()
  assert.match(await inTerminal(home, ['install', '--no-schedule'], [[/Go ahead/, '\x04']]), /Nothing was changed/)
  home.session(['Never force-push to main'])
  assert.match(await inTerminal(home, ['consolidate'], [[/only queue/, '\x04']]), /Only queued[\s\S]*1 for review/)
})

test('install asks for the agreement and the link, and only a yes gives each', terminal, async () => {
  const home = inProcess()
  const config = () => home.read(home.path('.claude/skills/dream/.dream-config'))
  await inTerminal(
    home,
    ['install', '--no-schedule'],
    [
      [/Go ahead/, 'y\r'],
      [/rules file\?/, '\r'],
      [/any folder\?/, '\r'],
    ],
  )
  const afterNo = config()
  assert.deepEqual([/MEMORY_TYPE/.test(afterNo), /REMIND/.test(afterNo)], [true, false])
  assert.equal(home.read(home.path('.local/bin/dream')), '')
  await inTerminal(
    home,
    ['install', '--no-schedule'],
    [
      [/rules file\?/, 'y\r'],
      [/any folder\?/, 'y\r'],
    ],
  )
  assert.equal(home.read(home.path('.local/bin/dream')), home.read(path.join(ROOT, 'dream')))
  assert.equal(config(), `${afterNo}DREAM_REMIND=auto\n`)
})

test('a line of your own, promoted outside any project, goes to the project that you choose', terminal, async () => {
  const home = inProcess()
  home.session(['Go on'])
  write(home.state('DREAMS.md'), '## Awaiting Review\n- [x] My own rule.\n')
  await inTerminal({ ...home, app: home.dir }, ['promote'], [[/Number/, '1\r']])
  assert.match(home.index(), /My own rule/)
})
