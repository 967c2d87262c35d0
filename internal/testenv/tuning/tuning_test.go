package tuning

import (
	"slices"
	"strings"
	"testing"
)

var everything = Facts{Interruptible: true, Preview: true, Minor: newKubeadm, RoomInMemory: true}

func TestEachDifferenceSetsSomethingAndIsReported(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range table {
		sets := len(d.trick) + len(d.flags) + len(d.env) + len(d.workers) + len(d.kubelet) + len(d.kubeadm)
		if said := (Set{d}).StandIns(); sets == 0 || d.scope == 0 || said[0].What == "" || said[0].Why == "" || !said[0].Tuning || seen[d.what] {
			t.Errorf("a row is incomplete or repeated: %+v", d)
		}
		seen[d.what] = true
	}
}

func TestUntunedLeavesEveryRowOut(t *testing.T) {
	untuned := everything
	untuned.Untuned = true
	for _, scope := range []Scope{Flux, Kind, Embedded} {
		if len(Choose(scope, everything)) == 0 || len(Choose(scope, untuned)) > 0 {
			t.Errorf("scope %d has %d rows, and %d when untuned", scope, len(Choose(scope, everything)), len(Choose(scope, untuned)))
		}
	}
}

func TestADifferenceIsLeftOutWhereItCouldChangeTheVerdict(t *testing.T) {
	for trick, change := range map[Trick]func(*Facts){
		Interrupts:      func(f *Facts) { f.Drills = true },
		DirectArtifacts: func(f *Facts) { f.ShapesNetwork = true },
	} {
		facts := everything
		change(&facts)
		if !Choose(Flux, everything).Has(trick) || Choose(Flux, facts).Has(trick) {
			t.Errorf("%s does not follow %+v", trick, facts)
		}
	}
	if slices.ContainsFunc(Choose(Kind, everything).Kubelet(), func(s string) bool { return strings.Contains(s, "crashLoopBackOff") }) {
		t.Error("a shorter back-off uses up a Job's backoffLimit")
	}
}

func TestTheRepositorysOwnWorkersCanBeReadBack(t *testing.T) {
	for args, want := range map[string][2]int{
		"":                                   {4, 4},
		WorkersFlag(200):                     {4, 200},
		"--concurrent=5 " + WorkersFlag(200): {5, 200},
		"--concurrent=5 --concurrent 8":      {8, 8},
		"--concurrent=200":                   {200, 200},
		"--concurrent-ssa=10":                {4, 4},
	} {
		if declared, running := CountWorkers(KustomizeController, strings.Fields(args)); [2]int{declared, running} != want {
			t.Errorf("%q: got %d and %d, want %v", args, declared, running, want)
		}
	}
}
