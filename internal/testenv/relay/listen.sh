#!/bin/sh
# Listens until its input ends. Prints "ready", then the number of each connection.
# Usage: listen.sh CALL_SCRIPT PORT LISTENER..., where LISTENER runs its last arguments for each connection.
set -eu
call=$1
port=$(printf %04X "$2")
shift 2

listening() { cat /proc/net/tcp* | grep -q ":$port 0*:0000 0A"; }

umask 077
mkdir -p /tmp/bringup-relay
cd /tmp/bringup-relay
# An earlier one may not have noticed that its stream broke.
if [ -f listener ]; then
	kill "$(cat listener)" 2>/dev/null || true
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		listening || break
		sleep 0.1
	done
fi
if listening; then
	echo "another program on the node has its port" >&2
	exit 1
fi
printf '%s' "$call" >call.sh
rm -f calls
mkfifo calls
exec 3<>calls 4<&0

SYSTEMD_LOG_LEVEL=warning "$@" sh "$PWD/call.sh" >log 2>&1 3>&- 4>&- &
listener=$!
echo "$listener" >listener
until listening || ! kill -0 "$listener" 2>/dev/null; do
	sleep 0.05
done
if kill -0 "$listener" 2>/dev/null; then
	echo ready
	while read -r number; do echo "$number"; done <&3 &
	announcer=$!
	{
		read -r _ || true
		kill "$listener"
	} <&4 >/dev/null 2>&1 &
	wait "$listener" || true
	kill "$announcer" "$!" 2>/dev/null || true
fi
tail -n 3 log >&2
exit 1
