# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by boards/run, which gives $cpus, $nmi and the scratch folder $tmp.
qemu=(qemu-system-aarch64 -M virt -cpu cortex-a53)
console=ttyAMA0
virtio_serial=virtio-serial-device
if $nmi; then
	qemu+=(-M "gic-version=3,its=off")
	append+=" irqchip.gicv3_pseudo_nmi=1"
fi
