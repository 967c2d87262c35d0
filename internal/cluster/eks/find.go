package eks

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/bringup-dev/bringup/internal/cluster"
	"github.com/bringup-dev/bringup/internal/cluster/eks/leftover"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// Find lists the region's clusters: those that have a stack, and those whose stack has deleted itself
// and left a load balancer or a volume behind. With an error, it still returns those that it found.
func (p Provider) Find(ctx context.Context, spec cluster.Spec) ([]ledger.Record, error) {
	a, err := p.enter(ctx, spec)
	if err != nil {
		return nil, err
	}
	a.progress.Note("Looking in AWS account %s, region %s", a.id, a.region)
	resources, listErr := leftover.List(ctx, a.query)
	orphaned := map[string]bool{}
	for _, resource := range resources {
		orphaned[resource.Cluster] = true
	}
	var records []ledger.Record
	for pages := cloudformation.NewDescribeStacksPaginator(a.stacks, nil); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return records, err
		}
		for _, stack := range page.Stacks {
			delete(orphaned, aws.ToString(stack.StackName))
			if record, ours := a.recordOf(&stack); ours {
				records = append(records, record)
			}
		}
	}
	deleted, err := a.findDeleted(ctx, orphaned)
	return append(records, deleted...), errors.Join(listErr, err)
}

// findDeleted proves by a deleted stack's tags, which AWS keeps for 90 days, that bringup made a cluster of that name.
func (a *account) findDeleted(ctx context.Context, names map[string]bool) ([]ledger.Record, error) {
	var records []ledger.Record
	pages := cloudformation.NewListStacksPaginator(a.stacks, &cloudformation.ListStacksInput{
		StackStatusFilter: []types.StackStatus{types.StackStatusDeleteComplete},
	})
	for len(names) > 0 && pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return records, err
		}
		for _, summary := range page.StackSummaries {
			if !names[aws.ToString(summary.StackName)] {
				continue
			}
			stack, err := a.describeStack(ctx, aws.ToString(summary.StackId))
			if err != nil {
				return records, err
			}
			if record, ours := a.recordOf(stack); ours {
				records = append(records, record)
				delete(names, record.Name)
			}
		}
	}
	return records, nil
}
