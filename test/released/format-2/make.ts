// Makes home.json by driving release 0dd50c4 through its command line for a week, with a scripted model.
// Run: BASELINE=CHECKOUT tsx test/released/format-2/make.ts (a checkout of 0dd50c4, with node_modules)
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { diaryPath, hooks, settingsPath, sh } from '../drive.ts'
import { DAY, emptyHome, fixturePath, read, slug, write, writeTree } from '../home.ts'
import { checkoutOf, spyingNode, treeOf, writeFixture } from '../pack.ts'
import { COMMANDS, jsonIn, wordsOf } from './commands.ts'
import { ownFiles } from './home.ts'
import { DIARY, HAD, MOVES, PATH_GUARD, QUOTE, RULES, STUMBLE, TEXT } from './story.ts'

const RELEASE = '0dd50c4'
const checkout = checkoutOf(RELEASE, process.env.BASELINE)
const home = emptyHome(path.join(checkout, 'test/claude.js'))
const launcher = [...spyingNode(home), path.join(checkout, 'dream')]
const started = Date.now()
const dayOf = (daysAgo: number): string => new Date(started - daysAgo * DAY).toISOString().slice(0, 10)
const lastDayOfBanner = dayOf(-20)
const SHOP_RULES = '~/code/shop/CLAUDE.md'

/** A typed message, and the lesson that the model makes of it. `ran` is what Claude had run just before. */
type Message = { typed: string; ran?: string; claim: Record<string, unknown> }
type Note = { type: string; name: string; body: string; daysAgo?: number }
/** `before` has each of the person's files that the run changed, as it was. Null is a file that the run made. */
type Run = { id: string; before: Record<string, string | null> }

const stated = (text: string, claim = {}): Message => ({ typed: text, claim: { text, ...claim } })
const repeated = (typed: string, file: string, line: string, claim = {}): Message => ({
  typed,
  claim: { text: line, relation: 'repeats', file, line, ...claim },
})
const notNpm = (typed: string): Message => ({
  ...repeated(typed, 'feedback_packages.md', TEXT.guarded, { command: 'npm install' }),
  ran: 'npm install zod',
})

const MESSAGES = {
  saved: { typed: QUOTE, claim: { text: TEXT.saved, title: 'Linter' } },
  japanese: stated(TEXT.japanese, { title: '日付' }),
  guarded: stated(TEXT.guarded, { relation: 'replaces', file: 'feedback_packages.md', line: HAD.npm }),
  ending: stated(`${TEXT.ending} ${lastDayOfBanner}.`, { title: 'Banner', until: lastDayOfBanner }),
  promoted: stated(TEXT.promoted, { title: 'Changelog' }),
  amending: stated(TEXT.amending, { title: 'Indentation', relation: 'replaces', file: SHOP_RULES, line: RULES.tabs }),
  watched: stated(TEXT.watched, { title: 'Summary', explicit: false }),
  waiting: stated(TEXT.waiting, { title: 'Typo fixes', widens: true }),
  conflicting: stated(TEXT.conflicting, { relation: 'conflicts', file: 'reference_staging.md', line: HAD.staging }),
  rejected: stated(TEXT.rejected, { title: 'Merging', widens: true }),
  forgotten: stated(TEXT.forgotten, { title: 'Friday' }),
  undone: stated(TEXT.undone, { title: 'Squash' }),
  unagreed: stated(TEXT.unagreed, { title: 'Alt text' }),
  moved: stated(TEXT.moved, { title: 'Contents' }),
  moving: stated(TEXT.moving, { title: 'Recipe dates' }),
  everywhere: stated(TEXT.everywhere, { title: 'Spelling' }),
  latest: stated(TEXT.latest, { title: 'Stock' }),
  npmOnce: notNpm('Not npm! We are on pnpm.'),
  npmTwice: notNpm('npm again. Please use pnpm.'),
  floats: repeated(`I told you. ${HAD.prices}`, 'feedback_prices.md', HAD.prices),
  forced: {
    ...repeated(`Stop. ${RULES.force}`, SHOP_RULES, RULES.force, { command: 'git push --force' }),
    ran: 'git push --force',
  },
} satisfies Record<string, Message>

