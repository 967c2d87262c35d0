package diagnose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/object"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

const appUnit = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: ns}
spec:
  interval: 1h
  prune: true
  path: ./app
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  serviceAccountName: tenant
  dependsOn: []
`

const appWorkload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: ns}
spec:
  replicas: 5
  selector: {matchLabels: {app: database}}
  template:
    metadata: {labels: {app: database}}
    spec:
      containers:
        - name: main
          image: app
          command: [serve]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef:
                  name: database
                  key: password
          resources:
            limits:
              memory: 8Mi
          livenessProbe: {tcpSocket: {port: 80}}
          readinessProbe: {tcpSocket: {port: 80}}
`

const appRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app, namespace: ns}
spec:
  chartRef: {kind: OCIRepository, name: app}
  timeout: 1m
  values:
    crds:
      enabled: true
    replicas: two
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: app, namespace: ns}
spec:
  url: oci://charts.example/app
  secretRef: {name: login}
  ref:
    tag: "9"
`

// withFiles gives a view the repository that declares its unit, its Deployment and its release.
func withFiles(t *testing.T, v *View) *View {
	t.Helper()
	v.Repository, _ = rt.Load(t, rt.New(t, rt.File("clusters/test/unit.yaml", appUnit)+rt.File("app/web.yaml", appWorkload)+rt.File("app/release.yaml", appRelease)+
		rt.File("app/kustomization.yaml", "resources: [web.yaml, release.yaml]\nimages:\n- name: app\n  newTag: v9\n")), "test")
	return v
}

// wantAdvice takes the cause as "severity rule file:line", and a part of its fix.
func wantAdvice(t *testing.T, causes []Cause, want, fix string) {
	t.Helper()
	if len(causes) != 1 {
		t.Errorf("want only %s: %+v", want, causes)
		return
	}
	if got := fmt.Sprint(causes[0].Severity, " ", causes[0].Rule, " ", causes[0].Place()); got != want || !strings.Contains(causes[0].Fix, fix) {
		t.Errorf("got %s: %s\nwant %s: %s", got, causes[0].Fix, want, fix)
	}
}

func failed(message string) string {
	return fmt.Sprintf(`status: "False", reason: Failed, message: %q`, message)
}

func TestAdviceOnWhatTheAPIServerRefuses(t *testing.T) {
	for _, c := range []struct{ message, want, fix string }{
		{`Deployment.apps "app" is invalid: spec.selector: Invalid value: {"matchLabels":{"app":"a"}}: field is immutable`,
			"error immutable-field app/web.yaml:6", "Keep spec.selector of Deployment/ns/app as it was"},
		{`.spec.template.spec.containers[name="main"].command: field not declared in schema`, "error apply-failed app/web.yaml:13", "Remove spec.template"},
		{`.spec.replicas: expected numeric (int or float), got string`, "error apply-failed app/web.yaml:5", "as a number"},
		{`ValidatingAdmissionPolicy 'few' with binding 'few' denied request: failed expression: object.spec.replicas <= 3`,
			"error denied app/web.yaml:5", "spec.replicas of Deployment/ns/app so that the ValidatingAdmissionPolicy few"},
		{`deployments.apps "app" is forbidden: User "system:serviceaccount:ns:tenant" cannot patch resource "deployments" in API group "apps"`,
			"error denied clusters/test/unit.yaml:9", "ns/tenant patch deployments"},
		{`failed calling webhook "hook.example": connection refused`, "error webhook-unavailable clusters/test/unit.yaml:10", "runs hook.example"},
		{`no matches for kind "Deployment" in version "apps/v1"`, "error missing-kind app/web.yaml:2", "a Kustomization of its own"},
		{`status.storedVersions[0]: Invalid value: "v1alpha1": must appear in spec.versions`, "error stored-version app/web.yaml:4", "Keep v1alpha1"},
	} {
		v := withFiles(t, view(kustomization(t, "app", "", failed("Deployment/ns/app dry-run failed: "+c.message), "")))
		wantAdvice(t, Assess(v).Causes, c.want, c.fix)
	}
}

func TestAdviceOnWhatHelmRefuses(t *testing.T) {
	for _, c := range []struct{ message, want, fix string }{
		{"execution error at (app/templates/a.yaml:2:4): .Values.crds.enabled is no longer read", "error chart-refused-values app/release.yaml:9", "Change spec.values.crds.enabled"},
		{"execution error at (app/templates/a.yaml:2:4): host is required", "error chart-refused-values app/release.yaml:7", "asks for: host is required"},
		{"values don't meet the specifications of the schema(s):\n- replicas: Invalid type", "error chart-refused-values app/release.yaml:10", "Give spec.values.replicas"},
		{"values don't meet the specifications of the schema(s):\n- at '/crds': missing property 'keep'", "error chart-refused-values app/release.yaml:8", "Set spec.values.crds.keep"},
		{"context deadline exceeded", "error release-failed app/release.yaml:6", "raise spec.timeout"},
	} {
		v := withFiles(t, view(fluxObject(t, object.HelmGroup, "HelmRelease", "app", "values: {crds: {enabled: true}, replicas: two}", failed(c.message), "")))
		wantAdvice(t, Assess(v).Causes, c.want, c.fix)
	}
}

func TestAdviceOnASource(t *testing.T) {
	for _, c := range []struct{ message, want, fix string }{
		{"MANIFEST_UNKNOWN: manifest unknown", "error chart-not-found app/release.yaml:19", "spec.ref of OCIRepository/ns/app"},
		{"NAME_UNKNOWN: repository name not known to registry", "error chart-not-found app/release.yaml:16", "spec.url"},
		{`secrets "login" not found`, "error source-failed app/release.yaml:17", "Create the Secret login"},
	} {
		v := withFiles(t, view(fluxObject(t, object.SourceGroup, "OCIRepository", "app", "", failed(c.message), ""),
			fluxObject(t, object.HelmGroup, "HelmRelease", "app", "chartRef: {kind: OCIRepository, name: app}", `status: "False", reason: SourceNotReady`, "")))
		wantAdvice(t, Assess(v).Causes, c.want, c.fix)
	}
}

func TestAdviceOnAPod(t *testing.T) {
	waiting := func(reason, message string) string {
		return fmt.Sprintf(`containerStatuses: [{name: main, image: "app:v9", state: {waiting: {reason: %s, message: %q}}}]`, reason, message)
	}
	for _, c := range []struct{ status, probe, want, fix string }{
		{waiting("ErrImagePull", "app:v9: not found"), "", "error image-not-found app/kustomization.yaml:4", "image of container main"},
		{waiting("CreateContainerConfigError", `secret "database" not found`), "", "error pod-cannot-start app/web.yaml:18", "Create the secret database"},
		{waiting("CreateContainerConfigError", "couldn't find key password in Secret ns/database"), "", "error pod-cannot-start app/web.yaml:19", "Add the key password"},
		{crashing, "", "error crash-loop app/web.yaml:13", "container main"},
		{crashing, "Liveness probe failed: connection refused", "error crash-loop app/web.yaml:23", "livenessProbe of container main"},
		{strings.Replace(crashing, "exitCode: 1", "exitCode: 137, reason: OOMKilled", 1), "", "error crash-loop app/web.yaml:22", "memory"},
	} {
		v := withFiles(t, withPod(t, c.status))
		v.Warnings = map[object.ID]map[string]Warning{appPod: {"Unhealthy": {Message: c.probe}}}
		wantAdvice(t, Assess(v).Causes, c.want, c.fix)
	}
}

func TestATimeoutPointsAtTheProbeThatFails(t *testing.T) {
	v := withFiles(t, withPod(t, `containerStatuses: [{name: main, state: {running: {startedAt: "2026-01-01T11:00:00Z"}}}]`))
	v.Warnings = map[object.ID]map[string]Warning{appPod: {"Unhealthy": {Message: "Readiness probe failed: connection refused"}}}
	unit := v.Sorted()[0].ID
	wantAdvice(t, []Cause{v.Overdue(unit, Assess(v).Working[unit])}, "error timeout app/web.yaml:24", "readinessProbe of container main")
}

func TestAdviceOnWhatAUnitWaitsFor(t *testing.T) {
	job := parse(t, `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: ns}, status: {conditions: [{type: Failed, status: "True"}]}}`)
	v := withPod(t, "")
	v.State = view(kustomization(t, "app", "", `status: "True"`, "inventory: {entries: [{id: ns_migrate_batch_Job}]}")).State
	v.Objects[object.Of(job)] = job
	wantAdvice(t, Assess(withFiles(t, v)).Causes, "error job-failed clusters/test/unit.yaml:4", "command")

	v = view(kustomization(t, "app", "wait: true", `status: "Unknown"}, {type: Reconciling, status: "True", message: Running health checks`,
		"inventory: {entries: [{id: ns_orders_example.com_Queue, v: v1}]}"))
	queue := object.ID{Group: "example.com", Kind: "Queue", Namespace: "ns", Name: "orders"}
	v.Health = map[Awaited]Health{{v.Sorted()[0].ID, queue}: {Failed: true, Message: "no broker"}}
	wantAdvice(t, Assess(withFiles(t, v)).Causes, "error not-healthy clusters/test/unit.yaml:4", "Queue/ns/orders")
}
