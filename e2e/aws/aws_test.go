//go:build aws

// Package aws runs bringup on real AWS, which costs money.
package aws

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cli"
	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/clustertest"
	"github.com/bringup-dev/bringup/internal/cluster/eks"
	"github.com/bringup-dev/bringup/internal/config"
)

const balancer = `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`

// It uses the user's own ledger, so that a plain sweep finds the cluster of a test that was killed.
func TestRealAWS(t *testing.T) {
	account := os.Getenv("BRINGUP_TEST_AWS_ACCOUNT")
	if account == "" {
		t.Skip("BRINGUP_TEST_AWS_ACCOUNT does not name the account to be billed")
	}
	t.Setenv("BRINGUP_AWS_ACCOUNT", account)

	dir := t.TempDir()
	clustertest.Must(t, os.CopyFS(dir, os.DirFS("../../fixtures/cluster-facts")))
	clustertest.Must(t, os.WriteFile(filepath.Join(dir, "app", "balancer.yaml"), []byte(balancer), 0o600))
	owner := "test-" + strings.ToLower(rand.Text())
	t.Setenv("BRINGUP_OWNER", owner)
	if code := cli.Run(t.Context(), []string{"test", dir, "--env", "staging", "--provider", "eks", "--report-dir", t.TempDir()}, t.Output(), t.Output()); code != 0 {
		t.Errorf("exit code %d", code)
	}

	granted := config.Settings{Cloud: config.CloudGrants{AWSAccount: account}}
	records, err := eks.Provider{}.Find(t.Context(), cluster.Spec{Settings: granted, Progress: &clustertest.Notes{}})
	clustertest.Must(t, err)
	for _, record := range records {
		if record.Owner == owner {
			t.Errorf("%s is still there, or has left something behind", record.Name)
		}
	}
}
