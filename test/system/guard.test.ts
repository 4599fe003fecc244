import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import test from 'node:test'
import { REAL_CLI, realCli } from '../api.ts'
import { ago, note, scratch, write } from '../home.ts'
import { copyOf, launch, oddHome, settingsOf, tool } from '../installed.ts'

const bash = (command) => ({ name: 'Bash', input: { command } })
const add = (home, ...words) => home.ok(['guard.ts', 'add', '--yes', ...words])

async function project(t, home = scratch()) {
  const api = await realCli(t, home)
  const git = (...args) => home.exec('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args])
  write(path.join(home.app, 'src/keep'), '')
  for (const line of ['init -q', 'add .', 'commit -qm first', 'worktree add -q ../tree']) await git(...line.split(' '))
  tool(home, 'npm', 'echo "$*" >> "$HOME/ran"')
  /** A session that makes these calls. Returns what the model was told of each. */
  async function session(calls, cwd = home.app) {
    api.calls.push(...calls)
    const { code, all } = await home.exec(REAL_CLI, ['-p', 'go', '--allowedTools', 'Bash,Read,Edit,Write'], { cwd })
    assert.equal(code, 0, all)
    const blocks = JSON.parse(api.requests.at(-1)).messages.flatMap(({ content }) => content)
    return blocks.filter(({ type }) => type === 'tool_result').map(({ content }) => JSON.stringify(content))
  }
  return { home, session, ran: () => home.read(home.path('ran')).trim().split('\n').filter(Boolean) }
}

test('a guarded command does not run and Claude is told why: in a subfolder, a worktree and a compound line', async (t) => {
  const { home, session, ran } = await project(t, oddHome())
  await add(home, '--command', 'npm install', '--reason', 'Use pnpm, "always" $(really).')
  const lines = [
    'npm install',
    'cd . && npm -s install x | cat',
    'FOO=1 timeout 5 npm "install"',
    'echo $(npm install)',
  ]
  for (const cwd of [home.app, path.join(home.app, 'src'), home.path('code/tree')]) {
    const told = await session(lines.map(bash), cwd)
    assert.equal(told.filter((text) => text.includes('Use pnpm, \\"always\\" $(really).')).length, 4, told.join('\n'))
  }
  assert.deepEqual(ran(), [])
  assert.equal(JSON.parse((await home.ok('guard.ts list --json')).stdout)[0].stopped, 12)

  fs.mkdirSync(home.path('code/other'))
  await session([bash('npm install')], home.path('code/other'))
  const message = `git commit --allow-empty -m "$(cat <<'EOF'\nnpm install\nEOF\n)"; npm run a`
  await session([message, 'echo "npm install $PWD"; npm run b'].map(bash))
  assert.deepEqual(ran(), ['install', 'run a', 'run b'])
})

test('an unrelated command starts no process', async (t) => {
  const { home, session, ran } = await project(t)
  await add(home, '--command', 'git push', '--reason', 'I push.')
  await add(home, '--path', 'dist', '--reason', 'It is built.')
  const settings = settingsOf(home)
  for (const hook of settings.hooks.PreToolUse.flatMap(({ hooks }) => hooks)) hook.command = 'echo >> "$HOME/started"'
  write(home.path('.claude/settings.json'), JSON.stringify(settings))
  const other = { name: 'Write', input: { file_path: path.join(home.app, 'src/a.ts'), content: 'a' } }
  await session([bash('git status'), bash('npm test'), bash('echo hello'), other])
  assert.deepEqual([ran(), home.read(home.path('started'))], [['test'], ''])
  await session([bash('git push')])
  assert.equal(home.read(home.path('started')), '\n')
})

test('an ask guard asks, and with nobody to answer the call does not run', async (t) => {
  const { home, session, ran } = await project(t)
  await add(home, '--command', 'npm publish', '--reason', 'Check the version.', '--ask', '--global')
  assert.match((await session([bash('npm publish')]))[0], /Check the version/)
  assert.deepEqual(ran(), [])
  const dir = path.dirname(home.memory())
  const rows = fs.readdirSync(dir).filter((name) => name.endsWith('.jsonl'))
  assert.match(home.read(path.join(dir, rows[0])), /"toolDenialKind":"user-rejected"/)
})

test('a path guard covers Edit and Write, from a subfolder and in a worktree', async (t) => {
  const { home, session } = await project(t)
  await add(home, '--path', 'src/gen/**', '--reason', 'It is generated.')
  await add(home, '--path', 'vendor', '--reason', 'It is vendored.')
  await add(home, '--path', '/a.lock', '--reason', 'It is locked.')
  for (const [top, cwd] of [
    [home.app, path.join(home.app, 'src')],
    [home.path('code/tree'), home.path('code/tree')],
  ]) {
    const file_path = write(path.join(top, 'src/gen/a.ts'), 'old')
    const create = (name) => ({ name: 'Write', input: { file_path: path.join(top, name), content: 'new' } })
    const edit = { name: 'Edit', input: { file_path, old_string: 'old', new_string: 'new' } }
    const names = ['src/gen/deep/b.ts', 'src/vendor/c/d.js', 'a.lock', 'src/general.ts']
    const told = await session([{ name: 'Read', input: { file_path } }, edit, ...names.map(create)], cwd)
    assert.deepEqual(
      told.map((text) => text.match(/It is (\w+)/)?.[1]),
      [undefined, 'generated', 'generated', 'vendored', 'locked', undefined],
    )
    assert.deepEqual([file_path, ...names.map((name) => path.join(top, name))].map(home.read), [
      'old',
      '',
      '',
      '',
      'new',
    ])
  }
})

test('a broken or missing dream blocks nothing, and doctor names it', async (t) => {
  const { home, session, ran } = await project(t)
  const copy = copyOf(undefined, null)
  await launch(home, copy, 'guard add --yes --command npm --reason No.')
  assert.match((await launch(home, copy, 'doctor')).stdout, /✓ guards +1 guard, each tried/)
  const list = home.read(home.state('guards.jsonl'))
  write(home.state('guards.jsonl'), list.slice(0, 40))
  await session([bash('npm one')])
  write(home.state('guards.jsonl'), list)
  write(path.join(copy, 'helpers/match.js'), 'process.exit(2)')
  await session([bash('npm two')])
  assert.match((await home.run('doctor.ts')).stdout, /✗ guards +Guard \w+ on npm stops nothing/)
  fs.rmSync(copy, { recursive: true })
  await session([bash('npm three')])
  assert.deepEqual(ran(), ['one', 'two', 'three'])
})

test("the real CLI's record of what it loaded proves why a rule failed", async (t) => {
  const { home } = await project(t)
  const rule = 'Never use tabs in YAML.'
  home.remember({ 'MEMORY.md': `- [Tabs](feedback_tabs.md) — ${rule}\n`, 'feedback_tabs.md': note('tabs', rule) })
  const local = write(path.join(home.app, 'CLAUDE.local.md'), '- Always sign commits.\n')
  fs.utimesSync(local, new Date(ago(9)), new Date(ago(9)))
  await home.exec(REAL_CLI, ['-p', rule])
  await home.exec(REAL_CLI, ['-p', 'Always sign commits.'], { cwd: home.path('code/tree') })
  // A scripted run is not the person's, so the rows are made to look typed.
  for (const name of fs.readdirSync(home.path('.claude/projects'), { recursive: true })) {
    const file = home.path('.claude/projects', name)
    if (name.endsWith('.jsonl')) write(file, home.read(file).replaceAll('"sdk-cli"', '"cli"'))
  }
  await home.ok('consolidate.ts --yes')
  const found = JSON.parse((await home.ok('failing.ts --json')).stdout)
  assert.deepEqual(
    found.map(({ text, cause, proved, next }) => [text, cause, proved, next.step]),
    [
      ['Always sign commits.', 'not loaded', true, 'restart'],
      [rule, 'loaded and ignored', true, 'claude-md'],
    ],
  )
})

test('a path guard covers a notebook, and a link by its own name and by its target', async (t) => {
  const { home, session } = await project(t)
  await add(home, '--path', '*.ipynb', '--reason', 'It is frozen.')
  await add(home, '--path', '.env', '--reason', 'It is private.')
  const at = (name) => path.join(home.app, name)
  const cells = [{ cell_type: 'code', id: 'a', source: 'old', metadata: {}, outputs: [] }]
  write(at('a.ipynb'), JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }))
  write(at('config/dev.env'), 'old')
  fs.symlinkSync('config/dev.env', at('.env'))
  fs.symlinkSync('src/.env', at('link'))
  const told = await session([
    { name: 'Read', input: { file_path: at('a.ipynb') } },
    { name: 'NotebookEdit', input: { notebook_path: at('a.ipynb'), cell_id: 'a', new_source: 'new' } },
    { name: 'Read', input: { file_path: at('.env') } },
    { name: 'Edit', input: { file_path: at('.env'), old_string: 'old', new_string: 'new' } },
    { name: 'Write', input: { file_path: at('link'), content: 'new' } },
  ])
  const reasons = told.map((text) => text.match(/It is (\w+)/)?.[1])
  assert.deepEqual(reasons, [undefined, 'frozen', undefined, 'private', 'private'], told.join('\n'))
})
