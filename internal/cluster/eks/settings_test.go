package eks

import (
	"errors"
	"slices"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
)

func TestPreflightNamesTheLineOfABadSetting(t *testing.T) {
	for settings, want := range map[string][]string{
		"eks:\n  nodes: 0\n  region: europe":            {"bringup.yaml:3: eks.region", "eu-west-1", "bringup.yaml:2: eks.nodes"},
		"eks: {nodes: 200}":                             {"200 is not from 1 to 20"},
		"kubernetesVersion: 1.33":                       {"bringup.yaml:1: kubernetesVersion", "use 1.34 or later"},
		"kubernetesVersion: v1.40.1":                    {"no Kubernetes 1.40", "1.34, 1.35, 1.36"},
		"timeout: 2h\neks: {lifetime: 2h}":              {"bringup.yaml:2: eks.lifetime", "at least 3h"},
		"kubeProxy: false":                              {"cni: none"},
		"eks: {nodePolicies: [ReadOnlyAccess]}":         {"eks.nodePolicies.0", "not an ARN"},
		"eks: {instanceType: m6i.lareg}":                {"eks.instanceType", `no instance type "m6i.lareg"`},
		"eks: {instanceType: p5.48xlarge}":              {"fewer than two"},
		"eks: {subnets: [subnet-0a]}":                   {"two zones"},
		"eks: {subnets: [subnet-0a, vpc-0e]}":           {"eks.subnets.1", "not an id"},
		"eks: {subnets: [subnet-0a, subnet-0a]}":        {"twice"},
		"eks: {subnets: [subnet-0a, subnet-0a2]}":       {"all in one"},
		"eks: {subnets: [subnet-0a, subnet-0f]}":        {"one VPC"},
		"eks: {subnets: [subnet-0a, subnet-0c]}":        {"use1-az3", "use subnets in use1-az2, use1-az4"},
		"eks:\n subnets:\n - subnet-0a\n - subnet-0bad": {"bringup.yaml:4: eks.subnets.1", "has no subnet-0bad"},
	} {
		t.Run(settings, func(t *testing.T) {
			tr := newTrial(t, settings, nil)
			_, err := tr.provider.Preflight(t.Context(), tr.spec)
			says(t, err, want...)
			if !errors.As(err, &config.UsageError{}) {
				t.Errorf("%v is no usage error", err)
			}
		})
	}
}

func TestPreflightMakesNothing(t *testing.T) {
	tr := newTrial(t, "timeout: 4h\nkubernetesVersion: 1.35", nil)
	capabilities, err := tr.provider.Preflight(t.Context(), tr.spec)
	must(t, err)
	if !capabilities.Workloads || !capabilities.LoadBalancers || slices.Contains(tr.aws.Calls(), "cloudformation:CreateStack") {
		t.Errorf("got %+v after %q", capabilities, tr.aws.Calls())
	}
}

func TestPreflightSaysHowToSignIn(t *testing.T) {
	for variable, want := range map[string]string{"AWS_REGION": "set AWS_REGION", "AWS_ACCESS_KEY_ID": "aws sts get-caller-identity"} {
		tr := newTrial(t, "", nil)
		t.Setenv(variable, "")
		_, err := tr.provider.Preflight(t.Context(), tr.spec)
		says(t, err, want)
	}
}
