import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { day } from './given.ts'
import { ago, note, reply, tree, typed, write } from './home.ts'

const sent = (home) => JSON.stringify(home.calls())
const folder = (home, name) => path.dirname(write(home.path('code', name, 'a'), ''))
const settings = (dir, text, name = 'settings.json') => write(path.join(dir, '.claude', name), text)

test('exclusions add up, and one in the wrong letter case holds', async () => {
  const home = inProcess({ DREAM_EXCLUDE: '~/code/three' })
  write(home.path('.claude/skills/dream/.dream-config'), 'DREAM_EXCLUDE=~/code/one\nDREAM_EXCLUDE=~/Code/TWO\n')
  for (const name of ['one', 'two', 'three', 'four'])
    home.session([`Always hide ${name}.`], { cwd: folder(home, name) })
  await home.must('--yes')
  assert.deepEqual(new Set(sent(home).match(/hide \w+/g)), new Set(['hide four']))
})

test('a subfolder that is excluded later is no longer sent: not its lessons, their notes or their index lines', async () => {
  const home = inProcess()
  const cwd = folder(home, 'app/client')
  fs.mkdirSync(path.join(home.app, '.git'))
  home.session(['Always bill Zebra monthly.', 'I prefer Zebra on Fridays.', 'Always push Zebra straight to main.'], {
    cwd,
  })
  await home.must('--yes')
  fs.rmSync(home.path('calls.jsonl'))
  home.env.DREAM_EXCLUDE = cwd
  home.remember({ 'theirs.md': note('theirs', 'Their note.') })
  home.session(['Always use tabs.'], { time: ago(0, 1) })
  home.session(['Always use spaces.'], { cwd: folder(home, 'site') })
  await home.must('')
  assert.deepEqual(new Set(home.calls().map(({ phase }) => phase)), new Set(['light', 'check', 'consolidate', 'deep']))
  assert.doesNotMatch(sent(home), /zebra/i)
})

test("a secret in someone's note is copied nowhere but the journal and the backup", async () => {
  const token = `ghp_${'Zq81madeUp'.repeat(3)}`
  const home = inProcess()
  home.remember({
    'MEMORY.md': `- [Gone](gone.md) — password: ${token}\n`,
    'ci.md': `CI pushes with ${token} since yesterday.\n`,
    'twin.md': `CI pushes with ${token} since yesterday.\n`,
  })
  home.session(['Always use tabs.'])
  let said = ''
  for (const line of ['--yes', 'review', 'review --json', 'forget twin.md', 'page', 'excerpt'])
    said += (await home.must(line)).all
  const holders = Object.entries(tree(home.dir)).flatMap(([name, text]) => (text.includes('Zq81madeUp') ? name : []))
  assert.deepEqual(
    holders.filter((name) => !/dream\/journal\/|memory-backup-/.test(name)).map((name) => path.basename(name)),
    ['archive.md', 'ci.md'],
  )
  assert.match(home.index(), /ci.md\) — CI pushes with \W+secret/)
  assert.doesNotMatch(said, /Zq81madeUp/)
})

test('with memory off, or a privacy setting that cannot be read, nothing is sent, and memory and doctor say why', async () => {
  for (const [place, text, why] of [
    [
      (home) => home.dir,
      '{"env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}}',
      /by CLAUDE_CODE_DISABLE_AUTO_MEMORY in ~\/.claude/,
    ],
    [
      (home) => home.app,
      '{"env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": true}}',
      /by CLAUDE_CODE_DISABLE_AUTO_MEMORY in ~\/code/,
    ],
    [(home) => home.app, '{"autoMemoryEnabled": false,}', /settings.json may turn memory off.*not valid JSON/],
    [(home) => home.app, Buffer.from('\uFEFF{"autoMemoryEnabled": false}', 'utf16le'), /not readable UTF-8/],
  ]) {
    const home = inProcess()
    const file = settings(place(home), text)
    home.remember({ 'MEMORY.md': '- A note.\n' })
    home.session(['Always use tabs.'])
    for (const line of ['--yes', 'memory', 'doctor']) assert.match((await home.call(line)).all, why)
    assert.deepEqual([home.calls(), home.index()], [[], '- A note.\n'])
    fs.rmSync(file)
    await home.must('')
    assert.equal(/tabs/.test(home.index()), !/DISABLE/.test(why.source), 'only what waited for a repair is read')
  }
})

test("a folder that a repository's settings choose is not sent until the person agrees to that project", async () => {
  const home = inProcess()
  const index = write(home.path('diary/MEMORY.md'), '- A private note.\n')
  settings(home.app, '{"autoMemoryDirectory": "~/diary"}')
  home.session(['Always use tabs.'])
  const { all } = await home.must('--yes')
  assert.match(all, /puts its memory in ~\/diary.*consolidate --yes --project '~\/code\/app'/)
  assert.deepEqual(home.calls(), [])
  await home.must('consolidate --yes --project ~/code/app')
  home.session(['Always squash.'], { time: ago(0, 1) })
  await home.must('')
  assert.match(home.read(index), /tabs[\s\S]*squash/)
})

