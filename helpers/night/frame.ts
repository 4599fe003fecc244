// The frame around every run that writes: the lock, recovery before the work, and keeping all else in step after it.
import fs from 'node:fs'
import { hookGuards } from '../install/guard-hooks.ts'
import { trouble } from '../install/hook-health.ts'
import { updateNotice } from '../install/notice.ts'
import { markChecked } from '../install/session-check.ts'
import { isUnattended, keepInstalled } from '../install/upkeep.ts'
import { begin } from '../journal/commit.ts'
import { hasAgreed } from '../journal/consent.ts'
import { followRuleFiles } from '../journal/hand-edits.ts'
import { isDream, learnedIn } from '../journal/learned.ts'
import { guardsPath, readGuards } from '../lessons/guards.ts'
import { ledger } from '../lessons/ledger.ts'
import { withLock } from '../lock.ts'
import { allPlaces } from '../projects/places.ts'
import { restoreEntries, withOutdatedStruck } from '../review/diary-entries.ts'
import { readDiary, saveDiary } from '../review/dreams-md.ts'
import { openItems } from '../review/review-lines.ts'
import { type Run, viewerPath } from '../run.ts'
import { updateGuards } from './follow-lessons.ts'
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
    if (run.read(guardsPath()) !== guardsBefore) {
      hookGuards(run)
      // The diary may list a reminder that has just gone.
      saveDiary(run, withOutdatedStruck(run, readDiary(run)))
    }
    if (run.dry) return result
    keepInstalled(run, label === 'night')
    const broken = label === 'night' && trouble(run)
    if (broken) run.warn(broken)
    refreshNotice(run, guardsBefore ?? '')
    if (isUnattended() && !run.errors.length) markChecked(run)
    // A night has written its own page.
    if (label !== 'night') await refreshPage(run)
    return result
  }
  return run.dry ? framed() : withLock(run, framed)
}

/** The notice at the start of a session names the lessons and the reminders that the person has not been told of yet. */
function refreshNotice(run: Run, guardsBefore: string): void {
  const saved = ledger(run).filter(({ status }) => status === 'saved')
  const reminders = readGuards(run).filter(({ isAuto }) => isAuto)
  const all = [
    ...saved.map(({ id, text }) => ({ id, text })),
    ...reminders.map(({ id, reason }) => ({ id, text: reason, isReminder: true })),
  ]
  const newsById = new Map(all.map((news) => [news.id, news]))
  const newReminders = reminders.filter(({ id }) => !guardsBefore.includes(id))
  const justAdded = isDream(run.entry) ? [...learnedIn(run, [run.entry]), ...newReminders] : []
  function newsOf(untold: string[]): typeof all {
    const ids = new Set([...justAdded.map(({ id }) => id), ...untold])
    return [...ids].flatMap((id) => newsById.get(id) ?? [])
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
