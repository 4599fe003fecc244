// What release 01126fa promised in its manual, hooks, jobs and pages, tried on a home that it wrote.
// A change that needs an edit here breaks somebody's installation. So this looks only at exit codes, JSON fields, ids
// and the person's own files, never at wording or at dream's state. A start costs a second, so each checks several things.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import {
  assertHas,
  assertLacks,
  diaryPath,
  fire,
  hooks,
  jobsIn,
  json,
  memory,
  NODE,
  run,
  runCronJob,
  runLaunchdJob,
  runSystemdJob,
  settingsPath,
  sh,
  textOf,
  until,
} from '../released/drive.ts'
import { HAD, QUOTE, TEXT } from '../released/format-1/story.ts'
import { markdownIn, ROOT, read, releasedHome, slug, write } from '../released/home.ts'

const NEW = 'Always round totals to whole cents.'
const BLOG = 'Always write headings in sentence case.'
const AXES = { relevance: 0.9, frequency: 0.8, recency: 0.7, diversity: 0.5 }
const NIGHT = {
  ...{ day: 'string', messages: 'number', kept: 'number', rejected: 'number', changes: 'number' },
  ...{ queued: 'number', calls: 'number', usd: 'number', errors: 'array', run: 'string|null' },
}
const OUTCOME = { accepted: 'array', rejected: 'array', unfit: 'array', errors: 'array' }

const rows = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

/** More fields may come; these must stay. */
function assertFields(object, fields) {
  for (const [name, types] of Object.entries(fields)) {
    const value = object[name]
    const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value
    assert.ok(types.split('|').includes(type), `${name} is ${type}, not ${types}`)
  }
}
const calls = (home) => rows(read(home.at('calls.jsonl')))
const configure = (home, line) => fs.appendFileSync(home.at('.claude/skills/dream/.dream-config'), `${line}\n`)
const pageOf = (home) => read(home.at('plan-viewer/dreams.html'))

/** The command on the release's page that ends in these words. */
function printed(home, words) {
  const commands = [...pageOf(home).matchAll(/<code>(~.*?)<\/code>|data-start="(.*?)"/g)].map(([, a, b]) => a ?? b)
  return commands.find((command) => command.endsWith(` ${words}`)) ?? assert.fail(`The page has no "${words}".`)
}

// Looking

test('review lists the waiting items under their old ids, with their quotes', async () => {
  const home = releasedHome()
  const items = await json(home, ['review'])
  assert.deepEqual(items.map(({ id }) => id).sort(), Object.values(home.ids).sort())
  for (const item of items)
    assertFields(item, {
      ...{ id: 'string', text: 'string', op: 'string', project: 'string', dir: 'string' },
      ...{ day: 'string', evidence: 'array', diff: 'string' },
    })
  const lesson = items.find(({ id }) => id === home.ids.waiting)
  assertFields(lesson, { doubt: 'string', axes: 'object', score: 'number' })
  assertFields(lesson.axes, { relevance: 'number', frequency: 'number', recency: 'number', diversity: 'number' })
  assert.deepEqual([lesson.text, lesson.project, lesson.dir], [TEXT.waiting, home.shop, home.store()])
  assert.equal(lesson.evidence[0].quote, QUOTE.waiting)

  const { stdout } = await run(home, ['review.ts', '--project', home.blog])
  assertHas(stdout, home.ids.unagreed)
  assertLacks(stdout, home.ids.waiting)
})

test('status, failing and excerpt carry on from the last night of the release', async () => {
  const home = releasedHome()
  const status = await json(home, ['status'])
  assertFields(status, { last: 'string', gate: 'object', failures: 'array', spending: 'object', stores: 'array' })
  assert.deepEqual([status.last.slice(0, 10), status.awaiting, status.failing], [home.days.last, 5, 1])
  assertHas(await json(home, ['failing']), HAD.prices)
  assertHas((await run(home, ['excerpt'])).stdout, '🌙', 'a shop that counted in cents')
})

