// What release 0dd50c4 printed, stored and installed, tried through the command line on a home that it wrote.
// A change that needs an edit here breaks somebody's installation. So this looks only at exit codes, JSON, ids and
// the person's own files, never at wording or at dream's state.
import assert from 'node:assert/strict'
import path from 'node:path'
import { before, describe, test } from 'node:test'
import {
  assertHas,
  assertLacks,
  diaryPath,
  fire,
  hooks,
  jobsIn,
  json,
  memory,
  run,
  runCronJob,
  runLaunchdJob,
  runSystemdJob,
  settingsPath,
  sh,
  textOf,
  until,
} from '../released/drive.ts'
import { COMMANDS, jsonIn, wordsOf } from '../released/format-2/commands.ts'
import { format2Home, ownFiles } from '../released/format-2/home.ts'
import { pulledCheckout } from '../released/format-2/pull.ts'
import { DIARY, HAD, MOVES, PATH_GUARD, RULES, STUMBLE, TEXT } from '../released/format-2/story.ts'
import { differences } from '../released/format-2/subset.ts'
import { type Home, ROOT, read, write } from '../released/home.ts'

const NEW = 'Always round totals to whole cents.'
const BLOG = 'Always write headings in sentence case.'
const TWO_AT_ONCE = { concurrency: 2 }

const shopRules = (home: Home): string => read(path.join(home.shop, 'CLAUDE.md'))

/** What the guards' hooks decide about a tool call in the shop: deny, ask, or nothing. */
async function decisionsOn(home: Home, input: { command: string } | { file_path: string }): Promise<string[]> {
  const tool = 'command' in input ? 'Bash' : 'Edit'
  const call = { hook_event_name: 'PreToolUse', session_id: 'new', cwd: home.shop, tool_name: tool, tool_input: input }
  const decisions = []
  for (const command of new Set(hooks(home, 'PreToolUse'))) {
    const { stdout } = await sh(home, command, { input: JSON.stringify(call) })
    if (stdout) decisions.push(JSON.parse(stdout).hookSpecificOutput.permissionDecision)
  }
  return decisions
}

describe('a command exits as it did, and its JSON holds all that it held', TWO_AT_ONCE, () => {
  for (const { line, varies = [] } of COMMANDS) {
    test(`dream ${line}`, async () => {
      const home = format2Home()
      const recorded = home.answers[line]
      const command = [process.execPath, path.join(ROOT, 'dream'), ...wordsOf(line, home)]
      const { stdout } = await home.exec(command, { code: recorded.code })
      assert.deepEqual(differences(recorded.json, jsonIn(line, stdout), varies), [])
    })
  }

  test('the scripts that this release added also work alone, under tsx', async () => {
    const home = format2Home()
    assertHas(await json(home, ['lessons.ts']), TEXT.watched)
    assertHas(await json(home, ['stumbles.ts']), STUMBLE.fix)
    assertHas(await json(home, ['guard.ts', 'list']), PATH_GUARD.reason)
  })
})

/** What accepting each waiting item must bring about, under the item's name in the fixture. */
const ONCE_ACCEPTED: Record<string, (home: Home) => unknown> = {
  lesson: (home) => assertHas(memory(home), TEXT.waiting),
  unagreed: (home) => assertHas(memory(home, home.blog), TEXT.unagreed),
  stumble: (home) => assertHas(memory(home), STUMBLE.fix),
  conflict: (home) => assertHas(memory(home)['reference_staging.md'], TEXT.conflicting),
  offer: (home) => assertHas(shopRules(home), HAD.prices, RULES.force),
  globalOffer: (home) => assertHas(read(home.at('.claude/CLAUDE.md')), TEXT.everywhere),
  amendment(home) {
    assertHas(shopRules(home), TEXT.amending, RULES.force)
    assertLacks(shopRules(home), RULES.tabs)
  },
  async guardOffer(home) {
    assert.deepEqual(await decisionsOn(home, { command: 'git push --force' }), ['deny'])
  },
  async stumbleGuard(home) {
    assert.deepEqual(await decisionsOn(home, { command: STUMBLE.command }), ['deny'])
  },
  archive(home) {
    assertLacks(memory(home, home.blog), HAD.redesign)
    assertHas(home.notes(home.blog), HAD.redesign)
  },
  merge(home) {
    assertHas(memory(home, home.blog)['reference_covers.md'], HAD.covers, HAD.thumbnails)
    assert.equal(memory(home, home.blog)['reference_thumbnails.md'], undefined)
  },
  move(home) {
    assertHas(memory(home, home.at(MOVES.recipes.to)), TEXT.moving)
    assert.deepEqual(memory(home, home.at(MOVES.recipes.from)), {})
  },
}

