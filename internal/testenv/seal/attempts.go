package seal

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

// sender is who has an address: a pod, or a node with all that uses its network.
type sender struct {
	// name is what the report calls it.
	name string
	// pod is set for a pod, and node for a node.
	pod  object.ID
	node string
	// forwards is set for the cluster's DNS, which asks on behalf of others.
	forwards bool
}

type attempt struct {
	sender
	to Destination
	// harmless marks a lookup that was answered. It only tells the name behind an address that was refused.
	harmless bool
}

// attempts turns the nodes' records into who tried to reach what.
type attempts struct {
	mu sync.Mutex
	// senders keeps the last holder of each address, since a hook's pod may be gone before its record is read.
	senders  map[netip.Addr]sender
	hostPods map[object.ID]string
	// settled holds each node's records that have been given their sender, whose address may pass to another pod.
	settled map[string]map[record]bool
	known   map[attempt]bool
	// nameless are those whose sender is not known yet.
	nameless map[record]attempt
}

func newAttempts() *attempts {
	return &attempts{
		senders: map[netip.Addr]sender{}, hostPods: map[object.ID]string{},
		settled: map[string]map[record]bool{}, known: map[attempt]bool{}, nameless: map[record]attempt{},
	}
}

func (a *attempts) notePod(pod *unstructured.Unstructured) {
	a.mu.Lock()
	defer a.mu.Unlock()
	who := sender{name: workloadOf(pod).String(), pod: object.Of(pod), forwards: pod.GetLabels()["k8s-app"] == "kube-dns"}
	if onHostNetwork(pod) {
		node := object.String(pod.Object, "spec", "nodeName")
		a.hostPods[who.pod] = node
		who = sender{name: "the host network of Node/" + node, node: node}
	}
	for _, address := range addressesOf(pod) {
		// A pod that has ended still shows the address that it has given up.
		if _, taken := a.senders[address]; !taken || !ended(pod) {
			a.senders[address] = who
		}
	}
}

func onHostNetwork(pod *unstructured.Unstructured) bool {
	return object.Bool(pod.Object, "spec", "hostNetwork")
}

func ended(pod *unstructured.Unstructured) bool {
	return slices.Contains([]string{"Succeeded", "Failed"}, object.String(pod.Object, "status", "phase"))
}

func addressesOf(pod *unstructured.Unstructured) []netip.Addr {
	var addresses []netip.Addr
	for _, entry := range object.Maps(pod.Object, "status", "podIPs") {
		if address, err := netip.ParseAddr(object.String(entry, "ip")); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// workloadOf gives what made a pod, or the pod itself.
func workloadOf(pod *unstructured.Unstructured) object.ID {
	id, owner := object.Of(pod), metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return id
	}
	name, templated := strings.CutSuffix(owner.Name, "-"+pod.GetLabels()["pod-template-hash"])
	switch {
	case owner.Kind == "ReplicaSet" && templated:
		return object.New(object.Deployment, id.Namespace, name)
	case owner.Kind == object.DaemonSet.Kind:
		return object.New(object.DaemonSet, id.Namespace, owner.Name)
	case owner.Kind == object.StatefulSet.Kind:
		return object.New(object.StatefulSet, id.Namespace, owner.Name)
	case owner.Kind == object.Job.Kind:
		return object.New(object.Job, id.Namespace, owner.Name)
	}
	return id
}

// add takes all that a node has on record.
func (a *attempts) add(node string, rules Rules, records []record) {
	a.mu.Lock()
	defer a.mu.Unlock()
	settled := map[record]bool{}
	for _, r := range records {
		name := r.to.Name
		if name != "" && (!outsideName(name, rules.Search) || slices.Contains(rules.Names, name)) {
			continue
		}
		who, found := a.senders[r.from]
		if !found && slices.Contains(rules.Nodes, r.from) {
			who, found = sender{name: "the host network of Node/" + node, node: node}, true
		}
		made := attempt{sender: who, to: r.to, harmless: name != "" && rules.OpenDNS()}
		if !found {
			made.name = "a pod at " + r.from.String()
			a.nameless[r] = made
			continue
		}
		delete(a.nameless, r)
		if !a.settled[node][r] {
			a.known[made] = true
		}
		settled[r] = true
	}
	a.settled[node] = settled
}

// refused lists the attempts that were really meant for the outside, each under the sender that began it.
func (a *attempts) refused() []attempt {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a.known)), maps.Values(a.nameless))
	// A pod is reached through an uplink only before the node has learnt of it.
	all = slices.DeleteFunc(all, func(made attempt) bool { return a.senders[made.to.Network.Addr()].name != "" })
	forwarded, asked, blocked := map[Destination]bool{}, map[Destination]bool{}, map[sender]bool{}
	for _, made := range all {
		forwarded[made.to] = forwarded[made.to] || made.forwards || made.node != ""
		asked[made.to] = asked[made.to] || !made.forwards
		blocked[made.sender] = blocked[made.sender] || made.to.Name == ""
	}
	return slices.DeleteFunc(all, func(made attempt) bool {
		// The end of a long name, which would show it to be a Service's, is not on record.
		unsure := strings.HasSuffix(made.to.Name, cut) && !forwarded[made.to]
		return unsure || made.forwards && asked[made.to] || made.harmless && !blocked[made.sender]
	})
}

func (a *attempts) report() []report.Refusal {
	a.mu.Lock()
	defer a.mu.Unlock()
	var list []report.Refusal
	for _, made := range a.refused() {
		list = append(list, report.Refusal{From: made.name, To: made.to.String()})
	}
	slices.SortFunc(list, func(a, b report.Refusal) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return slices.Compact(list)
}

func (a *attempts) byPod() map[object.ID][]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	pods := map[object.ID][]string{}
	for _, made := range a.refused() {
		if made.pod.Name != "" {
			pods[made.pod] = append(pods[made.pod], made.to.String())
		}
		for pod, node := range a.hostPods {
			if node != "" && node == made.node {
				pods[pod] = append(pods[pod], made.to.String())
			}
		}
	}
	for pod, destinations := range pods {
		slices.Sort(destinations)
		pods[pod] = slices.Compact(destinations)
	}
	return pods
}
