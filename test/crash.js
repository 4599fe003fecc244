// Loaded before a script to act out a crash at one of its writes. Every write ends in a rename or a removal.
// COPY_TO: keep a copy of ~/.claude as each write finds it. KILL_AT, FULL_AT: die, or fill the disk, at that file.
import fs from 'node:fs'
import path from 'node:path'

const { HOME, COPY_TO, KILL_AT, FULL_AT } = process.env
let writes = 0
let isFull = false
for (const name of ['renameSync', 'rmSync']) {
  const real = fs[name]
  fs[name] = (...args) => {
    const file = String(name === 'rmSync' ? args[0] : args[1])
    if (!file.startsWith(HOME) || !fs.lstatSync(args[0], { throwIfNoEntry: false })) return real(...args)
    if (COPY_TO)
      fs.cpSync(path.join(HOME, '.claude'), path.join(COPY_TO, String(writes++)), {
        recursive: true,
        preserveTimestamps: true,
      })
    if (KILL_AT && file.endsWith(KILL_AT)) process.kill(process.pid, 'SIGKILL')
    isFull ||= Boolean(FULL_AT) && file.endsWith(FULL_AT)
    if (isFull && name === 'renameSync')
      throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' })
    return real(...args)
  }
}
