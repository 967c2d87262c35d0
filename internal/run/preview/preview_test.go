package preview

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/run"
	"github.com/bringup-dev/bringup/internal/scenario/gateway"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStoredStateOpensByItsVersion(t *testing.T) {
	book := ledger.Ledger{Dir: t.TempDir()}
	must(t, os.CopyFS(book.Dir, os.DirFS("testdata/version-1")))
	previews, err := List(book)
	must(t, err)
	want := State{Version: 1, Name: "new-issuer", PID: 4242, Source: "/src/fleet", StartedIn: "/src", Revision: "0a1b2c3+4d5e6f", Gateway: "127.0.0.1:8443"}
	if len(previews) != 1 || previews[0].State != want || previews[0].Cluster.Env != "staging" || previews[0].Status(t.Context()).Health != Lost {
		t.Fatalf("got %+v, want the lost preview %+v", previews, want)
	}

	must(t, os.WriteFile(filepath.Join(previews[0].Cluster.Dir, stateFile), []byte(`{"version": 2}`), 0o600))
	previews, err = List(book)
	must(t, err)
	if _, err := previews[0].Sync(t.Context(), Request{}, nil); !strings.Contains(fmt.Sprint(err), "from a newer bringup") {
		t.Errorf("syncing a newer bringup's preview: %v", err)
	}
}

func TestWithNoNameOnlyTheFoldersOwnPreviewIsChosen(t *testing.T) {
	previews := []Preview{
		{State: State{Name: "a", Source: "/src/fleet", StartedIn: "/src"}},
		{State: State{Name: "b", Source: "/src/shop", StartedIn: "/src/shop"}},
		{State: State{Name: "c", Source: "/src/shop", StartedIn: "/src/shop"}},
	}
	for _, c := range []struct{ name, folder, want string }{
		{"", "/src/fleet/apps", "[a] <nil>"},
		{"", "/src", "[a] <nil>"},
		{"", "/src/fleet-2", "[] <nil>"},
		{"", "/src/shop", "[] this folder has several previews; choose one with --name: b, c"},
		{"c", "/elsewhere", "[c] <nil>"},
		{"d", "/src/fleet", "[] <nil>"},
	} {
		chosen, err := Choose(previews, c.name, c.folder)
		if got := fmt.Sprint(Names(chosen), err); got != c.want {
			t.Errorf("%q in %s: got %s, want %s", c.name, c.folder, got, c.want)
		}
	}
}

func TestAnOrderForAnotherClusterIsRefused(t *testing.T) {
	first := Request{Name: "a", GatewayPort: 8443, Options: run.Options{
		Dir: "/src/fleet", Env: "staging", Only: []string{"x", "y"}, Tags: "@slow", Overrides: config.Overrides{Provider: "embedded"},
	}}
	same, err := Request{Options: run.Options{Env: "staging", Only: []string{"y", "x"}}}.following(first)
	if must(t, err); same.Options.Dir != "/src/fleet" || same.Options.Overrides.Provider != "embedded" || same.Options.Tags != "" {
		t.Errorf("want the first request's cluster without its choice of scenarios, got %+v", same)
	}
	refusals := map[string]error{`cni "", not "none"`: first.fits(config.Settings{}, config.Settings{CNI: "none"})}
	for want, request := range map[string]Request{
		"the folder /src/fleet, not /src/shop":    {Options: run.Options{Dir: "/src/shop"}},
		"the environment staging, not production": {Options: run.Options{Env: "production"}},
		`--only "x,y", not x`:                     {Options: run.Options{Only: []string{"x"}}},
		`--path "", not apps`:                     {Options: run.Options{Path: "apps"}},
		`--allow-egress "", not nas`:              {Options: run.Options{Overrides: config.Overrides{AllowEgress: []string{"nas"}}}},
		"--gateway-port 8443, not 80":             {GatewayPort: 80},
	} {
		_, refusals[want] = request.following(first)
	}
	for want, err := range refusals {
		if !errors.As(err, &config.UsageError{}) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a usage error with %q", err, want)
		}
	}
}

func TestASocketWorksInAFolderWithALongPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	must(t, os.Mkdir(dir, 0o700))
	listener, err := listen(dir)
	must(t, err)
	conn, err := dial(t.Context(), dir)
	must(t, err)
	must(t, errors.Join(conn.Close(), listener.Close()))
	if _, err := os.Stat(filepath.Join(dir, socketFile)); err != nil {
		t.Errorf("the socket is not in its private folder: %v", err)
	}
}

func TestAConnectionGoesToThePortOfItsProtocol(t *testing.T) {
	ports := []gateway.Port{
		{Gateway: "edge/public", Number: 22}, {Gateway: "edge/public", Number: 80}, {Gateway: "edge/public", Number: 443},
		{Gateway: "team/private", Number: 8080}, {Gateway: "team/private", Number: 8443},
		{Gateway: "team/single", Number: 9000},
	}
	for _, c := range []struct {
		name   string
		secure bool
		want   int32
	}{{"", false, 80}, {"", true, 443}, {"private", false, 8080}, {"team/private", true, 8443}, {"single", true, 9000}, {"edge/private", true, 0}} {
		if got, err := choosePort(ports, c.name, c.secure); got.Number != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%+v: got %d, %v", c, got.Number, err)
		}
	}
}

func TestAGatewayPortInUseIsBadUsage(t *testing.T) {
	first, err := openGatewayPort(0, "")
	must(t, err)
	defer first.Close()
	if _, err := openGatewayPort(first.port(), ""); !errors.As(err, &config.UsageError{}) {
		t.Errorf("got %v", err)
	}
}

func TestASaveEndsTheSyncThatRuns(t *testing.T) {
	home := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(home, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	write("fleet/.gitignore", "*.log\n")
	write("fleet/bringup.yaml", "sources:\n  - url: https://git.example/apps\n    path: ../apps\n")
	write("apps/app.yaml", "1")
	p := Preview{State: State{Source: filepath.Join(home, "fleet")}, Cluster: ledger.Stored{Dir: t.TempDir()}}
	rounds, ended := make(chan context.Context, 9), make(chan error, 1)
	go func() {
		ended <- p.Watch(t.Context(), nil, func(ctx context.Context) error {
			rounds <- ctx
			<-ctx.Done()
			return ctx.Err()
		})
	}()
	round := <-rounds

	write("fleet/debug.log", "ignored")
	write("fleet/.app.yaml.swp", "typed, and not saved")
	if time.Sleep(4 * lookEvery); round.Err() != nil {
		t.Fatal("a file that is no part of the repository started a sync")
	}
	for _, saved := range []string{"fleet/app.yaml", "apps/app.yaml"} {
		write(saved, "2")
		select {
		case next := <-rounds:
			if !errors.Is(context.Cause(round), ErrSuperseded) {
				t.Errorf("the earlier sync ended with %v", context.Cause(round))
			}
			round = next
		case <-time.After(30 * time.Second):
			t.Fatalf("saving %s started no sync", saved)
		}
	}
	must(t, os.Remove(p.Cluster.Dir))
	if err := <-ended; !errors.Is(err, ErrGone) {
		t.Errorf("once the preview is gone: %v", err)
	}
}
