// Turns a saved morning page into the record of a past night, on which nothing can be ticked or copied.

import type { Run } from '../run.ts'
import { html } from './html.ts'
import { dayLink } from './page-parts.ts'

// These are the parts of a page that act or that describe the present. A person's text is escaped, so it cannot match.
const LIVE_PARTS = {
  checkboxes: /<div class="choice">.*?<\/div>/,
  waitingList: /<a id="waiting"[\s\S]*?<\/a>/,
  knownList: /<section id="known">[\s\S]*?<\/section>/,
  foldedCommand: /<details class="corner">.*?<\/details>/,
  command: /<p class="run">.*?<\/p>/,
  keyboardHelp: /<span class="keys">.*?<\/span>/,
  nightLabel: /<span class="now">.*?<\/span>/,
  headerLinks: /<nav class="now">.*?<\/nav>/,
  wholeDiary: /<footer class="now">[\s\S]*?<\/footer>/,
  commandBarAndScript: /<aside id="bar"[\s\S]*<\/script>/,
  earlierPastLinks: /<nav class="past".*?<\/nav>/,
  nightLabelOfFirstRelease: /(?<=<span>)(?:Last night|昨夜): /,
}
const LIVE_SOURCES = Object.values(LIVE_PARTS).map(({ source }) => source)
const LIVE = new RegExp(LIVE_SOURCES.join('|'), 'g')

// The style is inline because the links also go into pages of release 0.1.0, whose style sheet has no rule for them.
const LINKS_STYLE = 'display:flex;flex-wrap:wrap;gap:0 1.25rem;margin-bottom:.75rem'

/** Removes the page's controls and links it to its neighbours. A page that is already past only gets new links. */
export function asPastPage({ t }: Run, page: string, previousDay?: string, nextDay?: string): string {
  const links = [
    dayLink(previousDay, t`Previous`),
    dayLink(nextDay, t`Next`),
    html`<a href="dreams.html#known">${t`Current lessons`}</a>`,
    html`<a href="dreams.html">${t`Today`}</a>`,
    html`<a href="index.html">${t`All nights`}</a>`,
  ]
  const warning = t`This is a record. Its lessons may have been changed or taken back since.`
  const notice = html`<p style="width:100%"><b>${t`A past night`}</b> · ${warning}</p>`
  const nav = html`<nav class="past" style="${LINKS_STYLE}">${notice}${links}</nav>`
  return page.replace(LIVE, '').replace('<header>', () => `<header>${nav.markup}`)
}
