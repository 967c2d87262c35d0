package admission

import (
	"maps"
	"slices"
	"strings"
)

const (
	annotations = "object.metadata.?annotations.orValue({})"
	awsBalancer = "service.beta.kubernetes.io/aws-load-balancer-"
)

var privateRanges = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"}

// internalService asks each cloud's controller for a load balancer without a public address.
var internalService = map[string]string{
	awsBalancer + "internal":                                  "true",
	awsBalancer + "scheme":                                    "internal",
	"service.beta.kubernetes.io/azure-load-balancer-internal": "true",
	"networking.gke.io/load-balancer-type":                    "Internal",
}

// InternalBalancers keeps load balancers off the internet. Only the ranges may reach them; without any, the private ones.
func InternalBalancers(ranges []string) []Policy {
	if len(ranges) == 0 {
		ranges = privateRanges
	}
	const balanced = `object.spec.?type.orValue("") == "LoadBalancer"`
	const facesInternet = `object.?spec.scheme.orValue("") == "internet-facing"`
	return []Policy{
		{
			name: "internal-services", resources: resources("", "services"),
			condition: "has(object.spec) && (" + balanced + " || object.spec.?loadBalancerSourceRanges.orValue([]) == " + Literal(ranges) + ")",
			// A network load balancer opens the nodes' own ports to its ranges, and nodes can have public addresses.
			// A Service that changes its type must lose the ranges, which no other type may have.
			mutations: []string{choose(balanced,
				All(Annotate(internalService), unannotate(awsBalancer+"eip-allocations"), Set("/spec/loadBalancerSourceRanges", Literal(ranges))),
				Drop("/spec", "loadBalancerSourceRanges"),
			)},
		},
		{
			name: "internal-ingresses", resources: resources("networking.k8s.io", "ingresses"),
			mutations: []string{Annotate(map[string]string{"alb.ingress.kubernetes.io/scheme": "internal"})},
		},
		{
			name: "internal-classes",
			resources: slices.Concat(
				resources("elbv2.k8s.aws", "ingressclassparams"),
				resources("eks.amazonaws.com", "ingressclassparams"),
				resources("gateway.k8s.aws", "loadbalancerconfigurations"),
			),
			condition: facesInternet,
			mutations: []string{
				Set("/spec/scheme", `"internal"`),
				`object.spec.?loadBalancerSubnets.orValue([]).transformList(i, subnet, has(subnet.eipAllocation),
					JSONPatch{op: "remove", path: "/spec/loadBalancerSubnets/" + string(i) + "/eipAllocation"})`,
			},
		},
	}
}

// TaggedVolumes gives these parameters to each StorageClass for EBS.
func TaggedVolumes(parameters map[string]string) Policy {
	keys := slices.Sorted(maps.Keys(parameters))
	patches := []string{When("!has(object.parameters)", Set("/parameters", "{}"))}
	for _, key := range keys {
		patches = append(patches, Set("/parameters/"+pointerKey(key), Literal(parameters[key])))
	}
	// Parameters cannot be changed, so a class that was made without these stays so.
	changeable := "(oldObject == null || " + Literal(keys) + ".all(key, key in oldObject.?parameters.orValue({})))"
	return Policy{
		name: "tagged-volumes", resources: resources("storage.k8s.io", "storageclasses"),
		condition: `object.?provisioner.orValue("") in ["ebs.csi.aws.com", "kubernetes.io/aws-ebs"] && ` + changeable,
		mutations: []string{All(patches...)},
	}
}

// NodeIdentity has pods use their node's IAM role. With the annotation, AWS's SDKs try the role that it names, and nothing after that.
func NodeIdentity() Policy {
	const role = "eks.amazonaws.com/role-arn"
	return Policy{
		name: "node-identity", resources: resources("", "serviceaccounts"),
		condition: Literal(role) + " in " + annotations, mutations: []string{unannotate(role)},
	}
}

// Annotate is a list of patches that set annotations.
func Annotate(values map[string]string) string {
	patches := []string{When("!has(object.metadata.annotations)", Set("/metadata/annotations", "{}"))}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		patches = append(patches, Set("/metadata/annotations/"+pointerKey(key), Literal(values[key])))
	}
	return All(patches...)
}

func unannotate(key string) string {
	return When(Literal(key)+" in "+annotations, `[JSONPatch{op: "remove", path: `+Literal("/metadata/annotations/"+pointerKey(key))+"}]")
}

func pointerKey(key string) string { return strings.NewReplacer("~", "~0", "/", "~1").Replace(key) }
