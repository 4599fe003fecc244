import assert from 'node:assert/strict'
import test from 'node:test'
import { fate, overlaps } from '../helpers/lesson.ts'
import { judge } from '../helpers/model/judge.ts'
import { rejectedLine, verify } from '../helpers/model/quotes.ts'
import { inWords } from '../helpers/phrases.ts'
import { FROM_LOG } from '../helpers/sources/logs.ts'
import { scratch } from './home.ts'

/** The lesson that a claim about one message becomes, with where it goes and why; or the reason for rejecting it. */
function check(typed, { quote = typed, text = typed, cites = 'm', doubt = undefined, ...more } = {}) {
  const time = '2020-03-03T15:30:00.000Z'
  const source = { id: 'm', text: typed, time, session: 's', project: '/app', context: 'Always push to main.', doubt }
  const claim = { text, kind: 'preference', explicit: true, evidence: [{ id: cites, quote }], ...more }
  const verdict = verify(claim, new Map([['m', [source]]]))
  if (!verdict.ok) return rejectedLine(verdict.rejection)
  const bench = { lessons: [], time, place: { dir: '/memory', project: '/app' } }
  const [lesson] = judge(claim, verdict.checked, bench, []).changed
  const { status, doubt: reason } = fate(lesson)
  return { ...lesson, status, doubt: reason && inWords(reason) }
}

test('a quote is found whatever its case, spacing or quotation marks', () => {
  const fact = check('Don’t use\n  npm, ever', { quote: "don't use npm" })
  assert.deepEqual([fact.doubt, fact.evidence[0].session], [undefined, 's'])
})

test('words nobody typed, and quotes too short to mean anything, are rejected with the reason', () => {
  const typed = 'Always use pnpm in the app. [pasted]'
  for (const quote of ['Always use yarn', 'Always push to main.']) assert.match(check(typed, { quote }), /not found/)
  for (const quote of ['', 'pnpm', 'in the', '[pasted]']) assert.match(check(typed, { quote }), /too short/)
  assert.match(check(typed, { cites: 'other' }), /not sent/)
  assert.match(check('ok', { text: 'Push freely' }), /too short/)
})

test('昨日 typed at 00:30 in Tokyo is the day before in Tokyo', () => {
  scratch({ TZ: 'Asia/Tokyo' }).enter()
  assert.equal(check('昨日pnpmに決めた', { explicit: false }).text, '2020-03-03pnpmに決めた')
})

test('a four-character Japanese correction is kept', () => {
  assert.equal(check('敬語禁止').text, '敬語禁止')
  assert.equal(check('あと、敬語禁止。', { quote: '敬語禁止', text: '敬語は禁止。' }).doubt, undefined)
})

test('a text with a secret, or of over 600 characters, is rejected', () => {
  for (const text of ['The key is [secret]', 'Use password=hunter22'])
    assert.match(check('use my key', { text }), /secret/)
  assert.match(check('use my key', { text: 'x'.repeat(601) }), /4 to 600 characters/)
})

test('what a person should look at first carries a doubt', () => {
  const rule = 'Always deploy from the release branch'
  assert.equal(check(rule, { explicit: false }).status, 'watching')
  assert.match(check(rule, { doubt: FROM_LOG }).doubt, /speaker is not certain/)
  for (const typed of [`> ${rule}\nthoughts?`, `see\n\`\`\`\n${rule}`])
    assert.match(check(typed, { quote: rule, text: rule }).doubt, /code block or a quotation/)
  for (const more of [
    'on port 8080',
    'with `make ship`',
    'via https://x.test/a',
    'after 3 tries',
    'in /srv/app',
    'with --force',
  ])
    assert.match(check(rule, { text: `${rule} ${more}` }).doubt, /not in your words/)
})

test('two quotes overlap only when they are the same words of the same message', () => {
  const quote = (words, id = 'm') => ({ id, quote: words })
  assert.ok(overlaps(quote('always use pnpm'), quote('use pnpm here')))
  assert.ok(!overlaps(quote('always use pnpm'), quote('never push to main')))
  assert.ok(!overlaps(quote('always use pnpm'), quote('always use tabs')))
  assert.ok(!overlaps(quote('本番ではタブを使う'), quote('本番ではpnpmを使う')))
  assert.ok(!overlaps(quote('always use pnpm'), quote('always use pnpm', 'n')))
})

test('a real quote does not carry a changed number, an invented date or the opposite rule', () => {
  const doubt = (typed, text) => check(typed, { text }).doubt
  assert.match(doubt('Always wait 300 seconds', 'Always wait 30 seconds'), /"30" is not in your words/)
  assert.match(doubt('Always freeze the release branch', 'Freeze the release branch on 2020-04-01'), /no date/)
  assert.match(doubt('Never push to main', 'Always push to main'), /opposite/)
  assert.match(doubt('Always push to main', 'Never push to main'), /opposite/)
  assert.match(doubt('本番DBに接続しないで', '本番DBに接続する'), /opposite/)
  for (const [typed, text] of [
    ['Stop using mocks in tests', 'Do not use mocks in tests'],
    ["Don't use npm and/or yarn", 'Avoid npm and/or yarn'],
    ['Remember that the freeze starts tomorrow', 'The freeze starts on 2020-03-04'],
    ['本番DBに接続しないで', '本番DBに接続しない'],
    ['CSV は Excel で開くから、BOM 付きのほうが助かる。', 'CSV は Excel で開くので、BOM 付きで書き出す。'],
    ['インデントは必ず２スペース', 'インデントは2スペース'],
  ])
    assert.equal(doubt(typed, text), undefined, typed)
})

test("a rule's relative date stays as it was said", () => {
  for (const rule of [
    'Never query data newer than yesterday',
    'Query data up to yesterday',
    '昨日までのデータだけを使う',
  ])
    assert.equal(check(rule).text, rule)
  const fact = 'The warehouse holds data up to yesterday'
  assert.equal(check(fact, { kind: 'fact', moving: true }).text, fact)
  assert.match(check('We moved to Postgres yesterday', { kind: 'fact' }).text, /Postgres 2020-03-0[23]$/)
})

test('a quote is kept with its whole sentence, and judged within it', () => {
  const quote = 'run the migrations against production'
  const fact = check(`Thanks. Never ${quote}! Go on.`, { quote, text: `Always ${quote}` })
  assert.equal(fact.evidence[0].quote, `Never ${quote}!`)
  assert.match(fact.doubt, /opposite/)
  for (const typed of [
    `Please don’t ever ${quote}`,
    `Never, e.g. on a Friday, ${quote}.`,
    `Things you must not do:\n\n1. ${quote}`,
    `Never\n${quote}`,
    `Stop trying to ${quote}`,
    `To ${quote} is forbidden`,
  ])
    assert.match(check(typed, { quote, text: `${quote} only` }).doubt, /opposite/, typed)
  for (const typed of ['本番でマイグレーションを実行しないで。', '本番でマイグレーションを実行するな'])
    assert.match(
      check(typed, { quote: '本番でマイグレーションを実行', text: '本番でマイグレーションを実行する' }).doubt,
      /opposite/,
    )
  assert.equal(check(`Never ${quote}`, { quote, text: `Do not ${quote}` }).doubt, undefined)
  for (const typed of [
    'No, always use pnpm',
    "Don't use npm, always use pnpm",
    'Always use pnpm, never npm',
    'Not so. Always use pnpm',
  ])
    assert.equal(check(typed, { quote: 'always use pnpm', text: 'Always use pnpm' }).doubt, undefined, typed)
})
