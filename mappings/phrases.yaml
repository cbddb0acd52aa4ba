# Phrases that identify a diagnosis with no mapped code. They are local defaults, in English.
# Case and punctuation are ignored. `a/b` is either word, `stem*` is any word that starts so, and
# `...` is up to three words of one clause. `|` is a clause boundary: a comma, bracket or dash, or
# either end of the sentence. Rules apply in order, and a word belongs to the first that matches it.
# A site adds a rule under a name of its own, since a list in an overlay replaces the shipped one.
condition_phrases:
  self_harm_thoughts:
    group: self_harm_ideation
    phrases:
      - thought*/urge*/ideation/intent/plan/plans/threat* of/about/to/for ... selfharm*/overdos*
      - thought*/urge*/ideation/intent/plan/plans/threat* of/about/to/for ... self harm*/injur*
      - thought*/urge* of/about/to harm*/hurt*/cut* self/himself/herself/myself/themselves
      - self harm*/injur* ideation*/thought*/urge*
  suicide_risk:
    group: suicide_risk
    phrases:
      - at/high/increased/elevated ... risk of/for ... suicid*
      - at/high/increased/elevated ... risk of/for ... self harm*/injur*
      - risk of/for suicide
      - risk of/for self harm*/injur*
      - suicid* risk
      - danger to self/himself/herself
      - positive/abnormal ... suicid* ... screen*/assessment
      - positive ... screen* for suicid*
      - positive ... cssrs
      - positive ... c ssrs
      - suicide screen*/assessment ... positive/high/moderate
      - suicide screen*/assessment/risk ... | positive/high/moderate
      - cssrs ... positive/high/moderate
      - c ssrs ... positive/high/moderate
    unless:
      - low/minimal ... risk
      - risk ... low/minimal
      - risk ... | low/minimal |
  suicide_attempt:
    group: suicide_attempt
    phrases:
      - suicid* attempt*/gesture*/behavior*/behaviour*/overdose*
      - suicid* attempt* by/with/via ... overdos*
      - suicidal ... poisoning
      - attempt*/tried ... suicide
      - suicidal ideation* and/with attempt*
      - ingest*/overdos* ... with intent* to/of die/dying/suicide
      - attempted hanging/drowning/overdose
      - hanging attempt
      - tried/attempt* to kill/hang/drown/shoot self/himself/herself/myself/themselves
      - parasuicid*
  self_harm:
    group: self_harm
    phrases:
      - self harm*/injur*/mutilat*/poison*/cutting/inflicted
      - selfharm*/nssi
      - non suicidal self harm*/injur*
      - intentional*/deliberate*/purposeful* ... overdos*/od
      - intentional*/deliberate* ... ingestion/poisoning/cutting
      - cutting behavior*/behaviour*
      - overdos*/ingestion ... intentional*/deliberate*
      - overdos*/ingestion ... ... | intentional*/deliberate*
    unless:
      - accidental*/unintentional* ... self
      - self ... accidental*/unintentional*
      - self ... | accidental*/unintentional*
      - non/not intentional*
  suicidal_ideation:
    group: suicidal_ideation
    phrases:
      - suicidal/suicidality
      - suicide ideation*/thought*/plan/intent/threat*
      - thought*/thinking/ideation/plan*/threat*/contemplating of/about/to/for suicide
      - planning/threatening/contemplating suicide
      - thought*/want*/plan* of/about/to kill* self/himself/herself/myself/themselves
      - want*/wish*/plan*/intent*/thought* to/of/about end/ending his/her/my/their ... life
      - want*/wish*/intent* to die
      - wish* to be dead
      - death wish*
      - better off dead
      - passive si
      - "| si |"
      - with/w/and/positive/reports/endorses/has/active/chronic/acute si |
      - si hi
      - si with/without/w ... plan/intent
    unless: [si joint*, non suicidal, die at/in home/hospice/peace]
  # These phrases do not state intent, so a standard code on the same record takes precedence.
  overdose:
    group: overdose
    use: uncoded
    phrases: [overdos*, tylenol/acetaminophen/paracetamol/drug/polysubstance od]
    unless:
      - accident*/unintentional*/unintended/inadvertent*/iatrogenic/recreational/mistake*/error
      - non/not intentional*
      - warfarin/coumadin/anticoagulant/heparin/vitamin*/levothyroxine/chemotherapy/radiation
      - kit/kits
      - naloxone/narcan prescri*/distribut*/training
      - overdose death
  bipolar:
    group: bipolar_mania
    phrases: [bipolar/bpad/mania/manic/hypomani*/cyclothym*, bi polar]
    unless:
      - bipolar ... hemiarthroplast*/arthroplast*/prosthe*/endoprosthe*/pacemaker/pacing
      - bipolar hip/lead/leads
      - bipolar atrial/ventricular/left/right hip/lead/leads
      - bipolar cauter*/electro*/diathermy/coagulation/forceps/ablation/radiofrequency/resection/turp
      - hemiarthroplast*/prosthe*/pacemaker ... bipolar
      - hemiarthroplast*/prosthe*/pacemaker ... | bipolar |
      # "child" is not in `phrase_cues.relative`, since a child's own self-harm is recorded in
      # these words too.
      - &of_child child/children with/has
  epilepsy:
    group: seizure_disorder
    phrases: [epilepsy]
    unless: [susceptibility, *of_child]
  seizures:
    group: seizure_disorder
    phrases: [seizure/seizures/epilep*, grand/petit mal, sz disorder]
    unless:
      - febrile/psychogenic/dissociative/nonepileptic/pseudo/conversion/neonatal/newborn/susceptibility
      - non/anti epilep*/seizure
      - seizure like
      - *of_child
  convulsions:
    group: seizure_disorder
    use: uncoded
    phrases: [convulsion/convulsions]
    unless: [febrile/psychogenic/dissociative/conversion/neonatal/newborn]
  eating_disorder:
    group: anorexia_bulimia
    phrases: [anorexia nervosa, bulimi*]
  psychosis:
    group: psychosis
    phrases: [schizophreni*/schizoaffective/psychosis/psychoses, psychotic feature*/symptom*/depression, delusional disorder*]
    unless: [dementia/delirium/senile/induced/organic/alcoholic]
  psychotic_disorder:
    group: psychosis
    use: uncoded
    phrases: [psychotic]
    unless: [dementia/delirium/senile/induced/organic/alcoholic, non/anti psychotic]
  pregnant:
    group: pregnancy
    phrases:
      - pregnant
      - risk/trimester/normal/current/intrauterine pregnancy
      - positive ... pregnancy test
      - pregnancy test ... positive
      - pregnancy test | positive
      - pregnancy test | result positive
      - weeks/week/wks ... gestation
      - prenatal/antenatal care/visit
    unless:
      - newborn/infant/born/prematur*/preconception
      - possibly/non/become/becoming/get/getting/partner/wife/spouse pregnant
      - trimester pregnancy loss
  end_of_pregnancy:
    group: pregnancy_ended
    phrases:
      - miscarriage/stillbirth
      - spontaneous/missed/induced/elective abortion
      - ectopic/tubal/molar pregnancy
      - pregnancy loss/termination/delivered
      - termination of pregnancy
      - vaginal/cesarean/caesarean/normal delivery
      - postpartum care/visit/state/examination
    unless: [threatened/recurrent/habitual/continuing/planned/failed]
  pregnancy:
    group: pregnancy
    phrases: [pregnancy]
    unless:
      - history/hx ... ... pregnancy
      - pregnancy history/hx
      - previous/prior/past pregnancy
      - postpartum/puerperium/newborn/infant/infertility/contracepti*/preconception
      - h o ... ... pregnancy
      - pregnancy loss/planning/prevention/counseling/counselling/status/intent*
      - planning/desire*/prevent*/avoid*/trying/attempting/wants/fear/achieve ... pregnancy
      - possible/false/phantom/pre/post/after/following/ectopic/tubal/molar/chemical pregnancy
      - not ... confirmed
      - unconfirmed
  major_depression:
    group: mdd
    phrases: [major/recurrent depress*, mdd]
    unless: [depressive like]
  dysthymia:
    group: dysthymia
    phrases: [dysthymi*, persistent depressive]
  depression:
    group: depression_unspecified
    phrases: [depression, depressive disorder*/episode*/illness]
    unless: &other_depressions
      - st/segment/pr/respiratory/marrow/cns/cerebral/myocardial/cardiac/circulatory depress*
      - systolic/diastolic/ventricular/lv/rv/contractile/ejection/sinus/articular ... depress*
      - skull/bone/scleral/neonatal/newborn/plateau/chest/sternal/nervous/skin ... depress*
      - depress* of ... st/skull/marrow/respirat*/cns/nervous/chest/sternum/consciousness
      - depress* of/in ... systolic/ventricular/lv/ejection/contractility/nail/bone/skin
      - depress* ... fracture*
      - screen* positive
  depressive_symptoms:
    group: depression_unspecified
    use: drug_reason
    phrases: [depress*]
    unless: *other_depressions
  ptsd:
    group: ptsd
    use: profile
    phrases: [ptsd, posttraumatic stress, post traumatic stress]
  gad:
    group: gad
    use: profile
    phrases: [gad, generalised/generalized anxiety]

