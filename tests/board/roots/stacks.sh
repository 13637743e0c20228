# shellcheck shell=sh
# Stacks through coroutines, signal stacks, generated code, musl and the dynamic loader. On a board
# each is taken in three ways: by the perf source, and by the module without its tables and with them.
# On the workstation, which has only the first, they are x86-64's.
. "$TESTS/board/lib.sh"

top=$TESTS/..
if [ -n "$BOARD" ]; then
	# shellcheck source=boards/qemu-arm64/board.conf
	. "$top/boards/$BOARD/board.conf"
	WAYS='perf cold warm' SCALE=1
else
	ARCH=$(uname -m) CROSS_COMPILE=''
	WAYS=perf SCALE=40
fi

# build PROGRAM NAME FLAG...
build() {
	mkdir -p board
	source=$TESTS/programs/$1.c into=board/$2
	shift 2
	"${CROSS_COMPILE}gcc" -O2 -D_GNU_SOURCE -DSCALE=$SCALE -pthread -o "$into" "$source" "$@"
}

# build_with_musl PROGRAM: as board/static and board/dynamic, like the firmwares that save on .eh_frame.
build_with_musl() {
	musl=$("$top/boards/lab/musl" "${BOARD:-qemu-x86-64}")
	set -- "$1" -nostdlib -nostdinc -isystem "$musl/include" -fno-asynchronous-unwind-tables -fno-unwind-tables \
		-isystem "$("${CROSS_COMPILE}gcc" -print-file-name=include)" -L"$musl/lib" "$musl/lib/crti.o"
	[ "$ARCH" != powerpc ] || set -- "$@" -mlong-double-64
	program=$1
	shift
	build "$program" static "$@" -static "$musl/lib/crt1.o" -lc -lgcc -lc "$musl/lib/crtn.o"
	build "$program" dynamic "$@" -Wl,-dynamic-linker,./libc.so "$musl/lib/Scrt1.o" -lc -lgcc "$musl/lib/crtn.o"
	cp "$musl/lib/libc.so" board
}

# record 'NAME COMMAND'...: leaves board/NAME.WAY.
record() {
	mkdir -p board
	printf '%s\n' "$@" >board/commands
	if [ -z "$BOARD" ]; then
		[ "$ARCH" = x86_64 ] || skip "the workstation is no x86-64"
		# shellcheck disable=SC2086 # a list
		(cd board && while read -r name command; do
			fieldprof record -g -e cpu-clock:u -c 100003 -o "$name.perf" -- env $command
		done <commands)
		return
	fi
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'set -e; export PADDING="$(printf %17000s)"
	while read -r name command; do
		record="fieldprof record -g -e cycles -c 50021"
		$record --source perf -o $name.perf -- env $command
		FIELDPROF_TABLES= $record --source kmod -o $name.cold -- env $command
		$record --source kmod -o $name.warm -- env $command
	done <commands'
}

# look_at NAME.WAY: leaves folded stacks in ./stacks, and in ./causes a line "REASON SAMPLES" for each
# cause of truncation.
look_at() {
	set -- "board/$1" --sysroot board --sysroot "/usr/${CROSS_COMPILE%-}/lib"
	[ -n "$BOARD" ] || set -- "$1"
	fieldprof export --format folded "$@" 2>/dev/null >stacks
	fieldprof report --format json --sort cpu "$@" 2>/dev/null |
		sed -n 's/.*"reason": "\([a-z]*\)", "samples": \([0-9]*\).*/\1 \2/p' >causes
	echo "$1: $(samples_of .) samples, $(share_of truncated)% truncated: $(xargs <causes)"
}

lost_to() {
	awk -v reason="^($1)$" '$1 ~ reason { some += $2 } END { print some + 0 }' causes
}

# The module's first samples are copies, which at this rate may find its ring full.
least_for() {
	case $1 in perf) echo 100 ;; cold) echo 75 ;; *) echo 90 ;; esac
}

# expect PATTERN AMONG [PERCENT]: there are such stacks, and all of them, or so many, match the pattern.
expect() {
	[ "$(samples_of "$2")" -ge 10 ] || fail "hardly any $2: $(cut -c1-200 stacks)"
	awk "BEGIN { exit !($(share_of "$1" "$2") >= ${3:-100}) }" ||
		fail "$(share_of "$1" "$2")% of $2 are $1; not: $(grep -E "$2" stacks | grep -Ev "$1" | cut -c1-200)"
}

# Why a user stack is marked. The perf source cannot help the holes in its copies.
BUT_HOLES='rule|file|mapping|stack|copy|altstack|table|depth|time|switch|frameless|jit'
WHOLE='^[^;]*;[^[]'
MAIN="$WHOLE"'.*;main'

