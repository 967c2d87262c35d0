package redirect

import (
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/source/fetch"
	"github.com/bringup-dev/bringup/internal/testenv/proxy"
	"github.com/bringup-dev/bringup/internal/testenv/serve"
)

func redirector(t *testing.T) *Redirector {
	t.Helper()
	way, err := proxy.New(t.Context(), fetch.New(t.TempDir(), config.Mirrors{Registries: map[string]string{"public.test": "http://mirror.test/cache"}}))
	if err != nil {
		t.Fatal(err)
	}
	r := &Redirector{proxy: way}
	r.Route(&repo.Repository{}, &serve.Packed{Trees: []serve.Tree{{URL: "http://tree", Tree: &repo.Tree{
		Kind: object.GitRepository, URLs: []string{"forge.test/team/fleet"},
		Sources: []object.ID{object.New(object.GitRepository, "default", "root")}, Except: []object.ID{object.New(object.GitRepository, "default", "other-branch")},
	}}}})
	return r
}

func parse(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func rewritten(t *testing.T, r *Redirector, kind, name, spec string) map[string]any {
	t.Helper()
	source := parse(t, "{apiVersion: source.toolkit.fluxcd.io/v1, kind: "+kind+", metadata: {name: "+name+", namespace: default}, spec: {"+spec+"}}")
	r.rewrite(&unstructured.Unstructured{Object: source})
	return object.Map(source, "spec")
}

func TestWhatSourceControllerSees(t *testing.T) {
	const tree = "url: http://tree, ref: {branch: main}"
	hashed := regexp.MustCompile(`-[0-9a-f]{16}\.sources\.bringup\.invalid`)
	for _, c := range []struct{ kind, name, declared, want string }{
		{"GitRepository", "root", "url: https://moved.test/a, ref: {tag: v1}, verify: {mode: HEAD}, secretRef: {name: key}", tree},
		{"GitRepository", "from-a-chart", "url: 'ssh://git@Forge.test:2222/team/fleet.git/'", tree},
		{"GitRepository", "other-branch", "url: https://forge.test/team/fleet, ref: {branch: next}", "url: http://forge-test/team/fleet, ref: {branch: next}"},
		{"GitRepository", "longer", "url: https://ada:secret@forge.test/team/fleet2, verify: {mode: HEAD}", "url: http://forge-test/team/fleet2, verify: {mode: HEAD}"},
		{"OCIRepository", "mirrored", "url: oci://public.test/app, verify: {provider: cosign}, provider: aws", "url: oci://mirror-test/cache/app, insecure: true"},
		{"OCIRepository", "signed", "url: oci://own.test/app, verify: {provider: cosign}", "url: oci://own-test/app, insecure: true, verify: {provider: cosign}"},
		{"OCIRepository", "scoped", "url: oci://own.test/app, verify: {provider: notation}, secretRef: {name: a}", "url: oci://own.test/app, verify: {provider: notation}"},
		{"HelmRepository", "service", "url: http://charts.tools.svc, secretRef: {name: a}", "url: http://charts.tools.svc, secretRef: {name: a}"},
		{"HelmRepository", "short", "url: 'http://charts.default:8080/a'", "url: 'http://charts.default.svc:8080/a'"},
		{"Bucket", "short", "endpoint: 'minio.default:9000'", "endpoint: 'minio.default.svc:9000'"},
		{"Bucket", "outside", "endpoint: storage.test", "endpoint: storage.test"},
	} {
		got, _ := yaml.Marshal(rewritten(t, redirector(t), c.kind, c.name, c.declared))
		want, _ := yaml.Marshal(parse(t, "{"+c.want+"}"))
		if got := hashed.ReplaceAllString(string(got), ""); got != string(want) {
			t.Errorf("%s %s becomes\n%swant\n%s", c.kind, c.name, got, want)
		}
	}
}

func TestAMessageNamesTheRealServer(t *testing.T) {
	r := redirector(t)
	alias := object.String(rewritten(t, r, "GitRepository", "app", "url: ssh://git@forge.test/team/app"), "url")
	if got := r.restore("unable to clone '" + alias + "'"); got != "unable to clone 'ssh://git@forge.test/team/app'" {
		t.Error(got)
	}
}

func TestCredentialsThatWereSetAsideAreReported(t *testing.T) {
	r := redirector(t)
	rewritten(t, r, "HelmRepository", "public", "url: https://charts.test, provider: generic")
	if listed := r.StandIns(); listed != nil {
		t.Error(listed)
	}
	rewritten(t, r, "OCIRepository", "private", "url: oci://own.test/app, provider: aws")
	if r.StandIns() == nil {
		t.Error("nothing is listed")
	}
}