const MODEL = `const messages = ${JSON.stringify(Object.values(MESSAGES))}
exports.light = (asked) => ({
  observations: asked.messages.flatMap(({ id, text }) => {
    const known = messages.find(({ typed }) => typed === text)
    return known ? { kind: 'preference', explicit: true, ...known.claim, evidence: [{ id, quote: text }] } : []
  }),
})
exports.consolidate = ({ notes }) => {
  const files = ['reference_covers.md', 'reference_thumbnails.md']
  const hasBoth = files.every((name) => notes.some(({ file }) => file === name))
  return { operations: hasBoth ? [{ op: 'merge', files, drop: [] }] : [] }
}
exports.deep = { diary: ${JSON.stringify(DIARY)}, themes: [] }`

const SETTINGS = '{\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}\n}\n'

/** The runs that changed the person's files, oldest first. */
const runs: Record<string, Run> = {}

async function main(): Promise<void> {
  writeWhatWasThere()
  const jobs = await install()
  const decided = await liveAWeek()
  const ids = await waitingIds()
  const made = new Date().toISOString()
  const tree = treeOf(home, started)
  const packages = Object.keys(JSON.parse(read(path.join(checkout, 'package.json'))).dependencies)
  const days = { first: dayOf(5), last: dayOf(0), lastOfBanner: lastDayOfBanner }
  const facts = { ids, decided, runs, days, jobs, packages, settings: SETTINGS }

  await assertEveryFlagIsTried()
  const answers = {}
  for (const { line } of COMMANDS) {
    for (const folder of ['.claude', '.config', 'code', 'plan-viewer', 'Library'])
      fs.rmSync(home.at(folder), { recursive: true, force: true })
    writeTree(home, tree, made)
    const { stdout, code } = await home.exec([...launcher, ...wordsOf(line, facts)], { code: null })
    answers[line] = { code, json: jsonIn(line, stdout) }
  }

  assert.equal(new Date().toISOString().slice(0, 10), dayOf(0), 'Midnight came. Run again.')
  writeFixture(fixturePath(2), { release: RELEASE, made, facts: { ...facts, answers }, ...tree }, home, checkout)
}

function writeWhatWasThere(): void {
  const shop = writeNotes(home.shop, [
    { type: 'feedback', name: 'packages', body: HAD.npm },
    { type: 'feedback', name: 'prices', body: HAD.prices },
    { type: 'reference', name: 'staging', body: HAD.staging },
    { type: 'reference', name: 'vault', body: HAD.vault },
  ])
  // The shop's index is as an editor on Windows leaves it, with a byte order mark and CRLF.
  backdate(write(path.join(home.store(), 'MEMORY.md'), `\uFEFF${shop.replaceAll('\n', '\r\n')}`), 20)
  const blog = writeNotes(home.blog, [
    { type: 'reference', name: 'covers', body: HAD.covers },
    { type: 'reference', name: 'thumbnails', body: HAD.thumbnails },
    { type: 'project', name: 'redesign', body: HAD.redesign, daysAgo: 120 },
  ])
  backdate(write(path.join(home.store(home.blog), 'MEMORY.md'), blog), 20)
  backdate(write(path.join(home.shop, 'CLAUDE.md'), `# Shop\n\n- ${RULES.tabs}\n- ${RULES.force}\n`), 20)

  // A fixture holds no empty folder.
  for (const project of ['code/blog', MOVES.wiki.from, MOVES.recipes.from]) write(home.at(project, 'README.txt'), '')
  write(home.at('.claude/skills/dream/.dream-config'), '# Mine\nDREAM_MIN_SESSIONS=2\nDREAM_MODEL=haiku\n')
  write(settingsPath(home), SETTINGS)
  write(home.at('model.cjs'), MODEL)
}

/** Writes notes as Claude Code does, and returns the text of their index. */
function writeNotes(project: string, notes: Note[]): string {
  for (const { type, name, body, daysAgo = 20 } of notes) {
    const text = `---\nname: ${name}\ndescription: ${body}\nmetadata:\n  type: ${type}\n---\n\n${body}\n`
    backdate(write(path.join(home.store(project), `${type}_${name}.md`), text), daysAgo)
  }
  return notes.map(({ type, name, body }) => `- [${name}](${type}_${name}.md) — ${body}\n`).join('')
}

