package bench

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bringup-dev/bringup/scripts/internal/command"
	"github.com/bringup-dev/bringup/scripts/internal/sandbox"
)

func TestSummaryShowsMedians(t *testing.T) {
	results := Results{
		Stock:  {{300, []Stage{{"create", 30}, {"wait", 270}}}, {200, []Stage{{"create", 10}, {"wait", 190}}}, {220, []Stage{{"create", 11}, {"wait", 209}}}},
		"kind": {{Seconds: 60}, {Seconds: 50}},
	}
	const want = `stock: 220.00 s, the median of [300.00 200.00 220.00]
    11.0 s  create
   209.0 s  wait
kind: 55.00 s, the median of [60.00 50.00], 4.0 times as fast as stock
`
	if got := results.Summary([]string{Stock, "kind"}); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestEachStageEndsWhereTheNextBegins(t *testing.T) {
	got, err := parseStages("100.5 create the cluster\n120 wait\n", time.Unix(150, 0))
	if err != nil || !slices.Equal(got, []Stage{{"create the cluster", 19.5}, {"wait", 30}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAWrongVerdictIsNotTimed(t *testing.T) {
	for _, c := range []struct {
		failing bool
		code    string
		timed   bool
	}{{false, "0", true}, {false, "1", false}, {true, "1", true}, {true, "0", false}, {true, "3", false}} {
		bin := t.TempDir()
		script := "#!/bin/sh\necho '{\"stages\": [{\"name\": \"create\", \"seconds\": 2}]}' >../report.json\nexit " + c.code
		if err := os.WriteFile(filepath.Join(bin, "bringup"), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
		run, err := Subject{Checkout: "../../..", Failing: c.failing}.Time(t.Context(), "kind", t.TempDir())
		if timed := err == nil && slices.Equal(run.Stages, []Stage{{"create", 2}}); timed != c.timed {
			t.Errorf("%+v: got %v, %v", c, run, err)
		}
	}
}

func TestTheStockBranchNamesNoOutsideSource(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	url, served, clone := gitURL(listener), t.TempDir(), t.TempDir()
	if err := copyRepository(t.Context(), "../../..", served, testBranch(url, sandbox.Mirror)...); err != nil {
		t.Fatal(err)
	}
	if err := serveGit(listener, served); err != nil {
		t.Fatal(err)
	}
	if err := command.Run(t.Context(), "git", "clone", url, clone); err != nil {
		t.Fatal(err)
	}
	sources, err := command.Output(t.Context(), "git", "-C", clone, "grep", " url: ", "clusters/production", "infrastructure")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(sources) {
		if !strings.Contains(line, url) && !strings.Contains(line, "oci://10.200.0.1:5000/") {
			t.Errorf("not redirected: %s", line)
		}
	}
}
