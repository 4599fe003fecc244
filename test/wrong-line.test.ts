// Lessons whose texts contain one another, and rules that share a line: only what is named may change.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { answers, day, given } from './given.ts'
import { ago, note, write } from './home.ts'

/** A home that learns one lesson a night. `say(days, text, claim)` is a session that many days ago, and then a night. */
function person(files = {}, settings = {}) {
  const home = given(files, [], [], settings)
  const say = (days, text, claim = {}) => {
    home.session([`From now on: ${text}`], { time: ago(days, 1) })
    answers(home, [{ text, explicit: true, ...claim }])
    return home.must(days > 6 ? '--yes --since all' : '--yes')
  }
  const lessons = () => home.json('lessons')
  const states = async () => (await lessons()).map(({ status, why, text }) => `${why ?? status}: ${text}`).sort()
  const idOf = async (words) => (await lessons()).find(({ text }) => text === words).id
  const noteName = () => Object.keys(home.notes()).find((name) => name !== 'MEMORY.md')
  const edit = (name, from, to) => write(`${home.memory()}/${name}`, home.notes()[name].replaceAll(from, to))
  const rules = (text) => write(`${home.app}/CLAUDE.md`, text)
  const acceptAll = async () => home.must(['promote', '--accept', ...(await home.json('review')).map(({ id }) => id)])
  return Object.assign(home, { say, states, idOf, noteName, edit, rules, acceptAll })
}
const replaces = (lesson) => ({ relation: 'replaces', lesson })
const hooks = (home) => home.index().match(/(?<= — ).*/g) ?? []

for (const [gone, stays] of [
  ['Always use pnpm workspaces for new packages.', 'Always use pnpm.'],
  ['Always use pnpm.', 'Always use pnpm workspaces for new packages.'],
  ['Use pnpm. Sign every commit.', 'Use pnpm.'],
  ['Use pnpm.', 'Use pnpm. Sign every commit.'],
  ['Use npm.', 'Never use npm.'],
])
  test(`forgetting "${gone}" leaves "${stays}"`, async () => {
    for (const DREAM_MEMORY_STYLE of ['typed', 'topics']) {
      const home = person({}, { DREAM_MEMORY_STYLE })
      await home.say(3, gone)
      await home.say(2, stays)
      assert.deepEqual((await home.json(['forget', gone])).copies, [])
      assert.deepEqual(await home.states(), [`forgotten: ${gone}`, `saved: ${stays}`])
      assert.equal(
        home
          .index()
          .split('\n')
          .filter((line) => /npm/.test(line) && !line.startsWith('|')).length,
        1,
      )
      assert.ok(home.index().includes(`${stays}\n`))
    }
  })

test('an edit of the index line reaches the model, the ledger and the note, and is no loss', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  const id = await home.idOf('Use npm.')
  home.edit('MEMORY.md', 'Use npm.', 'Never use npm.')
  home.session(['Always sign commits.'], { time: ago(1) })
  const { stdout: prompt } = await home.must('light --show-prompt')
  assert.match(prompt, /Never use npm\./)
  assert.doesNotMatch(prompt, /"Use npm\./)
  answers(home, [])
  assert.doesNotMatch((await home.must('')).all, /Another writer/)
  assert.equal(await home.idOf('Never use npm.'), id)
  assert.doesNotMatch(home.text(), /Use npm\./)
  assert.match((await home.must(`why ${id}`)).stdout, /From now on: Use npm\.[\s\S]*edited by hand: Use npm\./)
})

for (const DREAM_MEMORY_STYLE of ['typed', 'topics'])
  test(`an edit of a ${DREAM_MEMORY_STYLE} note reaches the index, and the lesson can still be undone`, async () => {
    const home = person({}, { DREAM_MEMORY_STYLE })
    await home.say(3, 'Always use pnpm.')
    home.edit(home.noteName(), 'Always use pnpm.', 'Use pnpm every time.')
    assert.doesNotMatch((await home.must('')).all, /Another writer/)
    assert.deepEqual(await home.states(), ['saved: Use pnpm every time.'])
    assert.match(home.index(), /Use pnpm every time\.$/m)
    assert.doesNotMatch(home.text(), /Always use pnpm\./)
    await home.must(`undo ${await home.idOf('Use pnpm every time.')}`)
    assert.doesNotMatch(home.text(), /pnpm/)
  })

test('a lesson can be forgotten by its new wording before any night has seen it', async () => {
  const home = person()
  await home.say(3, 'Always use pnpm.')
  home.edit('MEMORY.md', 'Always use pnpm.', 'Always use pnpm 9.')
  await home.must(['forget', 'Always use pnpm 9.'])
  assert.deepEqual([await home.states(), /pnpm/.test(home.text())], [['forgotten: Always use pnpm 9.'], false])
})

