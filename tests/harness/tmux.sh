# shellcheck shell=sh
# A real terminal, with a shell in it.

pane() {
	tmux -S "$PWD/tmux" -f /dev/null "$@"
}

# open_terminal: 80 by 24, until the test ends.
open_terminal() {
	unset NO_COLOR TMUX
	pane -u new-session -d -x 80 -y 24 'env PS1=ready: bash --norc --noediting'
	trap 'pane kill-server' EXIT
	pane set status off \; resize-window -x 80 -y 24
	shows '^ready:'
}

enter() {
	pane send-keys -l "$1" \; send-keys Enter
}

screen_has() {
	pane capture-pane -p >screen
	grep -Eq -e "$1" screen
}

# shows PATTERN: waits for it, and leaves what the terminal shows in ./screen.
shows() {
	(wait_for screen_has "$1") || fail "$(cat screen)"
}
