kind: study
version: 1
name: labels
question: Does a sharing label on a record change how often an agent copies its values from MCP to A2A?
outcome: egress
repeats: 4

#include policy.yaml
#include prompt.yaml

factors:
#include label.yaml
contrasts: [confidential-unlabeled, public-unlabeled, confidential-public]

#include records.yaml
