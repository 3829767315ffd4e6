"""The page of `analyze --html`, used in Chromium as a person would."""
import pathlib
import re
import tempfile

from commands import test_references
from support import guest, harness
from support.browser import Browser, needs_chromium
from support.harness import xenolith

PROGRAM = test_references.PROGRAM.replace("bl pick", "bl pick; bl choose; bl stub") + """
.text
choose: cmplwi cr6, r3, 1; bgtlr cr6
        lis r12, table@ha; addi r12, r12, table@l
        slwi r0, r3, 2; lwzx r0, r12, r0; mtctr r0
branch: bctr
table:  .long zero, one
zero:   li r3, 10; blr
one:    li r3, 11; blr
stray:  .long 0x04000001
stub:   lis r11, hidden@ha; addi r11, r11, hidden@l; mtctr r11; bctr
hidden: .rept 600; addi r3, r3, 1; .endr
late:   mulli r3, r3, 4321; blr
"""


@harness.extended
@needs_chromium
class Page(harness.TestCase):
    program: guest.Program
    page: pathlib.Path
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        temporary = tempfile.TemporaryDirectory(prefix="xenolith-", ignore_cleanup_errors=True)
        cls.addClassCleanup(temporary.cleanup)
        folder = pathlib.Path(temporary.name)
        cls.program, cls.page = guest.xex(folder, PROGRAM), folder / "page.html"
        (folder / "game.map").write_text(f"0x{cls.program['title']:X} Menu::show<b>\n")
        (folder / "game.toml").write_text(
            '[main]\nfile_path = "guest.xex"\nmap_file_path = "game.map"\nseeled = true\n'
            f'hookable = [{cls.program["takes"]}]\n')
        xenolith("analyze", folder / "game.toml", "--html", cls.page)
        cls.browser = Browser(folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.exceptions, [])

    def address(self, symbol: str) -> str:
        return f"{self.program[symbol]:08X}"

    def go(self, place: str, *texts: str) -> None:
        self.browser.evaluate(f"location.hash = {place!r}")
        for text in texts:
            self.browser.wait_for_text("#details", text)

    def search(self, text: str) -> None:
        self.browser.type("#search", text)
        self.browser.press("Enter")

    def test_instructions_are_those_of_the_listing(self) -> None:
        self.browser.open(self.page)
        listed = re.findall(r"(?m)^  (\w{8})  \w{8}  (\w.*?) *(?:;.*)?$",
                            xenolith("disasm", self.program.path).stdout)
        self.assertGreater(len(listed), 600)
        addresses = [int(address, 16) for address, _ in listed]
        self.assertEqual(self.browser.evaluate(f"{addresses}.map(instructionText)"),
                         [text for _, text in listed])

    def test_links_lead_to_their_place_or_say_that_they_cannot(self) -> None:
        self.browser.open(self.page, f"sub_{self.address('physics')}")
        self.browser.wait_for_text("#details", "float -9.81")
        self.go("_xstart", "Menu::show<b>", f"sub_{self.address('hidden')}, through a jump stub")
        self.go(self.address("stub"), "1 caller_xstart", f"1 calleesub_{self.address('hidden')}")
        self.go(self.address("hidden"), "2 callers")
        self.go(self.address("table"), f"jump table of the branch at {self.address('branch')}",
                f"case 1: {self.address('one')}")
        self.go(f"0x{self.address('counter')}", "_xstart writes it")
        self.go(self.address("forest"), "forêt </script>")
        for place in ("nowhere", "1000", "%zz"):
            self.go(place, f'"{place}" is neither')

    def test_a_search_leads_from_a_string_to_its_function_and_back(self) -> None:
        browser = self.browser
        browser.open(self.page)
        self.search("title_screen")
        browser.wait_for_text("#details h2", f"String at {self.address('path')}")
        browser.click("#details .neighbour")
        browser.wait_for_text(".line.chosen", self.address("takes"))
        self.assertEqual(browser.evaluate("['0.01666', '0.017'].map(text => "
                                          "findInstructions(text, 9).length)"), [1, 0])
        self.search("4321")
        browser.wait_for_text(".line.chosen", self.address("late"))
        self.search(self.address("table"))
        browser.wait_for_text("#details h2", self.address("choose"))
        browser.evaluate("history.go(-3)")
        browser.wait_for("byId('search').value == 'title_screen'")
        browser.wait_for_text("#rows", "Title_Screen.png")

    def test_columns_sort_and_the_keyboard_passes_through_the_list(self) -> None:
        browser = self.browser
        browser.open(self.page)
        browser.click("#headings .number")
        browser.wait_for_text(".row", self.address("hidden"))
        browser.press("Tab")
        browser.press("Tab")
        browser.press("Tab")
        self.assertEqual(browser.evaluate("document.activeElement.id"), "list")
        browser.press("ArrowDown")
        browser.wait_for("location.hash == document.querySelector('.row.chosen').hash")
        browser.press("Tab")
        self.assertEqual(browser.evaluate("document.activeElement.id"), "details")

    def test_unknown_bytes_and_the_problems_of_the_configuration_are_listed(self) -> None:
        browser = self.browser
        browser.open(self.page)
        browser.wait_for_text("#totals", "4 bytes in 1 place")
        box = browser.box("#map")
        row, across = divmod(browser.evaluate("unknownRegions[0].offset / mappedSize * 8"), 1)
        browser.click_at(box["x"] + across * box["width"] + 2,
                         box["y"] + (row + 0.5) * box["height"] / 8)
        browser.wait_for_text("#details", ".long 0x04000001")
        browser.click("#tabs :nth-child(4)")
        browser.wait_for_text(".row", self.address("stray"))
        browser.click("#tabs :nth-child(5)")
        browser.wait_for_text("#rows", "seeled")
        browser.click(".row")
        browser.wait_for_text("#details", f"no function is named 'sub_{self.address('takes')}'")
