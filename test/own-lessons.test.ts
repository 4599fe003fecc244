// `lessons add`, `edit` and `move`, and how the other commands and the night treat such lessons.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { guardsPath } from '../helpers/lessons/guards.ts'
import { waiting } from './given.ts'
import { ago, write } from './home.ts'
import { owner, RULE } from './owner.ts'
import { commitAll, git, repository } from './repository.ts'

const PLACES = ['memory', 'everywhere', 'team', 'agents']

test('a lesson moves between any two places with one copy and one id, and undo restores the bytes', async () => {
  for (const from of PLACES) {
    const home = owner()
    const { id } = await home.add(RULE, from)
    const before = home.loadable()
    for (const to of PLACES.filter((place) => place !== from)) {
      const moved = await home.move('sign', to)
      assert.deepEqual([moved.id, moved.place, home.holders()], [id, to, [path.relative(home.dir, moved.file)]])
      await home.must('undo')
      assert.deepEqual([home.loadable(), await home.states()], [before, [from]])
    }
    assert.equal(home.calls().length, 0)
  }
})

test('a move shows the diff and writes nothing without --yes, and nor does a dry run', async () => {
  const home = owner()
  await home.add()
  const before = home.loadable()
  assert.match((await home.must('lessons move sign --to team')).all, /\+- Sign release tags\.[\s\S]*Add --yes/)
  for (const line of ['move sign --to team --yes', 'add Push.', 'edit sign Push.'])
    await home.must(`lessons ${line} --dry-run`)
  assert.deepEqual([home.loadable(), await home.states()], [before, ['memory']])
})

test('beside a CLAUDE.md, a lesson for agents also stays in memory, and both copies follow an edit and a forget', async () => {
  const home = owner()
  write(`${home.app}/CLAUDE.md`, '# Shop\n')
  await home.add(RULE, 'agents')
  await home.must(['lessons', 'edit', 'sign', 'Sign every commit.'])
  assert.deepEqual([home.holders().length, home.holders('Sign every commit.').length], [0, 2])
  write(`${home.app}/CLAUDE.md`, '@AGENTS.md\n')
  await home.move('sign', 'agents')
  assert.deepEqual(home.holders('Sign every commit.'), ['code/app/AGENTS.md'])
  await home.must('undo')
  await home.must('forget sign')
  assert.deepEqual(home.holders('Sign'), [])
})

test('edit, why, a hand edit and forget find a lesson in every place', async () => {
  for (const to of PLACES) {
    const home = owner()
    const { id, file } = await home.add(RULE, to)
    await home.must(['lessons', 'edit', id.slice(0, 6), 'Sign every commit.'])
    assert.doesNotMatch(home.read(file), /release[ ,]/i)
    assert.equal((await home.json('why commit'))[0].evidence[0].quote, RULE)
    write(file, home.read(file).replace('Sign every commit.', 'Sign every merge commit.'))
    assert.equal((await home.json('forget merge')).text, 'Sign every merge commit.')
    assert.deepEqual([home.holders('Sign'), await home.states()], [[], ['forgotten']], to)
  }
})

test('with no text, edit takes the words that the editor leaves', async () => {
  const home = owner({ EDITOR: `sh -c 'sed s/release/all/ "$0" > "$0.new" && cat "$0.new" > "$0"'` })
  await home.add()
  assert.equal((await home.json('lessons edit sign')).text, 'Sign all tags.')
  home.env.EDITOR = 'false'
  assert.equal((await home.call('lessons edit sign')).code, 1)
})

test('words that match several lessons list them and change nothing, in every command that writes', async () => {
  const home = owner()
  const ids = [(await home.add(RULE, 'team')).id, (await home.add('Sign commits.', 'everywhere')).id]
  const before = home.loadable()
  const lines = ['lessons edit sign New.', 'lessons move sign --to memory --yes', 'forget sign', 'undo sign']
  for (const line of [...lines, 'promote --to-claude-md sign --yes', 'promote --reject sign']) {
    const { code, all } = await home.call(line)
    assert.deepEqual([code, ids.every((id) => all.includes(id))], [1, true], line)
  }
  assert.deepEqual(home.loadable(), before)
  assert.equal((await home.json('why sign')).length, 2)
})

