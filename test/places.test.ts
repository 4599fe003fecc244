import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { inProcess } from './call.ts'
import { answers, NPM, REPLACES } from './given.ts'
import { ago, note, scratch, slug, write } from './home.ts'
import { settingsOf } from './installed.ts'

const git = (home, line) =>
  home.exec('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...line.split(' ')])
const statuses = async (home) =>
  (await home.json('lessons'))
    .filter(({ status }) => status !== 'superseded')
    .map(({ text, status, why = status }) => `${why} ${text}`)

/** A repository with a saved lesson, a forgotten one, a guard, and consent for itself alone. */
async function lived(settings) {
  const home = inProcess(settings)
  for (const line of ['init -q', 'commit -q --allow-empty -m first']) await git(home, line)
  home.session(['Always use tabs.', 'Never use yarn.'], { time: ago(3) })
  await home.must(`consolidate --yes --project ${home.app}`)
  await home.must('forget yarn')
  await home.must('guard add --command yarn --reason No --yes')
  return home
}

/** The test's process needs a folder to stand in. */
function rename(home, to, from = home.app) {
  fs.renameSync(from, to)
  home.app = to
  return from
}

for (const [name, settings, bringsMemory] of [
  ['its memory stayed behind', {}, false],
  ['its memory was brought along', {}, true],
  ['its memory is inside it', { DREAM_MEMORY_TYPE: 'project-root' }, false],
])
  test(`one offer follows a project that moved, when ${name}`, async () => {
    const home = await lived(settings)
    const old = rename(home, home.path('code/renamed'))
    if (bringsMemory) fs.renameSync(path.dirname(home.memory(old)), path.dirname(home.memory()))
    const index = () => (settings.DREAM_MEMORY_TYPE ? home.read(path.join(home.app, 'MEMORY.md')) : home.index())
    home.session(['Never use yarn.'])
    assert.doesNotMatch((await home.must('')).all, /deleted/)
    assert.deepEqual(
      home.open().map((line) => line.split(' (')[0]),
      ['- [ ] Move the memory and lessons of ~/code/app to ~/code/renamed'],
    )
    home.tick()
    await home.must('promote')
    assert.match((await home.must('why tabs')).stdout, /“Always use tabs.”\n.*Changed/)
    assert.deepEqual([home.notes(old), (await home.json('guard list'))[0].project], [{}, home.app])
    home.session(['Never use yarn.', 'Always squash.'], { time: ago(0, 1) })
    assert.doesNotMatch((await home.must('')).all, /deleted/)
    assert.deepEqual([index().match(/use tabs|yarn|Always squash/g), home.open()], [['use tabs', 'Always squash'], []])
  })

test('a move keeps the notes of both places, and can be undone', async () => {
  const home = await lived()
  const before = home.notes()
  const [file] = Object.keys(before).filter((name) => name !== 'MEMORY.md')
  const old = rename(home, home.path('code/renamed'))
  home.remember({ 'MEMORY.md': `- [Theirs](${file}) — theirs\n`, [file]: note('theirs', 'A newer note.') })
  const theirs = home.notes()
  home.session(['Go on'])
  await home.must('')
  home.tick(/Move the memory/)
  await home.must('promote')
  assert.match(home.index(), /theirs\n- .*_moved.md\) — Always use tabs/)
  assert.match((await home.must('why tabs')).stdout, /“Always use tabs.”/)
  await home.must('undo')
  assert.deepEqual([home.notes(old), home.notes(), (await home.json('guard list'))[0].project], [before, theirs, old])
  assert.match((await home.must('why tabs')).stdout, /“Always use tabs.”/)
})

test('a linked note and a picture move with their store, and go back with it', async () => {
  const home = await lived()
  const linked = write(home.path('shared/team.md'), note('team', 'The platform team reviews.'))
  const oldStore = home.memory()
  fs.symlinkSync(path.relative(oldStore, linked), `${oldStore}/team.md`)
  write(`${oldStore}/plan.png`, 'picture')
  fs.appendFileSync(`${oldStore}/MEMORY.md`, '- [Team](team.md) — who reviews\n')
  rename(home, home.path('code/renamed'))
  home.session(['Go on'])
  await home.must('')
  home.tick(/Move the memory/)
  await home.must('promote')
  assert.doesNotMatch((await home.must('')).all, /Another writer|does not exist/)
  assert.match(home.index(), /team\.md/)
  assert.deepEqual(
    [fs.realpathSync(`${home.memory()}/team.md`), home.read(`${home.memory()}/plan.png`)],
    [linked, 'picture'],
  )
  await home.must('undo')
  assert.equal(fs.readlinkSync(`${oldStore}/team.md`), path.relative(oldStore, linked))
})

