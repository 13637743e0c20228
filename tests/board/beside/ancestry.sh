# shellcheck shell=sh
# Debian's dash and sed, in scripts three deep. Each run of sed is the same work, so shares are known.

write_scripts() {
	mkdir board
	seq 1500 >board/lines
	cat >board/nightly.sh <<-'END'
		#!/usr/bin/dash
		./backup.sh
		dash rotate.sh 20
		(dash rotate.sh 10; :)
	END
	cat >board/backup.sh <<-'END'
		#!/usr/bin/dash
		./pack.sh 60
		dash -e index.sh 10
	END
	cat >board/pack.sh <<-'END'
		#!/usr/bin/dash
		for _ in $(seq "$1"); do
			last=$(/usr/bin/sed -n "s/1/${0##*/}/" lines)
		done
	END
	chmod +x board/*.sh
	cp board/pack.sh board/index.sh
	cp board/pack.sh board/rotate.sh
}

# share KEY PATTERN: the percentage of sed's samples in $recording that have such a value.
share() {
	fieldprof report --format csv --sort "$1" --where process=sed "$recording" |
		awk -F, -v part="$2" '$1 ~ part { sum += $NF } END { print sum + 0 }'
}

test_each_script_has_its_share_of_sed() {
	write_scripts
	# shellcheck disable=SC2016 # for the board's shell
	"$TESTS/../boards/run" "$BOARD" --icount --with-programs --dir board -- 'for source in kmod perf; do
		fieldprof record --source $source -c 100003 -o $source.data -- ./nightly.sh
		fieldprof record --source $source -c 100003 -o $source-args.data --args -- ./nightly.sh
	done'
	for source in kmod perf; do
		recording=board/$source.data
		near "$(share ancestry '^init;.*;fieldprof;nightly.sh;backup.sh;pack.sh;sed$')" 60 2
		near "$(share ancestry ';fieldprof;nightly.sh;backup.sh;dash;sed$')" 10 2
		near "$(share ancestry ';fieldprof;nightly.sh;dash;sed$')" 30 2

		recording=board/$source-args.data
		near "$(share ancestry ';nightly.sh;backup.sh;pack.sh;sed$')" 60 2
		near "$(share ancestry ';nightly.sh;backup.sh;dash index.sh;sed$')" 10 2
		near "$(share ancestry ';nightly.sh;dash rotate.sh;sed$')" 30 2
		# The rest is the end of each exec, and the exit, where sed has no command line.
		holds "$(share command '^/usr/bin/sed -n s/1/pack.sh/ lines$') > 50"
		fieldprof report --format csv --sort ancestry,command --where process=sed "$recording" |
			sed 1d >rows
		cat rows
		equal "$(grep -Ecv '[; ](pack|index|rotate)\.sh;sed,(/usr/bin/sed -n s/1/\1\.sh/ lines|\[sed\]),' rows)" 0
	done
}