test('the start of an id names a lesson of any status', async () => {
  const home = owner()
  const [first, second] = waiting(home, [RULE, 'Squash merges.']).map((id) => id.slice(0, 6))
  await home.must(`promote --accept ${first}`)
  assert.equal((await home.json(`why ${first}`))[0].text, RULE)
  await home.must(`undo ${first}`)
  await home.must(`forget ${first}`)
  await home.move(second, 'team')
  assert.deepEqual(await home.states(), ['team', 'forgotten'])
  await home.must('undo')
  assert.deepEqual(await home.states(), ['waiting', 'forgotten'])
})

test('a secret, an empty text and an over-long one are refused with the reason', async () => {
  const home = owner()
  await home.add()
  const before = home.loadable()
  const texts = {
    secret: `Use ghp_${'a1B2'.repeat(9)} to push.`,
    empty: ' \n',
    bracket: 'Use tabs (source: me) here',
    'too long': 'word '.repeat(200),
  }
  for (const [reason, text] of Object.entries(texts))
    for (const start of [['add'], ['edit', 'sign']]) {
      const { code, all } = await home.call(['lessons', ...start, text])
      assert.deepEqual([code, all.includes(reason), all.includes('ghp_')], [1, true, false], all)
    }
  assert.deepEqual(home.loadable(), before)
})

