package flux

import "slices"

// Refusals lists the reasons for which a unit's attempt fails. A text may hold several, of which the first counts.
var Refusals = []*Message{
	MissingKind, MissingNamespace, WebhookDown, StoredVersion, Immutable, OwnedByAnother, PolicyDenied, Denied,
	MissingValues, MissingVariables, VariableNotSet, ValuesRefused, BuildFailed,
}

// RefusalIn returns the reason that a unit's error gives, or nil.
func RefusalIn(text string) *Message {
	if i := slices.IndexFunc(Refusals, func(m *Message) bool { return m.In(text) }); i >= 0 {
		return Refusals[i]
	}
	return nil
}

const (
	invalidWeb = `Deployment/default/web dry-run failed (Invalid): Deployment.apps "web" is invalid: `
	untypedWeb = `Deployment/default/web dry-run failed: failed to create typed patch object (default/web; apps/v1, Kind=Deployment): `
	badValues  = installing + "values don't meet the specifications of the schema(s) in the following chart(s):\nweb:\n"
	nilValue   = installing + `template: web/templates/web.yaml:6:18: executing "web/templates/web.yaml" at <.Values.image.tag>: nil pointer evaluating interface {}.tag`
	noRights   = `ConfigMap/default/web dry-run failed (Forbidden): configmaps "web" is forbidden: User "system:serviceaccount:flux-system:tenant" ` +
		`cannot patch resource "configmaps" in API group "" in the namespace "default"`
	byWebhook = `Ingress/default/web dry-run failed (BadRequest): admission webhook "validate.nginx.ingress.kubernetes.io" denied the request: host is already defined`
)

// The refusals. The groups of each are the names in it.
var (
	MissingKind = message(`no matches for kind "(\w+)" in version "([^"]+)"`,
		`Widget/default/first dry-run failed: no matches for kind "Widget" in version "orphan.example/v1"`)
	MissingNamespace = message(`namespaces "([^"]+)" not found`,
		`ConfigMap/tenant/settings not found: namespaces "tenant" not found`)
	WebhookDown = message(`failed calling webhook(?: "([^"]+)")?|conversion webhook for`,
		`ClusterIssuer/self-signed dry-run failed (InternalError): Internal error occurred: failed calling webhook "webhook.cert-manager.io": `+
			`failed to call webhook: Post "https://cert-manager-webhook.cert-manager.svc:443/validate?timeout=30s": dial tcp 10.96.12.4:443: connect: connection refused`,
		`conversion webhook for external-secrets.io/v1alpha1, Kind=SecretStore failed: Post "https://webhook.external-secrets.svc:443/convert?timeout=30s": EOF`)
	StoredVersion = message(`status\.storedVersions(?:\[\d+\]: Invalid value: "(\w+)")?`,
		`CustomResourceDefinition/widgets.example.com dry-run failed (Invalid): CustomResourceDefinition.apiextensions.k8s.io "widgets.example.com" is invalid: `+
			`status.storedVersions[0]: Invalid value: "v1alpha1": must appear in spec.versions`)
	Immutable = message(`field is immutable|updates to statefulset spec`,
		invalidWeb+`spec.selector: Invalid value: {"matchLabels":{"app":"shop"}}: field is immutable`,
		`StatefulSet/default/db dry-run failed (Invalid): StatefulSet.apps "db" is invalid: spec: Forbidden: updates to statefulset spec for fields other than `+
			`'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden`)
	OwnedByAnother = message(`(?:(\w+ "[^"]+") in namespace "[^"]*" exists and cannot be imported into the current release: )?invalid ownership metadata`,
		installing+`unable to continue with install: ConfigMap "web" in namespace "default" exists and cannot be imported into the current release: `+
			`invalid ownership metadata; label validation error: missing key "app.kubernetes.io/managed-by": must be set to "Helm"`)
	PolicyDenied = message(`ValidatingAdmissionPolicy '([^']*)'.*denied request`,
		`Deployment/default/web dry-run failed (Invalid): deployments.apps "web" is forbidden: ValidatingAdmissionPolicy 'few-replicas' with binding 'few-replicas' `+
			`denied request: failed expression: object.spec.replicas <= 3`)
	Denied        = message(`denied the request|is forbidden`, byWebhook, noRights)
	MissingValues = message(`could not resolve (\w+) chart values(?: reference '(?:[^'/]*/)?([^']+)' with key '([^']+)')?`,
		`could not resolve ConfigMap chart values reference 'default/web-values' with key 'values.yaml': configmaps "web-values" not found`)
	MissingVariables = message(`substitute from '(?:(\w+)/([^']+))?`,
		`post build failed for 'ConfigMap.v1.[noGrp]/web.default': substitute from 'ConfigMap/settings' error: configmaps "settings" not found`)
	VariableNotSet = message(`variable not set(?: \(strict mode\): "(\w+)")?`,
		`post build failed for 'ConfigMap.v1.[noGrp]/web.default': envsubst error: variable substitution failed: variable not set (strict mode): "DOMAIN"`)
	ValuesRefused = message(`execution error at|values don't meet the specifications|error calling \w+|nil pointer evaluating|YAML parse error|template: .* executing|executing "[^"]+" at <`,
		installing+`execution error at (web/templates/crds.yaml:2:4): installCRDs and crds.enabled cannot both be set`,
		badValues+`- at '/replicas': got string, want integer`,
		nilValue,
		installing+"web/templates/service.yaml:6:21\n  executing \"web/templates/service.yaml\" at <.Values.owner.name>:\n    can't evaluate field name in type interface {}")
	BuildFailed = message(`kustomize build failed|post build failed|path not found|build failed`,
		`kustomization path not found: stat /tmp/kustomization-1843/apps: no such file or directory`,
		`kustomize build failed: accumulating resources: accumulation err='accumulating resources from 'web.yaml': open /tmp/kustomization-77/web.yaml: no such file or directory'`)
)

