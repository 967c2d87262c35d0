// Package matrix lists the runs that a CI system should start.
package matrix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/repo"
)

// Matrix has the form of strategy.matrix in GitHub Actions.
type Matrix struct {
	Include []Entry `json:"include"`
}

// Entry is one run. An empty version means the provider's default.
type Entry struct {
	Env               string `json:"env"`
	KubernetesVersion string `json:"kubernetesVersion"`
	// Shard reads "2/3" for a part of the environment. Only is then the value for --only.
	Shard string `json:"shard,omitempty"`
	Only  string `json:"only,omitempty"`
}

// Add lists an environment with each of its Kubernetes versions, and each of its shards if it has several.
func (m *Matrix) Add(env string, settings config.Settings, shards []string) {
	versions := settings.KubernetesVersions
	if len(versions) == 0 {
		// Passed back as a flag, a version would replace the node image.
		if versions = []string{settings.KubernetesVersion}; settings.NodeImage != "" {
			versions = []string{""}
		}
	}
	for _, version := range versions {
		if len(shards) < 2 {
			m.Include = append(m.Include, Entry{Env: env, KubernetesVersion: version})
			continue
		}
		for i, only := range shards {
			m.Include = append(m.Include, Entry{env, version, fmt.Sprintf("%d/%d", i+1, len(shards)), only})
		}
	}
}

// Shards cuts some units of an environment into at most count parts of like size, and gives the value of --only for each.
// Each part also gets all that it needs, so units that need the same go together where they can.
func Shards(r *repo.Repository, units []*repo.Unit, count int) []string {
	empty := r.Select()
	size := func(s repo.Selection, with *repo.Unit) int {
		s = s.Clone()
		s.KeepWhole(with)
		return len(s.Units())
	}
	// A parent comes with any of its children.
	leaves := slices.DeleteFunc(slices.Clone(units), func(u *repo.Unit) bool {
		return slices.ContainsFunc(units, func(other *repo.Unit) bool { return other.Parent == u })
	})
	alone := map[*repo.Unit]int{}
	for _, u := range leaves {
		alone[u] = size(empty, u)
	}
	slices.SortStableFunc(leaves, func(a, b *repo.Unit) int { return alone[b] - alone[a] })
	parts, names := make([]repo.Selection, min(count, len(leaves))), make([][]string, min(count, len(leaves)))
	for i := range parts {
		parts[i] = empty.Clone()
	}
	for _, u := range leaves {
		if slices.ContainsFunc(parts, func(part repo.Selection) bool { return slices.Contains(part.Units(), u) }) {
			continue
		}
		best := 0
		for i := range parts {
			if size(parts[i], u) < size(parts[best], u) {
				best = i
			}
		}
		parts[best].KeepWhole(u)
		names[best] = append(names[best], u.ID.String())
	}
	var shards []string
	for _, part := range names {
		if len(part) > 0 {
			shards = append(shards, strings.Join(part, ","))
		}
	}
	return shards
}
