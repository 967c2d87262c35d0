//go:build e2e

package seal

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	app  = "Pod/default/app "
	host = "the host network of Node/one "
	far6 = "[" + farAddress6 + "]:80"
)

// tryEveryWay sends from the pod and from the node, by TCP, UDP and IPv6.
func (w *world) tryEveryWay(answered bool) {
	w.t.Helper()
	w.want(answered, w.pod, "tcp", farAddress+":80", get("/pod"))
	w.want(answered, w.pod, "tcp", router+":80", get("/machine"))
	w.want(answered, w.pod, "tcp", far6, get("/pod6"))
	w.want(answered, w.pod, "udp", farAddress+":514", "datagram")
	w.want(answered, w.node, "tcp", farAddress+":80", get("/host"))
	w.want(answered, w.node, "tcp", far6, get("/host6"))
}

func TestNothingLeavesASealedNode(t *testing.T) {
	for name, devices := range map[string][]string{"with the egress hook": {"eth0"}, "on an older kernel": nil} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.rules.Devices = devices
			s := w.seal()
			w.tryEveryWay(false)
			w.want(false, w.pod, "tcp", "10.96.0.1:443", get("/service"))
			w.wantHeard()
			w.wantRefusals(s, app+router+":80", app+farAddress+":514", app+farAddress+":80", app+far6, host+farAddress+":80", host+far6)

			w.want(true, w.pod, "tcp", peerAddress+":80", get("/peer"))
			w.node.ServeHTTP(6443)
			w.pod.ServeUDP(podAddress + ":514")
			w.want(true, w.outside, "tcp", nodeAddress+":6443", get("/"))
			w.want(true, w.outside, "udp", podAddress+":514", "inbound")
		})
	}
}

func TestEverythingCanBeOpened(t *testing.T) {
	w := newWorld(t)
	s := w.seal("0.0.0.0/0", "::/0")
	w.tryEveryWay(true)
	w.want(true, w.pod, "udp", router+":53", query("acme.example"))
	w.wantRefusals(s)
}

func TestANameOpensOnlyItsLookupAndItsPort(t *testing.T) {
	w := newWorld(t)
	s := w.seal(allowedName + ":8200")
	w.want(true, w.pod, "udp", router+":53", query(allowedName))
	w.want(true, w.pod, "tcp", farAddress+":8200", get("/allowed"))
	w.want(false, w.pod, "tcp", farAddress+":80", get("/other-port"))
	w.want(false, w.pod, "udp", farAddress+":53", strings.Replace(query(allowedName), "\x00", "\x01", 1))
	w.want(false, w.pod, "udp", router+":53", query(allowedName+".other.example"))
	w.wantHeard(query(allowedName), "/allowed")
	w.wantRefusals(s, app+farAddress+":53", app+farAddress+":80", app+allowedName+".other.example")
}

func TestNamesOfEveryLengthAreRefusedAndListed(t *testing.T) {
	w := newWorld(t)
	s := w.seal()
	var want []string
	for length := 1; length <= 55; length++ {
		name := strings.Repeat("a", length) + ".io"
		w.want(false, w.pod, "udp", router+":53", query(name))
		want = append(want, app+name)
	}
	w.want(false, w.pod, "udp", router+":53", query("db.production"))
	w.want(false, w.pod, "tcp", router+":53", query("by-tcp.example"))
	w.want(false, w.node, "udp", router+":53", query("tunnel."+strings.Repeat("b", 60)+".example"))
	w.wantHeard()
	slices.Sort(want)
	w.wantRefusals(s, append(want, host+"tunnel.…")...)
}

func TestDockersResolverAnswersOnlyTheRuntime(t *testing.T) {
	w := newWorld(t)
	w.node.ServeUDP("127.0.0.11:41234")
	const translate = " priority dstnat; ip daddr " + router + " udp dport 53 dnat to 127.0.0.11:41234; }"
	w.node.Shell("nft 'table ip docker { chain a { type nat hook prerouting" + translate + "; chain b { type nat hook output" +
		strings.Replace(translate, "dstnat", "-100", 1) + "; }'")
	s := w.seal()
	w.want(false, w.pod, "udp", router+":53", query("acme.example"))
	w.want(false, w.node, "udp", router+":53", query("tunnel.example"))
	w.want(false, w.node, "udp", "127.0.0.11:41234", query("tunnel.example"))

	w.node.Must(func() error { return unix.Setfsgid(runtimeGroup) })
	w.want(true, w.node, "udp", router+":53", query("registry.example"))
	w.want(true, w.node, "tcp", farAddress+":80", get("/image"))
	w.node.Must(func() error { return unix.Setfsgid(0) })
	// This is how Docker forwards that query.
	w.want(true, w.node, "udp", farAddress+":53", query("registry.example"))

	w.wantHeard(query("registry.example"), "/image")
	if heard := w.node.Heard(); len(heard) != 1 {
		t.Errorf("the resolver heard %q", heard)
	}
	w.wantRefusals(s, app+"acme.example", host+"tunnel.example")
}

