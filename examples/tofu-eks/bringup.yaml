# Add this to your repository's bringup.yaml, with the folder that you copied the module to.
# Then run bringup test --provider tofu.
tofu:
  module: .
  variables:
    region: eu-west-1
  clusterVars:
    CLUSTER_NAME: cluster_name
    AWS_REGION: region
    AWS_ACCOUNT_ID: account_id
    VPC_ID: vpc_id
    OIDC_ISSUER: oidc_issuer
