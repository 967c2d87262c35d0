// Package progress shows what a run is doing: redrawn in place on a terminal, and as plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	redrawEvery = 100 * time.Millisecond
	// longestSilence is how long a brief log may say nothing while units are at work.
	longestSilence = 30 * time.Second
)

// Display is safe for concurrent use. After Close it prints plain lines. It redacts a text before it cuts it to fit.
type Display struct {
	// Brief leaves out the units and scenarios that go well. Set it before the first call.
	Brief bool

	mu    sync.Mutex
	out   io.Writer
	color bool
	began time.Time
	// size gives the terminal's columns and rows. It is nil when lines are plain.
	size  func() (int, int)
	drawn []string

	stage      string
	stageBegan time.Time
	meters     []meter
	units      []report.Unit
	// said holds the last line printed about each unit.
	said      map[string]string
	printedAt time.Time
}

type meter struct {
	label    string
	fraction float64
}

// New starts a display. Close it before printing anything else to the same terminal.
func New(w io.Writer) *Display {
	d := &Display{out: redact.Unwrap(w), color: Color(w), began: time.Now(), said: map[string]string{}}
	if fd, ok := terminal(w); ok {
		d.size = func() (int, int) {
			if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 && rows > 0 {
				return columns, rows
			}
			return 80, 24
		}
		go d.animate()
	}
	return d
}

// Color reports whether output to w should be coloured.
func Color(w io.Writer) bool {
	_, ok := terminal(w)
	return ok && os.Getenv("NO_COLOR") == ""
}

func terminal(w io.Writer) (fd int, ok bool) {
	file, ok := redact.Unwrap(w).(*os.File)
	if !ok {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd) && os.Getenv("TERM") != "dumb"
}

// Stage ends the current stage and begins the next.
func (d *Display) Stage(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keepStage()
	d.stage, d.stageBegan, d.meters = report.Line(redact.Text(name)), time.Now(), nil
	if d.size == nil {
		d.print(d.stage)
	}
}

// Note prints a line that stays.
func (d *Display) Note(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, line := range report.Lines(redact.Text(fmt.Sprintf(format, args...))) {
		d.print("  " + line)
	}
}

// Meter shows how far a long step has come, from 0 to 1.
func (d *Display) Meter(label string, fraction float64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !(fraction > 0) { // also NaN, from a total of zero
		fraction = 0
	}
	now := meter{report.Line(redact.Text(label)), min(fraction, 1)}
	// A label may carry an estimate in brackets, which changes while the step stays the same.
	i := slices.IndexFunc(d.meters, func(m meter) bool { return m.step() == now.step() })
	if d.size == nil && (i < 0 || int(d.meters[i].fraction*10) != int(now.fraction*10)) {
		d.print(fmt.Sprintf("  %s: %d%%", now.label, int(now.fraction*100)))
	}
	if i < 0 {
		d.meters = append(d.meters, now)
	} else {
		d.meters[i] = now
	}
}

func (m meter) step() string {
	step, _, _ := strings.Cut(m.label, " (")
	return step
}

// Units shows the current state of all units.
func (d *Display) Units(units []report.Unit) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.units = report.InOrder(redact.Value(units))
	if d.size != nil {
		return
	}
	ready := 0
	var busy []string
	for _, u := range d.units {
		failing := !u.Ready && len(u.Retries) > 0
		if news := describe(u); news != "" && news != d.said[u.ID] && (failing || !d.Brief) {
			d.said[u.ID] = news
			d.print("  " + report.Line(u.ID+" "+news))
		}
		if u.Ready {
			ready++
		} else if u.StartedAt != nil {
			busy = append(busy, u.ID)
		}
	}
	if d.Brief && len(busy) > 0 && time.Since(d.printedAt) > longestSilence {
		d.print(fmt.Sprintf("  %d of %d units Ready; waiting for %s", ready, len(d.units), report.Line(report.Some(busy, 3))))
	}
}

// describe changes only when something worth a line has happened to the unit.
func describe(u report.Unit) string {
	switch {
	case u.Ready && u.StartedAt != nil && u.ReadyAt != nil:
		return "is Ready after " + report.Duration(u.ReadyAt.Sub(*u.StartedAt))
	case u.Ready || u.Suspended:
		return "is " + string(u.State())
	case len(u.Retries) > 0:
		return "failed an attempt: " + u.Retries[len(u.Retries)-1]
	case u.StartedAt != nil:
		return "started"
	}
	return ""
}

// Scenario prints the outcome of a scenario.
func (d *Display) Scenario(s report.Scenario) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Brief && s.Status != report.Failed {
		return
	}
	_, color := s.Status.Mark()
	d.print("  " + color.Paint(d.color, string(s.Status)+":") + " " + report.Line(redact.Text(s.Name)))
}

// Close removes what was being redrawn. It may be called twice.
func (d *Display) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keepStage()
	d.write(d.erase())
	d.size = nil
}

// keepStage leaves a line for a stage that was only shown live.
func (d *Display) keepStage() {
	if d.size != nil && d.stage != "" {
		d.print(d.stage + " " + report.Dim.Paint(d.color, "("+report.Duration(time.Since(d.stageBegan))+")"))
	}
	d.stage = ""
}

// print writes a line that stays, above whatever is redrawn.
func (d *Display) print(line string) {
	d.printedAt = time.Now()
	clock := fmt.Sprintf("[%6s] ", report.Duration(time.Since(d.began)))
	d.write(d.erase() + report.Dim.Paint(d.color, clock) + line + "\n")
}

// write drops errors: a closed terminal must not stop a run from cleaning up.
func (d *Display) write(text string) {
	if text != "" {
		_, _ = io.WriteString(d.out, text)
	}
}
