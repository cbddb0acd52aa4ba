// Sorts, filters and paginates the worklist that `html_report.py` embeds in the page.
"use strict";
const DAY_MS = 86_400_000;
const STALENESS_CHECK_INTERVAL_MS = 60_000;
const DESCENDING_FIRST_COLUMNS = ["score", "failedTrialCount"];

const getElement = (id) => document.getElementById(id);
const formatCount = (count) => count.toLocaleString("en-US");

const [lookupTables, ...rowBatches] = JSON.parse(getElement("worklist-data").textContent);
const rows = rowBatches.flat().map((values, rank) => {
  // The order is that of `_WORKLIST_COLUMNS`.
  const [
    urgency, recordNumber, patientId, reasons, summaries, phase,
    instrument, score, scoreDate, failedTrialCount, nextStepsIndex,
  ] = values;
  return {
    rank, urgency, patientId, reasons, summaries, phase, instrument, score, scoreDate, failedTrialCount,
    nextSteps: lookupTables.nextSteps[nextStepsIndex],
    recordNumber: recordNumber ?? `id ${patientId}`,
  };
});
const reasonOrder = Object.keys(lookupTables.reasonLabels);
// Each property is the `data-sort` value of a column header.
const sortKeyGetters = {
  urgency: (row) => row.rank,
  // Zero-pad the digits, so that record 9 sorts before record 10.
  recordNumber: (row) => row.recordNumber.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(20, "0")),
  reason: (row) => (row.reasons ? reasonOrder.indexOf(row.reasons.split(";")[0]) : null),
  phase: (row) => row.phase,
  score: (row) => row.score,
  scoreDate: (row) => row.scoreDate,
  failedTrialCount: (row) => row.failedTrialCount,
};
// `sortDirection` is 1 for ascending and -1 for descending.
const state = { reasonFilter: "", sortColumn: "urgency", sortDirection: 1, sortedRows: rows, filteredRows: rows };

// The report becomes stale if a nightly job fails, or if its tab stays open for days.
function updateStalenessNotice() {
  const notice = getElement("staleness-notice");
  const today = new Date().setHours(0, 0, 0, 0);
  const ageDays = Math.round((today - new Date(`${notice.dataset.asOf}T00:00`)) / DAY_MS);
  notice.querySelector("span").textContent = ageDays === 1 ? "yesterday" : `${ageDays} days ago`;
  notice.hidden = ageDays < 1;
}

function sortRows() {
  const sortKeys = rows.map(sortKeyGetters[state.sortColumn]);
  state.sortedRows = rows.slice().sort((leftRow, rightRow) => {
    const leftKey = sortKeys[leftRow.rank], rightKey = sortKeys[rightRow.rank];
    if (leftKey === rightKey) return 0;
    // Null sorts last in both directions.
    if (leftKey === null || rightKey === null) return leftKey === null ? 1 : -1;
    return leftKey > rightKey ? state.sortDirection : -state.sortDirection;
  });
  filterRows();
}

function formatReasons(row) {
  return row.reasons ? row.reasons.split(";").map((reason) => lookupTables.reasonLabels[reason]).join(", ") : "";
}

function filterRows() {
  const searchTerms = getElement("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const urgency = getElement("urgency").value, phase = getElement("phase").value;
  const matchesSearch = (row) => {
    row.searchText ??=
      `${row.recordNumber} ${row.patientId} ${formatReasons(row)} ${row.summaries} ${row.nextSteps}`.toLowerCase();
    return searchTerms.every((term) => row.searchText.includes(term));
  };
  state.filteredRows = state.sortedRows.filter(
    (row) =>
      row.reasons.includes(state.reasonFilter) &&
      (!urgency || row.urgency === urgency) &&
      (!phase || row.phase === phase) &&
      (!searchTerms.length || matchesSearch(row)),
  );
  renderPage(1);
}

function createTableRow(row) {
  const tableRow = document.createElement("tr");
  tableRow.className = row.urgency;
  const scoreText = row.score === null ? "none" : `${lookupTables.instrumentNames[row.instrument]} ${row.score}`;
  const cellTexts = [
    row.urgency, row.recordNumber, row.summaries || "No finding", row.phase,
    scoreText, row.scoreDate, row.failedTrialCount ?? "unknown",
  ];
  for (const text of cellTexts) tableRow.insertCell().textContent = text;
  const reasonsElement = document.createElement("strong");
  reasonsElement.textContent = formatReasons(row);
  const nextStepsElement = document.createElement("div");
  nextStepsElement.className = "muted";
  nextStepsElement.textContent = row.nextSteps;
  const summaryCell = tableRow.cells[2];
  summaryCell.prepend(reasonsElement);
  summaryCell.append(nextStepsElement);
  return tableRow;
}

function renderPage(requestedPage) {
  const pageSize = Number(getElement("page-size").value);
  const rowCount = state.filteredRows.length;
  const pageCount = Math.max(Math.ceil(rowCount / pageSize), 1);
  // `requestedPage` is NaN if the input is empty.
  const pageNumber = Math.min(Math.max(Math.floor(requestedPage) || 1, 1), pageCount);
  const startIndex = (pageNumber - 1) * pageSize;
  const pageRows = state.filteredRows.slice(startIndex, startIndex + pageSize);
  getElement("worklist").tBodies[0].replaceChildren(...pageRows.map(createTableRow));
  getElement("row-range").textContent = rowCount
    ? `${formatCount(startIndex + 1)} to ${formatCount(startIndex + pageRows.length)} of ${formatCount(rowCount)}`
    : "No patient matches";
  Object.assign(getElement("page-number"), { value: pageNumber, max: pageCount });
  getElement("previous-page").disabled = pageNumber === 1;
  getElement("next-page").disabled = pageNumber === pageCount;
}

function goToPage(pageNumber) {
  renderPage(pageNumber);
  const reasonFilters = getElement("reasons");
  const isAboveViewport = reasonFilters.getBoundingClientRect().bottom < 0;
  if (isAboveViewport) reasonFilters.scrollIntoView();
}

for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => {
    const column = button.dataset.sort;
    const initialDirection = DESCENDING_FIRST_COLUMNS.includes(column) ? -1 : 1;
    state.sortDirection = state.sortColumn === column ? -state.sortDirection : initialDirection;
    state.sortColumn = column;
    document.querySelector("[aria-sort]").removeAttribute("aria-sort");
    button.parentElement.setAttribute("aria-sort", state.sortDirection > 0 ? "ascending" : "descending");
    sortRows();
  });
}
for (const button of document.querySelectorAll("[data-reason]")) {
  button.addEventListener("click", () => {
    state.reasonFilter = button.dataset.reason;
    for (const sibling of button.parentElement.children) sibling.setAttribute("aria-pressed", sibling === button);
    filterRows();
  });
}
for (const id of ["search", "urgency", "phase", "page-size"]) getElement(id).addEventListener("input", filterRows);
const pageInput = getElement("page-number");
pageInput.addEventListener("change", () => goToPage(pageInput.valueAsNumber));
getElement("previous-page").addEventListener("click", () => goToPage(pageInput.valueAsNumber - 1));
getElement("next-page").addEventListener("click", () => goToPage(pageInput.valueAsNumber + 1));
setInterval(updateStalenessNotice, STALENESS_CHECK_INTERVAL_MS);
updateStalenessNotice();
filterRows();
