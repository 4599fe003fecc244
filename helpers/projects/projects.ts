// Says which project a working directory belongs to, even after the directory has been deleted or moved.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { listDir, readText, realPath } from '../disk.ts'
import { claudePath, expand, type Place, SKILL_DIR, tilde } from '../locations.ts'
import { ancestors, repositoryOf, within } from '../paths.js'
import type { Run } from '../run.ts'
import { afterMoves } from './move-log.ts'

// Removing this from a worktree's path leaves its repository. The usual places are REPO/.claude/worktrees/x,
// REPO/.worktrees/x, REPO-worktrees/x and REPO/.git/x.
const IN_WORKTREES_FOLDER = /(\/\.claude\/|\/\.|[-./])worktrees\/.*/
const IN_GIT_FOLDER = /\/\.git\/.*/
const WORKTREE_SUFFIX = new RegExp(`${IN_WORKTREES_FOLDER.source}|${IN_GIT_FOLDER.source}`)
// Sessions start in a home folder too, but it is no project's root.
const HOME_OR_ABOVE = /^\/(root|(home|Users)(\/[^/]+)?)?$/
const MAX_SLUG_CHARS = 200

/** The project of each working directory that dream has seen. */
type Roots = Record<string, string>

export const nameOf = ({ project, dir }: Place): string => tilde(project ?? dir)

/** The name that Claude Code gives a directory's folder in ~/.claude/projects. */
export function slug(dir: string): string {
  const name = dir.replace(/[^a-zA-Z0-9]/g, '-')
  if (name.length <= MAX_SLUG_CHARS) return name
  // Claude Code cuts a long name short, and adds this 32-bit hash of the whole path.
  let hash = 0
  for (let at = 0; at < dir.length; at++) hash = (Math.imul(hash, 31) + dir.charCodeAt(at)) | 0
  return `${name.slice(0, MAX_SLUG_CHARS)}-${Math.abs(hash).toString(36)}`
}

const knownRoots = (run: Run): Roots => run.readState('projects.json', { roots: {} }).roots
export const knownProjects = (run: Run): string[] => [...new Set(Object.values(knownRoots(run)))]

/** Remembers the project of each working directory, for the day when a worktree or a transcript is gone. */
export function rememberProjects(run: Run, roots: Roots): void {
  const known = knownRoots(run)
  const hasNews = Object.entries(roots).some(([cwd, root]) => known[cwd] !== root)
  if (hasNews) run.saveState('projects.json', { roots: { ...known, ...roots } })
}

/** The main repository of a directory, else the directory itself. `folder` is the name of its transcript's folder. */
export function projectOf(run: Run, cwd: string, folder?: string): string {
  const given = path.resolve(expand(cwd)).normalize()
  // Claude may have changed directory during the session, but memory belongs to where the session started.
  const start = ancestors(given).find((dir) => slug(dir) === folder) ?? given
  const root = fs.existsSync(start) ? rootOfExisting(start) : rootOfDeleted(run, given, start)
  return afterMoves(run, root)
}

function rootOfExisting(dir: string): string {
  const real = realPath(dir)
  const root = repositoryOf(real) ?? real
  return root.normalize()
}

/** A deleted directory cannot be asked for its repository, so this tries the other clues, the surest first. */
function rootOfDeleted(run: Run, cwd: string, start: string): string {
  const known = knownRoots(run)
  if (known[cwd]) return known[cwd]
  if (hasMemory(start)) return start

  const main = start.replace(WORKTREE_SUFFIX, '')
  if (main !== start && fs.existsSync(path.join(main, '.git'))) return main
  const projects = [...new Set(Object.values(known))]
  const owner = projects.find((project) => worktreesOf(project).some((worktree) => within(worktree, start)))
  const repository = owner ?? repositoryOf(start)
  if (repository) return repository

  const isMainDeletedToo = !fs.existsSync(main) && !HOME_OR_ABOVE.test(main)
  return rootAmongDeleted(isMainDeletedToo ? main : start)
}

/** Picks the nearest deleted folder that has memory, or else the outermost one in which a session started. */
function rootAmongDeleted(dir: string): string {
  const deleted = ancestors(dir).filter((folder) => !fs.existsSync(folder) && !HOME_OR_ABOVE.test(folder))
  return deleted.find(hasMemory) ?? deleted.findLast(hadSession) ?? dir
}

const hasMemory = (dir: string): boolean => fs.existsSync(claudePath('projects', slug(dir), 'memory/MEMORY.md'))
const hadSession = (dir: string): boolean => fs.existsSync(claudePath('projects', slug(dir)))

/** The folders of a repository's worktrees. Git lists a deleted worktree until it is pruned. */
export function worktreesOf(root: string): string[] {
  const records = path.join(root, '.git/worktrees')
  const worktrees: string[] = []
  for (const name of listDir(records)) {
    const gitFile = readText(path.join(records, name, 'gitdir'))
    if (gitFile !== null) worktrees.push(gitFile.replace(/(\/\.git)?\s*$/, ''))
  }
  return worktrees
}

/** A command that is run from such a folder says nothing about which project is meant. */
export function isNoProject(dir: string): boolean {
  const isHomeOrAbove = within(dir, realPath(os.homedir()))
  return isHomeOrAbove || within(realPath(claudePath()), dir) || within(SKILL_DIR, dir)
}

export const isVanished = ({ project }: Place): boolean => project !== null && !fs.existsSync(project)
