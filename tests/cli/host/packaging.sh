# shellcheck shell=sh
# Man pages, completion and the build's own messages. tests/ship/ has what takes a whole build.
# shellcheck source=tests/ship/lib.sh
. "$TESTS/ship/lib.sh"

test_each_command_has_a_sound_man_page_with_its_options_and_examples() {
	"$top/packaging/man/from-help" fieldprof .
	mandoc -T lint -W warning ./*.1 "$top"/packaging/man/*.[15]
	for command in $(fieldprof --help | awk '/^  [a-z]/ { print $1 }'); do
		has "$top/packaging/man/fieldprof.1" "^\.BR.* $command( |$)"
		mandoc -T ascii "fieldprof-$command.1" | sed 's/.\x08//g' >page
		sed -n '/^EXAMPLES/,$p' page | has - "^ +fieldprof $command"
		for option in $(fieldprof "$command" --help | grep -Eo '^  (-., |    )--[a-z-]+' | grep -o -e '--.*'); do
			has page "^ {7}(-., )?$option"
		done
	done
}

# completes 'WORD...' EXPECTED: the last word is the one that is being typed.
completes() {
	# shellcheck disable=SC2016 # for bash
	equal "$(bash -c '. "$0"; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_fieldprof fieldprof "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"' \
		"$top/packaging/fieldprof.bash" "fieldprof $1")" "$2"
}

test_bash_completes_commands_options_and_values() {
	completes re 'record report'
	completes 'report --per' '--percent-limit --per-pmu --per'
	completes 'report --sort comm,d' comm,dso
	completes 'export --format = p' pprof
	completes 'record -e cycles,page-f' cycles,page-faults
	completes 'record -- ls --h' ''
	completes 'report fie' ''
}

test_the_packages_have_the_program_s_version() {
	version=$(fieldprof --version | cut -d' ' -f2)
	head -n 1 "$top/packaging/debian/changelog" | has - "^fieldprof \($version-"
	for recipe in fieldprof fieldprof-module fieldprof-native; do
		ls "$top/packaging/yocto/recipes-kernel/fieldprof/${recipe}_$version.bb"
	done
	has "$top/packaging/yocto/recipes-kernel/fieldprof/fieldprof.inc" "md5=$(md5sum <"$top/COPYING" | cut -c1-32)"
}

test_a_build_names_what_it_lacks() {
	mkdir empty
	run 2 build CROSS_COMPILE=arm-linux-gnueabihf- SYSROOT="$PWD/empty"
	has err '^libmnl is missing for arm-linux-gnueabihf-gcc'
	run 2 build CROSS_COMPILE=nonesuch-
	has err 'The compiler nonesuch-gcc is missing'
	run 2 build KERNEL_SRC="$PWD/empty" module
	has err 'Set KERNEL_SRC to a built kernel tree'
	run 2 build FEATURES=colour
	has err "no feature 'colour'"
	run 2 build BOARD=imx7
	has err "no board 'imx7'.* imx6 "
}

test_a_library_that_fails_to_build_ends_the_making_of_a_sysroot() {
	cat >make-sysroot <<-END
		set -euo pipefail
		. "$lab/common.sh"
		. "$lab/libraries.sh"
		build_from_source() { false; }
		add_libmnl() { touch "$PWD/went-on"; }
		sysroot=\$(sysroot_from_source broken libzstd)
	END
	run 1 env FIELDPROF_CACHE="$PWD/cache" bash make-sysroot
	has err 'failed: Building libzstd'
	[ ! -e went-on ] || fail 'it went on with an empty path'
}
