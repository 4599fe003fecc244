// Checks everything that an unattended night depends on, and gives the remedy for each problem. Calls no model.
// Run: tsx doctor.ts
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Guard } from './helpers/changes.ts'
import { script } from './helpers/command.ts'
import { listDir, readText } from './helpers/disk.ts'
import { areHooked, hasEarlierRules } from './helpers/install/guard-hooks.ts'
import { hooksOff } from './helpers/install/hook-health.ts'
import { failuresInARow, readNights } from './helpers/install/nights.ts'
import { isReminderHook } from './helpers/install/reminder-hooks.ts'
import { control, scheduleFiles } from './helpers/install/schedule.ts'
import { hookEntries, hookPath, hookScript, isGate, isSessionHook } from './helpers/install/session-hooks.ts'
import { readSetup, type Setup } from './helpers/install/setup.ts'
import { isReminder, readGuards, targetOf } from './helpers/lessons/guards.ts'
import { EDITED, SESSIONS } from './helpers/lessons/session-log.js'
import { claudePath, localPrompts, logPath, SKILL_DIR, statePath, tilde } from './helpers/locations.ts'
import { findClaude } from './helpers/model/claude.ts'
import { prompts } from './helpers/model/prompt.ts'
import { digests, nightEnvironment } from './helpers/projects/environment.ts'
import { excluded } from './helpers/projects/exclusions.ts'
import { allProjects, barred } from './helpers/projects/places.ts'
import {
  type Hook,
  hooksIn,
  isOurs,
  parseSettings,
  readClaudeSettings,
  settingsPath,
} from './helpers/projects/settings-json.ts'
import type { Run } from './helpers/run.ts'
import { commandLine, quote, shell } from './helpers/shell.ts'
import { redact } from './helpers/text/redact.ts'
import { clip, color, count, oneLine } from './helpers/text/text.ts'

// The first version with --safe-mode.
const MIN_CLAUDE = '2.1.169'
// The first versions whose hooks take `if` for a compound command, and for a path.
const MIN_FOR_GUARDS = { command: '2.1.89', path: '2.1.176' }
// With any of these set, claude does not use a subscription.
const PAYERS = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'CLAUDE_CODE_USE_BEDROCK',
  'CLAUDE_CODE_USE_VERTEX',
  'CLAUDE_CODE_USE_FOUNDRY',
]
// macOS keeps these folders from a program that the person has not allowed in.
const PROTECTED_ON_MACOS = /^~\/(Documents|Desktop|Downloads)(\/|$)/
const REDIRECTIONS = /(?:\s+\d?>\S+)*/
// This matches, for example, `should-dream.ts 2>/dev/null && claude -p dream`.
const GATE_THEN_AND = new RegExp(`should-dream\\.ts['"]?${REDIRECTIONS.source}\\s*&&`)
const REINSTALL = `Run \`${commandLine('install')}\`.`
const MARKS = { ok: color.green('✓'), note: color.yellow('!'), problem: color.red('✗') }
const NAME_WIDTH = 8
// A second line of text starts below the first: after the mark, the name and two spaces.
const NEXT_LINE = `\n${' '.repeat(NAME_WIDTH + 3)}`

type Finding = { check: string; level: keyof typeof MARKS; text: string }
type Outcome = Omit<Finding, 'check'>
/** `setup` is undefined if dream is not installed. An error that a check throws is reported as a problem. */
type Check = (run: Run, setup?: Setup) => Outcome

const ok = (text: string): Outcome => ({ level: 'ok', text })
const note = (text: string): Outcome => ({ level: 'note', text })
/** The text says what is wrong, and then how to repair it. */
const problem = (text: string): Outcome => ({ level: 'problem', text })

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

