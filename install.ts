// Sets dream up to run by itself: settings, hooks, /dream and the nightly jobs. Shows what it will change, and asks.
// Run: tsx install.ts [--yes] [--dry-run] [--no-schedule] [--uninstall]
import fs from 'node:fs'
import path from 'node:path'
import { diffLines } from 'diff'
import { script, usageError } from './helpers/command.ts'
import { commitGuards } from './helpers/commit.ts'
import { hasAgreed } from './helpers/consent.ts'
import { listDir, readText, realPath } from './helpers/disk.ts'
import { homeMoves, move } from './helpers/follow.ts'
import { locked } from './helpers/frame.ts'
import { readGuards } from './helpers/guards.ts'
import { claudePath, configPath, expand, SKILL_DIR, statePath, tilde } from './helpers/locations.ts'
import { allPlaces } from './helpers/places.ts'
import { projectOf, rememberProjects } from './helpers/projects.ts'
import { redact } from './helpers/redact.ts'
import type { Run } from './helpers/run.ts'
import { control, crontab, detectScheduler, SCHEDULER_OPTION, scheduleFiles } from './helpers/schedule.ts'
import { readSettings } from './helpers/settings.ts'
import { commandLine, isYes, typedAnswer } from './helpers/shell.ts'
import {
  addHooks,
  backupPath,
  currentSetup,
  hookGuards,
  hookPath,
  hookScript,
  readClaudeSettings,
  readSetup,
  removeHooks,
  type Scheduler,
  type Setup,
  saveSetup,
  settingsPath,
  withGuards,
} from './helpers/system.ts'
import { color } from './helpers/text.ts'

// Linked one by one when dream lives elsewhere. A link to the whole folder would put .dream-config where npm deletes it.
const SKILL_FILES = ['SKILL.md', 'dream']

/** `to` is a file's new text, or a link's target. Null removes either. */
type FileChange = { file: string; from: string | null; to: string | null; link?: boolean }

async function install(run: Run, scheduler: Scheduler): Promise<FileChange[]> {
  const [old, setup] = [readSetup(run), currentSetup(scheduler)]
  const before = readClaudeSettings()
  const here = projectOf(run, run.project ?? process.cwd())
  const layout = detectLayout(here, Boolean(run.project))
  const jobs = { ...(old && removals(old)), ...scheduleFiles(setup) }
  const changes = [
    { file: settingsPath(), from: before, to: withGuards(addHooks(before), setup, readGuards(run)) },
    change(hookPath(), hookScript(setup)),
    change(configPath(), configText(run, layout)),
    ...skillLinks(),
    ...Object.entries(jobs).map(([file, text]) => change(file, text)),
  ].filter(({ from, to }) => from !== to)
  const moving = old && old.env.HOME !== setup.env.HOME ? homeMoves(run, old.env.HOME) : []
  for (const { from, to } of moving)
    run.say(`${color.bold('Move')} the memory and lessons of ${from.project} to ${tilde(to.project)}`)
  if (!(await agreed(run, changes))) return changes

  // Before the record of the old home is replaced.
  if (old && old.env.HOME !== setup.env.HOME)
    await locked(run, 'install', () => {
      for (const one of moving) move(run, one)
    })
  fs.mkdirSync(statePath(), { recursive: true, mode: 0o700 })
  if (changes.some(({ file }) => file === settingsPath())) run.save(backupPath(), before)
  if (old && Object.values(jobs).includes(null)) control(old, 'unload').forEach(run.warn)
  saveSetup(run, setup)
  for (const change of changes) apply(run, change)
  hookGuards(run)
  // Unattended runs start in dream's own folder, and OpenClaw leaves no transcript that names the project.
  if (layout !== 'native' && readSettings().DREAM_MEMORY_TYPE === layout) rememberProjects(run, { [here]: here })
  const [failure] = control(setup, 'load')
  if (failure) throw new Error(`The hooks are installed, but ${failure}. Run install again, or with --no-schedule.`)

  run.say(`Installed. Memory layout: ${readSettings().DREAM_MEMORY_TYPE}.`)
  if (run.project && readSettings().DREAM_MEMORY_TYPE !== layout)
    run.warn(
      `${tilde(here)} looks like ${layout}. To use that, set DREAM_MEMORY_TYPE=${layout} in ${tilde(configPath())}.`,
    )
  if (readText(backupPath()) !== null) run.say(`Your earlier settings.json is kept as ${tilde(backupPath())}.`)
  if (scheduler === 'cron')
    run.say(`For a night at a fixed hour, add with \`crontab -e\`:\n${crontab(setup).join('\n')}`)
  const hasConsent = hasAgreed(run, '') || allPlaces(run).some(({ dir }) => hasAgreed(run, dir))
  if (run.settings.DREAM_APPLY === 'review') run.say('With DREAM_APPLY=review, every change waits for you.')
  else if (hasConsent)
    run.say(
      `Nights save lessons unattended, in ${hasAgreed(run, '') ? 'all projects' : 'the projects that you agreed to'}.`,
    )
  else
    run.say(
      `Nights only queue their changes until you have seen a first diff and agreed. Next, run:\n  ${color.bold(commandLine('consolidate'))}`,
    )
  return changes
}

