// Rules that had to be said again: why, what to do next, and how often it happens in a week.
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import { readGuards, stops } from './guards.ts'
import { claudeMdOf, instructionFiles, obstacle, says } from './instructions.ts'
import { ledger, readQueue } from './ledger.ts'
import { type Cause, type Change, chore, type Lesson, newest, type Quote, repeatsOf } from './lessons.ts'
import { linkTo, prose } from './markdown.ts'
import { isOurNote } from './notes.ts'
import { part, phrase } from './phrases.ts'
import { memoryDir, projectOf, sessionFiles } from './projects.ts'
import { eachRow, newChunk, rowOf } from './rows.ts'
import { type Run, unlessUnreadable } from './run.ts'
import { commandLine } from './shell.ts'
import { tilde } from './state.ts'
import { factsIn, INDEX, indexLines, load, pointsAt, type Store, textOf } from './store.ts'
import { addDays, count, dayOf, gist, hash } from './text.ts'

const KEEP_WEEKS = 26
// Fewer messages than this make a week's rate mere chance.
export const MIN_MESSAGES = 20

/** A saved rule was said again: the lesson with its cause, a note, and the change that may cure it. */
export function saidAgain(run: Run, store: Store, given: Lesson): { lesson: Lesson; note?: string; cure?: Change } {
  const lesson = withProof(run, { ...given, due: undefined })
  const { id, text, kind, file = INDEX } = lesson
  const repeats = repeatsOf(lesson)
  if (!repeats.length) return { lesson }
  const line = factsIn(textOf(store, file)).find(({ raw }) => says(raw, text))?.raw
  const now = line ? causeOf(store, file, line) : 'loaded and ignored'
  const { loaded } = repeats[repeats.length - 1]
  const cause = loaded ? 'loaded and ignored' : loaded === false && now === 'loaded and ignored' ? 'not loaded' : now
  const note = `Failing (${cause}), repeated ${count(repeats.length, 'time')}: ${text}`
  const failed: Lesson = { ...lesson, cause }
  if (now !== 'loaded and ignored') {
    const op = { op: 'index', file, line } as const
    const cure = chore(op, phrase`Make ${file} load: it was ${part(now)}`, undefined, hash(op, newest(repeats)))
    return { lesson: failed, note, cure }
  }
  if (cause === 'not loaded') return { lesson: failed, note }
  const rules = store.project && claudeMdOf(store.project)
  if (!line || !rules || lesson.offered || obstacle(run, rules, text, false))
    return { lesson: { ...failed, climbs: true }, note }
  const doubt = phrase`for CLAUDE.md, since memory was loaded and you still repeated it. Accept if it is a rule for the whole team, not readable from the code, not personal or secret`
  const op = { op: 'claude-md', file: rules } as const
  const cure = { op, lesson: id, text, kind, evidence: repeats, doubt, key: gist(text) }
  return { lesson: { ...failed, offered: true }, note, cure }
}

/** Marks each repeat with what its transcript says was loaded, where it says so. */
function withProof(run: Run, lesson: Lesson): Lesson {
  const { text, file = INDEX } = lesson
  const open = repeatsOf(lesson).filter(({ loaded }) => loaded === undefined)
  const transcripts = open.length ? sessionFiles(run, ({ mtimeMs }) => dayOf(mtimeMs) >= addDays(open[0].time, -1)) : []
  // Someone else's note is in force through its pointer.
  const has = (content: string): boolean =>
    factsIn(content).some(({ raw }) => says(raw, text) || (file !== INDEX && raw.includes(`](${linkTo(file)})`)))
  const evidence = lesson.evidence.map((quote) => {
    const transcript = open.includes(quote) && transcripts.find((one) => path.basename(one, '.jsonl') === quote.session)
    const loaded = transcript ? loadedIn(transcript, quote.time) : undefined
    return loaded ? { ...quote, loaded: loaded.some(has) } : quote
  })
  // Words that came before the line was in its file are what put it there.
  const written =
    !lesson.run && fs.statSync(path.resolve(lesson.dir, file), { throwIfNoEntry: false })?.mtime.toISOString()
  const early = evidence.findLast(({ loaded, time }) => loaded === false && written && time < written)
  return { ...lesson, evidence, saved: early?.time ?? lesson.saved }
}

/** The texts that a session had been given by `time`, or undefined if its transcript does not record them. */
function loadedIn(transcript: string, time: string): string[] | undefined {
  let first: string[] | undefined
  const later: string[] = []
  eachRow(transcript, newChunk(), (head, bytes) => {
    const row = /"type": ?"(instructions|nested_memory)"/.test(head) ? rowOf(bytes()) : undefined
    const { files, content } = row?.attachment ?? {}
    // The record of the start is written just after the first prompt.
    if (!row || ((first || !files) && (row.timestamp ?? '') > time)) return
    const texts = files?.map((one) => (one.type === 'AutoMem' ? load(String(one.content)).loaded : String(one.content)))
    if (texts) first = [...(first ?? []), ...texts]
    else if (content) later.push(String((content as { content?: string }).content ?? content))
  })
  return first && [...first, ...later]
}

function causeOf(store: Store, file: string, line: string): Cause {
  const leads = ({ text }: { text: string }): boolean =>
    file === INDEX ? text === line.trim() : pointsAt(store, text).includes(file)
  const loaded = prose(load(textOf(store, INDEX)).loaded).find(leads)
  if (loaded && !(loaded.text.endsWith('…') && isOurNote(store, file))) return 'loaded and ignored'
  return indexLines(store).some(leads) ? 'cut from the index' : 'not indexed'
}

