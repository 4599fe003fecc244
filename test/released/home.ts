// Unpacks a home that a release wrote into a scratch folder: format-1/ is release 01126fa, and format-2/ is 0dd50c4.
// Whatever runs there gets an allow-listed environment and stand-ins for `claude`, the schedulers and the browser.
import { spawn } from 'node:child_process'
import { createHash, randomUUID } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

export const DAY = 86_400_000
export const ROOT = path.resolve(fileURLToPath(new URL('../..', import.meta.url)))
const SCRATCH = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'dream-released-')))
process.on('exit', () => fs.rmSync(SCRATCH, { recursive: true, force: true, maxRetries: 5 }))

export type Home = ReturnType<typeof emptyHome>
/** Each is keyed by a path inside the home. `copies` names another file that has the same text. */
export type Tree = Record<'files' | 'copies' | 'links' | 'modes' | 'times', Record<string, string>>

export const fixturePath = (format: number): string => path.join(ROOT, `test/released/format-${format}/home.json`)
export const slug = (dir) => dir.replace(/[^a-zA-Z0-9]/g, '-')
export const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '')

export function write(file, text, mode = undefined) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, text, { mode })
  return file
}

/** The Markdown files under a folder, as { relative name: text }. */
export function markdownIn(dir) {
  const names = fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true }).sort() : []
  return Object.fromEntries(names.filter((name) => name.endsWith('.md')).map((name) => [name, read(`${dir}/${name}`)]))
}

/** A home with two project folders and `bin`, which is its whole PATH. */
export function emptyHome(claude = path.join(ROOT, 'test/released/claude.js')) {
  const dir = fs.mkdtempSync(path.join(SCRATCH, 'home'))
  const at = (...names) => path.join(dir, ...names)
  for (const name of ['systemctl', 'launchctl', 'open', 'xdg-open'])
    write(at('bin', name), `#!/bin/sh\necho "$*" >> "$HOME/${name}.log"\n`, 0o755)
  for (const name of 'sh bash env git ps cat date stat sleep mkdir rm touch dirname uname id grep sed'.split(' ')) {
    const found = [`/usr/bin/${name}`, `/bin/${name}`].find((file) => fs.existsSync(file))
    if (found) fs.symlinkSync(found, at('bin', name))
  }
  fs.symlinkSync(process.execPath, at('bin/node'))
  fs.symlinkSync(claude, at('bin/claude'))
  const [shop, blog] = [at('code/shop'), at('code/blog')]
  for (const project of [shop, blog]) fs.mkdirSync(project, { recursive: true })

  const home = {
    dir,
    at,
    shop,
    blog,
    // The fixture's days are those of UTC, which its jobs carry too.
    env: { HOME: dir, PATH: at('bin'), TMPDIR: os.tmpdir(), TZ: 'UTC', USER: 'ada', DREAM_CLAUDE: at('bin/claude') },
    store: (project = shop) => at('.claude/projects', slug(project), 'memory'),
    notes: (project = shop) => markdownIn(home.store(project)),

    /** Writes a transcript of typed prompts. */
    type(texts, { cwd = shop, time = Date.now() - 60_000 } = {}) {
      const sessionId = randomUUID()
      const rows = texts.map((content, n) => {
        const timestamp = new Date(time + n * 1000).toISOString()
        return { type: 'user', message: { role: 'user', content }, uuid: randomUUID(), timestamp, cwd, sessionId }
      })
      const text = rows.map((row) => `${JSON.stringify(row)}\n`).join('')
      return write(at('.claude/projects', slug(cwd), `${sessionId}.jsonl`), text)
    },

    /** Runs a command, and throws unless it exits with `code`, which may be null for any. `env` adds to `base`. */
    exec([command, ...args], { cwd = shop, input = '', base = home.env, env = {}, code = 0 } = {}) {
      const child = spawn(command, args, { cwd, env: { ...base, ...env }, timeout: 120_000 })
      const out = { stdout: '', stderr: '' }
      for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (out[name] += text))
      child.stdin.on('error', () => {}).end(input)
      return new Promise((resolve, reject) => {
        child.on('error', reject)
        child.on('close', (found) => {
          if (code === null) resolve({ ...out, code: found })
          else if (found === code) resolve(out)
          else reject(new Error(`${args.join(' ')} exited ${found}, not ${code}\n${out.stdout}${out.stderr}`))
        })
      })
    },
  }
  return home
}

/** Moves every date, run id and epoch time in a text by whole days. */
function shifted(text, days) {
  const later = (year, month, day) => new Date(Date.UTC(year, month - 1, Number(day) + days)).toISOString().slice(0, 10)
  return text
    .replace(/(?<!\d)(2\d{3})-(\d\d)-(\d\d)/g, (_, ...date) => later(...date))
    .replace(/(?<=backup-)(\d{4})(\d\d)(\d\d)|(?<!\d)(2\d{3})(\d\d)(\d\d)(?=-\d{6}(?!\d))/g, (_, ...date) =>
      later(...date.filter(Boolean)).replaceAll('-', ''),
    )
    .replace(/\b([12]\d{9})(\d{3})?\b/g, (_, seconds, ms = '') => `${Number(seconds) + (days * DAY) / 1000}${ms}`)
}

/** The fixture as the release would have written it in another place, `days` later: ids and seals are hashed anew. */
export function filled(text, places, days) {
  const moved = shifted(text, days)
  const { hashes } = JSON.parse(moved)
  const fill = (part) =>
    part.replace(/\{\{(\w+)(?::(\d+))?\}\}/g, (_, name, length) =>
      length ? createHash('sha256').update(fill(hashes[name])).digest('hex').slice(0, length) : places[name],
    )
  return JSON.parse(fill(moved))
}

/** Writes a fixture's files into a home. A file with no time of its own is dated `made`. */
export function writeTree(home: Home, { files, copies, links, modes, times }: Tree, made: string): void {
  for (const name of [...Object.keys(files), ...Object.keys(copies)]) {
    const time = new Date(times[name] ?? made)
    fs.utimesSync(write(home.at(name), files[copies[name] ?? name]), time, time)
  }
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, home.at(name))
  for (const [name, mode] of Object.entries(modes)) if (fs.existsSync(home.at(name))) fs.chmodSync(home.at(name), mode)
}

/** The home of a release, last used `idleDays` ago, or up to a day more. Its hooks and jobs run the dream in `folder`. */
export function releasedHome(format = 1, folder = ROOT, idleDays = 2) {
  const home = emptyHome()
  // The fixture's commands name their paths without quotes.
  const plain = (file, name) => {
    if (/^[\w/.:-]+$/.test(file)) return file
    fs.symlinkSync(file, home.at(name))
    return home.at(name)
  }
  const checkout = plain(folder, 'checkout')
  const node = plain(process.execPath, 'node')
  const text = read(fixturePath(format))
  const days = Math.floor((Date.now() - Date.parse(JSON.parse(text).made)) / DAY) - idleDays
  const fixture = filled(text, { home: home.dir, slug: slug(home.dir), checkout, node }, days)
  writeTree(home, fixture, fixture.made)
  return Object.assign(home, fixture.facts)
}
