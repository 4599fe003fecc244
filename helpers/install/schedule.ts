// The nightly jobs, for launchd, systemd or cron.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { statePath } from '../locations.ts'
import type { Run } from '../run.ts'
import { assignments, quote, shell } from '../shell.ts'
import { hash, oneLine } from '../text/text.ts'
import { stderrPath } from './nights.ts'
import { runPath } from './scripts.ts'
import type { Scheduler, Setup } from './setup.ts'

const JOBS = [
  { name: 'light', words: ['light'], hour: 3, minute: 0 },
  { name: 'night', words: [], hour: 3, minute: 30 },
]
const BOOTSTRAP_TRIES = 4
// enable and disable also make systemd read its files again.
const SYSTEMCTL_WORDS = { load: ['enable', '--now'], unload: ['disable', '--now'], check: ['is-active'] }
// A release's crontab lines name node and the launcher, each as one word that may be in quotes.
const RELEASED_CRON_COMMAND = /('[^']*\/node\w*'|\/\S*\/node\w*) ('[^']*\/dream'|\/\S*\/dream) /

export const SCHEDULER_OPTION = {
  choices: ['launchd', 'systemd', 'cron'],
  describe: 'What runs the nightly jobs (default: as before, or what this machine has)',
} as const

type Job = (typeof JOBS)[number]
type Action = 'load' | 'unload' | 'check'
type Plist = string | number | boolean | string[] | { [key: string]: Plist }

export function detectScheduler(): Scheduler {
  if (process.platform === 'darwin') return 'launchd'
  return failureOf('systemctl', '--user', 'show-environment') ? 'cron' : 'systemd'
}

/** Each file of the schedule, with its text. cron has none: the person adds its lines. */
export function scheduleFiles(setup: Setup): Record<string, string> {
  const files: Record<string, string> = {}
  for (const job of JOBS) {
    if (setup.scheduler === 'launchd') {
      files[plistPath(setup, job)] = launchAgent(setup, job)
    } else if (setup.scheduler === 'systemd') {
      files[unitPath(setup, job, 'service')] = service(setup, job)
      files[unitPath(setup, job, 'timer')] = timer(job)
    }
  }
  return files
}

/** Where install put the files of the jobs. A record that came from another home folder names that home's files. */
export function installedJobFiles(setup: Setup): string[] {
  const recorded = setup.env.HOME === os.homedir() ? setup.jobFiles : undefined
  return recorded ?? Object.keys(scheduleFiles(setup))
}

/** The job's name in the scheduler. Each Claude folder has jobs of its own. */
function label({ env }: Setup, job: Job): string {
  const suffix = env.CLAUDE_CONFIG_DIR ? `-${hash(env.CLAUDE_CONFIG_DIR).slice(0, 6)}` : ''
  return `claude-dream-${job.name}${suffix}`
}

function plistPath(setup: Setup, job: Job): string {
  return path.join(os.homedir(), 'Library/LaunchAgents', `${label(setup, job)}.plist`)
}

function unitPath(setup: Setup, job: Job, type: 'service' | 'timer'): string {
  const configHome = process.env.XDG_CONFIG_HOME || path.join(os.homedir(), '.config')
  return path.join(configHome, 'systemd/user', `${label(setup, job)}.${type}`)
}

/** How every job starts. run.sh finds a node, so that a job outlives the one that it was installed with. */
const starter = (): string[] => ['/bin/sh', runPath(), 'job']
const argv = (job: Job): string[] => [...starter(), ...job.words]

/**
 * Points the jobs of a release at run.sh. Only their command changes, because the person may have edited the rest.
 * launchd reads the new one at the next login: loading it now would end the job that is running this.
 */
export function renewJobs(run: Run, setup: Setup): void {
  const spell = setup.scheduler === 'launchd' ? plistWords : unitWords
  const released = spell([setup.node, setup.launcher])
  const outdated = Object.keys(scheduleFiles(setup)).filter((file) => run.read(file)?.includes(released))
  for (const file of outdated) {
    const text = String(run.read(file)).replace(released, () => spell(starter()))
    run.save(file, text)
  }
  // If this fails, systemd still reads the files when it next starts.
  if (outdated.length && setup.scheduler === 'systemd') failureOf('systemctl', '--user', 'daemon-reload')
}

/** Words as they stand in the list of a job's arguments, which is indented twice. */
const plistWords = (words: string[]): string => words.map(xml).join('\n    ')

// systemd expands % in every setting and $ in a command, unless the character is doubled.
const literal = (text: string): string => text.replaceAll('%', '%%')
const quoted = (text: string): string => literal(JSON.stringify(text))
const unitWords = (words: string[]): string => words.map((word) => quoted(word).replaceAll('$', () => '$$')).join(' ')

