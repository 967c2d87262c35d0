package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config/spelling"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// MissingReference is a rule.
var MissingReference = define(Rule{
	ID:  "missing-reference",
	Doc: "An object names another, or a key, port or listener of it, that will not be there in time.",
	Run: (*checker).references,
})

func (c *checker) references() {
	all := c.newCatalog()
	absent := map[object.ID][]use{}
	var order []object.ID
	for _, u := range all.uses {
		switch found := all.find(u.To); {
		case len(found) > 0:
			c.parts(all, u, found)
			c.inTime(u, found)
		case !u.Optional && !c.comesWithFlux(u):
			if absent[u.To] == nil {
				order = append(order, u.To)
			}
			absent[u.To] = append(absent[u.To], u)
		}
	}
	for _, id := range order {
		c.unmade(all, absent[id])
	}
	c.selectors(all)
}

// comesWithFlux is true of what a bootstrap makes: Flux's own objects, and the keys that no repository can hold for itself.
func (c *checker) comesWithFlux(u use) bool {
	inFlux := u.To.Namespace == c.Bootstrap.Namespace
	if u.To.Is(object.Secret) {
		isKey := slices.Contains(u.Field, "decryption") || u.by.ID.Is(object.GitRepository, object.OCIRepository) && c.IsLocal(u.by.ID)
		return inFlux && (isKey || u.To.Name == c.Bootstrap.Namespace)
	}
	return inFlux && reference.OfFlux(u.To)
}

// unmade reports, once, an object that nothing makes.
func (c *checker) unmade(all *catalog, uses []use) {
	// A chart may name what only some of its users need.
	uses = slices.DeleteFunc(uses, func(u use) bool {
		return u.by.Rendered != nil && (!u.Start && !u.by.FromValues(u.Field...) || c.MakesForItself(u.unit, u.by, u.Reference))
	})
	if len(uses) == 0 {
		return
	}
	u := uses[0]
	nearest, evidence := all.nearest(u)
	for _, other := range uses[1:] {
		if candidate, stronger := all.nearest(other); stronger > evidence {
			u, nearest, evidence = other, candidate, stronger
		}
	}
	f := about(u.by, fmt.Sprintf("%s names %s, which nothing in the repository makes", fieldName(u.Field), u.To), absentFix(u.To, nearest), u.Field...)
	if others := slices.CompactFunc(slices.Clone(uses), func(a, b use) bool { return a.by == b.by }); len(others) > 1 {
		f.Message += fmt.Sprintf("; %d objects name it", len(others))
	}
	switch unread, likely := c.unreadMaker(all, u); {
	case likely || unread != "" && evidence < misspelt && !reference.OnlyDeclared(u.To.GroupKind()):
		c.skip("references to what no manifest holds", "a unit that was not read may make it")
	case unread != "":
		c.warn(withCaveat(f, "unless "+unread+" does"))
	case evidence < shown || evidence < misspelt && !u.Needed() || c.Wrapped && evidence < misspelt:
		f.Severity = finding.Warning
		fallthrough
	default:
		c.add(f)
	}
}

// evidence says how plainly the repository shows that a reference is a mistake.
type evidence int

const (
	none evidence = iota
	// alike: something has a like name, but others use it.
	alike
	// shown: it has a like name or the same one elsewhere, and nothing uses it; or only the repository makes that kind.
	shown
	misspelt
)

