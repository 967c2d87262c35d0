package config

import (
	"fmt"
	"time"
)

// EKS describes a cluster of the eks provider.
type EKS struct {
	Region       string        `format:"name" doc:"The AWS region; by default, that of the AWS environment or profile."`
	InstanceType string        `format:"name" doc:"The nodes' instance type; by default, m6i.large."`
	Nodes        *int          `doc:"The number of nodes; by default, 2."`
	Spot         bool          `doc:"Whether the nodes are spot instances."`
	Subnets      []string      `format:"name" merge:"replace" doc:"Subnets of an existing VPC, in two zones or more. Without them the stack makes a VPC."`
	NodePolicies []string      `doc:"ARNs of IAM policies that the nodes, and so their pods, also get."`
	Addons       []string      `format:"name" doc:"EKS add-ons that real clusters get before Flux."`
	Lifetime     time.Duration `doc:"When the cluster expires, and a sweep may remove it; by default, after 3h."`
}

// Tofu describes a cluster of the tofu provider.
type Tofu struct {
	Module           string            `format:"path" doc:"The folder of the OpenTofu root module that makes the cluster."`
	Variables        map[string]string `doc:"Input variables, as -var takes them. Give secret ones as TF_VAR_NAME instead."`
	VarFiles         []string          `format:"path" doc:"Files of input variables."`
	Exclude          []string          `doc:"Addresses of resources and modules to leave out, with all that depends on them."`
	KubeconfigOutput string            `doc:"The output that holds the text of a kubeconfig; by default, kubeconfig."`
	ClusterVars      map[string]string `keys:"variable" doc:"Maps a key of the ConfigMap cluster-vars to the output that fills it."`
	LoadBalancers    *bool             `doc:"Whether the cluster gives LoadBalancer Services an address; by default, true."`
}

// EKSFacts are what an EKS cluster tells Flux about itself.
type EKSFacts struct{ Name, Endpoint, Region, Account, VPC, OIDCIssuer string }

// Variables gives the facts their keys in cluster-vars.
func (f EKSFacts) Variables() map[string]string {
	return map[string]string{
		"CLUSTER_NAME": f.Name, "CLUSTER_ENDPOINT": f.Endpoint, "AWS_REGION": f.Region,
		"AWS_ACCOUNT_ID": f.Account, "VPC_ID": f.VPC, "OIDC_ISSUER": f.OIDCIssuer,
	}
}

// ExampleVariables has the keys that the provider will put in cluster-vars, with made-up values.
// With them a repository can be checked before its cluster exists.
func (s Settings) ExampleVariables() map[string]string {
	switch s.Provider {
	case "eks":
		return EKSFacts{
			Name: "bringup-example", Endpoint: "https://cluster.example", Region: "us-east-1",
			Account: "111122223333", VPC: "vpc-0example", OIDCIssuer: "https://issuer.example",
		}.Variables()
	case "tofu":
		examples := map[string]string{}
		for key := range s.Tofu.ClusterVars {
			examples[key] = "example"
		}
		return examples
	}
	return nil
}

// Faultf makes the UsageError of a dotted key, with its line if the file sets it.
func (s Settings) Faultf(key, format string, args ...any) error {
	if line := s.Lines[key]; line > 0 {
		key = fmt.Sprintf("%s:%d: %s", FileName, line, key)
	}
	return Usagef("%s: %w", key, fmt.Errorf(format, args...))
}
