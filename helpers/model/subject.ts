// Works out which lesson, or which line of memory or of an instruction file, a claim is about.
import dayjs from 'dayjs'
import {
  isForAll,
  isForGood,
  isPersonal,
  isSaved,
  type Lesson,
  MAX_TEXT_CHARS,
  newLesson,
  saysSame,
  sharesEvidence,
} from '../lesson.ts'
import { findLine, keyOf, type Spot, spotsOf, stands } from '../lessons/find-line.ts'
import { expand } from '../locations.ts'
import { dateOf } from '../memory/line-dates.ts'
import { INDEX, isArchive, notes, type Store, textOf, typeOf } from '../memory/store.ts'
import { pointsAt } from '../memory/store-links.ts'
import { bare, gist } from '../text/compare.ts'
import { isPointer } from '../text/links.ts'
import { redact } from '../text/redact.ts'
import { bodyOf, partsOf, REASON, statementsIn } from '../text/statements.ts'
import { linesOf } from '../text/text.ts'
import type { Claimed, Relation, Situation } from './claims.ts'
import type { Checked } from './quotes.ts'

// Fewer characters than this could be in any line.
const MIN_CITED_CHARS = 4
// These words come before the lesson in a message such as "Remember that we use pnpm".
const REQUEST = /^(please )?(remember( that)?[:,]? )?/i

export type Subject = {
  /** Undefined if the claim is about nothing that is known. */
  about?: Lesson
  relation: Relation
  /** Whether `about` is the line that the model cited, and not a lesson that it named by id. */
  isCitedLine: boolean
}

/** The lessons of the situation's project. In a store that projects share, what one is told changes nothing for another. */
export const ownLessons = (situation: Situation): Lesson[] =>
  situation.lessons.filter((lesson) => isOwn(situation, lesson))

function isOwn({ place, store }: Situation, lesson: Lesson): boolean {
  const { dir, project } = lesson
  // A lesson for all projects is every project's, unless it was only offered.
  if (isForAll(lesson) && lesson.saved) return true
  return dir === place.dir && (project === place.project || !store?.sharers.includes(project ?? ''))
}

/** A claim that repeats a personal lesson of another project takes that lesson's text, so that the two can be joined. */
export function borrowed(claim: Claimed, checked: Checked, situation: Situation): [Claimed, Checked] {
  const other = situation.lessons.find((one) => one.id === claim.lesson && !isOwn(situation, one))
  if (!other || !isPersonal(other) || claim.relation !== 'repeats') return [claim, checked]
  return [
    {
      ...claim,
      lesson: undefined,
      relation: undefined,
      scope: claim.scope ?? 'person',
      widens: claim.widens || other.widens,
    },
    { ...checked, text: other.text, said: `${checked.said}\n${other.text}` },
  ]
}

export function subjectOf(claim: Claimed, checked: Checked, situation: Situation): Subject {
  const line = citedLine(situation, claim)
  const byId = ownLessons(situation).find(({ id }) => id === claim.lesson)
  const named = byId ?? (line && isOwn(situation, line) ? line : undefined)
  const twin = twinOf(checked, situation)
  const { relation = 'repeats' } = claim
  const subject = (about: Lesson | undefined, relation: Relation): Subject => ({
    about,
    relation,
    isCitedLine: about === line,
  })

  // To withdraw a lesson, the model may well give that lesson's own text.
  const withdrawn = relation === 'withdraws' ? (named ?? twin) : undefined
  if (withdrawn && saysSame(withdrawn, checked)) return subject(withdrawn, 'withdraws')
  // A change to a named lesson is taken as the model gives it, unless its text is one that the person has turned down.
  const changesNamed = named && relation !== 'new' && relation !== 'repeats' && !saysSame(named, checked)
  if (changesNamed && (twin?.status !== 'rejected' || twin === named)) return subject(named, relation)
  return subject(twin ?? (relation === 'new' ? undefined : named), 'repeats')
}

/** The same text, or the same words of the person's, are the same lesson, whatever the model says. */
function twinOf(checked: Checked, situation: Situation): Lesson | undefined {
  const own = ownLessons(situation)
  const same = own.filter((one) => saysSame(one, checked) && one.status !== 'superseded')
  return (
    same.find(isSaved) ??
    own.find((one) => isRequestFor(one, checked)) ??
    own.find((one) => isForGood(one) && sharesEvidence(one.evidence, checked.evidence)) ??
    same.at(-1) ??
    lineThatSays(situation, checked.text)
  )
}