// nearest finds what a reference was meant to name.
func (all *catalog) nearest(u use) (nearest object.ID, best evidence) {
	kin := all.byKind[u.To.GroupKind()]
	var names []string
	for _, t := range slices.Concat(kin, all.byKind[reference.Counterpart(u.To.GroupKind())]) {
		found, here := none, t.ID.Namespace == u.To.Namespace || t.ID.Namespace == "" || u.To.Namespace == ""
		switch idle := !all.used[t.ID] && t.unit != nil; {
		case t.ID.Kind != u.To.Kind:
			if here && t.ID.Name == u.To.Name {
				found = misspelt
			}
		case here && reference.Misspelt(u.To.Name, t.ID.Name):
			found = misspelt
		case here && reference.Near(u.To.Name, t.ID.Name):
			if found = alike; idle && sameApplication(t.unit, u.unit) && !reference.FromCluster(u.To.GroupKind()) {
				found = shown
			}
		case t.ID.Name == u.To.Name:
			if found = alike; idle || !u.To.Is(object.Secret, object.ConfigMap, object.ServiceAccount) {
				found = shown
			}
		}
		if here && t.ID.Kind == u.To.Kind {
			names = append(names, t.ID.Name)
		}
		if found > best {
			nearest, best = t.ID, found
		}
	}
	if len(kin) > 0 && reference.OnlyDeclared(u.To.GroupKind()) {
		best = max(best, shown)
	}
	if nearest.Name == "" && len(names) > 0 && (best > none || reference.FromCluster(u.To.GroupKind())) {
		nearest = object.New(u.To.GroupKind(), u.To.Namespace, spelling.Nearest(u.To.Name, names))
	}
	return nearest, best
}

// sameApplication reports whether two units are one, or a Kustomization and a release that it applies.
func sameApplication(a, b *repo.Unit) bool {
	top := func(u *repo.Unit) *repo.Unit {
		if u.ID.Is(object.HelmRelease) {
			return u.Parent
		}
		return u
	}
	return top(a) == top(b)
}

func absentFix(id, nearest object.ID) string {
	outside := "If it comes from outside the repository, declare it under standIns in bringup.yaml."
	switch {
	case nearest.Name == "":
		return "Add it, or correct the name. " + outside
	case nearest.Kind != id.Kind:
		return fmt.Sprintf("There is %s. Correct the kind.", nearest)
	case nearest.Name == id.Name:
		return fmt.Sprintf("There is %s. Make it in the namespace %s, or refer to it where it is. %s", nearest, id.Namespace, outside)
	}
	return fmt.Sprintf("The nearest is %s. Name that, or add this one. %s", nearest.Name, outside)
}

// unreadMaker names something that is not known offline and may make an object. Likely is set if it mentions the name.
func (c *checker) unreadMaker(all *catalog, u use) (maker string, likely bool) {
	for _, unit := range c.active {
		spec := unit.Spec()
		elsewhere := u.To.Namespace != "" && spec.TargetNamespace() != "" && spec.TargetNamespace() != u.To.Namespace && !repo.Unresolved(spec.TargetNamespace())
		switch {
		case unit.Known || spec.Remote() || unit.ID.Is(object.FluxInstance) || c.InstallsFlux(unit) || unit.Object == u.by:
		case unit.ID.Is(object.HelmRelease) && object.IsFlux(u.by.ID.Group) && u.To.Is(object.Secret, object.ConfigMap):
		case !elsewhere && object.PathTo(object.At(unit.Object.Object, "spec"), u.To.Name) != nil && !reference.OnlyDeclared(u.To.GroupKind()):
			return unit.ID.String(), true
		case !elsewhere:
			maker = unit.ID.String()
		}
	}
	for _, chart := range c.Bootstrap.Charts {
		if !chart.Known && !chart.CRDsOnly() && chart.HelmRelease == nil {
			maker = chart.String()
		}
	}
	for _, t := range all.byKind[u.To.GroupKind()] {
		if repo.Unresolved(t.ID.Name) && (t.ID.Namespace == u.To.Namespace || t.ID.Namespace == "") {
			maker = t.ID.String()
		}
	}
	return maker, false
}

// fieldName gives the last steps of a path, which are enough to tell the field.
func fieldName(path []string) string {
	var name string
	for _, step := range path[max(len(path)-4, 0):] {
		if strings.Trim(step, "0123456789") == "" {
			name += "[" + step + "]"
		} else {
			name += "." + step
		}
	}
	_, name, _ = strings.Cut(name, ".")
	return name
}
