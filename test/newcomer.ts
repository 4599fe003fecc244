// The home that the manual's examples speak of. Its person has followed the README, and has worked in two projects.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { quote } from '../helpers/shell.ts'
import { ago, note, ROOT, ran, scratch, write } from './home.ts'
import { copyOf, tool } from './installed.ts'

export type Newcomer = Awaited<ReturnType<typeof newcomer>>
export type Result = { code: number | null; all: string }

// The person agrees to every question, and leaves the review at once.
const ANSWERS: [RegExp, string][] = [
  [/(\[y\/N\]|only queue:) $/, 'y\r'],
  [/uit\W*$/, 'q'],
]

/** What the person types, and the lesson that the scripted model makes of it. */
const LESSONS = {
  'CI failed again. Run make lint before you commit.': {
    text: 'Run make lint before every commit.',
    title: 'Lint',
    remind: { command: 'git commit', unlessRan: 'make lint' },
  },
  'We use pnpm here, not npm.': { text: 'Use pnpm, not npm.', title: 'Packages' },
  'I told you, pnpm.': {
    text: 'Use pnpm, not npm.',
    relation: 'repeats',
    file: 'feedback_packages.md',
    line: 'Use pnpm, not npm.',
  },
  "Don't deploy on Friday, the sale is on.": { text: 'Never deploy on a Friday.', title: 'Friday' },
  'Typo fixes can go straight to main.': { text: 'Push typo fixes straight to main.', widens: true },
  'Shorter names would be nicer here.': { text: 'Prefer short names.', explicit: false },
  'All invoices are in euros.': { text: 'Invoices are in euros.', title: 'Invoices' },
}
const [LINT, PNPM, PNPM_AGAIN, FRIDAY, TYPOS, NAMES, EUROS] = Object.keys(LESSONS)

// These functions are copied as source, so they read LESSONS from a file.
const MODEL = {
  light: ({ messages, fs, home }) => {
    const lessons = JSON.parse(fs.readFileSync(`${home}/lessons.json`))
    const known = messages.filter(({ text }) => text in lessons)
    const claimOf = ({ id, text }) => ({
      kind: 'preference',
      explicit: true,
      ...lessons[text],
      evidence: [{ id, quote: text }],
    })
    return { observations: known.map(claimOf) }
  },
  deep: { diary: 'A quiet week.', themes: [] },
}

/** `quickStart` is the README's commands, as a shell script that clones REPOSITORY_URL. */
export async function newcomer(quickStart: string) {
  const home = scratch()
  const client = home.path('code/client')
  const clone = home.path('.claude/skills/dream')
  const saved = `${home.dir}.saved`
  const repository = copyOf(`${home.dir}.repository`, null)

  /** Runs a script in a terminal, in ~/code/app. */
  function inTerminal(script: string): Promise<Result> {
    const child = spawn('/usr/bin/script', ['-qec', script, '/dev/null'], { env: home.env, cwd: home.app })
    let screen = ''
    let answeredUpTo = 0
    child.stdout.setEncoding('utf8').on('data', (text) => {
      screen += text
      const unanswered = stripVTControlCharacters(screen.slice(answeredUpTo))
      const answer = ANSWERS.find(([question]) => question.test(unanswered))
      if (!answer) return
      answeredUpTo = screen.length
      child.stdin.write(answer[1])
    })
    return new Promise((resolve) => {
      child.on('close', (code) => resolve({ code, all: stripVTControlCharacters(screen).replaceAll('\r', '') }))
    })
  }

  /** Runs a script with no terminal, as Claude does. It must succeed, and its output is returned. */
  async function sh(script: string, cwd = home.app): Promise<string> {
    const { code, all, stdout } = await home.exec('sh', ['-ec', script], { cwd })
    assert.equal(code, 0, `${script}\n${all}`)
    return stdout
  }

  /** Moves dream's folder aside while `work` runs. A copy would have new times, and the launcher would bundle it again. */
  function withoutClone(work: () => void): void {
    fs.renameSync(clone, `${home.dir}.clone`)
    work()
    fs.renameSync(`${home.dir}.clone`, clone)
  }
  const copy = (from: string, to: string): void =>
    fs.cpSync(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true })

  addPrograms(home)
  write(home.path('.gitconfig'), '[user]\nname = a\nemail = a@example.com\n')
  fs.rmSync(path.join(repository, 'node_modules'))
  for (const name of ['.gitignore', 'test/claude.js']) fs.cpSync(path.join(ROOT, name), path.join(repository, name))
  for (const dir of [repository, home.app, client]) {
    fs.mkdirSync(dir, { recursive: true })
    await sh('git init -q; git add .; git commit -q --allow-empty -m first', dir)
  }
  write(home.path('lessons.json'), JSON.stringify(LESSONS))
  home.model(MODEL)
  home.remember({
    'MEMORY.md': '- [Staging](staging.md) — how to reach it\n',
    'staging.md': note('Staging', 'Staging is behind the VPN.'),
  })
  const work = [...ran(`${home.app}/src/cart.ts`), ...ran('git commit -am Cart'), ...ran('npm install zod')]
  home.session([...work, LINT, PNPM, FRIDAY, TYPOS, NAMES], { time: ago(2) })
  home.session([EUROS], { cwd: client, time: ago(1) })

  const started = await inTerminal(quickStart.replace('REPOSITORY_URL', quote(repository)))
  assert.equal(started.code, 0, started.all)

  // A message counts as a repeat only if it is later than the night that saved the lesson.
  home.session([PNPM_AGAIN], { time: ago(0) })
  await sh('dream')

  const ownFiles = new Set(fs.readdirSync(clone))
  const config = path.join(clone, '.dream-config')
  const settings = home.read(config)
  withoutClone(() => copy(home.dir, saved))
  copy(clone, `${saved}.clone`)

  /** Puts everything back as it was after the second night. */
  function reset(): void {
    // The manual also tells how to delete dream's folder.
    if (!fs.existsSync(clone)) copy(`${saved}.clone`, clone)
    withoutClone(() => {
      fs.rmSync(home.dir, { recursive: true })
      copy(saved, home.dir)
    })
    const added = fs.readdirSync(clone).filter((name) => !ownFiles.has(name))
    for (const name of added) fs.rmSync(path.join(clone, name), { recursive: true })
    write(config, settings)
  }

  const json = async (words: string) => JSON.parse(await sh(`dream ${words} --json`))
  return Object.assign(home, { client, clone, started: started.all, inTerminal, sh, json, reset })
}

/** The programs that the manual uses. Those that would reach outside the scratch home are stand-ins. */
function addPrograms(home: ReturnType<typeof scratch>): void {
  for (const name of ['systemctl', 'loginctl', 'xdg-open'])
    tool(home, name, `echo "${name} $*" >> "$HOME/programs.log"`)
  // `npm ci` needs the registry, so it lends this checkout's packages. Any other command is npm's own.
  const lend = `[ -e node_modules ] || /bin/ln -s ${quote(path.join(ROOT, 'node_modules'))} node_modules`
  const npm = quote(path.join(path.dirname(process.execPath), 'npm'))
  tool(home, 'npm', `if [ "$1" = ci ]; then ${lend}; else exec ${npm} --no-update-notifier "$@"; fi`)
  home.env.PATH = `${home.path('.local/bin')}:${home.env.PATH}`
}
