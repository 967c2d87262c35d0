package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	gateways "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/gateways"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/ingresses"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/revisionmanager"
	_ "github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	_ "github.com/cert-manager/cert-manager/pkg/controller/clusterissuers"
	_ "github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/acme"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"
)

// cert-manager's own defaults.
const (
	leaseDuration = 60 * time.Second
	renewDeadline = 40 * time.Second
	retryPeriod   = 15 * time.Second
	workers       = 5
	apiQPS        = 20
	apiBurst      = 50
)

func runController(ctx context.Context, flags *pflag.FlagSet, args []string) error {
	leaseNamespace := flags.String("leader-election-namespace", "kube-system", "where the lease is kept")
	options, err := controllerOptions(flags, args)
	if err != nil {
		return err
	}
	config, err := clusterConfig("leader-election")
	if err != nil {
		return err
	}
	// The manager only elects a leader and answers the liveness probe.
	elector, err := ctrl.NewManager(config, ctrl.Options{
		Metrics:                       metrics.Options{BindAddress: ":9402"},
		HealthProbeBindAddress:        ":9403",
		LivenessEndpointName:          "/livez",
		LeaderElection:                true,
		LeaderElectionID:              "cert-manager-controller",
		LeaderElectionNamespace:       *leaseNamespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 new(leaseDuration),
		RenewDeadline:                 new(renewDeadline),
		RetryPeriod:                   new(retryPeriod),
	})
	if err != nil {
		return err
	}
	if err := elector.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	lead := manager.RunnableFunc(func(ctx context.Context) error { return runControllers(ctx, options) })
	if err := elector.Add(lead); err != nil {
		return err
	}
	return elector.Start(ctx)
}

func controllerOptions(flags *pflag.FlagSet, args []string) (controller.ContextOptions, error) {
	var options controller.ContextOptions
	options.DefaultIssuerKind, options.DefaultIssuerGroup = "Issuer", "cert-manager.io"
	options.KubernetesAPIQPS, options.KubernetesAPIBurst = apiQPS, apiBurst
	options.CopiedAnnotationPrefixes = []string{"*", "-kubectl.kubernetes.io/", "-fluxcd.io/"}
	options.CertificateRequestMinimumBackoffDuration = time.Hour
	options.CertificateRequestMaximumBackoffDuration = 32 * time.Hour
	flags.StringVar(&options.ClusterResourceNamespace, "cluster-resource-namespace", "kube-system", "where ClusterIssuers keep their Secrets")
	flags.BoolVar(&options.EnableOwnerRef, "enable-certificate-owner-ref", false, "delete a Secret with its Certificate")
	flags.BoolVar(&options.EnableGatewayAPI, "enable-gateway-api", false, "issue certificates for annotated Gateways")
	configFile := flags.String("config", "", "a ControllerConfiguration, of which only the Gateway API switch is read")
	if err := flags.Parse(args); err != nil || *configFile == "" {
		return options, err
	}
	text, err := os.ReadFile(*configFile)
	if err != nil {
		return options, err
	}
	var config struct {
		EnableGatewayAPI bool
		GatewayAPI       struct{ Enabled bool }
	}
	err = yaml.Unmarshal(text, &config)
	options.EnableGatewayAPI = options.EnableGatewayAPI || config.EnableGatewayAPI || config.GatewayAPI.Enabled
	return options, err
}

func runControllers(ctx context.Context, options controller.ContextOptions) error {
	group, ctx := errgroup.WithContext(ctx)
	factory, err := controller.NewContextFactory(ctx, options)
	if err != nil {
		return err
	}
	shared, err := factory.Build()
	if err != nil {
		return err
	}
	for name, construct := range controller.Known() {
		if name == gateways.ControllerName && !options.EnableGatewayAPI {
			continue
		}
		loop, err := construct(factory)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		group.Go(func() error { return loop.Run(workers, ctx) })
	}
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())
	shared.GWShared.Start(ctx.Done())
	return group.Wait()
}