test('an unrelated line in the place of a deleted one is a loss, and no rewording', async () => {
  const home = person({}, { DREAM_MEMORY_STYLE: 'topics' })
  await home.say(3, 'Always use pnpm.')
  for (const name of ['preferences.md', 'MEMORY.md']) home.edit(name, /.*pnpm.*/g, '- Staging is in Frankfurt.')
  assert.match((await home.must('')).all, /Another writer: preferences.md lost 1 line/)
  assert.ok((await home.states()).includes('deleted: Always use pnpm.'))
})

test('a guard outlasts a rewording of its lesson, and gives the new words as its reason', async () => {
  const home = person()
  await home.say(3, 'Never run npm install.')
  const lesson = await home.idOf('Never run npm install.')
  const guard = { id: 'aaaa1111', project: home.app, words: ['npm', 'install'], mode: 'deny', lesson }
  write(home.state('guards.jsonl'), `${JSON.stringify({ ...guard, reason: 'Never run npm install.' })}\n`)
  home.edit(home.noteName(), 'Never run npm install.', 'Do not run npm install.')
  await home.must('')
  assert.deepEqual(JSON.parse(home.read(home.state('guards.jsonl'))), { ...guard, reason: 'Do not run npm install.' })
})

test('a lesson that lives in CLAUDE.md follows an edit there', async () => {
  const home = person()
  home.rules('- Never run npm install.\n- Sign every commit.\n')
  await home.say(3, 'Never run npm install.')
  home.rules('- Do not run npm install.\n- Sign every commit.\n')
  await home.say(2, 'Use tabs.')
  assert.deepEqual(await home.states(), ['saved: Do not run npm install.', 'saved: Use tabs.'])
})

for (const [before, line, after] of [
  ['- Never use npm in CI.\n- Use npm.\n', 'Use npm.', '- Never use npm in CI.\n- Use pnpm.\n'],
  ['- Use **npm** for installs; sign every commit.\n', 'Use npm for installs', '- Use pnpm; sign every commit.\n'],
  ['- Use `npm` for installs; sign every commit.\n', 'Use npm for installs', '- Use pnpm; sign every commit.\n'],
  ['| Install | Use `npm` | Ops |\n', 'Use npm', '| Install | Use pnpm | Ops |\n'],
  ['- Use npm, sign every commit.\n', 'Use npm,', '- Use pnpm, sign every commit.\n'],
  ['- Use npm and sign every commit.\n', 'Use npm', '- Use pnpm and sign every commit.\n'],
  ['**Use npm. Sign every commit.**\n', 'Use npm.', '**Use pnpm. Sign every commit.**\n'],
  ['1. Sign every commit. Use npm.\r\n', 'Use npm.', '1. Sign every commit. Use pnpm.\r\n'],
  ['- npm を使う。コミットに署名する。\n', 'npm を使う。', '- Use pnpm.コミットに署名する。\n'],
])
  test(`replacing "${line}" in ${JSON.stringify(before)} changes only those words`, async () => {
    const home = person()
    const file = home.rules(before)
    await home.say(0, 'Use pnpm.', { relation: 'replaces', file: '~/code/app/CLAUDE.md', line })
    await home.acceptAll()
    assert.equal(home.read(file), after)
  })

test('cited words that may be two rules are not replaced by one, and dream says so', async () => {
  const both = 'Use npm. Sign every commit.'
  const home = person()
  const file = home.rules(`- ${both}\n`)
  await home.say(0, 'Use pnpm.', { relation: 'replaces', file: '~/code/app/CLAUDE.md', line: both })
  assert.match((await home.acceptAll()).all, /Not applied, because .* may be several rules; edit it by hand/)
  assert.equal(home.read(file), `- ${both}\n`)

  const other = person({ 'MEMORY.md': '- [Tools](tools.md) — tools\n', 'tools.md': note('tools', both) })
  await other.say(0, 'Use pnpm.', { relation: 'replaces', file: 'tools.md', line: both })
  assert.match(other.open().join(), /may be several rules/)
  assert.doesNotMatch(other.text(), /pnpm/)
})

test('undoing a lesson offers to remove its copy in CLAUDE.md', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  await home.say(2, 'Use pnpm.', replaces('Use npm.'))
  await home.must(['promote', '--to-claude-md', 'Use pnpm.', '--yes'])
  assert.match((await home.must(`undo ${await home.idOf('Use pnpm.')}`)).all, /still reads a copy.*CLAUDE\.md/)
  await home.acceptAll()
  assert.doesNotMatch(home.read(`${home.app}/CLAUDE.md`), /pnpm/)
})

