package config

import (
	"cmp"
	"time"
)

const (
	defaultProvider = "kind"
	defaultTimeout  = 20 * time.Minute
)

// Overrides beat bringup.yaml where they are set.
type Overrides struct {
	Provider, KubernetesVersion, NodeImage, Features string
	Timeout                                          time.Duration
	Mirrors                                          Mirrors
	// OwnMirrors are those that the user has named. Mirrors may also hold those of another revision's file.
	OwnMirrors  Mirrors
	SkipTags    map[string]string
	Cloud       CloudGrants
	AllowEgress []string
	Untuned     bool
}

// Apply merges them into the settings, and fills in the defaults.
func (o Overrides) Apply(s Settings) Settings {
	s.Provider = cmp.Or(o.Provider, s.Provider, defaultProvider)
	// The two settings say the same thing, so either one replaces both.
	if o.KubernetesVersion != "" || o.NodeImage != "" {
		s.KubernetesVersion, s.NodeImage = o.KubernetesVersion, o.NodeImage
	}
	s.Features = cmp.Or(o.Features, s.Features)
	s.Timeout = cmp.Or(o.Timeout, s.Timeout, defaultTimeout)
	s.Mirrors.Registries = Overlaid(s.Mirrors.Registries, o.Mirrors.Registries)
	s.Mirrors.Charts = Overlaid(s.Mirrors.Charts, o.Mirrors.Charts)
	s.SkipTags = Overlaid(s.SkipTags, o.SkipTags)
	s.Cloud = o.Cloud
	s.Untuned = o.Untuned
	return s
}
