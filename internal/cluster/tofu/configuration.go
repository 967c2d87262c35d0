package tofu

import (
	"fmt"
	"path"
	"slices"
)

// clusterProviders act inside a Kubernetes cluster.
var clusterProviders = []string{"kubernetes", "helm", "kubectl", "kustomization", "k8s", "flux", "argocd", "carvel", "cilium"}

// configuration is what a plan says about the module's text.
type configuration struct {
	Providers map[string]providerConfig `json:"provider_config"`
	Root      moduleConfig              `json:"root_module"`
}

type moduleConfig struct {
	Variables, Outputs map[string]struct{ Sensitive bool }
	Resources          []resourceConfig
	Calls              map[string]struct{ Module moduleConfig } `json:"module_calls"`
}

type resourceConfig struct {
	Address      string
	Provider     string `json:"provider_config_key"`
	Provisioners []struct{}
}

type providerConfig struct {
	Name, Alias string
	Source      string `json:"full_name"`
	Module      string `json:"module_address"`
}

// collect adds the resources of a module and of those that it calls, by their whole address.
func (m moduleConfig) collect(prefix string, into map[string]resourceConfig) {
	for _, resource := range m.Resources {
		into[prefix+resource.Address] = resource
	}
	for name, call := range m.Calls {
		call.Module.collect(prefix+"module."+name+".", into)
	}
}

func actsInCluster(source string) bool { return slices.Contains(clusterProviders, path.Base(source)) }

// node is the provider's name in a graph.
func (p providerConfig) node() string {
	name := fmt.Sprintf("%sprovider[%q]", p.prefix(), p.Source)
	if p.Alias != "" {
		name += "." + p.Alias
	}
	return name
}

// address is its name among the definitions.
func (p providerConfig) address() string { return p.prefix() + "provider." + p.Name + "." + p.Alias }

func (p providerConfig) prefix() string {
	if p.Module == "" {
		return ""
	}
	return p.Module + "."
}
