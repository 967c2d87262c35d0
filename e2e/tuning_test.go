//go:build e2e

package e2e

import (
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

func TestEachFailureFixtureHasTheSameVerdictUntuned(t *testing.T) {
	long(t)
	providers := map[string]string{"races": "embedded"}
	for provider, names := range map[string]string{"embedded": "01 02 03 04 09 12 14 namespace all", "kind": "05 13 workloads slow-database"} {
		for name := range strings.FieldsSeq(names) {
			providers[name+"-broken"], providers[name+"-sound"] = provider, provider
		}
	}
	for _, env := range slices.Sorted(maps.Keys(providers)) {
		t.Run(env, func(t *testing.T) {
			code := 1
			if strings.HasSuffix(env, "-sound") {
				code = 0
			}
			fixturetest.BothWays(t, code, "test", fixturetest.Path(t, "fixtures/failures"), "--env", env, "--provider", providers[env], "--timeout", "10m", "--skip-check")
		})
	}
}

// slowDatabase returns a copy of the failure fixtures whose database's image comes late, and the mirror that delays it.
func slowDatabase(t *testing.T, delay time.Duration) (dir, mirror string) {
	t.Helper()
	upstream, err := url.Parse(os.Getenv("BRINGUP_MIRROR"))
	if err != nil || upstream.Scheme != "http" {
		t.Skip("it slows a local mirror down, and BRINGUP_MIRROR names none")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(upstream.Hostname(), "0"))
	if err != nil {
		t.Skip("the mirror is not on this machine:", err)
	}
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	due := sync.OnceValue(func() time.Time { return time.Now().Add(delay) })
	server := &httptest.Server{Listener: listener, Config: &http.Server{ReadHeaderTimeout: time.Minute}}
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if rest, slow := strings.CutPrefix(r.URL.Path, "/v2/slow/"); slow {
			r.URL.Path = "/v2/library/" + rest
			select {
			case <-time.After(time.Until(due())):
			case <-r.Context().Done():
			}
		}
		proxy.ServeHTTP(w, r)
	})
	server.Start()
	t.Cleanup(server.Close)
	dir = fixturetest.Copy(t, "fixtures/failures")
	fixturetest.Edit(t, dir, "slow-database/database/database.yaml", "busybox:", "slow/busybox:")
	return dir, server.URL
}

func TestAMigrationOutlastsASlowPullOfItsDatabase(t *testing.T) {
	dir, mirror := slowDatabase(t, 20*time.Second)
	fixturetest.Bringup(t, "test", dir, "--env", "slow-database-sound", "--mirror", mirror, "--timeout", "10m").WantCode(0)
}

// The pull outlasts the application's fourth crash, and no Job keeps the run waiting.
func TestAnApplicationOutlastsASlowPullOfItsDatabase(t *testing.T) {
	long(t)
	dir, mirror := slowDatabase(t, 50*time.Second)
	fixturetest.Edit(t, dir, "slow-database/shop/shop.yaml", "backoffLimit: 5", "suspend: true")
	fixturetest.Edit(t, dir, "slow-database/sound/flux.yaml", "  wait: true\n", "")
	fixturetest.Bringup(t, "test", dir, "--env", "slow-database-sound", "--mirror", mirror, "--timeout", "10m").WantCode(0)
}

func TestATimeoutDuringAPullGivesNoVerdict(t *testing.T) {
	long(t)
	dir, mirror := slowDatabase(t, time.Hour)
	run := fixturetest.Bringup(t, "test", dir, "--env", "slow-database-sound", "--mirror", mirror, "--timeout", "150s")
	run.WantCode(3).WantErrors().WantOutput("image slow/busybox:1.37 was being pulled")
}

func TestAMigrationAndAnApplicationWithNoDatabaseFail(t *testing.T) {
	long(t)
	failure(t, "slow-database-broken").WantCode(1).WantErrors(
		fixturetest.Culprit{Rule: diagnose.JobFailed, Object: fluxKustomization + "shop", Says: []string{"backoff limit"}},
		fixturetest.Culprit{Rule: diagnose.CrashLoop, Object: fluxKustomization + "shop", Says: []string{"Deployment/default/shop"}},
	)
}