test('memory reports each store, and with --strict exits 1 on a finding', async () => {
  const home = releasedHome()
  fs.appendFileSync(path.join(home.store(), 'MEMORY.md'), '- [Gone](gone.md) — nothing\n')
  const shop = (await json(home, ['memory'])).find(({ dir }) => dir === home.store())
  assertFields(shop, {
    ...{ project: 'string', lines: 'number', chars: 'number', unloaded: 'array', deadLinks: 'array' },
    ...{ orphans: 'array', duplicates: 'array', relativeDates: 'array', staleReferences: 'array' },
  })
  assert.deepEqual(shop.deadLinks, ['gone.md'])

  fs.cpSync(home.store(), home.at('elsewhere', slug(home.shop), 'memory'), { recursive: true })
  const env = { DREAM_MEMORY_PATH: '~/elsewhere' }
  const [moved] = await json(home, ['memory.ts', '--strict', '--project', home.shop], { env, code: 1 })
  assert.equal(moved.dir, home.at('elsewhere', slug(home.shop), 'memory'))
})

test('why shows the words behind a memory after its transcript is gone', async () => {
  const home = releasedHome()
  const folder = path.dirname(home.store())
  for (const name of fs.readdirSync(folder)) if (name.endsWith('.jsonl')) fs.rmSync(path.join(folder, name))
  assertHas(await json(home, ['why', 'linter']), QUOTE.saved, home.runs.first)
})

test('history lists the old runs under their ids, and shows the diff of one', async () => {
  const home = releasedHome()
  assertHas(await json(home, ['history']), ...Object.values(home.runs))
  const { stdout } = await run(home, ['journal.ts', home.runs.first])
  assertHas(stdout, `-${HAD.npm}`, `+${TEXT.superseding}`)
})

test('page writes the day, the latest and the index where DREAM_VIEWER_DIR says, and opens it', async () => {
  const home = releasedHome()
  const env = { DREAM_VIEWER_DIR: '~/pages', DREAM_LANG: 'ja' }
  await run(home, ['page', home.days.last, '--open', '--project', home.shop], { env })
  const name = `dreams-${home.days.last}.html`
  for (const file of [name, 'dreams.html']) {
    assertHas(read(home.at('pages', file)), home.ids.waiting, 'lang="ja"')
    assertLacks(read(home.at('pages', file)), home.ids.unagreed)
  }
  assertHas(read(home.at('pages/index.html')), name)
  await until(() => (read(home.at('open.log')) + read(home.at('xdg-open.log'))).includes(name))
})

// Deciding

test("the page's apply.ts command prints the diff of one item and changes nothing", async () => {
  const home = releasedHome()
  const before = home.notes()
  const { stdout } = await sh(home, printed(home, `apply.ts ${home.ids.chore}`), { cwd: home.dir })
  assertHas(stdout, 'project_shelves.md')
  assertLacks(stdout, TEXT.waiting)
  assert.deepEqual(home.notes(), before)
})

test("the page's promote.ts command accepts every kind of item, and rejects one", async () => {
  const home = releasedHome()
  const { waiting, replacing, offer, chore, unagreed } = home.ids
  const words = `--accept ${waiting} ${replacing} ${offer} ${chore} --reject ${unagreed} --json`
  const outcome = JSON.parse((await sh(home, `${printed(home, 'promote.ts')} ${words}`, { cwd: home.dir })).stdout)
  assertFields(outcome, OUTCOME)
  assert.deepEqual([outcome.accepted.length, outcome.rejected, outcome.unfit], [4, [TEXT.unagreed], []])
  assert.ok(outcome.accepted.includes(TEXT.waiting))
  assertHas(memory(home), TEXT.waiting)
  assertHas(memory(home)['reference_staging.md'], TEXT.replacing)
  assertHas(read(path.join(home.shop, 'CLAUDE.md')), '# Shop\n', HAD.prices)
  assert.equal(memory(home)['project_shelves.md'], undefined)
  assertHas(home.notes(), '141\\n142')
  assert.deepEqual(home.notes(home.blog), {})
})

