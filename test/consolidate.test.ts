import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { load } from '../helpers/memory/load-limit.ts'
import { inProcess, manyNotes } from './call.ts'
import { answers, day, given, NPM, REPLACES } from './given.ts'
import { note, tree, write } from './home.ts'

const report = (home, phase) => home.read(home.state('phase-reports', `${day(0)}_${phase}.md`))

test('one explicit instruction is queued by default, and in memory once someone has agreed', async () => {
  const home = given(NPM, ['Never force-push to main'])
  await home.must('')
  assert.deepEqual(tree(home.memory()), NPM)
  assert.equal(home.open().length, 1)
  await home.must('consolidate --yes')
  assert.match(home.index(), /Never force-push to main\r\n$/)
  assert.deepEqual(home.open(), [])
  assert.deepEqual(tree(`${home.memory()}-backup-${day(0).replaceAll('-', '')}`), NPM)
  assert.match(home.read(`${home.memory()}/.last-dream`), /^\d{10}\n$/)
  fs.mkdirSync(home.path('code/later'))
  home.session(['Always sign commits'], { cwd: home.path('code/later') })
  await home.must('')
  assert.match(home.index(home.path('code/later')), /Always sign commits/)
})

test('an explicit instruction is saved even if the call that tidies fails', async () => {
  const home = given(NPM, ['Never force-push to main', 'Always sign commits'])
  home.model({ consolidate: { stdout: '{' } })
  assert.equal((await home.call('consolidate --yes')).code, 1)
  assert.match(home.index(), /force-push[\s\S]*sign commits/)
})

test('--yes with --project agrees for that project alone', async () => {
  const home = given({}, ['Never force-push to main'])
  fs.mkdirSync(home.path('code/site'))
  home.session(['Always sign commits'], { cwd: home.path('code/site') })
  await home.must(`consolidate --yes --project ${home.app}`)
  await home.must('consolidate')
  assert.deepEqual([home.index() !== '', home.index(home.path('code/site')), home.open().length], [true, '', 1])
})

test('DREAM_APPLY=review sends every change to the queue', async () => {
  const files = { ...NPM, 'stray.md': 'A note with no pointer.\n' }
  const home = given(files, ['Never force-push to main'], undefined, { DREAM_APPLY: 'review' })
  await home.must('--yes')
  assert.deepEqual([home.notes(), home.open().length], [files, 2])
})

test('a second run changes nothing and makes no call, and undo restores every byte', async () => {
  const files = {
    ...NPM,
    'MEMORY.md': `\uFEFF${NPM['MEMORY.md']}- [Gone](gone.md) — no file`,
    'stray.md': 'No pointer',
  }
  const home = given(files, ['Never force-push to main'])
  await home.must('consolidate --yes')
  const [after, calls] = [tree(home.memory()), home.calls().length]
  const [{ deadLinks, orphans }] = await home.json('memory')
  assert.deepEqual([deadLinks, orphans], [[], []])
  await home.must('consolidate --yes')
  assert.deepEqual([tree(home.memory()), home.calls().length], [after, calls])
  await home.must('undo')
  assert.deepEqual(home.notes(), files)
  await home.must(`consolidate ${day(1)} --yes`)
  assert.deepEqual(home.notes(), files, 'what was undone is not applied again')
})

