#!/bin/sh
# Joins its input and output to the pipes of the connection with the given number.
cd /tmp/bringup-relay || exit
[ -p "$1.down" ] || exit
# containerd ends the input once either output is closed, so 6 keeps the second open.
exec 6>&2 2>/dev/null 3<&0 4>"$1.down" 5<"$1.up"
dd bs=65536 <&3 >&4 &
exec 4>&-
dd bs=65536 <&5
kill "$!"
wait
