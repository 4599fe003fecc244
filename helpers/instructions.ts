// The instruction files that Claude Code loads, and adding a rule to a CLAUDE.md, which only the person's approval does.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { addUnder, frontmatter, prose } from './markdown.ts'
import { ancestors, globOf, within } from './paths.js'
import { claudeSettings, isExcluded } from './projects.ts'
import { holdsSecret } from './redact.ts'
import type { Run, Step } from './run.ts'
import { claudePath, expand, realPath, tilde } from './state.ts'
import { factsIn, walk, withoutComments } from './store.ts'
import { gist, oneLine } from './text.ts'

export const CHECKLIST = [
  'a rule for the whole team',
  'not readable from the code',
  'not personal or secret',
  'not there already',
]
const RULES_HEADING = 'Standing rules'
// Claude Code reads `@path` in a CLAUDE.md as an import, except in a code span.
const IMPORT = /`[^`]+`|(?<=^|\s)@[!-_a-~]*[\w/]|<!--/g

// Claude Code follows an import this many hops, and skips a file over this size.
const IMPORT_HOPS = 4
const MAX_BYTES = 4 << 20

/** What Claude Code loads at the start of a session in a project, in its order: each file's name, and its text. */
export function instructionFiles(run: Run, project: string): Map<string, string> {
  const files = new Map<string, string>()
  const read = new Set<string>()
  const skipped = [claudeSettings(project).claudeMdExcludes ?? []].flat().map((glob) => globOf(expand(String(glob))))
  function add(file: string, isUsers: boolean, hops = 0): void {
    try {
      const stat = fs.statSync(file, { throwIfNoEntry: false })
      if (!stat?.isFile() || stat.size > MAX_BYTES || read.has(realPath(file))) return
      if (isExcluded(run, realPath(file)) || skipped.some((glob) => glob.test(file))) return
      read.add(realPath(file))
      const { head, body } = frontmatter(run.read(file) ?? '')
      // A rule for certain paths arrives only once Claude has read one of them.
      if (/^paths:/m.test(head) && !/(^|[\s"'[,])\*\*(\/\*)?(?![\w/*.])/.test(head)) return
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
  const agents = hasOwn
    ? []
    : folders.flatMap((dir) => ['AGENTS.md', '.claude/AGENTS.md'].map((name) => path.join(dir, name)))
  for (const file of [...users, ...own, ...agents]) add(file, users.includes(file))
  return files
}

export const globalClaudeMd = (): string => claudePath('CLAUDE.md')

export function claudeMdOf(project: string): string {
  const files = ['CLAUDE.md', '.claude/CLAUDE.md'].map((name) => path.join(project, name))
  return files.find((file) => file !== globalClaudeMd() && fs.existsSync(file)) ?? files[0]
}

/** The part of the checklist that code can check: why this text must not go into this file. */
export function obstacle(
  run: Run,
  file: string,
  text: string,
  isGlobal = file === globalClaudeMd(),
): string | undefined {
  if (!fs.existsSync(path.dirname(file))) return `${path.dirname(file)} does not exist`
  if (!fs.existsSync(file) && fs.lstatSync(file, { throwIfNoEntry: false })) return `${file} is a link to nothing`
  if (holdsSecret(text)) return 'it holds a secret'
  if (!isGlobal && text.includes(`${os.homedir()}/`)) return 'it names your home folder, which is personal'
  if (factsIn(run.read(file) ?? '').some((line) => gist(line.text) === gist(text)))
    return `${tilde(file)} says it already`
}

export function claudeMdStep(
  run: Run,
  { text, project }: { text: string; project: string | null },
  file: string,
): Step {
  const problem = obstacle(run, file, text)
  if (problem) throw new Error(problem)
  const before = run.read(file)
  const rule = oneLine(text).replace(IMPORT, (found) => (found.startsWith('`') ? found : `\`${found}\``))
  const edits = [{ file: path.basename(file), before, after: addUnder(before ?? '', RULES_HEADING, `- ${rule}`) }]
  return { dir: path.dirname(file), project, outside: true, notes: [`Added to ${tilde(file)}: ${rule}`], edits }
}
