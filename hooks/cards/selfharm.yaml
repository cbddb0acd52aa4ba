cards:
  selfharm:
    topic: Self-harm
    source: "depression-cds: the patient's record"
    safety: true
    text:
      answer: Positive self-harm answer on the {instrument} {when}
      implied: "{instrument} of {total} {when} implies a positive self-harm answer; the item itself is unavailable"
      condition: "{condition} {when}"
      unanswered: "{instrument} of {total} {when}: the self-harm answer is unavailable"
      critical_step: "**Assess suicide risk today** and agree a safety plan."
      warning_step: "**Ask again at this visit.** No later negative answer is on record."
      past_step: "{follow_up} Ask again when mood is reviewed."
      undated_step: "**Ask again at this visit.** Without a date, no other answer can be shown to be later."
      screened_step: "**Ask again at this visit.** A later denial does not rule out risk."
      attempt_step: "**Ask about self-harm at this visit,** and review the safety plan."
      unanswered_step: "**Ask about self-harm.** The record holds no answer to item 9."
      urgent: The C-SSRS shows intent, a plan or recent behaviour.
      frequency: "The answer to item {item} was: {answer}."
      negative: A later answer, on the {instrument} {when}, was negative.
      unordered_screen: A C-SSRS on the same day was negative, but no time shows that it came later.
      resolved: It has since been marked as resolved.
      others: "Also on record: {others}."
      limit: This reports the record and predicts nothing. The timing is a local default.
