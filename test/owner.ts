// A home whose person adds and moves lessons by hand.
import path from 'node:path'
import { inProcess } from './call.ts'
import { answers } from './given.ts'
import { ago, tree, write } from './home.ts'

export const RULE = 'Sign release tags.'

export function owner(settings = {}) {
  const home = inProcess(settings)
  const add = (text = RULE, to?) => home.json(['lessons', 'add', text, ...(to ? ['--to', to] : [])])
  const move = (words, to, ...more) => home.json(['lessons', 'move', words, '--to', to, '--yes', ...more])
  /** The files that Claude or another agent could load. */
  function loadable() {
    const isRead = ([name]) => /(MEMORY|AGENTS|CLAUDE)\.md$|\.claude\/rules\//.test(name) && !/backup/.test(name)
    return Object.fromEntries(Object.entries(tree(home.dir)).filter(isRead))
  }
  const holders = (text = RULE) =>
    Object.entries(loadable()).flatMap(([name, all]) =>
      all
        .split(text)
        .slice(1)
        .map(() => name),
    )
  const states = async () => (await home.json('lessons')).map(({ why, place, status }) => place ?? why ?? status)
  /** A night after these words, which were said `minutes` ago. */
  async function night(said, claim, minutes = 0) {
    home.session([said], { time: ago(0, minutes) })
    answers(home, [{ explicit: true, ...claim }])
    await home.must('--yes')
  }
  /** Makes a second project, ~/code/blog, that has RULE in its memory. Returns its folder. */
  async function addToBlog() {
    const blog = path.dirname(write(home.path('code/blog/a'), ''))
    await home.must(['lessons', 'add', RULE, '--project', blog])
    return blog
  }
  return Object.assign(home, { add, addToBlog, move, loadable, holders, states, night })
}
