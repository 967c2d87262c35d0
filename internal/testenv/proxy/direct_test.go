package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/source/fetch"
)

func TestAWebhookIsReachedAtTheProxysOwnAddress(t *testing.T) {
	p, err := New(t.Context(), fetch.New(t.TempDir(), config.Mirrors{}))
	if err == nil {
		err = p.ListenOnLoopback()
	}
	if err != nil {
		t.Fatal(err)
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(p.HandleDirect(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) })))
	for _, h2 := range []bool{false, true} {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: h2}}
		answer, err := client.Post("https://"+p.Address()+"/a", "text/plain", strings.NewReader("a"))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, answer.Body)
		if _ = answer.Body.Close(); answer.StatusCode != http.StatusAccepted {
			t.Errorf("%s answers %s", answer.Proto, answer.Status)
		}
	}
}
