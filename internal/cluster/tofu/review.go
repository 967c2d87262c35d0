package tofu

import (
	"context"
	"errors"
	"maps"
	"os/exec"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bringup-dev/bringup/internal/config"
)

// probeLimit is how long a cluster that should not exist yet gets to answer.
const probeLimit = 10 * time.Second

// protections are the arguments by which providers refuse a destroy.
var protections = []string{"deletion_protection", "deletion_protection_enabled", "enable_deletion_protection", "delete_protection", "disable_api_termination"}

// review judges the first plan of a module, before anything is made.
type review struct {
	module      string
	settings    config.Settings
	plan        *plan
	graph       graph
	definitions map[string]definition
	resources   map[string]resourceConfig
	// kubeconfigNeeds holds all that the kubeconfig is made from.
	kubeconfigNeeds map[string]bool
}

// review refuses what cannot work or is not safe. It returns the resources that must wait until the cluster has proved to be new.
func (w *workspace) review(ctx context.Context, settings config.Settings, planned *plan) (later []string, err error) {
	r := review{module: w.module, settings: settings, plan: planned, resources: map[string]resourceConfig{}}
	if r.graph, err = w.graph(ctx); err != nil {
		return nil, err
	}
	if r.definitions, err = w.definitions(); err != nil {
		return nil, err
	}
	planned.Configuration.Root.collect("", r.resources)
	r.kubeconfigNeeds = r.graph.needs("output." + kubeconfigOutput(settings))
	if err := errors.Join(r.checkAim(), r.checkPrograms(), r.checkDestroyable(), w.checkRunVariables(settings, planned)); err != nil {
		return nil, err
	}
	if known, isKnown := planned.knownOutputs()[kubeconfigOutput(settings)]; isKnown {
		if err := w.checkAbsent(ctx, settings, known); err != nil {
			return nil, err
		}
	}
	return planned.addresses(r.mustWait), nil
}

// mustWait includes provisioners, which may run kubectl, unless the cluster is made by them.
func (r review) mustWait(c change) bool {
	return actsInCluster(c.Provider) || len(r.resources[c.node()].Provisioners) > 0 && !r.kubeconfigNeeds[c.node()]
}

// checkAim demands that the kubeconfig, and each provider that acts in a cluster, come from what the module makes.
func (r review) checkAim() error {
	makesCluster := func(c change) bool { return r.kubeconfigNeeds[c.node()] }
	if len(r.plan.addresses(makesCluster)) == 0 {
		return r.settings.Faultf("tofu.kubeconfigOutput", "the output %q depends on nothing that %s makes, so it leads to a cluster from before this run: "+
			"build it from the resource that makes a new one", kubeconfigOutput(r.settings), r.module)
	}
	var faults []error
	for _, c := range r.plan.Changes {
		if c.Mode != "managed" || !actsInCluster(c.Provider) {
			continue
		}
		provider := r.plan.Configuration.Providers[r.resources[c.node()].Provider]
		providerNeeds := r.graph.needs(provider.node())
		switch {
		case makesCluster(c):
			faults = append(faults, config.Usagef("the output %q needs %s, which would change a cluster before bringup can check that it is new: "+
				"give the kubeconfig a client certificate or an exec command", kubeconfigOutput(r.settings), c.Address))
		case len(r.plan.addresses(func(made change) bool { return makesCluster(made) && providerNeeds[made.node()] })) == 0:
			faults = append(faults, config.Usagef("%s could change an existing cluster, since its provider is not configured from the one that %s makes: "+
				"take the provider's host from that resource, or add the address to tofu.exclude", c.Address, r.module))
		}
	}
	return errors.Join(faults...)
}

// checkPrograms reads the source, since a plan shows nothing of a kubeconfig whose address is not known yet.
func (r review) checkPrograms() error {
	used := maps.Clone(r.kubeconfigNeeds)
	for _, c := range r.plan.Changes {
		if actsInCluster(c.Provider) {
			used[r.plan.Configuration.Providers[r.resources[c.node()].Provider].address()] = true
		}
	}
	for _, address := range slices.Sorted(maps.Keys(used)) {
		for _, program := range r.definitions[address].credentialPrograms() {
			if err := checkProgram(program); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkProgram(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return config.Usagef("the module's cluster is entered by running %q, which is not installed here: install it, or use a client certificate", program)
	}
	return nil
}

func (r review) checkDestroyable() error {
	var faults []error
	for _, c := range r.plan.Changes {
		protection := ""
		if i := slices.IndexFunc(protections, func(name string) bool { return c.Change.After[name] == true }); i >= 0 {
			protection = protections[i]
		} else if r.definitions[c.node()].preventDestroy {
			protection = "prevent_destroy"
		}
		if c.Mode == "managed" && protection != "" {
			faults = append(faults, config.Usagef("%s has %s, so it could not be destroyed after the test: switch that off, or add the address to tofu.exclude", c.Address, protection))
		}
	}
	return errors.Join(faults...)
}

// checkRunVariables keeps the settings from replacing the name that sets the run's resources apart from the real ones.
func (w *workspace) checkRunVariables(settings config.Settings, planned *plan) error {
	given := runVariables(w.entry.Record, settings)
	for _, name := range []string{"name", "expires"} {
		if variable, declared := planned.Variables["bringup_"+name]; declared && variable.Value != given[name] {
			return config.Usagef("only bringup may set the variable bringup_%s: take it out of tofu.variables and the files of variables", name)
		}
	}
	return nil
}

// checkAbsent refuses a kubeconfig that is known before the apply, and already leads somewhere.
func (w *workspace) checkAbsent(ctx context.Context, settings config.Settings, kubeconfig output) error {
	client, err := w.connect(settings, kubeconfig)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	if _, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{}); err == nil {
		return config.Usagef("the module's kubeconfig leads to a cluster from before this run, so bringup leaves it alone: have the module make a new one")
	}
	return nil
}
