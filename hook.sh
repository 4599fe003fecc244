# The Stop and SessionStart hooks. Claude Code waits for Stop after every reply, so sh decides first and seldom starts node.
# `dream install` copies this file into dream's state folder, below these: home, config_dir, claude, node and launcher.
state=$claude/dream

gate() {
  [ "$config_dir" ] && export CLAUDE_CONFIG_DIR="$config_dir" || unset CLAUDE_CONFIG_DIR
  HOME=$home "$node" "$launcher" should-dream.ts >/dev/null
  exit 0
}

# Someone has touched .dream-pending.
[ "$claude/.dream-pending" -nt "$state/not-before" ] && forced=yes || forced=

if [ "$event" = SessionStart ]; then
  [ "$forced" ] && (gate)
  cat "$state/notice"
  # What was learned is told once.
  [ -e "$state/notice.next" ] && cat "$state/notice.next" >"$state/notice" && rm "$state/notice.next"
  exit 0
fi

[ "$forced" ] || [ "$claude/skills/dream/.dream-config" -nt "$state/not-before" ] && gate

# Someone has deleted a .last-dream.
set --
[ -r "$state/markers.sh" ] && . "$state/markers.sh"
for marker do [ -e "$marker" ] || gate; done

# The time before which no night is due, then the sessions that are counted already.
read -r at seen <"$state/not-before" && [ "$at" -ge 0 ] || gate
# until/AT is dated at that time, so that telling the time takes no process. What was saved in the future had a wrong clock.
true >"$state/now"
[ "$state/until/$at" -nt "$state/now" ] && [ ! "$state/not-before" -nt "$state/now" ] && exit 0
[ "$seen" ] && read -r input
for id in $seen; do
  case $input in *\""$id"\"*) exit 0 ;; esac
done
gate
