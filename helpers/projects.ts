// Maps a working directory to its project, and a project to the memory folder that Claude Code loads.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { listDir, readText, realPath } from './disk.ts'
import { type Layer, settingsLayers, withoutProject } from './environment.ts'
import { claudePath, expand, type Move, type Place, SKILL_DIR, statePath, tilde } from './locations.ts'
import { ancestors, repositoryOf, within } from './paths.js'
import type { Run } from './run.ts'
import { commandLine, gitIn } from './shell.ts'
import { linesOf } from './text.ts'

// Where worktrees are usually kept: REPO/.claude/worktrees/x, REPO/.worktrees/x, REPO-worktrees/x, REPO/.git/x.
const WORKTREES = /(\/\.claude\/|\/\.|[-./])worktrees\/.*|\/\.git\/.*/
// Sessions start in a home folder too, and it is no project's root.
const HOME_OR_ABOVE = /^\/(root|(home|Users)(\/[^/]+)?)?$/
const DISABLE = 'CLAUDE_CODE_DISABLE_AUTO_MEMORY'
const SLUG_MAX = 200
const PEEK_BYTES = 256 * 1024

export const nameOf = ({ project, dir }: Place): string => tilde(project ?? dir)

export function slug(dir: string): string {
  const name = dir.replace(/[^a-zA-Z0-9]/g, '-')
  if (name.length <= SLUG_MAX) return name
  const sum = dir.split('').reduce((total, unit) => (Math.imul(total, 31) + unit.charCodeAt(0)) | 0, 0)
  return `${name.slice(0, SLUG_MAX)}-${Math.abs(sum).toString(36)}`
}

const knownRoots = (run: Run): Record<string, string> => run.readState('projects.json', { roots: {} }).roots
export const knownProjects = (run: Run): string[] => [...new Set(Object.values(knownRoots(run)))]

/** Remembers the project of each working directory, for the day when a worktree or a transcript is gone. */
export function rememberProjects(run: Run, roots: Record<string, string>): void {
  const known = knownRoots(run)
  if (Object.entries(roots).some(([cwd, root]) => known[cwd] !== root))
    run.saveState('projects.json', { roots: { ...known, ...roots } })
}

export const MOVES = 'moves.jsonl'
/** A move that the person accepted, with the id of the run that made it. */
export type RecordedMove = Move & { run: string; time: string }

/**
 * The moves that the person accepted, oldest first. Each has its own line, so that undoing its run takes one back.
 * A damaged line stops the command. Skipping it would make dream look for that project's memory in the old place.
 */
export function moves(run: Run): RecordedMove[] {
  const file = statePath(MOVES)
  const lines = linesOf(run.read(file) ?? '')
  const recorded: RecordedMove[] = []
  for (const [index, line] of lines.entries()) {
    // Trimming also removes the byte order mark that some editors add.
    const json = line.trim()
    if (!json) continue
    const move = parseMove(json)
    if (!move) throw new Error(`${file}, line ${index + 1}: this is not the record of a move. Fix or remove it.`)
    recorded.push(move)
  }
  return recorded
}

/** Returns undefined for text that is not JSON, and for JSON that lacks one of a move's four paths. */
function parseMove(json: string): RecordedMove | undefined {
  try {
    const move: RecordedMove = JSON.parse(json)
    const paths = [move.from.project, move.from.dir, move.to.project, move.to.dir]
    return paths.every((value) => typeof value === 'string') ? move : undefined
  } catch {
    return undefined
  }
}

/** The main repository of a directory, else the directory itself. `folder` is the name of its transcript's folder. */
export const projectOf = (run: Run, cwd: string, folder?: string): string => afterMoves(run, rootOf(run, cwd, folder))

/** Any record of dream's, with the paths in it moved. */
export function relocated<T>(record: T, { from, to }: Move): T {
  return JSON.parse(JSON.stringify(record), (key, value) => {
    if (!['dir', 'project', 'file'].includes(key) || typeof value !== 'string') return value
    if (value === from.dir) return key === 'project' ? to.project : to.dir
    // A project that was the home folder holds every other path.
    const isInside =
      key === 'project' ? value === from.project : within(from.project, value) && !within(claudePath(), value)
    return isInside ? to.project + value.slice(from.project.length) : value
  })
}

const afterMoves = (run: Run, root: string): string =>
  fs.existsSync(root)
    ? root
    : moves(run).reduce((now, { from, to }) => (within(from.project, now) ? to.project : now), root)

