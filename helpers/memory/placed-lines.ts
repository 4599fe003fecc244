// The text of an instruction file with a lesson's line put in or taken out, for the lessons that the person placed.
import fs from 'node:fs'
import path from 'node:path'
import type { Lesson } from '../lesson.ts'
import { rewrite, type Spot, stands } from '../lessons/find-line.ts'
import { refusal } from '../lessons/own-words.ts'
import { spotsOfLesson } from '../lessons/place.ts'
import { tilde } from '../locations.ts'
import { inWords, type Phrase } from '../phrases.ts'
import { RULES_HEADING, saysItIsGenerated } from '../projects/claude-md.ts'
import { OWN_RULE_HEAD, PATHS_ENTRY } from '../projects/instructions.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import type { Step } from '../steps.ts'
import { isGenerated } from '../text/generated.ts'
import { addUnder } from '../text/line-edits.ts'
import { literal, yamlString } from '../text/literal.ts'
import { frontmatter } from '../text/markdown.ts'
import { obstacle } from './rule-edits.ts'
import type { Target } from './target.ts'

const EMPTY_SECTION_AT_END = new RegExp(`(^|(?<=\\n)\\r?\\n)## ${RULES_HEADING}\\s*$`)

/** The step that gives an instruction file this text. Throws if a tool writes that file. */
export function fileStep(run: Run, project: string | null, file: string, after: string | null, note: Phrase): Step {
  const before = run.read(file)
  const edits = before === after ? [] : [{ file: path.basename(file), before, after }]
  if (edits.length && isGenerated(before ?? '')) throw refusal(inWords(saysItIsGenerated(file)))
  return { dir: path.dirname(file), project, outside: true, notes: edits.length ? [note] : [], edits }
}

/** The target's file once it has the lesson in its present words. */
export function withLesson(run: Run, file: string, lesson: Lesson, { row, paths }: Target): string {
  const content = unlessUnreadable(run, file) ?? ''
  const spots = spotsOfLesson(run, content, lesson)
  if (spots.length) {
    const current = stands(content, lesson) ? content : rewrite(content, spots, literal(lesson.text))
    return row.hasOwnFile ? withPaths(current, paths) : current
  }
  const problem = obstacle(run, file, lesson.text, !row.isShared)
  if (problem) throw refusal(inWords(problem))
  const line = `- ${literal(lesson.text)}`
  if (row.hasOwnFile && content.trim()) throw refusal(`${tilde(file)} is there already, and says something else`)
  const added = row.hasOwnFile
    ? withPaths(`${OWN_RULE_HEAD}\n${line}\n`, paths)
    : addUnder(content, RULES_HEADING, line)
  // An unclosed comment or code block at the end of the file would swallow the line.
  if (!stands(added, lesson)) throw refusal(`the text would not stand as a rule of its own in ${tilde(file)}`)
  return added
}

function withPaths(content: string, paths?: string): string {
  const { head, body } = frontmatter(content)
  if (!head && !paths) return content
  const lines = paths ? ['paths:', `  - ${yamlString(paths)}`] : []
  const others = (head || OWN_RULE_HEAD).replace(PATHS_ENTRY, '')
  return others.replace(/\r?\n/, (eol) => ['', ...lines, ''].join(eol)) + body
}

/** The file without these lines, and without dream's heading once that is empty. Null if nothing is left to keep. */
export function withoutSpots(file: string, content: string, spots: Spot[]): string | null {
  if (!spots.length) return content
  const rest = rewrite(content, spots, null).replace(EMPTY_SECTION_AT_END, '')
  const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
  // An empty CLAUDE.md stays, because removing it would switch an AGENTS.md on.
  const mustStay = isLink || /^CLAUDE/.test(path.basename(file))
  return frontmatter(rest).body.trim() || mustStay ? rest : null
}
