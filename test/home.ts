// A scratch home for tests, the demo and the benchmark. Whatever runs in it gets an allow-listed environment
// and a stand-in for `claude`, so the developer's own ~/.claude, login and model variables are out of reach.
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('..', import.meta.url))
export const TSX = import.meta.resolve('tsx')
const SCRATCH = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'dream-')))
const TMPDIR = os.tmpdir()
process.on('exit', () => fs.rmSync(SCRATCH, { recursive: true, force: true }))

// PATH holds these tools and nothing else: no `claude` can be found by accident.
const TOOLS = 'sh bash env git ps cat date stat sleep mkdir rm touch dirname uname id grep sed'.split(' ')
const BIN = path.join(SCRATCH, 'bin')
fs.mkdirSync(BIN)
fs.symlinkSync(process.execPath, path.join(BIN, 'node'))
for (const tool of TOOLS) {
  const found = ['/usr/bin', '/bin'].map((dir) => path.join(dir, tool)).find((file) => fs.existsSync(file))
  if (found) fs.symlinkSync(found, path.join(BIN, tool))
}

export const slug = (dir) => dir.replace(/[^a-zA-Z0-9]/g, '-')
export const ago = (days, minutes = 0) => new Date(Date.now() - days * 86_400_000 - minutes * 60_000).toISOString()

/** A transcript row for a typed prompt. */
export const typed = (text, more = {}) => ({ type: 'user', message: { role: 'user', content: text }, ...more })
export const reply = (text) => ({
  type: 'assistant',
  message: { role: 'assistant', content: [{ type: 'text', text }] },
})

/** The two rows of a tool call. `input` is a command, or a path to edit. A result that starts with "Exit code" is an error. */
export function ran(input, content = 'ok', is_error = content.startsWith('Exit code')) {
  const id = `toolu_${randomUUID()}`
  const use = input.startsWith('/')
    ? { name: 'Edit', input: { file_path: input } }
    : { name: 'Bash', input: { command: input } }
  return [
    { type: 'assistant', message: { role: 'assistant', content: [{ type: 'tool_use', id, ...use }] } },
    typed([{ tool_use_id: id, type: 'tool_result', content, is_error }]),
  ]
}

/** A note as Claude Code writes it. */
export const note = (name, body, type = 'feedback', description = body.split('\n')[0]) =>
  `---\nname: ${name}\ndescription: ${description}\nmetadata:\n  type: ${type}\n---\n\n${body}\n`

export function write(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, text)
  return file
}

/** Every file under a folder, as { relative name: text }. */
export function tree(dir) {
  const names = fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true }).sort() : []
  const files = names.filter((name) => fs.statSync(path.join(dir, name), { throwIfNoEntry: false })?.isFile())
  return Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(dir, name), 'utf8')]))
}

export function scratch(settings = {}, dir = path.join(fs.mkdtempSync(path.join(SCRATCH, 'h')), 'home')) {
  const claude = path.join(dir, '.claude')
  const env = { HOME: dir, PATH: BIN, TMPDIR, TZ: 'UTC', DREAM_CLAUDE: path.join(ROOT, 'test/claude.js'), ...settings }
  const home = {
    dir,
    claude,
    env,
    app: path.join(dir, 'code/app'),
    path: (...names) => path.join(dir, ...names),
    state: (...names) => path.join(claude, 'dream', ...names),
    memory: (project = home.app) => path.join(claude, 'projects', slug(project), 'memory'),
    read: (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : ''),
    diary: () => home.read(home.state('DREAMS.md')),
    index: (project = home.app) => home.read(path.join(home.memory(project), 'MEMORY.md')),

    /** The notes and the index of a project. */
    notes(project = home.app) {
      const { '.last-dream': _, ...files } = tree(home.memory(project))
      return files
    },

    /** Writes memory files, dated `days` ago. */
    remember(files, { project = home.app, days = 10 } = {}) {
      const time = new Date(ago(days))
      for (const [name, text] of Object.entries(files))
        fs.utimesSync(write(path.join(home.memory(project), name), text), time, time)
    },

    /** Writes a transcript. A string is a typed prompt. */
    session(rows, { cwd = home.app, time = ago(0, 5), id = randomUUID() } = {}) {
      const lines = rows.map((row, n) => ({
        ...(typeof row === 'string' ? typed(row) : row),
        uuid: row.uuid ?? randomUUID(),
        timestamp: row.timestamp ?? new Date(Date.parse(time) + n * 1000).toISOString(),
        cwd: row.cwd ?? cwd,
        sessionId: id,
      }))
      const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('')
      return write(path.join(claude, 'projects', slug(cwd), `${id}.jsonl`), text)
    },

    /** Scripts the stand-in: see model.js. A function is copied as source, so it cannot use outer variables. */
    model(script) {
      const source = (value) => (typeof value === 'function' ? String(value) : JSON.stringify(value))
      const entries = Object.entries(script).map(([key, value]) => `${key}: ${source(value)}`)
      write(home.path('model.cjs'), `const __name = (f) => f\nmodule.exports = { ${entries.join(', ')} }`)
    },

    /** What the stand-in was asked, oldest first. */
    calls: (phase?) =>
      home
        .read(home.path('calls.jsonl'))
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
        .filter((call) => !phase || call.phase === phase),

    /** Marks the review lines that match. */
    tick(pattern = /./, mark = 'x') {
      const lines = home.diary().split('\n')
      const ticked = lines.map((line) => (pattern.test(line) ? line.replace('- [ ]', `- [${mark}]`) : line))
      write(home.state('DREAMS.md'), ticked.join('\n'))
    },

    exec(command, args = [], { cwd = home.app, input = '', env: more = {} } = {}) {
      const child = spawn(command, args, { cwd, env: { ...env, ...more } })
      const out = { stdout: '', stderr: '' }
      for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (out[name] += text))
      child.stdin.on('error', () => {}).end(input)
      return new Promise((resolve, reject) => {
        child.on('error', reject)
        child.on('close', (code, signal) => resolve({ ...out, code, signal, all: out.stdout + out.stderr }))
      })
    },

    /** Runs a script: run('dream.ts light') or run(['dream.ts', 'why', 'two words']). */
    run(line, options = {}) {
      const [file, ...args] = typeof line === 'string' ? line.split(' ') : line
      return home.exec(process.execPath, ['--import', TSX, path.join(ROOT, file), ...args], options)
    },

    /** As run, but throws unless the script exits 0. */
    async ok(line, options = {}) {
      const result = await home.run(line, options)
      if (result.code !== 0) throw new Error(`${line} exited ${result.code}\n${result.all}`)
      return result
    },

    /** Makes this process live in the scratch home, for tests that call the scripts' functions. */
    enter() {
      for (const key of Object.keys(process.env)) delete process.env[key]
      Object.assign(process.env, env)
      process.chdir(home.app)
      return home
    },
  }
  fs.mkdirSync(home.app, { recursive: true })
  return home
}

// A test that imports a script is inside a scratch home before it calls anything.
export const OUTER_ENV = { ...process.env }
export const OUTER_CWD = process.cwd()
scratch().enter()
