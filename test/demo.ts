// A made-up week through the real scripts, in a temporary home, with a scripted model. It ends on the morning page.
// Run: npm run demo
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { isReminderHook } from '../helpers/install/reminder-hooks.ts'
import { hooksIn } from '../helpers/projects/settings-json.ts'
import { addDays, dayOf } from '../helpers/text/days.ts'
import { color } from '../helpers/text/text.ts'
import { OUTER_ENV, ROOT, ran, scratch, write } from './home.ts'
import { LEDGER, LINT, MEMORY, SCRIPT, SHOP, UNINDEXED, WEEK, weekJson } from './week.ts'

const home = scratch({ DREAM_LANG: OUTER_ENV.DREAM_LANG ?? 'en' })
const shop = home.path(SHOP)
const tell = (text) => console.log(`\n${color.bold(text)}`)

async function dream(...words) {
  console.log(color.cyan(`$ dream ${words.map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')}`))
  const { all } = await home.ok(['dream.ts', ...words], { cwd: shop })
  console.log(
    all
      .trimEnd()
      .replaceAll(home.dir, '~')
      .replace(/^(?=.)/gm, '  '),
  )
}

/** Sends a call through dream's hook for this event, if it has one, and returns the hook's answer. */
async function hook(event, session, tool_name, tool_input, isWanted = isReminderHook) {
  const { hooks } = JSON.parse(home.read(home.path('.claude/settings.json')) || '{}')
  const { command } = hooksIn(hooks?.[event]).find(isWanted) ?? {}
  if (!command) return undefined
  const input = JSON.stringify({ hook_event_name: event, session_id: session, cwd: shop, tool_name, tool_input })
  const { stdout } = await home.exec('/bin/sh', ['-c', command], { input })
  return stdout ? JSON.parse(stdout).hookSpecificOutput : undefined
}

/** A scripted Claude does a task in a session of its own. When the real hook holds a command, it lints and tries again. */
async function work({ edit, runs }, time) {
  const id = randomUUID()
  const file = path.join(shop, edit)
  const rows = ran(file)
  await hook('PostToolUse', id, 'Edit', { file_path: file })
  for (const command of runs) {
    const reminder = (await hook('PreToolUse', id, 'Bash', { command }))?.permissionDecisionReason
    if (reminder) {
      tell(`Claude edits ${edit}, and tries "${command}" without linting. The hook holds that once:`)
      console.log(`${reminder.replace(/^(?=.)/gm, '  ')}\nClaude runs "${LINT}", and then commits.`)
      rows.push(...ran(command, reminder, true), ...ran(LINT))
    }
    rows.push(...ran(command))
    await hook('PostToolUse', id, 'Bash', { command })
  }
  home.session(rows, { cwd: shop, time, id })
}

async function night(n, narration) {
  const day = addDays(dayOf(), n + 1 - WEEK.length)
  for (const project of [SHOP, LEDGER]) {
    const rows = WEEK[n].said
      .filter((one) => one.in === project)
      .flatMap((one) => [...(one.ran ? ran(one.ran) : []), one.text])
    if (rows.length) home.session(rows, { cwd: home.path(project), time: `${day}T00:00:00Z` })
  }
  for (const [hour, task] of (WEEK[n].work ?? []).entries()) await work(task, `${day}T0${hour + 1}:00:00Z`)
  write(home.path('week.json'), weekJson(WEEK[n].diary))
  tell(`Night ${n + 1}. ${narration}`)
  await dream(day, '--yes')
}

tell('A made-up week in two projects, run through the real scripts in a temporary home.')
console.log("The model's answers and their cost are scripted: no account is used, and your own memory is not touched.")
write(path.join(shop, 'CLAUDE.md'), '# Bookshop\n')
fs.mkdirSync(home.path(LEDGER))
fs.mkdirSync(home.path('.claude/skills/dream'), { recursive: true })
fs.symlinkSync(path.join(ROOT, 'dream'), home.path('.claude/skills/dream/dream'))
home.remember(MEMORY, { project: shop, days: 30 })
home.model(SCRIPT)

await night(0, 'What was stated is saved that night, with no review, in the language it was said in.')
await night(1, 'A changed mind supersedes the old lesson, and keeps its history. A request made once is only watched.')
await night(2, 'What would let Claude do more unasked waits for review.')
tell('The lessons so far. Claude has the one on the linter in memory, and has broken it at every commit since.')
await dream('lessons', '--project', '.')
tell('Set DREAM_REMIND=auto, so that dream adds reminders by itself. Until now it has only offered this one.')
home.env.DREAM_REMIND = 'auto'
home.remember(UNINDEXED, { project: shop, days: 30 })
await night(
  3,
  'A rule had to be repeated. Its note was not in the index, so dream repairs that. Another was loaded and ignored.',
)
tell('That one, on pnpm, is offered for CLAUDE.md. Accept it.')
home.tick(/Use pnpm/)
await dream('promote')
await night(4, 'The watched request comes again, and is saved.')

tell('Tick a line in DREAMS.md, "- [x] Push typo fixes straight to main…", and promote it.')
home.tick(/Push typo fixes/)
await dream('promote')
tell('Ask what a lesson rests on.')
await dream('why', 'pnpm')
tell('Take a lesson out, and keep it out.')
await dream('forget', 'deploy on a Friday')
tell("Make a lesson the whole team's rule. Like every write, that can be undone.")
await dream('promote', '--to-claude-md', 'linter', '--yes')
await dream('history')
await dream('undo')

await night(5, 'CLAUDE.md was not enough either, so a guard is offered, with its replay on the week.')
home.tick(/for a guard|ガード/)
await dream('promote')
tell('The next time Claude tries "npm install", the hook answers:')
const denial = await hook('PreToolUse', randomUUID(), 'Bash', { command: 'npm install' }, (one) => !isReminderHook(one))
console.log(`  ${denial.permissionDecision}: ${denial.permissionDecisionReason}`)
await dream('guard', 'list')
await night(6, 'A preference shown in both projects is offered for all projects.')
tell('The lessons that had to be repeated.')
await dream('failing')
tell('Whether the reminder works, counted from what Claude ran.')
await dream('status')
tell('What awaits review. In a terminal, one key decides each.')
await dream('review')
tell('A section for your morning report.')
await dream('excerpt')

const page = path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'dream-demo-')), 'dreams.html')
fs.copyFileSync(home.path('plan-viewer/dreams.html'), page)
tell('And the morning page. Open it in a browser; its commands are for show, since the temporary home is now removed.')
console.log(page)