function doctor(run: Run, checks: Record<string, Check>): Finding[] {
  const setup = readSetup(run)
  const findings: Finding[] = []
  for (const [name, check] of Object.entries(checks)) {
    const outcome = outcomeOf(check, run, setup)
    // One cause, such as a bad setting, stops several checks. It is reported once.
    const isRepeat = findings.some(({ text }) => text === outcome.text)
    if (!isRepeat) findings.push({ check: name, ...outcome })
  }
  return findings
}

function outcomeOf(check: Check, run: Run, setup?: Setup): Outcome {
  try {
    return check(run, setup)
  } catch (error) {
    return problem((error as Error).message)
  }
}

function checkSettings({ settings }: Run): Outcome {
  return ok(`memory layout ${settings.DREAM_MEMORY_TYPE}, trigger ${settings.DREAM_TRIGGER}`)
}

function checkPrompts(): Outcome {
  const names = listDir(path.join(SKILL_DIR, 'prompts')).map((file) => path.parse(file).name)
  const readable = names.flatMap((name) => [`${name}.md`, `${name}.add.md`])
  const files = listDir(localPrompts()).filter((file) => !file.startsWith('.'))
  // Reading them all throws if one is too long or unreadable.
  prompts(...names)
  const unread = files.find((file) => !readable.includes(file))
  if (unread)
    return note(`${localPrompts(unread)} is not read. Name it NAME.md or NAME.add.md, for one of ${names.join(', ')}.`)
  return ok(files.length ? `your own ${files.join(', ')} in ${localPrompts()}` : 'no overrides')
}

function checkNode(_run: Run, setup?: Setup): Outcome {
  if (!setup) return ok(process.execPath)
  if (setup.env.HOME !== os.homedir())
    return problem(`The hooks and jobs are for another home folder, ${setup.env.HOME}. ${REINSTALL}`)
  const gone = [setup.node, setup.launcher].find((file) => !fs.existsSync(file))
  if (gone) return problem(`The hooks and jobs run ${gone}, which is gone. ${REINSTALL}`)
  const gate = probe(setup.node, [setup.launcher, 'should-dream.ts', '--help'], setup.env)
  return gate.ok ? ok(setup.node) : problem(`${setup.launcher} does not start: ${gate.said}`)
}

/** Runs a program. `said` is its output, masked and short enough for a message. */
function probe(program: string, args: string[], env: NodeJS.ProcessEnv): { ok: boolean; stdout: string; said: string } {
  const quietEnv = { ...env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }
  const result = shell({ env: quietEnv })`${program} ${args}`
  const said = clip(oneLine(redact(result.stderr || result.stdout)), 400)
  return { ok: result.ok, stdout: result.stdout, said }
}

function checkClaude(run: Run): Outcome {
  return checkVersion(run, 'dream', MIN_CLAUDE)
}

function checkVersion(run: Run, neededBy: string, minimum: string): Outcome {
  const file = findClaude(run)
  const answer = probe(file, ['--version'], process.env)
  const version = answer.stdout.match(/\d+\.\d+\.\d+/)?.[0]
  if (!answer.ok || !version)
    return problem(`${file} gives no version (${answer.said}). Reinstall Claude Code, or set DREAM_CLAUDE.`)
  const isTooOld = version.localeCompare(minimum, 'en', { numeric: true }) < 0
  if (isTooOld) return problem(`${file} is ${version}, and ${neededBy} needs ${minimum}. Run \`claude update\`.`)
  return ok(`${version} at ${file}`)
}

function checkLogin(run: Run): Outcome {
  const status = probe(findClaude(run), ['auth', 'status'], process.env)
  return status.ok ? ok('logged in') : problem('claude is not logged in. Run `claude`, then /login.')
}

function checkBilling(): Outcome {
  const { env = {}, apiKeyHelper } = parseSettings(readClaudeSettings())
  const isOn = (value = ''): boolean => !/^(|0|false)$/i.test(value)
  const payers: string[] = []
  for (const key of PAYERS) {
    if (isOn(env[key])) payers.push(`${key} in ${settingsPath()}`)
    else if (isOn(process.env[key])) payers.push(`${key} in the environment`)
  }
  if (apiKeyHelper) payers.push(`apiKeyHelper in ${settingsPath()}`)
  if (!payers.length) return ok('no API key overrides a subscription')
  return note(`Calls are billed through ${payers.join(' and ')}, in place of a subscription. Unset that to use one.`)
}

