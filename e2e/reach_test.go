//go:build e2e

package e2e

import (
	"net/url"
	"os"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
)

// reachTheLab is the flag that opens the mirror's host. Under cgroup v1, a cloud's seal cannot tell containerd from a pod.
func reachTheLab(t *testing.T) string {
	t.Helper()
	mirror, err := url.Parse(os.Getenv("BRINGUP_MIRROR"))
	clustertest.Must(t, err)
	return "--allow-egress=" + mirror.Hostname()
}
