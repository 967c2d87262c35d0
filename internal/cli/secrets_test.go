package cli

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/config"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/report"
)

var planted = regexp.MustCompile(`(?i)planted|cGxhbnRl|UExBTlRF|80 76 65 78`)

// everyOutput runs each command that needs no cluster on a broken repository, and returns all that they print and store.
func everyOutput(t *testing.T, dir string) map[string]string {
	t.Helper()
	outputs, reports := map[string]string{}, t.TempDir()
	for _, line := range []string{"check", "check -o json", "check -o sarif", "graph", "graph -o json", "graph -o dot", "graph -o mermaid", "init --dry-run",
		"test --env test --provider embedded --report-dir " + reports} {
		var stdout, stderr strings.Builder
		code := Run(t.Context(), append(strings.Fields(line), dir), &stdout, &stderr)
		outputs[line], outputs[line+" (stderr)"] = stdout.String(), stderr.String()
		if !strings.HasPrefix(line, "graph") && !strings.HasPrefix(line, "init") && code != exitFailed {
			t.Fatalf("%s must find a fault, and exits %d:\n%s%s", line, code, &stdout, &stderr)
		}
	}
	for _, name := range report.Files() {
		data, err := os.ReadFile(filepath.Join(reports, name))
		if err != nil {
			t.Fatal(err)
		}
		outputs[name] = string(data)
	}
	for _, name := range []string{"check -o json", "check -o sarif", "graph -o json", "report.json"} {
		if !json.Valid([]byte(outputs[name])) {
			t.Errorf("%s is no JSON:\n%s", name, outputs[name])
		}
	}
	if err := xml.Unmarshal([]byte(outputs["junit.xml"]), new(any)); err != nil {
		t.Errorf("junit.xml: %v", err)
	}
	if _, err := config.Parse([]byte(outputs["init --dry-run"])); err != nil {
		t.Errorf("init writes a file that cannot be read: %v", err)
	}
	return outputs
}

func wantNothingPlanted(t *testing.T, outputs map[string]string) {
	t.Helper()
	for name, text := range outputs {
		for line := range strings.Lines(text) {
			if planted.MatchString(line) {
				t.Errorf("%s has: %s", name, line)
			}
		}
	}
}

func TestNoBuildErrorQuotesASecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: default}\n"
	const listed = "resources: [s.yaml]\n"
	var units, files string
	for i, c := range []struct{ kustomization, file string }{
		{"", secret + "stringData: {p: *PLANTED1z}"},
		{"", secret + "stringData: {p: !!int PLANTED2z}"},
		{"", secret + "stringData: {p: {PLANTED3z}}"},
		{"", secret + "stringData: {p: {{PLANTED4z}}}"},
		{"", secret + "stringData: {[PLANTED5z]: a}"},
		{"", secret + "stringData: PLANTED6z"},
		{"", secret + "stringData: [PLANTED7z, ~]"},
		{"", secret + "data: {p: PLANTED8z!, q: PLANTED9z}"},
		{"", secret + "stringData: {p: a,PLANTED 10}"},
		{"", secret + "stringData:\n  p: \"PLANTED11z\\q\""},
		{"", "apiVersion: v1\nkind: Secret\nstringData: {p: PLANTED12z}"},
		{"", "apiVersion: v1\nkind: Secret\nmetadata: [a]\nstringData: {p: PLANTED13z}"},
		{"", "- kind: Secret\n  stringData: {p: PLANTED14z}"},
		{"", "PLANTED15z"},
		{"secretGenerator: [{name: s, literals: [a=PLANTED16z, PLANTED17z]}]", ""},
		{"secretGenerator: [{name: s, literals: [=PLANTED18z]}]", ""},
		{"secretGenerator: [{name: s, literals: {a: PLANTED19z}}]", ""},
		{"secretGenerator: [{name: s, behavior: merge, literals: [a=PLANTED20z]}]", ""},
		{"secretGenerator: [{name: s, literals: [a=PLANTED21z]}, {name: s, literals: [a=PLANTED22z]}]", ""},
		{"secretGenerator: [{name: s, envs: [s.yaml]}]", "a=PLANTED23z\xff"},
		{"namespace: default\nsecretGenerator: [{name: s, envs: [s.yaml]}]", "a=b\nPLANTED+24/x\n"},
		{"secretGenerator: [{name: s, literals: [a=PLANTED25z, 'b={\"apiVersion\"', c]}]", ""},
		{listed + "patches: [{patch: 'stringData: {p: PLANTED26z}'}]", secret},
		{listed + `patches: [{patch: '[{op: add, path: /a, value: PLANTED27z}]'}]`, secret},
		{listed + `patches: [{patch: '- {op: add, path: /a, value: PLANTED28z}'}]`, secret},
		{listed + "patches: [{path: s.yaml, patch: 'p: PLANTED29z'}]", secret},
		{listed + "patches: [{target: {kind: Secret}, patch: '- {op: test, path: /stringData/p, value: PLANTED30z}'}]", secret + "stringData: {p: PLANTED31z}"},
		{listed + "patches: [{target: {kind: Secret}, patch: '- {op: wrong, path: /a, value: PLANTED32z}'}]", secret},
		{listed + "patches: [{patch: '{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: default}, stringData: [PLANTED33z]}'}]", secret + "stringData: {p: PLANTED34z}"},
		{listed + "patchesStrategicMerge: ['stringData: {p: PLANTED35z}']", secret},
		{listed + "patchesJson6902: [{target: {kind: Secret, name: s}, patch: 'p: PLANTED36z'}]", secret},
		{listed + "transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, patch: \"p: PLANTED37z\"}']", secret},
		{listed + "replacements: [{source: {kind: Secret, fieldPath: stringData.p, options: {delimiter: /, index: 3}}, targets: [{select: {kind: Secret}}]}]", secret + "stringData: {p: PLANTED38z}"},
		{listed + "replacements: [{source: {kind: Secret, fieldPath: stringData.p}, targets: [{select: {kind: Secret}, fieldPaths: [metadata.namespace]}]}]", secret + "stringData: {p: planted39z}"},
		{listed + "replacements: [{source: {kind: Secret, fieldPath: stringData.p.q}, targets: [{select: {kind: Secret}}]}]", secret + "stringData: {p: PLANTED40z}"},
		{"resources: ['https://u:PLANTED41z@git.example/a//b?ref=v1&token=PLANTED42z']", ""},
		{"resources: ['https://u:PLANTED49z/PLANTED50z@git.example/a', 'https://u:PLANTED51z?a@git.example/a']", ""},
		{"patches: [{path: 'https://PLANTED43z@git.example/a.yaml?PLANTED44z'}]", ""},
		{"", "apiVersion: v1\nkind: List\nitems: {p: PLANTED45z}"},
		{"", secret + "stringData: {p: PLANTED46z}\n---\n" + secret + "stringData: {p: PLANTED47z}"},
		{"", secret + "stringData:\n  <<: PLANTED48z"},
	} {
		name := fmt.Sprint("u", i)
		units += rt.Kustomization(name, "")
		files += rt.File(name+"/s.yaml", c.file+"\n")
		if c.kustomization != "" {
			files += rt.File(name+"/kustomization.yaml", c.kustomization+"\n")
		}
	}
	outputs := everyOutput(t, rt.New(t, rt.File("clusters/test/units.yaml", units)+files))
	wantNothingPlanted(t, outputs)
	for _, reason := range []string{"expected key=value", "unable to parse SM or JSON patch", "must specify a target", "u0/s.yaml:4"} {
		if !strings.Contains(outputs["check"], reason) {
			t.Errorf("the reason %q is lost", reason)
		}
	}
}

func substituting(values string, objects ...string) string {
	return rt.File("clusters/test/a.yaml", rt.Kustomization("app", "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"),
		rt.Object("v1", "Secret", "flux-system/vars", "stringData: {"+values+"}")) + rt.File("app/a.yaml", objects...)
}

func unitNamed(name, spec string) string {
	return rt.Object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system/"+name,
		"spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, "+spec+"}")
}

