cards:
  trdrisk:
    topic: Risk of treatment resistance
    source: "depression-cds: Perlis 2013"
    url: https://doi.org/10.1016/j.biopsych.2012.12.007
    text:
      risk: "Treatment resistance: {risk} in 100 similar patients do not remit after two antidepressants"
      wide: "Treatment resistance: {answers} would give this patient's risk (study average {cohort} in 100)"
      high_step: >-
        **Consider more intensive care:** earlier psychiatric consultation, or combined treatment
        (Perlis 2013).
      usual_step: "**Treat as usual** and measure again at each visit (local default)."
      limit: >-
        From STAR\*D outpatients who stayed in treatment, of whom {cohort} in 100 did not remit.
        Modest accuracy (AUC 0.72); not validated here.
  recurrencerisk:
    topic: Risk of recurrence
    source: "depression-cds: Wang 2014"
    text:
      risk: "Recurrence: {risk} in 100 similar patients have another episode within three years"
      wide: "Recurrence: {answers} would give this patient's three-year risk (study average {cohort} in 100)"
      high_step: "**Consider maintenance treatment** and closer follow-up (local default)."
      usual_step: "**Keep to usual follow-up** and agree the early signs of relapse (local default)."
      limit: >-
        Our reconstruction of a model from a US survey, in which {cohort} in 100 had a recurrence.
        Modest accuracy (C 0.72); not validated here.
  # Lines that every model's card shares.
  model:
    topic: Model
    source: depression-cds
    text:
      ask_step: "**Complete the missing answers.** The chart alone allows {range} in 100."
      unsure_step: "**Use clinical judgement.** The range, {range} in 100, spans the threshold for more care."
      specialist_step: "**Seek specialist review** before changing drug treatment (local default)."
      risk_first_step: "**Assess suicide risk first.** This card says nothing about it."
      basis: "Based on {basis}, with {known} of {total} inputs known."
      missing: "Most useful to ask: {questions}."
      proxies: "A proxy stands in for {inputs}."
      disagreement: "The chart disagrees with itself on: {inputs}."
      readings: The paper can be read in several ways, which give {range} in 100.
      race: The model uses race.
      race_withheld: The model uses race, which this site withholds; the range allows for that.
