"use strict";
// Fetches this page again every two seconds, and swaps in the parts that changed.
async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) {
    throw new Error(response.status === 403 ? "signed out" : `the gateway answered ${response.status}`);
  }
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ["live", "waiting"]) {
    const shown = document.getElementById(id);
    const fresh = next.getElementById(id);
    if (!shown.isEqualNode(fresh)) {
      shown.replaceWith(fresh);
    }
  }
}

async function follow() {
  const stale = document.getElementById("stale");
  if (document.getElementById("follow").checked && !document.hidden && getSelection().isCollapsed) {
    try {
      await refresh();
      stale.hidden = true;
    } catch (error) {
      stale.textContent = `Not updating: ${error.message}`;
      stale.hidden = false;
    }
  }
  setTimeout(follow, 2000);
}

setTimeout(follow, 2000);