const EARLIER_MOVE = JSON.stringify({
  from: { project: '/gone/a', dir: '/gone/a/memory' },
  to: { project: '/gone/b', dir: '/gone/b/memory' },
  run: '20200101-000000',
  time: '2020-01-01T00:00:00.000Z',
})

test('a damaged line in the record of moves is named by its file and number, and memory is left alone', async () => {
  const home = await lived()
  const before = home.notes()
  home.session(['Always squash.'])
  for (const damaged of ['{"from":', 'null', '{}', '{"from":{"dir":"/a"},"to":{"dir":"/b"}}']) {
    write(home.state('moves.jsonl'), `${EARLIER_MOVE}\n\n${damaged}`)
    for (const line of ['dream.ts status', 'dream.ts']) {
      const { code, stderr } = await home.run(line)
      assert.equal(code, 1)
      assert.match(stderr, /moves\.jsonl, line 3: .*Fix or remove it/)
    }
  }
  assert.deepEqual(home.notes(), before)
})

test('a record of moves that an editor saved with a byte order mark and no last line end takes a further move', async () => {
  const home = await lived()
  const edited = `\uFEFF${EARLIER_MOVE}`
  write(home.state('moves.jsonl'), edited)
  rename(home, home.path('code/renamed'))
  home.session(['Go on'])
  await home.must('')
  home.tick(/Move the memory/)
  await home.must('promote')
  await home.must('status')
  assert.match(home.index(), /Always use tabs/)
  await home.must('undo')
  assert.equal(home.read(home.state('moves.jsonl')), edited)
})

test('a second clone is not a move, even once the first is gone', async () => {
  const home = await lived()
  const clone = home.path('code/clone')
  await git(home, `clone -q . ${clone}`)
  for (const isGone of [false, true]) {
    if (isGone) {
      fs.rmSync(home.app, { recursive: true })
      home.app = clone
    }
    home.session([`Go on ${isGone}`], { cwd: clone })
    assert.doesNotMatch((await home.must('')).all, /Move the memory/)
  }
})

test('on a second machine, doctor names the old home, install repairs it, and the ledger holds', async () => {
  const first = await lived()
  await first.must('install --yes --no-schedule')
  const second = inProcess({}, path.join(path.dirname(scratch().dir), 'other'))
  fs.cpSync(first.dir, second.dir, { recursive: true, verbatimSymlinks: true })
  fs.rmSync(first.dir, { recursive: true })
  assert.match((await second.call('doctor')).stdout, /✗ node .*for another home folder/)
  await second.must('install --yes --no-schedule')
  assert.ok(![JSON.stringify(settingsOf(second)), second.read(second.state('hook.sh'))].join().includes(first.dir))
  assert.doesNotMatch((await second.call('doctor')).stdout, /✗ (node|hooks|guards)/)
  second.session(['Never use yarn.', 'Always squash.'])
  assert.doesNotMatch((await second.must('')).all, /deleted/)
  assert.deepEqual(await statuses(second), [
    'saved Always use tabs.',
    'saved Always squash.',
    'forgotten Never use yarn.',
  ])
  assert.deepEqual(second.index().match(/— .*/g), ['— Always use tabs.', '— Always squash.'])
  assert.ok(!fs.existsSync(first.dir))
})

function linked(home, project = home.app) {
  fs.mkdirSync(home.path('disk/notes'), { recursive: true })
  fs.mkdirSync(project, { recursive: true })
  fs.mkdirSync(path.dirname(home.memory(project)), { recursive: true })
  fs.symlinkSync(home.path('disk/notes'), home.memory(project))
}

test('a store whose disk is away waits, and has lost nothing', async () => {
  const home = inProcess()
  linked(home)
  home.session(['Always use tabs.'], { time: ago(2) })
  await home.must('--yes')
  fs.renameSync(home.path('disk'), home.path('away'))
  home.session(['Always squash.'])
  assert.match((await home.must('')).all, /is not there.* waits/)
  fs.renameSync(home.path('away'), home.path('disk'))
  await home.must('')
  assert.deepEqual(await statuses(home), ['saved Always use tabs.', 'saved Always squash.'])
})

test('two clones that link to one folder are one store', async () => {
  const home = inProcess()
  const clone = home.path('code/a-clone')
  linked(home)
  home.session(['Never use yarn.'], { time: ago(2) })
  await home.must(`consolidate --yes --project ${home.app}`)
  linked(home, clone)
  await home.must('forget yarn')
  home.session(['Never use yarn.', 'Always squash.'], { cwd: clone })
  assert.doesNotMatch((await home.must('')).all, /Another writer/)
  assert.deepEqual([home.index().match(/— .*/g), (await home.json('memory')).length], [['— Always squash.'], 1])
})

