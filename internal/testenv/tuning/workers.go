package tuning

import (
	"fmt"
	"strconv"
	"strings"
)

const workersFlag = "--concurrent"

var defaultWorkers = map[string]int{SourceController: 2, KustomizeController: 4, HelmController: 4, Operator: 10}

// WorkersFlag raises a program's workers. The plus sign, which Flux ignores, tells it from the repository's own flag.
func WorkersFlag(count int) string { return fmt.Sprintf("%s=+%d", workersFlag, count) }

// CountWorkers reads a program's arguments: how many workers the repository gives it, and how many it has here.
func CountWorkers(program string, args []string) (declared, running int) {
	declared, running = defaultWorkers[program], defaultWorkers[program]
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		count, err := strconv.Atoi(value)
		if name != workersFlag || err != nil || count < 1 {
			continue
		}
		running = count
		if arg != WorkersFlag(count) {
			declared = count
		}
	}
	return declared, running
}
