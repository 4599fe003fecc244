// Which instruction file of a project a new rule goes in. A rule is added only with the person's approval.
import fs from 'node:fs'
import path from 'node:path'
import { readText } from '../disk.ts'
import { tilde } from '../locations.ts'
import { ancestors } from '../paths.js'
import { type Phrase, phrase } from '../phrases.ts'
import { gitIn } from '../shell.ts'
import { isGenerated } from '../text/generated.ts'
import { AGENTS_MD_NAMES, CLAUDE_MD_NAMES, globalClaudeMd, switchedOffIn } from './instructions.ts'

/** What the person is asked to check before a rule goes in a file that others read, or in one of their own. */
export const checklistFor = (isShared: boolean): string[] =>
  isShared
    ? ['a rule for the whole team', 'not readable from the code', 'not personal or secret', 'not there already']
    : ['not readable from the code', 'not secret', 'not there already']
const RULES_FILE = '.claude/rules/standing-rules.md'
export const RULES_HEADING = 'Standing rules'

/** Where a rule will load. A new CLAUDE.md would switch every AGENTS.md off, and a rules file does not. */
export function claudeMdOf(project: string): string {
  const isSwitchedOff = switchedOffIn(project)
  const candidates = CLAUDE_MD_NAMES.map((name) => path.join(project, name))
  const wouldLoad = candidates.filter((file) => file !== globalClaudeMd() && !isSwitchedOff(file))
  const existing = wouldLoad.find(isThere)
  if (existing) return isWrittenByTool(existing) ? path.join(project, RULES_FILE) : existing

  const newFile = path.join(project, 'CLAUDE.md')
  return wouldLoad.includes(newFile) && !usesAgentsMd(project) ? newFile : path.join(project, RULES_FILE)
}

export function isWrittenByTool(file: string): boolean {
  try {
    return isGenerated(readText(file) ?? '')
  } catch {
    return false // Whoever writes the file says that it cannot be read.
  }
}

export const saysItIsGenerated = (file: string): Phrase =>
  phrase`${tilde(file)} says that it is generated, so change what it is made from`

/** Claude Code reads a project's AGENTS.md files only while the project has no CLAUDE.md or CLAUDE.local.md. */
export function wouldSwitchOffAgentsMd(file: string): boolean {
  if (isThere(file) || file === globalClaudeMd() || !/^CLAUDE(\.local)?\.md$/.test(path.basename(file))) return false
  const project = path.dirname(file).replace(/\/\.claude$/, '')
  const isOffAlready = CLAUDE_MD_NAMES.some((name) => isThere(path.join(project, name)))
  return !isOffAlready && usesAgentsMd(project)
}

function usesAgentsMd(project: string): boolean {
  const hasOne = (dir: string): boolean => AGENTS_MD_NAMES.some((name) => fs.existsSync(path.join(dir, name)))
  if (ancestors(project).some(hasOne)) return true
  const inSubfolders = gitIn(project)(['ls-files', '*/AGENTS.md']) ?? []
  return inSubfolders.length > 0
}

/** Unlike fs.existsSync, this is true for a broken symlink too. */
export const isThere = (file: string): boolean => Boolean(fs.lstatSync(file, { throwIfNoEntry: false }))
