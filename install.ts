// Sets dream up to run by itself: settings, hooks, /dream and the nightly jobs. Shows what it will change, and asks.
// Run: tsx install.ts [--yes] [--remind] [--link] [--dry-run] [--no-schedule] [--uninstall]
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { diffLines } from 'diff'
import { script, usageError } from './helpers/command.ts'
import { listDir, readText, realPath, walk } from './helpers/disk.ts'
import { agreeCommand, markOffered, needsOffer } from './helpers/install/agreement.ts'
import { jobGap, tokenGap } from './helpers/install/billing.ts'
import { configText, isChosen, unreadConfig } from './helpers/install/config-file.ts'
import { hookGuards, withGuards } from './helpers/install/guard-hooks.ts'
import { updateNotice } from './helpers/install/notice.ts'
import { linkTarget, ownLink, pathAdvice, planLink } from './helpers/install/path-link.ts'
import {
  control,
  crontab,
  detectScheduler,
  installedJobFiles,
  SCHEDULER_OPTION,
  scheduleFiles,
} from './helpers/install/schedule.ts'
import { checkedPath, hookPath, hookScript, jobStartedPath, runPath, runScript } from './helpers/install/scripts.ts'
import { markChecked } from './helpers/install/session-check.ts'
import { addHooks, backupPath, removeHooks } from './helpers/install/session-hooks.ts'
import { currentSetup, readSetup, type Scheduler, type Setup, SKILL_FILES, saveSetup } from './helpers/install/setup.ts'
import { commitGuards } from './helpers/journal/commit.ts'
import { hasAgreed } from './helpers/journal/consent.ts'
import { homeMoves, move } from './helpers/journal/follow.ts'
import { readGuards } from './helpers/lessons/guards.ts'
import {
  claudePath,
  configPath,
  expand,
  movedAlong,
  SKILL_DIR,
  skillPath,
  statePath,
  tilde,
} from './helpers/locations.ts'
import { locked } from './helpers/night/frame.ts'
import { allPlaces } from './helpers/projects/places.ts'
import { projectOf, rememberProjects } from './helpers/projects/projects.ts'
import { readClaudeSettings, settingsPath } from './helpers/projects/settings-json.ts'
import type { Run } from './helpers/run.ts'
import { readSettings } from './helpers/settings.ts'
import { commandLine, isYes, LAUNCHER, typedAnswer } from './helpers/shell.ts'
import { redact } from './helpers/text/redact.ts'
import { color } from './helpers/text/text.ts'

// OpenClaw keeps a file for each day, such as 2026-01-05.md, and may keep MEMORY.md beside them.
const OPENCLAW_FILE = /^(\d{4}-\d\d-\d\d.*|MEMORY)\.md$/

/** `from` and `to` are a file's text, or a link's target. Null means that there is no such file or link. */
type FileChange = { file: string; from: string | null; to: string | null; link?: boolean }
type Layout = 'native' | 'openclaw' | 'project-root'
/** What flags have answered, in place of the questions about the agreement and about the link on the PATH. */
type Answers = { remind?: boolean; link?: boolean }

