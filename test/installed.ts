// For tests of an installed dream: a copy whose night only counts itself, stand-in schedulers, and the hooks.
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ROOT, scratch, write } from './home.ts'

const NIGHT = `import fs from 'node:fs'
const { env, argv } = process
fs.appendFileSync(env.HOME + '/nights.jsonl', JSON.stringify({ words: argv.slice(2), cwd: process.cwd(), env }) + '\\n')`

/** A home whose name means something to sh, XML, systemd and cron. */
export const oddHome = () => scratch({}, path.join(path.dirname(scratch().dir), `it's "a" &<b> 100%h $HOME 家`))

export function copyOf(dir = scratch().path('copy'), night = NIGHT) {
  for (const name of fs
    .readdirSync(ROOT)
    .filter((name) => /\.(ts|js|sh|css|json|md)$|^(dream|helpers|prompts)$/.test(name)))
    fs.cpSync(path.join(ROOT, name), path.join(dir, name), { recursive: true })
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(dir, 'node_modules'))
  if (night) write(path.join(dir, 'dream.ts'), night)
  return dir
}

export const launch = (home, folder, line, options = {}) =>
  home.exec(process.execPath, [path.join(folder, 'dream'), ...line.split(' ')], options)

export const nightsRun = (home) => home.read(home.path('nights.jsonl')).split('\n').filter(Boolean).map(JSON.parse)

/** Puts a shell script first on the scratch PATH. */
export function tool(home, name, body) {
  fs.chmodSync(write(home.path('bin', name), `#!/bin/sh\n${body}\n`), 0o755)
  if (!home.env.PATH.startsWith(home.path('bin'))) home.env.PATH = `${home.path('bin')}:${home.env.PATH}`
  return home.path('bin', name)
}

/** A stand-in for systemctl or launchctl. Returns a function that lists its calls. */
export function scheduler(home, name) {
  tool(home, name, 'echo "$*" >> "$HOME/scheduler.log"')
  return () => home.read(home.path('scheduler.log')).split('\n').filter(Boolean)
}

export const settingsOf = (home) => JSON.parse(home.read(home.path('.claude/settings.json')).trim())
export const hookCommand = (home, event) => settingsOf(home).hooks[event].at(-1).hooks[0].command
export const fire = (home, event, session = 'new') =>
  home.exec('/bin/sh', ['-c', hookCommand(home, event)], { input: JSON.stringify({ session_id: session }) })

export async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    if (tries > 1200) throw new Error(`Still false after two minutes: ${condition}`)
    await sleep(100)
  }
}