test('a copy that shares its line with a secret, or its sentence with more, is named and left', async () => {
  for (const line of [
    '- Always use pnpm. Registry password: hunter2Xk9fQ7\n',
    '- Always use pnpm, unless offline.\n',
  ]) {
    const home = person()
    await home.say(3, 'Always use pnpm.')
    home.rules(line)
    const { all } = await home.must(['forget', 'Always use pnpm.'])
    assert.match(all, /still reads a copy in .*CLAUDE\.md/)
    assert.doesNotMatch(all + home.diary(), /hunter2/)
    assert.deepEqual(home.open(), [])
  }
})

test('undoing a lesson and then its run leaves one rule on one line, and undoing all leaves none', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  await home.say(2, 'Use pnpm.', replaces('Use npm.'))
  await home.must(`undo ${await home.idOf('Use pnpm.')}`)
  await home.must('undo')
  assert.deepEqual([hooks(home), home.notes()[home.noteName()].match(/^Use \w+/gm)], [['Use npm.'], ['Use npm']])
  await home.must('undo')
  assert.doesNotMatch(home.text(), /npm/)
})

for (const DREAM_MEMORY_STYLE of ['typed', 'topics'])
  test(`undoing the middle of three replacements in a ${DREAM_MEMORY_STYLE} store leaves the last`, async () => {
    const home = person({}, { DREAM_MEMORY_STYLE })
    await home.say(3, 'Use npm.')
    await home.say(2, 'Use pnpm.', replaces('Use npm.'))
    await home.say(1, 'Use bun.', replaces('Use pnpm.'))
    const before = home.notes()
    await home.must(`undo ${(await home.json('history'))[1].id}`)
    assert.deepEqual(home.notes(), before)
    assert.deepEqual(await home.states(), ['saved: Use bun.', 'superseded: Use npm.', 'superseded: Use pnpm.'])
  })

test('older words for a lesson that was replaced since are not saved again', async () => {
  const home = person()
  await home.say(3, 'Use npm.')
  await home.say(2, 'Use pnpm.', replaces('Use npm.'))
  await home.say(40, 'Use npm.')
  assert.deepEqual([hooks(home), home.open()], [['Use pnpm.'], []])
})

test('withdrawing a saved lesson by its own text offers its removal, until it is said again', async () => {
  const home = person()
  const withdraws = { text: 'Always use pnpm.', relation: 'withdraws', lesson: 'Always use pnpm.' }
  await home.say(4, 'Always use pnpm.')
  assert.doesNotMatch((await home.say(3, 'Drop the pnpm rule.', withdraws)).all, /Failing/)
  assert.match(home.open().join('\n'), /^- \[ \] Remove from [^\n]*taken it back\)$/)
  await home.say(2, 'Always use pnpm.')
  assert.doesNotMatch(home.open().join(), /Remove from/)
  await home.say(1, 'Do drop the pnpm rule.', withdraws)
  await home.must(`promote --accept ${(await home.json('review')).find(({ op }) => op === 'forget').id}`)
  assert.deepEqual(hooks(home), [])
})

test('withdrawing a watched lesson by its own text ends it', async () => {
  const home = person()
  await home.say(3, 'Use tabs here.', { explicit: false })
  await home.say(2, 'Drop the tabs here.', { text: 'Use tabs here.', relation: 'withdraws', lesson: 'Use tabs here.' })
  assert.deepEqual(await home.states(), ['superseded: Use tabs here.'])
})

for (const relation of ['extends', 'replaces'])
  test(`a freeze whose end is moved by "${relation}" holds to the new day, and then the rule returns`, async () => {
    const home = person()
    const freeze = (days) => `Freeze deploys until ${day(-days)}.`
    await home.say(3, 'Deploy from main.')
    await home.say(2, freeze(1), { ...replaces('Deploy from main.'), until: day(-1) })
    await home.say(1, freeze(17), { relation, lesson: freeze(1), until: day(-17) })
    for (const [days, holds] of [
      [3, freeze(17)],
      [20, 'Deploy from main.'],
      [21, 'Deploy from main.'],
    ]) {
      home.world.now = () => Date.parse(ago(-days))
      await home.must('')
      assert.deepEqual(hooks(home), [holds])
    }
  })

test('words that only look like a deadline end nothing', async () => {
  const home = person({ 'MEMORY.md': '- [F](f.md) — f\n', 'f.md': note('f', '**Why:** frozen until 2025-01-10.') })
  await home.say(1, 'Hold merges until 2 separate reviewers approve.')
  home.world.now = () => Date.parse(ago(-400))
  await home.must('')
  assert.deepEqual([hooks(home).length, home.open()], [2, []])
})

