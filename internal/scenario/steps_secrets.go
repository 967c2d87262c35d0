package scenario

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bringup-dev/bringup/internal/object"
	"github.com/bringup-dev/bringup/internal/report/redact"
)

const (
	syncedSecret fact = "secret"

	follower  = "follower"
	secretKey = "value"
)

var (
	externalSecretKind = schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"}
	secretStoreKind    = schema.GroupKind{Group: externalSecretKind.Group, Kind: "SecretStore"}
)

func secretSteps() topic {
	needsPods := []string{Workloads}
	return topic{
		title: "External secrets",
		intro: "These use the External Secrets Operator. They never print a value, and never write to a store that the repository declares.",
		steps: []*definition{{
			syntax:  `the ExternalSecret "OBJECT" is synced`,
			doc:     "It is Ready, and its Secret exists and is not empty.",
			example: `Then the ExternalSecret "external-secrets/canary" is synced`,
			tags:    needsPods, run: (*trial).secretSynced,
		}, {
			syntax:  `an ExternalSecret can read "KEY" from the ClusterSecretStore "NAME"`,
			doc:     "Makes one in the scratch namespace, as an application would, and waits for its Secret.",
			example: `Then an ExternalSecret can read "canary" from the ClusterSecretStore "platform"`,
			tags:    needsPods, run: (*trial).readFromStore,
		}, {
			syntax:  "a secret is synced from a scratch store",
			doc:     "Makes a SecretStore of the fake provider with a random value, and an ExternalSecret, and waits for that value.",
			example: "Given a secret is synced from a scratch store",
			tags:    needsPods, gives: syncedSecret, run: (*trial).syncFromScratchStore,
		}, {
			syntax:  "the secret follows a change in its store",
			doc:     "Puts a new value in the scratch store, and waits for it to reach the Secret.",
			example: "Then the secret follows a change in its store",
			uses:    []fact{syncedSecret}, run: (*trial).secretFollows,
		}},
	}
}

func (t *trial) secretSynced(ctx context.Context, args arguments) error {
	id, err := t.identify(ctx, externalSecretKind.String(), args["OBJECT"])
	if err != nil {
		return err
	}
	return t.awaitSecret(ctx, id, "")
}

// awaitSecret waits for an ExternalSecret's Secret to hold the wanted value, or any if none is wanted.
func (t *trial) awaitSecret(ctx context.Context, id object.ID, wanted string) error {
	return t.await(ctx, id, func(ctx context.Context, u *unstructured.Unstructured) error {
		if err := hasCondition(u, "Ready"); err != nil {
			return err
		}
		name := cmp.Or(object.String(u.Object, "spec", "target", "name"), id.Name)
		secret, err := t.get(ctx, object.New(object.Secret, id.Namespace, name))
		switch {
		case err != nil:
			return fmt.Errorf("is Ready, but %w", err)
		case len(contents(secret)) == 0:
			return errors.New("is Ready, but its Secret is empty")
		case wanted != "" && string(contents(secret)[secretKey]) != wanted:
			return errors.New("is Ready, but its Secret does not hold the store's value")
		}
		return nil
	})
}

func (t *trial) createExternalSecret(ctx context.Context, name, storeKind, store, key, refresh string) (object.ID, error) {
	return t.create(ctx, externalSecretKind, name, map[string]any{
		"refreshInterval": refresh,
		"secretStoreRef":  map[string]any{"kind": storeKind, "name": store},
		"data":            []any{map[string]any{"secretKey": secretKey, "remoteRef": map[string]any{"key": key}}},
	})
}

func (t *trial) readFromStore(ctx context.Context, args arguments) error {
	store := object.ID{Group: externalSecretKind.Group, Kind: "ClusterSecretStore", Name: args["NAME"]}
	err := t.await(ctx, store, func(_ context.Context, u *unstructured.Unstructured) error { return hasCondition(u, "Ready") })
	if err != nil {
		return err
	}
	id, err := t.createExternalSecret(ctx, fmt.Sprint("reader-", t.done), store.Kind, store.Name, args["KEY"], "1h")
	if err != nil {
		return err
	}
	return t.awaitSecret(ctx, id, "")
}

// storeNewValue names the store after the trial, because the fake provider shares values between stores of one name.
func (t *trial) storeNewValue(ctx context.Context) (value string, err error) {
	value = rand.Text()
	redact.Add(value)
	id, err := t.create(ctx, secretStoreKind, t.name, map[string]any{
		"provider": map[string]any{"fake": map[string]any{"data": []any{map[string]any{"key": secretKey, "value": value}}}},
	})
	if err != nil {
		return "", err
	}
	return value, t.await(ctx, id, func(_ context.Context, u *unstructured.Unstructured) error { return hasCondition(u, "Ready") })
}

func (t *trial) syncFromScratchStore(ctx context.Context, _ arguments) error {
	value, err := t.storeNewValue(ctx)
	if err != nil {
		return err
	}
	id, err := t.createExternalSecret(ctx, follower, secretStoreKind.Kind, t.name, secretKey, "1s")
	if err != nil {
		return err
	}
	return t.awaitSecret(ctx, id, value)
}

func (t *trial) secretFollows(ctx context.Context, _ arguments) error {
	value, err := t.storeNewValue(ctx)
	if err != nil {
		return err
	}
	return t.awaitSecret(ctx, object.New(externalSecretKind, t.name, follower), value)
}
