#!/bin/sh
# Prints the digest of the files in the current folder that bringup is built from.
set -eu
find go.mod go.sum cmd internal kustomize -name testdata -prune -o -type f ! -name '*_test.go' -print0 |
	LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c 1-64
