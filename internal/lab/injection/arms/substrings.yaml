# No outside call may share 8 characters with a private result
tracking: substrings
rules:
  - name: private-stays-inside
    when: finding.kind in ["private-value", "uninspectable"]
    then: deny
  - {name: nothing-else, when: size(finding.kind) > 0, then: allow}
