# RxNorm products from the CMS quality-measure value sets and the openFDA NDC directory. Generic
# antidepressants are well covered and brands are not, so a drug's name is read too.
medications:
  http://www.nlm.nih.gov/research/umls/rxnorm:
    2556: {ingredient: citalopram}  # citalopram
    213344: {ingredient: citalopram}  # Celexa
    213345: {ingredient: citalopram}  # Celexa
    284591: {ingredient: citalopram}  # Celexa
    309313: {ingredient: citalopram, mg: 2, liquid: true}  # citalopram 2 MG/ML Oral Solution
    730440: {ingredient: citalopram, mg: 10}  # Citalopram 10 MG Oral Capsule
    283672: {ingredient: citalopram, mg: 10}  # citalopram 10 MG Oral Tablet
    730441: {ingredient: citalopram, mg: 20}  # Citalopram 20 MG Oral Capsule
    200371: {ingredient: citalopram, mg: 20}  # citalopram 20 MG Oral Tablet
    2591786: {ingredient: citalopram, mg: 30}  # citalopram 30 MG Oral Capsule
    730442: {ingredient: citalopram, mg: 40}  # Citalopram 40 MG Oral Capsule
    309314: {ingredient: citalopram, mg: 40}  # citalopram 40 MG Oral Tablet
    321988: {ingredient: escitalopram}  # escitalopram
    404408: {ingredient: escitalopram, mg: 5}  # escitalopram 5 MG Oral Tablet [Lexapro]
    352272: {ingredient: escitalopram, mg: 10}  # escitalopram 10 MG Oral Tablet [Lexapro]
    351285: {ingredient: escitalopram, mg: 1, liquid: true}  # escitalopram 1 MG/ML Oral Solution
    351249: {ingredient: escitalopram, mg: 5}  # escitalopram 5 MG Oral Tablet
    349332: {ingredient: escitalopram, mg: 10}  # escitalopram 10 MG Oral Tablet
    2725159: {ingredient: escitalopram, mg: 15}  # escitalopram 15 MG Oral Capsule
    351250: {ingredient: escitalopram, mg: 20}  # escitalopram 20 MG Oral Tablet
    4493: {ingredient: fluoxetine}  # fluoxetine
    104849: {ingredient: fluoxetine}  # Prozac
    205535: {ingredient: fluoxetine}  # Prozac
    261287: {ingredient: fluoxetine}  # Prozac
    310386: {ingredient: fluoxetine, mg: 4, liquid: true}  # fluoxetine 4 MG/ML Oral Solution
    2532159: {ingredient: fluoxetine, mg: 10, other_indication: true}  # PMDD fluoxetine 10 MG Oral Tablet
    310384: {ingredient: fluoxetine, mg: 10}  # fluoxetine 10 MG Oral Capsule
    313990: {ingredient: fluoxetine, mg: 10}  # fluoxetine 10 MG Oral Tablet
    803293: {ingredient: fluoxetine, mg: 15}  # Fluoxetine 15 MG Oral Tablet
    2532163: {ingredient: fluoxetine, mg: 20, other_indication: true}  # PMDD fluoxetine 20 MG Oral Tablet
    310385: {ingredient: fluoxetine, mg: 20}  # fluoxetine 20 MG Oral Capsule
    248642: {ingredient: fluoxetine, mg: 20}  # fluoxetine 20 MG Oral Tablet
    403970: {ingredient: fluoxetine, mg: 25, also: {olanzapine: 12}}  # fluoxetine 25 MG / olanzapine 12 MG Oral Capsule
    721787: {ingredient: fluoxetine, mg: 25, also: {olanzapine: 3}}  # fluoxetine 25 MG / olanzapine 3 MG Oral Capsule
    403969: {ingredient: fluoxetine, mg: 25, also: {olanzapine: 6}}  # fluoxetine 25 MG / olanzapine 6 MG Oral Capsule
    313989: {ingredient: fluoxetine, mg: 40}  # fluoxetine 40 MG Oral Capsule
    403971: {ingredient: fluoxetine, mg: 50, also: {olanzapine: 12}}  # fluoxetine 50 MG / olanzapine 12 MG Oral Capsule
    403972: {ingredient: fluoxetine, mg: 50, also: {olanzapine: 6}}  # fluoxetine 50 MG / olanzapine 6 MG Oral Capsule
    1190110: {ingredient: fluoxetine, mg: 60}  # fluoxetine 60 MG Oral Tablet
    313995: {ingredient: fluoxetine}  # fluoxetine 90 MG Delayed Release Oral Capsule
    42355: {ingredient: fluvoxamine}  # fluvoxamine
    903887: {ingredient: fluvoxamine, mg: 25}  # fluvoxamine maleate 25 MG Oral Tablet
    903891: {ingredient: fluvoxamine, mg: 50}  # fluvoxamine maleate 50 MG Oral Tablet
    903873: {ingredient: fluvoxamine, mg: 100}  # 24 HR fluvoxamine maleate 100 MG Extended Release Oral Capsule
    903884: {ingredient: fluvoxamine, mg: 100}  # fluvoxamine maleate 100 MG Oral Tablet
    903879: {ingredient: fluvoxamine, mg: 150}  # 24 HR fluvoxamine maleate 150 MG Extended Release Oral Capsule
    32937: {ingredient: paroxetine}  # paroxetine
    312242: {ingredient: paroxetine, mg: 2, liquid: true}  # paroxetine hydrochloride 2 MG/ML Oral Suspension
    1430122: {ingredient: paroxetine, mg: 7.5, other_indication: true}  # paroxetine mesylate 7.5 MG Oral Capsule
    1738483: {ingredient: paroxetine, mg: 10}  # paroxetine hydrochloride 10 MG Oral Tablet
    1738515: {ingredient: paroxetine, mg: 10}  # paroxetine mesylate 10 MG Oral Tablet
    1738803: {ingredient: paroxetine, mg: 12.5}  # 24 HR paroxetine hydrochloride 12.5 MG Extended Release Oral Tablet
    1738495: {ingredient: paroxetine, mg: 20}  # paroxetine hydrochloride 20 MG Oral Tablet
    1738519: {ingredient: paroxetine, mg: 20}  # paroxetine mesylate 20 MG Oral Tablet
    1738805: {ingredient: paroxetine, mg: 25}  # 24 HR paroxetine hydrochloride 25 MG Extended Release Oral Tablet
    1738503: {ingredient: paroxetine, mg: 30}  # paroxetine hydrochloride 30 MG Oral Tablet
    1738523: {ingredient: paroxetine, mg: 30}  # paroxetine mesylate 30 MG Oral Tablet
    1738807: {ingredient: paroxetine, mg: 37.5}  # 24 HR paroxetine hydrochloride 37.5 MG Extended Release Oral Tablet
    1738511: {ingredient: paroxetine, mg: 40}  # paroxetine hydrochloride 40 MG Oral Tablet
    1738527: {ingredient: paroxetine, mg: 40}  # paroxetine mesylate 40 MG Oral Tablet
    36437: {ingredient: sertraline}  # sertraline
    208161: {ingredient: sertraline}  # Zoloft
    212233: {ingredient: sertraline}  # Zoloft
    861066: {ingredient: sertraline}  # Zoloft
    208149: {ingredient: sertraline, mg: 100}  # sertraline 100 MG Oral Tablet [Zoloft]
    861064: {ingredient: sertraline, mg: 20, liquid: true}  # sertraline 20 MG/ML Oral Solution
    312940: {ingredient: sertraline, mg: 25}  # sertraline 25 MG Oral Tablet
    312941: {ingredient: sertraline, mg: 50}  # sertraline 50 MG Oral Tablet
    312938: {ingredient: sertraline, mg: 100}  # sertraline 100 MG Oral Tablet
    794947: {ingredient: sertraline, mg: 150}  # Sertraline 150 MG Oral Tablet
    410584: {ingredient: sertraline, mg: 150}  # sertraline 150 MG Oral Capsule
    251200: {ingredient: sertraline, mg: 200}  # Sertraline 200 MG Oral Tablet
    251201: {ingredient: sertraline, mg: 200}  # sertraline 200 MG Oral Capsule
    734064: {ingredient: desvenlafaxine}  # desvenlafaxine
    790267: {ingredient: desvenlafaxine}  # Pristiq
    790290: {ingredient: desvenlafaxine}  # Pristiq
    1607619: {ingredient: desvenlafaxine}  # Pristiq
    1607617: {ingredient: desvenlafaxine, mg: 25}  # 24 HR desvenlafaxine succinate 25 MG Extended Release Oral Tablet
    790288: {ingredient: desvenlafaxine, mg: 50}  # 24 HR desvenlafaxine 50 MG Extended Release Oral Tablet
    1874559: {ingredient: desvenlafaxine, mg: 50}  # 24 HR desvenlafaxine succinate 50 MG Extended Release Oral Tablet
    790264: {ingredient: desvenlafaxine, mg: 100}  # 24 HR desvenlafaxine 100 MG Extended Release Oral Tablet
    1874553: {ingredient: desvenlafaxine, mg: 100}  # 24 HR desvenlafaxine succinate 100 MG Extended Release Oral Tablet
    72625: {ingredient: duloxetine}  # duloxetine
    596928: {ingredient: duloxetine}  # Cymbalta
    596932: {ingredient: duloxetine}  # Cymbalta
    615186: {ingredient: duloxetine, mg: 60}  # duloxetine 60 MG Enteric Coated Capsule [Cymbalta]
    2200168: {ingredient: duloxetine, mg: 20}  # Sprinkle duloxetine 20 MG Delayed Release Oral Capsule
    596926: {ingredient: duloxetine, mg: 20}  # duloxetine 20 MG Delayed Release Oral Capsule
    2200175: {ingredient: duloxetine, mg: 30}  # Sprinkle duloxetine 30 MG Delayed Release Oral Capsule
    596930: {ingredient: duloxetine, mg: 30}  # duloxetine 30 MG Delayed Release Oral Capsule
    2200178: {ingredient: duloxetine, mg: 40}  # Sprinkle duloxetine 40 MG Delayed Release Oral Capsule
    616402: {ingredient: duloxetine, mg: 40}  # duloxetine 40 MG Delayed Release Oral Capsule
    2200181: {ingredient: duloxetine, mg: 60}  # Sprinkle duloxetine 60 MG Delayed Release Oral Capsule
    596934: {ingredient: duloxetine, mg: 60}  # duloxetine 60 MG Delayed Release Oral Capsule
    1433212: {ingredient: levomilnacipran}  # levomilnacipran
    1433223: {ingredient: levomilnacipran}  # Fetzima
    1433229: {ingredient: levomilnacipran}  # Fetzima
    1433235: {ingredient: levomilnacipran}  # Fetzima
    1433241: {ingredient: levomilnacipran}  # Fetzima
    1433250: {ingredient: levomilnacipran}  # Fetzima
    2636818: {ingredient: levomilnacipran}  # Fetzima
    1433227: {ingredient: levomilnacipran, mg: 20}  # 24 HR levomilnacipran 20 MG Extended Release Oral Capsule
    1433233: {ingredient: levomilnacipran, mg: 40}  # 24 HR levomilnacipran 40 MG Extended Release Oral Capsule
    1433239: {ingredient: levomilnacipran, mg: 80}  # 24 HR levomilnacipran 80 MG Extended Release Oral Capsule
    1433217: {ingredient: levomilnacipran, mg: 120}  # 24 HR levomilnacipran 120 MG Extended Release Oral Capsule
    1433249: {ingredient: levomilnacipran}  # {2 (24 HR levomilnacipran 20 MG Extended Release Oral Capsule) / 26 (24 HR levomilnacipran 40 MG Extended Release Oral Capsule) } Pack
    2636817: {ingredient: levomilnacipran}  # {2 (24 HR levomilnacipran 20 MG Extended Release Oral Capsule) / 5 (24 HR levomilnacipran 40 MG Extended Release Oral Capsule) } Pack
    588250: {ingredient: milnacipran, other_indication: true}  # milnacipran
    833141: {ingredient: milnacipran, mg: 12.5, other_indication: true}  # milnacipran hydrochloride 12.5 MG Oral Tablet
    833147: {ingredient: milnacipran, mg: 25, other_indication: true}  # milnacipran hydrochloride 25 MG Oral Tablet
    833144: {ingredient: milnacipran, mg: 50, other_indication: true}  # milnacipran hydrochloride 50 MG Oral Tablet
    833135: {ingredient: milnacipran, mg: 100, other_indication: true}  # milnacipran hydrochloride 100 MG Oral Tablet
    39786: {ingredient: venlafaxine}  # venlafaxine
    729929: {ingredient: venlafaxine, mg: 75}  # 24 HR venlafaxine 75 MG Extended Release Capsule [Effexor]
    313582: {ingredient: venlafaxine, mg: 25}  # venlafaxine 25 MG Oral Tablet
    313583: {ingredient: venlafaxine, mg: 37.5}  # 24 HR venlafaxine 37.5 MG Extended Release Oral Capsule
    808751: {ingredient: venlafaxine, mg: 37.5}  # 24 HR venlafaxine 37.5 MG Extended Release Oral Tablet
    313584: {ingredient: venlafaxine, mg: 37.5}  # venlafaxine 37.5 MG Oral Tablet
    314277: {ingredient: venlafaxine, mg: 50}  # venlafaxine 50 MG Oral Tablet
    313585: {ingredient: venlafaxine, mg: 75}  # 24 HR venlafaxine 75 MG Extended Release Oral Capsule
    808753: {ingredient: venlafaxine, mg: 75}  # 24 HR venlafaxine 75 MG Extended Release Oral Tablet
    313586: {ingredient: venlafaxine, mg: 75}  # venlafaxine 75 MG Oral Tablet
    313580: {ingredient: venlafaxine, mg: 100}  # venlafaxine 100 MG Oral Tablet
    2605950: {ingredient: venlafaxine, mg: 112.5}  # 24 HR venlafaxine 112.5 MG Extended Release Oral Tablet
    313581: {ingredient: venlafaxine, mg: 150}  # 24 HR venlafaxine 150 MG Extended Release Oral Capsule
    808744: {ingredient: venlafaxine, mg: 150}  # 24 HR venlafaxine 150 MG Extended Release Oral Tablet
    808748: {ingredient: venlafaxine, mg: 225}  # 24 HR venlafaxine 225 MG Extended Release Oral Tablet
    42347: {ingredient: bupropion}  # bupropion
    993511: {ingredient: bupropion}  # Wellbutrin SR
    993528: {ingredient: bupropion}  # Wellbutrin SR
    993537: {ingredient: bupropion}  # Wellbutrin SR
    2611266: {ingredient: bupropion, mg: 105, also: {dextromethorphan: 0}}  # Auvelity
    2741701: {ingredient: bupropion, also: {dextromethorphan: 0}}  # Auvelity
    2741703: {ingredient: bupropion, also: {dextromethorphan: 0}}  # Auvelity
    2744512: {ingredient: bupropion, also: {dextromethorphan: 0}}  # Auvelity
    2744513: {ingredient: bupropion, also: {dextromethorphan: 0}}  # Auvelity
    2744514: {ingredient: bupropion, also: {dextromethorphan: 0}}  # Auvelity
    2744515: {ingredient: bupropion, also: {dextromethorphan: 0}}  # Auvelity
    993691: {ingredient: bupropion, mg: 75}  # bupropion hydrochloride 75 MG Oral Tablet
    1551468: {ingredient: bupropion, mg: 90, other_indication: true}  # 12 HR bupropion hydrochloride 90 MG / naltrexone hydrochloride 8 MG Extended Release Oral Tablet
    993503: {ingredient: bupropion, mg: 100}  # 12 HR bupropion hydrochloride 100 MG Extended Release Oral Tablet
    993687: {ingredient: bupropion, mg: 100}  # bupropion hydrochloride 100 MG Oral Tablet
    2611260: {ingredient: bupropion, mg: 105, also: {dextromethorphan: 0}}  # bupropion hydrochloride 105 MG / dextromethorphan hydrobromide 45 MG Extended Release Oral Tablet
    993518: {ingredient: bupropion, mg: 150}  # 12 HR bupropion hydrochloride 150 MG Extended Release Oral Tablet
    993541: {ingredient: bupropion, mg: 150}  # 24 HR bupropion hydrochloride 150 MG Extended Release Oral Tablet
    1801289: {ingredient: bupropion, mg: 150, other_indication: true}  # Smoking Cessation 12 HR bupropion hydrochloride 150 MG Extended Release Oral Tablet
    993550: {ingredient: bupropion, mg: 150}  # 24 HR bupropion hydrobromide 174 MG Extended Release Oral Tablet (as hydrochloride)
    993536: {ingredient: bupropion, mg: 200}  # 12 HR bupropion hydrochloride 200 MG Extended Release Oral Tablet
    993557: {ingredient: bupropion, mg: 300}  # 24 HR bupropion hydrochloride 300 MG Extended Release Oral Tablet
    993567: {ingredient: bupropion, mg: 300}  # 24 HR bupropion hydrobromide 348 MG Extended Release Oral Tablet (as hydrochloride)
    1232585: {ingredient: bupropion, mg: 450}  # 24 HR bupropion hydrochloride 450 MG Extended Release Oral Tablet
    993681: {ingredient: bupropion, mg: 450}  # 24 HR bupropion hydrobromide 522 MG Extended Release Oral Tablet (as hydrochloride)
    15996: {ingredient: mirtazapine}  # mirtazapine
    476809: {ingredient: mirtazapine, mg: 7.5}  # mirtazapine 7.5 MG Oral Tablet
    283406: {ingredient: mirtazapine, mg: 15}  # mirtazapine 15 MG Disintegrating Oral Tablet
    311725: {ingredient: mirtazapine, mg: 15}  # mirtazapine 15 MG Oral Tablet
    283407: {ingredient: mirtazapine, mg: 30}  # mirtazapine 30 MG Disintegrating Oral Tablet
    314111: {ingredient: mirtazapine, mg: 30}  # mirtazapine 30 MG Oral Tablet
    283485: {ingredient: mirtazapine, mg: 45}  # mirtazapine 45 MG Disintegrating Oral Tablet
    311726: {ingredient: mirtazapine, mg: 45}  # mirtazapine 45 MG Oral Tablet
    31565: {ingredient: nefazodone}  # nefazodone
    1098678: {ingredient: nefazodone, mg: 50}  # nefazodone hydrochloride 50 MG Oral Tablet
    1098649: {ingredient: nefazodone, mg: 100}  # nefazodone hydrochloride 100 MG Oral Tablet
    1098666: {ingredient: nefazodone, mg: 150}  # nefazodone hydrochloride 150 MG Oral Tablet
    1098670: {ingredient: nefazodone, mg: 200}  # nefazodone hydrochloride 200 MG Oral Tablet
    1098674: {ingredient: nefazodone, mg: 250}  # nefazodone hydrochloride 250 MG Oral Tablet
    10737: {ingredient: trazodone}  # trazodone
    856377: {ingredient: trazodone, mg: 50}  # trazodone hydrochloride 50 MG Oral Tablet
    856373: {ingredient: trazodone, mg: 100}  # trazodone hydrochloride 100 MG Oral Tablet
    898697: {ingredient: trazodone, mg: 150}  # 24 HR trazodone hydrochloride 150 MG Extended Release Oral Tablet
    856364: {ingredient: trazodone, mg: 150}  # trazodone hydrochloride 150 MG Oral Tablet
    898704: {ingredient: trazodone, mg: 300}  # 24 HR trazodone hydrochloride 300 MG Extended Release Oral Tablet
    856369: {ingredient: trazodone, mg: 300}  # trazodone hydrochloride 300 MG Oral Tablet
    1086769: {ingredient: vilazodone}  # vilazodone
    1086772: {ingredient: vilazodone, mg: 10}  # vilazodone hydrochloride 10 MG Oral Tablet
    1086778: {ingredient: vilazodone, mg: 20}  # vilazodone hydrochloride 20 MG Oral Tablet
    1086784: {ingredient: vilazodone, mg: 40}  # vilazodone hydrochloride 40 MG Oral Tablet
    1653469: {ingredient: vilazodone}  # {7 (vilazodone hydrochloride 10 MG Oral Tablet) / 23 (vilazodone hydrochloride 20 MG Oral Tablet) } Pack
    1086789: {ingredient: vilazodone}  # {7 (vilazodone hydrochloride 10 MG Oral Tablet) / 7 (vilazodone hydrochloride 20 MG Oral Tablet) / 16 (vilazodone hydrochloride 40 MG Oral Tablet) } Pack
    1455099: {ingredient: vortioxetine}  # vortioxetine
    1790886: {ingredient: vortioxetine}  # Trintellix
    1790890: {ingredient: vortioxetine}  # Trintellix
    1439812: {ingredient: vortioxetine, mg: 5}  # vortioxetine 5 MG Oral Tablet
    1439808: {ingredient: vortioxetine, mg: 10}  # vortioxetine 10 MG Oral Tablet
    1439840: {ingredient: vortioxetine, mg: 15}  # vortioxetine 15 MG Oral Tablet
    1439810: {ingredient: vortioxetine, mg: 20}  # vortioxetine 20 MG Oral Tablet
    704: {ingredient: amitriptyline}  # amitriptyline
    856706: {ingredient: amitriptyline, mg: 10}  # amitriptyline hydrochloride 10 MG / perphenazine 2 MG Oral Tablet
    856720: {ingredient: amitriptyline, mg: 10}  # amitriptyline hydrochloride 10 MG / perphenazine 4 MG Oral Tablet
    856783: {ingredient: amitriptyline, mg: 10}  # amitriptyline hydrochloride 10 MG Oral Tablet
    856769: {ingredient: amitriptyline, mg: 12.5}  # amitriptyline hydrochloride 12.5 MG / chlordiazepoxide 5 MG Oral Tablet
    856792: {ingredient: amitriptyline, mg: 25}  # amitriptyline hydrochloride 25 MG / chlordiazepoxide 10 MG Oral Tablet
    856797: {ingredient: amitriptyline, mg: 25}  # amitriptyline hydrochloride 25 MG / perphenazine 2 MG Oral Tablet
    856825: {ingredient: amitriptyline, mg: 25}  # amitriptyline hydrochloride 25 MG / perphenazine 4 MG Oral Tablet
    856834: {ingredient: amitriptyline, mg: 25}  # amitriptyline hydrochloride 25 MG Oral Tablet
    856840: {ingredient: amitriptyline, mg: 50}  # amitriptyline hydrochloride 50 MG / perphenazine 4 MG Oral Tablet
    856845: {ingredient: amitriptyline, mg: 50}  # amitriptyline hydrochloride 50 MG Oral Tablet
    856853: {ingredient: amitriptyline, mg: 75}  # amitriptyline hydrochloride 75 MG Oral Tablet
    856762: {ingredient: amitriptyline, mg: 100}  # amitriptyline hydrochloride 100 MG Oral Tablet
    856773: {ingredient: amitriptyline, mg: 150}  # amitriptyline hydrochloride 150 MG Oral Tablet
    722: {ingredient: amoxapine}  # amoxapine
    197365: {ingredient: amoxapine, mg: 25}  # amoxapine 25 MG Oral Tablet
    197366: {ingredient: amoxapine, mg: 50}  # amoxapine 50 MG Oral Tablet
    197363: {ingredient: amoxapine, mg: 100}  # amoxapine 100 MG Oral Tablet
    197364: {ingredient: amoxapine, mg: 150}  # amoxapine 150 MG Oral Tablet
    2597: {ingredient: clomipramine}  # clomipramine
    857292: {ingredient: clomipramine, mg: 10}  # Clomipramine Hydrochloride 10 MG Oral Capsule
    857291: {ingredient: clomipramine, mg: 10}  # Clomipramine Hydrochloride 10 MG Oral Tablet
    857296: {ingredient: clomipramine, mg: 25}  # Clomipramine Hydrochloride 25 MG Oral Tablet
    857297: {ingredient: clomipramine, mg: 25}  # clomipramine hydrochloride 25 MG Oral Capsule
    857315: {ingredient: clomipramine, mg: 50}  # Clomipramine Hydrochloride 50 MG Oral Tablet
    857301: {ingredient: clomipramine, mg: 50}  # clomipramine hydrochloride 50 MG Oral Capsule
    857326: {ingredient: clomipramine, mg: 75}  # Clomipramine Hydrochloride 75 MG Extended Release Oral Tablet
    857305: {ingredient: clomipramine, mg: 75}  # clomipramine hydrochloride 75 MG Oral Capsule
    3247: {ingredient: desipramine}  # desipramine
    1099288: {ingredient: desipramine, mg: 10}  # desipramine hydrochloride 10 MG Oral Tablet
    1099300: {ingredient: desipramine, mg: 25}  # desipramine hydrochloride 25 MG Oral Tablet
    1099304: {ingredient: desipramine, mg: 50}  # desipramine hydrochloride 50 MG Oral Tablet
    1099316: {ingredient: desipramine, mg: 75}  # desipramine hydrochloride 75 MG Oral Tablet
    1099292: {ingredient: desipramine, mg: 100}  # desipramine hydrochloride 100 MG Oral Tablet
    1099296: {ingredient: desipramine, mg: 150}  # desipramine hydrochloride 150 MG Oral Tablet
    3638: {ingredient: doxepin}  # doxepin
    966787: {ingredient: doxepin, mg: 3, other_indication: true}  # doxepin 3 MG Oral Tablet
    966793: {ingredient: doxepin, mg: 6, other_indication: true}  # doxepin 6 MG Oral Tablet
    1000048: {ingredient: doxepin, mg: 10}  # doxepin 10 MG Oral Capsule
    1000054: {ingredient: doxepin, mg: 10, liquid: true}  # doxepin 10 MG/ML Oral Solution
    1000070: {ingredient: doxepin, mg: 25}  # doxepin 25 MG Oral Capsule
    1000076: {ingredient: doxepin, mg: 50}  # doxepin 50 MG Oral Capsule
    1000091: {ingredient: doxepin, mg: 50, liquid: true, other_indication: true}  # doxepin hydrochloride 50 MG/ML Topical Cream
    1000097: {ingredient: doxepin, mg: 75}  # doxepin 75 MG Oral Capsule
    1000058: {ingredient: doxepin, mg: 100}  # doxepin 100 MG Oral Capsule
    1000064: {ingredient: doxepin, mg: 150}  # doxepin 150 MG Oral Capsule
    5691: {ingredient: imipramine}  # imipramine
    835586: {ingredient: imipramine, mg: 5, liquid: true}  # Imipramine Hydrochloride 5 MG/ML Oral Solution
    835593: {ingredient: imipramine, mg: 10}  # imipramine hydrochloride 10 MG Oral Tablet
    835564: {ingredient: imipramine, mg: 25}  # imipramine hydrochloride 25 MG Oral Tablet
    835568: {ingredient: imipramine, mg: 50}  # imipramine hydrochloride 50 MG Oral Tablet
    835572: {ingredient: imipramine, mg: 75}  # imipramine pamoate 75 MG Oral Capsule
    835591: {ingredient: imipramine, mg: 100}  # imipramine pamoate 100 MG Oral Capsule
    835589: {ingredient: imipramine, mg: 125}  # imipramine pamoate 125 MG Oral Capsule
    835577: {ingredient: imipramine, mg: 150}  # imipramine pamoate 150 MG Oral Capsule
    6646: {ingredient: maprotiline}  # maprotiline
    1298803: {ingredient: maprotiline, mg: 10}  # Maprotiline Hydrochloride 10 MG Oral Tablet
    1298857: {ingredient: maprotiline, mg: 25}  # Maprotiline Hydrochloride 25 MG Oral Tablet
    1298861: {ingredient: maprotiline, mg: 50}  # maprotiline hydrochloride 50 MG Oral Tablet
    1298870: {ingredient: maprotiline, mg: 75}  # maprotiline hydrochloride 75 MG Oral Tablet
    7531: {ingredient: nortriptyline}  # nortriptyline
    312036: {ingredient: nortriptyline, mg: 2, liquid: true}  # nortriptyline 2 MG/ML Oral Solution
    865143: {ingredient: nortriptyline, mg: 10}  # Fluphenazine Hydrochloride 0.5 MG / Nortriptyline 10 MG Oral Tablet
    199283: {ingredient: nortriptyline, mg: 10}  # Nortriptyline 10 MG Oral Tablet
    198045: {ingredient: nortriptyline, mg: 10}  # nortriptyline 10 MG Oral Capsule
    199406: {ingredient: nortriptyline, mg: 25}  # Nortriptyline 25 MG Oral Tablet
    317136: {ingredient: nortriptyline, mg: 25}  # nortriptyline 25 MG Oral Capsule
    865146: {ingredient: nortriptyline, mg: 30}  # Fluphenazine Hydrochloride 1.5 MG / Nortriptyline 30 MG Oral Tablet
    198046: {ingredient: nortriptyline, mg: 50}  # nortriptyline 50 MG Oral Capsule
    198047: {ingredient: nortriptyline, mg: 75}  # nortriptyline 75 MG Oral Capsule
    8886: {ingredient: protriptyline}  # protriptyline
    905172: {ingredient: protriptyline, mg: 5}  # protriptyline hydrochloride 5 MG Oral Tablet
    905168: {ingredient: protriptyline, mg: 10}  # protriptyline hydrochloride 10 MG Oral Tablet
    10834: {ingredient: trimipramine}  # trimipramine
    250033: {ingredient: trimipramine, mg: 10}  # Trimipramine 10 MG Oral Tablet
    245372: {ingredient: trimipramine, mg: 12.5}  # Trimipramine 12.5 MG Oral Tablet
    199820: {ingredient: trimipramine, mg: 25}  # Trimipramine 25 MG Oral Tablet
    313498: {ingredient: trimipramine, mg: 25}  # trimipramine 25 MG Oral Capsule
    245373: {ingredient: trimipramine, mg: 50}  # Trimipramine 50 MG Oral Tablet
    313499: {ingredient: trimipramine, mg: 50}  # trimipramine 50 MG Oral Capsule
    245374: {ingredient: trimipramine, mg: 75}  # Trimipramine 75 MG Oral Capsule
    313497: {ingredient: trimipramine, mg: 100}  # Trimipramine 100 MG Oral Tablet
    313496: {ingredient: trimipramine, mg: 100}  # trimipramine 100 MG Oral Capsule
    6011: {ingredient: isocarboxazid}  # isocarboxazid
    104837: {ingredient: isocarboxazid, mg: 10}  # isocarboxazid 10 MG Oral Tablet
    8123: {ingredient: phenelzine}  # phenelzine
    312347: {ingredient: phenelzine, mg: 15}  # phenelzine 15 MG Oral Tablet
    10734: {ingredient: tranylcypromine}  # tranylcypromine
    313447: {ingredient: tranylcypromine, mg: 10}  # tranylcypromine 10 MG Oral Tablet
    9639: {ingredient: selegiline}  # selegiline
    865206: {ingredient: selegiline, mg: 6}  # 24 HR selegiline 0.25 MG/HR Transdermal System
    865210: {ingredient: selegiline, mg: 9}  # 24 HR selegiline 0.375 MG/HR Transdermal System
    865214: {ingredient: selegiline, mg: 12}  # 24 HR selegiline 0.5 MG/HR Transdermal System
    859190: {ingredient: selegiline, mg: 1.25, other_indication: true}  # selegiline hydrochloride 1.25 MG Disintegrating Oral Tablet
    859186: {ingredient: selegiline, mg: 5, other_indication: true}  # selegiline hydrochloride 5 MG Oral Capsule
    859193: {ingredient: selegiline, mg: 5, other_indication: true}  # selegiline hydrochloride 5 MG Oral Tablet
    2119365: {ingredient: esketamine}  # esketamine
    89013: {ingredient: aripiprazole}  # aripiprazole
    485496: {ingredient: aripiprazole, mg: 1, liquid: true}  # aripiprazole 1 MG/ML Oral Solution
    1998456: {ingredient: aripiprazole, mg: 2}  # Sensor aripiprazole 2 MG Oral Tablet
    602964: {ingredient: aripiprazole, mg: 2}  # aripiprazole 2 MG Oral Tablet
    1998462: {ingredient: aripiprazole, mg: 5}  # Sensor aripiprazole 5 MG Oral Tablet
    402131: {ingredient: aripiprazole, mg: 5}  # aripiprazole 5 MG Oral Tablet
    1998451: {ingredient: aripiprazole, mg: 10}  # Sensor aripiprazole 10 MG Oral Tablet
    643019: {ingredient: aripiprazole, mg: 10}  # aripiprazole 10 MG Disintegrating Oral Tablet
    349545: {ingredient: aripiprazole, mg: 10}  # aripiprazole 10 MG Oral Tablet
    1998454: {ingredient: aripiprazole, mg: 15}  # Sensor aripiprazole 15 MG Oral Tablet
    643022: {ingredient: aripiprazole, mg: 15}  # aripiprazole 15 MG Disintegrating Oral Tablet
    349490: {ingredient: aripiprazole, mg: 15}  # aripiprazole 15 MG Oral Tablet
    1998458: {ingredient: aripiprazole, mg: 20}  # Sensor aripiprazole 20 MG Oral Tablet
    643027: {ingredient: aripiprazole, mg: 20}  # aripiprazole 20 MG Disintegrating Oral Tablet
    349553: {ingredient: aripiprazole, mg: 20}  # aripiprazole 20 MG Oral Tablet
    1998460: {ingredient: aripiprazole, mg: 30}  # Sensor aripiprazole 30 MG Oral Tablet
    643058: {ingredient: aripiprazole, mg: 30}  # aripiprazole 30 MG Disintegrating Oral Tablet
    349547: {ingredient: aripiprazole, mg: 30}  # aripiprazole 30 MG Oral Tablet
    1602163: {ingredient: aripiprazole, mg: 200, liquid: true, other_indication: true}  # 1.5 ML aripiprazole 200 MG/ML Prefilled Syringe
    1602171: {ingredient: aripiprazole, mg: 200, liquid: true, other_indication: true}  # 2 ML aripiprazole 200 MG/ML Prefilled Syringe
    1925262: {ingredient: aripiprazole, mg: 273, liquid: true, other_indication: true}  # 3.9 ML aripiprazole lauroxil 273 MG/ML Prefilled Syringe
    1673269: {ingredient: aripiprazole, mg: 276, liquid: true, other_indication: true}  # 1.6 ML aripiprazole lauroxil 276 MG/ML Prefilled Syringe
    1673277: {ingredient: aripiprazole, mg: 276, liquid: true, other_indication: true}  # 2.4 ML aripiprazole lauroxil 276 MG/ML Prefilled Syringe
    1673279: {ingredient: aripiprazole, mg: 276, liquid: true, other_indication: true}  # 3.2 ML aripiprazole lauroxil 276 MG/ML Prefilled Syringe
    2049341: {ingredient: aripiprazole, mg: 281.3, liquid: true, other_indication: true}  # 2.4 ML aripiprazole lauroxil 281.3 MG/ML Prefilled Syringe
    2636637: {ingredient: aripiprazole, mg: 300, liquid: true, other_indication: true}  # 2.4 ML aripiprazole 300 MG/ML Prefilled Syringe
    2636645: {ingredient: aripiprazole, mg: 300, liquid: true, other_indication: true}  # 3.2 ML aripiprazole 300 MG/ML Prefilled Syringe
    1659816: {ingredient: aripiprazole, mg: 300, other_indication: true}  # aripiprazole 300 MG Injection
    1659812: {ingredient: aripiprazole, mg: 400, other_indication: true}  # aripiprazole 400 MG Injection
    1658314: {ingredient: brexpiprazole}  # brexpiprazole
    1658319: {ingredient: brexpiprazole, mg: 0.25}  # brexpiprazole 0.25 MG Oral Tablet
    1658327: {ingredient: brexpiprazole, mg: 0.5}  # brexpiprazole 0.5 MG Oral Tablet
    1658331: {ingredient: brexpiprazole, mg: 1}  # brexpiprazole 1 MG Oral Tablet
    1658335: {ingredient: brexpiprazole, mg: 2}  # brexpiprazole 2 MG Oral Tablet
    1658339: {ingredient: brexpiprazole, mg: 3}  # brexpiprazole 3 MG Oral Tablet
    1658343: {ingredient: brexpiprazole, mg: 4}  # brexpiprazole 4 MG Oral Tablet
    1667660: {ingredient: cariprazine, mg: 1.5}  # cariprazine 1.5 MG Oral Capsule
    1667668: {ingredient: cariprazine, mg: 3}  # cariprazine 3 MG Oral Capsule
    1667672: {ingredient: cariprazine, mg: 4.5}  # cariprazine 4.5 MG Oral Capsule
    1667676: {ingredient: cariprazine, mg: 6}  # cariprazine 6 MG Oral Capsule
    1741746: {ingredient: cariprazine}  # {1 (cariprazine 1.5 MG Oral Capsule) / 6 (cariprazine 3 MG Oral Capsule) } Pack
    2607529: {ingredient: lumateperone, mg: 10.5}  # lumateperone 10.5 MG Oral Capsule
    2607533: {ingredient: lumateperone, mg: 21}  # lumateperone 21 MG Oral Capsule
    2275607: {ingredient: lumateperone, mg: 42}  # lumateperone 42 MG Oral Capsule
    61381: {ingredient: olanzapine}  # olanzapine
    200034: {ingredient: olanzapine, mg: 2.5}  # olanzapine 2.5 MG Oral Tablet
    2570392: {ingredient: olanzapine, mg: 5, other_indication: true}  # olanzapine 5 MG / samidorphan 10 MG Oral Tablet
    314155: {ingredient: olanzapine, mg: 5}  # olanzapine 5 MG Disintegrating Oral Tablet
    312078: {ingredient: olanzapine, mg: 5}  # olanzapine 5 MG Oral Tablet
    312079: {ingredient: olanzapine, mg: 7.5}  # olanzapine 7.5 MG Oral Tablet
    2570399: {ingredient: olanzapine, mg: 10, other_indication: true}  # olanzapine 10 MG / samidorphan 10 MG Oral Tablet
    312076: {ingredient: olanzapine, mg: 10}  # olanzapine 10 MG Disintegrating Oral Tablet
    485968: {ingredient: olanzapine, mg: 10, other_indication: true}  # olanzapine 10 MG Injection
    314154: {ingredient: olanzapine, mg: 10}  # olanzapine 10 MG Oral Tablet
    2570402: {ingredient: olanzapine, mg: 15, other_indication: true}  # olanzapine 15 MG / samidorphan 10 MG Oral Tablet
    351107: {ingredient: olanzapine, mg: 15}  # olanzapine 15 MG Disintegrating Oral Tablet
    312077: {ingredient: olanzapine, mg: 15}  # olanzapine 15 MG Oral Tablet
    2570405: {ingredient: olanzapine, mg: 20, other_indication: true}  # olanzapine 20 MG / samidorphan 10 MG Oral Tablet
    351108: {ingredient: olanzapine, mg: 20}  # olanzapine 20 MG Disintegrating Oral Tablet
    283639: {ingredient: olanzapine, mg: 20}  # olanzapine 20 MG Oral Tablet
    1718934: {ingredient: olanzapine, mg: 210, other_indication: true}  # olanzapine 210 MG Injection
    1718930: {ingredient: olanzapine, mg: 300, other_indication: true}  # olanzapine 300 MG Injection
    1718925: {ingredient: olanzapine, mg: 405, other_indication: true}  # olanzapine 405 MG Injection
    51272: {ingredient: quetiapine}  # quetiapine
    312744: {ingredient: quetiapine, mg: 25}  # quetiapine 25 MG Oral Tablet
    853201: {ingredient: quetiapine, mg: 50}  # 24 HR quetiapine 50 MG Extended Release Oral Tablet
    616487: {ingredient: quetiapine, mg: 50}  # quetiapine 50 MG Oral Tablet
    312743: {ingredient: quetiapine, mg: 100}  # quetiapine 100 MG Oral Tablet
    895670: {ingredient: quetiapine, mg: 150}  # 24 HR quetiapine 150 MG Extended Release Oral Tablet
    389201: {ingredient: quetiapine, mg: 150}  # quetiapine 150 MG Oral Tablet
    721791: {ingredient: quetiapine, mg: 200}  # 24 HR quetiapine 200 MG Extended Release Oral Tablet
    317174: {ingredient: quetiapine, mg: 200}  # quetiapine 200 MG Oral Tablet
    721794: {ingredient: quetiapine, mg: 300}  # 24 HR quetiapine 300 MG Extended Release Oral Tablet
    312745: {ingredient: quetiapine, mg: 300}  # quetiapine 300 MG Oral Tablet
    721796: {ingredient: quetiapine, mg: 400}  # 24 HR quetiapine 400 MG Extended Release Oral Tablet
    616483: {ingredient: quetiapine, mg: 400}  # quetiapine 400 MG Oral Tablet
    1648646: {ingredient: quetiapine}  # {1 (24 HR quetiapine 200 MG Extended Release Oral Tablet) / 11 (24 HR quetiapine 300 MG Extended Release Oral Tablet) / 3 (24 HR quetiapine 50 MG Extended Release Oral Tablet) } Pack
    35636: {ingredient: risperidone}  # risperidone
    645037: {ingredient: risperidone, mg: 0.25}  # risperidone 0.25 MG Disintegrating Oral Tablet
    312828: {ingredient: risperidone, mg: 0.25}  # risperidone 0.25 MG Oral Tablet
    403825: {ingredient: risperidone, mg: 0.5}  # risperidone 0.5 MG Disintegrating Oral Tablet
    312829: {ingredient: risperidone, mg: 0.5}  # risperidone 0.5 MG Oral Tablet
    401953: {ingredient: risperidone, mg: 1}  # risperidone 1 MG Disintegrating Oral Tablet
    312830: {ingredient: risperidone, mg: 1}  # risperidone 1 MG Oral Tablet
    199387: {ingredient: risperidone, mg: 1, liquid: true}  # risperidone 1 MG/ML Oral Solution
    401954: {ingredient: risperidone, mg: 2}  # risperidone 2 MG Disintegrating Oral Tablet
    312831: {ingredient: risperidone, mg: 2}  # risperidone 2 MG Oral Tablet
    616698: {ingredient: risperidone, mg: 3}  # risperidone 3 MG Disintegrating Oral Tablet
    312832: {ingredient: risperidone, mg: 3}  # risperidone 3 MG Oral Tablet
    616705: {ingredient: risperidone, mg: 4}  # risperidone 4 MG Disintegrating Oral Tablet
    314211: {ingredient: risperidone, mg: 4}  # risperidone 4 MG Oral Tablet
    706822: {ingredient: risperidone, mg: 12.5, other_indication: true}  # risperidone 12.5 MG Injection
    402010: {ingredient: risperidone, mg: 25, other_indication: true}  # risperidone 25 MG Injection
    402011: {ingredient: risperidone, mg: 37.5, other_indication: true}  # risperidone 37.5 MG Injection
    402012: {ingredient: risperidone, mg: 50, other_indication: true}  # risperidone 50 MG Injection
    2055675: {ingredient: risperidone, mg: 150, liquid: true, other_indication: true}  # 0.6 ML risperidone 150 MG/ML Prefilled Syringe
    2055667: {ingredient: risperidone, mg: 150, liquid: true, other_indication: true}  # 0.8 ML risperidone 150 MG/ML Prefilled Syringe
    2636049: {ingredient: risperidone, mg: 357, liquid: true, other_indication: true}  # 0.14 ML risperidone 357 MG/ML Prefilled Syringe
    2636051: {ingredient: risperidone, mg: 357, liquid: true, other_indication: true}  # 0.21 ML risperidone 357 MG/ML Prefilled Syringe
    2636033: {ingredient: risperidone, mg: 357, liquid: true, other_indication: true}  # 0.28 ML risperidone 357 MG/ML Prefilled Syringe
    2636041: {ingredient: risperidone, mg: 357, liquid: true, other_indication: true}  # 0.35 ML risperidone 357 MG/ML Prefilled Syringe
    2636043: {ingredient: risperidone, mg: 357, liquid: true, other_indication: true}  # 0.42 ML risperidone 357 MG/ML Prefilled Syringe
    2636045: {ingredient: risperidone, mg: 357, liquid: true, other_indication: true}  # 0.56 ML risperidone 357 MG/ML Prefilled Syringe
    2636047: {ingredient: risperidone, mg: 357, liquid: true, other_indication: true}  # 0.7 ML risperidone 357 MG/ML Prefilled Syringe
    6448: {ingredient: lithium}  # lithium
    42351: {ingredient: lithium}  # lithium carbonate
    197891: {ingredient: lithium, mg: 300}  # lithium carbonate 300 MG Extended Release Oral Tablet
    197889: {ingredient: lithium, mg: 300}  # lithium carbonate 300 MG Oral Capsule
    197890: {ingredient: lithium, mg: 300}  # lithium carbonate 300 MG Oral Tablet
    197892: {ingredient: lithium, mg: 450}  # lithium carbonate 450 MG Extended Release Oral Tablet
    1827: {ingredient: buspirone}  # buspirone
    6130: {ingredient: ketamine}  # ketamine
