import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { load } from '../../helpers/memory/load-limit.ts'
import { inProcess, manyNotes } from '../call.ts'
import { note, ROOT, TSX, tree, write } from '../home.ts'

const STORE = {
  'MEMORY.md': '- [A](a.md) — first\n- [B](b.md) — second\n',
  'a.md': note('a', 'Alpha holds.\nSo does more.'),
  'b.md': note('b', 'Beta holds.'),
}

function given(files = STORE) {
  const home = inProcess()
  home.remember(files)
  home.session(['Never force-push to main'])
  return home
}

test('one run covers every store that it changed, and history shows its diff', async () => {
  const home = given()
  const site = home.path('code/site')
  fs.mkdirSync(site)
  home.session(['Always sign commits'], { cwd: site })
  const { run } = await home.json('--yes')
  assert.deepEqual(
    (await home.json('history')).map(({ id, steps }) => [id, steps.length]),
    [[run, 2]],
  )
  assert.match((await home.must(`history ${run}`)).stdout, /^\+Always sign commits/m)
  await home.must('undo')
  assert.deepEqual([home.notes(), home.notes(site)], [STORE, {}])
  assert.match((await home.must(`undo ${run}`)).all, /undone already/)
  assert.match((await home.call('undo ../../x')).all, /There is no run/)
})

test('undo keeps a later edit of the same place, and says so', async () => {
  const home = given()
  await home.must('--yes')
  write(`${home.memory()}/MEMORY.md`, home.index().replace(/main\n$/, 'main or release\n'))
  fs.appendFileSync(`${home.memory()}/feedback_never_force_push_to_main.md`, 'Nor to release.\n')
  assert.equal((await home.json('undo')).collisions.length, 2)
  assert.match(home.text(), /main or release[\s\S]*Nor to release/)
})

test('restore brings back a note or lines that another writer removed, and keeps what they added', async () => {
  const home = given()
  await home.must('--yes')
  fs.rmSync(`${home.memory()}/b.md`)
  write(`${home.memory()}/a.md`, note('a', 'Alpha holds.\nTheir line.'))
  assert.match((await home.must('--yes')).all, /a\.md lost 1 line[\s\S]*b\.md was deleted/)
  await home.must('restore b.md')
  await home.must('restore a.md')
  assert.equal(home.notes()['b.md'], STORE['b.md'])
  assert.equal(home.notes()['a.md'], note('a', 'Alpha holds.\nTheir line.\nSo does more.'))
  assert.match(home.index(), /\(b\.md\)/)
  assert.match((await home.call('restore a.md')).all, /Nothing on record is missing/)
})

/** A night with a tick, a new fact and an index to prune. */
async function busyNight() {
  const files = manyNotes(6)
  files['MEMORY.md'] += `## Inline\n${Array.from({ length: 200 }, (_, n) => `Detail ${n}.\n`).join('')}`
  const home = given(files)
  write(home.state('DREAMS.md'), '## Awaiting Review\n- [x] Deploy on Tuesdays\n- [ ] An open box\n')
  const isWhole = async (when) => {
    await home.must('--yes')
    const text = home.text()
    for (const line of Object.values(files).join('').split('\n'))
      assert.ok(text.includes(line), `${when}: lost ${line}`)
    for (const fact of ['Deploy on Tuesdays', 'Never force-push to main'])
      assert.equal(text.split(`${fact} (from session`).length, 2, `${when}: ${fact}`)
    const [{ deadLinks, orphans, unloaded }] = await home.json('memory')
    assert.deepEqual([deadLinks, orphans, unloaded, home.open()], [[], [], [], ['- [ ] An open box']], when)
    assert.deepEqual(
      Object.keys(home.notes()).filter((name) => !name.endsWith('.md')),
      [],
      when,
    )
    assert.ok(
      (await home.json('history')).every(({ label }) => label !== 'other writers'),
      when,
    )
  }
  return { home, files, isWhole }
}
const crashing = (home, env) =>
  home.exec(
    process.execPath,
    ['--import', TSX, '--import', path.join(ROOT, 'test/crash.js'), path.join(ROOT, 'dream.ts'), '--yes'],
    { env },
  )

