package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/testenv/seal"
)

const uplink = "eth0"

// awaitRuntime is needed on cgroup v1, where kind goes on before a node has booted.
const awaitRuntime = `until systemctl is-active --quiet containerd 2>/dev/null; do sleep 0.05; done`

// surveyScript prints resolv.conf, and whether the kernel can filter packets as they reach an interface.
const surveyScript = awaitRuntime + `
cat /etc/resolv.conf
echo
echo 'table netdev probe { chain c { type filter hook egress device ` + uplink + ` priority 0; }; }' | nft --check --file - && echo egress-hook
exit 0`

// loadScript keeps the rules for the node's next start, at which containerd, and so every pod, waits for them.
// containerd gets the group by which the rules know it; containers have groups of their own. A script comes before the rules.
const loadScript = `set -e
` + awaitRuntime + `
rules=/etc/bringup-seal.nft before=/etc/bringup-seal.sh unit=/etc/systemd/system/containerd.service.d
cat >$rules.new
printf %s "$2" >$before
sh $before
nft --file $rules.new
mv $rules.new $rules
[ -e $unit/bringup-seal.conf ] && exit
echo "bringup-runtime:x:$1:" >>/etc/group
mkdir -p $unit
cat >$unit/bringup-seal.conf <<EOF
[Service]
Group=$1
ExecStartPre=/bin/sh $before
ExecStartPre=$(command -v nft) --file $rules
# Every refused lookup is to be answered.
ExecStartPre=-$(command -v sysctl) --write net.ipv4.icmp_ratelimit=0
EOF
systemctl daemon-reload
systemctl restart containerd`

// booted is how kind itself tells that a command can no longer break a node's cgroups.
var booted = regexp.MustCompile(`Reached target .*Multi-User System|detected cgroup v1`)

// sealedNodes are the containers of a cluster, as the seal sees them.
type sealedNodes struct {
	names []string
	base  seal.Rules
	// before is run ahead of the rules.
	before string
	// containers keeps the addresses of a node that is stopped, so that it stays part of the cluster.
	containers map[string]container
}

// container is part of what "docker inspect" prints.
type container struct {
	Name  string
	State struct {
		Running   bool
		StartedAt string
	}
	NetworkSettings struct {
		Networks map[string]struct{ IPAddress, GlobalIPv6Address, MacAddress string }
	}
}

// sealNodes seals nodes that have booted, and in which Kubernetes has not started.
func sealNodes(ctx context.Context, name string, spec cluster.Spec) (*seal.Seal, error) {
	nodes, err := surveyNodes(ctx, name, spec.Services(), spec.Settings.OwnCNI())
	if err != nil {
		return nil, seal.NotSealed(err)
	}
	return seal.Apply(ctx, nodes, spec.AllowEgress)
}

func surveyNodes(ctx context.Context, name string, services netip.Prefix, ownCNI bool) (*sealedNodes, error) {
	names, err := nodeNames(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errors.New("it has no node")
	}
	slices.Sort(names)
	survey, err := docker(ctx, nil, "exec", names[0], "sh", "-c", surveyScript)
	if err != nil {
		return nil, err
	}
	// systemd leaves this range of groups unused.
	base := seal.Rules{Uplinks: []string{uplink}, Unrouted: []netip.Prefix{services, cluster.PodRange}, Names: names, OwnGroup: 60578 + rand.IntN(600), Settled: true}
	base.Resolvers, _ = seal.ReadResolvConf(survey)
	if len(base.Resolvers) == 0 {
		return nil, errors.New("its nodes name no resolver")
	}
	switch hooked := strings.HasSuffix(survey, "egress-hook"); {
	case hooked && ownCNI:
		base.Devices = []string{seal.LowerDevice}
		return &sealedNodes{names: names, base: base, before: seal.StackScript}, nil
	case hooked:
		base.Devices = base.Uplinks
	case ownCNI:
		return nil, errors.New("with cni: none, a CNI may bypass the IP stack's filter, and Docker's kernel has no filter below it: use Linux 5.16 or later")
	}
	return &sealedNodes{names: names, base: base}, nil
}

// Plan leaves out a node that is stopped or booting. A node that starts again may have other addresses.
func (n *sealedNodes) Plan(ctx context.Context) (map[string]seal.Rules, error) {
	text, err := docker(ctx, nil, append([]string{"container", "inspect"}, n.names...)...)
	if err != nil {
		return nil, err
	}
	var listed []container
	if err := json.Unmarshal([]byte(text), &listed); err != nil {
		return nil, err
	}
	first := n.containers == nil
	if first {
		n.containers = map[string]container{}
	}
	var ready []string
	for _, c := range listed {
		name := strings.TrimPrefix(c.Name, "/")
		if !c.State.Running {
			continue
		}
		if first || c.State.StartedAt == n.containers[name].State.StartedAt || hasBooted(ctx, name, c.State.StartedAt) {
			ready = append(ready, name)
		} else {
			c.State.StartedAt = ""
		}
		n.containers[name] = c
	}
	rules, plan := n.rules(), map[string]seal.Rules{}
	for _, name := range ready {
		plan[name] = rules
	}
	return plan, nil
}

func hasBooted(ctx context.Context, node, since string) bool {
	log, err := docker(ctx, nil, "logs", "--since", since, node)
	if err != nil || !booted.MatchString(log) {
		return false
	}
	_, err = docker(ctx, nil, "exec", node, "systemctl", "is-active", "--quiet", "containerd")
	return err == nil
}

func (n *sealedNodes) rules() seal.Rules {
	rules := n.base
	for _, c := range n.containers {
		for _, network := range c.NetworkSettings.Networks {
			rules.MACs = append(rules.MACs, network.MacAddress)
			for _, text := range []string{network.IPAddress, network.GlobalIPv6Address} {
				if address, err := netip.ParseAddr(text); err == nil {
					rules.Nodes = append(rules.Nodes, address)
				}
			}
		}
	}
	slices.Sort(rules.MACs)
	return rules
}

func (n *sealedNodes) Load(ctx context.Context, node, text string) error {
	_, err := docker(ctx, strings.NewReader(text), "exec", "--interactive", node, "sh", "-c", loadScript, "sh", strconv.Itoa(n.base.OwnGroup), n.before)
	return err
}

func (n *sealedNodes) Shell(ctx context.Context, node, script string) (string, error) {
	return docker(ctx, nil, "exec", node, "sh", "-c", script)
}

// Resolve asks as a pod's lookup would, so that names such as host.docker.internal are known.
func (n *sealedNodes) Resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	text, err := docker(ctx, nil, "exec", n.names[0], "getent", "ahosts", name)
	if err != nil {
		return nil, fmt.Errorf("in node %s", n.names[0])
	}
	var found []netip.Addr
	for field := range strings.FieldsSeq(text) {
		if address, err := netip.ParseAddr(field); err == nil && !slices.Contains(found, address) {
			found = append(found, address)
		}
	}
	return found, nil
}

func (*sealedNodes) Changed() <-chan struct{} { return nil }
