"""The output must not depend on the compiler that built the tool.

C leaves open the order in which arguments, initialisers and operands are evaluated, so no
expression may have two of them that append to the IR.
"""
import shutil
import unittest

from support.harness import ROOT, TestCase, run

QUERY = """
let builder pointsTo(typedefDecl(hasAnyName("IrBuilder", "Lifter")))
let call callExpr(callee(functionDecl(hasAnyParameter(hasType(builder)))))
let builds expr(anyOf(call, hasDescendant(call)))
let one expr(builds).bind("one")
let other expr(builds, unless(equalsBoundNode("one")))
match callExpr(hasAnyArgument(one), hasAnyArgument(other))
match initListExpr(has(one), has(other))
match binaryOperator(unless(hasAnyOperatorName("&&", "||", ",")), hasLHS(builds), hasRHS(builds))
"""
TOOL = "clang-query-19"


@unittest.skipUnless(shutil.which(TOOL), f"needs {TOOL}")
class BuildOrder(TestCase):
    def findings(self, *sources: object) -> list[str]:
        (self.folder / "query").write_text(QUERY)
        result = run(TOOL, "-f", self.folder / "query", *sources, "--", "-I", ROOT / "src")
        self.assertNotIn("error", result.stderr)
        return [line for line in result.stdout.splitlines() if '"root" binds here' in line]

    def test_no_expression_builds_in_an_open_order(self) -> None:
        folders = [ROOT / "src" / name for name in ("ir", "lift", "opt", "verify")]
        sources = [path for folder in folders for path in folder.glob("*.c")]
        self.assertEqual(self.findings(*sources), [])

    def test_such_an_expression_is_found(self) -> None:
        source = self.folder / "sum.c"
        source.write_text("""#include "ir/operations.h"
            IrValue sum(IrBuilder *ir) {
                return ir_binary(ir, IR_ADD, ir_get(ir, PPC_LR), ir_get(ir, PPC_CTR));
            }""")
        self.assertEqual(len(self.findings(source)), 1)
