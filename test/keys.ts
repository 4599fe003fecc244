// The key of every phrase in the source.
import fs from 'node:fs'
import path from 'node:path'
import { ROOT } from './home.ts'

function keyAt(text, start) {
  let [key, depth, parts] = ['', 0, 0]
  for (let at = start; depth || text[at] !== '`'; at++)
    if (depth) depth += { '{': 1, '}': -1 }[text[at]] ?? 0
    else if (text.startsWith('${', at)) [key, depth, at] = [`${key}{${parts++}}`, 1, at + 1]
    else key += text[at]
  return key
}

const helpers = fs.readdirSync(path.join(ROOT, 'helpers'), { recursive: true }).map((name) => `helpers/${name}`)
export const source = [...fs.readdirSync(ROOT), ...helpers]
  .map((name) => path.join(ROOT, name))
  .filter((file) => file.endsWith('.ts'))
  .map((file) => fs.readFileSync(file, 'utf8').replace(/^\s*(\/\/|\/?\*).*/gm, ''))
  .join('\n')

export const keys = new Set([
  ...[...source.matchAll(/(?<=[\s(.{[])(?:phrase|misfit|t)`/g)].map((found) =>
    keyAt(source, found.index + found[0].length),
  ),
  ...[...source.matchAll(/\bmany\(.*?, '([\w ]+)'\)/g)].map(([, noun]) => `{0} ${noun}`),
])
