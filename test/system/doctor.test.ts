import assert from 'node:assert/strict'
import fs from 'node:fs'
import { test } from 'node:test'
import { recordNight } from '../../helpers/install/nights.ts'
import { readSetup, saveSetup } from '../../helpers/install/setup.ts'
import { newRun } from '../../helpers/run.ts'
import { scratch, tree, write } from '../home.ts'
import { scheduler, settingsOf, tool } from '../installed.ts'

const INSTALL = 'install.ts --yes --scheduler systemd'

/** What is not well, as { check: text }. */
async function complaints(home, env = {}) {
  const { stdout, code } = await home.run('doctor.ts --json', { env })
  const findings = JSON.parse(stdout).filter(({ level }) => level !== 'ok')
  assert.equal(code, findings.some(({ level }) => level === 'problem') ? 1 : 0)
  return Object.fromEntries(findings.map(({ check, text }) => [check, text]))
}

async function installed(home = scratch()) {
  scheduler(home, 'systemctl')
  await home.ok(INSTALL)
  return home.enter()
}

test('a fresh install is well, and doctor neither writes nor asks the model', async () => {
  const home = await installed()
  const before = tree(home.claude)
  assert.deepEqual(await complaints(home), {})
  assert.deepEqual([tree(home.claude), home.calls()], [before, []])
})

test('a stale node, a lost hook and a stopped timer are named, and install repairs them', async () => {
  const home = await installed()
  saveSetup(newRun(), { ...readSetup(newRun()), node: '/old/v18/node' })
  write(home.path('.claude/settings.json'), JSON.stringify({ hooks: { Stop: settingsOf(home).hooks.Stop } }))
  fs.rmSync(home.path('.claude/skills/dream/SKILL.md'))
  tool(home, 'systemctl', 'echo inactive; exit 3')
  const found = await complaints(home)
  assert.match(found.node, /\/old\/v18\/node, which is gone.*dream install/)
  assert.match(found.hooks, /missing or out of date/)
  assert.match(found.skill, /SKILL\.md/)
  assert.match(found.schedule, /not loaded.*inactive/)
  assert.deepEqual(await complaints(await installed(home)), {})
})

test('an old claude, no login, an API key, a flat hook and failing nights each get a remedy', async () => {
  const home = scratch().enter()
  const claude = tool(home, 'old', '[ "$1" = --version ] && echo "2.1.99 (Claude Code)"')
  const flat = { type: 'command', command: 'bash should-dream.sh' }
  write(home.path('.claude/settings.json'), JSON.stringify({ hooks: { Stop: [flat] } }))
  recordNight(newRun(), { errors: ['Rate limited.'] })
  const found = await complaints(home, { DREAM_CLAUDE: claude, ANTHROPIC_API_KEY: 'made-up-key' })
  assert.match(found.claude, /2\.1\.99.*claude update/)
  assert.match(found.login, /\/login/)
  assert.match(found.billing, /ANTHROPIC_API_KEY.*subscription/)
  assert.match(found.hooks, /flat Stop entry.*dream install/)
  assert.match(found.nights, /1 night failed: Rate limited/)
  assert.doesNotMatch(JSON.stringify(found), /made-up-key/)
})

test('a claude that works in this shell and not in a scheduled job is found out', async () => {
  const home = scratch({ ANTHROPIC_API_KEY: 'made-up-key' })
  home.env.DREAM_CLAUDE = tool(home, 'keyed', 'echo 2.1.358; [ "$1" = --version ] || [ "$ANTHROPIC_API_KEY" ]')
  await installed(home)
  assert.match((await complaints(home)).schedule, /scheduled job.*not logged in/)
  const moved = home.path('bin/moved')
  fs.renameSync(home.env.DREAM_CLAUDE, moved)
  assert.match((await complaints(home, { DREAM_CLAUDE: moved })).schedule, /Cannot find the executable ".*keyed"/)
})

