package repo

import (
	"sync/atomic"

	"github.com/bringup-dev/bringup/internal/config"
)

// MaxValues bounds the keys and values of all the objects of an environment, so that two revisions fit in 4 GB.
const MaxValues = 8_000_000

// budget counts the keys and values that have been read. Units are read side by side.
type budget struct{ spent atomic.Int64 }

// within reads a unit, unless the limit has been passed. The unit that passes it ends the reading.
func (b *budget) within(u *Unit, read func(*Unit) outcome) (out outcome) {
	if b.spent.Load() > MaxValues {
		return out
	}
	out = read(u)
	// A release that is read again gives back what it had.
	if b.spent.Add(valuesOf(out.objects)-valuesOf(u.Objects)) > MaxValues {
		out.err = config.Usagef("%s:%d: with %s, the environment has more than the limit of %d keys and values: "+
			"keep bulk data out of manifests, or in one text of a ConfigMap", u.File, u.Line, u.ID, MaxValues)
	}
	return out
}

func valuesOf(objects []*Object) (count int64) {
	for _, o := range objects {
		count += valuesIn(o.Object)
	}
	return count
}

func valuesIn(value any) int64 {
	count := int64(1)
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			count += 1 + valuesIn(field)
		}
	case []any:
		for _, item := range value {
			count += valuesIn(item)
		}
	}
	return count
}
