// Keeps the reader's place in each entry of the history: how far it was scrolled, and which lists were extended.

const PLACES_KEY = "demarc places";

/** By the id in an entry's state. `pressed` has the position of each "Show more" that was pressed, in order. */
const readerPlaces = storedPlaces();
/** That of the view on the screen. It is `null` while its buttons are pressed again. */
let readerPlace = null;

const moreButtons = () => [...document.querySelectorAll("main .more")];

function storedPlaces() {
  try {
    return JSON.parse(sessionStorage.getItem(PLACES_KEY)) ?? {};
  } catch {
    return {};
  }
}

/** Call it before the history moves to another entry. */
export function leavePlace() {
  if (readerPlace) readerPlace.top = scrollY;
}

/** Call it once a view is drawn. A new entry starts at the top. */
export function resumePlace() {
  readerPlace = null;
  let place = readerPlaces[history.state?.place];
  if (!place) {
    const id = String(Math.random());
    history.replaceState({ place: id }, "");
    place = { top: 0, pressed: [] };
    readerPlaces[id] = place;
  }
  for (const position of place.pressed) moreButtons()[position]?.click();
  scrollTo(0, place.top);
  readerPlace = place;
}

// The browser would scroll before the view is drawn.
history.scrollRestoration = "manual";

addEventListener("popstate", leavePlace);

// This captures, because a button's own handler can add buttons before it.
addEventListener(
  "click",
  (event) => {
    if (event.target.matches(".more")) readerPlace?.pressed.push(moreButtons().indexOf(event.target));
  },
  { capture: true },
);

addEventListener("pagehide", () => {
  leavePlace();
  try {
    sessionStorage.setItem(PLACES_KEY, JSON.stringify(readerPlaces));
  } catch {
    // Where storage is forbidden, a reload starts at the top.
  }
});
