package tofu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"

	"github.com/bringup-dev/bringup/internal/config"
)

const (
	// localState says that the ledger of this machine is enough.
	localState   = "local"
	storeTimeout = 2 * time.Minute
)

// Between them, these are set by the common CI services.
var jobVariables = []string{"CI", "TF_BUILD", "CODEBUILD_BUILD_ID"}

// checkStatePlace refuses to start where the only state could go with the machine.
func checkStatePlace(place string) error {
	inJob := slices.ContainsFunc(jobVariables, func(name string) bool { return os.Getenv(name) != "" && os.Getenv(name) != "false" })
	// The Dagger module sets the second, and its engine prunes cache volumes.
	thrownAway := os.Getenv("RUNNER_ENVIRONMENT") == "github-hosted" || os.Getenv("DAGGER_RUN") != ""
	const danger = "a cancelled job would leave the module's cluster billing, and its only state lost: give --tofu-state s3://BUCKET/PREFIX, or set BRINGUP_TOFU_STATE"
	switch {
	case (place == "" || place == localState) && thrownAway:
		return config.Usagef("this disk is thrown away, so %s", danger)
	case place == "" && inJob:
		return config.Usagef("%s. On a runner that keeps its disk and is swept, give --tofu-state %s", danger, localState)
	}
	return nil
}

// bucket is a folder in S3, with one folder for each cluster.
type bucket struct {
	client              *s3.Client
	place, name, prefix string
}

// openBucket returns nil for a state that stays on this machine.
func openBucket(ctx context.Context, place string) (*bucket, error) {
	if place == "" || place == localState {
		return nil, nil
	}
	address, err := url.Parse(place)
	if err != nil || address.Scheme != "s3" || address.Host == "" || address.User != nil {
		return nil, config.Usagef("--tofu-state (or BRINGUP_TOFU_STATE) is neither s3://BUCKET/PREFIX nor %s", localState)
	}
	loaded, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(address.Query().Get("region")), awsconfig.WithLogger(logging.Nop{}),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(storeTimeout)))
	if err != nil {
		return nil, config.Usagef("reading the AWS configuration: %w", err)
	}
	if loaded.Region == "" {
		return nil, config.Usagef("the bucket of --tofu-state needs a region: set AWS_REGION, or end its URL with ?region=NAME")
	}
	// Other stores that speak S3 seldom have a host name for each bucket.
	client := s3.NewFromConfig(loaded, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	return &bucket{client: client, place: place, name: address.Host, prefix: strings.Trim(address.Path, "/")}, nil
}

func (b *bucket) key(cluster, file string) *string { return new(path.Join(b.prefix, cluster, file)) }

func (b *bucket) put(ctx context.Context, cluster, file string, data []byte) error {
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: b.key(cluster, file), Body: bytes.NewReader(data)})
	return b.explain(err)
}

// get fails with fs.ErrNotExist for a file that is not there.
func (b *bucket) get(ctx context.Context, cluster, file string) ([]byte, error) {
	answer, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: b.key(cluster, file)})
	if _, absent := errors.AsType[*types.NoSuchKey](err); absent {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, b.explain(err)
	}
	defer func() { _ = answer.Body.Close() }()
	return io.ReadAll(answer.Body)
}

func (b *bucket) remove(ctx context.Context, cluster, file string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: b.key(cluster, file)})
	return b.explain(err)
}

// folders lists those whose names start with a prefix.
func (b *bucket) folders(ctx context.Context, prefix string) (names []string, err error) {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: b.key(prefix, ""), Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain(err)
		}
		for _, folder := range page.CommonPrefixes {
			names = append(names, path.Base(aws.ToString(folder.Prefix)))
		}
	}
	return names, nil
}

func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the bucket %s, which keeps the module's state: %w", b.name, err)
}
