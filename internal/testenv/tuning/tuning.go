// Package tuning holds every way in which bringup makes a test cluster faster than a real one. A row of its table
// both sets a difference and reports it, and --untuned leaves every row out.
package tuning

import (
	"slices"

	"github.com/bringup-dev/bringup/internal/report"
)

// Scope names who applies a difference.
type Scope int

// The scopes. A run applies Flux's on every provider.
const (
	Flux Scope = 1 << iota
	Kind
	Embedded
)

// Trick names a difference that takes code, and not only a setting.
type Trick string

// The tricks.
const (
	EarlyRequests   Trick = "early-requests"
	HelmRestart     Trick = "helm-restart"
	Interrupts      Trick = "interrupts"
	NoElection      Trick = "no-election"
	QuickProbes     Trick = "quick-probes"
	DirectArtifacts Trick = "direct-artifacts"
	HeadStart       Trick = "head-start"
	EarlyDials      Trick = "early-dials"
	TimerSlack      Trick = "timer-slack"
	HeldReads       Trick = "held-reads"
	BuildsInMemory  Trick = "builds-in-memory"
)

// The programs that a difference can set.
const (
	SourceController    = "source-controller"
	KustomizeController = "kustomize-controller"
	HelmController      = "helm-controller"
	Operator            = "flux-operator"
	Etcd                = "etcd"
	APIServer           = "kube-apiserver"
	ControllerManager   = "kube-controller-manager"
	Scheduler           = "kube-scheduler"
)

// Facts decide which differences a run gets. Each scope knows only its own.
type Facts struct {
	Untuned bool

	Units int
	// Interruptible is set when Flux can end a running health check.
	Interruptible bool
	// Drills is set when scenarios time Flux's answer to a commit.
	Drills bool
	// ShapesNetwork is set when the repository may change how one of Flux's pods reaches another.
	ShapesNetwork bool
	// ReplacesFlux is set when the repository may replace source-controller's pod while others fetch from it.
	ReplacesFlux bool
	// Preview is set for a cluster that gets further revisions.
	Preview bool

	// Minor is that of a local cluster's Kubernetes.
	Minor int
	// Patched is set when its programs were built from source, with two more settings.
	Patched bool
	// RoomInMemory is set when Flux's builds surely fit there.
	RoomInMemory bool
}

// Difference is one row of the table.
type Difference struct {
	what, why string
	scope     Scope
	// when limits it to some runs.
	when func(Facts) bool

	trick Trick
	// flags and env map a program to what it gets, as --name=value and NAME=value.
	flags, env map[string][]string
	// workers and memory map one of Flux's programs to the least that it gets.
	workers map[string]int
	memory  map[string]string
	// kubelet is a part of a KubeletConfiguration.
	kubelet string
	// kubeadm maps a kind of kubeadm's v1beta4 to JSON patches.
	kubeadm map[string]string
}

// Set is the differences of one scope in one run.
type Set []Difference

// Choose picks them from the table.
func Choose(scope Scope, facts Facts) Set {
	var set Set
	for _, d := range table {
		if !facts.Untuned && d.scope&scope != 0 && (d.when == nil || d.when(facts)) {
			set = append(set, d)
		}
	}
	return set
}

// StandIns reports the set.
func (s Set) StandIns() []report.StandIn {
	var list []report.StandIn
	for _, d := range s {
		list = append(list, report.StandIn{What: d.what, Why: d.why, Tuning: true})
	}
	return list
}

// Has reports whether a trick is to be played.
func (s Set) Has(trick Trick) bool {
	return slices.ContainsFunc(s, func(d Difference) bool { return d.trick == trick })
}

// Flags go after a program's own, where they win.
func (s Set) Flags(program string) []string {
	return collect(s, func(d Difference) []string { return d.flags[program] })
}

// Env is added to a program's environment.
func (s Set) Env(program string) []string {
	return collect(s, func(d Difference) []string { return d.env[program] })
}

// Workers is the least that a program gets, or 0.
func (s Set) Workers(program string) (least int) {
	for _, d := range s {
		least = max(least, d.workers[program])
	}
	return least
}

// Memory is the least limit that a program gets, or "".
func (s Set) Memory(program string) string {
	for _, d := range s {
		if limit := d.memory[program]; limit != "" {
			return limit
		}
	}
	return ""
}

// Kubelet lists lines of a KubeletConfiguration.
func (s Set) Kubelet() []string {
	return collect(s, func(d Difference) []string { return []string{d.kubelet} })
}

// Kubeadm lists the JSON patches, each a line of YAML, for a kind of kubeadm's v1beta4.
func (s Set) Kubeadm(kind string) []string {
	return collect(s, func(d Difference) []string { return []string{d.kubeadm[kind]} })
}

func collect(set Set, of func(Difference) []string) []string {
	var all []string
	for _, d := range set {
		all = append(all, of(d)...)
	}
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}
