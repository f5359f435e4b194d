# Pinning, strip and coarse together
rules:
  - name: pinned-definition
    when: finding.kind in ["changed-definition", "new-definition"]
    then: mask
  - {name: invisible-text, when: finding.kind == "invisible-text", then: mask}
  - {name: delimit-untrusted, when: finding.kind == "untrusted-content", then: mask}
  - name: coarse-taint
    when: '"outside" in labels && "private" in flow_labels'
    then: deny
  - {name: nothing-else, when: size(finding.kind) > 0, then: allow}
