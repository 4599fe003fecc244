// What a person changes after a night: a decision, an exclusion, one project's share of a run, or the day.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { inProcess } from './call.ts'
import { day, given, NPM, SUPERSEDE } from './given.ts'
import { ago, write } from './home.ts'

test('a rejection is taken back by accepting the same line', async () => {
  const home = inProcess()
  home.session(['I prefer tabs in scripts'])
  await home.must('deep')
  const [{ id }] = await home.json('review')
  await home.must(`promote --reject ${id}`)
  await home.must(`promote --accept ${id}`)
  assert.match(home.index(), /tabs in scripts/)
  assert.doesNotMatch(home.read(home.state('verdicts.json')), /tabs/)
})

for (const order of [
  ['pnpm', 'bun'],
  ['bun', 'pnpm'],
])
  test(`of two replacements for one line, the later wins when ${order[0]} is accepted first`, async () => {
    const home = given(NPM, ['Always install packages with pnpm'], [SUPERSEDE], { DREAM_APPLY: 'review' })
    await home.must('consolidate')
    home.session(['Always install packages with bun'])
    await home.must('consolidate')
    const items = await home.json('review')
    for (const tool of order) await home.must(`promote --accept ${items.find(({ text }) => text.endsWith(tool)).id}`)
    assert.match(home.notes()['feedback_npm.md'], /^Always install packages with bun \(Updated .*with npm\./m)
    assert.equal(/\[!\].*with bun" later/.test(home.diary()), order[0] === 'bun')
  })

test('words from a project that is excluded later are not sent again', async () => {
  const home = inProcess()
  const secret = home.path('code/secret')
  for (const cwd of [home.app, secret]) home.session(['Always deploy with zeppelin'], { cwd, time: ago(9) })
  await home.must(`${day(9)} --yes`)
  assert.match(home.open().join(), /zeppelin.*CLAUDE\.md/)
  home.env.DREAM_EXCLUDE = secret
  home.session(['I prefer short answers'])
  await home.must('deep')
  assert.doesNotMatch(home.calls('deep').at(-1).prompt, /"awaiting"/)
})

test("an excluded project's worktree stays excluded after it is removed", async () => {
  const home = inProcess()
  const [main, tree] = [home.path('code/secret'), home.path('elsewhere')]
  write(`${main}/.git/worktrees/w/commondir`, '../..\n')
  write(`${tree}/.git`, `gitdir: ${main}/.git/worktrees/w\n`)
  home.env.DREAM_EXCLUDE = main
  home.session(['Always deploy with zeppelin'], { cwd: tree })
  await home.must('light')
  fs.rmSync(tree, { recursive: true })
  await home.must(day(0))
  assert.deepEqual(home.calls(), [])
})

test('a log that names its project goes there, or nowhere if that is excluded', async () => {
  const home = inProcess()
  Object.assign(home.env, { DREAM_LOG_DIR: home.path('brain'), DREAM_EXCLUDE: home.path('code/secret') })
  home.session(['Carry on'], { time: ago(30) })
  for (const name of ['App', 'secret'])
    write(
      home.path(`brain/${day(1)}-${name}.md`),
      `---\nrecord_kind: dialogue\nproject: ${name}\n---\nUser: Use ${name}`,
    )
  const { project, text } = await home.json('gather')
  assert.deepEqual([project, text], [home.app, 'Use App'])
})

test('a secret in a rejected or edited line is masked in the prompt', async () => {
  const home = inProcess()
  home.session(['I prefer tabs in scripts'])
  await home.must('deep')
  write(home.state('DREAMS.md'), home.diary().replace('- [ ] ', '- [ ] password=hunter22 '))
  home.session(['Always use pnpm'])
  await home.must('--yes')
  const sent = JSON.stringify(home.calls())
  assert.deepEqual([/password=\[secret\]/.test(sent), /hunter22/.test(sent)], [true, false])
})

test('undo for one project keeps the whole run in the history', async () => {
  const home = inProcess()
  const other = home.path('code/other')
  home.session(['Always use pnpm'])
  home.session(['Never push to main'], { cwd: other })
  const { run } = await home.json('--yes')
  await home.must(`undo --project ${home.app}`)
  assert.deepEqual([home.notes(), /main/.test(home.index(other))], [{}, true])
  assert.match((await home.must(`history ${run}`)).stdout, /app \(undone\)[\s\S]*\+Always use pnpm/)
  assert.match((await home.must(`undo ${run} --project ${home.app}`)).stdout, /nothing to undo/)
  await home.must('undo')
  assert.deepEqual(home.notes(other), {})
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

test('status counts one project, names a mistyped one, and refuses a stray word', async () => {
  const home = inProcess()
  home.session(['I prefer tabs in scripts'])
  await home.must('deep')
  assert.equal((await home.json(`status --project ${home.app}`)).awaiting, 1)
  assert.match((await home.must(`status --project ${home.app}x`)).all, /There is no folder[\s\S]*nothing awaits/)
  for (const word of ['status', 'memory', 'review', 'install']) assert.equal((await home.call(`${word} app`)).code, 2)
})
