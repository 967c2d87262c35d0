package progress

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/bringup-dev/bringup/internal/report"
)

var (
	began = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	clock = regexp.MustCompile(`(?m)^\[ *[\d.ms]+\] | \([\d.]+s\)$`)
)

func expectLines(t *testing.T, text string, want ...string) {
	t.Helper()
	if got := strings.Split(strings.TrimSuffix(clock.ReplaceAllString(text, ""), "\n"), "\n"); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestALogGetsOneLineForEachThingThatHappened(t *testing.T) {
	var out bytes.Buffer
	d := New(&out)
	d.Stage("Waiting for Flux")
	u := report.Unit{ID: "HelmRelease/a/b"}
	for _, change := range []func(){
		func() {},
		func() { u.StartedAt = &began },
		func() { u.Message = "still installing" },
		func() { u.Retries = []string{"no\nroute"} },
		func() { u.Ready, u.ReadyAt = true, new(began.Add(12*time.Second)) },
	} {
		change()
		d.Units([]report.Unit{u})
		d.Units([]report.Unit{u})
	}
	d.Scenario(report.Scenario{Name: "a request passes", Status: report.Skipped})
	d.Close()
	d.Close()
	expectLines(t, out.String(), "Waiting for Flux", "  HelmRelease/a/b started", "  HelmRelease/a/b failed an attempt: no route",
		"  HelmRelease/a/b is Ready after 12s", "  skipped: a request passes")
}

func TestABriefLogHasOnlyFailuresAndBreaksALongSilence(t *testing.T) {
	var out bytes.Buffer
	d := New(&out)
	d.Brief = true
	d.Stage("Waiting for Flux")
	units := []report.Unit{{ID: "HelmRelease/a/done", Ready: true}, {ID: "HelmRelease/a/slow", StartedAt: &began}, {ID: "HelmRelease/a/later"}}
	d.Units(units)
	d.printedAt = began
	d.Units(units)
	units[1].Retries = []string{"no route"}
	d.Units(units)
	d.Scenario(report.Scenario{Name: "a secret arrives", Status: report.Passed})
	d.Scenario(report.Scenario{Name: "a request passes", Status: report.Failed})
	expectLines(t, out.String(), "Waiting for Flux", "  1 of 3 units Ready; waiting for HelmRelease/a/slow",
		"  HelmRelease/a/slow failed an attempt: no route", "  failed: a request passes")
}

func TestAMeterInALogSpeaksOnceInTenPercent(t *testing.T) {
	var out bytes.Buffer
	d := New(&out)
	for i, fraction := range []float64{math.NaN(), -1, 0.05, 0.25, 0.29, 1, 7} {
		d.Meter(fmt.Sprintf("compiling (%d left)", i), fraction)
	}
	expectLines(t, out.String(), "  compiling (0 left): 0%", "  compiling (3 left): 25%", "  compiling (5 left): 100%")
}

func TestUsersTextGivesNoCommandToATerminalOrRunner(t *testing.T) {
	var out bytes.Buffer
	d := New(&out)
	const text = "a\x1b[2J\r\n::error::forged ##[error]"
	d.Stage(text)
	d.Note("%s", text)
	d.Meter(text, 0)
	d.Units([]report.Unit{{ID: text, Retries: []string{text}}})
	d.Scenario(report.Scenario{Name: text})
	if found := regexp.MustCompile(`(?m)[\x1b\r]|^\s*::|##\[`).FindString(out.String()); found != "" || strings.Count(out.String(), "forged") != 6 {
		t.Errorf("%q is in:\n%s", found, &out)
	}
}

func TestLinesFromManyGoroutinesStayWhole(t *testing.T) {
	var out bytes.Buffer
	d := New(&out)
	var writers sync.WaitGroup
	for range 50 {
		writers.Go(func() { d.Note("one\ntwo") })
	}
	writers.Wait()
	expectLines(t, out.String(), slices.Repeat([]string{"  one", "  two"}, 50)...)
}

// screen is what a terminal shows. It knows the one code that a display without colour sends.
type screen struct{ lines []string }

var eraseCode = regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[J`)

func (s *screen) Write(text []byte) (int, error) {
	if code := eraseCode.FindSubmatch(text); code != nil {
		up, _ := strconv.Atoi(string(code[1]))
		s.lines = s.lines[:len(s.lines)-up]
	}
	s.lines = slices.AppendSeq(s.lines, strings.Lines(string(eraseCode.ReplaceAll(text, nil))))
	return len(text), nil
}

func (s *screen) String() string { return strings.Join(s.lines, "") }

func onTerminal(columns, rows int) (*Display, *screen) {
	s := &screen{}
	d := New(s)
	d.size = func() (int, int) { return columns, rows }
	return d, s
}

func TestATerminalIsRedrawnInPlaceAndKeepsOnlyWhatStays(t *testing.T) {
	d, s := onTerminal(80, 24)
	d.Stage("Waiting for Flux")
	d.Meter("pulling", 0.5)
	d.Units([]report.Unit{{ID: "Kustomization/a/later"}, {ID: "HelmRelease/a/b", StartedAt: new(d.began.Add(-3 * time.Second)), Message: "installing"}})
	d.stageBegan = d.began
	d.redraw(d.began)
	d.Note("a note")
	d.redraw(d.began)
	d.redraw(d.began)
	expectLines(t, s.String(), "  a note", "⠋ Waiting for Flux 0.0s", "  ██████████░░░░░░░░░░ 50% pulling",
		"  ⠋ HelmRelease/a/b 3.0s installing", "  - Kustomization/a/later waiting", "  0 of 2 units Ready")
	d.Close()
	if d.redraw(d.began) {
		t.Error("the display is still live after Close")
	}
	expectLines(t, s.String(), "  a note", "Waiting for Flux")
}

func TestTheLiveAreaFitsAnyWindowAndShowsUnitsAtWorkFirst(t *testing.T) {
	units := append(slices.Repeat([]report.Unit{{ID: "Kustomization/a/done", Ready: true, StartedAt: &began}}, 100),
		report.Unit{ID: "HelmRelease/a/busy", StartedAt: new(began.Add(time.Second)), Message: strings.Repeat("広", 200)})
	for _, size := range [][2]int{{1, 1}, {2, 2}, {10, 3}, {40, 5}, {80, 24}, {300, 200}} {
		d, s := onTerminal(size[0], size[1])
		d.Stage("Waiting")
		d.Units(units)
		d.redraw(time.Now())
		tooWide := func(line string) bool { return runewidth.StringWidth(line) >= max(size[0], 2) }
		if len(s.lines) >= size[1] || slices.ContainsFunc(s.lines, tooWide) {
			t.Errorf("this does not fit %v:\n%s", size, s)
		}
		if size[0] >= 40 && (!strings.Contains(s.String(), "a/busy") || !strings.Contains(s.String(), "100 of 101 units Ready")) {
			t.Errorf("%v shows:\n%s", size, s)
		}
	}
}
