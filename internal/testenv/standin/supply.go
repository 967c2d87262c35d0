package standin

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

// supply is an object that appears once its namespace and kind exist. Making its namespace
// for it would hide a repository that forgets to.
type supply struct {
	*repo.Object
	// artifact is set for an ExternalArtifact.
	artifact *serve.Tree
	err      error
}

func supplies(options Options) []*supply {
	var list []*supply
	notYet := errors.New("its namespace never existed")
	for _, o := range options.Repository.Supplied {
		list = append(list, &supply{Object: o, err: notYet})
	}
	for _, u := range options.Plan.Objects {
		list = append(list, &supply{Object: &repo.Object{Unstructured: u, ID: object.Of(u)}, err: notYet})
	}
	for _, tree := range options.Trees {
		if tree.Kind != object.ExternalArtifact {
			continue
		}
		for _, id := range tree.Sources {
			u := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{}}}
			u.SetGroupVersionKind(object.ExternalArtifact.WithVersion("v1"))
			u.SetNamespace(id.Namespace)
			u.SetName(id.Name)
			list = append(list, &supply{Object: &repo.Object{Unstructured: u, ID: id}, artifact: &tree, err: notYet})
		}
	}
	return list
}

// supplyTo delivers to a namespace that exists. Objects that have none go with the default one.
func (r *Runner) supplyTo(ctx context.Context, namespace string) {
	for _, s := range r.pending {
		if cmp.Or(s.ID.Namespace, metav1.NamespaceDefault) == namespace && r.failure(s) != nil {
			r.deliver(ctx, s)
		}
	}
}

func (r *Runner) deliver(ctx context.Context, s *supply) {
	applied, err := r.client.Apply(ctx, s.Unstructured)
	if err == nil && s.artifact != nil {
		status := readyStatus(applied)
		status["artifact"] = map[string]any{
			"url": s.artifact.URL, "path": s.artifact.Name, "digest": s.artifact.Digest,
			"revision": serve.Tag + "@" + s.artifact.Digest, "lastUpdateTime": time.Now().UTC().Format(time.RFC3339),
		}
		err = r.client.Merge(ctx, s.ID, map[string]any{"status": status}, "status")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.err = err
}

func (r *Runner) failure(s *supply) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return s.err
}

// Unmatched returns an error for each declared stand-in that found no place in a cluster that came up whole.
func (r *Runner) Unmatched(ctx context.Context) error {
	var errs []error
	for _, s := range r.pending {
		if s.File == "" || r.failure(s) == nil {
			continue
		}
		if r.deliver(ctx, s); r.failure(s) != nil {
			errs = append(errs, config.Usagef("%s:%d: stand-in %s matches nothing: %w\nCorrect its namespace, or remove it",
				cmp.Or(s.File, config.FileName), s.Line, s.ID, r.failure(s)))
		}
	}
	return errors.Join(errs...)
}
