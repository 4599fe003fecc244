// Light sleep: reads the messages not yet read and keeps observations, each with a quote that code has found.
// Run: tsx light.ts [DATE] [--dry-run [--show-prompt]]
import { z } from 'zod'
import { ask, BATCH_BYTES, batches, jsonLine, preview, prompts } from './helpers/claude.ts'
import { SHOW_PROMPT, script } from './helpers/command.ts'
import { writeEntry } from './helpers/dreams-md.ts'
import { type Observation, observations, overlaps, saveObservations } from './helpers/evidence.ts'
import { perform, report } from './helpers/frame.ts'
import { ABOUT_CLAIMS, Claim, verify } from './helpers/judge.ts'
import { memoryDir, rememberProjects } from './helpers/projects.ts'
import type { Run } from './helpers/run.ts'
import {
  cues,
  gatherMessages,
  isEvidence,
  type Message,
  markCaughtUp,
  markRead,
  nothingFound,
  promptRow,
  unread,
} from './helpers/sessions.ts'
import { tilde } from './helpers/state.ts'
import { count, dayOf, gist, hash, inline } from './helpers/text.ts'

const Answer = z.object({ observations: z.array(Claim) })
const HEADER = 'Messages, oldest first:\n'

const line = (message: Message): string => jsonLine(promptRow(message))

/** `forDiff` has a dry run ask the model too, since the diff of a consolidation depends on the answer. */
export async function light(run: Run, forDiff = false): Promise<void> {
  const dry = forDiff ? run.showPrompt : run.dry
  const { date, project: only } = run
  const pending = date ? undefined : unread(run, 'light')
  const range = pending?.range ?? { from: run.day, to: run.day, project: only }
  const found = pending ?? gatherMessages(run, range)
  const messages = found.messages.filter(isEvidence)
  rememberProjects(run, found.roots)
  markRead(run, 'light', [])
  if (!messages.length) run.say(nothingFound(run, found, range))
  if (dry && messages.length) {
    const cut = messages.filter(({ text }) => text.includes(' […] ')).length
    run.say(
      `Sources:\n${found.sources.map((file) => `  ${file}\n`).join('')}${count(cut, 'long message')} cut to both ends.`,
    )
  }
  let left = 0
  for (const batch of plan(run, messages)) {
    const [{ project }] = batch
    const system = `${prompts('light', 'keep')}\n\n${ABOUT_CLAIMS}`
    const prompt = HEADER + batch.map(line).join('')
    const question = { label: `light ${tilde(project)}`, system, prompt, schema: Answer }
    const answer = dry ? void preview(run, question, count(batch.length, 'message')) : await ask(run, question)
    if (answer) keep(run, batch, answer.observations)
    else left += batch.length
  }
  if (left && !dry) run.say(`${count(left, 'message')} still unread.`)
  if (pending && !left) markCaughtUp(run, 'light', pending)
}

/** Batches by project. Those richest in cues go first, in case the day's cap stops the rest. */
function plan(run: Run, messages: Message[]): Message[][] {
  const projects = [...new Set(messages.map(({ project }) => project))].filter((project) => memoryDir(run, project))
  const weight = (batch: Message[]): number => batch.reduce((sum, message) => sum + cues(message), 0)
  return projects
    .flatMap((project) =>
      batches(
        messages.filter((one) => one.project === project),
        line,
        BATCH_BYTES - HEADER.length,
      ),
    )
    .sort((a, b) => weight(b) - weight(a))
}

function keep(run: Run, batch: Message[], claims: z.infer<typeof Claim>[]): void {
  const [{ project }] = batch
  const sources = new Map(batch.map((message) => [message.id, message]))
  const earlier = observations(run)
  const quoted = earlier.flatMap(({ evidence }) => evidence)
  const kept: Observation[] = []
  const lines: string[] = []
  for (const claim of claims) {
    const fact = verify(claim, sources)
    if (typeof fact === 'string') {
      run.rejected++
      lines.push(`- Rejected, because ${inline(fact)}.`)
    } else if (fact.evidence.every((quote) => quoted.some((old) => overlaps(old, quote)))) {
      lines.push(`- Noted before: ${inline(fact.text)}`)
    } else {
      const twin = kept.find(({ text }) => gist(text) === gist(fact.text))
      if (twin) twin.evidence.push(...fact.evidence)
      else
        kept.push({ ...fact, id: hash(fact.text, fact.evidence[0].id).slice(0, 8), project, explicit: claim.explicit })
    }
  }
  saveObservations(run, [...earlier, ...kept])
  markRead(run, 'light', batch)
  run.messages += batch.length
  run.kept += kept.length
  const days = [...new Set([batch[0], batch[batch.length - 1]].map(({ time }) => dayOf(time)))].join(' to ')
  const details = kept.flatMap(({ kind, text, evidence }) => [
    `- Kept (${kind}): ${inline(text)}`,
    ...evidence.map(({ quote, time }) => `  - ${dayOf(time)} “${inline(quote)}”`),
  ])
  report(run, 'light', `${tilde(project)}: ${count(batch.length, 'message')}, ${days}`, [...details, ...lines])
  for (const { text } of kept) run.say(`  ○ ${text}`)
  if (kept.length)
    writeEntry(
      run,
      'light',
      kept.map(({ text }) => `- ${inline(`${tilde(project)}: ${text}`)}`),
    )
}

const about = 'Notes what is worth keeping in your unread messages, or in those of DATE. Never writes memory.'
export const command = script(import.meta.url, { about, takes: '[date]', flags: SHOW_PROMPT }, (run) =>
  perform(run, 'light', { light: () => light(run) }),
)
