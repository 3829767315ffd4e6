# Which of host code's functions are overrides that would never run, and why. Both
# check_overrides.cmake and `xenolith run` go by these, and the first rule that applies decides.
#
# They describe a function in one line:
#   C++ sealed object extern :: sub_ADDRESS (PPCContext&, unsigned char^)
# That is the entry of its name in xenolith/functions.txt, or "none"; "object" or "library";
# "extern", "static" or "inline"; "namespace" or "::"; its name; and its parameters, with ^ for a
# pointer, or "-" for C linkage. In a pattern, * is any text and | separates alternatives.
#
# A function that is "missed" is taken for a helper if a sound override has the same name.

# A name that the user chose, such as Update, may well be that of an ordinary function too.
rule(unrelated unless
  [[* sub_ADDRESS *|* xstart *|* _xstart *|* (PPCContext*|* (struct PPCContext*|* object * __imp__*|* object extern * -|* object inline * -]]
  [[]])
rule(missed if [[none *]]
  [[no function has that name. 'xenolith explain' tells what lies at an address.]])
rule(missed if [[* namespace *]] [[it is in a namespace or a class. Move it out.]])
rule(missed if [[* static *]] [[it is static. Remove that word.]])
rule(missed if [[* inline *]] [[it is weak or inline. Make it an ordinary function.]])
rule(missed if [[C * (*]] [[it has C++ linkage. Add extern "C".]])
rule(missed if [[C++ * -]] [[it has C linkage, and the generated code is C++. Remove extern "C".]])
rule(missed if [[* (struct PPCContext &, unsigned char ^)]]
  [[it lacks __restrict, which clang-cl counts. Use PPC_FUNC.]])
rule(missed unless
  [[C *|* (PPCContext&, unsigned char^)|* (struct PPCContext &__restrict, unsigned char ^)]]
  [[it has other parameters. Use PPC_FUNC.]])
rule(refused if [[* library extern *]]
  [[an override must be in the program's own sources or an OBJECT library.]])
rule(refused if [[* sealed object *]]
  [[the build is sealed. Add the name to hookable in the configuration, or write it out in a hook source.]])
rule(refused if [[* copied object *]]
  [[it saves or restores registers, or leads straight to code that does, and so is copied into its callers. Use a midasm_hook at its address.]])
rule(sound if [[*]] [[]])
