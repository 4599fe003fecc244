// The gate. With no argument it is a Stop hook: silent, always exit 0, and it starts one night when one is due.
// Run: tsx should-dream.ts [--check]
import fs from 'node:fs'
import { fileURLToPath } from 'node:url'

const [, mainScript, ...words] = process.argv
const isMain = fs.existsSync(mainScript) && fs.realpathSync(mainScript) === fileURLToPath(import.meta.url)
const isHook = isMain && !words.length
// The helpers are imported only after this line, so that even a missing package cannot disturb a session.
if (isHook) process.on('uncaughtException', () => process.exit(0))
const { gate, stopHook } = await import('./helpers/install/gate.ts')

const about = 'With no argument, a silent Stop hook that starts a night when one is due.'
const flags = { check: { type: 'boolean', describe: 'Only answer: exit 0 if a dream is due, else 1' } } as const
if (isHook) {
  // DREAM_CHILD marks dream's own calls to claude, which must not start another night.
  if (!process.env.DREAM_CHILD) stopHook()
} else if (isMain && words[0] === '--session') {
  // Only run.sh passes this flag, at the start of a session.
  const { checkSession } = await import('./helpers/install/session-check.ts')
  console.log(await checkSession())
} else {
  const { script } = await import('./helpers/command.ts')
  script(import.meta.url, { about, flags }, (run, { check }) => {
    const answer = gate(run)
    run.say(`${answer.due ? 'Due' : 'Not due'}: ${answer.reason}.`)
    if (check && !answer.due) process.exitCode = 1
    return answer
  })
}
