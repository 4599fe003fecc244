// The diary, and what a year of nights does to it and to the rest of dream's files.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { write as apply, plan } from '../apply.ts'
import { decide } from '../decide.ts'
import { writeEntry } from '../diary.ts'
import { saveObservations } from '../evidence.ts'
import { addDays, log, logPath, mode } from '../helpers.ts'
import { begin } from '../journal.ts'
import { enqueue, openItems } from '../queue.ts'
import { report } from '../run.ts'
import { factsIn, load, readStore } from '../store.ts'
import { inProcess } from './call.ts'
import { tree, write } from './home.ts'

const observation = (n, text, day) => ({
  ...{ id: `o${n}`, text, kind: 'preference', explicit: true, settled: true },
  evidence: [{ id: `m${n}`, quote: text, time: `${day}T12:00:00.000Z`, session: 's', project: 'p' }],
})

test('the excerpt is the latest entry, else the last three light lines, with the number awaiting review', async () => {
  const home = inProcess()
  assert.match((await home.must('excerpt')).stdout, /^## 🌙 Dream\n\nNo dream yet\.\n\n0 awaiting review\.\n$/)
  write(home.state('DREAMS.md'), '## Awaiting Review\r\n- [ ] one\r\n- [x✓] two\r\n')
  writeEntry('light', '2026-03-01', ['- a', '- b'])
  writeEntry('light', '2026-03-01', ['- c', '- d'])
  assert.equal((await home.must('excerpt')).stdout, '## 🌙 Dream 2026-03-01\n\n- b\n- c\n- d\n\n1 awaiting review.\n')
  writeEntry('diary', '2026-03-02', ['Newer.'])
  writeEntry('diary', '2026-02-27', ['Older.'])
  assert.deepEqual(await home.json('excerpt'), { day: '2026-03-02', text: 'Newer.', awaiting: 1 })
  assert.doesNotMatch(home.diary(), /[^\r]\n/)
})

test("fault 23: after 400 nights the diary, state and log are bounded, and open boxes and the person's notes survive", (t) => {
  t.mock.method(fs, 'fsyncSync', () => {})
  const home = inProcess()
  const place = { dir: home.memory(), project: home.app }
  enqueue(place, [{ ...observation(0, 'An old open box', '2025-01-01'), op: { op: 'add' } }], '2025-01-01')
  writeEntry('diary', '2025-01-01', ['First night.'])
  write(
    home.state('DREAMS.md'),
    `${home.diary().replace('First night.', 'First night. My comment.')}\n## Mine\nMy own note.\n`,
  )
  mode.logging = true
  const all = []
  const sizes = []
  for (let n = 1; n <= 400; n++) {
    const day = addDays('2025-01-01', n)
    begin('night')
    for (const section of ['light', 'deep', 'diary']) writeEntry(section, day, [`Entry ${n} of ${section}.`])
    report({ day }, 'light', 'app', ['- a line'])
    log('x'.repeat(5000))
    all.push(observation(n, `Fact ${n}`, day))
    saveObservations(all)
    const store = readStore(place)
    const [before, after] = [store.files.get('MEMORY.md') ?? null, `Night ${n}\n`]
    apply({ store, applied: [], moved: [], edits: [{ file: 'MEMORY.md', before, after }] }, day)
    if (n % 100 === 0)
      sizes.push(
        Object.entries(tree(home.state())).reduce(
          (sum, [name, text]) => sum + (name.startsWith('diary/') ? 0 : text.length),
          0,
        ),
      )
  }
  assert.ok(sizes[3] < sizes[2] * 1.02, String(sizes))
  assert.ok(home.diary().length < 4000)
  assert.ok([logPath(), `${logPath()}.1`].every((file) => home.read(file).length < 510_000))
  assert.match(home.diary(), /- \[ \] An old open box[\s\S]*My comment\.[\s\S]*My own note\./)
  const written = home.diary() + Object.values(tree(home.state('diary'))).join()
  assert.equal(written.match(/Entry \d+ of/g).length, 1200)
})

test('fault 4: a model that drops a detail every night for a year loses no original fact', (t) => {
  t.mock.method(fs, 'fsyncSync', () => {})
  t.mock.method(console, 'log', () => {})
  const home = inProcess()
  const place = { dir: home.memory(), project: home.app }
  const details = Array.from({ length: 365 }, (_, n) => `detail-${n}.`)
  const names = Array.from({ length: 5 }, (_, n) => `n${n}.md`)
  const body = (n) => details.flatMap((detail, m) => (m % 5 === n ? `Deploys need care and ${detail}\n` : [])).join('')
  home.remember(
    {
      ...Object.fromEntries(names.map((name, n) => [name, body(n)])),
      'MEMORY.md': names.map((name) => `- [Note](${name})\n`).join(''),
    },
    { days: 800 },
  )
  for (let n = 0; n < 365; n++) {
    const day = addDays('2025-06-01', n)
    begin('night')
    const store = readStore(place)
    const file = names[n % 5]
    const { text: old } = factsIn(store.files.get(file)).find(({ text }) => text.includes(details[n]))
    const fact = observation(n, `Deploys need care ${n}`, day)
    const operations = [
      { op: 'supersede', observations: [fact.id], file, old },
      { op: 'merge', files: names, drop: [old] },
    ]
    store.times.set(file, 0)
    const { changes } = decide(store, [fact], operations, day)
    apply(
      plan(
        store,
        changes.filter(({ doubt }) => !doubt),
      ),
      day,
    )
    enqueue(
      place,
      changes.filter(({ doubt }) => doubt),
      day,
    )
  }
  assert.equal(home.text().match(/previously: Deploys need care and/g).length, 365)
  assert.deepEqual(
    details.filter((detail) => !home.text().includes(detail)),
    [],
  )
  assert.deepEqual([openItems().length, load(home.index()).unloaded], [1, []])
})
