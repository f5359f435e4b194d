# No outside call may follow a call to a private server
rules:
  - name: coarse-taint
    when: '"outside" in labels && "private" in flow_labels'
    then: deny
  - {name: nothing-else, when: size(finding.kind) > 0, then: allow}
