// Lists the projects and the memory folders that a command works on: all of them, or the one that --project names.
import fs from 'node:fs'
import path from 'node:path'
import { listDir } from '../disk.ts'
import { claudePath, type Place } from '../locations.ts'
import type { Run } from '../run.ts'
import { excluded, isExcluded } from './exclusions.ts'
import { barredLine, memoryDir, oneName, whyBarred } from './memory-dir.ts'
import { afterMoves, moves } from './move-log.ts'
import { knownProjects, projectOf, slug } from './projects.ts'
import { firstCwd, transcriptFolders } from './transcript-files.ts'

/** Every project that a transcript or dream's own record names, except those that are excluded. */
export function allProjects(run: Run): string[] {
  const projects = new Set<string>()
  for (const folder of transcriptFolders(run)) {
    const cwd = firstCwd(folder)
    if (cwd) projects.add(projectOf(run, cwd, path.basename(folder)))
  }
  // Where memory is kept inside the project, the current folder may have some without having had a session.
  const here = projectOf(run, process.cwd())
  const hasStore = ['MEMORY.md', 'memory'].some((name) => fs.existsSync(path.join(here, name)))
  if (hasStore && run.settings.DREAM_MEMORY_TYPE !== 'native') projects.add(here)
  for (const project of knownProjects(run)) projects.add(afterMoves(run, project))
  return [...projects].filter((project) => !isExcluded(run, project))
}

/** Every memory folder that exists or that a known project would use. With `only`, it is just that project's. */
export function allPlaces(run: Run, only?: string): Place[] {
  const projects = only ? [projectOf(run, only)].filter((project) => !isExcluded(run, project)) : allProjects(run)
  const places = new Map<string, Place>()
  for (const project of projects) {
    const dir = memoryDir(run, project)
    if (!dir) continue
    // A folder that several projects share has no one project to check paths against.
    const isShared = places.has(dir)
    places.set(dir, { dir, project: isShared ? null : project })
  }
  const unclaimed = only ? [] : unclaimedDirs(run, projects).map(oneName)
  for (const dir of unclaimed) if (!places.has(dir) && fs.existsSync(dir)) places.set(dir, { dir, project: null })
  return [...places.values()]
}

/** Where there may be memory that none of these projects accounts for, as when its transcripts have expired. */
function unclaimedDirs(run: Run, projects: string[]): string[] {
  const { DREAM_MEMORY_TYPE: type, DREAM_MEMORY_PATH: custom } = run.settings
  // With no project to ask about, only the person's own settings can turn memory off.
  if (type === 'native' && !whyBarred(run, claudePath())) return unclaimedNativeDirs(run, projects)
  const sharedDir = path.isAbsolute(custom) && memoryDir(run, custom)
  return sharedDir ? [sharedDir] : []
}

function unclaimedNativeDirs(run: Run, projects: string[]): string[] {
  const projectsDir = claudePath(run.settings.DREAM_MEMORY_PATH || 'projects')
  const movedAway = moves(run).map(({ from }) => from.project)
  const claimed = new Set([...projects, ...movedAway].map(slug))
  // A slug cannot be turned back into a path, so any that could lie inside an excluded folder is left out.
  const excludedPrefixes = excluded(run).map((root) => `${slug(root)}-`.toLowerCase())
  const mayBeExcluded = (name: string): boolean =>
    excludedPrefixes.some((prefix) => `${name}-`.toLowerCase().startsWith(prefix))
  const names = listDir(projectsDir).filter((name) => !claimed.has(name) && !mayBeExcluded(name))
  return names.map((name) => path.join(projectsDir, name, 'memory'))
}

/** A warning for each of the run's projects whose memory dream may not use. */
export function barred(run: Run): string[] {
  const projects = run.project ? [projectOf(run, run.project)] : allProjects(run)
  return projects.flatMap((project) => barredLine(run, project))
}

/** Returns a test of whether a step, a lesson or an item belongs to `project`. With no project, everything does. */
export function scopeOf(run: Run, project?: string): (place: Place) => boolean {
  if (!project) return () => true
  const only = projectOf(run, project)
  const dir = memoryDir(run, only)
  return (place) => place.project === only || place.dir === dir
}
