import assert from 'node:assert/strict'
import fs from 'node:fs'
import test from 'node:test'
import { redact } from '../helpers/text/redact.ts'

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

/** Checks that each form, with the value in place of §, loses the value and nothing else. */
function assertMasked(forms, values) {
  for (const form of forms)
    for (const value of values) {
      const masked = form.replaceAll('§', '[secret]')
      assert.equal(redact(form.replaceAll('§', () => value)), masked, `${form} with ${value}`)
      assert.equal(redact(masked), masked)
    }
}

function assertKept(texts) {
  for (const text of texts) assert.equal(redact(text), text)
}

test('a password that starts with a sign is masked', () => {
  const values = [...'$%*-/<{[('].map((sign) => `${sign}x7Kp2mQ9`)
  assertMasked(['password: §', 'API_TOKEN=§', 'the password is § now', "mysql -p'§' app"], [...values, '$ecr3tPw9'])
  assertMasked(['postgres://app:§@db/app'], ['$ecr3tPw9', '%x7Kp2mQ', '{x7Kp2mQ'])
})

test('a variable, a placeholder, a flag or a path after a label stays', () => {
  const variables = ['$DB_PASSWORD', '$PGPASS2', '$password', '$s3_password', '$oauth2Token', '$env:PW', '%DB_PASS1%']
  const others = ['%(password)s', '********', '*db_password', '--stdin', '<your-password-1>', '{password}']
  const paths = ['/run/secrets/db1', '/data01/pw', '/secret.txt', '~/x7Kp2mQ9', './pw2']
  assertKept([...variables, ...others, ...paths].map((value) => `password: ${value}`))
  assertKept(['postgres://app:$DB_PASS@db/app', 'postgres://app:<password>@db/app', 'postgres://app:$1@db/app'])
})

test('a password that ends like a label is masked, and the name of a variable stays', () => {
  const values = ['SuperSecret', 'supersecret', 'superSecret', 'MyPassword', 'monkey', 'GoldenToken']
  assertMasked(['password: §', 'DB_PASSWORD=§', 'API_KEY=§', '{"password": "§"}'], values)
  assertKept(['password: hashedPassword', 'connect(password=db_password)', 'password: Password', '"auth": "ApiKey"'])
})

test('a password is masked though words follow it, and a remark after the label stays', () => {
  assertMasked(['use password: § for staging', '**Password:** § if it asks'], ['OrangeTiger', 'swordfish'])
  assertMasked(['the password is § on staging', 'password: §, user: bob', 'パスワードは§です'], ['OrangeTiger'])
  assertKept([
    'Password: required for staging',
    'password: bcrypt for new accounts',
    'Password: LastPass has it',
    'def f(password: SecretStr, n: int)',
  ])
})

test('a plain word after a password flag is masked, and talk about the flag stays', () => {
  assertMasked(['mysql --user root --password § app', 'tool --db-password §', 'keytool -storepass §'], ['swordfish'])
  assertKept([
    'drop the --password flag',
    'use --password instead',
    'psql --no-password mydb',
    'mysql --password -h db1',
  ])
})

test('a value is masked when its label is in another field of the same setting', () => {
  const names = ['DB_PASSWORD', 'SMTP_PASS', 'API_TOKEN', 'client-secret', 'STRIPE_KEY', 'DB_PASSWORD_PROD']
  const forms = [
    '- name: NAME\n  value: §\n- name: HOST\n  value: db01prod',
    '- name: "NAME" # rotated\r\n  value: \'§\'\r\n',
    '- key: NAME\n  type: string\n  value: §',
    '- value: §\n  name: NAME',
    '- name: NAME\n  value: |\n    §\n- name: HOST\n  value: |\n    db01prod',
    '[{"name":"NAME","value":"§"}]',
    '{ name: NAME, value: § }',
  ]
  for (const name of names)
    assertMasked(
      forms.map((form) => form.replace('NAME', name)),
      ['x7Kp2mQ9z', 'swordfish'],
    )
  assertKept([
    '- name: PASSWORD_MIN_LENGTH\n  value: 1024',
    '- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db1',
    '- name: DB_PASSWORD\n  value: $(DB_PASSWORD)',
    '- name: DB_PASSWORD\n- value: db01prod',
    '- name: USE_AUTH\n  value: enabled',
  ])
})

test('each line of a YAML block under a label is masked, in every block style', () => {
  for (const key of ['password', '"db_pass"', 'token', 'client_secret', 'apiKey', 'private_key', 'credentials'])
    for (const style of ['|', '>', '|-', '>+', '|2-', '| # note', '!!binary |'])
      assertMasked([`db:\n  ${key}: ${style}\n    §\n\n    §\n  host: db01prod`], ['x7Kp2mQ9y', 'swordfish'])
  assertMasked(['- passphrase: >\r\n    §\r\n  host: db01prod'], ['violet tractor sings'])
  assertKept(['key: |\n  node-modules-v2', 'password: >\n  The password of the account.', 'token: |\n  $CI_TOKEN'])
})
