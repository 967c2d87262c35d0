package standin

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// product is an object that a controller would make, if it ran.
type product struct {
	reference.Made
	maker *repo.Object
	unit  object.ID
	// needs lists the stores and issuers without which it would not.
	needs []object.ID
}

// products lists those whose controller does not run.
func (p *Plan) products() (list []product) {
	r := p.repository
	for _, u := range r.Units {
		for _, o := range u.Objects {
			made := reference.Makes(o.Unstructured)
			if o.ID.Is(object.Terraform) || !p.Idle(o.ID) || !p.has("stores") && (o.ID.Group == reference.ExternalSecret.Group || slices.Contains(outsideSecretKinds, o.ID.Kind)) {
				made = nil
			}
			var needs []object.ID
			for _, ref := range reference.Of(o.Unstructured) {
				if ref.To.Is(reference.Issuer, reference.ClusterIssuer, reference.SecretStore, reference.ClusterSecretStore) {
					needs = append(needs, ref.To)
				}
				if !p.capabilities.Workloads && r.MakesForItself(u, o, ref) {
					list = append(list, product{Made: reference.Made{ID: ref.To}, maker: o, unit: u.ID})
				}
			}
			for _, m := range made {
				for _, id := range p.placesOf(m.ID) {
					if each := m; id.Is(object.Secret, object.ConfigMap, object.ServiceAccount) && r.Find(id) == nil {
						each.ID = id
						list = append(list, product{each, o, u.ID, needs})
					}
				}
			}
		}
	}
	return list
}

// placesOf gives an object that may appear in any namespace those in which it is asked for.
func (p *Plan) placesOf(id object.ID) (ids []object.ID) {
	if id.Namespace != "" {
		return []object.ID{id}
	}
	for asked := range p.asked {
		if asked.Kind == id.Kind && asked.Name == id.Name && asked.Namespace != "" {
			ids = append(ids, asked)
		}
	}
	return ids
}

// playControllers makes each product once the object that asks for it is in the cluster, and no sooner.
func (r *Runner) playControllers(ctx context.Context) {
	pending := r.Plan.products()
	go func() {
		for ticks := time.Tick(100 * time.Millisecond); len(pending) > 0 && r.Timeline != nil && ctx.Err() == nil; <-ticks {
			units, listed := r.Timeline.State().Units, map[schema.GroupKind]map[object.ID]metav1.ObjectMeta{}
			find := func(id object.ID) (metav1.ObjectMeta, bool) {
				kind := id.GroupKind()
				if _, asked := listed[kind]; !asked {
					listed[kind], _ = r.client.ListMetadata(ctx, kind) // The kind may be yet to come.
				}
				metadata, found := listed[kind][id]
				if !found {
					metadata, found = listed[kind][object.New(kind, "", id.Name)]
				}
				return metadata, found
			}
			pending = slices.DeleteFunc(pending, func(p product) bool {
				if unit := units[p.unit]; unit == nil || !unit.StartedAt.Seen() {
					return false
				}
				maker, found := find(p.maker.ID)
				return found && !slices.ContainsFunc(p.needs, func(id object.ID) bool { _, found := find(id); return !found }) && r.make(ctx, p, maker)
			})
		}
	}()
}

func (r *Runner) make(ctx context.Context, p product, maker metav1.ObjectMeta) (done bool) {
	u := holding(p.ID, r.Plan.keysOf(p.Made))
	// The owner tells the order proof which unit supplies it.
	if cmp.Or(maker.Namespace, p.ID.Namespace) == p.ID.Namespace {
		u.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: p.maker.GetAPIVersion(), Kind: p.maker.ID.Kind, Name: maker.Name, UID: maker.UID}})
	}
	if _, err := r.client.Apply(ctx, u); err != nil {
		return apierrors.IsInvalid(err)
	}
	r.note(p.ID.String()+" was made with placeholders", "the controller that would make it does not run here")
	return true
}