/** Names the projects that nothing is sent for, and the exclusions that match no folder. */
function checkPrivacy(run: Run): Outcome {
  const gone = [...new Set(excluded(run))].filter((dir) => !fs.existsSync(dir))
  const reasons = [
    ...barred(run),
    ...gone.map((dir) => `DREAM_EXCLUDE has ${tilde(dir)}, which is not there. If it has moved, add its new path.`),
  ]
  return reasons.length ? note(reasons.join(NEXT_LINE)) : ok('every project that is not excluded is read')
}

function checkHooks(_run: Run, setup?: Setup): Outcome {
  const file = settingsPath()
  const { hooks = {}, disableAllHooks } = parseSettings(readClaudeSettings())
  if (disableAllHooks) return problem(`"disableAllHooks" is on in ${file}. Remove it.`)
  if (hooks.Stop?.some(isGate))
    return problem(`${file} has a flat Stop entry, without an inner "hooks" list, which never fires. ${REINSTALL}`)
  const gates = hooksIn(hooks.Stop).filter(isGate)
  if (gates.length !== 1) return problem(`${file} has ${gates.length} Stop hooks for dream, not one. ${REINSTALL}`)

  const [gate] = gates
  const gateCommand = gate.command ?? ''
  if (gateCommand.includes('should-dream.sh'))
    return problem(`${file} runs should-dream.sh, from an older dream. ${REINSTALL}`)
  if (GATE_THEN_AND.test(gateCommand)) {
    const remedy = 'Write `should-dream.ts --check &&`.'
    return problem(`In ${file}, should-dream.ts always exits 0, so what follows && runs after every reply. ${remedy}`)
  }
  if (!setup || !isOurs(gate))
    return note(`The Stop hook was added by hand, so its paths are not checked. ${REINSTALL}`)
  return checkInstalledHooks(hooks, gateCommand, setup)
}

/** Compares the hooks that install wrote with those that it would write now. */
function checkInstalledHooks(hooks: Record<string, Hook[]>, gateCommand: string, setup: Setup): Outcome {
  const ourCommands = (groups?: Hook[]): unknown[] => {
    const ours = hooksIn(groups).filter(isSessionHook)
    return ours.map((hook) => hook.command)
  }
  const expected = hookEntries()
  const staleEvent = Object.keys(expected).find(
    (event) => !isDeepStrictEqual(ourCommands(hooks[event]), ourCommands([expected[event]])),
  )
  // An earlier release had no hook.sh, and kept the whole script in the command.
  const shellScript = staleEvent ? gateCommand : (readText(hookPath()) ?? '')
  if (!staleEvent && shellScript === hookScript(setup)) return ok('Stop and SessionStart')

  const hasRightPaths = [setup.node, setup.launcher].every((file) => shellScript.includes(quote(file)))
  if (hasRightPaths && ourCommands(hooks.SessionStart).length === 1)
    return note(`The Stop hook works, but is that of an earlier dream, or was edited. ${REINSTALL}`)
  return problem(`The ${staleEvent ?? 'Stop'} hook in ${settingsPath()} is missing or out of date. ${REINSTALL}`)
}

