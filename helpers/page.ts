// The morning page as one self-contained HTML text. Its look is in page.css, and its keys in page.js.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import MarkdownIt from 'markdown-it'
import { latest, readDiary } from './dreams-md.ts'
import { diffOf, history, OTHERS, patch } from './journal.ts'
import type { Item } from './ledger.ts'
import type { Quote } from './lessons.ts'
import { allNights, type NightRecord } from './nights.ts'
import { allPlaces, memoryDir, nameOf, projectOf } from './projects.ts'
import { openItems, type ReviewLine, reviewLines } from './queue.ts'
import { type Failing, failing, MIN_MESSAGES, STEPS, type Week, weeks } from './repeats.ts'
import type { JournalEntry, Run } from './run.ts'
import { commandLine, quote } from './shell.ts'
import { type Place, SKILL_DIR, statePath, tilde } from './state.ts'
import { fullness, INDEX, load, MAX_CHARS, MAX_LINES } from './store.ts'
import { clip, count, dayOf, timeOf } from './text.ts'

const RUNS = 5
const NIGHTS = 14
const WEEKS = 8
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
  lines: ReviewLine[]
  failing: Failing[]
  weeks: Week[]
  runs: (Omit<JournalEntry, 'steps'> & { steps: (Place & { notes: string[]; diff?: string })[] })[]
  /** Fullest first. */
  indexes: (Place & { lines: number; chars: number; cut: number })[]
  nights: NightRecord[]
}

