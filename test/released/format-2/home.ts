// The home that release 0dd50c4 wrote (see make.ts), and the files in it that are the person's own.
import fs from 'node:fs'
import { DAY, type Home, markdownIn, ROOT, read, releasedHome, write } from '../home.ts'

/** Its hooks and jobs run the dream in `checkout`. */
export function format2Home(checkout = ROOT, idleDays = 2) {
  const home = releasedHome(2, checkout, idleDays)
  // The release names a week by its Monday, and unpacking has moved every date by some days.
  for (const name of ['messages.json', 'messages.json.bak']) {
    const file = home.at('.claude/dream', name)
    write(file, read(file).replace(/(?<=")\d{4}-\d\d-\d\d(?=":)/g, mondayOf))
  }
  return home
}

function mondayOf(day: string): string {
  const daysSinceMonday = (new Date(day).getUTCDay() + 6) % 7
  return new Date(Date.parse(day) - daysSinceMonday * DAY).toISOString().slice(0, 10)
}

/** Memory, instruction files and Claude Code's settings, by their paths inside the home. */
export function ownFiles(home: Home): Record<string, string> {
  const files: Record<string, string> = {}
  const stores = fs.readdirSync(home.at('.claude/projects')).map((name) => `.claude/projects/${name}/memory`)
  for (const folder of [...stores, 'code', '.claude/rules'])
    for (const [name, text] of Object.entries(markdownIn(home.at(folder)))) files[`${folder}/${name}`] = text
  for (const file of ['.claude/CLAUDE.md', '.claude/settings.json'])
    if (fs.existsSync(home.at(file))) files[file] = read(home.at(file))
  return files
}
