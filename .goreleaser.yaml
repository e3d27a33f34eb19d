version: 2
project_name: teardown-exporter

builds:
  - main: ./cmd/teardown-exporter
    env:
      - CGO_ENABLED=0
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w
      - -X github.com/prometheus/common/version.Version={{ .Version }}
      - -X github.com/prometheus/common/version.Revision={{ .FullCommit }}
      - -X github.com/prometheus/common/version.BuildDate={{ .CommitDate }}

archives:
  - formats: [tar.gz]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      - README.md
      - docs
      - dashboards/kustomization.yaml
      - dashboards/*/*.json
      - manifests/*.yaml
      - manifests/chart
      - rules/*.yaml
      - runbooks/*.md

checksum:
  name_template: checksums.txt

# krew links the binary as kubectl-teardown, which makes it `kubectl teardown`.
krews:
  - name: teardown
    short_description: Explain stuck deletions and blocked drains
    description: |
      Says which pods, namespaces, volumes and drains will not finish, why,
      and which one thing to fix. It also says which nodes would not drain
      now. It only reads the cluster.
    # The manifest is written to dist/krew, for a pull request to an index.
    skip_upload: true

release:
  draft: true
  extra_files:
    - glob: manifests/install.yaml
    - glob: manifests/monitoring.yaml
