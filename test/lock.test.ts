import assert from 'node:assert/strict'
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import test from 'node:test'
import { holder, withLock } from '../helpers/lock.ts'
import { newRun } from '../helpers/run.ts'
import { ROOT, scratch, TSX, write } from './home.ts'
import { output } from './output.ts'

test('work under the lock never overlaps, and a failure releases it', async (t) => {
  output(t)
  const home = scratch().enter()
  const steps = []
  const work = async () => {
    steps.push(holder())
    await new Promise(setImmediate)
    steps.push('end')
    throw new Error('failed')
  }
  await Promise.all([1, 2].map(() => assert.rejects(withLock(newRun(), work), /failed/)))
  assert.deepEqual(steps, [process.pid, 'end', process.pid, 'end'])
  assert.equal(holder(), undefined)
  assert.equal(fs.statSync(home.state()).mode & 0o777, 0o700)
})

test('a live holder is waited for, even when paused, and taken over once it is killed', async (t) => {
  const printed = output(t)
  scratch().enter()
  const hold = `import('${ROOT}helpers/lock.ts').then((lock) => lock.withLock({}, () => new Promise(() => { console.log(); process.stdin.resume() })))`
  const child = spawn(process.execPath, ['--import', TSX, '-e', hold])
  t.after(() => child.kill('SIGKILL'))
  await once(child.stdout, 'data')
  child.kill('SIGSTOP')
  const waiting = withLock(newRun(), holder)
  assert.equal(printed(), `Waiting for another dream (process ${child.pid}).`)
  child.kill('SIGKILL')
  assert.equal(await waiting, process.pid)
})

test('a lock with a dead or reused process id, litter or nothing in it is taken over', async () => {
  const home = scratch().enter()
  for (const claim of [`${spawnSync('sleep', ['0']).pid}-1`, `${process.ppid}-1`, '.DS_Store', '']) {
    fs.mkdirSync(home.state('lock'), { recursive: true })
    if (claim) write(home.state('lock', claim), '')
    assert.equal(await withLock(newRun(), holder), process.pid)
  }
})
