// Pans and zooms each canvas, and draws a case's path on a copy of it when filter.js says that the case is chosen.
(() => {
  const LEAST_ZOOM = 0.4; // Below this, a box has no room for a label that can be read.
  const FIRST_ZOOM = 0.75;
  const MOST_ZOOM = 2;
  const ZOOM_STEP = 1.25;
  const PAN_STEP = 60;
  const CLEARANCE = 40;
  const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

  class Viewer {
    constructor(figure) {
      this.figure = figure;
      this.pane = figure.querySelector(".pane");
      this.width = Number(figure.dataset.width);
      this.height = Number(figure.dataset.height);
      this.zoom = 1;
      figure.classList.add("movable");
      this.listenToButtonsAndKeys();
      this.listenToMouse();
      this.listenToFingers();
    }

    // The point at x and y in the pane stays where it is.
    zoomTo(wanted, x = this.pane.clientWidth / 2, y = this.pane.clientHeight / 2) {
      const zoom = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, wanted));
      const left = ((this.pane.scrollLeft + x) * zoom) / this.zoom - x;
      const top = ((this.pane.scrollTop + y) * zoom) / this.zoom - y;
      this.zoom = zoom;
      this.figure.style.setProperty("--zoom", zoom);
      this.figure.classList.toggle("far", zoom < FIRST_ZOOM);
      this.pane.scrollTo(left, top);
    }

    zoomAt(wanted, clientX, clientY) {
      const corner = this.pane.getBoundingClientRect();
      this.zoomTo(wanted, clientX - corner.left, clientY - corner.top);
    }

    fit(least = LEAST_ZOOM) {
      const tallest = parseFloat(getComputedStyle(this.pane).maxHeight) - 2;
      const whole = Math.min(1, this.pane.clientWidth / this.width, tallest / this.height);
      this.zoomTo(Math.max(least, whole));
    }

    // Shows as much of `boxes` as it can while `box` stays in view.
    begin(box, boxes = [box]) {
      this.fit(FIRST_ZOOM);
      const left = Math.min(...boxes.map((each) => each.offsetLeft));
      const top = Math.min(...boxes.map((each) => each.offsetTop));
      const right = Math.max(...boxes.map((each) => each.offsetLeft + each.offsetWidth));
      const bottom = Math.max(...boxes.map((each) => each.offsetTop + each.offsetHeight));
      const x = this.offset((left + right) / 2, box.offsetLeft, box.offsetWidth, this.pane.clientWidth);
      const y = this.offset((top + bottom) / 2, box.offsetTop, box.offsetHeight, this.pane.clientHeight);
      this.pane.scrollTo(x, y);
    }

    // How far to scroll to centre `middle`, without losing sight of what is `length` long from `start`.
    offset(middle, start, length, room) {
      const least = (start + length + CLEARANCE) * this.zoom - room;
      const most = (start - CLEARANCE) * this.zoom;
      return Math.min(most, Math.max(least, middle * this.zoom - room / 2));
    }

    listenToButtonsAndKeys() {
      const actions = {
        "+": () => this.zoomTo(this.zoom * ZOOM_STEP),
        "-": () => this.zoomTo(this.zoom / ZOOM_STEP),
        0: () => this.fit(),
      };
      actions["="] = actions["+"];
      for (const button of this.figure.querySelectorAll("[data-key]")) {
        button.addEventListener("click", actions[button.dataset.key]);
      }
      this.pane.addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (event.key in ARROW_KEYS) {
          const [right, down] = ARROW_KEYS[event.key];
          if (this.pan(right * PAN_STEP, down * PAN_STEP)) event.preventDefault();
        } else if (event.key in actions) {
          actions[event.key]();
          event.preventDefault();
        }
      });
    }

    // Returns whether anything moved.
    pan(right, down) {
      const { scrollLeft, scrollTop } = this.pane;
      this.pane.scrollBy(right, down);
      return scrollLeft !== this.pane.scrollLeft || scrollTop !== this.pane.scrollTop;
    }

    listenToMouse() {
      let last;
      this.pane.addEventListener("pointerdown", (event) => {
        if (event.pointerType !== "mouse" || event.button !== 0 || event.offsetY > this.pane.clientHeight) return;
        last = event;
        this.pane.setPointerCapture(event.pointerId);
      });
      this.pane.addEventListener("pointermove", (event) => {
        if (!last) return;
        this.pan(last.clientX - event.clientX, last.clientY - event.clientY);
        last = event;
      });
      this.pane.addEventListener("lostpointercapture", () => (last = undefined));
      const zoomByWheel = (event) => {
        if (!event.ctrlKey && !event.metaKey) return; // The wheel alone scrolls the page.
        event.preventDefault();
        this.zoomAt(this.zoom * Math.exp(-event.deltaY / 400), event.clientX, event.clientY);
      };
      this.pane.addEventListener("wheel", zoomByWheel, { passive: false });
    }

    // One finger is left to the browser: sideways it moves the canvas, and up or down the page.
    listenToFingers() {
      let last;
      const follow = (event) => {
        const now = event.touches.length === 2 ? between(...event.touches) : undefined;
        if (now && event.cancelable) event.preventDefault();
        if (now && last) {
          this.pan(last.x - now.x, last.y - now.y);
          this.zoomAt((this.zoom * now.distance) / last.distance, now.x, now.y);
        }
        last = now;
      };
      for (const name of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
        this.pane.addEventListener(name, follow, { passive: false });
      }
    }
  }

  function between(one, other) {
    return {
      x: (one.clientX + other.clientX) / 2,
      y: (one.clientY + other.clientY) / 2,
      distance: Math.max(1, Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY)),
    };
  }

  function label(parent, className, words) {
    const part = document.createElement("span");
    part.className = className;
    part.textContent = words;
    parent.append(part);
  }

  function drawRoute(figure, route, differing) {
    const boxes = [...figure.querySelectorAll(".node")];
    const arrows = figure.querySelectorAll(".stage path");
    figure.classList.add("routed");
    for (const part of figure.querySelectorAll(".reached, .missed")) part.classList.remove("reached", "missed");
    for (const index of route.arrows) arrows[index].classList.add("taken");
    boxes.forEach((box, index) => {
      const numbers = route.steps.flatMap((step, before) => (step === index ? [before + 1] : []));
      const choice = route.choices[index];
      box.querySelector("small").textContent = choice ? `chose ${choice}` : box.dataset.kind;
      if (choice) box.title += `: chose ${choice}`;
      if (numbers.length) {
        box.classList.add("taken");
        label(box, "step", numbers.slice(0, 3).join(", ") + (numbers.length > 3 ? ", …" : ""));
      }
      if (box.dataset.id === differing) {
        box.classList.add("differs");
        label(box, "mark first", "≠ differs first");
      }
    });
  }

  const figures = [...document.querySelectorAll(".canvas")];
  for (const figure of figures) {
    new Viewer(figure).begin(figure.querySelector(".node.edited") ?? figure.querySelector(".node"));
  }

  document.addEventListener("chosen", (event) => {
    const place = event.target.querySelector(".route");
    if (!place || place.querySelector(".canvas")) return;
    const route = JSON.parse(place.dataset.route);
    const figure = figures.find((each) => each.dataset.flow === place.dataset.flow).cloneNode(true);
    drawRoute(figure, route, place.dataset.differs);
    place.replaceChildren(figure);
    const start = figure.querySelectorAll(".node")[route.steps[0]];
    new Viewer(figure).begin(figure.querySelector(".differs") ?? start, [...figure.querySelectorAll(".node.taken")]);
  });
})();
