package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/testenv/tuning"
)

const (
	container     = "object.spec.template.spec.containers[0]"
	containerPath = "/spec/template/spec/containers/0"
	args          = container + ".?args.orValue([])"
)

// IdleControllers keep their CRDs but do not run: they would notify, push or scan registries,
// or, for source-watcher, bringup does their work.
var IdleControllers = []string{"notification-controller", "image-reflector-controller", "image-automation-controller", "source-watcher"}

// Controllers silences and tunes the Deployments of Flux and its operator, whoever applies them.
func Controllers(tuned tuning.Set) []Policy {
	deployments := resources("apps", "deployments")
	flux := Policy{name: "flux", resources: deployments, labels: map[string]any{"app.kubernetes.io/part-of": "flux"}}
	flux.mutations = append(flux.mutations, When(runs(IdleControllers...), Set("/spec/replicas", "0")))
	for _, name := range []string{tuning.SourceController, tuning.KustomizeController, tuning.HelmController} {
		for _, patches := range tune(name, tuned, "--events-addr=") {
			flux.mutations = append(flux.mutations, When(runs(name), patches))
		}
	}
	if tuned.Has(tuning.DirectArtifacts) {
		const flag = "--storage-adv-addr="
		usual := "!object.spec.template.spec.?hostNetwork.orValue(false) && " + args + ".exists(a, a.startsWith(" + Literal(flag+"source-controller.") + "))"
		flux.mutations = append(flux.mutations, When(usual, All(
			withFlag(flag+"$(BRINGUP_POD_IP):9090"),
			withEnv(map[string]any{"name": "BRINGUP_POD_IP", "valueFrom": map[string]any{"fieldRef": map[string]string{"apiVersion": "v1", "fieldPath": "status.podIP"}}}),
		)))
	}
	operator := Policy{
		name: "operator", resources: deployments, labels: map[string]any{"app.kubernetes.io/name": "flux-operator"},
		mutations: append(tune(tuning.Operator, tuned), withEnv(map[string]any{"name": "NOTIFICATIONS_DISABLED", "value": "true"})),
	}
	return []Policy{flux, operator}
}

func runs(names ...string) string {
	return container + ".image.matches(" + Literal("(^|/)("+strings.Join(names, "|")+")([:@]|$)") + ")"
}

// tune gives one mutation, or none if nothing differs.
func tune(program string, tuned tuning.Set, flags ...string) []string {
	// Each flag that the program may get is mapped to the condition under which it does.
	conditions := map[string]string{}
	for _, flag := range append(flags, tuned.Flags(program)...) {
		conditions[flag] = "true"
		if gate, isGate := strings.CutPrefix(flag, "--feature-gates="); isGate {
			name, _, _ := strings.Cut(gate, "=")
			conditions[flag] = fmt.Sprintf("!%s.exists(a, a != %s && a.contains(%s))", args, Literal(flag), Literal(name+"="))
		}
	}
	if least := tuned.Workers(program); least > 0 {
		conditions[tuning.WorkersFlag(least)] = fmt.Sprintf(`!%s.exists(a, a.matches("^--concurrent=[0-9]{1,9}$") && int(a.split("=")[1]) >= %d)`, args, least)
	}
	if tuned.Has(tuning.NoElection) {
		conditions["--enable-leader-election=false"] = "object.spec.?replicas.orValue(1) <= 1"
	}
	var patches []string
	if len(conditions) > 0 {
		patches = append(patches, withFlagsIf(conditions))
	}
	var env []map[string]any
	for _, variable := range tuned.Env(program) {
		name, value, _ := strings.Cut(variable, "=")
		env = append(env, map[string]any{"name": name, "value": value})
	}
	if len(env) > 0 {
		patches = append(patches, withEnv(env...))
	}
	if least := tuned.Memory(program); least != "" {
		patches = append(patches, withMemory(least))
	}
	if tuned.Has(tuning.QuickProbes) {
		probe := containerPath + "/readinessProbe/"
		patches = append(patches, When("has("+container+".readinessProbe)",
			All(Set(probe+"periodSeconds", "1"), Set(probe+"initialDelaySeconds", "0"), Set(probe+"failureThreshold", "10"))))
	}
	if len(patches) == 0 {
		return nil
	}
	return []string{All(patches...)}
}

func withFlag(flag string) string { return withFlagsIf(map[string]string{flag: "true"}) }

// withFlagsIf puts flags last, where they win. The repository's own stay, so that they can still be read.
func withFlagsIf(conditions map[string]string) string {
	flags := slices.Sorted(maps.Keys(conditions))
	list := fmt.Sprintf("%s.filter(a, !(a in %s))", args, Literal(flags))
	for _, flag := range flags {
		list += " + " + When(conditions[flag], Literal([]string{flag}))
	}
	return Set(containerPath+"/args", list)
}

func withEnv(variables ...map[string]any) string {
	var names []any
	for _, variable := range variables {
		names = append(names, variable["name"])
	}
	return Set(containerPath+"/env", fmt.Sprintf("%s.?env.orValue([]).filter(e, !(e.name in %s)) + %s", container, Literal(names), Literal(variables)))
}

// withMemory raises the limit. One that is too small for even a single worker is the repository's fault, and stays.
func withMemory(least string) string {
	limit := "quantity(string(dyn(" + container + `).?resources.?limits.?memory.orValue("0")))`
	return When(fmt.Sprintf(`!%s.isLessThan(quantity("256Mi")) && %[1]s.isLessThan(quantity(%s))`, limit, Literal(least)),
		Set(containerPath+"/resources/limits/memory", Literal(least)))
}

// Instance pins the Flux that the operator installs to one of the versions that it bundles, or that an artifact has.
// Without a version, it is left to fetch newer manifests, through the proxy and with the user's login.
func Instance(version, artifact string) Policy {
	policy := Policy{
		name: "instance", resources: resources(object.OperatorGroup, "fluxinstances"),
		condition: "has(object.spec) && has(object.spec.distribution)",
		mutations: []string{All(Set("/spec/distribution/version", Literal(version)), Drop("/spec/distribution", "artifact", "artifactPullSecret"))},
	}
	if version == "" {
		policy.mutations = []string{Drop("/spec/distribution", "artifactPullSecret")}
	}
	if artifact != "" {
		policy.mutations = append(policy.mutations, Set("/spec/distribution/artifact", Literal(artifact)))
	}
	return policy
}
