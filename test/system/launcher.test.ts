import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { scratch, write } from '../home.ts'
import { copyOf } from '../installed.ts'

// A bundled script has been moved, so its file name tells how it was loaded.
const HOW_LOADED = `(import.meta.filename ?? '').endsWith('.mjs') ? 'bundle' : 'source'`
const printing = (from: string): string => `import { word } from '${from}'\nconsole.log(word, ${HOW_LOADED})`
const exporting = (word: string): string => `export const word = '${word}'`

/** A copy of dream with this text as its dream.ts. `dream` resolves to all that the launcher prints. */
function copyWith(entryPoint?: string, name = 'copy') {
  const home = scratch()
  const folder = copyOf(home.path(name), entryPoint)
  const at = (file: string): string => path.join(folder, file)
  const launch = (...words: string[]) => home.exec(process.execPath, [at('dream'), ...words])
  const dream = async (...words: string[]): Promise<string> => (await launch(...words)).all.trim()
  return { at, launch, dream }
}

test('an edit, a new file and a removed file in a subfolder of helpers each take effect at once', async () => {
  const { at, dream } = copyWith(printing('./helpers/one/two/word'))
  write(at('helpers/one/two/word.js'), exporting('old'))
  assert.equal(await dream(), 'old bundle')

  // The edit keeps both the size and the time of modification.
  const { atime, mtime } = fs.statSync(at('helpers/one/two/word.js'))
  fs.utimesSync(write(at('helpers/one/two/word.js'), exporting('new')), atime, mtime)
  assert.equal(await dream(), 'new bundle')

  // An import without an extension prefers .ts, so the new file wins though no other file changes.
  write(at('helpers/one/two/word.ts'), exporting('added'))
  assert.equal(await dream(), 'added bundle')
  fs.rmSync(at('helpers/one/two/word.ts'))
  assert.equal(await dream(), 'new bundle')
  fs.rmSync(at('helpers/one'), { recursive: true })
  assert.match(await dream(), /cannot load dream\.ts.*helpers\/one\/two\/word/)
})

test('a bundle is used again while the source stays the same', async () => {
  const { at, dream } = copyWith('console.log(import.meta.filename)')
  const bundle = await dream()
  assert.match(bundle, /\.cache\/dream\/\w+\/dream\.mjs$/)
  const built = fs.statSync(bundle).mtimeMs
  write(at('helpers/one/notes.txt'), 'This is not source.')
  assert.equal(await dream(), bundle)
  assert.equal(fs.statSync(bundle).mtimeMs, built)
})

test('an edit takes effect in a file that a command imports from outside helpers', async () => {
  const { at, dream } = copyWith(printing('./mine/word.ts'))
  for (const word of ['old', 'new']) {
    write(at('mine/word.ts'), exporting(word))
    assert.equal(await dream(), `${word} source`)
  }
})

test('a script that the person adds runs with its words, whatever its name', async () => {
  const { at, dream } = copyWith()
  const text = `import { script } from './helpers/command.ts'
script(import.meta.url, { about: 'Mine', takes: '[text..]' }, (run, { words }) => run.say(words.join('+')))`
  const odd = [
    'my report.ts',
    'report.v2.ts',
    '週報 é.ts',
    '.hidden.ts',
    '-dash.ts',
    `100% #1 it's $& [a]*.ts`,
    'a?.ts',
  ]
  const formerScripts = ['notes.ts', 'apply.ts']
  for (const name of [...odd, ...formerScripts]) {
    write(at(name), text)
    assert.equal(await dream(name, 'a b', 'c'), 'a b+c', name)
  }
  assert.match(await dream('週報 é.ts', '--help'), /^dream 週報 é\.ts/)
})

test("an added script knows its own folder, and a mistake in it leaves dream's commands bundled", async () => {
  const { at, dream } = copyWith(`console.log(${HOW_LOADED})`)
  write(at('where.ts'), 'console.log(import.meta.filename)')
  write(at('half done.ts'), 'const = 1')
  fs.symlinkSync('nowhere', at('.#where.ts'))
  assert.equal(await dream('where.ts'), at('where.ts'))
  assert.match(await dream('half done.ts'), /half done\.ts:1:.*Correct that line/s)
  assert.equal(await dream(), 'bundle')
})

test('a script that is not there is named, and a flag that ends in .ts is no script', async () => {
  const { launch, dream } = copyWith('console.log(process.argv.slice(2).join())')
  const { code, stderr } = await launch('my report.ts')
  assert.equal(code, 1)
  assert.match(stderr, /my report\.ts.*no such script/s)
  assert.equal(await dream('--project=app.ts'), '--project=app.ts')
})

test('a bundled module keeps its own address in a folder with an odd name', async () => {
  const entryPoint = `import { SKILL_DIR } from './helpers/locations.ts'\nconsole.log(SKILL_DIR, ${HOW_LOADED})`
  const { at, dream } = copyWith(entryPoint, `a $& $' [b]* 家`)
  assert.equal(await dream(), `${at('')} bundle`)
})

test("each of dream's own scripts is in the bundle", async () => {
  const { at, dream } = copyWith('')
  const scripts = fs.readdirSync(at('')).filter((name) => name.endsWith('.ts'))
  fs.appendFileSync(at('dream.ts'), 'console.log(import.meta.dirname)')
  const printed = await dream('--help')
  const bundled = fs.readdirSync(printed.slice(printed.lastIndexOf('\n') + 1))
  for (const name of scripts) assert.ok(bundled.includes(name.replace(/ts$/, 'mjs')), name)
})

test('a cached file that is emptied, changed or removed is built again', async () => {
  const { dream } = copyWith('console.log(import.meta.filename)')
  const bundle = await dream()
  const zeros = '\0'.repeat(fs.statSync(bundle).size)
  for (const spoil of [() => write(bundle, ''), () => write(bundle, zeros), () => fs.rmSync(bundle)]) {
    spoil()
    assert.equal(await dream(), bundle)
  }
})
