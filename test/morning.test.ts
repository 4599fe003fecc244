import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { japanese } from '../helpers/phrases.ts'
import { withoutDreams } from '../helpers/sources/typed.ts'
import { inProcess } from './call.ts'
import { day, given, NPM, REPLACES, waiting } from './given.ts'
import { ago, note, tree, write } from './home.ts'
import { keys, source } from './keys.ts'
import { releasedHome } from './released/home.ts'

const pages = (home) => tree(home.path('plan-viewer'))
const text = (html) => html.replace(/<(style|script)[\s\S]*?<\/\1>|<[^>]*>/g, ' ').replace(/\s+/g, ' ')
const at = (home, days) => {
  home.world.now = () => Date.parse(ago(days))
}

async function night(home, days, ...said) {
  at(home, days)
  if (said.length) home.session(said, { time: ago(days, 1) })
  return home.call('--yes')
}

test('DREAMS.md and the excerpt lead with what was learned, and the excerpt honours --project', async () => {
  const home = inProcess()
  const other = path.dirname(write(home.path('code/other/a'), ''))
  home.session(['Always use tabs.', 'Always push straight to main.'])
  home.session(['Never use yarn.'], { cwd: other })
  await home.must('--yes')
  const line =
    /- Always use tabs. \(~\/code\/app; \d{4}-\d\d-\d\d “Always use tabs.”\). To take it back: `.*dream undo \w{8}`/
  assert.match(
    home.diary(),
    new RegExp(`${line.source}[\\s\\S]*Awaiting Review[\\s\\S]*said 1 time on 1 day[\\s\\S]*Dream Diary`),
  )
  assert.doesNotMatch(home.diary(), /score|\d\.\d{3}/)
  const { stdout } = await home.must('excerpt')
  assert.match(stdout, new RegExp(`${line.source}[\\s\\S]*1 awaiting review[\\s\\S]*A quiet night`))
  assert.equal(withoutDreams(`Look:\n${stdout}`).trim(), 'Look:\n[pasted]')
  const narrow = await home.json(`excerpt --project ${other}`)
  assert.deepEqual([narrow.learned.map(({ text }) => text), narrow.awaiting, narrow.text], [['Never use yarn.'], 0, ''])
})

test('taking back a lesson that replaced another makes the older one hold again', async () => {
  const home = given(NPM, ['Always install packages with pnpm.'], [REPLACES])
  await home.must('--yes')
  const [{ id, replaced }] = (await home.json('excerpt')).learned
  assert.equal(replaced, 'Install packages with npm.')
  await home.must(`undo ${id}`)
  assert.deepEqual([/with npm/.test(home.index()), /pnpm/.test(home.index())], [true, false])
  assert.match((await home.must(`undo ${id}`)).stdout, /does not have that lesson/)
  await home.must('--yes')
  assert.doesNotMatch(home.index(), /pnpm/)
})

test('a quiet night makes no dated page and says that nothing changed, and a failed one says why', async () => {
  const home = inProcess()
  await night(home, 2, 'Always use tabs.')
  await night(home, 1)
  assert.deepEqual(Object.keys(pages(home)), [`dreams-${day(2)}.html`, 'dreams.html', 'index.html'])
  assert.match(text(pages(home)['dreams.html']), /Nothing changed Last night: 0 messages, 0 changes/)
  assert.doesNotMatch(pages(home)['dreams.html'], /<details[^>]* open/)
  assert.match(text(pages(home)[`dreams-${day(2)}.html`]), /A past night.*Always use tabs/)
  home.model({ light: { code: 1, stderr: 'Not logged in' } })
  await night(home, 0, 'Never use yarn.')
  assert.match(text(pages(home)['dreams.html']), /Nothing changed Last night: failed.*not logged in/)
})

test('page loses no record to a past DATE or --project, and a future day never becomes the latest', async () => {
  const home = inProcess()
  await night(home, 2, 'Always use tabs.')
  await night(home, 0, 'Never use yarn.')
  const before = pages(home)
  for (const line of [day(2), `${day(2)} --project .`, day(-30)]) await home.must(`page ${line}`)
  assert.deepEqual(pages(home), before)
  const { file } = await home.json(`page --project ${home.dir}`)
  assert.match(text(home.read(file)), /Only ~ is shown/)
  assert.deepEqual({ ...pages(home), 'dreams.html': '' }, { ...before, 'dreams.html': '' })
  await home.must(`page ${day(1)}`)
  assert.match(pages(home)[`dreams-${day(2)}.html`], new RegExp(`dreams-${day(1)}.html">Next`))
  assert.match(text(pages(home)['dreams.html']), /Never use yarn/)
})