/** `day` chooses the diary entry. Everything else is as it stands now. */
export function morning(run: Run, project?: string, tonight: NightRecord[] = []): Morning {
  const only = project && projectOf(run, project)
  const inScope = (one: { dir: string; project?: string | null }): boolean =>
    !only || one.project === only || one.dir === memoryDir(run, only)
  const diary = readDiary(run)
  const blocks = diary.split(/^(?=#{1,3} )/m)
  const untilDay = blocks.filter((block) => (block.match(/^### .*?(\d{4}-\d\d-\d\d)/)?.[1] ?? '') <= run.day).join('')
  const entry = latest(untilDay, 'diary')
  const isLeft = ({ item, mark, words }: ReviewLine): boolean =>
    item ? ['accept', 'reject'].includes(mark) && inScope(item) : ['open', 'accept'].includes(mark) && words !== ''
  let diffs = DIFFS
  const runs = history(run, RUNS).map((entry) => ({
    ...entry,
    steps: entry.steps.filter(inScope).map(({ dir, project, notes, edits }) => {
      const size = edits.reduce((sum, { before, after }) => sum + (before?.length ?? 0) + (after?.length ?? 0), 0)
      return {
        dir,
        project,
        notes,
        diff: dir !== statePath() && size < DIFF_INPUT_CHARS && diffs-- > 0 ? patch(edits) : undefined,
      }
    }),
  }))
  return {
    day: run.day,
    diary: only ? '' : diary,
    entry: entry.body ? entry : latest(untilDay, 'light'),
    items: openItems(run)
      .filter(inScope)
      .map((item, n) => ({ ...item, diff: n < DIFFS ? diffOf(run, item) : undefined })),
    lines: reviewLines(run, diary).filter(isLeft),
    failing: failing(run).filter(inScope),
    weeks: weeks(run, project).slice(-WEEKS),
    runs: runs.filter(({ steps }) => steps.length),
    indexes: allPlaces(run, project)
      .flatMap((place) => orLeftOff(run, () => indexOf(run, place)))
      .sort((a, b) => fullness(b) - fullness(a)),
    nights: [...allNights(run), ...tonight].slice(-NIGHTS),
  }
}

const loadIn = (run: Run, dir: string): ReturnType<typeof load> => load(run.read(path.join(dir, INDEX)) ?? '')

function indexOf(run: Run, place: Place): Morning['indexes'] {
  const { lines, chars, unloaded } = loadIn(run, place.dir)
  return lines ? [{ ...place, lines, chars, cut: unloaded.length }] : []
}

function orLeftOff<T>(run: Run, read: () => T[]): T[] {
  try {
    return read()
  } catch (error) {
    run.warn(`Left off the page: ${(error as Error).message}`)
    return []
  }
}

const QUOTES = 2
const DIFF_LINES = 300
const NOTES = 12
const INDEXES = 6
const AXES = { relevance: '関連性', frequency: '頻度', recency: '新しさ', diversity: '多様性' }
const CAUSES = {
  'cut from the index': '索引の上限で切れていた',
  'not indexed': '索引になかった',
  'not loaded': 'そのセッションで読み込まれていなかった',
  'loaded and ignored': '読み込まれたが守られなかった',
}

/** Only what `html` made is markup; any other value is escaped. */
type Html = { markup: string }
type Part = Html | string | number | false | undefined | null | Part[]

// Links and images stay as they were written, so nothing in a diary can lead to the network.
const markdown = new MarkdownIt({ html: false }).disable(['image', 'link', 'autolink', 'reference'])

function markupOf(part: Part): string {
  if (Array.isArray(part)) return part.map(markupOf).join('')
  if (part === false || part === undefined || part === null) return ''
  return typeof part === 'object' ? part.markup : markdown.utils.escapeHtml(String(part))
}

const html = (strings: TemplateStringsArray, ...parts: Part[]): Html => ({
  markup: String.raw({ raw: strings }, ...parts.map(markupOf)),
})
const proseView = (text: string): Html =>
  html`<div class="prose">${{ markup: markdown.render(text.replace(/^<!-- dream \w+ -->$/gm, '')) }}</div>`
const foldView = (summary: Part, body: Part): Html => html`<details><summary>${summary}</summary>${body}</details>`
const bar = (share: number): Html => html`<span class="bar"><i style="width:${Math.round(share * 100)}%"></i></span>`
const section = (id: string, title: Part, body: Part): Html =>
  html`<section id="${id}"><h2>${title}</h2>${body}</section>\n`

export function render(run: Run, data: Morning): string {
  const { day, diary, entry, items, failing, runs, indexes, nights } = data
  const [style, keys] = ['page.css', 'page.js'].map((name) =>
    fs.readFileSync(path.join(SKILL_DIR, name), 'utf8').replaceAll('\r', ''),
  )
  const policy = `default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; script-src 'sha256-${createHash('sha256').update(keys).digest('base64')}'`
  const copy = run.lang('Copy', 'コピー')
  const last = nights.at(-1)
  const failures = failing.map((one) => failure(run, one))
  const changes = runs.map((one, n) => changeView(run, one, n))
  const tally = [
    html`<a href="#review">${run.lang(`${items.length} to review`, `レビュー待ち ${items.length} 件`)}</a>`,
    failing.length > 0 &&
      html`<a href="#failing">${run.lang(`${failing.length} failing`, `効いていない記憶 ${failing.length} 件`)}</a>`,
    last && html`<span>${run.lang('Last night: ', '昨夜: ')}${outcome(run, last)}</span>`,
  ]
  return html`<!doctype html>
<html lang="${run.lang('en', 'ja')}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>🌙 ${run.lang('Dream', '夢')} ${day}</title>
<style>${{ markup: style }}</style>
</head>
<body><main>
<header><h1>🌙 ${dayjs(day).toDate().toLocaleDateString(run.lang('en-GB', 'ja'), { dateStyle: 'full' })}</h1><p>${tally}</p></header>
${last?.errors.map((error) => html`<p class="error">${error}</p>`)}
<div id="diary">${proseView(entry.body || run.lang('No dream yet.', 'まだ夢はありません。'))}${entry.day !== day && html`<small>${entry.day}</small>`}</div>
${reviewView(run, data)}
${failing.length > 0 && section('failing', run.lang('Failing memories', '効いていない記憶'), failures)}
${runs.length > 0 && section('changes', run.lang('What changed', '最近の変更'), changes)}
<div class="pair">
${indexes.length > 0 && section('indexes', run.lang('How full each index is', '索引の使用量'), gauges(run, indexes))}
${nights.length > 0 && section('nights', run.lang('Recent nights', '最近の夜'), chart(run, nights))}
${section('score', run.lang('Repeats per 100 messages, by week', '発言 100 件あたりの繰り返し (週ごと)'), scoreView(run, data.weeks))}
</div>
${diary !== '' && html`<footer>${foldView(run.lang('All of DREAMS.md', 'DREAMS.md の全文'), proseView(diary))}</footer>`}
</main>
<aside id="bar" hidden><div><small>${run.lang('Paste this into a terminal', 'ターミナルに貼り付けて実行します')}</small>
<code id="command" data-start="${commandLine('promote.ts')}"></code></div>
<button id="copy" type="button" aria-live="polite" data-copy="${copy}" data-copied="${run.lang('Copied', 'コピー済み')}">${copy}</button></aside>
<script>${{ markup: keys }}</script>
</body>
</html>
`.markup
}

const toRun = (label: string, ...words: string[]): Html =>
  html`<p class="run">${label} <code>${commandLine(...words)}</code></p>`

function reviewView(run: Run, { items, lines }: Morning): Html {
  const keys = html`<span class="keys"><kbd>j</kbd><kbd>k</kbd> ${run.lang('move', '移動')} <kbd>a</kbd> ${run.lang('accept', '承認')} <kbd>r</kbd> ${run.lang('reject', '却下')} <kbd>c</kbd> ${run.lang('copy', 'コピー')}</span>`
  const states: Record<string, string> = {
    open: run.lang('Tick it in DREAMS.md', 'DREAMS.md でチェックしてください'),
    accept: run.lang('Ticked: the next night saves it', '承認済み: 次の夜に保存します'),
    reject: run.lang('Rejected', '却下済み'),
  }
  return section('review', run.lang('Awaiting review', '昇格レビュー待ち'), [
    items.length > 0 && keys,
    items.map((one) => card(run, one)),
    lines.map(({ words, mark }) => html`<div class="row"><p>${words}</p><small>${states[mark]}</small></div>`),
    !items.length &&
      !lines.length &&
      html`<p class="quiet">${run.lang('Nothing to decide.', '決めることはありません。')}</p>`,
  ])
}

function card(run: Run, item: Morning['items'][number]): Html {
  const { id, text, op, doubt, evidence, axes, score, diff } = item
  const box = (flag: string, label: string): Html =>
    html`<label class="${flag}"><input type="checkbox" name="--${flag}" value="${quote(id)}" aria-describedby="t${id}">${label}</label>`
  const bars = Object.entries(AXES).map(([axis, ja]) => {
    const share = axes?.[axis as keyof typeof AXES] ?? 0
    return html`<span role="img" aria-label="${run.lang(axis, ja)} ${share}" title="${share}">${run.lang(axis, ja)}${bar(share)}</span>`
  })
  const earlier = evidence.slice(0, -QUOTES)
  return html`<article class="item" tabindex="-1">
<div><small>${op.op === 'claude-md' ? html`<b class="target">→ ${tilde(op.file)}</b>` : nameOf(item)}${op.op === 'guard' && html` <b class="target">→ ${run.lang('guard', 'ガード')}</b>`}</small>
<h3 id="t${id}">${text}</h3>${doubt && html`<p class="quiet">${doubt}</p>`}</div>
<div class="choice">${box('accept', run.lang('Accept', '承認'))}${box('reject', run.lang('Reject', '却下'))}</div>
${evidence.length > 0 && html`<div class="wide">${evidence.slice(-QUOTES).map(said)}</div>`}
${axes && html`<div class="axes wide">${bars}<b title="${run.lang('score', 'スコア')}">${score?.toFixed(2)}</b></div>`}
<div class="wide folds">${diffView(run, diff, 'review', '--diff', id)}${earlier.length > 0 && foldView(run.lang(count(earlier.length, 'more quote'), `ほかの発言 ${earlier.length} 件`), earlier.map(said))}</div>
</article>\n`
}

const said = ({ quote, time }: Quote): Html => html`<blockquote>${quote} <time>${dayOf(time)}</time></blockquote>`

/** `words` are the command that prints a diff which is missing or cut. */
function diffView(run: Run, diff: string | undefined, ...words: string[]): Html {
  if (diff && !diff.startsWith('---')) return html`<p class="error">${diff}</p>`
  const lines = diff?.trimEnd().split('\n') ?? []
  const kind = (line: string): string =>
    /^(--- |\+\+\+ |@@)/.test(line) ? 'head' : ({ '+': 'plus', '-': 'minus' }[line[0]] ?? '')
  const shown = lines.slice(0, DIFF_LINES).map((line) => html`<span class="${kind(line)}">${line}\n</span>`)
  return foldView(run.lang('Diff', '差分'), [
    shown.length > 0 && html`<pre>${shown}</pre>`,
    (!diff || lines.length > DIFF_LINES) && toRun(run.lang('The whole diff:', '差分の全体:'), ...words),
  ])
}

function failure(run: Run, { text, cause, repeats, file, proved, next }: Failing): Html {
  const times = run.lang(`repeated ${count(repeats.length, 'time')}`, `繰り返し ${repeats.length} 回`)
  const where = nameOf({ project: repeats[0].project, dir: '' })
  const proof = proved ? run.lang('shown by the transcript', '記録で確認') : run.lang('probably', '推定')
  const [en, ja] = STEPS[next.step]
  return html`<div class="row"><p>${text}</p><small title="${file}">${cause && html`<b>${run.lang(cause, CAUSES[cause])}</b> · `}${times} · ${where} · ${proof}</small>
${repeats.slice(-QUOTES).map(said)}<p class="run"><em>${run.lang(en, ja)}</em> ${next.command && html`<code>${next.command}</code>`}</p></div>`
}

function scoreView(run: Run, all: Week[]): Html {
  const rated = all.filter(({ rate }) => rate !== null)
  const stopped = all.reduce((sum, week) => sum + week.stopped, 0)
  const calls = html`<small class="legend">${run.lang(`${count(stopped, 'call')} stopped by guards`, `ガードが止めた呼び出し ${stopped} 件`)}</small>`
  if (rated.length < 2)
    return html`<p class="quiet">${run.lang(`Too little to plot: it takes two weeks of ${MIN_MESSAGES} messages.`, `データ不足: 発言が ${MIN_MESSAGES} 件ある週が 2 つ必要です。`)}</p>${calls}`
  const top = Math.max(1, ...rated.map(({ rate }) => rate ?? 0))
  const columns = all.map(({ week, rate, repeats, messages }) => {
    const title = `${week}: ${repeats}/${messages}`
    return html`<div role="img" aria-label="${title}" title="${title}">${rate ?? '–'}<i class="queued" style="height:${Math.round(((rate ?? 0) / top) * 60)}%"></i><time>${dayjs(week).format('M/D')}</time></div>`
  })
  return html`<div class="chart">${columns}</div>${calls}`
}

function changeView(run: Run, { id, time, label, steps, undone }: Morning['runs'][number], n: number): Html {
  const who = label === OTHERS ? run.lang('not by dream', 'dream 以外による変更') : label
  const title = `${timeOf(time)} · ${who}${undone ? run.lang(' · undone', ' · 取り消し済み') : ''}`
  const parts = steps.map(({ notes, diff, ...place }) => {
    const more = notes.length > NOTES && html`<li>… +${notes.length - NOTES}</li>`
    return html`<div class="row"><small>${nameOf(place)}</small><ul>${notes.slice(0, NOTES).map((note) => html`<li>${note}</li>`)}${more}</ul>${diffView(run, diff, 'history', id)}</div>`
  })
  const undo = !undone && toRun(run.lang('To undo:', '取り消すには:'), 'undo', id)
  return html`<details class="change"${n === 0 && html` open`}><summary>${title} <small>${clip(steps[0].notes[0] ?? '', 55)}</small></summary>${parts}${undo}</details>`
}

function gauges(run: Run, indexes: Morning['indexes']): Part {
  const rows = indexes.map((index) => {
    const { lines, chars, cut } = index
    const share = fullness(index)
    const size = run.lang(
      `${lines}/${MAX_LINES} lines, ${chars}/${MAX_CHARS} characters${cut ? `; ${count(cut, 'line')} not loaded` : ''}`,
      `${lines}/${MAX_LINES} 行、${chars}/${MAX_CHARS} 文字${cut ? `、${cut} 行は読み込まれません` : ''}`,
    )
    return html`<div class="gauge ${share > 1 ? 'over' : share > 0.8 && 'near'}"><span>${nameOf(index)}</span><b>${Math.round(share * 100)}%</b>${bar(share)}<small>${size}</small></div>`
  })
  const rest = rows.slice(INDEXES)
  return [
    rows.slice(0, INDEXES),
    rest.length > 0 && foldView(run.lang(`${rest.length} more`, `ほか ${rest.length} 件`), rest),
  ]
}

const outcome = (run: Run, { ok, messages, changes, usd }: Morning['nights'][number]): string =>
  run.lang(
    `${ok ? '' : 'failed, '}${count(messages, 'message')}, ${count(changes, 'change')}, $${usd.toFixed(2)}`,
    `${ok ? '' : '失敗、'}発言 ${messages} 件、変更 ${changes} 件、$${usd.toFixed(2)}`,
  )

/** One column a night, in order: a day may have several nights, or none. */
function chart(run: Run, nights: Morning['nights']): Html {
  const top = Math.max(1, ...nights.map(({ changes, queued }) => changes + queued))
  const columns = nights.map((night) => {
    const title = `${timeOf(night.time)}: ${outcome(run, night)}`
    const part = (kind: 'changes' | 'queued'): Html =>
      html`<i class="${kind}" style="height:${Math.round((night[kind] / top) * 80)}%"></i>`
    return html`<div role="img" aria-label="${title}" title="${title}">${night.ok ? night.changes + night.queued : html`<b>×</b>`}${part('queued')}${part('changes')}</div>`
  })
  return html`<div class="chart">${columns}</div><small class="legend"><i class="changes"></i>${run.lang('changes', '変更')}<i class="queued"></i>${run.lang('for review', 'レビュー待ちへ')}${nights.some(({ ok }) => !ok) && html`<b>×</b>${run.lang('failed', '失敗')}`}</small>`
}
