# shellcheck shell=sh
# In the corpus, stripped, code is named for the start of its function. With VERBOSE=1 it shows the counts.

# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

# ARM's helpers for division and floating point have several entries, and so several rows.
bounds_lua() {
	command -v clang >/dev/null || skip "there is no clang"
	cross=$2
	for build in 'gcc O2' 'gcc Os' 'clang O2' 'clang Os'; do
		# shellcheck disable=SC2086 # two words
		like_unstripped "$("$TESTS/../boards/lab/corpus" "$1" lua $build)/code" 98 0
	done
}

test_bounds_on_arm() {
	bounds_lua arm arm-linux-gnueabihf-
}

test_bounds_on_thumb() {
	bounds_lua thumb arm-linux-gnueabihf-
}

test_bounds_on_arm64() {
	bounds_lua arm64 aarch64-linux-gnu-
}

test_bounds_on_powerpc() {
	bounds_lua powerpc powerpc-linux-gnu-
}
