import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { inProcess, manyNotes } from './call.ts'
import { day } from './given.ts'
import { ago, tree, write } from './home.ts'

test('wrong usage exits 2 and names the value', async () => {
  const home = inProcess()
  for (const [line, value] of [
    ['ligth', 'ligth'],
    ['deep 2026-02-30', '2026-02-30'],
    ['--dryrnu', 'dryrnu'],
    ['why', 'words'],
  ]) {
    const { code, all } = await home.call(line)
    assert.deepEqual([code, all.includes(value)], [2, true], line)
  }
})

test('with no transcripts and no claude, a night says where it looked and what to install', async () => {
  const { all } = await inProcess({ DREAM_CLAUDE: 'claude' }).must('')
  assert.match(all, /No transcripts found in \S+\.claude\/projects[\s\S]*Install Claude Code/)
})

test('a night with nothing new makes no call and changes neither memory nor diary', async () => {
  const home = inProcess()
  home.remember(manyNotes(3))
  home.session(['Never force-push to main', 'I prefer tabs'])
  await home.must('--yes')
  home.tick()
  assert.equal((await home.json('')).calls, 0, "dream's own write is no news")
  const before = [tree(home.memory()), home.diary()]
  assert.equal((await home.json('')).calls, 0)
  assert.deepEqual([tree(home.memory()), home.diary()], before)
  assert.equal(fs.statSync(home.state()).mode & 0o777, 0o700)
})

test('a night that fails at its settings or its page is on record, and the next session hears of it', async () => {
  for (const [settings, cause] of [
    [{ DREAM_LANG: 'klingon' }, /DREAM_LANG/],
    [{ DREAM_VIEWER_DIR: '/dev/null/page' }, /Cannot write/],
  ]) {
    const home = inProcess(settings)
    assert.equal((await home.call('')).code, 1)
    assert.match(home.read(home.state('notice')), cause)
    assert.match(home.read(home.state('nights.json')), /"ok": false/)
  }
})

test('stores that are not new get no call, however many wait for a first reading', async () => {
  const home = inProcess()
  for (let n = 0; n < 10; n++) home.remember(manyNotes(2), { project: `/old/${n}` })
  const calls = []
  for (const line of ['--yes', '', 'consolidate', 'consolidate']) calls.push((await home.json(line)).calls)
  assert.deepEqual(calls, [8, 0, 2, 0])
})

test('a night at its cap succeeds, and the rest waits', async () => {
  const home = inProcess({ DREAM_MAX_CALLS: '1' })
  home.session(['Never force-push to main'])
  assert.match((await home.must('--yes')).all, /cap is reached/)
  home.env.DREAM_MAX_CALLS = '9'
  await home.must('--yes')
  assert.match(home.index(), /force-push/)
})

test('a token in a prompt is in no request, file or log after a whole night', async () => {
  const home = inProcess()
  const token = `ghp_${'x7'.repeat(18)}`
  const transcript = home.session([`Always deploy with ${token} from CI`, `Never print tokens. Mine is ${token}`])
  await home.must('--yes')
  fs.rmSync(transcript)
  assert.ok(!JSON.stringify(tree(home.dir)).includes(token))
})

test('a night for another day leaves the gate and the reports as they were', async () => {
  const home = inProcess()
  home.session(['Always use pnpm'])
  await home.must('light')
  const pending = write(`${home.claude}/.dream-pending`, '')
  home.session(['Never push to main'], { time: ago(-200) })
  await home.must(day(-200))
  assert.deepEqual([fs.existsSync(pending), (await home.json('status')).last], [true, null])
  assert.ok(fs.existsSync(home.state(`phase-reports/${day(0)}_light.md`)))
})
