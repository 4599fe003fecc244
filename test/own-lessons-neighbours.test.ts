// What `lessons add` and `lessons move` do to the text around a lesson, and to its copies elsewhere.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { note, write } from './home.ts'
import { owner, RULE } from './owner.ts'
import { commitAll, git, repository } from './repository.ts'

const WHY = '**Why:** an unsigned tag was once replaced.'

test('the reasons in a note are archived when its lesson moves, and undo puts the note back', async () => {
  for (const to of ['team', 'everywhere', 'agents']) {
    const home = owner()
    home.remember({ 'MEMORY.md': `- [Tags](tags.md) — ${RULE}\n`, 'tags.md': note('tags', `${RULE}\n\n${WHY}`) })
    const before = home.notes()
    await home.add(RULE, to)
    assert.ok(home.notes()['archive.md'].endsWith(`which has moved\n${WHY}\n`), home.notes()['archive.md'])
    assert.equal(home.holders().length, 1)
    await home.must('undo')
    assert.deepEqual(home.notes(), before)
  }
})

test('a code block, a comment or a link in a note is archived whole when its lesson moves', async () => {
  const texts = [
    '```sh\n# Tag it.\ngit tag -s v1\n\ngit push --tags\n```',
    `${WHY}\n\n**How to apply:**\n\n\`\`\`sh\ngit tag -s v1\n\`\`\``,
    '<!-- Ask Ops for the key. -->',
    '  - [Runbook](runbook.md)',
  ]
  for (const text of texts) {
    const home = owner()
    home.remember({ 'MEMORY.md': `- [Tags](tags.md) — ${RULE}\n`, 'tags.md': note('tags', `- ${RULE}\n${text}`) })
    await home.add(RULE, 'team')
    assert.ok(home.notes()['archive.md']?.endsWith(`which has moved\n${text}\n`), JSON.stringify(home.notes()))
  }
})

test('a note that has only a title and its lesson leaves nothing to archive', async () => {
  const home = owner()
  home.remember({ 'MEMORY.md': `- [Tags](tags.md) — ${RULE}\n`, 'tags.md': note('tags', `# Tags\n\n${RULE}\n`) })
  await home.add(RULE, 'team')
  assert.deepEqual(home.notes(), { 'MEMORY.md': '' })
})

test("another project's reasons are archived when its copy is taken into a lesson for all projects", async () => {
  const home = owner()
  const blog = await home.addToBlog()
  const own = Object.keys(home.notes(blog)).find((name) => name !== 'MEMORY.md')
  fs.appendFileSync(path.join(home.memory(blog), own), `\n${WHY}\n`)
  await home.add(RULE, 'everywhere')
  assert.ok(home.notes(blog)['archive.md'].includes(WHY))
})

test('the same words in a code block, with exceptions under them, or for some paths only, are not the lesson', async () => {
  const files = [
    ['CLAUDE.md', `Do not follow this:\n\n\`\`\`\n${RULE}\n\`\`\`\n`],
    ['CLAUDE.md', `- ${RULE}\n  - Except for betas.\n`],
    ['.claude/rules/go.md', `---\npaths:\n  - "go/**"\n---\n- ${RULE}\n`],
  ]
  for (const [name, text] of files) {
    const home = owner()
    const file = write(path.join(home.app, name), text)
    assert.equal((await home.add()).written, true, text)
    if (name === 'CLAUDE.md') await home.move('sign', 'team')
    assert.equal(home.read(file), text)
  }
})

test('a lesson that has lines under it is neither moved nor forgotten away from them', async () => {
  const home = owner()
  fs.appendFileSync((await home.add(RULE, 'agents')).file, '  - Except for betas.\n')
  const before = home.loadable()
  for (const line of ['lessons move sign --to team --yes', 'forget sign'])
    assert.match((await home.call(line)).all, /has more lines under that lesson/)
  assert.deepEqual(home.loadable(), before)
})

test('when a lesson leaves all projects for one, another project that had it gets it back', async () => {
  const home = owner()
  await home.addToBlog()
  await home.add()
  await home.move('sign', 'everywhere')
  assert.match((await home.must('lessons move sign --to memory --yes')).all, /blog had it before, and gets it back/)
  assert.deepEqual([home.holders().length, await home.states()], [2, ['memory', 'memory']])
  await home.must('undo')
  assert.deepEqual(home.holders(), ['.claude/rules/dream.md'])
})

