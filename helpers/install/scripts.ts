// hook.sh and run.sh, as they are copied into dream's state folder. All that is particular to one machine is in them,
// so that one settings.json works on every machine.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { readText } from '../disk.ts'
import { guardsPath } from '../lessons/guards.ts'
import { EDITED, SESSIONS } from '../lessons/session-log.js'
import { claudePath, configPath, SKILL_DIR, statePath, tilde } from '../locations.ts'
import { within } from '../paths.js'
import { assignments, quote } from '../shell.ts'
import { ACCOUNT_VARIABLES } from './billing.ts'
import { type Setup, scheduleFlags } from './setup.ts'

const NOTHING_RUNS = 'so no night, guard or reminder runs'

export const hookPath = (): string => statePath('hook.sh')
export const runPath = (): string => statePath('run.sh')
/** It has text, and is newer than all that hook.sh watches, for as long as dream is known to work. */
export const checkedPath = (): string => statePath('checked')
/** Dated when a job last started. If install could not load the jobs, it holds the reason until one starts. */
export const jobStartedPath = (): string => statePath('job-started')

/** Hooks that go through run.sh find another node by themselves. Those of a release do not. */
export const canFindNode = (): boolean => Boolean(readText(hookPath())?.includes('run.sh'))

/** What a hook prints to tell the person something. The model does not see it. */
export const noticeOf = (text: string): string => JSON.stringify({ systemMessage: `🌙 dream: ${text}` })

/** A path as a word for sh. One in the home folder starts with `~`, so that it holds in another home too. */
export function portable(file: string): string {
  if (!within(os.homedir(), file)) return quote(file)
  return `~/${quote(path.relative(os.homedir(), file))}`
}

/** The command that installs again with the same schedule. It needs neither the PATH nor the skill's links. */
export function reinstallCommand(setup: Setup): string {
  return installCommand(setup, portable(setup.launcher), ...scheduleFlags(setup.scheduler))
}

function installCommand({ env }: Setup, program: string, ...flags: string[]): string {
  const profile = env.CLAUDE_CONFIG_DIR ? assignments({ CLAUDE_CONFIG_DIR: claudePath() }) : []
  return [...profile, program, 'install', ...flags].join(' ')
}

/** The command of a hook that runs one of dream's scripts, such as guard-hook.js. */
export const runCommand = (...words: string[]): string =>
  `/bin/sh ${portable(runPath())} ${words.join(' ')} 2>/dev/null`

/**
 * The sh function `remind`, for Stop. It starts node only if this session has left its mark by an edit.
 * While no session has a mark, it does not even read its input.
 */
export function remindAtStop(): string {
  return [
    `remind() { for mark in ${portable(statePath(SESSIONS))}/*${EDITED}`,
    'do [ -e "$mark" ] || continue',
    '[ "$input" ] || read -r input',
    `id=\${mark##*/}`,
    `case $input in *\\""\${id%${EDITED}}"\\"*) printf '%s\\n' "$input" | ${runCommand('remind-hook.js')} ;; esac`,
    'done; }',
  ].join('; ')
}

export function hookScript(setup: Setup): string {
  const values = {
    claude: claudePath(),
    node: setup.node,
    folder: path.dirname(setup.launcher),
    packages: packagesOf(path.dirname(setup.launcher)),
    account_variables: ACCOUNT_VARIABLES.join(' '),
    notice_no_script: noticeOf(
      `${tilde(runPath())} is missing or damaged, ${NOTHING_RUNS}. Run \`${reinstallCommand(setup)}\`.`,
    ),
  }
  const jobTests = (setup.jobFiles ?? []).map((file) => `[ -e ${quote(file)} ]`)
  const hasJobs = `has_jobs() { ${jobTests.join(' && ') || 'true'}; }`
  return [...assignments(values), remindAtStop(), hasJobs, '', bodyOf('hook.sh')].join('\n')
}

export function runScript(setup: Setup): string {
  const { node, launcher, env } = setup
  const folder = path.dirname(launcher)
  // `npm ci` needs the lock file, which npm leaves out of a package.
  const npmWord = fs.existsSync(path.join(folder, 'package-lock.json')) ? 'ci' : 'install'
  const values = {
    home: env.HOME,
    config_dir: env.CLAUDE_CONFIG_DIR ?? '',
    claude: claudePath(),
    guards: guardsPath(),
    config: configPath(),
    node,
    launcher,
    install_path: env.PATH,
    notice_no_node: noticeOf(
      `${tilde(node)} is gone or broken, and no other node was found, ${NOTHING_RUNS}. Install Node.js 22.12 or later, then run \`${reinstallCommand(setup)}\`.`,
    ),
    notice_no_dream: noticeOf(
      `${tilde(launcher)} is gone or empty, ${NOTHING_RUNS}. Get dream again, or find where it has moved, and run \`${installCommand(setup, './dream')}\` in its folder. To remove its hooks and nightly jobs for good, add --uninstall.`,
    ),
    notice_no_start: noticeOf(
      `It does not start. Run \`cd ${portable(folder)} && npm ${npmWord} --omit=dev\`. If that does not help, the cause is in ${tilde(statePath('check.log'))}.`,
    ),
  }
  return [...assignments(values), '', bodyOf('run.sh')].join('\n')
}

/** A dream that is installed as another project's package has its own packages beside it. */
function packagesOf(folder: string): string {
  const own = path.join(folder, 'node_modules')
  const isAmongPackages = path.basename(path.dirname(folder)) === 'node_modules'
  return isAmongPackages && !fs.existsSync(path.join(own, 'zx')) ? path.dirname(folder) : own
}

/** git may have checked the file out with CRLF, which sh cannot run. */
const bodyOf = (name: string): string => fs.readFileSync(path.join(SKILL_DIR, name), 'utf8').replaceAll('\r', '')
