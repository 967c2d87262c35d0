package scenario

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/object"
)

func objectSteps() topic {
	const manifest = "\n  \"\"\"\n  apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: %s\n  \"\"\""
	return topic{
		title: "Any object",
		intro: `KIND is a kind, with its group if two groups have it: Deployment, Gateway.gateway.networking.k8s.io. ` +
			`OBJECT is "namespace/name"; "name" alone is cluster-wide, or in the scenario's scratch namespace. ` +
			`Where containers do not run, a step that reads the status of anything but Flux's objects, a CRD or a Namespace skips its scenario.`,
		steps: []*definition{{
			syntax:  "I apply this manifest:",
			doc:     "Objects with no namespace go in the scratch namespace. A scenario may change only what it made, and all of that is removed afterwards.",
			example: "When I apply this manifest:" + fmt.Sprintf(manifest, "greeting"),
			check:   checkManifest, run: (*trial).applyManifest,
		}, {
			syntax:  `this manifest is refused with "TEXT":`,
			doc:     "A dry run of each object is denied, with the text in the message. Use it to test admission policies.",
			example: `Then this manifest is refused with "RFC 1123":` + fmt.Sprintf(manifest, "Not_A_Name"),
			check:   checkManifest, run: (*trial).manifestRefused,
		}, {
			syntax:  `the KIND "OBJECT" exists`,
			example: `Then the ConfigMap "flux-system/cluster-vars" exists`,
			run:     (*trial).objectExists,
		}, {
			syntax:  `the KIND "OBJECT" does not exist`,
			example: `Then the Namespace "legacy" does not exist`,
			run:     (*trial).objectAbsent,
		}, {
			syntax:  `the KIND "OBJECT" has the condition "CONDITION"`,
			doc:     `CONDITION is a type, which must be True, or "Type=False". One left from an earlier generation does not count.`,
			example: `Then the Deployment "cert-manager/cert-manager" has the condition "Available" within 2m`,
			check:   checkCondition, run: (*trial).objectHasCondition,
		}, {
			syntax:  `the KIND "OBJECT" satisfies "EXPRESSION"`,
			doc:     "A CEL expression over metadata, spec, status and data, as in Flux's health checks; self is the whole object.",
			example: `Then the Deployment "cert-manager/cert-manager" satisfies "status.readyReplicas >= 2"`,
			check:   checkExpression, run: (*trial).objectSatisfies,
		}, {
			syntax:  `every KIND satisfies "EXPRESSION"`,
			doc:     "The same for each object of a kind, in all namespaces. There has to be at least one.",
			example: `Then every HelmRelease satisfies "has(spec.driftDetection)"`,
			check:   checkExpression, run: (*trial).allSatisfy,
		}},
	}
}

func checkManifest(args arguments) error {
	_, err := parseManifest(args[manifestArgument])
	return err
}

func parseManifest(text string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		u := &unstructured.Unstructured{}
		if err == nil {
			err = yaml.UnmarshalStrict(document, &u.Object)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("object %d of the manifest is not a YAML mapping: %w", len(objects)+1, err)
		case len(u.Object) == 0:
			continue
		case u.GroupVersionKind().Version == "" || u.GetKind() == "" || u.GetName() == "":
			return nil, fmt.Errorf("object %d of the manifest needs apiVersion, kind and metadata.name", len(objects)+1)
		}
		objects = append(objects, u)
	}
	if len(objects) == 0 {
		return nil, errors.New("the manifest is empty: put an object in it")
	}
	return objects, nil
}

func (t *trial) forEachObject(ctx context.Context, args arguments, do func(context.Context, *unstructured.Unstructured) error) error {
	objects, err := parseManifest(args[manifestArgument])
	for _, u := range objects {
		if err := do(ctx, u); err != nil {
			return err
		}
	}
	return err
}

func (t *trial) applyManifest(ctx context.Context, args arguments) error {
	return t.forEachObject(ctx, args, t.apply)
}

func (t *trial) manifestRefused(ctx context.Context, args arguments) error {
	return t.forEachObject(ctx, args, func(ctx context.Context, u *unstructured.Unstructured) error {
		return t.eventually(ctx, func(ctx context.Context) error { return t.refused(ctx, u, args["TEXT"]) })
	})
}

