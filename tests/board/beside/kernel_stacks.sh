# shellcheck shell=sh
# Kernel frames, recorded on the board and judged here by the kernel's code.

top=$TESTS/..

# record 'SOURCE...': system calls, faults, programs that start, idling, and soft interrupts into all of it.
record() {
	mkdir board
	cp "$PROGRAMS/kernel_work" "$MODULES/burner.ko" board
	"$top/boards/run" "$BOARD" --icount --dir board -- "insmod burner.ko irq=soft
	export PADDING=\"\$(printf %17000s)\"
	for source in $1; do
		[ \$source = perf ] && grep -qsx own /sys/module/fieldprof/parameters/counters && continue
		fieldprof record --source \$source -a -g -e cycles -c 100003 -o \$source -- \
			sh -c './kernel_work 700; for i in 1 2 3 4 5 6 7 8; do seq 300 | sort; done >/dev/null' || exit
	done"
}

list_stacks() {
	fieldprof export --format pprof --no-inline -o profile "board/$1" 2>/dev/null
	"$TESTS/judge/list_stacks.py" --kernel-offsets <profile >"$1"
}

# judge STACKS: sets $samples, $whole, which is a percentage, and $wrong.
judge() {
	"$TESTS/judge/judge_kernel.py" "$("$top/boards/lab/kernel" "$BOARD")/vmlinux" <"$1" >verdict 2>faults
	read -r samples whole _ wrong <verdict
	echo "$1: $samples samples, $whole% whole, $wrong wrong"
	[ "$1" = doctored ] || grep -m 5 '^[0-9]* wrong' faults || true
}

# doctor FAULT SCRIPT: the judge finds that fault in ./genuine, once sed has changed it.
doctor() {
	sed -E "$2" genuine >doctored
	judge doctored
	equal "$wrong" 1
	has faults "$1"
}

# Newer kernels call do_filp_open() do_file_open().
check_the_judge() {
	grep -m 1 'do_sys_openat2.*do_fil._open.*path_openat' kmod | sed 's/^[0-9]*/1/' >genuine
	doctor 'cannot lead to' 's/ [^ ]*do_fil._open[^ ]*//'
	doctor 'cannot lead to' 's/ [^ ]*do_fil._open[^ ]*/&&/'
	doctor 'not at a call' 's/(do_fil._open\+0x[0-9a-f]*)[0-9a-f] /\10 /'
	doctor 'ends early' 's/ \[kernel\].*( [^ ]*do_fil._open)/\1/'
}

test_kernel_stacks_are_right_or_marked() {
	record 'kmod perf'
	list_stacks kmod
	check_the_judge
	judge kmod
	# On 32-bit ARM, four steps of the unwinder go to each of the burner's interrupts, and time can run out.
	case $BOARD in qemu-arm) least=88 ;; *) least=98 ;; esac
	holds "$samples >= 1000 && $whole >= $least && $wrong == 0"

	[ -e board/perf ] || skip "this kernel's e500 driver writes no register; the module's stacks are right"
	list_stacks perf
	judge perf
	# Linux 5.10 on the e500 ends every chain early, and a Thumb-2 kernel the quarter that are of interrupts.
	case $BOARD@${KERNEL-} in qemu-e500@5.*) least=0 ;; qemu-arm64*) least=75 ;; *) least=50 ;; esac
	# A skipped caller shows only once another stack has had it.
	holds "$samples >= 1000 && $whole >= $least && $wrong < $samples / 100"
}

# Only a few instructions of an exception's entry code can be sampled, so it takes many exceptions to meet them.
test_a_stack_in_the_entry_of_an_exception_has_the_code_that_took_it() {
	mkdir board
	cp "$PROGRAMS/kernel_faults" board
	"$top/boards/run" "$BOARD" --icount --dir board -- \
		'fieldprof record --source kmod -g -e cycles -c 50021 -o kmod -- ./kernel_faults 60000'
	list_stacks kmod
	grep -m 1 'getname.*strncpy_from_user.*do_page_fault' kmod | sed 's/^[0-9]*/1/' >genuine
	doctor 'cannot lead to' 's/ [^ ]*strncpy_from_user[^ ]*//'
	judge kmod
	holds "$samples >= 2000 && $whole >= 98 && $wrong == 0"
}

# An interrupt that comes due while a system call begins is taken in the entry code, which has no caller.
test_a_stack_in_the_entry_of_a_system_call_is_whole() {
	"$top/boards/run" "$BOARD" --icount -- 'fieldprof record -g -e cycles -c 50021 -- \
		dd if=/dev/zero of=/dev/null bs=1 count=40000 && fieldprof export --format folded' >stacks
	awk '{ all += $NF } /truncated/ { marked += $NF } END { print 100 * marked / all }' stacks >verdict
	holds "$(cat verdict) < 2"
	lacks stacks 'ret_fast_syscall;(local_restart|vector_swi) '
}

# Making the first tables keeps the agent busy, and at this rate copies of its own stack would fill the ring.
test_the_agent_s_own_stack_is_whole_and_costs_no_samples() {
	mkdir board
	cp "$PROGRAMS/kernel_work" board
	# shellcheck disable=SC2016 # for the board's shell
	"$top/boards/run" "$BOARD" --icount --dir board -- 'for tables in cold warm; do
		fieldprof record --source kmod -a -g -e cycles -c 50021 -o $tables -- ./kernel_work 600 || exit
	done'
	equal "$(event_total board/cold lost)" 0
	list_stacks warm
	awk '$2 == "fieldprof" { all += $1; if ($3 ~ /^\//) whole += $1 } END { print all, 100 * whole / all }' warm >own
	read -r samples whole <own
	echo "$samples samples, $whole% whole"
	holds "$samples >= 20 && $whole >= 50"
}
