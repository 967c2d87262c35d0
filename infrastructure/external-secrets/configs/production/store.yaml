apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: platform
spec:
  provider:
    vault:
      server: ${VAULT_ADDRESS}
      path: platform
      version: v2
      auth:
        kubernetes:
          mountPath: kubernetes
          role: external-secrets
          serviceAccountRef:
            name: store-reader
            namespace: external-secrets
            audiences: [vault]
