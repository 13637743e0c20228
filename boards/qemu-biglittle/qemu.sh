# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by boards/run, which gives $cpus, $bad_pmu and the scratch folder $tmp.
qemu=(qemu-system-aarch64 -M "virt,gic-version=3,its=off" -cpu cortex-a53)
ram_start=0x40000000
console=ttyAMA0
virtio_serial=virtio-serial-device

# QEMU's cores are all alike. The device tree gives each half of them a PMU of another name, by
# splitting the PMU's interrupt, PPI 7, into two partitions.
dtb=$tmp/board.dtb
"${qemu[@]}" -M "dumpdtb=$dtb" -smp "$cpus" -m "$memory" -nic none -display none \
	2>"$tmp/dumpdtb.log"
gic=/$(fdtget -l "$dtb" / | grep '^intc')

# A partition is named in a fourth cell, which every other interrupt then needs too.
fdtput -r "$dtb" /pmu
fdtput -t u "$dtb" "$gic" '#interrupt-cells' 4
for node in $(fdtget -l "$dtb" /); do
	cells=$(fdtget -t u "$dtb" "/$node" interrupts 2>/dev/null) || continue
	read -ra cells <<<"$(sed -E 's/[0-9]+ [0-9]+ [0-9]+/& 0/g' <<<"$cells")"
	fdtput -t u "$dtb" "/$node" interrupts "${cells[@]}"
done
# Nothing is on the PCI bus, whose interrupt map would have to follow.
fdtput -r "$dtb" "/$(fdtget -l "$dtb" / | grep '^pcie')"

# add_pmu CORE FIRST_CPU END_CPU PPI
add_pmu() {
	local partition=$gic/ppi-partitions/$1 phandle=$((0x9000 + $2)) affinity=() cpu

	for ((cpu = $2; cpu < $3; cpu++)); do
		affinity+=("$(fdtget -t u "$dtb" "/cpus/cpu@$cpu" phandle)")
	done
	fdtput -p -t u "$dtb" "$partition" affinity "${affinity[@]}"
	fdtput -t u "$dtb" "$partition" phandle "$phandle"
	fdtput -p -t s "$dtb" "/pmu-$1" compatible "arm,$1-pmu"
	fdtput -t u "$dtb" "/pmu-$1" interrupts 1 "$4" 4 "$phandle"
}
case $bad_pmu in
'') add_pmu cortex-a72 $((cpus / 2)) "$cpus" 7 ;;
wrong-irq) add_pmu cortex-a72 $((cpus / 2)) "$cpus" 6 ;;
esac
add_pmu cortex-a53 0 $((cpus / 2)) 7
qemu+=(-dtb "$dtb")
