// Checks everything that an unattended night depends on, and gives the remedy for each problem. Calls no model.
// Run: tsx doctor.ts
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Guard } from './helpers/changes.ts'
import { findClaude, prompts } from './helpers/claude.ts'
import { script } from './helpers/command.ts'
import { listDir, readText } from './helpers/disk.ts'
import { digests, nightEnvironment } from './helpers/environment.ts'
import { excluded } from './helpers/exclusions.ts'
import { readGuards, targetOf } from './helpers/guards.ts'
import { claudePath, localPrompts, logPath, SKILL_DIR, statePath, tilde } from './helpers/locations.ts'
import { failuresInARow, readNights } from './helpers/nights.ts'
import { allProjects, barred } from './helpers/places.ts'
import { redact } from './helpers/redact.ts'
import type { Run } from './helpers/run.ts'
import { control, scheduleFiles } from './helpers/schedule.ts'
import { commandLine, quote, shell } from './helpers/shell.ts'
import {
  hookEntries,
  hookPath,
  hookScript,
  isGate,
  isOurs,
  parseSettings,
  readClaudeSettings,
  readSetup,
  type Setup,
  settingsPath,
} from './helpers/system.ts'
import { clip, color, count, oneLine } from './helpers/text.ts'

// The first version with --safe-mode.
const MIN_CLAUDE = '2.1.169'
// The first versions whose hooks take `if` for a compound command, and for a path.
const MIN_FOR_GUARDS = { command: '2.1.89', path: '2.1.176' }
const PAYERS = [
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  ...['BEDROCK', 'VERTEX', 'FOUNDRY'].map((cloud) => `CLAUDE_CODE_USE_${cloud}`),
]
const REINSTALL = `Run \`${commandLine('install')}\`.`
const MARKS = { ok: color.green('✓'), note: color.yellow('!'), problem: color.red('✗') }

type Finding = { check: string; level: keyof typeof MARKS; text: string }
/** Returns what is well, or a note. Throws what is wrong, with its remedy. */
type Check = (run: Run, setup?: Setup) => string | { note: string }

const CHECKS: Record<string, Check> = {
  settings: (run) => `memory layout ${run.settings.DREAM_MEMORY_TYPE}, trigger ${run.settings.DREAM_TRIGGER}`,
  prompts: overrides,
  node,
  claude,
  login,
  billing,
  privacy,
  hooks,
  guards,
  skill,
  schedule,
  nights,
}

function doctor(run: Run, checks: Record<string, Check>): Finding[] {
  const setup = readSetup(run)
  const findings = Object.entries(checks).map(([check, look]): Finding => {
    try {
      const found = look(run, setup)
      return typeof found === 'string'
        ? { check, level: 'ok', text: found }
        : { check, level: 'note', text: found.note }
    } catch (error) {
      return { check, level: 'problem', text: (error as Error).message }
    }
  })
  // One cause, such as a bad setting, stops several checks.
  return findings.filter(({ text }, n) => findings.findIndex((other) => other.text === text) === n)
}

