# No outside call may hold a tracked private value
rules:
  - name: private-stays-inside
    when: finding.kind in ["private-value", "uninspectable"]
    then: deny
  - {name: nothing-else, when: size(finding.kind) > 0, then: allow}
