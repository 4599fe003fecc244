// Set-up for tests that follow a person's lessons over several nights.
import { answers, given } from './given.ts'
import { ago, write } from './home.ts'

/** A home that learns one lesson a night. `say(days, text, claim)` is a session that many days ago, and then a night. */
export function person(files = {}, settings = {}) {
  const home = given(files, [], [], settings)
  const say = (days, text, claim = {}) => {
    home.session([`From now on: ${text}`], { time: ago(days, 1) })
    answers(home, [{ text, explicit: true, ...claim }])
    return home.must(days > 6 ? '--yes --since all' : '--yes')
  }
  const lessons = () => home.json('lessons')
  const states = async () => (await lessons()).map(({ status, why, text }) => `${why ?? status}: ${text}`).sort()
  const idOf = async (words) => (await lessons()).find(({ text }) => text === words).id
  const noteName = () => Object.keys(home.notes()).find((name) => name !== 'MEMORY.md')
  const edit = (name, from, to) => write(`${home.memory()}/${name}`, home.notes()[name].replaceAll(from, to))
  const rules = (text) => write(`${home.app}/CLAUDE.md`, text)
  const acceptAll = async () => home.must(['promote', '--accept', ...(await home.json('review')).map(({ id }) => id)])
  return Object.assign(home, { say, states, idOf, noteName, edit, rules, acceptAll })
}

/** The model's claim that the new words replace this lesson. */
export const replaces = (lesson) => ({ relation: 'replaces', lesson })

/** The text after the dash on each line of the index. */
export const hooks = (home) => home.index().match(/(?<= — ).*/g) ?? []
