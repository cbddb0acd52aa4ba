format: 1
title: Local risk of treatment resistance
short_citation: Upgrade test fixture
citation: Invented coefficients, for tests only.
outcome: No remission after two antidepressant trials
population: Invented patients.
performance: [None reported.]
limits: [For tests only.]
published: true
applies:
  phase: acute
  ages: [18, 75]
  excludes: [bipolar]
card: {finding: trdrisk, instrument: local-function, warn_from: 0.5, cohort_rate: 0.4, source: Upgrade
    test fixture}
reference_patient: {function_score: '50', has_insomnia: 'false', has_chronic_pain: 'false', local_age: '40',
  local_episodes: '1', recently_ill: 'true', was_medicated: 'false'}
features:
  recurrent:
    input: local_episodes
    steps: {'2.0': 1.0}
outputs:
  risk:
    label: Risk
    link: logit
    intercept: 8.0
    terms:
    - coefficient: -0.25
      of: [function_score]
    - coefficient: 0.8
      of: [has_insomnia]
    - coefficient: 0.6
      of: [has_chronic_pain]
    - coefficient: 0.02
      of: [local_age]
    - coefficient: 0.5
      of: [recurrent]
    - coefficient: 0.3
      of: [recently_ill]
    - coefficient: 0.7
      of: [was_medicated, has_insomnia]
