#!/bin/sh
# Joins one connection, on its input and output, to two pipes, and announces them.
# It copies with dd, since the cat of BusyBox holds a pipe's lock while it waits for a socket.
cd /tmp/bringup-relay || exit
mkfifo "$$.up" "$$.down" || exit
exec 3<&0 2>/dev/null
dd bs=65536 <&3 >"$$.up" &
echo "$$" >calls
dd bs=65536 <"$$.down"
kill "$!"
wait
rm -f "$$.up" "$$.down"
