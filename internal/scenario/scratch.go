package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	// ownerLabel holds the name of the trial that made an object.
	ownerLabel = "bringup.dev/scenario"

	cleanUpLimit = 30 * time.Second
	// hurriedCleanUpLimit applies once the run has been stopped.
	hurriedCleanUpLimit = 3 * time.Second
)

// create makes an object in the scratch namespace, in the version of its kind that the cluster prefers.
func (t *trial) create(ctx context.Context, kind schema.GroupKind, name string, spec map[string]any) (object.ID, error) {
	mapping, err := t.Client.Mapping(kind)
	if meta.IsNoMatchError(err) {
		err = fmt.Errorf("the cluster has no kind %s: no unit installs it", kind)
	}
	if err != nil {
		return object.ID{}, err
	}
	u := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	u.SetGroupVersionKind(mapping.GroupVersionKind)
	u.SetName(name)
	return object.New(kind, t.name, name), t.apply(ctx, u)
}

// apply makes an object, or changes one that this trial made. It waits out errors that pass by themselves.
func (t *trial) apply(ctx context.Context, u *unstructured.Unstructured) error {
	return t.eventually(ctx, func(ctx context.Context) error {
		err := t.place(ctx, u)
		if err == nil {
			err = t.claim(ctx, u)
		}
		if err == nil || transient(err) {
			return err
		}
		return final{err}
	})
}

func transient(err error) bool {
	return unreachable(err) || meta.IsNoMatchError(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) ||
		containsAny(err.Error(), []string{"failed calling webhook", "error looking up service account"})
}

// place puts an object that names no namespace in the scratch namespace, which it makes when first needed.
func (t *trial) place(ctx context.Context, u *unstructured.Unstructured) error {
	hideValues(u)
	kind := u.GroupVersionKind()
	mapping, err := t.Client.Mapping(kind.GroupKind(), kind.Version)
	switch {
	case err != nil:
		return err
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		u.SetNamespace("")
	case u.GetNamespace() == "" || u.GetNamespace() == t.name:
		u.SetNamespace(t.name)
		return t.makeScratch(ctx)
	}
	return nil
}

func (t *trial) scratch() object.ID { return object.New(object.Namespace, "", t.name) }

func (t *trial) hasScratch() bool { return slices.Contains(t.made, t.scratch()) }

func (t *trial) makeScratch(ctx context.Context) error {
	if t.hasScratch() {
		return nil
	}
	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(object.Namespace.WithVersion("v1"))
	namespace.SetName(t.name)
	err := t.claim(ctx, namespace)
	if err != nil && transient(err) {
		t.made = slices.DeleteFunc(t.made, func(id object.ID) bool { return id == t.scratch() })
	}
	return err
}

// claim applies an object unless it is somebody else's, which could not be put back afterwards.
func (t *trial) claim(ctx context.Context, u *unstructured.Unstructured) error {
	id := object.Of(u)
	if id.Namespace != t.name && id != t.scratch() {
		t.applying.Lock()
		defer t.applying.Unlock()
	}
	existing, err := t.Client.Get(ctx, id)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if err == nil {
		switch owner := existing.GetLabels()[ownerLabel]; {
		case owner == "":
			return fmt.Errorf("%s already exists, and a scenario may change only what it made: give it another name", id)
		case owner != t.name && strings.HasPrefix(owner, "bringup-"+t.id+"-"):
			return fmt.Errorf("another scenario has made %s: put ${%s} in its name, or tag the scenario %s", id, scratchVariable, serialTag)
		}
	}
	if err := unstructured.SetNestedField(u.Object, t.name, "metadata", "labels", ownerLabel); err != nil {
		return fmt.Errorf("the labels of %s are not a mapping", id)
	}
	// It is noted first, since a request that is cut short may still have made the object.
	if !slices.Contains(t.made, id) {
		t.made = append(t.made, id)
	}
	_, err = t.Client.Apply(ctx, u)
	return err
}

// hideValues tells the redactor a Secret's values, which the API server echoes when it refuses them.
func hideValues(u *unstructured.Unstructured) {
	if object.Of(u).Is(object.Secret) {
		redact.AddSecret(u.Object)
	}
}

// cleanUp removes what the trial made, newest first.
func (t *trial) cleanUp(ctx context.Context) error {
	limit := cleanUpLimit
	if t.outcome.NoVerdict {
		limit = hurriedCleanUpLimit
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	var errs []error
	var awaited []object.ID
	for _, id := range slices.Backward(t.made) {
		// The scratch namespace takes its contents with it, and its name is never used again.
		if id.Namespace == t.name {
			continue
		}
		if _, err := t.remove(ctx, id); err != nil {
			errs = append(errs, fmt.Errorf("%s was left behind: %w", id, err))
		} else if id != t.scratch() {
			awaited = append(awaited, id)
		}
	}
	for _, id := range awaited {
		gone := func(ctx context.Context) (bool, error) { return t.remove(ctx, id) }
		if wait.PollUntilContextCancel(ctx, longestPause, true, gone) != nil {
			errs = append(errs, fmt.Errorf("%s is still being deleted", id))
		}
	}
	return errors.Join(errs...)
}

// remove deletes an object if it is still the trial's own, and reports whether it was gone already.
func (t *trial) remove(ctx context.Context, id object.ID) (gone bool, err error) {
	u, err := t.Client.Get(ctx, id)
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || err == nil && u.GetLabels()[ownerLabel] != t.name:
		return true, nil
	case err != nil || u.GetDeletionTimestamp() != nil:
		return false, err
	}
	resource, err := t.Client.Resource(id.GroupKind(), id.Namespace)
	if err != nil {
		return false, err
	}
	options := metav1.NewPreconditionDeleteOptions(string(u.GetUID()))
	options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	if err = resource.Delete(ctx, id.Name, *options); apierrors.IsNotFound(err) {
		return true, nil
	}
	return false, err
}
