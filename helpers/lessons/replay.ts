// Plays Claude's past calls to a guard, through the same code that the hook decides with.
import type { Guard, Replay } from '../changes.ts'
import { tilde } from '../locations.ts'
import { advance, type Event, isKept, isProhibition, newProgress, type Progress, signsOf } from '../moments.js'
import { type Activity, type Call, DAYS, eventOf, isCall, shown } from '../sources/calls.ts'
import { byTime } from '../text/days.ts'

const EXAMPLES = 3
const EXAMPLE_CHARS = 80

/** One time that a guard applied. A held call and its retry are one moment, and so are a reminder's edits in one turn. */
export type Moment = {
  session: string
  time: string
  project: string
  /** Whether the guard spoke, or would have if it had been there. */
  spoke: boolean
  /** Whether the lesson was kept in the end, or null where code cannot tell. */
  kept: boolean | null
  /** The command or the edited file, masked and short. */
  example: string
}

type Session = {
  guard: Guard
  progress: Progress
  turn: number
  moments: Moment[]
  /** By agent, the moment that a retry or a further edit in this turn belongs to. */
  open: Map<string | undefined, Moment>
  lastCall?: Call
  lastEdit?: Call
}

/** Each moment of a guard, oldest first. `activity` comes from `activityOf`, and can be used for many guards. */
export function momentsOf(guard: Guard, activity: Activity[]): Moment[] {
  const sessions = new Map<string, Session>()
  for (const one of activity) {
    const session = sessions.get(one.session) ?? {
      guard,
      progress: newProgress(),
      turn: 0,
      moments: [],
      open: new Map(),
    }
    sessions.set(one.session, session)
    if (isCall(one)) playCall(session, one)
    else if (one.mark === 'compact') play(session, { kind: 'compact' }, one.agent)
    else endTurn(session, one.mark === 'interrupt')
  }
  for (const session of sessions.values()) endTurn(session, false)
  return [...sessions.values()].flatMap(({ moments }) => moments).sort(byTime)
}

/** What the person is shown before they approve a reminder: how often it would have spoken, and the newest examples. */
export function replayReminder(guard: Guard, activity: Activity[]): Replay {
  const moments = momentsOf(guard, activity)
  const spoken = moments.filter(({ spoke }) => spoke)
  const examples = [...new Set(spoken.map(({ example }) => example).reverse())].slice(0, EXAMPLES)
  const sessions = new Set(spoken.map(({ session }) => session)).size
  return { days: DAYS, calls: spoken.length, worked: 0, examples, moments: moments.length, sessions }
}

function play({ guard, progress, turn }: Session, event: Event, agent?: string) {
  const signs = signsOf(guard, event)
  return { signs, verdict: advance(guard, progress, signs, { agent, turn: String(turn) }) }
}

function playCall(session: Session, call: Call): void {
  const { guard, open } = session
  if (guard.project && guard.project !== call.project) return
  session.lastCall = call
  const hasRun = Boolean(call.outcome || call.isInBackground)
  // A reminder hears of an edit only once it has been made.
  if (call.file && !hasRun && guard.mode === 'remind') return

  const event = eventOf(call)
  const { signs, verdict } = play(session, event, call.agent)
  if (signs.includes('edit')) session.lastEdit = call
  if (verdict) {
    const moment = open.get(call.agent) ?? addMoment(session, call, call)
    moment.spoke ||= verdict.speaks
    moment.kept = isProhibition(guard) ? Boolean(verdict.kept) || !hasRun : verdict.kept
    const mayGoOn = !hasRun || (call.file && guard.mode === 'remind')
    if (mayGoOn) open.set(call.agent, moment)
    else open.delete(call.agent)
  }
  if (call.command && hasRun) play(session, { ...event, kind: 'ran', hasWorked: call.outcome === 'worked' }, call.agent)
}

/** Claude Code runs no Stop hook for a turn that the person interrupts. */
function endTurn(session: Session, isInterrupted: boolean): void {
  const { guard, progress, open, lastCall, lastEdit } = session
  if (!isInterrupted && lastCall && lastEdit) {
    const { verdict } = play(session, { kind: 'stop', isScripted: lastCall.isScripted })
    if (verdict) Object.assign(addMoment(session, lastCall, lastEdit), { spoke: verdict.speaks, kept: verdict.kept })
  }
  // The step that goes with an edit may come after it, so it is judged when the turn ends.
  if (guard.path && !isProhibition(guard)) {
    for (const moment of open.values()) moment.kept = isKept(guard, progress)
  }
  open.clear()
  session.turn++
}

function addMoment({ moments }: Session, { session, time, project }: Call, { command, file = '' }: Call): Moment {
  const example = shown(command ?? tilde(file), EXAMPLE_CHARS)
  const moment = { session, time, project, spoke: false, kept: null, example }
  moments.push(moment)
  return moment
}
