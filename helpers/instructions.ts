// Adds a rule to a CLAUDE.md, which only the person's approval does.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { addUnder } from './markdown.ts'
import { holdsSecret } from './redact.ts'
import type { Run, Step } from './run.ts'
import { claudePath, tilde } from './state.ts'
import { factsIn } from './store.ts'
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
