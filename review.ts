// Goes through the review queue in a terminal: one key accepts, rejects, edits or skips an item.
// Run: tsx review.ts [--project PATH] [--json]
import { once } from 'node:events'
import { script, usageError } from './helpers/command.ts'
import { dayOf } from './helpers/days.ts'
import { colored, diffOf } from './helpers/diffs.ts'
import { locked } from './helpers/frame.ts'
import { saidSoOften } from './helpers/lessons.ts'
import { nameOf } from './helpers/projects.ts'
import type { Item } from './helpers/review-items.ts'
import { openItems } from './helpers/review-lines.ts'
import { isInteractive, type Run } from './helpers/run.ts'
import { commandLine, typedAnswer } from './helpers/shell.ts'
import { color, oneLine } from './helpers/text.ts'
import { applyTicks, conclusion, tick } from './helpers/ticks.ts'
import { edited } from './helpers/waiting.ts'

const DIFF_LINES = 24
const KEYS = {
  a: 'accept',
  r: 'reject',
  e: 'edit',
  s: 'skip',
  ' ': 'skip',
  q: 'quit',
  '\x03': 'quit',
  '\x04': 'quit',
}

function show(run: Run, item: Item, position: string): string {
  const meta = [position, item.id, nameOf(item), item.evidence.length > 0 && run.show(saidSoOften(item.evidence))]
  return [
    `\n${color.dim(meta.filter(Boolean).join(' · '))}`,
    color.bold(oneLine(item.text)),
    ...(item.doubt ? [color.yellow(oneLine(run.show(item.doubt)))] : []),
    ...item.evidence.slice(-3).map(({ time, quote }) => `  ${dayOf(time)} “${quote}”`),
  ].join('\n')
}

async function choice(run: Run, allowed: string[]): Promise<string> {
  process.stdout.write(`${allowed.map((word) => `${color.bold(`[${word[0]}]`)}${word.slice(1)}`).join('  ')} `)
  process.stdin.setRawMode(true).resume()
  let chosen = ''
  while (!allowed.includes(chosen)) {
    const [key] = await once(process.stdin, 'data')
    chosen = KEYS[String(key).normalize('NFKC').toLowerCase() as keyof typeof KEYS]
  }
  process.stdin.setRawMode(false).pause()
  run.print(color.dim(`→ ${chosen}`))
  return chosen
}

async function review(run: Run, items: Item[]): Promise<void> {
  const decided: string[] = []
  for (const [n, item] of items.entries()) {
    const diff = colored(diffOf(run, item)).split('\n')
    const more =
      diff.length > DIFF_LINES ? [color.dim(`… the whole diff: ${commandLine('review', '--diff', item.id)}`)] : []
    run.print([show(run, item, `${n + 1}/${items.length}`), ...diff.slice(0, DIFF_LINES), ...more].join('\n'))
    const isEditable = edited(item, `${item.text}.`) !== item
    const chosen = await choice(run, ['accept', 'reject', ...(isEditable ? ['edit'] : []), 'skip', 'quit'])
    if (chosen === 'quit') break
    const words = chosen === 'edit' ? await typedAnswer('> ', item.text) : undefined
    if (chosen === 'skip' || words === '') continue
    // Each decision is ticked at once, so closing the terminal loses none; the lock is not held while the person thinks.
    await locked(run, 'review', () => tick(run, [item.id], chosen === 'reject' ? '-' : 'x', words))
    decided.push(item.id)
  }
  run.print('')
  await locked(run, 'review', async () => conclusion(run, await applyTicks(run, decided)))
}

const about = 'Accept, reject, edit or skip each item with one key. Without a terminal, lists the items.'
const flags = {
  diff: { type: 'boolean', describe: 'Only print what accepting each item, or one, would change' },
} as const
export const command = script(
  import.meta.url,
  { about, takes: '[id]', flags },
  async (run, { project, json, diff, words: [only] }) => {
    if (only && !diff) throw usageError(`Unexpected "${only}".`)
    const items = openItems(run, project).filter(({ id }) => !only || id === only)
    if (diff) {
      const diffs = items.map((item) => ({ id: item.id, diff: diffOf(run, item) }))
      run.say(diffs.map(({ id, diff }) => `${id}\n${colored(diff)}`).join('\n\n') || 'Nothing awaits review.')
      return diffs
    }
    if (json)
      return items.map((item) => ({
        ...item,
        op: item.op.op,
        key: undefined,
        label: undefined,
        doubt: item.doubt && run.show(item.doubt),
        diff: diffOf(run, item),
      }))
    if (!items.length) run.say('Nothing awaits review.')
    else if (isInteractive(run)) await review(run, items)
    else
      run.say(
        `${items.map((item, n) => show(run, item, `${n + 1}/${items.length}`)).join('\n')}\n\nDecide by id, with --accept or --reject: ${commandLine('promote', '--accept', items[0].id)}`,
      )
  },
)
