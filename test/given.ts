// What the tests of consolidation share: a small store, and a model that answers with given operations.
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

/** A home with this memory and these words, whose model answers with these operations. "$1" is the first observation. */
export function given(files, said = [], operations = undefined, settings = {}) {
  const home = inProcess(settings)
  home.remember(files)
  home.session(['Carry on', ...said], { time: ago(1) })
  write(home.path('operations.json'), JSON.stringify(operations ?? null))
  home.model({
    consolidate: ({ home, fs, observations, usual }) => {
      const text = fs
        .readFileSync(`${home}/operations.json`, 'utf8')
        .replace(/\$(\d)/g, (_, n) => observations[n - 1]?.observation)
      return JSON.parse(text) ? { operations: JSON.parse(text) } : usual
    },
  })
  return home
}
export const SUPERSEDE = {
  op: 'supersede',
  observations: ['$1'],
  file: 'feedback_npm.md',
  old: 'Install packages with npm.',
}
