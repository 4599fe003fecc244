// Makes home.json by driving the release through its command line, with its own stand-in for the model.
// Run: tsx test/released/make.ts CHECKOUT (a checkout of 01126fa, with node_modules)
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { DAY, emptyHome, FIXTURE, filled, read, slug, write } from './home.ts'
import { HAD, QUOTE, TEXT } from './story.ts'

const RELEASE = '01126fa'
assert.ok(process.argv[2], `Give a checkout of ${RELEASE}.`)
const checkout = fs.realpathSync(process.argv[2])
const git = (...args) => execFileSync('git', ['-C', checkout, ...args], { encoding: 'utf8' })
assert.ok(git('rev-parse', 'HEAD').startsWith(RELEASE), `${checkout} is not at ${RELEASE}.`)
assert.equal(git('status', '--porcelain', '--untracked-files=no'), '', `${checkout} has changes.`)

const home = emptyHome(path.join(checkout, 'test/claude.js'))
const started = Date.now()
const ago = (days) => new Date(started - days * DAY)
const age = (file, days) => fs.utimesSync(file, ago(days), ago(days))

// Ids and seals are hashes of paths and dates. This notes what went into each, so that home.ts can work them out anew.
const spy = write(
  home.at('bin/spy.cjs'),
  `const crypto = require('node:crypto')
const { createHash } = crypto
crypto.createHash = (...args) => {
  const hash = createHash(...args)
  const { update } = hash
  hash.update = (text, ...rest) => {
    if (text[0] === '[') require('node:fs').appendFileSync(__dirname + '/hashed', text + '\\n')
    return update.call(hash, text, ...rest)
  }
  return hash
}
require('node:module').syncBuiltinESMExports()`,
)
const dream = async (...words) =>
  (await home.exec([process.execPath, '--require', spy, path.join(checkout, 'dream'), ...words])).stdout
const json = async (...words) => JSON.parse(await dream(...words, '--json'))

const add = (topic) => ({ op: 'add', type: 'feedback', topic, title: topic })
const lesson = (name, op, explicit = true) => ({ text: TEXT[name], quote: QUOTE[name] ?? TEXT[name], op, explicit })
const LESSONS = {
  saved: lesson('saved', add('linter')),
  superseding: lesson('superseding', { op: 'supersede', file: 'feedback_packages.md', old: HAD.npm }),
  rejected: lesson('rejected', add('checkout errors'), false),
  forgotten: lesson('forgotten', add('friday')),
  undone: lesson('undone', add('squash')),
  latest: lesson('latest', add('changelog')),
  waiting: lesson('waiting', add('summary'), false),
  replacing: lesson('replacing', { op: 'supersede', file: 'reference_staging.md', old: HAD.staging }, false),
  unagreed: lesson('unagreed', add('alt text')),
  repeated: {
    text: HAD.prices,
    quote: `I told you. ${HAD.prices}`,
    op: { op: 'known', file: 'feedback_prices.md', old: HAD.prices },
    explicit: true,
  },
}
write(
  home.at('model.cjs'),
  `const lessons = ${JSON.stringify(Object.values(LESSONS))}
exports.light = ({ messages }) => ({
  observations: messages.map(({ id, text: quote }) => {
    const { text, explicit } = lessons.find((one) => one.quote === quote)
    return { text, kind: 'preference', explicit, evidence: [{ id, quote }] }
  }),
})
exports.consolidate = ({ observations }) => ({
  operations: observations.map(({ observation, text }) => ({
    ...lessons.find((one) => one.text === text).op, observations: [observation], relevance: 0.8,
  })),
})
exports.deep = { diary: 'I dreamed of a shop that counted in cents.', themes: [] }`,
)
function say(days, names, cwd = home.shop) {
  const quotes = names.map((name) => LESSONS[name].quote)
  age(home.type(quotes, { cwd, time: ago(days).getTime() - 60_000 }), days)
}

// The diff that archives this list is too long for the page, which then prints `apply.ts ID`.
const shelves = ['The old shelves:', ...Array.from({ length: 142 }, (_, n) => n + 1)].join('\n')
const NOTES = [
  ['feedback', 'packages', HAD.npm, 20],
  ['feedback', 'prices', HAD.prices, 20],
  ['reference', 'staging', HAD.staging, 20],
  ['reference', 'vault', HAD.vault, 20],
  ['project', 'shelves', shelves, 120],
]
const pointers = NOTES.map(([type, name, body, days]) => {
  const [hook] = body.split('\n')
  const text = `---\nname: ${name}\ndescription: ${hook}\nmetadata:\n  type: ${type}\n---\n\n${body}\n`
  age(write(path.join(home.store(), `${type}_${name}.md`), text), days)
  return `- [${name}](${type}_${name}.md) — ${hook}\n`
})
write(path.join(home.store(), 'MEMORY.md'), pointers.join(''))
write(path.join(home.shop, 'CLAUDE.md'), '# Shop\n')
write(home.at('.claude/skills/dream/.dream-config'), '# Mine\nDREAM_MIN_SESSIONS=2\nDREAM_MODEL=haiku\n')
const settings = '{\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}\n}\n'
write(home.at('.claude/settings.json'), settings)

