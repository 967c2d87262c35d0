package kube

// WebhookName is that of bringup's MutatingWebhookConfiguration. It sorts first, as policies too come before a repository's webhooks.
const WebhookName = "0-bringup"
