// When a lesson is forgotten or undone, Claude may still read it elsewhere. This offers to remove each such copy.
import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { type Change, chore, type Op } from '../changes.ts'
import { keyOf, type Spot, spotsOf, stands, type Taken, takenBy, wordsAt } from '../lessons/find-line.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { has } from '../lessons/named.ts'
import { claudePath, expand, type Place, tilde } from '../locations.ts'
import { storeIfReadable } from '../memory/read-store.ts'
import { statements } from '../memory/store-facts.ts'
import { inWords, phrase } from '../phrases.ts'
import { isWrittenByTool, saysItIsGenerated } from '../projects/claude-md.ts'
import { instructionFiles } from '../projects/instructions.ts'
import { allPlaces } from '../projects/places.ts'
import { enqueue } from '../review/queue.ts'
import { type Item, readQueue } from '../review/review-items.ts'
import type { Run } from '../run.ts'
import { commandLine } from '../shell.ts'
import { quoted, sentencesOf, statementsIn } from '../text/statements.ts'
import { hash } from '../text/text.ts'

/** With no `removal`, the words are tangled with others in their line, and the person must edit it. */
export type Copy = { place: Place; file: string; removal?: Change; isGenerated?: boolean }
/** `phrase` is what the person searched for. A line that holds it may be the same rule in other words. */
type Sought = { text: string; phrase?: string }

/** The statement in every store, whatever --project says. */
export function copiesInStores(run: Run, sought: Sought): Copy[] {
  return allPlaces(run).flatMap((place) => {
    const store = storeIfReadable(run, place)
    const taken = takenBy(lessonsIn(run, place.dir))
    return (store ? statements(store) : []).flatMap(({ file, line: { raw } }) => {
      const spot = copyIn(raw, sought, taken)
      if (!spot) return []
      // A lesson goes whole or not at all.
      const line = spot.isWhole || taken(keyOf(raw)) ? raw : wordsAt(spot)
      return removing(place, path.join(place.dir, file), { op: 'forget', file, line }, line)
    })
  })
}

/** The statement in the instruction files of these places. */
export function copiesInRules(run: Run, sought: Sought, places: Place[]): Copy[] {
  // A file that several projects load counts once, for the first.
  const files = new Map<string, { place: Place; content: string }>()
  for (const place of [{ dir: claudePath(), project: null }, ...places])
    for (const [name, content] of instructionFiles(run, place.project ?? claudePath(), true))
      if (!files.has(expand(name))) files.set(expand(name), { place, content })
  return [...files].flatMap(([file, { place, content }]) => {
    const lines = new Set(statementsIn(content).map(({ text }) => text))
    return [...lines].flatMap((line): Copy | never[] => {
      const spot = copyIn(line, sought)
      if (spot && isWrittenByTool(file)) return { place, file, isGenerated: true }
      if (spot)
        return removing(place, file, { op: 'amend', file, old: wordsAt(spot), line, remove: true }, wordsAt(spot))
      return stands(line, { text: sought.text, isCited: true }) ? { place, file } : []
    })
  })
}

function copyIn(line: string, { text, phrase: words }: Sought, taken?: Taken): Spot | undefined {
  const [spot] = spotsOf(line, { text }, taken)
  if (spot || !words) return spot
  const plain = (some: string): string => some.replace(/[*`"'\\]|[.。!]$/g, '')
  const sentence = sentencesOf(line).find((one) => has(plain(one), plain(words)))
  return sentence ? spotsOf(line, { text: sentence })[0] : undefined
}

function removing(place: Place, file: string, op: Op, words: string): Copy {
  const removal = chore(op, phrase`Remove from ${tilde(file)}: ${quoted(words)}`, phrase`a copy of what you forgot`)
  return { place, file, removal }
}

/** Names each copy, and puts its removal in review. Returns those review items. Call with the lock held. */
export function offerRemovals(run: Run, copies: Copy[]): Item[] {
  return copies.flatMap(({ place, file, removal, isGenerated }) => {
    if (isGenerated) {
      run.warn(`Claude still reads a copy. ${inWords(saysItIsGenerated(file))}.`)
      return []
    }
    const item = removal && queued(run, place, removal)
    // The queue takes no line that holds a secret.
    if (!item) {
      run.warn(`Claude still reads a copy in ${tilde(file)}. Its line holds more than that, so edit it by hand.`)
      return []
    }
    const accept = run.dry ? '' : `\n  It is in review. To do it now: ${commandLine('promote', '--accept', item.id)}`
    run.warn(`Claude still reads a copy. ${removal.text}${accept}`)
    return item
  })
}

function queued(run: Run, place: Place, removal: Change): Item | undefined {
  const known = readQueue(run).items.find(({ dir, op }) => dir === place.dir && isDeepStrictEqual(op, removal.op))
  // The key is new for each run, since the person may have turned down the same removal before.
  return known ?? enqueue(run, place, [{ ...removal, key: hash(removal.op, run.entry.id) }])[0]
}