async function install(run: Run, scheduler: Scheduler, { remind, link }: Answers): Promise<FileChange[]> {
  const oldSetup = readSetup(run)
  const setup = currentSetup(scheduler)
  setup.jobFiles = Object.keys(scheduleFiles(setup))
  const oldLink = ownLink(oldSetup)
  if (link !== false) setup.link = oldLink
  if (link) setup.link ??= placeForLink(run)
  const oldSettings = readClaudeSettings()
  const project = projectOf(run, run.project ?? process.cwd())
  const layout = detectLayout(project, Boolean(run.project))
  const jobs = jobChanges(oldSetup, setup)
  const changes = [
    // The settings come before the scripts, so that no night starts without them.
    fileChange(configPath(), configText(run, layout, remindSetting(run, remind))),
    ...movedFiles(oldSetup),
    // The scripts come before the hooks, because a session that is running takes up new hooks at once.
    fileChange(runPath(), runScript(setup)),
    fileChange(hookPath(), hookScript(setup)),
    { file: settingsPath(), from: oldSettings, to: withGuards(addHooks(oldSettings), readGuards(run)) },
    ...skillLinks(),
    ...pathLinks(oldLink, setup.link),
    ...jobs,
  ].filter(isRealChange)
  const hasHomeMoved = oldSetup !== undefined && oldSetup.env.HOME !== setup.env.HOME
  const moves = hasHomeMoved ? homeMoves(run, oldSetup.env.HOME) : []
  for (const { from, to } of moves)
    run.say(`${color.bold('Move')} the memory and lessons of ${from.project} to ${tilde(to.project)}`)
  if (!(await showAndAsk(run, changes))) return changes
  const isUndecided = remind === undefined && !isChosen('DREAM_REMIND')
  const canAsk = !run.yes && Boolean(process.stdin.isTTY)
  const asks = isUndecided && canAsk
  if (asks && (await askToRemind(run, changes))) agreeInConfig(run, changes, layout)
  if (canAsk && link === undefined && !setup.link) {
    setup.link = await askToLink(run, changes)
    changes.push(...pathLinks(undefined, setup.link))
  }

  // The moves come first, because saveSetup replaces the only record of the old home.
  if (hasHomeMoved) {
    await locked(run, 'install', () => {
      for (const one of moves) move(run, one)
    })
  }
  fs.mkdirSync(statePath(), { recursive: true, mode: 0o700 })
  if (changes.some(({ file }) => file === settingsPath())) run.save(backupPath(), oldSettings)
  if (oldSetup && jobs.some(({ to }) => to === null)) unloadJobs(run, oldSetup)
  saveSetup(run, setup)
  for (const change of changes) apply(run, change)
  hookGuards(run)
  const [failure] = control(setup, 'load')
  // The wait for a job's first start begins now, except under cron, whose lines the person may never add.
  run.save(jobStartedPath(), setup.jobFiles.length ? (failure ?? '') : null)
  // An existing installation that was not asked hears of the agreement in the session notice.
  if (asks || !isUndecided || !oldSetup) markOffered(run)
  if (readText(statePath('notice')) !== null || needsOffer(run)) updateNotice(run)
  // Unattended runs start in dream's own folder, and OpenClaw leaves no transcript that names the project.
  if (layout !== 'native' && readSettings().DREAM_MEMORY_TYPE === layout) rememberProjects(run, { [project]: project })
  // An earlier check no longer holds. markChecked records a new one only if all is well.
  run.save(checkedPath(), '')
  markChecked(run)
  if (failure)
    throw new Error(
      `The hooks are installed, but ${failure}. Run \`${commandLine('install')}\` again, or add --no-schedule.`,
    )

  reportInstalled(run, setup, project, layout)
  return changes
}

async function uninstall(run: Run): Promise<FileChange[]> {
  // Without install's record, the jobs are looked for where this machine keeps them.
  const setup = readSetup(run) ?? currentSetup(detectScheduler())
  const oldSettings = readClaudeSettings()
  const jobs = installedJobFiles(setup).map((file) => fileChange(file, null))
  const links = isInSkillsFolder() ? [] : SKILL_FILES.map((name) => linkChange(skillPath(name), null))
  const changes = [
    { file: settingsPath(), from: oldSettings, to: removeHooks(oldSettings, readText(backupPath())) },
    ...links,
    ...pathLinks(ownLink(setup), undefined),
    ...jobs,
  ].filter(isRealChange)
  if (!(await showAndAsk(run, changes))) return changes

  if (jobs.some(isRealChange)) unloadJobs(run, setup)
  // The record goes first, so that a night which is running does not put the hooks back.
  saveSetup(run, null)
  for (const change of changes) apply(run, change)
  if (readGuards(run).length) await locked(run, 'uninstall', () => commitGuards(run, [], readGuards(run)))
  const leftovers = [backupPath(), hookPath(), runPath(), checkedPath(), jobStartedPath()]
  for (const name of ['notice', 'notice.next', 'not-before', 'check.log']) leftovers.push(statePath(name))
  for (const file of leftovers) run.save(file, null)
  if (setup.scheduler === 'cron') run.say('If you added dream to your crontab, remove its lines with `crontab -e`.')
  run.say(`Uninstalled. Memory, ${tilde(statePath())} (diary and history) and ${tilde(configPath())} are kept.`)
  return changes
}

