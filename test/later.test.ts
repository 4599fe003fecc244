// What a person changes after a night: a decision, an exclusion, one project's share of a run, or the day.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { inProcess } from './call.ts'
import { answers, day, given, NPM, REPLACES } from './given.ts'
import { ago, write } from './home.ts'

test('a rejection is taken back by accepting the same line', async () => {
  const home = inProcess()
  home.session(['I prefer tabs in scripts'])
  await home.must('deep')
  const [{ id }] = await home.json('review')
  await home.must(`promote --reject ${id}`)
  await home.must(`promote --accept ${id}`)
  assert.match(home.index(), /tabs in scripts/)
  assert.deepEqual(
    (await home.json('lessons')).map(({ status }) => status),
    ['saved'],
  )
})

test('of two replacements for one line, the later takes the place of the first in review', async () => {
  const home = given(NPM, ['Always install packages with pnpm'], [REPLACES], { DREAM_APPLY: 'review' })
  await home.must('consolidate')
  home.session(['Always install packages with bun'])
  await home.must('consolidate')
  assert.match(home.open().join('\n'), /^- \[ \] Always install packages with bun .*$/)
  home.tick()
  await home.must('promote')
  assert.match(home.notes()['feedback_npm.md'], /^Always install packages with bun \(Updated .*with npm\./m)
  assert.doesNotMatch(home.text(), /pnpm/)
})

test('a replacement that was accepted first gives way to a later one', async () => {
  const home = given(NPM, ['Always install packages with pnpm'], [REPLACES], { DREAM_APPLY: 'review' })
  await home.must('consolidate')
  home.session(['Always install packages with bun'])
  home.tick()
  await home.must('promote')
  answers(home, [{ relation: 'replaces', lesson: 'with pnpm' }])
  await home.must('consolidate')
  home.tick()
  await home.must('promote')
  assert.match(home.notes()['feedback_npm.md'], /^Always install packages with bun \(Updated .*pnpm.*with npm\./m)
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
  assert.doesNotMatch(home.calls('deep').at(-1).prompt, /"waiting"|"project":"secret"/)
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

for (const mark of ' -x')
  test(`a secret in an edited line marked [${mark}] is never sent`, async () => {
    const home = inProcess()
    home.session(['I prefer tabs in scripts'])
    await home.must('deep')
    write(home.state('DREAMS.md'), home.diary().replace('- [ ] ', `- [${mark}] password=hunter22 `))
    home.session(['Always use pnpm'])
    await home.must('--yes')
    assert.match(home.calls('light')[0].prompt, /tabs in scripts/)
    assert.doesNotMatch(JSON.stringify(home.calls()), /hunter22/)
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