func TestNothingThatASecretWentIntoShowsIt(t *testing.T) {
	outputs := everyOutput(t, rt.New(t, substituting(
		`A: plantedone, B: plantedtwo, UPPER: PLANTEDTHREE, CUT: planted-and-more, SWAP: plantex4, SHORT: plant, ODD: 'planted<&>"5', PATH: a/plantedsix/plantedseven, URL: 'https://planted8.example/planted9'`,
		unitNamed(`"k-${A}"`, `path: "./${PATH}", dependsOn: [{name: "k-${B}"}, {name: "${UPPER,,}"}, {name: "${CUT:0:9}"}, {name: "${SWAP/x/d}"}, {name: "${SHORT}ed"}]`),
		unitNamed(`"k-${B}"`, `path: ./other, targetNamespace: "${A}", postBuild: {substituteFrom: [{kind: Secret, name: "s-${A}"}]}`),
		rt.Object("v1", "ConfigMap", `"${ODD}"`, "bogus: 1"),
		rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/g", `spec: {interval: "${B}", url: "${URL}"}`),
		rt.Object("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system/h", `spec: {interval: 1m, url: "planted10:planted11@host/a?planted12"}`),
		rt.Object("v1", "Secret", "default/s", `stringData: {p: "a${planted 13}"}`),
	)+rt.File("other/a.yaml", rt.ConfigMap("a", `k: "${MISSING}"`))))
	wantNothingPlanted(t, outputs)
	if graph := outputs["graph -o dot"]; !regexp.MustCompile(`"Kustomization/flux-system/k-\*\*\*~2" -> "Kustomization/flux-system/k-\*\*\*";`).MatchString(graph) {
		t.Errorf("two units became one:\n%s", graph)
	}
}

func TestASecretThatHoldsAnOpenNameGarblesNothing(t *testing.T) {
	dir := rt.New(t, substituting("A: controlplane, B: toolkit, C: grafana, D: flux-system, E: error, F: test, G: missing-path, H: '2.1.0', I: interval",
		rt.Kustomization("grafana", ""), rt.ConfigMap("default/a", `k: "${A} ${C} ${F}"`),
		rt.Object("fluxcd.controlplane.io/v1", "Wrong", "default/a", "spec: {}"), rt.Object("source.toolkit.fluxcd.io/v1beta1", "GitRepository", "default/a", "spec: {}")))
	for name, text := range everyOutput(t, dir) {
		if strings.Contains(text, "***") || strings.Contains(text, `\*\*\*`) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestTheEnvironmentsSecretsAreHiddenInEveryCommand(t *testing.T) {
	t.Setenv("BRINGUP_REDACT", "OTHER, TOKEN")
	t.Setenv("TOKEN", "planted-in-the-environment")
	runReading(t, "matrix planted-in-the-environment", exitUsage, "open ***:")
}

// Both revisions are broken, so the gate ends once it has listed the changes.
func TestTheListOfChangesHoldsNoSecret(t *testing.T) {
	revision := func(image string) string {
		return rt.New(t, substituting("IMAGE: '"+image+"'", rt.Kustomization("absent", ""),
			rt.Object("v1", "Pod", "default/a", `spec: {containers: [{name: a, image: "${IMAGE}"}]}`)))
	}
	reports := t.TempDir()
	line := fmt.Sprintf("gate --env test --provider embedded --report-dir %s --from %s %s",
		reports, revision("plantedhost/plantedapp:plantedold"), revision("plantedhost/plantedapp:plantednew"))
	var output strings.Builder
	Run(t.Context(), strings.Fields(line), &output, &output)
	data, err := os.ReadFile(filepath.Join(reports, "report.json"))
	if err != nil || !strings.Contains(string(data), `"kind": "image"`) {
		t.Fatalf("no image is listed: %v\n%s", err, &output)
	}
	wantNothingPlanted(t, map[string]string{"the output": output.String(), "report.json": string(data)})
}

func TestATemplateIsNoPassword(t *testing.T) {
	dir := rt.New(t, substituting("A: db-user", rt.ConfigMap("default/a", `k: "${CLIENT_SECRET} ${DB_USER}"`),
		rt.Object("example.com/v1", "Template", "default/a", `spec: {token: "{{ .CLIENT_SECRET }}", password: "$(has no)"}`)))
	runReading(t, "check "+dir, exitFailed, "${CLIENT_SECRET} has no value", "${DB_USER} has no value")
}

func TestALibrarysFatalLogIsAPanicWithItsReason(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "the reason" {
			t.Errorf("got %v", cause)
		}
	}()
	logger := log.New(libraryLog{}, "", 0)
	logger.Print("a warning")
	logger.Fatal("the reason")
}
