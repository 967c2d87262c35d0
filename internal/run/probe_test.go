package run

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
)

func TestABusyAPIServerIsNotGone(t *testing.T) {
	busy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	defer busy.Close()
	stopped := httptest.NewTLSServer(nil)
	stopped.Close()
	// Docker's proxy accepts a connection to a port whose server has stopped, and then closes it.
	proxied := httptest.NewUnstartedServer(nil)
	proxied.Config.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.Close() }
	proxied.Start()
	defer proxied.Close()

	for server, want := range map[*httptest.Server]bool{busy: false, stopped: true, proxied: true} {
		client, err := kube.New(&rest.Config{Host: "https://" + server.Listener.Addr().String(), TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
		if err != nil {
			t.Fatal(err)
		}
		for probe := (&Cluster{Client: client}).probeAPIServer(t.Context()); err == nil; time.Sleep(50 * time.Millisecond) {
			_, err = probe()
		}
		if isGone(err) != want {
			t.Errorf("gone is %t for: %v", !want, err)
		}
	}
}
