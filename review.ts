// Goes through the review queue in a terminal: one key accepts, rejects, edits or skips an item.
// Run: tsx review.ts [--project PATH] [--json]
import { once } from 'node:events'
import readline from 'node:readline/promises'
import { diffOf } from './apply.ts'
import { isInteractive } from './consent.ts'
import { color, dayOf, oneLine, say, script } from './helpers.ts'
import { colored } from './journal.ts'
import { nameOf } from './projects.ts'
import { applyTicks, conclusion, tick } from './promote.ts'
import { edited, type Item, openItems } from './queue.ts'
import { locked } from './run.ts'
import { commandLine } from './setup.ts'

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

function show(item: Item, position: string): string {
  const meta = [position, item.id, nameOf(item), item.score !== undefined && `score ${item.score.toFixed(3)}`]
  return [
    `\n${color.dim(meta.filter(Boolean).join(' · '))}`,
    color.bold(oneLine(item.text)),
    ...(item.doubt ? [color.yellow(oneLine(item.doubt))] : []),
    ...item.evidence.slice(-3).map(({ time, quote }) => `  ${dayOf(time)} “${quote}”`),
  ].join('\n')
}

async function choice(allowed: string[]): Promise<string> {
  process.stdout.write(`${allowed.map((word) => `${color.bold(`[${word[0]}]`)}${word.slice(1)}`).join('  ')} `)
  process.stdin.setRawMode(true).resume()
  let chosen = ''
  while (!allowed.includes(chosen)) {
    const [key] = await once(process.stdin, 'data')
    chosen = KEYS[String(key).normalize('NFKC').toLowerCase() as keyof typeof KEYS]
  }
  process.stdin.setRawMode(false).pause()
  console.log(color.dim(`→ ${chosen}`))
  return chosen
}

async function retype(text: string): Promise<string> {
  const input = readline.createInterface({ input: process.stdin, output: process.stdout })
  const answer = input.question('> ').catch(() => '') // Ctrl-C or Ctrl-D leaves the item as it is.
  input.write(text)
  return oneLine(await answer.finally(() => input.close()))
}

async function review(items: Item[]): Promise<void> {
  const decided: string[] = []
  for (const [n, item] of items.entries()) {
    const diff = colored(diffOf(item)).split('\n')
    const more = diff.length > DIFF_LINES ? [color.dim(`… the whole diff: ${commandLine('apply.ts', item.id)}`)] : []
    console.log([show(item, `${n + 1}/${items.length}`), ...diff.slice(0, DIFF_LINES), ...more].join('\n'))
    const isEditable = edited(item, `${item.text}.`) !== item
    const chosen = await choice(['accept', 'reject', ...(isEditable ? ['edit'] : []), 'skip', 'quit'])
    if (chosen === 'quit') break
    const words = chosen === 'edit' ? await retype(item.text) : undefined
    if (chosen === 'skip' || words === '') continue
    // Each decision is ticked at once, so closing the terminal loses none; the lock is not held while the person thinks.
    await locked('review', () => tick([item.id], chosen === 'reject' ? '-' : 'x', words))
    decided.push(item.id)
  }
  console.log()
  await locked('review', () => conclusion(applyTicks(undefined, dayOf(), decided)))
}

export const command = script(
  import.meta.url,
  'tsx review.ts\n\nAccept, reject, edit or skip each item with one key. Without a terminal, lists the items.',
  {},
  async ({ project, json }) => {
    const items = openItems(project)
    if (json) return items.map((item) => ({ ...item, op: item.op.op, key: undefined, diff: diffOf(item) }))
    if (!items.length) say('Nothing awaits review.')
    else if (isInteractive()) await review(items)
    else
      say(
        `${items.map((item, n) => show(item, `${n + 1}/${items.length}`)).join('\n')}\n\nDecide with: ${commandLine('promote')} --accept ID… --reject ID…`,
      )
  },
)
