// Collects what the morning page shows. Writes nothing.
// Run: tsx morning.ts [DATE] [--project PATH] (prints it as JSON)
import path from 'node:path'
import { diffOf } from './apply.ts'
import { latest, readDiary } from './diary.ts'
import type { Learned } from './evidence.ts'
import { failing } from './failing.ts'
import { dateArg, dayOf, readText, script, warn } from './helpers.ts'
import { history, patch, type Run } from './journal.ts'
import { allNights, type NightRecord } from './nights.ts'
import { allPlaces, memoryDir, type Place, projectOf } from './projects.ts'
import { type Entry, entries, type Item, openItems } from './queue.ts'
import { fullness, INDEX, load } from './store.ts'

const RUNS = 5
const NIGHTS = 14
// How many diffs are computed for the review list, and again for the runs. The rest name the command that prints them.
const DIFFS = 20
const DIFF_INPUT_CHARS = 200_000

export type Morning = {
  day: string
  /** Empty for one project, since the diary names them all. */
  diary: string
  entry: { day?: string; body: string }
  items: (Item & { diff?: string })[]
  /** Review lines that the page cannot decide: those the person wrote, and those ticked already. */
  lines: Entry[]
  /** `repaired` says that a memory which did not load does now. */
  failing: (ReturnType<typeof failing>[number] & { repaired: boolean })[]
  runs: (Omit<Run, 'steps'> & { steps: (Place & { notes: string[]; diff?: string })[] })[]
  /** Fullest first. */
  indexes: (Place & { lines: number; chars: number; cut: number })[]
  nights: NightRecord[]
}

/** `day` chooses the diary entry. Everything else is as it stands now. */
export function morning(day: string, project?: string, tonight: NightRecord[] = []): Morning {
  const only = project && projectOf(project)
  const inScope = (one: { dir: string; project?: string | null }): boolean =>
    !only || one.project === only || one.dir === memoryDir(only)
  const diary = readDiary()
  const blocks = diary.split(/^(?=#{1,3} )/m)
  const untilDay = blocks.filter((block) => (block.match(/^### .*?(\d{4}-\d\d-\d\d)/)?.[1] ?? '') <= day).join('')
  const entry = latest(untilDay, 'diary')
  const isLeft = ({ item, mark, words }: Entry): boolean =>
    item ? ['accept', 'reject'].includes(mark) && inScope(item) : ['open', 'accept'].includes(mark) && words !== ''
  let diffs = DIFFS
  const runs = history(RUNS).map((run) => ({
    ...run,
    steps: run.steps.filter(inScope).map(({ dir, project, notes, edits }) => {
      const size = edits.reduce((sum, { before, after }) => sum + (before?.length ?? 0) + (after?.length ?? 0), 0)
      return { dir, project, notes, diff: size < DIFF_INPUT_CHARS && diffs-- > 0 ? patch(edits) : undefined }
    }),
  }))
  return {
    day,
    diary: only ? '' : diary,
    entry: entry.body ? entry : latest(untilDay, 'light'),
    items: openItems()
      .filter(inScope)
      .map((item, n) => ({ ...item, diff: n < DIFFS ? diffOf(item) : undefined })),
    lines: entries(diary).filter(isLeft),
    failing: unlessUnreadable(() =>
      failing()
        .filter(inScope)
        .map((one) => ({ ...one, repaired: isRepaired(one) })),
    ),
    runs: runs.filter(({ steps }) => steps.length),
    indexes: allPlaces(project)
      .flatMap((place) => unlessUnreadable(() => indexOf(place)))
      .sort((a, b) => fullness(b) - fullness(a)),
    nights: [...allNights(), ...tonight].slice(-NIGHTS),
  }
}

const loadIn = (dir: string): ReturnType<typeof load> => load(readText(path.join(dir, INDEX)) ?? '')

const isRepaired = ({ cause, dir, file, text }: Learned): boolean =>
  cause !== 'loaded and ignored' && loadIn(dir).loaded.includes(file === INDEX ? text : file)

function indexOf(place: Place): Morning['indexes'] {
  const { lines, chars, unloaded } = loadIn(place.dir)
  return lines ? [{ ...place, lines, chars, cut: unloaded.length }] : []
}

function unlessUnreadable<T>(read: () => T[]): T[] {
  try {
    return read()
  } catch (error) {
    warn(`Left off the page: ${(error as Error).message}`)
    return []
  }
}

script(import.meta.url, 'tsx morning.ts [DATE]\n\nPrints what the morning page would show.', {}, ({ words, project }) =>
  console.log(JSON.stringify(morning(dateArg(words) ?? dayOf(), project), null, 2)),
)
