// What the contract tests share: running today's dream in a release's home as a person, a hook or a scheduler would.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Home, ROOT, read } from './home.ts'

export const NODE = [process.execPath, '--import', import.meta.resolve('tsx')]

/** `dream WORDS` through the launcher, or `tsx SCRIPT.ts WORDS` if the first word is a script. */
export function run(home: Home, words: string[], options = {}) {
  const [first, ...rest] = words
  if (first?.endsWith('.ts')) return home.exec([...NODE, path.join(ROOT, first), ...rest], options)
  return home.exec([process.execPath, path.join(ROOT, 'dream'), ...words], options)
}

export async function json(home: Home, words: string[], options = {}) {
  const { stdout } = await run(home, [...words, '--json'], options)
  return JSON.parse(stdout)
}

export const sh = (home: Home, line: string, options = {}) => home.exec(['/bin/sh', '-c', line], options)

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value))

export function assertHas(value: unknown, ...parts: string[]): void {
  for (const part of parts) assert.ok(textOf(value).includes(part), `"${part}" is not in ${textOf(value)}`)
}

export function assertLacks(value: unknown, ...parts: string[]): void {
  for (const part of parts) assert.ok(!textOf(value).includes(part), `"${part}" is in ${textOf(value)}`)
}

export async function until(condition: () => unknown): Promise<void> {
  for (let tries = 0; !condition(); tries++) {
    if (tries > 600) assert.fail(`Still false after a minute: ${condition}`)
    await sleep(100)
  }
}

/** A store's notes and index, less the archive. */
export function memory(home: Home, project = home.shop): Record<string, string> {
  const notes = Object.entries(home.notes(project))
  return Object.fromEntries(notes.filter(([name]) => !/^archive(\.md$|\/)/.test(name)))
}

export const diaryPath = (home: Home): string => home.at('.claude/dream/DREAMS.md')
export const settingsPath = (home: Home): string => home.at('.claude/settings.json')

/** The commands that settings.json has for an event. */
export function hooks(home: Home, event: string): string[] {
  const groups = JSON.parse(read(settingsPath(home))).hooks?.[event] ?? []
  return groups.flatMap((group) => group.hooks.map(({ command }) => command))
}

export const fire = (home: Home, event: string) =>
  sh(home, hooks(home, event).at(-1), { input: '{"session_id":"new"}\n' })

export function jobsIn(dir: string): string[] {
  const names = fs.existsSync(dir) ? fs.readdirSync(dir) : []
  return names.filter((name) => name.startsWith('claude-dream-'))
}

/** The two groups of each match, as a key and its value. */
function pairsIn(text: string, pattern: RegExp): Record<string, string> {
  return Object.fromEntries([...text.matchAll(pattern)].map(([, key, value]) => [key, value]))
}

export function runSystemdJob(home: Home, job: 'light' | 'night') {
  const unit = read(home.at(`.config/systemd/user/claude-dream-${job}.service`))
  const { ExecStart, WorkingDirectory } = pairsIn(unit, /^(\w+)=(.*)$/gm)
  const base = pairsIn(unit, /^Environment="(\w+)=(.*)"$/gm)
  return sh(home, ExecStart, { cwd: WorkingDirectory, base })
}

export function runLaunchdJob(home: Home, plist: string) {
  const entry = (key: string, tag: string) => plist.match(new RegExp(`${key}</key>\\s*<${tag}>(.*?)</${tag}>`, 's'))[1]
  const command = [...entry('ProgramArguments', 'array').matchAll(/<string>(.*)<\/string>/g)].map(([, word]) => word)
  const base = pairsIn(entry('EnvironmentVariables', 'dict'), /<key>(.*)<\/key>\s*<string>(.*)<\/string>/g)
  return home.exec(command, { cwd: entry('WorkingDirectory', 'string'), base })
}

export function runCronJob(home: Home, line: string) {
  const command = line.replace(/^(\S+ ){5}/, '')
  return sh(home, command, { cwd: home.dir, base: {} })
}
