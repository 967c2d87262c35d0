package change_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/change"
	"github.com/bringup-dev/bringup/internal/finding"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/report"
)

const entry = "clusters/test/units.yaml"

// between compares a repository with a copy that has some replacements, as pairs of texts.
func between(t *testing.T, archive string, edits ...string) *change.Change {
	t.Helper()
	edited := archive
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(edited, edits[i]) {
			t.Fatalf("the repository does not hold %q", edits[i])
		}
		edited = strings.ReplaceAll(edited, edits[i], edits[i+1])
	}
	before, _ := rt.Load(t, rt.New(t, archive), "test")
	after, _ := rt.Load(t, rt.New(t, edited), "test")
	return change.Between(before, after)
}

func app(documents ...string) string {
	return rt.File(entry, rt.Kustomization("a", "")) + rt.File("a/a.yaml", append(documents, rt.ConfigMap("default/stays", ""))...)
}

// release is a repository whose release has its values on line 8 and on.
func release(values string, templates ...string) string {
	return app("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: flux-system}\nspec:\n  interval: 1m\n"+
		"  chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: flux-system}}}\n  values:\n"+values) +
		rt.File("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n") + rt.File("web/templates/all.yaml", templates...)
}

func workload(kind, name, more string) string {
	return rt.Object("apps/v1", kind, name, "spec: {"+more+" selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, "+
		"spec: {containers: [{name: web, image: 'shop/web:1.0', args: [--serve, --port=80]}]}}}")
}

func claim(name string) string {
	return rt.Object("v1", "PersistentVolumeClaim", name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}")
}

func crd() string {
	return rt.Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", "spec: {group: example.com, names: {kind: Widget, plural: widgets}, "+
		"scope: Namespaced, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, "+
		"properties: {size: {type: integer}, zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}}}]}")
}

func shown(t *testing.T, c *change.Change) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteSummary(&out, &report.Report{Command: "diff", Change: &report.Change{Differences: c.Differences()}}, false, report.Verbose); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheDiffOfABump(t *testing.T) {
	labelled := func(name string) string { return name + ", labels: {helm.sh/chart: 'web-{{ .Chart.Version }}'}" }
	repository := release("    replicas: 2\n    login: open-sesame\n", workload("Deployment", labelled("web"), "replicas: {{ .Values.replicas }},"),
		rt.ConfigMap(labelled("settings"), "k: v"), rt.Object("v1", "Secret", "web", "stringData: {login: '{{ .Values.login }}'}"), crd())
	got := shown(t, between(t, repository, "1.0.0", "1.1.0", "web:1.0", "web:1.1", "--port=80]", "--port=80, --strict]", "replicas: 2", "replicas: 1",
		"open-sesame", "open-barley", "size: {type", "colour: {type"))
	rest := got
	for _, want := range []string{"chart web (HelmRelease/flux-system/web): 1.0.0 → 1.1.0", "image shop/web: 1.0 → 1.1", "CRD widgets.example.com: changed; gains spec.colour; loses spec.size",
		"! Deployment/flux-system/web", "spec.replicas  # a/a.yaml:8\n  -     2\n  +     1\n", "containers[web].args  # web/Chart.yaml:3\n  +     --strict\n",
		"stringData.login", "only version labels or checksums: 1 object"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, got)
		}
	}
	if strings.Contains(got, "open-") || strings.Contains(got, "helm.sh/chart") {
		t.Errorf("a secret or a version label shows:\n%s", got)
	}
}

func TestAGeneratedFileIsComparedLineByLine(t *testing.T) {
	repository := app() + rt.File("a/kustomization.yaml", "namespace: default\nconfigMapGenerator: [{name: settings, files: [app.ini]}]\n") + rt.File("a/app.ini", "first = 1\nsecond = 2\n")
	if got := shown(t, between(t, repository, "second = 2", "second = 3")); !strings.Contains(got, "-     second = 2\n  +     second = 3") || strings.Contains(got, "first") {
		t.Errorf("got:\n%s", got)
	}
}

