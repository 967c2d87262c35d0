// Package pins names the versions of the outside programs that bringup installs.
package pins

const (
	// Flux is installed when the repository does not ask for a version.
	Flux = "2.9.5"
	// Operator is the Flux Operator release.
	Operator = "0.59.0"
	// EmbeddedKubernetes is the only version that the embedded provider runs.
	EmbeddedKubernetes = "1.36.3"
	// KindKubernetes is the default on kind; kind publishes a node image for it.
	KindKubernetes = "1.36.4"
	// Kind is the release of the kind library.
	Kind = "0.33.0"
	// Etcd is the embedded provider's etcd.
	Etcd = "3.6.15"

	// Manifests holds the install manifests of the operator and of Flux.
	Manifests = "ghcr.io/controlplaneio-fluxcd/flux-operator-manifests:v" + Operator
	// RelayImage leads a port of a cloud cluster to bringup.
	RelayImage = "docker.io/library/busybox:1.37"
)
