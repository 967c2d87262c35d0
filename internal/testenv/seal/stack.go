package seal

// LowerDevice is what StackScript calls the real uplink.
const LowerDevice = "uplink0"

// StackScript puts a second interface on top of eth0, and gives it the name, the addresses and the routes.
// A packet that an eBPF CNI redirects to an interface skips that one's nftables hooks, but not those of the one below.
const StackScript = `set -e
ip link show dev ` + LowerDevice + ` >/dev/null 2>&1 && exit
addresses=$(ip -oneline address show dev eth0 scope global | tr -s ' ' | cut -d ' ' -f 4)
gateways=$({ ip -4 route show default dev eth0; ip -6 route show default dev eth0; } | cut -d ' ' -f 3)
ip address flush dev eth0
ip link set dev eth0 down
ip link set dev eth0 name ` + LowerDevice + `
ip link add eth0 link ` + LowerDevice + ` type macvlan mode passthru
ip link set dev ` + LowerDevice + ` up
ip link set dev eth0 up
for address in $addresses; do
	case $address in
	*:*)
		# Docker switches IPv6 off for every interface but its own.
		echo 0 >/proc/sys/net/ipv6/conf/eth0/disable_ipv6
		ip address add "$address" dev eth0 nodad
		;;
	*) ip address add "$address" broadcast + dev eth0 ;;
	esac
done
for gateway in $gateways; do
	ip route add default via "$gateway" dev eth0
done
`