// One scheduler's jobs replace another's, so the home keeps the last, and the others are kept as text.
const byJob = (text) => ({ light: text('light'), night: text('night') })
const crontab = (await dream('install', '--yes', '--scheduler', 'cron')).match(/^\d+ 3 \* .*/gm)
const cron = { light: crontab[0], night: crontab[1] }
await dream('install', '--yes', '--scheduler', 'launchd')
const launchd = byJob((job) => read(home.at(`Library/LaunchAgents/claude-dream-${job}.plist`)))
await dream('install', '--yes', '--scheduler', 'systemd')

say(3, ['saved', 'superseding', 'rejected', 'forgotten'])
const first = (await json('consolidate', '--yes', '--project', home.shop)).run
const rejected = (await json('review')).find(({ text }) => text === TEXT.rejected).id
await dream('promote', '--reject', rejected)
const forget = (await json('forget', TEXT.forgotten)).run
say(2, ['undone'])
const undone = (await json('consolidate')).run
await dream('undo')
fs.rmSync(path.join(home.store(), 'reference_vault.md'))
say(1, ['latest', 'waiting', 'replacing', 'repeated'])
say(1, ['unagreed'], home.blog)
const beforeLatest = home.notes()
const latest = (await json()).run

const items = await json('review')
const idOf = (op, text) => items.find((item) => item.op === op && (!text || item.text === text)).id
const ids = {
  waiting: idOf('add', TEXT.waiting),
  replacing: idOf('supersede'),
  offer: idOf('claude-md'),
  chore: idOf('archive'),
  unagreed: idOf('add', TEXT.unagreed),
}
assert.equal(items.length, Object.keys(ids).length)

const made = new Date().toISOString()
assert.equal(made.slice(0, 10), ago(0).toISOString().slice(0, 10), 'Midnight came. Run again.')
// To keep the fixture small, it goes without the log and the page's styles.
fs.rmSync(home.at('.claude/logs'), { recursive: true })
const tree = { files: {}, copies: {}, links: {}, modes: {}, times: {} }
for (const top of ['.claude', '.config', 'code', 'plan-viewer'])
  for (const name of fs.readdirSync(home.at(top), { recursive: true }).sort()) {
    const file = path.join(top, name)
    const stat = fs.lstatSync(home.at(file))
    if (stat.isSymbolicLink()) tree.links[file] = fs.readlinkSync(home.at(file))
    else if (!(stat.mode & 0o077)) tree.modes[file] = (stat.mode & 0o777).toString(8)
    if (!stat.isFile()) continue
    const text = read(home.at(file)).replace(/(?<=<style>).*(?=<\/style>)/s, '')
    const twin = Object.keys(tree.files).find((other) => tree.files[other] === text)
    if (twin) tree.copies[file] = twin
    else tree.files[file] = text
    if (stat.mtimeMs < started - 1000) tree.times[file] = stat.mtime.toISOString()
  }
const facts = {
  ids,
  rejected,
  runs: { first, forget, undone, latest },
  days: { first: new Date(ago(3) - 60_000).toISOString().slice(0, 10), last: made.slice(0, 10) },
  jobs: { cron, launchd },
  settings,
  beforeLatest,
}
const fixture = { release: RELEASE, made, facts, ...tree }

const { node } = JSON.parse(read(home.at('.claude/dream/install.json')))
const places = { home: home.dir, slug: slug(home.dir), checkout, node }
const inputs = [...new Set(read(home.at('bin/hashed')).trim().split('\n'))]
const digests = inputs.map((input) => createHash('sha256').update(input).digest('hex'))
const hashes = {}
function masked(text) {
  const general = Object.entries(places).reduce((all, [name, value]) => all.replaceAll(value, `{{${name}}}`), text)
  return general.replace(/\b[0-9a-f]{6,12}\b/g, (word) => {
    const n = digests.findIndex((digest) => digest.startsWith(word))
    if (n < 0) return word
    const input = hashes[`h${n}`] ?? masked(inputs[n])
    if (!/\{\{|\d{4}-\d\d-\d\d/.test(input)) return word
    hashes[`h${n}`] = input
    return `{{h${n}:${word.length}}}`
  })
}
const text = `${JSON.stringify({ ...JSON.parse(masked(JSON.stringify(fixture))), hashes }, null, 2)}\n`
const { hashes: _, ...back } = filled(text, places, 0)
assert.deepEqual(back, fixture)
write(FIXTURE, text)
console.log(`Wrote ${Buffer.byteLength(text)} bytes.`)
