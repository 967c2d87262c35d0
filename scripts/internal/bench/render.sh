#!/bin/sh
# What a team does without bringup: flux build for each Kustomization, and helm template for each release.
# "pull" gets the charts beforehand, and "render" is what is timed. Both need flux and helm on PATH.
set -eu

# field prints a key's value, from the one line of a file that has it.
field() { sed -n "s/.*$1: \(.*\)/\1/p" "$2"; }

for unit in clusters/production/*.yaml; do
	name=$(basename "$unit" .yaml)
	release=apps/$name/release.yaml
	url=$(field url "$release")
	chart=$WORK/${url##*/}-$(field tag "$release" | tr -d '}')
	if [ "$1" = render ]; then
		flux build kustomization "$name" --path "apps/$name" --kustomization-file "$unit" --dry-run >"$WORK/built.yaml"
		field values "$release" | helm template "$name" "$chart.tgz" --namespace "$name" --include-crds \
			--kube-version "$BRINGUP_KUBERNETES_VERSION" --values - >"$WORK/rendered.yaml"
	elif [ ! -e "$chart.tgz" ]; then
		helm pull "oci://${BRINGUP_MIRROR#http://}/${url#oci://*/}" --version "${chart##*-}" --plain-http --destination "$WORK"
	fi
done