function rootOf(run: Run, cwd: string, folder?: string): string {
  const given = path.resolve(expand(cwd)).normalize()
  // Claude may have changed directory since; memory belongs to where the session started.
  const start = ancestors(given).find((dir) => slug(dir) === folder) ?? given
  if (fs.existsSync(start)) return (repositoryOf(realPath(start)) ?? realPath(start)).normalize()
  const known = knownRoots(run)
  if (known[given]) return known[given]
  if (fs.existsSync(claudePath('projects', slug(start), 'memory/MEMORY.md'))) return start
  const main = start.replace(WORKTREES, '')
  if (main !== start && fs.existsSync(path.join(main, '.git'))) return main
  const owner = [...new Set(Object.values(known))].find((root) => worktreesOf(root).some((dir) => within(dir, start)))
  return owner ?? repositoryOf(start) ?? goneRoot(fs.existsSync(main) || HOME_OR_ABOVE.test(main) ? start : main)
}

/** With no repository left to ask: the nearest folder above that has memory, else the outermost in which a session started. */
function goneRoot(dir: string): string {
  const gone = ancestors(dir).filter((one) => !fs.existsSync(one) && !HOME_OR_ABOVE.test(one))
  const has = (one: string, name = ''): boolean => fs.existsSync(claudePath('projects', slug(one), name))
  return gone.find((one) => has(one, 'memory/MEMORY.md')) ?? gone.findLast((one) => has(one)) ?? dir
}

/** Git lists a deleted worktree until it is pruned. */
export function worktreesOf(root: string): string[] {
  const dir = path.join(root, '.git/worktrees')
  return listDir(dir).flatMap((name) => readText(path.join(dir, name, 'gitdir'))?.replace(/(\/\.git)?\s*$/, '') ?? [])
}

/** The folder of a project's MEMORY.md, or null when the person has turned memory off there. */
export function memoryDir(run: Run, project: string): string | null {
  return whyBarred(run, project) ? null : folderOf(run, project)
}

/** Why nothing of a project is sent or written, with the remedy. */
export function whyBarred(run: Run, project: string): string | undefined {
  if (run.settings.DREAM_MEMORY_TYPE !== 'native') return
  const layers = settingsLayers(project)
  const broken = layers.find(({ problem }) => problem)
  if (broken) return `${tilde(broken.file)} may turn memory off, and cannot be read (${broken.problem}). Fix it`
  const switched = layers.findLast(({ env }) => env?.[DISABLE] !== undefined)
  const value = String(switched?.env?.[DISABLE] ?? (process.env[DISABLE] && withoutProject()[DISABLE]) ?? '')
  if (/^(1|true|yes|on)$/i.test(value))
    return `memory is off, by ${DISABLE} in ${switched ? tilde(switched.file) : 'the environment'}`
  const enabled = layers.findLast(({ autoMemoryEnabled }) => autoMemoryEnabled !== undefined)
  if (enabled?.autoMemoryEnabled === false && !/^(0|false|no|off)$/i.test(value))
    return `memory is off, by "autoMemoryEnabled": false in ${tilde(enabled.file)}`
  // A cloned repository brings its settings along, and they could point at any folder of notes.
  const chooser = layers.findLast(({ autoMemoryDirectory }) => autoMemoryDirectory)
  const dir = chooser && chooser !== layers[0] && folderOf(run, project)
  if (!dir || staysIn(project, dir) || dir === claudePath('projects', slug(project), 'memory')) return
  const isNamed = run.yes && run.project && projectOf(run, run.project) === project
  const isOwn = chooser === layers[2] && !gitIn(project)(['ls-files', '.claude/settings.local.json'])?.length
  if (isNamed || isOwn || run.readState('consent.json', { dirs: [] as string[] }).dirs.includes(dir)) return
  return `${tilde(chooser.file)} puts its memory in ${tilde(dir)}. If that folder may be sent and changed, run \`${commandLine('consolidate', '--yes', '--project', tilde(project))}\``
}

/** Whether a folder, and every link in it, is inside a project. */
function staysIn(project: string, dir: string): boolean {
  if (!within(project, realPath(dir))) return false
  const names = fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true, encoding: 'utf8' }) : []
  return names.every((name) => !isLink(path.join(dir, name)) || within(project, realPath(path.join(dir, name))))
}

