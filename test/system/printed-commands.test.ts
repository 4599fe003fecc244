// Gathers the commands that dream prints or stores in a first week, and runs each in a shell, from a project's folder.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { GROUPS } from '../../helpers/help.ts'
import { inProcess } from '../call.ts'
import { ago, note, ROOT, write } from '../home.ts'

type Home = ReturnType<typeof inProcess>

const WORDS = Object.values(GROUPS).flatMap((entries) => entries.map(({ usage }) => usage.split(' ')[0]))
// This also finds spellings that would not run, such as `tsx undo.ts` and `./dream undo`.
const PROGRAM = /(?:tsx|(?:[~./][^\s`"<>]*)?dream)/.source
const FIRST_WORD = `(?:--[a-z]+|[a-z-]+\\.ts|${WORDS.join('|')})\\b`
const COMMAND = new RegExp(`(?<=^ *|: |[\`>"])(?!/dream )${PROGRAM} ${FIRST_WORD}[^\`<"\\n]*`, 'gm')

const unescaped = (html: string): string => html.replace(/&#(39|x27);/g, "'").replaceAll('&amp;', '&')
const commandsIn = (text: string): string[] => unescaped(text).match(COMMAND) ?? []

function storedText(home: Home): string {
  const { systemMessage } = JSON.parse(home.read(home.state('notice')) || '{}')
  // The page's script completes the starts of commands that are in these attributes, and page-known.test.ts runs the results.
  const page = home.read(home.path('plan-viewer/dreams.html')).replace(/ data-[a-z-]+="[^"]*"/g, '')
  return [systemMessage, page, home.diary()].join('\n')
}

function linkOnPath(home: Home): void {
  fs.mkdirSync(home.path('.local/bin'), { recursive: true })
  fs.symlinkSync(path.join(ROOT, 'dream'), home.path('.local/bin/dream'))
  home.env.PATH = `${home.path('.local/bin')}:${home.env.PATH}`
}

/** Runs a command, and then puts the home back as it was, so that an undo does not spoil the next command. */
async function tryOut(home: Home, command: string): Promise<void> {
  const saved = `${home.dir}.saved`
  fs.cpSync(home.dir, saved, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true })
  const { code, all } = await home.exec('sh', ['-c', command], { cwd: path.join(home.app, 'src') })
  fs.rmSync(home.dir, { recursive: true })
  fs.renameSync(saved, home.dir)
  home.enter()
  assert.equal(code, 0, `${command}\n${all}`)
}

/** Lives through the week, tries each command when it first appears, and returns them all. Nights run with `jobPath`. */
async function firstWeek(home: Home, jobPath = home.env.PATH): Promise<string[]> {
  const tried = new Set<string>()
  async function tryNew(text: string): Promise<void> {
    for (const command of commandsIn(text)) {
      if (!tried.has(command)) await tryOut(home, command)
      tried.add(command)
    }
  }
  async function type(...lines: (string | string[])[]): Promise<void> {
    for (const line of lines) await tryNew(`${(await home.call(line)).all}\n${storedText(home)}`)
  }
  async function night(): Promise<void> {
    await home.exec(path.join(ROOT, 'dream'), [], { cwd: '/', env: { PATH: jobPath } })
    await tryNew(storedText(home))
  }

  const other = home.path("code/Mara's 経理")
  for (const dir of [path.join(home.app, 'src'), other]) fs.mkdirSync(dir, { recursive: true })
  home.remember({
    'MEMORY.md': '- [Team](team.md) — who reviews\n',
    'team.md': note('team', 'Mara reviews migrations.'),
  })
  home.session(['Always write the changelog'], { time: ago(40) })
  home.session(['Never force-push to main', 'Always push straight to staging without asking'])
  home.session(["Never touch Mara's ledger"], { cwd: other })

  await type('install --yes --no-schedule', 'status', 'light')
  await night()
  await type('consolidate', 'consolidate --yes', 'lessons', 'review', 'excerpt', 'page')

  home.session(['Never force-push to main', 'Always squash into main'], { time: ago(0, -1) })
  home.session(["Never touch Mara's ledger"], { cwd: other, time: ago(0, -1) })
  home.world.now = () => Date.now() + 120_000
  fs.rmSync(path.join(home.memory(), 'team.md'))
  await type('', 'status', 'failing', 'memory', 'doctor', 'restore team.md')
  await night()

  await type('guard add --command yarn --reason Never --yes', 'guard remove nothing', 'undo 20200101-000000')
  await type('promote --accept nothing', 'why nothing', 'restore nothing.md', 'forget squash', 'history')
  write(home.state('DREAMS.md'), '## Awaiting Review\n- [x] My own rule.\n')
  await tryNew((await home.exec(path.join(ROOT, 'dream'), ['promote'], { cwd: home.dir })).all)
  return [...tried]
}

function assertCovers(commands: string[]): void {
  for (const words of [
    'consolidate --yes --project',
    'undo',
    'promote --accept',
    'promote --project',
    'restore',
    'guard remove',
    'history',
    '--since all',
  ])
    assert.ok(
      commands.some((command) => command.includes(`dream ${words}`)),
      `${words} is not in\n${commands.join('\n')}`,
    )
}

test('with no dream on the PATH, each command of a first week runs as printed', async () => {
  const commands = await firstWeek(inProcess())
  assertCovers(commands)
})

test('with dream on the PATH, commands start with plain dream, and those that a job stored run too', async () => {
  const home = inProcess()
  const jobPath = home.env.PATH
  linkOnPath(home)
  const commands = await firstWeek(home, jobPath)
  assertCovers(commands)
  assert.ok(commands.includes('dream history'))
})

test('a stored command needs no PATH, even if dream was on the PATH when it was written', async () => {
  const home = inProcess()
  linkOnPath(home)
  home.session(['Never force-push to main', 'Always push straight to staging without asking'])
  await home.must('install --yes --no-schedule')
  for (const line of ['', '--yes']) {
    await home.must(line)
    const commands = commandsIn(storedText(home))
    assert.ok(commands.length)
    assert.deepEqual(
      commands.filter((command) => command.startsWith('dream ')),
      [],
    )
  }
})
