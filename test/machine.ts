// A person's machine: node and claude under nvm, a clock that a test can set, and a copy of dream with cron jobs.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { quote } from '../helpers/shell.ts'
import { ROOT, scratch, write } from './home.ts'
import { copyOf, settingsOf } from './installed.ts'

// Each version of node is the real one behind a wrapper. This makes it take the wrapper for itself, and read the clock.
const PRELOAD = `const fs = require('node:fs')
process.execPath = process.env.NODE_WRAPPER
const ahead = Number(fs.readFileSync(__dirname + '/clock', 'utf8'))
const realNow = Date.now
Date.now = () => realNow() + ahead
`
const CRON_LINE = /^(?:0|30) 3 \* \* \* (.*)/gm

export type Machine = Awaited<ReturnType<typeof machine>>

/** `folder` is where dream is, and `settings` are saved in .dream-config. */
export async function machine(folder = copyOf(undefined, null), settings = {}) {
  const home = scratch({ DREAM_CLAUDE: 'stand-in-claude', ...settings })
  const tools = home.path('tools')
  fs.cpSync(home.env.PATH, tools, { recursive: true, verbatimSymlinks: true })
  fs.rmSync(path.join(tools, 'node'))
  write(home.path('preload.cjs'), PRELOAD)
  write(home.path('clock'), '0')
  const binOf = (version: string): string => home.path('.nvm/versions/node', version, 'bin')

  /** Installs a version of node with claude beside it, and puts it alone on the person's PATH. */
  function addNode(version: string): void {
    const start = `exec ${quote(process.execPath)} --require ${quote(home.path('preload.cjs'))} "$@"`
    fs.chmodSync(write(path.join(binOf(version), 'node'), `#!/bin/sh\nexport NODE_WRAPPER="$0"\n${start}\n`), 0o755)
    fs.symlinkSync(path.join(ROOT, 'test/claude.js'), path.join(binOf(version), 'stand-in-claude'))
    home.env.PATH = `${binOf(version)}:${tools}`
  }

  async function dream(...words: string[]): Promise<string> {
    const { code, all } = await home.exec(path.join(folder, 'dream'), words)
    assert.equal(code, 0, all)
    return all
  }

  /** What all hooks of an event print. Each must exit 0 and leave stderr empty. */
  async function fire(event: string, input = {}): Promise<string> {
    const hooks = (settingsOf(home).hooks?.[event] ?? []).flatMap((group) => group.hooks)
    const json = JSON.stringify({ hook_event_name: event, session_id: 'now', cwd: home.app, ...input })
    let printed = ''
    for (const command of new Set<string>(hooks.map((hook) => hook.command))) {
      const { code, stdout, stderr } = await home.exec('/bin/sh', ['-c', command], { input: json })
      assert.deepEqual([code, stderr], [0, ''])
      printed += stdout
    }
    return printed
  }

  addNode('v20')
  const installed = await dream('install', '--yes', '--scheduler', 'cron')
  const [light, night] = [...installed.matchAll(CRON_LINE)].map((match) => match[1])
  const jobs = { light, night }

  return Object.assign(home, {
    folder,
    binOf,
    addNode,
    dream,
    fire,
    removeNode: (version: string) => fs.rmSync(path.dirname(binOf(version)), { recursive: true }),
    setClock: (time: number) => write(home.path('clock'), String(time - Date.now())),
    job: (name: 'light' | 'night' = 'night') => home.exec('env', ['-i', '/bin/sh', '-c', jobs[name]]),
    /** What the person sees as a session starts. */
    told: async (): Promise<string> => JSON.parse((await fire('SessionStart')) || '{}').systemMessage ?? '',
    tryCommand: (command: string) => fire('PreToolUse', { tool_name: 'Bash', tool_input: { command } }),
    nights: () => JSON.parse(home.read(home.state('nights.json')) || '{"nights":[]}').nights,
  })
}
