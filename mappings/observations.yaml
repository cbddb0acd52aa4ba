# Other names under which servers send a code system.
systems:
  urn:oid:2.16.840.1.113883.6.1: http://loinc.org
  urn:oid:2.16.840.1.113883.6.96: http://snomed.info/sct
  urn:oid:2.16.840.1.113883.6.88: http://www.nlm.nih.gov/research/umls/rxnorm
  urn:oid:2.16.840.1.113883.6.90: http://hl7.org/fhir/sid/icd-10-cm
  urn:oid:2.16.840.1.113883.6.12: http://www.ama-assn.org/go/cpt
  urn:oid:2.16.840.1.113883.6.285: https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets
  http://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets: https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets
  http://www.nlm.nih.gov/research/umls/hcpcs: https://www.cms.gov/Medicare/Coding/HCPCSReleaseCodeSets
  urn:oid:2.16.840.1.113883.6.103: http://hl7.org/fhir/sid/icd-9-cm
  urn:oid:2.16.840.1.113883.6.2: http://hl7.org/fhir/sid/icd-9-cm
  # US systems often send ICD-10-CM under the WHO's name, so one list holds the codes of both.
  urn:oid:2.16.840.1.113883.6.3: http://hl7.org/fhir/sid/icd-10-cm
  http://hl7.org/fhir/sid/icd-10: http://hl7.org/fhir/sid/icd-10-cm

# The code of an Observation or a Questionnaire item, and what it holds. An instrument's bare name
# marks a panel; a number on a panel is read as the total. LOINC codes are active in release 2.82.
observations:
  http://loinc.org:
    65502-7: qids-sr.1
    65503-5: qids-sr.2
    65504-3: qids-sr.3
    65505-0: qids-sr.4
    65506-8: qids-sr.5
    65507-6: qids-sr.6
    65508-4: qids-sr.7
    65509-2: qids-sr.8
    65510-0: qids-sr.9
    65511-8: qids-sr.10
    65512-6: qids-sr.11
    65513-4: qids-sr.12
    65514-2: qids-sr.13
    65515-9: qids-sr.14
    65516-7: qids-sr.15
    65517-5: qids-sr.16
    89210-9: bdi-ii
    89209-1: bdi-ii.total
    44249-1: phq-9
    44250-9: phq-9.1
    44255-8: phq-9.2
    44259-0: phq-9.3
    44254-1: phq-9.4
    44251-7: phq-9.5
    44258-2: phq-9.6
    44252-5: phq-9.7
    44253-3: phq-9.8
    44260-8: phq-9.9
    44261-6: phq-9.total
    # The post-acute (CMS) PHQ-9 interview: each item's frequency, and the total.
    54635-8: phq-9
    54637-4: phq-9.1
    54639-0: phq-9.2
    54641-6: phq-9.3
    54643-2: phq-9.4
    54645-7: phq-9.5
    54647-3: phq-9.6
    54649-9: phq-9.7
    54651-5: phq-9.8
    54653-1: phq-9.9
    54654-9: phq-9.total
    55757-9: phq-2
    55758-7: phq-2.total
    89206-7: phq-9-teen
    89204-2: phq-9-teen.total
    69737-5: gad-7
    69725-0: gad-7.1
    68509-9: gad-7.2
    69733-4: gad-7.3
    69734-2: gad-7.4
    69735-9: gad-7.5
    69689-8: gad-7.6
    69736-7: gad-7.7
    70274-6: gad-7.total
    102010-6: pc-ptsd-5
    102011-4: pc-ptsd-5.0
    102012-2: pc-ptsd-5.1
    102013-0: pc-ptsd-5.2
    102014-8: pc-ptsd-5.3
    102015-5: pc-ptsd-5.4
    102016-3: pc-ptsd-5.5
    102017-1: pc-ptsd-5.total
    93373-9: c-ssrs
    93246-7: c-ssrs.1
    93247-5: c-ssrs.2
    93248-3: c-ssrs.3
    93249-1: c-ssrs.4
    93250-9: c-ssrs.5
    93267-3: c-ssrs.6
    93253-3: c-ssrs.6  # the full scale's actual, interrupted and aborted attempts at any time
    93259-0: c-ssrs.6
    93263-2: c-ssrs.6
    93269-9: c-ssrs.7
    93255-8: c-ssrs.7  # the full scale's actual, interrupted and aborted attempts in three months
    93261-6: c-ssrs.7
    93265-7: c-ssrs.7
    93374-7: c-ssrs.risk
    # New in release 2.83, as the SPiER implementation guide quotes them.
    115566-2: asq-suicide.1
    115567-0: asq-suicide.2
    115568-8: asq-suicide.3
    115571-2: asq-suicide.5
    71354-5: epds
    99046-5: epds.total
    71344-6: epds.1
    71345-3: epds.2
    71346-1: epds.3
    71347-9: epds.4
    71348-7: epds.5
    71349-5: epds.6
    71350-3: epds.7
    71351-1: epds.8
    71352-9: epds.9
    71353-7: epds.10
    82590-1: education_years
    82589-3: education_years
    63504-5: education_years
    45404-1: marital_status
    76689-9: sex
    82810-3: pregnancy_status
  # HAM-D and edition-less BDI codes are left to the site: they do not say which version was used.
  http://snomed.info/sct:
    720433000: phq-9.total
    718366000: bdi-ii.total
    763265004: madrs.total
    445455005: gad-7.total

# By Questionnaire URL (or `any`), the linkIds of forms whose items carry no code.
forms:
  http://hl7.org/fhir/uv/sdc/Questionnaire/questionnaire-sdc-profile-example-PHQ9:
    H1/T1/Q1: phq-9.1
    H1/T1/Q2: phq-9.2
    H1/T1/Q3: phq-9.3
    H1/T1/Q4: phq-9.4
    H1/T1/Q5: phq-9.5
    H1/T1/Q6: phq-9.6
    H1/T1/Q7: phq-9.7
    H1/T1/Q8: phq-9.8
    H1/T1/Q9: phq-9.9
    H1/TS: phq-9.total