// The parts of a refusal.
var (
	// FailedObject gives the kind, the namespace and the name of what Flux could not apply.
	FailedObject = message(`([A-Z]\w+)/(?:([a-z0-9-]+)/)?([\w.:-]+) (?:dry-run failed|apply failed|not found|namespace not specified)`,
		noRights, `ConfigMap/web namespace not specified: the server could not find the requested resource`)
	// InvalidObject gives the kind and the name of what the API server refused, also where a chart made it.
	InvalidObject = message(`([A-Z]\w+)(?:\.[\w.-]+)? "([^"]+)" is invalid: `, invalidWeb)
	// InvalidField gives the first field that the API server refused, the kind of fault, and the value if it is simple.
	InvalidField = message(`is invalid: \[?([\w\[\]./-]+): (Invalid value|Required value|Unsupported value|Duplicate value|Forbidden|Not found|Too long|Too many)(?:: "?([\w./:@ -]+)"?(?:[:,\]]|$))?`,
		invalidWeb+`spec.template.spec.containers[0].volumeMounts[0].name: Not found: "data"`,
		invalidWeb+`[spec.template.spec.containers[0].image: Required value, spec.replicas: Invalid value: -1: must be greater than or equal to 0]`)
	// UnknownField gives a field that the kind does not have.
	UnknownField = message(`(\.\S+): field not declared in schema|unknown field "([^"]+)"`,
		untypedWeb+`.spec.template.spec.containers[name="main"].imagePolicy: field not declared in schema`,
		`Deployment in version "v1" cannot be handled as a Deployment: strict decoding error: unknown field "spec.replica"`)
	// MistypedField gives a field, and the type that it needs.
	MistypedField = message(`(\.\S+): expected (string|numeric|boolean|list|map)`,
		untypedWeb+`.spec.replicas: expected numeric (int or float), got string`)
	// FieldMentioned gives a field that a policy or a webhook speaks of.
	FieldMentioned = message(`\b((?:spec|metadata|data)(?:\.\w+|\[\d+\])+)`,
		`denied request: failed expression: object.spec.replicas <= 3`,
		`admission webhook "webhook.cert-manager.io" denied the request: spec.dnsNames[0]: Invalid value`)
	// DenyingWebhook gives its name.
	DenyingWebhook = message(`admission webhook "([^"]+)" denied`, byWebhook)
	// LacksRights gives the namespace and the name of the account, the verb and the resource.
	LacksRights = message(`User "system:serviceaccount:([^:"]+):([^"]+)" cannot (\w+) resource "([^"]+)"`, noRights)
	// ValueOffSchema gives the value that a chart's schema refuses: as a JSON pointer, or with dots before Helm 3.18.5.
	ValueOffSchema = message(`(?m)^\s*- (?:at '([^']*)'|([\w.-]+|\(root\))): (?:(?:additional properties|missing propert\w+) '([^']+)'|Additional property (\S+)|(\w+) is required)?`,
		badValues+`- at '/image': additional properties 'tags' not allowed`,
		badValues+`- replicas: Invalid type. Expected: integer, given: string`)
	// ValueInTemplate gives the value at which a template failed.
	ValueInTemplate = message(`at <[^>]*\.Values\.([\w.]+)`, nilValue)
	// TemplateSays gives the words with which a chart stops itself.
	TemplateSays = message(`(?s)execution error at \([^)]*\): (.*)`,
		installing+`execution error at (web/templates/web.yaml:4:11): database.host is required`)
	// PostRenderFailed is about spec.postRenderers.
	PostRenderFailed = message(`error while running post render`,
		installing+`error while running post render on files: replace operation does not apply: doc is missing path: /spec/replica: missing value`)
	// FailedHook gives its phase.
	FailedHook = message(`failed ((?:pre|post)-\w+)|((?:pre|post)-\w+) hooks failed`,
		installing+"failed pre-install: 1 error occurred:\n\t* job migrate failed: BackoffLimitExceeded")
	// RemoteBase gives the address that kustomize could not load.
	RemoteBase = message(`accumulating (?:resources|components) from '((?:git::)?\w+://[^']+)'`,
		`kustomize build failed: accumulating resources: accumulating resources from 'https://bases.example/a.yaml': HTTP Error: status code 404 (Not Found)`)
)

