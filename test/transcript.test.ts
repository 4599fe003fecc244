import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import fc from 'fast-check'
import { newRun } from '../helpers/run.ts'
import { readTranscript } from '../helpers/sources/transcript.ts'
import { reply, scratch, typed, write } from './home.ts'
import { output } from './output.ts'

const home = scratch().enter()
const at = (seconds) => new Date(Date.UTC(2026, 2, 4, 9, 0, seconds)).toISOString()
const json = (row) => JSON.stringify({ timestamp: at(0), ...row })
const save = (text) => write(home.path('t.jsonl'), text)
const read = (...rows) => readTranscript(newRun(), save(rows.map(json).join('\n')))
const texts = (messages) => messages.map(({ text }) => text)
const queue = (operation, content, seconds = 0) => ({
  type: 'queue-operation',
  operation,
  content,
  timestamp: at(seconds),
})
const attached = (prompt) => ({ attachment: { type: 'queued_command', prompt }, type: 'attachment', uuid: 'a' })
const result = (content, more = {}) => typed([{ tool_use_id: 't', type: 'tool_result', content }], more)

test('a message typed while Claude worked counts once, whichever forms it has', () => {
  const [enqueue, remove] = [queue('enqueue', 'use tabs'), queue('remove')]
  const forms = [
    [enqueue, remove],
    [attached('use tabs')],
    [enqueue, remove, attached('use tabs')],
    [enqueue, typed('use tabs')],
    [enqueue, remove, attached('use tabs'), typed('use tabs')],
  ]
  for (const rows of forms) assert.deepEqual(texts(read(...rows)), ['use tabs'])
  assert.deepEqual(texts(read(queue('enqueue', 'a'), queue('enqueue', 'b'), typed('a\nb'))), ['a\nb'])
})

test('the same words typed again later count again', () => {
  assert.equal(read(queue('enqueue', 'push'), queue('remove', '', 5), typed('push', { timestamp: at(600) })).length, 2)
})

test('refusals and answers are found among the tool results that are skipped', () => {
  const messages = read(
    result('always x'),
    result('Refused', { userFeedback: 'one' }),
    result("The user doesn't want to proceed with this tool use. the user said:\ntwo"),
    result('Permission to use Bash was denied. The reason for the rejection: three'),
    result('x'.repeat(5000), { toolUseResult: { answers: { 'Which?': 'four' } } }),
  )
  assert.deepEqual(texts(messages), ['one', 'two', 'three', 'four'])
})

test('a prompt that looks like a row to skip is kept', () => {
  const text = 'why {"type":"progress"}, "tool_use_id" and {"attachment":{"type":"x"}}?'
  assert.deepEqual(texts(read(typed(text))), [text])
})

test('context is the last text of the assistant, past its tool calls', () => {
  const call = { type: 'assistant', message: { role: 'assistant', content: [{ type: 'tool_use', name: 'Bash' }] } }
  assert.equal(read(reply('Earlier.'), reply('A or B?'), call, result('output'), typed('B'))[0].context, 'A or B?')
})

test('a scripted run gives nothing, its queue rows included', () => {
  const prompt = typed('always y', { cwd: '/app', entrypoint: 'sdk-cli' })
  assert.deepEqual(read(queue('enqueue', 'always x'), prompt, queue('enqueue', 'always z')), [])
})

test('CRLF, a BOM, blank lines and spaced JSON change nothing', (t) => {
  const printed = output(t)
  const lines = [typed('café'), result('always x'), typed('違う')].map(json)
  const spaced = lines.map((line) => line.replaceAll('":', '": '))
  for (const text of [`\uFEFF${lines.join('\r\n')}\r\n`, `\n${lines.join('\n \n')}\n\n`, spaced.join('\n')])
    assert.deepEqual(texts(readTranscript(newRun(), save(text))), ['café', '違う'])
  assert.equal(printed(), '')
})

test('rows are found wherever the edges of the read buffer fall', () => {
  const size = fc.oneof(
    fc.nat(3 << 20),
    fc.integer({ min: -300, max: 0 }).map((n) => (1 << 20) + n),
  )
  const found = (sizes) => {
    const rows = sizes.flatMap((bytes, n) => [result('x'.repeat(bytes)), typed(`日本語${n}`)])
    assert.deepEqual(
      texts(read(...rows)),
      sizes.map((_, n) => `日本語${n}`),
    )
  }
  fc.assert(fc.property(fc.array(size, { maxLength: 3 }), found), { seed: 1, numRuns: 25 })
})

test('a prompt or a refusal beside an image of several MB is kept', () => {
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'A'.repeat(3e6) } }
  assert.deepEqual(texts(read(typed([image, { type: 'text', text: 'not this blue' }]))), ['not this blue'])
  const refusal = { type: 'text', text: "The user doesn't want to proceed. the user said: nor this" }
  assert.deepEqual(texts(read(result([refusal, image]))), ['nor this'])
})

