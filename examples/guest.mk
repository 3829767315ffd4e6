# What the examples share: the target `xex` builds SOURCES and CONSOLE_SOURCES into OUTPUT/NAME.xex.
OUTPUT ?= ../../build/demo
XEXPACK ?= ../../build/xexpack
SUPPORT = ../../tools/xexpack/guest
FLAGS = -std=c17 -O2 -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno $(DEFINES)
GUEST_FLAGS = -mcpu=cell -mno-powerpc64 -mno-altivec -msdata=none -ffreestanding -fno-pie \
	-fno-stack-protector -fno-asynchronous-unwind-tables -Wa,-mregnames,-I$(SUPPORT)

.PHONY: xex

xex:
	mkdir -p "$(OUTPUT)"
	powerpc-linux-gnu-gcc $(FLAGS) $(GUEST_FLAGS) ../start.s $(SOURCES) $(CONSOLE_SOURCES) \
		-nostdlib -static -Wl,-n,-znoexecstack,--build-id=none -T $(SUPPORT)/guest.ld \
		-o "$(OUTPUT)/$(NAME).elf"
	"$(XEXPACK)" "$(OUTPUT)/$(NAME).elf" --key retail --storage lzx -o "$(OUTPUT)/$(NAME).xex"
