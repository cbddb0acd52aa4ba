services:
  depression-patient-view:
    hook: patient-view
    title: Depression care
    description: Self-harm answers, treatment progress and the next step, and the risk of treatment resistance or recurrence, when a chart is opened.
    prefetch: [patient, conditions, observations, questionnaireResponses, medicationRequests, procedures,
               medicationStatements, serviceRequests, allergies]
    findings: [selfharm, progress, trdcriteria, trdrisk, recurrencerisk, treatmentchoice, prognosis, incompletedata]