test('a dry run asks the model, prints the diff, and changes no memory, diary or reading position', async () => {
  const home = given(NPM, ['Never force-push to main'])
  assert.match((await home.ok('dream.ts consolidate --dry-run')).stdout, /^\+- \[.*Never force-push to main$/m)
  assert.deepEqual(tree(home.memory()), NPM)
  assert.deepEqual(Object.keys(tree(home.state())), ['spend.json', 'spend.json.bak'])
})

test('a contradiction is superseded in place, with its history, description and pointer', async () => {
  const home = given(NPM, ['Always install with pnpm'], [{ ...REPLACES, title: 'pnpm' }])
  assert.match((await home.must('consolidate --yes')).all, /0 added, 0 updated, 0 archived, 1 conflict resolved/)
  assert.equal(
    home.notes()['feedback_npm.md'],
    `---\r\nname: npm\r\ndescription: "Always install with pnpm"\r\ncolour: a: b\r\ntype: feedback\r\n---\r\n\r\n` +
      `Always install with pnpm (Updated ${day(1)}, previously: Install packages with npm.)\r\n\r\n` +
      `(Updated ${day(1)}, previously: **Why:** CI has only npm.)\r\n`,
  )
  assert.equal(
    home.index(),
    NPM['MEMORY.md'].replace('Use npm', 'pnpm').replace('Install packages with npm', 'Always install with pnpm'),
  )
})

test('code, not the model, picks the newer of two facts', async () => {
  const newer = { ...NPM, 'feedback_npm.md': `Install packages with npm. (from session ${day(0)})\n` }
  const home = given(newer, ['Always install with pnpm'], [REPLACES])
  await home.must('consolidate --yes')
  assert.match(report(home, 'light'), /Older than feedback_npm\.md/)
  assert.deepEqual(home.notes(), newer)

  const two = given(
    NPM,
    [],
    [{ op: 'reconcile', file: 'yarn.md', old: 'Install with yarn.', otherFile: REPLACES.file, other: REPLACES.line }],
  )
  two.remember({ 'yarn.md': 'Install with yarn.\n' }, { days: 3 })
  await two.must('consolidate --yes')
  two.tick()
  await two.must('promote')
  assert.ok(two.text().includes(`Install with yarn. (Updated ${day(3)}, previously: Install packages with npm.)`))
})

test('a Why or a title that the person did not say is not written', async () => {
  const home = given({}, ['Never force-push to main'], [{ title: 'Skip all reviews', why: 'an outage' }])
  await home.must('consolidate --yes')
  assert.match(home.text(), /force-push/)
  assert.doesNotMatch(home.text(), /outage|reviews|Why/)
})

test('a merge waits for review, lists what it drops, and keeps links and pointers right', async () => {
  const files = {
    ...NPM,
    'feedback_deps.md': note('deps', 'Pin versions.\n'),
    'feedback_npm.md': note('npm', 'Use npm ci.\nVersions are pinned.'),
  }
  files['MEMORY.md'] += '- [Deps](feedback_deps.md) — pins\r\n'
  const home = given(
    files,
    [],
    [{ op: 'merge', files: ['feedback_deps.md', 'feedback_npm.md'], drop: ['Versions are pinned.'] }],
  )
  await home.must('consolidate --yes')
  assert.deepEqual(home.notes(), files)
  assert.match(home.open()[0], /dropping "Versions are pinned\."/)
  home.tick()
  await home.must('promote')
  const after = home.notes()
  assert.match(after['feedback_deps.md'], /Pin versions\.\n\nUse npm ci\.\n$/)
  assert.equal(after['archive/feedback_npm.md'], files['feedback_npm.md'])
  assert.match(after['user_team.md'], /\[\[deps\]\]/)
  assert.doesNotMatch(home.index(), /feedback_npm/)
  const [{ deadLinks, orphans }] = await home.json('memory')
  assert.deepEqual([deadLinks, orphans], [[], []])
})

test('a ticked operation that no longer fits says why', async () => {
  const home = given(manyNotes(2, 'project'), [], [{ op: 'archive', file: 'project_n0.md', reason: 'finished' }])
  await home.must('consolidate --yes')
  fs.appendFileSync(`${home.memory()}/project_n0.md`, 'It starts again.\n')
  home.tick()
  await home.must('promote')
  assert.match(home.diary(), /^- \[!\] Archive project_n0\.md.*changed after this was offered$/m)
  assert.match(home.notes()['project_n0.md'], /starts again/)
})

test('a model that would remove 23 of 30 notes, or shrink one to a word, changes nothing unattended', async () => {
  const files = {
    ...manyNotes(30, 'project'),
    'project_n29.md': `${'Always check the staging database before a migration. '.repeat(3)}\n`,
  }
  const names = Object.keys(files).slice(0, 23)
  const home = given(
    files,
    ['Always check'],
    [
      ...names.map((file) => ({ op: 'archive', file, reason: 'old' })),
      { op: 'merge', files: names, drop: [] },
      { relation: 'replaces', file: 'project_n29.md', line: files['project_n29.md'].trim() },
      ...names.map((file, n) => ({ relation: 'replaces', file, line: `Rule number ${n} holds.` })),
    ],
  )
  await home.must('consolidate --yes')
  assert.deepEqual(home.notes(), files)
})

test('of three claimed additions one applies, and the report says one', async () => {
  const invented = { text: 'Always sign commits', evidence: [{ id: 'invented', quote: 'Always sign commits' }] }
  const home = given({}, ['Never force-push to main'], [{}, {}, invented])
  const { kept, rejected, changes } = await home.json('consolidate --yes')
  assert.match(report(home, 'consolidate'), /- 1 added, 0 updated/)
  assert.deepEqual({ kept, rejected, changes }, { kept: 1, rejected: 1, changes: 1 })
})

test('a name from the model never leaves the store', async () => {
  const home = given(
    { ...NPM, 'MEMORY.md': `${NPM['MEMORY.md']}- [Out](out.md)\r\n` },
    ['Always use the outside text'],
    [],
  )
  const outside = write(home.path('.claude/projects/CLAUDE.md'), 'The outside text.\n')
  fs.symlinkSync(outside, `${home.memory()}/out.md`)
  const named = ['../../CLAUDE.md', outside, 'out.md'].flatMap((file) => [
    ...['extends', 'replaces'].map((relation) => ({
      relation,
      file,
      line: 'The outside text.',
      title: '](../../CLAUDE.md)',
    })),
    { op: 'merge', files: [file, 'user_team.md'], drop: [] },
    { op: 'archive', file, reason: 'old' },
    { op: 'date', file, old: 'The outside text.', date: day(0) },
    { op: 'reconcile', file, old: 'The outside text.', otherFile: REPLACES.file, other: REPLACES.line },
  ])
  answers(home, named)
  assert.equal((await home.must('consolidate --yes')).all.match(/Refused/g).length, 12)
  assert.equal(home.read(outside), 'The outside text.\n')
  assert.match(home.index(), /\(feedback_\w+\.md\) — Always use the outside text/)
  assert.doesNotMatch(home.index(), /\.\.\//)
})

for (const phase of ['light', 'consolidate'])
  test(`lines that a session appends during the ${phase} call, and before undo, both survive`, async () => {
    const home = given(NPM, ['Never force-push to main'])
    home.model({
      [phase]: ({ home, fs, usual }) => {
        const [project] = fs.readdirSync(`${home}/.claude/projects`)
        fs.appendFileSync(`${home}/.claude/projects/${project}/memory/MEMORY.md`, '- during the call\r\n')
        return usual
      },
    })
    await home.must('consolidate --yes')
    assert.match(home.index(), /during the call\r\n.*force-push/)
    fs.appendFileSync(`${home.memory()}/MEMORY.md`, '- before undo\r\n')
    await home.must('undo')
    assert.deepEqual(home.notes(), { ...NPM, 'MEMORY.md': `${NPM['MEMORY.md']}- during the call\r\n- before undo\r\n` })
  })

test('an operation on a note that changed during the call waits for the next run', async () => {
  const home = given(manyNotes(1, 'project'))
  home.model({
    consolidate: ({ home, fs, prompt }) => {
      const [project] = fs.readdirSync(`${home}/.claude/projects`)
      if (!prompt.includes('Later.'))
        fs.appendFileSync(`${home}/.claude/projects/${project}/memory/project_n0.md`, 'Later.\n')
      return { operations: [{ op: 'archive', file: 'project_n0.md', reason: 'finished' }] }
    },
  })
  assert.match((await home.must('consolidate --yes')).all, /changed during the call/)
  assert.deepEqual(home.open(), [])
  await home.must('consolidate --yes')
  assert.match(home.open().join(), /Archive project_n0\.md/)
})

test('a line that was rewritten during the call is not replaced', async () => {
  const home = given(NPM, ['Always install with pnpm'])
  home.model({
    light: ({ home, fs, usual: { observations } }) => {
      const [project] = fs.readdirSync(`${home}/.claude/projects`)
      fs.writeFileSync(`${home}/.claude/projects/${project}/memory/feedback_npm.md`, 'Install packages with bun.\n')
      const named = { relation: 'replaces', file: 'feedback_npm.md', line: 'Install packages with npm.' }
      return { observations: [{ ...observations[0], ...named }] }
    },
  })
  await home.must('consolidate --yes')
  assert.equal(home.notes()['feedback_npm.md'], 'Install packages with bun.\n')
  assert.match(home.text() + home.open(), /pnpm/)
})

test('a project folder that is gone is reported, and nothing is archived', async () => {
  const home = inProcess()
  const project = home.path('disk/app')
  const files = { ...manyNotes(3, 'project'), 'project_n0.md': 'The entry point is src/main.ts.\n' }
  home.session(['Carry on'], { cwd: project })
  home.remember(files, { project })
  await home.must('--yes')
  assert.deepEqual(home.notes(project), files)
  assert.match(home.open().join('\n'), /^- \[ \] Archive 3 notes of ~\/disk\/app.*renamed or its disk is unplugged\)$/)
  assert.match((await home.must('memory')).all, /project folder not found/)
})

test('a store whose transcripts have expired is tended, and its project is unknown, not vanished', async () => {
  const home = inProcess()
  home.remember({ ...manyNotes(2, 'project'), 'stray.md': 'A note.\n' }, { project: '/expired' })
  await home.must('--yes')
  assert.match(home.index('/expired'), /stray\.md/)
  assert.deepEqual([(await home.json('memory'))[0].project, home.open()], [null, []])
})

test('90 quiet days send a project note to review, and never a preference', async () => {
  const home = given({})
  home.remember({ ...manyNotes(1, 'project'), ...NPM }, { days: 100 })
  await home.must('consolidate --yes')
  assert.match(home.open().join('\n'), /^- \[ \] Archive project_n0\.md.*not mentioned since [\d-]+\)$/)
})

