# shellcheck shell=bash disable=SC2034
# Sourced by boards/run.
qemu=(qemu-system-x86_64 -M q35 -vga none)
console=ttyS0
virtio_serial=virtio-serial-pci
