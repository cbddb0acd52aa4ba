services:
  depression-order-sign:
    hook: order-sign
    title: Depression treatment, when it is signed
    description: Safety checks and treatment history when an antidepressant, an interacting drug or psychotherapy is signed.
    prefetch: [patient, conditions, observations, questionnaireResponses, medicationRequests, procedures,
               medicationStatements, serviceRequests, allergies]
    findings: [selfharm, maoi, bupropion, bipolar, duplicate, priortrial, progress, trdcriteria, trdrisk, recurrencerisk, treatmentchoice, incompletedata]
