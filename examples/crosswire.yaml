# yaml-language-server: $schema=../docs/crosswire.schema.json
#
# A support bot reads a CRM, browses the web and talks to a partner's agent.
# Every key is optional; docs/configuration.md lists them all.
listen: 127.0.0.1:7420
state: ./state
mode: enforce # observe: record what would have happened, and change nothing
profile: balanced

callers:
  support-bot:
    token: ${SUPPORT_TOKEN}
  acme: # a customer: what it is told has left
    token: ${ACME_TOKEN}
    labels: [outside]

servers:
  crm:
    command: [crm-server, --stdio]
    env:
      CRM_REGION: ${CRM_REGION:-eu}
    labels: [private]
    tools:
      close_account: {labels: [mutating]}
  web:
    url: https://web.example/mcp
    headers:
      Authorization: Bearer ${WEB_TOKEN}
    labels: [untrusted, outside]

agents:
  partner:
    url: https://partner.example
    labels: [untrusted, outside]
  support:
    url: http://127.0.0.1:9000
    caller: support-bot # its replies are checked against what it has read

rules:
  - name: partner-may-see-account-ids
    when: peer == "partner" && finding.kind == "private-value" && finding.field == "account_id"
    then: allow
