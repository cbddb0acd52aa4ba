# ICD-10-CM: the April 2026 tabular list, with the codes that only the WHO's ICD-10 of 2019 has.
# ICD-9-CM: CMS's version 32. SNOMED CT: value-set expansions of 2020-2025, with retired codes that
# old records still carry; they are not a complete list of descendants. The groups and qualifiers
# are read from the codes' names. A trailing * matches every code that starts so. In an ICD code, ?
# is any character and [1-3] one of a set. The entry that fixes the most characters wins.
condition_groups:
  mdd: major depression
  dysthymia: persistent depressive disorder
  depression_unspecified: depression
  bipolar_mania: bipolar disorder or mania
  psychosis: psychotic illness
  ptsd: PTSD
  gad: generalised anxiety disorder
  specific_phobia: specific phobia
  avoidant_personality: avoidant personality disorder
  pregnancy: pregnancy
  pregnancy_ended: end of pregnancy
  suicidal_ideation: suicidal ideation
  self_harm_ideation: thoughts of self-harm
  suicide_risk: raised suicide risk
  suicide_attempt: suicide attempt
  self_harm: intentional self-harm
  overdose: overdose (intent not stated)
  suicide_attempt_history: past suicide attempt
  self_harm_history: past self-harm
  seizure_disorder: seizure disorder
  anorexia_bulimia: anorexia or bulimia
  eating_disorder_other: eating disorder

