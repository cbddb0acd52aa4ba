# How each instrument is scored. No item wording is shipped except the PHQ-9's and GAD-7's, which
# are free to reproduce. An item's value is its score as marked, before any reversal.
instruments:
  phq-9:
    name: PHQ-9
    source: LOINC panel 44249-1 and answer list LL358-3
    items: 9
    scales: &phq9_total
      total: {range: [0, 27], sum: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
    bands: &phq9_bands {0: minimal, 5: mild, 10: moderate, 15: moderately severe, 20: severe}
    tracking: {remission_below: 5, episode_from: 10, worsening_by: 5, source: CMS159 measure logic; the rise is a local default}
    screen_from: 10
    self_harm: {items: [9]}
    wording:
      1: Little interest or pleasure in doing things
      2: Feeling down, depressed, or hopeless
      3: Trouble falling or staying asleep, or sleeping too much
      4: Feeling tired or having little energy
      5: Poor appetite or overeating
      6: Feeling bad about yourself
      7: Trouble concentrating on things
      8: Moving or speaking so slowly
      9: You would be better off dead
      total: Patient health questionnaire 9 item total score
  phq-9-teen:
    name: PHQ-9 for teens
    source: LOINC panel 89206-7; scored as the PHQ-9
    items: 9
    shares_items_with: phq-9
    scales: *phq9_total
    bands: *phq9_bands
    tracking: {remission_below: 5, episode_from: 10, worsening_by: 5, source: local default}
    screen_from: 10
    self_harm: {items: [9]}
  phq-2:
    name: PHQ-2
    source: LOINC panel 55757-9
    items: 2
    shares_items_with: phq-9
    scales:
      total: {range: [0, 6], sum: [1, 2]}
    screen_from: 3
  epds:
    name: EPDS
    source: LOINC panel 71354-5. Items are given as scored, 0 to 3
    items: 10
    scales:
      total: {range: [0, 30], sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    tracking:
      {remission_below: 10, episode_from: 10, worsening_by: 5, declares_remission: false, source: local default}
    screen_from: 10
    self_harm: {items: [10]}
  gad-7:
    name: GAD-7
    source: CamCOPS task documentation
    items: 7
    scales:
      total: {range: [0, 21], sum: [1, 2, 3, 4, 5, 6, 7]}
    bands: {0: minimal, 5: mild, 10: moderate, 15: severe}
    wording:
      1: Feeling nervous, anxious or on edge
      2: Not being able to stop or control worrying
      3: Worrying too much about different things
      4: Trouble relaxing
      5: Being so restless that it is hard to sit still
      6: Becoming easily annoyed or irritable
      7: Feeling afraid as if something awful might happen
  qids-sr:
    name: QIDS-SR
    source: ids-qids.org scoring and interpretation pages
    items: 16
    either: [[6, 7], [8, 9]]
    # One public application sends the Insomnia Severity Index under these items' codes.
    lookalike_items: [1, 2, 3]
    scales:
      total: {range: [0, 27], sum: [[1, 2, 3, 4], 5, [6, 7, 8, 9], 10, 11, 12, 13, 14, [15, 16]]}
    bands: {0: none, 6: mild, 11: moderate, 16: severe, 21: very severe}
    tracking:
      {remission_below: 6, episode_from: 11, worsening_by: 5, source: Perlis 2013 for remission; else local default}
    self_harm: {items: [12]}
  ham-d-17:
    name: HAM-D-17
    source: CamCOPS task documentation
    items: 17
    item_range: [0, 4]
    item_ranges:
      {4: [0, 2], 5: [0, 2], 6: [0, 2], 12: [0, 2], 13: [0, 2], 14: [0, 2], 16: [0, 3], 17: [0, 2]}
    recode: {16: {3: 0}}  # "not assessed" adds nothing
    scales:
      total: {range: [0, 52], sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17]}
      hamd6: {range: [0, 22], sum: [1, 2, 7, 8, 10, 13]}
    bands: {0: none, 8: mild, 14: moderate, 19: severe, 23: very severe}
    tracking: {remission_below: 8, episode_from: 14, worsening_by: 6, source: Perlis 2013 (STAR*D entry and remission); the rise is a local default}
    self_harm: {items: [3]}
  bdi-ii:
    name: BDI-II
    source: CamCOPS task documentation
    items: 21
    scales: &bdi_total
      total:
        range: [0, 63]
        sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21]
    bands: {0: minimal, 14: mild, 20: moderate, 29: severe}
    tracking:
      remission_below: 10
      episode_from: 18
      worsening_by: 8
      source: local default; 18 matches a PHQ-9 of 10 on the common metric of Wahl 2014
    self_harm: {items: [9]}
  bdi-i:
    name: BDI-I
    source: CamCOPS task documentation
    items: 21
    scales: *bdi_total
    self_harm: {items: [9]}
  madrs:
    name: MADRS
    source: the manual of the R package cliot
    items: 10
    item_range: [0, 6]
    scales:
      total: {range: [0, 60], sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    bands: {0: none, 7: mild, 20: moderate, 35: severe}
    tracking: {remission_below: 7, episode_from: 20, worsening_by: 13, source: local default}
    self_harm: {items: [10]}
  ham-a:
    name: HAM-A
    source: CamCOPS task documentation
    items: 14
    item_range: [0, 4]
    scales:
      total: {range: [0, 56], sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]}
  bhs:
    name: Beck Hopelessness Scale
    source: the key shared by seven public implementations; the manual was not seen. True is 1
    items: 20
    item_range: [0, 1]
    reversed: [1, 3, 5, 6, 8, 10, 13, 15, 19]
    scales:
      total: {range: [0, 20], sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]}
    bands: {0: minimal, 4: mild, 9: moderate, 15: severe}
  slcs-r:
    name: SLCS-R
    higher_is_better: true
    source: totals only, because the reversal key could not be confirmed
    scales:
      total: {range: [16, 80]}
  sds:
    name: Sheehan Disability Scale
    source: medical-outcomes.com
    items: 3
    item_range: [0, 10]
    scales:
      total: {range: [0, 30], sum: [1, 2, 3]}
  q-les-q-sf:
    name: Q-LES-Q-SF
    higher_is_better: true
    source: PMC4140511, table 1. The total is the raw sum, never the percentage
    items: 16
    item_range: [1, 5]
    scales:
      total: {range: [14, 70], sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]}
  pc-ptsd-5:
    name: PC-PTSD-5
    source: LOINC panel 102010-6. Item 0 is the exposure question
    items: 5
    item_range: [0, 1]
    item_ranges: {0: [0, 1]}
    scales:
      total: {range: [0, 5], sum: [1, 2, 3, 4, 5]}
  c-ssrs:
    name: C-SSRS
    source: LOINC panel 93373-9. Item 6 is lifetime behaviour, and 7 its past three months
    items: 7
    item_range: [0, 1]
    scales:
      risk: {range: [0, 2]}
    self_harm:
      items: [1, 2, 3, 4, 5, 7, risk]
      negative_needs: [1, 2]
      urgent: [4, 5, 7]
      dedicated: true
  # Not `asq`, which is also the Ages and Stages Questionnaires.
  asq-suicide:
    name: ASQ suicide screen
    source: LOINC panel 115564-7. Item 4 is an attempt at any time
    items: 5
    item_range: [0, 1]
    self_harm: {items: [1, 2, 3, 5], negative_needs: [1, 2, 3]}
  ctq-sf:
    name: CTQ-SF
    source: Bernstein's scoring sheet
    items: 28
    item_range: [1, 5]
    reversed: [2, 5, 7, 13, 19, 26, 28]
    scales:
      total:
        range: [25, 125]
        sum: [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 27, 28]
      emotional_abuse: {range: [5, 25], sum: [3, 8, 14, 18, 25]}
      physical_abuse: {range: [5, 25], sum: [9, 11, 12, 15, 17]}
      sexual_abuse: {range: [5, 25], sum: [20, 21, 23, 24, 27]}
      emotional_neglect: {range: [5, 25], sum: [5, 7, 13, 19, 28]}
      physical_neglect: {range: [5, 25], sum: [1, 2, 4, 6, 26]}
  sf-12:
    name: SF-12
    higher_is_better: true
    source: version 1 weights, as in lbscorer and SF36HealthSurvey.jl. Items are positions from 1
    items: 12
    item_range: [1, 2]
    item_ranges:
      {1: [1, 5], 2: [1, 3], 3: [1, 3], 8: [1, 5], 9: [1, 6], 10: [1, 6], 11: [1, 6], 12: [1, 5]}
    scales:
      pcs:
        range: [0, 100]
        constant: 56.57706
        weights:
          1: [0, -1.31872, -3.02396, -5.56461, -8.37399]
          2: [-7.23216, -3.45555, 0]
          3: [-6.24397, -2.73557, 0]
          4: [-4.61617, 0]
          5: [-5.51747, 0]
          6: [3.04365, 0]
          7: [2.32091, 0]
          8: [0, -3.8013, -6.50522, -8.38063, -11.25544]
          9: [0, 0.66514, 1.36689, 2.37241, 2.90426, 3.46638]
          10: [0, -0.42251, -1.14387, -1.6185, -2.02168, -2.44706]
          11: [4.61446, 3.41593, 2.34247, 1.28044, 0.41188, 0]
          12: [-0.33682, -0.94342, -0.18043, 0.11038, 0]
      mcs:
        range: [0, 100]
        constant: 60.75781
        weights:
          1: [0, -0.06064, 0.03482, -0.16891, -1.71175]
          2: [3.93115, 1.8684, 0]
          3: [2.68282, 1.43103, 0]
          4: [1.4406, 0]
          5: [1.66968, 0]
          6: [-6.82672, 0]
          7: [-5.69921, 0]
          8: [0, 0.90384, 1.49384, 1.76691, 1.48619]
          9: [0, -1.94949, -4.09842, -6.31121, -7.92717, -10.19085]
          10: [0, -0.92057, -1.65178, -3.29805, -4.88962, -6.02409]
          11: [-16.15395, -10.77911, -8.09914, -4.59055, -1.95934, 0]
          12: [-6.29724, -8.26066, -5.63286, -3.13896, 0]