func TestWhatIsForeseen(t *testing.T) {
	const templates = "serviceName: db, volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}],"
	set, web, data := workload("StatefulSet", "default/db", templates), workload("Deployment", "default/web", ""), claim("default/data")
	widget := rt.Object("example.com/v1", "Widget", "default/w", "spec: {zone: east, size: 1}")
	namespace := rt.Object("v1", "Namespace", "shop", "")
	kept := "data, annotations: {helm.sh/resource-policy: keep}"
	folder := release("    a: b\n") + rt.File("web/crds/a.yaml", crd())
	source := app() + rt.File("clusters/test/sync.yaml", strings.Replace(rt.Kustomization("flux-system", ""), "./flux-system", "./clusters/test", 1),
		rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/flux-system", "spec: {interval: 1m, url: 'https://git.example/fleet', ref: {branch: main}}"))
	for name, tc := range map[string]struct {
		repository string
		edits      []string
		// want is the findings, as "severity rule object", and says a part of their text.
		want, says string
	}{
		"a selector":                  {app(web), []string{"app: web", "app: shop"}, "error immutable-field Kustomization/flux-system/a", "spec.selector.matchLabels.app of Deployment/default/web"},
		"a selector, forced":          {app(web), []string{"app: web", "app: shop", "prune: true", "prune: true, force: true"}, "", ""},
		"a claim template":            {app(set), []string{"1Gi", "2Gi"}, "error immutable-field Kustomization/flux-system/a", "volumeClaimTemplates"},
		"the same size and a default": {app(set), []string{"1Gi", "1024Mi", "serviceName: db", "serviceName: db, podManagementPolicy: OrderedReady"}, "", ""},
		"a claim grows":               {app(data), []string{"2Gi", "3Gi"}, "", ""},
		"a claim shrinks":             {app(data), []string{"2Gi", "1Gi"}, "error immutable-field Kustomization/flux-system/a", "storage"},
		"a claim is forced":           {app(data), []string{"WriteOnce", "WriteMany", "prune: true", "prune: true, force: true"}, "error state-destroyed PersistentVolumeClaim/default/data", "accessModes"},
		"a rule of a CRD":             {app(crd(), widget), []string{"zone: east", "zone: west"}, "error immutable-field Kustomization/flux-system/a", "spec.zone"},
		"a claim is renamed":          {app(data), []string{"name: data", "name: books"}, "error state-removed PersistentVolumeClaim/default/data", "object: PersistentVolumeClaim/default/data"},
		"with no pruning":             {app(data), []string{"name: data", "name: books", "prune: true", "prune: false"}, "", ""},
		"a StatefulSet is renamed":    {app(set), []string{"name: db,", "name: postgres,"}, "error state-removed PersistentVolumeClaim/default/data-db-0", "orphaned"},
		"a StatefulSet is removed":    {app(set), []string{set, ""}, "", ""},
		"an empty namespace":          {app(namespace), []string{namespace, ""}, "warning state-removed Namespace/shop", "a/a.yaml:2"},
		"a namespace with claims": {app(namespace, strings.Replace(set, "default", "shop", 1)), []string{namespace, ""},
			"error state-destroyed PersistentVolumeClaim/shop/data-db-0,warning state-removed Namespace/shop", "Namespace/shop is deleted"},
		"a Kustomization is renamed": {app(data), []string{"name: a,", "name: b,"}, "error state-destroyed Kustomization/flux-system/b", "prune: false"},
		"a release moves": {release("    a: b\n", claim("default/data")), []string{"interval: 1m\n", "interval: 1m\n  targetNamespace: default\n"},
			"error state-destroyed PersistentVolumeClaim/default/data,warning state-destroyed HelmRelease/flux-system/web", "a/a.yaml:6 it is deleted and made again"},
		"its chart is renamed, and keeps the claim": {release("    a: b\n", claim(kept)), []string{"name: web\n", "name: shop\n"},
			"warning state-destroyed HelmRelease/flux-system/web", "is now named shop"},
		"a value drops a claim": {release("    keep: true\n", "{{ if .Values.keep }}\n", claim("data"), "{{ end }}\n"), []string{"keep: true", "keep: false"},
			"error state-removed PersistentVolumeClaim/flux-system/data", "a/a.yaml:8"},
		"a chart keeps its version": {release("    a: b\n", rt.ConfigMap("c", "k: v")), []string{"k: v", "k: w"}, "error chart-not-upgraded HelmRelease/flux-system/web", "web/Chart.yaml:3"},
		"or follows the revision":   {release("    a: b\n", rt.ConfigMap("c", "k: v")), []string{"k: v", "k: w", "chart: ./web", "chart: ./web, reconcileStrategy: Revision"}, "", ""},
		"a crds folder":             {folder, []string{"1.0.0", "1.1.0", "size:", "weight:"}, "warning stale-crd HelmRelease/flux-system/web", "server-side apply"},
		"that is replaced":          {folder, []string{"1.0.0", "1.1.0", "size:", "weight:", "interval: 1m\n", "interval: 1m\n  upgrade: {crds: CreateReplace}\n"}, "", ""},
		"a stored version":          {app(crd()), []string{"name: v1,", "name: v2,"}, "error stored-version Kustomization/flux-system/a", "drops the version v1"},
		"a kind of a known group":   {app(crd(), widget), []string{"kind: Widget, metadata", "kind: Gadget, metadata"}, "error missing-kind Kustomization/flux-system/a", "Gadget"},
		"a kind of another":         {app(web), []string{web, widget}, "warning missing-kind Kustomization/flux-system/a", "Widget"},
		"the root's branch":         {source, []string{"branch: main", "branch: mian"}, "warning source-not-rehearsed GitRepository/flux-system/flux-system", "spec.ref.branch"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			var text string
			for _, f := range between(t, tc.repository, tc.edits...).Foreseen() {
				got, text = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Object)), text+fmt.Sprintln(f.Place(), f.Message, f.Fix)
			}
			if slices.Sort(got); strings.Join(got, ",") != tc.want || !strings.Contains(text, tc.says) {
				t.Errorf("got %q:\n%s", got, text)
			}
		})
	}
	if f := change.Deleted("staging", nil); fmt.Sprint(f.Severity, " ", f.Rule) != "error environment-removed" {
		t.Errorf("got %+v", f)
	}
}

