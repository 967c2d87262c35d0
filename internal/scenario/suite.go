// Package scenario reads Gherkin features and runs them against a cluster whose units have settled.
package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cucumber/godog"
	messages "github.com/cucumber/messages/go/v34"
	tagexpressions "github.com/cucumber/tag-expressions/go/v6"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/report"
)

// The tags that bringup gives a meaning.
const (
	// Workloads marks a scenario that needs containers to run.
	Workloads = "@workloads"
	// Dataplane marks a scenario that sends traffic through a Gateway.
	Dataplane = "@dataplane"

	serialTag    = "@serial"
	envTag       = "@env:"
	componentTag = "@component:"
)

// BuiltIn names the scenario that always runs.
const BuiltIn = "every unit is Ready, in the declared order"

// Options say which scenarios to load.
type Options struct {
	// Dir is the repository.
	Dir string
	// Features is a folder or file, absolute or relative to Dir. Empty means Dir/features, if that exists,
	// without the files in it that are an application's own.
	Features string
	// Tags is a Cucumber tag expression.
	Tags string
}

// World is what scenarios run against.
type World struct {
	Client *kube.Client
	Env    string
	// Units are the settled units, with the times of their first bring-up.
	Units []report.Unit
	// Skip maps a tag to the reason for skipping its scenarios.
	Skip map[string]string
	// LeftOut says why the cluster lacks something that the words of a scenario name, or returns "". It may be nil.
	LeftOut func(words []string) string
	// Variables give values to ${VAR} in steps.
	Variables map[string]string
	// Drill serves the steps that make commits and stop nodes.
	Drill Drill
	// Done is told of each outcome, one at a time. It may be nil.
	Done func(report.Scenario)
	// Upgrade moves the cluster to the new revision and returns its settled units. If set, it is called once,
	// when every scenario that spans the upgrade has reached it or failed; all others run afterwards.
	// An error means that there is no verdict: an upgrade that fails returns units that are not Ready.
	Upgrade func(ctx context.Context) ([]report.Unit, error)
}

// Suite is a set of scenarios whose steps and arguments are known to be well formed. It can be run many times.
type Suite struct {
	files []godog.Feature
	plans []*plan
	// foreign names the files that are an application's own.
	foreign []string
}

// NotRun lists the feature files that are not bringup's. A suite that was not loaded has none.
func (s *Suite) NotRun() []report.NotChecked {
	if s == nil || len(s.foreign) == 0 {
		return nil
	}
	return []report.NotChecked{{
		What: "the scenarios of " + report.Some(s.foreign, 10),
		Why:  "they have no step of bringup's, so they are taken for an application's own and not run; if they are meant for bringup, set features: features in " + config.FileName,
	}}
}

// Load reads and checks the scenarios. It needs no cluster, and every error is a config.UsageError.
func Load(options Options) (*Suite, error) {
	selected, err := parseTags(options.Tags)
	if err != nil {
		return nil, err
	}
	files, foreign, err := readFeatures(options)
	if err != nil {
		return nil, config.UsageError{Err: err}
	}
	builtIn := godog.Feature{Contents: fmt.Appendf(nil, "Feature: Built in\nScenario: %s\nThen %[1]s\n", BuiltIn)}
	suite := &Suite{files: append([]godog.Feature{builtIn}, files...), foreign: foreign}

	// godog numbers scenarios in this same way when it runs them.
	newID := (&messages.Incrementing{}).NewId
	var errs []error
	for _, file := range suite.files {
		plans, err := parseFeature(file, newID)
		suite.plans = append(suite.plans, plans...)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, config.UsageError{Err: err}
	}

	if options.Features != "" && len(suite.plans) == 1 {
		return nil, config.Usagef(`%s has no scenario: write "Feature: NAME", then "Scenario: NAME" and its steps`, options.Features)
	}
	inUse := suite.tags()
	suite.plans = slices.DeleteFunc(suite.plans, func(p *plan) bool { return !p.builtIn() && !selected.Evaluate(p.tags) })
	if strings.TrimSpace(options.Tags) != "" && len(suite.plans) == 1 {
		return nil, config.Usagef("the tags %q select no scenario; the tags in use are: %s",
			options.Tags, cmp.Or(strings.Join(inUse, " "), "none"))
	}
	return suite, nil
}

func parseTags(expression string) (parsed tagexpressions.Evaluatable, err error) {
	const example = `write tags like "@smoke and not (@slow or @dataplane)"`
	// A word without @ matches no tag, so "not slow" would quietly select everything.
	words := strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(expression))
	for i, word := range words {
		isTag := strings.HasPrefix(word, "@") && !strings.Contains(word, ",")
		isOperator := slices.Contains([]string{"and", "or", "not"}, word) && i < len(words)-1
		if !isTag && !isOperator {
			return nil, config.Usagef("the tags %q have a stray %q: %s", expression, word, example)
		}
	}
	if parsed, err = tagexpressions.Parse(expression); err != nil {
		return nil, config.Usagef("%s; %s", strings.TrimSuffix(err.Error(), "."), example)
	}
	return parsed, nil
}

func (s *Suite) tags() []string {
	var tags []string
	for _, p := range s.plans {
		tags = append(tags, p.tags...)
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
