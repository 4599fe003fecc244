// Replaces an outdated fact in a store's working copy. The old words stay on the line as its history.
// Run: tsx supersede.ts FILE OLD NEW (prints the note as it would be)
import { bare, gist, shared, terms } from './compare.ts'
import { frontmatter } from './frontmatter.ts'
import { clip, inline, script, usageError } from './helpers.ts'
import { appendBlock, linksIn, splice } from './markdown.ts'
import { current, index, listTopic, type Of, put, REASON, saidOn, titleOf } from './notes.ts'
import { factsIn, INDEX, indexLines, pointsAt, type Store, storeOf, TOPICS, textOf } from './store.ts'

// A description or hook speaks of the old line when it shares more than this much of its words with it.
const ECHO = { onlyFact: 0, firstFact: 0.34, otherFact: 0.6 }
const HOOK_CHARS = 110

export function supersede(store: Store, change: Of<'supersede'>): string {
  const { file, old, day = saidOn(change) } = change.op
  const facts = factsIn(textOf(store, file))
  const line = facts.find(({ raw }) => current(raw).includes(old))
  if (!line) throw new Error(`${file} no longer says "${clip(old, 60)}"`)
  const previously = (words: string): string => `(Updated ${day}, previously: ${words})`
  const since = line.raw.match(/^\W*(\[\d{4}-\d\d-\d\d\])/)?.[1]
  const words = file === INDEX ? inline(change.text) : change.text
  const main = current(line.raw)
    .replace(old, () => words)
    .replace(/(?<=^\W*\[)\d{4}-\d\d-\d\d/, day)
  const history = `${previously(since ? `${old} ${since}` : old)}${line.raw.slice(current(line.raw).length)}`
  let text = splice(textOf(store, file), line.n, 1, `${main} ${history}`)
  put(store, file, text)
  if (file === INDEX) return file

  // The reasons, the description and the index speak of the old fact too.
  const isTopic = TOPICS.includes(file)
  const reasons = facts.filter(({ text }) => REASON.test(text))
  const place = line !== facts[0] ? 'otherFact' : facts.length > reasons.length + 1 ? 'firstFact' : 'onlyFact'
  const isExcerpt = (summary: string): boolean => gist(line.raw).includes(gist(summary.replace(/…$/, '')))
  const echoes = (summary: string): boolean =>
    isTopic
      ? gist(summary) !== '' && isExcerpt(summary)
      : shared(terms(summary), terms(old)) > terms(summary).size * ECHO[place]
  const replaced: string[] = []
  for (const { n, raw } of place === 'onlyFact' && old === bare(line.raw) ? reasons : [])
    if (n !== line.n) text = splice(text, n, 1, previously(raw))
  const { description = '' } = frontmatter(text).fields
  if (echoes(description)) {
    text = text.replace(
      /^description:.*(\r?\n[ \t]+.*)*/im,
      () => `description: ${JSON.stringify(clip(change.text, 200))}`,
    )
    replaced.push(description)
  }
  for (const { n, raw } of indexLines(store)) {
    const isCopy = gist(raw) === gist(line.raw)
    const fresh = isCopy
      ? { line: `- ${inline(bare(main))}`, was: [] }
      : pointsAt(store, raw).join() === file && repointed(raw, change, echoes)
    if (!fresh) continue
    put(store, INDEX, splice(textOf(store, INDEX), n, 1, fresh.line))
    replaced.push(...fresh.was)
  }
  for (const summary of new Set(replaced)) if (!isExcerpt(summary)) text = appendBlock(text, previously(summary))
  put(store, file, text)
  if (isTopic && store.style === 'topics') listTopic(store, file, day)
  else index(store, file)
  return file
}

/** A list item or table row with its hook brought up to date, and its title if that is outdated too. */
function repointed(
  raw: string,
  { op, text }: Of<'supersede'>,
  echoes: (summary: string) => boolean,
): { line: string; was: string[] } | undefined {
  const link = linksIn(raw)[0]?.source ?? op.file
  const at = raw.indexOf(link)
  if (at < 0 || /\p{L}/u.test(raw.slice(0, at))) return
  const cells = raw.trimStart().startsWith('|') ? / *(?<!\\)\|.*|$/ : /$/
  const [, gap, hook, rest] = raw.slice(at + link.length).match(`^([*\`]*[\\s—–:|-]*)(.*?)(${cells.source})$`) ?? []
  const title = link.match(/^\[(?!\[)(.*)\]\(/)?.[1] ?? ''
  if (!echoes(hook || title)) return
  const [before, after] = [terms(op.old), terms(text)]
  const own = [...terms(title)]
  const isOutdated =
    title &&
    (op.title || own.every((term) => before.has(term)) || own.some((term) => before.has(term) && !after.has(term)))
  const named = isOutdated ? link.replace(title, () => inline(clip(op.title ?? titleOf(text), 50))) : link
  return {
    line: `${raw.slice(0, at)}${named}${hook ? gap : ' — '}${inline(clip(text, HOOK_CHARS))}${rest}`,
    was: [hook || title],
  }
}

script(
  import.meta.url,
  'tsx supersede.ts FILE OLD NEW\n\nPrints a note with the words OLD superseded by NEW. Writes nothing.',
  {},
  ({ words: [file, old, text], project }) => {
    if (!text) throw usageError('Give a note, its old words and the new ones.')
    const store = storeOf(project)
    console.log(textOf(store, supersede(store, { op: { op: 'supersede', file, old }, text, evidence: [] })))
  },
)
