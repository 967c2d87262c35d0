package eks

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/bringup-dev/bringup/internal/cluster/eks/query"
	"github.com/bringup-dev/bringup/internal/cluster/eks/template"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

const stackAttempts = 3

// What Scheduler, EKS and Auto Scaling answer about a role that IAM has made but not yet spread.
var slowIAM = regexp.MustCompile(`(?i)to assume the role|could not be assumed|invalid IAM instance profile|principalArn is invalid`)

func (a *account) createStack(ctx context.Context, record ledger.Record, stack template.Stack) error {
	body, err := stack.Render()
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		id, err := a.startStack(ctx, record, body, attempt)
		if err != nil {
			return fmt.Errorf("making the stack %s: %w", record.Name, err)
		}
		if err = a.awaitStack(ctx, id); err == nil {
			return nil
		}
		if attempt == stackAttempts || !slowIAM.MatchString(err.Error()) {
			return fmt.Errorf("making the stack %s: %w", record.Name, err)
		}
		a.progress.Note("IAM was slow to spread a new role, so the stack is made again")
		if deleteErr := a.deleteStack(ctx, id, func() {}); deleteErr != nil {
			return errors.Join(err, deleteErr)
		}
	}
}

func (a *account) startStack(ctx context.Context, record ledger.Record, body string, attempt int) (id string, err error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	// A call that Ctrl-C cut short could make the stack after Delete has looked for it.
	ctx = context.WithoutCancel(ctx)
	started, err := a.stacks.CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: &record.Name, TemplateBody: &body, Tags: marks(record),
		Capabilities:       []types.Capability{types.CapabilityCapabilityNamedIam},
		ClientRequestToken: new(fmt.Sprintf("%s-%d", record.Name, attempt)),
		// These two need no bringup to be alive.
		OnFailure: types.OnFailureDelete, TimeoutInMinutes: new(int32(stackLimit / time.Minute)),
	})
	if err == nil {
		return aws.ToString(started.StackId), nil
	}
	// The answer to an earlier try was lost.
	if strings.HasSuffix(query.Code(err), "AlreadyExistsException") {
		if stack, _ := a.ownStack(ctx, record.Name); stack != nil {
			return aws.ToString(stack.StackId), nil
		}
	}
	return "", err
}

// awaitStack ends at the first resource that fails, without waiting for the rest to be undone.
func (a *account) awaitStack(ctx context.Context, id string) error {
	log := newEventLog(a, id)
	return a.poll(ctx, stackLimit+time.Minute, func() (bool, error) {
		stack, err := log.refresh(ctx, true)
		switch {
		case err != nil:
			return false, err
		case log.firstFailure != nil:
			return false, errors.New(describeEvent(*log.firstFailure))
		case stack.StackStatus == types.StackStatusCreateInProgress:
			return false, nil
		case stack.StackStatus != types.StackStatusCreateComplete:
			return false, fmt.Errorf("it became %s: %s", stack.StackStatus, aws.ToString(stack.StackStatusReason))
		}
		return true, nil
	})
}

// describeStack takes a name or an id. Only the id finds a stack that has been deleted.
func (a *account) describeStack(ctx context.Context, nameOrID string) (*types.Stack, error) {
	answer, err := a.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &nameOrID})
	if err != nil {
		return nil, err
	}
	if len(answer.Stacks) != 1 {
		return nil, fmt.Errorf("CloudFormation describes %d stacks as %s", len(answer.Stacks), nameOrID)
	}
	return &answer.Stacks[0], nil
}

// ownStack returns nil if there is no such stack, and an error if there is one that bringup did not make.
func (a *account) ownStack(ctx context.Context, name string) (*types.Stack, error) {
	stack, err := a.describeStack(ctx, name)
	if query.Code(err) == "ValidationError" && strings.Contains(err.Error(), "does not exist") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if _, ours := a.recordOf(stack); !ours {
		return nil, fmt.Errorf("the stack %s lacks bringup's tags, so it is left alone", name)
	}
	return stack, nil
}
