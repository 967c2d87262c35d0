package eks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bringup-dev/bringup/internal/cluster/eks/leftover"
	"github.com/bringup-dev/bringup/internal/cluster/eks/query"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
	"github.com/bringup-dev/bringup/internal/cluster/teardown"
)

// Waiting does not help against these.
var refusals = []string{"AccessDenied", "UnauthorizedOperation", "AuthFailure", "ExpiredToken", "RequestExpired"}

// outside removes what a cluster's controllers made outside its stack.
type outside struct {
	*account
	entry *ledger.Entry
	// volumes are known to be the cluster's, whatever their tags.
	volumes []string

	// What the last pass found, and what went wrong in it.
	found    []leftover.Resource
	failures map[string]error
	listErr  error
	asked    map[string]bool
}

func newOutside(a *account, entry *ledger.Entry) *outside {
	return &outside{account: a, entry: entry, volumes: strings.Fields(entry.Facts[volumesFact]), asked: map[string]bool{}}
}

// emptyCluster lets the controllers remove what they made. It fails only for what removeAll cannot make up for.
func (o *outside) emptyCluster(ctx context.Context) error {
	_, connection, err := o.connect(ctx, o.entry.Name)
	var volumes []teardown.Volume
	if err == nil {
		volumes, err = teardown.Run(ctx, connection, o.patienceOr(teardown.Patience))
	}
	if err == nil {
		return nil
	}
	o.progress.Note("Going on through AWS, since %v", err)
	var failures []error
	for _, volume := range volumes {
		switch _, accessPoint, _ := strings.Cut(volume.Handle, "::"); {
		case volume.Driver == "ebs.csi.aws.com":
			o.volumes = append(o.volumes, volume.Handle)
		case volume.Driver == "efs.csi.aws.com" && accessPoint != "":
			failures = append(failures, fmt.Errorf("the access point of volume %s was not removed:\n  aws efs delete-access-point --access-point-id %s --region %s",
				volume.Name, accessPoint, o.region))
		case strings.HasSuffix(volume.Driver, ".aws.com"):
			failures = append(failures, fmt.Errorf("volume %s was not removed: delete %s, which %s made", volume.Name, volume.Handle, volume.Driver))
		}
	}
	// An entry that Find made has no folder.
	if o.entry.Dir != "" {
		failures = append(failures, o.entry.Remember(volumesFact, strings.Join(o.volumes, " ")))
	}
	return errors.Join(failures...)
}

// removeOnce asks for the removal of all that it finds. What is still in use refuses.
func (o *outside) removeOnce(ctx context.Context) {
	tagged, taggedErr := leftover.List(ctx, o.query)
	known, knownErr := leftover.Volumes(ctx, o.query, o.volumes)
	tagged = slices.DeleteFunc(tagged, func(r leftover.Resource) bool { return r.Cluster != o.entry.Name || slices.Contains(o.volumes, r.ID) })
	o.found, o.failures, o.listErr = slices.Concat(tagged, known), map[string]error{}, errors.Join(taggedErr, knownErr)
	for _, resource := range o.found {
		if err := resource.Remove(ctx); err != nil {
			o.failures[resource.ID] = err
		} else if !o.asked[resource.ID] {
			o.asked[resource.ID] = true
			o.progress.Note("  removing the %s %s", resource.Kind, resource.ID)
		}
	}
}

// removeAll succeeds once a listing comes back empty.
func (o *outside) removeAll(ctx context.Context) error {
	// Whatever ends the wait, the last pass says what is left.
	_ = o.poll(ctx, o.patienceOr(teardown.Patience), func() (bool, error) {
		o.removeOnce(ctx)
		return !slices.ContainsFunc(o.found, func(r leftover.Resource) bool { return !slices.Contains(refusals, query.Code(o.failures[r.ID])) }), nil
	})
	var left []error
	for _, resource := range o.found {
		cause := o.failures[resource.ID]
		if cause == nil {
			cause = errors.New("it is still there")
		}
		left = append(left, fmt.Errorf("the %s %s was not removed: %w\n  %s --region %s", resource.Kind, resource.ID, cause, resource.Command, o.region))
	}
	if o.listErr != nil {
		left = append(left, fmt.Errorf("what %s left outside its stack is not fully known; run `bringup sweep` once this is fixed: %w", o.entry.Name, o.listErr))
	}
	return errors.Join(left...)
}
