# shellcheck shell=sh
# Kernel and module frames, with a small program standing in for vmlinux.
# shellcheck source=tests/cli/host/names_lib.sh
. "$TESTS/cli/host/names_lib.sh"

# kernel FOLDER GCC_OPTION...: 'first' lies at _stext + 0x10, and 'second' at + 0x20.
kernel() {
	folder=$1
	shift
	mkdir -p "$folder"
	cat >kernel.S <<-'END'
		.globl _stext, first, _etext
		_stext: .skip 16
		.type first, %function; first: nop; .skip 15; .size first, 16
		second: nop; .skip 15
		LAST: nop
		_etext:
	END
	gcc -g -nostdlib -static -Wl,-e,first,-Ttext=0xffffffff81000000 "$@" -o "$folder/vmlinux" kernel.S
	nm -n "$folder/vmlinux" >"$folder/System.map"
	id=$(name_frames -i "$folder/vmlinux")
}

test_offsets_count_from_stext_or_from_the_named_anchor() {
	kernel linux
	printf '%s\n' "[kernel] $id 0x14" "[kernel]@first $id 0x10" "[kernel]@first $id -1" \
		"[kernel]@0 $id 0xffffffff81000010" "[kernel]@first $id 0x100" >frames
	for option in '-k linux/vmlinux' '-s .'; do
		# shellcheck disable=SC2086 # two words
		ask $option
		is out first second _stext first '[kernel]+0x100'
		is err
	done
	for place in '[kernel] 0x14 second=20' '[kernel]@second -0xc first=-10'; do
		echo "$place" | { read -r path offset landmark
			echo "$path $id $offset" >frames
			answers first -k linux/System.map -p "landmarks:$id=$landmark"; }
	done
}

# Until Linux 5.16, arm64 has the fixups of its faults there.
test_the_label_at_the_end_of_a_section_names_nothing() {
	kernel linux -DLAST=__idmap_text_end
	printf '%s\n' "[kernel] $id 0x2f" "[kernel] $id 0x30" >frames
	for file in vmlinux System.map; do
		ask -k linux/$file -p "landmarks:$id=second=20"
		is out second '[kernel]+0x30'
	done
}

test_a_stored_name_stands_and_gains_its_line() {
	kernel linux
	echo "[kernel] $id 0x10 first" >frames
	answers 'first [kernel]+0x10' -l
	answers 'first kernel.S:3' -l -s linux
	echo "[kernel] $id 0 stored" >frames
	answers 'stored stored' -l -s linux
}

test_another_vmlinux_is_refused_and_a_system_map_needs_k() {
	kernel linux
	echo '[kernel] 0123456789 0x14' >frames
	unnamed -k linux/vmlinux
	has err 'linux/vmlinux is another build; point -k'
	rm linux/vmlinux
	unnamed -s linux
	run 1 name_frames -k kernel.S
	has err 'neither a vmlinux'
}

test_a_file_without_an_identity_is_held_against_stored_names() {
	kernel linux
	for file in linux/vmlinux linux/System.map; do
		printf '[kernel] - %s\n' 0x14 '0x20 second' >frames
		ask -k $file
		is out first second
		echo '[kernel] - 0x18 second' >>frames
		ask -k $file
		is out '[kernel]+0x14' second second
		has err "$file is another build"
	done
}

test_a_system_map_is_used_only_if_every_landmark_is_in_its_place() {
	kernel linux
	echo "[kernel]@first $id 0x10" >frames
	answers second -k linux/System.map -p "landmarks:$id=_stext=-10 LAST=20"
	for landmarks in '_stext=-10 LAST=1c' 'second=11 LAST=20' 'LAST=20 absent=30'; do
		unnamed -k linux/System.map -p "landmarks:$id=$landmarks"
		has err 'System.map is another build'
	done
}