describe('what the release left in review', TWO_AT_ONCE, () => {
  for (const [name, check] of Object.entries(ONCE_ACCEPTED)) {
    test(`the ${name} can be accepted by its id`, async () => {
      const home = format2Home()
      const { accepted, unfit, errors } = await json(home, ['promote', '--accept', home.ids[name]])
      assert.deepEqual([accepted.length, unfit, errors], [1, [], []])
      await check(home)
    })
  }

  test('all of it can be accepted by ticking the old DREAMS.md', async () => {
    const home = format2Home()
    write(diaryPath(home), read(diaryPath(home)).replaceAll('- [ ] ', '- [x] '))
    const { accepted, unfit, errors } = await json(home, ['promote'])
    assert.deepEqual([accepted.length, unfit, errors], [Object.keys(home.ids).length, [], []])
    for (const name of Object.keys(home.ids)) await ONCE_ACCEPTED[name](home)
  })

  test('a rejection can be taken back', async () => {
    const home = format2Home()
    await run(home, ['promote', '--accept', home.decided.rejected])
    assertHas(memory(home), TEXT.rejected)
  })
})

describe('what the release stored', TWO_AT_ONCE, () => {
  test('undoing its runs, newest first, gives each file its bytes back and touches no other', async () => {
    const home = format2Home()
    for (const name of Object.keys(home.runs).reverse()) {
      const { id, before } = home.runs[name]
      const expected = Object.entries({ ...ownFiles(home), ...before }).filter(([, text]) => text !== null)
      assert.deepEqual((await json(home, ['undo', id])).collisions, [], name)
      assert.deepEqual(ownFiles(home), Object.fromEntries(expected), name)
    }
    assert.ok(memory(home)['MEMORY.md'].startsWith(`\uFEFF- [packages](feedback_packages.md) — ${HAD.npm}\r\n`))
  })

  test('a run that it undid is not undone twice', async () => {
    const home = format2Home()
    const files = ownFiles(home)
    assert.equal((await json(home, ['undo', home.decided.undone])).run, null)
    assert.deepEqual(ownFiles(home), files)
  })

  test('a further night saves what is new, and loses no line, lesson, review item, guard or run', async () => {
    const home = format2Home()
    const files = ownFiles(home)
    home.type([NEW])
    const night = await json(home, [])
    assert.deepEqual([night.messages, night.errors], [1, []])
    assertHas(memory(home), NEW)

    const now = ownFiles(home)
    for (const [file, text] of Object.entries(files)) assertHas(now[file] ?? '', ...text.split(/(?<=\n)/))
    for (const { line, varies = [] } of COMMANDS.filter(({ line }) =>
      /^(lessons|review|guard list|history) /.test(line),
    )) {
      const { stdout } = await run(home, line.split(' '))
      assert.deepEqual(differences(home.answers[line].json, JSON.parse(stdout), varies), [], line)
    }
    assertHas(read(diaryPath(home)), DIARY, ...Object.values<string>(home.ids))
    assertHas(read(home.at('plan-viewer/index.html')), `dreams-${home.days.last}.html`)
  })

  test('its consent, its move and its rejections decide what a night saves', async () => {
    const home = format2Home()
    const handbook = home.at(MOVES.wiki.to)
    const blogNotes = home.notes(home.blog)
    home.type([TEXT.rejected, TEXT.forgotten])
    home.type([NEW], { cwd: handbook })
    home.type([BLOG], { cwd: home.blog })
    await run(home, [])
    assertLacks(memory(home), TEXT.rejected, TEXT.forgotten, TEXT.undone)
    assertHas(memory(home, handbook), NEW, TEXT.moved)
    assert.deepEqual(home.notes(home.blog), blogNotes)
    assertHas(read(diaryPath(home)), BLOG)
  })

  test('a lesson with an end date leaves memory after that day', async () => {
    const home = format2Home(ROOT, 30)
    assertHas(memory(home), `${TEXT.ending} ${home.days.lastOfBanner}`)
    await run(home, [])
    assertLacks(memory(home), TEXT.ending)
    assertHas(home.notes(), TEXT.ending)
    assertHas(memory(home), TEXT.saved)
  })

  test('forgetting a lesson takes out the guard that it was given, and no other', async () => {
    const home = format2Home()
    await run(home, ['forget', TEXT.guarded])
    assert.deepEqual(await decisionsOn(home, { command: 'npm install' }), [])
    assertHas(await json(home, ['guard', 'list']), PATH_GUARD.path)
  })
})

