package diagnose

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

// NoNetwork is a rule.
var NoNetwork = rule.Define("no-network", "The nodes never get a pod network.")

// A CNI's operator takes a moment to make its pods, and a kubelet up to 15 s to report the network.
const networkPatience = 30 * time.Second

// network accounts for nodes that have no pod network. What only waits for one is not on its way.
func (a *assessor) network() {
	offline := a.offlineNodes()
	if !a.OwnCNI || len(offline) == 0 || len(a.Repository.Units) == 0 {
		return
	}
	cause := a.missingCNI(offline)
	if len(offline) == len(a.Nodes) {
		stranded := a.strandedFlux()
		if a.holdsUpCNI(stranded) {
			cause = a.fluxNeedsCNI(stranded)
		}
		cause.Units = a.dropWaitsForNetwork(stranded)
	}
	cause.Patience = networkPatience
	a.Causes = append(a.Causes, cause)
	// A CNI may come from an operator or from beforeFlux, so its pods need not belong to a unit.
	if pod := a.startingOnHost(); pod != nil {
		unit := a.Repository.Units[0].ID
		if _, busy := a.Working[unit]; !busy {
			a.Working[unit] = Work{What: "the nodes have no pod network, and " + podID(pod).String() + " is not Ready", Object: podID(pod)}
		}
	}
}

func (a *assessor) offlineNodes() []string {
	var names []string
	for _, node := range a.Nodes {
		if slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionFalse && flux.NoPodNetwork.In(c.Message)
		}) {
			names = append(names, node.Name)
		}
	}
	slices.Sort(names)
	return names
}

// strandedFlux names the controllers that apply things, and that need a pod network to do so.
func (a *assessor) strandedFlux() []string {
	return slices.DeleteFunc([]string{"source-controller", "kustomize-controller", "helm-controller"}, func(name string) bool {
		u := a.Objects[object.New(object.Deployment, a.Repository.Bootstrap.Namespace, name)]
		return u == nil || object.Bool(u.Object, "spec", "template", "spec", "hostNetwork")
	})
}

func appliesNothing(stranded []string) bool {
	return slices.Contains(stranded, "source-controller") || slices.Contains(stranded, "kustomize-controller")
}

func (a *assessor) holdsUpCNI(stranded []string) bool {
	cni := a.Repository.CNI()
	return appliesNothing(stranded) || len(stranded) > 0 && len(cni) > 0 && cni[0].ID.Is(object.HelmRelease)
}

func (a *assessor) dropWaitsForNetwork(stranded []string) (units []object.ID) {
	onPodNetwork := map[object.ID]bool{}
	for _, pods := range a.Pods {
		for _, pod := range pods {
			onPodNetwork[podID(pod)] = !pod.Spec.HostNetwork
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(a.Working), object.Compare) {
		if onPodNetwork[a.Working[id].Object] || appliesNothing(stranded) || len(stranded) > 0 && id.Is(object.HelmRelease) {
			units = append(units, id)
			delete(a.Working, id)
		}
	}
	a.Causes = slices.DeleteFunc(a.Causes, func(c Cause) bool {
		follows := onPodNetwork[c.Subject] && !c.Final || appliesNothing(stranded)
		if follows {
			units = append(units, c.Units...)
		}
		return follows
	})
	return units
}

func (a *assessor) startingOnHost() *corev1.Pod {
	for _, workload := range slices.SortedFunc(maps.Keys(a.Pods), object.Compare) {
		for _, pod := range a.Pods[workload] {
			ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
			if pod.Spec.HostNetwork && pod.Spec.NodeName != "" && !ended && !podReady(pod) && a.podFault(pod) == nil {
				return pod
			}
		}
	}
	return nil
}

func (a *assessor) fluxNeedsCNI(stranded []string) Cause {
	cause := a.cause(NoNetwork, a.Repository.Units[0].ID, nil, field("spec"))
	if own := a.Repository.Find(object.New(object.Deployment, a.Repository.Bootstrap.Namespace, stranded[0])); own != nil {
		cause.File, cause.Line = own.Place("spec", "template", "spec")
	}
	cause.Message = "no node has a pod network, and Flux cannot install one, since it needs one to run: " + strings.Join(stranded, ", ")
	cause.Fix = "Put Flux on the host network: add bringup's component kustomize/host-network to the kustomization that declares Flux."
	return cause
}

func (a *assessor) missingCNI(offline []string) Cause {
	message := "the CNI never arrived, so these nodes are NotReady: " + report.Some(offline, 3)
	if cni := a.Repository.CNI(); len(cni) > 0 && a.Repository.Owner(cni[0].ID) != nil {
		cause := a.cause(NoNetwork, a.Repository.Owner(cni[0].ID).ID, []object.ID{cni[0].ID}, firstOf("spec.template.spec.tolerations", "spec.template.spec", "spec.values"))
		cause.Message = message
		cause.Fix = "The pods of " + cni[0].ID.String() + " must use the host network, tolerate the taints of every node, " +
			"node.kubernetes.io/not-ready among them, and wait for nothing that needs a pod network."
		return cause
	}
	cause := a.cause(NoNetwork, a.Repository.Units[0].ID, nil, field())
	cause.Message, cause.Fix = message, "Add a unit that installs a CNI, or remove cni: none from bringup.yaml."
	if len(a.Repository.Excluded) > 0 {
		cause.Fix = "If --only left the CNI out, name it too. " + cause.Fix
	}
	return cause
}
