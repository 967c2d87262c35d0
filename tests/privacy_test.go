package tests

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

// wantPrivate asks an embedded cluster's ports for the tree, as another user of the machine could: with no token.
func wantPrivate(t *testing.T, client *kube.Client, folder string) {
	t.Helper()
	sources, err := client.Resource(object.GitRepository, "flux-system")
	clustertest.Must(t, err)
	root, err := sources.Get(t.Context(), "flux-system", metav1.GetOptions{})
	clustertest.Must(t, err)
	artifact := object.Map(root.Object, "status", "artifact")
	kubeconfig, err := clientcmd.LoadFromFile(filepath.Join(folder, "flux-system.source-controller.kubeconfig"))
	clustertest.Must(t, err)
	withToken, err := url.Parse(kubeconfig.Clusters[kubeconfig.CurrentContext].ProxyURL)
	clustertest.Must(t, err)
	without := &url.URL{Scheme: "http", Host: withToken.Host}

	want := func(proxy *url.URL, address string, status int) (body []byte) {
		t.Helper()
		response, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}).Get(address)
		clustertest.Must(t, err)
		defer response.Body.Close()
		if response.StatusCode != status {
			t.Errorf("%s answers %s, want %d", address, response.Status, status)
		}
		body, _ = io.ReadAll(response.Body)
		return body
	}
	want(withToken, object.String(artifact, "url"), http.StatusOK)
	want(without, object.String(artifact, "url"), http.StatusProxyAuthRequired)
	want(without, "http://"+serve.Service+".bringup.invalid/v2/", http.StatusProxyAuthRequired)
	if runtime.GOOS != "linux" {
		return
	}
	own := storageServer(t, folder)
	if listing := want(nil, own+"/", http.StatusOK); len(listing) > 0 {
		t.Errorf("source-controller lists %s", listing)
	}
	want(nil, own+"/gitrepository/", http.StatusNotFound)
	want(nil, own+"/"+object.String(artifact, "path"), http.StatusNotFound)
}

// storageServer finds the one port of a cluster's source-controller.
func storageServer(t *testing.T, folder string) string {
	t.Helper()
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if command, _ := os.ReadFile(process + "/cmdline"); !bytes.Contains(command, []byte("--storage-path="+folder)) {
			continue
		}
		sockets, _ := os.ReadFile(process + "/net/tcp")
		descriptors, _ := filepath.Glob(process + "/fd/*")
		for _, listener := range regexp.MustCompile(`:(\w{4}) 0+:0000 0A(?: +\S+){5} +(\d+)`).FindAllStringSubmatch(string(sockets), -1) {
			for _, descriptor := range descriptors {
				if target, _ := os.Readlink(descriptor); target == "socket:["+listener[2]+"]" {
					port, _ := strconv.ParseUint(listener[1], 16, 16)
					return fmt.Sprint("http://127.0.0.1:", port)
				}
			}
		}
	}
	t.Fatal("source-controller does not listen")
	return ""
}
