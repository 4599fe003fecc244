import assert from 'node:assert/strict'
import { test } from 'node:test'
import { configText } from '../helpers/install/config-file.ts'
import { configPath } from '../helpers/locations.ts'
import { isExcluded } from '../helpers/projects/exclusions.ts'
import { newRun } from '../helpers/run.ts'
import { readSettings } from '../helpers/settings.ts'
import { scratch, write } from './home.ts'

/** The .dream-config that install would write, from a shell with these settings. */
function installedWith(settings: Record<string, string>, saved?: string): string {
  scratch({ DREAM_CLAUDE: '', ...settings }).enter()
  if (saved) write(configPath(), saved)
  return configText(newRun(), 'native')
}

/** Enters a new home that has this .dream-config and no settings in its shell. */
function homeWith(config: string): ReturnType<typeof scratch> {
  const home = scratch({ DREAM_CLAUDE: '' }).enter()
  write(configPath(), config)
  return home
}

test('a folder excluded with ~ at install is kept from the model in another home that shares the settings', async () => {
  const first = scratch()
  await first.ok('install.ts --yes --no-schedule', { env: { DREAM_EXCLUDE: '~/code/client' } })
  const second = scratch()
  const config = '.claude/skills/dream/.dream-config'
  write(second.path(config), first.read(first.path(config)))
  second.session(['Always bill the client weekly.'], { cwd: second.path('code/client') })
  second.session(['Always use tabs.'])
  const { stdout } = await second.ok('light.ts --show-prompt')
  assert.match(stdout, /use tabs/)
  assert.doesNotMatch(stdout, /bill the client/)
})

test('every path setting follows the home folder, however that is written', () => {
  const keys = ['DREAM_EXCLUDE', 'DREAM_MEMORY_PATH', 'DREAM_LOG_DIR', 'DREAM_VIEWER_DIR', 'DREAM_CLAUDE']
  for (const start of ['~', '$HOME', `\${HOME}`]) {
    const home = homeWith(installedWith(Object.fromEntries(keys.map((key) => [key, `${start}/a b`]))))
    for (const key of keys) assert.equal(readSettings()[key], home.path('a b'), `${key} from ${start}`)
  }
})

test("the shell's exclusion is added to those that are saved, and only once", () => {
  for (const saved of ['DREAM_EXCLUDE=/work\n', 'DREAM_EXCLUDE=\n', 'DREAM_EXCLUDE=/work # ~/code/app\n']) {
    const config = installedWith({ DREAM_EXCLUDE: '~/code/app' }, saved)
    assert.ok(config.startsWith(saved))
    assert.equal(installedWith({ DREAM_EXCLUDE: '~/code/app' }, config), config)
    const home = homeWith(config)
    assert.ok(isExcluded(newRun(), home.app), config)
  }
})

test('a value with quotes or # is read back as it was given', () => {
  for (const value of ['/a #b', '/a" #b', "/it's #1", '/a” #b', '"/a"']) {
    homeWith(installedWith({ DREAM_LOG_DIR: value }))
    assert.equal(readSettings().DREAM_LOG_DIR, value)
  }
})

test('a value that one line cannot hold is refused', () => {
  for (const value of ['/a\n/b', `/a" #b' #c`])
    assert.throws(() => installedWith({ DREAM_LOG_DIR: value }), /DREAM_LOG_DIR is .* cannot hold/)
})
