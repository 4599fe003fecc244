// The nightly jobs, for launchd, systemd or cron.
import os from 'node:os'
import path from 'node:path'
import { stderrPath } from './nights.ts'
import type { Scheduler, Setup } from './setup.ts'
import { assignments, quote, shell } from './shell.ts'
import { statePath } from './state.ts'
import { hash, oneLine } from './text.ts'

const JOBS = [
  { name: 'light', words: ['light'], hour: 3, minute: 0 },
  { name: 'night', words: [], hour: 3, minute: 30 },
]
export const SCHEDULER_OPTION = {
  choices: ['launchd', 'systemd', 'cron'],
  describe: 'What runs the nightly jobs (default: what this machine has)',
} as const

type Job = (typeof JOBS)[number]
type Plist = string | number | boolean | string[] | { [key: string]: Plist }

export function detectScheduler(): Scheduler {
  if (process.platform === 'darwin') return 'launchd'
  return failureOf('systemctl', '--user', 'show-environment') ? 'cron' : 'systemd'
}

/** Each file of the schedule, with its text. */
export function scheduleFiles(setup: Setup): Record<string, string> {
  const files = JOBS.flatMap((job) => {
    if (setup.scheduler === 'launchd') return [[plistPath(setup, job), launchAgent(setup, job)]]
    if (setup.scheduler !== 'systemd') return []
    const dir = path.join(process.env.XDG_CONFIG_HOME || path.join(os.homedir(), '.config'), 'systemd/user')
    const file = path.join(dir, label(setup, job))
    return [
      [`${file}.service`, service(setup, job)],
      [`${file}.timer`, timer(job)],
    ]
  })
  return Object.fromEntries(files)
}

// Each Claude folder has jobs of its own.
const label = ({ env }: Setup, job: Job): string =>
  `claude-dream-${job.name}${env.CLAUDE_CONFIG_DIR ? `-${hash(env.CLAUDE_CONFIG_DIR).slice(0, 6)}` : ''}`
const plistPath = (setup: Setup, job: Job): string =>
  path.join(os.homedir(), 'Library/LaunchAgents', `${label(setup, job)}.plist`)
const argv = (setup: Setup, job: Job): string[] => [setup.node, setup.launcher, ...job.words]

function launchAgent(setup: Setup, job: Job): string {
  const agent = {
    Label: label(setup, job),
    ProgramArguments: argv(setup, job),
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
  const nest = (tag: string, rows: string[]): string => `<${tag}>\n${rows.join('\n').replace(/^/gm, '  ')}\n</${tag}>`
  if (typeof value === 'boolean') return `<${value}/>`
  if (typeof value === 'number') return `<integer>${value}</integer>`
  if (typeof value === 'string')
    return `<string>${value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')}</string>`
  if (Array.isArray(value)) return nest('array', value.map(xml))
  const rows = Object.entries(value).flatMap(([key, item]) => [`<key>${key}</key>`, xml(item)])
  return nest('dict', rows)
}

function service(setup: Setup, job: Job): string {
  const literal = (text: string): string => text.replaceAll('%', '%%')
  const word = (text: string): string => literal(JSON.stringify(text))
  const env = Object.entries(setup.env).map(([key, value]) => `Environment=${word(`${key}=${value}`)}`)
  const words = argv(setup, job).map((text) => word(text).replaceAll('$', () => '$$'))
  // Through env, because systemd refuses a quote in the path of the executable itself.
  return `[Unit]
Description=dream: ${job.name}

[Service]
Type=oneshot
Restart=no
WorkingDirectory=${literal(statePath())}
${env.join('\n')}
ExecStart=/usr/bin/env ${words.join(' ')}
`
}

const timer = ({ name, hour, minute }: Job): string => `[Unit]
Description=dream: ${name}

[Timer]
OnCalendar=*-*-* ${[hour, minute].map((n) => String(n).padStart(2, '0')).join(':')}:00
Persistent=true

[Install]
WantedBy=timers.target
`

export function crontab(setup: Setup): string[] {
  return JOBS.map((job) => {
    const start = [...assignments(setup.env), ...argv(setup, job).map(quote)].join(' ')
    const command = `cd ${quote(statePath())} && ${start} >/dev/null 2>>${quote(stderrPath())}`
    return `${job.minute} ${job.hour} * * * ${command.replaceAll('%', '\\%')}`
  })
}

/** Loads, unloads or looks up the jobs, and returns what failed. */
export function control(setup: Setup, action: 'load' | 'unload' | 'check'): string[] {
  const domain = `gui/${process.getuid?.()}`
  const failures = JOBS.map((job) => {
    const name = label(setup, job)
    if (setup.scheduler === 'launchd') {
      if (action === 'check') return failureOf('launchctl', 'print', `${domain}/${name}`)
      failureOf('launchctl', 'bootout', `${domain}/${name}`) // Fails only for a job that is not loaded.
      return action === 'load' ? bootstrap(domain, plistPath(setup, job)) : ''
    }
    if (setup.scheduler !== 'systemd') return ''
    // enable and disable also make systemd read its files again.
    const verb = { load: ['enable', '--now'], unload: ['disable', '--now'], check: ['is-active'] }[action]
    return failureOf('systemctl', '--user', ...verb, `${name}.timer`)
  })
  return failures.filter(Boolean)
}

/** launchd refuses a job that it is still unloading. */
function bootstrap(domain: string, plist: string, tries = 4): string {
  const failure = failureOf('launchctl', 'bootstrap', domain, plist)
  if (!failure || tries === 1) return failure
  failureOf('sleep', '1')
  return bootstrap(domain, plist, tries - 1)
}

/** Empty if the command succeeds, else why it did not. */
function failureOf(command: string, ...args: string[]): string {
  const { ok, exitCode, stdout, stderr } = shell()`${command} ${args}`
  if (ok) return ''
  const cause = oneLine(stderr || stdout) || `exit code ${exitCode}`
  return `\`${[command, ...args].map(quote).join(' ')}\` failed: ${cause}`
}
