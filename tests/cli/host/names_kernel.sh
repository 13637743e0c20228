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
	for option in '-k linux/vmlinux' '-k linux/System.map' '-s .'; do
		# shellcheck disable=SC2086 # two words
		ask $option
		is out first second _stext first '[kernel]+0x100'
		is err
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

test_one_system_map_does_not_name_two_kernels() {
	kernel linux
	printf '[kernel] %s 0x14\n' 0123456789 9876543210 >frames
	unnamed -k linux/System.map
	lacks out first
	has err 'several kernels'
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
