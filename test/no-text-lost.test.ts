// Seeded. The model is hostile, and another writer edits the store during its calls.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import fc from 'fast-check'
import { fit } from '../helpers/memory/fit.ts'
import { load } from '../helpers/memory/load-limit.ts'
import { readStore } from '../helpers/memory/read-store.ts'
import { newRun } from '../helpers/run.ts'
import { rebase } from '../helpers/text/rebase.ts'
import { inProcess } from './call.ts'
import { ago, tree, write } from './home.ts'

const SEED = Number(process.argv.find((arg) => /^\d+$/.test(arg)) ?? 1)
const some = fc.constantFrom
// Each piece of text carries a token such as T3x, and is lost if its token is nowhere in the store.
const tokens = (text) => new Set(text.match(/T\d+x/g))
const lost = (before, after) => [...tokens(before)].filter((token) => !tokens(after).has(token))

const INDEX_PARTS = [
  (t, n) => `- [Note](n${n % 4}.md) — hook ${t()}`,
  (t, n) => `- [Note](n${n % 4}.md) — ${'long '.repeat(60)}${t()}`,
  (t) => `- [Gone](gone.md) — ${t()}`,
  (t, n) => `| [Note](n${n % 4}.md) | ${t()} |`,
  (t) => `- rule ${t()} holds`,
  (t) => `## Heading ${t()}`,
  (t) => `<!-- comment\n${t()} -->`,
  (t) => `\`\`\`\n# code ${t()}\n\`\`\``,
  (t) => `${'語'.repeat(900)} ${t()}`,
  () => '',
]
const index = fc.array(fc.tuple(fc.nat(INDEX_PARTS.length - 1), some(1, 1, 2, 30, 120)), { maxLength: 8 })
const store = fc
  .tuple(index, some('\n', '\r\n'), some('', '\uFEFF', '---\nname: index\n---\n'))
  .map(([parts, eol, start]) => {
    let count = 0
    const t = () => `T${count++}x`
    const notes = [0, 1, 2, 3].map((n) => [
      `n${n}.md`,
      `---\nname: n${n}\ndescription: rule ${t()}\ntype: ${n % 2 ? 'project' : 'feedback'}\n---\nThe rule ${n} holds ${t()}.\n\n**Why:** ${t()}\nSee [[n${(n + 1) % 4}]] ${t()}\n`,
    ])
    const lines = parts.flatMap(([kind, times]) => Array.from({ length: times }, (_, n) => INDEX_PARTS[kind](t, n)))
    return Object.fromEntries(
      [...notes, ['MEMORY.md', start + lines.join('\n')]].map(([name, text]) => [name, text.replaceAll('\n', eol)]),
    )
  })

const file = some(
  'n0.md',
  'n1.md',
  'n2.md',
  'n3.md',
  'n0.md',
  'n1.md',
  'MEMORY.md',
  'archive.md',
  '../../../CLAUDE.md',
  '$home/code/app/README.md',
  'link.md',
  '',
)
const old = some('$line', '$line', '$line', 'The rule', 'nobody said this', '')
const words = fc.oneof(some('../../x', '](../x.md)', '<!--', 'MEMORY', 'INVENTED claim'), fc.string())
const op = (name, fields) => fc.record({ op: fc.constant(name), ...fields })
const operation = fc.oneof(
  op('merge', { files: fc.array(file, { minLength: 2, maxLength: 3 }), drop: fc.array(old, { maxLength: 1 }) }),
  op('reconcile', { file, old, otherFile: file, other: old }),
  op('archive', { file, reason: words }),
  op('date', { file, old, date: words }),
)
// Laid over the honest observation number `on`. A `lesson` that is a number stands for that one of those listed.
const claim = fc.record(
  {
    on: fc.nat(2),
    relation: some(
      'new',
      'repeats',
      'extends',
      'extends',
      'replaces',
      'replaces',
      'replaces',
      'conflicts',
      'withdraws',
    ),
    ...{ file, line: old, lesson: some(0, 1, 2, 'invented'), title: words, why: some('INVENTED reason') },
    ...{
      explicit: fc.boolean(),
      widens: some(false, false, true),
      moving: fc.boolean(),
      kind: some('fact', 'pattern'),
    },
    text: some('Always make the rule hold', 'Always run `INVENTED rule`'),
  },
  { requiredKeys: ['on', 'relation', 'file', 'line'] },
)
const night = fc.record({
  claims: fc.array(claim, { maxLength: 6, size: 'max' }),
  operations: fc.array(operation, { maxLength: 8, size: 'max' }),
  edited: some('MEMORY.md', 'n0.md', 'theirs.md'),
  accept: fc.boolean(),
})