function launchAgent(setup: Setup, job: Job): string {
  const agent = {
    Label: label(setup, job),
    ProgramArguments: argv(job),
    WorkingDirectory: statePath(),
    EnvironmentVariables: setup.env,
    StartCalendarInterval: { Hour: job.hour, Minute: job.minute },
    KeepAlive: false,
    RunAtLoad: false,
    StandardErrorPath: stderrPath(),
  }
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
${xml(agent)}
</plist>
`
}

function xml(value: Plist): string {
  if (typeof value === 'boolean') return `<${value}/>`
  if (typeof value === 'number') return `<integer>${value}</integer>`
  if (typeof value === 'string') return `<string>${escapeXml(value)}</string>`
  if (Array.isArray(value)) return element('array', value.map(xml))
  const rows = Object.entries(value).flatMap(([key, item]) => [`<key>${key}</key>`, xml(item)])
  return element('dict', rows)
}

const escapeXml = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')

function element(tag: string, children: string[]): string {
  const indented = children.join('\n').replace(/^/gm, '  ')
  return `<${tag}>\n${indented}\n</${tag}>`
}

function service(setup: Setup, job: Job): string {
  const env = Object.entries(setup.env).map(([key, value]) => `Environment=${quoted(`${key}=${value}`)}`)
  return `[Unit]
Description=dream: ${job.name}

[Service]
Type=oneshot
Restart=no
WorkingDirectory=${literal(statePath())}
${env.join('\n')}
ExecStart=/usr/bin/env ${unitWords(argv(job))}
`
}

function timer({ name, hour, minute }: Job): string {
  const twoDigits = (n: number): string => String(n).padStart(2, '0')
  return `[Unit]
Description=dream: ${name}

[Timer]
OnCalendar=*-*-* ${twoDigits(hour)}:${twoDigits(minute)}:00
Persistent=true

[Install]
WantedBy=timers.target
`
}

/** The lines for the person to add to their crontab. */
export function crontab(setup: Setup): string[] {
  return JOBS.map((job) => {
    const start = [...assignments(setup.env), ...argv(job).map(quote)].join(' ')
    const command = `cd ${quote(statePath())} && ${start} >/dev/null 2>>${quote(stderrPath())}`
    // cron reads a bare % as a line break.
    return `${job.minute} ${job.hour} * * * ${command.replaceAll('%', '\\%')}`
  })
}

/** A program that dream's lines in the crontab run, and that is gone. Lines that go through run.sh name none. */
export function goneFromCrontab(): string | undefined {
  const lines = shell()`crontab -l`.stdout.replaceAll('\\%', '%').split('\n')
  const ours = lines.filter((line) => !/^\s*#/.test(line) && line.includes(`cd ${quote(statePath())} `))
  const words = ours.flatMap((line) => line.match(RELEASED_CRON_COMMAND)?.slice(1) ?? [])
  return words.map((word) => word.replace(/^'|'$/g, '')).find((file) => !fs.existsSync(file))
}

/** Loads, unloads or looks up the jobs, and returns a message for each that failed. */
export function control(setup: Setup, action: Action): string[] {
  const failures = JOBS.map((job) => {
    if (setup.scheduler === 'launchd') return controlLaunchd(setup, job, action)
    if (setup.scheduler === 'systemd') return controlSystemd(setup, job, action)
    return undefined
  })
  return failures.filter((failure) => failure !== undefined)
}

function controlSystemd(setup: Setup, job: Job, action: Action): string | undefined {
  return failureOf('systemctl', '--user', ...SYSTEMCTL_WORDS[action], `${label(setup, job)}.timer`)
}

function controlLaunchd(setup: Setup, job: Job, action: Action): string | undefined {
  const domain = `gui/${process.getuid?.()}`
  const target = `${domain}/${label(setup, job)}`
  if (action === 'check') return failureOf('launchctl', 'print', target)
  // Loading also begins by unloading. That fails only for a job that is not loaded, so its failure is ignored.
  failureOf('launchctl', 'bootout', target)
  return action === 'load' ? bootstrap(domain, plistPath(setup, job)) : undefined
}

/** launchd refuses a job that it is still unloading, so this waits a second and tries again. */
function bootstrap(domain: string, plist: string, triesLeft = BOOTSTRAP_TRIES): string | undefined {
  const failure = failureOf('launchctl', 'bootstrap', domain, plist)
  if (!failure || triesLeft === 1) return failure
  shell()`sleep 1`
  return bootstrap(domain, plist, triesLeft - 1)
}

/** Runs a command, and returns why it failed, or undefined if it succeeded. */
function failureOf(command: string, ...args: string[]): string | undefined {
  const { ok, exitCode, stdout, stderr } = shell()`${command} ${args}`
  if (ok) return undefined
  const cause = oneLine(stderr || stdout) || `exit code ${exitCode}`
  const line = [command, ...args].map(quote).join(' ')
  return `\`${line}\` failed: ${cause}`
}
