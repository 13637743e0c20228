# shellcheck shell=bash disable=SC2034
# Sourced by boards/run.
qemu=(qemu-system-ppc -M ppce500 -cpu e500v2 -vga none)
ram_start=0
console=ttyS0
virtio_serial=virtio-serial-pci
# Loading a module interrupts the other CPUs for each call that it patches, and QEMU, which runs
# this board's CPUs in turns, takes a tenth of a second over each.
append+=" rcupdate.rcu_cpu_stall_timeout=120"
