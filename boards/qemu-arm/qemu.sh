# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by boards/run, which gives $cpus, $pmu, $bad_pmu and the scratch folder $tmp.
qemu=(qemu-system-arm -M "virt,highmem=off" -cpu cortex-a15)
ram_start=0x40000000
console=ttyAMA0
virtio_serial=virtio-serial-device

# QEMU leaves the PMU's node empty for this core. Its interrupt is PPI 7, on every CPU.
if $pmu; then
	"${qemu[@]}" -M "dumpdtb=$tmp/board.dtb" -smp "$cpus" -m "$memory" -nic none -display none \
		2>"$tmp/dumpdtb.log"
	fdtput -p -t s "$tmp/board.dtb" /pmu compatible arm,cortex-a15-pmu
	flags=$((((1 << cpus) - 1) << 8 | 4))
	case $bad_pmu in
	'') fdtput -t u "$tmp/board.dtb" /pmu interrupts 1 7 $flags ;;
	wrong-irq) fdtput -t u "$tmp/board.dtb" /pmu interrupts 1 6 $flags ;;
	no-irq) ;;
	esac
	qemu+=(-dtb "$tmp/board.dtb")
fi
