// What the SessionStart hook prints. It is written ahead of time, so that the hook needs only `cat`.
// The hook prints `notice` and then replaces it with `notice.next`, which leaves out what is told only once.
import fs from 'node:fs'
import { claudePath, statePath, tilde } from '../locations.ts'
import { errorIn, many } from '../phrases.ts'
import { sessionFiles } from '../projects/transcript-files.ts'
import type { Run } from '../run.ts'
import { lastingCommand } from '../shell.ts'
import { clip, oneLine } from '../text/text.ts'
import { agreeCommand, needsOffer } from './agreement.ts'
import { trouble } from './hook-health.ts'
import { failuresInARow, isPending, type NightRecord, readNights } from './nights.ts'

// How many new lessons, and how many projects without consent, the notice names.
const NAMED = 2
const REQUEST =
  'Memory consolidation is due. Run the /dream skill in a background subagent, then go on with what the user asks.'

/** A lesson that was newly saved, or a reminder that was newly added. */
type News = { id: string; text: string; isReminder?: boolean }
/** The contents of waiting.json. `news`, the upgrade and the offer are told once. */
type Waiting = {
  /** How many items wait for review. */
  waiting: number
  news: News[]
  /** When the state of an older release was imported. */
  upgraded?: number
  /** The offer of the agreement, to an installation that was never asked. */
  offer?: 'due' | 'told'
  /** The projects that have lessons but no consent, the latest first. */
  unagreed?: string[]
  /** When the notice first had the present news. */
  since?: number
}
/** Gets the ids of the lessons that have not been told yet, and returns all that are to be told. */
type NewsOf = (untold: string[]) => News[]

/** Writes the notice, or removes it if there is nothing to say. Without `open` or `unagreed`, the last ones stand. */
export function updateNotice(run: Run, open?: number, newsOf?: NewsOf, unagreed?: string[]): void {
  const state = nextState(run, open, newsOf)
  if (unagreed) state.unagreed = unagreed.length ? unagreed : undefined
  run.saveState('waiting.json', state)

  const nights = readNights(run)
  const standing = standingParts(run, state, nights)
  const once = oneTimeParts(run, state)
  const asksForNight = run.settings.DREAM_TRIGGER === 'next-session' && isPending(run, nights.at(-1))
  run.save(statePath('notice'), hookOutput([...once, ...standing], asksForNight))
  // Even an empty notice.next is written, because its disappearance shows that the news has been told.
  const next = hookOutput(standing, asksForNight) ?? ''
  run.save(statePath('notice.next'), state.since ? next : null)
}

function nextState(run: Run, open?: number, newsOf?: NewsOf): Waiting {
  const saved = run.readState<Waiting>('waiting.json', { waiting: 0, news: [] })
  const untold = wasTold(run, saved) ? afterTelling(saved) : saved
  const untoldIds = untold.news.map((lesson) => lesson.id)
  const news = newsOf?.(untoldIds) ?? untold.news
  const state: Waiting = { waiting: open ?? saved.waiting, news, upgraded: untold.upgraded, unagreed: saved.unagreed }
  if (untold.offer === 'told') state.offer = 'told'
  else if (needsOffer(run)) state.offer = 'due'
  if (news.length || state.upgraded || state.offer === 'due') {
    const hasFreshNews = news.some((lesson) => !untoldIds.includes(lesson.id))
    state.since = untold.since && !hasFreshNews ? untold.since : run.now()
  }
  return state
}

function afterTelling({ waiting, offer }: Waiting): Waiting {
  return { waiting, news: [], offer: offer && 'told' }
}

function wasTold(run: Run, { since }: Waiting): boolean {
  if (!since) return false
  if (!fs.existsSync(statePath('notice.next'))) return true
  // The hook of an older release has no hook.sh and only prints, so a new session is the only sign that it has run.
  if (fs.existsSync(statePath('hook.sh'))) return false
  const newSessions = sessionFiles(run, (stat) => (stat.birthtimeMs || stat.mtimeMs) > since)
  return newSessions.length > 0
}

function oneTimeParts(run: Run, { news, upgraded, offer }: Waiting): string[] {
  const parts: string[] = []
  if (upgraded) parts.push(upgradeNotice(run))
  if (offer === 'due') parts.push(offerNotice(run))
  const lessons = news.filter(({ isReminder }) => !isReminder)
  if (lessons.length) {
    const named = lessons.slice(0, NAMED).map((lesson) => `“${clip(oneLine(lesson.text), 80)}”`)
    if (lessons.length > NAMED) named.push(`+${lessons.length - NAMED}`)
    parts.push(run.t`learned ${named.join(' ')} (/dream lessons, /dream forget)`)
  }
  const reminders = news.filter(({ isReminder }) => isReminder)
  for (const { id, text } of reminders.slice(0, NAMED))
    parts.push(run.t`now reminds Claude of “${clip(oneLine(text), 80)}” (/dream guard remove ${id})`)
  if (reminders.length > NAMED) parts.push(run.t`and of ${reminders.length - NAMED} more (/dream guard list)`)
  return parts
}

function standingParts(run: Run, { waiting, unagreed = [] }: Waiting, nights: NightRecord[]): string[] {
  const parts: string[] = []
  const broken = trouble(run)
  if (broken) parts.push(broken)
  if (waiting) parts.push(run.t`${many(waiting, 'item')} to review: /dream review`)
  for (const project of unagreed.slice(0, NAMED)) parts.push(consentNotice(run, project))
  if (unagreed.length > NAMED) parts.push(run.t`projects that also need your agreement: ${unagreed.length - NAMED}`)
  const failures = failuresInARow(nights)
  if (failures) {
    // The error is given whole, because its remedy comes last.
    const cause = errorIn(run.language, nights.at(-1)?.errors[0] ?? '')
    parts.push(run.t`${many(failures, 'night')} failed: /dream doctor (${cause})`)
    parts.push(run.t`once that is mended, /dream catches up`)
  }
  return parts
}

/** The marks show where a command ends and the next part of the line begins. */
const asCode = (command: string): string => `\`${command}\``

function offerNotice(run: Run): string {
  const rules = tilde(claudePath('rules/dream.md'))
  return run.t`New: dream can add reminders, and keep personal lessons for every project in ${rules}. To allow both, run ${asCode(agreeCommand(run))}`
}

function consentNotice(run: Run, project: string): string {
  const command = lastingCommand('consolidate', '--yes', '--project', project)
  return run.t`nothing is saved for ${tilde(project)} until you agree: ${asCode(command)}`
}

/** The JSON that Claude Code reads from the hook. The person sees `systemMessage`, and the model `additionalContext`. */
function hookOutput(parts: string[], asksForNight: boolean): string | null {
  if (!parts.length && !asksForNight) return null
  const systemMessage = parts.length ? `🌙 dream: ${parts.join(' · ')}` : undefined
  const hookSpecificOutput = asksForNight ? { hookEventName: 'SessionStart', additionalContext: REQUEST } : undefined
  return `${JSON.stringify({ systemMessage, hookSpecificOutput })}\n`
}

export const upgradeNotice = (run: Run): string =>
  run.t`Upgraded: a rule, correction or fact that you state, or keep asking for, is now saved unattended (/dream lessons; DREAM_APPLY=review turns that off). Every CLAUDE.md, AGENTS.md and rules file that Claude loads is now sent with your messages`
