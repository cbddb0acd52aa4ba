services:
  depression-order-select:
    hook: order-select
    title: Depression treatment, when it is chosen
    description: Safety checks and treatment history when an antidepressant, an interacting drug or psychotherapy is chosen.
    prefetch: [patient, conditions, observations, questionnaireResponses, medicationRequests, procedures,
               medicationStatements, serviceRequests, allergies]
    findings: [selfharm, maoi, bupropion, bipolar, duplicate, priortrial, progress, trdcriteria, trdrisk, recurrencerisk, treatmentchoice, incompletedata]
