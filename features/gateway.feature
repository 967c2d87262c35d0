@component:envoy-gateway
Feature: Gateway

  Scenario: the Gateway has a certificate from cert-manager
    Given the Certificate "envoy-gateway/wildcard" is issued
    Then the certificate verifies against its CA

  Scenario: an application's route is accepted
    Given the GatewayClass "envoy" is accepted
    Then an HTTPRoute for "shop.${DOMAIN}" is accepted by the Gateway "envoy-gateway/public"

  @dataplane
  Scenario: an HTTPS request reaches its route, and plain HTTP is redirected
    Given the Gateway "envoy-gateway/public" has the condition "Programmed" within 3m
    And an HTTPRoute for "blog.${DOMAIN}" is accepted by the Gateway "envoy-gateway/public"
    Then an HTTPS request passes through the Gateway to that route
    And a request for "http://blog.${DOMAIN}/" through the Gateway "envoy-gateway/public" returns 301
