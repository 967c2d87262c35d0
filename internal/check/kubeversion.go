package check

import (
	"fmt"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
)

// kubeVersions finds the charts that Helm refuses to install on the environment's Kubernetes.
func (c *checker) kubeVersions() {
	for _, u := range c.active {
		if u.Release == nil || u.Release.KubeVersion == "" {
			continue
		}
		f := u.Finding(repo.ReleaseFailed, fmt.Sprintf("chart requires kubeVersion: %s which is incompatible with Kubernetes v%s", u.Release.KubeVersion, c.Kubernetes()),
			"Take a version of the chart that supports this Kubernetes.", "spec", "chart", "spec", "version")
		if c.settings.KubernetesVersion == "" {
			f.Severity, f.Fix = finding.Warning, f.Fix+" If the cluster runs another, set kubernetesVersion in bringup.yaml."
		}
		c.findings = append(c.findings, f)
	}
}
