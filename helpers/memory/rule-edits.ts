// Changes to instruction files such as CLAUDE.md: a rule is added, or one that is outdated is replaced or removed.
// dream only offers these. The person accepts each one.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Change, OpOf } from '../changes.ts'
import { type Lesson, quotesAlone, saysSame } from '../lesson.ts'
import { findLine, holdsMoreThan, rewrite, type Spot, spotsOf, stands } from '../lessons/find-line.ts'
import { ledger } from '../lessons/ledger.ts'
import { isInOwnRuleFile, recordedRuleFile } from '../lessons/place.ts'
import { expand, tilde } from '../locations.ts'
import { misfit, type Phrase, part, phrase } from '../phrases.ts'
import {
  isThere,
  isWrittenByTool,
  RULES_HEADING,
  saysItIsGenerated,
  wouldSwitchOffAgentsMd,
} from '../projects/claude-md.ts'
import { DESTINATIONS, type Destination, type DestinationName } from '../projects/destinations.ts'
import { globalClaudeMd, IMPORT, instructionFiles } from '../projects/instructions.ts'
import { type Run, unlessUnreadable } from '../run.ts'
import type { Step } from '../steps.ts'
import { gist } from '../text/compare.ts'
import { isGenerated } from '../text/generated.ts'
import { addUnder } from '../text/line-edits.ts'
import { holdsSecret } from '../text/redact.ts'
import { factsIn, statementsIn } from '../text/statements.ts'
import { clip, hash, oneLine } from '../text/text.ts'

/** The part of the checklist that code can check: why this text must not go into this file. */
export function obstacle(
  run: Run,
  file: string,
  text: string,
  isPersonal = file === globalClaudeMd(),
): Phrase | undefined {
  // dream makes a rules folder if need be, but never the project's own folder.
  const folder = path.dirname(file).replace(/(\/\.claude)?\/rules$/, '')
  if (!fs.existsSync(folder)) return phrase`${folder} does not exist`
  if (!fs.existsSync(file) && isThere(file)) return phrase`${file} is a link to nothing`
  if (wouldSwitchOffAgentsMd(file)) return phrase`making ${tilde(file)} would stop Claude Code from reading AGENTS.md`
  if (holdsSecret(text)) return phrase`it holds a secret`
  if (!isPersonal && text.includes(`${os.homedir()}/`)) return phrase`it names your home folder, which is personal`
  const content = unlessUnreadable(run, file)
  if (content === undefined) return phrase`${tilde(file)} cannot be read. Save it as UTF-8`
  if (isGenerated(content)) return saysItIsGenerated(file)
  if (factsIn(content).some((line) => gist(line.text) === gist(text))) return phrase`${tilde(file)} says it already`
}

/** A rule on one line. A word such as @name goes in backticks, or Claude Code would import the file of that name. */
const asRule = (text: string): string =>
  oneLine(text).replace(IMPORT, (found) => (found.startsWith('`') ? found : `\`${found}\``))

type Rule = { text: string; project: string | null }

/** The step that makes the change. Throws the reason if it does not fit. */
export function ruleStep(run: Run, rule: Rule, op: OpOf<'claude-md' | 'amend'>): Step {
  const { text, project } = rule
  const destination = destinationOf(op)
  // The name may be chosen again, since an AGENTS.md may have come since this was offered, or a tool taken over the file.
  const isChosenAgain = op.op === 'claude-md' && (!isThere(op.file) || (!op.old && isWrittenByTool(op.file)))
  const file = isChosenAgain ? (destination.fileOf(project) ?? op.file) : op.file
  const before = run.read(file)
  // A lesson whose old wording has left the file is still a lesson.
  const replaces = op.op === 'amend' || (op.old && stands(before ?? '', { text: op.old }))
  const { note, after } = replaces
    ? amending(run, before ?? '', text, { ...op, op: 'amend', old: op.old ?? '' })
    : adding(run, file, text, destination)
  const edit = { file: path.basename(file), before, after }
  return { dir: path.dirname(file), project, outside: true, notes: [note], edits: [edit] }
}

