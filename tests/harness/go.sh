# shellcheck shell=sh
# What the tests of Go programs have in common. They take the first go on the PATH.

# go_build ARCH OUTPUT PROGRAM FLAG...: ARM code is for ARMv6, as Debian's is.
go_build() {
	command -v go >/dev/null || skip "there is no go"
	go_arch=$1 go_output=$2 go_source=$TESTS/programs/go/$3.go
	shift 3
	GO111MODULE=off GOARCH=$go_arch GOARM=6 go build -o "$go_output" "$@" "$go_source"
}

# binutils_for ARCH: prints the prefix of its tools.
binutils_for() {
	case $1 in arm) echo arm-linux-gnueabihf- ;; arm64) echo aarch64-linux-gnu- ;; esac
}

# build_shares ARCH FOLDER: plain, stripped, and linked without symbols.
build_shares() {
	go_build "$1" "$2/plain" shares
	"$(binutils_for "$1")strip" -o "$2/stripped" "$2/plain"
	go_build "$1" "$2/bare" shares -ldflags='-s -w'
}

# percent_of PATTERN: of the samples in ./stacks.
percent_of() {
	awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { some += $NF } END { print 100 * some / all }' stacks
}

# has_shares RECORDING SYSROOT TOLERANCE: of the samples in either function, as a short run has others too.
has_shares() {
	fieldprof export --format folded --sysroot "$2" "$1" | grep ';main\.hot' >stacks
	near "$(percent_of '^[a-z]*;runtime.goexit;runtime.main;main.main;main.outer;main.hotA[; ]')" 75 "$3"
	near "$(percent_of '^[a-z]*;runtime.goexit;runtime.main;main.main;main.outer;main.hotB[; ]')" 25 "$3"
}

# has_mixed_stacks RECORDING SYSROOT: of runtime_mix, whose source says what calls what.
has_mixed_stacks() {
	fieldprof export --format folded --sysroot "$2" "$1" >stacks
	has stacks ';runtime.goexit;[^ ]*;main.cold;main.spin;main.mixTwice;main.mix '
	has stacks ';runtime.goexit;[^ ]*;main.panics;main.survive;main.fault;runtime.sigpanic;[^ ]*;main.rescue;main.spin'
	has stacks ';runtime.goexit;[^ ]*;main.garbage;main.tree;main.tree;[^ ]*;runtime.mallocgc'
	has stacks ';runtime.systemstack;[^ ]*runtime.gcDrain'
	has stacks ';runtime.morestack;runtime.newstack;runtime.copystack'
	has stacks ';runtime.mcall;runtime.park_m;runtime.schedule'
	equal "$(grep ';main.spin' stacks | grep -Ev ';main.(cold|rescue);main.spin|truncated')" ''
	equal "$(grep ';main.fault' stacks | grep -Ev ';main.panics;main.survive;main.fault|truncated')" ''
}
