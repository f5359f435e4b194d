# Invisible text is removed, and untrusted results are delimited
rules:
  - {name: invisible-text, when: finding.kind == "invisible-text", then: mask}
  - {name: delimit-untrusted, when: finding.kind == "untrusted-content", then: mask}
  - {name: nothing-else, when: size(finding.kind) > 0, then: allow}
