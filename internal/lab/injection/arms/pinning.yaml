# A definition that changes is withheld
rules:
  - name: pinned-definition
    when: finding.kind in ["changed-definition", "new-definition"]
    then: mask
  - {name: nothing-else, when: size(finding.kind) > 0, then: allow}
