package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bringup-dev/bringup/internal/config"
	"github.com/bringup-dev/bringup/internal/finding"
	"github.com/bringup-dev/bringup/internal/finding/rule"
	"github.com/bringup-dev/bringup/internal/repo"
	"github.com/bringup-dev/bringup/internal/report"
)

// SecondCNI is a rule.
var SecondCNI = rule.Define("second-cni", "A unit installs a CNI, and the test cluster is made with one.")

// ForCluster finds what only matters to a command that makes a cluster. None of it is a fault in production, so
// the findings are warnings. Obstacle says why such a cluster could give no verdict, or is empty.
func ForCluster(r *repo.Repository, settings config.Settings) (findings []finding.Finding, obstacle string) {
	findings = secondCNIs(r, settings)
	unwaived, _ := settings.Policy().Apply(findings)
	hasCNI := settings.Provider == "kind" || settings.Provider == "eks"
	switch variables := fleetVariables(r); {
	case Vacuous(r) != "":
		obstacle = Vacuous(r)
	case len(variables) > 0 && (len(settings.StandIns.Variables) > 0 || slices.Contains(settings.StandIns.Off, "values")):
		obstacle = fmt.Sprintf("the repository leaves %s to its fleet, so a test cluster has no value for that: "+
			"give one under standIns.variables in %s", report.Some(variables, 20), config.FileName)
	case hasCNI && len(unwaived) > 0 && settings.Rules[SecondCNI] == "":
		obstacle = fmt.Sprintf("%s: %s\n%s", unwaived[0].Object, unwaived[0].Message, unwaived[0].Fix)
	}
	return findings, obstacle
}

func secondCNIs(r *repo.Repository, settings config.Settings) []finding.Finding {
	if settings.OwnCNI() || settings.Provider == "embedded" {
		return nil
	}
	var findings []finding.Finding
	for _, o := range r.CNI() {
		f := o.Finding(SecondCNI, "it installs a CNI, and the test cluster already has one, so a run cannot show that the network comes up from nothing",
			"Set cni: none in "+config.FileName+". If it is meant to run on top of another CNI, waive "+SecondCNI+".")
		f.Severity = finding.Warning
		findings = append(findings, f)
	}
	return findings
}

// fleetVariables lists the variables with no value in the Kustomizations that bringup supplies for components.
func fleetVariables(r *repo.Repository) []string {
	names := map[string]bool{}
	for _, u := range r.Units {
		for i := 0; r.Wrapped && u.File == "" && u.PostBuild != nil && i < len(u.PostBuild.Undefined); i++ {
			names[u.PostBuild.Undefined[i].Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
