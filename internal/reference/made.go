package reference

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
)

// Made is an object that a controller makes.
type Made struct {
	// ID has no namespace if the object may appear in any.
	ID object.ID
	// Keys lists the keys of a Secret or ConfigMap, as far as they are known. Exact is set when it has no others.
	Keys  []string
	Exact bool
}

// maker tells what a controller makes of an object.
type maker func(u *unstructured.Unstructured) []Made

// makers maps each kind to what its controller makes.
var makers = map[string][]maker{
	"Secret.":           {reflected},
	"ConfigMap.":        {reflected},
	"StatefulSet.apps":  {claims},
	"ArtifactGenerator": {named(object.ExternalArtifact, "spec artifacts * name")},
	"Terraform":         {named(object.Secret, "spec writeOutputsToSecret name")},

	"Certificate":                       {certificate},
	"Ingress.networking.k8s.io":         {shimmed("spec tls * secretName")},
	"Gateway.gateway.networking.k8s.io": {shimmed("spec listeners * tls certificateRefs * name")},
	"Issuer.cert-manager.io":            {named(object.Secret, "spec acme privateKeySecretRef name", "tls.key")},
	"Bundle.trust.cert-manager.io":      {bundle},

	"ExternalSecret":        {externalSecret},
	"ClusterExternalSecret": {clusterExternalSecret},
	"SealedSecret":          {sealedSecret},
	"OnePasswordItem":       {after(object.Secret, "%s")},
	"SopsSecret":            {named(object.Secret, "spec secretTemplates * name")},
	"VaultStaticSecret":     {named(object.Secret, "spec destination name")},
	"VaultDynamicSecret":    {named(object.Secret, "spec destination name")},
	"VaultPKISecret":        {named(object.Secret, "spec destination name")},
	"VaultSecret":           {after(object.Secret, "%s")},
	"BitwardenSecret":       {named(object.Secret, "spec secretName")},
	"AzureKeyVaultSecret":   {named(object.Secret, "spec output secret name"), named(object.ConfigMap, "spec output configMap name")},
	"DopplerSecret":         {anywhere(named(object.Secret, "spec managedSecret name"))},
	"InfisicalSecret": {anywhere(named(object.Secret, "spec managedSecretReference secretName")),
		anywhere(named(object.Secret, "spec managedKubeSecretReferences * secretName"))},

	"ClusterPolicy.kyverno.io": {generated},
	"Policy.kyverno.io":        {generated},

	"Cluster.postgresql.cnpg.io": {postgres, after(object.Service, "%s-rw"), after(object.Service, "%s-ro"), after(object.Service, "%s-r"),
		named(object.Service, "spec managed services additional * serviceTemplate metadata name"), after(object.ServiceAccount, "%s"),
		after(object.Secret, "%s-ca", "ca.crt", "ca.key"), after(object.Secret, "%s-server", "tls.crt", "tls.key"),
		after(object.Secret, "%s-replication", "tls.crt", "tls.key")},
	"Pooler.postgresql.cnpg.io": {after(object.Service, "%s")},
	"Dragonfly.dragonflydb.io":  {after(object.Service, "%s")},
	"KafkaUser":                 {after(object.Secret, "%s")},
	"RabbitmqCluster":           {after(object.Service, "%s"), after(object.Secret, "%s-default-user", "username", "password", "host", "port")},
	"ObjectBucketClaim": {after(object.Secret, "%s", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
		after(object.ConfigMap, "%s", "BUCKET_HOST", "BUCKET_NAME", "BUCKET_PORT", "BUCKET_REGION", "BUCKET_SUBREGION")},
	"CephCluster.ceph.rook.io": {always(object.Service, "rook-ceph-mgr", "rook-ceph-mgr-dashboard"),
		always(object.Secret, "rook-ceph-config", "rook-ceph-dashboard-password", "rook-ceph-mon"), always(object.ConfigMap, "rook-ceph-mon-endpoints")},
	"CephObjectStore.ceph.rook.io":       {after(object.Service, "rook-ceph-rgw-%s")},
	"Prometheus.monitoring.coreos.com":   {always(object.Service, "prometheus-operated")},
	"Alertmanager.monitoring.coreos.com": {always(object.Service, "alertmanager-operated")},
	"Grafana.grafana.integreatly.org":    {after(object.Service, "%s-service"), after(object.Secret, "%s-admin-credentials"), after(object.ServiceAccount, "%s-sa")},
}

// connection is the Secret of any resource of Crossplane.
var connection = named(object.Secret, "spec writeConnectionSecretToRef name")

// Makes lists what an object has a controller create.
func Makes(u *unstructured.Unstructured) []Made {
	var made []Made
	entry, _ := entryFor(makers, u.GroupVersionKind().GroupKind())
	for _, makes := range entry {
		made = append(made, makes(u)...)
	}
	for _, secret := range connection(u) {
		secret.ID.Namespace = cmp.Or(object.String(u.Object, "spec", "writeConnectionSecretToRef", "namespace"), secret.ID.Namespace)
		made = append(made, secret)
	}
	return slices.DeleteFunc(made, func(m Made) bool { return m.ID.Name == "" })
}

// Awaits reports whether an object of a kind is only healthy once what it makes is there.
func Awaits(kind schema.GroupKind) bool {
	return !slices.Contains([]string{"Secret", "ConfigMap", "Ingress", "Gateway", "ClusterPolicy", "Policy"}, kind.Kind)
}

// named makes the objects whose names a pattern matches.
func named(kind schema.GroupKind, pattern string, keys ...string) maker {
	return func(u *unstructured.Unstructured) []Made {
		var made []Made
		for _, name := range texts(u.Object, pattern) {
			made = append(made, Made{ID: object.New(kind, u.GetNamespace(), name), Keys: keys})
		}
		return made
	}
}

// after makes an object that is named after its maker.
func after(kind schema.GroupKind, format string, keys ...string) maker {
	return func(u *unstructured.Unstructured) []Made {
		return []Made{{ID: object.New(kind, u.GetNamespace(), fmt.Sprintf(format, u.GetName())), Keys: keys}}
	}
}

// always makes objects with fixed names.
func always(kind schema.GroupKind, names ...string) maker {
	return func(u *unstructured.Unstructured) []Made {
		var made []Made
		for _, name := range names {
			made = append(made, Made{ID: object.New(kind, u.GetNamespace(), name)})
		}
		return made
	}
}

func anywhere(makes maker) maker {
	return func(u *unstructured.Unstructured) []Made {
		made := makes(u)
		for i := range made {
			made[i].ID.Namespace = ""
		}
		return made
	}
}

// maxClaims bounds the claims that are listed for one template of a StatefulSet.
const maxClaims = 100

func claims(u *unstructured.Unstructured) []Made {
	var made []Made
	first := object.Int(u.Object, "spec", "ordinals", "start")
	for _, template := range claimTemplates(u) {
		for i := range min(max(object.Int(u.Object, "spec", "replicas"), 1), maxClaims) {
			made = append(made, Made{ID: object.New(object.VolumeClaim, u.GetNamespace(), fmt.Sprintf("%s-%s-%d", template, u.GetName(), first+i))})
		}
	}
	return made
}

// generated reads Kyverno's generate rules. A name with a variable is only known in a cluster.
func generated(u *unstructured.Unstructured) []Made {
	var made []Made
	for _, rule := range object.Maps(u.Object, "spec", "rules") {
		id := object.Referenced(object.Map(rule, "generate"), "")
		if strings.Contains(id.Namespace, "{{") {
			id.Namespace = ""
		}
		if !strings.Contains(id.Name, "{{") {
			made = append(made, Made{ID: id})
		}
	}
	return made
}

// postgres gives the logins that CloudNativePG makes where the Cluster names none.
func postgres(u *unstructured.Unstructured) []Made {
	keys := strings.Fields("dbname fqdn-jdbc-uri fqdn-uri host jdbc-uri password pgpass port uri user username")
	var made []Made
	if len(texts(u.Object, "spec bootstrap * secret name")) == 0 {
		made = after(object.Secret, "%s-app", keys...)(u)
	}
	if object.Bool(u.Object, "spec", "enableSuperuserAccess") && object.Map(u.Object, "spec", "superuserSecret") == nil {
		made = append(made, after(object.Secret, "%s-superuser", keys...)(u)...)
	}
	return made
}

func keysOf(mappings ...map[string]any) []string {
	var keys []string
	for _, mapping := range mappings {
		keys = slices.AppendSeq(keys, maps.Keys(mapping))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
