package diagnose

import (
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report"
)

const quotedLogLines = 5

// Logs gives the end of a container's log, or "".
type Logs func(pod object.ID, container string) string

// DropUnproved drops the suspicions that the container's log does not bear out.
func (a *Assessment) DropUnproved(logs Logs) {
	a.Causes = slices.DeleteFunc(a.Causes, func(c Cause) bool {
		return c.ifLogSays != nil && !c.ifLogSays.MatchString(lastLines(logs(c.Subject, c.Container)))
	})
}

// ExcuseRefused takes the blame off each cause whose pod may have failed only because of the seal.
func (v *View) ExcuseRefused(causes []Cause, logs Logs) {
	for i := range causes {
		v.excuseRefused(&causes[i], func(pod object.ID) string { return logs(pod, causes[i].Container) })
	}
}

func lastLines(log string) string {
	lines := strings.Split(log, "\n")
	return strings.Join(lines[max(0, len(lines)-quotedLogLines):], "\n")
}

// QuoteLog adds the last lines of a log to a cause, and the fix that they point to.
func QuoteLog(cause *Cause, log string, blocked map[object.ID][]object.ID) {
	last := lastLines(log)
	cause.Message += "\nIts log ends:\n" + last
	// An image with one build is pulled whatever that is for.
	if flux.WrongProcessor.In(cause.Message) {
		cause.excuse(platformFix)
		return
	}
	if !flux.AsksForCRD.In(last) {
		return
	}
	cause.Fix = "It needs CRDs that are not there. Install them in a unit that this one depends on."
	if len(blocked) > 0 {
		cause.Fix += " They cannot come from a unit that waits for it, as these do: " +
			report.Some(names(slices.SortedFunc(maps.Keys(blocked), object.Compare)), 6) + "."
	}
}
