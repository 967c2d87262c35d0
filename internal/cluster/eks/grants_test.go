package eks

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/cluster/eks/ekstest"
	"github.com/bringup-dev/bringup/internal/config"
)

func TestOnlyTheGrantedAccountIsUsed(t *testing.T) {
	for account, want := range map[string]string{
		"": "give --aws-account ID", "sandbox": "12 digits", "444455556666": "are for account " + ekstest.Account + ", and --aws-account names 444455556666",
	} {
		tr := newTrial(t, "", nil)
		tr.spec.Settings.Cloud.AWSAccount = account
		_, preflightErr := tr.provider.Preflight(t.Context(), tr.spec)
		_, createErr := tr.create()
		_, findErr := tr.provider.Find(t.Context(), tr.spec)
		for _, err := range []error{preflightErr, createErr, findErr} {
			says(t, err, want)
			if !errors.As(err, &config.UsageError{}) {
				t.Errorf("%v is no usage error", err)
			}
		}
		if calls := tr.aws.Calls(); slices.ContainsFunc(calls, func(call string) bool { return call != "sts:GetCallerIdentity" }) {
			t.Errorf("with the account %q it called %q", account, calls)
		}
	}
}

func TestTheFileCannotWidenItsOwnReach(t *testing.T) {
	const admin = "arn:aws:iam::aws:policy/AdministratorAccess"
	for _, c := range []struct{ settings, key, grants string }{
		{"eks: {nodePolicies: [" + admin + "]}", "eks.nodePolicies.0", "nodePolicies=" + admin},
		{"eks: {subnets: [subnet-0a, subnet-0b]}", "eks.subnets.0", "subnets=subnet-0a subnets=subnet-0b"},
		{"eks: {addons: [coredns, external-dns]}", "eks.addons.1", "addons=external-dns"},
		{"eks: {region: us-east-1}", "eks.region", "region=us-east-1"},
		{"eks: {instanceType: m6i.4xlarge}", "eks.instanceType", "instanceType=m6i.4xlarge"},
		{"eks: {instanceType: g5.xlarge}", "eks.instanceType", "instanceType=g5.xlarge"},
		{"eks: {lifetime: 9000h}", "eks.lifetime", "lifetime=9000h"},
		{"timeout: 99h", "timeout", "lifetime=100h"},
	} {
		t.Run(c.settings, func(t *testing.T) {
			tr := newTrial(t, c.settings, nil)
			if c.key == "eks.region" {
				t.Setenv("AWS_REGION", "eu-west-1")
			}
			tr.allow("nodePolicies=arn:aws:iam::aws:policy/Other", "subnets=subnet-0b", "lifetime=12h")
			_, err := tr.create()
			says(t, err, "bringup.yaml:1: "+c.key, "--allow-eks "+strings.Fields(c.grants)[0])
			tr.remains()

			tr.allow(strings.Fields(c.grants)...)
			_, err = tr.provider.Preflight(t.Context(), tr.spec)
			must(t, err)
		})
	}
}

func TestAMisspeltGrantIsNamed(t *testing.T) {
	tr := newTrial(t, "", nil)
	tr.allow("subnet=subnet-0a")
	_, err := tr.provider.Preflight(t.Context(), tr.spec)
	says(t, err, "--allow-eks subnet=subnet-0a", "subnets")
}
