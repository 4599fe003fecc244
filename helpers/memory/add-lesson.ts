// Writes a new lesson into a store's working copy, in the store's style.
import type { Change } from '../changes.ts'
import { newest } from '../lesson.ts'
import { dayOf } from '../text/days.ts'
import { addUnder, append } from '../text/line-edits.ts'
import { withPlainStart } from '../text/literal.ts'
import { redact } from '../text/redact.ts'
import { capital, inline } from '../text/text.ts'
import { freeName, header, type Of, put, slugOf } from './notes.ts'
import { addLine, headingFor, lessonLine, PROMOTED, QUICK, titleOf } from './pointers.ts'
import type { Store } from './store.ts'
import { listTopic, QUICK_ITEMS, quickReference } from './topics.ts'

/** The type of note for each kind of lesson, where the model named none. */
const TYPE_OF_KIND = {
  correction: 'feedback',
  preference: 'feedback',
  pattern: 'feedback',
  decision: 'project',
  fact: 'project',
}

/** The day on which a lesson was last said. */
export const saidOn = (store: Store, { evidence }: Change): string => dayOf(newest(evidence) || store.today)

/** Adds a lesson, and returns the file that holds it. A `promoted` one is listed under a heading of its own. */
export function add(store: Store, change: Of<'add'>, promoted: boolean): string {
  return store.style === 'typed' ? addAsNote(store, change, promoted) : addToTopic(store, change, promoted)
}

function addAsNote(store: Store, change: Of<'add'>, promoted: boolean): string {
  const { op, text, kind = 'fact' } = change
  const type = op.type ?? TYPE_OF_KIND[kind]
  const slug = slugOf(redact(op.topic ?? titleOf(change) ?? text))
  const file = freeName(store, `${type}_${slug}`, text)

  const paragraphs = [noteEntry(store, change)]
  if (op.why) paragraphs.push(`**Why:** ${op.why}`)
  if (op.how) paragraphs.push(`**How to apply:** ${op.how}`)
  put(store, file, `${header(file, text, type)}${paragraphs.join('\n\n')}\n`)
  addLine(store, lessonLine(file, change), promoted ? PROMOTED : headingFor(type))
  return file
}

function noteEntry(store: Store, change: Change): string {
  const days = [...new Set(change.evidence.map(({ time }) => dayOf(time)))]
  const earlier = days.slice(0, -1)
  const alsoSaid = earlier.length ? `; also said ${earlier.join(', ')}` : ''
  return `${withPlainStart(change.text)} (from session ${saidOn(store, change)}${alsoSaid})`
}

function addToTopic(store: Store, change: Change, promoted: boolean): string {
  const { text, kind = 'fact' } = change
  const file = `${kind}s.md`
  const day = saidOn(store, change)
  const confidence = change.doubt ? 'medium' : 'high'
  const entry = `- [${day}] ${text} (source: session, confidence: ${confidence})`

  const before = store.files.get(file) ?? `# ${capital(kind)}s\n\n`
  // The end of a file with sections belongs to the last of them, which may be "No longer true".
  const hasSections = /^##+ /m.test(before)
  put(store, file, hasSections ? addUnder(before, 'From sessions', entry) : append(before, entry))
  listTopic(store, file, day)
  if (promoted) addLine(store, lessonLine(file, change), PROMOTED)
  else if (quickReference(store).length < QUICK_ITEMS) addLine(store, `- ${inline(text)}`, QUICK)
  return file
}
