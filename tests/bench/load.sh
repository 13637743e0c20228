# shellcheck shell=bash disable=SC2034
# Compiling and scripting on every CPU, as $loads, for as long as $work/go exists.
SAMPLES=1000000
HZ=16000

fieldprof=$(realpath "$1")
cd "$(dirname "$0")/../.." || exit
read -ra cppflags < <(MAKEFLAGS='' make -s show-cppflags)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

script() {
	tr -cs 'a-z_' '\n' <"$1" | sort | uniq -c | sort -rn | awk '{ sum += $1 } END { print sum }'
	perl -ne '$seen{$_}++ for /\w+/g; END { print join ",", sort keys %seen }' agent/*/*.c
	sed 's/[a-z]*_t\b/type/g' "$1" | gzip | sha256sum
}

load() {
	local file

	while :; do
		for file in $(printf '%s\n' agent/[a-r]*/*.c | shuf); do
			[ -e "$work/go" ] || return 0
			gcc "${cppflags[@]}" -O2 -S -o - "$file" || true
			script "$file"
		done
	done >/dev/null 2>&1
}

# Profilers follow the load alone, so whatever else this machine does is left out.
(
	while [ ! -e "$work/go" ] && [ -e "$work" ]; do sleep 0.1; done
	for _ in $(seq "$(nproc)"); do
		load &
	done
	wait
) &
loads=$!
# At this rate a profiler that has to wait for a CPU loses samples.
urgently=(chrt -f 1)
"${urgently[@]}" true 2>/dev/null || urgently=(nice -n -20)
