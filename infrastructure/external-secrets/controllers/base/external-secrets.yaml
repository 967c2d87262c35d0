apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: external-secrets
  namespace: external-secrets
spec:
  interval: 1h
  url: oci://ghcr.io/external-secrets/charts/external-secrets
  ref:
    tag: 2.9.0
  layerSelector:
    mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
    operation: copy
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: external-secrets
  namespace: external-secrets
spec:
  interval: 1h
  serviceAccountName: flux
  chartRef:
    kind: OCIRepository
    name: external-secrets
  install:
    strategy:
      name: RetryOnFailure
  upgrade:
    strategy:
      name: RetryOnFailure
  values:
    resources:
      requests: {cpu: 10m, memory: 64Mi}
    webhook:
      resources:
        requests: {cpu: 10m, memory: 32Mi}
    certController:
      resources:
        requests: {cpu: 10m, memory: 64Mi}
