import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import test from 'node:test'
import { isExcluded } from '../helpers/projects/exclusions.ts'
import { memoryDir, placeOf } from '../helpers/projects/memory-dir.ts'
import { allPlaces } from '../helpers/projects/places.ts'
import { projectOf, rememberProjects, slug } from '../helpers/projects/projects.ts'
import { newRun } from '../helpers/run.ts'
import { scratch, write } from './home.ts'

function repository() {
  const home = scratch().enter()
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b.test', ...args], { stdio: 'pipe' })
  git('init')
  git('commit', '--allow-empty', '-m', 'Start')
  git('worktree', 'add', home.path('trees/fix'))
  return { home, git, tree: home.path('trees/fix') }
}

test('a path with _, ., spaces or Japanese reaches its memory folder', () => {
  const home = scratch().enter()
  assert.equal(slug('/a_b/c.d e/日本😀'), '-a-b-c-d-e-----')
  for (const name of ['my_app.v2', 'two words', '日本語']) {
    const cwd = home.path(name)
    home.session(['hello'], { cwd })
    assert.deepEqual(
      allPlaces(newRun()).find(({ project }) => project === cwd),
      { dir: home.memory(cwd), project: cwd },
    )
  }
})

test("a subdirectory, a symlink and a worktree share the main repository's memory", () => {
  const { home, tree } = repository()
  fs.mkdirSync('src')
  fs.symlinkSync(home.app, home.path('link'))
  for (const cwd of [`${home.app}/src`, `${home.app}/gone`, home.path('link'), tree])
    assert.equal(projectOf(newRun(), cwd), home.app)
})

test('a worktree that is gone still reaches the main repository', () => {
  const { home, git, tree } = repository()
  rememberProjects(newRun(), { [home.app]: home.app })
  fs.rmSync(tree, { recursive: true })
  assert.equal(projectOf(newRun(), tree), home.app)
  rememberProjects(newRun(), { [tree]: home.app })
  git('worktree', 'prune')
  for (const cwd of [tree, `${home.app}-worktrees/x`, `${home.app}/.claude/worktrees/x`])
    assert.equal(projectOf(newRun(), cwd), home.app)
})

test('outside a repository, a session belongs to the folder where it started', () => {
  const home = scratch().enter()
  assert.equal(projectOf(newRun(), `${home.app}/src`, slug(home.app)), home.app)
})

test("Claude Code's settings move memory or turn it off", () => {
  const home = scratch().enter()
  write(`${home.claude}/settings.json`, '\uFEFF{\r\n"autoMemoryDirectory": "~/notes"\r\n}\r\n')
  write(`${home.app}/.claude/settings.json`, '{ broken')
  assert.equal(memoryDir(newRun(), home.app), home.path('notes'))
  write(`${home.app}/.claude/settings.local.json`, '{"autoMemoryEnabled": false}')
  assert.throws(() => placeOf(newRun(), home.app), /memory is off/)
})

test('the other layouts keep memory inside the project', () => {
  const home = scratch({ DREAM_MEMORY_TYPE: 'openclaw' }).enter()
  assert.equal(memoryDir(newRun(), home.app), `${home.app}/memory`)
  write(`${home.app}/MEMORY.md`, '')
  assert.equal(memoryDir(newRun(), home.app), home.app)
  process.env.DREAM_MEMORY_TYPE = 'project-root'
  assert.deepEqual(allPlaces(newRun()), [{ dir: home.app, project: home.app }])
})

test('a store whose transcripts have expired is listed with no project, unless it is excluded', () => {
  const home = scratch().enter()
  home.remember({ 'MEMORY.md': '' })
  assert.deepEqual(allPlaces(newRun()), [{ dir: home.memory(), project: null }])
  process.env.DREAM_EXCLUDE = '~/code'
  assert.deepEqual(allPlaces(newRun()), [])
})

test('DREAM_EXCLUDE is understood as people write it, and refused where it could match nothing', () => {
  const home = scratch().enter()
  const lists = [
    '~/a:~/my café',
    '~/a/, ~/my cafe\u0301/',
    '$HOME/a $HOME/my café',
    '"~/a/*" "~/my café/**"',
    '~/a; ~/my café;',
  ]
  for (const list of lists) {
    process.env.DREAM_EXCLUDE = list
    const paths = ['a', 'a/b', 'my café', 'my cafe\u0301', 'ab'].map((name) => home.path(name))
    assert.deepEqual(
      paths.map((dir) => isExcluded(newRun(), dir)),
      [true, true, true, true, false],
      list,
    )
  }
  for (const list of ['client', '~/a, client', '~/client-*']) {
    process.env.DREAM_EXCLUDE = list
    assert.throws(() => isExcluded(newRun(), home.app), /DREAM_EXCLUDE has ".*client.*full path/)
  }
})

test('subfolders and worktrees of a path that is gone are one project, and a home folder claims none', () => {
  const home = scratch().enter()
  const root = '/home/gone/code/app'
  const inside = ['', '/web', '/web/src', '/.git/wt/docs', '/.claude/worktrees/a', '-worktrees/b'].map(
    (end) => root + end,
  )
  for (const cwd of [...inside, '/home/gone', '/home/gone/code/app2']) home.session(['hello'], { cwd })
  for (const cwd of inside) assert.equal(projectOf(newRun(), cwd), root, cwd)
  assert.equal(projectOf(newRun(), '/home/gone/code/app2'), '/home/gone/code/app2')
})
