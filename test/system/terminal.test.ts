import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import path from 'node:path'
import { test } from 'node:test'
import { stripVTControlCharacters } from 'node:util'
import { inProcess } from '../call.ts'
import { answers, NPM, REPLACES, USE_PNPM } from '../given.ts'
import { note, ROOT, ran, TSX, write } from '../home.ts'

function inTerminal(home, words, replies) {
  const command = [process.execPath, '--import', TSX, path.join(ROOT, 'dream.ts'), ...words]
  const child = spawn('/usr/bin/script', ['-qec', command.map((word) => `'${word}'`).join(' '), '/dev/null'], {
    env: home.env,
    cwd: home.app,
  })
  let [screen, from] = ['', 0]
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text
    if (!replies[0]?.[0].test(screen.slice(from))) return
    from = screen.length
    child.stdin.write(replies.shift()[1])
  })
  return new Promise((resolve) =>
    child.on('close', () => resolve(stripVTControlCharacters(screen).replaceAll('\r', ''))),
  )
}
const ASKED = /only queue/
/** Answers to the first consent, one for each time that it asks. */
const typing = (...keys) => keys.map((key) => [ASKED, key])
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

test('the first run in a terminal lists the lessons and asks; no only queues, yes applies', terminal, async () => {
  const home = inProcess()
  home.session(['Never force-push to main'])
  const screen = await inTerminal(home, ['consolidate'], [[ASKED, '\r']])
  assert.match(screen, /1\. “Never force-push to main”/)
  assert.doesNotMatch(screen, /@@/)
  assert.deepEqual([home.notes(), home.open().length], [{}, 1])
  await inTerminal(home, ['consolidate'], [[ASKED, 'y\r']])
  assert.deepEqual([/force-push/.test(home.index()), home.open()], [true, []])
})

test('a lesson that is dropped at the first consent stays out, and gets no reminder', terminal, async () => {
  const home = inProcess({ DREAM_REMIND: 'auto' })
  const said = ['Always run npm test before you stop', 'Always run npm run lint before you stop', 'Never use yarn']
  const remind = (command) => ({ done: true, unlessRan: command })
  home.session([...said, ...ran('npm test'), ...ran('npm run lint')])
  answers(home, [{ remind: remind('npm test') }, { on: 1, remind: remind('npm run lint') }])
  const screen = await inTerminal(home, [], typing('2-3\r', '３\r', 'd\r', 'y\r'))
  assert.match(screen, /Drop: Never use yarn[\s\S]*Keep: Never use yarn[\s\S]*\+Never use yarn/)
  assert.doesNotMatch(screen, /\+Always run npm run lint/)
  assert.deepEqual(home.index().match(/(?<=— ).*/g), [said[0], said[2]])

  home.session([said[1]])
  answers(home, [{ remind: remind('npm run lint') }])
  await home.must('')
  const reminders = (await home.json('guard list')).map(({ unlessRan }) => unlessRan)
  assert.deepEqual([/lint/.test(home.text()), home.open(), reminders], [false, [], ['npm test']])

  const [, command] = screen.match(/To save it after all: (.*)/)
  assert.equal((await home.exec('sh', ['-c', command])).code, 0)
  assert.match(home.index(), /lint/)
})

test('a dropped lesson leaves review, and is not offered for all projects either', terminal, async () => {
  const home = inProcess()
  home.session(['Always answer briefly, in every project'])
  answers(home, [{ scope: 'everywhere' }])
  await home.must('')
  assert.equal(home.open().length, 2)
  await inTerminal(home, ['consolidate'], typing('1\r', 'a\r'))
  await home.must('')
  assert.deepEqual([home.notes(), home.open()], [{}, []])
  assert.equal(JSON.parse(home.read(home.state('consent.json'))).all, true)
})

test('a mistyped answer asks again, and no, Ctrl-C and Ctrl-D neither write nor drop', terminal, async () => {
  const home = inProcess()
  home.session(['Never force-push to main', 'Never use yarn'])
  const screen = await inTerminal(home, ['consolidate'], typing('yy\r', '1 3\r', '2-1\r', '0\r', 'n\r'))
  assert.deepEqual([screen.match(/is not one of the choices/g).length, /Drop:/.test(screen)], [4, false])
  for (const no of ['no\r', '\x03', '\x04']) {
    assert.match(await inTerminal(home, ['consolidate'], typing('1\r', no)), /no lesson was dropped/)
    assert.deepEqual([home.notes(), home.open().length, home.read(home.state('consent.json'))], [{}, 2, ''])
  }
  await home.must('consolidate --yes')
  assert.match(home.index(), /force-push[\s\S]*yarn/)
})

test('the first consent fits 16 lessons in 80 columns, and sums up the other changes', terminal, async () => {
  const home = inProcess()
  home.remember({ ...NPM, 'lost.md': note('lost', 'Releases are cut on Tuesdays.') })
  const topics = ['tabs', 'コミットメッセージ', 'migrations', 'レビュー依頼', 'fixtures']
  const said = topics.flatMap((topic) =>
    /^\w/.test(topic)
      ? [
          `Never touch ${topic}`,
          `Always ask about ${topic} first`,
          `no, ${topic} are always checked by Mara before they go anywhere near the release branch`,
        ]
      : [
          `${topic}は必ず日本語で`,
          `今後${topic}には必ず変更の理由と影響範囲を書いて、チケット番号も先頭につけてください`,
          `${topic}での絵文字🎉は禁止`,
        ],
  )
  home.session([USE_PNPM, ...said])
  answers(home, [
    REPLACES,
    { on: 1, text: 'Leave tabs untouched.' },
    { on: 3, text: 'Mara checks tabs before they go to the release branch.' },
    { on: 5, text: 'コミットメッセージには変更の理由と影響範囲を書き、チケット番号を先頭につける。' },
  ])
  const screen = await inTerminal(home, ['consolidate'], typing('2 5\r', 'y\r'))
  const question = screen.slice(screen.indexOf('This is'), screen.indexOf('only queue'))
  const lines = question.split('\n')
  assert.equal(lines.filter((line) => /^ +\d+\. /.test(line)).length, 16)
  assert.deepEqual(
    lines.filter((line) => line.replace(/[\u3000-\u9fff]/g, '..').length > 80),
    [],
  )
  assert.match(question, /“no, tabs are always checked by Mara/)
  assert.match(question, /instead of: Install packages with npm/)
  assert.match(question, /It would also tidy memory: 1 added to the index\./)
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
