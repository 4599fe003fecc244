// What the matcher knows about particular programs. To teach it a spelling or a runner, add an entry here.

/** The first plain word after one of these says what it does, so `git stash push` is no `git push`. */
export const HAS_SUBCOMMANDS = [
  ...'git gh npm pnpm yarn bun deno cargo go pip pip3 uv poetry'.split(' '),
  ...'docker podman kubectl helm terraform brew apt apt-get mise'.split(' '),
]

/** These write a long flag with one dash, so `-race` is not four short flags. */
export const HAS_ONE_DASH_FLAGS = 'go find java gcc clang swift xcodebuild terraform ffmpeg openssl'.split(' ')

/** These flags take no value. After any other flag, the next word may or may not be its value. */
export const SWITCH = /^(-[gqrsvyP]|--no-.+|--(global|quiet|recursive|silent|verbose|yes|paginate|bare|frozen))$/

/**
 * Words that may stand before a subcommand and leave it the same command: `npm run test` is `npm test`.
 * @type {Map<string, RegExp>}
 */
export const LEAD_INS = new Map([
  ['npm', /^run(?= (test|start)( |$))/],
  ['pnpm', /^run(?= )/],
  ['yarn', /^(run|global|workspace \S+)(?= )/],
  ['cargo', /^\+\S+/],
  ['docker', /^container(?= )|^image(?= (build|pull|push)( |$))/],
])

/**
 * For each program, the other names of its subcommands.
 * @type {Map<string, Record<string, string[]>>}
 */
export const ALIASES = new Map()
  .set('npm', { install: ['i', 'add'], uninstall: ['un', 'rm', 'r', 'remove'], update: ['up'], test: ['t'] })
  .set('pnpm', { install: ['i'], remove: ['rm', 'un', 'uninstall'], update: ['up'], test: ['t'] })
  .set('bun', { install: ['i'], add: ['a'], remove: ['rm'] })
  .set('cargo', { build: ['b'], check: ['c'], run: ['r'], test: ['t'] })

const FORCE = { '-f': '--force' }
const RECURSIVE = { '-r': '--recursive', '-R': '--recursive' }
const PACKAGE_FLAGS = { '-g': '--global', '-D': '--save-dev' }

/**
 * For a program or one of its subcommands, the long flags that each short flag stands for.
 * @type {Map<string, Record<string, string>>}
 */
export const SHORT_FLAGS = new Map()
  .set('git add', { ...FORCE, '-A': '--all', '-u': '--update', '-p': '--patch' })
  .set('git branch', { ...FORCE, '-d': '--delete', '-D': '--delete --force' })
  .set('git checkout', FORCE)
  .set('git clean', { ...FORCE, '-n': '--dry-run' })
  .set('git commit', { '-a': '--all', '-n': '--no-verify', '-m': '--message', '-s': '--signoff' })
  .set('git push', { ...FORCE, '-d': '--delete', '-u': '--set-upstream', '-n': '--dry-run' })
  .set('git rebase', { '-i': '--interactive' })
  .set('git rm', FORCE)
  .set('git switch', FORCE)
  .set('git tag', { ...FORCE, '-d': '--delete' })
  .set('git worktree', FORCE)
  .set('rm', { ...FORCE, ...RECURSIVE })
  .set('cp', { ...FORCE, ...RECURSIVE })
  .set('mv', FORCE)
  .set('chmod', { '-R': '--recursive' })
  .set('chown', { '-R': '--recursive' })
  .set('sed', { '-i': '--in-place' })
  .set('npm', { ...FORCE, ...PACKAGE_FLAGS })
  .set('pnpm', PACKAGE_FLAGS)
  .set('bun', { '-g': '--global' })

/** Each of these runs the command that follows its own options, and that command also works without it. */
export const WRAPPERS = [
  ...'env sudo doas command exec xargs'.split(' '),
  ...'timeout gtimeout time nice nohup setsid stdbuf caffeinate watch'.split(' '),
]

const VERSION_MANAGERS = 'mise|asdf|fnm|nvm|nodenv|pyenv|rbenv|volta'
const PACKAGE_MANAGERS = 'npm|pnpm|yarn|bun|bundle|uv|poetry|pipenv|pdm|hatch|pipx|conda'
const ENVIRONMENT_LOADERS = 'op|doppler|dotenvx|devbox|aws-vault'

/** How a command starts when it runs another one through a tool. The first pattern that fits is used. */
export const RUNNERS = [
  /^rtk( (proxy|test|err|summary))?(?= )/,
  /^(npx|bunx|uvx|corepack|dotenv|cross-env)(?= )/,
  /^(direnv exec|nvm exec(?= v?\d)) \S+(?= )/,
  // For these, `run` starts a script of the project, and the words after it are not a command.
  new RegExp(`^(?!(npm|pnpm|yarn|bun|mise) run )(${VERSION_MANAGERS}|${PACKAGE_MANAGERS}) (exec|x|dlx|run)(?= )`),
  new RegExp(`^(${ENVIRONMENT_LOADERS}) (exec|run)(?= )`),
  /^nix (develop|shell)( \S+)*? (-c|--command)(?= )/,
  /^find( \S+)*? -exec(dir)?(?= )/,
]

/** These run a whole line that is given after `-c`. */
export const SHELLS = ['sh', 'bash', 'zsh', 'dash']
