// Checks everything that an unattended night depends on, and gives the remedy for each problem.
// Run: tsx doctor.ts [--live]. Only --live calls a model.
import { script } from './helpers/command.ts'
import { checkBilling, checkCall, checkClaude, checkLogin } from './helpers/doctor/account.ts'
import { checkGuards, checkReminders } from './helpers/doctor/guards.ts'
import { checkHooks, checkNode, checkSkill } from './helpers/doctor/hooks.ts'
import { checkLive, checkNights, checkSchedule } from './helpers/doctor/jobs.ts'
import { type Check, type Finding, note, type Outcome, problem } from './helpers/doctor/outcome.ts'
import { checkPrivacy, checkPrompts, checkSettings } from './helpers/doctor/own-settings.ts'
import { readSetup, type Setup } from './helpers/install/setup.ts'
import type { Run } from './helpers/run.ts'
import { color } from './helpers/text/text.ts'

const MARKS = { ok: color.green('✓'), note: color.yellow('!'), problem: color.red('✗') }
const NAME_WIDTH = 8
// A second line of text starts below the first: after the mark, the name and two spaces.
const NEXT_LINE = `\n${' '.repeat(NAME_WIDTH + 3)}`

const CHECKS: Record<string, Check> = {
  settings: checkSettings,
  prompts: checkPrompts,
  node: checkNode,
  claude: checkClaude,
  login: checkLogin,
  billing: checkBilling,
  privacy: checkPrivacy,
  hooks: checkHooks,
  guards: checkGuards,
  remind: checkReminders,
  skill: checkSkill,
  schedule: checkSchedule,
  nights: checkNights,
}
const JOB_CHECKS: Record<string, Check> = { claude: checkClaude, login: checkLogin }

async function doctor(run: Run, checks: Record<string, Check>): Promise<Finding[]> {
  const setup = readSetup(run)
  const findings: Finding[] = []
  for (const [name, check] of Object.entries(checks)) {
    const outcome = await outcomeOf(check, run, setup)
    // One cause, such as a bad setting, stops several checks. It is reported once.
    const isRepeat = findings.some(({ text }) => text === outcome.text)
    if (!isRepeat) findings.push({ check: name, ...outcome })
  }
  // A call that was answered just now counts for more than a night that failed earlier.
  const isAnswered = findings.some(({ check, level }) => check === 'live' && level === 'ok')
  const nights = findings.find(({ check }) => check === 'nights')
  if (isAnswered && nights?.level === 'problem') nights.level = 'note'
  return findings
}

async function outcomeOf(check: Check, run: Run, setup?: Setup): Promise<Outcome> {
  try {
    return await check(run, setup)
  } catch (error) {
    return problem((error as Error).message)
  }
}

const about = 'Checks paths, login, hooks and schedule. Exits 1 if something needs repair.'
const flags = {
  live: { type: 'boolean', describe: 'Also make one tiny real call as a night would, and say who pays' },
  job: { type: 'boolean', describe: 'Only whether claude can be called from this environment' },
} as const
export const command = script(import.meta.url, { about, flags }, async (run, { job, live }) => {
  const checks = { ...(job ? JOB_CHECKS : CHECKS) }
  if (live && run.dry) checks.live = () => note('Dry run: no call was made.')
  else if (live) checks.live = job ? checkCall : checkLive
  const findings = await doctor(run, checks)
  for (const { check, level, text } of findings)
    run.say(`${MARKS[level]} ${check.padEnd(NAME_WIDTH)} ${text.replaceAll('\n', NEXT_LINE)}`)
  if (findings.some(({ level }) => level === 'problem')) process.exitCode = 1
  return findings
})
