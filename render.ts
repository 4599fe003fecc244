// The morning page as one self-contained HTML text. Its look is in page.css.
// Run: tsx render.ts [DATE] [--project PATH] (prints the page)
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import dayjs from 'dayjs'
import MarkdownIt from 'markdown-it'
import { clip, count, dateArg, dayOf, lang, SKILL_DIR, script, tilde, timeOf } from './helpers.ts'
import { OTHERS } from './journal.ts'
import { type Morning, morning } from './morning.ts'
import { nameOf } from './projects.ts'
import type { Quote } from './quotes.ts'
import { commandLine, quote } from './setup.ts'
import { fullness, MAX_CHARS, MAX_LINES } from './store.ts'

const QUOTES = 2
const DIFF_LINES = 300
const NOTES = 12
const INDEXES = 6
const AXES = { relevance: '関連性', frequency: '頻度', recency: '新しさ', diversity: '多様性' }
const CAUSES = {
  'cut from the index': '索引の上限で切れていた',
  'not indexed': '索引になかった',
  'loaded and ignored': '読み込まれたが守られなかった',
}
// Runs in the browser. The page's policy allows this script and no other.
const BROWSER = `
const all = (selector, root = document) => [...root.querySelectorAll(selector)]
const [bar, line, copy] = all('#bar, #command, #copy')
const items = all('.item')
function update() {
  const words = ['--accept', '--reject'].flatMap((flag) => {
    const ids = all('input:checked').filter(({ name }) => name === flag).map(({ value }) => value)
    return ids.length ? [flag, ...ids] : []
  })
  line.textContent = [line.dataset.start, ...words].join(' ')
  copy.textContent = copy.dataset.copy
  bar.hidden = !words.length
}
addEventListener('pageshow', update)
addEventListener('change', ({ target }) => {
  for (const other of all('input', target.closest('.item'))) if (other !== target) other.checked = false
  update()
})
addEventListener('keydown', ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return
  const at = items.indexOf(document.activeElement.closest('.item'))
  const box = { a: 0, r: 1 }[key]
  if (box !== undefined && at >= 0) all('input', items[at])[box].click()
  if (box !== undefined || key === 'j') items[at + 1]?.focus()
  if (key === 'k') items[at - 1]?.focus()
  if (key === 'c' && !bar.hidden) copy.click()
})
copy.addEventListener('click', async () => {
  getSelection().selectAllChildren(line)
  await navigator.clipboard?.writeText(line.textContent)
  if (navigator.clipboard) copy.textContent = copy.dataset.copied
})
`

/** Only what `html` made is markup; any other value is escaped. */
type Html = { markup: string }
type Part = Html | string | number | false | undefined | Part[]

// Links and images stay as they were written, so nothing in a diary can lead to the network.
const markdown = new MarkdownIt({ html: false }).disable(['image', 'link', 'autolink', 'reference'])

function markupOf(part: Part): string {
  if (Array.isArray(part)) return part.map(markupOf).join('')
  if (part === false || part === undefined) return ''
  return typeof part === 'object' ? part.markup : markdown.utils.escapeHtml(String(part))
}

const html = (strings: TemplateStringsArray, ...parts: Part[]): Html => ({
  markup: String.raw({ raw: strings }, ...parts.map(markupOf)),
})
const prose = (text: string): Html =>
  html`<div class="prose">${{ markup: markdown.render(text.replace(/^<!-- dream \w+ -->$/gm, '')) }}</div>`
const fold = (summary: Part, body: Part): Html => html`<details><summary>${summary}</summary>${body}</details>`
const bar = (share: number): Html => html`<span class="bar"><i style="width:${Math.round(share * 100)}%"></i></span>`
const section = (id: string, title: Part, body: Part): Html =>
  html`<section id="${id}"><h2>${title}</h2>${body}</section>\n`

