package tests

import (
	"slices"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/fixturetest"
)

func TestEKSMakesNothingForAFaultThatShowsBeforehand(t *testing.T) {
	for _, c := range []struct {
		file, old, replacement string
		code                   int
		says                   string
	}{
		{"app/facts.yaml", "VPC_ID", "VPC_NAME", 1, "VPC_NAME"},
		{"bringup.yaml", "nodes: 1", "instanceType: m6i.lareg", 2, "bringup.yaml:5: eks.instanceType"},
	} {
		aws, dir := ekstest.Start(t), fixturetest.Copy(t, "fixtures/cluster-facts")
		fixturetest.Edit(t, dir, c.file, c.old, c.replacement)
		fixturetest.Bringup(t, "test", dir, "--env", "staging", "--provider", "eks").WantCode(c.code).WantOutput(c.says)
		if slices.Contains(aws.Calls(), "cloudformation:CreateStack") {
			t.Errorf("a stack was made in spite of %s", c.replacement)
		}
	}
}

func TestSweepRemovesOnlyExpiredStacks(t *testing.T) {
	aws := ekstest.Start(t)
	aws.With(func(s *ekstest.State) {
		for _, stack := range [][2]string{{"bringup-expired", "2020-01-01T00:00:00Z"}, {"bringup-live", "2999-01-01T00:00:00Z"}, {"bringup-by-hand", ""}} {
			s.Stacks = append(s.Stacks, &ekstest.Stack{
				Name: stack[0], Status: "CREATE_COMPLETE", Tags: map[string]string{"bringup:name": stack[0], "bringup:expires": stack[1]},
			})
		}
	})
	fixturetest.Bringup(t, "sweep", "--provider", "eks", "--dry-run").WantCode(0).WantOutput("would remove bringup-expired", "kept bringup-live")
	if left := aws.Remaining(); len(left) != 3 {
		t.Fatalf("a dry run left %q", left)
	}
	fixturetest.Bringup(t, "sweep", "--provider", "eks").WantCode(0).WantOutput("removed bringup-expired")
	if left, want := aws.Remaining(), []string{"bringup-live", "bringup-by-hand"}; !slices.Equal(left, want) {
		t.Errorf("it left %q, want %q", left, want)
	}
}

func TestEKSActsOnlyInTheAccountThatTheCommandLineNames(t *testing.T) {
	aws, dir := ekstest.Start(t), fixturetest.Copy(t, "fixtures/cluster-facts")
	t.Setenv("BRINGUP_AWS_ACCOUNT", "")
	fixturetest.Edit(t, dir, "bringup.yaml", "version: 1", "version: 1\nprovider: eks")
	commands := [][]string{{"test", dir, "--env", "staging"}, {"sweep", "--provider", "eks"}}
	for _, command := range commands {
		fixturetest.Bringup(t, command...).WantCode(2).WantOutput("--aws-account ID")
	}
	if calls := aws.Calls(); len(calls) > 0 {
		t.Fatalf("with no account it called %q", calls)
	}
	for _, command := range commands {
		fixturetest.Bringup(t, append(command, "--aws-account", "444455556666")...).WantCode(2).WantOutput("are for account " + ekstest.Account)
	}
	if calls := slices.Compact(aws.Calls()); !slices.Equal(calls, []string{"sts:GetCallerIdentity"}) {
		t.Errorf("in another account it called %q", calls)
	}
}
