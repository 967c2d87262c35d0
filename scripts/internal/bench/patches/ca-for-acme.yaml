- op: replace
  path: /spec
  value:
    ca:
      secretName: internal-ca