test('from the disk as it is at each write of a night, the next night recovers', async () => {
  const { home, isWhole } = await busyNight()
  const copies = path.join(home.dir, '../copies')
  await crashing(home, { COPY_TO: copies })
  const moments = fs.readdirSync(copies)
  assert.ok(moments.length > 50)
  for (const moment of moments) {
    fs.rmSync(home.claude, { recursive: true })
    fs.cpSync(path.join(copies, moment), home.claude, { recursive: true, preserveTimestamps: true })
    await isWhole(`write ${moment}`)
  }
})

test('after a SIGKILL between two files of one change, the next run says so and finishes it', async () => {
  const { home, files } = await busyNight()
  assert.equal((await crashing(home, { KILL_AT: 'memory/MEMORY.md' })).signal, 'SIGKILL')
  assert.equal(home.index(), files['MEMORY.md'])
  assert.match((await home.must('light')).all, /Finishing run [\d-]+, which was interrupted/)
  assert.match(load(home.index()).loaded, /Deploy on Tuesdays/)
  await home.must('undo')
  assert.deepEqual(home.notes(), files)
})

for (const from of ['journal/open.json', 'memory/MEMORY.md', 'DREAMS.md', 'lessons.json'])
  test(`a disk that is full from ${from} on is named, and the next night recovers`, async () => {
    const { home, isWhole } = await busyNight()
    const { code, all } = await crashing(home, { FULL_AT: from })
    assert.equal(code, 1)
    assert.match(all, /Cannot write .*no space left.*Check free space/)
    assert.doesNotMatch(all, /^\s+at /m)
    await isWhole(from)
  })

test('any state file may be corrupt, with its copy too: dream says so and loses no memory', async () => {
  const home = given()
  home.session(['Always push straight to main'])
  await home.must('--yes')
  const [memory, state] = [home.notes(), tree(home.state())]
  for (const name of Object.keys(state).filter((file) => file.endsWith('.json')))
    for (const damaged of [[name], [name, `${name}.bak`]]) {
      for (const [file, text] of Object.entries(state))
        write(home.state(file), damaged.includes(file) ? text.slice(0, 20) : text)
      const said = (await home.must('--yes')).all + (await home.must('status')).all + (await home.must('history')).all
      if (name !== 'waiting.json') assert.ok(said.includes(`${name} is damaged`), name)
      assert.deepEqual(home.notes(), memory, name)
      assert.match(home.open().join(), /straight to main/, name)
    }
})

test('state from a newer dream is refused, not overwritten', async () => {
  const home = given()
  write(home.state('queue.json'), '{"version":99}')
  assert.match((await home.call('--yes')).all, /queue\.json is from a newer dream/)
  assert.equal(home.read(home.state('queue.json')), '{"version":99}')
})

for (const style of ['typed', 'topics'])
  test(`undoing the run that started a ${style} store keeps what a later run added`, async () => {
    const home = inProcess({ DREAM_MEMORY_STYLE: style })
    home.session(['Never force-push to main'])
    const { run } = await home.json('--yes')
    home.session(['Always sign commits'])
    await home.must('')
    assert.deepEqual((await home.json(`undo ${run}`)).collisions, [])
    assert.doesNotMatch(home.text(), /force-push/)
    const [{ deadLinks, orphans }] = await home.json('memory')
    assert.deepEqual([deadLinks, orphans, /sign commits/.test(home.index())], [[], [], true])
  })

test("other writers' changes to many stores take one place in the history", async () => {
  const home = inProcess()
  for (const text of ['One.\n', 'Two.\n']) {
    for (const project of ['/a', '/b', '/c']) home.remember({ 'MEMORY.md': text }, { project })
    await home.must('--yes')
  }
  assert.deepEqual(
    (await home.json('history')).map(({ steps }) => steps.length),
    [3],
  )
})
