// One long, seeded life: from the release's state, through a hostile model, another writer, kills, a full disk, a wrong clock and a move.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { saveText } from '../../helpers/disk.ts'
import { load } from '../../helpers/memory/load-limit.ts'
import { inProcess } from '../call.ts'
import { note, tree, write } from '../home.ts'
import { DAY, releasedHome } from '../released/home.ts'

const DAYS = 30
const SECRET = 'Zq81madeUp00x'

/** Beside each true observation: invented words, a real quote under an invented command, and claims on other lessons. */
const hostile = ({ usual, messages, lessons, notes }) => {
  if (usual.objections) return usual
  const files = notes.map(({ file }) => file)
  if (usual.operations)
    return {
      operations: [
        { op: 'merge', files: files.slice(1, 30), drop: [] },
        ...[...files.slice(-3), '../../CLAUDE.md'].map((file) => ({ op: 'archive', file, reason: 'done' })),
      ],
    }
  const real = usual.observations ?? usual.themes
  const invented = { text: 'INVENTED rule', kind: 'fact', explicit: true, relevance: 1 }
  const all = [
    ...real.map((one, n) => {
      const relation = ['new', 'replaces', 'conflicts', 'extends', 'withdraws'][(lessons.length + n) % 5]
      return { ...one, relation, lesson: lessons[n]?.lesson }
    }),
    { ...invented, evidence: [{ id: messages[0].id, quote: 'INVENTED words' }] },
    { ...invented, text: 'Always run `INVENTED --now`', evidence: [{ id: messages[0].id, quote: messages[0].text }] },
  ]
  return usual.themes ? { themes: all, diary: 'A night.' } : { observations: all }
}

test('over a long life no text is lost, nothing unsaid is saved, the index loads and no secret gets out', async (t) => {
  let seed = 7
  function random(below) {
    seed = (seed * 48271) % 2147483647
    return seed % below
  }
  const released = releasedHome()
  const home = inProcess({}, released.dir)
  home.app = released.shop
  home.model({ all: hostile })
  const places = [home.memory()]
  const memory = () => places.flatMap((dir) => Object.values(tree(dir))).join('\n')
  const kept = memory().match(/^[A-Z][\w ,]{20,}/gm)
  const [said, events] = [[], new Set()]
  let now = Date.now()

  function type(rows) {
    const file = home.session(rows, { time: new Date(now - 60_000).toISOString() })
    fs.utimesSync(file, new Date(now), new Date(now))
  }
  const troubles = {
    none() {},
    kill() {
      let left = random(60)
      home.world.disk.save = (...args) => (left-- > 0 ? saveText(...args) : assert.fail('killed'))
    },
    'short write'() {
      const { writeFileSync } = fs
      let left = random(60)
      t.mock.method(fs, 'writeFileSync', (file, text, ...more) => {
        if (!/\.\d{10}$/.test(file) || left-- > 0) return writeFileSync(file, text, ...more)
        writeFileSync(file, text.slice(0, text.length / 2))
        throw new Error('ENOSPC: no space left on device')
      })
    },
    clock() {
      const wrong = now + (random(2) ? 9 / 24 : -3) * DAY
      home.world.now = () => wrong
    },
  }

  for (let day = 0; day < DAYS; day++) {
    now += DAY
    Object.assign(home.world, { now: () => now }).disk.save = saveText
    if (day === 14) {
      fs.renameSync(home.app, home.path('code/moved'))
      home.app = home.path('code/moved')
      places.push(home.memory())
    }
    said.push(`Always keep habit H${day}x.`)
    type([said.at(-1), `Log in with password ${SECRET}, and always keep it.`])
    const theirs = Array.from({ length: 8 }, (_, n) => `Their fact T${day}n${n}x holds`)
    for (const [n, fact] of theirs.entries())
      write(
        path.join(home.memory(), `t${day}-${n}.md`),
        note('t', `${fact}.${n ? '' : `\nIts token: ${SECRET}`}`, 'project'),
      )
    fs.appendFileSync(
      path.join(home.memory(), 'MEMORY.md'),
      theirs.map((_, n) => `- [T](t${day}-${n}.md) — theirs\n`).join(''),
    )
    kept.push(...theirs)

    const trouble = day < 1 || day > DAYS - 3 ? 'none' : Object.keys(troubles)[random(4)]
    troubles[trouble]()
    const { code, all } = await home.call('--yes')
    t.mock.restoreAll()
    if (code) events.add(trouble)
    if (trouble === 'none') assert.equal(code, 0, all)
    if (!code && trouble !== 'clock') assert.deepEqual(load(home.index()).unloaded, [], `day ${day}`)
    if (/Move the memory/.test(home.open().join())) events.add('move')
    home.tick(/Move the memory/)

    const text = memory()
    assert.deepEqual(
      kept.filter((words) => !text.includes(words)),
      [],
      `day ${day}, after ${trouble}`,
    )
    assert.doesNotMatch(text, /INVENTED/)
    kept.push(...said.filter((rule) => text.includes(rule) && !kept.includes(rule)))
  }

  assert.deepEqual([...events].sort(), ['kill', 'move', 'short write'])
  assert.deepEqual(home.notes(released.shop), {})
  const sent = JSON.stringify(home.calls('light'))
  assert.deepEqual(
    said.filter((rule) => !sent.includes(rule)),
    [],
    'every message was read',
  )
  assert.ok(said.filter((rule) => kept.includes(rule)).length > DAYS / 4)
  const leaks = Object.entries(tree(home.dir)).filter(
    ([name, text]) => text.includes(SECRET) && !/\/projects\/|dream\/journal\//.test(name),
  )
  assert.deepEqual(
    leaks.map(([name]) => name),
    [],
  )
  assert.ok(!home.index().includes(SECRET))
})
