// Offers a rule that the person gave in several projects for ~/.claude/CLAUDE.md, where it holds in all of them.

import { isForGood, isRule, joined, type Lesson, newLesson, saysSame, sharesEvidence } from '../lesson.ts'
import { claudePath, type Place, tilde } from '../locations.ts'
import { obstacle } from '../memory/rule-edits.ts'
import { many, phrase } from '../phrases.ts'
import { isExcluded } from '../projects/exclusions.ts'
import { globalClaudeMd } from '../projects/instructions.ts'
import type { Run } from '../run.ts'
import { gist } from '../text/compare.ts'
import { groupBy } from '../text/text.ts'
import type { Checked } from './quotes.ts'

/** Where the ledger keeps a lesson that is for all projects. */
export const allProjectsPlace = (): Place => ({ dir: claudePath(), project: null })

const isForAll = (lesson: Lesson): boolean => lesson.dir === claudePath()

/** A rule is not offered if the file cannot take it, or if the person has turned it down for good anywhere. */
export function canOfferForAll(run: Run, rule: Checked, lessons: Lesson[]): boolean {
  if (obstacle(run, globalClaudeMd(), rule.text)) return false
  return !lessons.some((lesson) => isForGood(lesson) && saysSame(lesson, rule))
}

/** The fields that put a lesson in review as an addition to that file. */
export function offerForAll(projectCount: number): Partial<Lesson> {
  return {
    op: { op: 'claude-md', file: globalClaudeMd() },
    doubt: phrase`for ${tilde(globalClaudeMd())}, since you said it in ${many(projectCount, 'project')}`,
    status: 'waiting',
    due: undefined,
  }
}

/** An offer for each rule that several projects have saved word for word. Finding those takes no model. */
export function rulesSavedTwice(run: Run, lessons: Lesson[]): Lesson[] {
  const offered = lessons.filter(isForAll)
  const candidates = lessons.filter((lesson) => isForAll(lesson) || (lesson.status === 'saved' && isRule(lesson)))
  const offers: Lesson[] = []
  for (const twins of groupBy(candidates, ({ text }) => gist(text)).values()) {
    if (twins.length < 2) continue
    const [rule] = twins
    const quotes = joined(...twins.map((twin) => twin.evidence))
    const evidence = quotes.filter(({ project }) => !isExcluded(run, project))
    const projectCount = new Set(evidence.map(({ project }) => project)).size
    if (projectCount < 2) continue
    const isOffered = offered.some((lesson) => saysSame(lesson, rule) || sharesEvidence(lesson.evidence, evidence))
    if (isOffered || obstacle(run, globalClaudeMd(), rule.text)) continue
    const fields = { kind: rule.kind, evidence, ...offerForAll(projectCount) }
    offers.push(newLesson(allProjectsPlace(), rule.text, run.time(), fields))
  }
  return offers
}
