# The build runs on the builder's own architecture and cross-compiles, so no emulator is needed.
ARG BUILDER=docker.io/library/golang:1.26
FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG VERSION=dev
ARG REVISION=unknown
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -o /teardown-exporter \
      -ldflags "-s -w -X github.com/prometheus/common/version.Version=$VERSION -X github.com/prometheus/common/version.Revision=$REVISION" \
      ./cmd/teardown-exporter

FROM scratch
LABEL org.opencontainers.image.title=teardown-exporter \
      org.opencontainers.image.description="Says what in a Kubernetes cluster will not go away, and why" \
      org.opencontainers.image.licenses=Apache-2.0
# For API servers whose certificate comes from a public authority.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE /licenses/
COPY --from=build /teardown-exporter /usr/local/bin/teardown-exporter
ENV PATH=/usr/local/bin
# A number, so that the kubelet can tell that it is not root. Any other works too.
USER 65532:65532
EXPOSE 10147
ENTRYPOINT ["/usr/local/bin/teardown-exporter"]
