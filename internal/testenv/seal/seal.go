// Package seal keeps a cluster's pods from reaching anything outside it, and tells who tried.
// Each node gets nftables rules, which also record what they refuse.
package seal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

const (
	readEvery = 5 * time.Second
	// A node that is lost has left the cluster's list well within this.
	patience = 5 * time.Minute
)

// ErrRemoved is for a node that has lost its rules.
var ErrRemoved = errors.New("the seal is gone")

// Nodes are the machines of a cluster.
type Nodes interface {
	// Plan gives the rules of each node that can take commands now, before any destination is opened.
	Plan(ctx context.Context) (map[string]Rules, error)
	// Load puts the text of rules in force.
	Load(ctx context.Context, node, text string) error
	// Shell runs a script on a node. Its error holds what the script said.
	Shell(ctx context.Context, node, script string) (string, error)
	// Resolve looks a name up.
	Resolve(ctx context.Context, name string) ([]netip.Addr, error)
	// Changed receives when Plan should be asked at once. It may be nil.
	Changed() <-chan struct{}
}

// Seal is the seal of one cluster. Without one, as nil, it has refused nothing.
type Seal struct {
	nodes    Nodes
	allowed  []Destination
	attempts *attempts

	mu sync.Mutex
	// addresses keeps all that each allowed name has had, since a pod may still use an earlier one.
	addresses map[string][]netip.Addr
	latest    map[string][]netip.Addr
	loaded    map[string]Rules
}

// Apply seals the nodes, but for the destinations that are allowed.
func Apply(ctx context.Context, nodes Nodes, allowed []Destination) (*Seal, error) {
	s := &Seal{
		nodes: nodes, allowed: allowed, attempts: newAttempts(),
		addresses: map[string][]netip.Addr{}, latest: map[string][]netip.Addr{}, loaded: map[string]Rules{},
	}
	if err := s.resolve(ctx); err != nil {
		return nil, err
	}
	err := s.update(ctx, false)
	if err == nil && len(s.loaded) == 0 {
		err = errors.New("it has no node")
	}
	if err != nil {
		return nil, NotSealed(err)
	}
	return s, nil
}

// NotSealed says why a run does not start.
func NotSealed(err error) error {
	return fmt.Errorf("the cluster could not be sealed, so nothing was run in it: %w\n"+
		"The seal needs nodes with Linux and nftables. --provider embedded runs no container, and needs no seal", err)
}

func (s *Seal) resolve(ctx context.Context) error {
	var failures []error
	for _, destination := range s.allowed {
		name := destination.Name
		if name == "" {
			continue
		}
		found, err := s.nodes.Resolve(ctx, name)
		if err != nil {
			failures = append(failures, fmt.Errorf("--allow-egress %s: the name does not resolve (%w): correct it, or give an address", destination, err))
			continue
		}
		s.mu.Lock()
		s.addresses[name], s.latest[name] = union(s.addresses[name], found), found
		s.mu.Unlock()
	}
	return errors.Join(failures...)
}

func union(a, b []netip.Addr) []netip.Addr {
	all := slices.Concat(a, b)
	slices.SortFunc(all, netip.Addr.Compare)
	return slices.Compact(all)
}

// open adds what is allowed to a node's rules.
func (s *Seal) open(rules Rules) Rules {
	rules.Names, rules.Open = slices.Clone(rules.Names), slices.Clone(rules.Open)
	for _, destination := range s.allowed {
		if destination.Name == "" {
			rules.Open = append(rules.Open, destination)
			continue
		}
		rules.Names = append(rules.Names, destination.Name)
		for _, address := range s.addresses[destination.Name] {
			rules.Open = append(rules.Open, Destination{Network: single(address), Port: destination.Port})
		}
	}
	return rules
}

// update brings each node's rules up to date. Rules that are there are read first, since loading would hide their loss.
func (s *Seal) update(ctx context.Context, read bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	plan, err := s.nodes.Plan(ctx)
	nodes := slices.Sorted(maps.Keys(plan))
	failures := make([]error, len(nodes))
	var group sync.WaitGroup
	for _, node := range nodes {
		plan[node] = s.open(plan[node])
	}
	for i, node := range nodes {
		group.Go(func() { failures[i] = s.updateNode(ctx, node, plan[node], read) })
	}
	group.Wait()
	for i, node := range nodes {
		if failures[i] == nil {
			s.loaded[node] = plan[node]
		} else {
			err = errors.Join(err, fmt.Errorf("on node %s, %w", node, failures[i]))
		}
	}
	return err
}

