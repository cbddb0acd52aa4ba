# Clinical thresholds. No clinician has signed them off. A site overrides one by its name.
rules:
  # The course
  score_current_days: {value: 90, source: local default}
  episode_ends_after_remission_days: {value: 60, source: Wang 2014 (two months of remission)}
  episode_lapses_days: {value: 365, source: local default}
  unmeasured_after_days: {value: 180, source: local default}
  suspected_for_days: {value: 365, source: local default}
  baseline_days_before_treatment: {value: 30, source: local default}
  baseline_days_after_treatment: {value: 14, source: local default}
  response_fraction: {value: 0.5, source: HEDIS DRR-E}
  adult_age: {value: 18, source: local default}
  pregnancy_lapses_days: {value: 300, source: local default}
  pregnancy_coding_delay_days: {value: 7, source: local default}

  # Drug trials
  adequate_trial_days: {value: 42, source: local default}
  days_at_current_dose: {value: 28, source: local default}
  order_lapses_days: {value: 365, source: local default}
  fill_lapses_days: {value: 90, source: local default}
  refill_gap_days: {value: 30, source: local default}
  outcome_days_after_trial: {value: 14, source: local default}
  started_together_days: {value: 7, source: local default}
  replaced_within_days: {value: 120, source: local default}
  resistant_after_trials: {value: 2, source: Gaynes 2020 (the commonest definition)}
  therapy_lapses_days: {value: 60, source: local default}

  # Progress
  first_review_days: {value: 14, source: local default}
  remeasure_days: {value: 30, source: local default}
  remeasure_in_remission_days: {value: 180, source: local default}
  early_improvement_fraction: {value: 0.2, source: local default}
  partial_response_fraction: {value: 0.25, source: ICSI depression guideline}
  treat_to_target_days: {value: 84, source: "IMPACT programme description (10 to 12 weeks); the target score is a local default"}
  fixed_course_follow_up_days: {value: 28, source: local default}
  therapy_review_days: {value: 42, source: local default}
  continuation_days: {value: 180, source: local default}
  follow_remission_days: {value: 365, source: local default}
  young_adult_below_age: {value: 25, source: local default}
  young_adult_review_days: {value: 14, source: local default}
  older_adult_above_age: {value: 60, source: US citalopram label}

  # Orders
  maoi_washout_days: {value: 14, source: US fluoxetine and vortioxetine labels; for other drugs a local default}
  cross_taper_days: {value: 42, source: local default}
  referral_stands_days: {value: 180, source: local default}
  questionnaire_request_stands_days: {value: 30, source: local default}

  # Self-harm
  self_harm_critical_days: {value: 30, source: local default}
  self_harm_warning_days: {value: 365, source: local default}
  self_harm_negative_after_hours: {value: 24, source: local default}
  self_harm_follow_up_days: {value: 180, source: local default}
  self_harm_unanswered_phq9: {value: 20, source: local default}

  # Cards
  widest_useful_range: {value: 0.3, source: local default}
  most_cards: {value: 3, source: local default}
  unreadable_matters_days: {value: 365, source: local default}
