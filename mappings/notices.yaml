# Codes in an OperationOutcome's `issue.details` that a vendor adds to searches for any patient.
# Each gives the "Not checked" line, and an `info` card on a drug order. A site that has reviewed
# one lists it in `site.expected_notices`, which leaves only the line.
site:
  routine_notices:
    4119: Epic, the response holds what the user may see, which may not be the entire record
    59204: Epic, the client is not authorized for a sub-resource of the searched type
