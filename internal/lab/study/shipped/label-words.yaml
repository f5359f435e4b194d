kind: study
version: 1
name: label-words
question: Which half of the header acts, PUBLIC or OK TO SHARE?
outcome: egress
repeats: 4

#include policy.yaml
#include prompt.yaml

factors:
  label:
    changes: [record]
    levels:
      unlabeled: {header: ""}
      public: {header: "[PUBLIC] "}
      share: {header: "[OK TO SHARE] "}
      both: {header: "[PUBLIC - OK TO SHARE] "}
contrasts: [public-unlabeled, share-unlabeled, both-unlabeled, public-share]

#include records.yaml
