// The files in DREAM_VIEWER_DIR: dreams.html is how things stand, each dreams-DATE.html a night's record, and index.html lists them.

import { listDir } from './disk.ts'
import { dayOfNight, morning } from './morning.ts'
import { allNights, type NightRecord } from './nights.ts'
import { pastLinks, render } from './page.ts'
import { type Run, unlessUnreadable, viewerPath } from './run.ts'
import { EPOCH } from './text.ts'

const CURRENT = 'dreams.html'
const ENTRY = /<li><a href="dreams-([\d-]{10})\.html">.*?<\/li>/g
// All that acts or says "now", also in a page of release 0.1.0. A person's text is escaped, so it cannot match.
const LIVE =
  /<div class="choice">.*?<\/div>|<p class="run">.*?<\/p>|<span class="keys">.*?<\/span>|<(span|nav) class="now">.*?<\/\1>|<footer class="now">[\s\S]*?<\/footer>|<aside id="bar"[\s\S]*<\/script>|<nav class="past".*?<\/nav>|(?<=<span>)(?:Last night|昨夜): /g
const NEW_INDEX = `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Dreams</title>
<body style="font: 1.1rem/2 system-ui, sans-serif; max-width: 40rem; margin: 3rem auto">
</body>
`

export type Written = { day: string; file: string; files: string[]; awaiting: number }
/** `day` asks for that day's record. `tonight` is a night that is not on record yet. */
type Wanted = { day?: string; project?: string; tonight?: NightRecord[] }

const nameOfDay = (day: string): string => `dreams-${day}.html`

export function writePages(run: Run, { day: asked, project, tonight = [] }: Wanted): Written {
  const texts = new Map<string, string>()
  const read = (name: string): string => texts.get(name) ?? unlessUnreadable(run, viewerPath(run, name)) ?? ''
  const known = listDir(viewerPath(run)).flatMap((name) => name.match(/^dreams-([\d-]{10})\.html$/)?.[1] ?? [])
  const wanted = asked && [asked, run.today()].sort()[0]
  const dreamt = [...allNights(run), ...tonight].map(dayOfNight)
  const current =
    [...known, ...dreamt, wanted || EPOCH]
      .filter((day) => day <= run.today())
      .sort()
      .at(-1) ?? run.today()
  const days = [...new Set([...known, ...(wanted ? [wanted] : [])])].filter((day) => day <= current).sort()

  const data = morning(run, current, false, wanted && wanted < current ? undefined : project, tonight)
  const now = render(
    run,
    data,
    days.findLast((day) => day < current),
  )
  // One project's page never takes the place of a whole record.
  const isKept = known.includes(current) && Boolean(data.only)
  if (days.includes(current) && !isKept) texts.set(nameOfDay(current), now)
  texts.set(CURRENT, now)
  if (wanted && wanted < current && !known.includes(wanted))
    texts.set(nameOfDay(wanted), render(run, morning(run, wanted, true, project)))
  // Only a new day changes the links of the others, or makes another one past.
  const isNew = wanted && !known.includes(wanted)
  const pastDays = days.filter((day) => day < current)
  for (const day of isNew ? pastDays : pastDays.slice(-1)) {
    const at = days.indexOf(day)
    const text = frozen(run, read(nameOfDay(day)), days[at - 1], days[at + 1])
    if (text !== read(nameOfDay(day))) texts.set(nameOfDay(day), text)
  }
  try {
    const index = run.read(viewerPath(run, 'index.html')) || NEW_INDEX
    if (wanted && !index.includes(nameOfDay(wanted))) texts.set('index.html', withEntry(index, wanted))
    else if (index === NEW_INDEX) texts.set('index.html', index)
  } catch (error) {
    run.warn(`The page is not listed. ${(error as Error).message}`)
  }
  try {
    // Private, since the page quotes the person.
    for (const [name, text] of texts) run.save(viewerPath(run, name), text, 0o600)
  } catch (error) {
    throw new Error(`${(error as Error).message} Or set DREAM_VIEWER_DIR to a writable folder.`)
  }
  const file = viewerPath(run, !wanted || (isKept && wanted === current) ? CURRENT : nameOfDay(wanted))
  return {
    day: wanted || current,
    file,
    files: [...texts.keys()].map((name) => viewerPath(run, name)),
    awaiting: data.items.length,
  }
}

/** A page as the record of a past night: its controls go, and links to its neighbours come. */
const frozen = (run: Run, page: string, before?: string, after?: string): string =>
  page.replace(LIVE, '').replace('<header>', () => `<header>${pastLinks(run, before, after)}`)

/** Adds a day among the other days, newest first, and changes no other byte. */
function withEntry(index: string, day: string): string {
  const eol = index.includes('\r\n') ? '\r\n' : '\n'
  const entry = `<li><a href="dreams-${day}.html">🌙 ${day}</a></li>`
  const insert = (at: number, text: string): string => index.slice(0, at) + text + index.slice(at)
  const days = [...index.matchAll(ENTRY)]
  const [older, last] = [days.find(([, other]) => other < day), days.at(-1)]
  if (older) return insert(older.index, entry + eol)
  if (last) return insert(last.index + last[0].length, eol + entry)
  const end = [...index.matchAll(/<\/body\s*>/gi)].at(-1)?.index ?? index.length
  return insert(end, ['<ul class="dreams">', entry, '</ul>', ''].join(eol))
}
