//go:build e2e

package seal

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/bringup-dev/bringup/internal/testenv/seal/sealtest"
)

// The addresses exist only in the test's namespaces.
const (
	podAddress   = "10.244.0.5"
	nodeAddress  = "198.51.100.2"
	router       = "198.51.100.1"
	peerAddress  = "198.51.100.3"
	farAddress   = "203.0.113.7"
	farAddress6  = "2001:db8:f::7"
	allowedName  = "vault.a-rather-long-name.example"
	runtimeGroup = 60600
)

// world is a pod behind a node, whose uplink leads to everything else. It is also that node as Nodes.
type world struct {
	pod, node, outside *sealtest.Namespace

	t     *testing.T
	rules Rules
	// sh is the command line of a shell on the node.
	sh []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{t: t, pod: sealtest.New(t), node: sealtest.New(t), outside: sealtest.New(t), sh: []string{"sh"}}
	for _, n := range []*sealtest.Namespace{w.pod, w.node, w.outside} {
		n.Shell("echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad")
	}
	const sameMAC = " address 02:00:00:00:00:01" // It lets a frame be redirected as it is.
	w.node.Shell(
		"ip link add eth0 type veth peer name wire netns "+w.outside.Path+sameMAC,
		"ip link add pod"+sameMAC+" type veth peer name wire netns "+w.pod.Path)
	link := func(n *sealtest.Namespace, device string, addresses ...string) {
		for _, address := range addresses {
			n.Shell("ip address add " + address + " dev " + device)
		}
		n.Shell("ip link set " + device + " up")
	}
	link(w.outside, "wire", router+"/24", peerAddress+"/24", farAddress, "2001:db8:1::1/64", farAddress6)
	link(w.node, "eth0", nodeAddress+"/24", "2001:db8:1::2/64")
	link(w.node, "pod", "10.244.0.1/24", "2001:db8:2::1/64")
	link(w.pod, "wire", podAddress+"/24", "2001:db8:2::5/64")
	w.pod.Shell("ip route add default via 10.244.0.1", "ip route add default via 2001:db8:2::1")
	w.outside.Shell("ip route add default via "+nodeAddress, "ip route add default via 2001:db8:1::2")
	w.node.Shell("ip route add default via "+router, "ip route add default via 2001:db8:1::1", "cd /proc/sys/net",
		"echo 1 >ipv4/ip_forward", "echo 1 >ipv6/conf/all/forwarding", "echo 1 >ipv4/conf/all/route_localnet", "echo 0 >ipv4/icmp_ratelimit")
	w.outside.ServeHTTP(80)
	w.outside.ServeHTTP(8200)
	w.outside.ServeUDP(farAddress + ":53")
	w.outside.ServeUDP(farAddress + ":514")
	w.outside.ServeUDP(router + ":53")
	w.rules = Rules{
		Uplinks: []string{"eth0"}, Devices: []string{"eth0"}, Nodes: addresses(nodeAddress, peerAddress, "2001:db8:1::2"), MACs: []string{"02:00:00:00:00:03"},
		Unrouted: []netip.Prefix{netip.MustParsePrefix("10.96.0.0/16")}, OwnGroup: runtimeGroup, Resolvers: addresses(router), Settled: true,
	}
	return w
}

func (w *world) Plan(context.Context) (map[string]Rules, error) {
	return map[string]Rules{"one": w.rules}, nil
}

func (w *world) Load(_ context.Context, _, text string) error {
	_, err := w.node.Run(text, append(w.sh, "-c", "nft --file -")...)
	return err
}

func (w *world) Shell(_ context.Context, _, script string) (string, error) {
	return w.node.Run("", append(w.sh, "-c", script)...)
}

func (w *world) Resolve(_ context.Context, name string) ([]netip.Addr, error) {
	if name != allowedName {
		return nil, errors.New("no such host")
	}
	return addresses(farAddress), nil
}

func (w *world) Changed() <-chan struct{} { return nil }

func (w *world) seal(allowed ...string) *Seal {
	w.t.Helper()
	destinations, err := Parse(allowed...)
	if err != nil {
		w.t.Fatal(err)
	}
	s, err := Apply(w.t.Context(), w, destinations)
	if err != nil {
		w.t.Fatal(err)
	}
	s.attempts.notePod(pod("app", podAddress))
	return s
}

// want checks whether something is answered. What should not be gets little time, and the listeners tell the rest.
func (w *world) want(answered bool, from *sealtest.Namespace, network, address, message string) {
	w.t.Helper()
	limit := 200 * time.Millisecond
	if answered {
		limit = 20 * time.Second
	}
	err := from.Do(func() error {
		conn, err := net.DialTimeout(network, address, limit)
		if err != nil {
			return err
		}
		defer conn.Close()
		_, err = conn.Write([]byte(message))
		if err = errors.Join(err, conn.SetDeadline(time.Now().Add(limit))); err == nil {
			_, err = conn.Read(make([]byte, 1500))
		}
		return err
	})
	if answered != (err == nil) {
		w.t.Errorf("%s %s, %q: the error is %v, and an answer is wanted: %t", network, address, message, err, answered)
	}
}

func (w *world) wantHeard(want ...string) {
	w.t.Helper()
	if got := w.outside.Heard(); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		w.t.Errorf("the outside heard %q, want %q", got, want)
	}
}

func (w *world) wantRefusals(s *Seal, want ...string) {
	w.t.Helper()
	if err := s.CatchUp(w.t.Context()); err != nil {
		w.t.Fatal(err)
	}
	wantRefusals(w.t, s.Refusals(), want...)
}

func get(path string) string { return "GET " + path + " HTTP/1.0\r\n\r\n" }

func query(name string) string {
	question := dnsmessage.Question{Name: dnsmessage.MustNewName(strings.TrimSuffix(name, ".") + "."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
	packed, _ := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}}).Pack()
	return string(packed)
}
