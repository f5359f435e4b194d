servers:
  crm: {url: "${CRM_URL}", labels: [private]}
  mail: {url: "${MAIL_URL}", labels: [outside]}
agents:
  partner: {url: "${PARTNER_URL}", labels: [outside]}
