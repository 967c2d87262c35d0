package report

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/finding"
)

// keeps reports whether now has every field and value of before.
func keeps(before, now any) bool {
	switch before := before.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range before {
			if current, ok := fields[key]; !ok || !keeps(value, current) {
				return false
			}
		}
		return true
	case []any:
		items, ok := now.([]any)
		ok = ok && len(items) == len(before)
		for i := 0; ok && i < len(before); i++ {
			ok = keeps(before[i], items[i])
		}
		return ok
	}
	return before == now
}

// The stored reports stand for the files that users have. Add to them; never write them again.
func TestStoredReportsStillOpenAndLoseNoField(t *testing.T) {
	paths, _ := filepath.Glob("testdata/stored/*.json")
	if len(paths) == 0 {
		t.Fatal("there is no stored report")
	}
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		r, err := Read(strings.NewReader(string(stored)))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		r.Conclude(finding.Policy{})
		var before, now any
		if json.Unmarshal(stored, &before) != nil || json.Unmarshal([]byte(written(t, WriteJSON, r)), &now) != nil || !keeps(before, now) {
			t.Errorf("%s is now written as:\n%s", path, written(t, WriteJSON, r))
		}
		if err := WriteFiles(t.TempDir(), r); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAFieldOfALaterReleaseIsPassedOver(t *testing.T) {
	if r, err := Read(strings.NewReader(`{"schemaVersion": 1, "cost": {"usd": 2}, "verdict": "fail"}`)); err != nil || r.Verdict != finding.Fail {
		t.Errorf("read %+v, %v", r, err)
	}
}
