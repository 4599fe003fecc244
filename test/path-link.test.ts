// The link that install puts on the PATH.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { ROOT, write } from './home.ts'
import { tool } from './installed.ts'

const INSTALL = 'install --yes --no-schedule'
const UNINSTALL = 'install --yes --uninstall'
const LAUNCHER = path.join(ROOT, 'dream')

test('only --link makes the link, a later install keeps it, and --no-link or uninstall removes it', async () => {
  const home = inProcess()
  const link = home.path('.local/bin/dream')
  assert.match((await home.must(INSTALL)).all, /--link/)
  await home.must(`${INSTALL} --link --dry-run`)
  assert.ok(!fs.existsSync(link))
  for (const removal of [`${INSTALL} --no-link`, UNINSTALL]) {
    assert.ok((await home.must(`${INSTALL} --link`)).all.includes('export PATH="$HOME/.local/bin:$PATH"'))
    await home.must(INSTALL)
    assert.equal(fs.readlinkSync(link), LAUNCHER)
    await home.must(removal)
    assert.deepEqual(fs.readdirSync(path.dirname(link)), [])
  }
})

test('the link goes to a folder that is on the PATH, and the shell then finds dream', async () => {
  const home = inProcess()
  tool(home, 'other', '')
  assert.doesNotMatch((await home.must(`${INSTALL} --link`)).all, /export PATH/)
  assert.equal((await home.exec('/bin/sh', ['-c', 'command -v dream'])).stdout, `${home.path('bin/dream')}\n`)
})

test('another program called dream is neither replaced nor hidden', async () => {
  const [inPlace, elsewhere] = [inProcess(), inProcess()]
  write(inPlace.path('.local/bin/dream'), 'theirs')
  write(elsewhere.path('opt/dream'), 'theirs')
  elsewhere.env.PATH += `:${elsewhere.path('opt')}`
  for (const home of [inPlace, elsewhere]) assert.match((await home.must(`${INSTALL} --link`)).all, /another program/)
  assert.equal(inPlace.read(inPlace.path('.local/bin/dream')), 'theirs')
  assert.ok(!fs.existsSync(elsewhere.path('.local')))
})

test('uninstall leaves a link that the person made, and a program that took the place of its own', async () => {
  const home = inProcess()
  const link = home.path('.local/bin/dream')
  await home.must(`${INSTALL} --link`)
  fs.rmSync(link)
  write(link, 'theirs')
  await home.must(UNINSTALL)
  assert.equal(home.read(link), 'theirs')

  fs.rmSync(link)
  fs.symlinkSync(LAUNCHER, link)
  await home.must(`${INSTALL} --link`)
  await home.must(UNINSTALL)
  assert.equal(fs.readlinkSync(link), LAUNCHER)
})
