// Runs every command of the README, SKILL.md and docs/ in a terminal, in the home of a person who followed the README.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { before, describe, test } from 'node:test'
import { quote } from '../../helpers/shell.ts'
import { ago, ROOT, write } from '../home.ts'
import { hookCommand } from '../installed.ts'
import { SECTIONS, type Section } from '../manual.ts'
import { type Newcomer, newcomer } from '../newcomer.ts'

const skip = !fs.existsSync('/usr/bin/script') && 'there is no script to make a terminal with'

/** The commands for developers would run the tests inside the tests. Each is listed with what runs it instead. */
const RUN_ELSEWHERE: [RegExp, string, RegExp][] = [
  [/^(npm ci && )?npm test$/, '.ci/run', /npm ci[\s\S]*npm test/],
  [/^npm run test:system$/, '.ci/run', /npm run test:system/],
  [/^npm run lint$/, '.ci/run', /npm run lint/],
  [/^npm run demo$/, 'test/system/demo.test.ts', /test\/demo\.ts/],
  [/^npm run eval\b/, 'test/system/eval.test.ts', /--answers[\s\S]*--history[\s\S]*--dream/],
  [/^npm run bench$/, 'test/system/bench.test.ts', /test\/bench\.ts/],
  [/^npm (pack|install -g PACKAGE)$/, 'test/system/package.test.ts', /'pack'/],
]
/** These look like commands, but only name a program or a part of a command. */
const NAMES = /^(claude -p|grep -i|lessons (add|move))$/
/** These run in dream's own folder. */
const IN_CLONE = /^(npm (start|ci)|git diff)\b/
/** These answer a question by their exit code, so 1 is no failure. */
const MAY_SAY_NO = /^dream should-dream\.ts --check/

const sectionAt = (page: string, anchor: string) => SECTIONS.find((one) => one.page === page && one.anchor === anchor)
const withoutComment = (line: string): string => line.replace(/\s+# .*/, '')
const isRunHere = (line: string): boolean =>
  !NAMES.test(line) && !RUN_ELSEWHERE.some(([command]) => command.test(withoutComment(line)))
const withoutIds = (text: string): string => text.replace(/\b[0-9a-f]{8}\b/g, 'ID')

const quickStart = sectionAt('README.md', 'start').blocks[0]
let home: Newcomer

/** Puts what a reader would type in place of each word in capitals. */
async function filledIn(line: string): Promise<string> {
  const idOf = async (words: string, at = 0) => (await home.json(words)).at(at).id
  const fillers: [RegExp, () => string | Promise<string>][] = [
    [/(?<=guard remove )(GUARD_)?ID/, () => idOf('guard list', -1)],
    [/(?<=undo )RUN/, () => idOf('history')],
    [/(?<=undo )ID/, () => idOf('lessons --find Friday')],
    [/(?<=--accept )ID…/, () => idOf('review')],
    [/(?<=--reject )ID…/, () => idOf('review', -1)],
    [/(?<=(why|forget) )'TEXT'|'LESSON'/, () => 'pnpm'],
    [/(?<=guard add )--reason/, () => '--done --reason'],
    [/'TEXT'/, () => "'Keep commits small.'"],
    [/'WORDS'/, () => "'npm install'"],
    [/'FILE'/, () => 'staging.md'],
    [/PLACE/, () => 'team'],
    [/2026-03-01/, () => ago(2).slice(0, 10)],
    [/\$\{CLAUDE_SKILL_DIR\}/, () => home.clone],
  ]
  let filled = line
  for (const [word, value] of fillers) {
    if (word.test(filled)) filled = filled.replace(word, await value())
  }
  return filled
}

/** Some commands need something to have happened first. */
async function prepareFor(line: string, section: Section): Promise<void> {
  if (line.startsWith('dream restore')) {
    fs.rmSync(path.join(home.memory(), 'staging.md'))
    await home.sh('dream')
  }
  if (line.startsWith('dream count.ts')) write(path.join(home.clone, 'count.ts'), section.samples[0])
  if (line.startsWith('git diff')) fs.appendFileSync(path.join(home.clone, 'prompts/keep.md'), 'My edit.\n')
}

async function type(line: string, section: Section): Promise<string> {
  await prepareFor(line, section)
  const folder = IN_CLONE.test(line) || line.startsWith('git pull') ? home.clone : home.app
  const { code, all } = await home.inTerminal(`cd ${quote(folder)} && ${await filledIn(line)}`)
  assert.ok(code === 0 || (code === 1 && MAY_SAY_NO.test(line)), `${line}\nexited with ${code}:\n${all}`)
  return all
}

describe('the commands of the manual', { skip }, () => {
  before(async () => {
    home = await newcomer(`set -e\n${quickStart.lines.join('\n')}`)
  })

  test("after the README's steps, the lesson and the reminder are those of its first screen", async () => {
    const [indexLine, reminder] = sectionAt('README.md', 'dream').samples
    assert.ok(home.index().includes(indexLine), home.index())
    const send = (hook_event_name, tool_name, tool_input) =>
      home.exec('/bin/sh', ['-c', hookCommand(home, hook_event_name)], {
        input: JSON.stringify({ hook_event_name, session_id: 'tuesday', cwd: home.app, tool_name, tool_input }),
      })
    await send('PostToolUse', 'Edit', { file_path: `${home.app}/src/cart.ts` })
    const { stdout } = await send('PreToolUse', 'Bash', { command: 'git commit -am Cart' })
    const said = JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason
    assert.ok(withoutIds(said).includes(withoutIds(reminder)), said)
  })

  for (const section of SECTIONS) {
    const blocks = section.blocks.filter((block) => block !== quickStart && block.lines.some(isRunHere))
    if (!blocks.length) continue
    test(`${section.page}#${section.anchor}, in order`, async () => {
      home.reset()
      for (const { lines, prints } of blocks) {
        let screen = ''
        for (const line of lines.filter(isRunHere)) screen += await type(line, section)
        for (const line of prints) assert.ok(withoutIds(screen).includes(withoutIds(line)), `${line}\n${screen}`)
      }
    })
  }

  const inSentences = new Map(SECTIONS.flatMap((section) => section.inline.map((line) => [line, section])))
  for (const [line, section] of inSentences) {
    if (!isRunHere(line)) continue
    test(`${line} (${section.page})`, async () => {
      home.reset()
      await type(line, section)
    })
  }
})

test('each command for developers is run by another test, or by CI', () => {
  for (const [command, file, sign] of RUN_ELSEWHERE)
    assert.match(fs.readFileSync(path.join(ROOT, file), 'utf8'), sign, String(command))
})

test('every link leads to a file, and to a heading that it has', () => {
  for (const { page, links } of SECTIONS) {
    for (const link of links.filter((to) => !to.startsWith('https:'))) {
      const [file, anchor] = link.split('#')
      const target = file ? path.join(path.dirname(page), file) : page
      assert.ok(fs.existsSync(path.join(ROOT, target)), `${page} links to ${link}`)
      assert.ok(!anchor || sectionAt(target, anchor), `${page} links to ${link}`)
    }
  }
})
