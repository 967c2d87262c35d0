package bootstrap

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// InstallKinds gets Flux's CRDs in ahead of Install, since admission needs seconds to learn of them. If it fails, they are left to Install.
func (p *Plan) InstallKinds(ctx context.Context, client *kube.Client) {
	isCRD := func(u *unstructured.Unstructured) bool { return object.Of(u).Is(object.CRD) }
	crds := slices.DeleteFunc(slices.Clone(p.objects), func(u *unstructured.Unstructured) bool { return !isCRD(u) })
	if apply(ctx, client, p.manager, crds) == nil {
		p.objects = slices.DeleteFunc(p.objects, isCRD)
	}
}

// Install puts Flux, or its operator, in the cluster, after the policies and what comes before it. It
// returns once the policies hold for whatever Flux will apply, which is usually before Flux runs.
func (p *Plan) Install(ctx context.Context, client *kube.Client, wanted []admission.Policy, before func(context.Context) error) error {
	var deployments, others []*unstructured.Unstructured
	for _, u := range p.objects {
		if object.Of(u).Is(object.Deployment) {
			deployments = append(deployments, u)
		} else {
			others = append(others, u)
		}
	}
	var policies *admission.Installed
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return apply(groupCtx, client, p.manager, others) })
	group.Go(func() (err error) {
		policies, err = admission.Install(groupCtx, client, wanted)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := policies.AwaitBuiltIn(ctx); err != nil {
		return err
	}
	if err := before(ctx); err != nil {
		return err
	}
	if err := apply(ctx, client, p.manager, deployments); err != nil {
		return err
	}
	return policies.AwaitFlux(ctx)
}

// Apply creates objects of a repository: those that come before Flux, or those that start it.
func Apply(ctx context.Context, client *kube.Client, objects []*repo.Object) error {
	plain := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		plain[i] = o.Unstructured
	}
	return apply(ctx, client, kube.FieldManager, plain)
}

// apply creates CRDs and namespaces first and units last, each stage all at once.
func apply(ctx context.Context, client *kube.Client, manager string, objects []*unstructured.Unstructured) error {
	var stages [3][]*unstructured.Unstructured
	for _, u := range objects {
		stage := 1
		if id := object.Of(u); id.Is(object.CRD, object.Namespace) {
			stage = 0
		} else if id.IsUnit() {
			stage = 2
		}
		stages[stage] = append(stages[stage], u)
	}
	for _, stage := range stages {
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(16)
		for _, u := range stage {
			group.Go(func() error {
				_, err := client.ApplyWith(groupCtx, u, metav1.ApplyOptions{FieldManager: manager, Force: true})
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if err := awaitKinds(ctx, client, stage); err != nil {
			return err
		}
	}
	return nil
}

func awaitKinds(ctx context.Context, client *kube.Client, objects []*unstructured.Unstructured) error {
	for _, u := range objects {
		if !object.Of(u).Is(object.CRD) {
			continue
		}
		kind := schema.GroupKind{Group: object.String(u.Object, "spec", "group"), Kind: object.String(u.Object, "spec", "names", "kind")}
		err := kube.Eventually(ctx, time.Minute, "waiting for CRD "+u.GetName(), func(context.Context) error {
			_, err := client.Mapping(kind)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
