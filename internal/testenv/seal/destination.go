package seal

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Destination is something outside the cluster that pods may reach: a name or a network.
type Destination struct {
	Name    string
	Network netip.Prefix
	// Port is for TCP and UDP. Without one, every port and protocol is meant.
	Port uint16
}

// Parse reads destinations, each a name, an address or a network, with an optional port.
func Parse(texts ...string) ([]Destination, error) {
	var list []Destination
	for _, text := range texts {
		destination, err := parse(strings.ToLower(text))
		if err != nil {
			return nil, fmt.Errorf("%q %w", text, err)
		}
		list = append(list, destination)
	}
	return list, nil
}

func parse(text string) (Destination, error) {
	const forms = "write a name, an address or a network, with or without a port, such as vault.example.com:8200 or 192.0.2.0/24"
	var d Destination
	if strings.Contains(text, "://") {
		return d, errors.New("is a URL: " + forms)
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return d, errors.New("has no port from 1 to 65535 after its colon")
		}
		text, d.Port = host, uint16(number)
	}
	if address, err := netip.ParseAddr(text); err == nil {
		d.Network = single(address)
	} else if network, err := netip.ParsePrefix(text); err == nil {
		d.Network = network.Masked()
	} else {
		d.Name = strings.TrimSuffix(text, ".")
	}
	switch {
	case d.Name == "localhost" || d.Network.Addr().IsLoopback():
		return d, errors.New("is, to a pod, the pod itself: give an address at which the nodes reach your machine")
	case strings.Contains(d.Name, "*"):
		return d, errors.New("has a wildcard: give each name in full, or their network")
	case !d.Network.IsValid() && !isHostName(d.Name):
		return d, errors.New("is no destination: " + forms)
	}
	return d, nil
}

func isHostName(name string) bool {
	invalid := func(label string) bool { return len(validation.IsDNS1123Label(label)) > 0 }
	return len(name) <= validation.DNS1123SubdomainMaxLength && strings.Trim(name, "0123456789.") != "" &&
		!slices.ContainsFunc(strings.Split(name, "."), invalid)
}

func single(address netip.Addr) netip.Prefix {
	address = address.Unmap()
	return netip.PrefixFrom(address, address.BitLen())
}

// String gives the form that Parse reads.
func (d Destination) String() string {
	host := d.Name
	if d.Network.IsSingleIP() {
		host = d.Network.Addr().String()
	} else if d.Network.IsValid() {
		host = d.Network.String()
	}
	if d.Port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(d.Port)))
}

// opensDNS reports whether it covers every DNS server, and so every lookup.
func (d Destination) opensDNS() bool {
	return d.Network.Bits() == 0 && (d.Port == 0 || d.Port == dnsPort)
}
