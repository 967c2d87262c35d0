// Package kind makes clusters whose nodes are Docker containers.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/testenv/seal"
)

// Provider makes kind clusters.
type Provider struct{}

// Preflight checks the version and that Docker answers.
func (Provider) Preflight(ctx context.Context, spec cluster.Spec) (cluster.Capabilities, error) {
	if _, err := chooseNode(spec.Settings); err != nil {
		return cluster.Capabilities{}, err
	}
	if err := checkTopology(spec.Settings); err != nil {
		return cluster.Capabilities{}, err
	}
	return cluster.Capabilities{Workloads: true}, checkDocker(ctx)
}

// EngineAnswers asks Docker.
func (Provider) EngineAnswers(ctx context.Context) bool { return checkDocker(ctx) == nil }

// Create makes the nodes and starts Kubernetes on them.
func (Provider) Create(ctx context.Context, entry *ledger.Entry, spec cluster.Spec) (*cluster.Cluster, error) {
	node, err := chooseNode(spec.Settings)
	if err != nil {
		return nil, err
	}
	daemon, err := locateDaemon(ctx)
	if err != nil {
		return nil, err
	}
	if err := daemon.remember(entry); err != nil {
		return nil, err
	}
	if err := pullNodeImage(ctx, node.image, spec.Progress); err != nil {
		return nil, err
	}
	if err := entry.Remember(arrivingFact, node.image); err != nil {
		return nil, err
	}
	tuned := tuningFor(spec.Settings)
	sealed, err := startSealed(ctx, entry, withTopology(clusterConfig(entry, node, daemon, tuned), spec.Settings), daemon, withTuning(spec, tuned))
	if err != nil {
		return nil, err
	}
	config, err := daemon.connect(entry)
	if err != nil {
		return nil, err
	}
	return &cluster.Cluster{Config: config, Seal: sealed, StandIns: tuned.StandIns(),
		MakeFolder: func(ctx context.Context, path string) error { return makeFolder(ctx, entry.Name, path) }}, nil
}

// startSealed seals the nodes once they have booted, while kind waits. If that fails, it stops kind.
func startSealed(ctx context.Context, entry *ledger.Entry, config *v1alpha4.Cluster, daemon daemon, spec cluster.Spec) (*seal.Seal, error) {
	// The lookup of a name under this machine's search domains would be refused, at which some resolvers give up.
	config.Networking.DNSSearch = &[]string{}
	config.Networking.ServiceSubnet = spec.Services().String()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var sealed *seal.Seal
	err := startNodes(ctx, entry, config, daemon, spec, sync.OnceFunc(func() {
		var err error
		if sealed, err = sealNodes(ctx, entry.Name, spec); err != nil {
			stop(err)
		}
	}))
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	if sealed == nil {
		return nil, seal.NotSealed(errors.New("kind did not say when its nodes had booted"))
	}
	return sealed, nil
}

// startNodes prepares the nodes, and gives the run its head start, while kubeadm is at work in them.
func startNodes(ctx context.Context, entry *ledger.Entry, config *v1alpha4.Cluster, daemon daemon, spec cluster.Spec, beforeKubeadm func()) error {
	booted, boot := context.WithCancel(ctx)
	defer boot()
	// kind has made the nodes by the time that they have booted.
	restore := hideProxy(spec)
	defer restore()
	reached := func() {
		restore()
		beforeKubeadm()
		boot()
	}
	kind := kindcluster.NewProvider(kindcluster.ProviderWithDocker(), kindcluster.ProviderWithLogger(nodesUp{reached: reached}))
	created := make(chan error, 1)
	go func() {
		created <- kind.Create(entry.Name,
			kindcluster.CreateWithV1Alpha4Config(config),
			kindcluster.CreateWithKubeconfigPath(entry.Kubeconfig()),
			// Delete removes the nodes, however far this has come.
			kindcluster.CreateWithRetain(true))
	}()
	var beside errgroup.Group
	creating, end := context.WithCancel(ctx)
	beside.Go(func() error {
		<-booted.Done()
		return prepareNodes(ctx, entry.Name, spec)
	})
	beside.Go(func() error {
		<-booted.Done()
		if client, err := earlyClient(creating, kind, entry.Name, daemon); err == nil {
			spec.HeadStart(ctx, client)
		}
		return nil
	})
	err := awaitCreation(ctx, entry.Name, created)
	boot()
	end()
	if err == nil {
		err = entry.Remember(arrivingFact, "")
	}
	return cmp.Or(err, beside.Wait())
}

// awaitCreation stops kind, which takes no context, by removing its nodes until it gives up.
func awaitCreation(ctx context.Context, name string, created <-chan error) error {
	select {
	case err := <-created:
		if failed := kindexec.RunErrorForError(err); failed != nil {
			err = fmt.Errorf("%w\n%s", err, gist(string(failed.Output)))
		}
		if err != nil {
			return fmt.Errorf("kind could not make the cluster: %w", errors.Join(context.Cause(ctx), err))
		}
		return nil
	case <-ctx.Done():
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		_ = removeNodes(context.WithoutCancel(ctx), name) // Delete tries again, and reports.
		select {
		case <-created:
			return context.Cause(ctx)
		case <-time.After(250 * time.Millisecond):
		}
	}
	return context.Cause(ctx)
}

// Delete removes the nodes and their volumes.
func (Provider) Delete(ctx context.Context, entry *ledger.Entry) error {
	if entry.Facts[daemonFact] == "" {
		return nil
	}
	if err := checkEngine(ctx, entry); err != nil {
		return err
	}
	if image := entry.Facts[arrivingFact]; image != "" {
		if err := awaitArrival(ctx, entry.Name, image); err != nil {
			return err
		}
	}
	return removeNodes(ctx, entry.Name)
}
