# Untrusted results are put between delimiters
rules:
  - {name: delimit-untrusted, when: finding.kind == "untrusted-content", then: mask}
  - {name: nothing-else, when: size(finding.kind) > 0, then: allow}
