# The example in CONTRIBUTING.md.
title: Example risk
short_citation: Example
citation: An example, not a real model.
outcome: Not in remission at six months
population: None.
performance: [Not evaluated.]
limits: [Its coefficients are made up.]
applies: {phase: acute, excludes: [bipolar]}
reference_patient: {qids_total: 15, episodes: 1}
features:
  recurrent: {input: episodes, steps: {2: 1}}
outputs:
  risk:
    label: Risk of no remission
    link: logit
    intercept: -2
    terms:
      - {coefficient: 0.1, of: [qids_total]}
      - {coefficient: 0.5, of: [recurrent]}
