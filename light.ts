// Light sleep: reads the messages not yet read, and notes in the ledger what they teach. Never writes memory.
// Run: tsx light.ts [DATE] [--dry-run] [--show-prompt]
import { z } from 'zod'
import { ask, BATCH_BYTES, batches, jsonLine, preview, prompts, type Question } from './helpers/claude.ts'
import { SHOW_PROMPT, script } from './helpers/command.ts'
import { grouped, latestOf, ledgerRows, memoryRows, transcript } from './helpers/context.ts'
import { writeEntry } from './helpers/dreams-md.ts'
import { perform, report } from './helpers/frame.ts'
import { instructionFiles } from './helpers/instructions.ts'
import { lossLine, notice } from './helpers/journal.ts'
import { ABOUT_CLAIMS, type Bench, Claim, judge } from './helpers/judge.ts'
import { ledger } from './helpers/ledger.ts'
import { changedSince, isLive } from './helpers/lessons.ts'
import { isVanished, placeOf, rememberProjects } from './helpers/projects.ts'
import { record } from './helpers/queue.ts'
import { type Sources, verify } from './helpers/quotes.ts'
import { countMessages } from './helpers/repeats.ts'
import type { Run } from './helpers/run.ts'
import {
  cues,
  gatherMessages,
  isEvidence,
  type Message,
  markCaughtUp,
  markRead,
  nothingFound,
  projectsWithMemory,
  sourceList,
  unread,
} from './helpers/sessions.ts'
import { tilde } from './helpers/state.ts'
import { storeIfReadable } from './helpers/store.ts'
import { bullet, count, dayOf, inline } from './helpers/text.ts'

const Answer = z.object({ observations: z.array(Claim) })

const shown = ({ text, context, stopped }: Message): object => ({ context: context || undefined, stopped, text })

/** `forDiff` has a dry run ask the model too, since the diff of a consolidation depends on the answer. */
export async function light(run: Run, forDiff = false): Promise<void> {
  const dry = forDiff ? run.showPrompt : run.dry
  const pending = run.date ? undefined : unread(run, 'light')
  const range = pending?.range ?? { from: run.day, to: run.day, project: run.project }
  const found = pending ?? gatherMessages(run, range)
  const messages = found.messages.filter(isEvidence)
  rememberProjects(run, found.roots)
  markRead(run, 'light', [])
  if (!messages.length) run.say(nothingFound(run, found, range))
  if (dry && messages.length) {
    const cut = messages.filter(({ text }) => text.includes(' […] ')).length
    run.say(`${sourceList(found)}${count(cut, 'long message')} cut to both ends.`)
  }
  let left = 0
  for (const own of byProject(run, messages)) {
    const size = (group: Message[]): string =>
      jsonLine({ id: 'm1000', session: 100, date: run.day, ...shown(latestOf(group)) })
    const todo = batches(grouped(own), size, BATCH_BYTES)
    // A later batch may take back an earlier one, so they are read in order.
    if (dry) for (const batch of todo) preview(run, questionOn(run, batch), count(batch.flat().length, 'message'))
    else while (todo.length && (await read(run, todo[0]))) todo.shift()
    left += todo.flat(2).length
  }
  if (left && !dry) run.say(`${count(left, 'message')} still unread.`)
  if (pending && !left) markCaughtUp(run, 'light', pending)
}

/** The projects richest in cues go first, in case the day's cap stops the rest. */
function byProject(run: Run, messages: Message[]): Message[][] {
  const weight = (own: Message[]): number => own.reduce((sum, message) => sum + cues(message), 0)
  return projectsWithMemory(run, messages)
    .map((project) => messages.filter((one) => one.project === project))
    .sort((a, b) => weight(b) - weight(a))
}

function questionOn(
  run: Run,
  batch: Message[][],
): Question<z.infer<typeof Answer>> & Pick<Bench, 'place' | 'rules'> & { sources: Sources } {
  const [[{ project }]] = batch
  const place = placeOf(run, project)
  const rules = instructionFiles(run, project)
  const lessons = ledger(run).filter(({ dir }) => dir === place.dir)
  const { rows, sources } = transcript(batch, shown)
  // A line that someone else wrote is shown in its file.
  const listed = lessons.filter((one) => one.status !== 'saved' || one.run)
  const files = memoryRows(storeIfReadable(run, place), rules, lessons, batch.map(latestOf))
  const prompt = `Files:\n${files}\nLessons:\n${ledgerRows(run, listed)}\nMessages, by session:\n${rows}`
  const system = `${prompts('light', 'keep')}\n\n${ABOUT_CLAIMS}`
  return { label: `light ${tilde(project)}`, system, prompt, schema: Answer, place, rules, sources }
}

/** One call. Returns whether it was answered. */
async function read(run: Run, batch: Message[][]): Promise<boolean> {
  const question = questionOn(run, batch)
  const answer = await ask(run, question)
  if (!answer) return false
  const { place, rules, sources } = question
  // The call took time, so the answer is judged against memory as it is now.
  const store = storeIfReadable(run, place)
  const losses = store && !isVanished(store) ? notice(run, store).map(lossLine) : []
  losses.forEach(run.say)
  const earlier = ledger(run)
  const lessons = new Map(earlier.map((one) => [one.id, one]))
  const lines = losses.map(bullet)
  const kept = new Set<string>()
  for (const claim of answer.observations) {
    const checked = verify(claim, sources)
    if (typeof checked === 'string') {
      run.rejected++
      lines.push(`- Rejected, because ${inline(checked)}.`)
      continue
    }
    const { note, changed } = judge(
      claim,
      checked,
      { lessons: [...lessons.values()], time: run.time(), place, store, rules },
      earlier,
    )
    for (const lesson of changed) lessons.set(lesson.id, lesson)
    const { text } = changed[0] ?? checked
    if (changed[0] && isLive(changed[0])) kept.add(text)
    lines.push(
      bullet(`${note}: ${text}`),
      ...checked.evidence.map(({ quote, time }) => `  - ${dayOf(time)} “${inline(quote)}”`),
    )
  }
  record(run, changedSince(earlier, lessons.values()))
  const messages = batch.flat()
  countMessages(run, place.dir, markRead(run, 'light', messages))
  run.messages += messages.length
  run.kept += kept.size
  const name = tilde(messages[0].project)
  const days = messages.map(({ time }) => dayOf(time)).sort()
  report(
    run,
    'light',
    `${name}: ${count(messages.length, 'message')}, ${[...new Set([days[0], days.at(-1)])].join(' to ')}`,
    lines,
  )
  const noted = [...kept].map((text) => bullet(`${name}: ${text}`))
  for (const text of kept) run.say(`  ○ ${text}`)
  if (noted.length) writeEntry(run, 'light', noted)
  return true
}

const about = 'Notes what is worth keeping in your unread messages, or in those of DATE. Never writes memory.'
export const command = script(import.meta.url, { about, takes: '[date]', flags: SHOW_PROMPT }, (run) =>
  perform(run, 'light', { light: () => light(run) }),
)
