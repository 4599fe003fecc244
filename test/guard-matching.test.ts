import assert from 'node:assert/strict'
import path from 'node:path'
import test from 'node:test'
import { withGuards } from '../helpers/install/guard-hooks.ts'
import { covers, runs } from '../helpers/match.js'
import { globOf, topOf } from '../helpers/paths.js'
import { scratch, write } from './home.ts'

/** The `if` rules of a guard's hooks. */
function rulesOf(target) {
  scratch().enter()
  const settings = withGuards(null, [{ id: 'a', ...target }])
  return JSON.parse(settings).hooks.PreToolUse.flatMap(({ hooks }) => hooks.map((hook) => hook.if))
}

/** Each stopped line must also pass the hook's `if`, or the matcher would never be asked. */
function check(guard, stopped, allowed = []) {
  const words = guard.split(' ')
  const [rule] = rulesOf({ words })
  const pattern = new RegExp(`^${rule.slice('Bash('.length, -1).replaceAll('*', '.*')}$`, 's')
  for (const line of stopped) {
    assert.ok(runs(line, words), `${guard} stops ${line}`)
    assert.match(line, pattern)
  }
  for (const line of allowed) assert.ok(!runs(line, words), `${guard} allows ${line}`)
}

test('a word of another subcommand is not the guarded subcommand', () => {
  check(
    'git push',
    ['git -C . push', 'git -c a=b --no-pager push', 'git --git-dir=.git push'],
    ['git stash push', 'git --no-pager stash push', 'git -C . stash push', 'git log --grep push', 'git help push'],
  )
  check('npm install', ['npm --prefix web install'], ['npm run install', 'npm -s run install', 'npm help install'])
  check('npm test', ['npm run test', 'npm t'], ['npm install test'])
  check('bun test', ['bun test a'], ['bun run test'])
  check('yarn add', ['yarn workspace web add a'], ['yarn why add'])
  check('rm a.db', ['rm b.db a.db'])
})

test('short flags, aliases and flags in another order are the same command', () => {
  check('git push --force', ['git push -f', 'git push -uf origin a'], ['git push --force-with-lease', 'git push -u'])
  check('git push -f', ['git push origin --force'])
  check('npm install', ['npm i', 'npm add a'], ['npm init', 'npm ci'])
  check('npm i -g', ['npm --global install a'], ['npm install a'])
  check('rm -rf', ['rm -fr x', 'rm -r -f x', 'rm -Rfv x', 'rm x --force --recursive'], ['rm -r x', 'rm -f x'])
  check('git branch -D', ['git branch --delete --force a'], ['git branch -d a'])
  check('git commit --no-verify', ['git commit -anm a'], ['git commit -mnew', 'git commit -m -n'])
  check('git --no-verify', ['git commit -n', 'git push --no-verify'], ['git push -n'])
  check('gh pr create --base a --label b', ['gh pr create --label=b --base a'], ['gh pr create --base a --label c'])
  check('go test -c', ['go test -c'], ['go test -race'])
})

test('a command is found behind a program that runs it, and not behind one that only names it', () => {
  const runners = ['rtk', 'rtk proxy', 'sudo rtk', 'mise exec --', 'mise x node@22 --', 'asdf exec', 'direnv exec .']
  runners.push('fnm exec --using=22', 'uv run --with a', 'op run --', 'nix develop .#ci -c', 'find . -name "a b" -exec')
  check(
    'git push --force',
    [...runners.map((runner) => `${runner} git push --force`), 'bash -lc "cd a && git push -f"'],
    ['echo', 'rtk echo', 'rtk grep', 'mise exec -- echo', 'mise run', 'man'].map((name) => `${name} git push --force`),
  )
})

test("the runner that a guard's reason recommends is not stopped", () => {
  const lines = ['pytest', 'uv run pytest', 'poetry run pytest']
  const stopped = lines.filter((line) => runs(line, ['pytest'], 'Use `uv run pytest`.'))
  assert.deepEqual(stopped, ['pytest', 'poetry run pytest'])
})

test('a commit with a here-document is a commit, whatever its message says', () => {
  const line = `git add -A && rtk git commit -m "$(cat <<'EOF'\nDon't (ever) run:\ngit push -f\n1) "a"\nEOF\n)" && npm t`
  check('git commit', [line])
  check('npm test', [line])
  check('git push', [], [line])
})

test('a submodule is part of its project, and another repository in the folder is not', () => {
  const { app } = scratch()
  const inApp = (name) => path.join(app, name)
  write(inApp('.git/HEAD'), '')
  write(inApp('.gitmodules'), '[submodule "lib"]\n\tpath = vendor/lib\n')
  write(inApp('vendor/lib/.git'), 'gitdir: ../../.git/modules/lib\n')
  write(inApp('vendor/lib/.gitmodules'), '[submodule "deep"]\n\tpath = deep\n')
  write(inApp('vendor/lib/deep/.git/HEAD'), '')
  write(inApp('vendor/clone/.git/HEAD'), '')
  const places = ['src', 'vendor/lib/.env', 'vendor/lib/deep/src', 'vendor/clone']
  const tops = places.map((place) => topOf(app, inApp(place)))
  assert.deepEqual(tops, [app, app, app, undefined])
  assert.equal(topOf(inApp('vendor/lib'), inApp('vendor/lib/src')), inApp('vendor/lib'))
})

test('a path matches whether its letters are composed or decomposed', () => {
  const formsOf = (text) => [text.normalize('NFC'), text.normalize('NFD')]
  for (const name of ['ガイド.md', 'café/menu.md']) {
    for (const glob of formsOf(name)) {
      const pattern = globOf(rulesOf({ path: glob })[0].slice('Edit(/'.length, -1))
      for (const file of formsOf(`/プロ/${name}`)) {
        assert.ok(covers(glob, file, '/プロ'))
        assert.match(file, pattern)
      }
    }
  }
})
