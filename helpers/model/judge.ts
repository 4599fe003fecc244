// The one judge, for light and deep: turns a claim of the model's into changes of the ledger. It reads and writes no file.
// The model says what a claim means and what it is about. Code checks ids, quotes, times and literals.
//
// quotes.ts has already checked the claim's quotes. subject.ts then finds the lesson that it is about, and the status
// of that lesson and the claim's relation to it choose one of the functions below. The judge saves nothing in memory:
// a lesson that it marks `due` goes where `fate` in helpers/lesson.ts says, when consolidate next runs.
import { isAbsolute } from 'node:path'
import { chore, type Op, type Quote } from '../changes.ts'
import {
  isForAll,
  isForGood,
  isLive,
  isOpen,
  isPersonal,
  joined,
  type Lesson,
  moved,
  newest,
  newLesson,
  quotesAlone,
  saysSame,
  sharesEvidence,
} from '../lesson.ts'
import { holdsMoreThan, spotsOf, stands, takenBy, wordsAt } from '../lessons/find-line.ts'
import { isInOwnRuleFile } from '../lessons/place.ts'
import { tilde } from '../locations.ts'
import { dateOf, writtenOn } from '../memory/line-dates.ts'
import { INDEX, textOf } from '../memory/store.ts'
import { type Phrase, part, phrase } from '../phrases.ts'
import { everywhereFile } from '../projects/destinations.ts'
import { WEEK } from '../sources/sessions.ts'
import { fold, gist } from '../text/compare.ts'
import { addDays, dayOf } from '../text/days.ts'
import { sentence } from '../text/markdown.ts'
import { holdsSecret } from '../text/redact.ts'
import { factsIn, quoted } from '../text/statements.ts'
import { clip, hash, oneLine } from '../text/text.ts'
import type { Claimed, Relation, Ruling, Situation } from './claims.ts'
import { flips } from './denials.ts'
import { doubtOf, TIME, unsaid } from './doubts.ts'
import type { Checked } from './quotes.ts'
import { forAllProjects } from './shared-rules.ts'
import { citedSpot, ownLessons, subjectOf } from './subject.ts'

// One message may replace this many lines with nobody watching.
const MAX_REPLACED = 3
const MANY = phrase`it would replace many lines`
const TITLE_CHARS = 32

const nothing = (note: string): Ruling => ({ note, changed: [] })

/**
 * Decides what one claim changes. The first case that applies wins: its quotes are known, it is new, it was turned down,
 * it changes a lesson for all projects, it says a lesson again, or it goes against one.
 * `earlier` is the ledger as it was before this answer.
 */
export function judge(claim: Claimed, checked: Checked, situation: Situation, earlier: readonly Lesson[]): Ruling {
  const known = earlier.filter((one) => one.dir === situation.place.dir || (isForAll(one) && one.saved))
  const isKnown = (quote: Quote): boolean => known.some((one) => sharesEvidence(one.evidence, [quote]))
  if (checked.evidence.every(isKnown)) return nothing('Noted before')

  const { about, relation, isCitedLine } = subjectOf(claim, checked, situation)
  // `fresh` is the claim as a lesson of its own. A change to a lesson may keep the names and numbers in its old text.
  const isChangeOfLive = about && isLive(about) && relation !== 'repeats'
  const fresh = lessonOf(claim, checked, situation, isChangeOfLive ? about.text : '')
  const citedRule = outdatedRule(claim, situation)

  if (!about || about.status === 'superseded')
    return unheardOf({ ...fresh, outdates: citedRule ? [citedRule] : undefined }, situation)
  if (about.status === 'rejected') return turnedDown(about, fresh, relation)

  // A personal change to a lesson for all projects is for all of them. Any other is an exception in this project.
  if (about.file === everywhereFile() && isPersonal(fresh) && isSureChange(about, fresh, relation))
    return changedForAll(about, fresh, relation)

  if (relation === 'repeats' || relation === 'extends') {
    const isLater = newest(fresh.evidence) >= lastWordOn(about)
    const isReworded = relation === 'extends' && isLater && !flips(about.text, fresh.text)
    if (isOpen(about)) return grown(about, fresh, checked.said, isReworded)
    return repeated(about, fresh, isReworded && dropsNothing(about, fresh), situation)
  }

  // What is left replaces, conflicts with or withdraws a lesson. Only later words can do that.
  if (lastWordOn(about) >= newest(fresh.evidence)) return nothing(`Older than "${clip(about.text, 60)}"`)
  if (isOpen(about)) return overtaken(about, { ...fresh, outdates: about.outdates }, relation)
  // From here on, the lesson is a saved one. A withdrawal that only restates it has no words to put in its place.
  if (relation === 'withdraws' && saysSame(about, fresh)) return withdrawn(about, fresh)
  // Of a cited line, only the cited words are outdated.
  const outdated = [isCitedLine && citedRule ? undefined : about.text, citedRule, ...(about.outdates ?? [])]
  const outdates = [...new Set(outdated.filter((text) => text !== undefined))]
  return contradicted(about, { ...fresh, outdates }, claim, situation)
}

