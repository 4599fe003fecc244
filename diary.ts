// Prints what was learned, what waits and the latest diary entry, for a morning report.
// Run: tsx diary.ts [--project PATH]
import { script } from './helpers/command.ts'
import { latest, readDiary, sectionTitle } from './helpers/dreams-md.ts'
import { tilde } from './helpers/locations.ts'
import { dayOfNight, dreamsOf, learnedIn, learnedLine, scopeOf } from './helpers/morning.ts'
import { allNights } from './helpers/nights.ts'
import { errorIn } from './helpers/phrases.ts'
import { projectOf } from './helpers/projects.ts'
import { type ReviewLine, reviewLines } from './helpers/review-lines.ts'
import { inline } from './helpers/text.ts'

const about = 'Prints a 🌙 section for a morning report.'
export const command = script(import.meta.url, { about }, (run, { json, project }) => {
  const diary = readDiary(run)
  const [entry, light] = [latest(diary, 'diary'), latest(diary, 'light')]
  const { day, body } = entry.body ? entry : { ...light, body: light.body.split('\n').slice(-3).join('\n') }
  const night = allNights(run).at(-1)
  const inScope = scopeOf(run, project)
  const learned = learnedIn(run, dreamsOf(run, night ? dayOfNight(night) : run.day)).filter(
    (one) => one.takeBack && inScope(one),
  )
  const isOpen = ({ mark, listed, item }: ReviewLine): boolean =>
    mark === 'open' && listed && (item ? inScope(item) : !project)
  const awaiting = reviewLines(run, diary).filter(isOpen).length
  // The diary names every project.
  const text = project ? '' : body
  const parts = [
    `## 🌙 ${run.t`Dream`} ${[[day, night && dayOfNight(night)].filter(Boolean).sort().at(-1), project && tilde(projectOf(run, project))].filter(Boolean).join(' ')}`.trim(),
    learned.map((one) => learnedLine(run, one)).join('\n') ||
      (body || night ? run.t`Nothing new was learned.` : run.t`No dream yet.`),
    night?.errors[0] && `${run.t`failed`}: ${inline(errorIn(run.language, night.errors[0]))}`,
    run.t`${awaiting} awaiting review.`,
    text && `### ${sectionTitle(run, 'diary')} ${day ?? ''}\n\n${text}`,
  ]
  if (!json) run.print(parts.filter(Boolean).join('\n\n'))
  return { day: day ?? null, text, awaiting, learned }
})
