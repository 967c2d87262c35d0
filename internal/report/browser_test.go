//go:build e2e

package report

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/finding/rule"
)

// seen is what testdata/inspect.html reads off a page.
type seen struct {
	Title, Text             string
	Elements, Links         []string
	Loaded, Overflow, Boxes int
	Bars                    map[string]struct {
		From, To int
		Color    string
	}
}

func browse(t *testing.T, reports map[string]*Report) map[string]seen {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("chromium is not on PATH; on Debian: apt-get install chromium")
	}
	result := make(chan map[string]seen, 1)
	mux := http.NewServeMux()
	mux.Handle("/inspect.html", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a page asked for %s", r.URL) })
	mux.HandleFunc("/reports/{name}", func(w http.ResponseWriter, r *http.Request) {
		if err := WriteHTML(w, reports[r.PathValue("name")]); err != nil {
			t.Error(err)
		}
	})
	mux.HandleFunc("/seen", func(_ http.ResponseWriter, r *http.Request) {
		var pages map[string]seen
		if err := json.NewDecoder(r.Body).Decode(&pages); err != nil {
			t.Error(err)
		}
		result <- pages
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	// No name resolves, so the browser reaches only this server.
	browser := exec.CommandContext(ctx, chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir(),
		server.URL+"/inspect.html?"+strings.Join(slices.Collect(maps.Keys(reports)), ","))
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox") // Chromium has no sandbox for root
	}
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		_ = browser.Wait()
	}()
	select {
	case pages := <-result:
		return pages
	case <-ctx.Done():
		t.Fatal("the browser gave no answer")
		return nil
	}
}

func TestThePageInABrowser(t *testing.T) {
	reports := map[string]*Report{"pass": passing(), "fail": failing(), "harmless": tainted("x"), "narrow": tainted(strings.Repeat("w", 300))}
	for i, text := range hostile {
		reports[fmt.Sprint("hostile", i)] = tainted(text)
	}
	pages := browse(t, reports)

	t.Run("it loads nothing and fits its window", func(t *testing.T) {
		for name := range reports {
			page := pages[name]
			outside := slices.DeleteFunc(slices.Clone(page.Links), func(link string) bool {
				return link == "data:," || strings.HasPrefix(link, "#") || strings.HasPrefix(link, rule.Page+"#")
			})
			if page.Loaded > 0 || len(outside) > 0 || page.Overflow > 0 || page.Text == "" {
				t.Errorf("%s loaded %d resources, links to %v, and is %d pixels too wide", name, page.Loaded, outside, page.Overflow)
			}
		}
	})
	t.Run("a finding leads to its rule", func(t *testing.T) {
		if links := pages["fail"].Links; !slices.Contains(links, rule.Page+"#release-failed") {
			t.Errorf("the page links to %v", links)
		}
	})
	t.Run("the verdict and the cause come first", func(t *testing.T) {
		inOrder(t, pages["fail"].Text, "FAIL", "containers did not run", "Cause", "certs/release.yaml:12", "Add:\n  force: true",
			"v1.0.0 → v2.0.0", "Dependencies", "Timeline", "the upgrade failed", "Retries", "no route", "Scenarios", "no proxy runs",
			"nothing includes it", "being moved", "the node is simulated", "it is never fetched", "Warning UpgradeFailed")
		if pass := pages["pass"]; !strings.HasPrefix(pass.Title, "PASS") || strings.Contains(pass.Text, "Cause") || pass.Boxes != 5 {
			t.Errorf("%q has %d boxes that hold their labels, and reads:\n%s", pass.Title, pass.Boxes, pass.Text)
		}
	})
	t.Run("bars stand at their times, and the critical path stands out", func(t *testing.T) {
		bars := pages["pass"].Bars
		for id, want := range map[string][2]int{controllers: {5, 50}, bystander: {5, 25}, configs: {75, 100}} {
			if got := bars[id]; got.From != want[0] || got.To != want[1] {
				t.Errorf("%s spans %+v, want %v percent", id, got, want)
			}
		}
		if bars[release].Color != bars[configs].Color || bars[release].Color == bars[bystander].Color {
			t.Errorf("the colours do not mark the critical path: %+v", bars)
		}
		if broken := pages["fail"].Bars[release]; broken.To != 100 || broken.Color == bars[release].Color {
			t.Errorf("a unit that never became Ready has the bar %+v", broken)
		}
	})
	t.Run("hostile text stays text", func(t *testing.T) {
		for i, text := range hostile {
			page := pages[fmt.Sprint("hostile", i)]
			if !slices.Equal(page.Elements, pages["harmless"].Elements) || !strings.HasPrefix(page.Title, "FAIL") {
				t.Errorf("%q changed the page's elements", text)
			}
			inOrder(t, page.Text, "is immutable"+visible(text), "UpgradeFailed"+visible(text))
		}
	})
}
