# `goreleaser release --snapshot --clean` builds everything into dist/ and publishes nothing.
version: 2
project_name: crosswire

builds:
  - main: ./cmd/crosswire
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, docs, examples/crosswire.yaml] # not the whole folder, where an .env may lie

nfpms:
  - formats: [deb]
    description: A firewall for AI agents on MCP and A2A
    maintainer: The Crosswire authors
    license: Apache-2.0
    section: net
    recommends: [ca-certificates]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/crosswire/copyright}
      - {src: README.md, dst: /usr/share/doc/crosswire/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/crosswire/CHANGELOG.md}
      - {src: docs, dst: /usr/share/doc/crosswire/docs, type: tree}
      - {src: examples/crosswire.yaml, dst: /usr/share/doc/crosswire/examples/crosswire.yaml}

checksum:
  name_template: checksums.txt

release:
  draft: true
