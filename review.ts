// Goes through the review queue in a terminal: one key accepts, rejects, edits or skips an item.
// Run: tsx review.ts [--project PATH] [--json]
import { once } from 'node:events'
import { script, usageError } from './helpers/command.ts'
import { colored, diffOf } from './helpers/journal/diffs.ts'
import { saidSoOften } from './helpers/lesson.ts'
import { locked } from './helpers/night/frame.ts'
import { applyTicks, conclusion, tick } from './helpers/night/ticks.ts'
import { nameOf } from './helpers/projects/projects.ts'
import type { Item } from './helpers/review/review-items.ts'
import { openItems } from './helpers/review/review-lines.ts'
import { edited } from './helpers/review/waiting.ts'
import { isInteractive, type Run } from './helpers/run.ts'
import { commandLine, typedAnswer } from './helpers/shell.ts'
import { dayOf } from './helpers/text/days.ts'
import { color, oneLine } from './helpers/text/text.ts'

const DIFF_LINES = 24
const QUOTES = 3
const NOTHING = 'Nothing awaits review.'
const CTRL_C = '\x03'
const CTRL_D = '\x04'

type Choice = 'accept' | 'reject' | 'edit' | 'skip' | 'quit'

const KEYS: Record<string, Choice | undefined> = {
  a: 'accept',
  r: 'reject',
  e: 'edit',
  s: 'skip',
  ' ': 'skip',
  q: 'quit',
  [CTRL_C]: 'quit',
  [CTRL_D]: 'quit',
}

async function review(run: Run, items: Item[]): Promise<void> {
  const decided: string[] = []
  for (const [n, item] of items.entries()) {
    const diff = shortDiff(run, item)
    run.print(`${show(run, item, n, items.length)}\n${diff}`)
    const choice = await askForKey(run, choicesFor(item))
    if (choice === 'quit') break
    if (choice === 'skip') continue
    const words = choice === 'edit' ? await typedAnswer('> ', item.text) : undefined
    if (words === '') continue
    // Each decision is ticked at once, so closing the terminal loses none; the lock is not held while the person thinks.
    const sign = choice === 'reject' ? '-' : 'x'
    await locked(run, 'review', () => tick(run, [item.id], sign, words))
    decided.push(item.id)
  }
  run.print('')
  await locked(run, 'review', async () => conclusion(run, await applyTicks(run, decided)))
}

/** Describes item `n`, counted from 0, of `total`. */
function show(run: Run, item: Item, n: number, total: number): string {
  const details = [`${n + 1}/${total}`, item.id, nameOf(item)]
  if (item.evidence.length) details.push(run.show(saidSoOften(item.evidence)))
  const lines = ['', color.dim(details.filter(Boolean).join(' · ')), color.bold(oneLine(item.text))]
  if (item.doubt) lines.push(color.yellow(oneLine(run.show(item.doubt))))
  for (const { time, quote } of item.evidence.slice(-QUOTES)) lines.push(`  ${dayOf(time)} “${quote}”`)
  return lines.join('\n')
}

function shortDiff(run: Run, item: Item): string {
  const lines = colored(diffOf(run, item)).split('\n')
  const shown = lines.slice(0, DIFF_LINES)
  if (lines.length > DIFF_LINES) shown.push(color.dim(`… the whole diff: ${commandLine('review', '--diff', item.id)}`))
  return shown.join('\n')
}

function choicesFor(item: Item): Choice[] {
  // `edited` hands back the same item if it is of a kind that cannot take new words.
  const isEditable = edited(item, `${item.text}.`) !== item
  return isEditable ? ['accept', 'reject', 'edit', 'skip', 'quit'] : ['accept', 'reject', 'skip', 'quit']
}

async function askForKey(run: Run, choices: Choice[]): Promise<Choice> {
  const labels = choices.map((word) => color.bold(`[${word[0]}]`) + word.slice(1))
  process.stdout.write(`${labels.join('  ')} `)
  process.stdin.setRawMode(true).resume()
  let choice: Choice | undefined
  while (!choice || !choices.includes(choice)) {
    const [key] = await once(process.stdin, 'data')
    // A Japanese keyboard may send a full-width letter.
    choice = KEYS[String(key).normalize('NFKC').toLowerCase()]
  }
  process.stdin.setRawMode(false).pause()
  run.print(color.dim(`→ ${choice}`))
  return choice
}

function printDiffs(run: Run, items: Item[]): object[] {
  const diffs = items.map((item) => ({ id: item.id, diff: diffOf(run, item) }))
  run.say(diffs.map(({ id, diff }) => `${id}\n${colored(diff)}`).join('\n\n') || NOTHING)
  return diffs
}

function printList(run: Run, items: Item[]): void {
  const list = items.map((item, n) => show(run, item, n, items.length)).join('\n')
  const example = commandLine('promote', '--accept', items[0].id)
  run.say(`${list}\n\nDecide by id, with --accept or --reject: ${example}`)
}

/** The key and the label are dream's own business, and JSON leaves out a field that is undefined. */
function asJson(run: Run, item: Item): object {
  const doubt = item.doubt && run.show(item.doubt)
  return { ...item, op: item.op.op, key: undefined, label: undefined, doubt, diff: diffOf(run, item) }
}

const about = 'Accept, reject, edit or skip each item with one key. Without a terminal, lists the items.'
const flags = {
  diff: { type: 'boolean', describe: 'Only print what accepting each item, or one, would change' },
} as const
export const command = script(import.meta.url, { about, takes: '[id]', flags }, async (run, args) => {
  const [onlyId] = args.words
  if (onlyId && !args.diff) throw usageError(`Unexpected "${onlyId}".`)
  const items = openItems(run, args.project).filter(({ id }) => !onlyId || id === onlyId)
  if (args.diff) return printDiffs(run, items)
  if (args.json) return items.map((item) => asJson(run, item))
  if (!items.length) return run.say(NOTHING)
  return isInteractive(run) ? review(run, items) : printList(run, items)
})
