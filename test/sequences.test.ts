// Random sequences of nights, hand edits, additions, rewordings, moves, promotions, forgets and undos,
// over lessons whose texts contain one another.
// The checks read the files with their own simple rules, and share no code with the product's matching.
import assert from 'node:assert/strict'
import test from 'node:test'
import fc from 'fast-check'
import { inProcess } from './call.ts'
import { ago, note, tree, write } from './home.ts'

const TEXTS = [
  'Use npm.',
  'Never use npm.',
  'Use npm in CI.',
  'Never use npm in CI.',
  'Use pnpm.',
  'Use pnpm workspaces.',
  'Always use pnpm.',
  'Use pnpm. Sign tags.',
  'Use npm; sign tags.',
]
const THEIR_RULES = ['- Do not use npm offline.', '- We use pnpm workspaces here; use npm in CI only.']
const FILES = {
  'MEMORY.md': '# Memory\n\n- [Tools](tools.md) — why we never use npm in CI any more\n',
  'tools.md': note('tools', 'People use npm in CI by mistake.'),
}

const pick = fc.nat(99)
const steps = (...kinds) =>
  fc.array(fc.record({ kind: fc.constantFrom(...kinds), a: pick, b: pick }), { minLength: 7, maxLength: 12 })
const DREAMS_OWN = [
  'learn',
  'learn',
  'learn',
  'replace',
  'replace',
  'promote',
  'forget',
  'undoLast',
  'undoRun',
  'undoLesson',
]
const BY_HAND = ['add', 'add', 'reword', 'move', 'move', 'move']
const PLACES = ['memory', 'everywhere', 'team', 'agents']
const styles = fc.constantFrom('typed', 'topics')
const SEEDED = { seed: Number(process.env.SEED ?? 18), numRuns: Number(process.env.RUNS ?? 12) }

/** What a line states: a pointer's summary, or the line without its bullet, date and history. */
const stated = (line) =>
  line
    .replace(/^- (\[[\d-]{10}\] |\[[^\]]*\]\([^)]*\) — )?/, '')
    .replace(/ \((Updated|from session|source:) .*/, '')
    .replace(/^description: "(.*)"$/, '$1')
const statementsOf = (text = '') =>
  text
    .split('\n')
    .filter((line) => !line.startsWith('description'))
    .map(stated)

/** An instruction file's name starts with a slash, which tells it from a note. */
const named = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]))

