package action

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/config"
)

// InputsVariable holds the action's inputs as JSON, so that none of them passes through a shell.
const InputsVariable = "BRINGUP_ACTION_INPUTS"

// flagInputs lists, for each command, the inputs that become the flag of the same name.
var flagInputs = map[string][]string{
	"test":    {"env", "provider", "kubernetes-version", "tags", "allow-egress", "untuned", "since", "only", "aws-account", "tofu-state"},
	"gate":    {"env", "provider", "kubernetes-version", "tags", "allow-egress", "untuned", "from", "only", "aws-account", "tofu-state"},
	"check":   {"env", "since", "only"},
	"diff":    {"env", "from", "only"},
	"matrix":  {"since", "shards"},
	"comment": {},
	"sweep":   {"provider", "aws-account", "tofu-state"},
}

type inputs map[string]string

func readInputs(text string) (inputs, error) {
	var in inputs
	if err := json.Unmarshal([]byte(text), &in); err != nil {
		return nil, config.Usagef("%s is not the JSON that action.yml sets: %w", InputsVariable, err)
	}
	taken, known := flagInputs[in["command"]]
	if !known {
		return nil, config.Usagef("unknown command %q. The choices are: %s, install",
			in["command"], strings.Join(slices.Sorted(maps.Keys(flagInputs)), ", "))
	}
	// "from" without "command: gate" would otherwise pass with no upgrade rehearsed.
	for _, name := range slices.Concat(slices.Collect(maps.Values(flagInputs))...) {
		if in[name] != "" && !slices.Contains(taken, name) {
			return nil, config.Usagef("the command %s takes no input %q: remove it, or set another command", in["command"], name)
		}
	}
	return in, nil
}

// args is the command line. The step's own flags come last, so that they win.
func (in inputs) args(own ...string) []string {
	command := in["command"]
	args := []string{command}
	for _, name := range flagInputs[command] {
		if in[name] != "" {
			args = append(args, "--"+name+"="+in[name])
		}
	}
	for line := range strings.Lines(in["flags"]) {
		if flag := strings.TrimSpace(line); flag != "" {
			args = append(args, flag)
		}
	}
	args = append(args, own...)
	if command != "sweep" && in["dir"] != "" {
		args = append(args, "--", in["dir"])
	}
	return args
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.]+`)

// artifactName differs between any two steps that run different command lines, or in different places.
func (in inputs) artifactName(place string) string {
	sum := sha256.Sum256([]byte(strings.Join(append(in.args(), in["group"], place), "\x00")))
	name := fmt.Sprintf("bringup %s %s %s %x", in["command"], in["env"], in["kubernetes-version"], sum[:4])
	return unsafeInName.ReplaceAllString(name, "-")
}
