// The installed Stop hook while idle, side by side with a bash one-liner that calls date and stat.
// Run: tsx test/bench-hook.ts
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { fileURLToPath } from 'node:url'
import { scratch, write } from './home.ts'
import { fire, hookCommand, settingsOf } from './installed.ts'

const STAT = process.platform === 'darwin' ? 'stat -f %m' : 'stat -c %Y'
const ONE_LINER = `[ $(( $(date +%s) - $(${STAT} "$HOME") )) -lt 86400 ]`

/** Median milliseconds of each command. They take turns, so that load on the machine meets all alike. */
export async function benchHook(rounds = 300) {
  const [early, counting] = [scratch(), scratch()]
  write(early.state('nights.json'), JSON.stringify({ version: 1, nights: [{ time: new Date(), ok: true }] }))
  counting.session(['hello'], { id: 'counted' })
  for (const home of [early, counting]) {
    await home.ok('install.ts --yes --no-schedule')
    await fire(home, 'Stop')
  }
  const input = JSON.stringify({ session_id: 'counted', last_assistant_message: 'x'.repeat(1000) })
  const commands = {
    'Stop hook, before its time': [early, '/bin/sh', hookCommand(early, 'Stop')],
    'Stop hook, session already counted': [counting, '/bin/sh', hookCommand(counting, 'Stop')],
    'SessionStart hook': [early, '/bin/sh', hookCommand(early, 'SessionStart')],
    'bash with date and stat': [early, 'bash', ONE_LINER],
  }
  const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]))
  for (let round = 0; round < rounds; round++)
    for (const [name, [home, shell, command]] of Object.entries(commands)) {
      const start = performance.now()
      const { status } = spawnSync(shell, ['-c', command], { env: home.env, input })
      times[name].push(performance.now() - start)
      if (status !== 0) throw new Error(`${name} exited ${status}`)
    }
  return Object.fromEntries(Object.entries(times).map(([name, ms]) => [name, ms.sort((a, b) => a - b)[rounds >> 1]]))
}

/** Median milliseconds of all Stop hooks of a reply with no edits: without the code of reminders, and with a reminder. */
export async function benchIdleReply(rounds = 300) {
  const homes = [scratch(), scratch()]
  for (const home of homes) {
    write(home.state('nights.json'), JSON.stringify({ version: 1, nights: [{ time: new Date(), ok: true }] }))
    await home.ok('install.ts --yes --no-schedule')
    await fire(home, 'Stop')
  }
  const [plain, reminded] = homes
  write(plain.state('hook.sh'), plain.read(plain.state('hook.sh')).replace(/^remind.*\n/gm, ''))
  await reminded.ok('guard.ts add --done --reason Test. --yes')
  const input = JSON.stringify({ session_id: 'idle', last_assistant_message: 'x'.repeat(1000) })
  const times = homes.map(() => [])
  for (let round = 0; round < rounds; round++)
    for (const [n, home] of homes.entries()) {
      const hooks = settingsOf(home).hooks.Stop.flatMap((group) => group.hooks)
      const start = performance.now()
      for (const { command } of hooks) spawnSync('/bin/sh', ['-c', command], { env: home.env, input })
      times[n].push(performance.now() - start)
    }
  return times.map((ms) => ms.sort((a, b) => a - b)[rounds >> 1])
}

if (fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url))
  for (const [name, ms] of Object.entries(await benchHook())) console.log(`${ms.toFixed(2).padStart(6)} ms  ${name}`)
