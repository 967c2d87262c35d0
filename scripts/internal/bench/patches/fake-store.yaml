- op: replace
  path: /spec/provider
  value:
    fake:
      data:
        - key: canary
          value: '{"value": "canary-for-tests"}'
