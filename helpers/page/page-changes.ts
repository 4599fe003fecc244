// The sections of the morning page that say what was done: last night's lessons and changes, and other runs.

import { patch } from '../journal/diffs.ts'
import type { Learned } from '../journal/learned.ts'
import { saidSoOften } from '../lesson.ts'
import { statePath, tilde } from '../locations.ts'
import { errorIn, many } from '../phrases.ts'
import { nameOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import type { JournalEntry, Step } from '../steps.ts'
import { timeOf } from '../text/days.ts'
import { redact } from '../text/redact.ts'
import { clip } from '../text/text.ts'
import { errorView, type Html, html, type Piece, quiet, section } from './html.ts'
import { dayOfNight, type Morning, type NightLesson } from './morning.ts'
import { commandView, diffView, foldedCommand, MAX_DIFFS, nightSummary, quoteView, shortList } from './page-parts.ts'
import { reminderCard } from './page-reminders.ts'

const MAX_LESSONS = 5
const MAX_NOTES = 12
// Comparing more text than this would hold up the page.
const MAX_DIFF_INPUT_CHARS = 200_000

/** What the runs on one page share: the one project that is shown, and how many more diffs may be computed. */
type Shared = { only?: string; diffsLeft: number }
/** Only a night has `cards`, the lessons that the page shows above it. `mayOpen` lets the run start expanded. */
type RunOptions = { cards?: Learned[]; mayOpen?: boolean }

/** The two sections are built together because they share one limit on diffs, of which the night has first use. */
export function changeSections(run: Run, data: Morning): { night: Html; otherRuns: Piece } {
  const shared: Shared = { only: data.only, diffsLeft: MAX_DIFFS }
  const night = nightSection(run, data, shared)
  const views = data.runs.map((entry) => runView(run, entry, shared))
  const otherRuns = views.length > 0 && section('changes', run.t`Other changes`, views)
  return { night, otherRuns }
}

/** What the night did: its lessons, then its other changes and the way to take it all back. */
function nightSection(run: Run, data: Morning, shared: Shared): Html {
  const { night, learned, dreams } = data
  const hasChanges = night ? Boolean(night.changes) : dreams.length > 0
  const cards = learned.map((lesson) => lessonCard(run, lesson))
  const runs = dreams.map((entry, index) => {
    const isNewest = index === 0
    const details = runView(run, entry, shared, { cards: learned, mayOpen: isNewest && hasChanges })
    return html`<div class="night">${details}${undoView(run, entry, shared.only)}</div>`
  })
  const reminders = data.newReminders.map((guard) => reminderCard(run, guard))
  const lists = [shortList(run, cards, MAX_LESSONS), shortList(run, reminders, MAX_LESSONS)]
  return section('learned', nightTitle(run, data), [nightStatus(run, data), lists, runs])
}

function nightTitle({ t }: Run, { learned, dreams }: Morning): string {
  const isUndone = dreams.length > 0 && dreams.every(({ steps }) => steps.every(({ undone }) => undone))
  if (isUndone) return t`The night was undone`
  const gone = learned.filter(({ current }) => !current).length
  if (gone) return t`Claude learned ${many(learned.length, 'lesson')}, and still has ${learned.length - gone}`
  if (learned.length) return t`Claude learned ${many(learned.length, 'lesson')}`
  if (dreams.length) return t`What changed`
  return t`Nothing changed`
}

/** One line on how the night went, and then its errors. */
function nightStatus(run: Run, { day, night, dreams }: Morning): Piece {
  if (!night) return undefined
  const { t } = run
  const when = dayOfNight(night) === day ? t`Last night` : dayOfNight(night)
  const showsOtherRun = !night.changes && dreams.length > 0
  const remark = showsOtherRun && `. ${t`Nothing changed in that run; this is from another.`}`
  const status = quiet(html`<span class="now">${when}: </span>${nightSummary(run, night)}${remark}`)
  const errors = night.errors.map((error) => errorView(errorIn(run.language, error)))
  return [status, errors]
}

function lessonCard(run: Run, lesson: NightLesson): Html {
  const { t } = run
  const { text, evidence, replaced, takeBack, current, change } = lesson
  const classes = current ? 'lesson' : 'lesson gone'
  const caption = [
    nameOf(lesson),
    evidence.length > 0 && ` · ${run.show(saidSoOften(evidence))}`,
    change && html` · <b>${run.show(change)}</b>`,
  ]
  const oldWording = replaced && quiet(t`instead of "${replaced}"`)
  const newWording = current && current.text !== text && quiet(t`It now reads "${current.text}"`)
  const lastQuote = evidence.slice(-1).map(quoteView)
  const undo = takeBack && foldedCommand(run, t`Take back`, takeBack)
  return html`<div class="${classes}"><small>${caption}</small>
<h3>${text}</h3>${oldWording}${newWording}${lastQuote}
${undo}</div>
`
}

/** One run of the journal. It starts expanded only if it has something to say that the cards do not. */
function runView(run: Run, entry: JournalEntry, shared: Shared, { cards, mayOpen }: RunOptions = {}): Html {
  const notes = notesOf(run, entry.steps)
  const onlyRepeatsCards = cards?.length && notes.every((note) => repeatsCard(note, cards))
  const open = mayOpen && !onlyRepeatsCards && html` open`
  const titleParts = [timeOf(entry.time), run.show(entry.label)]
  if (entry.undone) titleParts.push(run.t`undone`)
  const summary = html`<summary>${titleParts.join(' · ')} <small>${clip(notes[0] ?? '', 55)}</small></summary>`
  const rows = entry.steps.map((step) => stepRow(run, step, cards ?? [], stepDiff(run, entry.id, step, shared)))
  // A night's undo stands below its fold, where it is seen without a click.
  const undo = !cards && undoView(run, entry, shared.only)
  return html`<details class="change"${open}>${summary}${rows}${undo}</details>`
}

const notesOf = (run: Run, steps: Step[]): string[] => steps.flatMap((step) => step.notes.map(run.show)).map(redact)

/** The note of a saved lesson ends with the lesson's text, which its card shows already. */
const repeatsCard = (note: string, cards: Learned[]): boolean => cards.some(({ text }) => note.endsWith(`: ${text}`))

function stepRow(run: Run, step: Step, cards: Learned[], diff: Piece): Html {
  const notes = step.notes.map(run.show).filter((note) => !repeatsCard(note, cards))
  const listed = notes.slice(0, MAX_NOTES).map((note) => html`<li>${note}</li>`)
  const more = notes.length > MAX_NOTES && html`<li>… +${notes.length - MAX_NOTES}</li>`
  const undone = step.undone && ` · ${run.t`undone`}`
  return html`<div class="row"><small>${nameOf(step)}${undone}</small><ul>${listed}${more}</ul>${diff}</div>`
}

/** Computing a diff uses up one of `shared.diffsLeft`. Changes to dream's own records get no diff. */
function stepDiff(run: Run, runId: string, { dir, edits }: Step, shared: Shared): Piece {
  if (dir === statePath()) return undefined
  const size = edits.reduce((sum, { before, after }) => sum + (before?.length ?? 0) + (after?.length ?? 0), 0)
  let diff: string | undefined
  if (size < MAX_DIFF_INPUT_CHARS && shared.diffsLeft > 0) {
    shared.diffsLeft -= 1
    diff = patch(edits)
  }
  return diffView(run, diff, ['history', runId])
}

function undoView(run: Run, entry: JournalEntry, onlyProject?: string): Piece {
  const { t } = run
  const standing = entry.steps.filter(({ undone }) => !undone)
  if (entry.undone || !standing.length) return undefined
  const notes = notesOf(run, standing)
  const label =
    notes.length === 1
      ? t`To take back "${clip(notes[0], 80)}":`
      : t`To take back these ${many(notes.length, 'change')}:`
  const flags = onlyProject ? ['--project', tilde(onlyProject)] : []
  return commandView(run, label, lastingCommand('undo', entry.id, ...flags))
}