/** One scheduler's jobs replace another's, so the home keeps those of systemd, and the others are returned as text. */
async function install() {
  const crontab = (await dream('install', '--yes', '--scheduler', 'cron')).match(/^\d+ 3 \* .*/gm)
  await dream('install', '--yes', '--scheduler', 'launchd')
  const plist = (job: string) => read(home.at(`Library/LaunchAgents/claude-dream-${job}.plist`))
  const launchd = { light: plist('light'), night: plist('night') }
  await dream('install', '--yes', '--scheduler', 'systemd')
  return { cron: { light: crontab[0], night: crontab[1] }, launchd }
}

/** Returns the ids of what was decided on the way. */
async function liveAWeek() {
  const { wiki, recipes } = MOVES
  say(5, ['saved', 'japanese', 'guarded', 'ending', 'promoted', 'forgotten', 'rejected', 'everywhere'])
  say(5, ['moved', 'everywhere'], home.at(wiki.from))
  say(5, ['moving'], home.at(recipes.from))
  await recorded('first', 'consolidate', dayOf(5), '--yes', '--project', home.shop)
  await recorded('wiki', 'consolidate', dayOf(5), '--yes', '--project', home.at(wiki.from))
  await recorded('recipes', 'consolidate', dayOf(5), '--yes', '--project', home.at(recipes.from))
  const rejected = await waitingId('add', TEXT.rejected)
  await dream('promote', '--reject', rejected)
  await recorded('forget', 'forget', TEXT.forgotten)
  await recorded('promotion', 'promote', '--to-claude-md', TEXT.promoted, '--yes')

  say(4, ['undone'])
  const undone = (await json('consolidate', dayOf(4))).run
  await dream('undo')

  // A rule that is ignored goes to CLAUDE.md, and when it is ignored there too, it gets a guard.
  say(3, ['npmOnce'])
  fs.renameSync(home.at(wiki.from), home.at(wiki.to))
  session(3, [typed('Carry on with the handbook.')], home.at(wiki.to))
  await dream(dayOf(3))
  await recorded('offer', 'promote', '--accept', await waitingId('claude-md', TEXT.guarded))
  await recorded('move', 'promote', '--accept', await waitingId('move'))
  say(2, ['npmTwice'])
  await dream(dayOf(2))
  await recorded('guard', 'promote', '--accept', await waitingId('guard', TEXT.guarded))
  const guardHook = hooks(home, 'PreToolUse')[0]
  await sh(home, guardHook, { input: JSON.stringify({ cwd: home.shop, tool_input: { command: 'npm install' } }) })
  const byHand = ['--path', PATH_GUARD.path, '--reason', PATH_GUARD.reason, '--ask', '--yes']
  await recorded('pathGuard', 'guard', 'add', ...byHand)

  for (const daysAgo of [3, 2, 1])
    session(daysAgo, [...ran(STUMBLE.command, 'Exit code 127\nbash: python: command not found'), ...ran(STUMBLE.fix)])
  fs.rmSync(path.join(home.store(), 'reference_vault.md'))
  fs.renameSync(home.at(recipes.from), home.at(recipes.to))
  session(1, [typed('Carry on with the cookbook.')], home.at(recipes.to))
  say(1, ['latest', 'watched', 'waiting', 'conflicting', 'amending', 'floats', 'forced'])
  say(1, ['unagreed'], home.blog)
  await recorded('latest')

  const lessons = await json('lessons')
  const statuses = new Set(lessons.map(({ status }) => status))
  assert.deepEqual([...statuses].sort(), ['rejected', 'saved', 'superseded', 'waiting', 'watching'])
  const guard = (await json('guard', 'list')).find(({ command }) => command).id
  const saved = lessons.find(({ text }) => text === TEXT.saved).id
  return { rejected, undone, guard, saved }
}