/** A plain `install` is the remedy for many faults, so it keeps the schedule. Another home may have another scheduler. */
function lastScheduler(run: Run): Scheduler {
  const setup = readSetup(run)
  const isKept = setup && (setup.scheduler === 'none' || setup.env.HOME === os.homedir())
  return isKept ? setup.scheduler : detectScheduler()
}

const fileChange = (file: string, to: string | null): FileChange => ({ file, from: readText(file), to })
const isRealChange = ({ from, to }: FileChange): boolean => from !== to

/** The layout holds for every project, so Claude Code's own memory wins unless the person names a project. */
function detectLayout(project: string, isNamed: boolean): Layout {
  const hasNativeMemory = listDir(claudePath('projects')).some((name) =>
    fs.existsSync(claudePath('projects', name, 'memory/MEMORY.md')),
  )
  if (hasNativeMemory && !isNamed) return 'native'
  const memory = path.join(project, 'memory')
  const isFolder = fs.statSync(memory, { throwIfNoEntry: false })?.isDirectory()
  if (isFolder && listDir(memory).some((name) => OPENCLAW_FILE.test(name))) return 'openclaw'
  return fs.existsSync(path.join(project, 'MEMORY.md')) ? 'project-root' : 'native'
}

/** Writes the files of the new schedule, and removes those that only the old one has. */
function jobChanges(oldSetup: Setup | undefined, setup: Setup): FileChange[] {
  const oldFiles = oldSetup ? installedJobFiles(oldSetup) : []
  const texts = scheduleFiles(setup)
  const files = new Set([...oldFiles, ...Object.keys(texts)])
  return [...files].map((file) => fileChange(file, texts[file] ?? null))
}

/** Brings back the prompts that have moved with dream's folder. configText has brought back the settings. */
function movedFiles(oldSetup: Setup | undefined): FileChange[] {
  const promptDir = movedAlong('prompts.local')
  const prompts = promptDir ? walk(promptDir).map((name) => path.join('prompts.local', name)) : []
  const copies = prompts.map((name) => fileChange(skillPath(name), readText(path.join(SKILL_DIR, name))))
  // Without a record of an installation here, the originals may be another profile's, so they stay.
  if (!oldSetup) return copies
  const originals = movedAlong('.dream-config') ? ['.dream-config', ...prompts] : prompts
  return [...copies, ...originals.map((name) => fileChange(path.join(SKILL_DIR, name), null))]
}

function skillLinks(): FileChange[] {
  if (isInSkillsFolder()) return []
  const links = SKILL_FILES.map((name) => linkChange(skillPath(name), path.join(SKILL_DIR, name)))
  const realFile = links.find(({ file, from }) => from === null && fs.existsSync(file))
  if (realFile)
    throw new Error(`${realFile.file} belongs to another copy of /dream. Move it away, or run that copy's installer.`)
  return links
}

const isInSkillsFolder = (): boolean => realPath(skillPath()) === realPath(SKILL_DIR)

function linkChange(file: string, target: string | null): FileChange {
  return { file, from: linkTarget(file), to: target, link: true }
}

/** Points the link on the PATH at this copy of dream, or removes the old one if there is to be none. */
function pathLinks(oldLink: string | undefined, link: string | undefined): FileChange[] {
  if (link) return [linkChange(link, LAUNCHER)]
  return oldLink ? [linkChange(oldLink, null)] : []
}

/** Where --link puts the link. Undefined, with the reason said, if the name is in use. */
function placeForLink(run: Run): string | undefined {
  const { state, file } = planLink()
  if (state === 'free') return file
  if (state === 'taken') run.warn(`${tilde(file)} is another program, so dream is not put on your PATH.`)
  else run.say(pathAdvice(file) ?? `${tilde(file)} starts this dream already.`)
  return undefined
}

