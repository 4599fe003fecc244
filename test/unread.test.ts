import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { newRun } from '../helpers/run.ts'
import { markCaughtUp, markRead, unread } from '../helpers/sources/position.ts'
import { ago, scratch, typed } from './home.ts'
import { output } from './output.ts'

const texts = (phase = 'light') => unread(newRun(), phase).messages.map(({ text }) => text)
function readAll(project?) {
  const found = unread(newRun({ project }), 'light')
  markRead(newRun(), 'light', found.messages)
  markCaughtUp(newRun(), 'light', found)
}

test('each phase reads a message once, and what is said to dream never', () => {
  scratch().enter().session(['one', '/dream always x'])
  readAll()
  assert.deepEqual([texts(), texts('deep')], [[], ['one']])
})

test('a message read while it was queued stays read once it is delivered', () => {
  const home = scratch().enter()
  const queued = { type: 'queue-operation', operation: 'enqueue', content: 'one', uuid: 'q', timestamp: ago(0, 9) }
  home.session([queued], { id: 'a' })
  readAll()
  home.session([queued, typed('one'), 'two'], { id: 'a' })
  assert.deepEqual(texts(), ['two'])
})

test('a transcript that arrives late with an old file time is read', () => {
  const home = scratch().enter()
  readAll()
  const time = new Date(ago(3))
  fs.utimesSync(home.session(['late'], { time: ago(3) }), time, time)
  assert.deepEqual(texts(), ['late'])
})

test('a run for one project leaves the others unread', (t) => {
  const home = scratch().enter()
  home.session(['other'], { cwd: home.path('other') })
  t.mock.timers.enable({ apis: ['Date'], now: Date.now() + 60_000 })
  readAll(home.app)
  assert.deepEqual(texts(), ['other'])
})

test('the reading position stays bounded, even beside a file that is never readable', (t) => {
  output(t)
  const home = scratch().enter()
  const broken = home.session([typed('one', { uuid: 'old-id' })]).replace('.jsonl', '-2.jsonl')
  fs.symlinkSync('nowhere', broken)
  readAll()
  assert.match(home.read(home.state('read-light.json')), /old-id/)
  t.mock.timers.enable({ apis: ['Date'], now: Date.parse(ago(-40)) })
  readAll()
  assert.doesNotMatch(home.read(home.state('read-light.json')), /old-id/)
  assert.deepEqual(texts(), [])
})

test('messages typed after a night with the clock ahead are read', (t) => {
  for (const days of [9 / 24, 400]) {
    const home = scratch().enter()
    home.session(['before'], { id: 'a' })
    t.mock.timers.enable({ apis: ['Date'], now: Date.parse(ago(-days)) })
    readAll()
    t.mock.timers.reset()
    home.session(['after'])
    assert.ok(texts().includes('after'))
  }
})
