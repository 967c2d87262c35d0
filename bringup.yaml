# What a test cluster gets in place of what it cannot have, beyond what bringup works out by itself. Every stand-in is in the report.
version: 1

standIns:
  variables:
    DOMAIN: bringup.test
  loadBalancer:
    address: 192.0.2.10

environments:
  staging:
    standIns:
      manifests:
        - path: fixtures/stand-ins/canary-secret.yaml
          why: the store's Secrets are put there by hand