func TestWhatAChangeTouches(t *testing.T) {
	unit := func(name, spec string, documents ...string) string {
		return rt.File("clusters/test/"+name+".yaml", rt.Kustomization(name, spec)) + rt.File(name+"/a.yaml", documents...)
	}
	repository := unit("crds", "", crd()) +
		unit("widgets", "dependsOn: [{name: crds}]", rt.Object("example.com/v1", "Widget", "default/w", "spec: {size: 1}")) +
		unit("settings", "", rt.ConfigMap("default/settings", "colour: red")) +
		unit("web", "", strings.Replace(workload("Deployment", "default/web", ""), "args:", "envFrom: [{configMapRef: {name: settings}}], args:", 1)) +
		unit("quota", "", rt.Object("v1", "ResourceQuota", "kube-public/q", "spec: {hard: {pods: '9'}}")) +
		unit("public", "", "# A comment.\n", rt.ConfigMap("kube-public/c", "")) + rt.File("bringup.yaml", "timeout: 1m\n")
	for _, tc := range []struct{ old, with, want string }{
		{"size: 1}", "size: 2}", "crds flux-system widgets"},
		{"zone:", "region:", "crds flux-system widgets"},
		{"colour: red", "colour: blue", "flux-system settings web"},
		{"web:1.0", "web:1.1", "flux-system settings web"},
		{"'9'", "'1'", "flux-system public quota"},
		{"A comment", "Another", ""},
		{"timeout: 1m", "timeout: 2m", "the settings changed"},
	} {
		c := between(t, repository, tc.old, tc.with)
		touched := c.Touched()
		names := []string{touched.All}
		for _, u := range touched.Select(c.After, c.Before)[0].Units() {
			names = append(names, u.ID.Name)
		}
		if slices.Sort(names); strings.TrimSpace(strings.Join(names, " ")) != tc.want {
			t.Errorf("%s: got %q, want %q", tc.with, names, tc.want)
		}
	}
}

func TestOnlyTheOldRevisionsOwnFaultIsInherited(t *testing.T) {
	fault := func(message string) finding.Finding {
		return finding.Finding{Rule: "a", Severity: finding.Error, Message: message}
	}
	brought, inherited := between(t, app()).Split([]finding.Finding{fault("web 1.1.0 needs a CRD"), fault("it needs a namespace")}, []finding.Finding{fault("web 1.0.0 needs a CRD")})
	if len(brought) != 1 || len(inherited) != 1 || brought[0].Message != "it needs a namespace" {
		t.Errorf("got %+v and %+v", brought, inherited)
	}
}