export function render(data: Morning): string {
  const { day, diary, entry, items, failing, runs, indexes, nights } = data
  const policy = `default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; script-src 'sha256-${createHash('sha256').update(BROWSER).digest('base64')}'`
  const copy = lang('Copy', 'コピー')
  const last = nights.at(-1)
  const tally = [
    html`<a href="#review">${lang(`${items.length} to review`, `レビュー待ち ${items.length} 件`)}</a>`,
    failing.length > 0 &&
      html`<a href="#failing">${lang(`${failing.length} failing`, `効いていない記憶 ${failing.length} 件`)}</a>`,
    last && html`<span>${lang('Last night: ', '昨夜: ')}${outcome(last)}</span>`,
  ]
  return html`<!doctype html>
<html lang="${lang('en', 'ja')}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>🌙 ${lang('Dream', '夢')} ${day}</title>
<style>${{ markup: fs.readFileSync(path.join(SKILL_DIR, 'page.css'), 'utf8') }}</style>
</head>
<body><main>
<header><h1>🌙 ${dayjs(day).toDate().toLocaleDateString(lang('en-GB', 'ja'), { dateStyle: 'full' })}</h1><p>${tally}</p></header>
${last?.errors.map((error) => html`<p class="error">${error}</p>`)}
<div id="diary">${prose(entry.body || lang('No dream yet.', 'まだ夢はありません。'))}${entry.day !== day && html`<small>${entry.day}</small>`}</div>
${review(data)}
${failing.length > 0 && section('failing', lang('Failing memories', '効いていない記憶'), failing.map(failure))}
${runs.length > 0 && section('changes', lang('What changed', '最近の変更'), runs.map(change))}
<div class="pair">
${indexes.length > 0 && section('indexes', lang('How full each index is', '索引の使用量'), gauges(indexes))}
${nights.length > 0 && section('nights', lang('Recent nights', '最近の夜'), chart(nights))}
</div>
${diary !== '' && html`<footer>${fold(lang('All of DREAMS.md', 'DREAMS.md の全文'), prose(diary))}</footer>`}
</main>
<aside id="bar" hidden><div><small>${lang('Paste this into a terminal', 'ターミナルに貼り付けて実行します')}</small>
<code id="command" data-start="${commandLine('promote.ts')}"></code></div>
<button id="copy" type="button" aria-live="polite" data-copy="${copy}" data-copied="${lang('Copied', 'コピー済み')}">${copy}</button></aside>
<script>${{ markup: BROWSER }}</script>
</body>
</html>
`.markup
}

const toRun = (label: string, ...words: string[]): Html =>
  html`<p class="run">${label} <code>${commandLine(...words)}</code></p>`

function review({ items, lines }: Morning): Html {
  const keys = html`<span class="keys"><kbd>j</kbd><kbd>k</kbd> ${lang('move', '移動')} <kbd>a</kbd> ${lang('accept', '承認')} <kbd>r</kbd> ${lang('reject', '却下')} <kbd>c</kbd> ${lang('copy', 'コピー')}</span>`
  const states: Record<string, string> = {
    open: lang('Tick it in DREAMS.md', 'DREAMS.md でチェックしてください'),
    accept: lang('Ticked: the next night saves it', '承認済み: 次の夜に保存します'),
    reject: lang('Rejected', '却下済み'),
  }
  return section('review', lang('Awaiting review', '昇格レビュー待ち'), [
    items.length > 0 && keys,
    items.map(card),
    lines.map(({ words, mark }) => html`<div class="row"><p>${words}</p><small>${states[mark]}</small></div>`),
    !items.length &&
      !lines.length &&
      html`<p class="quiet">${lang('Nothing to decide.', '決めることはありません。')}</p>`,
  ])
}

function card(item: Morning['items'][number]): Html {
  const { id, text, op, doubt, evidence, axes, score, diff } = item
  const box = (flag: string, label: string): Html =>
    html`<label class="${flag}"><input type="checkbox" name="--${flag}" value="${quote(id)}" aria-describedby="t${id}">${label}</label>`
  const bars = Object.entries(AXES).map(([axis, ja]) => {
    const share = axes?.[axis as keyof typeof AXES] ?? 0
    return html`<span role="img" aria-label="${lang(axis, ja)} ${share}" title="${share}">${lang(axis, ja)}${bar(share)}</span>`
  })
  const earlier = evidence.slice(0, -QUOTES)
  return html`<article class="item" tabindex="-1">
<div><small>${op.op === 'claude-md' ? html`<b class="target">→ ${tilde(op.file)}</b>` : nameOf(item)}</small>
<h3 id="t${id}">${text}</h3>${doubt && html`<p class="quiet">${doubt}</p>`}</div>
<div class="choice">${box('accept', lang('Accept', '承認'))}${box('reject', lang('Reject', '却下'))}</div>
${evidence.length > 0 && html`<div class="wide">${evidence.slice(-QUOTES).map(said)}</div>`}
${axes && html`<div class="axes wide">${bars}<b title="${lang('score', 'スコア')}">${score?.toFixed(2)}</b></div>`}
<div class="wide folds">${diffView(diff, 'apply.ts', id)}${earlier.length > 0 && fold(lang(count(earlier.length, 'more quote'), `ほかの発言 ${earlier.length} 件`), earlier.map(said))}</div>
</article>\n`
}

const said = ({ quote, time }: Quote): Html => html`<blockquote>${quote} <time>${dayOf(time)}</time></blockquote>`

