package action

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
)

type comment struct {
	ID   int
	Body string
	User struct{ Type string }
}

// forge has the comments of pull request 7.
type forge struct {
	comments []comment
	readOnly bool
}

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, page := comment{ID: len(f.comments)}, 0
	sent.User.Type = "Bot"
	_ = json.NewDecoder(r.Body).Decode(&sent)
	_, _ = fmt.Sscan(r.FormValue("page"), &page)
	switch request := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/repos/owner/fleet/issues/"); {
	case r.Header.Get("Authorization") != "Bearer the-token" || f.readOnly && r.Method != http.MethodGet:
		w.WriteHeader(http.StatusForbidden)
	case request == "GET 7/comments":
		_ = json.NewEncoder(w).Encode(f.comments[min(len(f.comments), (page-1)*pageSize):min(len(f.comments), page*pageSize)])
	case request == "POST 7/comments":
		f.comments = append(f.comments, sent)
	default:
		_, _ = fmt.Sscanf(request, "PATCH comments/%d", &sent.ID)
		f.comments[sent.ID].Body = sent.Body
	}
	_, _ = fmt.Fprint(w, "{}")
}

func (f *forge) run(t *testing.T, result string, reports map[string]*report.Report) (summary string) {
	t.Helper()
	server, temp := httptest.NewServer(f), t.TempDir()
	defer server.Close()
	for name, r := range reports {
		r.SchemaVersion = report.SchemaVersion
		if err := report.WriteFiles(filepath.Join(temp, name), r); err != nil {
			t.Fatal(err)
		}
		_ = os.WriteFile(filepath.Join(temp, name, groupFile), []byte(filepath.Dir(name)), 0o600)
	}
	_ = os.WriteFile(temp+"/event", []byte(`{"pull_request": {"number": 7}}`), 0o600)
	in, _ := json.Marshal(inputs{"command": "comment", "dir": temp, "group": "test", "result": result})
	env := map[string]string{InputsVariable: string(in), tokenVariable: "the-token", "GITHUB_EVENT_PATH": temp + "/event",
		"GITHUB_API_URL": server.URL, "GITHUB_REPOSITORY": "owner/fleet", "GITHUB_STEP_SUMMARY": temp + "/summary"}
	if code, err := (Step{Getenv: func(name string) string { return env[name] }, Log: t.Output()}).Run(t.Context()); code != 0 || err != nil {
		t.Fatalf("got %d, %v", code, err)
	}
	text, _ := os.ReadFile(temp + "/summary")
	return string(text)
}

func TestOneCommentHasTheDiffAndTheVerdictAndIsUpdatedInPlace(t *testing.T) {
	fault := finding.Finding{Rule: "crash-loop", Severity: finding.Error, Message: "it keeps ending"}
	reports := map[string]*report.Report{
		"test/diff":    {Command: "diff", Verdict: finding.Pass, Change: &report.Change{From: "main", To: "bump"}},
		"test/staging": {Command: "test", Env: "staging", Verdict: finding.Fail, Findings: []finding.Finding{fault}},
		"other/edge":   {Command: "test", Env: "edge", Verdict: finding.Fail},
	}
	f := &forge{comments: make([]comment, 150)}
	f.run(t, "failure", reports)
	first := f.comments[150].Body
	for _, want := range []string{"bringup: FAIL", "it keeps ending", "`main` → `bump`"} {
		if !strings.Contains(first, want) || strings.Contains(first, "edge") {
			t.Errorf("it should have %q, and nothing of another group:\n%s", want, first)
		}
	}
	// A person has quoted it.
	f.comments[0].Body = first
	delete(reports, "test/staging")
	if f.run(t, "failure", reports); !strings.Contains(f.comments[150].Body, "bringup: NO VERDICT") {
		t.Errorf("with a job that died:\n%s", f.comments[150].Body)
	}
	if f.run(t, "success", reports); len(f.comments) != 151 || f.comments[0].Body != first || !strings.Contains(f.comments[150].Body, "bringup: PASS") {
		t.Errorf("there are %d comments, and the last is:\n%s", len(f.comments), f.comments[len(f.comments)-1].Body)
	}
}

func TestAForkGetsTheSummary(t *testing.T) {
	f := &forge{readOnly: true}
	if summary := f.run(t, "success", nil); len(f.comments) > 0 || !strings.Contains(summary, "bringup: PASS") {
		t.Errorf("got %v and %q", f.comments, summary)
	}
}

func TestJobsThatDifferOnlyInTheirRunnerKeepTheirReports(t *testing.T) {
	nameOn := func(image string) string {
		return inputs{"command": "test"}.artifactName(Step{Getenv: func(name string) string { return map[string]string{"ImageOS": image}[name] }}.place())
	}
	if a, b := nameOn("ubuntu22"), nameOn("ubuntu24"); a == b {
		t.Errorf("both are %s", a)
	}
}
