// Replacing a rule in an instruction file such as CLAUDE.md changes only the words of that rule.
import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { answers, given, learned, USE_NPM, USE_PNPM, waiting } from './given.ts'
import { note, write } from './home.ts'
import { person } from './person.ts'

test('a changed mind about a promoted rule puts the edit of CLAUDE.md first in review', async () => {
  const home = await learned(USE_NPM)
  await home.must('promote --to-claude-md npm --yes')
  const file = path.join(home.app, 'CLAUDE.md')
  waiting(home, ['One', 'Two', 'Three', 'Four', 'Five'])
  answers(home, [{ relation: 'replaces', lesson: 'npm' }])
  home.session([USE_PNPM])
  await home.must('--yes')
  assert.match(home.index(), /with pnpm/)
  assert.match(home.read(file), /with npm/)
  const [first] = await home.json('review')
  assert.match(first.diff, /^-- Always install with npm.\n\+- Always install with pnpm.$/m)
  assert.match(home.open()[0], /pnpm.*for ~\/code\/app\/CLAUDE.md, which still says "Always install with npm."/)
  await home.must(`promote --accept ${first.id}`)
  assert.equal(home.read(file), `## Standing rules\n- ${USE_PNPM}\n`)
  await home.must('undo')
  assert.match(home.read(file), /with npm/)
})

test('the same holds for user and project rules, imports and AGENTS.md, and only the one sentence changes', async () => {
  for (const name of [
    '.claude/CLAUDE.md',
    '.claude/rules/js.md',
    'code/app/.claude/rules/js.md',
    'code/app/AGENTS.md',
    'code/app/docs/js.md',
  ]) {
    const home = given({}, [USE_PNPM], [{ relation: 'replaces', file: `~/${name}`, line: 'Use **npm** to install.' }])
    write(home.path(name), '# Rules\r\n\r\n2. Test first. Use **npm** to install. Lint last.\r\n')
    if (name.includes('docs')) write(path.join(home.app, 'CLAUDE.md'), '@docs/js.md\n')
    await home.must('--yes')
    assert.match(home.index(), /with pnpm/)
    home.tick(/which still says/)
    await home.must('promote')
    assert.equal(home.read(home.path(name)), `# Rules\r\n\r\n2. Test first. ${USE_PNPM} Lint last.\r\n`, name)
  }
})

test('an edit of an instruction file keeps the clauses and cells around it, and follows a wrapped sentence', async () => {
  for (const [before, line, after] of [
    ['- Use npm, and never push to main.', 'Use npm', '- Always install with pnpm, and never push to main.'],
    ['| Install | Use npm to install |', 'Use npm to install', '| Install | Always install with pnpm |'],
    ['- Use npm to install,\n  never pnpm.\n- Test.', 'Use npm to install,', `- ${USE_PNPM}\n- Test.`],
    ['- Use npm to install,\n  never pnpm.\n- Test.', 'Use npm to install, never pnpm.', `- ${USE_PNPM}\n- Test.`],
    ['```\nnpm install\n```', 'npm install', `\`\`\`\n${USE_PNPM}\n\`\`\``],
  ]) {
    const home = given({}, [USE_PNPM], [{ relation: 'replaces', file: '~/code/app/CLAUDE.md', line }])
    const file = write(path.join(home.app, 'CLAUDE.md'), `${before}\n`)
    await home.must('--yes')
    home.tick(/which still says/)
    await home.must('promote')
    assert.equal(home.read(file), `${after}\n`)
  }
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
