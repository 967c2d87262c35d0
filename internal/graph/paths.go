package graph

import "slices"

// Reachable holds a node and all that it leads to.
func Reachable[N comparable](start N, next func(N) []N) map[N]bool {
	seen := map[N]bool{start: true}
	for queue := []N{start}; len(queue) > 0; queue = queue[1:] {
		for _, n := range next(queue[0]) {
			if !seen[n] {
				seen[n] = true
				queue = append(queue, n)
			}
		}
	}
	return seen
}

// Cycles returns one cycle from each group of nodes that all reach each other: the shortest through the
// group's earliest node. In a cycle each node leads to the next, and the last to the first.
func Cycles[N comparable](nodes []N, next func(N) []N) [][]N {
	group := groups(nodes, next)
	var cycles [][]N
	done := map[int]bool{}
	for _, n := range nodes {
		if done[group[n]] {
			continue
		}
		done[group[n]] = true
		inGroup := func(m N) []N {
			return slices.DeleteFunc(slices.Clone(next(m)), func(other N) bool { return group[other] != group[n] })
		}
		if cycle := CycleThrough(n, inGroup); cycle != nil {
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}

// groups numbers the strongly connected components, by Tarjan's algorithm.
func groups[N comparable](nodes []N, next func(N) []N) map[N]int {
	order, group := map[N]int{}, map[N]int{}
	var open []N
	var visit func(N) int
	visit = func(n N) int {
		low, start := len(order)+1, len(open)
		order[n], open = low, append(open, n)
		for _, m := range next(n) {
			if order[m] == 0 {
				low = min(low, visit(m))
			} else if group[m] == 0 {
				low = min(low, order[m])
			}
		}
		if low == order[n] {
			for _, member := range open[start:] {
				group[member] = low
			}
			open = open[:start]
		}
		return low
	}
	for _, n := range nodes {
		if order[n] == 0 {
			visit(n)
		}
	}
	return group
}

// CycleThrough returns the shortest cycle that starts at a node, or nil.
func CycleThrough[N comparable](start N, next func(N) []N) []N {
	from := map[N]N{}
	for queue := []N{start}; len(queue) > 0; queue = queue[1:] {
		for _, m := range next(queue[0]) {
			if m == start {
				cycle := []N{queue[0]}
				for n := queue[0]; n != start; n = from[n] {
					cycle = append(cycle, from[n])
				}
				slices.Reverse(cycle)
				return cycle
			}
			if _, seen := from[m]; !seen {
				from[m], queue = queue[0], append(queue, m)
			}
		}
	}
	return nil
}