func (s *Seal) updateNode(ctx context.Context, node string, rules Rules, read bool) error {
	old, sealed := s.loaded[node]
	text := rules.Text()
	stale := !sealed || old.Text() != text
	if sealed && (read || stale) {
		if err := s.read(ctx, node, old); errors.Is(err, ErrRemoved) {
			return errors.Join(err, s.nodes.Load(ctx, node, text))
		} else if err != nil {
			return err
		}
	}
	if !stale {
		return nil
	}
	return s.nodes.Load(ctx, node, text)
}

func (s *Seal) read(ctx context.Context, node string, rules Rules) error {
	command, tables := "nft --numeric list table inet bringup", 1
	if len(rules.Devices) > 0 {
		command, tables = command+" && nft --numeric list table netdev bringup", 2
	}
	listing, err := s.nodes.Shell(ctx, node, command)
	if err != nil && !missingTable.MatchString(err.Error()) {
		return err
	}
	if err != nil || len(sealChain.FindAllString(listing, -1)) != tables {
		return fmt.Errorf("%w: something in the cluster cleared the node's nftables rules, or the machine was restarted. "+
			"Pods may have reached the outside for some seconds. Leave out the workload that manages the node's firewall", ErrRemoved)
	}
	s.attempts.add(node, rules, readRecords(listing))
	return nil
}

// Watch keeps the seal up to date, and reads its records, until the context ends. It calls broken if the seal cannot be kept.
func (s *Seal) Watch(ctx context.Context, client *kube.Client, broken func(error)) {
	client.Follow(ctx, kube.Follower{Resource: kube.Pods, Reconcile: s.attempts.notePod, Deleted: s.attempts.notePod})
	go func() {
		ticker := time.NewTicker(readEvery)
		defer ticker.Stop()
		for lastGood := time.Now(); ; {
			read := false
			select {
			case <-ctx.Done():
				return
			case <-s.nodes.Changed():
			case <-ticker.C:
				read = true
				_ = s.resolve(ctx) // A name keeps the addresses that it has had.
			}
			switch err := s.updateInTime(ctx, read); {
			case err == nil:
				lastGood = time.Now()
			case breached(err) || time.Since(lastGood) > patience:
				broken(err)
				return
			}
		}
	}()
}

func breached(err error) bool { return errors.Is(err, ErrRemoved) || errors.Is(err, ErrBypassed) }

func (s *Seal) updateInTime(ctx context.Context, read bool) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return s.update(ctx, read)
}

// CatchUp reads the records now. It fails only if a node has lost its seal; one that does not answer is left to Watch.
func (s *Seal) CatchUp(ctx context.Context) error {
	if s == nil {
		return nil
	}
	if err := s.updateInTime(ctx, true); breached(err) {
		return err
	}
	return nil
}

// Refusals lists who tried to reach what.
func (s *Seal) Refusals() []report.Refusal {
	if s == nil {
		return nil
	}
	return s.attempts.report()
}

// ByPod lists what each pod was refused. Those on a node's network cannot be told apart, so each gets all of the node's.
func (s *Seal) ByPod() map[object.ID][]string {
	if s == nil {
		return nil
	}
	return s.attempts.byPod()
}

// Hosts gives addresses at which each allowed name is open.
func (s *Seal) Hosts() map[string][]netip.Addr {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.latest)
}

// StandIn describes the seal for the report.
func (s *Seal) StandIn() report.StandIn {
	standIn := report.StandIn{What: "pods could reach nothing outside the cluster", Why: "a test must not touch production; --allow-egress opens a destination"}
	var open []string
	for _, destination := range s.allowed {
		open = append(open, destination.String())
	}
	if len(open) > 0 {
		standIn.What += " but " + strings.Join(open, ", ")
	}
	return standIn
}
