// Finds and reads the instruction files that Claude Code loads in a project: CLAUDE.md, rules, AGENTS.md and imports.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { realPath, walk } from '../disk.ts'
import { claudePath, expand, tilde } from '../locations.ts'
import { ancestors, within } from '../paths.js'
import { type Run, unlessUnreadable } from '../run.ts'
import { frontmatter, prose, withoutComments } from '../text/markdown.ts'
import { anyOf } from '../text/text.ts'
import { isExcluded } from './exclusions.ts'
import { claudeSettings } from './memory-dir.ts'

export const CLAUDE_MD_NAMES = ['CLAUDE.md', '.claude/CLAUDE.md']
export const AGENTS_MD_NAMES = ['AGENTS.md', '.claude/AGENTS.md']
const ANY_CLAUDE_MD = /\/CLAUDE(\.local)?\.md$/

// Claude Code follows an import this many hops, and skips a file over this size.
const IMPORT_HOPS = 4
const MAX_BYTES = 4 * 1024 * 1024

const CODE_SPAN = /`[^`]+`/
// The two ranges are all of printable ASCII but the backtick.
const AT_PATH = /(?<=^|\s)@[!-_a-~]*[\w/]/
const COMMENT_START = /<!--/
/** Matches what Claude Code acts on in a CLAUDE.md, `@path` and `<!--`, and the code spans in which it does not. */
export const IMPORT = anyOf([CODE_SPAN, AT_PATH, COMMENT_START], 'g')
// Claude loads an import of any kind. dream never sends source files to the model, so it follows only prose.
const PROSE_IMPORT = /^@.*\.(md|markdown|txt)$/i

// This is the `paths:` line of a rule's frontmatter, with the lines that carry on its list.
export const PATHS_ENTRY = /^["']?paths["']?\s*:.*(\r?\n(?!---)[\s\]#-].*)*\r?\n/m
const UNQUOTED_STAR_GLOB = /(?<=(?:paths:|^\s*-) +)\*[^\r\n]*/gm

export const globalClaudeMd = (): string => claudePath('CLAUDE.md')

/** The frontmatter of a rule file that dream made for one lesson. Claude is not shown it. */
export const OWN_RULE_HEAD = '---\nsource: dream\n---\n'

/** Whether Claude Code loads this instruction file in a project, or would once the file is made. */
export function wouldLoad(run: Run, project: string, file: string): boolean {
  if (switchedOffIn(project)(file) || isExcluded(run, file)) return false
  if (path.basename(file) !== 'AGENTS.md' || projectFiles(project, [globalClaudeMd()]).includes(file)) return true
  // A CLAUDE.md has switched it off, but may import it or be a link to it.
  return [...instructionFiles(run, project).keys()].some((name) => realPath(expand(name)) === realPath(file))
}

/** The files that load at the start, and the lessons that someone shared for some paths only. None needs learning again. */
export function knownRules(run: Run, project: string): Map<string, string> {
  const texts = instructionFiles(run, project)
  for (const file of rulesIn(path.join(project, '.claude/rules'))) {
    if (texts.has(tilde(file)) || !wouldLoad(run, project, realPath(file))) continue
    const { fields, body } = frontmatter(unlessUnreadable(run, file) ?? '')
    if (fields.source === 'dream') texts.set(tilde(file), withoutComments(body))
  }
  return texts
}

/**
 * What Claude Code loads at the start of a session in a project, in its order: each file's name, and its text.
 * `all` adds the rules that load only for certain paths.
 */
export function instructionFiles(run: Run, project: string, all = false): Map<string, string> {
  const texts = new Map<string, string>()
  const seen = new Set<string>()
  const isSwitchedOff = switchedOffIn(project)

  function add(file: string, isGlobal: boolean, hops: number): void {
    try {
      const stat = fs.statSync(file, { throwIfNoEntry: false })
      if (!stat?.isFile() || stat.size > MAX_BYTES) return
      const realFile = realPath(file)
      if (seen.has(realFile) || isExcluded(run, realFile) || isSwitchedOff(file)) return
      seen.add(realFile)

      const { head, body } = frontmatter(run.read(file) ?? '')
      if (!all && limitingGlobs(head).length) return
      texts.set(tilde(file), withoutComments(body))
      if (hops >= IMPORT_HOPS) return
      for (const imported of importsOf(file, body)) {
        // Only the person's own global files may import from outside the project.
        if (isGlobal || within(project, imported)) add(imported, isGlobal, hops + 1)
      }
    } catch (error) {
      run.warn(`Left out: ${(error as Error).message}`)
    }
  }

  const globalFiles = [globalClaudeMd(), ...rulesIn(claudePath('rules'))]
  for (const file of [...globalFiles, ...projectFiles(project, globalFiles)]) add(file, globalFiles.includes(file), 0)
  return texts
}

/** The files that may load from a project and the folders above it. Any CLAUDE.md among them switches AGENTS.md off. */
function projectFiles(project: string, globalFiles: string[]): string[] {
  const folders = ancestors(project).reverse()
  const files = folders.flatMap((dir) => [
    ...CLAUDE_MD_NAMES.map((name) => path.join(dir, name)),
    ...rulesIn(path.join(dir, '.claude/rules')),
    path.join(dir, 'CLAUDE.local.md'),
  ])
  const hasClaudeMd = files.some(
    (file) => ANY_CLAUDE_MD.test(file) && !globalFiles.includes(file) && fs.existsSync(file),
  )
  if (hasClaudeMd) return files
  const agentsFiles = folders.flatMap((dir) => AGENTS_MD_NAMES.map((name) => path.join(dir, name)))
  return [...files, ...agentsFiles]
}

function rulesIn(dir: string): string[] {
  const names = walk(dir).filter((name) => name.endsWith('.md'))
  return names.map((name) => path.join(dir, name))
}

/** The full paths of the prose files that a file imports. */
function importsOf(file: string, body: string): string[] {
  const words = prose(body).flatMap(({ text }) => text.match(IMPORT) ?? [])
  const imports = words.filter((word) => PROSE_IMPORT.test(word))
  return imports.map((word) => path.resolve(path.dirname(file), expand(word.slice('@'.length))))
}

/** zx takes a while to load, so it is loaded only for the few people who use these features of Claude Code. */
const loadZx = (): typeof import('zx') => createRequire(import.meta.url)('zx')

/**
 * The paths to which a rule file's frontmatter limits it. Such a rule arrives only once Claude has read one of them.
 * An empty list, or `**` alone, is no limit.
 */
export function limitingGlobs(head: string): string[] {
  const entry = head.match(PATHS_ENTRY)?.[0]
  if (!entry) return []
  // YAML reads a leading `*` as an alias, but Claude Code accepts `paths: **` without quotes.
  const validYaml = entry.replace(UNQUOTED_STAR_GLOB, (glob) => JSON.stringify(glob))
  const { paths } = loadZx().YAML.parse(validYaml)
  const globs: string[] = [paths ?? []].flat().map(String)
  const isLimit = (glob: string): boolean => glob.split(/[,\n]/).some((one) => !['', '**'].includes(one.trim()))
  return globs.filter(isLimit)
}

/** A test for the files that Claude Code's `claudeMdExcludes` setting keeps out of this project's sessions. */
export function switchedOffIn(project: string): (file: string) => boolean {
  const setting = claudeSettings(project).claudeMdExcludes ?? []
  const patterns = [setting].flat().map((pattern) => expand(String(pattern)))
  if (!patterns.length) return () => false

  const { glob } = loadZx()
  // The matcher only searches folders, so it is shown a disk on which any file that it asks for exists.
  const statOfAnyFile = (): fs.Stats => fs.statSync(process.execPath)
  const disk = { lstatSync: statOfAnyFile, statSync: statOfAnyFile }
  const options = { ignore: patterns, dot: true, absolute: true, cwd: '/', expandDirectories: false, fs: disk }
  return (file) => glob.sync(glob.convertPathToPattern(file), options).length === 0
}