/** When the person last said a lesson, or gave it its words with `lessons edit`. */
function lastWordOn({ evidence, isVerbatim, edited = '' }: Lesson): string {
  return isVerbatim && edited > newest(evidence) ? edited : newest(evidence)
}

/** The claim as a new lesson. Its names, numbers and paths must come from the person's words, or from the `old` text that it changes. */
function lessonOf(claim: Claimed, { text, evidence, said }: Checked, { place, time }: Situation, old: string): Lesson {
  const { kind, explicit, relevance, command, path, until = '' } = claim
  const known = `${said}\n${old}`
  // A title is loaded in every session, so it may only name the subject.
  const title = oneLine(claim.title ?? '')
  const isTitle = title.length <= TITLE_CHARS && !unsaid(title, known) && !holdsSecret(title) && !flips(text, title)
  const why = oneLine(claim.why ?? '')
  const isQuoted = evidence.some(({ quote, doubt }) => !doubt && fold(quote).includes(fold(why)))
  const isReason = isQuoted && !gist(text).includes(gist(why))
  const isLastDay = until === dayOf(until) && until >= dayOf(newest(evidence)) && TIME.test(fold(said))
  return newLesson(place, text, time, {
    kind,
    explicit,
    relevance,
    evidence,
    due: true,
    doubt: doubtOf(text, known, evidence),
    until: isLastDay ? until : undefined,
    stop: command || path ? { command, path } : undefined,
    widens: claim.widens || undefined,
    scope: claim.scope,
    remind: claim.remind,
    needsGoAhead: claim.needsGoAhead,
    op: { op: 'add', title: isTitle && title ? title : undefined, why: isReason ? why : undefined },
  })
}

/** The words of an instruction file that the claim cites as outdated. */
function outdatedRule({ relation, file = '', line }: Claimed, { rules }: Situation): string | undefined {
  if (relation !== 'replaces' && relation !== 'conflicts' && relation !== 'withdraws') return undefined
  const spot = citedSpot(rules?.get(file) ?? '', line)
  return spot && oneLine(wordsAt(spot))
}

/** A claim about no lesson, or about a superseded one, is a new lesson, unless the person has since moved on from just these words. */
function unheardOf(fresh: Lesson, situation: Situation): Ruling {
  const own = ownLessons(situation)
  const isFresh = (text = ''): boolean => saysSame(fresh, { text })
  function endOf(lesson: Lesson): string {
    if (lesson.formerly?.some(isFresh)) return lesson.edited ?? ''
    if (lesson.status !== 'superseded' || !isFresh(lesson.text)) return ''
    const successor = own.findLast((one) => isFresh(one.replaced) && one.evidence.length)
    return successor ? newest(successor.evidence) : lesson.time
  }
  if (own.some((lesson) => endOf(lesson) > newest(fresh.evidence))) return nothing('Older than later words')
  return { note: 'New', changed: [fresh] }
}

