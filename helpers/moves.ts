// Knows a project by more than its path, and works out what it takes for memory to follow a folder that has moved.
import fs from 'node:fs'
import path from 'node:path'
import { conclude, replaced } from './edit.ts'
import { ledger } from './ledger.ts'
import { joined, moved, saysSame } from './lessons.ts'
import { type Move, statePath, tilde } from './locations.ts'
import { append } from './markdown.ts'
import { freeName } from './notes.ts'
import { phrase } from './phrases.ts'
import { MOVES, memoryDir, relocated } from './projects.ts'
import type { Run } from './run.ts'
import { gitIn } from './shell.ts'
import type { Step } from './steps.ts'
import { INDEX, readStore, TOPICS, textOf } from './store.ts'
import { linesOf } from './text.ts'

/**
 * `marks` are what stays the same in a move: its first commit, its folder's inode, and its place in the home folder.
 * `twins` had one of those marks while both were there, so they are clones.
 */
export type Identity = { marks: string[]; twins: string[] }

export function marksOf(project: string): string[] {
  const { ino, birthtimeMs } = fs.statSync(project)
  const commit = gitIn(project)(['rev-list', '--max-parents=0', '--first-parent', 'HEAD'])?.[0]
  return [commit, birthtimeMs && `${ino}-${birthtimeMs}`, tilde(project)].flatMap((mark) => mark || [])
}

export function moveOf(run: Run, from: string, to: string): Move | undefined {
  // Its settings went with it, so only the ledger knows where its memory was.
  const old = ledger(run).findLast(({ project }) => project === from)?.dir ?? memoryDir(run, from)
  const dir = memoryDir(run, to)
  return old && dir ? { from: { project: from, dir: old }, to: { project: to, dir } } : undefined
}

/** The steps of a move: memory arrives, then leaves, and last the ledger follows. Notes that are there already stay. */
export function moveSteps(run: Run, { from, to }: Move): Step[] {
  const target = readStore(run, to)
  const source = from.dir !== to.dir && fs.existsSync(from.dir) ? readStore(run, { ...from, project: null }) : undefined
  const names = [...(source?.files.keys() ?? [])].filter((name) => !source?.readOnly.has(name))
  const isList = (name: string): boolean => [INDEX, 'archive.md', ...TOPICS].includes(name)
  const clashes = names.filter(
    (name) => !isList(name) && target.files.has(name) && textOf(target, name) !== source?.files.get(name),
  )
  const renamed = clashes.map((name): [string, string] => [
    name,
    freeName(target, `${name.replace(/\.md$/i, '')}_moved`),
  ])
  const nameOf = (name: string): string => new Map(renamed).get(name) ?? name
  for (const name of names) {
    const [text, own] = [replaced(source?.files.get(name) ?? '', renamed), target.files.get(nameOf(name))]
    const lacking = linesOf(text)
      .map((line) => line.trimEnd())
      .filter((line) => line && !linesOf(own ?? '').some((one) => one.trimEnd() === line))
    target.files.set(nameOf(name), own === undefined ? text : isList(name) ? append(own, ...lacking) : own)
  }
  const { edits, moved: fitted } = conclude(target)
  const left = names.map((file) => ({ file, before: source?.files.get(file) ?? null, after: null }))

  const all = ledger(run)
  const own = all.filter(({ dir, project }) => dir === from.dir && (from.dir !== to.dir || project === from.project))
  const lessons = own.flatMap((before) => {
    const after = {
      ...relocated(before, { from, to }),
      ...(before.file && !path.isAbsolute(before.file) && { file: nameOf(before.file) }),
    }
    // While the offer waited, the new place may have got a record of the same lesson.
    const twins = all.filter(
      (one) => one.dir === to.dir && !own.includes(one) && one.status === before.status && saysSame(one, before),
    )
    const evidence = joined(after.evidence, ...twins.map((one) => one.evidence))
    return [
      { before, after: { ...after, evidence } },
      ...twins.map((one) => ({ before: one, after: moved(one, 'superseded', run.time()) })),
    ]
  })
  const before = run.read(statePath(MOVES))
  const line = JSON.stringify({ from, to, run: run.entry.id, time: run.time() })
  const note = phrase`Moved the memory and lessons of ${tilde(from.project)} to ${tilde(to.project)}`
  return [
    { ...to, notes: fitted, edits },
    { ...from, notes: [], edits: left },
    {
      dir: statePath(),
      project: to.project,
      outside: true,
      notes: [note],
      edits: [{ file: MOVES, before, after: append(before ?? '', line) }],
      lessons,
    },
  ]
}
