# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by boards/run, which gives $cpus, $nmi and the scratch folder $tmp.
core=cortex-a53
# QEMU's own way of signing pointers is many times faster than the architecture's.
[[ $KERNEL != *-pauth ]] || core=max,pauth-impdef=on
qemu=(qemu-system-aarch64 -M virt -cpu "$core")
ram_start=0x40000000
console=ttyAMA0
virtio_serial=virtio-serial-device
if $nmi; then
	qemu+=(-M "gic-version=3,its=off")
	append+=" irqchip.gicv3_pseudo_nmi=1"
fi
