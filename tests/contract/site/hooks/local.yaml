services:
  depression-order-sign:
    prefetch: [patient, conditions, observations, questionnaireResponses, medicationRequests,
               procedures, allergies, medicationStatements, medicationDispenses, serviceRequests]
  depression-order-select:
    findings: [selfharm, maoi]
cards:
  trdrisk:
    text:
      risk: "Local wording: {risk} in 100"