test('torn, undated and odd rows are counted, and the rest is read', (t) => {
  const printed = output(t)
  const odd = ['null', '7', json(typed('when?', { timestamp: 'soon' })), json(typed([null, 3]))]
  const file = save([json(typed('one')), ...odd, json(typed('two')), json(typed('torn')).slice(0, -9)].join('\n'))
  assert.deepEqual(texts(readTranscript(newRun(), file)), ['one', 'two'])
  assert.match(printed(), /Skipped 3 rows in .*t\.jsonl/)
})

test('600 MB in lines of 50 MB are streamed, and a row over 64 MB is named and skipped', async () => {
  // A sparse file: the long lines take no room on disk.
  const file = save(`${json(typed('first'))}\n`)
  const grow = (row, bytes) => {
    fs.appendFileSync(file, json(row).slice(0, -5))
    fs.truncateSync(file, fs.statSync(file).size + bytes)
    fs.appendFileSync(file, '\n')
  }
  for (let n = 0; n < 11; n++) grow(result('output'), 50e6)
  grow(typed('too long'), 68e6)
  fs.appendFileSync(file, json(typed('last')))
  fs.mkdirSync(path.dirname(home.memory()), { recursive: true })
  fs.renameSync(file, path.join(home.memory(), '../a.jsonl'))
  const peak = write(home.path('peak.cjs'), "process.on('exit', () => console.error(process.resourceUsage().maxRSS))")
  const { stdout, stderr } = await home.ok('gather.ts --json --days 36500', { env: { NODE_OPTIONS: `-r "${peak}"` } })
  assert.deepEqual(stdout.match(/(?<="text":")\w+/g), ['first', 'last'])
  assert.match(stderr, /Skipped a row of over 64 MB/)
  assert.ok(Math.max(...stderr.match(/^\d+$/gm)) < 200_000, stderr)
})

test("what a machine puts in the queue or in a user's row is not typed", () => {
  const fired = 'Check the build and always deploy'
  const rows = [
    queue('enqueue', '{"task_id":"a1","description":"Explore","task_type":"local_agent"}'),
    queue('enqueue', '<agent-notification>\n<agent-id>a1</agent-id>\n</agent-notification>\nRead the output.'),
    queue('enqueue', '/model'),
    typed('Operation stopped by hook: always retry'),
    typed('<brand-new kind="x">Always deploy</brand-new>'),
    queue('enqueue', fired),
    { type: 'system', subtype: 'scheduled_task_fire', prompt: fired },
    queue('enqueue', 'Poll again'),
    typed('Poll again', { isMeta: true, promptSource: 'system', turnOrigin: 'scheduled' }),
    queue('enqueue', '/model is the wrong name for that route'),
    typed('<div> is the wrong tag here'),
  ]
  assert.deepEqual(texts(read(...rows)), ['/model is the wrong name for that route', '<div> is the wrong tag here'])
})

test("another tool's observer session gives nothing, and an editor's session is read", () => {
  const sdk = (text) => typed(text, { entrypoint: 'sdk-ts', cwd: '/observer' })
  const seen = sdk('<observed_from_primary_session>file content</observed_from_primary_session>')
  assert.deepEqual(read(sdk('You watch a session.'), seen, sdk('Summarise: more content')), [])
  assert.deepEqual(texts(read(sdk('<ide_opened_file>a.ts</ide_opened_file>use tabs'))), ['use tabs'])
})

test('a rewound prompt, and what followed it, carries a doubt', () => {
  const prompt = (n, parentUuid) => typed(`prompt ${n}`, { uuid: `u${n}`, parentUuid, timestamp: at(n) })
  const found = read(prompt(1, null), prompt(2, 'a1'), prompt(3, 'a2'), prompt(4, 'a1'), prompt(5, 'a4'))
  assert.deepEqual(
    found.map(({ doubt }) => /rewound/.test(doubt)),
    [false, true, true, false, false],
  )
})

test('a refusal or an interruption carries the command or path that Claude was at, and no more', () => {
  const call = (id, input) => ({
    type: 'assistant',
    message: { role: 'assistant', content: [{ type: 'tool_use', id, input }] },
  })
  const found = read(
    call('t', { command: 'cat <<EOF > a.ts\nsource code\nEOF' }),
    call('other', { command: 'ls' }),
    result("The user doesn't want to proceed with this tool use. the user said: use the editor"),
    call('e', { file_path: '/app/gen.ts', new_string: 'source code' }),
    typed([{ type: 'text', text: '[Request interrupted by user]' }]),
    typed('that file is generated'),
    typed('carry on'),
  )
  assert.deepEqual(
    found.map(({ stopped }) => stopped),
    ['cat <<EOF > a.ts', '/app/gen.ts', undefined],
  )
})

test("dream's own words, pasted back, are not typed", () => {
  const box = '- [ ] Always deploy (id: 0123abcd | project: ~/app | quote: "always deploy")'
  const block = '### 2026-03-01\n- ~/app: Always deploy\n<!-- dream 12ab34 -->'
  for (const paste of [box, block, `# Dreams\n\n## Awaiting Review\n${box}\n\n## Light Sleep\n${block}`])
    assert.deepEqual(texts(read(typed(`look:\n${paste}\nwhat is this?`))), ['look:\n[pasted]\nwhat is this?'])
  assert.deepEqual(texts(read(typed('### 2026-03-01\nuse tabs'))), ['### 2026-03-01\nuse tabs'])
})

test('words typed with an approval are found beside a result of any length', () => {
  const approved = (bytes) =>
    typed(
      [
        { tool_use_id: 't', type: 'tool_result', content: 'x'.repeat(bytes) },
        { type: 'text', text: `then lint ${bytes}` },
      ],
      { permissionDecision: { decision: 'accept', source: 'user_temporary' } },
    )
  assert.deepEqual(texts(read(approved(2), approved(3e6))), ['then lint 2', 'then lint 3000000'])
})

test('a prompt that is sent again after an interruption counts once, and after other work twice', () => {
  const interrupt = typed([{ type: 'text', text: '[Request interrupted by user]' }])
  const prompt = (n, more) => typed('always use pnpm', { uuid: `u${n}`, timestamp: at(n), ...more })
  const enqueue = queue('enqueue', 'always use pnpm', 8)
  const underOneParent = { parentUuid: 'p' }
  for (const rows of [
    [prompt(0), interrupt, prompt(8)],
    [prompt(0), reply('I will'), interrupt, prompt(8), interrupt, prompt(16)],
    [prompt(0), interrupt, enqueue, prompt(8)],
    [prompt(0, underOneParent), interrupt, prompt(8, underOneParent)],
  ])
    assert.deepEqual(
      read(...rows).map(({ id, doubt }) => [id, doubt]),
      [['u0', undefined]],
    )
  for (const between of [[reply('Done.')], [result('npm installed'), interrupt], [interrupt, typed('fix the build')]])
    assert.equal(texts(read(prompt(0), ...between, prompt(8))).filter((text) => text.includes('pnpm')).length, 2)
})

test('the answer to a request for a secret is masked, however Claude asks', () => {
  const answered = (question, answer) => read(reply(question), typed(answer))[0].text
  const questions = [
    'What is the database password?',
    'The login failed. Please paste your API key.',
    "I can't connect without the `DB_PASS` value.",
    'Which password should I use for staging?',
    'Could you share the token for the registry? I will not store it.',
    'I need two things:\n- the host\n- the password',
    '**Admin password:**',
    'データベースのパスワードを教えてください。',
  ]
  for (const question of questions) {
    for (const secret of ['Tr0ub4dor&3', 'swordfish', '482913'])
      for (const form of ['§', "it's §", '`§`', '§です'])
        assert.equal(answered(question, form.replace('§', secret)), form.replace('§', '[secret]'), question)
    assert.equal(answered(question, 'take Tr0ub4dor&3, and never log it'), 'take [secret], and never log it')
  }
  assert.equal(answered('Password authentication failed.', 'Tr0ub4dor&3'), '[secret]')
  assert.equal(answered('Enter the passphrase.', 'violet tractor sings'), '[secret]')
  const dialog = result('Answered', { toolUseResult: { answers: { 'Password?': 'Tr0ub4dor&3' } } })
  assert.deepEqual(texts(read(dialog)), ['[secret]'])
})

test('a secret that was an answer is masked where it is repeated', () => {
  const rows = [reply('Password?'), typed('Tr0ub4dor&3'), reply('Tr0ub4dor&3 failed.'), typed('quote Tr0ub4dor&3')]
  assert.doesNotMatch(JSON.stringify(read(...rows)), /Tr0ub/)
})

test('an ordinary answer to a question about secrets stays', () => {
  for (const [question, answer] of [
    ['What is the database password?', 'It is in .env, never ask me for it'],
    ['What is the database password?', '$DB_PASSWORD'],
    ['What is the database password?', 'skip'],
    ['Which password hash do you want?', 'argon2id'],
    ['What is the password policy?', 'strict'],
    ['Where should I store the token?', 'redis'],
    ['How long should the token live?', '3600'],
    ['Which branch has the password fix?', 'fix/reset-500'],
    ['Which commit broke the token check?', '4e9a1c7'],
    ['Do you need the token in a cookie or a header?', 'header'],
    ['パスワードの長さは何文字にしますか？', '1024'],
    ['The job needs a signing password.', 'first tag release/0.4.1'],
    ['The tests need an API key.', '=== RUN TestE2E_Login\n'.repeat(30).trim()],
    ['Which host?', 'db01prod'],
  ])
    assert.deepEqual(texts(read(reply(question), typed(answer))), [answer])
})
