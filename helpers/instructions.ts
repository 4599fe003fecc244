// The instruction files that Claude Code loads, and adding a rule to a CLAUDE.md, which only the person's approval does.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import os from 'node:os'
import path from 'node:path'
import { WRAP_WIDTH } from './erase.ts'
import { type Change, type Lesson, type Op, quotesAlone } from './lessons.ts'
import { addUnder, frontmatter, prose, sentence, splice, wrapped } from './markdown.ts'
import { ancestors, within } from './paths.js'
import { misfit, type Phrase, part, phrase } from './phrases.ts'
import { claudeSettings, isExcluded } from './projects.ts'
import { holdsSecret, redact } from './redact.ts'
import { type Run, type Step, unlessUnreadable } from './run.ts'
import { gitIn } from './shell.ts'
import { claudePath, expand, realPath, tilde } from './state.ts'
import { factsIn, walk, withoutComments } from './store.ts'
import { clip, gist, hash, oneLine } from './text.ts'

export const CHECKLIST = [
  'a rule for the whole team',
  'not readable from the code',
  'not personal or secret',
  'not there already',
]
const AGENTS = ['AGENTS.md', '.claude/AGENTS.md']
const RULES_FILE = '.claude/rules/standing-rules.md'
const RULES_HEADING = 'Standing rules'
// Claude Code reads `@path` in a CLAUDE.md as an import, except in a code span.
const IMPORT = /`[^`]+`|(?<=^|\s)@[!-_a-~]*[\w/]|<!--/g

// Claude Code follows an import this many hops, and skips a file over this size.
const IMPORT_HOPS = 4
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

const isThere = (file: string): boolean => Boolean(fs.lstatSync(file, { throwIfNoEntry: false }))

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

/** The part of the checklist that code can check: why this text must not go into this file. */
export function obstacle(
  run: Run,
  file: string,
  text: string,
  isGlobal = file === globalClaudeMd(),
): Phrase | undefined {
  const folder = file.endsWith(RULES_FILE) ? file.slice(0, -RULES_FILE.length) : path.dirname(file)
  if (!fs.existsSync(folder)) return phrase`${folder} does not exist`
  if (!fs.existsSync(file) && fs.lstatSync(file, { throwIfNoEntry: false })) return phrase`${file} is a link to nothing`
  if (holdsSecret(text)) return phrase`it holds a secret`
  if (!isGlobal && text.includes(`${os.homedir()}/`)) return phrase`it names your home folder, which is personal`
  const content = unlessUnreadable(run, file)
  if (content === undefined) return phrase`${tilde(file)} cannot be read. Save it as UTF-8`
  if (factsIn(content).some((line) => gist(line.text) === gist(text))) return phrase`${tilde(file)} says it already`
}

const asRule = (text: string): string =>
  oneLine(text).replace(IMPORT, (found) => (found.startsWith('`') ? found : `\`${found}\``))

/** The step that adds a rule to an instruction file, or changes or removes a line of one. Throws why it does not fit. */
export function ruleStep(run: Run, { text, project }: { text: string; project: string | null }, op: RuleOp): Step {
  // An AGENTS.md may have come since this was offered.
  const isNew = op.op === 'claude-md' && project && op.file !== globalClaudeMd() && !isThere(op.file)
  const file = isNew ? claudeMdOf(project) : op.file
  const before = run.read(file)
  const step = (note: Phrase, after: string): Step => ({
    ...{ dir: path.dirname(file), project, outside: true, notes: [note] },
    edits: [{ file: path.basename(file), before, after }],
  })
  if (op.op === 'claude-md') {
    const problem = obstacle(run, file, text)
    if (problem) throw misfit`${part(problem)}`
    return step(
      phrase`Added to ${tilde(file)}: ${asRule(text)}`,
      addUnder(before ?? '', RULES_HEADING, `- ${asRule(text)}`),
    )
  }
  const found = passages(before ?? '').filter(({ text }) => (op.line ? text === op.line : says(text, op.old)))
  if (before === null || !found.length) throw misfit`${tilde(file)} no longer says "${clip(op.old, 60)}"`
  if (!op.remove && holdsSecret(text)) throw misfit`it holds a secret`
  const words = op.remove ? '' : asRule(text)
  const after = found
    .slice(0, op.line ? undefined : 1)
    .reduceRight((now, one) => splice(now, one.n, one.length, ...amended(one.text, op.old, words)), before)
  return step(
    op.remove ? phrase`Removed from ${tilde(file)}: ${op.old}` : phrase`Changed in ${tilde(file)}: ${words}`,
    after,
  )
}

/** Each statement as one line, with the lines that it is wrapped over. Those of a code block come last. */
export function passages(content: string): { n: number; length: number; text: string }[] {
  const lines = factsIn(content)
  const taken = new Set<number>()
  const stated = lines.flatMap((line, at) => {
    if (taken.has(line.n)) return []
    const own = [...new Set([line, ...wrapped(lines, at), ...sentence(lines, at, WRAP_WIDTH)])].filter(
      ({ n }) => n >= line.n,
    )
    for (const { n } of own) taken.add(n)
    return { n: line.n, length: own.length, text: own.map(({ raw }, n) => (n ? raw.trim() : raw)).join(' ') }
  })
  const fenced = [...content.matchAll(/^ *```.*\n([\s\S]*?)^ *```/gm)].flatMap(({ 1: code, index }) => {
    const first = content.slice(0, index).split('\n').length
    return code.split(/\r?\n/).map((text, n) => ({ n: first + n, length: 1, text }))
  })
  return [...stated, ...fenced]
}

const LEAD = /^[\s>]*(?:[-*+] |\d+[.)] )?/
export const sentencesOf = (line: string): string[] => line.replace(LEAD, '').split(/(?<=[.!?] |。)/)

/** The line with other words for `old`: for its sentence, or only for itself where it is one clause or cell of several. */
function amended(line: string, old: string, words: string): string[] {
  const parts = sentencesOf(line)
  const at = parts.findIndex((one) => says(one, old))
  const clause = old.replace(/[.。]$/, '')
  const holder = at < 0 ? parts.join('') : parts[at]
  // A clause that ends in a comma runs on into the rest of its sentence.
  const isPart = holder.includes(clause) && gist(holder) !== gist(old) && !old.endsWith(',')
  const own = isPart ? holder.replace(clause, () => words.replace(/[.。]$/, '')) : words && `${words} `
  const kept = (at < 0 ? own : parts.with(at, own).join('')).trim()
  return /[\p{L}\p{N}]/u.test(kept) ? [line.match(LEAD)?.[0] + kept] : []
}

type RuleOp = Extract<Op, { op: 'claude-md' | 'amend' }>
export const says = (content: string, text: string): boolean => gist(redact(content)).includes(gist(text))

/** An edit for each line of an instruction file that still says what a lesson has replaced. */
export function conflicts(run: Run, lesson: Lesson): Change[] {
  const { id, text, evidence, project, outdates = [] } = lesson
  // What holds only up to a day is an exception, and the rule stands.
  const files = project && outdates.length && !lesson.until ? instructionFiles(run, project, true) : []
  return [...files].flatMap(([name, content]) => {
    const old = outdates.find((one) => passages(content).some((line) => says(line.text, one) && !says(line.text, text)))
    const doubt = phrase`for ${name}, which still says "${clip(old ?? '', 80)}"`
    return old
      ? {
          op: { op: 'amend', file: expand(name), old },
          lesson: id,
          text,
          evidence: quotesAlone({ evidence }),
          doubt,
          key: hash(id, name),
        }
      : []
  })
}
