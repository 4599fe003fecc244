// Set-up that tests share: a small store, a model that gives set answers, and homes that have learned something.
import { newLesson } from '../helpers/lesson.ts'
import { record } from '../helpers/review/queue.ts'
import { newRun } from '../helpers/run.ts'
import { inProcess } from './call.ts'
import { ago, note, write } from './home.ts'

export const day = (days) => ago(days).slice(0, 10)
export const NPM = {
  'MEMORY.md':
    '# Memory\r\n\r\n- [Use npm](feedback_npm.md) — Install packages with npm\r\n- [Team](user_team.md) — who reviews\r\n',
  'feedback_npm.md':
    '---\r\nname: npm\r\ndescription: Install packages with npm\r\ncolour: a: b\r\ntype: feedback\r\n---\r\n\r\nInstall packages with npm.\r\n\r\n**Why:** CI has only npm.\r\n',
  'user_team.md': note('team', 'The platform team reviews migrations. See [[npm]].', 'user'),
}

export const USE_NPM = 'Always install with npm.'
export const USE_PNPM = 'Always install with pnpm.'

export const REPLACES = { relation: 'replaces', file: 'feedback_npm.md', line: 'Install packages with npm.' }

/**
 * Sets the model's answers. One with an `op` is for tidying. Any other is laid over light's usual observation
 * number `on`, by default the first; its `lesson` may be a few words of a listed lesson, in place of the id.
 */
export function answers(home, list) {
  write(home.path('answers.json'), JSON.stringify(list))
  home.model({
    light: ({ home, fs, lessons, usual }) => {
      const claims = JSON.parse(fs.readFileSync(`${home}/answers.json`)).filter(({ op }) => !op)
      const idOf = (words) => lessons.find(({ says }) => words && says.includes(words))?.lesson ?? words
      const observations = usual.observations.flatMap((one, n) => {
        const own = claims.filter(({ on = 0 }) => on === n)
        return own.length ? own.map(({ on: _, lesson, ...claim }) => ({ ...one, ...claim, lesson: idOf(lesson) })) : one
      })
      return { observations }
    },
    consolidate: ({ home, fs }) => ({
      operations: JSON.parse(fs.readFileSync(`${home}/answers.json`)).filter(({ op }) => op),
    }),
  })
}

/** A home with this memory and these words, whose model gives these answers. */
export function given(files, said = [], list = [], settings = {}) {
  const home = inProcess(settings)
  home.remember(files)
  home.session(['Carry on', ...said], { time: ago(1) })
  answers(home, list)
  return home
}

/** Puts lessons in review, to be listed in this order, and returns their ids. Each was said once, today. */
export function waiting(home, texts, project = home.app) {
  home.enter()
  const lessons = texts.map((text) =>
    newLesson({ dir: home.memory(project), project }, text, ago(0), {
      ...{ status: 'waiting', op: { op: 'add' }, relevance: 0.9 },
      evidence: [{ id: text, quote: `I said: ${text}`, time: ago(0), session: 's', project }],
    }),
  )
  record(newRun(), lessons)
  return lessons.map(({ id }) => id)
}

/** A home that has saved what the person said three days ago. */
export async function learned(said) {
  const home = inProcess()
  home.session([said].flat(), { time: ago(3) })
  await home.must('--yes')
  return home
}

/** A home that has saved two rules from one session, and the transcript of that session. */
export async function savedRules(settings = {}) {
  const home = inProcess(settings)
  const transcript = home.session(['Never force-push to main', 'Always squash into main'], { id: 'session-one' })
  await home.must('--yes')
  return { home, transcript }
}
