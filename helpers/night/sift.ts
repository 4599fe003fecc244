// Sends each lesson that has new words where its fate says: to be watched, to review, or on to be saved.

import type { Change } from '../changes.ts'
import { isInvited } from '../journal/consent.ts'
import { type Fate, fate, isOpen, isSaved, type Lesson } from '../lesson.ts'
import { lessonsIn } from '../lessons/ledger.ts'
import { tilde } from '../locations.ts'
import { saidAgain } from '../memory/repeats.ts'
import { conflicts } from '../memory/rule-edits.ts'
import type { Store } from '../memory/store.ts'
import { within } from '../paths.js'
import { phrase } from '../phrases.ts'
import { record } from '../review/queue.ts'
import type { Item } from '../review/review-items.ts'
import { undecided } from '../review/review-lines.ts'
import { itemOf } from '../review/waiting.ts'
import type { Run } from '../run.ts'
import { putInReview, type Visit } from './visit.ts'

/** `toSave` may be written now. `cures` are the changes that new lessons call for, and those for rules that were repeated. */
type Sifted = { toSave: Item[]; cures: Change[] }

export function sift(run: Run, visit: Visit, store: Store): Sifted {
  const due = lessonsIn(run, store.dir).filter((lesson) => lesson.due)
  const repeated = due.filter(isSaved).map((lesson) => saidAgain(run, store, lesson))
  visit.lines.push(...repeated.flatMap(({ note }) => note ?? []))

  const open = due.filter(isOpen).map(withGuestDoubt(run, store))
  const fatedTo = (status: Fate['status']): Lesson[] => open.filter((lesson) => fate(lesson).status === status)
  const actedOn = (lesson: Lesson): Lesson => ({ ...lesson, due: undefined })
  record(run, [...repeated.map(({ lesson }) => lesson), ...fatedTo('watching').map(actedOn)])

  const isAuto = run.settings.DREAM_APPLY === 'auto'
  const held = isAuto ? fatedTo('waiting') : [...fatedTo('waiting'), ...fatedTo('saved')]
  putInReview(run, visit, held.map(actedOn))
  // A lesson that the checking call has not answered for stays due.
  const ready = isAuto ? fatedTo('saved').filter(({ checked }) => checked) : []

  const outdatedRules = [...ready, ...held].flatMap((lesson) => conflicts(run, lesson))
  return { toSave: itemsToSave(run, ready), cures: [...outdatedRules, ...repeated.flatMap(({ cure }) => cure ?? [])] }
}

/** A lesson that is in review already is saved in the words that the person left there, unless they have marked it. */
function itemsToSave(run: Run, lessons: Lesson[]): Item[] {
  const unmarked = lessons.some(({ status }) => status === 'waiting') ? undecided(run) : []
  return lessons.flatMap((lesson) => {
    if (lesson.status !== 'waiting') return itemOf(lesson, run.day)
    return unmarked.find(({ id }) => id === lesson.id) ?? []
  })
}

/**
 * An absolute DREAM_MEMORY_PATH is one project's memory: that of the project it lies in, or else of the first to save there.
 * A lesson of any other project gets a doubt, so that it goes to review.
 */
function withGuestDoubt(run: Run, { dir, sharers }: Store): (lesson: Lesson) => Lesson {
  if (run.settings.DREAM_MEMORY_TYPE === 'native' || !sharers.length) return (lesson) => lesson
  const owner = sharers.findLast((root) => within(root, dir)) ?? lessonsIn(run, dir).find(({ saved }) => saved)?.project
  const doubt = phrase`${tilde(dir)} is another project's memory, by DREAM_MEMORY_PATH`
  return (lesson) => {
    const isGuest = lesson.project !== owner && !isInvited(run, lesson.project ?? '')
    return isGuest && fate(lesson).status !== 'watching' ? { ...lesson, doubt: lesson.doubt ?? doubt } : lesson
  }
}
