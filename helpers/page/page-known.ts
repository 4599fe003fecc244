// The section of the page that lists every current lesson and guard. page.js filters it.
// All rows share one editor, which page.js moves into the open row, so that the page stays small with hundreds of lessons.
import path from 'node:path'
import type { Guard } from '../changes.ts'
import { repeatsOf, saidSoOften } from '../lesson.ts'
import { isReminder, targetOf } from '../lessons/guards.ts'
import { keptSoOften } from '../lessons/kept.ts'
import { whenItSpeaks } from '../lessons/targets.ts'
import { tilde } from '../locations.ts'
import { within } from '../paths.js'
import { many, type Phrase, phrase } from '../phrases.ts'
import { destination, PLACES } from '../projects/destinations.ts'
import type { Run } from '../run.ts'
import { lastingCommand, quote } from '../shell.ts'
import { clip } from '../text/text.ts'
import { type Html, html, type Piece, quiet, section } from './html.ts'
import type { KnownGroup, KnownGuard, KnownLesson } from './known.ts'
import { copyButton, quoteView } from './page-parts.ts'

// With more rows than this, each project starts folded.
const MAX_UNFOLDED_ROWS = 20
const MAX_QUOTE_CHARS = 160

export function knownSection(run: Run, groups?: KnownGroup[]): Piece {
  if (!groups) return undefined
  const { t } = run
  const title = t`What Claude knows`
  if (!groups.length) return section('known', title, quiet(t`No lessons yet.`))
  const lessons = groups.flatMap((group) => group.lessons)
  const guards = groups.flatMap((group) => group.guards)
  const isShort = lessons.length + guards.length <= MAX_UNFOLDED_ROWS
  return section('known', title, [
    quiet(`${totals(run, lessons, guards)} ${t`Open one to reword it, move it or take it back.`}`),
    filterView(run),
    groups.map((group) => groupView(run, group, isShort)),
    html`<p id="none" class="quiet" role="status" hidden>${t`Nothing matches.`}</p>`,
    editorView(run, lessons),
  ])
}

const wasRepeated = ({ lesson }: KnownLesson): boolean => repeatsOf(lesson).length > 0

function totals({ t }: Run, lessons: KnownLesson[], guards: KnownGuard[]): string {
  const repeated = lessons.filter(wasRepeated).length
  const reminders = guards.filter(({ guard }) => isReminder(guard)).length
  const guardCount = many(guards.length - reminders, 'guard')
  return t`${many(lessons.length, 'lesson')} (${repeated} repeated since), ${guardCount}, ${many(reminders, 'reminder')}.`
}

/** The value of each option is the class of the rows that it shows. */
function filterView({ t }: Run): Html {
  const label = t`Filter by words, project or place`
  return html`<div class="filters"><input id="find" type="search" autocomplete="off" placeholder="${label}" aria-label="${label}">
<select id="kind" autocomplete="off" aria-label="${t`Show`}"><option value="entry">${t`Everything`}</option>
<option value="repeated">${t`Repeated lessons`}</option><option value="guard">${t`Guards and reminders`}</option>
</select></div>`
}

function groupView(run: Run, { name, lessons, guards }: KnownGroup, isOpen: boolean): Html {
  const rows = [...lessons.map((one) => lessonRow(run, one)), ...guards.map((one) => guardRow(run, one))]
  const project = lessons[0]?.lesson.project
  const projectData = project && html` data-project="${quote(tilde(project))}"`
  const heading = html`<b>${name || run.t`All projects`}</b> <small>${rows.length}</small>`
  return html`<details class="group"${projectData}${isOpen && html` open`}><summary>${heading}</summary>\n${rows}</details>`
}

