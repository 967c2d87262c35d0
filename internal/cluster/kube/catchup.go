package kube

import (
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Version returns an object's place in the order of the store.
func Version(o metav1.Object) uint64 {
	number, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
	return number
}

// CatchUp waits until what a watch has seen is no older than what the server holds now. A verdict must
// not rest on a watch that lags or has silently died.
func (c *Client) CatchUp(ctx context.Context, resource schema.GroupVersionResource, seen func(namespace, name string) *unstructured.Unstructured) error {
	what := "watching " + resource.Resource
	return Eventually(ctx, time.Minute, what, func(ctx context.Context) error {
		list, err := c.Metadata.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		// An object that was deleted meanwhile never arrives, hence the short wait and the new listing.
		return Eventually(ctx, time.Second, what, func(context.Context) error {
			for _, item := range list.Items {
				if u := seen(item.Namespace, item.Name); u == nil || Version(u) < Version(&item) {
					return fmt.Errorf("the latest state of %s has not arrived", item.Name)
				}
			}
			return nil
		})
	})
}
