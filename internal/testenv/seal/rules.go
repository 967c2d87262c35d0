package seal

import (
	_ "embed"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"text/template"
)

// Rules say what may leave one node.
type Rules struct {
	// Uplinks are the interfaces that lead out of the node. A name may end in "*".
	Uplinks []string
	// Devices are watched below the IP stack, for what bypasses it.
	Devices []string

	// Nodes and their MACs may be sent anything, since they have the same rules.
	Nodes []netip.Addr
	MACs  []string
	// Inside lists further networks that belong to the cluster.
	Inside []netip.Prefix
	// Unrouted networks are the cluster's too, but leave a node only while its routes are not yet there.
	Unrouted []netip.Prefix

	// OwnGroup, OwnCgroups and OwnPods tell what the cluster itself needs to run, and may reach anything.
	OwnGroup   int
	OwnCgroups []string
	OwnPods    []netip.Addr

	// Resolvers are asked only for Names. Without any, lookups are not restricted.
	Resolvers []netip.Addr
	Names     []string
	// Search lists the domains that resolvers append to a name.
	Search []string
	Open   []Destination

	// Settled is set where nothing inside can be missing from these rules. A refusal is then answered at once.
	// Otherwise the packet is dropped, so that its sender tries again.
	Settled bool
	// DHCP is set for a node that gets its address that way.
	DHCP bool
}

const (
	dnsPort = 53
	// A query's name follows the headers of UDP and DNS.
	nameOffset = 8 + 12
	// A set's key holds 64 bytes, of which the sender takes 4.
	longestName = 60
)

//go:embed rules.nft.tmpl
var rulesText string

var rulesTemplate = template.Must(template.New("rules").Funcs(template.FuncMap{
	"set": setOf, "family": family, "only": only, "asksFor": asksFor, "nameSizes": nameSizes, "cgroupLevels": cgroupLevels,
}).Parse(rulesText))

// Text is the input of nft. It replaces earlier rules in one step, and keeps their records.
func (r Rules) Text() string {
	var text strings.Builder
	if err := rulesTemplate.Execute(&text, r); err != nil {
		panic(err) // The template is part of the program.
	}
	return text.String()
}

// setOf writes a list as a set, in an order that does not depend on the list's.
func setOf(list any) string {
	var items []string
	switch list := list.(type) {
	case []netip.Addr:
		for _, address := range list {
			items = append(items, address.String())
		}
	case []string:
		for _, text := range list {
			items = append(items, `"`+text+`"`)
		}
	}
	slices.Sort(items)
	return "{ " + strings.Join(slices.Compact(items), ", ") + " }"
}

func family(address netip.Addr) string {
	if address.Is4() {
		return "ip"
	}
	return "ip6"
}

func only(name string, addresses []netip.Addr) []netip.Addr {
	return slices.DeleteFunc(slices.Clone(addresses), func(address netip.Addr) bool { return family(address) != name })
}

// asksFor matches a query for exactly this name. One comparison holds at most 16 bytes.
func asksFor(name string) string {
	var encoded []byte
	for label := range strings.SplitSeq(name+".", ".") {
		encoded = append(append(encoded, byte(len(label))), label...)
	}
	var matches []string
	offset := nameOffset
	for part := range slices.Chunk(encoded, 16) {
		matches = append(matches, fmt.Sprintf("@th,%d,%d 0x%x", offset*8, len(part)*8, part))
		offset += len(part)
	}
	return strings.Join(matches, " ")
}

// nameSize is a set that records the first Bytes of a question, from UDP packets of a range of Lengths.
type nameSize struct {
	Bytes          int
	Field, Lengths string
}

// nameSizes lists several, since a rule can read only a fixed number of bytes, and none past the packet's end.
// Four more bytes follow every name, so steps of four lose nothing of it.
func nameSizes() []nameSize {
	var sizes []nameSize
	for size := 8; size <= longestName; size += 4 {
		last := nameOffset + size + 3
		if size == longestName {
			last = 65535
		}
		sizes = append(sizes, nameSize{size, fmt.Sprintf("@th,%d,%d", nameOffset*8, size*8), fmt.Sprintf("%d-%d", nameOffset+size, last)})
	}
	return sizes
}

// cgroupLevels are the depths at which a cgroup is looked for. A node that is a container adds its own.
func cgroupLevels() []int { return []int{1, 2, 3, 4, 5, 6, 7, 8} }

// OpenDNS reports whether any name may be looked up.
func (r Rules) OpenDNS() bool {
	return len(r.Resolvers) == 0 || slices.ContainsFunc(r.Open, Destination.opensDNS)
}

// ReadResolvConf gives the servers and the search domains of a resolv.conf.
func ReadResolvConf(text string) (servers []netip.Addr, search []string) {
	for line := range strings.Lines(text) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "search":
			search = fields[1:]
		case fields[0] == "nameserver":
			if server, err := netip.ParseAddr(fields[1]); err == nil {
				servers = append(servers, server.WithZone(""))
			}
		}
	}
	return servers, search
}
