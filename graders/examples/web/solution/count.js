document.querySelector("button").addEventListener("click", () => document.querySelector("output").value++);
