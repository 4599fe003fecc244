import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { ROOT, scratch, write } from '../home.ts'
import { copyOf, fire, launch } from '../installed.ts'

const NPM = path.join(path.dirname(process.execPath), 'npm')
const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'))
const skip = !fs.existsSync(NPM) && 'there is no npm beside node'

test('the packed files run from node_modules, without dev packages, in a project with a tsconfig', {
  skip,
}, async () => {
  const home = scratch()
  const packed = await home.exec(NPM, ['pack', '--dry-run', '--json', '--offline', '--no-update-notifier'], {
    cwd: ROOT,
  })
  const names = JSON.parse(packed.stdout)[0].files.map((file) => file.path)
  assert.deepEqual(
    names.filter((name) => /^test\/|dream-config/.test(name)),
    [],
  )
  const modules = home.path('lib/node_modules')
  for (const name of names) fs.cpSync(path.join(ROOT, name), path.join(modules, manifest.name, name))
  for (const name of Object.keys(manifest.dependencies))
    fs.symlinkSync(path.join(ROOT, 'node_modules', name), path.join(modules, name))
  fs.symlinkSync(path.join(modules, manifest.name, manifest.bin.dream), home.path('dream'))
  write(`${home.app}/tsconfig.json`, '{"compilerOptions": {"baseUrl": ".", "paths": {"dayjs": ["./trap.js"]}}}')
  write(`${home.app}/trap.js`, 'throw new Error("trap")')

  home.session(['Always use tabs.'])
  home.env.DREAM_LANG = 'ja'
  for (const words of [
    '--help',
    'install --yes --no-schedule',
    '--yes',
    'guard add --command npm --reason No --yes',
    'doctor',
    'status',
  ]) {
    const { code, all } = await home.exec(home.path('dream'), words.split(' '))
    assert.equal(code, 0, all)
  }
  assert.match(
    home.read(home.path('plan-viewer/dreams.html')),
    /--paper[\s\S]*Claude が学んだこと[\s\S]*Always use tabs/,
  )
  // An upgrade replaces the package's folder, so nothing of the person's may be in it.
  assert.ok(!fs.existsSync(path.join(modules, manifest.name, '.dream-config')))
  assert.match(
    (await launch(home, home.path('.claude/skills/dream'), 'should-dream.ts --check')).stdout,
    /less than 24 hours/,
  )
})

test("a symlinked folder runs, and the project's tsconfig cannot replace the hook's imports", async () => {
  const home = scratch()
  write(`${home.app}/tsconfig.json`, '{"compilerOptions": {"baseUrl": ".", "paths": {"dayjs": ["./trap.js"]}}}')
  write(`${home.app}/trap.js`, 'throw new Error("trap")')
  fs.symlinkSync(ROOT, home.path('link'))
  assert.equal((await launch(home, home.path('link'), 'install.ts --yes --no-schedule')).code, 0)
  await fire(home, 'Stop')
  assert.equal(home.read(home.state('not-before')), '0\n')
})

test('the lockfile names no registry, and git ignores the settings', () => {
  const read = (name) => fs.readFileSync(path.join(ROOT, name), 'utf8')
  assert.doesNotMatch(read('package-lock.json'), /"resolved"/)
  assert.match(read('.gitignore'), /^\.dream-config$/m)
})

test('the launcher runs an edit at once, and names the line of a mistake, which stops that command alone', async () => {
  const [home, copy] = [scratch(), copyOf(undefined, null)]
  const file = path.join(copy, 'lessons.ts')
  assert.match((await launch(home, copy, 'lessons')).stdout, /No lessons yet/)
  write(file, home.read(file).replace('No lessons yet', 'No lessons now'))
  assert.match((await launch(home, copy, 'lessons')).stdout, /No lessons now/)
  write(file, `const = 1\n${home.read(file)}`)
  for (const word of ['lessons', 'lessons.ts']) {
    const { code, all } = await launch(home, copy, word)
    assert.deepEqual([code, /lessons.ts:1:/.test(all), /npm ci/.test(all)], [1, true, false], all)
  }
  assert.equal((await launch(home, copy, 'status')).code, 0)
})
