# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by boards/run. This kernel always starts at a random address.
# shellcheck source=boards/qemu-arm64/qemu.sh
. "$top/boards/qemu-arm64/qemu.sh"
kaslr=true
