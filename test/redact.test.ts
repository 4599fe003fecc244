import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { redact } from '../helpers/redact.ts'

const VALUE = 'Zq81madeUp00Zq81madeUp00Zq81'

test('secrets of each kind are masked, and the words around them stay', () => {
  const prefixes = 'sk-ant-api03- sk_live_ ghp_ github_pat_ glpat- xoxb- AIza npm_ hf_ eyJhbGciOiJI.eyJzdWIiOi.'.split(
    ' ',
  )
  const forms = [
    'postgres://bob:$@db/app',
    'Authorization: Bearer $',
    'curl -u bob:$',
    'export DB_PASSWORD=$',
    'AWS_SECRET_ACCESS_KEY = $',
    'SECRET_KEY_BASE=$',
    '{"apiKey": "$ x"}',
    'the token is $',
    '--password $',
    'パスワードは$です',
    'APIキー：$',
    'https://x.test/?access_token=$',
    'hooks.slack.com/services/T0/B0/$',
    '-----BEGIN RSA PRIVATE KEY-----\n$\n-----END RSA PRIVATE KEY-----',
  ]
  for (const form of [...prefixes.map((prefix) => `${prefix}$`), ...forms]) {
    const masked = redact(`before ${form.replace('$', VALUE)} after`)
    assert.match(masked, /^before .*\[secret\].* after$/s, form)
    assert.doesNotMatch(masked, /madeUp/, form)
    assert.equal(redact(masked), masked)
  }
})

test('talk about secrets is left as it is', () => {
  const texts = [
    'the token is expired, so never log a password',
    'Use TOKEN=$GITHUB_TOKEN and apiKey = process.env.KEY',
    'set max_tokens: 4096 in task-runner-configuration-file',
    'open http://localhost:3000/a@b and git@github.com:me/app.git',
    'トークンは環境変数から読む',
  ]
  for (const text of texts) assert.equal(redact(text), text)
})

test('everyday ways to write a password are masked, and a rule about keys is no secret', () => {
  for (const form of [
    '- **Password:** §',
    '**Token**: `§`',
    '| DB password | § |',
    'log in with password §',
    'mysql -uroot -p§',
    'https://§@host/',
  ])
    assert.equal(redact(form.replace('§', 'Zq81madeUp')), form.replace('§', '[secret]'))
  for (const text of [
    'Always set primary_key=True on id columns',
    '--- PASS: TestLogin2 (1s)',
    'All tests pass and it is lint-free!',
  ])
    assert.equal(redact(text), text)
})

test('of the model-written set, all ordinary lines stay, and at most five secrets pass', () => {
  const { secrets, ordinary } = JSON.parse(fs.readFileSync(new URL('masking.json', import.meta.url), 'utf8'))
  const missed = secrets.filter(([form, value]) => redact(form.replace('§', () => value)).includes(value))
  assert.ok(missed.length <= 5, JSON.stringify(missed))
  assert.deepEqual(
    ordinary.filter((text) => redact(text) !== text),
    [],
  )
})