func (t *trial) refused(ctx context.Context, u *unstructured.Unstructured, text string) error {
	if err := t.place(ctx, u); err != nil {
		return err
	}
	_, err := t.Client.ApplyWith(ctx, u, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true, DryRun: []string{metav1.DryRunAll}})
	var refusal *apierrors.StatusError
	switch {
	case err == nil:
		if reason, simulated := t.skipReason(Workloads); simulated {
			if webhooks, _ := t.Client.List(ctx, object.ValidatingWebhooks, ""); len(webhooks) > 0 {
				return skipped("a webhook might have refused the manifest; " + reason)
			}
		}
		return fmt.Errorf("%s is accepted", object.Of(u))
	case transient(err) || !errors.As(err, &refusal):
		return err
	case !strings.Contains(refusal.Error(), text):
		return final{fmt.Errorf("%s is refused, but with: %w", object.Of(u), refusal)}
	}
	return nil
}

func (t *trial) objectExists(ctx context.Context, args arguments) error {
	id, err := t.identify(ctx, args["KIND"], args["OBJECT"])
	if err != nil {
		return err
	}
	return t.await(ctx, id, func(context.Context, *unstructured.Unstructured) error { return nil })
}

func (t *trial) objectAbsent(ctx context.Context, args arguments) error {
	id, err := t.identify(ctx, args["KIND"], args["OBJECT"])
	if err != nil {
		return err
	}
	return t.eventually(ctx, func(ctx context.Context) error {
		switch _, err := t.Client.Get(ctx, id); {
		case err == nil:
			return fmt.Errorf("%s exists", id)
		case !apierrors.IsNotFound(err):
			return err
		}
		return nil
	})
}

func checkCondition(args arguments) error {
	if !regexp.MustCompile(`^[\w./-]+(=(?i:True|False|Unknown|` + unknownValue + `))?$`).MatchString(args["CONDITION"]) {
		return fmt.Errorf(`%q is not a condition: write it like "Ready" or "Ready=False"`, args["CONDITION"])
	}
	return nil
}

func (t *trial) objectHasCondition(ctx context.Context, args arguments) error {
	id, err := t.identify(ctx, args["KIND"], args["OBJECT"])
	if err == nil {
		err = t.requireRealStatus(id)
	}
	if err != nil {
		return err
	}
	return t.await(ctx, id, func(_ context.Context, u *unstructured.Unstructured) error { return hasCondition(u, args["CONDITION"]) })
}

func (t *trial) objectSatisfies(ctx context.Context, args arguments) error {
	e, err := compileExpression(args["EXPRESSION"])
	if err != nil {
		return err
	}
	id, err := t.identify(ctx, args["KIND"], args["OBJECT"])
	if err == nil && e.readsStatus() {
		err = t.requireRealStatus(id)
	}
	if err != nil {
		return err
	}
	return t.await(ctx, id, e.holds)
}

func (t *trial) allSatisfy(ctx context.Context, args arguments) error {
	e, err := compileExpression(args["EXPRESSION"])
	if err != nil {
		return err
	}
	return t.eventually(ctx, func(ctx context.Context) error {
		kind, err := t.kind(args["KIND"])
		if err == nil && e.readsStatus() {
			err = t.requireRealStatus(object.New(kind, "", ""))
		}
		if err != nil {
			return err
		}
		all, err := t.Client.List(ctx, kind, "")
		if err == nil && len(all) == 0 {
			return fmt.Errorf("there is no %s", kind.Kind)
		}
		for _, u := range all {
			if err := e.holds(ctx, &u); err != nil {
				return fmt.Errorf("%s %w", object.Of(&u), err)
			}
		}
		return err
	})
}

// requireRealStatus skips where a status would be simulated, as a Deployment's, or never written, as a Certificate's.
func (t *trial) requireRealStatus(id object.ID) error {
	reason, simulated := t.skipReason(Workloads)
	fluxGroups := []string{object.KustomizeGroup, object.HelmGroup, object.SourceGroup, object.OperatorGroup}
	if !simulated || slices.Contains(fluxGroups, id.Group) || id.Is(object.CRD, object.Namespace) {
		return nil
	}
	return skipped(fmt.Sprintf("the status of a %s needs %s", id.Kind, reason))
}
