// Adds a rule to a CLAUDE.md. Only promote.ts calls for it, and only with the person's approval.
// Run: tsx claude-md.ts TEXT [--project PATH] (prints the diff)
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { gist } from './compare.ts'
import { claudePath, oneLine, readText, say, script, tilde, usageError } from './helpers.ts'
import { colored, patch, type Step } from './journal.ts'
import { addUnder } from './markdown.ts'
import { projectOf } from './projects.ts'
import { holdsSecret } from './redact.ts'
import { factsIn } from './store.ts'

export const CHECKLIST = [
  'a rule for the whole team',
  'not readable from the code',
  'not personal or secret',
  'not there already',
]
const HEADING = 'Standing rules'
// Claude Code reads `@path` in a CLAUDE.md as an import, except in a code span.
const IMPORT = /`[^`]+`|(?<=^|\s)@[!-_a-~]*[\w/]|<!--/g

export const globalClaudeMd = (): string => claudePath('CLAUDE.md')

export function claudeMdOf(project: string): string {
  const files = ['CLAUDE.md', '.claude/CLAUDE.md'].map((name) => path.join(project, name))
  return files.find((file) => file !== globalClaudeMd() && fs.existsSync(file)) ?? files[0]
}

/** The part of the checklist that code can check: why this text must not go into this file. */
export function obstacle(file: string, text: string, isGlobal = file === globalClaudeMd()): string | undefined {
  if (!fs.existsSync(path.dirname(file))) return `${path.dirname(file)} does not exist`
  if (!fs.existsSync(file) && fs.lstatSync(file, { throwIfNoEntry: false })) return `${file} is a link to nothing`
  if (holdsSecret(text)) return 'it holds a secret'
  if (!isGlobal && text.includes(`${os.homedir()}/`)) return 'it names your home folder, which is personal'
  if (factsIn(readText(file) ?? '').some((line) => gist(line.text) === gist(text)))
    return `${tilde(file)} says it already`
}

export function claudeMdStep({ text, project }: { text: string; project: string | null }, file: string): Step {
  const problem = obstacle(file, text)
  if (problem) throw new Error(problem)
  const before = readText(file)
  const rule = oneLine(text).replace(IMPORT, (found) => (found.startsWith('`') ? found : `\`${found}\``))
  const edits = [{ file: path.basename(file), before, after: addUnder(before ?? '', HEADING, `- ${rule}`) }]
  return { dir: path.dirname(file), project, outside: true, notes: [`Added to ${tilde(file)}: ${rule}`], edits }
}

script(
  import.meta.url,
  "tsx claude-md.ts TEXT\n\nPrints how a rule would be added to this project's CLAUDE.md. Writes nothing.",
  {},
  ({ words, project }) => {
    if (!words.length) throw usageError('Give a rule.')
    const root = projectOf(project ?? '.')
    const { edits } = claudeMdStep({ text: words.join(' '), project: root }, claudeMdOf(root))
    say(colored(patch(edits)))
    return edits
  },
)
