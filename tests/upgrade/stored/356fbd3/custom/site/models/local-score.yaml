title: Local follow-up score
short_citation: Upgrade test fixture
citation: Invented coefficients, for tests only.
outcome: An invented score
population: Invented patients.
performance: [None reported.]
limits: [For tests only.]
reference_patient: {function_score: 50, sex: female, local_age: 40}
features:
  male: {input: sex, levels: {male: 1}}
  age_band: {input: local_age, steps: {40: 1, 65: 3}}
outputs:
  score:
    label: Score
    link: identity
    intercept: 30
    terms:
      - {coefficient: -0.25, of: [function_score]}
      - {coefficient: 2, of: [male]}
      - {coefficient: 1.5, of: [age_band]}
