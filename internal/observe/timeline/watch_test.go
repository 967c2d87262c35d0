package timeline

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/bringup-dev/bringup/internal/object"
)

// scripted hands each watch to the test, and lists one object.
type scripted struct {
	dynamic.ResourceInterface
	watches chan opened
	listed  *unstructured.Unstructured
}

type opened struct {
	*watch.FakeWatcher
	from string
}

func (s scripted) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	watcher := watch.NewFake()
	s.watches <- opened{watcher, options.ResourceVersion}
	return watcher, nil
}

func (s scripted) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{Items: []unstructured.Unstructured{*s.listed}}
	list.SetResourceVersion(s.listed.GetResourceVersion())
	return list, nil
}

func TestADroppedWatchResumesAndLostHistoryGivesNoOrder(t *testing.T) {
	const applying = `status: "Unknown"`
	for name, c := range map[string]struct {
		meanwhile string
		replaced  bool
		want      error
	}{
		"nothing moved":       {applying, false, nil},
		"a unit became Ready": {ready, false, ErrGap},
		"a unit became Ready as its CRD was replaced": {ready, true, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			line, server := New(), scripted{watches: make(chan opened, 1), listed: stored(t, app, 9, "", c.meanwhile, "")}
			if c.replaced {
				line.replaced.Store(object.Kustomization, true)
			}
			go line.follow(t.Context(), object.Kustomization, server, "1")

			first := <-server.watches
			first.Add(stored(t, app, 2, "", applying, ""))
			first.Stop()
			second := <-server.watches
			if err := line.State().Err; second.from != "2" || err != nil {
				t.Fatalf("it resumed from %q, with %v", second.from, err)
			}

			second.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
			third := <-server.watches
			if err := line.State().Err; third.from != "9" || !errors.Is(err, c.want) {
				t.Errorf("it went on from %q with %v, want %v", third.from, err, c.want)
			}
			if late := line.State().Sorted()[0].SeenLate; late != (c.meanwhile == ready) {
				t.Errorf("SeenLate is %t", late)
			}
		})
	}
}
