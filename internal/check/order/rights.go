package order

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/bringup-dev/bringup/internal/flux"
	"github.com/bringup-dev/bringup/internal/object"
)

// rightsUses lists the bindings and roles by which an impersonated account may write the unit's objects.
func (p *prover) rightsUses(unit flux.Spec) []use {
	account, impersonates := unit.ServiceAccount()
	if !impersonates {
		return nil
	}
	grants := slices.DeleteFunc(slices.Clone(p.cluster.Grants), func(g Grant) bool { return !g.includes(account) })
	var list []use
	for _, id := range p.Objects(unit.ID) {
		var late []use
		for _, grant := range grants {
			if !grant.allows(id, p.cluster.Resources[id.GroupKind()]) {
				continue
			}
			needed := []use{rightsUse(id, account, grant.Binding), rightsUse(id, account, grant.Role)}
			// One grant that is sure to be there is enough.
			if !slices.ContainsFunc(needed, func(u use) bool { return !p.isOrdered(unit.ID, u) }) {
				late = nil
				break
			}
			if late == nil {
				late = needed
			}
		}
		list = append(list, late...)
	}
	return list
}

func rightsUse(by, account, supplied object.ID) use {
	u := plainUse(by, supplied)
	u.what = "the rights that " + account.String() + " gets from " + supplied.String()
	return u
}

func (g Grant) includes(account object.ID) bool {
	groups := append(serviceaccount.MakeGroupNames(account.Namespace), user.AllAuthenticated)
	return slices.ContainsFunc(g.Subjects, func(s rbacv1.Subject) bool {
		switch s.Kind {
		case rbacv1.GroupKind:
			return slices.Contains(groups, s.Name)
		case rbacv1.UserKind:
			return s.Name == serviceaccount.MakeUsername(account.Namespace, account.Name)
		}
		return s.Name == account.Name && (s.Namespace == account.Namespace || s.Namespace == "" && g.Binding.Namespace == account.Namespace)
	})
}

func (g Grant) allows(id object.ID, resource string) bool {
	inScope := g.Binding.Namespace == "" || g.Binding.Namespace == id.Namespace
	return inScope && slices.ContainsFunc(g.Rules, func(r rbacv1.PolicyRule) bool {
		return fits(r.Verbs, "create") && fits(r.APIGroups, id.Group) && fits(r.Resources, resource)
	})
}

// fits reports whether a list of a rule has a value, or a wildcard.
func fits(list []string, value string) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*") || slices.Contains(list, "*/*")
}
