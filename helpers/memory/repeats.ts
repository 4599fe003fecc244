// When the person has to say a saved rule again, this works out why the rule failed, and what may cure that.
import fs from 'node:fs'
import path from 'node:path'
import { type Change, chore, type Op, type Quote } from '../changes.ts'
import { type Cause, type Lesson, newest, repeatsOf } from '../lesson.ts'
import { spotsOf, stands, takenBy } from '../lessons/find-line.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { part, phrase } from '../phrases.ts'
import { claudeMdOf } from '../projects/claude-md.ts'
import { sessionFiles } from '../projects/transcript-files.ts'
import type { Run } from '../run.ts'
import { eachRow, newChunk, rowOf } from '../sources/rows.ts'
import { gist } from '../text/compare.ts'
import { addDays, dayOf } from '../text/days.ts'
import { linkTo } from '../text/links.ts'
import { type Line, prose } from '../text/markdown.ts'
import { factsIn } from '../text/statements.ts'
import { count, hash } from '../text/text.ts'
import { load } from './load-limit.ts'
import { isOurNote } from './notes.ts'
import { obstacle } from './rule-edits.ts'
import { INDEX, indexLines, type Store, textOf } from './store.ts'
import { pointsAt } from './store-links.ts'

// Claude Code writes a row of one of these types when it gives a session instruction files or memory, or an edit of a file.
const LOADING_ROW = /"type": ?"(instructions|nested_memory|edited_text_file)"/
const INSTRUCTION_FILE = /(^|\/)(CLAUDE|CLAUDE\.local|AGENTS|MEMORY)\.md$|\/\.claude\/rules\//
const LINE_NUMBER = /^ *\d+\t/gm

/** What Claude is shown of a file that changed during its session: the changed lines and those around them, numbered. */
type EditedFile = { filename?: string; snippet?: string }

/** The lesson with its cause, a line for the report, and the change that may cure it. */
type Diagnosis = { lesson: Lesson; note?: string; cure?: Change }

/** The cures go in order: make the line load, then put the rule in CLAUDE.md, then guard it. */
export function saidAgain(run: Run, store: Store, given: Lesson): Diagnosis {
  const lesson = withProof(run, { ...given, due: undefined })
  const { text, file = INDEX } = lesson
  const repeats = repeatsOf(lesson)
  if (!repeats.length) return { lesson }

  const taken = takenBy(lessonsIn(run, store.dir))
  const line = spotsOf(textOf(store, file), lesson, taken)[0]?.text
  const causeNow = line ? causeInMemory(store, file, line) : 'loaded and ignored'
  const cause = causeAtTheTime(causeNow, repeats[repeats.length - 1].loaded)
  const note = `Failing (${cause}), repeated ${count(repeats.length, 'time')}: ${text}`
  const failed: Lesson = { ...lesson, cause }

  if (causeNow !== 'loaded and ignored') {
    const op: Op = { op: 'index', file, line }
    const label = phrase`Make ${file} load: it was ${part(causeNow)}`
    return { lesson: failed, note, cure: chore(op, label, undefined, hash(op, newest(repeats))) }
  }
  // The line loads now, so a new session is all that it needs.
  if (cause === 'not loaded') return { lesson: failed, note }

  const claudeMd = store.project && claudeMdOf(store.project)
  const canOffer = line && claudeMd && !lesson.offered && !obstacle(run, claudeMd, text, false)
  if (!canOffer) return { lesson: { ...failed, needsGuard: true }, note }
  return { lesson: { ...failed, offered: true }, note, cure: claudeMdOffer(lesson, claudeMd, repeats) }
}

function claudeMdOffer({ id, text, kind }: Lesson, file: string, repeats: Quote[]): Change {
  const doubt = phrase`for CLAUDE.md, since memory was loaded and you still repeated it. Accept if it is a rule for the whole team, not readable from the code, not personal or secret`
  return { op: { op: 'claude-md', file }, lesson: id, text, kind, evidence: repeats, doubt, key: gist(text) }
}

