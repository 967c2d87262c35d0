package admission_test

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/embedded"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/testenv/admission"
)

// withoutPolicies is the mapper of a cluster before Kubernetes 1.36.
type withoutPolicies struct{ meta.ResettableRESTMapper }

func (m withoutPolicies) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if strings.HasPrefix(kind.Kind, "MutatingAdmissionPolicy") {
		return nil, &meta.NoKindMatchError{GroupKind: kind}
	}
	return m.ResettableRESTMapper.RESTMapping(kind, versions...)
}

const (
	service = `{apiVersion: v1, kind: Service, metadata: {name: NAME, namespace: default`
	class   = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: `
	aws     = "service.beta.kubernetes.io/aws-load-balancer-"
)

// They are applied in this order. NAME differs between the two ways of serving the policies.
var cloudCases = []struct {
	name, document string
	has            []string
	lacks          string
}{
	{"a plain load balancer", service + `}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`,
		[]string{aws + `internal":"true"`, aws + `scheme":"internal"`, `"loadBalancerSourceRanges":["10.0.0.0/16"]`}, "internet"},
	{"which becomes a cluster IP", service + `}, spec: {type: ClusterIP, ports: [{port: 80}]}}`, nil, "loadBalancerSourceRanges"},
	{"one that asks for the internet", service + `, annotations: {` + aws + `scheme: internet-facing, ` + aws + `eip-allocations: eipalloc-1}},
  spec: {type: LoadBalancer, loadBalancerSourceRanges: [0.0.0.0/0], ports: [{port: 80}]}}`,
		[]string{aws + `scheme":"internal"`, `"loadBalancerSourceRanges":["10.0.0.0/16"]`}, "eipalloc"},
	{"an Ingress", `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: NAME, namespace: default, annotations: {alb.ingress.kubernetes.io/scheme: internet-facing}},
  spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}`, []string{`scheme":"internal"`}, "internet"},
	{"the settings of a Gateway", `{apiVersion: gateway.k8s.aws/v1, kind: LoadBalancerConfiguration, metadata: {name: NAME, namespace: default},
  spec: {scheme: internet-facing, loadBalancerSubnets: [{identifier: a}, {identifier: b, eipAllocation: eipalloc-1}]}}`,
		[]string{`{"identifier":"b"}`, `"scheme":"internal"`}, "eipalloc"},
	{"a class for EBS", class + `NAME}, provisioner: ebs.csi.aws.com}`, []string{`"tagSpecification_bringup":"a=b"`}, "internal"},
	{"which changes", class + `NAME, labels: {a: b}}, provisioner: ebs.csi.aws.com}`, []string{`"tagSpecification_bringup":"a=b"`}, "internal"},
	{"a class from before the policy", class + `early, labels: {a: b}}, provisioner: kubernetes.io/aws-ebs}`, nil, "tagSpecification"},
	{"another class", class + `other-NAME}, provisioner: efs.csi.aws.com}`, nil, "tagSpecification"},
	{"an account with a role", `{apiVersion: v1, kind: ServiceAccount, metadata: {name: NAME, namespace: default,
  annotations: {eks.amazonaws.com/role-arn: production, kept: "yes"}}}`, []string{`"kept":"yes"`}, "role-arn"},
}

func TestCloudPoliciesDoTheSameInTheAPIServerAndInTheWebhook(t *testing.T) {
	client := clustertest.Start(t, &embedded.Provider{CallWebhooks: true}, cluster.Spec{})
	clustertest.Apply(t, client, clustertest.CRD("gateway.k8s.aws", "LoadBalancerConfiguration"), class+`early}, provisioner: kubernetes.io/aws-ebs}`)
	old, err := kube.New(client.Config)
	clustertest.Must(t, err)
	old.Mapper = withoutPolicies{old.Mapper}
	var server *httptest.Server
	ctx := admission.WithWebhook(t.Context(), &admission.Webhook{Expose: func(handler http.Handler) (string, []byte) {
		server = httptest.NewTLSServer(handler)
		t.Cleanup(server.Close)
		return server.Listener.Addr().String(), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	}})
	install := func(through *kube.Client, policies []admission.Policy) {
		t.Helper()
		installed, err := admission.Install(ctx, through, policies)
		clustertest.Must(t, err)
		clustertest.Must(t, installed.AwaitBuiltIn(ctx))
	}
	policies := slices.Concat(admission.InternalBalancers([]string{"10.0.0.0/16"}),
		[]admission.Policy{admission.TaggedVolumes(map[string]string{"tagSpecification_bringup": "a=b"}), admission.NodeIdentity()})

	for _, way := range []struct {
		name   string
		client *kube.Client
	}{{"policy", client}, {"webhook", old}} {
		install(way.client, policies)
		if (server != nil) != (way.name == "webhook") {
			t.Fatalf("the policies are not served as a %s", way.name)
		}
		for _, c := range cloudCases {
			document := strings.ReplaceAll(c.document, "NAME", way.name)
			first, again := clustertest.Apply(t, client, document), clustertest.Apply(t, client, document)
			first.SetManagedFields(nil)
			again.SetManagedFields(nil)
			first.SetResourceVersion(again.GetResourceVersion())
			text, err := json.Marshal(first.Object)
			clustertest.Must(t, err)
			clustertest.Says(t, string(text), c.has...)
			if strings.Contains(string(text), c.lacks) || !reflect.DeepEqual(first, again) {
				t.Errorf("by %s, %s has %q, or changes when it is applied again:\n%s\n%v", way.name, c.name, c.lacks, text, again)
			}
		}

		install(way.client, nil)
		plain := clustertest.Apply(t, client, strings.ReplaceAll(cloudCases[0].document, "NAME", "after-"+way.name))
		if object.Strings(plain.Object, "spec", "loadBalancerSourceRanges") != nil {
			t.Errorf("by %s, a policy outlives its revision", way.name)
		}
	}

	answer, err := server.Client().Post(server.URL+"/internal-services", "application/json", strings.NewReader("{}"))
	clustertest.Must(t, err)
	clustertest.Must(t, answer.Body.Close())
	clustertest.Says(t, answer.Status, "404")
}
