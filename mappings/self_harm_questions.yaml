# Recognises a question about self-harm that no mapping covers. All groups apply together, so a site
# adds a group of its own. A phrase matches whole words, whatever their case and punctuation, and `*`
# ends a prefix. The phrases are model-written fragments, and reproduce no instrument.
self_harm_questions:
  english:
    # Only the respondent can be meant, so no family history or `administrative` phrase applies.
    direct:
      [better off dead, were dead, wish i was dead, wish* to be dead,
       sleep and not wake up, end* your life, end* your own life, end* my life, end* it all,
       tak* your own life, tak* my own life, tak* your life, kill* yourself, kill* myself,
       to harm yourself, to hurt yourself, thought* of harm* yourself, thought* of hurt* yourself,
       thought* about harm* yourself, thought* about hurt* yourself, not worth living,
       isn't worth living]
    # These count in a question's name, and in the answer to any question. The cues of phrases.yaml
    # decide whether they are negated, past or about a relative.
    findings:
      [suicidal, suicidality, suicide attempt*, attempted suicide, thought* of suicide,
       thought* about suicide, thought* to suicide, thinking about suicide, thinking of suicide,
       suicide ideation*, self harm*, selfharm*, self injur*, want* to die,
       intentional* overdos*, deliberate* overdos*, kill* himself, kill* herself, kill* themsel*,
       end* his life, end* her life, passive si, endorses si, si with plan]
    # These count only in a question's name.
    topics:
      [suicid*, c-ssrs, cssrs, harm* yourself, harm* myself, harm* self, harm to self,
       danger to self, kill* self, thought* of death, thought* of dying, death wish*]
    # These count only in a question's name, and not if it has one of `accidents`.
    injuries: [hurt* yourself, hurt* myself, hurt* self]
    accidents:
      [fall, falls, fallen, falling, fell, slip*, trip*, accident*, exercis*, sport*, lifting,
       at work, on the job]
    # These count in a name with no unlisted word ("Current SI/HI"), unless the answer is a number.
    abbreviations: [si]
    # The answer to such a question is matched as diagnosis text, with phrases.yaml.
    complaints:
      [chief complaint, presenting complaint, presenting problem, reason for visit, thought content]
    # The question asks for the patient's own experience, so no `care_steps` phrase applies.
    patient_questions:
      [have you, do you, did you, are you, were you, you have, you been, done anything, since]
    # The question is about care. Only a finding or a risk level in its answer counts.
    administrative:
      [safety plan*, hotline, lifeline, helpline, crisis line, leaflet, handout, brochure, resources,
       educat*, counseling, counselling, prevention, intervention*, protective, risk factor*, version,
       tool used, screened for, able to complete, unable to, assessed by, completed by, reviewed by,
       or older, die at home, preferred place, cause of death, manner of death, died by suicide,
       exposure to, bereave*]
    # These act as `administrative` in a name with none of `findings`. At the end of a name with a
    # finding ("Suicidal ideation assessed"), they cause only a plain yes to be ignored.
    care_steps:
      [done, complete, completed, performed, administered, screened, assessed, asked, offered, given,
       provided, reviewed, discussed, declined, refused, deferred, screen* indicated, screen* required,
       screen* needed, screen* due, assessment indicated, assessment required, comment*, date]
    risk_levels:
      [positive, present, high, moderate, medium, elevated, imminent, severe, passive, endorses]
    # An answer is a no if it has one of `negations`, or negates one of `subjects`, and every other
    # word is `neutral` or inside that negation. A refusal or a step of care is no disclosure either.
    negations:
      ["no", none, never, nil, nope, n, "false", absent, negative, neg, denies, denied, deny,
       not at all, not present, not evident, not endorsed, not expressed, not voiced, not elicited,
       not observed, not noted, not identified, not detected, not reported, not currently,
       not at this time, not at present, not a risk, not a concern, does not endorse, did not endorse,
       do not have, don't have, low, minimal, normal, unremarkable, wnl, wdl, within normal limits,
       within defined limits, n/a, na, not applicable, not indicated, not required, not needed,
       not asked, not assessed, not screened, not done, not completed, not performed, unable to assess,
       unable to answer, unable to complete, unable to obtain, uta, deferred, declined, declines,
       refused, refuses, prefer* not to answer, skipped, done, complete, completed, performed, reviewed]
    # These, and any phrase of the first lists above, must be negated in a no.
    subjects: [thought*, ideation*, ideas, urge*, wish*, at risk]
    # These must be negated too, but "no plan" is a no only to a question about the plan.
    details:
      [plan, plans, intent, intention*, means, method*, attempt*, behavior*, behaviour*, suicid* plan*,
       suicid* intent*, suicid* attempt*, suicid* behavior*, suicid* behaviour*, suicid* history,
       history of suicide attempt*]
    neutral:
      [i, he, she, they, patient, pt, client, reports, reported, states, stated, says, has, have, having,
       not, is, was, are, a, an, the, any, all, of, or, and, to, at, in, "on", for, by, per, this, time, current,
       currently, presently, at present, today, now, past, last, prior, previous, recent, lifetime, ever,
       day, days, week, weeks, month, months, year, one, two, three, visit, shift, again, adamantly,
       firmly, clearly, consistently, continues to, verbally, when asked, answer, risk, risks, level,
       score, result, screen*, assessment, evaluation, exam, interview, indicated, identified, noted,
       voiced, expressed, elicited, observed, evident, apparent, known, acute, concern*, issues,
       needed, required, further, action, intervention*, precautions, c-ssrs, cssrs, suicide risk,
       suicide screen*, risk of suicide, risk for suicide, risk of self harm, risk for self harm,
       factor*, routine, care, monitoring, sleeping, asleep, sedated, intubated,
       thought content, hi, avh, ah, vh, homicidal, homicidal ideation*, homicidal thought*,
       hallucinations, delusions, others, logical, linear, goal directed, future oriented,
       feels safe, feels safe at home, contracts for safety, able to contract for safety]
    # An answer with one of these is never a no.
    contrasts: ["yes", but, however, except, although, only, unless, other than, endorses, admits, to live]
  # From public implementations of the Spanish PHQ-9 and ASQ.
  spanish:
    direct: [mejor muert*, estar muert*, hacerse daño, hacerte daño]
    negations: [nunca, ningún día, para nada]
    contrasts: [sí, pero]
  # Questions that fill no slot, known even without a display. Names are those of LOINC 2.82.
  loinc:
    codes:
      http://loinc.org:
        - 54652-3  # post-acute PHQ-9 item 9, presence
        - 54673-9  # the same as staff observed it, presence
        - 54674-7  # and frequency
        - 71544-1  # M3, thoughts of suicide
        - 71809-8
        - 93258-2  # C-SSRS self-injury in three months
        - 93486-9
        - 93256-6  # C-SSRS counts of behaviour in three months
        - 93262-4
        - 93266-5
        - 93270-7
        - 93293-9  # C-SSRS most severe ideation in one month
        - 94034-6  # suicidal intent
        - 94035-3  # suicide plan
        - 94037-9  # suicidal ideation
        - 115564-7  # ASQ panel, LOINC 2.83
        - 115569-6  # ASQ item 4, an attempt at any time