test('promote applies the old DREAMS.md: an edited tick, a rejection, one taken back and a line of your own', async () => {
  const home = releasedHome()
  const edited = 'Keep a summary to two lines.'
  const diary = read(diaryPath(home))
    .replace(`- [ ] ${TEXT.waiting}`, `- [x] ${NEW}\n- [x] ${edited}`)
    .replace(`- [ ] ${TEXT.replacing}`, `- [-] ${TEXT.replacing}`)
    .replace(`- [-] ${TEXT.rejected}`, `- [x] ${TEXT.rejected}`)
  write(diaryPath(home), diary)
  const outcome = await json(home, ['promote'])
  assert.deepEqual(outcome.accepted.sort(), [NEW, edited, TEXT.rejected].sort())
  assert.deepEqual(outcome.rejected, [TEXT.replacing])
  assertHas(memory(home), NEW, edited, TEXT.rejected, HAD.staging)
  assertLacks(memory(home), TEXT.waiting, TEXT.replacing)
})

test('promote --to-claude-md writes only with --yes, and with --global to your own file', async () => {
  const home = releasedHome()
  await run(home, ['promote', '--to-claude-md', 'linter'])
  await run(home, ['promote.ts', '--to-claude-md', 'linter', '--global', '--yes'])
  assert.equal(read(path.join(home.shop, 'CLAUDE.md')), '# Shop\n')
  assertHas(read(home.at('.claude/CLAUDE.md')), TEXT.saved)
})

// Taking back

test("undo gives the files of the release's last run their bytes back, and the page's command undoes an older one", async () => {
  const home = releasedHome()
  await run(home, ['undo.ts'])
  assert.deepEqual(home.notes(), home.beforeLatest)
  await sh(home, printed(home, `undo ${home.runs.forget}`), { cwd: home.dir })
  assertHas(memory(home), TEXT.forgotten)
})

test('forget removes a memory by its words, or a note by its name', async () => {
  const home = releasedHome()
  await run(home, ['forget', 'linter'])
  await run(home, ['forget.ts', 'reference_staging.md', '--project', home.shop], { cwd: home.dir })
  assertLacks(memory(home), TEXT.saved, HAD.staging)
  assertHas(memory(home), TEXT.latest, HAD.prices)
})

test('restore brings back a note whose loss the release recorded', async () => {
  const home = releasedHome()
  await run(home, ['restore', 'reference_vault.md'])
  assertHas(memory(home)['reference_vault.md'], HAD.vault)
})

// Nights

