package config

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
)

var registryName = regexp.MustCompile(`^(\*|[a-zA-Z0-9][-._a-zA-Z0-9]*(:\d+)?)$`)

func (m Mirrors) fault() string {
	for _, registry := range slices.Sorted(maps.Keys(m.Registries)) {
		if !registryName.MatchString(registry) {
			return fmt.Sprintf("%q is not a registry's host, such as ghcr.io, or *", registry)
		}
	}
	for _, mirrors := range []map[string]string{m.Registries, m.Charts} {
		for _, key := range slices.Sorted(maps.Keys(mirrors)) {
			address, err := url.Parse(mirrors[key])
			switch {
			case err != nil || address.Host == "" || !slices.Contains([]string{"http", "https", "oci", "ssh"}, address.Scheme):
				return fmt.Sprintf("the mirror of %s needs a URL such as https://mirror.example:5000", key)
			case address.User != nil && address.Scheme != "ssh":
				return fmt.Sprintf("the mirror of %s has credentials in its URL: take them out, since whoever reads the repository has them", key)
			}
		}
	}
	return ""
}
