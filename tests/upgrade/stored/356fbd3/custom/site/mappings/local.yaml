condition_groups:
  insomnia: insomnia
  chronic_pain: chronic pain
conditions:
  urn:oid:1.2.3.6:
    INS1: {group: insomnia}
    PAIN1: {group: chronic_pain}
instruments:
  local-function:
    name: Échelle de fonctionnement
    source: upgrade test fixture
    items: 3
    item_range: [0, 2]
    item_ranges: {3: [1, 4]}
    scales:
      total: {range: [1, 8], sum: [1, 2, 3]}
      weighted:
        range: [0, 100]
        constant: 50
        weights:
          1: [0, -2.5, -6]
          2: [4, 1.25, 0]
          3: [0, -1, -3.5, -8]
inputs:
  function_score:
    label: Weighted function score
    range: [0, 100]
    step: 0.25
    sources: [{score: local-function.weighted}]
  has_insomnia:
    label: Insomnia
    sources: [{diagnosis: insomnia, basis: derived}]
  has_chronic_pain:
    label: Chronic pain
    assume_absent: true
    sources: [{diagnosis: chronic_pain, basis: derived}]
  local_age:
    label: Age
    range: [18, 110]
    sources: [{course: age}]
  local_episodes:
    label: Episodes
    range: [1, 999]
    sources: [{course: episodes, basis: derived}]
  recently_ill:
    label: Depression in the past year
    sources: [{course: mdd_past_year, basis: derived}]
  was_medicated:
    label: Took an antidepressant
    sources: [{course: took_medication, basis: proxy, note: Orders are not intake.}]