/** The link that the person has agreed to, if any. */
async function askToLink(run: Run, changes: FileChange[]): Promise<string | undefined> {
  const { state, file } = planLink()
  if (state !== 'free') return undefined
  const question = `Link ${tilde(file)}, so that you can type \`dream\` in any folder? [y/N] `
  const answer = await typedAnswer(question, '', process.stderr)
  refuseIfEdited(changes)
  return isYes(answer) ? placeForLink(run) : undefined
}

/** Shows the changes, and returns whether to make them. */
async function showAndAsk(run: Run, changes: FileChange[]): Promise<boolean> {
  for (const change of changes) show(run, change)
  if (!changes.length) run.say('No file needs to change.')
  if (run.dry) {
    run.say('Dry run: nothing was changed.')
    return false
  }
  if (run.yes || !changes.length) return true
  if (!process.stdin.isTTY) throw usageError('Nothing was changed: there is no terminal to ask in. Add --yes to agree.')
  const answer = await typedAnswer('Go ahead? [y/N] ', '', process.stderr)
  if (!isYes(answer)) {
    run.say('Nothing was changed.')
    return false
  }
  refuseIfEdited(changes)
  return true
}

/** A file may change while a question waits for its answer. */
function refuseIfEdited(changes: FileChange[]): void {
  const edited = changes.find(({ file, from, link }) => !link && readText(file) !== from)
  if (edited) throw new Error(`${edited.file} was edited in the meantime, so nothing was changed. Run again.`)
}

/** --no-remind takes back a yes, and leaves any other choice alone. */
function remindSetting(run: Run, remind?: boolean): 'auto' | 'review' | undefined {
  if (remind) return 'auto'
  return remind === false && run.settings.DREAM_REMIND === 'auto' ? 'review' : undefined
}

const rulesFile = (): string => tilde(claudePath('rules/dream.md'))

async function askToRemind(run: Run, changes: FileChange[]): Promise<boolean> {
  run.say(
    [
      'dream can do two more things without asking each time. Both can be undone.',
      '  - Add reminders: hooks in settings.json that tell Claude a lesson again at the moment when it applies.',
      `  - Keep your personal lessons in ${rulesFile()}, which Claude loads in every project.`,
      `A yes sets DREAM_REMIND=auto in ${tilde(configPath())}. After a no, each one waits for your review.`,
    ].join('\n'),
  )
  const answer = await typedAnswer('May dream add reminders and keep its own rules file? [y/N] ', '', process.stderr)
  refuseIfEdited(changes)
  return isYes(answer)
}

function agreeInConfig(run: Run, changes: FileChange[], layout: Layout): void {
  const text = configText(run, layout, 'auto')
  const planned = changes.find(({ file }) => file === configPath())
  if (planned) planned.to = text
  else changes.push(fileChange(configPath(), text))
}

function show(run: Run, { file, from, to, link }: FileChange): void {
  if (to === null) {
    run.say(`${color.bold('Remove')} ${tilde(file)}`)
  } else if (link) {
    run.say(`${color.bold('Link')} ${tilde(file)} → ${tilde(to)}`)
  } else {
    run.say(`${color.bold(from === null ? 'Create' : 'Change')} ${tilde(file)}`)
    // The files that dream generates are long, so only a dry run prints them.
    const isPersonsFile = file === settingsPath() || file === configPath()
    if (isPersonsFile || run.dry) showDiff(run, from ?? '', to)
  }
}

function showDiff(run: Run, before: string, after: string): void {
  for (const part of diffLines(redact(before), redact(after))) {
    const lines = part.value.trimEnd()
    if (part.added) run.say(color.green(lines.replace(/^/gm, '  + ')))
    if (part.removed) run.say(color.red(lines.replace(/^/gm, '  - ')))
  }
}

function unloadJobs(run: Run, setup: Setup): void {
  for (const failure of control(setup, 'unload')) run.warn(failure)
}

