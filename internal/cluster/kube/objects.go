package kube

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/bringup-dev/bringup/internal/object"
)

// Get reads an object in its preferred version.
func (c *Client) Get(ctx context.Context, id object.ID) (*unstructured.Unstructured, error) {
	resource, err := c.Resource(id.GroupKind(), id.Namespace)
	if err != nil {
		return nil, err
	}
	return resource.Get(ctx, id.Name, metav1.GetOptions{})
}

// List reads all objects of a kind; an empty namespace means every one.
func (c *Client) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, error) {
	resource, err := c.Resource(kind, namespace)
	if err != nil {
		return nil, err
	}
	list, err := resource.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// ListMetadata reads the metadata of all objects of a kind.
func (c *Client) ListMetadata(ctx context.Context, kind schema.GroupKind) (map[object.ID]metav1.ObjectMeta, error) {
	mapping, err := c.Mapping(kind)
	if err != nil {
		return nil, err
	}
	list, err := c.Metadata.Resource(mapping.Resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	objects := make(map[object.ID]metav1.ObjectMeta, len(list.Items))
	for _, item := range list.Items {
		item.ManagedFields = nil
		objects[object.New(kind, item.Namespace, item.Name)] = item.ObjectMeta
	}
	return objects, nil
}

// Apply creates or updates an object by server-side apply.
func (c *Client) Apply(ctx context.Context, u *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return c.ApplyWith(ctx, u, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
}

// ApplyWith is Apply under another field manager, or as a dry run.
func (c *Client) ApplyWith(ctx context.Context, u *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error) {
	gvk := u.GroupVersionKind()
	resource, err := c.Resource(gvk.GroupKind(), u.GetNamespace(), gvk.Version)
	if err == nil {
		var applied *unstructured.Unstructured
		if applied, err = resource.Apply(ctx, u.GetName(), u, options); err == nil {
			return applied, nil
		}
	}
	return nil, fmt.Errorf("applying %s: %w", object.Of(u), err)
}

// Merge sends a JSON merge patch to an object or to one of its subresources.
func (c *Client) Merge(ctx context.Context, id object.ID, patch any, subresource ...string) error {
	resource, err := c.Resource(id.GroupKind(), id.Namespace)
	if err != nil {
		return err
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, id.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: FieldManager}, subresource...)
	return err
}

// Delete removes an object, if it is there.
func (c *Client) Delete(ctx context.Context, id object.ID) error {
	resource, err := c.Resource(id.GroupKind(), id.Namespace)
	if err == nil {
		err = resource.Delete(ctx, id.Name, metav1.DeleteOptions{})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
