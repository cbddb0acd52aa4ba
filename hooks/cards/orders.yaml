cards:
  maoi:
    topic: MAOI interaction
    source: "depression-cds: US product labels"
    safety: true
    text:
      current: "MAOI interaction: do not give {drug} with {other}, which is current"
      draft: "MAOI interaction: do not order {drug} and {other} together"
      planned: "MAOI interaction: {drug} would not have cleared when {other} starts on {starts}"
      washout: "MAOI interaction: {drug} is inside the {days}-day washout of {other} (last dose {stopped})"
      overdue: "Possible MAOI interaction: {drug} with {other}, whose order is past its end date but still active"
      undated: "Possible MAOI interaction: {drug} after {other}, whose stop date is not on record"
      dates_disagree: "Possible MAOI interaction: {drug} after {other}, whose order is dated {stopped}, after its own end date"
      step: "**Choose another drug,** or keep them apart: {other} needs {days} days to wash out."
      washout_step: "**Do not start before {day},** or choose another drug."
      unsure_step: "**Confirm the last dose of {other}** before signing. It needs {days} days to wash out."
      risk: The risk is serotonin syndrome or hypertensive crisis (US product labels; the class-wide washout is a local default).
      urgent: If treatment cannot wait, ask a pharmacist now.
  bipolar:
    topic: Antidepressant in bipolar illness
    source: "depression-cds: local default"
    safety: true
    text:
      summary: "{drugs} with bipolar illness on record, and no mood stabiliser"
      unconfirmed: "{drugs} with bipolar illness on record; no mood stabiliser could be confirmed"
      step: "**Seek psychiatric advice before signing.** An antidepressant alone can bring on mania (local default)."
      type_2_only: "{drug} counts as cover in bipolar II only."
      not_antimanic: "{drug} is not counted as antimanic cover."
  bupropion:
    topic: Bupropion and seizure risk
    source: "depression-cds: US bupropion label"
    safety: true
    text:
      summary: "Bupropion is contraindicated: {conditions} on record"
      step: "**Choose another drug.** Bupropion raises the risk of seizures, and a past diagnosis counts too (US label)."
      second: "Second bupropion product: another is current or in this order"
      second_step: "**Stop one of them before signing.** Their doses add up, and the risk of seizures rises with the dose (US label)."
      caution: "Bupropion with an {conditions} on record"
      caution_step: "**Ask about anorexia, bulimia and purging before signing.** They raise the risk of seizures (local default)."
  duplicate:
    topic: Duplicate antidepressant
    source: "depression-cds: local default"
    safety: true
    text:
      summary: "Second SSRI or SNRI: {drug} with {others}"
      herbal: "Risk of serotonin syndrome: {drug} with {others}"
      herbal_step: "**Do not combine them.** Confirm that {others} has been stopped before starting (local default)."
      step: "**If this is a switch, stop {others}** or give it an end date within {days} days. Together they add side effects and the risk of serotonin syndrome (local default)."
  priortrial:
    topic: Drug already tried
    source: "depression-cds: the patient's record"
    safety: true
    text:
      allergy: "Allergy or intolerance to {drug} is on record"
      class_allergy: "Allergy or intolerance to {drug_class}s is on record, and {drug} is one"
      anaphylaxis: "Anaphylaxis to {drug} is on record"
      class_anaphylaxis: "Anaphylaxis to {drug_class}s is on record, and {drug} is one"
      anaphylaxis_step: "**Choose another drug.** If the record is wrong, correct it before signing (local default)."
      inactive: "{trouble} (marked inactive)"
      intolerant: "{drug} was not tolerated, and was stopped{when}"
      intolerant_step: "**Check what the reaction was,** or choose another drug (local default)."
      related: "{trouble}; {drug} is closely related"
      failed: "{drug} already failed an adequate trial in this episode"
      failed_step: "**Choose another drug,** unless it was not taken or a higher dose is intended (local default).\n\n{trial}."
