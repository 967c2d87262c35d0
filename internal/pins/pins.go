// Package pins names the versions of the outside programs that bringup installs.
package pins

const (
	// Flux is installed when the repository does not ask for a version.
	Flux = "2.9.5"
	// Operator is the Flux Operator release.
	Operator = "0.59.0"
	// EmbeddedKubernetes is the default of the embedded provider, and the version that it can build from source.
	EmbeddedKubernetes = "1.36.3"
	// KindKubernetes is the default on kind; kind publishes a node image for it.
	KindKubernetes = "1.36.4"
	// Kind is the release of the kind library.
	Kind = "0.33.0"
	// Etcd is the one that the embedded provider builds from source, and EtcdImage the one that it pulls, as kubeadm would.
	Etcd      = "3.6.15"
	EtcdImage = "registry.k8s.io/etcd:3.6.8-0"

	// Manifests holds the install manifests of the operator and of Flux.
	Manifests = "ghcr.io/controlplaneio-fluxcd/flux-operator-manifests:v" + Operator
	// RelayImage leads a port of a cloud cluster to bringup.
	RelayImage = "registry.k8s.io/e2e-test-images/busybox:1.37.0-1"
)
