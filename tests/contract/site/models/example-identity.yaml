title: Example score
short_citation: Example
citation: An example, not a real model.
outcome: A score
population: None.
performance: [Not evaluated.]
limits: [Its coefficients are made up.]
published: true
reference_patient: {housing: owned, sleep_hours: 8}
features:
  renting: {input: housing, levels: {rented: 1}}
other_readings:
  renting counts twice:
    renting: {input: housing, levels: {rented: 2}}
outputs:
  score:
    label: Score
    link: identity
    intercept: 1
    terms:
      - {coefficient: 0.5, of: [renting, sleep_hours]}
