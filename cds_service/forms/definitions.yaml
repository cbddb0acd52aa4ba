# The question text of the app and the published Questionnaires. An input or item that is not
# listed here uses its label or number.

# Our own paraphrases of the papers' predictors. `patient` marks those that a patient can answer.
inputs:
  education_years:
    patient: true
    text: How many years of education have you completed?
    help: High school is 12, and a bachelor's degree 16.
  marital_status:
    patient: true
    text: What is your marital status?
    options: {partnered: Living with a partner}
  family_impact:
    patient: true
    text: Overall, how do family and friends affect your coping with depression?
    help: 1 is very helpful; 7 makes it much more difficult.
  episodes:
    patient: true
    text: How many separate episodes of depression have you had?
    help: Count a current one too.
  took_medication: {patient: true, text: "Have you ever taken medication for low mood?"}
  concentration_difficulty: {patient: true, text: "When depressed, did you find it hard to concentrate?"}
  increased_appetite: {patient: true, text: "When depressed, did you want to eat more than usual?"}
  guilt: {patient: true, text: "When depressed, did you feel guilty?"}
  race_black: {patient: true, text: "Do you describe yourself as Black or African American?"}
  race_white: {patient: true, text: "Do you describe yourself as White?"}
  witnessed_trauma:
    patient: true
    text: Have you ever seen something traumatic happen to someone else?
  experienced_trauma:
    patient: true
    text: Have you ever been through something traumatic yourself?
  racial_discrimination:
    patient: true
    text: Have you been treated unfairly because of your race or ethnicity?
  physical_abuse:
    patient: true
    text: Has a partner, or anyone else, ever physically attacked or injured you?
  sexual_assault:
    patient: true
    text: Have you ever been sexually assaulted?
  childhood_insults:
    patient: true
    text: Before you were 18, how often did a parent or caregiver insult you or say hurtful things?
    options: &how_often {sometimes: Almost never or sometimes, often: Fairly or very often}
  childhood_left_alone:
    patient: true
    text: Before you were 10, how often were you left alone with no one looking after you?
    options: *how_often
  mdd_past_year: {text: "Major depression at any time in the past year?"}
  gad_or_specific_phobia: {text: "Generalised anxiety disorder or a specific phobia, ever?"}
  avoidant_personality: {text: "Avoidant personality disorder?"}
  ptsd: {text: "Positive screen for PTSD?", help: The study used the PDSQ.}
  psychosis_screen:
    text: Any psychotic symptom endorsed on screening?
    help: The study used the PDSQ. One symptom counts; it is not a diagnosis.

