# shellcheck shell=sh
# Every instruction gets the name, line and inlined frames that the toolchain's addr2line gives it.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

# Lines of "ADDRESS LABEL", where the label is objdump's.
list_instructions() {
	tool objdump -dz --no-show-raw-insn "$1" | awk '
		/^[0-9a-f]+ <.*>:$/ { label = substr($2, 2, length($2) - 3) }
		/^ *[0-9a-f]+:\t/ { sub(":", "", $1); print $1, label }'
}

# One line for each address, in the form of 'name_frames -l', with ? for an unknown line.
ask_addr2line() {
	cut -d' ' -f1 instructions | tool addr2line -afis -e "$1" | awk '
		/^0x/ { if (NR > 1) print line; line = ""; next }
		{ sub(/ \(discriminator.*/, ""); sub(/.*:[?0]$/, "?"); line = line (line ? " " : "") $0 }
		END { print line }'
}

# Where no sized symbol holds an address, addr2line guesses at the function; the right answer there
# is objdump's label if that is a function without a size or a stub, and else the offset. On PowerPC
# the linker has labelled the stubs.
# There the stub of __gmon_start__ stays unnamed, since no function in .text calls it.
expect() {
	readelf -sW "$1" | awk '$4 == "FUNC" && $7 != "UND" { print $2, $3, $8 }' >functions
	ask_addr2line "$1" | paste -d' ' instructions frames - | awk -v arm="$arm" "$AWK_HEX"'
		NR == FNR { start[NR] = hex($1) - (arm ? hex($1) % 2 : 0); size[NR] = $2; sizeless[$3] = !$2; next }
		{
			address = hex($1); stub = $2; place = "app+" $5; covered = 0
			for (i in start) covered += address >= start[i] && address < start[i] + size[i]
			if (stub !~ /pic32.__gmon/ && sub(/.*\.plt_[a-z]*32\./, "", stub)) { sub(/@.*/, "", stub); stub = stub "@plt" }
			if (!covered) $(NF - 1) = stub ~ /@plt$/ || sizeless[stub] ? stub : place
			for (i = 6; i <= NF; i++) printf "%s%s", $i == "?" ? place : $i, i < NF ? " " : "\n"
		}' functions -
}

# The board has the stripped file, and the sysroot both that and the debug file.
agrees() {
	list_instructions "$1" >instructions
	frames "$1" <instructions
	expect "$1" >expected
	mkdir -p root/usr/bin/.debug
	tool strip -o root/usr/bin/app "$1"
	tool objcopy --only-keep-debug "$1" root/usr/bin/.debug/app
	ask -l -s root
	is err
	diff expected out >differences || fail "$1 differs: $(head -n 20 differences)"
	grep -q '^square .* weight ' out || fail "$1 has no nested inlining"
	grep -q '^puts@plt ' out || fail "$1 has no stubs"
	echo "$1: $(wc -l <out) addresses, $(grep -c ':' out) with lines, $(grep -c @plt out) in stubs"
}

# all_agree PREFIX GCC_OPTION...
all_agree() {
	cross=$1 arm=''
	shift
	case $cross in arm*) arm=1 ;; esac
	tool gcc -O2 -g "$@" -fPIC -shared -o library.so "$SAMPLES/library.c"
	agrees library.so
	program pie "$@" -fPIE -pie
	agrees pie
	tool gcc -O2 -gdwarf-4 "$@" -fno-pie -no-pie -o fixed "$SAMPLES/program.c" library.so
	agrees fixed
}

test_x86_64() {
	all_agree x86_64-linux-gnu-
}

test_arm64() {
	all_agree aarch64-linux-gnu-
}

test_arm() {
	all_agree arm-linux-gnueabihf- -marm
}

test_thumb() {
	all_agree arm-linux-gnueabihf- -mthumb
}

test_powerpc() {
	all_agree powerpc-linux-gnu-
}

test_other_layouts_of_stubs_and_segments() {
	cross=x86_64-linux-gnu- arm=''
	program ibt -fcf-protection -Wl,-z,ibtplt
	agrees ibt
	cross=aarch64-linux-gnu-
	program bti -no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt 2>/dev/null
	agrees bti
	cross=arm-linux-gnueabihf- arm=1
	program far -no-pie -Wl,--long-plt,--section-start=.text=0x4321000
	agrees far
	cross=powerpc-linux-gnu- arm=''
	program small -fpic -pie
	agrees small
}

test_stubs_that_clang_calls_on_powerpc_have_names() {
	cross=powerpc-linux-gnu- arm=''
	clang --target=powerpc-linux-gnu -msecure-plt -O2 -fPIC -c -o library.o "$SAMPLES/library.c"
	tool gcc -shared -o library.so library.o
	list_instructions library.so | frames library.so
	mkdir -p root/usr/bin
	tool strip -o root/usr/bin/app library.so
	ask -s root
	has out '^puts@plt'
}

# Its rows stay in the line table, at addresses from 0 up that now hold other code.
test_a_function_that_the_linker_discarded_lends_no_lines() {
	{
		echo 'volatile int sink; int main(void) { return sink; }'
		echo 'void unused(void) {'
		seq 1000 | sed 's/.*/sink = &;/'
		echo '}'
	} >app.c
	gcc -g -ffunction-sections -Wl,--gc-sections -o app app.c
	list_instructions app | frames app
	ask -l -s .
	grep -q '^main ' out || fail 'main has no name'
	equal "$(grep -Ec 'unused|app\.c:([2-9]|[0-9]{2})' out)" 0
}

# It has those of the same code, linked where nothing overlaps it.
test_code_that_a_discarded_function_overlaps_keeps_its_lines() {
	{
		cat "$SAMPLES/library.c"
		echo 'volatile int filler; void unused(void) {'
		seq 3000 | sed 's/.*/filler = &;/'
		echo '}'
	} >library.c
	echo '{ global: *; local: unused; };' >exports
	for build in ' -gdwarf-5' ' -gdwarf-3' ' -gz' 'arm-linux-gnueabihf- -gdwarf-4' \
		'powerpc-linux-gnu- -gdwarf-5'; do
		cross=${build% *}
		for start in 0 0x100000; do
			tool gcc -O2 -g "${build#* }" -I"$SAMPLES" -fPIC -shared -ffunction-sections \
				-Wl,--gc-sections,--version-script=exports,-Ttext-segment=$start \
				-o app library.c
			list_instructions app | frames app
			ask -l -s .
			grep -v '+0x' out >"lines-$start"
		done
		holds "$(grep -c 'library\.c:' lines-0) > 20"
		equal "$(cat lines-0)" "$(cat lines-0x100000)"
	done
}

test_lld_packs_its_segments_and_a_debug_file_alone_retraces_them() {
	command -v ld.lld >/dev/null || skip 'there is no lld'
	program app -fuse-ld=lld -Wl,--build-id
	frame_at app dispatch
	mkdir root
	objcopy --only-keep-debug app root/app
	answers dispatch -s root
}
