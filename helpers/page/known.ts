// What Claude knows now, as data: every saved lesson and every guard, by project.
import type { Guard } from '../changes.ts'
import { isForAll, isSaved, type Lesson } from '../lesson.ts'
import { readGuards, stops } from '../lessons/guards.ts'
import { type Rate, rateOfLesson } from '../lessons/kept.ts'
import { ledger } from '../lessons/ledger.ts'
import { placeOf, type Whereabouts } from '../lessons/place.ts'
import { tilde } from '../locations.ts'
import { scopeOf } from '../projects/places.ts'
import { nameOf, projectOf } from '../projects/projects.ts'
import type { Run } from '../run.ts'

/** `rate` is null where Claude's tool calls do not show whether the lesson is kept. */
export type KnownLesson = Whereabouts & { lesson: Lesson; rate: Rate | null }
export type KnownGuard = { guard: Guard; timesStopped: number }
/** The group of what holds in all projects has an empty `name`. */
export type KnownGroup = { name: string; lessons: KnownLesson[]; guards: KnownGuard[] }

/** What holds in all projects comes first, also with `project`. In a group, the newest lesson comes first. */
export function known(run: Run, project?: string): KnownGroup[] {
  const groups = new Map<string, KnownGroup>()
  function groupNamed(name: string): KnownGroup {
    const group = groups.get(name) ?? { name, lessons: [], guards: [] }
    groups.set(name, group)
    return group
  }

  const inScope = scopeOf(run, project)
  for (const lesson of ledger(run).filter(isSaved).reverse()) {
    if (!isForAll(lesson) && !inScope(lesson)) continue
    const group = groupNamed(isForAll(lesson) ? '' : nameOf(lesson))
    group.lessons.push({ ...placeOf(run, lesson), lesson, rate: rateOfLesson(run, lesson) })
  }

  const only = project && projectOf(run, project)
  const allStops = stops(run)
  for (const guard of readGuards(run)) {
    if (only && guard.project && guard.project !== only) continue
    const timesStopped = allStops.filter(({ id }) => id === guard.id).length
    groupNamed(guard.project ? tilde(guard.project) : '').guards.push({ guard, timesStopped })
  }
  return [...groups.values()].sort((a, b) => a.name.localeCompare(b.name))
}
