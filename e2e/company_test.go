//go:build e2e

package e2e

import (
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/source/fetch/fetchtest"
)

// behindACompanysMirror puts a password, a private CA and a proxy in front of the lab's mirror.
func behindACompanysMirror(t *testing.T, user *fixturetest.User) (flags []string) {
	t.Helper()
	lab, err := url.Parse(os.Getenv("BRINGUP_MIRROR"))
	if err != nil || lab.Host == "" {
		t.Skip("it needs a mirror with Flux's images, such as the lab's")
	}
	company := fetchtest.Start(t)
	company.AddFile("base.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: default}}")
	company.Registry = httputil.NewSingleHostReverseProxy(lab)
	// The cache is new, so that Flux's manifests are pulled too.
	user.Env = append(user.Env, append(company.Environment(fetchtest.Everywhere(fetchtest.Password)), "XDG_CACHE_HOME="+t.TempDir())...)
	return []string{"--env", "production", "--provider", "kind", "--timeout", "6m", "--mirror", "https://" + fetchtest.Host}
}

func TestImagesComeFromAMirrorWithAPasswordThatNoNodeLearns(t *testing.T) {
	user := fixturetest.NewPreviewer(t)
	dir := fixturetest.Copy(t, "fixtures/company-images")
	fixturetest.Write(t, dir, "app/kustomization.yaml", "resources: [app.yaml, 'https://"+fetchtest.Host+"/base.yaml']")
	run := user.Run(append([]string{"preview", "up", dir}, behindACompanysMirror(t, user)...)...).WantCode(0)
	client := fixturetest.Connect(t, run.Kubeconfig())
	fixturetest.WantNowhere(t, fetchtest.Secrets(), run, client)
	pods, err := client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	clustertest.Must(t, err)
	for _, pod := range pods.Items {
		if hasToken := strings.Contains(pod.Spec.String(), "bringup-proxy"); hasToken != (pod.Namespace == "flux-system") {
			t.Errorf("pod %s/%s has the proxy's token: %t", pod.Namespace, pod.Name, hasToken)
		}
	}

	// A privileged pod could read all this.
	node := run.Cluster() + "-control-plane"
	const read = `cat /proc/[0-9]*/environ; find /etc/containerd /etc/kubernetes /var/lib/kubelet/pods -type f -exec cat {} +`
	held, _ := exec.CommandContext(t.Context(), "docker", "exec", node, "sh", "-c", read).Output() // Processes end meanwhile.
	clustertest.Says(t, string(held), "override_path")
	if i := slices.IndexFunc(fetchtest.Secrets(), func(secret string) bool { return strings.Contains(string(held), secret) }); i >= 0 {
		t.Errorf("the node holds %q", fetchtest.Secrets()[i])
	}

	fixturetest.Edit(t, dir, "app/app.yaml", "busybox:1.37", "busybox:no-such-tag")
	user.Run("preview", "sync", dir).WantCode(1).WantErrors(fixturetest.Culprit{
		Rule: diagnose.ImageNotFound, Object: "Kustomization/flux-system/app", Says: []string{"no-such-tag"},
	})
}

func TestAnImageWhoseLoginIsRefusedGivesNoVerdict(t *testing.T) {
	long(t)
	user := fixturetest.NewUser(t)
	user.Env = append(fetchtest.Start(t).Environment(fetchtest.Everywhere("a-stale-password")), "HTTP_PROXY=")
	dir := fixturetest.Copy(t, "fixtures/company-images")
	fixturetest.Edit(t, dir, "app/app.yaml", "docker.io/", "registry.example/")
	run := user.Run("test", dir, "--env", "production", "--provider", "kind", "--timeout", "6m", "--mirror", "registry.example=https://"+fetchtest.Host)
	run.WantCode(3).WantErrors().WantOutput(fetchtest.Host + ": it refused the login (Docker's)")
}
