package gate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/bringup-dev/bringup/internal/change"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

// state is what a cluster holds that cannot be had again by applying it again.
type state struct {
	objects     map[object.ID]metav1.ObjectMeta
	definitions map[object.ID]definition
}

type definition struct {
	kind           schema.GroupKind
	served, stored []string
	// schemas is a digest of all its versions.
	schemas [sha256.Size]byte
}

func readState(ctx context.Context, client *kube.Client) (state, error) {
	s := state{objects: map[object.ID]metav1.ObjectMeta{}, definitions: map[object.ID]definition{}}
	crds, err := client.List(ctx, object.CRD, "")
	if err != nil {
		return s, fmt.Errorf("listing the CRDs: %w", err)
	}
	client.Mapper.Reset()
	kinds := []schema.GroupKind{object.CRD, object.Namespace, object.VolumeClaim}
	for _, crd := range crds {
		spec := object.Map(crd.Object, "spec")
		versions, err := json.Marshal(spec["versions"])
		if err != nil {
			return s, err
		}
		d := definition{
			kind:   schema.GroupKind{Group: object.String(spec, "group"), Kind: object.String(spec, "names", "kind")},
			served: change.Versions(crd.Object, "served"), stored: object.Strings(crd.Object, "status", "storedVersions"), schemas: sha256.Sum256(versions),
		}
		s.definitions[object.Of(&crd)] = d
		if change.HoldsState(object.New(d.kind, "", "")) && len(d.served) > 0 && crd.GetDeletionTimestamp() == nil {
			kinds = append(kinds, d.kind)
		}
	}
	for _, kind := range kinds {
		objects, err := client.ListMetadata(ctx, kind)
		if err != nil {
			return s, fmt.Errorf("listing %s objects: %w", kind.Kind, err)
		}
		for id, metadata := range objects {
			// Controllers replace what they own, and Helm its hooks, as a matter of course.
			derived := len(metadata.OwnerReferences) > 0 && !id.Is(object.VolumeClaim) || metadata.Annotations["helm.sh/hook"] != ""
			if metadata.DeletionTimestamp == nil && !derived {
				s.objects[id] = metadata
			}
		}
	}
	return s, nil
}

// containers returns the namespace and the CRD that take an object with them.
func (s state) containers(id object.ID) []object.ID {
	ids := []object.ID{object.New(object.Namespace, "", id.Namespace)}
	for crd, d := range s.definitions {
		if d.kind == id.GroupKind() {
			ids = append(ids, crd)
		}
	}
	return ids
}
