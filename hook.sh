# The Stop and SessionStart hooks. Claude Code waits for Stop after every reply, so sh decides first and seldom starts node.
# dream copies this file into its state folder, below lines that set the paths and define remind and has_jobs:
# see helpers/install/scripts.ts.
# The command in settings.json sets event. `A -nt B` is true if file A is newer than file B.
state=$claude/dream
# The gate writes this file each time that it has decided.
decided=$state/not-before

# Lets should-dream.ts decide, and ends the hook.
gate() {
  /bin/sh "$state/run.sh" gate >/dev/null || true >"$state/checked"
  exit 0
}

# Whether dream worked when it was last checked, and nothing that it depends on has changed since.
is_checked() {
  read -r result <"$state/checked" && [ "$result" = "ok$account" ] || return
  skill=$claude/skills/dream
  for file in "$node" "$folder" "$folder/dream" "$packages" "$state/run.sh" "$claude/settings.json" "$skill/SKILL.md" "$skill/.dream-config"; do
    [ -e "$file" ] && [ ! "$file" -nt "$state/checked" ] || return
  done
  has_jobs
}

if [ "$event" = SessionStart ]; then
  # A check holds only for sessions that have the same variables for a provider or a key. Their values are not kept.
  # So `account` lists the names of those that are set, such as " ANTHROPIC_API_KEY", and is stored with the result.
  account=
  for name in $account_variables; do
    eval "account=\$account\${$name:+ $name}"
  done
  if ! is_checked; then
    answer=$(/bin/sh "$state/run.sh" check)
    if [ "$answer" != ok ]; then
      printf '%s\n' "${answer:-$notice_no_script}"
      exit 0
    fi
    [ -s "$state/checked" ] && echo "ok$account" >"$state/checked"
  fi
  # Touching .dream-pending asks for a night. The parentheses keep the gate's exit from ending this hook.
  [ "$claude/.dream-pending" -nt "$decided" ] && (gate)
  [ -s "$state/notice" ] && cat "$state/notice"
  # What was learned is told once: notice.next is the same notice without it.
  if [ -e "$state/notice.next" ]; then
    cat "$state/notice.next" >"$state/notice" && rm "$state/notice.next"
  fi
  exit 0
fi

# A reminder for the end of a turn speaks here, so that a reply starts one shell and not two. It may read the input.
input=
remind

# The last decision no longer holds if someone has since asked for a night or changed the settings.
[ "$claude/.dream-pending" -nt "$decided" ] && gate
[ "$claude/skills/dream/.dream-config" -nt "$decided" ] && gate

# Deleting a .last-dream also asks for a night. markers.sh sets "$@" to those that existed.
set --
[ -r "$state/markers.sh" ] && . "$state/markers.sh"
for marker in "$@"; do
  [ -e "$marker" ] || gate
done

# The file holds the time before which no night is due, then the sessions that are counted already.
read -r not_before counted <"$decided" || gate
[ "$not_before" -ge 0 ] || gate

# Running `date` would cost a process. So the gate leaves a file dated at that time, to compare with one written now.
true >"$state/now"
if [ "$state/until/$not_before" -nt "$state/now" ]; then
  # A decision that is dated in the future was made under a wrong clock, and does not hold.
  [ "$decided" -nt "$state/now" ] || exit 0
fi

# Another reply in a session that is counted already cannot make a night due. The hook's input names the session.
[ "$counted" ] && [ -z "$input" ] && read -r input
for id in $counted; do
  case $input in *\""$id"\"*) exit 0 ;; esac
done
gate