/** The claim is about a lesson that the person rejected, forgot, deleted or undid. */
function turnedDown(about: Lesson, fresh: Lesson, relation: Relation): Ruling {
  const isWithdrawn = relation === 'withdraws' && saysSame(about, fresh)
  if (!isForGood(about) && newest(fresh.evidence) > about.time && !isWithdrawn)
    return { note: 'Said again', changed: [{ ...fresh, id: about.id }] }
  // It takes the new quotes, so that deep does not offer them again.
  const keptOut = { ...about, evidence: joined(about.evidence, fresh.evidence) }
  if (relation === 'repeats' || isWithdrawn) return { note: `Kept out, as it was ${about.why}`, changed: [keptOut] }
  const doubt = phrase`it resembles "${clip(about.text, 60)}", which was ${part(about.why ?? 'rejected')}`
  return { note: 'New', changed: [{ ...fresh, isContested: true, doubt }] }
}

/** A lesson that is not saved yet was said again. It gains the quotes, and with `isReworded` the new wording. */
function grown(about: Lesson, fresh: Lesson, said: string, isReworded: boolean): Ruling {
  const evidence = joined(about.evidence, fresh.evidence)
  const { text, until } = isReworded && !about.isVerbatim ? fresh : about
  // New words may bear out a detail that was in doubt. They do not settle a conflict or a rejection.
  const keepsDoubt = about.op?.op === 'supersede' || about.op?.op === 'claude-md' || about.isContested
  const ownQuotes = evidence.filter(({ doubt }) => !doubt).map(({ quote }) => quote)
  const known = [said, about.doubt ? '' : about.text, ...ownQuotes].join('\n')
  const lesson = {
    ...about,
    text,
    until,
    evidence,
    doubt: (keepsDoubt ? about.doubt : undefined) ?? doubtOf(text, known, fresh.evidence),
    explicit: about.explicit || (fresh.explicit && fresh.evidence.some(({ doubt }) => !doubt)),
    widens: about.widens || fresh.widens,
    scope: fresh.scope === 'everywhere' || isReworded ? fresh.scope : about.scope,
    remind: fresh.remind ?? about.remind,
    needsGoAhead: about.needsGoAhead || fresh.needsGoAhead,
    due: true,
    checked: undefined,
  }
  return { note: isReworded ? 'Extended' : 'Said again', changed: [lesson] }
}

/** A new wording of a saved lesson must keep its names and numbers, and most of its length. Only its last day may change. */
function dropsNothing(about: Lesson, fresh: Lesson): boolean {
  const movesLastDay = about.until && fresh.until && about.until !== fresh.until
  return Boolean(movesLastDay) || (fresh.text.length > about.text.length * 0.8 && !unsaid(about.text, fresh.text))
}

/** A saved lesson was said again, which counts at once. A fuller wording is a lesson of its own until memory has it. */
function repeated(about: Lesson, fresh: Lesson, isFuller: boolean, { lessons, store, time }: Situation): Ruling {
  const end = (lesson: Lesson): Lesson => moved(lesson, 'superseded', time)
  const evidence = joined(about.evidence, fresh.evidence)
  const counted = {
    ...about,
    evidence,
    due: true,
    stop: fresh.stop ?? about.stop,
    scope: fresh.scope === 'everywhere' ? fresh.scope : (about.scope ?? fresh.scope),
    remind: fresh.remind ?? about.remind,
    needsGoAhead: about.needsGoAhead || fresh.needsGoAhead,
  }
  // They went back to it, so what they said against it in between is over.
  const isBetween = (one: Lesson): boolean => !one.extends && newest(one.evidence) < newest(fresh.evidence)
  const settled = [counted, ...replacing(lessons, about).filter(isBetween).map(end)]
  // A lesson with two copies keeps its words, since no night writes the one in the repository.
  if (!isFuller || about.alsoIn) return { note: 'Repeated', changed: settled }
  if (isInOwnRuleFile(about) && about.file && !isForAll(about)) {
    const op = { op: 'claude-md', file: about.file, old: about.text } as const
    const doubt = phrase`for ${tilde(about.file)}, which still says "${clip(about.text, 80)}"`
    return { note: 'Extended', changed: [{ ...fresh, explicit: true, op, doubt }, ...settled] }
  }
  // A line that someone else wrote keeps its words, and the fuller wording is saved beside it.
  if (!about.run || !about.file || !store?.files.has(about.file))
    return { note: 'Extended', changed: [fresh, ...settled] }
  const olderDrafts = lessons.filter((one) => one.extends === about.id && isOpen(one))
  const op = { op: 'supersede', file: about.file, old: about.text } as const
  const draft = { ...fresh, explicit: true, extends: about.id, op, doubt: doubtOfRewording(about, fresh) }
  return { note: 'Extended', changed: [draft, ...settled, ...olderDrafts.map(end)] }
}

