package cluster

// Cloud is what a run must know to keep a cluster's objects safe in its cloud.
type Cloud struct {
	// Ranges are the addresses of the cluster's own network, if they are known.
	Ranges []string
	// VolumeParameters, on a StorageClass for EBS, mark each volume so that Delete finds it.
	VolumeParameters map[string]string
	// NodeIdentity is set when pods are meant to use their node's IAM role.
	NodeIdentity bool
}

// Installer finds the namespace in which the repository installs a chart or a DaemonSet of one of these names.
type Installer func(names ...string) (namespace string, found bool)