test_coroutines_signal_stacks_and_vfork_have_their_true_roots() {
	build other_stacks app
	record 'coroutines ./app coroutines' 'switches ./app switches' 'altstack ./app altstack' \
		'vfork ./app vfork' 'hole ./app hole'
	for way in $WAYS; do
		look_at "coroutines.$way"
		expect '^app;co_entry;leaf ' ';leaf ' "$(least_for "$way")"

		look_at "switches.$way"
		expect "($MAIN;switches|^app;co_yielder;yield|^app;.truncated.);[_a-z]*(swap|set)context" \
			'^app;.*(switches|yield|truncated.);[_a-z]*(swap|set)context[ ;]'
		equal "$(lost_to stack)" 0

		look_at "vfork.$way"
		expect "$MAIN;forker;child;leaf " ';leaf '

		look_at "altstack.$way"
		if [ "$way" = perf ]; then
			expect '^app;.truncated.;.*;handler;leaf ' ';leaf '
			holds "$(lost_to altstack) >= $(samples_of ';leaf ')"
		else
			expect "$MAIN;raiser;.*;handler;leaf " ';leaf ' "$(least_for "$way")"
		fi

		look_at "hole.$way"
		if [ "$way" = perf ]; then
			expect '^app;.truncated.;(worker;)?(buffered;)?leaf ' ';leaf '
			holds "$(lost_to hole) >= $(samples_of ';leaf ')"
		else
			expect "$WHOLE.*;worker;buffered;leaf " ';leaf ' "$(least_for "$way")"
		fi
	done
}

# never_skips FRAME...: each stack with a frame of generated code is the start of that chain of calls
# below main(), or a marked piece of it.
never_skips() {
	awk -v chain=";$(echo "$@" | tr ' ' ';');" '
		!/^app;/ || !/;(framed|bare|naked)[0-9]*[; ]/ { next }
		{
			stack = $1 ";"
			sub(/;enter_plainly;/, ";enter;", stack)
			match(stack, /.*;(framed[0-9]*|bare|naked|leaf);/)
			stack = substr(stack, 1, RLENGTH)
			if (!sub(/^app;.truncated.(;main)?/, "", stack) && !sub(/^app;.*;main;enter/, ";enter", stack) ||
			    !index(";enter" chain, stack)) { print; wrong = 1 }
		}
		END { exit wrong }' stacks || fail "wrong stacks"
}

test_generated_code_is_walked_by_its_frames_and_no_caller_is_skipped() {
	# On ARM the generated code's record keeps r11, and not Thumb's frame pointer.
	case $ARCH in arm) build jit_frames app -marm ;; *) build jit_frames app ;; esac
	record 'framed ./app framed1 framed2 leaf' 'alone ./app framed' 'mixed ./app framed1 bare framed2 naked' \
		'naked ./app naked' 'brief BRIEF=1 ./app framed1 framed2 naked'
	for way in $WAYS; do
		look_at "alone.$way"
		expect "$MAIN;enter(_plainly)?;framed " ';framed ' 90
		look_at "framed.$way"
		expect "$MAIN;enter(_plainly)?;framed1;framed2;leaf " ';leaf ' 90
		expect "$MAIN;enter(_plainly)?;framed1 " ';framed1 ' 90
		never_skips framed1 framed2 leaf
		look_at "mixed.$way"
		never_skips framed1 bare framed2 naked
		look_at "naked.$way"
		never_skips naked
		look_at "brief.$way"
		never_skips framed1 framed2 naked
		equal "$(lost_to stack)" 0
	done
}

test_musl_has_whole_stacks_whether_static_or_dynamic() {
	build_with_musl libc_paths
	record 'static ./static' 'dynamic ./dynamic'
	for name in static dynamic; do
		for way in $WAYS; do
			look_at "$name.$way"
			expect "$WHOLE.*;constructor;leaf " ';constructor;leaf '
			expect "$WHOLE.*exit;.*at_exit;leaf " ';at_exit;leaf '
			expect "$MAIN;raiser;.*;handler;leaf " ';handler;leaf '
			expect "$WHOLE.*;worker;leaf " ';worker;leaf '
			expect "$WHOLE.*;worker;reader;" ';reader;|read_zero'
			expect "$MAIN;copier;" ';copier;'
			expect "$MAIN;formatter;" ';formatter;'
			# printf() has a buffer of 7 KiB for a number's digits, and touches little of it.
			holds "$(lost_to "$BUT_HOLES") <= 0.01 * $(samples_of .)"
		done
	done
}

# The perf source has no stack while a page of it is being faulted in, and PowerPC's clone() and
# _exit() have no rule.
is_nearly_whole() {
	excused=$(samples_of '^[^;]*;.truncated.;[^;]*;(.*;)?(sys_clone|sys_exit_group|ret_from_fork)')
	[ "$ARCH" = powerpc ] || excused=0
	holds "$(samples_of .) > 300 && $(lost_to "$BUT_HOLES") - $excused <= 0.01 * $(samples_of .)"
	holds "$(lost_to hole) <= 0.03 * $(samples_of .)"
}

test_the_dynamic_loader_s_start_up_has_whole_stacks() {
	build_with_musl starter
	build starter glibc -Wl,-z,lazy
	# On 32-bit ARM a few stacks are cut while the kernel's code is new to the module, however long the run.
	record "glibc ./glibc $((60 + 30 * SCALE))" "musl ./dynamic $((60 * SCALE))"
	for way in $WAYS; do
		look_at "glibc.$way"
		is_nearly_whole
		look_at "musl.$way"
		is_nearly_whole
	done
}
