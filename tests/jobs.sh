# shellcheck shell=bash
# What tests/run runs where. Each line is
#	job LABEL HOW FILE...
# HOW is the options of boards/run; or "here" for tests that run on the workstation, which may boot
# the board themselves. FILE is below tests/, and FILE:PATTERN picks some of its tests by name.

# For 'make test', which has 15 minutes. arm64 is emulated fastest, and runs all that is the same
# everywhere. The others run what their architecture, word size or byte order could upset.
quick_jobs() {
	case $1 in
	host) host_job ;;
	qemu-arm64)
		job icount '--icount --with-perf' board/exact/*.sh
		job beside here board/beside/*.sh
		job marks here board/marks/threads.sh:'explains_a_deadlock|stopped_finishes'
		job guides here guides/*.sh
		job go here board/go/stacks.sh:stripped
		job field-only here board/field_only/agent.sh
		job roots here board/roots/stacks.sh:'coroutines|musl'
		job smp '--cpus 2' board/*_test.c board/{cpus,doctor,lifetime,stat,versions}.sh
		job boot '--icount --reserve no-map' board/boot/{feeder_test.c,sampling.sh:'takes_the_boot|full_memory|nobody'}
		job nmi '--icount --nmi' board/nmi/*.sh board/exact/files.sh:'locked|container'
		job box here board/box/module.sh:'three_resets|forced'
		job migration '--icount --cpus 2' board/exact/waits.sh:known_sleeps
		job triggers --icount board/triggers/marks.sh:'busy_loop|memory|flapping'
		job starved --icount board/starved/{hog.sh:without_tables,preloaded.sh:prepared_program}
		job resets here board/resets/incidents.sh:'prepared_hog|without_reserved'
		;;
	qemu-arm)
		job beside here board/beside/{flow,stacks}.sh board/arm/{flow,power,size}.sh \
			board/beside/{kernel_stacks.sh:'right_or_marked|entry_of',deadlines.sh:'waker|cyclictest',stuck.sh:never_wake}
		job smp '--cpus 2' board/collect.sh board/cpus.sh:sampled_again
		job icount '--icount --with-perf' board/exact/shares.sh:60_30_10 \
			board/exact/{totals.sh:'32_bits|plus_lost',stacks.sh:'system_call|signal|forked'} \
			board/exact/{waits.sh:known_sleeps,stat.sh:agree_with_perf,descendants.sh:'half_a_period|double_fork|same_pids'}
		job go here board/go/stacks.sh:runtime
		job marks here board/marks/threads.sh:explains_a_deadlock
		job no-pmu '--icount --no-pmu' board/no-pmu/*.sh
		;;
	qemu-e500)
		job icount --icount unit/{base/{hash,u128},source/*,format/{bytes,format,sections,writer},record/sequencer}_test.c \
			cli/sums.sh:wrapped board/exact/{totals.sh,stat.sh:'extrapolated|together'} \
			board/exact/{shares.sh:'60_30_10|four_e500',groups.sh:'ipc.*command'} \
			board/exact/{stacks.sh:'system_call|signal',descendants.sh:'double_fork|same_pids'} \
			board/e500/sharing.sh
		job beside here board/beside/{flow.sh,stacks.sh,tables.sh,views.sh,workstation.sh:'piped|demo'} \
			board/beside/{kernel_stacks.sh:'right_or_marked|entry_of',deadlines.sh:control_loop,stuck.sh:never_wake}
		job marks here board/marks/threads.sh:explains_a_deadlock
		job bss-plt here board/e500/bss_plt.sh
		;;
	qemu-e500@6.12) job own --icount board/e500/{counting,sampling}.sh board/exact/{waits.sh:known_sleeps,doctor.sh:off_cpu_can} ;;
	*) thorough_jobs "$1" ;;
	esac
}

# For 'make test-all'.
thorough_jobs() {
	case $1 in
	host)
		host_job
		job cfi here cfi/{bounds,corpus}.sh
		job ship here ship/{toolchains,install,boards}.sh
		;;
	qemu-arm64)
		every_board_job --with-perf
		job nmi '--icount --nmi' board/nmi/*.sh board/exact/{ancestry,files,stacks}.sh
		job migration '--icount --cpus 2' board/exact/waits.sh
		job go here board/go/stacks.sh
		job assorted here board/assorted/stacks.sh
		job guides here guides/*.sh
		job field-only here board/field_only/agent.sh
		job narrow-agent '--icount --agent qemu-arm' board/exact/{shares,stacks,totals}.sh
		job starved-programs '--icount --with-programs' board/starved/minute.sh:real_programs
		job starved-smp '--icount --cpus 2' board/starved/minute.sh:each_cpu
		job box-recovery here board/box/recovery.sh
		job crowd --icount board/crowd/*.sh
		job ends here board/ends/unclean.sh
		;;
	qemu-arm)
		every_board_job --with-perf
		job portable '' unit/*/*_test.c cli/*.sh
		job box-recovery here board/box/recovery.sh
		job alone here board/arm/*.sh
		job go here board/go/stacks.sh
		job assorted here board/assorted/stacks.sh
		job no-pmu '--icount --no-pmu' board/no-pmu/*.sh
		;;
	qemu-e500)
		every_board_job
		job portable '' unit/*/*_test.c cli/*.sh
		job own --icount board/e500/{counting,sampling,sharing}.sh
		job own-smp '--cpus 2' board/e500/smp.sh
		job box-recovery here board/box/recovery.sh
		job bss-plt here board/e500/bss_plt.sh
		;;
	qemu-x86-64)
		job '' '--cpus 2' board/{no-pmu/timer,versions}.sh cli/{record,stat}.sh \
			board/lifetime.sh:'stays|outlive|without|several|ctrl_c|full_disk|gets_nothing'
		;;
	qemu-biglittle) job '' --icount board/biglittle/*.sh ;;
	qemu-small) job '' here board/beside/names_kernel.sh board/small/*.sh ;;
	*-debug)
		job '' '--cpus 2 --with-perf' board/{expect,find,netlink,open,switch,table,debug/abuse}_test.c \
			board/debug/stress.sh:'killed|come_and_go|beside|leaked'
		# Without --icount, this kernel's interrupts take longer than the shortest period.
		job rates --icount board/debug/stress.sh:'highest|leaked'
		job boot '--cpus 2 --reserve no-map' board/boot/smp.sh
		job storm '--icount --cpus 2' board/debug/switch_storm.sh board/debug/stress.sh:leaked
		;;
	*-trace | *-notrace)
		job icount --icount board/exact/{waits.sh,perf_waits.sh,doctor.sh:off_cpu_can}
		job deadlines here board/beside/deadlines.sh
		;;
	*-rt)
		job storm '--cpus 2' board/debug/switch_storm.sh
		job starved --icount board/starved/{hog.sh:'seconds_of|exited',preloaded.sh:prepared_program}
		;;&
	*-pauth) job '' here board/pauth/stacks.sh board/beside/kernel_stacks.sh ;;
	*-builtin)
		job '' --icount board/exact/{attribution.sh:kernel_functions,shares.sh,stacks.sh:system_call}
		job whole-boot here board/boot/whole.sh:built_in
		;;
	qemu-e500mc*) job own-smp '' board/e500/smp.sh ;;&
	qemu-e500@* | qemu-e500mc*) job own --icount board/e500/{counting,sampling,sharing}.sh ;;&
	*@* | qemu-e500mc) other_kernel_jobs "$1" ;;
	esac
}

host_job() {
	job all here unit/*/*_test.c cli/*.sh cli/host/*.sh board/roots/stacks.sh
}

every_board_job() {
	job icount "--icount ${1-}" board/exact/*.sh
	job smp '--cpus 2' board/*_test.c board/*.sh
	job beside here board/beside/*.sh board/kernels/*.sh
	job roots here board/roots/stacks.sh
	job marks here board/marks/threads.sh
	job starved --icount board/starved/{hog,preloaded}.sh
	job starved-minute --icount board/starved/minute.sh:'each_cpu|later_losses'
	job triggers '--icount --with-programs' board/triggers/*.sh
	job starved-disk here board/starved/evicted.sh
	job boot '--icount --reserve no-map' board/boot/{feeder_test.c,sampling.sh}
	job whole-boot here board/boot/whole.sh:'initramfs|killed'
	job resets here board/resets/{incidents,random}.sh
	job box here board/box/module.sh
}

# All that touches the kernel's interfaces.
other_kernel_jobs() {
	job icount --icount board/exact/{ancestry,attribution,descendants,files,groups,names,shares,stacks,totals,waits}.sh
	job doctor --icount board/exact/doctor.sh:'throttling|off_cpu_can'
	job deadlines here board/beside/{deadlines.sh:'control_loop|cyclictest',stuck.sh:never_wake}
	job exports here board/kernels/*.sh
	job kernel-stacks here board/beside/kernel_stacks.sh:'right_or_marked|entry_of'
	[[ $1 = *-up ]] || job smp '--cpus 2' board/*_test.c board/{cpus,lifetime,stat}.sh
}
