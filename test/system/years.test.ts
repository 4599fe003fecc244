// What a year or more of nights does to the diary, the state and memory.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { begin } from '../../helpers/journal/commit.ts'
import { write as apply } from '../../helpers/journal/write.ts'
import { fate, newLesson } from '../../helpers/lesson.ts'
import { saveLessons } from '../../helpers/lessons/ledger.ts'
import { logPath } from '../../helpers/locations.ts'
import { plan } from '../../helpers/memory/edit.ts'
import { load } from '../../helpers/memory/load-limit.ts'
import { readStore } from '../../helpers/memory/read-store.ts'
import { judge } from '../../helpers/model/judge.ts'
import { tidying } from '../../helpers/model/tidy.ts'
import { report } from '../../helpers/reports.ts'
import { writeEntry } from '../../helpers/review/diary-entries.ts'
import { enqueue, record } from '../../helpers/review/queue.ts'
import { openItems } from '../../helpers/review/review-lines.ts'
import { itemOf } from '../../helpers/review/waiting.ts'
import { newRun } from '../../helpers/run.ts'
import { addDays } from '../../helpers/text/days.ts'
import { factsIn } from '../../helpers/text/statements.ts'
import { inProcess } from '../call.ts'
import { tree, write } from '../home.ts'

const quotes = (n, quote, day) => [{ id: `m${n}`, quote, time: `${day}T12:00:00.000Z`, session: 's', project: 'p' }]

test("after 400 nights the diary, state and log are bounded, and open boxes and the person's notes survive", (_t) => {
  const home = inProcess()
  const place = { dir: home.memory(), project: home.app }
  const lesson = (n, text, day, more = {}) => newLesson(place, text, day, { evidence: quotes(n, text, day), ...more })
  record(newRun(), [lesson(0, 'An old open box', '2025-01-01', { status: 'waiting' })])
  writeEntry(newRun({ date: '2025-01-01' }), 'diary', ['First night.'])
  write(
    home.state('DREAMS.md'),
    `${home.diary().replace('First night.', 'First night. My comment.')}\n## Mine\nMy own note.\n`,
  )
  const sizes = []
  for (let n = 1; n <= 400; n++) {
    const day = addDays('2025-01-01', n)
    const run = Object.assign(newRun({ date: day }), { logs: true })
    begin(run, 'night')
    for (const section of ['light', 'deep', 'diary']) writeEntry(run, section, [`Entry ${n} of ${section}.`])
    report(run, 'light', 'app', ['- a line'])
    run.log('x'.repeat(5000))
    saveLessons(
      run,
      [0, 1000, 2000].map((more) => lesson(n + more, `Fact ${n + more}`, day)),
    )
    const store = readStore(newRun(), place)
    const [before, after] = [store.files.get('MEMORY.md') ?? null, `Night ${n}\n`]
    apply(run, { store, applied: [], moved: [], edits: [{ file: 'MEMORY.md', before, after }] })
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

test('a model that drops a detail every night for a year loses no original fact', (t) => {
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
    const run = newRun({ date: day })
    begin(run, 'night')
    const store = readStore(newRun(), place)
    const file = names[n % 5]
    const { text: old } = factsIn(store.files.get(file)).find(({ text }) => text.includes(details[n]))
    const text = `Deploys need care ${n}`
    const claim = { text, kind: 'preference', explicit: true, relation: 'replaces', file, line: old }
    store.times.set(file, 0)
    const bench = { lessons: [], time: run.time(), place, store }
    const [lesson] = judge(claim, { text, said: text, evidence: quotes(n, text, day) }, bench, []).changed
    assert.equal(fate(lesson).status, 'saved')
    enqueue(run, place, [tidying(store, { op: 'merge', files: names, drop: [old] })])
    apply(run, plan(run, store, [itemOf(lesson, day)]))
  }
  assert.equal(home.text().match(/previously: Deploys need care and/g).length, 365)
  assert.deepEqual(
    details.filter((detail) => !home.text().includes(detail)),
    [],
  )
  assert.deepEqual([openItems(newRun()).length, load(home.index()).unloaded], [1, []])
})
