package observe

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

const pollEvery = 300 * time.Millisecond

// polled holds the objects of the kinds that are too many to watch, and are read only while a unit waits for one.
type polled struct {
	kinds      map[schema.GroupKind]listing
	discovered time.Time
}

type listing struct {
	at      time.Time
	objects map[object.ID]*unstructured.Unstructured
}

// poll reads what the units wait for.
func (o *Observer) poll(ctx context.Context, view *diagnose.View) {
	view.Health = map[diagnose.Awaited]diagnose.Health{}
	view.Versions = map[schema.GroupKind][]string{}
	for _, unit := range view.Units {
		if unit.Failure != nil {
			o.pollVersions(view, unit.Failure.Message)
		}
		for _, id := range view.ToRead(unit) {
			if u, read := o.get(ctx, id); read {
				view.AddAwaited(ctx, unit, id, u)
				o.pollLeads(ctx, view, u)
			}
		}
	}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			for _, claim := range diagnose.Claims(pod) {
				if pod.Status.Phase == corev1.PodPending {
					view.Objects[claim], _ = o.get(ctx, claim)
				}
			}
		}
	}
}

// pollLeads reads what may explain an object that has failed, and so on from there. The object may be nil.
func (o *Observer) pollLeads(ctx context.Context, view *diagnose.View, u *unstructured.Unstructured) {
	if u == nil {
		return
	}
	for _, id := range view.Leads(u) {
		if _, seen := view.Objects[id]; !seen {
			if lead, read := o.get(ctx, id); read {
				view.Objects[id] = lead
				o.pollLeads(ctx, view, lead)
			}
		}
	}
}

// pollVersions notes which versions the cluster serves of a kind that a unit misses.
func (o *Observer) pollVersions(view *diagnose.View, message string) {
	match := flux.MissingKind.Find(message)
	if match == nil {
		return
	}
	if time.Since(o.polled.discovered) > time.Second {
		o.client.Mapper.Reset()
		o.polled.discovered = time.Now()
	}
	kind := schema.FromAPIVersionAndKind(match[2], match[1]).GroupKind()
	mappings, _ := o.client.Mapper.RESTMappings(kind) // With none, the fix speaks of a missing kind.
	view.Versions[kind] = nil
	for _, mapping := range mappings {
		view.Versions[kind] = append(view.Versions[kind], mapping.GroupVersionKind.Version)
	}
}

func (o *Observer) remember(kind schema.GroupKind, items []unstructured.Unstructured) {
	objects := map[object.ID]*unstructured.Unstructured{}
	for i := range items {
		objects[object.Of(&items[i])] = &items[i]
	}
	o.polled.kinds[kind] = listing{time.Now(), objects}
}

func (o *Observer) get(ctx context.Context, id object.ID) (u *unstructured.Unstructured, read bool) {
	kind := id.GroupKind()
	if time.Since(o.polled.kinds[kind].at) > pollEvery {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		items, err := o.client.List(ctx, kind, "")
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, false
		}
		o.remember(kind, items)
	}
	objects := o.polled.kinds[kind].objects
	return cmp.Or(objects[id], objects[object.New(kind, "", id.Name)]), true
}