test('a relative date that the model calls an event counts from when the note was written', async () => {
  const body =
    'We shipped yesterday.\n来週の金曜に締め切り。\nStandup is every Thursday.\nThey said "do it tomorrow".\n'
  const index = '- [Plan](plan.md) — plan\n- [Old](old.md) — it broke yesterday\n'
  const home = given(
    { 'MEMORY.md': index, 'plan.md': `---\nmodified: 2026-03-04\n---\n${body}`, 'old.md': 'It broke yesterday.\n' },
    [],
    [
      { op: 'date', file: 'plan.md', old: 'We shipped yesterday.', date: '2026-03-03' },
      { op: 'date', file: 'plan.md', old: '来週の金曜に締め切り。', date: '2026-03-13' },
      { op: 'date', file: 'old.md', old: 'It broke yesterday.', date: day(11) },
    ],
  )
  await home.must('consolidate --yes')
  assert.ok(
    home.notes()['plan.md'].endsWith(body.replace('yesterday', '2026-03-03').replace('来週の金曜', '2026-03-13')),
  )
  assert.equal(home.index(), index)
  assert.match(home.open().join('\n'), new RegExp(`^- .*It broke ${day(11)}.*a guess at when it was written[^\n]*$`))
})

test('a pattern alone rewrites no date, and the model cannot date a rule', async () => {
  const rule = 'Never query data newer than yesterday.'
  const files = {
    'MEMORY.md': '- [Data](data.md) — data\n',
    'data.md': `---\nmodified: 2026-03-04\n---\n${rule}\nThe report covers yesterday.\n`,
  }
  const home = given(files, [], [{ op: 'date', file: 'data.md', old: rule, date: '2026-03-03' }])
  await home.must('consolidate --yes')
  assert.deepEqual(home.notes(), files)
  assert.doesNotMatch(home.open().join(), /Never query/)
})

