package embedded

// RunsOneFlux marks the provider as a cluster.OneFlux: its controllers are built from pinned modules.
func (*Provider) RunsOneFlux() {}
