# min_daily_mg is the bottom of the usual adult range in the McMaster Textbook of Internal Medicine's
# antidepressant table, the Portico primary-care table (tricyclics and MAOIs) or UpToDate's table.
# It is a local default, not the Antidepressant Treatment History Form: have a clinician review it.
# antimanic_mg and quetiapine's minimum are local defaults too; docs/clinical.md compares the first with
# published ranges. The longer MAOI washouts and the citalopram limit are from US labels.
# From reprints of US labels on drugs.com: Auvelity is one tablet (105 mg of bupropion) twice daily, and
# zuranolone is 50 mg, or 30 to 40 mg where adjusted, for 14 days. Brexanolone is one 60-hour infusion,
# dosed by weight (ASHP monograph).
drug_classes: [SSRI, SNRI, NDRI, NaSSA, serotonin modulator, TCA, MAOI, NMDA antagonist, 5-HT1A agonist, neurosteroid, antipsychotic, lithium, thyroid hormone, anxiolytic, anticonvulsant, opioid, antitussive, herbal, other]

ingredients:
  citalopram: {drug_class: SSRI, role: antidepressant, min_daily_mg: 20, max_mg_when_older: 20, names: [Celexa, Cipramil]}
  escitalopram: {drug_class: SSRI, role: antidepressant, min_daily_mg: 10, names: [Lexapro, Cipralex, es citalopram, s citalopram]}
  fluoxetine: {drug_class: SSRI, role: antidepressant, min_daily_mg: 20, maoi_washout_days: 35, other_brands: [Sarafem, Selfemra], names: [Prozac, Symbyax]}
  fluvoxamine: {drug_class: SSRI, role: antidepressant, min_daily_mg: 50, names: [Luvox, Faverin]}
  paroxetine: {drug_class: SSRI, role: antidepressant, min_daily_mg: 20, other_brands: [Brisdelle], names: [Paxil, Pexeva, Seroxat, Aropax]}
  sertraline: {drug_class: SSRI, role: antidepressant, min_daily_mg: 50, names: [Zoloft, Lustral]}
  desvenlafaxine: {drug_class: SNRI, role: antidepressant, min_daily_mg: 50, names: [Pristiq, Khedezla, des venlafaxine]}
  duloxetine: {drug_class: SNRI, role: antidepressant, min_daily_mg: 60, other_brands: [Yentreve], names: [Cymbalta, Drizalma, Irenka]}
  levomilnacipran: {drug_class: SNRI, role: antidepressant, min_daily_mg: 40, names: [Fetzima, levo milnacipran]}
  milnacipran: {drug_class: SNRI, role: other_indication, names: [Savella]}
  venlafaxine: {drug_class: SNRI, role: antidepressant, min_daily_mg: 75, names: [Effexor, Efexor, Vensir, Vencarm]}
  bupropion: {drug_class: NDRI, role: antidepressant, min_daily_mg: 300, min_daily_mg_with: {dextromethorphan: 210}, other_brands: [Contrave, Zyban], names: [Auvelity, Wellbutrin, Aplenzin, Budeprion, Forfivo, amfebutamone]}
  mirtazapine: {drug_class: NaSSA, role: antidepressant, min_daily_mg: 15, other_uses: true, names: [Remeron, Zispin]}
  nefazodone: {drug_class: serotonin modulator, role: antidepressant, min_daily_mg: 300, names: [Serzone]}
  trazodone: {drug_class: serotonin modulator, role: antidepressant, min_daily_mg: 200, other_uses: true, names: [Desyrel, Oleptro, Molipaxin, Trittico]}
  vilazodone: {drug_class: serotonin modulator, role: antidepressant, min_daily_mg: 20, names: [Viibryd]}
  vortioxetine: {drug_class: serotonin modulator, role: antidepressant, min_daily_mg: 10, maoi_washout_days: 21, names: [Trintellix, Brintellix]}
  amitriptyline: {drug_class: TCA, role: antidepressant, min_daily_mg: 100, other_uses: true, names: [Elavil, Endep, Limbitrol, Etrafon]}
  amoxapine: {drug_class: TCA, role: antidepressant, min_daily_mg: 200, other_uses: true, names: [Asendin]}
  clomipramine: {drug_class: TCA, role: antidepressant, min_daily_mg: 100, other_uses: true, names: [Anafranil]}
  desipramine: {drug_class: TCA, role: antidepressant, min_daily_mg: 100, other_uses: true, names: [Norpramin]}
  doxepin: {drug_class: TCA, role: antidepressant, min_daily_mg: 100, other_uses: true, other_brands: [Prudoxin, Silenor, Zonalon], names: [Sinequan]}
  imipramine: {drug_class: TCA, role: antidepressant, min_daily_mg: 100, other_uses: true, names: [Tofranil]}
  maprotiline: {drug_class: TCA, role: antidepressant, min_daily_mg: 100, other_uses: true, names: [Ludiomil]}
  nortriptyline: {drug_class: TCA, role: antidepressant, min_daily_mg: 75, other_uses: true, names: [Aventyl, Pamelor, Allegron]}
  protriptyline: {drug_class: TCA, role: antidepressant, min_daily_mg: 15, other_uses: true, names: [Vivactil]}
  trimipramine: {drug_class: TCA, role: antidepressant, min_daily_mg: 150, other_uses: true, names: [Surmontil]}
  isocarboxazid: {drug_class: MAOI, role: antidepressant, min_daily_mg: 10, names: [Marplan]}
  phenelzine: {drug_class: MAOI, role: antidepressant, min_daily_mg: 30, names: [Nardil]}
  tranylcypromine: {drug_class: MAOI, role: antidepressant, min_daily_mg: 20, names: [Parnate, Jatrosom]}
  selegiline: {drug_class: MAOI, role: antidepressant, min_daily_mg: 6, oral: other_indication, other_brands: [Eldepryl, Zelapar], names: [Emsam]}
  esketamine: {drug_class: NMDA antagonist, role: antidepressant, names: [Spravato, es ketamine]}
  gepirone: {drug_class: 5-HT1A agonist, role: antidepressant, names: [Exxua]}
  zuranolone: {drug_class: neurosteroid, role: antidepressant, min_daily_mg: 30, course_days: 14, names: [Zurzuvae]}
  brexanolone: {drug_class: neurosteroid, role: antidepressant, course_days: 3, names: [Zulresso]}
  aripiprazole: {drug_class: antipsychotic, role: augmenting, antimanic_mg: 15, names: [Abilify, Aristada]}
  brexpiprazole: {drug_class: antipsychotic, role: augmenting, names: [Rexulti]}
  cariprazine: {drug_class: antipsychotic, role: augmenting, antimanic_mg: 3, names: [Vraylar]}
  lumateperone: {drug_class: antipsychotic, role: augmenting, names: [Caplyta]}
  olanzapine: {drug_class: antipsychotic, role: augmenting, antimanic_mg: 10, names: [Lybalvi, Symbyax, Zyprexa]}
  quetiapine: {drug_class: antipsychotic, role: augmenting, min_daily_mg: 150, other_uses: true, antimanic_mg: 400, names: [Seroquel]}
  risperidone: {drug_class: antipsychotic, role: augmenting, antimanic_mg: 2, names: [Risperdal]}
  lithium: {drug_class: lithium, role: augmenting, antimanic_mg: 0, names: [Eskalith, Lithobid, Priadel]}
  liothyronine: {drug_class: thyroid hormone, role: augmenting, names: [Cytomel]}
  buspirone: {drug_class: anxiolytic, role: augmenting, names: [Buspar]}
  ketamine: {drug_class: NMDA antagonist, role: augmenting, names: [Ketalar]}

  # Sold outside the US. With no minimum dose here, their trials stay unresolved.
  agomelatine: {drug_class: other, role: antidepressant, names: [Valdoxan]}
  dosulepin: {drug_class: TCA, role: antidepressant, other_uses: true, names: [dothiepin, Prothiaden]}
  lofepramine: {drug_class: TCA, role: antidepressant}
  mianserin: {drug_class: NaSSA, role: antidepressant}
  moclobemide: {drug_class: MAOI, role: antidepressant, names: [Aurorix, Manerix]}
  reboxetine: {drug_class: other, role: antidepressant}

  # Extracts differ in strength, so it has no minimum dose and never fails a trial.
  St John's wort:
    drug_class: herbal
    role: antidepressant
    names: [hypericum, John's wort, John’s wort, Johns wort, John wort, Johnswort, John's wart, Johns wart, SJW]

  valproate: {drug_class: anticonvulsant, role: stabiliser, antimanic_mg: 0, names: [valproic acid, divalproex, Depakene, Depakote, Epilim]}
  carbamazepine: {drug_class: anticonvulsant, role: stabiliser, antimanic_mg: 0, names: [Carbatrol, Epitol, Equetro, Tegretol]}
  lamotrigine: {drug_class: anticonvulsant, role: stabiliser, antimanic_mg: 0, bipolar_2_only: true, names: [Lamictal]}
  asenapine: {drug_class: antipsychotic, role: stabiliser, antimanic_mg: 10, names: [Saphris, Secuado]}
  clozapine: {drug_class: antipsychotic, role: stabiliser, names: [Clozaril, Fazaclo, Versacloz]}
  haloperidol: {drug_class: antipsychotic, role: stabiliser, antimanic_mg: 5, names: [Haldol]}
  lurasidone: {drug_class: antipsychotic, role: stabiliser, names: [Latuda]}
  paliperidone: {drug_class: antipsychotic, role: stabiliser, antimanic_mg: 12, names: [Invega]}
  ziprasidone: {drug_class: antipsychotic, role: stabiliser, antimanic_mg: 80, names: [Geodon]}

  linezolid: {drug_class: MAOI, role: interacting, names: [Zyvox]}
  methylene blue: {drug_class: MAOI, role: interacting, oral: ignored, names: [methylthioninium, Provayblue]}
  rasagiline: {drug_class: MAOI, role: interacting, names: [Azilect]}
  safinamide: {drug_class: MAOI, role: interacting, names: [Xadago]}
  meperidine: {drug_class: opioid, role: interacting, names: [pethidine, Demerol]}
  tramadol: {drug_class: opioid, role: interacting, names: [ConZip, Qdolo, Seglentis, Ultracet, Ultram, Zamadol, Zydol]}
  dextromethorphan:
    drug_class: antitussive
    role: interacting
    names: [Auvelity, Bromfed DM, pseudoephedrine DM, DayQuil, Delsym, Nuedexta, NyQuil, guaifenesin DM, Mucinex DM, promethazine DM, Robitussin DM]
