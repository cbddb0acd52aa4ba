# From the CMS quality-measure value sets and public code lists. CPT labels are paraphrases.
procedure_groups:
  cbt: cognitive behavioural therapy
  ipt: interpersonal therapy
  psychotherapy: psychotherapy
  ect: electroconvulsive therapy
  tms: transcranial magnetic stimulation
  psychiatry_referral: referral to psychiatry
  psychotherapy_referral: referral for psychotherapy
  psychiatric_evaluation: psychiatric evaluation
  care_management: care management
  collaborative_care: collaborative care

procedures:
  http://snomed.info/sct:
    228557008: cbt  # Cognitive and behavioral therapy (regime/therapy)
    304891004: cbt  # Cognitive - behavior therapy (regime/therapy)
    425680009: cbt  # Cognitive behavioral therapy by multidisciplinary team
    183383008: cbt  # Psychotherapy - cognitive (regime/therapy)
    443730003: ipt  # Interpersonal psychotherapy (regime/therapy)
    75516001: psychotherapy  # Psychotherapy (regime/therapy)
    18512000: psychotherapy  # Individual psychotherapy (regime/therapy)
    183381005: psychotherapy  # General psychotherapy (regime/therapy)
    183382003: psychotherapy  # Psychotherapy - behavioral (regime/therapy)
    76168009: psychotherapy  # Group psychotherapy (regime/therapy)
    108313002: psychotherapy  # Family psychotherapy procedure (regime/therapy)
    314034001: psychotherapy  # Psychodynamic psychotherapy (regime/therapy)
    304822001: psychotherapy  # Psychodynamic-interpersonal psychotherapy (regime/therapy)
    401157001: psychotherapy  # Brief solution focused psychotherapy (regime/therapy)
    38678006: psychotherapy  # Client-centered psychotherapy (regime/therapy)
    23835007: ect  # Electroconvulsive therapy
    183524004: psychiatry_referral  # Referral to psychiatry service (procedure)
    308477009: psychiatry_referral  # Referral to psychiatrist (procedure)
    306136006: psychiatry_referral  # Referral to liaison psychiatry service (procedure)
    81294000: psychotherapy_referral  # Patient referral for psychotherapy (procedure)
    306343005: psychotherapy_referral  # Referral to psychotherapist (procedure)
    308459004: psychotherapy_referral  # Referral to psychologist (procedure)
    306227000: psychotherapy_referral  # Referral for mental health counseling (procedure)
    390866009: psychotherapy_referral  # Referral to mental health team (procedure)
    768835002: care_management  # Depression care management (procedure)
  http://www.ama-assn.org/go/cpt:
    90832: psychotherapy  # individual therapy, 30 min
    90834: psychotherapy  # individual therapy, 45 min
    90837: psychotherapy  # individual therapy, 60 min
    90839: psychotherapy  # crisis therapy
    90847: psychotherapy  # family therapy
    90853: psychotherapy  # group therapy
    90791: psychiatric_evaluation  # intake without medical services
    90792: psychiatric_evaluation  # intake with medical services
    99492: collaborative_care  # collaborative care, first month
    99493: collaborative_care  # collaborative care, later month
    99494: collaborative_care  # collaborative care, each further 30 min
    99484: care_management  # behavioural care management
    90867: tms  # TMS, first treatment with mapping
    90868: tms  # TMS, later treatment
    90869: tms  # TMS, later treatment with new threshold
    90870: ect  # ECT
  https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets:
    G2214: collaborative_care  # collaborative care, first 30 min in any month
