"""Works the page as an analyst does, in the scan's own coordinates."""

from urllib.parse import urlencode

from playwright.sync_api import expect

FLIGHT_MS = 300


class Analyst:
    def __init__(self, page):
        self.page = page
        self.rows = page.locator("#rows [role=option]")
        self.findings = page.locator("#findings [role=option]")
        self.inspector = page.locator("#inspector")

    def open(self, server, name=None):
        self.page.goto(f"{server.base_url}#{urlencode({'scan': name}) if name else ''}")
        if name:
            self.sees(name)
        return self

    def sees(self, name):
        expect(self.page.locator("#scan-name")).to_have_text(name)
        self.settle()

    def settle(self):
        self.page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        expect(self.page.locator("#image")).to_have_attribute("aria-busy", "false")

    def view(self, canvas="#image"):
        """The centre and the scale."""
        self.settle()
        return [float(n) for n in self.page.locator(canvas).get_attribute("data-view").split(",")]

    def on_screen(self, point, canvas="#image"):
        x, y, scale = self.view(canvas)
        box = self.page.locator(canvas).bounding_box()
        return (
            box["x"] + box["width"] / 2 + (point[0] - x) * scale,
            box["y"] + box["height"] / 2 + (point[1] - y) * scale,
        )

    def click(self, point, canvas="#image"):
        self.page.mouse.click(*self.on_screen(point, canvas))

    def drag(self, start, end):
        start, end = self.on_screen(start), self.on_screen(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def push(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def answer(self, text):
        self.page.locator("dialog input:not([type=radio])").fill(text)
        self.press("Enter")
        expect(self.page.locator("dialog")).to_have_count(0)

    def find(self, text):
        self.page.locator("#find").fill(text)
        self.press("Enter")
        self.page.wait_for_timeout(FLIGHT_MS)

    def saved(self):
        expect(self.page.locator("#saving")).to_have_text("Saved")

    def grey_at(self, point):
        x, y = self.on_screen(point)
        return self.page.locator("#image").evaluate(
            """(canvas, [x, y]) => {
                const {left, top} = canvas.getBoundingClientRect();
                return canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data[0];
            }""",
            [x, y],
        )

    def drop(self, *paths):
        self.page.evaluate(
            """files => {
                const dataTransfer = new DataTransfer();
                for (const [name, hex] of files) {
                    const bytes = Uint8Array.from(hex.match(/../g), pair => parseInt(pair, 16));
                    dataTransfer.items.add(new File([bytes], name));
                }
                dispatchEvent(new DragEvent("drop", {dataTransfer}));
            }""",
            [(path.name, path.read_bytes().hex()) for path in paths],
        )
