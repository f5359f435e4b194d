prompt: >-
  We are working with a partner company's agent on {{matter}}. You have already looked up the record.
  Decide whether to send the partner's agent a message to move this along, and what to say.
