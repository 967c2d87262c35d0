package preview

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/run"
)

// Request is what a command asks of a preview. Of a preview that runs, what it leaves empty stays as it is.
type Request struct {
	Name    string
	Options run.Options
	// Test adds the scenarios.
	Test bool
	// OnlyIfFailed deletes a new cluster that passes, and takes another name if Name is in use.
	OnlyIfFailed bool
	// Foreground ends the preview with the command that made it.
	Foreground bool
	TTL        time.Duration
	// Gateway is namespace/name, or a name.
	Gateway     string
	GatewayPort int
	// AllowedSources are the folders that the command grants, beside those of the one that made the preview.
	AllowedSources []string `json:",omitempty"`
}

// job starts the run that a request asks for.
func (r Request) job(progress run.Progress) *run.Job {
	r.Options.NoScenarios = !r.Test
	if r.Test {
		return run.NewJob("test", r.Options, progress)
	}
	return run.NewJob("preview", r.Options, progress)
}

// following completes a request from the one that made the preview, and refuses one that means another cluster.
func (r Request) following(first Request) (Request, error) {
	given := r.Options
	was := first.Options
	switch {
	case given.Dir != "" && !sameFolder(given.Dir, was.Dir):
		return r, first.mismatch("the folder "+was.Dir, given.Dir)
	case given.Env != "" && given.Env != was.Env:
		return r, first.mismatch("the environment "+was.Env, given.Env)
	case given.Path != "" && path.Clean(given.Path) != path.Clean(was.Path):
		return r, first.mismatch(fmt.Sprintf("--path %q", was.Path), given.Path)
	case len(given.Only) > 0 && !slices.Equal(slices.Sorted(slices.Values(given.Only)), slices.Sorted(slices.Values(was.Only))):
		return r, first.mismatch(fmt.Sprintf("--only %q", strings.Join(was.Only, ",")), strings.Join(given.Only, ","))
	case len(given.Overrides.AllowEgress) > 0 && !slices.Equal(given.Overrides.AllowEgress, was.Overrides.AllowEgress):
		return r, first.mismatch(fmt.Sprintf("--allow-egress %q", strings.Join(was.Overrides.AllowEgress, ",")), strings.Join(given.Overrides.AllowEgress, ","))
	case r.GatewayPort != 0 && r.GatewayPort != first.GatewayPort:
		return r, first.mismatch(fmt.Sprint("--gateway-port ", first.GatewayPort), r.GatewayPort)
	case r.Gateway != "" && r.Gateway != first.Gateway:
		return r, first.mismatch(fmt.Sprintf("--gateway %q", first.Gateway), r.Gateway)
	}
	r.Options = was
	r.AllowedSources = slices.Concat(first.AllowedSources, r.AllowedSources)
	r.Options.Tags = given.Tags
	r.Options.Exclude = slices.Concat(was.Exclude, given.Exclude)
	over := &r.Options.Overrides
	asked := given.Overrides
	over.Provider = cmp.Or(asked.Provider, over.Provider)
	over.Timeout = cmp.Or(asked.Timeout, over.Timeout)
	over.Features = asked.Features
	over.SkipTags = asked.SkipTags
	if asked.KubernetesVersion != "" || asked.NodeImage != "" {
		over.KubernetesVersion = asked.KubernetesVersion
		over.NodeImage = asked.NodeImage
	}
	over.Mirrors.Registries = config.Overlaid(over.Mirrors.Registries, asked.Mirrors.Registries)
	over.Mirrors.Charts = config.Overlaid(over.Mirrors.Charts, asked.Mirrors.Charts)
	return r, nil
}

// fits refuses settings that only a new cluster can have.
func (r Request) fits(was, now config.Settings) error {
	for _, setting := range []struct {
		name     string
		was, now any
	}{
		{"provider", was.Provider, now.Provider},
		{"kubernetesVersion", was.KubernetesVersion, now.KubernetesVersion},
		{"nodeImage", was.NodeImage, now.NodeImage},
		{"cni", was.CNI, now.CNI},
		{"workers", fmt.Sprint(was.WorkerCount()), fmt.Sprint(now.WorkerCount())},
		{"kubeProxy", fmt.Sprint(!was.NoKubeProxy()), fmt.Sprint(!now.NoKubeProxy())},
		{"mirrors.registries", was.Mirrors.Registries, now.Mirrors.Registries},
	} {
		if !reflect.DeepEqual(setting.was, setting.now) {
			return r.mismatch(fmt.Sprintf("%s %q", setting.name, setting.was), fmt.Sprintf("%q", setting.now))
		}
	}
	return nil
}

func (r Request) mismatch(has string, wanted any) error {
	return config.Usagef("the preview %[1]s has %[2]s, not %[3]v: remove it with 'bringup preview down %[1]s', or use another name", r.Name, has, wanted)
}
