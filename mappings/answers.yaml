# By instrument, item or input: what each answer code means. `text` matches an answer's words.
answers:
  phq-9: &frequency
    # The last four entries of each map are the answers of the post-acute (CMS) interview.
    http://loinc.org:
      {LA6568-5: 0, LA6569-3: 1, LA6570-1: 2, LA6571-9: 3,
       LA10997-7: 0, LA10998-5: 1, LA10999-3: 2, LA11000-9: 3}
    text:
      {not at all: 0, several days: 1, more than half the days: 2, nearly every day: 3,
       never or 1 day: 0, 2-6 days (several days): 1, 7-11 days (half or more of the days): 2,
       12-14 days (nearly every day): 3}
  phq-9-teen: *frequency
  phq-2: *frequency
  gad-7: *frequency
  # The LOINC codes of the EPDS's other answers are unconfirmed.
  epds.10:
    http://loinc.org: {LA6270-8: 0, LA10082-8: 2}
    text: {never: 0, hardly ever: 1, sometimes: 2, yes quite often: 3}
  c-ssrs: &yes_no
    http://loinc.org: {LA33-6: 1, LA32-8: 0}
    http://snomed.info/sct: {373066001: 1, 373067005: 0}
    text: {yes: 1, y: 1, true: 1, no: 0, n: 0, false: 0}
  pc-ptsd-5: *yes_no
  asq-suicide: *yes_no
  # Many sites chart "low" for a wholly negative screen, so it is neither a positive nor a negative.
  c-ssrs.risk:
    http://loinc.org: {LA9194-7: 0, LA6751-7: 1, LA9193-9: 2}
    text:
      {no risk: 0, negative: 0, low: 0, low risk: 0, positive: 1, moderate: 1, moderate risk: 1,
       high: 2, high risk: 2, imminent: 2, imminent risk: 2}
  bhs:
    text: {true: 1, false: 0}
  bdi-ii:
    text: {1a: 1, 1b: 1, 2a: 2, 2b: 2, 3a: 3, 3b: 3}
  sex:
    http://snomed.info/sct: {248152002: female, 248153007: male}
  marital_status:
    http://loinc.org:
      LA47-6: never_married
      LA48-4: married
      LA49-2: widowed
      LA4288-2: separated
      LA51-8: divorced
    http://terminology.hl7.org/CodeSystem/v3-MaritalStatus:
      A: [divorced, never_married]
      D: divorced
      I: separated
      L: separated
      M: married
      P: married
      S: never_married
      T: partnered
      U: [divorced, never_married, partnered, widowed]
      W: widowed
  # A status that allows both levels neither starts nor ends a pregnancy.
  pregnancy_status:
    http://snomed.info/sct:
      77386006: pregnant
      60001007: not_pregnant
      102874004: [pregnant, not_pregnant]  # Possible pregnancy
      146799005: [pregnant, not_pregnant]  # Possible pregnancy
      261665006: [pregnant, not_pregnant]  # Unknown
    http://loinc.org:
      LA15173-0: pregnant
      LA26683-5: not_pregnant
      LA4489-6: [pregnant, not_pregnant]  # Unknown
    text:
      {yes: pregnant, no: not_pregnant, positive: pregnant, negative: not_pregnant,
       currently pregnant: pregnant, patient currently pregnant: pregnant,
       not currently pregnant: not_pregnant, unknown: [pregnant, not_pregnant],
       possibly pregnant: [pregnant, not_pregnant]}
  race_black:
    urn:oid:2.16.840.1.113883.6.238:
      {2054-5: true, 2106-3: false, 1002-5: false, 2028-9: false, 2076-8: false, 2131-1: false}
  race_white:
    urn:oid:2.16.840.1.113883.6.238:
      {2106-3: true, 2054-5: false, 1002-5: false, 2028-9: false, 2076-8: false, 2131-1: false}
  # Years for a level of education are a local default: no standard gives them.
  education_years:
    http://loinc.org:
      LA30191-3: 0..12  # Less than high school degree
      LA30192-1: 12  # High school diploma or GED
      LA30193-9: 13..30  # More than high school
      LA30122-8: declined  # Declined
      LA15606-9: 0  # None or kindergarten
      LA15607-7: 1  # Grade 1
      LA15608-5: 2  # Grade 2
      LA15609-3: 3  # Grade 3
      LA15610-1: 4  # Grade 4
      LA15611-9: 5  # Grade 5
      LA15612-7: 6  # Grade 6
      LA15613-5: 7  # Grade 7
      LA15614-3: 8  # Grade 8
      LA15615-0: 9  # Grade 9
      LA15616-8: 10  # Grade 10
      LA15617-6: 11  # Grade 11
      LA15618-4: 12  # Grade 12, no diploma
      LA15564-0: 12  # High school graduate
      LA15619-2: 12  # GED or equivalent
      LA15620-0: 13  # Some college
      LA15621-8: 14  # Associate degree, vocational
      LA15622-6: 14  # Associate degree, academic
      LA12460-4: 16  # Bachelor's degree
      LA12461-2: 18  # Master's degree
      LA15625-9: 20  # Professional degree
      LA15626-7: 20  # Doctoral degree
      LA4389-8: declined  # Refused
      LA12688-0: declined  # Does not know
    http://terminology.hl7.org/CodeSystem/v3-EducationLevel:
      ELEM: 0..8  # Elementary school
      SEC: 9..12  # Some high school
      HS: 12  # High school complete
      SCOL: 13  # Some college
      ASSOC: 14  # Associate or technical degree
      BD: 16  # Bachelor degree
      PB: 17  # Some study after bachelor
      GD: 18  # Graduate or professional degree
      POSTG: 20  # Doctoral or postgraduate
