cards:
  # Marks any finding that rests on a record matched by its text alone.
  fromtext:
    topic: Read from text
    source: depression-cds
    text:
      summary: "{summary} (from text: confirm)"
      note: "Read from text, with no mapped code: {records}. Confirm it in the chart."
