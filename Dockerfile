# The image of a release. Its context has a folder for each processor, with that release's program: see release.yml.
# The base has git, and Docker's command for the kind provider.
FROM docker.io/library/docker:29-cli
ARG TARGETARCH
LABEL org.opencontainers.image.source=https://github.com/bringup-dev/bringup
# A mounted checkout belongs to another user, which Git would refuse.
ENV GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=*
COPY $TARGETARCH/bringup /usr/local/bin/bringup
WORKDIR /repository
ENTRYPOINT ["bringup"]
