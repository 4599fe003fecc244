import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { instructionFiles } from '../helpers/projects/instructions.ts'
import { newRun } from '../helpers/run.ts'
import { inProcess } from './call.ts'
import { given, learned, USE_NPM } from './given.ts'
import { write } from './home.ts'

function loaded(files) {
  const home = inProcess()
  for (const [name, text] of Object.entries(files)) write(home.path(name), text)
  const found = instructionFiles(newRun({}, { printError: () => {} }), home.app)
  return { home, names: [...found.keys()].map((name) => name.slice(2)), text: [...found.values()].join('') }
}
const each = (names) => Object.fromEntries(names.map((name) => [name, 'A rule.\n']))

test("instruction files are read in Claude Code's order, less those that it does not load at the start", () => {
  const own = ['CLAUDE.md', '.claude/CLAUDE.md', '.claude/rules/deep/a.md', 'CLAUDE.local.md'].map(
    (name) => `code/app/${name}`,
  )
  const wanted = ['.claude/CLAUDE.md', '.claude/rules/mine.md', 'code/CLAUDE.md', ...own]
  const { names } = loaded({
    ...each([
      ...wanted,
      '.claude/CLAUDE.local.md',
      'code/app/AGENTS.md',
      'code/app/web/CLAUDE.md',
      'code/app/.claude/rules/b.txt',
    ]),
    'code/app/.claude/rules/scoped.md': '---\npaths:\n  - "src/**/*.ts"\n---\nA rule.\n',
    'code/app/.claude/rules/off.md': 'A rule.\n',
    '.claude/settings.json': '{"claudeMdExcludes": ["**/off.md"]}',
  })
  assert.deepEqual(names, wanted)
})

test("AGENTS.md loads while the project has no CLAUDE.md, whatever the person's own files are", () => {
  const files = each(['.claude/CLAUDE.md', 'code/app/AGENTS.md'])
  assert.deepEqual(loaded(files).names, Object.keys(files))
  assert.ok(loaded({ ...files, 'code/app/CLAUDE.md': '@AGENTS.md\n' }).names.includes('code/app/AGENTS.md'))
})

test('imports are followed four hops, never to a source file, out of the project, or from code and comments', () => {
  const hops = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`code/app/${n}.md`, `@${n + 1}.md\n`]))
  const { names, text } = loaded({
    'code/app/CLAUDE.md':
      '\uFEFFSee @1.md and @index.ts, @~/notes.md\r\n`@span.md`\r\n```\r\n@fence.md\r\n```\r\n<!-- private @hidden.md -->\r\n',
    ...hops,
    ...each(['notes.md', ...['index.ts', 'span.md', 'fence.md', 'hidden.md'].map((name) => `code/app/${name}`)]),
  })
  assert.deepEqual(names, ['code/app/CLAUDE.md', ...Object.keys(hops).slice(0, 4)])
  assert.doesNotMatch(text, /private/)
})

test('a long CLAUDE.md is sent whole and masked, and one that cannot be read is named while the night goes on', async () => {
  const rules = `${'A long rule of the team.\n'.repeat(900)}The middle, with ghp_${'x7'.repeat(18)}.\n${'Another rule.\n'.repeat(1500)}`
  const { home } = loaded({ 'code/app/CLAUDE.md': rules, 'code/app/CLAUDE.local.md': Buffer.from([0x63, 0xe9]) })
  home.session(['Never force-push to main'])
  assert.match((await home.must('--yes')).all, /CLAUDE\.local\.md: it is not UTF-8/)
  assert.match(home.calls('light')[0].prompt, /The middle, with \[secret\]/)
  assert.match(home.index(), /force-push/)
})

test('claudeMdExcludes takes braces, brackets and dot folders, as Claude Code does', () => {
  const namesWith = (pattern) =>
    loaded({
      ...each(['code/app/CLAUDE.md', 'code/app/.claude/CLAUDE.md']),
      '.claude/settings.json': JSON.stringify({ claudeMdExcludes: [pattern] }),
    }).names
  for (const pattern of ['**/{app,web}/CLAUDE.md', '**/[ab]pp/CLAUDE.md', '**/@(app|web)/CLAUDE.md', '~/*/a?p/*.md'])
    assert.deepEqual(namesWith(pattern), ['code/app/.claude/CLAUDE.md'], pattern)
  assert.deepEqual(namesWith('**/app/**'), [])
  assert.equal(namesWith('**/{api,web}/CLAUDE.md').length, 2)
})

test('a rule file loads at the start only if its paths limit nothing, in any YAML spelling', () => {
  const loads = (paths) => loaded({ 'code/app/.claude/rules/a.md': `---\n${paths}\n---\nA rule.\n` }).names.length === 1
  for (const paths of ['paths: []', 'paths:', 'paths: ""', 'paths: **', "paths:\n  - '**' # all", 'paths: [\n]'])
    assert.ok(loads(paths), paths)
  for (const paths of ['paths: "**/*"', 'paths: **/*.ts', 'paths:\n- src/**', '"paths": [a, b]', 'paths: >\n  src/*'])
    assert.ok(!loads(paths), paths)
})

test('a promotion does not switch AGENTS.md off', async () => {
  const home = await learned(USE_NPM)
  write(path.join(home.app, 'AGENTS.md'), '- Test first.\n')
  await home.must('promote --to-claude-md npm --yes')
  home.session(['Go on'])
  const { stdout } = await home.must('light --show-prompt')
  assert.match(stdout, /standing-rules.md.*with npm.*\n.*AGENTS.md.*Test first/)
})

test('one byte that is not UTF-8 in a CLAUDE.md is named, and the night goes on', async () => {
  const home = given({ 'MEMORY.md': '- Always use tabs.\n' }, ['Always use tabs.', 'Never use yarn.'])
  write(path.join(home.app, 'CLAUDE.md'), Buffer.from('Caf\xe9\n', 'latin1'))
  assert.match((await home.must('--yes')).all, /CLAUDE.md: it is not UTF-8/)
  assert.match(home.index(), /yarn/)
})
