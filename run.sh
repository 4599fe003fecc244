# Starts dream for a hook or a job. It finds another node if the recorded one is gone, and it needs none to say what is wrong.
# dream copies this file into its state folder, below lines that set the paths and the notices: see helpers/install/scripts.ts.
# Run: sh run.sh gate | check | job [WORDS] | dream [WORDS] | guard-hook.js ID | remind-hook.js
state=$claude/dream

# While this file is empty, each new session checks that dream starts.
ask_for_check() {
  true >"$state/checked"
}

# The versions of node that have this feature are just those that package.json allows.
is_usable() {
  [ -x "$1" ] && "$1" -e 'process.exit(process.features.require_module ? 0 : 1)' </dev/null >/dev/null 2>&1
}

# Sets node to one that works, or fails. It looks on the PATH, and then where version managers keep theirs.
find_node() {
  dirs=$PATH:$install_path:
  while [ "$dirs" ]; do
    node=${dirs%%:*}/node
    dirs=${dirs#*:}
    # A relative folder would be one of the project's.
    case $node in /*) is_usable "$node" && return ;; esac
  done

  node=
  for candidate in \
    "$home"/.asdf/installs/nodejs/*/bin/node \
    "$home"/.local/share/mise/installs/node/*/bin/node \
    "$home"/.volta/tools/image/node/*/bin/node \
    "$home"/.fnm/node-versions/*/installation/bin/node \
    "$home"/.local/share/fnm/node-versions/*/installation/bin/node \
    "$home/Library/Application Support/fnm/node-versions"/*/installation/bin/node \
    "$home"/.config/nvm/versions/node/*/bin/node \
    "$home"/.nvm/versions/node/*/bin/node; do
    # The last one wins, because the newest version is the likeliest to have claude beside it.
    is_usable "$candidate" && node=$candidate
  done
  [ "$node" ]
}

# A notice is JSON, for Claude Code. A job's log and doctor get only the sentence in it.
tell() {
  text=$1
  case $task in job | dream)
    # Cut off all that comes before the sentence, and then the closing quote and brace.
    text=${text#*dream: }
    text=${text%??}
    ;;
  esac
  printf '%s\n' "$text"
}

# Prints a notice and fails if dream or node is gone. `$1` tests the recorded node.
is_there() {
  if [ ! -s "$launcher" ]; then
    tell "$notice_no_dream"
    return 1
  fi
  "$1" "$node" || find_node && return
  tell "$notice_no_node"
  return 1
}

# Claude Code waits for a hook, so this quicker test takes the place of is_usable there.
exists() {
  [ -x "$1" ]
}

use_this_home() {
  export HOME="$home"
  if [ "$config_dir" ]; then
    export CLAUDE_CONFIG_DIR="$config_dir"
  else
    unset CLAUDE_CONFIG_DIR
  fi
}

# A job keeps the PATH that it was installed with. claude may need the node that was found, or lie beside it.
start_dream() {
  is_there is_usable >&2 || exit 1
  [ "$(command -v node)" -ef "$node" ] || export PATH="$PATH:${node%/*}"
  exec "$node" "$launcher" "$@"
}

task=$1
shift
case $task in
gate)
  use_this_home
  is_there exists && "$node" "$launcher" should-dream.ts || ask_for_check
  ;;
check)
  # This prints "ok" or a notice.
  use_this_home
  ask_for_check
  is_there is_usable || exit 0
  answer=$("$node" "$launcher" should-dream.ts --session 2>"$state/check.log")
  case $answer in
  ok | '{'*) printf '%s\n' "$answer" ;;
  *) printf '%s\n' "$notice_no_start" ;;
  esac
  ;;
job)
  true >"$state/job-started"
  # A run that ends well takes this back.
  ask_for_check
  start_dream "$@"
  ;;
dream)
  start_dream "$@"
  ;;
guard-hook.js)
  is_there exists && "$node" "${launcher%/*}/guard-hook.js" "$guards" "$1" || ask_for_check
  ;;
remind-hook.js)
  is_there exists && "$node" "${launcher%/*}/remind-hook.js" "$guards" "$config" || ask_for_check
  ;;
esac
