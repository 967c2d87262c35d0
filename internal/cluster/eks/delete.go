package eks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/eks/leftover"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// Delete empties the cluster, deletes its stack, and removes what its controllers left in AWS.
// Its error lists whatever is still there, with the commands that remove it.
func (p Provider) Delete(ctx context.Context, entry *ledger.Entry) error {
	region := entry.Facts[regionFact]
	if region == "" {
		return nil
	}
	a, err := p.signIn(ctx, region, cluster.ProgressOf(ctx))
	// In another account the stack would seem to be gone.
	if err == nil && a.id != entry.Facts[accountFact] {
		err = fmt.Errorf("it is in account %s, and these credentials are for %s", entry.Facts[accountFact], a.id)
	}
	if err != nil {
		return stackLeft(entry.Name, region, err)
	}
	stack, err := a.ownStack(ctx, entry.Name)
	if err != nil {
		return stackLeft(entry.Name, region, err)
	}
	used := entry.Facts[usedFact] != ""
	if stack == nil && !used {
		return nil
	}
	outside := newOutside(a, entry)
	var emptyErr, stackErr error
	if stack != nil {
		if used && stack.StackStatus == types.StackStatusCreateComplete {
			emptyErr = outside.emptyCluster(ctx)
		}
		a.progress.Note("Deleting the stack %s", entry.Name)
		if err := a.deleteStack(ctx, aws.ToString(stack.StackId), func() { outside.removeOnce(ctx) }); err != nil {
			stackErr = stackLeft(entry.Name, region, err)
		}
	}
	return errors.Join(emptyErr, outside.removeAll(ctx), stackErr)
}

func stackLeft(name, region string, cause error) error {
	return fmt.Errorf("the stack %s was not removed: %w\nRun `bringup sweep` to try again, or:\n"+
		"  aws cloudformation delete-stack --stack-name %s --region %s", name, cause, name, region)
}

// deleteStack calls unblock before each attempt, and now and then during one: CloudFormation would
// wait for many minutes on a subnet that a load balancer or a detached interface holds.
func (a *account) deleteStack(ctx context.Context, id string, unblock func()) error {
	const pollsPerUnblock = 4
	log := newEventLog(a, id)
	var attempts, polls int
	return a.poll(ctx, stackLimit, func() (bool, error) {
		stack, err := log.refresh(ctx, polls > 0)
		polls++
		switch {
		case err != nil:
			return false, err
		case stack.StackStatus == types.StackStatusDeleteComplete:
			return true, nil
		case stack.StackStatus == types.StackStatusDeleteInProgress:
			if polls%pollsPerUnblock == 0 {
				unblock()
			}
			return false, nil
		case attempts == stackAttempts:
			return false, a.explainStuck(ctx, stack, log)
		}
		attempts++
		unblock()
		_, err = a.stacks.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &id})
		return false, err
	})
}

// explainStuck names the resources that failed. What strangers put in the stack's own VPC is listed, never removed.
func (a *account) explainStuck(ctx context.Context, stack *types.Stack, log *eventLog) error {
	lines := []string{fmt.Sprintf("it is %s after %d attempts", stack.StackStatus, stackAttempts)}
	for _, name := range slices.Sorted(maps.Keys(log.latest)) {
		if event := log.latest[name]; event.ResourceStatus == types.ResourceStatusDeleteFailed && name != aws.ToString(stack.StackName) {
			lines = append(lines, "  "+aws.ToString(event.PhysicalResourceId)+": "+describeEvent(event))
		}
	}
	vpc := log.latest["Vpc"]
	if aws.ToString(vpc.PhysicalResourceId) == "" || vpc.ResourceStatus == types.ResourceStatusDeleteComplete {
		return errors.New(strings.Join(lines, "\n"))
	}
	blockers, err := leftover.Blockers(ctx, a.query, *vpc.PhysicalResourceId)
	for _, blocker := range blockers {
		if blocker.Cluster != aws.ToString(stack.StackName) {
			lines = append(lines, fmt.Sprintf("The %s %s is in its VPC, and is not marked as the cluster's. If nothing needs it:\n  %s --region %s",
				blocker.Kind, blocker.ID, blocker.Command, a.region))
		}
	}
	return errors.Join(errors.New(strings.Join(lines, "\n")), err)
}
