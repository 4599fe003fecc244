import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { inProcess } from './call.ts'
import { write } from './home.ts'
import { fire, tool } from './installed.ts'

type Home = ReturnType<typeof inProcess>
const INSTALL = 'install --yes --no-schedule'
const configOf = (home: Home): string => home.path('.claude/skills/dream/.dream-config')

/** What the person sees as a session starts. */
async function startSession(home: Home): Promise<string> {
  const { stdout } = await fire(home, 'SessionStart')
  return JSON.parse(stdout || '{}').systemMessage ?? ''
}

async function runPrinted(home: Home, notice: string): Promise<void> {
  tool(home, 'node', `exec '${process.execPath}' "$@"`)
  const { code, all } = await home.exec('/bin/sh', ['-c', notice.split('`')[1]], { cwd: home.dir })
  assert.equal(code, 0, all)
}

test('--yes alone does not agree, and a new installation hears of it from install only', async () => {
  const home = inProcess()
  assert.match((await home.must(INSTALL)).all, /install --remind/)
  assert.doesNotMatch(home.read(configOf(home)), /REMIND/)
  await home.must('')
  assert.equal(await startSession(home), '')
})

test('--remind changes only the value of an earlier choice, and --no-remind takes it back', async () => {
  const home = inProcess()
  await home.must(INSTALL)
  const rest = home.read(configOf(home))
  const config = (value: string): string => `export DREAM_REMIND=${value} # mine\r\n${rest}`
  write(configOf(home), config('"off"'))
  for (const flags of ['--remind --dry-run', '--no-remind']) await home.must(`${INSTALL} ${flags}`)
  assert.equal(home.read(configOf(home)), config('"off"'))
  await home.must(`${INSTALL} --remind`)
  assert.equal(home.read(configOf(home)), config('auto'))
  await home.must(`${INSTALL} --no-remind`)
  assert.equal(home.read(configOf(home)), config('review'))
})

test('an installation that was never asked is told once, and the command agrees without adding jobs', async () => {
  const home = inProcess()
  await home.must(INSTALL)
  for (const name of ['agreement.json', 'agreement.json.bak']) fs.rmSync(home.state(name))
  for (const line of ['', 'light']) await home.must(line)
  const notice = await startSession(home)
  assert.match(notice, /reminders.*rules\/dream\.md/)
  for (const line of ['', INSTALL, 'light']) {
    await home.must(line)
    assert.equal(await startSession(home), '')
  }
  await runPrinted(home, notice)
  assert.match(home.read(configOf(home)), /^DREAM_REMIND=auto$/m)
  assert.equal(JSON.parse(home.read(home.state('install.json'))).scheduler, 'none')
})

test('every session names a project without consent, until the printed command gives it', async () => {
  const home = inProcess()
  const project = home.path("code/it's new")
  fs.mkdirSync(project)
  for (const line of [INSTALL, ['consolidate', '--yes', '--project', home.app]]) await home.must(line)
  home.session(['Never force-push to main'], { cwd: project })
  await home.must('')
  await startSession(home)
  const notice = await startSession(home)
  assert.match(notice, /nothing is saved for ~\/code\/it's new until you agree/)
  await runPrinted(home, notice)
  assert.match(home.index(project), /force-push/)
  assert.doesNotMatch(await startSession(home), /until you agree/)
})

test('the notice does not ask consent for a project that is excluded or gone', async () => {
  const home = inProcess()
  const [hidden, gone] = ['code/hidden', 'code/gone'].map((name) => home.path(name))
  for (const cwd of [hidden, gone]) {
    fs.mkdirSync(cwd)
    home.session([`Never force-push to ${path.basename(cwd)}`], { cwd })
  }
  await home.must('')
  assert.equal(home.read(home.state('notice')).match(/until you agree/g)?.length, 2)
  home.env.DREAM_EXCLUDE = hidden
  fs.rmdirSync(gone)
  await home.must('')
  assert.doesNotMatch(home.read(home.state('notice')), /until you agree/)
})
