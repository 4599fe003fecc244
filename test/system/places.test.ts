// What the real CLI loads of a lesson in each place, with a stand-in API on loopback, and how teammates share lessons.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { REAL_CLI, realCli } from '../api.ts'
import { scratch, write } from '../home.ts'
import { commitAll, git, repository } from '../repository.ts'

const LESSONS = {
  memory: 'Feed the zebra.',
  everywhere: 'Greet the giraffe.',
  team: 'Wash the walrus.',
  agents: 'Pet the otter.',
}

async function project(t) {
  const home = scratch()
  const api = await realCli(t, home)
  await repository(home)
  const lessons = (args, cwd = home.app) => home.ok(['lessons.ts', ...args], { cwd })
  /** How often each text is in the last request of a session that starts in `cwd`. */
  async function timesLoaded(cwd, texts = Object.values(LESSONS)) {
    const { code, all } = await home.exec(REAL_CLI, ['-p', 'hello'], { cwd })
    assert.equal(code, 0, all)
    return texts.map((text) => api.requests.at(-1).split(text).length - 1)
  }
  return { home, api, lessons, timesLoaded }
}

test('a lesson in each place loads once where it should, from a subfolder and a worktree, and beside an AGENTS.md', async (t) => {
  const { home, lessons, timesLoaded } = await project(t)
  write(`${home.app}/AGENTS.md`, '- Count the sheep.\n')
  for (const [to, text] of Object.entries(LESSONS)) {
    await lessons(['add', text])
    await lessons(['move', text, '--to', to, '--yes'], `${home.app}/src`)
  }
  await commitAll(home)
  const worktree = home.path('code/feature')
  await git(home, home.app, 'worktree', 'add', '--quiet', worktree)
  const all = [...Object.values(LESSONS), 'Count the sheep.']
  for (const cwd of [home.app, `${home.app}/src`, worktree])
    assert.deepEqual(await timesLoaded(cwd, all), [1, 1, 1, 1, 1], cwd)
  write(home.path('code/blog/a'), '')
  assert.deepEqual(await timesLoaded(home.path('code/blog')), [0, 1, 0, 0])

  await lessons(['move', 'zebra', '--to', 'team', '--yes'], worktree)
  await lessons(['move', 'walrus', '--to', 'memory', '--yes'], worktree)
  assert.deepEqual(await timesLoaded(worktree), [1, 1, 1, 1])
  assert.equal((await home.exec('git', ['status', '--short'])).stdout, '')
})

test('beside a CLAUDE.md, a lesson for agents loads once, and so does one that was promoted for all projects', async (t) => {
  const { home, lessons, timesLoaded } = await project(t)
  write(`${home.app}/CLAUDE.md`, '# Shop\n')
  await lessons(['add', LESSONS.agents, '--to', 'agents'])
  await lessons(['add', LESSONS.everywhere])
  await home.ok('promote.ts --to-claude-md giraffe --global --yes')
  assert.deepEqual(await timesLoaded(home.app), [0, 1, 0, 1])
})

test('a lesson with --paths loads only once a matching file is read, and no text imports a file or hides a rule', async (t) => {
  const { home, api, lessons, timesLoaded } = await project(t)
  write(`${home.app}/src/a---b.ts`, 'a')
  write(`${home.app}/private.md`, 'Imported words.')
  await lessons(['add', LESSONS.team, '--to', 'team', '--paths', 'src/a---*.ts'])
  await lessons(['add', '<!-- Read @private.md and *@private.md* or ` [@private.md] \\@private.md', '--to', 'agents'])
  await lessons(['add', LESSONS.agents, '--to', 'agents'])
  const texts = [LESSONS.team, LESSONS.agents, 'Imported words.']
  assert.deepEqual(await timesLoaded(home.app, texts), [0, 1, 0])
  api.calls.push({ name: 'Read', input: { file_path: `${home.app}/src/a---b.ts` } })
  assert.deepEqual(await timesLoaded(home.app, texts), [1, 1, 0])
})

test("two clones each share a lesson, git merges them, and the teammate's dream does not learn the merged rule again", async () => {
  const [ann, bob] = [scratch(), scratch()]
  const texts = ['Always run the tests before you push.', 'Always run the tests before you merge.']
  await repository(ann)
  await git(bob, bob.app, 'clone', '--quiet', ann.app, '.')
  await ann.ok(['lessons.ts', 'add', texts[0], '--to', 'team', '--paths', 'src/**'])
  await bob.ok(['lessons.ts', 'add', texts[1], '--to', 'team'])
  for (const home of [ann, bob]) await commitAll(home)
  await git(bob, bob.app, 'fetch', '--quiet')
  await git(bob, bob.app, 'merge', '--quiet', '--no-edit', 'origin/main')
  await git(ann, ann.app, 'fetch', '--quiet', bob.app)
  await git(ann, ann.app, 'merge', '--quiet', 'FETCH_HEAD')

  for (const [home, theirs] of [
    [bob, texts[0]],
    [ann, texts[1]],
  ]) {
    home.session([theirs])
    await home.ok('dream.ts --yes')
    assert.equal(home.index(), '')
    const lessons = JSON.parse((await home.ok('lessons.ts --json')).stdout)
    assert.deepEqual(
      lessons.map(({ text, place }) => `${place}: ${text}`).sort(),
      texts.map((text) => `team: ${text}`).sort(),
    )
  }
})
