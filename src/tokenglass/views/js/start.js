// Starts a saved page. The modules travel in it as text, exactly as a server would send them.
// Each is given an address in memory, and the imports of later ones are pointed there.

const addresses = {};
const sources = JSON.parse(document.getElementById("modules").textContent);
for (const [name, source] of Object.entries(sources)) {
  const linked = source.replace(/from "\.\/([\w-]+\.js)"/g, (_, to) => `from "${addresses[to]}"`);
  addresses[name] = URL.createObjectURL(new Blob([linked], { type: "text/javascript" }));
}

// In a notebook, the frame takes the height of the page.
const main = document.querySelector("main");
if (window.frameElement) {
  const fit = () => (window.frameElement.style.height = `${main.offsetHeight + 1}px`);
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(main);
}

for (const element of document.querySelectorAll("[data-view]")) {
  try {
    const data = JSON.parse(element.textContent);
    const { render } = await import(addresses[element.dataset.view]);
    element.replaceChildren();
    await render(element, data);
  } catch (error) {
    element.textContent = `This view could not be drawn (${error.message}). Try a newer browser.`;
    console.error(error);
  }
  element.removeAttribute("aria-busy");
}
main.removeAttribute("aria-busy");
