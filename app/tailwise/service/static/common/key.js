// The API key: asked for when the server wants one, and kept for this tab only.

const STORED = "tailwise-key";
const dialog = document.getElementById("key-dialog");
const input = document.getElementById("key");
const forget = document.getElementById("forget-key");
let answer;

export const currentKey = () => sessionStorage.getItem(STORED);

/** Keep only a key that the server has accepted, so that no mistyped key replaces a good one. */
export function keepKey(key) {
  sessionStorage.setItem(STORED, key);
  forget.hidden = false;
  dispatchEvent(new Event("authorise")); // for the parts that stopped for want of a key
}

/** Resolves to the key that was typed, if any. Requests refused together share one prompt. */
export function askForKey(reason) {
  return (answer ??= new Promise((resolve) => {
    document.getElementById("key-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      resolve(dialog.returnValue === "use" && input.value.trim());
      input.value = "";
      answer = undefined;
    };
    dialog.showModal();
  }));
}

forget.hidden = !currentKey();
forget.onclick = () => {
  sessionStorage.clear(); // with any rows that were typed
  location.reload();
};