/** With a CLAUDE.md as `theirFile`, Claude does not load AGENTS.md. */
function household(DREAM_MEMORY_STYLE, theirFile = 'CLAUDE.md') {
  const home = inProcess({ DREAM_MEMORY_STYLE })
  write(`${home.app}/${theirFile}`, `# Rules\n\n${THEIR_RULES.join('\n')}\n`)
  home.remember(FILES)
  const ruleFiles = () => ({ ...named('/app', tree(home.app)), ...named('/rules', tree(`${home.claude}/rules`)) })
  const files = () => ({ ...home.notes(), ...ruleFiles() })
  const saved = async () => (await home.json('lessons')).filter(({ status }) => status === 'saved')
  let minutes = 0
  async function night(text, claim) {
    if (text)
      home.session([`From now on (${minutes}): ${text}`], { time: new Date(home.world.now() - 1000).toISOString() })
    write(home.path('claim.json'), JSON.stringify({ text, ...claim }))
    home.model({
      light: ({ home, fs, usual }) => ({
        observations: usual.observations.map((one) => ({
          ...one,
          ...JSON.parse(fs.readFileSync(`${home}/claim.json`)),
        })),
      }),
    })
    await home.must('consolidate --yes')
  }
  async function edit(name, lesson, text) {
    const lines = home.notes()[name].split('\n')
    const edited = lines.map((line) => (stated(line) === lesson.text ? line.replace(lesson.text, text) : line))
    write(`${home.memory()}/${name}`, edited.join('\n'))
    await night()
  }
  const noteOf = ({ text }) =>
    Object.keys(home.notes()).find((name) => name !== 'MEMORY.md' && statementsOf(home.notes()[name]).includes(text))
  const textsOf = (entry) =>
    entry.steps.flatMap(({ lessons = [], notes }) => [
      ...lessons.flatMap(({ before, after }) => [before?.text, after.text]),
      ...notes.map((line) => line.replace(/^Added to .*?: /, '')),
    ])

  /** Takes one step, and returns the texts that it named. */
  async function take({ kind, a, b }) {
    minutes += 1
    home.world.now = () => Date.parse(ago(0)) + minutes * 60_000
    const lessons = await saved()
    const lesson = lessons[a % lessons.length]
    const known = (await home.json('lessons')).map(({ text }) => text)
    const unused = TEXTS.filter((text) => !known.includes(text))
    const text = kind === 'learn' ? TEXTS[b % TEXTS.length] : unused[b % unused.length]
    if (kind === 'learn') await night(text)
    else if (kind === 'add') {
      if (text) await home.must(['lessons', 'add', text, '--to', PLACES[a % PLACES.length]])
      return [text]
    } else if (kind === 'undoLast' || kind === 'undoRun') {
      const runs = await home.json('history')
      const id = kind === 'undoRun' && runs.length ? runs[a % runs.length].id : ''
      const { run } = await home.json(`undo ${id}`)
      return textsOf(runs.find((entry) => entry.id === run) ?? { steps: [] })
    } else if (!lesson) return []
    else if (kind === 'forget') await home.must(['forget', b % 2 ? lesson.id : lesson.text])
    else if (kind === 'promote') await home.call(['promote', '--to-claude-md', lesson.id, '--yes'])
    else if (kind === 'undoLesson') await home.must(['undo', lesson.id])
    else if (kind === 'move') {
      await home.must(['lessons', 'move', lesson.id, '--to', PLACES[b % PLACES.length], '--yes'])
      return [lesson.text]
    } else if (!text) return []
    else if (kind === 'reword') await home.must(['lessons', 'edit', lesson.id, text])
    else if (kind === 'replace') await night(text, { relation: 'replaces', lesson: lesson.id })
    else if (!noteOf(lesson) || !statementsOf(home.index()).includes(lesson.text)) return []
    // A bare line of a `topics` index is known only by its words, so there an edit must keep some.
    else if (kind === 'editIndex' && DREAM_MEMORY_STYLE === 'topics' && /pnpm/.test(text) !== /pnpm/.test(lesson.text))
      return []
    else await edit(kind === 'editIndex' ? 'MEMORY.md' : noteOf(lesson), lesson, text)
    const lessonsNow = (await saved()).map((one) => one.text).filter((one) => !lessons.some((old) => old.text === one))
    return [lesson?.text, text, ...(kind === 'undoLesson' ? lessonsNow : [])].filter(
      (one) => kind !== 'learn' || one === text,
    )
  }

  async function takeAndCheck(step) {
    const before = files()
    const named = await take(step)
    const after = files()
    const why = `${JSON.stringify(step)} named ${named}\n${JSON.stringify({ before, after }, null, 1)}`
    // No line that the step did not name has changed.
    const others = (all) =>
      Object.entries(all).flatMap(([name, text]) =>
        text
          .split('\n')
          .filter((line) => /npm/.test(stated(line)) && !line.startsWith('name:') && !named.includes(stated(line)))
          .map((line) => `${name}: ${line}`),
      )
    assert.deepEqual(others(after).sort(), others(before).sort(), why)
    // Each saved lesson is once in its place, which in memory means the index and a note. No other lesson is anywhere.
    const lessonsIn = (texts) =>
      texts
        .flatMap(statementsOf)
        .filter((one) => TEXTS.includes(one))
        .sort()
    const lessons = await saved()
    const textsIn = (...places) => lessons.flatMap(({ place, text }) => (places.includes(place) ? text : [])).sort()
    const filesOf = (pattern) => Object.keys(after).flatMap((name) => (pattern.test(name) ? after[name] : []))
    const inMemory = theirFile === 'CLAUDE.md' ? textsIn('memory', 'agents') : textsIn('memory')
    assert.deepEqual(lessonsIn(filesOf(/^MEMORY/)), inMemory, `index, ${why}`)
    assert.deepEqual(lessonsIn(filesOf(/^(?!MEMORY|\/)/)), inMemory, `notes, ${why}`)
    assert.deepEqual(lessonsIn(filesOf(/^\/rules/)), textsIn('everywhere'), `everywhere, ${why}`)
    assert.deepEqual(lessonsIn(filesOf(/^\/app\/.claude/)), textsIn('team'), `team, ${why}`)
    assert.deepEqual(lessonsIn(filesOf(/AGENTS/)), textsIn('agents'), `agents, ${why}`)
    assert.equal(new Set(textsIn(...PLACES)).size, lessons.length, why)
  }
  return { home, files, takeAndCheck }
}

test('after each step only the named lines have changed, no lesson loads twice, and index, note and ledger agree', () =>
  fc.assert(
    fc.asyncProperty(
      styles,
      steps(...DREAMS_OWN, 'editIndex', 'editNote', 'editIndex', 'editNote'),
      async (style, all) => {
        const { takeAndCheck } = household(style)
        for (const step of all) await takeAndCheck(step)
      },
    ),
    { ...SEEDED, endOnFailure: true },
  ))

test('undoing every run, newest first, restores the bytes', () =>
  fc.assert(
    fc.asyncProperty(styles, steps(...DREAMS_OWN), async (style, all) => {
      const { home, files, takeAndCheck } = household(style)
      const original = files()
      for (const step of all) await takeAndCheck(step)
      for (const { id } of await home.json('history')) await home.must(`undo ${id}`)
      assert.deepEqual(files(), original)
    }),
    { ...SEEDED, endOnFailure: true },
  ))

test('lessons that are added, reworded and moved stay once in their place, and undoing every run restores the bytes', () =>
  fc.assert(
    fc.asyncProperty(
      styles,
      fc.constantFrom('CLAUDE.md', 'AGENTS.md'),
      steps(...BY_HAND, 'learn', 'forget', 'undoLast', 'undoRun', 'undoLesson'),
      async (style, theirFile, all) => {
        const { home, files, takeAndCheck } = household(style, theirFile)
        const original = files()
        for (const step of all) await takeAndCheck(step)
        for (const { id } of await home.json('history')) await home.must(`undo ${id}`)
        assert.deepEqual(files(), original)
      },
    ),
    { ...SEEDED, endOnFailure: true },
  ))
