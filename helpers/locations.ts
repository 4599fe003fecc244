// Where dream and Claude Code keep things.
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
export const configPath = (): string => claudePath('skills/dream/.dream-config')
export const localPrompts = (...names: string[]): string => claudePath('skills/dream/prompts.local', ...names)
export const logPath = (): string => claudePath('logs/dream-compile.log')
