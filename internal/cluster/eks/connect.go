package eks

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awseks "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/bringup-dev/bringup/internal/cluster/kube"
	"github.com/bringup-dev/bringup/internal/cluster/ledger"
)

const joinLimit = 15 * time.Minute

func (a *account) connect(ctx context.Context, name string) (*types.Cluster, *rest.Config, error) {
	answer, err := a.clusters.DescribeCluster(ctx, &awseks.DescribeClusterInput{Name: &name})
	if err != nil {
		return nil, nil, err
	}
	described := answer.Cluster
	if described == nil || described.Endpoint == nil || described.CertificateAuthority == nil {
		return nil, nil, fmt.Errorf("the cluster %s has no endpoint", name)
	}
	authority, err := base64.StdEncoding.DecodeString(aws.ToString(described.CertificateAuthority.Data))
	return described, &rest.Config{
		Host: *described.Endpoint, TLSClientConfig: rest.TLSClientConfig{CAData: authority},
		WrapTransport: (&tokens{config: a.config, cluster: name}).wrap,
	}, err
}

// writeKubeconfig is for kubectl, and holds no credential. bringup itself does not need the AWS CLI.
func (a *account) writeKubeconfig(entry *ledger.Entry, connection *rest.Config) error {
	name := entry.Name
	return clientcmd.WriteToFile(api.Config{
		CurrentContext: name,
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*api.Cluster{name: {Server: connection.Host, CertificateAuthorityData: connection.CAData}},
		AuthInfos: map[string]*api.AuthInfo{name: {Exec: &api.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", InteractiveMode: api.NeverExecInteractiveMode,
			Command: "aws", Args: []string{"eks", "get-token", "--cluster-name", name, "--region", a.region, "--output", "json"},
		}}},
	}, entry.Kubeconfig())
}

// awaitNodes also outlasts the refusals of a cluster that has not yet learned who its administrator is.
// Nodes without a CNI only have to register: they stay NotReady until Flux has installed one.
func (a *account) awaitNodes(ctx context.Context, name string, client *kube.Client, wanted *plan) error {
	a.progress.Note("Waiting for the nodes")
	var state string
	err := a.poll(ctx, a.patienceOr(joinLimit), func() (bool, error) {
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		nodes, err := client.CoreV1().Nodes().List(limited, metav1.ListOptions{})
		if err != nil {
			state = fmt.Sprintf("the API server does not serve %s: %v", a.caller, err)
			return false, nil
		}
		registered := len(nodes.Items)
		ready := len(slices.DeleteFunc(nodes.Items, notReady))
		state = fmt.Sprintf("of %d, %d registered and %d Ready. They need capacity for %s, and a route to the internet. See:\n"+
			"  aws autoscaling describe-scaling-activities --auto-scaling-group-name %s --include-deleted-groups --region %s",
			wanted.Nodes, registered, ready, wanted.InstanceType, name, a.region)
		return ready >= wanted.Nodes || !wanted.DefaultNetworking && registered >= wanted.Nodes, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("waiting for the nodes: %w: %s", err, state)
	}
	return err
}

func notReady(node corev1.Node) bool {
	return !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