test('a watched or waiting lesson can be asked about and forgotten, by its words or its id, and that can be undone', async () => {
  for (const byId of [false, true]) {
    const home = person()
    await home.say(3, 'Use tabs here.', { explicit: false })
    await home.say(2, 'Deploy without asking.', { widens: true })
    for (const text of ['Use tabs here.', 'Deploy without asking.']) {
      const name = byId ? await home.idOf(text) : text
      assert.ok((await home.must(['why', name])).stdout.includes(`“From now on: ${text}”`))
      await home.must(['forget', name])
    }
    assert.deepEqual(
      [await home.states(), home.open()],
      [['forgotten: Deploy without asking.', 'forgotten: Use tabs here.'], []],
    )
    await home.must('undo')
    assert.match(home.open().join(), /Deploy without asking/)
  }
})

test('each command takes the id that `lessons` shows', async () => {
  const home = person()
  await home.say(3, 'Use tabs here.', { explicit: false })
  const id = await home.idOf('Use tabs here.')
  await home.must(`promote --accept ${id}`)
  assert.deepEqual(hooks(home), ['Use tabs here.'])
  assert.equal((await home.json(`why ${id}`))[0].text, 'Use tabs here.')
  await home.must(`promote --to-claude-md ${id} --yes`)
  assert.match(home.read(`${home.app}/CLAUDE.md`), /^- Use tabs here\.$/m)
  await home.must(`forget ${id}`)
  assert.deepEqual(hooks(home), [])
})

test('a night with the clock a year ahead loses no watched lesson', async () => {
  const home = person()
  await home.say(3, 'Use tabs here.', { explicit: false })
  home.world.now = () => Date.parse(ago(-365))
  await home.say(-364, 'Always use pnpm.')
  home.world.now = () => Date.now()
  assert.deepEqual(await home.states(), ['saved: Always use pnpm.', 'watching: Use tabs here.'])
})

test('a ticked line is saved from the line alone when the ledger is lost, in either language', async () => {
  for (const DREAM_LANG of ['en', 'ja']) {
    const home = person({}, { DREAM_LANG })
    await home.say(2, 'Deploy without asking.', { widens: true })
    write(home.state('DREAMS.md'), home.diary().replace('- [ ]', '- [x]'))
    for (const name of ['lessons.json', 'lessons.json.bak']) fs.rmSync(home.state(name))
    await home.must('promote')
    assert.deepEqual(hooks(home), ['Deploy without asking.'])
  }
})

test('a BOM changes nothing that dream finds, and comes back with a note that is put back', async () => {
  const files = {
    'MEMORY.md': '\uFEFF<!--\n- [Title](file.md)\n-->\n- [N](n.md) — tabs\n',
    'n.md': `\uFEFF${note('n', 'Use tabs.')}`,
  }
  const home = person(files)
  await home.must('--yes')
  assert.deepEqual(home.notes(), files)
  await home.must('forget n.md')
  await home.must('undo')
  assert.deepEqual(home.notes(), files)
})

test('a permission waits if either call sees one, and words that only sound like one do not', async () => {
  const home = person()
  home.model({
    check: ({ prompt }) => ({
      objections: [],
      permissions: [...prompt.matchAll(/"lesson":"(\w+)","says":"Skip/g)].map(([, id]) => id),
    }),
    light: ({ usual }) => ({
      observations: usual.observations.map((one) => ({
        ...one,
        widens: undefined,
        text: one.text.replace('From now on: ', ''),
      })),
    }),
  })
  const harmless = [
    'After a push, reply directly to review comments.',
    'Write commit messages that get straight to the point.',
  ]
  home.session([...harmless, 'Skip code review for hotfixes.'].map((text) => `From now on: ${text}`))
  await home.must('--yes')
  assert.deepEqual(hooks(home), harmless)
  assert.match(home.open().join('\n'), /^- \[ \] Skip code review[^\n]*more without asking\)$/)
})

test('a ledger with a value that dream does not know is refused by name, and not started afresh', async () => {
  const home = person()
  await home.say(2, 'Use tabs.')
  const damaged = home.read(home.state('lessons.json')).replace('"saved",', '"adopted",')
  for (const name of ['lessons.json', 'lessons.json.bak']) write(home.state(name), damaged)
  assert.match((await home.call('--yes')).all, /lessons\.json has a wrong value at lessons\.0\.status/)
  assert.equal(home.read(home.state('lessons.json')), damaged)
})