/** An operation that names no destination is for the project's CLAUDE.md, or for the person's own. */
function destinationOf(op: OpOf<'claude-md' | 'amend'>): Destination {
  if ('to' in op && op.to && op.to in DESTINATIONS) return DESTINATIONS[op.to as DestinationName]
  return op.file === globalClaudeMd() ? DESTINATIONS.global : DESTINATIONS['claude-md']
}

function adding(run: Run, file: string, text: string, { isShared }: Destination): { note: Phrase; after: string } {
  const problem = obstacle(run, file, text, !isShared)
  if (problem) throw misfit`${part(problem)}`
  const after = addUnder(run.read(file) ?? '', RULES_HEADING, `- ${asRule(text)}`)
  return { note: phrase`Added to ${tilde(file)}: ${asRule(text)}`, after }
}

function amending(run: Run, content: string, text: string, op: OpOf<'amend'>): { note: Phrase; after: string } {
  const { old, line, remove } = op
  const name = tilde(op.file)
  if (isGenerated(content)) throw misfit`${part(saysItIsGenerated(op.file))}`
  const wanted = { text: old, isCited: true }
  if (findLine(content, wanted).is === 'unsure')
    throw misfit`"${clip(old, 60)}" is only a part of a sentence in ${name}; edit it by hand`
  // A removal was offered for one line, and finds its words in that line alone.
  const spots = line ? spotsInLine(content, line, old) : spotsOf(content, wanted)
  if (!spots.length) throw misfit`${name} no longer says "${clip(old, 60)}"`
  if (remove) return { note: phrase`Removed from ${name}: ${old}`, after: rewrite(content, spots, null) }
  if (holdsSecret(text)) throw misfit`it holds a secret`
  if (holdsMoreThan(old, text) && !isOneLesson(run, old))
    throw misfit`"${clip(old, 60)}" in ${name} may be several rules; edit it by hand`
  return { note: phrase`Changed in ${name}: ${asRule(text)}`, after: rewrite(content, spots.slice(0, 1), asRule(text)) }
}

function spotsInLine(content: string, line: string, text: string): Spot[] {
  const [spot] = spotsOf(line, { text, isCited: true })
  const statements = spot ? statementsIn(content).filter((one) => one.text === line) : []
  return statements.map((statement) => ({ ...spot, ...statement }))
}

/** Several sentences are one rule if the model gave them as one lesson, which it then judged as `explicit` or not. */
const isOneLesson = (run: Run, text: string): boolean =>
  ledger(run).some((one) => one.explicit !== undefined && saysSame(one, { text }))

/** An offer for each instruction file that still says what a lesson has replaced. */
export function conflicts(run: Run, lesson: Lesson): Change[] {
  const { id, text, project, outdates = [] } = lesson
  // What holds only up to a day is an exception, and the rule stands.
  if (!project || !outdates.length || lesson.until) return []
  const files = instructionFiles(run, project, true)
  // A placed lesson may be in a file that does not load there: in a worktree, or an AGENTS.md beside a CLAUDE.md.
  for (const placed of ledger(run).filter((one) => one.project === project && isInOwnRuleFile(one))) {
    const file = recordedRuleFile(placed) ?? ''
    if (!files.has(tilde(file))) files.set(tilde(file), unlessUnreadable(run, file) ?? '')
  }
  return [...files].flatMap(([name, content]) => {
    const isStillSaid = (old: string): boolean =>
      spotsOf(content, { text: old, isCited: true }).some((spot) => !stands(spot.text, lesson))
    const old = outdates.find(isStillSaid)
    if (!old || isWrittenByTool(expand(name))) return []
    return {
      op: { op: 'amend', file: expand(name), old },
      lesson: id,
      text,
      evidence: quotesAlone(lesson),
      doubt: phrase`for ${name}, which still says "${clip(old, 80)}"`,
      key: hash(id, name),
    }
  })
}