# These cues also apply to the answers that self_harm_questions.yaml matches, and to anaphylaxis.
phrase_cues:
  # The scope of `negation` and `hypothetical` is the rest of the clause, up to `and`, or a list
  # that ends in `or`.
  negation:
    - no/not/never/without/negative/neg/absence/nil/neither
    - no evidence for
    - don/doesn/didn/isn/wasn/hasn/haven t
    - free of/from
    - w o
  hypothetical:
    - screen*/if
    - risk/evidence/criteria for
    - risk/fear/prevention of
    - exposure to
    - caregiver/carer of
  # The scope of `denial`, `rule_out` and `history` also includes a list that ends in `and`, or
  # that has three short items.
  denial: [denies/denied/deny/denying, negative/neg for, ruled out]
  rule_out:
    - exclude
    - screen*/evaluat*/assess*/observation/monitor*/watch for
    - return/call/seek ... for
    - warn*/educat*/counsel*/asked about/on/regarding
    - warning sign*
    - rule out
    - r o
  history: [history/hx/pmh/pmhx/past/previous/prior/remote, h o, sequela* of, late effect*]
  # Phrases that start with a cue but must not be read as one.
  pseudo_cue:
    - no/not/without change*/better/improv*/relief/only/sure/able/stop*/control*/help*/deny/respond*/intractable
    - don/doesn/didn t stop/deny/help
    - not give/use/prescribe/retry/rechallenge
    - prior to
    - evaluat*/assess*/observation/monitor* for suicide/intentional attempt/overdose
  # "History of depression and suicidal ideation" may mean either, so the ideation counts.
  history_end: [and suicidal ideation*/thought*, and si/suicidality, presents/presenting/presented]
  # With one of these, nothing in the sentence is read as history.
  recency:
    - today/yesterday/tonight/overnight
    - past/last/this ... day/days/night/week/weeks/weekend/month/morning/evening
    - hour/hours/day/days/week/weeks ago
  # The scope of `family_history`, or of a `relative` before a colon or dash, is the rest of the
  # sentence.
  family_history:
    - family/fam/paternal/maternal/parental history/hx
    - family psychiatric/psych/medical/mental ... history/hx
    - family h o
    - fh/fhx/fmh
  # A `family_history` heading with one of these also applies to the patient.
  mixed_heading: [personal/patient/own/social/past]
  # The scope of a `relative` is the next phrase or, after a `relative_link`, the rest of the clause.
  relative:
    - mother/mom/mum/father/dad/parent/parents/stepmother/stepfather/sister*/brother*/sibling*/twin
    - son/sons/daughter*/grandm*/grandf*/grandpa*/grandson*/granddaughter*/grandchild*
    - aunt*/uncle*/cousin*/niece*/nephew*/relative/relatives/family
    - spouse/wife/husband/partner/boyfriend/girlfriend/friend/friends/roommate/coworker/classmate
    - family/household member*
    - anyone/someone ... family/household
    - anyone/someone close to you
    - anyone/someone you know/knew
    - anyone/someone
  relative_modifier:
    - a/the/his/her/my/your/their/s/pt/patient/maternal/paternal/biological/older/younger/half/first/degree/close/immediate
  relative_link:
    - with/w/who/is/was/has/have/had/ever/hx/history/attempt/attempted/committed/completed/depressed/mentally
    - died/death/deceased/passed ... of/from/by
    - diagnosed/treated/hospitalized/hospitalised/admitted with/for
    - suffer* from
    - who has/had/is/was/attempted
    - who died of/from/by
  # After one of these, a relative is not the subject.
  companion:
    - by/told/per/tell
    - fight*/argu*/conflict/breakup/problem*/present*/arriv*/here with
    - death/loss of
    - separat*/divorce* from
    - you/self/yourself/patient or/and
    - you or has/have
  # After one of these, the subject is the patient again, not a `relative`.
  patient_subject: [pt/you/i/concerned/worried/afraid/found/says/states/brought/left/leaving/called, and he/she]
  # This ends the scope of every cue.
  contrast: [but/however/although/except/reports/endorses/admits/positive/patient]
  # This ends every scope but that of family history.
  clause_start: [with/without/for/after/following/due/since/so/in/because/no/denies]
  # As `clause_start`, unless it follows a `qualifier`, as in "denies any current ideation".
  time_shift: [now/current*/recent*/new/personal/feels/feeling]
  qualifier: [any/or/nor/known/reported/past/prior/current*/recent/active*/been/of/homicidal/si]
  # A negation of this can begin a list with no conjunction, as in "no SI, HI, self-harm".
  list_item: [si/hi/suicidal/homicidal]
  # What may stand between a phrase and a cue or year that follows it.
  filler:
    - disorder*/illness/disease/ideation*/thought*/behavior*/behaviour*/is/are/was/were/has/been/result
    - hi/homicidal/or/and/currently
  date_filler: [in/on/x/circa/around, jan*/feb*/mar/march/apr*/may/jun*/jul*/aug*/sep*/oct*/nov*/dec/december]
  negation_suffix: [denied, ruled out]
  hypothetical_suffix:
    - screen*/test/testing/exam*/assessment/questionnaire/scale/risk/prevention/prophylaxis/education
    - precaution*/factor*/reversal
  # The three `*_ending` cues match only at the end of a clause.
  negation_ending:
    - no/none/nil/negative/absent/denied/denies/excluded
    - not/none present/evident/reported/endorsed/elicited/expressed/voiced/noted
    - ruled out
  hypothetical_ending: [screening/unlikely, rule out, r o]
  history_ending:
    - history/hx/sequela/remote
    - history/hx of
    - in ... past/childhood/adolescence/teens/youth
    - as ... teen/teenager/child/adolescent
    - many/several/two/three/four/five/ten/2*/3*/4*/5*/6*/7*/8*/9*/1* years ago

# Under an unknown system, a code of ICD's form is read unless its display has none of these.
condition_display_words:
  depression: [depres*/dysthym*/mdd/mood/affective]
  bipolar_mania: [bipolar/bpad/mani*/hypomani*/cyclothym*/mood/affective]
  psychosis: [psycho*/schizo*/delusion*/paranoi*/paraphren*]
  self_harm: [self*/slf/suicid*/intent*/overdos*/poison*/poisn/toxic/asphyx*]
  ideation: [suicid*/self*/si]
  seizure_disorder: [epilep*/seiz*/convuls*/spasm*/syndrome]
  anorexia_bulimia: [anorexi*/bulimi*/eating]
  eating_disorder_other: [eating/anorexi*/bulimi*/food/pica/rumination]
  pregnancy: [preg*/gravid*/fetal/gestat*/trimester/tri/matern*/antenatal/prenatal/antepartum/deliver*/labor/labour/birth*/childbirth/liveborn/stillb*/postpartum/puerper*/abortion/miscarr*/obstetric*]
  ptsd: [ptsd/stress]
  gad: [gad/anxiety]
  specific_phobia: [phobi*/fear]
  avoidant_personality: [avoidant/personality]
