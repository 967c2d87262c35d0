package tuning

// Polling is only for what bringup cannot foresee, and costs more with each unit.
const manyUnits = 100

// From this minor on kind writes kubeadm's v1beta4, which can set more.
const newKubeadm = 36

var controllers = []string{SourceController, KustomizeController, HelmController}

// The kubelet's back-off between restarts must stay out of this table: a Job's backoffLimit counts restarts,
// so a shorter one takes away the time that the Job has in production.
var table = []Difference{
	{
		what: "bringup asks Flux to reconcile a unit as soon as there is reason to",
		why: "Flux would wait for its next poll or interval; it still checks every dependency and health condition itself, " +
			"and spaces a release's limited retries as it always does",
		scope: Flux, trick: EarlyRequests,
	},
	{
		what:  "helm-controller is restarted if a new revision finds it waiting for a broken one",
		why:   "the fix would otherwise wait for the release's timeout",
		scope: Flux, trick: HelmRestart, when: func(f Facts) bool { return f.Preview },
	},
	{
		what:  "kustomize-controller has the feature gate CancelHealthCheckOnNewRevision, unless the repository sets it",
		why:   "a request then ends a health check whose objects are all healthy, ahead of Flux's next poll",
		scope: Flux, trick: Interrupts, when: func(f Facts) bool { return f.Interruptible && !f.Drills },
		// helm-controller has the same gate, but there a request that comes during an install fails the release.
		flags: each([]string{KustomizeController}, "--feature-gates=CancelHealthCheckOnNewRevision=true"),
	},
	{
		what: "Flux has more workers: at least 200 for Kustomizations, 20 for releases, 50 for ResourceSets and 10 for sources, with up to 5 GiB for the first two",
		why:  "a unit that waits for health holds one; the order is played through again with the repository's own --concurrent, to find a deadlock that this would hide",
		// Flux ships with 256 MiB for each of helm-controller's workers.
		scope:   Flux,
		workers: map[string]int{KustomizeController: 200, HelmController: 20, Operator: 50, SourceController: 10},
		memory:  map[string]string{KustomizeController: "5Gi", HelmController: "5Gi"},
	},
	{
		what:  "Flux looks at dependencies again every 1 to 3 s",
		why:   "--requeue-dependency is usually 30 s",
		scope: Flux, when: func(f Facts) bool { return f.Units <= manyUnits },
		flags: map[string][]string{
			KustomizeController: {"--requeue-dependency=3s"}, HelmController: {"--requeue-dependency=2s"}, Operator: {"--requeue-dependency=1s"},
		},
	},
	{
		what:  "Flux looks at dependencies again every 30 s for Kustomizations, 5 s for releases and 1 s for ResourceSets",
		why:   "with this many units, polling more often would cost more than it saves",
		scope: Flux, when: func(f Facts) bool { return f.Units > manyUnits },
		flags: map[string][]string{
			KustomizeController: {"--requeue-dependency=30s"}, HelmController: {"--requeue-dependency=5s"}, Operator: {"--requeue-dependency=1s"},
		},
	},
	{
		what:  "Flux's first retry comes after 50 ms, except for releases",
		why:   "each new object waits out --min-retry-delay once; for a release it also spaces the retries that are allowed",
		scope: Flux, flags: each([]string{SourceController, KustomizeController, Operator}, "--min-retry-delay=50ms"),
	},
	{
		what:  "a Flux controller with one replica holds no leader election",
		why:   "it would wait for its lease, and on a busy machine lose it and exit",
		scope: Flux, trick: NoElection,
	},
	{
		what:  "Flux's own readiness probes run every second",
		why:   "its pods are then Ready as soon as they answer; the probes of other pods are unchanged",
		scope: Flux, trick: QuickProbes,
	},
	{
		what:  "Flux fetches artifacts from the address of source-controller's pod",
		why:   "it need not wait for the Service and DNS; a repository that declares network policies, DNS or a CNI, or that may replace Flux, does not get this",
		scope: Flux, trick: DirectArtifacts, when: func(f Facts) bool { return !f.ShapesNetwork && !f.ReplacesFlux },
	},
	{
		what:  "Flux collects garbage less often (GOGC=300)",
		why:   "that spends memory, up to its GOMEMLIMIT, to save time",
		scope: Flux, env: each(append([]string{Operator}, controllers...), "GOGC=300"),
	},

	{
		what:  "etcd does not sync to disk",
		why:   "the cluster is thrown away",
		scope: Kind | Embedded, flags: each([]string{Etcd}, "--unsafe-no-fsync=true"),
	},
	{
		what:  "the controller manager holds no leader election, and may send more requests",
		why:   "it is alone, and would throttle itself",
		scope: Kind | Embedded, flags: each([]string{ControllerManager}, "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000"),
	},

	{
		what:  "the kubelet pulls images side by side, and syncs each pod every 5 s",
		why:   "it would pull one at a time, and a changed Secret would reach a volume after a minute",
		scope: Kind, kubelet: "serializeImagePulls: false\nregistryPullQPS: 0\nsyncFrequency: 5s",
	},
	{
		what:  "images that will be needed are pulled, and Flux's CRDs installed, while the cluster starts",
		why:   "both would wait for it; an image that cannot be pulled is left to its pod",
		scope: Kind, trick: HeadStart,
	},
	{
		what:  "a packet for the API server's Service is dropped until kube-proxy is up",
		why:   "the pod then tries again in a second, and does not hang for 30",
		scope: Kind, trick: EarlyDials,
	},
	{
		what: "the control plane has ECDSA keys, no election for its scheduler, no restart of the kubelet, and GOGC=300; etcd commits once a second, with gRPC on a port of its own",
		why:  "each saves time at the start or at every write",
		// The API server keeps its fair queues, since cert-manager throttles itself without them.
		scope: Kind, when: func(f Facts) bool { return f.Minor >= newKubeadm },
		flags: map[string][]string{
			Etcd: {"--listen-client-http-urls=https://127.0.0.1:2382", "--backend-batch-interval=1s"}, Scheduler: {"--leader-elect=false"},
		},
		env: each([]string{Etcd, APIServer}, "GOGC=300"),
		kubeadm: map[string]string{
			"ClusterConfiguration": "- {op: add, path: /encryptionAlgorithm, value: ECDSA-P256}",
			"InitConfiguration":    "- {op: add, path: /skipPhases/-, value: kubelet-finalize}",
		},
	},
	{
		what: "the API server does not compress its answers",
		why:  "compressing CRDs costs more than sending them",
		// A later release may have dropped that gate, and would then refuse to start.
		scope: Kind | Embedded, when: func(f Facts) bool { return f.Minor == newKubeadm },
		flags: each([]string{APIServer}, "--feature-gates=APIResponseCompression=false"),
	},

	{
		what:  "a read of a new workload or CRD is answered once it is up, or after 3 s",
		why:   "Helm would look just too early, and then sleep for 5 s",
		scope: Embedded, trick: HeldReads,
	},
	{
		what:  "timers may fire up to 1 ms late, on Linux",
		why:   "each busy Go program otherwise wakes thousands of times a second",
		scope: Embedded, trick: TimerSlack,
	},
	{
		what:  "admission looks for new policies and CRDs every 200 ms, and the Job controller works in steps of 50 ms",
		why:   "Flux's start would wait up to 5 s for the first, and each of a chart's hooks for the second",
		scope: Embedded, when: func(f Facts) bool { return f.Patched },
		env: map[string][]string{APIServer: {"ADMISSION_POLL_PERIOD=200ms"}, ControllerManager: {"JOB_BATCH_PERIOD=50ms"}},
	},
	{
		what:  "the API server has no fair queues and no limit on requests, and Flux does not throttle itself",
		why:   "nothing else uses it",
		scope: Embedded,
		flags: map[string][]string{
			APIServer:           {"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0"},
			SourceController:    {"--kube-api-qps=5000", "--kube-api-burst=5000"},
			KustomizeController: {"--kube-api-qps=5000", "--kube-api-burst=5000"},
			HelmController:      {"--kube-api-qps=5000", "--kube-api-burst=5000"},
		},
	},
	{
		what:  "every process has GOGC=300, and etcd elects itself at once and commits once a second",
		why:   "short-lived programs do better to spend memory than time",
		scope: Embedded,
		flags: each([]string{Etcd}, "--backend-batch-interval=1s", "--heartbeat-interval=30", "--election-timeout=150"),
		env: map[string][]string{
			Etcd: {"GOGC=300"}, APIServer: {"GOGC=300"}, ControllerManager: {"GOGC=300"},
			SourceController: {"GOGC=300"}, KustomizeController: {"GOGC=300"}, HelmController: {"GOGC=300"}, Operator: {"GOGC=300"},
		},
	},
	{
		what:  "kustomize-controller unpacks its sources in memory",
		why:   "it unpacks the whole tree for each Kustomization, which on a disk is half of its work",
		scope: Embedded, trick: BuildsInMemory, when: func(f Facts) bool { return f.RoomInMemory },
	},
}

func each(programs []string, values ...string) map[string][]string {
	settings := map[string][]string{}
	for _, program := range programs {
		settings[program] = values
	}
	return settings
}
