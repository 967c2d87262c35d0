package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestProductionPassesWithNoOtherArgument(t *testing.T) {
	text, log, err := commandLine(t, checkout, "call", "test", "--env", "production")
	if err != nil {
		t.Fatalf("%v\n%s", err, tail(log))
	}
	t.Log(text)
	wantText(t, text, nil, "PASS test production on kind", "13 of 13 units Ready")
}

func TestAFailingCallStillExportsItsReports(t *testing.T) {
	repository := newFleet(t)
	repository.setData(t, "blue", refusedKey)
	dir := string(repository)
	_, log, err := commandLine(t, dir, "-m", modulePath(t), "-c", "r=$(run --environment blue); $r | reports | export out; $r | assert")
	if err == nil {
		t.Fatal("the call passed")
	}
	wantText(t, log, nil, "the repository failed")
	r := readReport(t, dir, "out")
	if r.Verdict != "fail" || !slices.ContainsFunc(r.Findings, func(f finding) bool { return f.File == "apps/blue/settings.yaml" }) {
		t.Errorf("got %+v", r)
	}
	for _, name := range []string{"junit.xml", "report.html", "report.md"} {
		if _, err := os.Stat(filepath.Join(dir, "out", name)); err != nil {
			t.Error(err)
		}
	}
	if clusters := clustersIn(log); len(clusters) != 1 {
		t.Errorf("the export and the assertion should share one run; the log names the clusters %q", clusters)
	}
}

func TestASecondCallRunsAgain(t *testing.T) {
	repository := string(newFleet(t))
	t.Run("test, in one session", func(t *testing.T) {
		s := connect(t, repository)
		var summaries [2]string
		for i := range summaries {
			var err error
			summaries[i], err = s.call("test", args{"env": "blue"})
			wantText(t, summaries[i], err, "PASS")
		}
		must(t, s.Close()) // The log is whole after that.
		if clusters := clustersIn(s.log.String()); len(clusters) != 2 {
			t.Errorf("the log names the clusters %q", clusters)
		}
	})
	t.Run("run, in two sessions", func(t *testing.T) {
		var previous time.Time
		for range 2 {
			s := connect(t, repository)
			r := readReport(t, s.export(function(s.module(), "run", args{"environment": "blue"})))
			if r.Verdict != "pass" || !r.StartedAt.After(previous) {
				t.Errorf("got %+v, after a run that started at %s", r, previous)
			}
			previous = r.StartedAt
		}
	})
}

func TestOneFailingEnvironmentFailsAllAndKeepsEveryReport(t *testing.T) {
	repository := newFleet(t)
	repository.setData(t, "green", refusedKey)
	s := connect(t, string(repository))
	result := function(s.module(), "runAll", nil)
	dir := s.export(result)
	blue, green := readReport(t, dir, "blue"), readReport(t, dir, "green")
	if blue.Verdict != "pass" || green.Verdict != "fail" {
		t.Errorf("got %+v and %+v", blue, green)
	}
	if apart := blue.StartedAt.Sub(green.StartedAt).Abs(); apart.Seconds() >= min(blue.Seconds, green.Seconds) {
		t.Errorf("they did not run at the same time: they started %s apart", apart)
	}
	_, err := s.text(result.Select("assert"))
	wantError(t, err, "blue: pass", "green: fail")
}

func TestGate(t *testing.T) {
	repository := newFleet(t)
	repository.setData(t, "blue", refusedKey)
	s := connect(t, string(repository))

	text, err := s.call("gate", args{"env": "green", "from": "main"})
	wantText(t, text, err, "PASS")
	_, err = s.call("gate", args{"env": "blue", "fromSource": s.Host().Directory(string(newFleet(t)))})
	wantError(t, err, "the repository failed", "apps/blue/settings.yaml")
}
