package action

import (
	"slices"
	"testing"
)

func TestTheCloudGrantsReachEachCommandThatUsesACloud(t *testing.T) {
	for _, command := range []string{"test", "gate", "sweep"} {
		args := inputs{"command": command, "aws-account": "111122223333", "tofu-state": "s3://a/b"}.args()
		if want := []string{command, "--aws-account=111122223333", "--tofu-state=s3://a/b"}; !slices.Equal(args, want) {
			t.Errorf("got %q, want %q", args, want)
		}
	}
}

func TestTheScheduledSweepNamesItsAccount(t *testing.T) {
	_, steps := load(t, "../../../.github/workflows/sweep.yml")
	if with := steps[len(steps)-1].With; with["aws-account"] == nil {
		t.Errorf("the action gets only %v", with)
	}
}