function apply(run: Run, { file, to, link }: FileChange): void {
  if (!link) {
    run.save(file, to)
    return
  }
  run.save(file, null)
  if (to === null) return
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.symlinkSync(to, file)
}

function reportInstalled(run: Run, setup: Setup, project: string, detected: Layout): void {
  // run.settings was read before .dream-config changed.
  const layout = readSettings().DREAM_MEMORY_TYPE
  run.say(`Installed. Memory layout: ${layout}.`)
  if (run.project && layout !== detected) {
    const remedy = `To use that, set DREAM_MEMORY_TYPE=${detected} in ${tilde(configPath())}.`
    run.warn(`${tilde(project)} looks like ${detected}. ${remedy}`)
  }
  if (readText(backupPath()) !== null) run.say(`Your earlier settings.json is kept as ${tilde(backupPath())}.`)
  if (setup.scheduler === 'cron')
    run.say(`For a night at a fixed hour, add with \`crontab -e\`:\n${crontab(setup).join('\n')}`)
  if (setup.link)
    run.say(pathAdvice(setup.link) ?? `You can type \`dream\` in any folder, through ${tilde(setup.link)}.`)
  else if (planLink().state === 'free') run.say('To type `dream` in any folder, run install again with --link.')
  for (const gap of [unreadConfig(), jobGap(setup)?.text, tokenGap(setup)]) {
    if (gap) run.warn(gap)
  }
  run.say(`To make one tiny call as a night would, and see who pays, run:\n  ${commandLine('doctor', '--live')}`)
  run.say(whatRemindersDo(run))
  run.say(whatNightsDo(run))
}

function whatRemindersDo(run: Run): string {
  const setting = readSettings().DREAM_REMIND
  if (setting === 'auto') return `From now on, dream may add reminders, and keep personal lessons in ${rulesFile()}.`
  if (process.env.DREAM_REMIND) return `This shell has DREAM_REMIND=${setting}, which overrides ${tilde(configPath())}.`
  if (setting === 'off') return 'With DREAM_REMIND=off, dream adds no reminders.'
  return `Reminders and lessons for every project wait for your review. To let dream add them, run:\n  ${agreeCommand(run)}`
}

function whatNightsDo(run: Run): string {
  if (run.settings.DREAM_APPLY === 'review') return 'With DREAM_APPLY=review, every change waits for you.'
  if (hasAgreed(run, '')) return 'Nights save lessons unattended, in all projects.'
  if (allPlaces(run).some(({ dir }) => hasAgreed(run, dir)))
    return 'Nights save lessons unattended, in the projects that you agreed to.'
  const next = color.bold(commandLine('consolidate'))
  return `Nights only queue their changes until you have seen a first diff and agreed. Next, run:\n  ${next}`
}

const about = 'Adds the hooks, /dream and the nightly jobs. Shows what it will change, and asks.'
const flags = {
  yes: { type: 'boolean', alias: 'y', describe: 'Do not ask' },
  remind: { type: 'boolean', describe: 'Let dream add reminders and keep its own rules file (DREAM_REMIND=auto)' },
  link: { type: 'boolean', describe: 'Put dream on your PATH, by a link in ~/.local/bin; --no-link removes it' },
  schedule: { type: 'boolean', describe: 'Nightly jobs; --no-schedule for the hooks alone. Your last choice stays' },
  scheduler: SCHEDULER_OPTION,
  uninstall: { type: 'boolean', describe: 'Remove what install added; never memory or the diary' },
} as const
export const command = script(import.meta.url, { about, flags }, async (run, args) => {
  if (args.project && !fs.existsSync(expand(args.project))) throw usageError(`There is no folder ${args.project}.`)
  let changes: FileChange[]
  if (args.uninstall) changes = await uninstall(run)
  else if (args.schedule === false) changes = await install(run, 'none', args)
  else if (args.scheduler) changes = await install(run, args.scheduler, args)
  else changes = await install(run, args.schedule ? detectScheduler() : lastScheduler(run), args)
  return changes.map(({ file, to }) => ({ file, removed: to === null }))
})
