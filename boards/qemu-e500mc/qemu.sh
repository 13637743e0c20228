# shellcheck shell=bash disable=SC2034
# Sourced by boards/run.
qemu=(qemu-system-ppc -M ppce500 -cpu e500mc -vga none)
ram_start=0
console=ttyS0
virtio_serial=virtio-serial-pci
