package order

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/object"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// want checks the one finding, given as "severity rule" and parts of its text; with none given, that there is none.
func want(t *testing.T, facts *Facts, parts ...string) {
	t.Helper()
	findings := Prove(facts).Findings
	if len(findings) != min(len(parts), 1) {
		t.Fatalf("findings: %+v", findings)
	}
	for _, f := range findings {
		text := strings.Join([]string{string(f.Severity), f.Rule, f.Object.String(), f.Message, f.Fix}, " ")
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("%q lacks %q", text, part)
			}
		}
	}
}

func TestWhatMakesFluxWaitForAChart(t *testing.T) {
	const after = "dependsOn: [{name: operator}]"
	const check = "healthChecks: [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: chart, namespace: flux-system}]"
	for name, c := range map[string]struct {
		operator, user string
		finding        []string
	}{
		"wait":                       {"wait: true", after, nil},
		"a health check":             {check, after, nil},
		"a check of something else":  {strings.Replace(check, "chart", "other", 1), after, []string{OrderNotAwaited}},
		"dependsOn alone":            {"", after, []string{"error " + OrderNotAwaited, "operator:\n  wait: true"}},
		"wait alone":                 {"wait: true", "", []string{"error " + OrderNotDeclared, "- name: operator"}},
		"neither":                    {"", "", []string{"- name: operator", "wait: true"}},
		"a readyExpr with no status": {"wait: true", "dependsOn: [{name: operator, readyExpr: 'true'}]", []string{OrderNotDeclared}},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, cluster(unit(t, ks("operator"), c.operator, hr("chart")), unit(t, hr("chart"), "", widgetCRD), unit(t, ks("user"), c.user, widget)), c.finding...)
		})
	}
}

func TestWhatExistedBeforeFluxNeedsNoWait(t *testing.T) {
	facts := cluster(unit(t, ks("crds"), "", widgetCRD), unit(t, ks("user"), "", widget))
	want(t, facts, OrderNotDeclared)
	facts.Before[widgetCRD] = true
	want(t, facts)
}

func TestOnlyTheFirstUserInAChainIsNamed(t *testing.T) {
	second := object.New(widgetKind, "", "second")
	want(t, cluster(unit(t, ks("crds"), "", widgetCRD), unit(t, ks("first"), "", widget), unit(t, ks("second"), "dependsOn: [{name: first}]", second)),
		ks("first").String())
}

func TestAnUnknownSupplierIsAWarning(t *testing.T) {
	want(t, cluster(unit(t, ks("user"), "", widget)), "warning order-not-proved")
}

func TestAReleaseThatLostItsRaceIsJudgedByItsError(t *testing.T) {
	late := unit(t, hr("user"), "")
	late.Errors = []string{`resource mapping not found: no matches for kind "Widget" in version "example.com/v1"`}
	want(t, cluster(unit(t, hr("chart"), "", widgetCRD), late), OrderNotDeclared, "- name: chart")
}

func TestASecretThatAControllerMakesNeedsItsMakerHealthy(t *testing.T) {
	secret := object.New(object.Secret, "flux-system", "outputs")
	const user = "dependsOn: [{name: cloud}], postBuild: {substituteFrom: [{kind: Secret, name: outputs}]}"
	for spec, finding := range map[string][]string{"wait: true": nil, "": {OrderNotAwaited, secret.String()}} {
		facts := cluster(unit(t, ks("cloud"), spec, widget), unit(t, ks("user"), user))
		facts.Before[widgetCRD] = true
		facts.Present[secret] = Origin{Owners: []object.ID{object.New(widgetKind, "flux-system", widget.Name)}}
		want(t, facts, finding...)
	}
}