test('memory goes where Claude Code loads it: a relative folder is ignored, and a project name replaces the slug', async () => {
  for (const [env, name] of [
    [{ CLAUDE_CODE_PROJECT_DIR_NAME: 'named' }, null],
    [{ CLAUDE_CODE_PROJECT_DIR_NAME: 'named', CLAUDE_CONFIG_DIR: '~/.claude' }, 'named'],
    [{ CLAUDE_CODE_PROJECT_DIR_NAME: 'a b/c', CLAUDE_CONFIG_DIR: '~/.claude' }, null],
  ]) {
    const home = inProcess(env)
    write(home.path('.claude/settings.json'), '{"autoMemoryDirectory": "notes"}')
    home.session(['Always use tabs.'])
    await home.must('--yes')
    assert.match(home.read(home.path('.claude/projects', name ?? slug(home.app), 'memory/MEMORY.md')), /tabs/)
  }
})

test("Claude's own notes inside the repository are superseded, and its other files are not touched", async () => {
  const home = inProcess()
  const dir = path.join(home.app, 'docs')
  write(home.path('.claude/settings.json'), JSON.stringify({ autoMemoryDirectory: dir }))
  for (const [name, text] of Object.entries({ ...NPM, 'guide.md': 'A private guide.\n' }))
    fs.utimesSync(write(path.join(dir, name), text), new Date(ago(9)), new Date(ago(9)))
  home.session(['Always install packages with pnpm.'])
  answers(home, [REPLACES])
  await home.must('--yes')
  assert.doesNotMatch(home.read(path.join(dir, 'MEMORY.md')), /with npm|guide/)
  assert.match(home.read(path.join(dir, 'feedback_npm.md')), /with pnpm.*previously: Install packages with npm/)
  assert.doesNotMatch(JSON.stringify(home.calls()), /private guide/)
})

test('where two names share one memory folder, that is said, and each line names its project', async () => {
  const home = inProcess()
  const [one, two] = ['経理', '営業'].map((name) => path.dirname(write(home.path('code', name, 'a'), '')))
  home.session(['金額は必ず円で書く。'], { cwd: one, time: ago(2) })
  await home.must('--yes')
  home.session(['金額は必ずドルで書く。'], { cwd: two })
  answers(home, [{ relation: 'replaces', lesson: '円' }])
  assert.match((await home.must('')).stdout, /~\/code\/営業 and ~\/code\/経理 share this memory/)
  assert.deepEqual(home.index(one).match(/— .*/g), ['— 経理: 金額は必ず円で書く。', '— 営業: 金額は必ずドルで書く。'])
  assert.match((await home.must('memory')).stdout, /share this memory/)
  assert.deepEqual(await statuses(home), ['saved 経理: 金額は必ず円で書く。', 'saved 営業: 金額は必ずドルで書く。'])
})

test('an absolute DREAM_MEMORY_PATH takes in a second project only when asked', async () => {
  for (const type of ['openclaw', 'project-root']) {
    const home = inProcess({ DREAM_MEMORY_TYPE: type, DREAM_MEMORY_PATH: '~/code/app/memory' })
    const other = path.dirname(write(home.path('code/other/a'), ''))
    const index = () => home.read(home.path('code/app/memory/MEMORY.md'))
    home.session(['Always use tabs.'])
    home.session(['Always use spaces.'], { cwd: other })
    await home.must('--yes')
    assert.deepEqual(index().match(/\w+: Always.*/g), ['app: Always use tabs.'])
    assert.match(home.open().join(), /spaces.*another project's memory/)
    home.session(['Always squash.'], { cwd: other, time: ago(0, 1) })
    await home.must(`consolidate --yes --project ${other}`)
    assert.match(index(), /other: Always squash/)
  }
})

test('an offer does not outlive a move back, and a new project at the old path takes no lesson', async () => {
  const home = await lived()
  const old = rename(home, home.path('code/renamed'))
  home.session(['Go on'])
  await home.must('')
  home.tick(/Move the memory/)
  const ticked = home.diary()
  rename(home, old)
  assert.match((await home.must('promote --dry-run')).all, /Not applied, because the folder has moved again/)
  rename(home, home.path('code/renamed'))
  assert.deepEqual([home.diary(), (await home.json('promote')).accepted.length], [ticked, 1])
  fs.mkdirSync(old)
  home.session(['Something else'], { cwd: old, time: ago(0, -1) })
  await home.must('')
  assert.match((await home.must('why tabs')).stdout, /“Always use tabs.”/)
  assert.deepEqual(home.open(), [])
})
