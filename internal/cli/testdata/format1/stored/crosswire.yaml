state: ./state
flow_idle: 876000h
retention: forever
servers:
  crm: {command: [fileserver, crm], labels: [private]}
  web: {command: [fileserver, web], labels: [untrusted]}
  mail: {command: [fileserver, mail], labels: [outside]}