func TestAWebhookNeedsItsServerHealthy(t *testing.T) {
	server, configuration := object.New(object.Deployment, "flux-system", "webhook"), object.New(object.ValidatingWebhooks, "", "widgets")
	build := func(release, group string, selector *metav1.LabelSelector) *Facts {
		facts := cluster(unit(t, ks("operator"), "wait: true", hr("chart")), unit(t, hr("chart"), release, widgetCRD, server, configuration),
			unit(t, ks("user"), "dependsOn: [{name: operator}]", object.New(widgetKind, "flux-system", "sample")))
		facts.Present[configuration] = Origin{}
		facts.Webhooks = []Webhook{{Configuration: configuration, Servers: []object.ID{server}, ValidatingWebhook: admissionv1.ValidatingWebhook{
			Name: "check.example.com", NamespaceSelector: selector,
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{group}, Resources: []string{"widgets"}},
			}},
		}}}
		return facts
	}
	const hasty = "install: {disableWait: true}"
	want(t, build("", widgetKind.Group, nil))
	want(t, build(hasty, widgetKind.Group, nil), "error "+OrderNotAwaited, "check.example.com", "Remove install.disableWait")
	want(t, build(hasty, "*", nil), "warning "+OrderNotAwaited)
	want(t, build(hasty, "other.example", nil))
	want(t, build(hasty, widgetKind.Group, &metav1.LabelSelector{MatchLabels: map[string]string{"checked": "yes"}}))
}

func TestAHookNeedsItsCRD(t *testing.T) {
	for spec, found := range map[string][]string{"dependsOn: [{name: crds}]": nil, "": {OrderNotDeclared, widgetCRD.Name}} {
		release := unit(t, hr("user"), spec)
		release.Hooks = []object.ID{widget}
		want(t, cluster(unit(t, hr("crds"), "", widgetCRD), release), found...)
	}
}

func TestAnImpersonatedAccountNeedsItsRights(t *testing.T) {
	binding, admin := object.New(object.RoleBinding, "flux-system", "tenant"), object.New(object.ClusterRole, "", "admin")
	early := object.New(object.ClusterRoleBinding, "", "early")
	grant := func(binding object.ID, account, resource string) Grant {
		return Grant{binding, admin, []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "flux-system", Name: account}},
			[]rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{""}, Resources: []string{resource}}}}
	}
	late := []string{"error " + OrderNotDeclared, "the rights that ServiceAccount/flux-system/tenant gets from " + binding.String()}
	for name, c := range map[string]struct {
		spec  string
		other Grant
		found []string
	}{
		"no wait":                         {"", Grant{}, late},
		"a wait":                          {"dependsOn: [{name: rights}]", Grant{}, nil},
		"the same rights, early":          {"", grant(early, "tenant", "configmaps"), nil},
		"other rights, early":             {"", grant(early, "tenant", "pods"), late},
		"early rights of another account": {"", grant(early, "other", "*"), late},
	} {
		t.Run(name, func(t *testing.T) {
			facts := cluster(unit(t, ks("rights"), "", binding),
				unit(t, ks("user"), "serviceAccountName: tenant, "+c.spec, object.New(object.ConfigMap, "flux-system", "settings")))
			facts.Present[binding], facts.Present[admin], facts.Present[early] = Origin{}, Origin{}, Origin{}
			facts.Before[admin], facts.Before[early] = true, true
			facts.Grants = []Grant{grant(binding, "tenant", "*"), c.other}
			want(t, facts, c.found...)
			// A parent applies a tenant's rights before its Kustomization.
			facts.Units[0].Inventory = []object.ID{ks("user"), binding}
			facts.Units[1].Unstructured = unit(t, ks("user"), "serviceAccountName: tenant").Unstructured
			want(t, facts)
		})
	}
}

func TestTwoWritersMustAgree(t *testing.T) {
	id := object.New(object.Deployment, "flux-system", "web")
	release := func(name, spec string) Unit {
		u := unit(t, hr(name), "", id)
		u.Rendered = []*unstructured.Unstructured{unit(t, id, spec).Unstructured}
		return u
	}
	first := release("first", "replicas: 1, containers: [{name: a, image: one}]")
	want(t, cluster(first, release("second", "paused: false, containers: [{name: b, image: two}, {name: a, image: one}]")))
	want(t, cluster(first, release("second", "containers: [{name: a, image: two}]")), TwoOwners, "spec.containers.a.image")
}
