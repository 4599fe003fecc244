// Follows what git and the person do to the file of a lesson that was placed in an instruction file.

import { isSaved, type Lesson, moved } from '../lesson.ts'
import { ledger } from '../lessons/ledger.ts'
import { holds, pathInCheckout, recordedRuleFile, ruleFileOf } from '../lessons/place.ts'
import { isVanished } from '../projects/projects.ts'
import { record } from '../review/queue.ts'
import type { Run } from '../run.ts'
import { gitIn } from '../shell.ts'
import { literal } from '../text/literal.ts'

/** A lesson whose line has left its file is looked for in the other checkouts. If it is nowhere, it was deleted. */
export function followPlacedLessons(run: Run): void {
  const placed = ledger(run).filter((one) => isSaved(one) && one.isPlaced && !isVanished(one))
  const changed = placed.flatMap((lesson) => {
    const recorded = recordedRuleFile(lesson)
    if (!recorded || holds(run, recorded, lesson)) return []
    const file = ruleFileOf(run, lesson) ?? recorded
    if (file !== recorded) return lesson.alsoIn ? { ...lesson, alsoIn: file } : { ...lesson, file }
    if (isOnAnotherBranch(lesson, file)) return []
    return lesson.alsoIn ? { ...lesson, alsoIn: undefined } : moved(lesson, 'rejected', run.time(), 'deleted')
  })
  record(run, changed)
}

/** Such a line is back as soon as the person switches to that branch, or merges it. */
function isOnAnotherBranch({ project, text }: Lesson, file: string): boolean {
  const relative = pathInCheckout(file)
  if (!project || !relative) return false
  const top = file.slice(0, -relative.length)
  const current = gitIn(top)(['symbolic-ref', '--quiet', 'HEAD']) ?? []
  const git = gitIn(project)
  const branches = git(['for-each-ref', '--format=%(refname)', 'refs/heads']) ?? []
  const others = branches.filter((branch) => !current.includes(branch))
  if (!others.length) return false
  const found = git(['grep', '--files-with-matches', '--fixed-strings', '-e', literal(text), ...others, '--', relative])
  // Where git cannot tell, the lesson is kept.
  return found === undefined || found.length > 0
}
