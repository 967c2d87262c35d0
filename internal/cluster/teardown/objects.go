package teardown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

var (
	ingress   = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	gateway   = schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"}
	nodeClaim = schema.GroupKind{Group: "karpenter.sh", Kind: "NodeClaim"}
)

// A controller holds each of these with a finalizer until the cloud's resource is gone.
func removeLoadBalancers(ctx context.Context, client *kube.Client) ([]string, error) {
	gateways, gatewayErr := removeAll(ctx, client, gateway, every)
	ingresses, ingressErr := removeAll(ctx, client, ingress, every)
	services, serviceErr := removeAll(ctx, client, object.Service, func(u *unstructured.Unstructured) bool {
		return object.String(u.Object, "spec", "type") == "LoadBalancer"
	})
	return slices.Concat(gateways, ingresses, services), errors.Join(gatewayErr, ingressErr, serviceErr)
}

func removeAutoscaledNodes(ctx context.Context, client *kube.Client) ([]string, error) {
	return removeAll(ctx, client, nodeClaim, every)
}

func every(*unstructured.Unstructured) bool { return true }

func removeAll(ctx context.Context, client *kube.Client, kind schema.GroupKind, chosen func(*unstructured.Unstructured) bool) (remaining []string, err error) {
	items, err := listIfServed(ctx, client, kind)
	failures := []error{err}
	for _, item := range items {
		if !chosen(&item) {
			continue
		}
		remaining = append(remaining, describe(&item))
		if item.GetDeletionTimestamp() != nil {
			continue
		}
		resource, err := client.Resource(kind, item.GetNamespace())
		if err == nil {
			err = resource.Delete(ctx, item.GetName(), metav1.DeleteOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			failures = append(failures, fmt.Errorf("deleting %s: %w", object.Of(&item), err))
		}
	}
	return remaining, errors.Join(failures...)
}

// describe includes the cloud's name for the object, since the cluster is gone when someone reads it.
func describe(u *unstructured.Unstructured) string {
	names := []string{object.String(u.Object, "spec", "csi", "volumeHandle"), object.String(u.Object, "status", "providerID")}
	for _, address := range slices.Concat(object.Maps(u.Object, "status", "loadBalancer", "ingress"), object.Maps(u.Object, "status", "addresses")) {
		names = append(names, object.String(address, "hostname"), object.String(address, "ip"), object.String(address, "value"))
	}
	text := object.Of(u).String()
	if names = slices.DeleteFunc(names, func(name string) bool { return name == "" }); len(names) > 0 {
		text += " (" + strings.Join(names, ", ") + ")"
	}
	if finalizers := u.GetFinalizers(); len(finalizers) > 0 {
		text += ", held by " + strings.Join(finalizers, ", ")
	}
	return text
}