describe('what the release installed, after git pull alone', TWO_AT_ONCE, () => {
  let checkout: string
  before(async () => {
    checkout = await pulledCheckout(format2Home().packages)
  })

  test('the Stop hook is silent, and starts a night once enough sessions have been active', async () => {
    const home = format2Home(checkout)
    home.type([NEW])
    home.type(['Carry on.'])
    assert.deepEqual(await fire(home, 'Stop'), { stdout: '', stderr: '' })
    await until(() => textOf(memory(home)).includes(NEW))
    // A second run waits for the first, so the night has ended when this one has.
    await run(home, ['light'])
    assertHas(JSON.parse((await fire(home, 'SessionStart')).stdout).systemMessage, NEW)
  })

  test('the SessionStart hook tells once what the release learned', async () => {
    const home = format2Home(checkout)
    assertHas(JSON.parse((await fire(home, 'SessionStart')).stdout).systemMessage, TEXT.latest)
    await run(home, ['light'])
    assertLacks(JSON.parse((await fire(home, 'SessionStart')).stdout).systemMessage, TEXT.latest)
  })

  test('the hooks of the guards refuse a command, ask about a path, and count each stop', async () => {
    const home = format2Home(checkout)
    assert.deepEqual(await decisionsOn(home, { command: 'cd web && npm install zod' }), ['deny'])
    assert.deepEqual(await decisionsOn(home, { command: 'pnpm install' }), [])
    assert.deepEqual(await decisionsOn(home, { file_path: path.join(home.shop, PATH_GUARD.path, 'api.ts') }), ['ask'])
    assert.deepEqual(await decisionsOn(home, { file_path: path.join(home.shop, 'src/api.ts') }), [])
    const guards = await json(home, ['guard', 'list'])
    assert.deepEqual(
      guards.map(({ stopped }) => stopped),
      [2, 1],
    )
  })

  const SCHEDULERS = {
    systemd: runSystemdJob,
    launchd: (home, job) => runLaunchdJob(home, home.jobs.launchd[job]),
    cron: (home, job) => runCronJob(home, home.jobs.cron[job]),
  }
  for (const [scheduler, runJob] of Object.entries(SCHEDULERS)) {
    test(`the light job of ${scheduler} reads what is new, and its night job saves it`, async () => {
      const home = format2Home(checkout)
      home.type([NEW])
      await runJob(home, 'light')
      assertHas(read(home.at('calls.jsonl')), NEW)
      assertLacks(memory(home), NEW)
      await runJob(home, 'night')
      assertHas(memory(home), NEW)
    })
  }

  test('the command that DREAMS.md gives for taking back a lesson works', async () => {
    const home = format2Home(checkout)
    const [command] = read(diaryPath(home)).match(new RegExp(`~[^\`]* undo ${home.decided.saved}`))
    await sh(home, command, { cwd: home.dir })
    assertLacks(memory(home), TEXT.saved)
    assertHas(memory(home), TEXT.latest)
  })
})

describe('installing over the release', TWO_AT_ONCE, () => {
  test('install leaves one of each hook, your own hook, and guards that work', async () => {
    const home = format2Home()
    await run(home, ['install', '--yes', '--scheduler', 'systemd'])
    assert.deepEqual([hooks(home, 'Stop')[0], hooks(home, 'Stop').length], ['true', 2])
    assert.equal(hooks(home, 'SessionStart').length, 1)
    assert.deepEqual(await decisionsOn(home, { command: 'npm install' }), ['deny'])
    await run(home, ['doctor'])
  })

  test('uninstall gives settings.json its bytes back, removes the jobs and keeps memory', async () => {
    const home = format2Home()
    const notes = home.notes()
    await run(home, ['install', '--uninstall', '--yes'])
    assert.equal(read(settingsPath(home)), home.settings)
    assert.deepEqual(jobsIn(home.at('.config/systemd/user')), [])
    assert.deepEqual(home.notes(), notes)
  })
})