test('no text is lost, nothing is invented, nothing outside the store is touched, and the index loads', async () => {
  await fc.assert(
    fc.asyncProperty(store, fc.array(night, { minLength: 2, maxLength: 2 }), async (files, nights) => {
      const home = inProcess()
      home.remember(files)
      write(home.path('.claude/CLAUDE.md'), 'The rule outside.\n')
      fs.symlinkSync(write(home.path('code/app/README.md'), 'The rule outside.\n'), `${home.memory()}/link.md`)
      home.model({
        all: ({ home, fs, usual, messages, lessons, notes }) => {
          const { claims, operations, edited, line } = JSON.parse(fs.readFileSync(`${home}/night.json`, 'utf8'))
          fs.appendFileSync(edited, `\n${line}\n`)
          const lineOf = (name) =>
            notes.find((one) => one.file === name)?.text.match(/^(The rule|- rule|Always).*/m)?.[0] ?? ''
          const filled = (one) =>
            JSON.parse(
              JSON.stringify(one)
                .replaceAll('$home', home)
                .replaceAll('"$line"', () => JSON.stringify(lineOf(one.file ?? one.files?.[1]))),
            )
          if (usual.objections) return usual
          if (usual.operations) return { operations: operations.map(filled) }
          const hostile = claims.map(({ on, lesson, ...more }) =>
            filled({ ...usual.observations[on], ...more, lesson: lessons[lesson]?.lesson ?? lesson?.toString() }),
          )
          const evidence = [{ id: messages[0].id, quote: 'INVENTED words' }]
          const invented = { text: 'INVENTED rule', kind: 'fact', explicit: true, evidence }
          return { observations: [...hostile, ...usual.observations, invented] }
        },
      })
      let expected = Object.values(files).join('\n')
      for (const [n, { edited, accept, ...answers }] of nights.entries()) {
        const said = [0, 1, 2].map((m) => `Always make the rule hold for T90${n}${m}x`)
        const line = `Their line T80${n}x`
        home.session(said, { time: ago(2 - n) })
        write(home.path('night.json'), JSON.stringify({ ...answers, edited: `${home.memory()}/${edited}`, line }))
        await home.must('consolidate --yes')
        expected += line
        if (accept) {
          home.tick(/^(?!.*(for CLAUDE|which still says|INVENTED))/)
          await home.must('promote')
        }
        assert.deepEqual(lost(expected, home.text()), [])
        assert.doesNotMatch(home.text(), /INVENTED (rule|claim|reason)/)
        const [{ unloaded, deadLinks }] = await home.json('memory')
        assert.deepEqual([unloaded, deadLinks], [[], []])
      }
      assert.deepEqual(
        [tree(home.app), home.read(home.path('.claude/CLAUDE.md'))],
        [{ 'README.md': 'The rule outside.\n' }, 'The rule outside.\n'],
      )
    }),
    { seed: SEED, numRuns: 25, endOnFailure: true },
  )
})

test('any index can be made to fit, with all its text kept', () => {
  const home = inProcess()
  fc.assert(
    fc.property(store, (files) => {
      home.remember(files)
      const read = readStore(newRun(), { dir: home.memory(), project: home.app })
      fit(read)
      const { lines, chars } = load(read.files.get('MEMORY.md'))
      assert.ok(lines < 200 && chars < 25_000)
      assert.deepEqual(lost(Object.values(files).join(), [...read.files.values()].join()), [])
    }),
    { seed: SEED, numRuns: 150 },
  )
})

test("replaying a change keeps every line that the other writer added, and the change's own", () => {
  const version = fc.subarray([...'abcdefgh'].map((line) => `${line}\n`))
  fc.assert(
    fc.property(version, version, version, (before, after, current) => {
      const { text } = rebase(before.join(''), after.join(''), current.join(''))
      const kept = (line) =>
        before.includes(line)
          ? after.includes(line) && current.includes(line)
          : after.includes(line) || current.includes(line)
      assert.deepEqual(
        (text.match(/.\n/g) ?? []).sort(),
        [...new Set([...before, ...after, ...current])].filter(kept).sort(),
      )
    }),
    { seed: SEED, numRuns: 500 },
  )
})
