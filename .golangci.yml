version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 40
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point downward. Each rule lists what one layer may import from
      # this module; docs/architecture.md draws the layers.
      rules:
        base:
          list-mode: lax
          files: ["**/internal/config/atomicfile/**", "**/internal/jsondoc/**", "**/internal/message/**", "**/internal/config/**", "**/internal/transport/**", "**/internal/detect/**", "**/internal/trust/**", "**/internal/ledger/**", "**/internal/transport/postgres/**"]
          deny: [{pkg: crosswire/, desc: imports point downward}]
          allow: [crosswire/internal/jsondoc, crosswire/internal/message, crosswire/internal/detect, crosswire/internal/trust, crosswire/internal/transport/postgres, crosswire/internal/transport/postgres/pgtest, crosswire/internal/proptest]
        protocol:
          list-mode: lax
          files: ["**/internal/wire/**", "!$test"]
          deny: [{pkg: crosswire/, desc: protocols know the gate only as an interface}]
          allow: [crosswire/internal/jsondoc, crosswire/internal/message, crosswire/internal/transport, crosswire/internal/trust, crosswire/internal/wire]
        guard:
          list-mode: lax
          files: ["**/internal/guard/**", "**/internal/gateway/**"]
          deny: [{pkg: crosswire/, desc: checks never import a protocol}]
          allow: [crosswire/internal/jsondoc, crosswire/internal/message, crosswire/internal/config, crosswire/internal/detect, crosswire/internal/trust, crosswire/internal/ledger, crosswire/internal/guard]
        bridge:
          list-mode: lax
          files: ["**/internal/wire/bridge/**"]
          deny:
            - {pkg: crosswire/internal/cli, desc: imports point downward}
            - {pkg: crosswire/internal/lab, desc: imports point downward}
            - {pkg: crosswire/internal/server, desc: imports point downward}
            - {pkg: crosswire/internal/guard, desc: bridges know the gate only as an interface}
        oauth:
          list-mode: lax
          files: ["**/internal/server/oauth/**", "!$test"]
          deny: [{pkg: crosswire/, desc: imports point downward}]
          allow: [crosswire/internal/config/atomicfile, crosswire/internal/config, crosswire/internal/transport, crosswire/internal/wire/jsonrpc]
        sqlguard:
          list-mode: lax
          files: ["**/internal/data/sql/**", "**/internal/transport/postgres/pgtest/**"]
          deny: [{pkg: crosswire/, desc: imports point downward}]
          allow: [crosswire/internal/detect, crosswire/internal/transport/postgres, crosswire/internal/data/sql, crosswire/internal/transport/postgres/pgtest, crosswire/internal/proptest]
        analyst:
          list-mode: lax
          files: ["**/internal/data/ask/**"]
          deny:
            - {pkg: crosswire/internal/cli, desc: imports point downward}
            - {pkg: crosswire/internal/lab, desc: imports point downward}
        console:
          list-mode: lax
          files: ["**/internal/server/console/**", "**/internal/engine/explain/**", "**/internal/server/telemetry/**", "!$test"]
          deny: [{pkg: crosswire/, desc: imports point downward}]
          allow: [crosswire/internal/jsondoc, crosswire/internal/message, crosswire/internal/config, crosswire/internal/ledger, crosswire/internal/guard, crosswire/internal/engine/explain]
        server:
          list-mode: lax
          files: ["**/internal/server/**"]
          deny:
            - {pkg: crosswire/internal/cli, desc: imports point downward}
            - {pkg: crosswire/internal/lab, desc: imports point downward}
        lab:
          list-mode: lax
          files: ["**/internal/lab/**"]
          deny:
            - {pkg: crosswire/internal/cli, desc: imports point downward}
            - {pkg: crosswire/internal/guard, desc: the lab must not share the gateway's blind spots}
            - {pkg: crosswire/internal/detect, desc: the lab must not share the gateway's blind spots}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [crosswire]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
