# These match the embedded provider's build, so that the two share what Go has compiled.
export CGO_ENABLED := 0
export GOFLAGS := -buildvcs=false -gcflags=all=-dwarf=false
export AWS_EC2_METADATA_DISABLED := true

# Where Docker reaches the public registries, run `make e2e LAB=`.
LAB ?= scripts/in-lab

# These need no cluster. The race detector compiles their dependencies again, so keep the providers out.
PURE := $(addprefix ./internal/,finding flux graph check/... repo/... diagnose report)

.PHONY: build demo test race lint e2e e2e-all e2e-dagger bench

build:
	go build -o bin/ ./cmd/bringup

demo: build
	scripts/with-charts bin/bringup test --env production --provider embedded

# lint runs vet, which would go through all of Kubernetes again. The fixtures start first, since they mostly wait.
test: race
	go test -vet=off -timeout 60m ./tests ./...
	go -C scripts test -vet=off ./...
	go -C dagger test -vet=off ./cmd/... ./job/...

race:
	CGO_ENABLED=1 go test -race -vet=off $(PURE)

lint:
	scripts/lint

e2e: SHORT := -short
e2e e2e-all:
	$(LAB) go test -v -vet=off -tags e2e -count=1 -timeout 4h -p 1 -parallel 2 $(SHORT) $$(scripts/e2e-packages)

e2e-dagger:
	scripts/e2e-dagger

bench:
	$(LAB) scripts/bench