/** `step` names the one thing to do next, and `command` does it. */
export type Next = { step: keyof typeof STEPS; command: string | null }
/** `proved` says that the cause is in the transcript, and is no inference from memory as it is now. */
export type Failing = Pick<Lesson, 'text' | 'kind' | 'evidence' | 'dir' | 'saved' | 'run' | 'cause'> & {
  file: string
  repeats: Quote[]
  proved: boolean
  next: Next
}

export const STEPS = {
  guarded: phrase`A guard stops it now`,
  repaired: phrase`Nothing to do: it loads now`,
  load: phrase`Make it load`,
  restart: phrase`That session did not have it. Start a new one, in a folder where its file loads`,
  'claude-md': phrase`Put it in CLAUDE.md`,
  guard: phrase`Have a guard stop it`,
  reword: phrase`Reword it in its file, with your reason and an example; or if a command or path breaks it, add a guard`,
}

/** The failing rules that still stand, in memory or in an instruction file, latest repeat first. */
export function failing(run: Run, project?: string): Failing[] {
  const only = project && memoryDir(run, projectOf(run, project))
  const all = ledger(run).flatMap((lesson) => {
    const { status, dir, file = INDEX, text, kind, saved, run: id, cause } = lesson
    const repeats = repeatsOf(lesson)
    if (status !== 'saved' || !repeats.length || (project && dir !== only)) return []
    if (!factsIn(unlessUnreadable(run, path.resolve(dir, file)) ?? text).some((line) => says(line.text, text)))
      return []
    const evidence = lesson.evidence.filter((quote) => !repeats.includes(quote))
    const proved = repeats[repeats.length - 1].loaded !== undefined
    return { text, kind, evidence, dir, file, saved, run: id, repeats, cause, proved, next: nextStep(run, lesson) }
  })
  return all.sort((a, b) => newest(b.repeats).localeCompare(newest(a.repeats)))
}

function nextStep(run: Run, { id, dir, project, text, cause, climbs, file = INDEX }: Lesson): Next {
  const next = (step: Next['step'], ...words: string[]): Next => ({
    step,
    command: words.length ? commandLine(...words) : null,
  })
  const here = project ? ['--project', tilde(project)] : []
  const offers = readQueue(run).items.filter(({ lesson }) => lesson === id)
  const offer = offers.find(({ op }) => op.op === 'guard') ?? offers[0]
  if (readGuards(run).some(({ lesson }) => lesson === id)) return next('guarded')
  if (cause === 'not loaded') return next('restart')
  if (cause && cause !== 'loaded and ignored') {
    const { loaded } = load(unlessUnreadable(run, path.join(dir, INDEX)) ?? '')
    return loaded.includes(file === INDEX ? text : file) ? next('repaired') : next('load', 'consolidate', ...here)
  }
  if (offer) return next(offer.op.op === 'guard' ? 'guard' : 'claude-md', 'review', ...here)
  const isPromoted = climbs || !project || [...instructionFiles(run, project).values()].some((one) => says(one, text))
  return isPromoted ? next('reword', 'guard', '--help') : next('claude-md', 'promote', ...here, '--to-claude-md', text)
}

/** Messages read, by the Monday of their week and then by store. */
const messageCounts = (run: Run): Record<string, Record<string, number>> =>
  run.readState('messages.json', { weeks: {} }).weeks
const weekOf = (time: string): string => addDays(dayOf(time), -((dayjs(time).day() + 6) % 7))

export function countMessages(run: Run, dir: string, messages: { time: string }[]): void {
  const weeks = messageCounts(run)
  for (const week of messages.map(({ time }) => weekOf(time)))
    weeks[week] = { ...weeks[week], [dir]: (weeks[week]?.[dir] ?? 0) + 1 }
  run.saveState('messages.json', { weeks: Object.fromEntries(Object.entries(weeks).sort().slice(-KEEP_WEEKS)) })
}

/** `rate` is repeats per 100 messages, and null in a week of too few. */
export type Week = { week: string; messages: number; repeats: number; rate: number | null; stopped: number }

/** The score that matters, oldest week first. */
export function weeks(run: Run, project?: string): Week[] {
  const root = project && projectOf(run, project)
  const only = root && memoryDir(run, root)
  const isOurs = (dir: string): boolean => !root || dir === only
  // A message counts once, and only while its lesson was in force.
  const said = ledger(run).flatMap((one) =>
    isOurs(one.dir) ? repeatsOf(one).filter(({ time }) => one.status === 'saved' || time < one.time) : [],
  )
  const repeated = [...new Map(said.map(({ id, time }) => [id, weekOf(time)])).values()]
  const stopped = stops(run).flatMap((one) => (!root || one.project === root ? weekOf(one.time) : []))
  const counts = messageCounts(run)
  const all = [...new Set([...Object.keys(counts), ...stopped])].sort().map((week) => {
    const messages = Object.entries(counts[week] ?? {}).reduce((sum, [dir, n]) => sum + (isOurs(dir) ? n : 0), 0)
    const [repeats, calls] = [repeated, stopped].map((list) => list.filter((one) => one === week).length)
    const rate = messages < MIN_MESSAGES ? null : Math.round((1000 * repeats) / messages) / 10
    return { week, messages, repeats, rate, stopped: calls }
  })
  return all.filter(({ messages, stopped }) => messages || stopped).slice(-KEEP_WEEKS)
}
