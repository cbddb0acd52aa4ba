cards:
  incompletedata:
    topic: Incomplete data
    source: depression-cds
    safety: true
    text:
      summary: "Depression check incomplete: could not fully read {sources}"
      step: "**Check the chart yourself.** Advice may be missing or wrong; no card does not mean no risk."
      order_step: "**Check interactions yourself before signing.** The MAOI and duplicate checks could not see every drug."
      self_harm_step: "**Read the answer about self-harm.** It may be positive, and could not be scored."
      self_harm_answer: an answer about self-harm
      not_checked: "Not checked: {sources}."
      remainder: any {source} that the EHR did not send
      notice_summary: "Order not checked against {sources}"
      notice_step: "**Check these in the chart before signing.** The EHR did not supply them in full."
      failure_summary: "Depression check did not cover {sources}"
      failure_step: "**Check these in the chart.** They could not be read this time, and could hold a risk."
      patient: demographics
      conditions: diagnoses
      observations: scores
      questionnaireResponses: questionnaires
      medicationRequests: medications
      medicationStatements: reported medications
      medicationDispenses: pharmacy fills
      allergies: allergies
      procedures: procedures
      serviceRequests: referrals
      surveyObservations: survey answers
      mergedRecords: a merged record
      labResults: laboratory results
      file: some records
      records: records
