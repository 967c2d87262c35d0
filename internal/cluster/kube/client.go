// Package kube is the connection to a cluster's API server.
package kube

import (
	"context"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
)

// FieldManager owns the fields that bringup writes.
const FieldManager = "bringup"

// Client has typed and dynamic access to one cluster.
type Client struct {
	kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	Config   *rest.Config
	Mapper   meta.ResettableRESTMapper

	extensions *apiextensions.ApiextensionsV1Client
}

// New connects without client-side throttling, since the cluster serves this run alone.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.UserAgent = FieldManager
	config.WarningHandler = rest.NoWarnings{}
	typed, typedErr := kubernetes.NewForConfig(config)
	untyped, untypedErr := dynamic.NewForConfig(config)
	brief, briefErr := metadata.NewForConfig(config)
	binary := rest.CopyConfig(config)
	binary.ContentType = runtime.ContentTypeProtobuf
	extensions, extensionsErr := apiextensions.NewForConfig(binary)
	if err := errors.Join(typedErr, untypedErr, briefErr, extensionsErr); err != nil {
		return nil, err
	}
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(typed.Discovery()))
	return &Client{Interface: typed, Dynamic: untyped, Metadata: brief, Config: config, Mapper: mapper, extensions: extensions}, nil
}

// CRD reads one as protobuf, which costs both sides a fraction of what its schema does as JSON.
func (c *Client) CRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	return c.extensions.CustomResourceDefinitions().Get(ctx, name, metav1.GetOptions{})
}

// Mapping finds the resource of a kind, and asks the server again for a kind that is new.
func (c *Client) Mapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mapping, err := c.Mapper.RESTMapping(kind, versions...)
	if meta.IsNoMatchError(err) {
		c.Mapper.Reset()
		return c.Mapper.RESTMapping(kind, versions...)
	}
	return mapping, err
}

// Resource gives access to a kind. The namespace is ignored for a kind that has none.
func (c *Client) Resource(kind schema.GroupKind, namespace string, versions ...string) (dynamic.ResourceInterface, error) {
	mapping, err := c.Mapping(kind, versions...)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.Dynamic.Resource(mapping.Resource), nil
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}
