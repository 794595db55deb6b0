// Added to the end of a results page, it uses the page as a reader would, and logs what it sees.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const [one, note] = [(selector) => all(selector)[0], (what, seen) => console.log(`${what}=${seen};`)];
  const search = (text) => {
    one("#search").value = text;
    one("#search").dispatchEvent(new Event("input"));
  };
  const painted = () => one("#chain").getContext("2d").getImageData(0, 0, one("#chain").width, one("#chain").height).data;

  note("summary", one("#summary").innerText);
  note("expectation", one("header p").innerText);
  note("name", one("#name").textContent);
  note("failures", one("#failures pre").textContent);
  note("injected elements", all("img").length);
  note("few rows", all("#rows .row").length < 60);
  note("first mode", one(".motion h3 span").innerText);

  const atRest = painted();
  note("chain is drawn", atRest.filter((value) => value > 0).length > atRest.length / 50);
  chainView.phase = 1;
  chainView.draw();
  note("chain moves", painted().some((value, i) => value !== atRest[i]));
  all(".motion")[2].click();
  note("pressed", all(".motion").map((card) => card.ariaPressed));

  one("[data-key=length]").click();
  one("[data-key=length]").click();
  note("longest", one("#rows .row span").innerText);
  search("PROTEIN19999");
  note("found", all("#rows .row").length);
  one("#rows .row").click();
  note("chosen", one("#name").innerText);
  note("shows a chain", one("#chain").checkVisibility());
  const box = one(".plot").getBoundingClientRect();
  one(".plot").dispatchEvent(new PointerEvent("pointermove", { clientX: box.right }));
  note("last residue", one(".motion output").innerText);
}
