package order

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bringup-dev/bringup/internal/object"
)

// modelUnit is a Kustomization. Unit 0 is the root, and a parent comes before its children.
type modelUnit struct {
	parent    int
	dependsOn []int
	wait      bool
}

// play runs Flux to its end, with one unit that never gets round to applying anything.
func play(units []modelUnit, stuck int) (started, ready []bool) {
	started, ready = make([]bool, len(units)), make([]bool, len(units))
	for range 2 * len(units) {
		for i, u := range units {
			exists := i == 0 || started[u.parent] && u.parent != stuck
			started[i] = exists && !slices.ContainsFunc(u.dependsOn, func(d int) bool { return !ready[d] })
			ready[i] = started[i] && i != stuck
			for child := i + 1; child < len(units); child++ {
				ready[i] = ready[i] && (!u.wait || units[child].parent != i || ready[child])
			}
		}
	}
	return started, ready
}

// The proof must fail exactly when some schedule lets the user start before the supplier has applied.
func TestProofAgreesWithTheWorstSchedule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	verdicts := map[bool]int{}
	for round := range 4000 {
		units := make([]modelUnit, 2+random.IntN(7))
		for i := range units {
			units[i] = modelUnit{parent: random.IntN(max(i, 1)), wait: random.IntN(2) == 0}
			for range random.IntN(3) * min(i, 1) {
				units[i].dependsOn = append(units[i].dependsOn, 1+random.IntN(len(units)-1))
			}
		}
		if _, ready := play(units, -1); slices.Contains(ready, false) {
			continue
		}
		supplier, user := random.IntN(len(units)), random.IntN(len(units))
		started, _ := play(units, supplier)
		racy := started[user] && user != supplier
		verdicts[racy]++
		if findings := Prove(modelCluster(t, units, supplier, user)).Findings; len(findings) > 0 != racy {
			t.Fatalf("round %d: unit %d supplies unit %d in %+v: race %t, findings %+v", round, supplier, user, units, racy, findings)
		}
	}
	if verdicts[true] < 200 || verdicts[false] < 200 {
		t.Errorf("too few cases of one verdict: %v", verdicts)
	}
}

func modelCluster(t *testing.T, units []modelUnit, supplier, user int) *Facts {
	t.Helper()
	name := func(i int) object.ID { return ks(fmt.Sprint("u", i)) }
	inventories := map[int][]object.ID{supplier: {widgetCRD}}
	inventories[user] = append(inventories[user], widget)
	for i := 1; i < len(units); i++ {
		inventories[units[i].parent] = append(inventories[units[i].parent], name(i))
	}
	var built []Unit
	for i, u := range units {
		spec := fmt.Sprintf("wait: %t, dependsOn: [", u.wait)
		for _, d := range u.dependsOn {
			spec += "{name: " + name(d).Name + "}, "
		}
		built = append(built, unit(t, name(i), spec+"]", inventories[i]...))
	}
	return cluster(built...)
}
