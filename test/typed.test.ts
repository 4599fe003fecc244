import assert from 'node:assert/strict'
import test from 'node:test'
import { typedIn } from '../helpers/sources/typed.ts'
import { reply, typed } from './home.ts'

const words = (row) => typedIn(row).map(({ text }) => text)
const block = (text) => ({ type: 'text', text })
const result = (content, more = {}, error = true) => typed([{ type: 'tool_result', content, is_error: error }], more)
const NOTICE = "The user doesn't want to proceed with this tool use. The tool use was rejected."

test('a prompt counts as a string, as text blocks and in a row of type human', () => {
  const rows = [
    typed('use tabs'),
    typed('use tabs', { origin: { kind: 'human' }, promptSource: 'sdk' }),
    typed([block('<ide_opened_file>a.ts</ide_opened_file>'), { type: 'image' }, block('use tabs')]),
    { type: 'human', message: { content: 'use tabs' } },
    { type: 'human', message: 'use tabs' },
    { type: 'human', content: 'use tabs' },
  ]
  for (const row of rows) assert.deepEqual(words(row), ['use tabs'])
})

test('the reason for refusing a tool counts, in each of its forms', () => {
  const rows = [
    result(NOTICE, { userFeedback: 'use tabs' }),
    result(`${NOTICE} To tell you how to proceed, the user said:\nuse tabs`),
    result([block(`${NOTICE} The user provided the following reason for the rejection: use tabs`)]),
  ]
  for (const row of rows) assert.deepEqual(words(row), ['use tabs'])
})

test('each answer to a question counts, with the question as its context', () => {
  const toolUseResult = {
    answers: { 'Runner?': 'vitest', 'Where?': ['CI', 'local'] },
    annotations: { 'Runner?': { notes: 'jest is slow' } },
  }
  assert.deepEqual(typedIn(result('Answered', { toolUseResult }, false)), [
    { text: 'vitest\njest is slow', context: 'Runner?' },
    { text: 'CI\nlocal', context: 'Where?' },
  ])
})

test('the arguments of a slash command count', () => {
  const content = '<command-name>/review</command-name>\n<command-args>be strict</command-args>'
  for (const row of [typed(content), { type: 'system', subtype: 'local_command', content }])
    assert.deepEqual(words(row), ['/review be strict'])
})

test('pastes and injected text are cut out of a prompt', () => {
  const cases = {
    'a <pasted_content id="1">x </pasted_content id="2"> y</pasted_content id="1"> b': 'a [pasted] b',
    'a <pasted_content id="1">never closed': 'a [pasted]',
    '<system-reminder>always x</system-reminder>\r\nfix it\r\nnow\u000f': 'fix it\nnow',
    '<system_instruction>always x</system_instruction>fix it': 'fix it',
    'see:\n❯ npm test\nError: always x\n  at a.js\n\nNever mock the database.':
      'see:\n[pasted]\n\nNever mock the database.',
  }
  for (const [text, kept] of Object.entries(cases)) assert.deepEqual(words(typed(text)), [kept])
})

test('thousands of terminal pastes in one prompt are each cut', () => {
  assert.deepEqual(words(typed('❯ ls\n  a.ts\n\nand\n'.repeat(20_000))), ['[pasted]\n\nand\n'.repeat(20_000).trim()])
})

test('nothing that a machine wrote counts', () => {
  const rows = [
    ...['isMeta', 'isSidechain', 'isCompactSummary'].map((flag) => typed('always x', { [flag]: true })),
    ...['task-notification', 'teammate-message', 'local-command-stdout', 'bash-input', 'system-reminder'].map((tag) =>
      typed(`<${tag}>always x</${tag}>`),
    ),
    typed('always x', { origin: { kind: 'task-notification' } }),
    typed([block('[Request interrupted by user]')]),
    typed('Implement the following plan:\nalways x'),
    typed('<command-name>/clear</command-name><command-args></command-args>'),
    typed('<pasted_content id="1">always x</pasted_content id="1">'),
    result(`${NOTICE} STOP what you are doing.`),
    result(`log: ${NOTICE} the user said: always x`),
    result(`${NOTICE} the user said: always x`, {}, false),
    result('ok', { toolUseResult: { answers: ['always x'] } }, false),
    {
      type: 'attachment',
      attachment: { type: 'queued_command', commandMode: 'task-notification', prompt: 'always x' },
    },
    { type: 'queue-operation', operation: 'remove', content: 'always x' },
    { type: 'from-a-later-version', message: { content: 'always x' } },
    reply('always x'),
  ]
  for (const row of rows) assert.deepEqual(words(row), [], JSON.stringify(row))
})

test('words typed with an approval count, and text beside any other result does not', () => {
  const approved = (source) =>
    typed([{ type: 'tool_result', content: 'always x' }, block('and always run the linter after')], {
      permissionDecision: { decision: 'accept', source },
    })
  for (const source of ['user_temporary', 'user_permanent', 'user_reject'])
    assert.deepEqual(words(approved(source)), ['and always run the linter after'])
  for (const source of ['config', 'hook', 'user', 'by_user_rule', 7, undefined])
    assert.deepEqual(words(approved(source)), [])
  assert.deepEqual(words({ ...approved('user_reject'), userFeedback: 'and always run the linter after' }).length, 1)
})

test('an option that was chosen carries a doubt, and what was typed with it or instead of it does not', () => {
  const options = [{ label: 'Always squash (Recommended)' }, { label: 'Rebase' }, { label: 'Rebase, then merge' }]
  const answered = (answer, notes) => {
    const toolUseResult = {
      questions: [{ question: 'How?', options }],
      answers: { 'How?': answer },
      annotations: { 'How?': { notes } },
    }
    return typedIn(result('Answered', { toolUseResult }, false)).map(({ text, doubt }) => [text, Boolean(doubt)])
  }
  assert.deepEqual(answered('Always squash (Recommended)'), [['Always squash (Recommended)', true]])
  assert.deepEqual(answered('Rebase only on Fridays'), [['Rebase only on Fridays', false]])
  for (const both of [[options[2].label, options[0].label], `${options[2].label}, ${options[0].label}`])
    assert.deepEqual(answered(both), [['Rebase, then merge\nAlways squash (Recommended)', true]])
  for (const mixed of [answered('Rebase', 'never force it'), answered('Rebase, never force it')])
    assert.deepEqual(mixed, [
      ['Rebase', true],
      ['never force it', false],
    ])
})

test("a message in a formatting tag counts, and one in a tool's tag does not", () => {
  for (const tag of ['b', 'STRONG', 'em', 'u', 'code', 'mark', 'p', 'h1', 'span']) {
    const text = `<${tag}>never push to main</${tag}>`
    assert.deepEqual(words(typed(text)), [text])
  }
  assert.equal(words(typed('<font color="red">never</font> push to <i>main</i>')).length, 1)
  for (const text of ['<task>always x</task>', '<b-note>always x</b-note>', '<b>a</b><hook_output>x</hook_output>'])
    assert.deepEqual(words(typed(text)), [])
})
