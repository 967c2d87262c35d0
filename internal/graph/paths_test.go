package graph

import (
	"math/rand/v2"
	"testing"
)

// The model is the table of shortest distances: a node lies on a cycle if it reaches itself.
func TestCyclesAgainstAModel(t *testing.T) {
	const far = 100
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 2))
		nodes := random.Perm(1 + random.IntN(8))
		next, distance := map[int][]int{}, map[[2]int]int{}
		for _, a := range nodes {
			for _, b := range nodes {
				if distance[[2]int{a, b}] = far; random.IntN(5) == 0 {
					next[a], distance[[2]int{a, b}] = append(next[a], b), 1
				}
			}
		}
		for _, via := range nodes {
			for _, a := range nodes {
				for _, b := range nodes {
					distance[[2]int{a, b}] = min(distance[[2]int{a, b}], distance[[2]int{a, via}]+distance[[2]int{via, b}])
				}
			}
		}
		cycles := Cycles(nodes, func(n int) []int { return next[n] })
		for _, cycle := range cycles {
			for i, n := range cycle {
				if distance[[2]int{n, cycle[(i+1)%len(cycle)]}] != 1 || len(cycle) != distance[[2]int{cycle[0], cycle[0]}] {
					t.Fatalf("seed %d: %v is no shortest cycle of %v", seed, cycle, next)
				}
			}
		}
		for _, n := range nodes {
			reported := 0
			for _, cycle := range cycles {
				if distance[[2]int{n, cycle[0]}] < far && distance[[2]int{cycle[0], n}] < far {
					reported++
				}
			}
			if onCycle := distance[[2]int{n, n}] < far; onCycle != (reported == 1) || reported > 1 {
				t.Fatalf("seed %d: the group of %d has %d of the cycles %v in %v", seed, n, reported, cycles, next)
			}
		}
	}
}
