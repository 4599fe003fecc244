// The upgrade from format 1, on a home that the release wrote.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { saveText } from '../helpers/disk.ts'
import { inProcess } from './call.ts'
import { tree } from './home.ts'
import { HAD, QUOTE, TEXT } from './released/format-1/story.ts'
import { releasedHome } from './released/home.ts'

function released() {
  const { dir, ids } = releasedHome()
  return Object.assign(inProcess({}, dir), { ids })
}
const states = async (home) =>
  Object.fromEntries((await home.json('lessons')).map(({ text, status, why }) => [text, why ?? status]))
const jsonIn = (dir) => Object.entries(tree(dir)).filter(([name]) => /^(?!v1\/|settings-backup).*\.json$/.test(name))

test('every lesson of format 1 is listed with its status, id and quotes, before and after the upgrade', async () => {
  const home = released()
  const old = tree(home.state())
  const before = await home.json('lessons')
  await home.must('--dry-run')
  assert.deepEqual(Object.keys(tree(home.state())), Object.keys(old), 'reading and a dry run upgrade nothing')
  await home.must('light')
  assert.deepEqual(await home.json('lessons'), before)
  const found = await states(home)
  const expected = {
    saved: 'saved',
    superseding: 'saved',
    latest: 'saved',
    rejected: 'rejected',
    forgotten: 'forgotten',
    undone: 'undone',
    waiting: 'waiting',
    replacing: 'waiting',
    unagreed: 'waiting',
  }
  for (const [name, status] of Object.entries(expected)) assert.equal(found[TEXT[name]], status, name)
  assert.equal(found[HAD.prices], 'saved')
  const waiting = before.find(({ text }) => text === TEXT.waiting)
  assert.ok(Object.values(home.ids).includes(waiting.id))
  assert.ok(QUOTE.waiting.includes(waiting.evidence[0].quote))

  for (const [name, text] of jsonIn(home.state())) {
    assert.equal(JSON.parse(text).version, 2, `an older dream refuses ${name}`)
    if (old[name] && name !== 'spend.json') assert.equal(home.read(home.state('v1', name)), old[name], name)
  }
})

test('an upgrade that stops at any write is finished by the next run', async () => {
  const whole = await states(released())
  for (let limit = 0, isCut = true; isCut; limit += 3) {
    const home = released()
    let writes = 0
    home.world.disk.save = (...args) => {
      if (writes++ >= limit) throw new Error('No space left')
      saveText(...args)
    }
    isCut = (await home.call('light')).code !== 0
    home.world.disk.save = saveText
    await home.must('light')
    assert.deepEqual(await states(home), whole, `write ${limit}`)
    assert.match(home.read(home.state('v1/learned.json')), /"version": 1/)
  }
})

test('a run of format 1 can be undone, and its lesson then stays out', async () => {
  const home = released()
  await home.must('undo')
  assert.equal((await states(home))[TEXT.latest], 'undone')
  await home.must('--yes')
  assert.ok(!JSON.stringify(home.notes(home.path('code/shop'))).includes(TEXT.latest))
})

test('the notice says what the upgrade changed, until a session has started', async () => {
  const home = released()
  const notice = () => home.read(home.state('notice'))
  for (const line of ['light', '']) {
    await home.must(line)
    assert.match(notice(), /saved unattended.*now sent/)
  }
  await new Promise((resolve) => setTimeout(resolve, 20))
  home.session(['hello'])
  await home.must('')
  assert.doesNotMatch(notice(), /saved unattended/)

  const fresh = inProcess()
  assert.doesNotMatch((await fresh.must('')).all, /Upgraded/)
  assert.ok(!fs.existsSync(fresh.state('v1')))
})