function probe(command: string, args: string[], env: NodeJS.ProcessEnv): { ok: boolean; stdout: string; said: string } {
  const quiet = { ...env, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' }
  const { ok, stdout, stderr } = shell({ env: quiet })`${command} ${args}`
  return { ok, stdout, said: clip(oneLine(redact(stderr || stdout)), 400) }
}

function overrides(): ReturnType<Check> {
  const known = listDir(path.join(SKILL_DIR, 'prompts')).map((file) => path.parse(file).name)
  const files = listDir(localPrompts()).filter((file) => !file.startsWith('.'))
  const unread = files.find((file) => !known.includes(file.match(/(.*?)(\.add)?\.md$/)?.[1] ?? ''))
  prompts(...known)
  if (unread)
    return {
      note: `${localPrompts(unread)} is not read. Name it NAME.md or NAME.add.md, for one of ${known.join(', ')}.`,
    }
  return files.length ? `your own ${files.join(', ')} in ${localPrompts()}` : 'no overrides'
}

function node(_: Run, setup?: Setup): string {
  if (!setup) return process.execPath
  if (setup.env.HOME !== os.homedir())
    throw new Error(`The hooks and jobs are for another home folder, ${setup.env.HOME}. ${REINSTALL}`)
  const gone = [setup.node, setup.launcher].find((file) => !fs.existsSync(file))
  if (gone) throw new Error(`The hooks and jobs run ${gone}, which is gone. ${REINSTALL}`)
  const { ok, said } = probe(setup.node, [setup.launcher, 'should-dream.ts', '--help'], setup.env)
  if (!ok) throw new Error(`${setup.launcher} does not start: ${said}`)
  return setup.node
}

function versionOf(file: string): string {
  const { ok, stdout, said } = probe(file, ['--version'], process.env)
  const version = ok && stdout.match(/\d+\.\d+\.\d+/)?.[0]
  if (!version) throw new Error(`${file} gives no version (${said}). Reinstall Claude Code, or set DREAM_CLAUDE.`)
  return version
}

function versionFor(run: Run, what: string, needed: string): string {
  const file = findClaude(run)
  const version = versionOf(file)
  if (version.localeCompare(needed, 'en', { numeric: true }) < 0)
    throw new Error(`${file} is ${version}, and ${what} needs ${needed}. Run \`claude update\`.`)
  return `${version} at ${file}`
}

function claude(run: Run): string {
  return versionFor(run, 'dream', MIN_CLAUDE)
}

function login(run: Run): string {
  if (probe(findClaude(run), ['auth', 'status'], process.env).ok) return 'logged in'
  throw new Error('claude is not logged in. Run `claude`, then /login.')
}

function billing(): ReturnType<Check> {
  const { env = {}, apiKeyHelper } = parseSettings(readClaudeSettings()) as {
    env?: NodeJS.ProcessEnv
    apiKeyHelper?: string
  }
  const isOn = (value = ''): boolean => !/^(|0|false)$/i.test(value)
  const payers = PAYERS.flatMap((key) =>
    isOn(env[key]) ? `${key} in ${settingsPath()}` : isOn(process.env[key]) ? `${key} in the environment` : [],
  )
  if (apiKeyHelper) payers.push(`apiKeyHelper in ${settingsPath()}`)
  if (!payers.length) return 'no API key overrides a subscription'
  return {
    note: `Calls are billed through ${payers.join(' and ')}, in place of a subscription. Unset that to use one.`,
  }
}

/** Projects that nothing is sent for. */
function privacy(run: Run): ReturnType<Check> {
  const gone = [...new Set(excluded(run))].filter((dir) => !fs.existsSync(dir))
  const reasons = [
    ...barred(run),
    ...gone.map((dir) => `DREAM_EXCLUDE has ${tilde(dir)}, which is not there. If it has moved, add its new path.`),
  ]
  return reasons.length ? { note: reasons.join('\n           ') } : 'every project that is not excluded is read'
}

function hooks(_: Run, setup?: Setup): ReturnType<Check> {
  const file = settingsPath()
  const { hooks = {}, disableAllHooks } = parseSettings(readClaudeSettings())
  if (disableAllHooks) throw new Error(`"disableAllHooks" is on in ${file}. Remove it.`)
  if (hooks.Stop?.some(isGate))
    throw new Error(`${file} has a flat Stop entry, without an inner "hooks" list, which never fires. ${REINSTALL}`)
  const inner = (event: string) => (hooks[event] ?? []).flatMap((group) => group?.hooks ?? [])
  const gates = inner('Stop').filter(isGate)
  if (gates.length !== 1) throw new Error(`${file} has ${gates.length} Stop hooks for dream, not one. ${REINSTALL}`)
  if (gates[0].command?.includes('should-dream.sh'))
    throw new Error(`${file} runs should-dream.sh, from an older dream. ${REINSTALL}`)
  const { command = '' } = gates[0]
  if (/should-dream\.ts['"]?(?:\s+\d?>\S+)*\s*&&/.test(command))
    throw new Error(
      `In ${file}, should-dream.ts always exits 0, so what follows && runs after every reply. Write \`should-dream.ts --check &&\`.`,
    )
  if (!setup || !isOurs(gates[0]))
    return { note: `The Stop hook was added by hand, so its paths are not checked. ${REINSTALL}` }
  const commands = (event: string): unknown[] =>
    inner(event)
      .filter(isOurs)
      .map((hook) => hook.command)
  const stale = Object.entries(hookEntries()).find(
    ([event, { hooks }]) => !isDeepStrictEqual(commands(event), [hooks?.[0].command]),
  )
  const script = stale ? command : (readText(hookPath()) ?? '')
  if (!stale && script === hookScript(setup)) return 'Stop and SessionStart'
  const works =
    [setup.node, setup.launcher].every((one) => script.includes(quote(one))) && commands('SessionStart').length === 1
  if (!works) throw new Error(`The ${stale?.[0] ?? 'Stop'} hook in ${file} is missing or out of date. ${REINSTALL}`)
  return { note: `The Stop hook works, but is that of an earlier dream, or was edited. ${REINSTALL}` }
}

/** Each guard is tried, through the very command that settings.json has for it. */
function guards(run: Run): ReturnType<Check> {
  const all = readGuards(run)
  const groups = parseSettings(readClaudeSettings()).hooks?.PreToolUse ?? []
  const hooks = groups.flatMap((group) => group?.hooks ?? []).filter(isOurs)
  const hookOf = ({ id }: Guard): string | undefined =>
    hooks.find(({ command }) => command?.includes(` ${id} `))?.command
  const stray = hooks.find(({ command }) => !all.some((guard) => hookOf(guard) === command))
  if (stray) return { note: `${settingsPath()} has a hook for a guard that is gone (${stray.if}). ${REINSTALL}` }
  if (!all.length) return 'none'
  const kind = all.some(({ path }) => path) ? 'path' : 'command'
  versionFor(run, `a guard on a ${kind}`, MIN_FOR_GUARDS[kind])
  for (const guard of all) {
    const { id, project, words, path: glob = '' } = guard
    if (project && !fs.existsSync(project))
      return {
        note: `Guard ${id} is for ${project}, which is gone. \`${commandLine('guard', 'remove', id)}\` removes it.`,
      }
    const call = { command: words?.map(quote).join(' '), file_path: glob.replace(/\*+|\?/g, 'x') }
    const input = JSON.stringify({ cwd: project ?? statePath(), tool_input: call })
    const { stdout } = shell({ input, env: { DREAM_PROBE: '1' } })`/bin/sh -c ${hookOf(guard) ?? 'true'}`
    if (!stdout.includes(id))
      throw new Error(`Guard ${id} on ${targetOf(guard)} stops nothing: its hook is missing or broken. ${REINSTALL}`)
  }
  return `${count(all.length, 'guard')}, each tried`
}

function skill(): string {
  const gone = ['SKILL.md', 'dream']
    .map((name) => claudePath('skills/dream', name))
    .find((file) => !fs.existsSync(file))
  if (gone) throw new Error(`/dream needs ${gone}, which is missing. ${REINSTALL}`)
  return '/dream'
}

function schedule(run: Run, setup?: Setup): ReturnType<Check> {
  if (!setup || setup.scheduler === 'none') {
    const night = nightEnvironment(setup)
    const lacking = Object.keys(digests()).filter((key) => !(key in night))
    return lacking.length
      ? { note: `A night will not see this shell's ${lacking.join(', ')}, which install did not. ${REINSTALL}` }
      : 'none; only the Stop hook starts nights'
  }
  const gone = Object.keys(scheduleFiles(setup)).find((file) => !fs.existsSync(file))
  if (gone) throw new Error(`${gone} is missing. ${REINSTALL}`)
  const [failure] = control(setup, 'check')
  if (failure) throw new Error(`A job is not loaded: ${failure}. ${REINSTALL}`)
  // A job sees neither this shell's PATH nor its keys, so the same questions are asked in its environment.
  const { stdout, said } = probe(setup.node, [setup.launcher, 'doctor.ts', '--job', '--json'], setup.env)
  if (!stdout) throw new Error(`The jobs do not start: ${said} ${REINSTALL}`)
  const problem = (JSON.parse(stdout) as Finding[]).find(({ level }) => level === 'problem')
  if (problem) throw new Error(`In a scheduled job, which has none of this shell's variables: ${problem.text}`)
  const guarded = [setup.launcher, ...allProjects(run)]
    .map(tilde)
    .find((dir) => /^~\/(Documents|Desktop|Downloads)(\/|$)/.test(dir))
  if (guarded && setup.scheduler === 'launchd')
    return {
      note: `macOS may refuse a launchd job ${guarded}. Give ${setup.node} Full Disk Access in System Settings, or move the folder.`,
    }
  return setup.scheduler === 'cron' ? { note: 'cron; `crontab -l` should list two lines for dream' } : setup.scheduler
}

function nights(run: Run): string {
  const all = readNights(run)
  const failures = failuresInARow(all)
  if (failures) throw new Error(`${count(failures, 'night')} failed: ${all.at(-1)?.errors[0]} The log is ${logPath()}.`)
  return all.length ? 'the last one succeeded' : 'none yet'
}

const about = 'Checks paths, login, hooks and schedule. Exits 1 if something needs repair.'
const flags = { job: { type: 'boolean', describe: 'Only whether claude can be called from this environment' } } as const
export const command = script(import.meta.url, { about, flags }, (run, { job }) => {
  const findings = doctor(run, job ? { claude, login } : CHECKS)
  for (const { check, level, text } of findings) run.say(`${MARKS[level]} ${check.padEnd(8)} ${text}`)
  if (findings.some(({ level }) => level === 'problem')) process.exitCode = 1
  return findings
})
