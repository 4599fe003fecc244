// Builds HTML in which text is always masked and escaped, and the small elements that the whole page uses.
import MarkdownIt from 'markdown-it'
import { redact } from '../text/redact.ts'

/** Markup that is safe to put in a page as it is. */
export type Html = { markup: string }
/** What may go into a template. `false`, `undefined` and `null` add nothing, so `isShown && part` works. */
export type Piece = Html | string | number | false | undefined | null | Piece[]

// These comments mark dream's own sections in DREAMS.md, and mean nothing to a reader.
const SECTION_MARKER = /^<!-- dream \w+ -->$/gm

// Links and images stay as they were written, so nothing in a diary can lead to the network.
const markdown = new MarkdownIt({ html: false }).disable(['image', 'link', 'autolink', 'reference'])

/** A template tag. Every value that is not `Html` has its secrets masked and is escaped. */
export function html(strings: TemplateStringsArray, ...pieces: Piece[]): Html {
  return { markup: String.raw({ raw: strings }, ...pieces.map(markupOf)) }
}

function markupOf(piece: Piece): string {
  if (Array.isArray(piece)) return piece.map(markupOf).join('')
  if (piece === false || piece === undefined || piece === null) return ''
  if (typeof piece === 'object') return piece.markup
  return markdown.utils.escapeHtml(redact(String(piece)))
}

/** Skips the escaping. Never pass it text that a person or the model wrote. */
export const trusted = (markup: string): Html => ({ markup })

export function markdownView(text: string): Html {
  const visible = redact(text).replace(SECTION_MARKER, '')
  return html`<div class="prose">${trusted(markdown.render(visible))}</div>`
}

export function section(id: string, title: Piece, body: Piece): Html {
  return html`<section id="${id}"><h2>${title}</h2>${body}</section>\n`
}

/** Shows `summary`, and `body` only after a click. */
export function collapsed(summary: Piece, body: Piece): Html {
  return html`<details><summary>${summary}</summary>${body}</details>`
}

export const quiet = (text: Piece): Html => html`<p class="quiet">${text}</p>`
export const errorView = (text: string): Html => html`<p class="error">${text}</p>`

/** A horizontal bar, which is full when `share` is 1. */
export function bar(share: number): Html {
  return html`<span class="bar"><i style="width:${Math.round(share * 100)}%"></i></span>`
}