test('doctor names an exclusion that is gone', async () => {
  const home = inProcess({ DREAM_EXCLUDE: '~/code/app:~/code/renamed' })
  assert.match((await home.call('doctor')).stdout, /DREAM_EXCLUDE has ~\/code\/renamed, which is not there/)
})

test("a link in a repository's own memory folder cannot have an outside file sent", async () => {
  const home = inProcess()
  settings(home.app, '{"autoMemoryDirectory": "~/code/app/mem"}')
  fs.mkdirSync(path.join(home.app, 'mem'))
  fs.symlinkSync(write(home.path('diary/private.md'), '- A private note.\n'), path.join(home.app, 'mem/MEMORY.md'))
  home.session(['Always use tabs.'])
  await home.must('--yes')
  assert.deepEqual(home.calls(), [])
})

test('a diff shows no secret whose label is on another line', async () => {
  const home = inProcess()
  const key = `-----BEGIN RSA PRIVATE KEY-----\n${'Zq81madeUp\n'.repeat(9)}-----END RSA PRIVATE KEY-----`
  const body = `The nightly deploy job pushes with ghp_${'Zq81madeUp'.repeat(3)}\nPassword:\nZq81madeUp!x\n${key}\nRotated yesterday.`
  home.remember({ 'MEMORY.md': '- [CI](ci.md)\n', 'ci.md': note('ci', body, 'project', 'CI') })
  for (const line of ['--yes', 'forget ci.md']) {
    await home.must(line)
    assert.doesNotMatch(JSON.stringify([tree(home.path('plan-viewer')), tree(home.path('.claude/logs'))]), /Zq81/)
  }
})

test('a password that Claude asked for is not sent, from a transcript, a log or the history of prompts', async () => {
  const home = inProcess({ DREAM_LOG_DIR: '~/logs' })
  home.session([reply('What is the database password?'), 'Tr0ub4dor&3', 'Always use tabs.'])
  const log = `---\nrecord_kind: dialogue\ndate: ${ago(1)}\nproject: ${home.app}\n---\nClaude: Password?\nUser: Tr0ub4dor&4\n\nAlways squash.`
  write(home.path('logs/talk.md'), log)
  const line = (display) => JSON.stringify({ display, timestamp: Date.parse(ago(20)), project: home.app })
  write(home.path('.claude/history.jsonl'), ['Tr0ub4dor&5', 'Always rebase.'].map(line).join('\n'))
  await home.must('--yes --since all')
  for (const words of [/use tabs/, /Always squash/, /Always rebase/]) assert.match(sent(home), words)
  assert.doesNotMatch(sent(home), /Tr0ub/)
})

test('words that Claude wrote and the person only accepted wait for review', async () => {
  const home = inProcess()
  const label = 'Always squash commits (Recommended)'
  const toolUseResult = { questions: [{ question: 'How?', options: [{ label }] }], answers: { 'How?': label } }
  home.session([
    typed('Always write a changelog entry.', { promptSource: 'suggestion_accepted' }),
    typed([{ type: 'tool_result', content: 'Answered' }], { toolUseResult }),
    'Always use tabs.',
  ])
  await home.must('--yes')
  assert.match(home.index(), /tabs/)
  assert.doesNotMatch(home.index(), /changelog|squash/)
  assert.match(home.open().join('\n'), /changelog.*a suggestion that Claude wrote/)
  assert.match(home.open().join('\n'), /squash.*an option that Claude wrote/)
})

test('words from a project that is excluded later are not sent again', async () => {
  const home = inProcess()
  const secret = home.path('code/secret')
  for (const cwd of [home.app, secret]) home.session(['Always deploy with zeppelin'], { cwd, time: ago(9) })
  await home.must(`${day(9)} --yes`)
  assert.match(home.open().join(), /zeppelin.*rules\/dream\.md/)
  home.env.DREAM_EXCLUDE = secret
  home.session(['I prefer short answers'])
  await home.must('deep')
  assert.doesNotMatch(home.calls('deep').at(-1).prompt, /"waiting"|"project":"secret"/)
})

test("an excluded project's worktree stays excluded after it is removed", async () => {
  const home = inProcess()
  const [main, worktree] = [home.path('code/secret'), home.path('elsewhere')]
  write(`${main}/.git/worktrees/w/commondir`, '../..\n')
  write(`${worktree}/.git`, `gitdir: ${main}/.git/worktrees/w\n`)
  home.env.DREAM_EXCLUDE = main
  home.session(['Always deploy with zeppelin'], { cwd: worktree })
  await home.must('light')
  fs.rmSync(worktree, { recursive: true })
  await home.must(day(0))
  assert.deepEqual(home.calls(), [])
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