/** Words that the person gave a lesson themselves are changed only with their approval. */
const doubtOfRewording = (about: Lesson, fresh: Lesson): Phrase | undefined =>
  about.isVerbatim ? phrase`it rewords "${clip(about.text, 80)}", which you wrote` : fresh.doubt

function isSureChange(about: Lesson, fresh: Lesson, relation: Relation): boolean {
  if (newest(fresh.evidence) <= lastWordOn(about) || fresh.until) return false
  return (
    relation === 'replaces' || (relation === 'extends' && !flips(about.text, fresh.text) && dropsNothing(about, fresh))
  )
}

/** The new wording is a lesson for all projects too, and takes the old one's line. */
function changedForAll(about: Lesson, fresh: Lesson, relation: Relation): Ruling {
  const lesson = forAllProjects(fresh, about.text)
  if (relation === 'replaces') return { note: 'Replaces', changed: [{ ...lesson, outdates: [about.text] }] }
  return {
    note: 'Extended',
    changed: [
      {
        ...lesson,
        explicit: true,
        evidence: joined(about.evidence, fresh.evidence),
        doubt: doubtOfRewording(about, fresh),
      },
    ],
  }
}

/** The open lessons that are to take the place of these saved words, or of a part of them. */
function replacing(lessons: Lesson[], { dir, file, text }: Lesson): Lesson[] {
  return lessons.filter((one) => {
    const { op } = one
    if (!isOpen(one) || one.dir !== dir || op?.op !== 'supersede') return false
    return op.file === file && stands(text, { text: op.old, isCited: true })
  })
}

/** Later words go against a lesson that was never saved. */
function overtaken(about: Lesson, fresh: Lesson, relation: Relation): Ruling {
  const isSure = relation !== 'conflicts' && fresh.evidence.some(({ doubt }) => !doubt)
  if (!isSure && saysSame(about, fresh)) return nothing('Not clearly withdrawn')
  if (!isSure)
    return { note: 'Conflicts', changed: [{ ...fresh, doubt: phrase`it conflicts with "${clip(about.text, 80)}"` }] }
  const gone = moved(about, 'superseded', newest(fresh.evidence))
  if (relation === 'withdraws')
    return { note: 'Withdrawn', changed: [{ ...gone, evidence: joined(gone.evidence, fresh.evidence) }] }
  // What the first was to replace in memory, the second now does.
  const heir = about.op?.op === 'supersede' ? { ...fresh, op: about.op, doubt: about.doubt ?? fresh.doubt } : fresh
  return { note: 'Replaces', changed: [heir, gone] }
}

/** The person took a saved lesson back, with nothing in its place. Its removal is for them to decide. */
function withdrawn(about: Lesson, fresh: Lesson): Ruling {
  const evidence = quotesAlone(fresh)
  const { id, text, file = INDEX } = about
  // Like an undone lesson, and unlike a forgotten one, it may be learned again from later words.
  const op: Op = isAbsolute(file)
    ? { op: 'amend', file, old: text, remove: true }
    : { op: 'forget', file, line: text, why: 'undone' }
  const label = phrase`Remove from ${tilde(file)}: ${quoted(text)}`
  const removal = chore(op, label, phrase`you seem to have taken it back`, hash(id, evidence[0].id))
  return {
    note: 'Withdrawn',
    changed: [about],
    offer: { ...removal, evidence, withdraws: { id, time: newest(evidence) } },
  }
}

