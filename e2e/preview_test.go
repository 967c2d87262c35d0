//go:build e2e

package e2e

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/fixturetest"
)

const previewRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: worker
  namespace: flux-system
spec:
  interval: 1h
  timeout: 30m
  chart:
    spec:
      chart: ./charts/worker
      sourceRef: {kind: GitRepository, name: flux-system}
  values:
    image: busybox:0.0.0
`

const previewWorker = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: {{ .Values.image }}
          command: [sleep, infinity]
`

func TestAPreviewOnKind(t *testing.T) {
	user, dir := fixturetest.NewPreviewer(t), fixturetest.Copy(t, "fixtures/preview")
	up := user.Run("preview", "up", dir, "--env", "edge", "--provider", "kind").WantCode(0)
	client, made := fixturetest.Connect(t, up.Kubeconfig()), user.Previews()["edge"]
	if !strings.HasPrefix(made.Gateway, "127.0.0.1:") || made.Health != "healthy" {
		t.Fatalf("the list has %+v", made)
	}
	up.WantOutput(made.Gateway)
	wantPage(t, made.Gateway, http.StatusOK, "from port 80")
	if answer := greetAsTLS(t, made.Gateway); !strings.Contains(answer, "from port 443") {
		t.Errorf("the start of a TLS handshake got %q", answer)
	}

	for _, edit := range [][2]string{{"hello", "first"}, {"first", "second"}, {"second", "hello"}} {
		fixturetest.Edit(t, dir, "shop/settings.yaml", edit[0], edit[1])
		t.Log("a one-line edit took", user.Run("preview", "sync").WantCode(0).Took)
		if got := fixturetest.Greeting(t, client); got != edit[1] {
			t.Fatalf("the cluster's greeting is %q, want %q", got, edit[1])
		}
	}
	user.Run("test", "--preview", "edge").WantCode(0).WantOutput("passed: the shop greets")

	// The fix must not wait for Helm, which is still waiting for the broken pod.
	fixturetest.Write(t, dir, "charts/worker/Chart.yaml", "apiVersion: v2\nname: worker\nversion: 1.0.0\n")
	fixturetest.Write(t, dir, "charts/worker/templates/worker.yaml", previewWorker)
	fixturetest.Write(t, dir, "shop/worker.yaml", previewRelease)
	user.Run("preview", "sync").WantCode(1).WantOutput("busybox:0.0.0")
	wantPage(t, made.Gateway, http.StatusOK, "from port 80")
	fixturetest.Edit(t, dir, "shop/worker.yaml", "0.0.0", "1.37")
	fixturetest.Edit(t, dir, "gateway/proxy.yaml", "gateway.envoyproxy.io/", "example.com/")
	t.Log("the fix of a release took", user.Run("preview", "sync", "--timeout", "4m").WantCode(0).Took)
	wantPage(t, made.Gateway, http.StatusBadGateway, "no Service of a Gateway")

	// The node outlives the preview's process, and down still finds it.
	if made.PID <= 0 || syscall.Kill(made.PID, syscall.SIGKILL) != nil {
		t.Fatalf("cannot kill the preview's process, %d", made.PID)
	}
	fixturetest.Until(t, "the preview is lost", func() bool { return user.Previews()["edge"].Health == "lost" })
	if len(containersOf(t, made.Cluster)) == 0 {
		t.Error("the cluster has no container")
	}
	user.Run("preview", "down").WantCode(0).WantOutput("Removed the preview edge")
	if left := containersOf(t, made.Cluster); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	user.WantNoTraces(made.Cluster)
}

func wantPage(t *testing.T, address string, status int, text string) {
	t.Helper()
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(page), text) {
		t.Errorf("the Gateway answered %s, %q; want %d, %q", response.Status, page, status, text)
	}
}

// greetAsTLS sends only the first byte, since busybox speaks no TLS.
func greetAsTLS(t *testing.T, address string) string {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, err = conn.Write([]byte{0x16})
	if err := errors.Join(err, conn.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	answer, _ := io.ReadAll(conn)
	return string(answer)
}
