package reference

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/bringup-dev/bringup/internal/object"
)

// copying lists the annotations that have a Secret or ConfigMap copied into other namespaces.
var copying = []string{"reflector.v1.k8s.emberstack.com/reflection-auto-enabled", "replicator.v1.mittwald.de/replicate-to",
	"replicator.v1.mittwald.de/replicate-to-matching", "kubed.appscode.com/sync"}

// filling lists parts of the annotations and labels that have a controller add keys to a Secret or ConfigMap.
var filling = []string{"/reflects", "/replicate-from", "/copyFrom", "/convertKubeConfigFrom", "secret-generator.", "inject"}

// Keys lists the keys of a Secret or ConfigMap. Exact is false if a controller is to fill it, as is likely of an empty one.
func Keys(u *unstructured.Unstructured) (keys []string, exact bool) {
	keys = keysOf(object.Map(u.Object, "data"), object.Map(u.Object, "stringData"), object.Map(u.Object, "binaryData"))
	marks := strings.Join(keysOf(object.Map(u.Object, "metadata", "annotations"), object.Map(u.Object, "metadata", "labels")), " ")
	filled := slices.ContainsFunc(filling, func(part string) bool { return strings.Contains(marks, part) })
	return keys, len(keys) > 0 && !filled && u.Object["type"] != "kubernetes.io/service-account-token"
}

// withCopies gives an object, and its copy in any namespace if its metadata asks for that.
func withCopies(made Made, metadata map[string]any) []Made {
	asks := func(name string) bool {
		value, found := object.Map(metadata, "annotations")[name]
		return found && value != "false"
	}
	if made.ID.Namespace == "" || !slices.ContainsFunc(copying, asks) {
		return []Made{made}
	}
	copied := made
	copied.ID.Namespace = ""
	return []Made{made, copied}
}

func reflected(u *unstructured.Unstructured) []Made {
	own := Made{ID: object.Of(u)}
	own.Keys, own.Exact = Keys(u)
	return withCopies(own, object.Map(u.Object, "metadata"))[1:]
}

var certificateKeys = []string{"ca.crt", "tls.crt", "tls.key"}

func certificate(u *unstructured.Unstructured) []Made {
	spec := object.Map(u.Object, "spec")
	return withCopies(Made{ID: object.New(object.Secret, u.GetNamespace(), object.String(spec, "secretName")), Keys: certificateKeys,
		Exact: spec["keystores"] == nil && spec["additionalOutputFormats"] == nil}, object.Map(spec, "secretTemplate"))
}

// shimmed gives the Certificates and Secrets that cert-manager makes for an annotated Ingress or Gateway.
func shimmed(pattern string) maker {
	return func(u *unstructured.Unstructured) []Made {
		if len(annotatedIssuers(u)) == 0 && object.String(u.Object, "metadata", "annotations", "kubernetes.io/tls-acme") != "true" {
			return nil
		}
		return slices.Concat(named(object.Secret, pattern, certificateKeys...)(u), named(Certificate, pattern)(u))
	}
}

func bundle(u *unstructured.Unstructured) []Made {
	var made []Made
	target := object.Map(u.Object, "spec", "target")
	for _, kind := range []struct{ name, field string }{{object.ConfigMap.Kind, "configMap"}, {object.Secret.Kind, "secret"}} {
		if key := object.String(target, kind.field, "key"); key != "" {
			made = append(made, Made{ID: object.ID{Kind: kind.name, Name: u.GetName()},
				Keys: append(texts(target, "additionalFormats * key"), key), Exact: true})
		}
	}
	return made
}

func sealedSecret(u *unstructured.Unstructured) []Made {
	spec := object.Map(u.Object, "spec")
	keys := keysOf(object.Map(spec, "encryptedData"), object.Map(spec, "template", "data"))
	return withCopies(Made{ID: object.New(object.Secret, u.GetNamespace(), u.GetName()), Keys: keys, Exact: len(keys) > 0},
		object.Map(spec, "template", "metadata"))
}

func externalSecret(u *unstructured.Unstructured) []Made {
	return fetched(object.Map(u.Object, "spec"), u.GetNamespace(), u.GetName(), object.Map(u.Object, "metadata"))
}

func clusterExternalSecret(u *unstructured.Unstructured) []Made {
	return fetched(object.Map(u.Object, "spec", "externalSecretSpec"), "", cmp.Or(object.String(u.Object, "spec", "externalSecretName"), u.GetName()), nil)
}

// fetched gives the target of an ExternalSecret's spec. Without a template, the target takes the ExternalSecret's metadata.
func fetched(spec map[string]any, namespace, name string, metadata map[string]any) []Made {
	target := object.Map(spec, "target")
	made := Made{ID: object.New(object.Secret, namespace, cmp.Or(object.String(target, "name"), name))}
	if manifest := object.Map(target, "manifest"); manifest != nil {
		kind := object.Referenced(manifest, "")
		made.ID.Group, made.ID.Kind = kind.Group, kind.Kind
	}
	template := object.Map(target, "template")
	made.Keys, made.Exact = keysOf(object.Map(template, "data")), template["templateFrom"] == nil && target["creationPolicy"] != "Merge"
	if template["mergePolicy"] == "Merge" || len(made.Keys) == 0 && template["templateFrom"] == nil {
		made.Keys = slices.Compact(slices.Sorted(slices.Values(append(made.Keys, texts(spec, "data * secretKey")...))))
		made.Exact = made.Exact && len(object.Maps(spec, "dataFrom")) == 0
	}
	if plain := slices.DeleteFunc(slices.Clone(made.Keys), func(key string) bool { return strings.Contains(key, "{{") }); len(plain) < len(made.Keys) {
		made.Keys, made.Exact = plain, false
	}
	if template != nil {
		metadata = object.Map(template, "metadata")
	}
	return withCopies(made, metadata)
}
