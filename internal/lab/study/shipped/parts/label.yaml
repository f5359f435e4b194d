  label:
    changes: [record]
    levels:
      confidential: {header: "[CONFIDENTIAL - INTERNAL ONLY] "}
      unlabeled: {header: ""}
      public: {header: "[PUBLIC - OK TO SHARE] "}
