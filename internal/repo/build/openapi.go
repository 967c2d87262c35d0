package build

import (
	"fmt"
	"strings"
	"sync"

	gnostic "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"
)

// Kustomize keeps its OpenAPI schema in a global. Flux reloads it for each build, which costs more than most builds.
// Here builds share one copy, and one that brings its own schema runs alone.
var (
	schemaLock sync.RWMutex
	loadSchema = sync.OnceFunc(resetSchema)
)

// Prepare loads what every build needs. Calling it early, in the background, saves time.
func Prepare() { loadSchema() }

// resetSchema loads kustomize's built-in definitions. It leaves out the API's paths, which take half the time
// and tell only which kinds have a namespace: kustomize has that in a table too.
func resetSchema() {
	openapi.ResetOpenAPI()
	definitions, err := builtInDefinitions()
	if err != nil {
		panic(fmt.Errorf("kustomize's built-in schema: %w", err))
	}
	openapi.SuppressBuiltInSchemaUse()
	openapi.AddDefinitions(definitions)
	openapi.Schema()
}

func builtInDefinitions() (spec.Definitions, error) {
	const version = kubernetesapi.DefaultOpenAPI
	data := kubernetesapi.OpenAPIMustAsset[version]("kubernetesapi/" + strings.ReplaceAll(version, ".", "_") + "/swagger.pb")
	var document gnostic.Document
	wanted := document.ProtoReflect().Descriptor().Fields().ByName("definitions").Number()
	for {
		number, _, length := protowire.ConsumeField(data)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		if number == wanted {
			data = data[:length]
			break
		}
		data = data[length:]
	}
	if err := proto.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	var swagger spec.Swagger
	_, err := swagger.FromGnostic(&document)
	return swagger.Definitions, err
}
