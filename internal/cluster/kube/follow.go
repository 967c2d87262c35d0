package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// Built-in resources that are followed.
var (
	Pods           = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	Nodes          = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}
	Events         = schema.GroupVersionResource{Version: "v1", Resource: "events"}
	Secrets        = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	Services       = schema.GroupVersionResource{Version: "v1", Resource: "services"}
	Namespaces     = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	VolumeClaims   = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
	Deployments    = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
	StatefulSets   = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "statefulsets"}
	DaemonSets     = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "daemonsets"}
	Jobs           = schema.GroupVersionResource{Group: "batch", Version: "v1", Resource: "jobs"}
	StorageClasses = schema.GroupVersionResource{Group: "storage.k8s.io", Version: "v1", Resource: "storageclasses"}
	CRDs           = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
)

// Follower says which objects to follow and what to do with them.
type Follower struct {
	Resource schema.GroupVersionResource
	Fields   string
	// Brief asks for each object's metadata alone.
	Brief bool
	// Reconcile is called for each change, and again every second, so it needs no retries of its own.
	// It must not modify the object.
	Reconcile func(*unstructured.Unstructured)
	Deleted   func(*unstructured.Unstructured)
}

// Cache holds the latest state of followed objects.
type Cache struct {
	store  cache.Store
	synced func() bool
}

// Follow keeps a cache up to date until the context ends.
func (c *Client) Follow(ctx context.Context, f Follower) *Cache {
	var options cache.InformerOptions
	if f.Brief {
		options = informing(c.Metadata.Resource(f.Resource), f.Fields, &metav1.PartialObjectMetadata{})
		options.Transform = func(item any) (any, error) {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(item)
			return &unstructured.Unstructured{Object: fields}, err
		}
	} else {
		options = informing(c.Dynamic.Resource(f.Resource), f.Fields, &unstructured.Unstructured{})
		options.Transform = func(item any) (any, error) {
			notify(func(u *unstructured.Unstructured) { u.SetManagedFields(nil) }, item)
			return item, nil
		}
	}
	options.Handler = cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { notify(f.Reconcile, item) },
		UpdateFunc: func(_, item any) { notify(f.Reconcile, item) },
		DeleteFunc: func(item any) { notify(f.Deleted, item) },
	}
	if f.Reconcile != nil {
		options.ResyncPeriod = time.Second
	}
	store, controller := cache.NewInformerWithOptions(options)
	go controller.RunWithContext(ctx)
	return &Cache{store: store, synced: controller.HasSynced}
}

type listWatcher[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func informing[List runtime.Object](resource listWatcher[List], fields string, item runtime.Object) cache.InformerOptions {
	return cache.InformerOptions{ObjectType: item, ListerWatcher: &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.FieldSelector = fields
			return resource.List(ctx, o)
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			o.FieldSelector = fields
			return resource.Watch(ctx, o)
		},
	}}
}

func notify(handler func(*unstructured.Unstructured), item any) {
	if lost, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = lost.Obj
	}
	if u, ok := item.(*unstructured.Unstructured); ok && handler != nil {
		handler(u)
	}
}

// Synced reports whether the first listing has arrived.
func (c *Cache) Synced() bool { return c.synced() }

// Objects returns the cached objects, which must not be modified.
func (c *Cache) Objects() []*unstructured.Unstructured {
	items := c.store.List()
	objects := make([]*unstructured.Unstructured, len(items))
	for i, item := range items {
		objects[i] = item.(*unstructured.Unstructured)
	}
	return objects
}

// Get returns a cached object, or nil.
func (c *Cache) Get(namespace, name string) *unstructured.Unstructured {
	item, _, _ := c.store.GetByKey(cache.NewObjectName(namespace, name).String())
	u, _ := item.(*unstructured.Unstructured)
	return u
}
