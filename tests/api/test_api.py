"""What each release promised still holds. A directory here is a release."""

import re
from pathlib import Path

import describe
from kqtest import BUILD, SOURCE, TestCase, need, on_sim

RELEASES = sorted((path.parent for path in Path(__file__).parent.glob("*/symbols.txt")),
                  key=lambda path: [int(part) for part in path.name.split(".")])


def words_in(*patterns):
    return {word for pattern in patterns for path in SOURCE.glob(pattern)
            for word in re.findall(r"\w+", path.read_text())}


class ApiTest(TestCase):
    def test_exactly_the_header_is_exported(self):
        self.assertEqual([name.split("@")[0] for name in describe.exports()], describe.declared_functions())

    def test_the_static_library_keeps_to_its_prefixes(self):
        table = self.run_command(["nm", "-g", "--defined-only", BUILD / "libkq/libkq.a"]).stdout
        self.assertEqual([name for name in re.findall(r" [A-Z] (\S+)", table)
                          if not name.startswith(("kq_", "kqi_"))], [])

    def test_every_function_is_used_by_a_tool_or_an_example(self):
        used = words_in("tools/**/*.c", "examples/*.[ch]")
        self.assertEqual([name for name in describe.declared_functions() if name not in used], [])

    def test_every_function_and_constant_is_in_the_manual(self):
        names = describe.declared_functions() + re.findall(r"#define (KQ_\w+)[ (]", describe.HEADER.read_text())
        documented = words_in("docs/api.md")
        self.assertEqual([name for name in names if name not in documented], [])

    def test_the_header_is_plain_c_and_cpp_without_padding(self):
        for compiler, language, standard in ("cc", "c", "c99"), (need("g++"), "c++", "c++11"):
            self.run_command([compiler, "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
                              "-Wpadded", "-Werror", "-fsyntax-only", describe.HEADER])

    def test_released_symbols_stay_and_their_nodes_are_closed(self):
        self.assertTrue(RELEASES)
        for release in RELEASES:
            promised = (release / "symbols.txt").read_text().split()
            nodes = {name.split("@")[-1] for name in promised}
            self.assertEqual([name for name in describe.exports() if name.split("@")[-1] in nodes], promised)

    def test_released_constants_and_fields_stay(self):
        present = describe.layout()
        for release in RELEASES:
            self.assertEqual([line for line in (release / "layout.txt").read_text().splitlines()
                              if line not in present], [])

    def test_abidiff_finds_no_change_since_the_latest_release(self):
        present = self.scratch() / "libkq.abi"
        need("abidw")
        describe.write_abi(present)
        self.assertIn("kq_queue_opts", present.read_text(), "the library was built without -g")
        self.run_command([need("abidiff"), "--no-default-suppression", "--no-added-syms",
                          RELEASES[-1] / "libkq.abi", present])

    def build_against(self, release, source):
        program = self.scratch() / "program"
        self.run_command(["cc", f"-I{release}", source, BUILD / "examples/libexample-kernels.a",
                          describe.LIBRARY, f"-Wl,-rpath,{describe.LIBRARY.parent}", "-o", program])
        return program

    def test_a_program_of_each_release_opens_its_checkpoint(self):
        for release in RELEASES:
            checkpoint = self.scratch() / "checkpoint"
            checkpoint.write_bytes(bytes.fromhex((release / "checkpoint.hex").read_text()))
            program = self.build_against(release, release / "program.c")
            self.assertEqual(self.run_command(on_sim(program, checkpoint)).stdout,
                             "host: 1 2 3 4\nvram, doubled: 10 12\n")