test_a_file_that_nothing_can_check_is_used_with_a_warning() {
	kernel linux
	echo "[kernel]@first $id 0x10" >frames
	ask -k linux/System.map
	is out second
	has err 'the file given with -k cannot be checked'
	echo '[kernel]@first - 0x10' >frames
	ask -k linux/vmlinux
	is out second
	has err 'the file given with -k cannot be checked'
	answers second -k linux/vmlinux -p 'landmarks:=LAST=20'
}

test_a_system_map_names_only_its_own_of_several_kernels() {
	kernel linux
	printf '[kernel] %s 0x14\n' 01 02 03 >frames
	ask -k linux/System.map -p 'landmarks:01=LAST=40' -p 'landmarks:02=LAST=30'
	is out '[kernel]+0x14' first '[kernel]+0x14'
}

test_absolute_addresses_are_not_trusted_with_kaslr() {
	kernel linux -DLAST=kaslr_init
	echo "[kernel]@0 $id 0xffffffff81000010" >frames
	unnamed -k linux/vmlinux
	has err 'random address'
}

test_a_module_is_named_by_section_with_lines_and_call_targets() {
	cat >module.c <<-'END'
		int printk(void);
		int poll_bus(void) { return printk(); }
		__attribute__((section(".init.text"))) static int probe(void) { return 1; }
		int init_module(void) __attribute__((alias("probe")));
	END
	mkdir -p root/lib/modules
	for cross in aarch64-linux-gnu- arm-linux-gnueabihf- powerpc-linux-gnu-; do
		tool gcc -O2 -g -fno-pic -r -Wl,--build-id -o root/lib/modules/my-bus.ko module.c
		id=$(name_frames -i root/lib/modules/my-bus.ko)
		printf '%s\n' "[my_bus] $id 0" "[my_bus]@.init.text $id 0" "[my_bus] $id 0x100" >frames
		ask -l -s root
		is out 'poll_bus module.c:2' 'probe module.c:3' '[my_bus]+0x100 [my_bus]+0x100'
		is err
		ask -a -s root
		has out '^\[my_bus\] 0 0-[0-9a-f]+ .*/module.c:2 printk [0-9a-f]+$'
	done
	echo '[my_bus] 0123456789 0' >frames
	unnamed -s root
	has err 'my-bus.ko is another build'
}

# two_drivers OUTPUT GCC_OPTION...: each has a static show(). That of usb.c lies in $SECTION.
two_drivers() {
	output=$1
	shift
	echo 'void _stext(void) {} static void show(void) {} void *spi = show;' >spi.c
	echo "__attribute__((section(\"${SECTION:-.text}\"))) static void show(void) {}
		void *usb = show; void last(void) {} __asm__(\".globl _etext; _etext:\");" >usb.c
	gcc -O0 -nostdlib -Wl,--build-id "$@" -o "$output" spi.c usb.c
	id=$(name_frames -i "$output")
}

test_namesakes_in_the_kernel_have_their_files_or_their_numbers() {
	two_drivers vmlinux -static -Wl,-e,_stext
	nm -n vmlinux >System.map
	base=0x$(address_of vmlinux _stext)
	for address in $(address_of vmlinux show | sort); do
		echo "[kernel] $id $((0x$address - base))"
	done >frames
	ask -k vmlinux
	is out show@spi.c show@usb.c
	ask -k System.map -p "landmarks:$id=_stext=0"
	is out 'show#1/2' 'show#2/2'

	# An old recording's names, with offsets; and the collector's, without.
	sed -i 's/$/ show/' frames
	ask -k System.map
	is out 'show#1/2' 'show#2/2'
	printf "[kernel] $id 0 %s\n" 'show#2/2' 'show#1/2' 'show#1/3' >frames
	ask
	is out 'show#2/2' 'show#1/2' 'show#1/3'
	ask -k vmlinux
	is out show@usb.c show@spi.c 'show#1/3'
}

test_namesakes_in_two_sections_of_a_module_are_told_apart() {
	SECTION=.init.text two_drivers bus.ko -r
	printf '%s\n' "[bus] $id 0x$(address_of bus.ko show | sort | tail -n 1)" \
		"[bus]@.init.text $id 0" >frames
	ask -s .
	is out show@spi.c show@usb.c
}
