title: Example squared score
short_citation: Example
citation: An example, not a real model.
outcome: A score
population: None.
performance: [Not evaluated.]
limits: [Its coefficients are made up.]
reference_patient: {mood-3.1: 0}
outputs:
  score:
    label: Score
    link: square
    intercept: 1
    terms:
      - {coefficient: 2, of: [mood-3.1]}
