# What the models ask, and where the chart can answer. An Observation or a form item coded with the
# input's own name is always a source, as are the Patient's fields. Among sources of equal basis the
# newest wins, then the first listed. Expiry times, and the cut-points of proxies that name no
# source, are local defaults.
inputs:
  age:
    label: Age
    range: [18, 110]
    expires_days: 0
    sources: [{course: age}]
  sex: {label: Sex, levels: [female, male]}
  marital_status:
    label: Marital status
    levels: [married, partnered, divorced, separated, never_married, widowed]
    expires_days: 730
  pregnancy_status: {label: Pregnancy status, levels: [pregnant, not_pregnant], expires_days: 300}
  race_black: {label: Black or African American, race: true}
  race_white: {label: White, race: true}
  education_years: {label: Years of education, range: [0, 30]}
  family_impact:
    label: Impact of family and friends
    range: [1, 7]  # 1 is very helpful
    integer: true
    expires_days: 365

  qids_total:
    label: QIDS-SR total
    range: [0, 27]
    same_as: qids-sr.total
    window: baseline
    sources:
      - score: ham-d-17.total
        basis: proxy
        note: The crosswalk of Rush 2003, which links group averages.
        map:
          0: 0
          1..2: 1
          3: 2
          4: 3
          5..6: 4
          7: 5
          8: 6
          9..10: 7
          11: 8
          12: 9
          13: 10
          14..15: 11
          16: 12
          17: 13
          18..19: 14..15
          20: 16
          21..22: 17
          23: 18
          24: 19
          25: 20
          26..27: 21
          28: 22
          29: 23
          30..31: 24
          32: 25
          33..35: 26
          36..52: 27
  qids_middle_insomnia:
    {label: QIDS-SR item 2 (middle insomnia), range: [0, 3], same_as: qids-sr.2, window: baseline}
  qids_late_insomnia:
    {label: QIDS-SR item 3 (late insomnia), range: [0, 3], same_as: qids-sr.3, window: baseline}
  qids_energy:
    {label: QIDS-SR item 14 (energy), range: [0, 3], same_as: qids-sr.14, window: baseline}
  sf12_pcs:
    {label: SF-12 physical score, range: [0, 100], step: 0.1, same_as: sf-12.pcs, expires_days: 90}
  sf12_mcs:
    {label: SF-12 mental score, range: [0, 100], step: 0.1, same_as: sf-12.mcs, expires_days: 90}

  episodes:
    label: Number of depressive episodes
    range: [1, 999]
    integer: true
    expires_days: 365
    sources: [{course: episodes, basis: derived}]
  mdd_past_year:
    label: Major depression in the past year
    expires_days: 90
    sources: [{course: mdd_past_year, basis: derived}]
  took_medication:
    label: Ever took medication for low mood
    sources: [{course: took_medication, basis: proxy, note: Orders are not intake.}]

  # A symptom scored in an episode shows that it occurred. A low score does not show that it never did.
  concentration_difficulty:
    label: Poor concentration when depressed
    window: episode
    sources:
      - {score: qids-sr.10, basis: proxy, map: {2..3: true}}
      - {score: bdi-ii.19, basis: proxy, map: {2..3: true}}
      - {score: phq-9.7, basis: proxy, map: {2..3: true}}
  increased_appetite:
    label: Increased appetite when depressed
    window: episode
    sources:
      - {score: qids-sr.7, basis: proxy, map: {2..3: true}}
  guilt:
    label: Guilt when depressed
    window: episode
    sources:
      - {score: ham-d-17.2, basis: proxy, map: {2..4: true}}
      - {score: bdi-ii.5, basis: proxy, map: {2..3: true}}
      - {score: qids-sr.11, basis: proxy, map: {2..3: true}}

  ptsd:
    label: PTSD screen
    sensitive: true
    expires_days: 365
    sources:
      - {diagnosis: ptsd, basis: proxy, note: The study used the PDSQ screen.}
      - {score: pc-ptsd-5.total, basis: proxy, map: {0..2: false, 4..5: true}}
      - {score: pc-ptsd-5.0, basis: proxy, map: {0: false}}
  psychosis_screen: {label: Psychosis screen, expires_days: 365}
  gad_or_specific_phobia:
    label: Generalised anxiety or specific phobia, ever
    sources:
      - {diagnosis: gad, basis: derived}
      - {diagnosis: specific_phobia, basis: derived}
  avoidant_personality:
    label: Avoidant personality disorder
    sources: [{diagnosis: avoidant_personality, basis: derived}]

  # CTQ cut-points are Bernstein's for "moderate or worse". The CTQ covers childhood only, so a low
  # score cannot answer "never" to a question about the whole of life.
  witnessed_trauma: {label: Witnessed trauma, sensitive: true}
  experienced_trauma:
    label: Experienced trauma
    sensitive: true
    sources:
      - {score: ctq-sf.physical_abuse, basis: proxy, map: {10..25: true}}
      - {score: ctq-sf.sexual_abuse, basis: proxy, map: {8..25: true}}
  physical_abuse:
    label: Ever physically attacked
    sensitive: true
    sources: [{score: ctq-sf.physical_abuse, basis: proxy, map: {10..25: true}}]
  sexual_assault:
    label: Ever sexually assaulted
    sensitive: true
    sources: [{score: ctq-sf.sexual_abuse, basis: proxy, map: {8..25: true}}]
  racial_discrimination: {label: Experienced racial discrimination, sensitive: true}
  childhood_insults:
    label: Insulted by a caregiver before 18
    levels: [never, sometimes, often]
    sensitive: true
    sources:
      - score: ctq-sf.emotional_abuse
        basis: proxy
        map: {5: never, 6..12: [never, sometimes], 13..25: often}
  childhood_left_alone:
    label: Left unsupervised before 10
    levels: [never, sometimes, often]
    sensitive: true
    sources:
      - score: ctq-sf.physical_neglect
        basis: proxy
        map: {5: never, 6..9: [never, sometimes], 10..25: often}