/** Whether the claim comes from the message that led to `lessons add` or `lessons edit`, however the model words it. */
function isRequestFor(lesson: Lesson, { evidence }: Checked): boolean {
  if (!lesson.isVerbatim || !isSaved(lesson)) return false
  const givenAt = lesson.edited ?? lesson.saved ?? ''
  const wordings = [lesson.text, ...(lesson.formerly ?? [])]
  return evidence.every(({ quote, time }) => {
    if (time > givenAt) return false
    const said = quote.replace(REQUEST, '')
    // The quote is one sentence, and the lesson may have several.
    return wordings.some((text) => stands(text, { text: said }))
  })
}

/** The words that the model cited in this text, widened to whole clauses. Undefined unless they point at one place. */
export function citedSpot(content: string, words = ''): Spot | undefined {
  if (gist(words).length < MIN_CITED_CHARS) return undefined
  const answer = findLine(content, { text: words, isCited: true })
  if (answer.is === 'here') return pastLineEnd(content, answer.spots[0], words)
  return answer.is === 'unsure' && answer.around.length === 1 ? answer.around[0] : undefined
}

/** The model cites from one line. If it cites all of a line whose sentence is wrapped on to the next, it means the sentence. */
function pastLineEnd(content: string, spot: Spot, words: string): Spot {
  const lines = linesOf(content).slice(spot.n, spot.n + spot.length - 1)
  if (!lines.some((line) => keyOf(line) === keyOf(words))) return spot
  const sentence = partsOf(spot.text).find(({ end }) => end >= spot.end)
  return { ...spot, end: sentence?.end ?? spot.end }
}

function citedLine(situation: Situation, { file, line }: Claimed): Lesson | undefined {
  const { store, rules } = situation
  if (!store) return undefined
  if (!file) return lineThatSays(situation, line ?? '')
  const content = isArchive(file) ? undefined : (store.files.get(file) ?? rules?.get(file))
  const spot = citedSpot(content ?? '', line)
  return spot && lessonAt(situation, store, file, spot)
}

/** The line of memory, or of an instruction file, that says just this. */
function lineThatSays(situation: Situation, text: string): Lesson | undefined {
  const { store, rules } = situation
  if (!store || gist(text).length < MIN_CITED_CHARS) return undefined
  const inMemory = [...notes(store), INDEX].map((name) => [name, textOf(store, name)])
  for (const [file, content] of [...inMemory, ...(rules ?? [])]) {
    const spot = spotsOf(content, { text }).find((one) => one.isWhole && !isPointer(one.text))
    if (spot) return lessonAt(situation, store, file, spot)
  }
}

/** The lesson that a line is. A line that someone else wrote becomes a saved lesson when it is first named. */
function lessonAt({ lessons, place, time }: Situation, store: Store, name: string, spot: Spot): Lesson {
  // A pointer stands for its note, if that says one thing.
  const [note] = name === INDEX && isPointer(spot.text) ? pointsAt(store, spot.text) : []
  const facts = note ? statementsIn(textOf(store, note)).filter(({ text }) => !REASON.test(text)) : []
  const file = facts.length === 1 ? note : expand(name)
  const line = facts.length === 1 ? facts[0].text : spot.text
  const words = note && file === INDEX ? line.slice(bodyOf(line).start) : line
  const text = redact(bare(words)).slice(0, MAX_TEXT_CHARS)
  const known = lessons.find((one) => one.dir === place.dir && isSaved(one) && saysSame(one, { text }))
  if (known) return known
  // Claude Code often saves a note in the session where the rule was given, and that is no repeat.
  const { day, sure } = dateOf(store, file, line)
  const saved = (sure ? dayjs(day).endOf('day') : dayjs(store.times.get(file) ?? 0)).toISOString()
  const kind = ['project', 'reference', 'user'].includes(typeOf(store, file) ?? '') ? 'fact' : 'preference'
  return newLesson(place, text, saved < time ? saved : time, { status: 'saved', kind, file, saved })
}
