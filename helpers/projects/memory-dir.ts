// Says which memory folder Claude Code loads for a project, and whether dream may use that folder.
import fs from 'node:fs'
import path from 'node:path'
import { listDir, realPath } from '../disk.ts'
import { claudePath, expand, type Place, tilde } from '../locations.ts'
import { within } from '../paths.js'
import type { Run } from '../run.ts'
import { gitIn, lastingCommand } from '../shell.ts'
import { type Layer, settingsLayers, withoutProject } from './environment.ts'
import { isExcluded } from './exclusions.ts'
import { knownProjects, projectOf, slug } from './projects.ts'

const DISABLE = 'CLAUDE_CODE_DISABLE_AUTO_MEMORY'
const TRUE = /^(1|true|yes|on)$/i
const FALSE = /^(0|false|no|off)$/i
const FULL_PATH = /^~?\//
const VALID_FOLDER_NAME = /^[\w-]{1,64}$/

/** Claude Code's settings for a project, with each file laid over those of less weight. */
export const claudeSettings = (project: string): Layer => Object.assign({}, ...settingsLayers(project))

/** The folder of a project's MEMORY.md, or null if dream may not use it. `whyBarred` gives the reason. */
export function memoryDir(run: Run, project: string): string | null {
  return whyBarred(run, project) ? null : folderOf(run, project)
}

/** Like `memoryDir`, for a project that the person named. It throws if dream may not use the project's memory. */
export function placeOf(run: Run, project: string): Place {
  if (isExcluded(run, project)) throw new Error(`${project} is in DREAM_EXCLUDE. Take it out of that setting first.`)
  const dir = memoryDir(run, project)
  if (!dir) throw new Error(barredLine(run, project)[0])
  return { dir, project }
}

function folderOf(run: Run, project: string): string {
  const { DREAM_MEMORY_TYPE: type, DREAM_MEMORY_PATH: custom } = run.settings
  if (type === 'native') return nativeFolder(project, custom || 'projects')
  const usual = type === 'openclaw' ? 'memory' : '.'
  const dir = path.resolve(project, custom || usual).replace(/\/MEMORY\.md$/, '')
  // OpenClaw keeps MEMORY.md either among the daily logs or beside their folder.
  const parent = path.dirname(dir)
  return type === 'openclaw' && !hasIndex(dir) && hasIndex(parent) ? parent : dir
}

const hasIndex = (dir: string): boolean => fs.existsSync(path.join(dir, 'MEMORY.md'))

function nativeFolder(project: string, projectsDir: string): string {
  const chosen = String(claudeSettings(project).autoMemoryDirectory ?? '')
  // Claude Code ignores a relative autoMemoryDirectory.
  if (FULL_PATH.test(chosen)) return path.resolve(expand(chosen))
  return oneName(claudePath(projectsDir, folderName(project), 'memory'))
}

/** Claude Code takes a folder name from the environment only when CLAUDE_CONFIG_DIR is set too. */
function folderName(project: string): string {
  const name = process.env.CLAUDE_CODE_PROJECT_DIR_NAME ?? ''
  return process.env.CLAUDE_CONFIG_DIR && VALID_FOLDER_NAME.test(name) ? name : slug(project)
}

/** Memory is off by the person's choice. The other kinds wait for a repair or an answer. `reason` has the remedy. */
export type Bar = { kind: 'memory-off' | 'unreadable-settings' | 'needs-consent'; reason: string }

/** Why nothing of a project is sent or written. It is undefined if dream may go ahead. */
export function barOf(run: Run, project: string): Bar | undefined {
  if (run.settings.DREAM_MEMORY_TYPE !== 'native') return undefined
  const layers = settingsLayers(project)
  const broken = layers.find(({ problem }) => problem)
  if (broken) {
    const reason = `${tilde(broken.file)} may turn memory off, and cannot be read (${broken.problem}). Fix it`
    return { kind: 'unreadable-settings', reason }
  }
  const off = whyMemoryIsOff(layers)
  if (off) return { kind: 'memory-off', reason: off }
  const consent = whyConsentIsNeeded(run, project, layers)
  return consent ? { kind: 'needs-consent', reason: consent } : undefined
}

export const whyBarred = (run: Run, project: string): string | undefined => barOf(run, project)?.reason

/** `whyBarred` as a warning to show. The list has one line, or none. */
export function barredLine(run: Run, project: string): string[] {
  const reason = whyBarred(run, project)
  return reason ? [`Nothing is sent for ${tilde(project)}: ${reason}.`] : []
}

