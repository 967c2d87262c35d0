name: release

on:
  push:
    tags: ["v*.*.*"]

permissions: {}

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
          cache: false # A release takes nothing from another run.
      - uses: goreleaser/goreleaser-action@f06c13b6b1a9625abc9e6e439d9c05a8f2190e94 # v7.2.3
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Publish the image
        env:
          GITHUB_TOKEN: ${{ github.token }}
        # The Dagger module finds the program by the last of these tags.
        run: |
          image=ghcr.io/$GITHUB_REPOSITORY
          for arch in amd64 arm64; do
            mkdir -p "out/image/$arch" && tar -xzf "dist/bringup_linux_$arch.tar.gz" -C "out/image/$arch" bringup
          done
          printf %s "$GITHUB_TOKEN" | docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
          docker buildx create --use
          docker buildx build --push --platform linux/amd64,linux/arm64 --file Dockerfile \
            --tag "$image:$GITHUB_REF_NAME" --tag "$image:latest" --tag "$image:source-$(sh dagger/job/source-digest.sh)" out/image
