// The instruction files that Claude Code loads, and adding a rule to a CLAUDE.md, which only the person's approval does.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { realPath, walk } from './disk.ts'
import { isExcluded } from './exclusions.ts'
import { claudePath, expand, tilde } from './locations.ts'
import { frontmatter, prose, withoutComments } from './markdown.ts'
import { claudeSettings } from './memory-dir.ts'
import { ancestors, within } from './paths.js'
import type { Run } from './run.ts'
import { gitIn } from './shell.ts'

export const CHECKLIST = [
  'a rule for the whole team',
  'not readable from the code',
  'not personal or secret',
  'not there already',
]
const AGENTS = ['AGENTS.md', '.claude/AGENTS.md']
export const RULES_FILE = '.claude/rules/standing-rules.md'
export const RULES_HEADING = 'Standing rules'
// Claude Code reads `@path` in a CLAUDE.md as an import, except in a code span.
export const IMPORT = /`[^`]+`|(?<=^|\s)@[!-_a-~]*[\w/]|<!--/g

// Claude Code follows an import this many hops, and skips a file over this size.
export const IMPORT_HOPS = 4
const MAX_BYTES = 4 << 20

/** What Claude Code loads at the start of a session in a project, in its order: each file's name, and its text. `all` adds rules for certain paths. */
export function instructionFiles(run: Run, project: string, all = false): Map<string, string> {
  const files = new Map<string, string>()
  const read = new Set<string>()
  const isSwitchedOff = switchedOffIn(project)
  function add(file: string, isUsers: boolean, hops = 0): void {
    try {
      const stat = fs.statSync(file, { throwIfNoEntry: false })
      if (!stat?.isFile() || stat.size > MAX_BYTES || read.has(realPath(file))) return
      if (isExcluded(run, realPath(file)) || isSwitchedOff(file)) return
      read.add(realPath(file))
      const { head, body } = frontmatter(run.read(file) ?? '')
      if (!all && isForSomePaths(head)) return
      files.set(tilde(file), withoutComments(body))
      const words = hops < IMPORT_HOPS ? prose(body).flatMap(({ text }) => text.match(IMPORT) ?? []) : []
      // Claude loads an import of any kind. Source files are never sent, so only prose is followed.
      for (const word of words.filter((one) => /^@.*\.(md|markdown|txt)$/i.test(one))) {
        const target = path.resolve(path.dirname(file), expand(word.slice(1)))
        if (isUsers || within(project, target)) add(target, isUsers, hops + 1)
      }
    } catch (error) {
      run.warn(`Left out: ${(error as Error).message}`)
    }
  }
  const rulesIn = (dir: string): string[] =>
    walk(dir).flatMap((name) => (name.endsWith('.md') ? path.join(dir, name) : []))
  const [folders, users] = [ancestors(project).reverse(), [globalClaudeMd(), ...rulesIn(claudePath('rules'))]]
  const own = folders.flatMap((dir) => [
    ...['CLAUDE.md', '.claude/CLAUDE.md'].map((name) => path.join(dir, name)),
    ...rulesIn(path.join(dir, '.claude/rules')),
    path.join(dir, 'CLAUDE.local.md'),
  ])
  const hasOwn = own.some(
    (file) => /\/CLAUDE(\.local)?\.md$/.test(file) && !users.includes(file) && fs.existsSync(file),
  )
  const agents = hasOwn ? [] : folders.flatMap((dir) => AGENTS.map((name) => path.join(dir, name)))
  for (const file of [...users, ...own, ...agents]) add(file, users.includes(file))
  return files
}

/** zx takes a while to load, so it is loaded only for the few people who use these features of Claude Code. */
const loadZx = (): typeof import('zx') => createRequire(import.meta.url)('zx')

/**
 * Whether a rule file's frontmatter limits it to some paths. Such a rule arrives only once Claude has read one of them.
 * An empty list, or `**` alone, is no limit.
 */
function isForSomePaths(head: string): boolean {
  const entry = head.match(/^["']?paths["']?\s*:.*(\r?\n(?!---)[\s\]#-].*)*/m)?.[0]
  if (!entry) return false
  // YAML reads a leading `*` as an alias, but Claude Code accepts `paths: **` without quotes.
  const quoted = entry.replace(/(?<=(?:paths:|^\s*-) +)\*[^\r\n]*/gm, (glob) => JSON.stringify(glob))
  const { paths } = loadZx().YAML.parse(quoted)
  const globs = [paths ?? []].flat().flatMap((value) => String(value).split(/[,\n]/))
  return globs.some((glob) => !['', '**'].includes(glob.trim()))
}

export const globalClaudeMd = (): string => claudePath('CLAUDE.md')

/** Where a rule will load. A new CLAUDE.md would switch every AGENTS.md off, and a rules file does not. */
export function claudeMdOf(project: string): string {
  const isSwitchedOff = switchedOffIn(project)
  const files = ['CLAUDE.md', '.claude/CLAUDE.md'].map((name) => path.join(project, name))
  const loading = files.filter((file) => file !== globalClaudeMd() && !isSwitchedOff(file))
  const hasAgents = (): boolean =>
    ancestors(project).some((dir) => AGENTS.some((name) => fs.existsSync(path.join(dir, name)))) ||
    Boolean(gitIn(project)(['ls-files', '*/AGENTS.md'])?.length)
  return loading.find(isThere) ?? (loading[0] === files[0] && !hasAgents() ? files[0] : path.join(project, RULES_FILE))
}

export const isThere = (file: string): boolean => Boolean(fs.lstatSync(file, { throwIfNoEntry: false }))

/** A test for the files that Claude Code's `claudeMdExcludes` setting keeps out of this project's sessions. */
function switchedOffIn(project: string): (file: string) => boolean {
  const patterns = [claudeSettings(project).claudeMdExcludes ?? []].flat().map((pattern) => expand(String(pattern)))
  if (!patterns.length) return () => false
  const { glob } = loadZx()
  return (file) => {
    // The matcher only searches folders, so it is shown a disk on which this one file exists.
    const stat = (): fs.Stats => fs.statSync(process.execPath)
    const options = { ignore: patterns, dot: true, absolute: true, cwd: '/', expandDirectories: false }
    return (
      glob.sync(glob.convertPathToPattern(file), { ...options, fs: { lstatSync: stat, statSync: stat } }).length === 0
    )
  }
}