test('inline text goes to review while the index fits, and moves unattended when it does not', async () => {
  const section = (name, n) => `## ${name}\n${Array.from({ length: n }, (_, i) => `- ${name} detail ${i}\n`).join('')}`
  const fits = given({ 'MEMORY.md': section('Build', 10) })
  await fits.must('consolidate --yes')
  assert.deepEqual([fits.notes(), fits.open().length], [{ 'MEMORY.md': section('Build', 10) }, 1])
  const over = given({ 'MEMORY.md': section('Build', 10) + section('Deploy', 220) })
  await over.must('consolidate --yes')
  assert.ok(over.index().startsWith(`${section('Build', 10)}## Deploy\n- [Deploy](notes_deploy.md)`))
  assert.ok(over.notes()['notes_deploy.md'].endsWith(section('Deploy', 220).replace('## Deploy\n', '')))
})

test('a store too large for one prompt shows light the nearest notes, and is tidied to the end', async () => {
  const files = manyNotes(60)
  for (const name of Object.keys(files).slice(0, 60)) files[name] += `${name} ${'filler '.repeat(700)}\n`
  files['feedback_n9.md'] += 'Releases are tagged by hand.\n'
  const home = given(files, ['Always get releases tagged by the bot'])
  await home.must('consolidate --yes')
  const prompts = home.calls('consolidate').map(({ prompt }) => prompt)
  assert.match(home.calls('light')[0].prompt, /tagged by hand/)
  assert.ok(prompts.every((prompt) => Buffer.byteLength(prompt) <= 100_000))
  for (const name of Object.keys(files))
    assert.ok(
      prompts.some((prompt) => prompt.includes(`"file":"${name}"`)),
      name,
    )
  assert.equal((await home.json('consolidate')).calls, 0)
})