test('light and deep print their prompts in a dry run, and never write memory', async () => {
  const home = releasedHome()
  const before = home.notes()
  home.type([NEW])
  const { stdout } = await run(home, ['light', '--dry-run', '--show-prompt'])
  assertHas(stdout, NEW)
  assertLacks(stdout.match(/^\{"id":.*/gm).join('\n'), TEXT.latest)
  assertHas((await run(home, ['deep', home.days.last, '--dry-run', '--show-prompt'])).stdout, TEXT.latest)
  assert.deepEqual(calls(home), [])

  const light = await json(home, ['light.ts'])
  assertFields(light, NIGHT)
  assert.deepEqual([light.messages, light.kept, light.run], [1, 1, null])
  assertFields(await json(home, ['deep.ts'], { env: { DREAM_MODEL: 'opus' } }), NIGHT)
  const models = calls(home).map(({ args }) => args[args.indexOf('--model') + 1])
  assert.deepEqual([models[0], models.at(-1)], ['haiku', 'opus'], 'the environment overrides .dream-config')
  assert.deepEqual(home.notes(), before)
})

test('consolidate shows its diff in a dry run, and --yes with --project agrees for that project', async () => {
  const home = releasedHome()
  const before = [home.notes(), read(diaryPath(home))]
  home.type([NEW])
  home.type([BLOG], { cwd: home.blog })
  assertHas((await run(home, ['consolidate', '--dry-run'])).stdout, NEW)
  assert.deepEqual([home.notes(), read(diaryPath(home))], before)

  const night = await json(home, ['consolidate.ts', '--yes', '--project', home.blog])
  assertFields(night, { ...NIGHT, run: 'string' })
  assertHas(memory(home, home.blog), BLOG, TEXT.unagreed)
  assert.deepEqual(home.notes(), before[0])
})

test('a night for an old DATE does not bring back what was rejected, forgotten, superseded or undone', async () => {
  const home = releasedHome()
  home.type([TEXT.undone, NEW], { time: Date.parse(home.days.first) })
  const night = await json(home, ['dream.ts', home.days.first])
  assertFields(night, NIGHT)
  assert.equal(night.day, home.days.first)
  assertHas(memory(home), NEW, TEXT.superseding)
  assertLacks(memory(home), TEXT.rejected, TEXT.forgotten, TEXT.undone)
  assertLacks(memory(home)['MEMORY.md'], HAD.npm)
})

test('DREAM_APPLY=review queues what would have been saved', async () => {
  const home = releasedHome()
  const before = home.notes()
  configure(home, 'DREAM_APPLY=review')
  home.type([NEW])
  assert.ok((await json(home, [])).queued > 0)
  assert.deepEqual(home.notes(), before)
  assert.ok(read(diaryPath(home)).includes(`- [ ] ${NEW}`))
})

test('a cap that is reached is no failure, a call that times out is one', async () => {
  const home = releasedHome()
  home.type([NEW])
  for (const cap of ['DREAM_MAX_CALLS', 'DREAM_MAX_USD']) await run(home, ['light'], { env: { [cap]: '0' } })
  assert.deepEqual(calls(home), [])
  write(home.at('slow'), '')
  const night = await json(home, ['light'], { env: { DREAM_TIMEOUT: '0.2' }, code: 1 })
  assertFields(night.errors, { 0: 'string' })
})

test('the other layouts and styles put a memory where the manual says', async () => {
  for (const [env, file] of [
    [{ DREAM_MEMORY_TYPE: 'openclaw' }, /^memory\/preferences\.md$/],
    [{ DREAM_MEMORY_TYPE: 'project-root', DREAM_MEMORY_STYLE: 'typed' }, /^(user|feedback)_[^/]+\.md$/],
  ]) {
    const home = releasedHome()
    home.type([BLOG], { cwd: home.blog })
    await run(home, ['consolidate', '--yes'], { env })
    const files = markdownIn(home.blog)
    assertHas(files[Object.keys(files).find((name) => file.test(name))] ?? '', BLOG)
    assert.deepEqual(home.notes(home.blog), {})
  }
})

test("dream follows Claude Code's CLAUDE_CONFIG_DIR, autoMemoryDirectory and autoMemoryEnabled", async () => {
  const home = releasedHome()
  home.type([NEW])
  home.type([BLOG], { cwd: home.blog })
  fs.mkdirSync(home.at('other'))
  fs.renameSync(home.at('.claude/projects'), home.at('other/projects'))
  write(path.join(home.shop, '.claude/settings.local.json'), '{"autoMemoryDirectory": "~/notes"}')
  write(path.join(home.blog, '.claude/settings.json'), '{"autoMemoryEnabled": false}')
  await run(home, ['consolidate', '--yes'], { env: { CLAUDE_CONFIG_DIR: home.at('other') } })
  assertHas(markdownIn(home.at('notes')), NEW)
  assertLacks(calls(home), BLOG)
})

// Hooks and jobs, as the release installed them

test('the old Stop hook is silent, and starts a night once enough sessions have been active', async () => {
  const home = releasedHome()
  home.type([NEW])
  await run(home, ['should-dream.ts', '--check'], { code: 1 })
  home.type(['Carry on.'])
  assert.deepEqual(await fire(home, 'Stop'), { stdout: '', stderr: '' })
  await until(() => textOf(memory(home)).includes(NEW))
  // A second run waits for the first, so the night has ended when this one has.
  await run(home, ['undo'])
  assertLacks(memory(home), NEW)
  assertFields(JSON.parse((await fire(home, 'SessionStart')).stdout), { systemMessage: 'string' })
})

test('with DREAM_TRIGGER=next-session the old hooks ask the next session to dream', async () => {
  const home = releasedHome()
  configure(home, 'DREAM_TRIGGER=next-session')
  home.type([NEW])
  await run(home, ['should-dream.ts', '--check'], { env: { DREAM_MIN_SESSIONS: '1' } })
  home.type(['Carry on.'])
  await run(home, ['should-dream.ts', '--check'], { env: { DREAM_MIN_HOURS: '100' }, code: 1 })
  await fire(home, 'Stop')
  assertHas(JSON.parse((await fire(home, 'SessionStart')).stdout).hookSpecificOutput.additionalContext, '/dream')
  assert.deepEqual(calls(home), [])
})

test('the old systemd night job saves where you agreed, and keeps out what you rejected or forgot', async () => {
  const home = releasedHome()
  home.type([NEW, TEXT.rejected, TEXT.forgotten])
  home.type([BLOG], { cwd: home.blog })
  const oldPage = pageOf(home)
  await runSystemdJob(home, 'night')
  assertHas(memory(home), NEW, TEXT.saved, TEXT.superseding, TEXT.latest)
  assertLacks(memory(home), TEXT.rejected, TEXT.forgotten, TEXT.undone)
  assert.deepEqual(home.notes(home.blog), {})
  assertHas(read(diaryPath(home)), BLOG, 'a shop that counted in cents')
  assert.notEqual(pageOf(home), oldPage)
  assertHas(read(home.at('plan-viewer/index.html')), `dreams-${home.days.last}.html`)
})

test('the old launchd light job reads what is new, and the old cron night job saves it', async () => {
  const home = releasedHome()
  home.type([NEW])
  await runLaunchdJob(home, home.jobs.launchd.light)
  assertHas(calls(home), NEW)
  assertLacks(memory(home), NEW)

  await runCronJob(home, home.jobs.cron.night)
  assertHas(memory(home), NEW)
})

// Installing

test('install replaces the old hooks and jobs, keeps your settings, and satisfies doctor', async () => {
  const home = releasedHome()
  const [systemd, launchd] = [home.at('.config/systemd/user'), home.at('Library/LaunchAgents')]
  const config = read(home.at('.claude/skills/dream/.dream-config'))
  await run(home, ['install', '--dry-run', '--scheduler', 'cron', '--project', home.shop])
  assert.equal(jobsIn(systemd).length, 4)

  await run(home, ['install', '--yes', '--scheduler', 'launchd'])
  assert.deepEqual(jobsIn(systemd), [])
  assert.notDeepEqual(jobsIn(launchd), [])
  assert.deepEqual([hooks(home, 'Stop')[0], hooks(home, 'Stop').length], ['true', 2])
  assert.equal(hooks(home, 'SessionStart').length, 1)
  assertHas(read(home.at('.claude/skills/dream/.dream-config')), config)

  await run(home, ['install', '--yes', '--no-schedule'])
  assert.deepEqual(jobsIn(launchd), [])
  await json(home, ['doctor'])
})

test('uninstall gives settings.json its bytes back and keeps memory, and doctor then exits 1', async () => {
  const home = releasedHome()
  const before = home.notes()
  await run(home, ['install.ts', '--uninstall', '--yes'])
  assert.equal(read(settingsPath(home)), home.settings)
  assert.deepEqual(jobsIn(home.at('.config/systemd/user')), [])
  assert.deepEqual(fs.readdirSync(home.at('.claude/skills/dream')), ['.dream-config'])
  assert.deepEqual(home.notes(), before)
  assertHas(read(diaryPath(home)), home.ids.waiting)
  await run(home, ['doctor.ts'], { code: 1 })
})

// Scripting

test('gather prints a JSON line for each message, with logs and without excluded projects', async () => {
  const home = releasedHome()
  const log = `---\nrecord_kind: dialogue\ndate: ${home.days.last}\ncwd: ${home.shop}\n---\n\nUser: ${NEW}\n`
  write(home.at('logs/talk.md'), log)
  const env = { DREAM_LOG_DIR: '~/logs', DREAM_EXCLUDE: `/nowhere:${home.blog}` }
  const messages = rows((await run(home, ['gather', '--json'], { env })).stdout)
  for (const name of ['id', 'time', 'session', 'project', 'text', 'context'])
    for (const message of messages) assertFields(message, { [name]: 'string' })
  assert.deepEqual([messages[0].text, messages[0].project, messages.at(-1).text], [QUOTE.saved, home.shop, NEW])
  assertLacks(messages, TEXT.unagreed)

  const { stdout } = await run(home, ['gather.ts', home.days.last, '--days', '3', '--project', home.shop])
  assertHas(stdout, TEXT.latest)
  assertLacks(stdout, TEXT.saved, TEXT.unagreed)
})

test('score adds the score to the JSON on stdin, and exits 2 on an axis that is missing', async () => {
  const home = releasedHome()
  const { stdout } = await run(home, ['score'], { input: JSON.stringify({ ...AXES, text: 'kept' }) })
  assert.deepEqual(JSON.parse(stdout), { ...AXES, text: 'kept', score: 0.767 })
  await run(home, ['score.ts'], { input: '{"relevance": 1}', code: 2 })
})

test('score.ts and gather.ts keep their exports', async () => {
  const home = releasedHome()
  const url = (name) => JSON.stringify(pathToFileURL(path.join(ROOT, name)))
  const range = { from: home.days.first, to: home.days.last }
  const script = `import { WEIGHTS, axesOf, command, score } from ${url('score.ts')}
    import { gather } from ${url('gather.ts')}
    const [axes, range, project] = ${JSON.stringify([AXES, range, home.blog])}
    const quote = { id: 'a', time: '2026-01-01T12:00:00Z', session: 's' }
    const found = [range, { ...range, project }, { ...range, changedSince: Date.now() + 1e6 }].map((one) => gather(one))
    const messages = found.map((one) => one.messages)
    console.log(JSON.stringify({ WEIGHTS, score: score(axes), axes: axesOf(0.9, [quote, quote], '2026-01-08'), messages }))
    await command([JSON.stringify([axes])])`
  const [exported, scored] = rows((await home.exec([...NODE, write(home.at('mine.mjs'), script)])).stdout)
  assert.deepEqual(exported.WEIGHTS, { relevance: 0.36, frequency: 0.29, recency: 0.18, diversity: 0.17 })
  assert.equal(exported.score, 0.767)
  assert.deepEqual(exported.axes, { relevance: 0.9, frequency: 0.2, recency: 0.5, diversity: 0.333 })
  assert.deepEqual(scored, [{ ...AXES, score: 0.767 }])
  const [all, blog, unchanged] = exported.messages
  assert.deepEqual([all.length, blog.length, unchanged.length], [10, 1, 0])
  assertFields(blog[0], { id: 'string', time: 'string', session: 'string', context: 'string' })
  assert.deepEqual([blog[0].text, blog[0].project], [TEXT.unagreed, home.blog])
})

test('the scripts that were run above only by their word also work alone', async () => {
  const home = releasedHome()
  assert.deepEqual(await json(home, ['failing.ts', '--project', home.blog]), [])
  assertHas(await json(home, ['diary.ts']), 'a shop that counted in cents')
  assertHas((await run(home, ['to-html.ts', '--help'])).stdout, '--open')
  await run(home, ['restore.ts', 'never_there.md'], { code: 1 })
})

test('wrong usage exits 2, and a setting that dream does not know exits 1', async () => {
  const home = releasedHome()
  await run(home, ['no-such-word'], { code: 2 })
  await run(home, ['why.ts'], { code: 2 })
  configure(home, 'DREAM_EXCLUDED=/private')
  assertHas((await run(home, ['status.ts'], { code: 1 })).stderr, 'DREAM_EXCLUDED')
})
