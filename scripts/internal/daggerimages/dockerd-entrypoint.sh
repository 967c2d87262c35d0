#!/bin/sh
# Prepares a privileged container on a cgroup v1 machine for dockerd.
set -eu
if ! iptables --list --numeric >/dev/null 2>&1; then
	update-alternatives --set iptables /usr/sbin/iptables-legacy
	update-alternatives --set ip6tables /usr/sbin/ip6tables-legacy
fi
# Without this, all nodes share one cgroup of version 2, and only the first systemd to start makes its slices.
if [ -d /sys/fs/cgroup/systemd ] && grep -q '^0::' /proc/self/cgroup; then
	mkdir -p /sys/fs/cgroup/unified
	mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified
fi
mount --make-rshared /
exec docker-init -s -- "$@"
