package check_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/check"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/repo"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

func TestFixtures(t *testing.T) {
	culprits := map[string][]string{
		check.DependencyCycle:   {"Kustomization/flux-system/database clusters/broken/units.yaml:16"},
		check.MissingDependency: {"Kustomization/flux-system/web clusters/broken/units.yaml:30"},
		repo.MissingPath:        {"Kustomization/flux-system/database clusters/broken/units.yaml:23", "Kustomization/flux-system/web misspelt/kustomization.yaml:4"},
		check.TwoOwners:         {"ConfigMap/default/web sweeping/web/settings.yaml:4"},
		check.UndefinedVariable: {"ConfigMap/default/web web/settings.yaml:7"},
	}
	fixtures, err := os.ReadDir("../../fixtures/check")
	if err != nil || len(fixtures) != len(culprits) {
		t.Fatalf("found %d fixtures: %v", len(fixtures), err)
	}
	for name, want := range culprits {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join("../../fixtures/check", name)
			if sound := check.Report(rt.Load(t, dir, "sound")); sound.Verdict != finding.Pass || len(sound.Findings) > 0 {
				t.Errorf("sound gives %s:\n%s", sound.Verdict, describe(sound.Findings))
			}
			broken := check.Report(rt.Load(t, dir, "broken"))
			var got []string
			for _, f := range broken.Findings {
				if f.Rule == name && f.Severity == finding.Error {
					got = append(got, f.Object.String()+" "+f.Place())
				}
			}
			if broken.Verdict != finding.Fail || !slices.Equal(got, want) {
				t.Errorf("broken gives %s, not %q:\n%s", broken.Verdict, want, describe(broken.Findings))
			}
		})
	}
}

func TestBrokenTwinsOfTheLayouts(t *testing.T) {
	for _, tc := range []struct{ layout, file, old, with, want string }{
		{"infra-only", "components/audit/controllers/base/collector.yml", "${REGION}", "${REGION}-${ZONE}", check.UndefinedVariable},
		{"classic", "clusters/production/apps.yaml", "  decryption:\n    provider: sops\n    secretRef:\n      name: sops-age\n", "", repo.NoDecryption},
		{"layered", "clusters/base/layers.yaml", "- name: cloud", "- name: clouds", check.MissingDependency},
	} {
		dir := rt.Copy(t, "../../fixtures/layouts/"+tc.layout)
		rt.Replace(t, filepath.Join(dir, tc.file), tc.old, tc.with)
		if r := check.Report(rt.Load(t, dir, "production")); r.Verdict != finding.Fail || !strings.Contains(describe(r.Findings), "error "+tc.want) {
			t.Errorf("%s gives %s, without %s:\n%s", tc.layout, r.Verdict, tc.want, describe(r.Findings))
		}
	}
}

