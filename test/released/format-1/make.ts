// Makes home.json by driving the release through its command line, with its own stand-in for the model.
// Run: BASELINE=CHECKOUT tsx test/released/format-1/make.ts (a checkout of 01126fa, with node_modules)
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { DAY, emptyHome, fixturePath, read, write } from '../home.ts'
import { checkoutOf, spyingNode, treeOf, writeFixture } from '../pack.ts'
import { HAD, QUOTE, TEXT } from './story.ts'

const RELEASE = '01126fa'
const checkout = checkoutOf(RELEASE, process.env.BASELINE)

const home = emptyHome(path.join(checkout, 'test/claude.js'))
const started = Date.now()
const ago = (days) => new Date(started - days * DAY)
const age = (file, days) => fs.utimesSync(file, ago(days), ago(days))

const launcher = [...spyingNode(home), path.join(checkout, 'dream')]
const dream = async (...words) => (await home.exec([...launcher, ...words])).stdout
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
const facts = {
  ids,
  rejected,
  runs: { first, forget, undone, latest },
  days: { first: new Date(ago(3) - 60_000).toISOString().slice(0, 10), last: made.slice(0, 10) },
  jobs: { cron, launchd },
  settings,
  beforeLatest,
}
writeFixture(fixturePath(1), { release: RELEASE, made, facts, ...treeOf(home, started) }, home, checkout)