# `items` only for instruments that are free to reproduce, with options in the order of their scores,
# from 0. The others have only `marking`: how to convert a mark on paper to an item score.
instruments:
  sf-12:
    marking: For each item, give the position of the marked answer, where the first is 1. Version 1 only.
  ctq-sf:
    marking: Give each item as marked, from 1 to 5. Do not reverse any.
  bhs:
    marking: Give each item as marked, 1 for true and 0 for false. Do not reverse any.
  epds:
    marking: Give each item's score, from 0 to 3, and not the position of its answer.
  q-les-q-sf:
    help: {total: "The raw sum, never the percentage."}
  pc-ptsd-5:
    marking: 1 is yes and 0 is no.
    help: {"0": The opening question about exposure.}
  c-ssrs:
    marking: The screening version. 1 is yes and 0 is no.
    help:
      "6": Behaviour at any time in life.
      "7": The follow-up to item 6, on the past three months.
      risk: 0 is none or low, 1 moderate, and 2 high.
  phq-9:
    instruction: Over the last 2 weeks, how often have you been bothered by any of the following problems?
    credit: &pfizer >-
      Developed by Drs. Robert L. Spitzer, Janet B.W. Williams, Kurt Kroenke and colleagues, with an
      educational grant from Pfizer Inc. No permission required to reproduce, translate, display or
      distribute.
    options: &frequency [Not at all, Several days, More than half the days, Nearly every day]
    items:
      - text: Little interest or pleasure in doing things
      - text: Feeling down, depressed, or hopeless
      - text: Trouble falling or staying asleep, or sleeping too much
      - text: Feeling tired or having little energy
      - text: Poor appetite or overeating
      - text: Feeling bad about yourself — or that you are a failure or have let yourself or your family down
      - text: Trouble concentrating on things, such as reading the newspaper or watching television
      - text: >-
          Moving or speaking so slowly that other people could have noticed. Or the opposite — being
          so fidgety or restless that you have been moving around a lot more than usual
      - text: Thoughts that you would be better off dead, or of hurting yourself in some way
  gad-7:
    instruction: Over the last 2 weeks, how often have you been bothered by the following problems?
    credit: *pfizer
    options: *frequency
    items:
      - text: Feeling nervous, anxious or on edge
      - text: Not being able to stop or control worrying
      - text: Worrying too much about different things
      - text: Trouble relaxing
      - text: Being so restless that it is hard to sit still
      - text: Becoming easily annoyed or irritable
      - text: Feeling afraid as if something awful might happen
  ham-d-17:
    instruction: Rated by the clinician. For each item, choose the answer that best describes the patient.
    credit: Hamilton M. J Neurol Neurosurg Psychiatry 1960;23:56-62. In the public domain.
    items:
      - text: Depressed mood (sadness, hopeless, helpless, worthless)
        options:
          - Absent
          - These feeling states indicated only on questioning
          - These feeling states spontaneously reported verbally
          - Communicates feeling states non-verbally, i.e. through facial expression, posture, voice and tendency to weep
          - Reports virtually only these feeling states in spontaneous verbal and non-verbal communication
      - text: Feelings of guilt
        options:
          - Absent
          - Self-reproach, feels he/she has let people down
          - Ideas of guilt or rumination over past errors or sinful deeds
          - Present illness is a punishment. Delusions of guilt
          - Hears accusatory or denunciatory voices and/or experiences threatening visual hallucinations
      - text: Suicide
        options:
          - Absent
          - Feels life is not worth living
          - Wishes he/she were dead or any thoughts of possible death to self
          - Suicidal ideas or gesture
          - Attempts at suicide (any serious attempt rates 4)
      - text: "Insomnia: early in the night"
        options:
          - No difficulty falling asleep
          - Complains of occasional difficulty falling asleep, i.e. more than half an hour
          - Complains of nightly difficulty falling asleep
      - text: "Insomnia: middle of the night"
        options:
          - No difficulty
          - Complains of being restless and disturbed during the night
          - Waking during the night; any getting out of bed rates 2 (except for purposes of voiding)
      - text: "Insomnia: early hours of the morning"
        options:
          - No difficulty
          - Waking in early hours of the morning but goes back to sleep
          - Unable to fall asleep again if he/she gets out of bed
      - text: Work and activities
        options:
          - No difficulty
          - Thoughts and feelings of incapacity, fatigue or weakness related to activities, work or hobbies
          - >-
            Loss of interest in activity, hobbies or work, either directly reported or indirect in
            listlessness, indecision and vacillation (feels he/she has to push self to work or activities)
          - >-
            Decrease in actual time spent in activities or decrease in productivity. Rate 3 if the
            patient does not spend at least three hours a day in activities (job or hobbies) excluding routine chores
          - >-
            Stopped working because of present illness. Rate 4 if the patient engages in no activities
            except routine chores, or fails to perform routine chores unassisted
      - text: Retardation (slowness of thought and speech, impaired ability to concentrate, decreased motor activity)
        options:
          - Normal speech and thought
          - Slight retardation at interview
          - Obvious retardation at interview
          - Interview difficult
          - Complete stupor
      - text: Agitation
        options:
          - None
          - Fidgetiness
          - Playing with hands, hair, etc.
          - Moving about, can't sit still
          - Hand wringing, nail biting, hair-pulling, biting of lips
      - text: Anxiety, psychological
        options:
          - No difficulty
          - Subjective tension and irritability
          - Worrying about minor matters
          - Apprehensive attitude apparent in face or speech
          - Fears expressed without questioning
      - text: Anxiety, somatic (physiological concomitants of anxiety)
        help: >-
          Such as dry mouth, wind, indigestion, diarrhea, cramps, belching; palpitations, headaches;
          hyperventilation, sighing; urinary frequency; sweating.
        options: [Absent, Mild, Moderate, Severe, Incapacitating]
      - text: Somatic symptoms, gastrointestinal
        options:
          - None
          - Loss of appetite but eating without staff encouragement. Heavy feelings in abdomen
          - >-
            Difficulty eating without staff urging. Requests or requires laxatives or medication for
            bowels or medication for gastrointestinal symptoms
      - text: General somatic symptoms
        options:
          - None
          - Heaviness in limbs, back or head. Backaches, headache, muscle aches. Loss of energy and fatigability
          - Any clear-cut symptom rates 2
      - text: Genital symptoms (such as loss of libido, impaired sexual performance, menstrual disturbances)
        options: [Absent, Mild, Severe]
      - text: Hypochondriasis
        options:
          - Not present
          - Self-absorption (bodily)
          - Preoccupation with health
          - Frequent complaints, requests for help, etc.
          - Hypochondriacal delusions
      - text: Loss of weight, according to the patient
        options:
          - No weight loss
          - Probable weight loss associated with present illness
          - Definite (according to patient) weight loss
          - Not assessed (adds nothing to the total)
      - text: Insight
        options:
          - Acknowledges being depressed and ill
          - Acknowledges illness but attributes cause to bad food, climate, overwork, virus, need for rest, etc.
          - Denies being ill at all
