// Memories that fail: the person had to repeat what memory already holds. Counts it, finds the cause, offers the cure.
// Run: tsx failing.ts
import dayjs from 'dayjs'
import { CHECKLIST, claudeMdOf, obstacle } from './claude-md.ts'
import { bare, gist } from './compare.ts'
import type { Change } from './edit.ts'
import { type Cause, type Learned, learn, learned, quotesOf } from './evidence.ts'
import { count, hash, readText, say, script, tilde } from './helpers.ts'
import { prose } from './markdown.ts'
import { memoryDir, projectOf } from './projects.ts'
import { type Fact, isRule, newest } from './quotes.ts'
import { redact } from './redact.ts'
import { dateOf, factsIn, INDEX, indexLines, load, pointsAt, type Store, textOf } from './store.ts'

/** Records that a fact was said again. If it was a repeat of a saved rule, returns a note and the change that may cure it. */
export function saidAgain(
  store: Store,
  fact: Fact,
  file: string,
  line: string,
): { note: string; cure?: Change } | undefined {
  const { dir, project } = store
  const text = redact(bare(line))
  const record = learned().find((one) => one.dir === dir && gist(one.text) === gist(text))
  const { day, sure } = dateOf(store, file, line)
  // Claude Code often saves a note in the session where the rule was given, and that is no repeat.
  const saved = record?.saved ?? (sure ? dayjs(day).endOf('day') : dayjs(store.times.get(file))).toISOString()
  const counted = new Set(quotesOf(record).map(({ id }) => id))
  const fresh = [...new Map(fact.evidence.map((quote) => [quote.id, quote])).values()].filter(
    ({ id }) => !counted.has(id),
  )
  const repeats = isRule(fact) ? fresh.filter(({ time }) => time > saved) : []
  const cause = repeats.length ? causeOf(store, file, line) : undefined
  learn([
    {
      text,
      kind: fact.kind,
      dir,
      file,
      saved,
      cause,
      repeats,
      evidence: fresh.filter((quote) => !repeats.includes(quote)),
    },
  ])
  if (!cause) return
  const times = count(repeats.length + (record?.repeats?.length ?? 0), 'time')
  const note = `Failing (${cause}), repeated ${times}: ${text}`
  if (cause !== 'loaded and ignored') {
    const op = { op: 'index', file, line } as const
    return {
      note,
      cure: { op, text: `Make ${file} load: it was ${cause}`, evidence: [], key: hash(op, repeats[0].id) },
    }
  }
  if (!project || obstacle(claudeMdOf(project), text, false)) return { note }
  const doubt = `for CLAUDE.md, since memory was loaded and you still repeated it. Accept if it is ${CHECKLIST.slice(0, 3).join(', ')}`
  return {
    note,
    cure: {
      op: { op: 'claude-md', file: claudeMdOf(project) },
      text,
      kind: fact.kind,
      evidence: repeats,
      doubt,
      key: gist(text),
    },
  }
}

function causeOf(store: Store, file: string, line: string): Cause {
  const leads = ({ text }: { text: string }): boolean =>
    file === INDEX ? text === line.trim() : pointsAt(store, text).includes(file)
  if (prose(load(textOf(store, INDEX)).loaded).some(leads)) return 'loaded and ignored'
  return indexLines(store).some(leads) ? 'cut from the index' : 'not indexed'
}

/** The failing memories that are still in memory, latest repeat first. */
export function failing(project?: string): (Learned & { repeats: NonNullable<Learned['repeats']> })[] {
  const isHeld = ({ dir, file, text }: Learned): boolean =>
    factsIn(readText(`${dir}/${file}`) ?? '').some((line) => gist(redact(line.text)) === gist(text))
  const only = project && memoryDir(projectOf(project))
  const all = learned()
    .filter(({ dir }) => !project || dir === only)
    .flatMap((one) => (one.repeats?.length && isHeld(one) ? { ...one, repeats: one.repeats } : []))
  return all.sort((a, b) => newest(b.repeats).localeCompare(newest(a.repeats)))
}

export const command = script(
  import.meta.url,
  'tsx failing.ts\n\nLists the memories that you had to repeat, with the likely cause.',
  {},
  ({ project }) => {
    const all = failing(project)
    const lines = all.map(
      ({ text, dir, file, repeats, cause }) =>
        `${text}\n  repeated ${count(repeats.length, 'time')}; ${cause}; ${tilde(`${dir}/${file}`)}`,
    )
    say(lines.join('\n') || 'No memory is failing.')
    return all
  },
)
