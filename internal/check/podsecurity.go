package check

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/reference"
	"github.com/bringup-dev/bringup/internal/repo"
)

// PodSecurity is a rule.
var PodSecurity = define(Rule{
	ID:  "pod-security",
	Doc: "A pod breaks the Pod Security level that its namespace enforces.",
	Run: (*checker).podSecurity,
})

// mutatingKinds are those of policies that may change a pod before Pod Security sees it.
var mutatingKinds = []string{"MutatingAdmissionPolicy", "MutatingPolicy", "Assign", "ModifySet"}

func (c *checker) podSecurity() {
	evaluator, _ := policy.NewEvaluator(policy.DefaultChecks(), nil) // The default checks are valid.
	var mutator *repo.Object
	for o := range c.applied {
		mutates := func(rule map[string]any) bool { return rule["mutate"] != nil }
		if slices.Contains(mutatingKinds, o.ID.Kind) || o.ID.Group == "kyverno.io" && slices.ContainsFunc(object.Maps(o.Object, "spec", "rules"), mutates) {
			mutator = o
		}
	}
	for o := range c.applied {
		pod, isWorkload := reference.PodOf(o.Unstructured)
		namespace := c.Find(object.New(object.Namespace, "", o.ID.Namespace))
		if !isWorkload || namespace == nil || mayBePartial(o) && o.Rendered == nil {
			continue
		}
		open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
		levels, faults := api.PolicyToEvaluate(namespace.GetLabels(), api.Policy{Enforce: open, Audit: open, Warn: open})
		if len(faults) > 0 || levels.Enforce.Level == api.LevelPrivileged {
			continue
		}
		template, err := object.Typed[corev1.PodTemplateSpec](&unstructured.Unstructured{Object: map[string]any{"metadata": pod.Metadata, "spec": pod.Spec}})
		if err != nil {
			continue // The rule schema reports it.
		}
		result := policy.AggregateCheckResults(evaluator.EvaluatePod(levels.Enforce, &template.ObjectMeta, &template.Spec))
		if result.Allowed {
			continue
		}
		f := about(o, fmt.Sprintf("its pod violates PodSecurity %q, which the namespace %s enforces: %s", levels.Enforce.String(), o.ID.Namespace, result.ForbiddenDetail()),
			fmt.Sprintf("Set those fields of the pod, or lower the label %s of the namespace in %s.", api.EnforceLevelLabel, namespace.File), pod.Field()...)
		switch {
		case mutator != nil:
			c.warn(withCaveat(f, "unless "+mutator.ID.String()+" changes the pod first"))
		case reference.Idle(o.Unstructured) && o.ID.Kind != "CronJob":
			c.warn(withCaveat(f, "once it has one"))
		default:
			c.add(f)
		}
	}
}
