package e2e

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"dagger.io/dagger"
)

func TestAWSCredentialsReachAWSAndNoLogOrReport(t *testing.T) {
	keyID, key, token := "AKIA"+rand.Text()[:16], rand.Text(), rand.Text()
	var signed atomic.Bool
	// As AWS does for a bad signature, it repeats the token in its refusal.
	aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Get("X-Amz-Security-Token")
		signed.Store(sent == token && strings.Contains(r.Header.Get("Authorization"), keyID))
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code><Message>x-amz-security-token:%s</Message></Error></ErrorResponse>", sent)
	}))
	defer aws.Close()

	s := connect(t, string(newFleet(t)))
	port := aws.Listener.Addr().(*net.TCPAddr).Port
	tunnel, err := s.Host().Service([]dagger.PortForward{{Frontend: port, Backend: port}}, dagger.HostServiceOpts{Host: "127.0.0.1"}).Start(t.Context())
	must(t, err)
	endpoint, err := tunnel.Endpoint(t.Context(), dagger.ServiceEndpointOpts{Scheme: "http"})
	must(t, err)
	module := function(s.module(), "withVariable", args{"name": "AWS_ENDPOINT_URL", "value": endpoint})
	module = function(module, "withAws", args{
		"region": "eu-west-1", "account": "111122223333", "accessKeyId": s.SetSecret("id", keyID),
		"secretAccessKey": s.SetSecret("key", key), "sessionToken": s.SetSecret("token", token),
	})

	result := function(module, "run", args{"environment": "blue", "provider": "eks"})
	reports := os.DirFS(s.export(result))
	_, runErr := s.text(result.Select("assert"))
	wantError(t, runErr, "no verdict", "SignatureDoesNotMatch")
	_, sweepErr := s.text(function(module, "sweep", args{"provider": "eks", "dryRun": true}))
	wantError(t, sweepErr, "SignatureDoesNotMatch")
	if !signed.Load() {
		t.Error("the requests were not signed with the credentials")
	}

	must(t, s.Close())
	seen := map[string]string{"the log": s.log.String(), "the error of run": runErr.Error(), "the error of sweep": sweepErr.Error()}
	files, err := fs.Glob(reports, "*")
	must(t, err)
	for _, name := range files {
		text, err := fs.ReadFile(reports, name)
		must(t, err)
		seen[name] = string(text)
	}
	for place, text := range seen {
		if strings.Contains(text, keyID) || strings.Contains(text, key) || strings.Contains(text, token) {
			t.Errorf("%s has a credential", place)
		}
	}
}
