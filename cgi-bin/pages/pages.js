// What makes the pages nicer. Each works without it.

// Gives each time in the reader's own zone too, if that is not the course's.
function addOwnTimes() {
  const format = new Intl.DateTimeFormat("en-GB", {weekday: "short", hour: "2-digit", minute: "2-digit"});
  for (const time of document.querySelectorAll("time[data-offset]")) {
    const moment = new Date(time.dateTime);
    if (-moment.getTimezoneOffset() === Number(time.dataset.offset)) continue;
    const own = document.createElement("small");
    own.textContent = ` (${format.format(moment)} your time)`;
    time.append(own);
  }
}

// Fetches the page again until it says that it is final. Only the text of the status line changes meanwhile,
// so that a screen reader announces it and the focus stays where it is.
async function follow() {
  const status = document.querySelector("main [role=status]");
  const address = new URL(location.href);
  address.searchParams.set("wait", "2");
  let pause = 500;
  try {
    const reply = await fetch(address, {signal: AbortSignal.timeout(15000)});
    if (reply.status >= 429) throw new Error(reply.statusText);
    const next = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
    if (!next.hasAttribute("data-live")) return location.reload();
    status.textContent = next.querySelector("[role=status]").textContent;
    document.querySelector("progress").replaceWith(next.querySelector("progress"));
  } catch {
    status.textContent = "The server is not answering. Nothing is lost, and this page keeps trying.";
    pause = 3000;
  }
  setTimeout(follow, pause);
}

// What tools make, and grading would drop. A form takes 1,000 parts at most.
const LITTER = /(^|\/)(\.git|node_modules|__pycache__|\.venv|\.idea|\.gradle)(\/|$)/;
const MOST_FILES = 990;

async function filesOf(entry) {
  if (LITTER.test(entry.fullPath)) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader(), files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const child of batch) files.push(...await filesOf(child));
  }
}

function setFiles(input, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
}

// Whatever is chosen or dropped ends up in the first input, so that only the last choice is sent.
function preparePicker(picker) {
  const [input, folder] = picker.querySelectorAll("input");
  const status = picker.querySelector("[role=status]");
  const most = Number(picker.dataset.most);

  function describe() {
    const files = [...input.files], names = files.slice(0, 5).map((file) => file.name);
    let problem = "";
    if (files.reduce((size, file) => size + file.size, 0) > most)
      problem = `That is more than ${most / 2 ** 20} MB. Leave out build output and data files.`;
    else if (files.length > MOST_FILES)
      problem = `That is more than ${MOST_FILES} files. Send a zip instead.`;
    if (files.length > names.length) names.push(`and ${files.length - names.length} more`);
    input.setCustomValidity(problem);
    status.textContent = problem || (files.length ? `To be sent: ${names.join(", ")}` : "No files are chosen.");
  }

  input.required = true;
  status.textContent = `Or drop files or a folder here. ${status.textContent}`;
  input.addEventListener("change", describe);
  folder.addEventListener("change", () => {
    const kept = [...folder.files].filter((file) => !LITTER.test(file.webkitRelativePath));
    setFiles(input, kept.map((file) => new File([file], file.webkitRelativePath)));
    folder.value = "";
    describe();
  });
  picker.addEventListener("dragover", (event) => {
    event.preventDefault();
    picker.classList.add("over");
  });
  picker.addEventListener("dragleave", () => picker.classList.remove("over"));
  picker.addEventListener("drop", async (event) => {
    event.preventDefault();
    picker.classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => item.webkitGetAsEntry() ? filesOf(item.webkitGetAsEntry()) : [item.getAsFile()]);
    setFiles(input, (await Promise.all(found)).flat());
    describe();
  });
}

addOwnTimes();
document.querySelectorAll(".drop").forEach(preparePicker);
if (document.querySelector("main[data-live]")) follow();
