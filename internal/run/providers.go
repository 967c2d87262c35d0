package run

import (
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/eks"
	"github.com/bringup-dev/bringup/internal/cluster/embedded"
	"github.com/bringup-dev/bringup/internal/cluster/kind"
	"github.com/bringup-dev/bringup/internal/cluster/tofu"
	"github.com/bringup-dev/bringup/internal/config"
)

var providers = map[string]cluster.Provider{
	"embedded": &embedded.Provider{},
	"kind":     kind.Provider{},
	"eks":      eks.Provider{},
	"tofu":     tofu.Provider{},
}

func init() { config.Providers = ProviderNames() }

// ProviderNames lists the providers.
func ProviderNames() []string { return slices.Sorted(maps.Keys(providers)) }

// Provider returns the provider of a name.
func Provider(name string) (cluster.Provider, error) {
	if provider, known := providers[name]; known {
		return provider, nil
	}
	return nil, config.Usagef("unknown provider %q; the choices are: %s", name, strings.Join(ProviderNames(), ", "))
}