/** Names each item that is left in review. */
async function waitingIds(): Promise<Record<string, string>> {
  const ids = {
    lesson: await waitingId('add', TEXT.waiting),
    unagreed: await waitingId('add', TEXT.unagreed),
    stumble: await waitingId('add', STUMBLE.fix),
    conflict: await waitingId('supersede'),
    amendment: await waitingId('amend'),
    offer: await waitingId('claude-md', HAD.prices),
    globalOffer: await waitingId('claude-md', TEXT.everywhere),
    guardOffer: await waitingId('guard', RULES.force),
    stumbleGuard: await waitingId('guard', STUMBLE.fix),
    archive: await waitingId('archive'),
    merge: await waitingId('merge'),
    move: await waitingId('move'),
  }
  const all = (await json('review')).map(({ id }) => id)
  assert.deepEqual(all.sort(), Object.values(ids).sort())
  for (const id of all) assert.ok(read(diaryPath(home)).includes(id), `DREAMS.md lacks ${id}.`)
  return ids
}

/** Holds commands.ts against the release's own help. */
async function assertEveryFlagIsTried(): Promise<void> {
  const lines = COMMANDS.map(({ line }) => line.split(' '))
  for (const [, word] of (await dream('--help')).matchAll(/^ +tsx dream\.ts ([a-z]+) /gm))
    assert.ok(
      lines.some(([first]) => first === word),
      `No command starts with ${word}.`,
    )
  for (const script of fs.readdirSync(checkout).filter((name) => name.endsWith('.ts'))) {
    const tried = lines.filter(([first]) => first === script).flat()
    const options = (await dream(script, '--help')).match(/^ +(-\w, )?--[\w-]+/gm)
    for (const flag of options.join(' ').match(/-[\w-]+/g))
      assert.ok(flag === '--help' || tried.includes(flag), `No command tries ${script} ${flag}.`)
  }
}

async function dream(...words: string[]): Promise<string> {
  return (await home.exec([...launcher, ...words])).stdout
}

async function json(...words: string[]) {
  return JSON.parse(await dream(...words, '--json'))
}

/** Runs a command, and notes its run under a name with what it changed. */
async function recorded(name: string, ...words: string[]): Promise<void> {
  const earlier = ownFiles(home)
  await dream(...words)
  const later = ownFiles(home)
  const changed = Object.keys({ ...earlier, ...later }).filter((file) => earlier[file] !== later[file])
  assert.notDeepEqual(changed, [], `The run "${name}" changed nothing.`)
  const { id } = (await json('history')).find(({ label }) => label !== 'other writers')
  runs[name] = { id, before: Object.fromEntries(changed.map((file) => [file, earlier[file] ?? null])) }
}

async function waitingId(op: string, text = ''): Promise<string> {
  const items = await json('review')
  const item = items.find((one) => one.op === op && one.text.includes(text))
  assert.ok(item, `No "${op} ${text}" waits among:\n${items.map((one) => `${one.op} ${one.text}`).join('\n')}`)
  return item.id
}

function say(daysAgo: number, names: (keyof typeof MESSAGES)[], cwd = home.shop): void {
  const messages: Message[] = names.map((name) => MESSAGES[name])
  const rows = messages.flatMap((message) => [...(message.ran ? ran(message.ran) : []), typed(message.typed)])
  session(daysAgo, rows, cwd)
}

function typed(content: unknown): object {
  return { type: 'user', message: { role: 'user', content } }
}

/** The two rows of a call to Bash. */
function ran(command: string, error?: string): object[] {
  const id = `toolu_${randomUUID()}`
  const call = { type: 'tool_use', id, name: 'Bash', input: { command } }
  const result = { type: 'tool_result', tool_use_id: id, content: error ?? 'ok', is_error: Boolean(error) }
  return [{ type: 'assistant', message: { role: 'assistant', content: [call] } }, typed([result])]
}

/** Writes a transcript that begins at noon. */
function session(daysAgo: number, rows: object[], cwd = home.shop): void {
  const sessionId = randomUUID()
  const noon = Date.parse(`${dayOf(daysAgo)}T12:00:00Z`)
  const lines = rows.map((row, n) => {
    const timestamp = new Date(noon + n * 1000).toISOString()
    return `${JSON.stringify({ ...row, uuid: randomUUID(), timestamp, cwd, sessionId })}\n`
  })
  const file = write(home.at('.claude/projects', slug(cwd), `${sessionId}.jsonl`), lines.join(''))
  const ended = new Date(noon + rows.length * 1000)
  fs.utimesSync(file, ended, ended)
}

function backdate(file: string, daysAgo: number): void {
  const time = new Date(started - daysAgo * DAY)
  fs.utimesSync(file, time, time)
}

await main()