// tc redirects a pod's frames to the uplink, as an eBPF program does.
func TestACNIThatBypassesTheIPStack(t *testing.T) {
	w := newWorld(t)
	w.pod.Shell("ip neighbour add 10.244.0.1 lladdr 02:00:00:00:00:01 dev wire")
	redirect := []string{"tc qdisc add dev pod ingress", "tc filter add dev pod ingress protocol ip u32 match u32 0 0 action mirred egress redirect dev eth0"}
	w.node.Shell(redirect...)
	w.seal()
	w.want(true, w.pod, "udp", farAddress+":514", "past the hooks")

	w.node.Shell("nft flush ruleset", "tc qdisc delete dev pod ingress", "echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6")
	w.node.Shell("("+StackScript+")", "("+StackScript+")")
	w.node.Shell(redirect...)
	w.rules.Devices = []string{LowerDevice}
	s := w.seal(farAddress+":8200", "["+farAddress6+"]:8200")
	w.want(true, w.node, "tcp", "["+farAddress6+"]:8200", get("/allowed"))
	w.want(false, w.pod, "tcp", farAddress+":80", get("/refused"))
	w.want(false, w.pod, "udp", farAddress+":514", "refused")
	w.want(false, w.pod, "udp", router+":53", query("acme.example"))
	w.want(true, w.pod, "tcp", farAddress+":8200", get("/allowed"))
	w.want(true, w.pod, "tcp", peerAddress+":80", get("/peer"))
	w.wantHeard("/allowed", "/peer", "past the hooks")
	w.wantRefusals(s, app+router+":53", app+farAddress+":514", app+farAddress+":80", app+"acme.example")
}

func TestACloudsNodeKeepsItsServicesAndItsOwnPods(t *testing.T) {
	w := newWorld(t)
	// A cgroup of the test's own stands for the node's root.
	root, name := t.TempDir(), fmt.Sprint("bringup-test-", os.Getpid())
	mount := "mount -t cgroup2 none " + root + " && "
	const kept, other = "kubepods.slice/kubepods-podaa_bb.slice", "kubepods.slice/kubepods-podcc_dd.slice"
	inRoot := func(line string) error {
		_, err := w.node.Run("", "unshare", "--mount", "bash", "-c", mount+"mkdir -p "+root+"/"+name+" && cd "+root+"/"+name+" && "+line)
		return err
	}
	t.Cleanup(func() { _ = inRoot("rmdir " + kept + " " + other + " kubepods.slice system.slice ../" + name) })
	if err := inRoot("mkdir -p system.slice " + kept + " " + other); err != nil {
		t.Fatal(err)
	}
	asGuard := []string{"unshare", "--mount", "sh", "-c",
		mount + "mount -t sysfs none /sys && mount --bind " + root + "/" + name + " " + cgroupRoot + ` && exec "$@"`, "sh"}
	w.sh = slices.Concat(asGuard, []string{"sh"})
	survey, err := w.Shell(t.Context(), "one", strings.Replace(surveyScript, "cat /etc/resolv.conf", "echo nameserver "+router, 1))
	if err == nil {
		w.rules, err = surveyed(survey, []string{"aa-bb"})
	}
	if err != nil {
		t.Fatal(err)
	}
	w.rules.Nodes = addresses(nodeAddress, "2001:db8:1::2")
	s := w.seal()

	w.want(true, w.pod, "udp", router+":53", query("acme.example"))
	w.wantRefusals(s)
	w.tryEveryWay(false)
	for group, answered := range map[string]bool{"system.slice": true, kept: true, other: false} {
		limit := map[bool]string{true: "20", false: "0.3"}[answered]
		err := inRoot("echo $$ >" + group + "/cgroup.procs && exec timeout " + limit + " bash -c ': </dev/tcp/" + farAddress + "/8200'")
		if answered != (err == nil) {
			t.Errorf("from %s, the error is %v", group, err)
		}
	}
	w.wantRefusals(s, app+router+":80", app+farAddress+":514", app+farAddress+":80", app+far6, app+"acme.example",
		host+farAddress+":80", host+farAddress+":8200", host+far6)

	w.rules.OwnPods, w.rules.Inside = addresses(podAddress), []netip.Prefix{netip.MustParsePrefix(router + "/32")}
	if err := s.update(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	w.want(true, w.pod, "tcp", farAddress+":80", get("/add-on"))
	w.want(true, w.node, "tcp", router+":80", get("/inside"))
	w.wantHeard(query("acme.example"), "/add-on", "/inside")
}

func TestASealThatWasClearedIsPutBackAndEndsTheRun(t *testing.T) {
	for _, command := range []string{"flush ruleset", "flush table inet bringup", "delete table netdev bringup"} {
		w := newWorld(t)
		s := w.seal()
		w.node.Shell("nft " + command)
		if err := s.CatchUp(t.Context()); !errors.Is(err, ErrRemoved) {
			t.Errorf("after %s, the error is %v", command, err)
		}
		w.want(false, w.pod, "tcp", farAddress+":80", get("/"))
	}
}

func TestASealThatCannotBeAppliedIsAnError(t *testing.T) {
	w := newWorld(t)
	if _, err := Apply(t.Context(), w, []Destination{{Name: "typo.example"}}); !strings.Contains(fmt.Sprint(err), "--allow-egress typo.example: the name does not resolve") {
		t.Errorf("the error is %v", err)
	}
	w.sh = []string{"false"}
	if _, err := Apply(t.Context(), w, nil); !strings.Contains(fmt.Sprint(err), "could not be sealed") {
		t.Errorf("the error is %v", err)
	}
}