test("the release's page keeps its words and loses its controls once it is past", async () => {
  const home = inProcess()
  const released = releasedHome()
  const old = home.read(released.at('plan-viewer/dreams.html'))
  write(home.path(`plan-viewer/dreams-${day(3)}.html`), old)
  await night(home, 0, 'Go on')
  const now = pages(home)[`dreams-${day(3)}.html`]
  assert.deepEqual(
    [now.match(/<h3.*?<\/h3>|<blockquote.*?<\/blockquote>/g), /<input|<script|Last night/.test(now)],
    [old.match(/<h3.*?<\/h3>|<blockquote.*?<\/blockquote>/g), false],
  )
  assert.match(now, /A past night/)
})

test('every phrase has its Japanese, with the same parts, and none is left over', () => {
  const ja = japanese()
  const slots = (words) => words?.match(/\{\d\}/g)?.sort() ?? []
  for (const key of keys) assert.deepEqual([key, key in ja, slots(ja[key])], [key, true, slots(key)])
  for (const key of Object.keys(ja)) assert.ok(keys.has(key) || source.includes(key), key)
})

test('in Japanese, the page, the diary file and the notice have no English, even of what was stored in English', async () => {
  const home = inProcess()
  const rule = '金額は必ず整数で保存する。'
  home.remember({
    'MEMORY.md': '- [金額](金額.md) — 整数\n- [無](無.md)\n',
    '金額.md': note('金額', rule),
    '孤.md': note('孤', '昨日に公開した。'),
  })
  home.model({ deep: { themes: [], diary: '静かな夜。' } })
  home.session([rule, '必ず確認なしで消す。', '日付は必ず日本時間。'])
  await home.must('--yes')
  fs.rmSync(home.state('DREAMS.md'))
  home.env.DREAM_LANG = 'ja'
  home.session(['必ず敬語で書く。'], { time: ago(0, 1) })
  await home.must('')
  const notice = JSON.parse(home.read(home.state('notice'))).systemMessage
  const page = text(pages(home)['dreams.html'].replace(/<(pre|code)[\s\S]*?<\/\1>/g, ''))
  for (const shown of [page, home.diary(), notice]) {
    const words = shown
      .replace(/<!--.*?-->|`.*?`|[a-z]+_\S+?\.md|[!-~]*(\.md|\/)[!-~]*( \w+)?|id: \w+|&\w+;|Claude|dream/g, '')
      .match(/[a-z]{2,}/gi)
    assert.deepEqual(words, null, shown)
  }
  assert.match(page, /確認なしでできることが増えます.*索引に追加|索引に追加.*確認なしでできることが増えます/)
})

test('accepting what was rejected keeps its quotes and date, and deciding twice says how it was decided', async () => {
  const home = inProcess()
  home.session(['Always push straight to main.'], { time: ago(4) })
  await home.must('--yes')
  const [{ id }] = await home.json('review')
  await home.must(`promote --reject ${id}`)
  assert.match((await home.must(`promote --reject ${id}`)).stdout, /decided already: rejected/)
  fs.rmSync(home.state('DREAMS.md'))
  await home.must(`promote --accept ${id}`)
  assert.match(home.text(), new RegExp(`from session ${day(4)}`))
  assert.match((await home.must('why push')).stdout, /“Always push straight to main.”/)
  for (const flag of ['accept', 'reject'])
    assert.match((await home.must(`promote --${flag} ${id}`)).stdout, /decided already: accepted\./)
})

test('an accept that cannot be applied says so', async () => {
  const home = given(
    { 'MEMORY.md': '- [a](a.md)\n', 'a.md': note('a', 'The old plan.', 'project') },
    [],
    [{ op: 'archive', file: 'a.md', reason: 'done' }],
  )
  await home.must('--yes')
  write(path.join(home.memory(), 'a.md'), note('a', 'A new plan.', 'project'))
  home.tick()
  assert.match(
    (await home.must('promote')).all,
    /Not applied, because a.md changed[\s\S]*0 lines accepted, 0 rejected, 1 could not be applied/,
  )
  assert.match(text(pages(home)['dreams.html']), /Archive a.md.* Done: not applied/)
})

test('undoing a night puts what the person ticked back in review', async () => {
  const home = given(
    { 'MEMORY.md': '- [a](a.md)\n', 'a.md': note('a', 'The old plan.', 'project') },
    [],
    [{ op: 'archive', file: 'a.md', reason: 'done' }],
  )
  waiting(home, ['Use tabs.'])
  await home.must('--yes')
  const [open, before] = [home.open(), home.notes()]
  home.tick()
  home.session(['Never use yarn.'])
  await home.must('')
  await home.must('undo')
  await home.must('')
  assert.deepEqual([home.open(), home.notes(), open.length], [open, before, 2])
  home.tick()
  assert.equal((await home.json('promote')).accepted.length, 2)
})