/** As in Claude Code, the variable wins over `autoMemoryEnabled`, whether it turns memory off or on. */
function whyMemoryIsOff(layers: Layer[]): string | undefined {
  const variableLayer = layers.findLast(({ env }) => env?.[DISABLE] !== undefined)
  const disable = String(variableLayer?.env?.[DISABLE] ?? disableInEnvironment() ?? '')
  if (TRUE.test(disable)) {
    const where = variableLayer ? tilde(variableLayer.file) : 'the environment'
    return `memory is off, by ${DISABLE} in ${where}`
  }
  if (FALSE.test(disable)) return undefined
  const settingLayer = layers.findLast(({ autoMemoryEnabled }) => autoMemoryEnabled !== undefined)
  if (settingLayer?.autoMemoryEnabled !== false) return undefined
  return `memory is off, by "autoMemoryEnabled": false in ${tilde(settingLayer.file)}`
}

/** A value that this process inherited from one project's settings says nothing about other projects. */
function disableInEnvironment(): string | undefined {
  return process.env[DISABLE] ? withoutProject()[DISABLE] : undefined
}

/** A cloned repository brings its settings along, and they could point dream at any folder of the person's notes. */
function whyConsentIsNeeded(run: Run, project: string, layers: Layer[]): string | undefined {
  const [userLayer, _projectLayer, localLayer] = layers
  const chooser = layers.findLast(({ autoMemoryDirectory }) => autoMemoryDirectory)
  if (!chooser || chooser === userLayer) return undefined
  const dir = folderOf(run, project)
  const usualDir = claudePath('projects', slug(project), 'memory')
  if (staysIn(project, dir) || dir === usualDir) return undefined

  const isAllowedNow = run.yes && run.project && projectOf(run, run.project) === project
  // Local settings that git does not track did not come with the clone.
  const isPersonsOwn = chooser === localLayer && !isTracked(project, '.claude/settings.local.json')
  if (isAllowedNow || isPersonsOwn || allowedDirs(run).includes(dir)) return undefined
  const allow = lastingCommand('consolidate', '--yes', '--project', tilde(project))
  return `${tilde(chooser.file)} puts its memory in ${tilde(dir)}. If that folder may be sent and changed, run \`${allow}\``
}

const isTracked = (project: string, file: string): boolean => Boolean(gitIn(project)(['ls-files', file])?.length)
const allowedDirs = (run: Run): string[] => run.readState<{ dirs: string[] }>('consent.json', { dirs: [] }).dirs

/** Whether a folder, and every link in it, is inside a project. */
function staysIn(project: string, dir: string): boolean {
  if (!within(project, realPath(dir))) return false
  const names = fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true, encoding: 'utf8' }) : []
  const files = names.map((name) => path.join(dir, name))
  return files.every((file) => !isLink(file) || within(project, realPath(file)))
}

/** With a slash at its end, a path exists only if it is a folder. `lstat` would throw for a path that runs through a file. */
const isInFolder = (file: string): boolean => fs.existsSync(`${path.dirname(file)}/`)

export function isLink(file: string): boolean {
  if (!isInFolder(file)) return false
  return fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ?? false
}

/**
 * Several clones may link their memory to one folder. That store then goes by one of their paths, so that dream
 * handles it once: the path that is not a link, or else the first in alphabetical order.
 */
export function oneName(dir: string): string {
  if (path.basename(dir) !== 'memory' || !within(claudePath(), dir) || !linkOf(dir)) return dir
  const projectsDir = path.resolve(dir, '../..')
  const destination = destinationOf(dir)
  const allDirs = listDir(projectsDir).map((name) => path.join(projectsDir, name, 'memory'))
  const aliases = allDirs.filter((other) => isInFolder(other) && destinationOf(other) === destination)
  return aliases.find((alias) => !linkOf(alias)) ?? aliases[0] ?? dir
}

/** Either the memory folder itself may be a link, or the project's folder that holds it. */
const linkOf = (dir: string): string | undefined => [dir, path.dirname(dir)].find(isLink)

/** The link is read by hand, because it may lead to a folder that does not exist yet. */
function destinationOf(dir: string): string {
  const link = linkOf(dir)
  if (!link) return realPath(dir)
  const linkTarget = path.resolve(path.dirname(link), fs.readlinkSync(link))
  return realPath(path.join(linkTarget, path.relative(link, dir)))
}

/**
 * The projects that end up in one memory folder though nobody chose that, or none if it has a single project.
 * That happens when their paths have the same slug, as `a-b` and `a_b` do, or when DREAM_MEMORY_PATH is absolute.
 */
export function sharersOf(run: Run, dir: string): string[] {
  const isNative = run.settings.DREAM_MEMORY_TYPE === 'native'
  if (!isNative && !path.isAbsolute(run.settings.DREAM_MEMORY_PATH)) return []
  const dirSlug = path.basename(path.dirname(dir))
  const sharers = knownProjects(run).filter((project) => {
    if (isNative && slug(project) !== dirSlug) return false
    return !isExcluded(run, project) && fs.existsSync(project) && memoryDir(run, project) === dir
  })
  return sharers.length > 1 ? sharers.sort() : []
}