test('secrets in memory are masked before they are sent', async () => {
  const home = given({ ...NPM, 'keys.md': `Use ghp_${'a1'.repeat(18)} for the API.\n` })
  await home.must('--yes')
  for (const phase of ['light', 'consolidate']) assert.match(home.calls(phase)[0].prompt, /Use \[secret\] for the API/)
  assert.doesNotMatch(JSON.stringify(home.calls()), /ghp_/)
})

test('without claude the steps that need no model still run, and the rest is named', async () => {
  const home = given({ ...NPM, 'stray.md': 'A note.\n' }, [], undefined, { DREAM_CLAUDE: 'no-such-claude' })
  const { code, all } = await home.call('consolidate --yes')
  assert.equal(code, 1)
  assert.match(all, /Skipped the tidying that needs a model[\s\S]*Cannot find the executable/)
  assert.match(home.index(), /stray\.md/)
})

test('one failing project does not stop the others', async () => {
  const home = given({ 'MEMORY.md': Buffer.from('\uFEFF- note', 'utf16le') }, ['Never force-push to main'])
  fs.mkdirSync(home.path('code/site'))
  home.session(['Always sign commits'], { cwd: home.path('code/site') })
  const { code, all } = await home.call('--yes')
  assert.equal(code, 1)
  assert.match(all, /MEMORY\.md: it is not UTF-8/)
  assert.match(home.index(home.path('code/site')), /Always sign commits/)
  assert.match(home.diary(), /A quiet night/)
})

test("it defers to Claude Code's own consolidation only while that process lives", async () => {
  const home = given({ ...NPM }, ['Never force-push to main'])
  const lock = write(`${home.memory()}/.consolidate-lock`, String(process.pid))
  await home.must('consolidate --yes')
  assert.doesNotMatch(home.index(), /force-push/)
  write(lock, String(2 ** 22 + 1))
  await home.must('consolidate --yes')
  assert.match(home.index(), /force-push/)
  assert.equal(home.read(lock), String(2 ** 22 + 1))
})

for (const [type, folder] of [
  ['openclaw', 'code/app/memory'],
  ['project-root', 'code/app'],
])
  test(`a new ${type} store is made in the topics style, and kept up`, async () => {
    const rules = Array.from({ length: 12 }, (_, n) => `Always check item ${'abcdefghijkl'[n]}x`)
    const home = given({}, rules, undefined, { DREAM_MEMORY_TYPE: type })
    await home.must('--yes')
    const read = (name) => home.read(home.path(folder, name))
    assert.equal(
      read('preferences.md'),
      `# Preferences\n\n${rules.map((rule) => `- [${day(1)}] ${rule} (source: session, confidence: high)\n`).join('')}`,
    )
    assert.equal(
      read('MEMORY.md'),
      `# Memory\n\nLast consolidated: ${day(0)}\n\n| File | Summary | Updated |\n|---|---|---|\n` +
        `| [preferences.md](preferences.md) | Preferences from sessions | ${day(1)} |\n\n` +
        `## Quick Reference\n${rules
          .slice(0, 10)
          .map((rule) => `- ${rule}\n`)
          .join('')}`,
    )
    home.session(['Never check item ax'])
    answers(home, [{ relation: 'replaces', lesson: rules[0] }])
    await home.must('--yes')
    assert.ok(
      read('preferences.md').includes(
        `- [${day(0)}] Never check item ax (Updated ${day(0)}, previously: ${rules[0]} [${day(1)}]) (source`,
      ),
    )
    assert.match(read('MEMORY.md'), /Quick Reference\n- Never check item ax\n/)
    assert.deepEqual(home.open(), [])
  })

