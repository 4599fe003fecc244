// Consolidation's work on the lessons for all projects: proposing them, and saving those that may go unattended.

import type { OpOf } from '../changes.ts'
import { inRuleFile } from '../journal/accept.ts'
import { fate, isForAll, isOpen, isSaved, type Lesson, repeatsOf } from '../lesson.ts'
import { ledger } from '../lessons/ledger.ts'
import { offeredIfNeedBe, proposals } from '../model/shared-rules.ts'
import { inWords } from '../phrases.ts'
import { report } from '../reports.ts'
import { record } from '../review/queue.ts'
import { forReview, itemOf } from '../review/waiting.ts'
import type { Run } from '../run.ts'
import { bullet, color } from '../text/text.ts'

/** Call this before the checking call, so that the call sees the new ones too. */
export function proposeForAll(run: Run): void {
  if (run.project) return
  const due = ledger(run).filter((one) => isForAll(one) && isOpen(one) && one.due)
  const lessons = [...due, ...proposals(run)].map((one) => offeredIfNeedBe(run, one))
  record(run, lessons)
  for (const offer of lessons.filter(({ due }) => !due)) run.say(forReview(offer))
}

/** Call this after the checking call, and before the stores are visited, so that no project saves a copy first. */
export function saveForAll(run: Run): void {
  if (run.project) return
  for (const lesson of ledger(run).filter((one) => isForAll(one) && one.due)) {
    if (isSaved(lesson)) {
      // Its file is loaded everywhere, so a repeat means that Claude had it.
      const failed = repeatsOf(lesson).length ? ({ cause: 'loaded and ignored', needsGuard: true } as const) : {}
      record(run, [{ ...lesson, ...failed, due: undefined }])
    } else if (fate(lesson).status !== 'saved') record(run, [offeredIfNeedBe(run, lesson)])
    else if (lesson.checked && lesson.op?.op === 'claude-md') save(run, lesson, lesson.op)
  }
}

function save(run: Run, lesson: Lesson, op: OpOf<'claude-md'>): void {
  const result = inRuleFile(run, itemOf(lesson, run.day), op)
  if (!result.isApplied) {
    record(run, [offeredIfNeedBe(run, { ...lesson, doubt: result.reason })])
    return
  }
  run.changes++
  const lines = result.notes.map((note) => inWords(note))
  run.say(`${color.bold('All projects')}\n${lines.map((line) => `  ${line}`).join('\n')}`)
  report(run, 'consolidate', 'All projects', lines.map(bullet))
}
