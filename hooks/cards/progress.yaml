cards:
  progress:
    topic: Depression treatment progress
    source: "depression-cds: the patient's record"
    text:
      # The summary is a state, the scores and the treatment.
      screened: "Positive depression screen: {score} on {day}, with no depression diagnosis"
      screened_unread: "Positive depression screen: {score} on {day}; diagnoses could not be read"
      screened_bipolar: "Positive depression screen: {score} on {day}, with bipolar illness on record"
      screened_again: "Positive depression screen: {score} on {day}, not yet followed up"
      unmeasured: Depression score due
      last: "last {score}"
      untreated: Depression, with no current treatment on record
      unordered: Depression, with no current treatment ordered
      symptomatic: Depression, not in remission
      too_early: Depression, too early to judge
      not_improving: Depression not responding
      improving: Depression improving
      partial_response: Depression, partial response
      responding: Depression responding
      worse: Depression worse
      relapse: Depression relapse
      screen_negative: Depression, latest screen negative
      remission: Depression in remission since {since}
      residual: Residual depressive symptoms
      risk_first: Assess self-harm before judging progress
      scores_unread: scores could not be read
      never_scored: no score since the diagnosis
      by_diagnosis: by diagnosis, with no score
      on_drug: "{length} on {drug}"
      on_drugs: "on {drugs}"
      on_undated: "on {drugs}, start date unknown"
      after_course: "after {drug}"
      from_today: "{drug} from today"
      in_therapy: "{sessions} of {therapy}"
      off_drug: off {drug}
      not_renewed: "{drug} not renewed"
      treatment_unknown: treatment unclear

      risk_first_step: "**Assess suicide risk first.** A lower depression score does not rule it out (local default)."
      also_keep_treatment: Do not stop the current treatment, but review it in that assessment.
      assess_step: "**Assess for depression,** asking about self-harm and past mania. A screen is not a diagnosis (local default)."
      assess_bipolar_step: "**Assess mood,** asking about self-harm and mixed symptoms (local default)."
      confirm_screen_step: "**Follow up with a {instrument}** and ask about self-harm (local default)."
      measure_step: "**Measure with a {instrument}** before deciding on treatment (local default)."
      confirm_remission_step: "**Measure with a {instrument}** before changing treatment. A screen cannot show remission (local default)."
      check_treatment_step: "**Check the medication list yourself.** The record does not show clearly what is being taken."
      confirm_start_step: "**Confirm the start date, dose and adherence.** With no start date, this drug cannot be judged (local default)."
      start_treatment_step: "**Agree a treatment:** psychotherapy, an antidepressant or both, by severity and preference (local default)."
      watch_step: "**Discuss options and review in 2 to 4 weeks.** The latest score is mild (after NICE NG222 1.5)."
      treatment_ended_step: "**Ask what is being taken, and agree the next treatment** (local default)."
      first_review_step: "**Review symptoms and side effects within 2 weeks of starting,** or after 1 at age 18 to 25 or with suicide risk (NICE NG222 1.4.11)."
      continue_early_step: "**Continue, and measure again in 2 to 4 weeks** (local default)."
      review_early_step: "**Review dose, adherence and side effects.** It is too early to call this drug a failure (local default)."
      confirm_dose_step: "**Confirm the dose and adherence.** The dose is unclear, or there is no usual minimum to judge it by (local default)."
      low_dose_step: "**Review the dose and adherence.** The usual minimum is {minimum} mg a day (local default)."
      await_change_step: "**Give the recent change 4 weeks,** then measure again (local default)."
      returned_step: "**Review dose and adherence.** Symptoms have returned during treatment (local default)."
      unclear_step: "**Review the remaining symptoms, dose and adherence.** The record cannot show how much this drug has helped (local default)."
      change_step: "**Check adherence, then change or augment:** adjust the dose, switch drug or add psychotherapy (after NICE NG222 1.9)."
      treat_to_target_step: "**Review adherence and the treatment plan.** The score still shows depression {weeks} weeks or more after this treatment began or was last increased (local default)."
      review_unmeasured_step: "**Review adherence and the treatment plan.** The last score showed no improvement, and this treatment began or was last increased {weeks} weeks or more ago (local default)."
      resistant_step: "**Check adherence, then change or augment** with specialist advice (local default)."
      review_now_step: "**Review at this visit:** suicide risk, adherence, side effects and new stressors (local default)."
      continue_drug_step: "**Continue, aiming for remission,** and measure again within a month (local default)."
      complete_course_step: "**Complete the {days}-day course,** then measure again (local default)."
      after_course_step: "**Measure again within a month.** The course is complete, and symptoms can return (local default)."
      continue_therapy_step: "**Keep on with the sessions,** and measure again within a month (local default)."
      review_therapy_step: "**Review attendance and barriers,** then consider changing therapy or adding an antidepressant (after NICE NG222 1.9)."
      continue_remission_step: "**Continue the same dose until at least {until}** (local default)."
      maintenance_step: "**Decide together on maintenance or a gradual stop,** by the risk of relapse (NICE NG222 1.8)."
      stopped_early_step: "**Ask whether it is still taken, and discuss restarting.** Stopping before {until} risks relapse (local default)."
      residual_step: "**Review the symptoms and measure again within a month** (local default)."
      stay_well_step: "**Agree the early signs of relapse,** and to seek help if they return (after NICE NG222 1.8)."
      specialist_step: "**Seek specialist review.** {reasons}, so no drug advice is given (local default)."
      specialist_remission_step: "**Seek specialist advice before changing treatment.** {reasons} (local default)."
      also_specialist: "{reasons}: seek specialist review before any drug change."
      also_measure: A new score is due.
      also_measure_now: "Measure with a {instrument} now: the score is overdue."
      also_confirm_dose: "Confirm the dose: the record does not show it clearly."
      also_ask_drugs: "First ask what is being taken: reported medications were not read."
      also_check_dose: "First check that the dose has been adequate: the record cannot show it."
      also_no_abrupt_stop: Do not stop an antidepressant abruptly for a pregnancy.
      bipolar: bipolar illness is on record
      psychosis: psychotic illness is on record
      minor: the patient is a minor
      pregnancy: a pregnancy is on record

      fell: "Down {percent}% from {first} to {last}."
      rose: "Up {points} from {first} to {last}."
      level: "No change from {first} to {last}."
      conflict: "The {instrument} of {day} is also recorded as {others}; {total} is used."
      recurrence: "A new episode from {day}; earlier trials do not count."
      diagnosed: "Diagnosis on record: {diagnosis}."
      other_reason: "Begun for another reason before this episode, so not judged as a trial: {drugs}."
      at_switch: "The score was {total} when {drug} began on {day}."
      since: "{drug} began on {day}."
      beside: "Also on {drugs}."
      taking: "On {drugs}."
      therapy: "{therapy}: {sessions}, the last on {day}."
      earlier: "Earlier: {trials}."
      ended_stopped: ended {day}
      ended_ran_out: supply ran out {day}
      ended_lapsed: still marked active but last ordered {ordered}
      ended_replaced: stopped by about {day}
      ended_undated: stopped on an unknown date
      trial_failed: failed
      trial_remitted: remitted on it
      trial_responded: responded
      trial_relapsed: relapsed on it after remission
      trial_inadequate: too short or too low a dose
      trial_intolerant: not tolerated
      trial_unresolved: unresolved
      not_counted: "Not counted as depression treatment: {drugs}."
      not_started: "Ordered, and yet to start: {drugs}."
      start_unknown: "On record, with no start date: {drugs}."
      referred_psychiatry: Psychiatry referral is on record.
      referred_therapy: Psychotherapy is already ordered.
      limit: Orders do not prove intake.
      awaits: "Adding the {instrument} would start an estimate of the {topic}."
      missed: "No estimate of the {topic}: no baseline {instrument}."

  # Lines of the progress card that apply in every phase, and make a card alone if need be.
  precautions:
    topic: Drug precautions
    source: depression-cds
    text:
      maoi: "MAOI interaction: {drugs} are both current"
      maoi_step: Confirm today what is being taken. The combination can be fatal (US product labels).
      washout: "MAOI interaction: {drug} is current, and {other} does not wash out until {until}"
      washout_step: Confirm today what is being taken, and when the last dose was. The combination can be fatal (US product labels).
      duplicate: "More than one SSRI or SNRI is current: {drugs}"
      duplicate_step: Confirm which is taken, and stop or cancel the other (local default).
      herbal: "Risk of serotonin syndrome: {drugs} are current"
      herbal_step: Confirm what is taken, and advise against the combination (local default).
      contraindicated: "Bupropion is current but contraindicated: {conditions} on record"
      contraindicated_step: Confirm the diagnosis, and plan a change of drug. Bupropion raises the risk of seizures (US label).
      two_products: Two bupropion products are current
      two_products_step: Confirm which is taken, and stop the other. Their doses add up, and so does the risk of seizures (US label).
      older: "{drug} {mg} mg a day is above the {limit} mg limit over age {age}"
      older_step: Lower the dose or change drug, because of QT prolongation (US citalopram label).
      upper_dose_step: "Confirm the dose: the record allows more than one, and this is the highest. {step}"
      young: "Under {age} and starting {drug}: review suicidality by {due}"
      young_step: Suicidal thoughts can rise early in treatment (local default).
      young_late: "Under {age} and new to {drug}: the suicidality review was due by {due}"
      young_late_step: Ask today. No self-harm answer is on record since the start (local default).
      overdose: "{drug} is dangerous in overdose, and self-harm is on record"
      overdose_step: Choose a less toxic drug, or order the smallest quantity (US labels; Hawton 2010).
      ends_early: "The {drug} order ends on {end}"
      ends_early_step: Renew it, to cover at least until {until} (local default).
      stopping_early: "Stopping {drug} early in remission risks relapse"
      stopping_early_step: The usual course runs until at least {until} (local default).
      specialist: "Starting {drug}: {reason}"
      specialist_step: Seek specialist review of the choice of drug (local default).

  trdcriteria:
    topic: Treatment resistance
    source: "depression-cds: the patient's record"
    text:
      summary: "Meets criteria for treatment resistance: {trials} failed ({drugs})"
      step: "**Consider a psychiatry referral,** and recheck diagnosis and adherence. Options include augmentation and psychotherapy (local default)."
      responding_step: "**Keep to the present treatment,** which is working, and follow up closely (local default)."
      specialist_step: "**Seek specialist review** before changing drug treatment (local default)."
      ongoing: "{drugs}: {length} from {start}, ongoing"
      ended: "{drugs}: {length} from {start}"
      replaced: "{drugs}: about {length} from {start} (stop date inferred from the next order)"
      open: "{drugs}: from {start}, end date unknown"
      mild: The latest score is mild, so weigh how much the symptoms matter.
      partial: The latest response is partial. A trial counts as failed until the score halves.
      augmented: "Also added: {drugs}."
      intolerant: "Not tolerated, so not counted: {drugs}."
      unresolved: "Unresolved, so not counted: {drugs}."
      limit: This episode only, from orders and not intake. Two failures is the commonest definition (Gaynes 2020); dose and duration are local defaults.
