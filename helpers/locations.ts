// Where dream and Claude Code keep things.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { within } from './paths.js'

/** A memory folder. Its project is null when no transcript says where that is. */
export type Place = { dir: string; project: string | null }
export type Move = Record<'from' | 'to', { dir: string; project: string }>

/** The folder that dream is installed in. */
export const SKILL_DIR = path.dirname(path.dirname(fileURLToPath(import.meta.url)))

/** The name of a Markdown log of one day, such as 2026-03-01.md. */
export const DAILY_LOG = /^\d{4}-\d\d-\d\d.*\.md$/

/** Turns a leading `~` or `$HOME` into the home folder. */
export const expand = (file: string): string => file.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => os.homedir())

/** A path as it is shown to the person, with `~` for the home folder. */
export const tilde = (file: string): string =>
  within(os.homedir(), file) ? `~${file.slice(os.homedir().length)}` : file

export const claudePath = (...names: string[]): string =>
  path.resolve(expand(process.env.CLAUDE_CONFIG_DIR || '~/.claude'), ...names)
/** The profile is the Claude folder in use. A person may have several, and chooses one with CLAUDE_CONFIG_DIR. */
export const defaultProfile = (): string => expand('~/.claude')
export const statePath = (...names: string[]): string => claudePath('dream', ...names)
/** Where Claude Code looks for /dream, and the person's settings are. dream's own folder, SKILL_DIR, may be elsewhere. */
export const skillPath = (...names: string[]): string => claudePath('skills/dream', ...names)
export const configPath = (): string => skillPath('.dream-config')
/** The settings that hold: those at configPath, or those that have moved away from there with dream's folder. */
export const configInUse = (): string => movedAlong('.dream-config') ?? configPath()
export const localPrompts = (...names: string[]): string =>
  path.join(movedAlong('prompts.local') ?? skillPath('prompts.local'), ...names)
export const logPath = (): string => claudePath('logs/dream-compile.log')

/** A file of the person's that skills/dream lacks, because it went along when dream's folder was moved out of there. */
export function movedAlong(name: string): string | undefined {
  return fs.existsSync(skillPath(name)) ? undefined : strayFile(name)
}

/** A file of the person's in dream's own folder. If that is the skills/dream of any profile, the file is in its place. */
export function strayFile(name: string): string | undefined {
  const file = path.join(SKILL_DIR, name)
  if (!fs.existsSync(file)) return undefined
  const profiles = [claudePath(), defaultProfile()]
  const above = path.dirname(path.dirname(SKILL_DIR))
  if (fs.existsSync(path.join(above, 'projects'))) profiles.push(above)
  const skillFolders = profiles.map((profile) => path.join(profile, 'skills/dream'))
  const isInPlace = skillFolders.some((dir) => fs.existsSync(dir) && fs.realpathSync(dir) === SKILL_DIR)
  return isInPlace ? undefined : file
}
