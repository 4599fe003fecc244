import assert from 'node:assert/strict'
import { test } from 'node:test'
import { load } from '../helpers/memory/load-limit.ts'
import { inProcess, manyNotes } from './call.ts'
import { note, tree, write } from './home.ts'

async function report(files, prepare = async (_home) => {}) {
  const home = inProcess()
  home.session(['Carry on'])
  home.remember(files)
  await prepare(home)
  return { home, ...(await home.json('memory'))[0] }
}

test('the JSON has the documented fields, and the report calls no model and writes nothing', async () => {
  const { home, ...found } = await report(manyNotes(2))
  const empty = { unloaded: [], deadLinks: [], orphans: [], duplicates: [], relativeDates: [], staleReferences: [] }
  assert.deepEqual(found, { project: home.app, dir: home.memory(), lines: 2, chars: home.index().length - 1, ...empty })
  const before = tree(home.dir)
  await home.must('memory --strict')
  assert.deepEqual(tree(home.dir), before)
})

test('an index is cut at 200 lines or 25,000 UTF-16 units, less frontmatter and block comments', () => {
  const lines = (n, text = 'x') => `${text}\n`.repeat(n)
  assert.deepEqual(load(`---\na: b\n---\n<!-- one\ntwo -->\n${lines(200)}`).unloaded, [])
  assert.deepEqual(load(`${lines(200)}last\n`).unloaded, ['last'])
  assert.deepEqual(load(`${lines(100, '語'.repeat(249))}last`).unloaded, ['last'])
  assert.equal(load(lines(100, '😀'.repeat(125))).unloaded.length, 1)
})

test('a file with no pointer and a pointer with no file are reported, an example link is not', async () => {
  const index =
    '<!-- e.g. - [Title](example.md) -->\n- [Gone](gone.md)\n`[a](span.md)`\n```\n[b](fence.md)\n```\n[web](https://example.com/a.md)\n'
  const { home, deadLinks, orphans } = await report({ 'MEMORY.md': index, 'stray.md': 'A note.\n' })
  assert.deepEqual([deadLinks, orphans], [['gone.md'], ['stray.md']])
  assert.deepEqual([(await home.call('memory')).code, (await home.call('memory --strict')).code], [0, 1])
})

test('pointers count however people write them', async () => {
  const index = [
    '\uFEFF* [a](./a.md#part "title")',
    '| `b.md` | table |',
    '1. [c](memory/c.md)',
    '- [[d-name]]',
    '- [e](my%20e.md) and [f](<my f.md>)',
    '- [g](Cafe\u0301.md)',
    '- [list](sub/list.md)',
  ]
  const names = ['a.md', 'b.md', 'c.md', 'my e.md', 'my f.md', 'café.md', 'sub/h.md']
  const files = {
    ...Object.fromEntries(names.map((name) => [name, 'Text.\n'])),
    'd.md': note('d_name', 'Text.'),
    'sub/list.md': '[h](h.md)\n',
  }
  const { deadLinks, orphans } = await report({ ...files, 'MEMORY.md': index.join('\r\n') })
  assert.deepEqual([deadLinks, orphans], [[], []])
})

test('the same statement twice is a duplicate, and two that differ by one word are not', async () => {
  const { duplicates } = await report({
    'a.md': 'Always run the linter before pushing.\nStatus: done\n本番のデプロイは金曜に行わない\n',
    'b.md': '- always run the  **linter** before pushing\nStatus: done\n検証のデプロイは金曜に行わない\n',
  })
  assert.deepEqual(duplicates, [{ text: 'Always run the linter before pushing.', files: ['a.md', 'b.md'] }])
})

test('"today" for "at present" is no relative date', async () => {
  const { relativeDates } = await report({
    'a.md': 'No i18n today — hardcoded Spanish is the convention.\nIt broke yesterday.\n',
  })
  assert.deepEqual(
    relativeDates.map(({ phrase }) => phrase),
    ['yesterday'],
  )
})

test('a path or symbol is stale only if the project had it and lost it', async () => {
  const lines = [
    'Dates are parsed in `util/old.ts` by `parseLegacy()`.',
    'See src/kept.ts and kept/deep.ts, where `keptName` lives.',
    'Secrets are in src/local.env, built with `useState()` on Node.js/React.js.',
    'We removed src/former.ts.',
    'Docs: https://example.com/src/page.html, /etc/app/conf.yml, src/*.test.ts and src/<name>/index.ts.',
  ]
  const { home, staleReferences } = await report(
    { 'MEMORY.md': '- [a](a.md)\n', 'a.md': lines.join('\n') },
    async (home) => {
      const files = {
        'util/old.ts': 'parseLegacy',
        'src/kept.ts': 'keptName',
        'src/kept/deep.ts': '',
        '.gitignore': '*.env',
      }
      for (const [name, text] of Object.entries(files)) write(home.path('code/app', name), text)
      const commit = 'git -c user.name=t -c user.email=t@example.com commit -qm'
      await home.exec('sh', ['-c', `git init -q && git add . && ${commit} a && git rm -qr util && ${commit} b`])
    },
  )
  assert.deepEqual(
    staleReferences.map(({ reference }) => reference),
    ['util/old.ts', 'parseLegacy'],
  )
  await home.must('consolidate --yes')
  assert.equal(home.notes()['a.md'], lines.join('\n'))
  home.tick()
  await home.must('promote')
  assert.equal(home.notes()['a.md'], lines.slice(1).join('\n'))
  assert.ok(home.notes()['archive.md'].includes(lines[0]))
})

test('a note that is over 2 MB or not UTF-8 is named and left alone, and its pointer stays', async () => {
  const index = '- [a](big.md)\n- [b](latin.md)\n'
  const { home } = await report({
    'MEMORY.md': index,
    'big.md': 'x'.repeat(2_000_001),
    'latin.md': Buffer.from('café', 'latin1'),
  })
  assert.match((await home.must('consolidate --yes')).all, /big\.md is over 2 MB[\s\S]*latin\.md: it is not UTF-8/)
  assert.equal(home.index(), index)
})

test('an index with CR alone for line ends is named, not misread', async () => {
  const home = inProcess()
  home.remember({ 'MEMORY.md': '- [a](a.md)\r- [b](b.md)\r' })
  assert.match((await home.call('consolidate --yes')).all, /MEMORY\.md ends its lines with CR alone/)
})

test('an index over 2 MB is refused by name', async () => {
  const home = inProcess()
  home.remember({ 'MEMORY.md': 'x\n'.repeat(1_000_001) })
  const { code, all } = await home.call('consolidate --yes')
  assert.equal(code, 1)
  assert.match(all, /MEMORY\.md is over 2 MB\. Split it/)
})
