// The API key: asked for when the server wants one, and kept for this tab only.

const STORED = "tailwise-key";
const dialog = document.getElementById("key-dialog");
const input = document.getElementById("key");
const forget = document.getElementById("forget-key");
let answer;

export const currentKey = () => sessionStorage.getItem(STORED);

/** Resolves to whether a key was given. Requests refused together share one prompt. */
export function askForKey(reason) {
  return (answer ??= new Promise((resolve) => {
    document.getElementById("key-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem(STORED, input.value.trim());
      forget.hidden = !currentKey();
      input.value = "";
      answer = undefined;
      resolve(given);
    };
    dialog.showModal();
  }));
}

forget.hidden = !currentKey();
forget.onclick = () => {
  sessionStorage.removeItem(STORED);
  location.reload();
};
