package admission

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"
)

// evaluator runs a policy's mutations with the API server's own library.
type evaluator []patch.Patcher

func compile(policy Policy) (evaluator, error) {
	compiler, err := cel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		return nil, err
	}
	var patchers evaluator
	for _, expression := range policy.mutations {
		compiled := compiler.CompileMutatingEvaluator(&patch.JSONPatchCondition{Expression: expression},
			cel.OptionalVariableDeclarations{HasPatchTypes: true}, environment.StoredExpressions)
		if err := errors.Join(compiled.CompilationErrors()...); err != nil {
			return nil, fmt.Errorf("the policy %s: %w", policy.name, err)
		}
		patchers = append(patchers, patch.NewJSONPatcher(compiled))
	}
	return patchers, nil
}

// mutate returns the object of a request as it was sent, and as the policy leaves it.
func (e evaluator) mutate(ctx context.Context, request *admissionv1.AdmissionRequest) (before, after *unstructured.Unstructured, err error) {
	before = &unstructured.Unstructured{}
	if err := before.UnmarshalJSON(request.Object.Raw); err != nil {
		return nil, nil, err
	}
	var old runtime.Object
	if len(request.OldObject.Raw) > 0 {
		if old, err = runtime.Decode(unstructured.UnstructuredJSONScheme, request.OldObject.Raw); err != nil {
			return nil, nil, err
		}
	}
	kind, resource := schema.GroupVersionKind(request.Kind), schema.GroupVersionResource(request.Resource)
	attributes := &apiadmission.VersionedAttributes{
		VersionedKind: kind, VersionedObject: before, VersionedOldObject: old,
		Attributes: apiadmission.NewAttributesRecord(before, old, kind, request.Namespace, request.Name, resource, request.SubResource,
			apiadmission.Operation(request.Operation), nil, request.DryRun != nil && *request.DryRun,
			&user.DefaultInfo{Name: request.UserInfo.Username, Groups: request.UserInfo.Groups}),
	}
	for _, patcher := range e {
		attributes.VersionedObject, err = patcher.Patch(ctx, patch.Request{
			MatchedResource: resource, VersionedAttributes: attributes, ObjectInterfaces: apiadmission.NewObjectInterfacesFromScheme(runtime.NewScheme()),
		}, celconfig.RuntimeCELCostBudget)
		if err != nil {
			return nil, nil, err
		}
	}
	after, _ = attributes.VersionedObject.(*unstructured.Unstructured) // A patcher keeps the type.
	return before, after, nil
}