/** Why a line would fail, going by memory as it is now. */
function causeInMemory(store: Store, file: string, line: string): Cause {
  const leadsToIt = ({ text }: Line): boolean =>
    file === INDEX ? text === line.trim() : pointsAt(store, text).includes(file)
  const { loaded } = load(textOf(store, INDEX))
  const loadedLine = prose(loaded).find(leadsToIt)
  // Format 1 cut a long lesson short in its pointer, so that only a part of it loads.
  const isCutShort = loadedLine?.text.endsWith('…') && isOurNote(store, file)
  if (loadedLine && !isCutShort) return 'loaded and ignored'
  return indexLines(store).some(leadsToIt) ? 'cut from the index' : 'not indexed'
}

/** What the transcript says of that session counts before what memory is like now. */
function causeAtTheTime(causeNow: Cause, wasLoaded?: boolean): Cause {
  if (wasLoaded) return 'loaded and ignored'
  if (wasLoaded === false && causeNow === 'loaded and ignored') return 'not loaded'
  return causeNow
}

/** Marks each repeat with whether Claude had the lesson then, where its transcript says so. */
function withProof(run: Run, lesson: Lesson): Lesson {
  const unproved = repeatsOf(lesson).filter(({ loaded }) => loaded === undefined)
  const transcripts = unproved.length ? transcriptsSince(run, unproved[0].time) : []
  const evidence = lesson.evidence.map((quote) => {
    if (!unproved.includes(quote)) return quote
    const transcript = transcripts.find((file) => path.basename(file, '.jsonl') === quote.session)
    const texts = transcript && loadedIn(transcript, quote.time)
    if (!texts) return quote
    return { ...quote, loaded: texts.some((text) => carries(text, lesson)) }
  })
  return { ...lesson, evidence, saved: inForceSince(lesson, evidence) }
}

function transcriptsSince(run: Run, time: string): string[] {
  const firstDay = addDays(time, -1)
  return sessionFiles(run, ({ mtimeMs }) => dayOf(mtimeMs) >= firstDay)
}

/** Whether a loaded text puts a lesson in force. Someone else's note is in force through its pointer. */
function carries(text: string, lesson: Lesson): boolean {
  const { file = INDEX } = lesson
  if (stands(text, lesson)) return true
  return file !== INDEX && factsIn(text).some(({ raw }) => raw.includes(`](${linkTo(file)})`))
}

/** For a line that someone else wrote, words said before it was in its file are what put it there, and no repeat. */
function inForceSince(lesson: Lesson, evidence: Quote[]): string | undefined {
  if (lesson.run) return lesson.saved
  const stat = fs.statSync(path.resolve(lesson.dir, lesson.file ?? INDEX), { throwIfNoEntry: false })
  if (!stat) return lesson.saved
  const written = stat.mtime.toISOString()
  const earlier = evidence.findLast(({ loaded, time }) => loaded === false && time < written)
  return earlier?.time ?? lesson.saved
}

/** The texts that a session had been given by `time`, or undefined if its transcript does not record them. */
function loadedIn(transcript: string, time: string): string[] | undefined {
  let atStart: string[] | undefined
  const onDemand: string[] = []
  const loadedPaths = new Set<string | undefined>()
  eachRow(transcript, newChunk(), (head, bytes) => {
    if (!LOADING_ROW.test(head)) return
    const row = rowOf(bytes())
    if (!row) return
    const { files, content } = row.attachment ?? {}
    // The record of the start is written just after the first prompt, so it counts whatever its time is.
    const isFirstRecord = files && !atStart
    if (!isFirstRecord && (row.timestamp ?? '') > time) return
    if (files) {
      atStart ??= []
      for (const file of files) {
        const text = String(file.content)
        loadedPaths.add((file as { path?: string }).path)
        atStart.push(file.type === 'AutoMem' ? load(text).loaded : text)
      }
    } else if (content) {
      onDemand.push(String((content as { content?: string }).content ?? content))
    } else {
      const { filename = '', snippet = '' } = (row.attachment ?? {}) as EditedFile
      const holdsRules = INSTRUCTION_FILE.test(filename) || loadedPaths.has(filename)
      // An edit is delivered with the next prompt. If that prompt is the repeat, Claude did not have the rule before it.
      if (holdsRules && row.timestamp !== time) onDemand.push(snippet.replace(LINE_NUMBER, ''))
    }
  })
  return atStart && [...atStart, ...onDemand]
}