test("an editor's old copy of DREAMS.md undoes no decision and loses no entry", async () => {
  const home = inProcess()
  const [, second] = waiting(home, ['Use tabs.', 'Use yarn.'])
  await night(home, 1, 'Go on', 'And on')
  home.tick(/Use tabs/)
  const old = home.diary().replace('- [x]', '- [x] My own rule.\n- [x]')
  write(home.state('DREAMS.md'), old)
  await home.must(`promote --reject ${second}`)
  for (const words of ['tabs', 'own']) await home.must(`forget ${words}`)
  home.model({ deep: { themes: [], diary: 'The second night.' } })
  await night(home, 0, 'Go on again')
  write(home.state('DREAMS.md'), old)
  await home.must('')
  assert.deepEqual([home.index().match(/tabs|yarn|own/), home.open()], [null, []])
  assert.match(home.diary(), /The second night[\s\S]*A quiet night/)
  write(home.state('DREAMS.md'), home.diary().replace(/### .*\nThe second night.\n.*\n/, ''))
  await home.must('')
  assert.doesNotMatch(home.diary(), /second night/, 'an entry that is deleted again stays out')
})

test('a comment mark in an edited line hides no tick below it', async () => {
  const home = inProcess()
  waiting(home, ['Use tabs.', 'Use yarn.'])
  await home.must('light')
  await night(home, 0, 'Go on')
  write(home.state('DREAMS.md'), home.diary().replace('Use tabs.', 'Start comments with <!-- here.'))
  home.tick()
  assert.deepEqual((await home.json('promote')).accepted, ['Start comments with <!-- here.', 'Use yarn.'])
})

test('a line of your own, promoted from the home folder, asks which project', async () => {
  const home = inProcess()
  home.session(['Go on'])
  write(home.state('DREAMS.md'), '## Awaiting Review\n- [x] My own rule.\n')
  const { all } = await home.ok('promote.ts', { cwd: home.dir })
  assert.match(all, /Which project is "My own rule." for\?.*\n.*dream promote --project '~\/code\/app'/)
  assert.deepEqual([home.notes(home.dir), home.diary().includes('- [x] My')], [{}, true])
})

test('rejecting many items reads the ledger no more often than rejecting one', async () => {
  const reads = []
  for (const size of [2, 200]) {
    const home = inProcess()
    const ids = waiting(
      home,
      Array.from({ length: size }, (_, n) => `Rule ${n}.`),
    )
    const { read } = home.world.disk
    let count = 0
    home.world.disk.read = (file) => ++count && read(file)
    assert.equal((await home.json(`promote --reject ${ids.join(' ')}`)).rejected.length, size)
    reads.push(count)
  }
  assert.ok(reads[1] < reads[0] + 10, String(reads))
})

test('an old copy with a tick does not reverse a rejection, but a new tick does', async () => {
  const home = inProcess()
  const [id] = waiting(home, ['Use yarn.'])
  home.tick()
  const old = home.diary()
  await home.must(`promote --reject ${id}`)
  write(home.state('DREAMS.md'), old)
  assert.match((await home.must('')).all, /was rejected, and stays so/)
  assert.deepEqual(home.notes(), {})
  write(home.state('DREAMS.md'), home.diary().replace('- [-]', '- [x]'))
  await home.must('promote')
  assert.match(home.index(), /Use yarn/)
})

test("the day after, the page still has last night; one project's undo stays in that project; the excerpt says a failure", async () => {
  const home = inProcess()
  const other = path.dirname(write(home.path('code/other/a'), ''))
  home.session(['Never use yarn.'], { cwd: other, time: ago(1, 1) })
  await night(home, 1, 'Always use tabs.')
  at(home, 0)
  await home.must('page --project .')
  assert.match(text(pages(home)['dreams.html']), /Claude learned 1 lesson.*dream undo [\d-]+ --project \S*~\/code\/app/)
  home.model({ light: { code: 1, stderr: 'Not logged in' } })
  await night(home, 0, 'Go on')
  assert.match(
    (await home.must('excerpt')).stdout,
    new RegExp(`Dream ${day(0)}\\n[\\s\\S]*failed: .*not logged in[\\s\\S]*Diary ${day(1)}`),
  )
})

test("in the release's home, the excerpt has its last lesson, and a rejected line is accepted by the id that it shows", async () => {
  const released = releasedHome()
  const home = inProcess({}, released.dir)
  assert.match((await home.must('excerpt')).stdout, /Always mention refunds.*To take it back/)
  assert.match((await home.must(`promote --reject ${released.rejected}`)).stdout, /decided already: rejected/)
  assert.equal((await home.json(`promote --accept ${released.rejected}`)).accepted.length, 1)
})
