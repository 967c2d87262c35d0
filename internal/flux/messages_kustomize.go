package flux

// What kustomize says of a build that fails. The first group of each is a text of the file at fault.
var (
	// KustomizeNesting is what kustomize puts before an error, for each folder on the way to it. It gives the innermost.
	KustomizeNesting = message(`(?s)^.*(?:recursed accumulation of path|couldn't make target for path) '([^']*)': (?:accumulating resources: )?`,
		`accumulating resources: recursed accumulation of path '/source/a/base': invalid Kustomization: json: unknown field "namespaze"`)
	PatchWithoutTarget = message(`failed to find unique target for patch \w+\.[^/]*/(\S+)\.[^.\s]+`,
		`no resource matches strategic merge patch "Deployment.v1.apps/shop.default": no matches for Id Deployment.v1.apps/shop.default; `+
			`failed to find unique target for patch Deployment.v1.apps/shop.default`)
	PatchMissesPath = message(`doc is missing (?:path|key): "?([^\s:"]+)|remove nonexistent key: ([^\s:]+)|testing value (\S+) failed`,
		`replace operation does not apply: doc is missing path: /spec/strategy/type: missing value`,
		`error in remove for path: '/spec/paused': Unable to remove nonexistent key: paused: missing value`)
	IncludedTwice = message(`(?:merging resources from|recursed merging from path) '(?:[^']*/)?([^']+)': may not add resource with an already registered id`,
		`accumulation err='merging resources from 'b.yaml': may not add resource with an already registered id: Deployment.v1.apps/web.default'`)
	GeneratorBehavior = message(`Name:"([^"]+)".* (?:does not exist; cannot merge or replace|exists; behavior must be merge or replace)`,
		`merging from generator: id resid.ResId{Gvk:resid.Gvk{Group:"", Version:"v1", Kind:"ConfigMap", isClusterScoped:false}, Name:"settings", Namespace:""} `+
			`does not exist; cannot merge or replace`)
	ReplacementMisses = message("unable to find field \"([^\"]+)\" in replacement target|fieldPath `([^`]+)` is missing for replacement source|nothing selected by [^/]*/([\\w-]+)",
		`unable to find field "spec.host" in replacement target`,
		`nothing selected by ConfigMap.[noVer].[noGrp]/settings.[noNs]:data.host`)
	KeySetTwice = message(`already defined`,
		`yaml: unmarshal errors: line 2: mapping key "k" already defined at line 2`)
)