test('moving a lesson to all projects again takes out a copy that memory still has', async () => {
  const home = owner()
  await home.add(RULE, 'everywhere')
  home.remember({ 'MEMORY.md': `- ${RULE}\n- Water the giraffe.\n` })
  await home.move('sign', 'everywhere')
  assert.deepEqual([home.holders(), home.index()], [['.claude/rules/dream.md'], '- Water the giraffe.\n'])
})

test('undoing the lesson that began a file or a section leaves the later ones under their heading', async () => {
  for (const [to, had] of [['agents'], ['agents', '# App\n\n## Legacy only\n\n- Use make.\n'], ['everywhere']]) {
    const home = owner()
    if (had) write(`${home.app}/AGENTS.md`, had)
    const { run, file } = await home.add(RULE, to)
    await home.add('Squash merges.', to)
    const expected = home.read(file).replace(`- ${RULE}\n`, '')
    assert.deepEqual((await home.json(['undo', run])).collisions, [])
    assert.equal(home.read(file), expected)
  }
})

test('a move into a worktree can be undone after the worktree is removed', async () => {
  const home = owner()
  await repository(home)
  const worktree = home.path('code/feature')
  await git(home, home.app, 'worktree', 'add', '--quiet', worktree)
  await home.add()
  const before = home.loadable()
  await home.move('sign', 'team', '--project', worktree)
  assert.match((await home.must(['lessons', 'add', RULE])).all, /That is another checkout/)
  await git(home, home.app, 'worktree', 'remove', '--force', worktree)
  await home.must('undo')
  assert.deepEqual([home.loadable(), await home.states()], [before, ['memory']])
})

test('taking a committed lesson out of its file says that other branches keep it', async () => {
  for (const line of ['lessons move sign --to memory --yes', 'forget sign']) {
    const home = owner()
    await repository(home)
    await home.add(RULE, 'team')
    await commitAll(home, home.app)
    assert.match((await home.must(line)).all, /Other branches and checkouts keep this lesson in \.claude\/rules/)
  }
})

test('--paths replaces the glob of a file with CRLF, and the list shows it', async () => {
  const home = owner()
  await home.add()
  const { file } = await home.move('sign', 'team', '--paths', '*.ts')
  const withCrlf = home.read(file).replaceAll('\n', '\r\n')
  write(file, withCrlf)
  await home.move('sign', 'team', '--paths', 'lib/**')
  assert.equal(home.read(file), withCrlf.replace('*.ts', 'lib/**'))
  assert.match((await home.must('lessons')).all, /only for lib\/\*\*/)
})

test('the list says when a later CLAUDE.md changes how a lesson for agents loads, and a move mends it', async () => {
  const home = owner()
  await home.add(RULE, 'agents')
  for (const [text, finding] of [
    ['# App\n', /does not load it now/],
    ['@AGENTS.md\n', /loads it twice now/],
  ]) {
    write(`${home.app}/CLAUDE.md`, text)
    assert.match((await home.must('lessons')).all, finding)
    await home.move('sign', 'agents')
    assert.doesNotMatch((await home.must('lessons')).all, /To mend/)
  }
})

test('a text without quotes is not added, and a search without words forgets nothing', async () => {
  const home = owner()
  await home.add()
  for (const line of ['lessons add always pass -y to apt', 'forget .', 'forget *'])
    assert.equal((await home.call(line)).code, 2, line)
  assert.deepEqual([await home.states(), await home.json('review')], [['memory'], []])
})

test('the offer to copy an ignored lesson to CLAUDE.md lapses while the lesson is shared', async () => {
  const home = owner()
  await home.add()
  await home.night('Always sign them, I said.', { text: RULE, relation: 'repeats', lesson: 'Sign' }, -1)
  const offers = async () => (await home.json('review')).map(({ op }) => op)
  assert.deepEqual(await offers(), ['claude-md'])
  await home.move('sign', 'team')
  assert.deepEqual([await offers(), home.open()], [[], []])
  await home.must('undo')
  assert.deepEqual(await offers(), ['claude-md'])
})