/** Tries each guard, through the very command that settings.json has for it. */
function checkGuards(run: Run): Outcome {
  const guards = readGuards(run).filter((guard) => !isReminder(guard))
  const hooks = ourHooks('PreToolUse').filter((hook) => !isReminderHook(hook))
  const commandOf = (guard: Guard): string | undefined =>
    hooks.find((hook) => hook.command?.includes(` ${guard.id} `))?.command
  const commands = guards.map(commandOf)
  const stray = hooks.find((hook) => !commands.includes(hook.command))
  if (stray) return note(`${settingsPath()} has a hook for a guard that is gone (${stray.if}). ${REINSTALL}`)
  if (!guards.length) return ok('none')

  const kind = guards.some((guard) => guard.path) ? 'path' : 'command'
  const version = checkVersion(run, `a guard on a ${kind}`, MIN_FOR_GUARDS[kind])
  if (version.level === 'problem') return version
  for (const guard of guards) {
    const { id } = guard
    const obstacle = obstacleTo(guard)
    if (obstacle) return obstacle
    if (!stopsSampleCall(guard, commandOf(guard)))
      return problem(`Guard ${id} on ${targetOf(guard)} stops nothing: its hook is missing or broken. ${REINSTALL}`)
  }
  if (guards.some((guard) => hasEarlierRules(run, guard)))
    return note(`The guards work, but their hooks are those of an earlier dream, and catch fewer calls. ${REINSTALL}`)
  return ok(`${count(guards.length, 'guard')}, each tried`)
}

const ourHooks = (event: string): Hook[] => hooksIn(parseSettings(readClaudeSettings()).hooks?.[event]).filter(isOurs)

function obstacleTo({ id, project }: Guard): Outcome | undefined {
  if (project && !fs.existsSync(project))
    return note(`Guard ${id} is for ${project}, which is gone. \`${commandLine('guard', 'remove', id)}\` removes it.`)
  const off = hooksOff(project)
  return off ? problem(off) : undefined
}

function stopsSampleCall(guard: Guard, hookCommand: string | undefined): boolean {
  if (!hookCommand) return false
  const call = { command: guard.words?.map(quote).join(' '), file_path: sampleOf(guard.path ?? '') }
  const input = JSON.stringify({ cwd: guard.project ?? statePath(), tool_input: call })
  // DREAM_PROBE keeps the hook from counting this as a stopped call.
  const { stdout } = shell({ input, env: { DREAM_PROBE: '1' } })`/bin/sh -c ${hookCommand}`
  return stdout.includes(guard.id)
}

const sampleOf = (glob: string): string => glob.replace(/\*+|\?/g, 'x')

function checkReminders(run: Run): Outcome {
  const reminders = readGuards(run).filter(isReminder)
  const hasHooks = ourHooks('SessionStart').some(isReminderHook)
  const stray = note(`${settingsPath()} has hooks for reminders that are off or gone. ${REINSTALL}`)
  if (!reminders.length) return hasHooks ? stray : ok('no reminders')
  if (run.settings.DREAM_REMIND === 'off') return hasHooks ? stray : ok('DREAM_REMIND is off')

  const version = checkVersion(run, 'a reminder', MIN_FOR_GUARDS.path)
  if (version.level === 'problem') return version
  if (!areHooked(run)) return problem(`The hooks of reminders are missing or out of date. ${REINSTALL}`)
  for (const reminder of reminders) {
    const obstacle = obstacleTo(reminder)
    if (obstacle) return obstacle
    if (!reachesMoment(reminder))
      return problem(`Reminder ${reminder.id} says nothing: its hook is missing or broken. ${REINSTALL}`)
  }
  return ok(`${count(reminders.length, 'reminder')}, each tried`)
}

/**
 * Plays a made-up session to the commands in settings.json, and looks in its log for the reminder's moment.
 * The answer itself would not show it, as a condition may be met, or other reminders may fill the message.
 */