test('any text stays one line of text, and can be moved on and forgotten', async () => {
  const texts = [
    'First line\n---\npaths: x\n# Second',
    '--force is "never" safe, isn\'t it',
    'Read @notes.md and [the guide](guide.md) <!-- first -->',
    '<!-- open comment',
    '# 1 rule: a ` tick, $(date) and $& | more',
    '- [a](b.md) — looks like a pointer',
    '> 1) quoted',
    'help',
    'コミットは日本語で書く。',
  ]
  const home = owner()
  for (const text of texts) {
    const { id } = await home.add(text)
    await home.must(['lessons', 'edit', id, 'Plain words.'])
    assert.match(home.index(), /— Plain words\.\n$/, text)
    await home.must(['lessons', 'edit', id, text])
    assert.equal(home.index().trim().split('\n').length, 1, text)
    for (const to of ['team', 'everywhere', 'memory', 'agents']) {
      const moved = await home.move(id, to)
      assert.deepEqual([moved.place, moved.text], [to, text.replaceAll('\n', ' ')])
      if (to !== 'memory') assert.doesNotMatch(home.read(moved.file), /(^|\s)(@|<!--|\[)|^paths/m)
    }
    await home.must(['forget', id])
    assert.equal(Object.values(home.loadable()).join('').trim(), '', text)
  }
})

test('--paths stays one YAML string, and goes only with team', async () => {
  const home = owner()
  await home.add()
  const glob = '*.{ts,tsx}" #---: x'
  const { file } = await home.move('sign', 'team', '--paths', glob)
  const [, head] = home.read(file).split('---')
  assert.equal(JSON.parse(head.match(/- (.*)/)[1]), glob)
  assert.equal((await home.move('sign', 'team')).file, file)
  assert.doesNotMatch(home.read(file), /paths/)
  assert.equal((await home.call('lessons move sign --to agents --paths src --yes')).code, 2)
  assert.equal((await home.call(['lessons', 'move', 'sign', '--to', 'team', '--paths', 'a\nb', '--yes'])).code, 1)
})

test('lessons on one subject get different files, in Japanese too', async () => {
  const start = 'Always run the full integration test suite before you'
  const names = []
  for (const text of [`${start} push.`, `${start} merge.`, 'テストを書く。', 'テストを書かない。'])
    names.push(path.basename((await owner().add(text, 'team')).file))
  assert.equal(new Set(names).size, 4)
})

test('adding a lesson twice, or one that a rule file has, saves no second copy', async () => {
  const home = owner()
  await home.add(RULE, 'everywhere')
  write(`${home.app}/CLAUDE.md`, '- Squash merges.\n')
  assert.deepEqual([(await home.add()).written, (await home.add('Squash merges.')).written], [false, false])
  assert.equal(home.index(), '')
})

test('a move takes out the copy that promote made, and promote --global leaves none in memory', async () => {
  const home = owner()
  await home.add()
  await home.must('promote --to-claude-md sign --yes')
  assert.equal(home.holders().length, 2)
  await home.move('sign', 'memory')
  assert.equal(home.holders().length, 1)
  await home.must('promote --to-claude-md sign --yes')
  home.remember({ 'MEMORY.md': `${home.index()}- Water the giraffe.\n` })
  for (const words of ['sign', 'giraffe']) await home.must(`promote --to-claude-md ${words} --global --yes`)
  assert.deepEqual([...home.holders(), ...home.holders('giraffe')], ['.claude/CLAUDE.md', '.claude/CLAUDE.md'])
  await home.must('undo')
  assert.match(home.holders('giraffe').join(), /^[^,]*MEMORY.md$/)
})

test('a move to all projects takes the copies of the other projects too, until it is undone', async () => {
  const home = owner()
  await home.addToBlog()
  await home.add()
  await home.move('sign', 'everywhere')
  assert.deepEqual(home.holders(), ['.claude/rules/dream.md'])
  await home.must('undo')
  assert.deepEqual([home.holders().length, await home.states()], [2, ['memory', 'memory']])
})

test('from a worktree the file is written there, and the lesson follows it into the main checkout', async () => {
  const home = owner()
  await repository(home)
  const worktree = home.path('code/feature')
  await git(home, home.app, 'worktree', 'add', '--quiet', worktree)
  await home.add()
  const { file } = await home.move('sign', 'team', '--project', `${worktree}/src`)
  assert.deepEqual(home.holders(), [path.relative(home.dir, file).replace(/^code\/\w+/, 'code/feature')])
  await commitAll(home, worktree)
  await git(home, home.app, 'worktree', 'remove', worktree)
  await home.add('Squash merges.')
  assert.match((await home.must('lessons --find sign')).all, /team +Sign release tags.*not in/)
  await git(home, home.app, 'merge', '--quiet', 'feature')
  assert.equal((await home.json(['lessons', 'edit', 'sign', 'Sign all.'])).file, file.replace(worktree, home.app))
})

test('a team file that is deleted by hand ends its lesson', async () => {
  const home = owner()
  fs.rmSync((await home.add(RULE, 'team')).file)
  await home.add('Squash merges.')
  assert.deepEqual(await home.states(), ['memory', 'deleted'])
})

test('the night neither repeats nor rewords a lesson because of the message that asked for it', async () => {
  for (const claim of [
    { relation: 'new' },
    { relation: 'extends', lesson: 'Sign' },
    { relation: 'replaces', lesson: 'Sign' },
  ]) {
    const home = owner()
    await home.add('Always sign release tags.')
    const before = home.loadable()
    const lesson = claim.lesson && 'sign'
    await home.night(
      'Remember: Always sign release tags.',
      { ...claim, lesson, text: 'Always sign the tags of a release.' },
      5,
    )
    assert.deepEqual([home.calls('light').length, home.loadable(), await home.states()], [1, before, ['memory']])
  }
})

test("a fuller wording of the person's own words waits for them, and then takes the lesson's line", async () => {
  for (const to of PLACES) {
    const home = owner()
    const { file } = await home.add(RULE, to)
    const text = 'Always sign release tags with the team key.'
    await home.night(text, { relation: 'extends', lesson: 'Sign', scope: 'person', text })
    assert.deepEqual(home.holders('team key'), [], to)
    await home.must(['promote', '--accept', 'team key'])
    assert.deepEqual([home.holders(), home.holders(text)], [[], [path.relative(home.dir, file)]], to)
  }
})

test("a lesson that replaces the team's rule takes its place once the person accepts that", async () => {
  const home = owner()
  const { file } = await home.add(RULE, 'team')
  const text = 'Never sign tags.'
  await home.night(text, { relation: 'replaces', lesson: 'Sign', text })
  const [offer] = await home.json('review')
  await home.must(['promote', '--accept', offer.id])
  assert.deepEqual([home.holders(), home.holders(text)], [[], [path.relative(home.dir, file)]])
  assert.deepEqual(await home.states(), ['team', 'superseded'])
  await home.must('undo never')
  assert.deepEqual([home.holders(text), home.holders()], [[], [path.relative(home.dir, file)]])
})

test('a reminder takes the new words, goes where its lesson goes, and ends with it', async () => {
  const home = owner()
  const { id } = await home.add()
  const guard = { id: 'g1', project: home.app, done: true, reason: RULE, mode: 'remind', lesson: id, since: ago(1) }
  write(guardsPath(), `${JSON.stringify(guard)}\n`)
  const guards = async () => (await home.json('guard list')).map(({ project, reason }) => [project, reason])
  await home.move('sign', 'everywhere')
  await home.must(['lessons', 'edit', 'sign', 'Sign all.'])
  assert.deepEqual(await guards(), [[null, 'Sign all.']])
  await home.move('sign', 'team')
  assert.deepEqual(await guards(), [[home.app, 'Sign all.']])
  await home.must('forget sign')
  assert.deepEqual(await guards(), [])
})

test('the list is grouped by project and status, and can be narrowed', async () => {
  const home = owner()
  await home.add(RULE, 'team')
  await home.add('Answer briefly.', 'everywhere')
  waiting(home, ['Squash merges.'])
  const { stdout } = await home.must('lessons')
  assert.equal(
    stdout.replace(/[0-9a-f]{8} /g, ''),
    `All projects
  Saved (1)
    everywhere Answer briefly. (said 1 time on 1 day)

~/code/app
  Saved (1)
    team       Sign release tags. (said 1 time on 1 day)
  Waiting for your review (1)
    waiting    Squash merges. (said 1 time on 1 day)
`,
  )
  const texts = async (flags) => (await home.json(`lessons ${flags}`)).map(({ text }) => text)
  assert.deepEqual([await texts('--find TAG'), await texts('--status waiting')], [[RULE], ['Squash merges.']])
  for (const action of ['', 'add', 'edit', 'move']) assert.equal((await home.call(`lessons ${action} --frob`)).code, 2)
})

test('beside a CLAUDE.md, a replaced lesson for agents is replaced in AGENTS.md once the person accepts that', async () => {
  const home = owner()
  write(`${home.app}/CLAUDE.md`, '# Shop\n')
  await home.add(RULE, 'agents')
  const text = 'Never sign tags.'
  await home.night(text, { relation: 'replaces', lesson: 'Sign', text })
  const [offer] = await home.json('review')
  await home.must(['promote', '--accept', offer.id])
  assert.deepEqual([home.holders(), home.holders(text).length, await home.states()], [[], 2, ['agents', 'superseded']])
})

test('a lesson that the person placed is not moved to all projects by a night', async () => {
  const home = owner({ DREAM_REMIND: 'auto' })
  const text = 'Always answer briefly.'
  await home.night(text, { text, scope: 'everywhere' }, 5)
  assert.deepEqual(home.holders(text), ['.claude/rules/dream.md'])
  await home.move('briefly', 'memory')
  await home.must('--yes')
  assert.match(home.holders(text).join(), /^[^,]*MEMORY.md$/)
})

test('a move stays whole if its lesson was reworded since', async () => {
  const home = owner()
  await home.add()
  const { run } = await home.move('sign', 'team')
  await home.must(['lessons', 'edit', 'sign', 'Sign all.'])
  const before = home.loadable()
  assert.match((await home.must(['undo', run])).all, /was not undone/)
  assert.deepEqual(home.loadable(), before)
})