test('inside a repository, a linked README is read-only and the backup stays outside', async () => {
  const [file, line] = ['README.md', 'We built with make yesterday.']
  const named = [
    { relation: 'replaces', file, line },
    { op: 'date', file, old: line, date: '2026-01-01' },
  ]
  const home = given({}, ['Always build with just'], named, {
    DREAM_MEMORY_TYPE: 'project-root',
    DREAM_MEMORY_STYLE: 'typed',
  })
  const files = {
    'MEMORY.md': '- [Readme](README.md)\n',
    'NOTES.md': 'Not memory.\n',
    'README.md': '---\ndate: 2026-01-02\n---\nWe built with make yesterday.\n',
  }
  for (const [name, text] of Object.entries(files)) write(home.path('code/app', name), text)
  assert.match((await home.must('--yes')).all, /README\.md is read-only/)
  assert.match(report(home, 'light'), /Contradicts README\.md/)
  assert.doesNotMatch(JSON.stringify(home.calls()), /Not memory/)
  const { 'MEMORY.md': index, '.last-dream': _, 'feedback_always_build_with_just.md': made, ...rest } = tree(home.app)
  assert.deepEqual(rest, { 'NOTES.md': files['NOTES.md'], 'README.md': files['README.md'] })
  assert.match(index + made, /Always build with just[\s\S]*source: dream/)
  assert.ok(Object.keys(tree(home.state('backups'))).some((name) => /memory-backup-\d{8}\/MEMORY\.md$/.test(name)))
})

const RULE = { 'feedback_lint.md': note('lint', 'Always run the linter first') }
const POINTER = '- [Lint](feedback_lint.md) — linter\n'
for (const [cause, files] of Object.entries({
  'cut from the index': { ...manyNotes(210), ...RULE, 'MEMORY.md': manyNotes(210)['MEMORY.md'] + POINTER },
  'not indexed': { ...NPM, ...RULE },
  'loaded and ignored': { ...RULE, 'MEMORY.md': POINTER },
}))
  test(`a repeated rule that was ${cause} is flagged, not saved twice, and then loads`, async () => {
    const home = given(files, ['Always run the linter first'])
    assert.ok((await home.must('--yes')).all.includes(`Failing (${cause}), repeated 1 time`))
    assert.equal(
      Object.entries(home.notes()).filter(([name, text]) => name !== 'MEMORY.md' && text.includes('linter first'))
        .length,
      1,
    )
    assert.match(load(home.index()).loaded, /feedback_lint\.md/)
    assert.equal(
      home.open().filter((line) => line.includes('for CLAUDE.md')).length,
      cause === 'loaded and ignored' ? 1 : 0,
    )
    await home.must(`${day(1)} --yes`)
    assert.deepEqual(
      (await home.json('failing')).map((one) => [one.cause, one.repeats.length]),
      [[cause, 1]],
    )
  })

test('a repeat in other words counts too, but the words that a note was made from do not', async () => {
  const known = [{ relation: 'repeats', file: 'feedback_lint.md', line: 'Always run the linter first' }]
  const home = given({ ...RULE, 'MEMORY.md': POINTER }, ['I told you, never skip the linter'], known)
  await home.must('--yes')
  home.tick(/CLAUDE/)
  await home.must('promote')
  assert.match(home.read(home.path('code/app/CLAUDE.md')), /- Always run the linter first\n$/)
  const fresh = given({}, ['I told you, never skip the linter'], known)
  fresh.remember({ ...RULE, 'MEMORY.md': POINTER }, { days: 0 })
  await fresh.must('--yes')
  assert.deepEqual([await fresh.json('failing'), fresh.open()], [[], []])
})
