// Made-up transcripts and notes for the benchmark, the same on every run. By bytes, a transcript is 0.2% typed text;
// the rest is replies, progress rows, attachments and tool results, a few of them several MB long.
import fs from 'node:fs'
import path from 'node:path'
import { inProcess } from './call.ts'
import { ago, note, slug, write } from './home.ts'

const TYPED_SHARE = 0.002
const SESSION_BYTES = 20e6
const WORDS =
  `const return function import export value result error config request handler the of test file build index
  module => { } ( ) ; "name": "id": \n \n\t await string number user cache 設定 ファイル`.split(/ +/)
const PROMPTS = [
  'Actually, use the other parser here, and keep the error message as it was before the change. ',
  'Please look at why the second request is slow, then tell me what you would change first. ',
  'The build fails on the release branch after the merge; find the cause before you fix anything. ',
  'ビルドが失敗する原因を調べて、直す前に説明してください。',
]

// Each with the error that it gives one time in four, but for the last, which never works.
const COMMANDS = [
  ['git status --short && git diff --stat'],
  ['grep -rn "handler" src --include="*.ts" | head -20'],
  ['cd packages/web && npm run build 2>&1 | tail -30'],
  ['npm test 2>&1', 'FAIL src/index.test.ts'],
  ['git push origin HEAD', 'error: failed to push some refs'],
  ['ls src/config', 'ls: src/config: No such file or directory'],
  ['wrap bun run test', "error: unrecognized subcommand 'bun'"],
]

let seed = 1
function random(below) {
  seed = (seed * 48271) % 2147483647
  return seed % below
}
const FILLER = Array.from({ length: 1e6 }, () => WORDS[random(WORDS.length)]).join(' ')
function filler(length) {
  const start = random(FILLER.length - length)
  return FILLER.slice(start, start + length)
}

/** The rows of one tool call. Claude Code writes each result twice: for the model, and as `toolUseResult`. */
function toolCall() {
  const assistant = (block) => ({ message: { role: 'assistant', content: [block] }, type: 'assistant' })
  const output = filler(random(3000) ? 100 + random(random(8) ? 3000 : 30_000) : 1e6 + random(2e6))
  const [command, failure] = random(4) ? COMMANDS[random(COMMANDS.length)] : [`cat <<'EOF'\n${filler(2000)}\nEOF`]
  const is_error = Boolean(failure) && (command.includes('wrap') || !random(4))
  const content = is_error ? `Exit code 1\n${failure}` : output
  const result = { tool_use_id: 'toolu_1', type: 'tool_result', content, is_error }
  return [
    assistant({ type: 'text', text: filler(50 + random(1000)) }),
    assistant({ type: 'tool_use', id: 'toolu_1', name: 'Bash', input: { command } }),
    { type: 'progress', data: { type: 'bash_progress', output: filler(random(1000)) } },
    { type: 'user', message: { role: 'user', content: [result] }, toolUseResult: { stdout: output } },
    ...(random(5) ? [] : [{ attachment: { type: 'edited_text_file', snippet: filler(2000) }, type: 'attachment' }]),
  ]
}

/** Writes about `bytes` of this week's transcripts over five projects, and returns the files and the number of prompts. */
export function transcripts(home, bytes) {
  const made = { files: [], bytes: 0, prompts: 0 }
  let typedBytes = 0
  let n = 0
  while (made.bytes < bytes) {
    const cwd = home.path('code', `app${made.files.length % 5}`)
    const sessionId = `session-${made.files.length}`
    const file = write(path.join(home.claude, 'projects', slug(cwd), `${sessionId}.jsonl`), '')
    const start = Date.parse(ago(1 + (made.files.length % 5)))
    const uuid = (row) => `00000000-0000-4000-8000-${String(row).padStart(12, '0')}`
    const lines = []
    for (const end = made.bytes + SESSION_BYTES; made.bytes < end; ) {
      const rows = toolCall()
      if (typedBytes < made.bytes * TYPED_SHARE) {
        const content = PROMPTS[random(PROMPTS.length)].repeat(1 + random(4))
        rows.push({ type: 'user', message: { role: 'user', content } })
        typedBytes += Buffer.byteLength(content)
        made.prompts++
      }
      for (const row of rows) {
        const timestamp = new Date(start + lines.length * 1000).toISOString()
        const before = { parentUuid: uuid(n++), isSidechain: false, userType: 'external', cwd, sessionId }
        lines.push(`${JSON.stringify({ ...before, version: '2.1.0', ...row, uuid: uuid(n), timestamp })}\n`)
        made.bytes += Buffer.byteLength(lines.at(-1))
      }
    }
    fs.writeFileSync(file, lines.join(''))
    made.files.push(file)
  }
  return made
}

/** A healthy store of `count` notes. */
function notes(home, count, project = home.app) {
  const names = Array.from({ length: count }, (_, n) => `feedback_${n}`)
  const word = () => random(36 ** 5).toString(36)
  const files = names.map((name) => [`${name}.md`, note(name, `Use ${word()} for ${word()} ${word()}, not ${word()}.`)])
  const index = names.map((name) => `- [${name}](${name}.md) — ${word()} ${word()}\n`).join('')
  home.remember({ ...Object.fromEntries(files), 'MEMORY.md': index }, { project })
}

/** Projects with ten notes each, whose sessions are 8 to 27 days old. */
export function oldProjects(home, projects, sessions) {
  for (let n = 0; n < projects; n++) {
    const cwd = home.path('code', `old${n}`)
    fs.mkdirSync(cwd)
    notes(home, 10, cwd)
    for (let session = 0; session < sessions / projects; session++) {
      const time = ago(8 + (session % 20))
      fs.utimesSync(home.session([PROMPTS[1], ...toolCall()], { cwd, time }), new Date(time), new Date(time))
    }
  }
}

/** A home in which dream has run for `nights` nights, and learned `lessons` in all, beside `notes` in each project. */
export async function lived({ projects, notes: count, lessons, nights }) {
  const home = inProcess()
  const dirs = Array.from({ length: projects }, (_, n) => path.dirname(write(home.path(`code/app${n}/README`), '')))
  for (const dir of dirs) notes(home, count, dir)
  for (let night = 0, n = 0; night < nights; night++) {
    const said = []
    while (n < (lessons * (night + 1)) / nights)
      said.push(`Always follow rule ${n++} when you ${PROMPTS[1].slice(7, 50)}.`)
    const time = ago(nights - night, 10)
    for (const [at, cwd] of dirs.entries())
      if (!night || at === night % projects)
        fs.utimesSync(
          home.session([PROMPTS[2], ...(at === night % projects ? said : [])], { cwd, time }),
          new Date(time),
          new Date(time),
        )
    home.world.now = () => Date.parse(ago(nights - night))
    await home.must('--yes')
  }
  return home
}
