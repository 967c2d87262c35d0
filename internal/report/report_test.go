package report

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/bringup-dev/bringup/internal/finding"
)

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of place in:\n%s", part, text)
		}
	}
}

func plainSummary(w io.Writer, r *Report) error { return WriteSummary(w, r, false, Verbose) }

func TestCriticalPath(t *testing.T) {
	check := func(r *Report, want ...string) {
		t.Helper()
		if got := slices.Sorted(maps.Keys(criticalPath(r.Units))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("the path is %v, want %v", got, want)
		}
	}
	check(passing(), root, controllers, release, configs)
	check(failing(), root, controllers, release)
	slow := passing()
	slow.Units[1].ReadyAt = at(55)
	check(slow, root, bystander)
}

func TestSummaryHasTheCauseFirstAndTheVerdictLast(t *testing.T) {
	text := written(t, plainSummary, failing())
	inOrder(t, text, "error: "+release, "certs/release.yaml:12", "force: true", "Blocked by the above (2)", "v1.0.0 → v2.0.0", "Stand-ins")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	inOrder(t, lines[len(lines)-1], "FAIL", "2 of 5 units Ready", "containers did not run")
}

func TestABlockedScenarioIsACauseOnlyWhereNoFindingIs(t *testing.T) {
	r := failing()
	r.Scenarios[0].Blocked = true
	if text := written(t, plainSummary, r); strings.Contains(text, "failed: all is Ready") || !strings.Contains(text, "✗ all is Ready") {
		t.Errorf("it should be listed, and not as a cause:\n%s", text)
	}
	r.Findings = nil
	inOrder(t, written(t, plainSummary, r), "failed: all is Ready", "not Ready: "+release)
}

func TestSummaryGivesNoCommandToATerminalOrRunner(t *testing.T) {
	for _, text := range hostile {
		for line := range strings.SplitSeq(written(t, plainSummary, tainted(text)), "\n") {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("the line %q is a command", line)
			}
		}
	}
}

func TestFilesAreWrittenAndReadBack(t *testing.T) {
	dir, want := filepath.Join(t.TempDir(), "new"), passing()
	want.SchemaVersion, want.Findings = SchemaVersion, []finding.Finding{}
	if err := WriteFiles(dir, want); err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, name := range []string{"report.json", "junit.xml", "report.html", "report.md"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if texts[name] = string(text); err != nil || !strings.Contains(texts[name], "containers did not run") {
			t.Errorf("%s lacks the stand-in: %v", name, err)
		}
	}
	got, err := Read(strings.NewReader(texts["report.json"]))
	for i, u := range want.Units {
		want.Units[i].DependsOn = append([]string{}, u.DependsOn...)
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v\nwant %+v", got, err, want)
	}
}

func TestAnEmptyReportIsWrittenWithEmptyLists(t *testing.T) {
	if err := WriteFiles(t.TempDir(), &Report{}); err != nil {
		t.Fatal(err)
	}
	inOrder(t, written(t, WriteJSON, &Report{}), `"schemaVersion": 1`, `"units": []`, `"findings": []`, `"scenarios": []`, `"standIns": []`)
}

func TestReadRefusesOtherFiles(t *testing.T) {
	for _, text := range []string{"", "<xml/>", "{}", `{"schemaVersion": 2}`} {
		if _, err := Read(strings.NewReader(text)); err == nil {
			t.Errorf("%q was read as a report", text)
		}
	}
}

func TestAnnotations(t *testing.T) {
	r := failing()
	r.Findings[0].File, r.Findings[0].Message, r.Findings[0].Trail = "a,b:c.yaml", "100% wrong", nil
	want := `::error title=HelmRelease/certs/certs [release-failed],file=a%2Cb%3Ac.yaml,line=12::100%25 wrong%0AFix: Add:%0A  force: true
::error title=Scenario failed%3A all is Ready,file=features/order.feature,line=3::not Ready: HelmRelease/certs/certs
::warning title=[unused-manifest],file=old.yaml::nothing includes it%0AFix: Remove it.
`
	if got := written(t, WriteAnnotations, r); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if got := written(t, WriteAnnotations, passing()); got != "" {
		t.Errorf("a clean run has annotations: %s", got)
	}
}

func TestHostileTextForgesNoAnnotation(t *testing.T) {
	for _, text := range hostile {
		got := written(t, WriteAnnotations, tainted(text))
		if strings.Count(got, "\n") != 4 || strings.Contains(got, "\r") {
			t.Errorf("want four lines:\n%s", got)
		}
		for line := range strings.Lines(got) {
			if properties := strings.Split(line, "::")[1]; strings.Count(properties, ",") > 2 || strings.HasSuffix(properties, ",line=1") {
				t.Errorf("a property was forged: %s", line)
			}
		}
	}
}
