package eks

import (
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

// The tags of a stack, which CloudFormation copies to its resources.
const (
	nameTag    = "bringup:name"
	ownerTag   = "bringup:owner"
	envTag     = "bringup:env"
	expiresTag = "bringup:expires"

	maxTagLength = 256
)

// IAM refuses a role whose tags hold other characters, such as those of "renovate[bot]".
var unfitForTag = regexp.MustCompile(`[^\w .:/=+@-]`)

func marks(record ledger.Record) []types.Tag {
	var tags []types.Tag
	for _, tag := range [][2]string{
		{nameTag, record.Name}, {ownerTag, record.Owner}, {envTag, record.Env}, {expiresTag, record.ExpiresAt.UTC().Format(time.RFC3339)},
	} {
		if value := unfitForTag.ReplaceAllString(tag[1], "_"); value != "" {
			tags = append(tags, types.Tag{Key: &tag[0], Value: new(value[:min(len(value), maxTagLength)])})
		}
	}
	return tags
}

// recordOf reads a stack's marks. A name alone does not make it bringup's, and nor do tags that were copied.
func (a *account) recordOf(stack *types.Stack) (record ledger.Record, ours bool) {
	tags := map[string]string{}
	for _, tag := range stack.Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	name := aws.ToString(stack.StackName)
	expires, err := time.Parse(time.RFC3339, tags[expiresTag])
	return ledger.Record{
		Version: ledger.Version, Name: name, Provider: "eks", Owner: tags[ownerTag], Env: tags[envTag],
		CreatedAt: aws.ToTime(stack.CreationTime), ExpiresAt: expires,
		Facts: map[string]string{accountFact: a.id, regionFact: a.region, usedFact: "true"},
	}, err == nil && tags[nameTag] == name && strings.HasPrefix(name, ledger.NamePrefix)
}