conditions:
  http://hl7.org/fhir/sid/icd-10-cm:
    F50.0*: {group: anorexia_bulimia}  # Anorexia nervosa
    F50.2*: {group: anorexia_bulimia}  # Bulimia nervosa
    F60.6: {group: avoidant_personality}  # Avoidant personality disorder
    F30*: {group: bipolar_mania}  # Manic episode
    F31*: {group: bipolar_mania}  # Bipolar disorder
    F31.81: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder
    F34.0: {group: bipolar_mania}  # Cyclothymic disorder
    F32.89: {group: depression_unspecified}  # Other specified depressive episodes
    F32.A: {group: depression_unspecified}  # Depression, unspecified
    F33.8: {group: depression_unspecified}  # Other recurrent depressive disorders
    F53.0: {group: depression_unspecified}  # Postpartum depression
    F34.1: {group: dysthymia}  # Dysthymic disorder
    F50.8*: {group: eating_disorder_other}  # Other eating disorders
    F50.9*: {group: eating_disorder_other}  # Eating disorder, unspecified
    F41.1: {group: gad}  # Generalized anxiety disorder
    F32.0: {group: mdd, episode: single}  # Major depressive disorder, single episode, mild
    F32.1: {group: mdd, episode: single}  # Major depressive disorder, single episode, moderate
    F32.2: {group: mdd, episode: single}  # Major depressive disorder, single episode, severe without psychotic features
    F32.3: {group: mdd, episode: single, psychotic: true}  # Major depressive disorder, single episode, severe with psychotic features
    F32.4: {group: mdd, episode: single, remission: partial}  # Major depressive disorder, single episode, in partial remission
    F32.5: {group: mdd, episode: single, remission: full}  # Major depressive disorder, single episode, in full remission
    F32.9: {group: mdd}  # Major depressive disorder, single episode, unspecified (a default code: no evidence of a first episode)
    F33.0: {group: mdd, episode: recurrent}  # Major depressive disorder, recurrent, mild
    F33.1: {group: mdd, episode: recurrent}  # Major depressive disorder, recurrent, moderate
    F33.2: {group: mdd, episode: recurrent}  # Major depressive disorder, recurrent severe without psychotic features
    F33.3: {group: mdd, episode: recurrent, psychotic: true}  # Major depressive disorder, recurrent, severe with psychotic symptoms
    F33.4: {group: mdd, episode: recurrent, remission: full}  # Major depressive disorder, recurrent, in remission
    F33.40: {group: mdd, episode: recurrent, remission: full}  # Major depressive disorder, recurrent, in remission, unspecified
    F33.41: {group: mdd, episode: recurrent, remission: partial}  # Major depressive disorder, recurrent, in partial remission
    F33.42: {group: mdd, episode: recurrent, remission: full}  # Major depressive disorder, recurrent, in full remission
    F33.9: {group: mdd, episode: recurrent}  # Major depressive disorder, recurrent, unspecified
    O09*: {group: pregnancy}  # Supervision of high risk pregnancy
    Z32.01: {group: pregnancy}  # Encounter for pregnancy test, result positive
    Z33.1: {group: pregnancy}  # Pregnant state, incidental
    Z33.3: {group: pregnancy}  # Pregnant state, gestational carrier
    Z34*: {group: pregnancy}  # Encounter for supervision of normal pregnancy
    Z3A*: {group: pregnancy}  # Weeks of gestation
    F20*: {group: psychosis}  # Schizophrenia
    F22: {group: psychosis}  # Delusional disorders
    F23: {group: psychosis}  # Brief psychotic disorder
    F24: {group: psychosis}  # Shared psychotic disorder
    F25*: {group: psychosis}  # Schizoaffective disorders
    F28: {group: psychosis}  # Other psychotic disorder not due to a substance or known physiological condition
    F29: {group: psychosis}  # Unspecified psychosis not due to a substance or known physiological condition
    F53.1: {group: psychosis}  # Puerperal psychosis
    F43.1*: {group: ptsd}  # Post-traumatic stress disorder (PTSD)
    G40*: {group: seizure_disorder}  # Epilepsy and recurrent seizures
    R45.88: {group: self_harm}  # Nonsuicidal self-harm
    # Every poisoning, toxic effect and asphyxiation whose intent is self-harm
    T36.0X2*: {group: self_harm}
    T36.1X2*: {group: self_harm}
    T36.2X2*: {group: self_harm}
    T36.3X2*: {group: self_harm}
    T36.4X2*: {group: self_harm}
    T36.5X2*: {group: self_harm}
    T36.6X2*: {group: self_harm}
    T36.7X2*: {group: self_harm}
    T36.8X2*: {group: self_harm}
    T36.92*: {group: self_harm}
    T36.AX2*: {group: self_harm}
    T37.0X2*: {group: self_harm}
    T37.1X2*: {group: self_harm}
    T37.2X2*: {group: self_harm}
    T37.3X2*: {group: self_harm}
    T37.4X2*: {group: self_harm}
    T37.5X2*: {group: self_harm}
    T37.8X2*: {group: self_harm}
    T37.92*: {group: self_harm}
    T38.0X2*: {group: self_harm}
    T38.1X2*: {group: self_harm}
    T38.2X2*: {group: self_harm}
    T38.3X2*: {group: self_harm}
    T38.4X2*: {group: self_harm}
    T38.5X2*: {group: self_harm}
    T38.6X2*: {group: self_harm}
    T38.7X2*: {group: self_harm}
    T38.802*: {group: self_harm}
    T38.812*: {group: self_harm}
    T38.892*: {group: self_harm}
    T38.902*: {group: self_harm}
    T38.992*: {group: self_harm}
    T39.012*: {group: self_harm}
    T39.092*: {group: self_harm}
    T39.1X2*: {group: self_harm}
    T39.2X2*: {group: self_harm}
    T39.312*: {group: self_harm}
    T39.392*: {group: self_harm}
    T39.4X2*: {group: self_harm}
    T39.8X2*: {group: self_harm}
    T39.92*: {group: self_harm}
    T40.0X2*: {group: self_harm}
    T40.1X2*: {group: self_harm}
    T40.2X2*: {group: self_harm}
    T40.3X2*: {group: self_harm}
    T40.412*: {group: self_harm}
    T40.422*: {group: self_harm}
    T40.492*: {group: self_harm}
    T40.5X2*: {group: self_harm}
    T40.602*: {group: self_harm}
    T40.692*: {group: self_harm}
    T40.712*: {group: self_harm}
    T40.722*: {group: self_harm}
    T40.8X2*: {group: self_harm}
    T40.902*: {group: self_harm}
    T40.992*: {group: self_harm}
    T41.0X2*: {group: self_harm}
    T41.1X2*: {group: self_harm}
    T41.202*: {group: self_harm}
    T41.292*: {group: self_harm}
    T41.3X2*: {group: self_harm}
    T41.42*: {group: self_harm}
    T41.5X2*: {group: self_harm}
    T42.0X2*: {group: self_harm}
    T42.1X2*: {group: self_harm}
    T42.2X2*: {group: self_harm}
    T42.3X2*: {group: self_harm}
    T42.4X2*: {group: self_harm}
    T42.5X2*: {group: self_harm}
    T42.6X2*: {group: self_harm}
    T42.72*: {group: self_harm}
    T42.8X2*: {group: self_harm}
    T43.012*: {group: self_harm}
    T43.022*: {group: self_harm}
    T43.1X2*: {group: self_harm}
    T43.202*: {group: self_harm}
    T43.212*: {group: self_harm}
    T43.222*: {group: self_harm}
    T43.292*: {group: self_harm}
    T43.3X2*: {group: self_harm}
    T43.4X2*: {group: self_harm}
    T43.502*: {group: self_harm}
    T43.592*: {group: self_harm}
    T43.602*: {group: self_harm}
    T43.612*: {group: self_harm}
    T43.622*: {group: self_harm}
    T43.632*: {group: self_harm}
    T43.642*: {group: self_harm}
    T43.652*: {group: self_harm}
    T43.692*: {group: self_harm}
    T43.8X2*: {group: self_harm}
    T43.92*: {group: self_harm}
    T44.0X2*: {group: self_harm}
    T44.1X2*: {group: self_harm}
    T44.2X2*: {group: self_harm}
    T44.3X2*: {group: self_harm}
    T44.4X2*: {group: self_harm}
    T44.5X2*: {group: self_harm}
    T44.6X2*: {group: self_harm}
    T44.7X2*: {group: self_harm}
    T44.8X2*: {group: self_harm}
    T44.902*: {group: self_harm}
    T44.992*: {group: self_harm}
    T45.0X2*: {group: self_harm}
    T45.1X2*: {group: self_harm}
    T45.2X2*: {group: self_harm}
    T45.3X2*: {group: self_harm}
    T45.4X2*: {group: self_harm}
    T45.512*: {group: self_harm}
    T45.522*: {group: self_harm}
    T45.602*: {group: self_harm}
    T45.612*: {group: self_harm}
    T45.622*: {group: self_harm}
    T45.692*: {group: self_harm}
    T45.7X2*: {group: self_harm}
    T45.8X2*: {group: self_harm}
    T45.92*: {group: self_harm}
    T45.AX2*: {group: self_harm}
    T46.0X2*: {group: self_harm}
    T46.1X2*: {group: self_harm}
    T46.2X2*: {group: self_harm}
    T46.3X2*: {group: self_harm}
    T46.4X2*: {group: self_harm}
    T46.5X2*: {group: self_harm}
    T46.6X2*: {group: self_harm}
    T46.7X2*: {group: self_harm}
    T46.8X2*: {group: self_harm}
    T46.902*: {group: self_harm}
    T46.992*: {group: self_harm}
    T47.0X2*: {group: self_harm}
    T47.1X2*: {group: self_harm}
    T47.2X2*: {group: self_harm}
    T47.3X2*: {group: self_harm}
    T47.4X2*: {group: self_harm}
    T47.5X2*: {group: self_harm}
    T47.6X2*: {group: self_harm}
    T47.7X2*: {group: self_harm}
    T47.8X2*: {group: self_harm}
    T47.92*: {group: self_harm}
    T48.0X2*: {group: self_harm}
    T48.1X2*: {group: self_harm}
    T48.202*: {group: self_harm}
    T48.292*: {group: self_harm}
    T48.3X2*: {group: self_harm}
    T48.4X2*: {group: self_harm}
    T48.5X2*: {group: self_harm}
    T48.6X2*: {group: self_harm}
    T48.902*: {group: self_harm}
    T48.992*: {group: self_harm}
    T49.0X2*: {group: self_harm}
    T49.1X2*: {group: self_harm}
    T49.2X2*: {group: self_harm}
    T49.3X2*: {group: self_harm}
    T49.4X2*: {group: self_harm}
    T49.5X2*: {group: self_harm}
    T49.6X2*: {group: self_harm}
    T49.7X2*: {group: self_harm}
    T49.8X2*: {group: self_harm}
    T49.92*: {group: self_harm}
    T50.0X2*: {group: self_harm}
    T50.1X2*: {group: self_harm}
    T50.2X2*: {group: self_harm}
    T50.3X2*: {group: self_harm}
    T50.4X2*: {group: self_harm}
    T50.5X2*: {group: self_harm}
    T50.6X2*: {group: self_harm}
    T50.7X2*: {group: self_harm}
    T50.8X2*: {group: self_harm}
    T50.902*: {group: self_harm}
    T50.912*: {group: self_harm}
    T50.992*: {group: self_harm}
    T50.A12*: {group: self_harm}
    T50.A22*: {group: self_harm}
    T50.A92*: {group: self_harm}
    T50.B12*: {group: self_harm}
    T50.B92*: {group: self_harm}
    T50.Z12*: {group: self_harm}
    T50.Z92*: {group: self_harm}
    T51.0X2*: {group: self_harm}
    T51.1X2*: {group: self_harm}
    T51.2X2*: {group: self_harm}
    T51.3X2*: {group: self_harm}
    T51.8X2*: {group: self_harm}
    T51.92*: {group: self_harm}
    T52.0X2*: {group: self_harm}
    T52.1X2*: {group: self_harm}
    T52.2X2*: {group: self_harm}
    T52.3X2*: {group: self_harm}
    T52.4X2*: {group: self_harm}
    T52.8X2*: {group: self_harm}
    T52.92*: {group: self_harm}
    T53.0X2*: {group: self_harm}
    T53.1X2*: {group: self_harm}
    T53.2X2*: {group: self_harm}
    T53.3X2*: {group: self_harm}
    T53.4X2*: {group: self_harm}
    T53.5X2*: {group: self_harm}
    T53.6X2*: {group: self_harm}
    T53.7X2*: {group: self_harm}
    T53.92*: {group: self_harm}
    T54.0X2*: {group: self_harm}
    T54.1X2*: {group: self_harm}
    T54.2X2*: {group: self_harm}
    T54.3X2*: {group: self_harm}
    T54.92*: {group: self_harm}
    T55.0X2*: {group: self_harm}
    T55.1X2*: {group: self_harm}
    T56.0X2*: {group: self_harm}
    T56.1X2*: {group: self_harm}
    T56.2X2*: {group: self_harm}
    T56.3X2*: {group: self_harm}
    T56.4X2*: {group: self_harm}
    T56.5X2*: {group: self_harm}
    T56.6X2*: {group: self_harm}
    T56.7X2*: {group: self_harm}
    T56.812*: {group: self_harm}
    T56.822*: {group: self_harm}
    T56.892*: {group: self_harm}
    T56.92*: {group: self_harm}
    T57.0X2*: {group: self_harm}
    T57.1X2*: {group: self_harm}
    T57.2X2*: {group: self_harm}
    T57.3X2*: {group: self_harm}
    T57.8X2*: {group: self_harm}
    T57.92*: {group: self_harm}
    T58.02*: {group: self_harm}
    T58.12*: {group: self_harm}
    T58.2X2*: {group: self_harm}
    T58.8X2*: {group: self_harm}
    T58.92*: {group: self_harm}
    T59.0X2*: {group: self_harm}
    T59.1X2*: {group: self_harm}
    T59.2X2*: {group: self_harm}
    T59.3X2*: {group: self_harm}
    T59.4X2*: {group: self_harm}
    T59.5X2*: {group: self_harm}
    T59.6X2*: {group: self_harm}
    T59.7X2*: {group: self_harm}
    T59.812*: {group: self_harm}
    T59.892*: {group: self_harm}
    T59.92*: {group: self_harm}
    T60.0X2*: {group: self_harm}
    T60.1X2*: {group: self_harm}
    T60.2X2*: {group: self_harm}
    T60.3X2*: {group: self_harm}
    T60.4X2*: {group: self_harm}
    T60.8X2*: {group: self_harm}
    T60.92*: {group: self_harm}
    T61.02*: {group: self_harm}
    T61.12*: {group: self_harm}
    T61.772*: {group: self_harm}
    T61.782*: {group: self_harm}
    T61.8X2*: {group: self_harm}
    T61.92*: {group: self_harm}
    T62.0X2*: {group: self_harm}
    T62.1X2*: {group: self_harm}
    T62.2X2*: {group: self_harm}
    T62.8X2*: {group: self_harm}
    T62.92*: {group: self_harm}
    T63.002*: {group: self_harm}
    T63.012*: {group: self_harm}
    T63.022*: {group: self_harm}
    T63.032*: {group: self_harm}
    T63.042*: {group: self_harm}
    T63.062*: {group: self_harm}
    T63.072*: {group: self_harm}
    T63.082*: {group: self_harm}
    T63.092*: {group: self_harm}
    T63.112*: {group: self_harm}
    T63.122*: {group: self_harm}
    T63.192*: {group: self_harm}
    T63.2X2*: {group: self_harm}
    T63.302*: {group: self_harm}
    T63.312*: {group: self_harm}
    T63.322*: {group: self_harm}
    T63.332*: {group: self_harm}
    T63.392*: {group: self_harm}
    T63.412*: {group: self_harm}
    T63.422*: {group: self_harm}
    T63.432*: {group: self_harm}
    T63.442*: {group: self_harm}
    T63.452*: {group: self_harm}
    T63.462*: {group: self_harm}
    T63.482*: {group: self_harm}
    T63.512*: {group: self_harm}
    T63.592*: {group: self_harm}
    T63.612*: {group: self_harm}
    T63.622*: {group: self_harm}
    T63.632*: {group: self_harm}
    T63.692*: {group: self_harm}
    T63.712*: {group: self_harm}
    T63.792*: {group: self_harm}
    T63.812*: {group: self_harm}
    T63.822*: {group: self_harm}
    T63.832*: {group: self_harm}
    T63.892*: {group: self_harm}
    T63.92*: {group: self_harm}
    T64.02*: {group: self_harm}
    T64.82*: {group: self_harm}
    T65.0X2*: {group: self_harm}
    T65.1X2*: {group: self_harm}
    T65.212*: {group: self_harm}
    T65.222*: {group: self_harm}
    T65.292*: {group: self_harm}
    T65.3X2*: {group: self_harm}
    T65.4X2*: {group: self_harm}
    T65.5X2*: {group: self_harm}
    T65.6X2*: {group: self_harm}
    T65.812*: {group: self_harm}
    T65.822*: {group: self_harm}
    T65.832*: {group: self_harm}
    T65.842*: {group: self_harm}
    T65.892*: {group: self_harm}
    T65.92*: {group: self_harm}
    T71.112*: {group: self_harm}
    T71.122*: {group: self_harm}
    T71.132*: {group: self_harm}
    T71.152*: {group: self_harm}
    T71.162*: {group: self_harm}
    T71.192*: {group: self_harm}
    T71.222*: {group: self_harm}
    T71.232*: {group: self_harm}
    X71*: {group: self_harm}  # Intentional self-harm by drowning and submersion
    X72*: {group: self_harm}  # Intentional self-harm by handgun discharge
    X73*: {group: self_harm}  # Intentional self-harm by rifle, shotgun and larger firearm discharge
    X74*: {group: self_harm}  # Intentional self-harm by other and unspecified firearm and gun discharge
    X75*: {group: self_harm}  # Intentional self-harm by explosive material
    X76*: {group: self_harm}  # Intentional self-harm by smoke, fire and flames
    X77*: {group: self_harm}  # Intentional self-harm by steam, hot vapors and hot objects
    X78*: {group: self_harm}  # Intentional self-harm by sharp object
    X79*: {group: self_harm}  # Intentional self-harm by blunt object
    X80*: {group: self_harm}  # Intentional self-harm by jumping from a high place
    X81*: {group: self_harm}  # Intentional self-harm by jumping or lying in front of moving object
    X82*: {group: self_harm}  # Intentional self-harm by crashing of motor vehicle
    X83*: {group: self_harm}  # Intentional self-harm by other specified means
    Z91.52: {group: self_harm_history}  # Personal history of nonsuicidal self-harm
    F40.2*: {group: specific_phobia}  # Specific (isolated) phobias
    R45.851: {group: suicidal_ideation}  # Suicidal ideations
    T14.91*: {group: suicide_attempt}  # Suicide attempt
    Z91.51: {group: suicide_attempt_history}  # Personal history of suicidal behavior
    Z91.5: {group: self_harm_history}  # Personal history of self-harm
    T40.[47]X2*: {group: self_harm}  # Retired: synthetic narcotics and cannabis, intentional self-harm
    # WHO codes and categories. ICD-10-CM gives none of them another meaning.
    X6*: {group: self_harm}  # Intentional self-poisoning
    X70*: {group: self_harm}  # Intentional self-harm by hanging, strangulation and suffocation
    X84*: {group: self_harm}  # Intentional self-harm by unspecified means
    Y87.0: {group: self_harm_history}  # Sequelae of intentional self-harm
    F2[23].?*: {group: psychosis}  # Persistent delusional, and acute and transient psychotic disorders
    F32: {group: depression_unspecified}  # Depressive episode
    F32.8: {group: depression_unspecified}  # Other depressive episodes
    F33: {group: mdd, episode: recurrent}  # Recurrent depressive disorder
    F50.[13]: {group: eating_disorder_other}  # Atypical anorexia or bulimia nervosa
    G41*: {group: seizure_disorder}  # Status epilepticus
    Z32.1: {group: pregnancy}  # Pregnancy confirmed
    Z33: {group: pregnancy}  # Pregnant state, incidental
    Z35*: {group: pregnancy}  # Supervision of high-risk pregnancy
    # Antepartum codes. A WHO code that also covers the puerperium, such as O99.3, is left out.
    Z36*: {group: pregnancy}  # Antenatal screening
    O00.?1*: {group: pregnancy}  # Ectopic with intrauterine pregnancy
    O10.?1*: {group: pregnancy}  # Pre-existing hypertension
    O1[136].[1239]: {group: pregnancy}  # Hypertension, by trimester
    O1[24].?[0-3]: {group: pregnancy}  # Oedema, proteinuria and pre-eclampsia, by trimester
    O15.0*: {group: pregnancy}  # Eclampsia
    O2[0-3689]*: {group: pregnancy}  # Other maternal disorders of pregnancy
    O24.?1*: {group: pregnancy}  # Diabetes
    O25.1*: {group: pregnancy}  # Malnutrition
    O3*: {group: pregnancy}  # Maternal care related to the fetus
    O4*: {group: pregnancy}  # Amniotic fluid, placenta, false labour and late pregnancy
    O60.0*: {group: pregnancy}  # Preterm labour without delivery
    O71.0*: {group: pregnancy}  # Rupture of uterus before labour
    O88.?1*: {group: pregnancy}  # Obstetric embolism
    O9[128A].?1*: {group: pregnancy}  # Breast disorders, infections, neoplasms and injuries
    O99.[014-7]1*: {group: pregnancy}  # Other maternal diseases
    O99.[238]?[0-3]: {group: pregnancy}  # Other maternal diseases, by trimester
    # Loss, childbirth and the puerperium. Lactation can outlast the start of the next pregnancy.
    O0[013-68]*: {group: pregnancy_ended}  # Ectopic and molar pregnancy, and abortion
    O02.[01]: {group: pregnancy_ended}  # Blighted ovum and missed abortion
    Z33.2: {group: pregnancy_ended}  # Elective termination
    Z37*: {group: pregnancy_ended}  # Outcome of delivery
    Z39.[02]: {group: pregnancy_ended}  # Postpartum care
    O10.?[23]: {group: pregnancy_ended}
    O1[136].[45]: {group: pregnancy_ended}
    O1[24].?[45]: {group: pregnancy_ended}
    O15.2: {group: pregnancy_ended}
    O24.?[23]*: {group: pregnancy_ended}
    O25.[23]: {group: pregnancy_ended}
    O26.[67][23]: {group: pregnancy_ended}
    O60.[123]*: {group: pregnancy_ended}  # Preterm labour with delivery
    O6[4-9]*: {group: pregnancy_ended}  # Obstructed or complicated labour and delivery
    O7[0234]*: {group: pregnancy_ended}  # Laceration, haemorrhage, retained placenta and anaesthesia
    O8[0-79]*: {group: pregnancy_ended}  # Delivery and puerperal complications
    O88.?[23]: {group: pregnancy_ended}
    O90.[0-24-9]*: {group: pregnancy_ended}  # Complications of the puerperium, but not cardiomyopathy
    O9[12].[0-2]2: {group: pregnancy_ended}
    O9[8A].?[23]: {group: pregnancy_ended}
    O99.[014-7][23]: {group: pregnancy_ended}
    O99.[238]?[45]: {group: pregnancy_ended}
    O99.89[23]: {group: pregnancy_ended}
  http://hl7.org/fhir/sid/icd-9-cm:
    295*: {group: psychosis}  # Schizophrenic disorders
    297*: {group: psychosis}  # Delusional disorders
    298.[13489]: {group: psychosis}  # Other nonorganic psychoses
    V11.0: {group: psychosis}  # Personal history of schizophrenia
    296.[014-7]*: {group: bipolar_mania}  # Bipolar I disorder and manic episodes
    296.8[01]: {group: bipolar_mania}  # Bipolar disorder, unspecified; atypical manic disorder
    296.89: {group: bipolar_mania}  # Other bipolar disorders: not only type II
    301.13: {group: bipolar_mania}  # Cyclothymic disorder
    296.2*: {group: mdd, episode: single}  # Major depressive disorder, single episode
    296.20: {group: mdd}  # Unspecified (a default code: no evidence of a first episode)
    296.24: {group: mdd, episode: single, psychotic: true}
    296.25: {group: mdd, episode: single, remission: partial}
    296.26: {group: mdd, episode: single, remission: full}
    296.3*: {group: mdd, episode: recurrent}  # Major depressive disorder, recurrent episode
    296.34: {group: mdd, episode: recurrent, psychotic: true}
    296.35: {group: mdd, episode: recurrent, remission: partial}
    296.36: {group: mdd, episode: recurrent, remission: full}
    296.82: {group: depression_unspecified}  # Atypical depressive disorder
    298.0: {group: depression_unspecified, psychotic: true}  # Depressive type psychosis
    311: {group: depression_unspecified}  # Depressive disorder, not elsewhere classified
    300.4: {group: dysthymia}  # Dysthymic disorder
    300.02: {group: gad}  # Generalized anxiety disorder
    300.29: {group: specific_phobia}  # Other isolated or specific phobias
    301.82: {group: avoidant_personality}  # Avoidant personality disorder
    309.81: {group: ptsd}  # Posttraumatic stress disorder
    307.1: {group: anorexia_bulimia}  # Anorexia nervosa
    307.51: {group: anorexia_bulimia}  # Bulimia nervosa
    307.5[09]: {group: eating_disorder_other}  # Unspecified and other eating disorders
    345*: {group: seizure_disorder}  # Epilepsy and recurrent seizures
    649.4*: {group: seizure_disorder}  # Epilepsy complicating pregnancy, childbirth or the puerperium
    E95[0-8]*: {group: self_harm}  # Suicide and self-inflicted injury
    E959: {group: self_harm_history}  # Late effects of self-inflicted injury
    V62.84: {group: suicidal_ideation}  # Suicidal ideation
    V2[238]*: {group: pregnancy}  # Supervision of pregnancy, and antenatal screening
    V72.42: {group: pregnancy}  # Pregnancy test, positive result
    6[4-7]?.?3: {group: pregnancy}  # Antepartum condition or complication
    633.?1: {group: pregnancy}  # Ectopic with intrauterine pregnancy
    6[4-7]?.?[124]: {group: pregnancy_ended}  # Delivered, or postpartum
    63[02-79]*: {group: pregnancy_ended}  # Ectopic and molar pregnancy, and abortion
    650: {group: pregnancy_ended}  # Normal delivery
    V24.[02]: {group: pregnancy_ended}  # Postpartum care
    V27*: {group: pregnancy_ended}  # Outcome of delivery
  http://snomed.info/sct:
    19169002: {group: pregnancy_ended}  # Miscarriage in first trimester
    156073000: {group: pregnancy_ended}  # Complete miscarriage
    35999006: {group: pregnancy_ended}  # Blighted ovum
    79586000: {group: pregnancy_ended}  # Tubal pregnancy
    56882008: {group: anorexia_bulimia}  # Anorexia nervosa
    722959000: {group: anorexia_bulimia}  # Anorexia nervosa co-occurrent with dangerously low body weight
    722960005: {group: anorexia_bulimia}  # Anorexia nervosa co-occurrent with significantly low body weight
    698695006: {group: anorexia_bulimia}  # Anorexia nervosa in remission
    63393005: {group: anorexia_bulimia}  # Anorexia nervosa, binge-eating purging type
    77675002: {group: anorexia_bulimia}  # Anorexia nervosa, restricting type
    231522009: {group: anorexia_bulimia}  # Atypical anorexia nervosa
    231523004: {group: anorexia_bulimia}  # Atypical bulimia nervosa
    78004001: {group: anorexia_bulimia}  # Bulimia nervosa
    16270871000119105: {group: anorexia_bulimia}  # Bulimia nervosa in full remission
    16270831000119107: {group: anorexia_bulimia}  # Bulimia nervosa in partial remission
    698698008: {group: anorexia_bulimia}  # Bulimia nervosa in remission
    59645001: {group: anorexia_bulimia}  # Bulimia nervosa, nonpurging type
    32721004: {group: anorexia_bulimia}  # Bulimia nervosa, purging type
    723918000: {group: anorexia_bulimia}  # Dangerously low body weight co-occurrent and due to anorexia nervosa of binge-eating purging type
    723917005: {group: anorexia_bulimia}  # Dangerously low body weight co-occurrent and due to anorexia nervosa of restricting type
    403313001: {group: anorexia_bulimia}  # Hypertrichosis in anorexia nervosa
    1186723008: {group: anorexia_bulimia}  # Prepubertal anorexia nervosa
    723920002: {group: anorexia_bulimia}  # Significantly low body weight co-occurrent and due to anorexia nervosa of binge-eating purging type
    723919008: {group: anorexia_bulimia}  # Significantly low body weight co-occurrent and due to anorexia nervosa of restricting type
    231528008: {group: avoidant_personality}  # Anxious personality disorder
    37746008: {group: avoidant_personality}  # Avoidant personality disorder
    698690001: {group: avoidant_personality}  # Avoidant personality disorder in remission
    371596008: {group: bipolar_mania}  # Bipolar I disorder
    29929003: {group: bipolar_mania}  # Bipolar I disorder, most recent episode depressed with atypical features
    21900002: {group: bipolar_mania}  # Bipolar I disorder, most recent episode depressed with catatonic features
    75752004: {group: bipolar_mania}  # Bipolar I disorder, most recent episode depressed with melancholic features
    87203005: {group: bipolar_mania}  # Bipolar I disorder, most recent episode depressed with postpartum onset
    767636002: {group: bipolar_mania}  # Bipolar I disorder, most recent episode depression
    31446002: {group: bipolar_mania}  # Bipolar I disorder, most recent episode hypomanic
    767635003: {group: bipolar_mania}  # Bipolar I disorder, most recent episode manic
    17782008: {group: bipolar_mania}  # Bipolar I disorder, most recent episode manic with catatonic features
    55516002: {group: bipolar_mania}  # Bipolar I disorder, most recent episode manic with postpartum onset
    73471000: {group: bipolar_mania}  # Bipolar I disorder, most recent episode mixed with catatonic features
    65042007: {group: bipolar_mania}  # Bipolar I disorder, most recent episode mixed with postpartum onset
    9340000: {group: bipolar_mania}  # Bipolar I disorder, single manic episode
    87950005: {group: bipolar_mania}  # Bipolar I disorder, single manic episode with catatonic features
    1499003: {group: bipolar_mania}  # Bipolar I disorder, single manic episode with postpartum onset
    3530005: {group: bipolar_mania}  # Bipolar I disorder, single manic episode, in full remission
    78269000: {group: bipolar_mania}  # Bipolar I disorder, single manic episode, in partial remission
    75360000: {group: bipolar_mania}  # Bipolar I disorder, single manic episode, in remission
    83225003: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder
    48937005: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder, most recent episode hypomanic
    16295005: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder, most recent episode major depressive
    43568002: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder, most recent episode major depressive with atypical features
    22407005: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder, most recent episode major depressive with catatonic features
    34315001: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder, most recent episode major depressive with melancholic features
    30687003: {group: bipolar_mania, bipolar_2: true}  # Bipolar II disorder, most recent episode major depressive with postpartum onset
    191627008: {group: bipolar_mania}  # Bipolar affective disorder, current episode depression
    191618007: {group: bipolar_mania}  # Bipolar affective disorder, current episode manic
    192362008: {group: bipolar_mania}  # Bipolar affective disorder, current episode mixed
    191634005: {group: bipolar_mania}  # Bipolar affective disorder, currently depressed, in full remission
    191629006: {group: bipolar_mania}  # Bipolar affective disorder, currently depressed, mild
    191630001: {group: bipolar_mania}  # Bipolar affective disorder, currently depressed, moderate
    191632009: {group: bipolar_mania}  # Bipolar affective disorder, currently depressed, severe, with psychosis
    191625000: {group: bipolar_mania}  # Bipolar affective disorder, currently manic, in full remission
    191620005: {group: bipolar_mania}  # Bipolar affective disorder, currently manic, mild
    191621009: {group: bipolar_mania}  # Bipolar affective disorder, currently manic, moderate
    191623007: {group: bipolar_mania}  # Bipolar affective disorder, currently manic, severe, with psychosis
    767633005: {group: bipolar_mania}  # Bipolar affective disorder, most recent episode mixed
    13746004: {group: bipolar_mania}  # Bipolar disorder
    16238741000119105: {group: bipolar_mania}  # Bipolar disorder caused by drug
    41836007: {group: bipolar_mania}  # Bipolar disorder in full remission
    5703000: {group: bipolar_mania}  # Bipolar disorder in partial remission
    85248005: {group: bipolar_mania}  # Bipolar disorder in remission
    767631007: {group: bipolar_mania}  # Bipolar disorder, most recent episode depression
    767632000: {group: bipolar_mania}  # Bipolar disorder, most recent episode manic
    723903001: {group: bipolar_mania}  # Bipolar type I disorder currently in full remission
    723905008: {group: bipolar_mania, bipolar_2: true}  # Bipolar type II disorder currently in full remission
    51637008: {group: bipolar_mania}  # Chronic bipolar I disorder, most recent episode depressed
    1196001: {group: bipolar_mania, bipolar_2: true}  # Chronic bipolar II disorder, most recent episode major depressive
    76105009: {group: bipolar_mania}  # Cyclothymia
    698946008: {group: bipolar_mania}  # Cyclothymia in remission
    49468007: {group: bipolar_mania}  # Depressed bipolar I disorder
    22121000: {group: bipolar_mania}  # Depressed bipolar I disorder in full remission
    49512000: {group: bipolar_mania}  # Depressed bipolar I disorder in partial remission
    53607008: {group: bipolar_mania}  # Depressed bipolar I disorder in remission
    231496004: {group: bipolar_mania}  # Hypomania
    231494001: {group: bipolar_mania}  # Mania
    68569003: {group: bipolar_mania}  # Manic bipolar I disorder
    30935000: {group: bipolar_mania}  # Manic bipolar I disorder in full remission
    63249007: {group: bipolar_mania}  # Manic bipolar I disorder in partial remission
    45479006: {group: bipolar_mania}  # Manic bipolar I disorder in remission
    268619003: {group: bipolar_mania}  # Manic disorder, single episode
    41552001: {group: bipolar_mania}  # Mild bipolar I disorder, single manic episode
    71294008: {group: bipolar_mania, bipolar_2: true}  # Mild bipolar II disorder, most recent episode major depressive
    13313007: {group: bipolar_mania}  # Mild bipolar disorder
    74686005: {group: bipolar_mania}  # Mild depressed bipolar I disorder
    71984005: {group: bipolar_mania}  # Mild manic bipolar I disorder
    43769008: {group: bipolar_mania}  # Mild mixed bipolar I disorder
    16506000: {group: bipolar_mania}  # Mixed bipolar I disorder
    111485001: {group: bipolar_mania}  # Mixed bipolar I disorder in full remission
    36583000: {group: bipolar_mania}  # Mixed bipolar I disorder in partial remission
    35481005: {group: bipolar_mania}  # Mixed bipolar I disorder in remission
    191636007: {group: bipolar_mania}  # Mixed bipolar affective disorder
    191643001: {group: bipolar_mania}  # Mixed bipolar affective disorder, in full remission
    191638008: {group: bipolar_mania}  # Mixed bipolar affective disorder, mild
    191639000: {group: bipolar_mania}  # Mixed bipolar affective disorder, moderate
    191641004: {group: bipolar_mania}  # Mixed bipolar affective disorder, severe, with psychosis
    28884001: {group: bipolar_mania}  # Moderate bipolar I disorder, single manic episode
    35846004: {group: bipolar_mania, bipolar_2: true}  # Moderate bipolar II disorder, most recent episode major depressive
    79584002: {group: bipolar_mania}  # Moderate bipolar disorder
    66631006: {group: bipolar_mania}  # Moderate depressed bipolar I disorder
    82998009: {group: bipolar_mania}  # Moderate manic bipolar I disorder
    40926005: {group: bipolar_mania}  # Moderate mixed bipolar I disorder
    231444002: {group: bipolar_mania}  # Organic bipolar disorder
    765176007: {group: bipolar_mania}  # Psychosis and severe depression co-occurrent and due to bipolar affective disorder
    133091000119105: {group: bipolar_mania}  # Rapid cycling bipolar I disorder
    789061003: {group: bipolar_mania, bipolar_2: true}  # Rapid cycling bipolar II disorder
    371599001: {group: bipolar_mania}  # Severe bipolar I disorder
    41832009: {group: bipolar_mania}  # Severe bipolar I disorder, single manic episode with psychotic features
    13581000: {group: bipolar_mania}  # Severe bipolar I disorder, single manic episode with psychotic features, mood-congruent
    86058007: {group: bipolar_mania}  # Severe bipolar I disorder, single manic episode with psychotic features, mood-incongruent
    14495005: {group: bipolar_mania}  # Severe bipolar I disorder, single manic episode without psychotic features
    371604007: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder
    30520009: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder, most recent episode major depressive with psychotic features
    19300006: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder, most recent episode major depressive with psychotic features, mood-congruent
    20960007: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder, most recent episode major depressive with psychotic features, mood-incongruent
    81319007: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder, most recent episode major depressive without psychotic features
    12969000: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder, most recent episode major depressive, in full remission
    67002003: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder, most recent episode major depressive, in partial remission
    35722002: {group: bipolar_mania, bipolar_2: true}  # Severe bipolar II disorder, most recent episode major depressive, in remission
    371600003: {group: bipolar_mania}  # Severe bipolar disorder
    4441000: {group: bipolar_mania}  # Severe bipolar disorder with psychotic features
    70546001: {group: bipolar_mania}  # Severe bipolar disorder with psychotic features, mood-congruent
    26530004: {group: bipolar_mania}  # Severe bipolar disorder with psychotic features, mood-incongruent
    53049002: {group: bipolar_mania}  # Severe bipolar disorder without psychotic features
    261000119107: {group: bipolar_mania}  # Severe depressed bipolar I disorder
    59617007: {group: bipolar_mania}  # Severe depressed bipolar I disorder with psychotic features
    54761006: {group: bipolar_mania}  # Severe depressed bipolar I disorder with psychotic features, mood-congruent
    26203008: {group: bipolar_mania}  # Severe depressed bipolar I disorder with psychotic features, mood-incongruent
    61403008: {group: bipolar_mania}  # Severe depressed bipolar I disorder without psychotic features
    23741000119105: {group: bipolar_mania}  # Severe manic bipolar I disorder
    28663008: {group: bipolar_mania}  # Severe manic bipolar I disorder with psychotic features
    78640000: {group: bipolar_mania}  # Severe manic bipolar I disorder with psychotic features, mood-congruent
    33380008: {group: bipolar_mania}  # Severe manic bipolar I disorder with psychotic features, mood-incongruent
    162004: {group: bipolar_mania}  # Severe manic bipolar I disorder without psychotic features
    271000119101: {group: bipolar_mania}  # Severe mixed bipolar I disorder
    10981006: {group: bipolar_mania}  # Severe mixed bipolar I disorder with psychotic features
    64731001: {group: bipolar_mania}  # Severe mixed bipolar I disorder with psychotic features, mood-congruent
    10875004: {group: bipolar_mania}  # Severe mixed bipolar I disorder with psychotic features, mood-incongruent
    46229002: {group: bipolar_mania}  # Severe mixed bipolar I disorder without psychotic features
    191659001: {group: depression_unspecified}  # Atypical depressive disorder
    35489007: {group: depression_unspecified}  # Depressive disorder
    10835871000119104: {group: depression_unspecified}  # Depressive disorder in mother complicating childbirth
    94631000119100: {group: depression_unspecified}  # Depressive disorder in mother complicating pregnancy
    698957003: {group: depression_unspecified, remission: full}  # Depressive disorder in remission
    231504006: {group: depression_unspecified}  # Mixed anxiety and depressive disorder
    719593009: {group: depression_unspecified}  # Moderately severe depression
    191616006: {group: depression_unspecified}  # Recurrent depression
    310497006: {group: depression_unspecified}  # Severe depression
    78667006: {group: dysthymia}  # Dysthymia
    2506003: {group: dysthymia}  # Early onset dysthymia
    19694002: {group: dysthymia}  # Late onset dysthymia
    1153575004: {group: dysthymia}  # Persistent depressive disorder
    83176005: {group: dysthymia}  # Primary dysthymia
    38451003: {group: dysthymia}  # Primary dysthymia early onset
    67711008: {group: dysthymia}  # Primary dysthymia late onset
    85080004: {group: dysthymia}  # Secondary dysthymia
    3109008: {group: dysthymia}  # Secondary dysthymia early onset
    36170009: {group: dysthymia}  # Secondary dysthymia late onset
    1197718003: {group: eating_disorder_other}  # Adolescent rumination disorder
    722877006: {group: eating_disorder_other}  # Adult rumination syndrome of ingested food
    439960005: {group: eating_disorder_other}  # Binge eating disorder
    72366004: {group: eating_disorder_other}  # Eating disorder
    427469003: {group: eating_disorder_other}  # Eating disorder in remission
    870568002: {group: eating_disorder_other}  # Orthorexia nervosa
    192630004: {group: eating_disorder_other}  # Psychogenic feeding disorder of infancy and childhood
    405788002: {group: eating_disorder_other}  # Psychogenic loss of appetite
    275474009: {group: eating_disorder_other}  # Psychogenic overeating
    37941009: {group: eating_disorder_other}  # Rumination disorder
    249520001: {group: eating_disorder_other}  # Self-induced purging
    248118000: {group: eating_disorder_other}  # Self-induced purging to lose weight
    705001007: {group: eating_disorder_other}  # Self-induced vomiting to lose weight
    231521002: {group: eating_disorder_other}  # Weight fixation
    21897009: {group: gad}  # Generalized anxiety disorder
    14183003: {group: mdd, episode: single}  # Chronic major depressive disorder, single episode
    2618002: {group: mdd, episode: recurrent}  # Chronic recurrent major depressive disorder
    63412003: {group: mdd, remission: full}  # Major depression in full remission
    30605009: {group: mdd, remission: partial}  # Major depression in partial remission
    42810003: {group: mdd, remission: full}  # Major depression in remission
    70747007: {group: mdd, episode: single, remission: partial}  # Major depression single episode, in partial remission
    726772006: {group: mdd, psychotic: true}  # Major depression with psychotic features
    320751009: {group: mdd}  # Major depression, melancholic type
    36923009: {group: mdd, episode: single}  # Major depression, single episode
    370143000: {group: mdd}  # Major depressive disorder
    10811121000119102: {group: mdd}  # Major depressive disorder in mother complicating childbirth
    10811161000119107: {group: mdd}  # Major depressive disorder in mother complicating pregnancy
    42925002: {group: mdd, episode: single}  # Major depressive disorder, single episode with atypical features
    69392006: {group: mdd, episode: single}  # Major depressive disorder, single episode with catatonic features
    63778009: {group: mdd, episode: single}  # Major depressive disorder, single episode with melancholic features
    25922000: {group: mdd, episode: single}  # Major depressive disorder, single episode with postpartum onset
    87512008: {group: mdd}  # Mild major depression
    79298009: {group: mdd, episode: single}  # Mild major depression, single episode
    16265951000119109: {group: mdd, episode: single}  # Mild major depressive disorder co-occurrent with anxiety single episode
    40379007: {group: mdd, episode: recurrent}  # Mild recurrent major depression
    720455008: {group: mdd}  # Minimal major depression
    720454007: {group: mdd, episode: single}  # Minimal major depression single episode
    720451004: {group: mdd, episode: recurrent}  # Minimal recurrent major depression
    832007: {group: mdd}  # Moderate major depression
    15639000: {group: mdd, episode: single}  # Moderate major depression, single episode
    16266831000119100: {group: mdd, episode: single}  # Moderate major depressive disorder co-occurrent with anxiety single episode
    18818009: {group: mdd, episode: recurrent}  # Moderate recurrent major depression
    719592004: {group: mdd}  # Moderately severe major depression
    720453001: {group: mdd, episode: single}  # Moderately severe major depression single episode
    720452006: {group: mdd, episode: recurrent}  # Moderately severe recurrent major depression
    104851000119103: {group: mdd, remission: full}  # Postpartum major depression in remission
    66344007: {group: mdd, episode: recurrent}  # Recurrent major depression
    46244001: {group: mdd, episode: recurrent, remission: full}  # Recurrent major depression in full remission
    33135002: {group: mdd, episode: recurrent, remission: partial}  # Recurrent major depression in partial remission
    68019004: {group: mdd, episode: recurrent, remission: full}  # Recurrent major depression in remission
    16265061000119105: {group: mdd, episode: recurrent, remission: full}  # Recurrent major depressive disorder co-occurrent with anxiety in full remission
    16265301000119106: {group: mdd, episode: recurrent, remission: partial}  # Recurrent major depressive disorder in partial remission co-occurrent with anxiety
    38694004: {group: mdd, episode: recurrent}  # Recurrent major depressive disorder with atypical features
    39809009: {group: mdd, episode: recurrent}  # Recurrent major depressive disorder with catatonic features
    319768000: {group: mdd, episode: recurrent}  # Recurrent major depressive disorder with melancholic features
    71336009: {group: mdd, episode: recurrent}  # Recurrent major depressive disorder with postpartum onset
    268621008: {group: mdd, episode: recurrent}  # Recurrent major depressive episodes
    191615005: {group: mdd, episode: recurrent, remission: full}  # Recurrent major depressive episodes, in full remission
    191610000: {group: mdd, episode: recurrent}  # Recurrent major depressive episodes, mild
    191611001: {group: mdd, episode: recurrent}  # Recurrent major depressive episodes, moderate
    191613003: {group: mdd, episode: recurrent, psychotic: true}  # Recurrent major depressive episodes, severe, with psychosis
    16264621000119109: {group: mdd, episode: recurrent}  # Recurrent mild major depressive disorder co-occurrent with anxiety
    16264901000119109: {group: mdd, episode: recurrent}  # Recurrent moderate major depressive disorder co-occurrent with anxiety
    16264821000119108: {group: mdd, episode: recurrent}  # Recurrent severe major depressive disorder co-occurrent with anxiety
    450714000: {group: mdd}  # Severe major depression
    73867007: {group: mdd, psychotic: true}  # Severe major depression with psychotic features
    33736005: {group: mdd, psychotic: true}  # Severe major depression with psychotic features, mood-congruent
    60099002: {group: mdd, psychotic: true}  # Severe major depression with psychotic features, mood-incongruent
    75084000: {group: mdd}  # Severe major depression without psychotic features
    251000119105: {group: mdd, episode: single}  # Severe major depression, single episode
    430852001: {group: mdd, episode: single, psychotic: true}  # Severe major depression, single episode, with psychotic features
    77911002: {group: mdd, episode: single, psychotic: true}  # Severe major depression, single episode, with psychotic features, mood-congruent
    20250007: {group: mdd, episode: single, psychotic: true}  # Severe major depression, single episode, with psychotic features, mood-incongruent
    76441001: {group: mdd, episode: single}  # Severe major depression, single episode, without psychotic features
    16266991000119108: {group: mdd, episode: single}  # Severe major depressive disorder co-occurrent with anxiety single episode
    281000119103: {group: mdd, episode: recurrent}  # Severe recurrent major depression
    28475009: {group: mdd, episode: recurrent, psychotic: true}  # Severe recurrent major depression with psychotic features
    33078009: {group: mdd, episode: recurrent, psychotic: true}  # Severe recurrent major depression with psychotic features, mood-congruent
    15193003: {group: mdd, episode: recurrent, psychotic: true}  # Severe recurrent major depression with psychotic features, mood-incongruent
    36474008: {group: mdd, episode: recurrent}  # Severe recurrent major depression without psychotic features
    19527009: {group: mdd, episode: single, remission: full}  # Single episode of major depression in full remission
    268620009: {group: mdd, episode: single}  # Single major depressive episode
    191606003: {group: mdd, episode: single, remission: full}  # Single major depressive episode, in full remission
    191601008: {group: mdd, episode: single}  # Single major depressive episode, mild
    191602001: {group: mdd, episode: single}  # Single major depressive episode, moderate
    191604000: {group: mdd, episode: single, psychotic: true}  # Single major depressive episode, severe, with psychosis
    11082009: {group: pregnancy}  # Abnormal pregnancy
    41991004: {group: pregnancy}  # Angiectasis pregnancy
    237233002: {group: pregnancy}  # Concealed pregnancy
    199306007: {group: pregnancy}  # Continuing pregnancy after abortion of one fetus or more
    472321009: {group: pregnancy}  # Continuing pregnancy after intrauterine death of one twin with intrauterine retention of dead twin
    429187001: {group: pregnancy}  # Continuing pregnancy after intrauterine death of twin fetus
    36801000119105: {group: pregnancy}  # Continuing triplet pregnancy after spontaneous abortion of one or more fetuses
    713575004: {group: pregnancy}  # Dizygotic twin pregnancy
    314204000: {group: pregnancy}  # Early stage of pregnancy
    9279009: {group: pregnancy}  # Extra-amniotic pregnancy
    45307008: {group: pregnancy}  # Extrachorial pregnancy
    57630001: {group: pregnancy}  # First trimester pregnancy
    47200007: {group: pregnancy}  # High risk pregnancy
    444661007: {group: pregnancy}  # High risk pregnancy due to history of preterm labor
    134781000119106: {group: pregnancy}  # High risk pregnancy due to recurrent miscarriage
    14080002: {group: pregnancy}  # Illegitimate pregnancy, life event
    10231000132102: {group: pregnancy}  # In-vitro fertilization pregnancy
    65727000: {group: pregnancy}  # Intrauterine pregnancy
    237239003: {group: pregnancy}  # Low risk pregnancy
    459170001: {group: pregnancy}  # Monochorionic diamniotic twin pregnancy with dissimilar amniotic fluid volumes
    459169002: {group: pregnancy}  # Monochorionic diamniotic twin pregnancy with similar amniotic fluid volumes
    459167000: {group: pregnancy}  # Monochorionic twin pregnancy
    713576003: {group: pregnancy}  # Monozygotic twin pregnancy
    16356006: {group: pregnancy}  # Multiple pregnancy
    442478007: {group: pregnancy}  # Multiple pregnancy involving intrauterine pregnancy and tubal pregnancy
    72892002: {group: pregnancy}  # Normal pregnancy
    457821000124106: {group: pregnancy}  # Normal pregnancy in multigravida
    457811000124103: {group: pregnancy}  # Normal pregnancy in primigravida
    22281000119101: {group: pregnancy}  # Post-term pregnancy of 40 to 42 weeks
    14418008: {group: pregnancy}  # Precocious pregnancy
    77386006: {group: pregnancy}  # Pregnancy
    102872000: {group: pregnancy}  # Pregnancy on oral contraceptive
    169567006: {group: pregnancy}  # Pregnancy unplanned and unwanted
    169566002: {group: pregnancy}  # Pregnancy unplanned but wanted
    567941000005109: {group: pregnancy}  # Pregnancy with certain dates
    237238006: {group: pregnancy}  # Pregnancy with uncertain dates
    169561007: {group: pregnancy}  # Pregnant - blood test confirms
    169564004: {group: pregnancy}  # Pregnant - on abdominal palpation
    169563005: {group: pregnancy}  # Pregnant - on history
    169565003: {group: pregnancy}  # Pregnant - planned
    169560008: {group: pregnancy}  # Pregnant - urine test confirms
    169562000: {group: pregnancy}  # Pregnant - vaginal examination confirms
    248985009: {group: pregnancy}  # Presentation of pregnancy
    127364007: {group: pregnancy}  # Primigravida
    90968009: {group: pregnancy}  # Prolonged pregnancy
    60810003: {group: pregnancy}  # Quadruplet pregnancy
    35381000119101: {group: pregnancy}  # Quadruplet pregnancy with loss of one or more fetuses
    80997009: {group: pregnancy}  # Quintuplet pregnancy
    59466002: {group: pregnancy}  # Second trimester pregnancy
    38720006: {group: pregnancy}  # Septuplet pregnancy
    43990006: {group: pregnancy}  # Sextuplet pregnancy
    102875003: {group: pregnancy}  # Surrogate pregnancy
    237240001: {group: pregnancy}  # Teenage pregnancy
    87527008: {group: pregnancy}  # Term pregnancy
    41587001: {group: pregnancy}  # Third trimester pregnancy
    64254006: {group: pregnancy}  # Triplet pregnancy
    65147003: {group: pregnancy}  # Twin pregnancy
    281307002: {group: pregnancy}  # Uncertain viability of pregnancy
    83074005: {group: pregnancy}  # Unplanned pregnancy
    169568001: {group: pregnancy}  # Unplanned pregnancy unknown if child is wanted
    58532003: {group: pregnancy}  # Unwanted pregnancy
    237241002: {group: pregnancy}  # Viable pregnancy
    276367008: {group: pregnancy}  # Wanted pregnancy
    191548004: {group: psychosis}  # Acute exacerbation of chronic catatonic schizophrenia
    191539009: {group: psychosis}  # Acute exacerbation of chronic hebephrenic schizophrenia
    191564007: {group: psychosis}  # Acute exacerbation of chronic latent schizophrenia
    191555002: {group: psychosis}  # Acute exacerbation of chronic paranoid schizophrenia
    191572009: {group: psychosis}  # Acute exacerbation of chronic schizoaffective schizophrenia
    191531007: {group: psychosis}  # Acute exacerbation of chronic schizophrenia
    191547009: {group: psychosis}  # Acute exacerbation of subchronic catatonic schizophrenia
    191538001: {group: psychosis}  # Acute exacerbation of subchronic hebephrenic schizophrenia
    191563001: {group: psychosis}  # Acute exacerbation of subchronic latent schizophrenia
    191554003: {group: psychosis}  # Acute exacerbation of subchronic paranoid schizophrenia
    191571002: {group: psychosis}  # Acute exacerbation of subchronic schizoaffective schizophrenia
    191530008: {group: psychosis}  # Acute exacerbation of subchronic schizophrenia
    268624000: {group: psychosis}  # Acute paranoid reaction
    278853003: {group: psychosis}  # Acute schizophrenia-like psychotic disorder
    268617001: {group: psychosis}  # Acute schizophrenic episode
    231489001: {group: psychosis}  # Acute transient psychotic disorder
    441704009: {group: psychosis}  # Affective psychosis
    274952002: {group: psychosis}  # Borderline schizophrenia
    5464005: {group: psychosis}  # Brief reactive psychosis
    191542003: {group: psychosis}  # Catatonic schizophrenia
    111483008: {group: psychosis}  # Catatonic schizophrenia in remission
    191577003: {group: psychosis}  # Cenesthopathic schizophrenia
    68995007: {group: psychosis}  # Chronic catatonic schizophrenia
    12939007: {group: psychosis}  # Chronic disorganized schizophrenia
    35218008: {group: psychosis}  # Chronic disorganized schizophrenia with acute exacerbation
    191537006: {group: psychosis}  # Chronic hebephrenic schizophrenia
    191562006: {group: psychosis}  # Chronic latent schizophrenia
    31658008: {group: psychosis}  # Chronic paranoid schizophrenia
    71103003: {group: psychosis}  # Chronic residual schizophrenia
    30336007: {group: psychosis}  # Chronic residual schizophrenia with acute exacerbations
    191570001: {group: psychosis}  # Chronic schizoaffective schizophrenia
    83746006: {group: psychosis}  # Chronic schizophrenia
    29599000: {group: psychosis}  # Chronic undifferentiated schizophrenia
    79204003: {group: psychosis}  # Chronic undifferentiated schizophrenia with acute exacerbations
    48500005: {group: psychosis}  # Delusional disorder
    35252006: {group: psychosis}  # Disorganized schizophrenia
    31373002: {group: psychosis}  # Disorganized schizophrenia in remission
    191540006: {group: psychosis}  # Hebephrenic schizophrenia in remission
    416340002: {group: psychosis}  # Late onset schizophrenia
    191559008: {group: psychosis}  # Latent schizophrenia
    441833000: {group: psychosis}  # Lethal catatonia
    64905009: {group: psychosis}  # Paranoid schizophrenia
    63181006: {group: psychosis}  # Paranoid schizophrenia in remission
    191680007: {group: psychosis}  # Psychogenic paranoid psychosis
    69322001: {group: psychosis}  # Psychotic disorder
    231437006: {group: psychosis}  # Reactive psychoses
    26025008: {group: psychosis}  # Residual schizophrenia
    51133006: {group: psychosis}  # Residual schizophrenia in remission
    68890003: {group: psychosis}  # Schizoaffective disorder
    38368003: {group: psychosis}  # Schizoaffective disorder, bipolar type
    84760002: {group: psychosis}  # Schizoaffective disorder, depressive type
    271428004: {group: psychosis}  # Schizoaffective disorder, manic type
    270901009: {group: psychosis}  # Schizoaffective disorder, mixed type
    191567000: {group: psychosis}  # Schizoaffective schizophrenia
    191574005: {group: psychosis}  # Schizoaffective schizophrenia in remission
    58214004: {group: psychosis}  # Schizophrenia
    4926007: {group: psychosis}  # Schizophrenia in remission
    191526005: {group: psychosis}  # Schizophrenic disorders
    247804008: {group: psychosis}  # Schizophrenic prodrome
    88975006: {group: psychosis}  # Schizophreniform disorder
    36158005: {group: psychosis}  # Schizophreniform disorder with good prognostic features
    55736003: {group: psychosis}  # Schizophreniform disorder without good prognostic features
    31027006: {group: psychosis}  # Schizotypal personality disorder
    191527001: {group: psychosis}  # Simple schizophrenia
    42868002: {group: psychosis}  # Subchronic catatonic schizophrenia
    27387000: {group: psychosis}  # Subchronic disorganized schizophrenia
    14291003: {group: psychosis}  # Subchronic disorganized schizophrenia with acute exacerbations
    191536002: {group: psychosis}  # Subchronic hebephrenic schizophrenia
    191561004: {group: psychosis}  # Subchronic latent schizophrenia
    79866005: {group: psychosis}  # Subchronic paranoid schizophrenia
    76566000: {group: psychosis}  # Subchronic residual schizophrenia
    70814008: {group: psychosis}  # Subchronic residual schizophrenia with acute exacerbations
    191569002: {group: psychosis}  # Subchronic schizoaffective schizophrenia
    16990005: {group: psychosis}  # Subchronic schizophrenia
    111482003: {group: psychosis}  # Subchronic schizophrenia with acute exacerbations
    85861002: {group: psychosis}  # Subchronic undifferentiated schizophrenia
    7025000: {group: psychosis}  # Subchronic undifferentiated schizophrenia with acute exacerbations
    111484002: {group: psychosis}  # Undifferentiated schizophrenia
    39610001: {group: psychosis}  # Undifferentiated schizophrenia in remission
    446175003: {group: ptsd}  # Acute posttraumatic stress disorder following military combat
    313182004: {group: ptsd}  # Chronic post-traumatic stress disorder
    699241002: {group: ptsd}  # Chronic post-traumatic stress disorder following military combat
    443919007: {group: ptsd}  # Complex posttraumatic stress disorder
    446180007: {group: ptsd}  # Delayed posttraumatic stress disorder following military combat
    428687006: {group: ptsd}  # Nightmares associated with chronic post-traumatic stress disorder
    47505003: {group: ptsd}  # Posttraumatic stress disorder
    318784009: {group: ptsd}  # Posttraumatic stress disorder, delayed onset
    768555009: {group: seizure_disorder}  # 5q31.3 microdeletion syndrome
    79631006: {group: seizure_disorder}  # Absence seizure
    246549008: {group: seizure_disorder}  # Absence seizure with atonic components
    246551007: {group: seizure_disorder}  # Absence seizure with automatisms
    246552000: {group: seizure_disorder}  # Absence seizure with autonomic components
    246550008: {group: seizure_disorder}  # Absence seizure with tonic components
    7033004: {group: seizure_disorder}  # Absence status epilepticus
    230438007: {group: seizure_disorder}  # Acquired epileptic aphasia
    435321000124106: {group: seizure_disorder}  # Acquired epileptic aphasia, non-refractory
    435331000124109: {group: seizure_disorder}  # Acquired epileptic aphasia, refractory
    764453009: {group: seizure_disorder}  # Action myoclonus renal failure syndrome
    766044005: {group: seizure_disorder}  # Acute encephalopathy with biphasic seizures and late reduced diffusion
    80651009: {group: seizure_disorder}  # Aicardi's syndrome
    788417006: {group: seizure_disorder}  # Alopecia, epilepsy, intellectual disability syndrome Moynahan type
    230391003: {group: seizure_disorder}  # Amygdalo-hippocampal epilepsy
    230397004: {group: seizure_disorder}  # Anterior frontopolar epilepsy
    230454005: {group: seizure_disorder}  # Aquagenic epilepsy
    720519003: {group: seizure_disorder}  # Atherosclerosis, deafness, diabetes, epilepsy, nephropathy syndrome
    8291000119107: {group: seizure_disorder}  # Atonic epilepsy
    42365007: {group: seizure_disorder}  # Atonic seizure
    432511000124103: {group: seizure_disorder}  # Atonic seizure, non-refractory
    432501000124101: {group: seizure_disorder}  # Atonic seizure, refractory
    23374007: {group: seizure_disorder}  # Atypical absence seizure
    434531000124104: {group: seizure_disorder}  # Atypical absence seizure, non-refractory
    434521000124102: {group: seizure_disorder}  # Atypical absence seizure, refractory
    765216006: {group: seizure_disorder}  # Audiogenic epilepsy
    771448004: {group: seizure_disorder}  # Autism epilepsy syndrome due to branched chain ketoacid dehydrogenase kinase deficiency
    733623005: {group: seizure_disorder}  # Autism spectrum disorder, epilepsy, arthrogryposis syndrome
    784377008: {group: seizure_disorder}  # Autosomal dominant epilepsy with auditory features
    698021005: {group: seizure_disorder}  # Autosomal dominant nocturnal frontal lobe epilepsy
    442161000124105: {group: seizure_disorder}  # Autosomal dominant nocturnal frontal lobe epilepsy, non-refractory
    442151000124108: {group: seizure_disorder}  # Autosomal dominant nocturnal frontal lobe epilepsy, refractory
    773498006: {group: seizure_disorder}  # Autosomal recessive cerebellar ataxia, epilepsy, intellectual disability syndrome due to TUD deficiency
    770898002: {group: seizure_disorder}  # Autosomal recessive cerebellar ataxia, epilepsy, intellectual disability syndrome due to WW domain containing oxidoreductase deficiency
    44145005: {group: seizure_disorder}  # Benign Rolandic epilepsy
    717225001: {group: seizure_disorder}  # Benign adult familial myoclonic epilepsy
    770405003: {group: seizure_disorder}  # Benign familial mesial temporal lobe epilepsy
    431101000124102: {group: seizure_disorder}  # Benign myoclonic epilepsy in infancy, non-refractory
    770623004: {group: seizure_disorder}  # Benign occipital lobe epilepsy
    771141002: {group: seizure_disorder}  # Benign partial epilepsy with secondarily generalized seizures in infancy
    1237417007: {group: seizure_disorder}  # Carbamoyl-phosphate synthetase 2, aspartate transcarbamylase, and dihydroorotase congenital disorder of glycosylation
    722386009: {group: seizure_disorder}  # Celiac disease with epilepsy and cerebral calcification syndrome
    230396008: {group: seizure_disorder}  # Cingulate epilepsy
    1230376005: {group: seizure_disorder}  # Contactin associated protein 2-related developmental and epileptic encephalopathy
    771142009: {group: seizure_disorder}  # Cortical dysplasia with focal epilepsy syndrome
    230419003: {group: seizure_disorder}  # Cryptogenic Lennox-Gastaut syndrome
    230416005: {group: seizure_disorder}  # Cryptogenic West syndrome
    230415009: {group: seizure_disorder}  # Cryptogenic generalized epilepsy
    778063003: {group: seizure_disorder}  # Cryptogenic late-onset epileptic spasms
    230427007: {group: seizure_disorder}  # Cryptogenic myoclonic epilepsy
    193021002: {group: seizure_disorder}  # Cursive (running) epilepsy
    773230003: {group: seizure_disorder}  # Cyclin-dependent kinase-like 5 deficiency
    230453004: {group: seizure_disorder}  # Decision-making epilepsy
    721088003: {group: seizure_disorder}  # Developmental delay, epilepsy, neonatal diabetes syndrome
    230399001: {group: seizure_disorder}  # Dorsolateral epilepsy
    733082001: {group: seizure_disorder}  # Early-onset Lafora body disease
    770431001: {group: seizure_disorder}  # Early-onset epileptic encephalopathy and intellectual disability due to glutamate receptor, ionotropic, N-methyl-D-aspartate, subunit 2A mutation
    773548008: {group: seizure_disorder}  # Early-onset epileptic encephalopathy, cortical blindness, intellectual disability, facial dysmorphism syndrome
    1172593006: {group: seizure_disorder}  # Early-onset progressive diffuse brain atrophy, microcephaly, muscle weakness, optic atrophy syndrome
    1187042007: {group: seizure_disorder}  # Early-onset seizures, distal limb anomalies, facial dysmorphism, global developmental delay syndrome
    771469002: {group: seizure_disorder}  # Early-onset spastic ataxia, myoclonic epilepsy, neuropathy syndrome
    230450001: {group: seizure_disorder}  # Eating epilepsy
    407623000: {group: seizure_disorder}  # Emergency epilepsy treatment since last appointment
    84757009: {group: seizure_disorder}  # Epilepsy
    170706008: {group: seizure_disorder}  # Epilepsy associated problems
    401178003: {group: seizure_disorder}  # Epilepsy care arrangement
    724988000: {group: seizure_disorder}  # Epilepsy co-occurrent and due to degenerative brain disorder
    724992007: {group: seizure_disorder}  # Epilepsy co-occurrent and due to dementia
    724991000: {group: seizure_disorder}  # Epilepsy co-occurrent and due to demyelinating disorder
    724989008: {group: seizure_disorder}  # Epilepsy co-occurrent and due to mesial temporal sclerosis
    314827004: {group: seizure_disorder}  # Epilepsy control good
    314828009: {group: seizure_disorder}  # Epilepsy control poor
    170709001: {group: seizure_disorder}  # Epilepsy drug side effect
    1163529009: {group: seizure_disorder}  # Epilepsy due to bacterial endocarditis
    724787004: {group: seizure_disorder}  # Epilepsy due to cerebrovascular accident
    1163527006: {group: seizure_disorder}  # Epilepsy due to disease caused by parasite
    724990004: {group: seizure_disorder}  # Epilepsy due to immune disorder
    724549005: {group: seizure_disorder}  # Epilepsy due to infectious disease of central nervous system
    860804005: {group: seizure_disorder}  # Epilepsy due to infectious encephalitis
    860806007: {group: seizure_disorder}  # Epilepsy due to infectious meningitis
    724789001: {group: seizure_disorder}  # Epilepsy due to intracranial tumor
    860815000: {group: seizure_disorder}  # Epilepsy due to neonatal central nervous system infection
    724786008: {group: seizure_disorder}  # Epilepsy due to perinatal anoxic-ischemic brain injury
    322112361000132104: {group: seizure_disorder}  # Epilepsy due to scarring of brain
    243857008: {group: seizure_disorder}  # Epilepsy monitoring status
    733195008: {group: seizure_disorder}  # Epilepsy of infancy with migrating focal seizures
    407616001: {group: seizure_disorder}  # Epilepsy severity
    733032006: {group: seizure_disorder}  # Epilepsy telangiectasia syndrome
    230435005: {group: seizure_disorder}  # Epilepsy undetermined whether focal or generalized
    230439004: {group: seizure_disorder}  # Epilepsy with continuous spike wave during slow-wave sleep
    716278005: {group: seizure_disorder}  # Epilepsy with eyelid myoclonia
    230414008: {group: seizure_disorder}  # Epilepsy with generalized tonic-clonic seizures alone
    230422001: {group: seizure_disorder}  # Epilepsy with myoclonic absence
    230421008: {group: seizure_disorder}  # Epilepsy with myoclonic-atonic seizures
    733031004: {group: seizure_disorder}  # Epilepsy, microcephaly, skeletal dysplasia syndrome
    422513000: {group: seizure_disorder}  # Epilepsy, not refractory
    82381000119103: {group: seizure_disorder}  # Epileptic dementia with behavioral disturbance
    723125008: {group: seizure_disorder}  # Epileptic encephalopathy
    726702005: {group: seizure_disorder}  # Epileptic encephalopathy with global cerebral demyelination
    68761002: {group: seizure_disorder}  # Epileptic vertigo
    230432008: {group: seizure_disorder}  # Familial febrile convulsions
    764522009: {group: seizure_disorder}  # Familial focal epilepsy with variable foci
    784372002: {group: seizure_disorder}  # Familial mesial temporal lobe epilepsy with febrile seizures
    783739005: {group: seizure_disorder}  # Familial temporal lobe epilepsy
    1237619001: {group: seizure_disorder}  # Fatty acyl-coenzyme A reductase 1 deficiency
    716706009: {group: seizure_disorder}  # Female restricted epilepsy with intellectual disability syndrome
    1179360000: {group: seizure_disorder}  # Fetal epilepsy due to perinatal stroke
    53521000119106: {group: seizure_disorder}  # First generalized onset seizure
    230381009: {group: seizure_disorder}  # Focal epilepsy
    407675009: {group: seizure_disorder}  # Focal onset impaired awareness epileptic seizure
    230394006: {group: seizure_disorder}  # Frontal lobe epilepsy
    722762005: {group: seizure_disorder}  # Ganglioside GM3 synthase deficiency
    65120008: {group: seizure_disorder}  # Generalized convulsive epilepsy
    440211000124100: {group: seizure_disorder}  # Generalized convulsive epilepsy, non-refractory
    19598007: {group: seizure_disorder}  # Generalized epilepsy
    715629001: {group: seizure_disorder}  # Generalized epilepsy and paroxysmal dyskinesia syndrome
    699688008: {group: seizure_disorder}  # Generalized epilepsy with febrile seizures plus
    444451000124106: {group: seizure_disorder}  # Generalized epilepsy with febrile seizures plus, non-refractory
    444441000124109: {group: seizure_disorder}  # Generalized epilepsy with febrile seizures plus, refractory
    698760002: {group: seizure_disorder}  # Generalized non-convulsive absence epilepsy
    192979009: {group: seizure_disorder}  # Generalized non-convulsive epilepsy
    1172630000: {group: seizure_disorder}  # Global developmental delay, neuro-ophthalmological abnormalities, seizures, intellectual disability syndrome
    13973009: {group: seizure_disorder}  # Grand mal status
    434211000124108: {group: seizure_disorder}  # Grand mal status epilepticus, non-refractory
    230407006: {group: seizure_disorder}  # Hemiplegia-hemiconvulsion-epilepsy syndrome
    763534009: {group: seizure_disorder}  # Hot water reflex epilepsy
    785726009: {group: seizure_disorder}  # Hyperekplexia epilepsy syndrome
    36803009: {group: seizure_disorder}  # Idiopathic generalized epilepsy
    434491000124104: {group: seizure_disorder}  # Idiopathic generalized epilepsy, non-refractory
    230428002: {group: seizure_disorder}  # Idiopathic myoclonic epilepsy
    290731000119106: {group: seizure_disorder}  # Idiopathic partial status epilepticus
    724274009: {group: seizure_disorder}  # Infant epilepsy with migrant focal crisis
    1187210007: {group: seizure_disorder}  # Intellectual disability, epilepsy, extrapyramidal syndrome
    770755007: {group: seizure_disorder}  # Intellectual disability, seizures, hypotonia, ophthalmologic, skeletal anomalies syndrome
    68091000119102: {group: seizure_disorder}  # Intractable absence seizures
    329991000119104: {group: seizure_disorder}  # Intractable atypical absence epilepsy
    307357004: {group: seizure_disorder}  # Jacksonian, focal or motor epilepsy
    230425004: {group: seizure_disorder}  # Lafora disease
    230393000: {group: seizure_disorder}  # Lateral temporal epilepsy
    230418006: {group: seizure_disorder}  # Lennox-Gastaut syndrome
    431121000124107: {group: seizure_disorder}  # Lennox-Gastaut syndrome, non-refractory
    431111000124104: {group: seizure_disorder}  # Lennox-Gastaut syndrome, refractory
    230408001: {group: seizure_disorder}  # Localization-related cryptogenic epilepsy
    278510009: {group: seizure_disorder}  # Localization-related idiopathic epilepsy
    230390002: {group: seizure_disorder}  # Localization-related symptomatic epilepsy
    230406002: {group: seizure_disorder}  # Localization-related symptomatic epilepsy with specific precipitant
    1187304005: {group: seizure_disorder}  # Macrocephaly, intellectual disability, neurodevelopmental disorder, small thorax syndrome
    1179359005: {group: seizure_disorder}  # Maternal epilepsy due to perinatal stroke
    230444006: {group: seizure_disorder}  # Menstrual epilepsy
    770643005: {group: seizure_disorder}  # Mesial temporal lobe epilepsy with hippocampal sclerosis
    193003000: {group: seizure_disorder}  # Mesiobasal limbic epilepsy
    723304001: {group: seizure_disorder}  # Microcephaly, seizure, intellectual disability, heart disease syndrome
    763802009: {group: seizure_disorder}  # Micturition induced epilepsy
    267592003: {group: seizure_disorder}  # Motor cortex epilepsy
    307356008: {group: seizure_disorder}  # Motor epilepsy
    785303004: {group: seizure_disorder}  # Multiple congenital anomalies, hypotonia, seizures syndrome
    773643006: {group: seizure_disorder}  # Multiple congenital anomalies, hypotonia, seizures syndrome type 2
    431141000124100: {group: seizure_disorder}  # Myoclonic absence epilepsy, non-refractory
    438421000124109: {group: seizure_disorder}  # Myoclonic astatic epilepsy, non-refractory
    192845009: {group: seizure_disorder}  # Myoclonic encephalopathy
    192990004: {group: seizure_disorder}  # Myoclonic epilepsy in infancy
    778047006: {group: seizure_disorder}  # Myoclonic epilepsy in non-progressive encephalopathy
    230426003: {group: seizure_disorder}  # Myoclonic epilepsy with ragged red fibers
    37356005: {group: seizure_disorder}  # Myoclonic seizure
    432151000124107: {group: seizure_disorder}  # Myoclonic seizure, non-refractory
    230443000: {group: seizure_disorder}  # Narcotic withdrawal epilepsy
    1179547007: {group: seizure_disorder}  # Neonatal epilepsy due to perinatal stroke
    1222662000: {group: seizure_disorder}  # Neonatal epileptic encephalopathy due to deficiency of glutaminase
    1217381009: {group: seizure_disorder}  # Neurodevelopmental delay, seizures, ophthalmic anomalies, osteopenia, cerebellar atrophy syndrome
    770758009: {group: seizure_disorder}  # New-onset refractory status epilepticus
    230445007: {group: seizure_disorder}  # Nocturnal epilepsy
    230457003: {group: seizure_disorder}  # Non-convulsive status epilepticus with three per second spike wave
    230458008: {group: seizure_disorder}  # Non-convulsive status epilepticus without three per second spike wave
    230401007: {group: seizure_disorder}  # Non-progressive Kozhevnikow syndrome
    442512002: {group: seizure_disorder}  # Nonconvulsive status epilepticus
    230404004: {group: seizure_disorder}  # Occipital lobe epilepsy
    230400008: {group: seizure_disorder}  # Opercular epilepsy
    230398009: {group: seizure_disorder}  # Orbitofrontal epilepsy
    763827002: {group: seizure_disorder}  # Orgasm induced epilepsy
    722110003: {group: seizure_disorder}  # Osteogenesis imperfecta, retinopathy, seizures, intellectual disability syndrome
    763861000: {group: seizure_disorder}  # Pachygyria, intellectual disability, epilepsy syndrome
    230403005: {group: seizure_disorder}  # Parietal lobe epilepsy
    193009001: {group: seizure_disorder}  # Partial epilepsy with autonomic symptoms
    192999003: {group: seizure_disorder}  # Partial epilepsy with impairment of consciousness
    84191000119107: {group: seizure_disorder}  # Partial epileptic seizure of temporal lobe with impairment of consciousness
    14401000119109: {group: seizure_disorder}  # Partial frontal lobe epilepsy
    20121000119105: {group: seizure_disorder}  # Partial occipital lobe epilepsy
    21391000119102: {group: seizure_disorder}  # Partial parietal lobe epilepsy
    723926008: {group: seizure_disorder}  # Perceptual disturbances and seizures co-occurrent and due to alcohol withdrawal
    724672003: {group: seizure_disorder}  # Perceptual disturbances and seizures co-occurrent and due to hypnotic withdrawal
    724728006: {group: seizure_disorder}  # Perceptual disturbances and seizures co-occurrent and due to psychoactive substance withdrawal
    724671005: {group: seizure_disorder}  # Perceptual disturbances and seizures co-occurrent and due to sedative withdrawal
    766815007: {group: seizure_disorder}  # Perioral myoclonia with absences
    431991000124107: {group: seizure_disorder}  # Petit mal status, non-refractory
    436011000124108: {group: seizure_disorder}  # Petit mal status, refractory
    702344008: {group: seizure_disorder}  # Pitt-Hopkins syndrome
    698764006: {group: seizure_disorder}  # Post infectious grand mal epilepsy
    698767004: {group: seizure_disorder}  # Post-cerebrovascular accident epilepsy
    75023009: {group: seizure_disorder}  # Post-traumatic epilepsy
    432471000124108: {group: seizure_disorder}  # Post-traumatic epilepsy, non-refractory
    698763000: {group: seizure_disorder}  # Postoperative status epilepticus
    778001003: {group: seizure_disorder}  # Potassium voltage-gated channel subfamily Q member 2 related epileptic encephalopathy
    47391000119107: {group: seizure_disorder}  # Primary generalized absence epilepsy
    789063000: {group: seizure_disorder}  # Primary hyperaldosteronism, seizures, neurological abnormalities syndrome
    230389006: {group: seizure_disorder}  # Primary inherited reading epilepsy
    782825008: {group: seizure_disorder}  # Primary microcephaly, epilepsy, permanent neonatal diabetes syndrome
    442511009: {group: seizure_disorder}  # Progressive encephalopathy with edema, hypsarrhythmia and optic atrophy syndrome
    770678005: {group: seizure_disorder}  # Progressive encephalopathy with edema, hypsarrhythmia, and optic atrophy-like syndrome
    267581004: {group: seizure_disorder}  # Progressive myoclonic epilepsy
    783064000: {group: seizure_disorder}  # Progressive myoclonic epilepsy type 3
    783055005: {group: seizure_disorder}  # Progressive myoclonic epilepsy type 5
    783062001: {group: seizure_disorder}  # Progressive myoclonic epilepsy type 6
    1208939001: {group: seizure_disorder}  # Progressive myoclonic epilepsy type 7
    783139000: {group: seizure_disorder}  # Progressive myoclonic epilepsy type 8
    1228857005: {group: seizure_disorder}  # Progressive myoclonic epilepsy type 9
    763349002: {group: seizure_disorder}  # Progressive myoclonic epilepsy with dystonia
    702326000: {group: seizure_disorder}  # Progressive myoclonus epilepsy with ataxia
    193002005: {group: seizure_disorder}  # Psychosensory epilepsy
    768473009: {group: seizure_disorder}  # Purine rich element binding protein A syndrome
    724576005: {group: seizure_disorder}  # Pyridoxal 5-phosphate dependent epilepsy
    734434007: {group: seizure_disorder}  # Pyridoxine-dependent epilepsy
    230191005: {group: seizure_disorder}  # Rasmussen syndrome
    435341000124104: {group: seizure_disorder}  # Rasmussen syndrome, refractory
    460731000124105: {group: seizure_disorder}  # Recurrent seizure
    79745005: {group: seizure_disorder}  # Reflex epilepsy
    230392005: {group: seizure_disorder}  # Rhinencephalic epilepsy
    1222659003: {group: seizure_disorder}  # Ring finger protein 13-related severe early-onset epileptic encephalopathy
    1231737000: {group: seizure_disorder}  # Rolandic epilepsy, paroxysmal exercise-induced dystonia, writer's cramp syndrome
    765093009: {group: seizure_disorder}  # Rolandic epilepsy, speech dyspraxia syndrome
    230440002: {group: seizure_disorder}  # Secondary reading epilepsy
    724670006: {group: seizure_disorder}  # Seizure co-occurrent and due to anxiolytic withdrawal
    735235000: {group: seizure_disorder}  # Seizure co-occurrent and due to drug withdrawal
    724669005: {group: seizure_disorder}  # Seizure co-occurrent and due to hypnotic withdrawal
    724727001: {group: seizure_disorder}  # Seizure co-occurrent and due to psychoactive substance withdrawal
    724668002: {group: seizure_disorder}  # Seizure co-occurrent and due to sedative withdrawal
    1254960008: {group: seizure_disorder}  # Seizure co-occurrent and due to substance withdrawal
    128613002: {group: seizure_disorder}  # Seizure disorder
    721207002: {group: seizure_disorder}  # Seizure, sensorineural deafness, ataxia, intellectual disability, electrolyte imbalance syndrome
    1187250005: {group: seizure_disorder}  # Seizures, scoliosis, macrocephaly syndrome
    230455006: {group: seizure_disorder}  # Self-induced non-photosensitive epilepsy
    723676007: {group: seizure_disorder}  # Severe intellectual disability, epilepsy, anal anomaly, distal phalangeal hypoplasia syndrome
    230437002: {group: seizure_disorder}  # Severe myoclonic epilepsy in infancy
    432161000124109: {group: seizure_disorder}  # Severe myoclonic epilepsy in infancy, non-refractory
    1179282009: {group: seizure_disorder}  # Severe neurodevelopmental disorder with feeding difficulties, stereotypic hand movement, bilateral cataract
    765170001: {group: seizure_disorder}  # Sodium voltage-gated channel alpha subunit 8-related epilepsy with encephalopathy
    193008009: {group: seizure_disorder}  # Somatosensory epilepsy
    1187278006: {group: seizure_disorder}  # Spastic paraplegia, severe developmental delay, epilepsy syndrome
    703524005: {group: seizure_disorder}  # Spinal muscular atrophy with progressive myoclonic epilepsy
    763632004: {group: seizure_disorder}  # Startle epilepsy
    230456007: {group: seizure_disorder}  # Status epilepticus
    290671000119100: {group: seizure_disorder}  # Status epilepticus due to complex partial epileptic seizure
    290691000119104: {group: seizure_disorder}  # Status epilepticus due to generalized idiopathic epilepsy
    290711000119101: {group: seizure_disorder}  # Status epilepticus due to intractable idiopathic generalized epilepsy
    290681000119102: {group: seizure_disorder}  # Status epilepticus due to refractory complex partial seizures
    290721000119108: {group: seizure_disorder}  # Status epilepticus due to refractory epilepsy
    290761000119103: {group: seizure_disorder}  # Status epilepticus due to refractory simple partial epilepsy
    413101007: {group: seizure_disorder}  # Stress-induced epilepsy
    230395007: {group: seizure_disorder}  # Supplementary motor epilepsy
    230420009: {group: seizure_disorder}  # Symptomatic Lennox-Gastaut syndrome
    230417001: {group: seizure_disorder}  # Symptomatic West syndrome
    71831005: {group: seizure_disorder}  # Symptomatic generalized epilepsy
    230430000: {group: seizure_disorder}  # Symptomatic myoclonic epilepsy
    780827006: {group: seizure_disorder}  # Synaptic Ras GTPase activating protein 1- related intellectual disability
    1222656005: {group: seizure_disorder}  # Synaptic Ras GTPase activating protein 1-related developmental and epileptic encephalopathy
    193000002: {group: seizure_disorder}  # Temporal lobe epilepsy
    5321000124109: {group: seizure_disorder}  # Temporal lobe epilepsy with mesial temporal sclerosis
    432291000124105: {group: seizure_disorder}  # Temporal lobe epilepsy, non-refractory
    763622006: {group: seizure_disorder}  # Thinking epilepsy
    51887003: {group: seizure_disorder}  # Tonic seizure
    432281000124107: {group: seizure_disorder}  # Tonic seizures, non-refractory
    432271000124109: {group: seizure_disorder}  # Tonic seizures, refractory
    352818000: {group: seizure_disorder}  # Tonic-clonic epilepsy
    230452009: {group: seizure_disorder}  # Toothbrushing epilepsy
    432561000124100: {group: seizure_disorder}  # Typical absence seizure, non-refractory
    432571000124107: {group: seizure_disorder}  # Typical absence seizure, refractory
    230423006: {group: seizure_disorder}  # Unverricht-Lundborg syndrome
    39194005: {group: seizure_disorder}  # Visual epilepsy
    28055006: {group: seizure_disorder}  # West syndrome
    230448009: {group: seizure_disorder}  # Writing epilepsy
    717223008: {group: seizure_disorder}  # X-linked epilepsy with learning disability and behavior disorder syndrome
    719810000: {group: seizure_disorder}  # X-linked intellectual disability with seizure and psoriasis syndrome
    725163002: {group: seizure_disorder}  # X-linked spasticity, intellectual disability, epilepsy syndrome
    314550003: {group: self_harm_history}  # H/O: deliberate self harm
    401231009: {group: self_harm_ideation}  # Intent of deliberate self harm with detailed plans
    401230005: {group: self_harm_ideation}  # Plans for deliberate self harm without intent
    401229000: {group: self_harm_ideation}  # Thoughts of deliberate self harm
    102911000: {group: self_harm_ideation}  # Thoughts of self harm
    54587008: {group: specific_phobia}  # Simple phobia
    225457007: {group: suicidal_ideation}  # Feeling suicidal
    247650009: {group: suicidal_ideation}  # Planning suicide
    267073005: {group: suicidal_ideation}  # Suicidal
    304594002: {group: suicidal_ideation}  # Suicidal intent
    6471006: {group: suicidal_ideation}  # Suicidal thoughts
    41501003: {group: suicidal_ideation}  # Threatening suicide
    287185009: {group: suicide_attempt}  # Attempted suicide - cut/stab
    287182007: {group: suicide_attempt}  # Attempted suicide - suffocation
    425104003: {group: suicide_attempt}  # Suicidal behavior
    86849004: {group: suicide_attempt}  # Suicidal deliberate poisoning
    82313006: {group: suicide_attempt}  # Suicide attempt
    161474000: {group: suicide_attempt_history}  # H/O: attempted suicide
    225444004: {group: suicide_risk}  # At increased risk for suicide