test('whatever pays in place of a subscription is named, and so is a folder that macOS guards', async () => {
  const home = scratch().enter()
  write(
    home.path('.claude/settings.json'),
    JSON.stringify({ apiKeyHelper: 'x', env: { CLAUDE_CODE_USE_BEDROCK: '1' } }),
  )
  home.session(['hello'], { cwd: home.path('Documents/app') })
  // It refuses each job once, as it does right after bootout.
  tool(home, 'launchctl', '[ "$1" != bootstrap ] || [ -e "$3.tried" ] || { touch "$3.tried"; exit 5; }')
  assert.doesNotMatch((await home.ok('install.ts --yes --scheduler launchd')).all, /failed/)
  const found = await complaints(home, { ANTHROPIC_AUTH_TOKEN: 'made-up' })
  assert.match(
    found.billing,
    /ANTHROPIC_AUTH_TOKEN in the environment and CLAUDE_CODE_USE_BEDROCK in .* and apiKeyHelper/,
  )
  assert.match(found.schedule, /~\/Documents\/app.*Full Disk Access/)
})

test('a login that is only a token in the shell is named by install and doctor, until settings.json has it', async () => {
  const home = scratch({ CLAUDE_CODE_OAUTH_TOKEN: 'made-up-token' })
  const isLoggedIn = '[ "$CLAUDE_CODE_OAUTH_TOKEN" ] || grep -q OAUTH "$HOME/.claude/settings.json"'
  home.env.DREAM_CLAUDE = tool(home, 'tokened', `echo 2.1.358; [ "$1" = --version ] || ${isLoggedIn}`)
  const remedy = /CLAUDE_CODE_OAUTH_TOKEN.*under "env"/
  assert.match((await home.ok('install.ts --yes --no-schedule')).stderr, remedy)
  assert.match((await complaints(home)).login, remedy)
  assert.match((await complaints(home, { CLAUDECODE: '1', CLAUDE_CODE_OAUTH_TOKEN: '' })).login, remedy)
  assert.equal((await complaints(home, { CLAUDE_CODE_OAUTH_TOKEN: 'another-token' })).schedule, undefined)
  const env = { CLAUDE_CODE_OAUTH_TOKEN: 'made-up-token' }
  write(home.path('.claude/settings.json'), JSON.stringify({ ...settingsOf(home), env }))
  assert.deepEqual(await complaints(home), {})
})

test('a provider that the jobs will lack is named by install and fails doctor, until settings.json has it', async () => {
  const env = { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1' }
  const home = scratch(env)
  const gap = /jobs will not have this shell's AWS_REGION, CLAUDE_CODE_USE_BEDROCK.*under "env"/
  assert.match((await home.ok('install.ts --yes --scheduler cron')).stderr, gap)
  const { code, stdout } = await home.run('doctor.ts')
  assert.deepEqual([code, gap.test(stdout)], [1, true])
  write(home.path('.claude/settings.json'), JSON.stringify({ ...settingsOf(home), env }))
  assert.doesNotMatch((await home.ok('doctor.ts')).stdout, gap)
})

test("--live makes one call in the job's environment, and says who pays and what it cost", async () => {
  const home = scratch({ ANTHROPIC_API_KEY: 'made-up-key' })
  const standIn = home.env.DREAM_CLAUDE
  const status = `[ "$1" = auth ] && echo '{"email":"ada@example.com","subscriptionType":"max"}' && exit`
  home.env.DREAM_CLAUDE = tool(home, 'spy', `${status}\n[ "$1" = -p ] && env > "$HOME/seen"\nexec '${standIn}' "$@"`)
  assert.match((await home.ok('install.ts --yes --scheduler cron')).stdout, /doctor --live/)
  await home.ok('doctor.ts --live --dry-run')
  const { stdout } = await home.ok('doctor.ts --live')
  assert.match(stdout, /✓ live +As a scheduled job.*\$0\.0100.*ada@example\.com, max/)
  assert.equal(home.calls().length, 1)
  assert.doesNotMatch(home.read(home.path('seen')), /made-up-key/)

  home.model({ all: { result: { is_error: true, result: 'OAuth session expired' } } })
  assert.match((await home.run('doctor.ts --live')).stdout, /✗ live +In a scheduled job.*\/login/)
})

test('without an installation, doctor does not say that a hook starts nights', async () => {
  assert.match((await complaints(scratch())).schedule, /not installed/)
})