// What the validation of a custom resource says.
var (
	// FitsNoForm gives the field that fails a oneOf, anyOf, allOf or not.
	FitsNoForm = message(`^"([^"]*)" must (?:not )?validate`,
		`"spec.target" must validate one and only one schema (oneOf). Found none valid`,
		`"spec.type" must not validate the schema (not)`)
	RuleNotCompiled = message(`^rule compile`,
		`rule compile error: compilation failed: ERROR: <input>:1:9: undeclared reference to 'isColour'`)
)

// Refusals that come from the test cluster, or from its running another Flux than the pinned one.
var (
	// NotYetAdmitted is said for some seconds after a CRD came, if one of bringup's policies matches its kind.
	NotYetAdmitted = message(`policy 'bringup-`,
		`kustomizations.kustomize.toolkit.fluxcd.io "apps" is forbidden: policy 'bringup-flux' with binding 'bringup-flux' denied request`)
	ClusterTrouble = message(`no space left on device|etcdserver:|failed to download archive|apiserver is shutting down|`+
		`the server has received too many requests|the server was unable to return a response in the time allotted|too many open files|`+
		`(?:connection refused|connection reset by peer|client connection lost|unexpected EOF|TLS handshake timeout)\s*$`,
		`ConfigMap/default/web apply failed: etcdserver: request timed out`,
		`failed to get server groups: Get "https://10.96.0.1:443/api": dial tcp 10.96.0.1:443: connect: connection refused`)
	UnknownFluxField = message(`\.fluxcd\.io/\w+, Kind=.*field not declared in schema`,
		`failed to create typed patch object (flux-system/web; helm.toolkit.fluxcd.io/v2, Kind=HelmRelease): .spec.waitStrategy: field not declared in schema`)
	// StoredFluxVersion is said when Flux's CRDs are replaced by those of a release that lacks the version which they store.
	StoredFluxVersion = message(`\.fluxcd\.io\b.*status\.storedVersions`,
		`CustomResourceDefinition.apiextensions.k8s.io "ocirepositories.source.toolkit.fluxcd.io" is invalid: status.storedVersions[0]: Invalid value: "v1": must appear in spec.versions`)
)
