"""Shapes that fuzzing came up with, on which a stage's assumptions used to fail."""
from support import guest
from support.analysis import GPR_LADDERS
from support.harness import TestCase
from support.running import configure, run_guest

SEALED_C = 'language = "c"\nsealed = true\n'


class OddPrograms(TestCase):
    def test_changes_of_sign_beside_vector_arithmetic_only(self) -> None:
        program = guest.xex(self.folder, """
            _start: mflr r31; bl mixed; mtlr r31; stfd f1,-8(r1); lbz r3,-8(r1); blr
            mixed: vaddfp v1,v2,v3; fnabs f1,f2; .fill 12,4,0x60000000; blr
        """)
        run_guest(configure(program.path, SEALED_C), status=0x80)

    def test_hooks_in_ladders_run(self) -> None:
        program = guest.xex(self.folder, f"""
            _start: mflr r30; li r29,20; li r3,0; bl inner; add r3,r3,r29; mtlr r30; blr
            inner: mflr r12; bl save_28; li r29,0; li r30,0; b restore_28
            {GPR_LADDERS}
        """)
        hooks = "".join(f'[[midasm_hook]]\naddress = {program[label]}\nname = "Count"\n'
                        'registers = ["r3"]\n' for label in ("save_30", "restore_29"))
        source = self.folder / "hooks.c"
        source.write_text('#include "ppc_context.h"\nvoid Count(PPCRegister *r3) { r3->u64++; }\n')
        run_guest(configure(program.path, f'{SEALED_C}hook_sources = ["hooks.c"]\n{hooks}'),
                  "--with", source, status=22)
