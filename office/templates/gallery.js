// An apostrophe keeps a spreadsheet from running a cell as a formula.
const cell = (text) => '"' + text.replace(/^(?=\s*[=+@-])/, "'").replaceAll('"', '""') + '"';
let unsaved = false;

for (const form of document.querySelectorAll(".gallery")) {
  const graded = () => [...form.querySelectorAll("input:checked")];
  form.onchange = () => {
    unsaved = true;
    const cases = form.querySelectorAll(".card").length;
    form.querySelector("output").value = `${graded().length} of ${cases} graded`;
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const rows = graded().map((input) => {
      const { patient, date, exam } = input.closest(".card").dataset;
      return [patient, date, input.value, exam].map(cell).join();
    });
    const file = new Blob(["\ufeff" + ["patient,date,grade,exam", ...rows, ""].join("\r\n")]);
    const link = { href: URL.createObjectURL(file), download: "grades.csv" };
    Object.assign(document.createElement("a"), link).click();
    unsaved = false;
  };
}
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
