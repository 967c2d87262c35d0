package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/bringup-dev/bringup/internal/cluster/embedded/programs"
	"github.com/bringup-dev/bringup/internal/pins"
	"github.com/bringup-dev/bringup/scripts/internal/cache"
	"github.com/bringup-dev/bringup/scripts/internal/command"
	"github.com/bringup-dev/bringup/scripts/internal/compile"
	"github.com/bringup-dev/bringup/scripts/internal/oci"
)

// The Kubernetes versions that the lab has a node for.
const (
	Version      = pins.EmbeddedKubernetes
	OlderVersion = "1.34.3"
)

var nodePrograms = []string{"kubelet", "kubeadm", "kubectl", "kube-proxy", "kube-scheduler"}

// Release is the programs of one Kubernetes version, as two layers that several images share.
type Release struct {
	version      string
	controlPlane oci.Files
	node         oci.Files
	// Bin is a folder on this machine with kubeadm and kubectl.
	Bin string
}

// Compiled builds Version from its Go module. The control plane is that of the embedded provider.
func Compiled(ctx context.Context, upstream compile.Upstream, embedded programs.Set) (Release, error) {
	const stamp = "k8s.io/component-base/version."
	number := strings.Split(Version, ".")
	binary, err := upstream.Build(ctx, compile.Local("node",
		stamp+"gitVersion=v"+Version, stamp+"gitMajor="+number[0], stamp+"gitMinor="+number[1]))
	if err != nil {
		return Release{}, err
	}
	release := Release{
		version:      Version,
		controlPlane: fromEmbedded(embedded, programs.ControlPlane...),
		node:         oci.Files{"usr/bin/kubernetes-node": oci.Program(binary)},
	}
	for _, name := range nodePrograms {
		release.node["usr/bin/"+name] = oci.Link("kubernetes-node")
	}
	release.Bin, err = cache.Dir(ctx, "node-links", []any{binary}, func(dir string) error {
		return errors.Join(os.Symlink(binary, filepath.Join(dir, "kubeadm")), os.Symlink(binary, filepath.Join(dir, "kubectl")))
	})
	return release, err
}

// Older takes OlderVersion from conda-forge, with micromamba.
func Older(ctx context.Context, embedded programs.Set) (Release, error) {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return Release{}, fmt.Errorf("the %s node comes from conda-forge: install micromamba, or leave that part out", OlderVersion)
	}
	packages := []string{"kubernetes-server=" + OlderVersion, "kubernetes-node=" + OlderVersion, "kubernetes-client=" + OlderVersion}
	dir, err := cache.Dir(ctx, "conda-forge-kubernetes", []any{packages}, func(dir string) error {
		return command.Run(ctx, "micromamba", append([]string{
			"create", "--yes", "--no-deps", "--prefix", filepath.Join(dir, "env"), "--override-channels", "--channel", "conda-forge",
		}, packages...)...)
	})
	release := Release{OlderVersion, fromEmbedded(embedded, "etcd"), oci.Files{}, filepath.Join(dir, "env", "bin")}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager"} {
		release.controlPlane["usr/bin/"+name] = oci.Program(filepath.Join(release.Bin, name))
	}
	for _, name := range nodePrograms {
		release.node["usr/bin/"+name] = oci.Program(filepath.Join(release.Bin, name))
	}
	return release, err
}

func fromEmbedded(embedded programs.Set, names ...string) oci.Files {
	files := oci.Files{"usr/bin/controlplane": oci.Program(embedded.Path("controlplane"))}
	for _, name := range names {
		files["usr/bin/"+name] = oci.Link("controlplane")
	}
	return files
}

// imageNames asks kubeadm which images it will look for, and returns them by their short names.
func (r Release) imageNames(ctx context.Context) (map[string]string, error) {
	list, err := command.Output(ctx, filepath.Join(r.Bin, "kubeadm"), "config", "images", "list", "--kubernetes-version=v"+r.version)
	names := map[string]string{}
	for name := range strings.FieldsSeq(list) {
		short, _, _ := strings.Cut(filepath.Base(name), ":")
		names[short] = name
	}
	return names, err
}

// Published returns the folder of an OCI layout with the control plane as the embedded provider pulls it: each program in a layer of its own.
func (r Release) Published(ctx context.Context) (string, error) {
	return oci.Cached(ctx, "programs-"+r.version, []any{source, r, pins.EtcdImage}, func(layout *oci.Layout) (err error) {
		for _, name := range programs.ControlPlane {
			file := r.controlPlane["usr/bin/"+name]
			if file.Link != "" {
				file = r.controlPlane["usr/bin/"+file.Link]
			}
			program, nameErr := programs.Published(name, "v"+r.version)
			err = errors.Join(err, nameErr, layout.AddImage(program.Image, v1.Config{Entrypoint: []string{"/" + program.File}}, oci.Files{program.File: file}.Tar))
		}
		return err
	})
}
