# Every documented key of the mappings. The local codes, drugs and instruments are made up.
site:
  time_zone: America/Chicago
  withhold_race: true
systems:
  urn:example:loinc-alias: http://loinc.org
observations:
  urn:oid:1.2.3.4:
    2100100060: phq-9.total
    2100100059: phq-9.9
    0017: gad-7.total
  http://loinc.org:
    55758-7: null
  urn:example:codes:
    MOOD: mood-3.total
forms:
  https://example.org/Questionnaire/intake:
    q7: education_years
  any:
    q8: family_impact
answers:
  phq-9:
    urn:oid:1.2.3.5: {A: 0, B: 1, C: 2, D: 3, X: declined}
  phq-9.9:
    text: {frequently: 2}
  marital_status:
    urn:oid:1.2.3.5: {W: widowed}
conditions:
  urn:oid:1.2.3.6:
    DEP2: {group: mdd, episode: recurrent}
    DEP3: {group: mdd, remission: full}
    DEP4: {group: mdd, psychotic: true}
    DEP9*: {group: mdd}
    BIP2: {group: bipolar_mania, bipolar_2: true}
procedures:
  urn:oid:1.2.3.8:
    TALK: cbt
medications:
  urn:oid:1.2.3.7:
    11350: {ingredient: sertraline, mg: 50}
    LIQUID: {ingredient: sertraline, mg: 20, liquid: true}
    COMBINATION: {ingredient: sertraline, mg: 50, also: {phenelzine: 15}}
    OTHER: {ingredient: sertraline, mg: 50, other_indication: true}
ingredients:
  alphadrug:
    drug_class: SSRI
    role: antidepressant
    min_daily_mg: 40
    names: [Localbrand]
    other_brands: [Otherbrand]
    maoi_washout_days: 60
    max_mg_when_older: 50
  betadrug: {drug_class: other, role: antidepressant, min_daily_mg: 40, other_uses: true}
  gammadrug: {drug_class: MAOI, role: interacting}
  deltadrug: {drug_class: MAOI, role: interacting, oral: ignored}
  epsilondrug: {drug_class: other, role: antidepressant, min_daily_mg: 40, oral: other_indication}
  zetadrug: {drug_class: antipsychotic, role: augmenting, antimanic_mg: 20}
  thetadrug: {drug_class: anticonvulsant, role: stabiliser, antimanic_mg: 0, bipolar_2_only: true}
  kappadrug: {drug_class: SNRI, role: other_indication, min_daily_mg: 40}
instruments:
  mood-3:
    name: Mood-3
    source: an example, not a real instrument
    items: 3
    item_range: [0, 4]
    reversed: [2]
    scales:
      total: {range: [0, 12], sum: [1, 2, 3]}
    self_harm: {items: [3]}
    tracking: {remission_below: 3, episode_from: 8, source: an example}
  weighted-2:
    name: Weighted-2
    source: an example, not a real instrument
    items: 2
    item_range: [0, 1]
    scales:
      total: {range: [0, 30], weights: {1: [0, 10], 2: [5, 20]}}
inputs:
  avoidant_personality: {assume_absent: true}
  psychosis_screen:
    sources: [{score: weighted-2.total, basis: proxy, map: {0..14: false, 15..30: true}}]
    window: baseline
  witnessed_trauma:
    sources: [{diagnosis: gad, basis: derived}]
  education_years: {expires_days: 30}
  experienced_trauma:
    sources: [{course: took_medication, basis: proxy}]
  sleep_hours: {label: Hours of sleep, range: [0, 24]}
  housing: {label: Housing, levels: [owned, rented]}
rules:
  adequate_trial_days: {value: 56, source: our pharmacy committee}
  young_adult_review_days: {value: 7, source: NICE NG222}
