// Git for tests, with a made-up author.
import assert from 'node:assert/strict'
import { write } from './home.ts'

export async function git(home, cwd, ...args) {
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com']
  const { code, all } = await home.exec('git', [...author, ...args], { cwd })
  assert.equal(code, 0, all)
}

export async function commitAll(home, cwd = home.app) {
  await git(home, cwd, 'add', '--all')
  await git(home, cwd, 'commit', '--quiet', '--message', 'Work')
}

/** Makes the home's project a repository with one commit. */
export async function repository(home) {
  await git(home, home.app, 'init', '--quiet', '--initial-branch', 'main')
  write(`${home.app}/src/a.ts`, '')
  await commitAll(home)
}
