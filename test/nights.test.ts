import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { HOUR, pendingPath, readNights, recordNight } from '../helpers/install/nights.ts'
import { updateNotice } from '../helpers/install/notice.ts'
import { newRun } from '../helpers/run.ts'
import { ago, scratch, write } from './home.ts'

const good = { ok: true, errors: [], messages: 3, kept: 1, changes: 1, queued: 0, calls: 2, usd: 0.02 }
const bad = { ...good, ok: false, errors: ['claude is "not"\nlogged in'] }
const record = (tally) => recordNight(Object.assign(newRun(), tally))
const notice = (home) => JSON.parse(home.read(home.state('notice')) || 'null')
const waitHours = (home) =>
  Math.round((Number(home.read(home.state('not-before'))) * 1000 - Date.parse(readNights(newRun()).at(-1).time)) / HOUR)

test('failures back off to a day and keep the flag; a success clears both', () => {
  const home = scratch({ DREAM_MIN_HOURS: '12' }).enter()
  write(pendingPath(), '')
  const waits = Array.from({ length: 7 }, () => record(bad) ?? waitHours(home))
  assert.deepEqual(waits, [1, 2, 4, 8, 16, 24, 24])
  assert.ok(fs.existsSync(pendingPath()))
  record(good)
  assert.equal(waitHours(home), 12)
  assert.ok(!fs.existsSync(pendingPath()))
  record(bad)
  assert.equal(waitHours(home), 1)
})

test('the record of nights is bounded and keeps the newest', () => {
  const home = scratch().enter()
  write(home.state('nights.json'), JSON.stringify({ version: 1, nights: Array(400).fill({ ...good, time: ago(1) }) }))
  record({ ...bad, errors: Array(100).fill('x'.repeat(9000)) })
  assert.equal(readNights(newRun()).length, 60)
  assert.equal(readNights(newRun()).at(-1).ok, false)
  assert.ok(fs.statSync(home.state('nights.json')).size < 20_000)
})

test('the notice is one line for the person alone, and goes when there is nothing to say', () => {
  const home = scratch().enter()
  updateNotice(newRun(), 2)
  assert.deepEqual(notice(home), { systemMessage: '🌙 dream: 2 items to review: /dream review' })
  record(bad)
  updateNotice(newRun())
  assert.match(notice(home).systemMessage, /^.*2 items.*1 night failed.*"not" logged in\).*catches up$/)
  record(good)
  updateNotice(newRun(), 0)
  assert.equal(notice(home), null)
  process.env.DREAM_LANG = 'ja'
  updateNotice(newRun(), 1)
  assert.match(notice(home).systemMessage, /レビュー待ち 1 件/)
})

test('next-session asks for a dream until one has been tried', () => {
  const home = scratch({ DREAM_TRIGGER: 'next-session' }).enter()
  fs.utimesSync(write(pendingPath(), ''), new Date(ago(0, 1)), new Date(ago(0, 1)))
  updateNotice(newRun(), 0)
  assert.match(notice(home).hookSpecificOutput.additionalContext, /\/dream.*subagent/)
  record(bad)
  updateNotice(newRun(), 0)
  assert.deepEqual(Object.keys(notice(home)), ['systemMessage'])
})
