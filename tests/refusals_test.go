package tests

import (
	"strings"
	"testing"

	"github.com/bringup-dev/bringup/internal/diagnose"
	"github.com/bringup-dev/bringup/internal/fixturetest"
	"github.com/bringup-dev/bringup/internal/repo"
	rt "github.com/bringup-dev/bringup/internal/repo/repotest"
)

const (
	refusedWeb = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: default
  labels:
    team: shop
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      volumes: [{name: data, emptyDir: {}}]
      containers:
        - name: main
          image: web
          volumeMounts:
            - mountPath: /data
              name: data
          readinessProbe:
            tcpSocket:
              port: 80
`
	refusedRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: NAME, namespace: flux-system}
spec:
  interval: 1h
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  valuesFrom:
    - kind: ConfigMap
      name: values
      valuesKey: common
  postRenderers:
    - kustomize: {patches: [{target: {kind: Service}, patch: "- {op: replace, path: /spec/type, value: ClusterIP}"}]}
  values:
    owner: {name: shop}
    service:
      type: ClusterIP
      port: 80
`
)

var refusingChart = rt.File("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}\n") +
	rt.File("chart/values.schema.json", `{"properties": {"service": {"additionalProperties": false, "properties": {"type": {}, "port": {"type": "integer"}}}}}`+"\n") +
	rt.File("chart/templates/service.yaml", "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Release.Name }}\n  labels:\n    owner: {{ .Values.owner.name }}\n"+
		"spec:\n  type: {{ .Values.service.type }}\n  ports:\n    - port: {{ .Values.service.port }}\n")

// refusals are faults that only the API server or Helm finds. Each is an edit of a sound manifest, in a unit of its own.
var refusals = []struct {
	name, sound, old, with string
	want                   fixturetest.Culprit
}{
	{"mount", refusedWeb, "              name: data", "              name: dta",
		fixturetest.Culprit{Rule: diagnose.ApplyFailed, Says: []string{"mount/a.yaml:19", "Make spec.template.spec.containers[0].volumeMounts[0].name of"}}},
	{"probe", refusedWeb, "port: 80", "port: 80000",
		fixturetest.Culprit{Rule: diagnose.ApplyFailed, Says: []string{"probe/a.yaml:22", "readinessProbe.tcpSocket.port of Deployment/default/probe"}}},
	{"label", refusedWeb, "team: shop", "team: the shop",
		fixturetest.Culprit{Rule: diagnose.ApplyFailed, Says: []string{"label/a.yaml:7", "Give metadata.labels of"}}},
	{"namespace", refusedWeb, "namespace: default", "namespace: shop",
		fixturetest.Culprit{Rule: diagnose.MissingNamespace, Says: []string{"namespace/a.yaml:5", "Add the Namespace shop"}}},
	{"type", refusedRelease, "port: 80", "port: http",
		fixturetest.Culprit{Rule: repo.ChartRefusedValues, Says: []string{"type/a.yaml:17", "Give spec.values.service.port"}}},
	{"key", refusedRelease, "      type: ClusterIP", "      tipe: ClusterIP",
		fixturetest.Culprit{Rule: repo.ChartRefusedValues, Says: []string{"key/a.yaml:16", "Remove spec.values.service.tipe"}}},
	{"form", refusedRelease, "owner: {name: shop}", "owner: shop",
		fixturetest.Culprit{Rule: repo.ChartRefusedValues, Says: []string{"form/a.yaml:14", "Set spec.values.owner.name"}}},
	{"port", refusedRelease, "port: 80", "port: 80000",
		fixturetest.Culprit{Rule: repo.ReleaseFailed, Says: []string{"port/a.yaml:17", "spec.ports[0].port of the chart's Service port", "spec.values.service.port"}}},
	{"renderer", refusedRelease, "path: /spec/type", "path: /spec/a/b",
		fixturetest.Culprit{Rule: repo.ReleaseFailed, Says: []string{"renderer/a.yaml:11", "spec.postRenderers"}}},
	{"absent", refusedRelease, "name: values", "name: later",
		fixturetest.Culprit{Rule: repo.MissingValues, Says: []string{"absent/a.yaml:9", "Create the ConfigMap later"}}},
	{"entry", refusedRelease, "valuesKey: common", "valuesKey: rare",
		fixturetest.Culprit{Rule: repo.MissingValues, Says: []string{"entry/a.yaml:10", "the key rare"}}},
}

func runRefusals(t *testing.T, broken bool) *fixturetest.Run {
	t.Helper()
	archive := refusingChart + rt.File("clusters/test/values.yaml", rt.ConfigMap("flux-system/values", `common: "a: b"`))
	for _, c := range refusals {
		manifest := strings.ReplaceAll(c.sound, "NAME", c.name)
		if broken {
			manifest = strings.Replace(manifest, c.old, c.with, 1)
		}
		archive += rt.File("clusters/test/"+c.name+"-unit.yaml", rt.Kustomization(c.name, "")) + rt.File(c.name+"/a.yaml", manifest)
	}
	return fixturetest.Embedded(t, "test", rt.New(t, archive), "--env", "test", skipCheck)
}

func TestARefusalPointsAtItsField(t *testing.T) {
	t.Parallel()
	var culprits []fixturetest.Culprit
	for _, c := range refusals {
		c.want.Object = kustomization + c.name
		if c.sound == refusedRelease {
			c.want.Object = release + c.name
		}
		culprits = append(culprits, c.want)
	}
	runRefusals(t, true).WantCode(1).WantErrors(culprits...)
}

func TestTheSoundTwinsOfTheRefusalsPass(t *testing.T) {
	t.Parallel()
	runRefusals(t, false).WantCode(0)
}
