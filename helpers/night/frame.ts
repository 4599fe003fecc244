// The frame around every run that writes: the lock, recovery before the work, and keeping all else in step after it.
import fs from 'node:fs'
import type { Guard } from '../changes.ts'
import { hookGuards } from '../install/guard-hooks.ts'
import { updateNotice } from '../install/notice.ts'
import { begin, commit, commitGuards } from '../journal/commit.ts'
import { hasAgreed } from '../journal/consent.ts'
import { followRuleFiles } from '../journal/hand-edits.ts'
import { isDream, learnedIn } from '../journal/learned.ts'
import { isLive } from '../lesson.ts'
import { guardStep, guardsPath, readGuards } from '../lessons/guards.ts'
import { ledger } from '../lessons/ledger.ts'
import { withLock } from '../lock.ts'
import { inWords } from '../phrases.ts'
import { allPlaces } from '../projects/places.ts'
import { restoreEntries } from '../review/diary-entries.ts'
import { openItems } from '../review/review-lines.ts'
import { type Run, viewerPath } from '../run.ts'
import { upgrade } from './upgrade.ts'

/** Does `work` as one run of the journal, holding the lock. */
export function locked<T>(run: Run, label: string, work: () => T | Promise<T>): Promise<T> | T {
  // Reading the settings throws if one is bad, which stops the run before it writes.
  void run.settings
  run.logs = true
  async function framed(): Promise<T> {
    run.log(`--- ${label}`)
    run.cache.clear()
    upgrade(run)
    const guardsBefore = run.read(guardsPath())
    begin(run, label)
    restoreEntries(run)
    followRuleFiles(run)

    const result = await work()

    followRuleFiles(run)
    updateGuards(run)
    if (run.read(guardsPath()) !== guardsBefore) hookGuards(run)
    if (run.dry) return result
    refreshNotice(run)
    // A night has written its own page.
    if (label !== 'night') await refreshPage(run)
    return result
  }
  return run.dry ? framed() : withLock(run, framed)
}

/**
 * A guard takes its lesson's new wording, and is removed with its lesson.
 * That is a part of the same run, so one undo brings back both.
 */
function updateGuards(run: Run): void {
  const guards = readGuards(run).filter(({ lesson }) => lesson)
  if (!guards.length) return
  const live = ledger(run).filter(isLive)
  const lessonsById = new Map(live.map((lesson) => [lesson.id, lesson]))

  const orphans: Guard[] = []
  const reworded: Guard[] = []
  for (const guard of guards) {
    const lesson = lessonsById.get(guard.lesson ?? '')
    if (!lesson) orphans.push(guard)
    else if (lesson.formerly?.includes(guard.reason)) reworded.push({ ...guard, reason: lesson.text })
  }
  if (orphans.length) {
    const notes = commitGuards(run, [], orphans)
    for (const note of notes) run.say(inWords(note))
  }
  // The guards are there already and keep their hooks, so this needs no look at settings.json.
  if (reworded.length) commit(run, guardStep(run, reworded))
}

/** The notice at the start of a session names the saved lessons that the person has not been told of yet. */
function refreshNotice(run: Run): void {
  const saved = ledger(run).filter(({ status }) => status === 'saved')
  const textsById = new Map(saved.map(({ id, text }) => [id, text]))
  const justLearned = isDream(run.entry) ? learnedIn(run, [run.entry]).map(({ id }) => id) : []
  function newsOf(untold: string[]): { id: string; text: string }[] {
    const ids = [...new Set([...justLearned, ...untold])]
    return ids.flatMap((id) => {
      const text = textsById.get(id)
      return text === undefined ? [] : { id, text }
    })
  }
  updateNotice(run, openItems(run).length, newsOf, projectsWithoutConsent(run))
}

/** The projects in which dream has found a lesson but may not write, the latest first. */
function projectsWithoutConsent(run: Run): string[] {
  // With DREAM_APPLY=review, consent would save nothing either.
  if (run.settings.DREAM_APPLY === 'review' || hasAgreed(run, '')) return []
  const projects = new Set(
    ledger(run)
      .flatMap(({ project }) => project ?? [])
      .reverse(),
  )
  return [...projects].filter((project) => {
    if (!fs.existsSync(project)) return false
    return allPlaces(run, project).some(({ dir }) => !hasAgreed(run, dir))
  })
}

/** Writes the page again, if there is one. Its code is loaded only then, as most runs do not need it. */
async function refreshPage(run: Run): Promise<void> {
  if (!fs.existsSync(viewerPath(run, 'dreams.html'))) return
  try {
    const { writePages } = await import('../page/pages.ts')
    writePages(run, {})
  } catch (error) {
    run.warn(`The page is out of date. ${(error as Error).message}`)
  }
}
