package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/bringup-dev/bringup/internal/report"
)

const (
	barWidth = 20
	// maxRows leaves the lines above in view on a tall terminal too.
	maxRows = 24
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// row is a line of the live area: a coloured sign, text, and a dim note.
type row struct {
	color            report.Color
	sign, text, note string
}

func (d *Display) animate() {
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for d.redraw(time.Now()) {
		<-ticker.C
	}
}

// redraw reports whether the display is still live.
func (d *Display) redraw(now time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.size == nil {
		return false
	}
	columns, height := d.size()
	frame := d.erase()
	// The cursor needs a row, and a full line would wrap on some terminals.
	for _, r := range d.rows(now, min(height-1, maxRows)) {
		head := runewidth.Truncate(r.sign+" "+r.text, columns-1, "…")
		line := runewidth.Truncate(strings.TrimRight(head+" "+r.note, " "), columns-1, "…")
		d.drawn = append(d.drawn, line)
		if note, ok := strings.CutPrefix(line, head); ok && strings.HasPrefix(head, r.sign) {
			line = r.color.Paint(d.color, r.sign) + head[len(r.sign):] + report.Dim.Paint(d.color, note)
		}
		frame += line + "\n"
	}
	d.write(frame)
	return true
}

// erase returns the codes that clear the live area, which has more rows if the window became narrower.
func (d *Display) erase() string {
	if len(d.drawn) == 0 {
		return ""
	}
	columns, _ := d.size()
	rows := 0
	for _, line := range d.drawn {
		rows += 1 + max(runewidth.StringWidth(line)-1, 0)/columns
	}
	d.drawn = nil
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", rows)
}

func (d *Display) rows(now time.Time, height int) []row {
	spin := string(spinner[int(now.Sub(d.began)/redrawEvery)%len(spinner)])
	var rows []row
	if d.stage != "" {
		rows = append(rows, row{report.Yellow, spin, d.stage, report.Duration(now.Sub(d.stageBegan))})
	}
	for _, m := range d.meters {
		if m.fraction < 1 {
			full := int(m.fraction * barWidth)
			bar := "  " + strings.Repeat("█", full) + strings.Repeat("░", barWidth-full)
			rows = append(rows, row{report.Green, bar, fmt.Sprintf("%2d%% %s", int(m.fraction*100), m.label), ""})
		}
	}
	rows = append(rows, d.unitRows(now, spin, height-len(rows))...)
	return rows[:min(len(rows), height)]
}

// unitRows lists the units that fit; those at work come before those that wait or are done.
func (d *Display) unitRows(now time.Time, spin string, height int) []row {
	if len(d.units) == 0 || height < 1 {
		return nil
	}
	count := map[report.State]int{}
	for _, u := range d.units {
		count[u.State()]++
	}
	total := row{report.Dim, " ", fmt.Sprintf("%d of %d units Ready", count[report.Ready], len(d.units)), ""}
	if count[report.Ready]+count[report.Suspended] == len(d.units) {
		return []row{total}
	}
	shown := slices.Clone(d.units)
	if len(shown) >= height {
		priority := []report.State{report.NotReady, report.Waiting, report.Blocked, report.Ready, report.Suspended}
		slices.SortStableFunc(shown, func(a, b report.Unit) int {
			return slices.Index(priority, a.State()) - slices.Index(priority, b.State())
		})
		shown = shown[:height-1]
		total.note = fmt.Sprintf("(%d not shown)", len(d.units)-len(shown))
	}
	var rows []row
	for _, u := range shown {
		rows = append(rows, unitRow(u, now, spin))
	}
	return append(rows, total)
}

func unitRow(u report.Unit, now time.Time, spin string) row {
	sign, color := u.State().Mark()
	note := string(u.State())
	switch {
	case u.Ready:
		note = strings.TrimPrefix(describe(u), "is ")
	case u.State() == report.NotReady && u.StartedAt != nil:
		sign, note = spin, report.Duration(now.Sub(*u.StartedAt))+" "+u.Message
		if u.FailedAttempts == 0 {
			color = report.Yellow
		}
	}
	return row{color, "  " + sign, report.Line(u.ID), report.Line(note)}
}
