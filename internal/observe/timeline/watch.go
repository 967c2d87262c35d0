package timeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

var watched = []schema.GroupKind{
	object.Kustomization, object.HelmRelease, object.ResourceSet, object.FluxInstance,
	object.GitRepository, object.OCIRepository, object.HelmRepository, object.HelmChart, object.Bucket, object.ExternalArtifact,
}

// Watch records each of Flux's kinds that the cluster has or gets, until the context ends.
func Watch(ctx context.Context, client *kube.Client) (*Timeline, error) {
	t := New()
	t.releases = newReleases(client)
	for _, kind := range watched {
		mapping, err := client.Mapper.RESTMapping(kind)
		if meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := t.start(ctx, client, kind, mapping.Resource); err != nil {
			return nil, fmt.Errorf("watching %s: %w", kind.Kind, err)
		}
	}
	t.followKinds(ctx, client)
	return t, nil
}

// stream is the watch on one kind.
type stream struct {
	resource schema.GroupVersionResource
	stop     context.CancelFunc
}

// start watches a kind, in place of any earlier watch on it.
func (t *Timeline) start(ctx context.Context, client *kube.Client, kind schema.GroupKind, resource schema.GroupVersionResource) error {
	if earlier, ok := t.watching()[kind]; ok {
		earlier.stop()
	}
	from, _, err := t.list(ctx, kind, client.Dynamic.Resource(resource))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.streams[kind] = stream{resource, stop}
	go t.follow(ctx, kind, client.Dynamic.Resource(resource), from)
	return nil
}

func (t *Timeline) watching() map[schema.GroupKind]stream {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.streams)
}

// CatchUp waits until the timeline is no older than the cluster is now.
func (t *Timeline) CatchUp(ctx context.Context, client *kube.Client) error {
	for kind, stream := range t.watching() {
		err := client.CatchUp(ctx, stream.resource, func(namespace, name string) *unstructured.Unstructured {
			t.mu.Lock()
			defer t.mu.Unlock()
			id := object.New(kind, namespace, name)
			if unit := t.units[id]; unit != nil {
				return unit.Object
			}
			return t.sources[id]
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// follow resumes a dropped watch where it ended. Only when the server no longer has that history does it
// list again, and then whatever happened in between has no known order.
func (t *Timeline) follow(ctx context.Context, kind schema.GroupKind, resource dynamic.ResourceInterface, from string) {
	for ctx.Err() == nil {
		watcher, err := watchtools.NewRetryWatcherWithContext(ctx, from, &cache.ListWatch{WatchFuncWithContext: resource.Watch})
		if err == nil {
			for event := range watcher.ResultChan() {
				u, isObject := event.Object.(*unstructured.Unstructured)
				switch {
				case !isObject || event.Type == watch.Error:
				case event.Type == watch.Deleted:
					t.Forget(object.Of(u))
				default:
					t.take(ctx, u, false)
				}
			}
		}
		_ = kube.Eventually(ctx, time.Hour, "listing "+kind.Kind, func(ctx context.Context) error {
			latest, missed, err := t.list(ctx, kind, resource)
			if err == nil {
				from = latest
				// A repository that replaces a CRD loses that history in every run, so running again would not help.
				if _, expected := t.replaced.Load(kind); missed && !expected {
					t.distrust(ErrGap)
				}
			}
			return err
		})
	}
}

func (t *Timeline) list(ctx context.Context, kind schema.GroupKind, resource dynamic.ResourceInterface) (from string, advanced bool, err error) {
	list, err := resource.List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", false, err
	}
	present := map[object.ID]bool{}
	for _, u := range list.Items {
		present[object.Of(&u)] = true
		advanced = t.take(ctx, &u, true) || advanced
	}
	state := t.State()
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(state.Units)), maps.Keys(state.Sources)) {
		if id.Is(kind) && !present[id] {
			t.Forget(id)
		}
	}
	return list.GetResourceVersion(), advanced, nil
}

// take records an object, and first gives a release the inventory that its Flux does not write.
func (t *Timeline) take(ctx context.Context, u *unstructured.Unstructured, listed bool) (advanced bool) {
	now := time.Now()
	if t.releases != nil && object.Of(u).Is(object.HelmRelease) {
		if err := t.releases.addInventory(ctx, u); err != nil && ctx.Err() == nil {
			t.distrust(err)
		}
	}
	return t.record(u, now, listed)
}