function lessonRow(run: Run, known: KnownLesson): Html {
  const { t } = run
  const { lesson, place, file, rate } = known
  const repeats = repeatsOf(lesson).length
  const caption = [
    place && html`<i>${run.show(place)}</i>`,
    lesson.evidence.length > 0 && ` · ${run.show(saidSoOften(lesson.evidence))}`,
    rate && rate.moments > 0 && ` · ${run.show(keptSoOften(rate))}`,
    repeats > 0 && html` · <b>${t`repeated ${many(repeats, 'time')}`}</b>`,
    lesson.until && ` · ${t`until ${lesson.until}`}`,
  ]
  const lastQuote = lesson.evidence
    .slice(-1)
    .map((one) => quoteView({ ...one, quote: clip(one.quote, MAX_QUOTE_CHARS) }))
  // The path of a memory folder is long, and the same for the whole project.
  const fileName = file && (within(lesson.dir, file) && place === 'memory' ? path.basename(file) : tilde(file))
  const classes = wasRepeated(known) ? 'entry repeated' : 'entry'
  return html`<details class="${classes}" data-id="${quote(lesson.id)}" data-place="${place}">\
<summary><span>${lesson.text}</span><small>${caption}</small></summary>${lastQuote}${quiet(fileName)}</details>\n`
}

function guardRow(run: Run, { guard, timesStopped }: KnownGuard): Html {
  const removal = lastingCommand('guard', 'remove', guard.id)
  // A guard takes its lesson's wording. One with no lesson is added anew, and the old reminder must then go.
  const reword = guard.lesson ? lastingCommand('lessons', 'edit', guard.lesson) : lastingCommand(...addingWords(guard))
  const afterReword = !guard.lesson && isReminder(guard) && html` data-then="${removal}"`
  const kind = isReminder(guard) ? run.t`reminder` : run.t`guard`
  const caption = html`<i>${kind}</i> · ${run.show(effectOf(guard, timesStopped))}`
  return html`<details class="entry guard" data-reword="${reword}" data-remove="${removal}"${afterReword}>\
<summary><span>${guard.reason}</span><small>${caption}</small></summary></details>\n`
}

function effectOf(guard: Guard, timesStopped: number): Phrase {
  if (isReminder(guard)) return whenItSpeaks(guard)
  const times = many(timesStopped, 'time')
  if (guard.mode === 'ask') return phrase`asks before ${targetOf(guard)}, ${times} so far`
  return phrase`stops ${targetOf(guard)}, ${times} so far`
}

/** The arguments that add this guard again, up to the place for its reason. */
function addingWords(guard: Guard): string[] {
  const values = {
    '--project': guard.project && tilde(guard.project),
    '--command': guard.words?.map(quote).join(' '),
    '--path': guard.path,
    '--edited': guard.edited,
    '--unless-ran': guard.unlessRan?.map(quote).join(' '),
    '--unless-changed': guard.unlessChanged,
  }
  const words = ['guard', 'add']
  for (const [flag, value] of Object.entries(values)) if (value) words.push(flag, value)
  if (!guard.project) words.push('--global')
  if (guard.done) words.push('--done')
  if (guard.mode !== 'deny') words.push(`--${guard.mode}`)
  return [...words, '--reason']
}

/** page.js writes each command from the `data-start` of its <code> element and the open row. */
function editorView(run: Run, lessons: KnownLesson[]): Html {
  const { t } = run
  const places = PLACES.map((place) => {
    const { reaches, isForAll } = destination(place)
    const forAll = isForAll && html` class="for-all"`
    return html`<option value="${place}"${forAll}>${run.show(place)}: ${run.show(reaches)}</option>`
  })
  const projects = projectsOf(lessons).map((project) => html`<option value="${quote(project)}">${project}</option>`)
  const command = (id: string, ...words: string[]): Html =>
    html`<p class="run"><code id="${id}" data-start="${lastingCommand(...words)}"></code> ${copyButton(run)}</p>`
  return html`<div id="editor" hidden>
<div><label for="wording">${t`Reword`}</label><textarea id="wording" rows="2"></textarea>
${command('reword', 'lessons', 'edit')}</div>
<div id="moving"><label for="place">${t`Move`}</label>
<div class="filters"><select id="place">${places}</select><select id="project" aria-label="${t`Project`}">${projects}</select></div>
${command('move', 'lessons', 'move')}</div>
<div><b>${t`Take back`}</b>${command('remove', 'forget')}</div>
</div>`
}

/** The projects that a lesson for all projects can be moved into. */
function projectsOf(lessons: KnownLesson[]): string[] {
  const all = lessons.flatMap(({ lesson }) => [lesson, ...lesson.evidence]).flatMap(({ project }) => project ?? [])
  return [...new Set(all)].map(tilde).sort()
}