async function uninstall(run: Run): Promise<FileChange[]> {
  // Without the record, the jobs are looked for where this machine keeps them.
  const setup = readSetup(run) ?? currentSetup(detectScheduler())
  const before = readClaudeSettings()
  const jobs = Object.keys(removals(setup)).map((file) => change(file, null))
  const changes = [
    { file: settingsPath(), from: before, to: removeHooks(before, readText(backupPath())) },
    ...(isInPlace() ? [] : SKILL_FILES.map(linkTo).map((link) => ({ ...link, to: null }))),
    ...jobs,
  ].filter(({ from, to }) => from !== to)
  if (!(await agreed(run, changes))) return changes

  if (jobs.some(({ from }) => from !== null)) control(setup, 'unload').forEach(run.warn)
  for (const change of changes) apply(run, change)
  saveSetup(run, null)
  if (readGuards(run).length) await locked(run, 'uninstall', () => commitGuards(run, [], readGuards(run)))
  for (const file of [backupPath(), hookPath(), statePath('notice'), statePath('notice.next'), statePath('not-before')])
    run.save(file, null)
  if (setup.scheduler === 'cron') run.say('If you added dream to your crontab, remove its lines with `crontab -e`.')
  run.say(`Uninstalled. Memory, ${tilde(statePath())} (diary and history) and ${tilde(configPath())} are kept.`)
  return changes
}

const change = (file: string, to: string | null): FileChange => ({ file, from: readText(file), to })
const removals = (setup: Setup): Record<string, null> =>
  Object.fromEntries(Object.keys(scheduleFiles(setup)).map((file) => [file, null]))

/** The layout holds for every project, so Claude Code's own memory wins unless the person names a project. */
function detectLayout(project: string, named: boolean): string {
  const hasNative = listDir(claudePath('projects')).some((name) =>
    fs.existsSync(claudePath('projects', name, 'memory/MEMORY.md')),
  )
  if (hasNative && !named) return 'native'
  const logs = path.join(project, 'memory')
  const isFolder = fs.statSync(logs, { throwIfNoEntry: false })?.isDirectory()
  if (isFolder && listDir(logs).some((name) => /^(\d{4}-\d\d-\d\d.*|MEMORY)\.md$/.test(name))) return 'openclaw'
  return fs.existsSync(path.join(project, 'MEMORY.md')) ? 'project-root' : 'native'
}

