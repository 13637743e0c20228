# shellcheck shell=sh
seq 20000 >/tmp/var/log/messages
gzip -f /tmp/var/log/messages
