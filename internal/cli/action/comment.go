package action

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	// groupFile lies beside a report, and holds the input group of the step that made it.
	groupFile     = "group.txt"
	tokenVariable = "BRINGUP_ACTION_TOKEN"
	pageSize      = 100
)

// comment sums up the reports of a group, in the job's summary and in one comment on the pull request.
func (s Step) comment(ctx context.Context, in inputs) error {
	redact.Add(s.Getenv(tokenVariable))
	reports, err := readGroup(in["dir"], in["group"])
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := report.WriteComment(&text, overall(in["result"], reports), reports); err != nil {
		return err
	}
	var event struct {
		PullRequest struct {
			Number int
			Head   struct{ SHA string }
		} `json:"pull_request"`
	}
	payload, _ := os.ReadFile(s.Getenv("GITHUB_EVENT_PATH"))
	if json.Unmarshal(payload, &event) == nil && event.PullRequest.Number != 0 {
		marker := fmt.Sprintf("<!-- bringup %x -->\n", sha256.Sum256([]byte(in["group"])))
		footer := fmt.Sprintf("\n<sub>For %s. [The run](%s/%s/actions/runs/%s) has the whole reports.</sub>\n",
			event.PullRequest.Head.SHA, s.Getenv("GITHUB_SERVER_URL"), s.Getenv("GITHUB_REPOSITORY"), s.Getenv("GITHUB_RUN_ID"))
		if err := s.upsert(ctx, event.PullRequest.Number, marker, marker+text.String()+footer); err != nil {
			fmt.Fprintf(s.Log, "::notice title=bringup::No comment was written (%s). That takes pull-requests: write, which a fork's pull request never has. The job summary has the text.\n",
				report.Line(err.Error()))
		}
	}
	return s.appendTo("GITHUB_STEP_SUMMARY", text.String())
}

func readGroup(dir, group string) (reports []*report.Report, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "report.json" {
			return err
		}
		if its, err := os.ReadFile(filepath.Join(filepath.Dir(path), groupFile)); err != nil || string(its) != group {
			return nil //nolint:nilerr // It is another's.
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		result, err := report.Read(bytes.NewReader(data))
		reports = append(reports, result)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // No job got as far as a report.
	}
	return reports, err
}

// overall follows the result of the job that decides, since a job that died has left no report.
func overall(result string, reports []*report.Report) finding.Verdict {
	has := func(verdict finding.Verdict) bool {
		return slices.ContainsFunc(reports, func(r *report.Report) bool { return r.Verdict == verdict })
	}
	switch {
	case result == "success", result == "" && has(finding.Pass) && !has(finding.Fail) && !has(finding.NoVerdict):
		return finding.Pass
	case has(finding.Fail):
		return finding.Fail
	}
	return finding.NoVerdict
}

// upsert edits the comment that starts with a marker, or else adds one. A person's comment is never edited.
func (s Step) upsert(ctx context.Context, number int, marker, body string) error {
	for page := 1; ; page++ {
		var comments []struct {
			ID   int64
			Body string
			User struct{ Type string }
		}
		if err := s.api(ctx, http.MethodGet, fmt.Sprintf("%d/comments?per_page=%d&page=%d", number, pageSize, page), "", &comments); err != nil {
			return err
		}
		for _, c := range comments {
			if c.User.Type == "Bot" && strings.HasPrefix(c.Body, strings.TrimSpace(marker)) {
				return s.api(ctx, http.MethodPatch, fmt.Sprint("comments/", c.ID), body, new(any))
			}
		}
		if len(comments) < pageSize {
			return s.api(ctx, http.MethodPost, fmt.Sprint(number, "/comments"), body, new(any))
		}
	}
}

// api sends a request about the repository's issues.
func (s Step) api(ctx context.Context, method, path, body string, answer any) error {
	var payload []byte
	if body != "" {
		payload, _ = json.Marshal(map[string]string{"body": body})
	}
	address := s.Getenv("GITHUB_API_URL") + "/repos/" + s.Getenv("GITHUB_REPOSITORY") + "/issues/" + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.Getenv(tokenVariable))
	request.Header.Set("Accept", "application/vnd.github+json")
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New("GitHub answered " + response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
