// Returns the app's reply. Any failure comes back as its `error`, in words.
async function post(action, content = {}) {
  document.body.setAttribute("aria-busy", true);
  try {
    const response = await fetch(action, { method: "POST", body: JSON.stringify(content) });
    if (response.status === 403) return { error: "The app was restarted. Open the new address that it printed; your answers are kept." };
    return await response.json();
  } catch {
    return { error: "The app did not answer. If it has stopped, start it again; your answers are kept." };
  } finally {
    document.body.removeAttribute("aria-busy");
  }
}