func TestTenTimesTheUnitsTakeAtMostTwelveTimesTheMemory(t *testing.T) {
	allocated := func(units int) uint64 {
		var archive strings.Builder
		for i := range units {
			name := fmt.Sprint("u", i)
			archive.WriteString(rt.File("clusters/test/"+name+".yaml", rt.Kustomization(name, "")) + rt.File(name+"/a.yaml", rt.ConfigMap("default/"+name, "")))
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r := checked(t, archive.String())
		runtime.ReadMemStats(&after)
		if r.Verdict != finding.Pass || len(r.Units) != units+1 {
			t.Fatalf("%d units give %s with %d", units, r.Verdict, len(r.Units))
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	allocated(1) // What is read once is not counted.
	if small, large := allocated(50), allocated(500); large > 12*small {
		t.Errorf("50 units took %d bytes, and 500 took %d", small, large)
	}
}

func TestWaiversAndLoweredRules(t *testing.T) {
	broken := pair("dependsOn: [{name: x}]", "dependsOn: [{name: z}]")
	for _, tc := range []struct {
		settings     string
		verdict      finding.Verdict
		kept, waived int
	}{
		{"", finding.Fail, 2, 0},
		{"waivers: [{rule: missing-dependency, reason: later}]", finding.Pass, 0, 2},
		{"waivers: [{rule: missing-dependency, object: Kustomization/*/a, reason: later}]", finding.Fail, 1, 1},
		{"waivers: [{rule: missing-dependency, file: ./clusters, reason: later}]", finding.Pass, 0, 2},
		{"waivers: [{rule: missing-dependency, file: apps/**, reason: later}]", finding.Fail, 2, 0},
		{"waivers: [{rule: schema, reason: later}]", finding.Fail, 2, 0},
		{"rules: {missing-dependency: warning}", finding.Pass, 2, 0},
	} {
		r := checked(t, broken+rt.File("bringup.yaml", tc.settings))
		if r.Verdict != tc.verdict || len(r.Findings) != tc.kept || len(r.Waived) != tc.waived {
			t.Errorf("%q gives %s with %d findings and %d waived", tc.settings, r.Verdict, len(r.Findings), len(r.Waived))
		}
		if slices.ContainsFunc(r.Waived, func(f finding.Finding) bool { return f.Waiver != "later" }) ||
			slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Lowered != strings.HasPrefix(tc.settings, "rules") }) {
			t.Errorf("%q is not recorded in %+v %+v", tc.settings, r.Findings, r.Waived)
		}
	}
}

func TestAnEmptyEnvironmentDoesNotPass(t *testing.T) {
	if r := checked(t, rt.File(entry, "# Nothing yet.\n")+rt.File("bringup.yaml")); r.Verdict != finding.NoVerdict {
		t.Errorf("the verdict is %s", r.Verdict)
	}
}

func TestWhatIsUnknownOfflineIsListed(t *testing.T) {
	r := checked(t, app("", rt.Object("example.com/v1", "Unknown", "default/a", "spec: {}"))+outside+
		rt.File("a/kustomization.yaml", "resources: [a.yaml, https://git.example.com/base]\n"))
	for _, want := range []string{"example.com no manifest or chart", "git.example.com/other is not local", "its remote base"} {
		if got := fmt.Sprint(r.NotChecked); r.Verdict != finding.Pass || !strings.Contains(got, want) {
			t.Errorf("the verdict is %s, and %q is not in %s", r.Verdict, want, got)
		}
	}
}

func TestFindingsHoldNoSecret(t *testing.T) {
	const secret = "hunter2-hunter2"
	r := checked(t, app("postBuild: {substituteFrom: [{kind: Secret, name: vars}]}",
		rt.Kustomization("b", `dependsOn: [{name: "${TOKEN}"}]`), rt.Object("v1", "Secret", "default/s", "data: {k: "+secret+"}"))+
		rt.File("b/b.yaml", rt.ConfigMap("default/b", ""))+
		rt.File("clusters/test/vars.yaml", rt.Object("v1", "Secret", "flux-system/vars", "stringData: {TOKEN: "+secret+"}")))
	if got := describe(redact.Value(r.Findings)); len(r.Findings) != 2 || strings.Contains(got, secret) {
		t.Errorf("got:\n%s", got)
	}
}

// The model plays Flux: a unit applies once its parent has and its dependencies are Ready, and is Ready
// once it has applied and, with wait, its children are Ready. check must fail just when a unit is left over.
func TestCyclesAgainstAModel(t *testing.T) {
	const units = 5
	stuckCases := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		var parent, dependency [units]int
		var waits, applied, ready [units]bool
		var archive strings.Builder
		for i := range units {
			parent[i], dependency[i], waits[i] = random.IntN(i+1)-1, random.IntN(4*units)-3*units, random.IntN(2) == 0
			spec, dir := fmt.Sprintf("wait: %t", waits[i]), "clusters/test"
			if dependency[i] >= 0 {
				spec += fmt.Sprintf(", dependsOn: [{name: u%d}]", dependency[i])
			}
			if parent[i] >= 0 {
				dir = fmt.Sprint("u", parent[i])
			}
			archive.WriteString(rt.File(fmt.Sprintf("%s/u%d.yaml", dir, i), rt.Kustomization(fmt.Sprint("u", i), spec)) + rt.File(fmt.Sprintf("u%d/empty.yaml", i)))
		}
		for step := range 2 * units * units {
			i := step % units
			applied[i] = (parent[i] < 0 || applied[parent[i]]) && (dependency[i] < 0 || ready[dependency[i]])
			ready[i] = applied[i]
			for child := range units {
				ready[i] = ready[i] && (parent[child] != i || !waits[i] || ready[child])
			}
		}
		stuck := slices.Contains(ready[:], false)
		if r := checked(t, archive.String()); (r.Verdict == finding.Fail) != stuck {
			t.Errorf("seed %d: the model has %v Ready, and check says:\n%s\n%s", seed, ready, describe(r.Findings), &archive)
		}
		if stuck {
			stuckCases++
		}
	}
	if stuckCases < 10 || stuckCases > 50 {
		t.Errorf("%d of 60 cases are stuck, which tests one side only", stuckCases)
	}
}