export const barredLine = (run: Run, project: string): string[] =>
  [whyBarred(run, project) ?? []].flat().map((why) => `Nothing is sent for ${tilde(project)}: ${why}.`)
export const barred = (run: Run): string[] =>
  (run.project ? [projectOf(run, run.project)] : allProjects(run)).flatMap((project) => barredLine(run, project))

function folderOf(run: Run, project: string): string {
  const { DREAM_MEMORY_TYPE: type, DREAM_MEMORY_PATH: custom } = run.settings
  if (type === 'native') {
    const chosen = String(claudeSettings(project).autoMemoryDirectory ?? '')
    // Claude Code ignores a relative folder, and a name without CLAUDE_CONFIG_DIR.
    if (/^~?\//.test(chosen)) return path.resolve(expand(chosen))
    const name = process.env.CLAUDE_CONFIG_DIR && process.env.CLAUDE_CODE_PROJECT_DIR_NAME?.match(/^[\w-]{1,64}$/)?.[0]
    return oneName(claudePath(custom || 'projects', name || slug(project), 'memory'))
  }
  const dir = path.resolve(project, custom || (type === 'openclaw' ? 'memory' : '.')).replace(/\/MEMORY\.md$/, '')
  // OpenClaw keeps MEMORY.md either among the daily logs or beside their folder.
  const hasIndex = (folder: string): boolean => fs.existsSync(path.join(folder, 'MEMORY.md'))
  return type === 'openclaw' && !hasIndex(dir) && hasIndex(path.dirname(dir)) ? path.dirname(dir) : dir
}

export const isLink = (file: string): boolean =>
  fs.existsSync(`${path.dirname(file)}/`) && Boolean(fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink())

/** Where the memory of several clones is linked to one folder, that store goes by the first of their names. */
export function oneName(dir: string): string {
  const target = (one: string): string => {
    const link = [one, path.dirname(one)].find(isLink)
    const to = link && path.join(path.resolve(path.dirname(link), fs.readlinkSync(link)), path.relative(link, one))
    return realPath(to ?? one)
  }
  if (path.basename(dir) !== 'memory' || !within(claudePath(), dir) || ![dir, path.dirname(dir)].some(isLink))
    return dir
  const [projects, own] = [path.resolve(dir, '../..'), target(dir)]
  const names = listDir(projects).map((name) => path.join(projects, name, 'memory'))
  const same = names.filter((one) => fs.existsSync(`${path.dirname(one)}/`) && target(one) === own)
  return same.find((one) => ![one, path.dirname(one)].some(isLink)) ?? same[0] ?? dir
}

/** Names that Claude Code turns into one slug, or all the projects that an absolute DREAM_MEMORY_PATH takes in. */
export function sharersOf(run: Run, dir: string): string[] {
  const isNative = run.settings.DREAM_MEMORY_TYPE === 'native'
  if (!isNative && !path.isAbsolute(run.settings.DREAM_MEMORY_PATH)) return []
  const all = knownProjects(run).filter(
    (root) =>
      (!isNative || slug(root) === path.basename(path.dirname(dir))) &&
      !isExcluded(run, root) &&
      fs.existsSync(root) &&
      memoryDir(run, root) === dir,
  )
  return all.length > 1 ? all.sort() : []
}

export const claudeSettings = (project: string): Layer => Object.assign({}, ...settingsLayers(project))

export function placeOf(run: Run, project: string): Place {
  if (isExcluded(run, project)) throw new Error(`${project} is in DREAM_EXCLUDE. Take it out of that setting first.`)
  const dir = memoryDir(run, project)
  if (!dir) throw new Error(barredLine(run, project)[0])
  return { dir, project }
}

/** An entry that could match nothing is refused: the person believes that it keeps a project private. */
export function excluded(run: Run): string[] {
  const entries = run.settings.DREAM_EXCLUDE.split(/[:,;"]|\s+(?=[~/]|\$\{?HOME)/)
  return entries.flatMap((entry) => {
    const dir = expand(entry.trim()).replace(/\/\*+$/, '/')
    if (dir && (!path.isAbsolute(dir) || dir.includes('*')))
      throw new Error(`DREAM_EXCLUDE has "${entry.trim()}". Write each folder's full path, from / or ~, without *.`)
    return dir ? [path.resolve(dir).normalize(), realPath(dir).normalize()] : []
  })
}

export const isExcluded = (run: Run, dir: string): boolean =>
  excluded(run).some(
    (root) =>
      within(root, dir.normalize()) || (isCaseless(root) && within(root.toLowerCase(), dir.normalize().toLowerCase())),
  )

/** macOS opens a path in any letter case, and a path that does not exist as it is written may be mistyped. */
const isCaseless = (root: string): boolean => process.platform === 'darwin' || !fs.existsSync(root)

/** The folders of transcripts, less those of excluded projects. */
export function transcriptFolders(run: Run): string[] {
  const slugs = excluded(run).map(slug)
  const names = listDir(claudePath('projects')).filter((name) => !slugs.includes(name))
  return names.map((name) => claudePath('projects', name)).filter((dir) => fs.existsSync(`${dir}/`))
}

export function transcriptsIn(folder: string): string[] {
  const files = (dir: string): string[] =>
    listDir(dir).flatMap((name) => (name.endsWith('.jsonl') ? `${dir}/${name}` : []))
  return [...files(folder), ...files(`${folder}/sessions`)]
}

/** Every project that a transcript, or dream's own record, names. */
export function allProjects(run: Run): string[] {
  const seen = transcriptFolders(run).flatMap((folder) => {
    const cwd = firstCwd(folder)
    return cwd ? projectOf(run, cwd, path.basename(folder)) : []
  })
  const here = projectOf(run, process.cwd())
  const hasStore = ['MEMORY.md', 'memory'].some((name) => fs.existsSync(path.join(here, name)))
  if (hasStore && run.settings.DREAM_MEMORY_TYPE !== 'native') seen.push(here)
  return [...new Set([...seen, ...knownProjects(run).map((root) => afterMoves(run, root))])].filter(
    (project) => !isExcluded(run, project),
  )
}

function firstCwd(folder: string): string | undefined {
  const head = Buffer.allocUnsafe(PEEK_BYTES)
  try {
    for (const file of transcriptsIn(folder)) {
      const fd = fs.openSync(file, 'r')
      const size = fs.readSync(fd, head)
      fs.closeSync(fd)
      const cwd = head.toString('latin1', 0, size).match(/"cwd": ?("(?:[^"\\]|\\.)+")/)
      if (cwd) return JSON.parse(Buffer.from(cwd[1], 'latin1').toString())
    }
  } catch {
    // The project stays unknown; gather reports the file that cannot be read.
  }
}

/** Every memory folder that exists or that a known project would use; with `only`, that project's. */
export function allPlaces(run: Run, only?: string): Place[] {
  const { DREAM_MEMORY_TYPE: type, DREAM_MEMORY_PATH: custom } = run.settings
  const projects = only ? [projectOf(run, only)].filter((project) => !isExcluded(run, project)) : allProjects(run)
  const places = new Map<string, string | null>()
  for (const project of projects) {
    const dir = memoryDir(run, project)
    // A folder that several projects share has no one project to check paths against.
    if (dir) places.set(dir, places.has(dir) ? null : project)
  }
  const unnamed: string[] = []
  if (!only && type === 'native' && !whyBarred(run, claudePath())) {
    const named = new Set([...projects, ...moves(run).map(({ from }) => from.project)].map(slug))
    const prefixes = excluded(run).map((root) => `${slug(root)}-`.toLowerCase())
    for (const name of listDir(claudePath(custom || 'projects')))
      if (!named.has(name) && !prefixes.some((prefix) => `${name}-`.toLowerCase().startsWith(prefix)))
        unnamed.push(claudePath(custom || 'projects', name, 'memory'))
  } else if (!only && path.isAbsolute(custom)) unnamed.push(memoryDir(run, custom) ?? '')
  for (const dir of unnamed.map(oneName)) if (!places.has(dir) && fs.existsSync(dir)) places.set(dir, null)
  return [...places].map(([dir, project]) => ({ dir, project }))
}

/** A command run from here says nothing about which project is meant. */
export const isNoProject = (dir: string): boolean =>
  within(dir, realPath(os.homedir())) || within(realPath(claudePath()), dir) || within(SKILL_DIR, dir)

export const isVanished = ({ project }: Place): boolean => project !== null && !fs.existsSync(project)

/** The transcripts whose file passes a test. One unreadable folder is left out; gather reports it. */
export function sessionFiles(run: Run, passes: (stat: fs.Stats) => boolean): string[] {
  return transcriptFolders(run).flatMap((folder) => {
    try {
      return transcriptsIn(folder).filter((file) => fs.existsSync(file) && passes(fs.statSync(file)))
    } catch {
      return []
    }
  })
}
