listen: 0.0.0.0:7420
state: postgres://crosswire@postgres/crosswire    # the password is $PGPASSWORD
state_key: ${STATE_KEY}

telemetry:
  log_format: json
  metrics_token: ${METRICS_TOKEN}

callers:
  support-bot: {token: "${SUPPORT_TOKEN}"}

servers:
  crm:
    url: https://crm.example/mcp
    labels: [private]

agents:
  partner:
    url: https://partner.example
    labels: [untrusted, outside]
