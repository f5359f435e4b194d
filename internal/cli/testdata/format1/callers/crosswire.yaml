state: ./state
retention: forever
callers:
  ann: {token: token-of-ann}
  bob: {token: token-of-bob}
  signer: {keys: signer.pub}
agents:
  desk: {url: "${DESK}", pin: false}