/** `words` are the command that prints a diff which is missing or cut. */
function diffView(diff: string | undefined, ...words: string[]): Html {
  if (diff && !diff.startsWith('---')) return html`<p class="error">${diff}</p>`
  const lines = diff?.trimEnd().split('\n') ?? []
  const kind = (line: string): string =>
    /^(--- |\+\+\+ |@@)/.test(line) ? 'head' : ({ '+': 'plus', '-': 'minus' }[line[0]] ?? '')
  const shown = lines.slice(0, DIFF_LINES).map((line) => html`<span class="${kind(line)}">${line}\n</span>`)
  return fold(lang('Diff', '差分'), [
    shown.length > 0 && html`<pre>${shown}</pre>`,
    (!diff || lines.length > DIFF_LINES) && toRun(lang('The whole diff:', '差分の全体:'), ...words),
  ])
}

function failure({ text, cause, repeats, file, repaired }: Morning['failing'][number]): Html {
  const times = lang(`repeated ${count(repeats.length, 'time')}`, `繰り返し ${repeats.length} 回`)
  const where = nameOf({ project: repeats[0].project, dir: '' })
  return html`<div class="row"><p>${text}</p><small title="${file}"><b>${cause && lang(cause, CAUSES[cause])}</b> · ${times} · ${where}${repaired && html` · <em>${lang('now loaded', '修復済み')}</em>`}</small></div>`
}

function change({ id, time, label, steps, undone }: Morning['runs'][number], n: number): Html {
  const who = label === OTHERS ? lang('not by dream', 'dream 以外による変更') : label
  const title = `${timeOf(time)} · ${who}${undone ? lang(' · undone', ' · 取り消し済み') : ''}`
  const parts = steps.map(({ notes, diff, ...place }) => {
    const more = notes.length > NOTES && html`<li>… +${notes.length - NOTES}</li>`
    return html`<div class="row"><small>${nameOf(place)}</small><ul>${notes.slice(0, NOTES).map((note) => html`<li>${note}</li>`)}${more}</ul>${diffView(diff, 'history', id)}</div>`
  })
  const undo = !undone && toRun(lang('To undo:', '取り消すには:'), 'undo', id)
  return html`<details class="change"${n === 0 && html` open`}><summary>${title} <small>${clip(steps[0].notes[0] ?? '', 55)}</small></summary>${parts}${undo}</details>`
}

function gauges(indexes: Morning['indexes']): Part {
  const rows = indexes.map((index) => {
    const { lines, chars, cut } = index
    const share = fullness(index)
    const size = lang(
      `${lines}/${MAX_LINES} lines, ${chars}/${MAX_CHARS} characters${cut ? `; ${count(cut, 'line')} not loaded` : ''}`,
      `${lines}/${MAX_LINES} 行、${chars}/${MAX_CHARS} 文字${cut ? `、${cut} 行は読み込まれません` : ''}`,
    )
    return html`<div class="gauge ${share > 1 ? 'over' : share > 0.8 && 'near'}"><span>${nameOf(index)}</span><b>${Math.round(share * 100)}%</b>${bar(share)}<small>${size}</small></div>`
  })
  const rest = rows.slice(INDEXES)
  return [rows.slice(0, INDEXES), rest.length > 0 && fold(lang(`${rest.length} more`, `ほか ${rest.length} 件`), rest)]
}

const outcome = ({ ok, messages, changes, usd }: Morning['nights'][number]): string =>
  lang(
    `${ok ? '' : 'failed, '}${count(messages, 'message')}, ${count(changes, 'change')}, $${usd.toFixed(2)}`,
    `${ok ? '' : '失敗、'}発言 ${messages} 件、変更 ${changes} 件、$${usd.toFixed(2)}`,
  )

/** One column a night, in order: a day may have several nights, or none. */
function chart(nights: Morning['nights']): Html {
  const top = Math.max(1, ...nights.map(({ changes, queued }) => changes + queued))
  const columns = nights.map((night) => {
    const title = `${timeOf(night.time)}: ${outcome(night)}`
    const part = (kind: 'changes' | 'queued'): Html =>
      html`<i class="${kind}" style="height:${Math.round((night[kind] / top) * 80)}%"></i>`
    return html`<div role="img" aria-label="${title}" title="${title}">${night.ok ? night.changes + night.queued : html`<b>×</b>`}${part('queued')}${part('changes')}</div>`
  })
  return html`<div class="chart">${columns}</div><small class="legend"><i class="changes"></i>${lang('changes', '変更')}<i class="queued"></i>${lang('for review', 'レビュー待ちへ')}${nights.some(({ ok }) => !ok) && html`<b>×</b>${lang('failed', '失敗')}`}</small>`
}

script(import.meta.url, 'tsx render.ts [DATE]\n\nPrints the morning page.', {}, ({ words, project, json }) => {
  const page = render(morning(dateArg(words) ?? dayOf(), project))
  if (!json) console.log(page)
  return { page }
})
