// Shows changes as unified diffs.
import { createTwoFilesPatch } from 'diff'
import { isOutside, type OutsideOp, unknownTag } from '../changes.ts'
import { targetOf } from '../lessons/guards.ts'
import { plan } from '../memory/edit.ts'
import { readStore } from '../memory/read-store.ts'
import { ruleStep } from '../memory/rule-edits.ts'
import { reasonOf } from '../phrases.ts'
import type { Item } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import type { Edit } from '../steps.ts'
import { redact } from '../text/redact.ts'
import { color } from '../text/text.ts'
import { moveSteps } from './moves.ts'

export const patch = (edits: Edit[]): string => edits.map(patchOf).join('')

/** Secrets are masked before the files are compared, since a hunk may show a value without its label. */
function patchOf({ file, before, after }: Edit): string {
  const from = before === null ? '/dev/null' : file
  const to = after === null ? '/dev/null' : file
  const text = createTwoFilesPatch(from, to, redact(before ?? ''), redact(after ?? ''), undefined, undefined, {
    context: 2,
  })
  const controlCharacters = /[^\P{Cc}\n\t]/gu
  return text.slice(text.indexOf('---')).replace(controlCharacters, '')
}

export const colored = (diff: string): string => diff.trimEnd().split('\n').map(coloredLine).join('\n')

function coloredLine(line: string): string {
  if (/^(--- |\+\+\+ |@@)/.test(line)) return color.dim(line)
  if (line.startsWith('+')) return color.green(line)
  if (line.startsWith('-')) return color.red(line)
  return line
}

/** The diff that accepting an item would make now, or why it cannot be made. */
export function diffOf(run: Run, item: Item): string {
  const { op } = item
  try {
    if (isOutside(op)) return patch(editsOutside(run, item, op))
    const { unfit, edits } = plan(run, readStore(run, item), [item], true)
    if (unfit.has(item)) return run.show(unfit.get(item))
    return patch(edits) || run.t`Memory says this already.`
  } catch (error) {
    return run.show(reasonOf(error))
  }
}

function editsOutside(run: Run, item: Item, op: OutsideOp): Edit[] {
  switch (op.op) {
    case 'claude-md':
    case 'amend':
      return ruleStep(run, item, op).edits
    case 'move':
      return moveSteps(run, op).flatMap(({ edits }) => edits)
    case 'guard':
      return [{ file: 'guards', before: null, after: `${op.guard.mode} ${targetOf(op.guard)}: ${item.text}\n` }]
    default:
      return unknownTag(op)
  }
}