/** Adds the layout, and the settings of this shell, which a scheduled job would not see. Lines that exist stay. */
function configText(run: Run, layout: string): string {
  const text = readText(configPath()) ?? "# dream's settings: KEY=value. The environment overrides them.\n"
  const inShell = Object.entries(run.settings).filter(([key]) => process.env[key])
  const wanted = { DREAM_MEMORY_TYPE: layout, ...Object.fromEntries(inShell) }
  const end = text.includes('\r\n') ? '\r\n' : '\n'
  const lines = Object.entries(wanted)
    .filter(([key]) => !new RegExp(`^\\s*(export\\s+)?${key}\\s*=`, 'im').test(text))
    .map(([key, value]) => `${key}=${/^[\w/.:-]+$/.test(value) ? value : `"${value}"`}${end}`)
  return text + (lines.length && /[^\n]$/.test(text) ? end : '') + lines.join('')
}

const isInPlace = (): boolean => realPath(claudePath('skills/dream')) === realPath(SKILL_DIR)

function linkTo(name: string): FileChange {
  const file = claudePath('skills/dream', name)
  const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
  return { file, from: isLink ? fs.readlinkSync(file) : null, to: path.join(SKILL_DIR, name), link: true }
}

function skillLinks(): FileChange[] {
  if (isInPlace()) return []
  const links = SKILL_FILES.map(linkTo)
  const taken = links.find(({ file, from }) => from === null && fs.existsSync(file))
  if (taken)
    throw new Error(`${taken.file} belongs to another copy of /dream. Move it away, or run that copy's installer.`)
  return links
}

async function agreed(run: Run, changes: FileChange[]): Promise<boolean> {
  for (const change of changes) show(run, change)
  if (!changes.length) run.say('No file needs to change.')
  if (run.dry) run.say('Dry run: nothing was changed.')
  if (run.dry || run.yes || !changes.length) return !run.dry
  if (!process.stdin.isTTY) throw usageError('Nothing was changed: there is no terminal to ask in. Add --yes to agree.')
  if (!isYes(await typedAnswer('Go ahead? [y/N] ', '', process.stderr))) {
    run.say('Nothing was changed.')
    return false
  }
  const edited = changes.find(({ file, from, link }) => !link && readText(file) !== from)
  if (edited) throw new Error(`${edited.file} was edited in the meantime, so nothing was changed. Run again.`)
  return true
}

function show(run: Run, { file, from, to, link }: FileChange): void {
  const verb = to === null ? 'Remove' : link ? 'Link' : from === null ? 'Create' : 'Change'
  run.say(`${color.bold(verb)} ${tilde(file)}${link && to ? ` → ${tilde(to)}` : ''}`)
  if (link || to === null || !(run.dry || [settingsPath(), configPath()].includes(file))) return
  for (const { added, removed, value } of diffLines(redact(from ?? ''), redact(to)))
    if (added || removed)
      run.say(color[added ? 'green' : 'red'](value.trimEnd().replace(/^/gm, added ? '  + ' : '  - ')))
}

function apply(run: Run, { file, to, link }: FileChange): void {
  run.save(file, link ? null : to)
  if (!link || to === null) return
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.symlinkSync(to, file)
}

const about = 'Adds the hooks, /dream and the nightly jobs. Shows what it will change, and asks.'
const flags = {
  yes: { type: 'boolean', alias: 'y', describe: 'Do not ask' },
  schedule: { type: 'boolean', default: true, describe: 'Nightly jobs; --no-schedule for the hooks alone' },
  scheduler: SCHEDULER_OPTION,
  uninstall: { type: 'boolean', describe: 'Remove what install added; never memory or the diary' },
} as const
export const command = script(
  import.meta.url,
  { about, flags },
  async (run, { yes, schedule, scheduler, project, ...args }) => {
    if (project && !fs.existsSync(expand(project))) throw usageError(`There is no folder ${project}.`)
    const changes = await (args.uninstall
      ? uninstall(run)
      : install(run, schedule ? (scheduler ?? detectScheduler()) : 'none'))
    return changes.map(({ file, to }) => ({ file, removed: to === null }))
  },
)