/** Later words go against a saved lesson. Nothing leaves memory unattended unless they clearly take its place. */
function contradicted(about: Lesson, fresh: Lesson, claim: Claimed, situation: Situation): Ruling {
  const { lessons, store, time } = situation
  const { file = '' } = about
  const content = store && !store.readOnly.has(file) ? textOf(store, file) : ''
  const [spot] = spotsOf(content, about, takenBy(lessons))
  if (!store || !spot) return cannotOverwrite(file, fresh, situation)

  // Of a line that says several things, only the cited part is replaced.
  const cited = citedSpot(about.text, claim.line)
  const old = cited && !cited.isWhole ? wordsAt(cited) : about.text
  const said = newest(fresh.evidence)
  const { day = writtenOn(store, file) } = dateOf(store, file, spot.text)
  const isLineNewer = !about.run && day > dayOf(said)
  if (isLineNewer && spot.text.includes(day)) return nothing(`Older than ${file}`)
  // Of several lessons that would replace one line, the latest does.
  const rivals = replacing(lessons, { ...about, text: old })
  if (rivals.some(({ evidence }) => newest(evidence) > said)) return nothing('Older than later words')

  const fromSameMessage = lessons.filter(
    (one) => isOpen(one) && one.op?.op === 'supersede' && one.evidence[0]?.id === fresh.evidence[0].id,
  )
  const isOneOfMany = fromSameMessage.length >= MAX_REPLACED
  const facts = factsIn(content)
  const isWrapped =
    sentence(
      facts,
      facts.findIndex(({ n }) => n === spot.n),
    ).length > 1
  // The first of these that applies sends the lesson to review.
  const doubt = [
    claim.relation === 'conflicts' && phrase`it is unclear which is meant to last`,
    claim.relation === 'withdraws' && phrase`you seem to have taken it back`,
    (isLineNewer || (about.edited ?? '') > said) && phrase`${file} changed after you said this`,
    old.length > 2 * fresh.text.length + 40 && phrase`the new text is much shorter`,
    isWrapped && phrase`the old sentence runs over several lines`,
    !about.run && holdsMoreThan(old, fresh.text) && phrase`the old words may be several rules`,
    isOneOfMany && MANY,
    fresh.doubt,
  ].find(Boolean)
  const lesson: Lesson = {
    ...fresh,
    id: hash(fresh.id, file, old).slice(0, 8),
    op: { op: 'supersede', file, old, title: fresh.op?.op === 'add' ? fresh.op.title : undefined },
    doubt: doubt ? phrase`replaces "${clip(old, 80)}"; ${part(doubt)}` : undefined,
  }
  const doubted = isOneOfMany
    ? fromSameMessage.map((one) => ({ ...one, doubt: one.doubt ?? phrase`replaces a line; ${MANY}` }))
    : []
  // `about` is in the list because a line that was named for the first time is not in the ledger yet.
  return {
    note: 'Replaces',
    changed: [lesson, about, ...doubted, ...rivals.map((one) => moved(one, 'superseded', time))],
  }
}

/**
 * The old words are in a file that dream does not rewrite unasked, or have left their note.
 * The lesson is saved as a new one, and its `outdates` lead to an offer for each instruction file that has them.
 */
function cannotOverwrite(file: string, fresh: Lesson, { store, written }: Situation): Ruling {
  const changedOn = dayOf(store?.times.get(file) ?? written?.get(tilde(file)) ?? 0)
  const isFileNewer = changedOn > addDays(newest(fresh.evidence), WEEK)
  const doubt = isFileNewer ? phrase`${tilde(file)} changed after you said this` : fresh.doubt
  return { note: `Contradicts ${tilde(file)}`, changed: [{ ...fresh, doubt }] }
}