function reachesMoment({ id, project, words, path: glob, done, edited }: Guard): boolean {
  const session = `doctor-${process.pid}`
  const files = ['.log', EDITED].map((ending) => statePath(SESSIONS, session + ending))
  function fire(event: string, call?: object): void {
    const hooks = ourHooks(event)
    const command = (hooks.find(isReminderHook) ?? hooks.find(isSessionHook))?.command ?? ''
    const input = { session_id: session, hook_event_name: event, cwd: project ?? statePath(), tool_input: call }
    // DREAM_CHILD keeps the Stop hook from starting a night.
    shell({ input: JSON.stringify(input), env: { DREAM_CHILD: '1' } })`/bin/sh -c ${command}`
  }
  try {
    if (words) fire('PreToolUse', { command: words.map(quote).join(' ') })
    else fire('PostToolUse', { file_path: sampleOf(glob ?? edited ?? '*') })
    if (done) fire('Stop')
    return new RegExp(`"${id}":\\[[^\\]]*"(moment|stop)"`).test(readText(files[0]) ?? '')
  } finally {
    for (const file of files) fs.rmSync(file, { force: true })
  }
}

function checkSkill(): Outcome {
  const needed = ['SKILL.md', 'dream'].map((name) => claudePath('skills/dream', name))
  const gone = needed.find((file) => !fs.existsSync(file))
  return gone ? problem(`/dream needs ${gone}, which is missing. ${REINSTALL}`) : ok('/dream')
}

function checkSchedule(run: Run, setup?: Setup): Outcome {
  if (!setup || setup.scheduler === 'none') return checkWithoutSchedule(setup)
  const gone = Object.keys(scheduleFiles(setup)).find((file) => !fs.existsSync(file))
  if (gone) return problem(`${gone} is missing. ${REINSTALL}`)
  const [failure] = control(setup, 'check')
  if (failure) return problem(`A job is not loaded: ${failure}. ${REINSTALL}`)

  // A job sees neither this shell's PATH nor its keys, so claude and the login are checked again in its environment.
  const job = probe(setup.node, [setup.launcher, 'doctor.ts', '--job', '--json'], setup.env)
  if (!job.stdout) return problem(`The jobs do not start: ${job.said} ${REINSTALL}`)
  const jobFindings: Finding[] = JSON.parse(job.stdout)
  const jobProblem = jobFindings.find(({ level }) => level === 'problem')
  if (jobProblem) return problem(`In a scheduled job, which has none of this shell's variables: ${jobProblem.text}`)

  const usedPaths = [setup.launcher, ...allProjects(run)].map(tilde)
  const protectedPath = usedPaths.find((file) => PROTECTED_ON_MACOS.test(file))
  if (protectedPath && setup.scheduler === 'launchd') {
    const remedy = `Give ${setup.node} Full Disk Access in System Settings, or move the folder.`
    return note(`macOS may refuse a launchd job ${protectedPath}. ${remedy}`)
  }
  return setup.scheduler === 'cron' ? note('cron; `crontab -l` should list two lines for dream') : ok(setup.scheduler)
}

function checkWithoutSchedule(setup?: Setup): Outcome {
  const night = nightEnvironment(setup)
  const lacking = Object.keys(digests()).filter((key) => !(key in night))
  if (!lacking.length) return ok('none; only the Stop hook starts nights')
  return note(`A night will not see this shell's ${lacking.join(', ')}, which install did not. ${REINSTALL}`)
}

function checkNights(run: Run): Outcome {
  const nights = readNights(run)
  const failures = failuresInARow(nights)
  if (failures)
    return problem(`${count(failures, 'night')} failed: ${nights.at(-1)?.errors[0]} The log is ${logPath()}.`)
  return ok(nights.length ? 'the last one succeeded' : 'none yet')
}

const about = 'Checks paths, login, hooks and schedule. Exits 1 if something needs repair.'
const flags = { job: { type: 'boolean', describe: 'Only whether claude can be called from this environment' } } as const
export const command = script(import.meta.url, { about, flags }, (run, { job }) => {
  const findings = doctor(run, job ? JOB_CHECKS : CHECKS)
  for (const { check, level, text } of findings) run.say(`${MARKS[level]} ${check.padEnd(NAME_WIDTH)} ${text}`)
  if (findings.some(({ level }) => level === 'problem')) process.exitCode = 1
  return findings
})
