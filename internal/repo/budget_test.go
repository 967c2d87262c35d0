package repo

import (
	"errors"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
)

func TestReadingStopsAtTheLimitOnValues(t *testing.T) {
	quarter := []*Object{newObject(map[string]any{"spec": make([]any, MaxValues/4-3)})}
	read := func(*Unit) outcome { return outcome{objects: quarter, known: true} }
	unit := func(had []*Object) *Unit { return &Unit{Object: newObject(map[string]any{}), Objects: had} }
	var b budget
	for i, had := range [][]*Object{nil, nil, nil, nil, quarter} {
		if out := b.within(unit(had), read); !out.known || out.err != nil {
			t.Fatalf("reading %d is within the limit, and gave %v", i, out.err)
		}
	}
	if out := b.within(unit(nil), read); !errors.As(out.err, &config.UsageError{}) {
		t.Errorf("the unit that passes the limit gave %v", out.err)
	}
	if out := b.within(unit(nil), read); out.known {
		t.Error("a unit beyond the limit was read")
	}
}
