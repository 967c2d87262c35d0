package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

// Differences lists the charts, the images and the CRDs that change, and then each other object, by unit.
func (c *Change) Differences() []report.Difference {
	edits := slices.DeleteFunc(slices.Clone(c.edits), c.unread)
	secrets := secretsOf(edits)
	var crds, objects []report.Difference
	for _, e := range edits {
		o := e.object()
		d := report.Difference{Kind: report.ObjectKind, Name: o.ID.String(), Action: report.ActionOf(e.old != nil, e.now != nil), File: o.File, Line: o.Line}
		if u := c.unitOf(e); u != nil {
			d.Unit = u.ID.String()
		}
		switch {
		case o.ID.Is(object.CRD):
			if d = describeCRD(d, e); d.Action != "" {
				crds = append(crds, d)
			}
		case e.old == nil || e.now == nil:
			objects = append(objects, d)
		default:
			if d.Fields, d.Folded = c.fieldsOf(e, secrets); len(d.Fields)+d.Folded > 0 {
				objects = append(objects, d)
			}
		}
	}
	return inOrder(slices.Concat(c.charts(), images(edits), crds, objects))
}

func (c *Change) fieldsOf(e edit, secrets secrets) (list []report.Field, folded int) {
	for _, f := range differing(field{from: e.old.Object, to: e.now.Object}) {
		isPath := func(path []string) bool { return slices.Equal(path, f.path) }
		if f.isChurn() || e.now.Rendered != nil && slices.ContainsFunc(e.now.Rendered.Random, isPath) {
			folded++
			continue
		}
		shown := report.Field{Path: f.name}
		shown.File, shown.Line = c.cause(e, f)
		// A Secret's annotations may repeat its data.
		if e.now.ID.Is(object.Secret) && f.path[0] != "type" && f.name != "metadata.name" && !slices.Contains(f.path, "labels") {
			f.from, f.to = masked(f.from), masked(f.to)
			shown.From, shown.To = text(f.from), text(f.to)
		} else {
			shown.From, shown.To = f.texts()
			shown.From, shown.To = secrets.hide(f.from, shown.From), secrets.hide(f.to, shown.To)
		}
		list = append(list, shown)
	}
	if e.old.Ciphertext != e.now.Ciphertext {
		list = append(list, report.Field{Path: "its encrypted values", From: redact.Mask, To: redact.Mask, File: e.now.File, Line: e.now.Line})
	}
	return list, folded
}

func masked(value any) any {
	if value == nil {
		return nil
	}
	return redact.Mask
}

// cause finds the line behind a field. In a rendered object that is a value which changed with it, or else the chart's version.
func (c *Change) cause(e edit, f field) (file string, line int) {
	if e.now.Rendered == nil || e.old.Rendered == nil || e.now.Rendered.Release.Release == nil || e.old.Rendered.Release.Release == nil {
		return e.now.Place(f.path...)
	}
	return c.causeInRelease(e.old.Rendered.Release, e.now.Rendered.Release, f)
}

func (c *Change) causeInRelease(old, now *repo.Unit, f field) (file string, line int) {
	values := differing(field{from: old.Release.Values, to: now.Release.Values})
	for _, value := range values {
		for _, leaf := range object.Leaves(value.to) {
			if leaf == text(f.to) || len(leaf) > 3 && strings.Contains(text(f.to), leaf) && !strings.Contains(text(f.from), leaf) {
				return c.After.PlaceOfValue(now.Object, value.path...)
			}
		}
	}
	switch {
	case old.Release.Digest != now.Release.Digest:
		return placeOfChart(c.After, now)
	case len(values) > 0:
		return c.After.PlaceOfValue(now.Object, values[0].path...)
	}
	return now.Place(append(differing(field{from: old.Object.Object, to: now.Object.Object}), field{})[0].path...)
}

// Once joins the differences of several environments. One that only some of them have says which.
func Once(byEnvironment map[string][]report.Difference) (all []report.Difference) {
	index := map[string]int{}
	for _, env := range slices.Sorted(maps.Keys(byEnvironment)) {
		for _, d := range byEnvironment[env] {
			key := fmt.Sprintf("%#v", d)
			if _, seen := index[key]; !seen {
				index[key], all = len(all), append(all, d)
			}
			all[index[key]].Environments = append(all[index[key]].Environments, env)
		}
	}
	for i, d := range all {
		if len(d.Environments) == len(byEnvironment) {
			all[i].Environments = nil
		}
	}
	return inOrder(all)
}

func inOrder(all []report.Difference) []report.Difference {
	order := []string{"chart", "image", "CRD", report.ObjectKind}
	slices.SortStableFunc(all, func(a, b report.Difference) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), cmp.Compare(a.Unit, b.Unit))
	})
	return all
}

// Unread lists the units that the change may alter, and whose objects are missing from the differences.
func (c *Change) Unread() (list []report.NotChecked) {
	touched := c.Touched()
	for _, n := range slices.Concat(c.After.NotChecked, c.Before.NotChecked) {
		_, is := touched.Units[object.Parse(n.What)]
		if (is || touched.All != "") && !slices.ContainsFunc(list, func(other report.NotChecked) bool { return other.What == n.What }) {
			list = append(list, n)
		}
	}
	return list
}
